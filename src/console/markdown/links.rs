//! What links, pictures and embeds become.

use comrak::Node;
use comrak::nodes::{NodeLink, NodeValue};
use percent_encoding::percent_decode_str;
use pulldown_cmark::LinkType;

use super::format::escaped;
use super::{EMBED_DEPTH, Prose, Source};
use crate::console::address;
use crate::console::files::{self, is_picture};
use crate::record::link::Link;
use crate::record::markdown::without_title;
use crate::record::name::{markdown_stem, split_path};
use crate::workspace::records::{Extent, Show, find_section, follow};

/// A link as it stands in the text.
pub struct Written<'a> {
    destination: &'a str,
    kind: LinkType,
    is_embed: bool,
}

impl<'a> Written<'a> {
    pub fn markdown(destination: &'a str, is_embed: bool) -> Self {
        Self { destination, kind: LinkType::Inline, is_embed }
    }

    pub fn wikilink(destination: &'a str, is_embed: bool) -> Self {
        Self { destination, kind: LinkType::WikiLink { has_pothole: false }, is_embed }
    }
}

impl Prose<'_> {
    /// `ids` are those of the text's headings, sorted.
    pub(super) fn link(
        &self,
        source: &Source<'_>,
        node: Node<'_>,
        written: Written<'_>,
        ids: &[String],
    ) -> Option<String> {
        let folder = split_path(source.path).0;
        let address =
            match (Link::new(written.kind, written.destination, 0..0), written.destination.strip_prefix('#'))
            {
                (None, Some(part)) => {
                    let part = percent_decode_str(part).decode_utf8_lossy();
                    match self.embed(source, &written, source.path, Some(&part)) {
                        Some(html) => return Some(html),
                        None => within(source, &part, ids),
                    }
                }
                // A remote picture would tell its host who is reading, so it becomes a link too.
                (None, None) => written.destination.to_owned(),
                (Some(link), _) if written.is_embed && is_picture(&link.target) => {
                    return Some(picture(
                        &files::address(folder, &link.target),
                        &node.collect_text(),
                        &link.target,
                    ));
                }
                (Some(link), _) if files::is_served(&link.target) => files::address(folder, &link.target),
                (Some(link), _) if !link.may_lead_to_record(source.path) => written.destination.to_owned(),
                (Some(link), _) => match self.reader.map(|reader| follow(reader, source.path, &link)) {
                    Some(Ok(Some((path, part)))) => {
                        match self.embed(source, &written, &path, part.as_deref()) {
                            Some(html) => return Some(html),
                            None => part.map_or_else(
                                || address::of_record(&path),
                                |part| address::of_part(&path, &part),
                            ),
                        }
                    }
                    _ if !link.is_wikilink && markdown_stem(&link.target).is_none() => {
                        written.destination.to_owned()
                    }
                    None => link.heading.map_or_else(
                        || address::of_record(&link.target),
                        |part| address::of_part(&link.target, &part),
                    ),
                    // Not written yet, or tied between several: a search is the way on.
                    Some(_) => address::of_search(&link.target),
                },
            };
        let title = match &node.data().value {
            NodeValue::Link(link) => link.title.clone(),
            _ => String::new(),
        };
        if written.is_embed && node.collect_text().is_empty() {
            return Some(format!("<a href=\"{}\">{}</a>", escaped(&address), escaped(written.destination)));
        }
        node.data_mut().value = NodeValue::Link(Box::new(NodeLink::new(address, title)));
        None
    }

    /// `None` if it is to be a link: it is one, or it would go too deep, too far or in a circle.
    fn embed(
        &self,
        source: &Source<'_>,
        written: &Written<'_>,
        path: &str,
        part: Option<&str>,
    ) -> Option<String> {
        let name = format!("{path}#{}", part.unwrap_or_default());
        let is_itself = source.hosts.contains(&name) || (path == source.path && part.is_none());
        if !written.is_embed
            || is_itself
            || source.hosts.len() == EMBED_DEPTH
            || self.embeddable_bytes.get() == 0
        {
            return None;
        }
        let shown = Show::new(path).run(self.reader?, Extent::WHOLE).ok()?;
        let text = match part {
            Some(part) => &shown.body[find_section(&shown.body, part)?],
            None => without_title(&shown.body, &shown.record.title),
        };
        // Reading a record costs about as much as rendering this much of it.
        const READING: usize = 4 << 10;
        let left = self.embeddable_bytes.get().checked_sub(text.len() + READING);
        self.embeddable_bytes.set(left.unwrap_or(0));
        left?;
        let html =
            self.unsanitised(&Source { path, text, hosts: [&source.hosts[..], &[name]].concat() }, None);
        let address = part.map_or_else(|| address::of_record(path), |part| address::of_part(path, part));
        let title = escaped(&shown.record.title);
        Some(format!(
            "<div class=\"md-embed\"><a class=\"md-title\" href=\"{}\">{title}</a>{html}</div>",
            escaped(&address)
        ))
    }
}

/// The address of a part of the text itself.
fn within(source: &Source<'_>, part: &str, ids: &[String]) -> String {
    let is_in_html = || ["id", "name"].iter().any(|name| source.text.contains(&format!("{name}=\"{part}\"")));
    if part.is_empty()
        || source.path.is_empty()
        || ids.binary_search_by(|id| id.as_str().cmp(part)).is_ok()
        || is_in_html()
    {
        format!("#{}", address::encoded(part))
    } else {
        address::of_part(source.path, part)
    }
}

/// Obsidian gives the width, or the width and the height, at the end of the label: `Chart|100x50`.
fn picture(address: &str, label: &str, name: &str) -> String {
    let (description, last) = label.rsplit_once('|').unwrap_or(("", label));
    let size: Vec<u16> =
        last.trim().split('x').map(str::parse::<u16>).collect::<Result<_, _>>().unwrap_or_default();
    let description = if size.is_empty() { label } else { description };
    let description = if description.is_empty() { split_path(name).1 } else { description };
    let size: String =
        ["width", "height"].iter().zip(size).map(|(side, pixels)| format!(" {side}=\"{pixels}\"")).collect();
    format!("<img src=\"{}\" alt=\"{}\"{size}>", escaped(address), escaped(description))
}
