//! A record's Markdown as Obsidian and GitHub show it, in HTML that runs no script and asks no other host.

mod colour;
mod format;
mod links;
mod plain;
mod sanitise;

use std::cell::Cell;

use comrak::nodes::NodeValue;
use comrak::{Arena, Node, Options, parse_document};

pub use plain::plain_pieces;

use crate::record::name::split_path;
use crate::workspace::Reader;
use colour::Palette;

/// How much embedded text one page takes, and how deep embeds go.
const EMBEDDED_BYTES: usize = 256 << 10;
const EMBED_DEPTH: usize = 3;

fn options() -> Options<'static> {
    let mut options = Options::default();
    let extension = &mut options.extension;
    extension.autolink = true;
    extension.cjk_friendly_emphasis = true;
    extension.footnotes = true;
    extension.header_attributes = true;
    extension.highlight = true;
    extension.inline_footnotes = true;
    extension.math_dollars = true;
    extension.ofm_block_ids = true;
    extension.ofm_callouts = true;
    extension.ofm_comments = true;
    extension.strikethrough = true;
    extension.table = true;
    extension.tasklist = true;
    extension.wikilinks_title_after_pipe = true;
    options.parse.relaxed_tasklist_matching = true;
    // All of it goes through the sanitiser.
    options.render.r#unsafe = true;
    options
}

/// Renders the texts of one page.
pub struct Prose<'a> {
    /// Without one, links are looked up when they are followed, and nothing is embedded.
    reader: Option<&'a Reader<'a>>,
    options: Options<'static>,
    palette: Palette,
    embeddable_bytes: Cell<usize>,
}

/// One text, and the records that it is embedded in.
struct Source<'a> {
    path: &'a str,
    text: &'a str,
    /// The path and part of each, the outermost first.
    hosts: Vec<String>,
}

impl<'a> Prose<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Self {
        let mut prose = Self { reader: Some(reader), ..Self::for_remarks() };
        // Obsidian keeps a line break, and GitHub doesn't.
        prose.options.render.hardbreaks = reader.layout.is_vault();
        prose
    }

    /// For log entries, criteria and the like.
    pub fn for_remarks() -> Self {
        let mut options = options();
        options.render.hardbreaks = true;
        Self {
            reader: None,
            options,
            palette: Palette::default(),
            embeddable_bytes: Cell::new(EMBEDDED_BYTES),
        }
    }

    /// `text` is from the record at `path`. The block at the line `here` of it is marked, for a link to land on.
    pub fn html(&self, path: &str, text: &str, here: Option<usize>) -> String {
        let html = self.unsanitised(&Source { path, text, hosts: Vec::new() }, here);
        sanitise::sanitised(&html, split_path(path).0)
    }

    /// One line, without a paragraph around it.
    pub fn inline_html(&self, text: &str) -> String {
        // After a word, nothing in it can start a block.
        let html = self.html("", &format!("\u{200b}{}", text.replace('\n', " ")), None);
        html.trim().trim_start_matches("<p>\u{200b}").trim_end_matches("</p>").to_owned()
    }

    /// Whether some code was left uncoloured for want of time. Rendering it again gets further.
    pub fn is_unfinished(&self) -> bool {
        self.palette.has_run_out()
    }

    fn unsanitised(&self, source: &Source<'_>, here: Option<usize>) -> String {
        let arena = Arena::new();
        let root = parse_document(&arena, source.text, &self.options);
        let ids = format::name_headings(root, &source.hosts);
        for node in Vec::from_iter(root.descendants()) {
            let value = node.data().value.clone();
            if let Some(html) = self.replacement(source, node, &value, &ids) {
                Vec::from_iter(node.children()).iter().for_each(|child| child.detach());
                node.data_mut().value = NodeValue::Raw(html);
            }
        }
        format::to_html(root, &self.options, here)
    }

    /// The HTML to stand in a node's place. A link that stays one is given its address.
    fn replacement(
        &self,
        source: &Source<'_>,
        node: Node<'_>,
        value: &NodeValue,
        ids: &[String],
    ) -> Option<String> {
        match value {
            NodeValue::Link(link) => self.link(source, node, links::Written::markdown(&link.url, false), ids),
            NodeValue::Image(link) => self.link(source, node, links::Written::markdown(&link.url, true), ids),
            NodeValue::WikiLink(link) => {
                self.link(source, node, links::Written::wikilink(&link.url, link.embed), ids)
            }
            NodeValue::CodeBlock(code) => {
                node.data_mut().value =
                    NodeValue::HtmlBlock(format::block(self.palette.html(&code.info, &code.literal)));
                None
            }
            // `Vec<String>` is no markup.
            NodeValue::HtmlInline(tag) if !sanitise::is_kept(tag) => Some(format::escaped(tag)),
            _ => None,
        }
    }
}
