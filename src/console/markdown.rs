//! A record's Markdown as HTML that is safe to show: no script, and nothing from the network.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use pulldown_cmark::{CowStr, Event, LinkType, Parser, Tag, TagEnd};

use crate::record::link::Link;
use crate::record::markdown::{OPTIONS, anchor, headings};
use crate::record::name::{join_path, markdown_stem, split_path};
use crate::workspace::Reader;
use crate::workspace::records::{find_attachment, follow};

const UNSAFE_IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');
const IMAGE_TYPES: [(&str, &str); 7] = [
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("avif", "image/avif"),
    ("svg", "image/svg+xml"),
];

pub fn url_encoded(text: &str) -> String {
    utf8_percent_encode(text, UNSAFE_IN_URLS).to_string()
}

pub fn image_type(path: &str) -> Option<&'static str> {
    let (_, extension) = path.rsplit_once('.')?;
    IMAGE_TYPES.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)).map(|(_, kind)| *kind)
}

fn is_remote(address: &str) -> bool {
    address.split(['/', '?', '#']).next().is_some_and(|start| start.contains(':'))
        || address.replace('\\', "/").starts_with("//")
}

/// `source` is the path of the record that holds `body`.
pub fn to_html(reader: &Reader<'_>, source: &str, body: &str) -> String {
    let mut all_headings = headings(body).peekable();
    // For each open image, the tag that was written in its place.
    let mut replaced: Vec<TagEnd> = Vec::new();
    let link = |address: String| Tag::Link {
        link_type: LinkType::Inline,
        dest_url: address.into(),
        title: CowStr::Borrowed(""),
        id: CowStr::Borrowed(""),
    };
    let events = Parser::new_ext(body, OPTIONS).into_offset_iter().map(|(event, span)| match event {
        Event::Start(Tag::Heading { level, classes, attrs, .. }) => {
            let heading =
                std::iter::from_fn(|| all_headings.next_if(|heading| heading.start <= span.start)).last();
            Event::Start(Tag::Heading {
                level,
                id: heading.map(|heading| anchor(&heading.text()).into()),
                classes,
                attrs,
            })
        }
        Event::Start(Tag::Link { link_type, dest_url, .. }) if link_type != LinkType::Email => {
            Event::Start(link(address_of(reader, source, link_type, &dest_url)))
        }
        Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
            let is_wikilink = matches!(link_type, LinkType::WikiLink { .. });
            // A remote picture would tell its host who is reading, so it becomes a link.
            let tag = if is_remote(&dest_url) || image_type(&dest_url).is_none() {
                link(address_of(reader, source, link_type, &dest_url))
            } else {
                let found = is_wikilink.then(|| find_attachment(reader, source, &dest_url)).flatten();
                Tag::Image {
                    link_type: LinkType::Inline,
                    dest_url: found.map_or(dest_url, |path| format!("/{}", url_encoded(&path)).into()),
                    title,
                    id,
                }
            };
            replaced.push(tag.to_end());
            Event::Start(tag)
        }
        Event::End(TagEnd::Image) => Event::End(replaced.pop().unwrap_or(TagEnd::Image)),
        Event::TaskListMarker(is_ticked) => Event::Text(if is_ticked { "☑ " } else { "☐ " }.into()),
        other => other,
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    sanitised(&html, split_path(source).0.to_owned())
}

fn address_of(reader: &Reader<'_>, source: &str, link_type: LinkType, destination: &str) -> String {
    let Some(link) = Link::new(link_type, destination, 0..0).filter(|link| link.may_lead_to_record(source))
    else {
        return destination.strip_prefix('#').map_or_else(
            || destination.to_owned(),
            |heading| format!("#h-{}", anchor(&percent_decode_str(heading).decode_utf8_lossy())),
        );
    };
    let innermost = link.heading.as_ref().and_then(|heading| heading.rsplit('#').next());
    let fragment = innermost.map(|heading| format!("#h-{}", anchor(heading))).unwrap_or_default();
    match follow(reader, source, &link) {
        Ok(Some(path)) => format!("/show?id={}{fragment}", url_encoded(&path)),
        _ if !link.is_wikilink && markdown_stem(&link.target).is_none() => destination.to_owned(),
        // Not written yet, or tied between several: a search is the way on.
        _ => format!("/notes?q={}", url_encoded(&link.target)),
    }
}

fn sanitised(html: &str, folder: String) -> String {
    let mut cleaner = ammonia::Builder::default();
    // Ids get a prefix, so that a record can't take the name of a part of the page.
    cleaner.id_prefix(Some("h-")).link_rel(Some("noopener noreferrer")).rm_tags(["area", "map"]);
    for heading in ["h1", "h2", "h3", "h4", "h5", "h6"] {
        cleaner.add_tag_attributes(heading, ["id"]);
    }
    cleaner.attribute_filter(move |element, attribute, value| match (element, attribute) {
        ("img", "src") if is_remote(value) => None,
        ("img", "src") => {
            let path =
                percent_decode_str(value.split(['?', '#']).next().unwrap_or_default()).decode_utf8_lossy();
            Some(Cow::Owned(format!(
                "/image/{}",
                url_encoded(join_path(&folder, &path).trim_start_matches('/'))
            )))
        }
        _ => Some(Cow::Borrowed(value)),
    });
    cleaner.clean(html).to_string()
}
