//! The second half of a move: rewriting one record's pointers, and keeping what rests on its text.

use std::collections::BTreeMap;
use std::ops::Range;

use percent_encoding::{AsciiSet, CONTROLS};
use pulldown_cmark::{Event, LinkType, Parser, Tag};

use super::relocate::{Intent, Source};
use crate::Result;
use crate::record::approval::criterion_mark;
use crate::record::fields::bare_reference;
use crate::record::goal::REWORDED;
use crate::record::markdown::{self, Link};
use crate::record::name::{
    file_stem, fold, join_path, markdown_stem, reference_key, relative_path, split_path,
};
use crate::record::task_body::Criterion;
use crate::record::yaml::Node;
use crate::record::{Edge, Relation};
use crate::search::links;
use crate::workspace::Reader;
use crate::workspace::access::Draft;

/// What would end or confuse a Markdown link's destination.
const ESCAPED_IN_LINKS: &AsciiSet =
    &CONTROLS.add(b' ').add(b'(').add(b')').add(b'<').add(b'>').add(b'%').add(b'#');

pub struct Relinker<'a> {
    pub reader: &'a Reader<'a>,
    pub intent: &'a Intent,
    pub source: &'a Source,
}

impl Relinker<'_> {
    /// Rewrites each pointer that no longer leads where it did. Says whether there was any.
    pub fn apply(&self, draft: &mut Draft) -> Result<bool> {
        let (original, old_criteria) = (draft.document.content().to_owned(), draft.task_body().criteria());
        self.rewrite_references(draft)?;
        self.rewrite_links(draft)?;
        let is_changed = draft.document.content() != original;
        if draft.before.as_task().is_some() {
            keep_authorship(draft, &old_criteria)?;
            self.keep_goal(draft, &original)?;
        }
        Ok(is_changed)
    }

    fn leads_to(&self, edge: &Edge, path: &str) -> Result<bool> {
        let found = links::resolve(&self.reader.index, &self.source.path, edge)?;
        Ok(matches!(&found[..], [only] if only.path == path))
    }

    fn rewrite_references(&self, draft: &mut Draft) -> Result<()> {
        for edge in draft.before.references() {
            let path = self.source.targets.get(&(edge.relation, false, edge.target.clone()));
            let (Some(path), Some(key)) = (path, edge.relation.key()) else { continue };
            if self.leads_to(&edge, path)? {
                continue;
            }
            let Some(target) = self.reader.index.at_path(path)? else { continue };
            let mut items = draft.list(key);
            for item in &mut items {
                if reference_key(bare_reference(item)) == reference_key(&edge.target) {
                    target.id().clone_into(item);
                }
            }
            let is_single =
                items.len() == 1 && draft.document.front().get(key).is_some_and(|node| node.text().is_some());
            draft.set(key, if is_single { items.concat().into() } else { Node::list(items) })?;
        }
        Ok(())
    }

    fn rewrite_links(&self, draft: &mut Draft) -> Result<()> {
        let mut body = draft.document.body().to_owned();
        // All are placed before any is made: a picture inside a link changes that link's length.
        let mut replacements = BTreeMap::new();
        for link in markdown::links(&body).into_iter().chain(attachments(&body)) {
            if let Some(target) = self.new_target(&link)?
                && let Some((place, spelt)) = retarget(&body, &link, &target)
            {
                replacements.insert(place.start, (place, spelt));
            }
        }
        for (place, spelt) in replacements.into_values().rev() {
            body.replace_range(place, &spelt);
        }
        draft.set_body(&body)
    }

    /// `None` if the link is right as it is.
    fn new_target(&self, link: &Link) -> Result<Option<String>> {
        let Intent { from, former_id, to, .. } = self.intent;
        let Some(path) = self.source.targets.get(&(Relation::Link, !link.is_wikilink, link.target.clone()))
        else {
            return Ok(None);
        };
        if !link.is_wikilink {
            // Other tools follow a Markdown link as a plain path, so it must be right as one.
            let folder = split_path(&self.source.path).0;
            let followed = join_path(folder, &link.target);
            let is_right = fold(followed.trim_start_matches('/')) == fold(path.trim_start_matches('/'));
            return Ok((!is_right).then(|| relative_path(folder, path)));
        }
        // galpi may still find the record by its title, but other tools go by the file's name alone.
        let name = fold(file_stem(&link.target));
        let is_former_name =
            name == fold(file_stem(from)) && name != fold(file_stem(to)) && name != fold(former_id);
        let is_found_as = |name: &str| self.leads_to(&Edge::to(Relation::Link, name), path);
        if is_found_as(&link.target)? && !(path == to && is_former_name) {
            return Ok(None);
        }
        let shortest =
            if is_found_as(file_stem(path))? { file_stem(path) } else { markdown_stem(path).unwrap_or(path) };
        Ok(Some(shortest.to_owned()))
    }

    /// The task asks for the same as before, so its approval and its checkpoint still hold.
    fn keep_goal(&self, draft: &mut Draft, original: &str) -> Result<()> {
        let (Some(task), Some(goal)) = (draft.as_task(), &self.source.goal) else { return Ok(()) };
        let is_relied_on = task.detail.checkpoint.is_some() || task.detail.autonomy().approval.is_some();
        // An editor's save since the move began may have changed the goal for real.
        let is_as_noted = self.source.text_digest == crate::record::digest::digest(original);
        if !is_relied_on || !is_as_noted || goal.digests().all(|digest| task.detail.goal.is(digest)) {
            return Ok(());
        }
        draft.set(REWORDED, task.detail.goal.standing_for(goal))
    }
}

