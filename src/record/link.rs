//! The links in a record: in its body, in link definitions, in HTML and in its properties.

use std::ops::Range;

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

use super::front_matter::{fences, key_lines};
use super::keys::Form;
use super::markdown::OPTIONS;
use super::name::markdown_stem;
use super::template::has_placeholder;
use super::{Edge, Kind, Relation, synonyms, yaml};

const ATTACHMENTS: [&str; 16] = [
    "png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "bmp", "pdf", "mp3", "mp4", "wav", "webm", "mov",
    "canvas", "base",
];

/// A wikilink, or a link to a path.
#[derive(Debug, Clone)]
pub struct Link {
    pub is_wikilink: bool,
    /// Without its `#heading` and percent escapes.
    pub target: String,
    pub heading: Option<String>,
    /// The destination, heading and all.
    pub written: String,
    /// The link, or the definition of a reference link: wherever `written` stands.
    pub span: Range<usize>,
    /// Where `written` stands. `None` if it is spelt with escapes.
    pub place: Option<Range<usize>>,
    /// Of a definition that no Markdown link uses: where its label stands.
    pub unused_label: Option<Range<usize>>,
    /// The relation of the key that holds it, where that key is one of galpi's references.
    pub relation: Relation,
}

impl Link {
    /// `None` for an address, or for a heading of the same file.
    pub fn new(link_type: LinkType, destination: &str, span: Range<usize>) -> Option<Self> {
        let is_wikilink = matches!(link_type, LinkType::WikiLink { .. });
        // In a table, the bar before an alias is escaped.
        let written = destination.trim_end_matches('\\').trim();
        let decode = |part: &str| {
            if is_wikilink {
                part.trim().to_owned()
            } else {
                percent_decode_str(part).decode_utf8_lossy().into_owned()
            }
        };
        let (target, heading) = written
            .split_once('#')
            .map_or((written, None), |(target, heading)| (target, Some(decode(heading))));
        let is_address = link_type == LinkType::Email || (!is_wikilink && is_address(target));
        (!is_address && !target.is_empty() && !has_placeholder(target)).then(|| Self {
            is_wikilink,
            target: decode(target),
            heading,
            written: written.to_owned(),
            span,
            place: None,
            unused_label: None,
            relation: Relation::Link,
        })
    }

    /// `source` is the path of the record that holds it.
    pub fn may_lead_to_record(&self, source: &str) -> bool {
        self.is_wikilink || may_be_record(&self.target, source)
    }

    pub fn to_edge(&self) -> Edge {
        if self.relation != Relation::Link {
            return Edge::to(self.relation, &self.written);
        }
        Edge {
            heading: self.heading.clone(),
            whole_name: (self.is_wikilink && self.heading.is_some()).then(|| self.written.clone()),
            is_relative_path: !self.is_wikilink,
            span: Some(self.span.clone()),
            ..Edge::to(Relation::Link, &self.target)
        }
    }

    fn placed_in(mut self, text: &str) -> Self {
        let source = &text[self.span.clone()];
        let opening = if self.is_wikilink {
            source.find("[[")
        } else {
            source.rfind("](").or_else(|| source.find("]:")).or_else(|| source.find('='))
        };
        let from = self.span.start + opening.unwrap_or(0);
        self.place =
            text[from..self.span.end].find(&self.written).map(|at| from + at..from + at + self.written.len());
        self
    }

    fn shifted(self, by: usize) -> Self {
        let shift = |span: Range<usize>| span.start + by..span.end + by;
        Self {
            span: shift(self.span),
            place: self.place.map(shift),
            unused_label: self.unused_label.map(shift),
            ..self
        }
    }
}

fn is_address(target: &str) -> bool {
    target.contains(':') || target.starts_with("//")
}

