//! The places where a text names a record: links, references in its front matter, and ids among its words.

use std::ops::Range;

use super::Buffer;
use crate::Result;
use crate::index::{Entry, Role};
use crate::record::front_matter::{FrontMatter, body_start, key_lines};
use crate::record::keys::Form;
use crate::record::name::fold;
use crate::record::{Edge, Kind, Record, Relation, link, synonyms};
use crate::search::links;

pub struct Mention {
    pub span: Range<usize>,
    /// `None` for an id, which is written as it is in `span`.
    pub edge: Option<Edge>,
}

impl Mention {
    /// What it leads to, and the heading or block there. Several records are a tie.
    pub fn follow(&self, buffer: Buffer<'_>) -> Result<(Vec<Entry>, Option<String>)> {
        let index = &buffer.reader.index;
        match &self.edge {
            Some(edge) => {
                links::follow(index, buffer.path, edge.clone()).map(|(edge, found)| (found, edge.heading))
            }
            None => {
                Ok((index.with_name(&Kind::ALL, Role::Id, &fold(&buffer.text[self.span.clone()]))?, None))
            }
        }
    }

    /// The name as it is written, without a heading or a label.
    pub fn name<'a>(&'a self, text: &'a str) -> &'a str {
        self.edge.as_ref().map_or(&text[self.span.clone()], |edge| &edge.target)
    }
}

/// In order, and none within another.
pub fn mentions(buffer: Buffer<'_>) -> Vec<Mention> {
    let (Buffer { path, text, .. }, mut found) = (buffer, Vec::new());
    if let Some(kind) = buffer.kind().filter(|kind| *kind != Kind::Checkpoint) {
        let body_start = body_start(text);
        let links =
            link::in_file(kind, path, text, body_start).into_iter().chain(own_headings(buffer, body_start));
        found.extend(links.map(|link| Mention { span: link.span.clone(), edge: Some(link.to_edge()) }));
        found.extend(references(kind, buffer));
    }
    found.extend(ids(text).map(|span| Mention { span, edge: None }));
    found.sort_by_key(|mention| mention.span.start);
    found.dedup_by(|next, kept| next.span.start < kept.span.end);
    found
}

/// `[[#Heading]]` is a link to the record itself.
fn own_headings(
    Buffer { path, text, .. }: Buffer<'_>,
    body_start: usize,
) -> impl Iterator<Item = link::Link> {
    text[body_start..].match_indices("[[#").filter_map(move |(at, _)| {
        let (start, line) = (body_start + at, text[body_start + at..].lines().next()?);
        let inside = &line[2..line.find("]]")?];
        let destination = format!("/{path}{}", inside.split('|').next()?);
        link::Link::new(
            pulldown_cmark::LinkType::WikiLink { has_pothole: false },
            &destination,
            start..start + inside.len() + 4,
        )
    })
}

fn references(kind: Kind, Buffer { path, text, .. }: Buffer<'_>) -> Vec<Mention> {
    let Some(span) = FrontMatter::parse(text).ok().and_then(|front| front.span) else { return Vec::new() };
    let (edges, mut found) = (Record::read(kind, path, text.as_bytes()).0.references(), Vec::new());
    for lines in key_lines(text, span) {
        let key = synonyms::meant(kind, lines.key)
            .filter(|key| matches!(key.form, Form::Reference(_) | Form::References(_)));
        let relation = key.and_then(|key| Relation::held_by(key.name));
        let mut from = lines.value_start;
        // They are read in the order in which they are written.
        for edge in edges.iter().filter(|edge| Some(edge.relation) == relation) {
            if let Some(at) = text[from..lines.span.end].find(&edge.target) {
                found.push(Mention {
                    span: from + at..from + at + edge.target.len(),
                    edge: Some(edge.clone()),
                });
                from += at + edge.target.len();
            }
        }
    }
    found
}

pub(super) fn is_in_id(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_')
}

pub(super) fn kind_of_id(word: &str) -> Option<Kind> {
    Kind::ALL
        .into_iter()
        .find(|kind| word.strip_prefix(kind.letter()).is_some_and(|rest| rest.starts_with('-')))
}

/// The words that are written like galpi's ids. A Korean particle may follow one with no space.
fn ids(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    text.split_inclusive(|character| !is_in_id(character)).filter_map(move |piece| {
        let (start, word) =
            (end, piece.trim_end_matches(|character| !is_in_id(character)).trim_end_matches(['-', '_']));
        end += piece.len();
        kind_of_id(word).map(|_| start..start + word.len())
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_is_a_whole_word_with_or_without_a_particle() {
        let text = "T-a1, (N-won)은 T-b를 AT-x C- T-c-";
        assert_eq!(Vec::from_iter(super::ids(text).map(|span| &text[span])), ["T-a1", "N-won", "T-b", "T-c"]);
    }
}