/// A criterion that an agent wrote is known by its text, and stays the agent's when that is rewritten.
fn keep_authorship(draft: &mut Draft, old: &[Criterion]) -> Result<()> {
    let new = draft.task_body().criteria();
    let renewed: foldhash::HashMap<String, String> = old
        .iter()
        .zip(&new)
        .map(|(old, new)| (criterion_mark(&old.text), criterion_mark(&new.text)))
        .collect();
    let marks = draft.list("agent_criteria");
    let kept: Vec<String> = marks.iter().map(|mark| renewed.get(mark).unwrap_or(mark).clone()).collect();
    if kept == marks { Ok(()) } else { draft.set("agent_criteria", Node::list(kept)) }
}

/// The Markdown links and pictures that may lead, by a relative path, to a file that is no record.
pub fn attachments(body: &str) -> Vec<Link> {
    let mut events = Parser::new_ext(body, markdown::OPTIONS).into_offset_iter();
    let mut found = Vec::new();
    while let Some((event, span)) = events.next() {
        if let Event::Start(
            Tag::Link { link_type, dest_url, id, .. } | Tag::Image { link_type, dest_url, id, .. },
        ) = event
            && !matches!(link_type, LinkType::WikiLink { .. })
        {
            let target = percent_encoding::percent_decode_str(dest_url.split('#').next().unwrap_or_default());
            found.push(Link {
                is_wikilink: false,
                target: target.decode_utf8_lossy().into_owned(),
                heading: None,
                written: dest_url.to_string(),
                span: events
                    .reference_definitions()
                    .get(&id)
                    .map_or(span, |definition| definition.span.clone()),
            });
        }
    }
    found.retain(|link| {
        !link.target.is_empty() && !link.target.starts_with('/') && markdown_stem(&link.target).is_none()
    });
    found
}

/// Where a link's own target stands, without its heading, alias and text, and how to spell `target` there.
fn retarget(body: &str, link: &Link, target: &str) -> Option<(Range<usize>, String)> {
    let written = link.written.split('#').next().unwrap_or_default();
    let source = body.get(link.span.clone())?;
    let opening =
        if link.is_wikilink { source.find("[[") } else { source.rfind("](").or_else(|| source.find("]:")) }
            .unwrap_or(0);
    let at = link.span.start + opening + source[opening..].find(written)?;
    let escape = |c: char| {
        if c.is_ascii() {
            percent_encoding::utf8_percent_encode(&c.to_string(), ESCAPED_IN_LINKS).to_string()
        } else {
            c.to_string()
        }
    };
    let spelt = if link.is_wikilink { target.to_owned() } else { target.chars().map(escape).collect() };
    Some((at..at + written.len(), spelt))
}
