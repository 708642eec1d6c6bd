//! What HTML from a record may keep.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;

use crate::console::files;

/// Marks the block that a link lands on. Its id is the only one without a prefix.
pub const HERE: &str = "<span id=\"galpi-here\" class=\"md-here\"></span>";

static TAGS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let mut tags = ammonia::Builder::default().clone_tags();
    tags.retain(|tag| !matches!(*tag, "area" | "map"));
    tags.insert("section");
    tags
});

/// Whether `html`, a tag or a comment, is anything to a browser here.
pub fn is_kept(html: &str) -> bool {
    let name = html
        .trim_start_matches(['<', '/'])
        .split(|c: char| c.is_whitespace() || matches!(c, '/' | '>'))
        .next();
    html.starts_with("<!--") || name.is_some_and(|name| TAGS.contains(name.to_lowercase().as_str()))
}

fn is_remote(address: &str) -> bool {
    address.split(['/', '?', '#']).next().is_some_and(|start| start.contains(':'))
        || address.replace('\\', "/").starts_with("//")
}

/// `folder` is that of the record.
pub fn sanitised(html: &str, folder: &str) -> String {
    let (mut cleaner, folder) = (ammonia::Builder::default(), folder.to_owned());
    cleaner.tags(TAGS.clone()).link_rel(Some("noopener noreferrer")).add_generic_attributes(["id", "class"]);
    cleaner.add_tag_attributes("details", ["open"]).add_tag_attributes("a", ["name", "aria-label"]);
    // Ids and classes have prefixes, so that a record can't pass for a part of the page.
    cleaner.attribute_filter(move |element, attribute, value| match (element, attribute) {
        (_, "id") if value == "galpi-here" => Some("here".into()),
        (_, "id") | ("a", "name") => Some(format!("h-{value}").into()),
        (_, "class") if value == "footnotes" => Some("md-footnotes".into()),
        (_, "class") => {
            value.split_whitespace().all(|class| class.starts_with("md-")).then_some(value.into())
        }
        ("a", "href") => Some(value.strip_prefix('#').map_or(value.into(), |id| format!("#h-{id}").into())),
        ("img", "src") if is_remote(value) => None,
        ("img", "src") if !value.starts_with(files::PICTURES) => {
            let path =
                percent_decode_str(value.split(['?', '#']).next().unwrap_or_default()).decode_utf8_lossy();
            Some(Cow::Owned(files::address(&folder, &path)))
        }
        _ => Some(Cow::Borrowed(value)),
    });
    cleaner.clean(html).to_string()
}