pub fn is_attachment(target: &str) -> bool {
    target
        .rsplit_once('.')
        .is_some_and(|(_, extension)| ATTACHMENTS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Without `.md`, a path from the root is a web site's, unless it starts in the source's own top folder.
fn may_be_record(target: &str, source: &str) -> bool {
    let is_on_site =
        target.strip_prefix('/').is_some_and(|path| path.split('/').next() != source.split('/').next());
    markdown_stem(target).is_some()
        || !(is_on_site || target.is_empty() || target.ends_with('/') || is_attachment(target))
}

/// The links in `markdown` that may lead to a record. `source` is the path of its own.
pub fn to_records(markdown: &str, source: &str) -> Vec<Link> {
    if !may_link_to_record(markdown, source) {
        return Vec::new();
    }
    let mut links = to_any_file(markdown);
    links.retain(|link| link.may_lead_to_record(source));
    links
}

/// Most long documents link to none, and parsing them would be most of the cost of indexing.
fn may_link_to_record(markdown: &str, source: &str) -> bool {
    let bytes = markdown.as_bytes();
    let names_markdown = |dot: usize| {
        bytes.get(dot + 1..dot + 3).is_some_and(|next| next.eq_ignore_ascii_case(b"md"))
            || bytes[dot..].starts_with(b".markdown")
    };
    let opens_path = |bracket: usize| {
        if !matches!(bytes.get(bracket + 1), Some(b'(' | b':')) {
            return false;
        }
        let rest = markdown[bracket + 2..].trim_ascii_start().trim_start_matches('<');
        let end = rest.bytes().take(1024).position(|byte| b")>#\n".contains(&byte));
        let target =
            rest[..rest.floor_char_boundary(end.unwrap_or(1024))].split(" \"").next().unwrap_or_default();
        !is_address(target.split(' ').next().unwrap_or_default()) && may_be_record(target, source)
    };
    markdown.contains("[[")
        || markdown.contains("ref \"")
        || memchr::memchr2_iter(b'.', b']', bytes)
            .any(|at| if bytes[at] == b'.' { names_markdown(at) } else { opens_path(at) })
}

/// Every wikilink and every link or picture with a path, in order.
pub fn to_any_file(markdown: &str) -> Vec<Link> {
    // Otherwise a footnote would pass for a link definition.
    let mut events = Parser::new_ext(markdown, OPTIONS.union(Options::ENABLE_FOOTNOTES)).into_offset_iter();
    let (mut links, mut used) = (Vec::new(), foldhash::HashSet::default());
    while let Some((event, span)) = events.next() {
        match event {
            Event::Start(
                Tag::Link { link_type, dest_url, id, .. } | Tag::Image { link_type, dest_url, id, .. },
            ) => match events.reference_definitions().get(&id) {
                Some(definition) => drop(used.insert(definition.span.start)),
                None => links.extend(Link::new(link_type, &dest_url, span)),
            },
            Event::Html(_) | Event::InlineHtml(_) => links.extend(in_html(markdown, span)),
            _ => {}
        }
    }
    for (label, definition) in events.reference_definitions().iter() {
        let (start, link) = (
            definition.span.start,
            Link::new(LinkType::Reference, &definition.dest, definition.span.clone()),
        );
        let is_unused = !used.contains(&start) && markdown[start + 1..].starts_with(label);
        let unused_label = is_unused.then(|| start + 1..start + 1 + label.len());
        links.extend(link.map(|link| Link { unused_label, ..link }));
    }
    links.extend(in_shortcodes(markdown));
    links.sort_by_key(|link| link.span.start);
    links.into_iter().map(|link| link.placed_in(markdown)).collect()
}

/// Hugo's `{{< ref "b.md" >}}` and `relref`. Like a wikilink, they find a page by its name in any folder.
fn in_shortcodes(markdown: &str) -> impl Iterator<Item = Link> {
    markdown.match_indices("ref \"").filter_map(|(at, opening)| {
        let before = markdown[..at].trim_end_matches("rel").trim_end_matches(' ');
        if !before.ends_with("{{<") && !before.ends_with("{{%") {
            return None;
        }
        let start = at + opening.len();
        let end = start + markdown[start..].find(['"', '\n'])?;
        Link::new(LinkType::WikiLink { has_pothole: false }, &markdown[start..end], start..end)
    })
}

fn in_html(markdown: &str, span: Range<usize>) -> Vec<Link> {
    let html = &markdown[span.clone()];
    let link = |(at, name): (usize, &str)| {
        let value = &html[at + name.len()..];
        let quote = value.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
        let (destination, _) = value[1..].split_once(quote)?;
        let start = span.start + at;
        Link::new(LinkType::Inline, destination, start..start + name.len() + destination.len() + 2)
    };
    html.match_indices("href=").chain(html.match_indices("src=")).filter_map(link).collect()
}

/// The links in the front matter of the file `text`. They are read as they are typed, since to YAML
/// a wikilink without quotes is a list.
pub fn in_properties(kind: Kind, text: &str) -> Vec<Link> {
    let has_link = |text: &str| text.contains("[[") || text.contains("](");
    let Some((span, _)) = fences(text).filter(|(span, _)| has_link(&text[span.clone()])) else {
        return Vec::new();
    };
    let mut links = Vec::new();
    for lines in key_lines(text, span) {
        let key = synonyms::meant(kind, lines.key);
        // An approval rests on some of these, and a pattern's brackets are no link.
        let is_off_limits = key.is_some_and(|key| matches!(key.form, Form::Managed(_) | Form::Patterns));
        // Its paths are those of another tracker.
        if is_off_limits || lines.key == "imported" {
            continue;
        }
        let relation = key.and_then(|key| Relation::held_by(key.name));
        let is_title = key.is_some_and(|key| key.name == "title");
        let mut end = lines.value_start;
        for line in text[lines.value_start..lines.span.end].split_inclusive('\n') {
            end += line.len();
            let value = line.trim_start();
            for link in to_any_file(value) {
                let relation = relation.filter(|_| link.is_wikilink).unwrap_or(Relation::Link);
                // `[[1, 2], [3, 4]]` is a table of numbers, and a title only mentions a path.
                let is_link = if link.is_wikilink { !link.written.contains(['[', ']']) } else { !is_title };
                if is_link {
                    links.push(Link { relation, ..unquoted(link, value).shifted(end - value.len()) });
                }
            }
        }
    }
    links
}

/// `link` without the escapes of the quotes around it in `line`.
fn unquoted(link: Link, line: &str) -> Link {
    let quote = line[..link.span.start].chars().find(|c| matches!(c, '"' | '\''));
    let Some(quote) = quote.filter(|_| link.written.contains("''") || link.written.contains('\\')) else {
        return link;
    };
    let link_type =
        if link.is_wikilink { LinkType::WikiLink { has_pothole: false } } else { LinkType::Inline };
    let meant = yaml::parse(&format!("{quote}{}{quote}", link.written)).ok();
    match meant.and_then(|meant| Link::new(link_type, meant.text()?, link.span.clone())) {
        Some(meant) => Link { place: link.place, ..meant },
        None => link,
    }
}

/// The links of the file `text` that may lead to a record, placed in it.
pub fn in_file(kind: Kind, path: &str, text: &str, body_start: usize) -> Vec<Link> {
    let mut links = in_properties(kind, &text[..body_start]);
    links.retain(|link| link.may_lead_to_record(path));
    links.extend(to_records(&text[body_start..], path).into_iter().map(|link| link.shifted(body_start)));
    links
}

/// The first of each link that is written alike. A record's references are edges already.
pub(super) fn edges(kind: Kind, path: &str, text: &str, body_start: usize) -> Vec<Edge> {
    let (mut line, mut counted) = (1, 0);
    let mut seen = foldhash::HashSet::default();
    let mut edges = Vec::new();
    for link in in_file(kind, path, text, body_start) {
        line += text[counted..link.span.start].matches('\n').count();
        counted = link.span.start;
        if link.relation == Relation::Link && seen.insert((link.is_wikilink, link.written.clone())) {
            edges.push(Edge { line, ..link.to_edge() });
        }
    }
    edges
}
