//! The second half of a move: rewriting one record's pointers, and keeping what rests on its text.

use std::collections::BTreeMap;

use super::relocate::{Intent, Left, Pointer, Source, Target};
use super::respell;
use crate::Result;
use crate::record::approval::criterion_mark;
use crate::record::fields::bare_reference;
use crate::record::goal::REWORDED;
use crate::record::link::{self, Link};
use crate::record::name::{file_stem, fold, markdown_stem, reference_key, split_path};
use crate::record::task_body::Criterion;
use crate::record::text::line_at;
use crate::record::yaml::Node;
use crate::record::{Edge, Kind, Relation, synonyms};
use crate::search::links;
use crate::workspace::Reader;
use crate::workspace::access::Draft;

pub struct Relinker<'a> {
    pub reader: &'a Reader<'a>,
    pub intent: &'a Intent,
    pub source: &'a Source,
}

impl Relinker<'_> {
    /// Rewrites each pointer that no longer leads where it did. Says whether there was any, and
    /// which had to be left.
    pub fn apply(&self, draft: &mut Draft) -> Result<(bool, Vec<Left>)> {
        let (original, old_criteria) = (draft.document.content().to_owned(), draft.task_body().criteria());
        let mut left = self.rewrite_properties(draft)?;
        self.rewrite_references(draft)?;
        left.extend(self.rewrite_body(draft)?);
        let is_changed = draft.document.content() != original;
        if draft.before.as_task().is_some() {
            keep_authorship(draft, &old_criteria)?;
            self.keep_goal(draft, &original)?;
        }
        Ok((is_changed, left))
    }

    /// The links that would be rewritten in `text`, a file that can't be edited.
    pub fn outdated(&self, kind: Kind, text: &str) -> Result<Vec<Left>> {
        let body_start = crate::record::front_matter::body_start(text);
        let mut left = Vec::new();
        for link in link::in_file(kind, &self.source.path, text, body_start) {
            if self.new_target(&link)?.is_some() {
                left.push(self.left(
                    &link,
                    line_at(text, link.span.start),
                    "the file can't be edited as it is",
                ));
            }
        }
        Ok(left)
    }

    fn left(&self, link: &Link, line: usize, reason: &'static str) -> Left {
        Left { path: self.source.path.clone(), line, target: link.written.clone(), reason }
    }

    fn leads_to(&self, edge: &Edge, path: &str) -> Result<bool> {
        let found = links::resolve(&self.reader.index, &self.source.path, edge)?;
        Ok(matches!(&found[..], [only] if only.path == path))
    }

    fn rewrite_references(&self, draft: &mut Draft) -> Result<()> {
        for edge in draft.after().references() {
            let target = self.source.targets.get(&Pointer::of(&edge));
            let (Some(Target { path, .. }), Some(key)) = (target, edge.relation.key()) else { continue };
            if self.leads_to(&edge, path)? {
                continue;
            }
            let Some(target) = self.reader.index.at_path(path)? else { continue };
            let by_file_name = Edge::to(edge.relation, file_stem(path));
            let keeps_file_name = !edge.target.contains('/') && self.leads_to(&by_file_name, path)?;
            let mut items = draft.list(key);
            for item in &mut items {
                if reference_key(&bare_reference(item)) == reference_key(&edge.target) {
                    if keeps_file_name { file_stem(path) } else { target.id() }.clone_into(item);
                }
            }
            let entries = synonyms::entries(draft.document.front(), draft.before.kind, key);
            let is_single = items.len() == 1 && matches!(entries[..], [(_, node)] if node.text().is_some());
            draft.set(key, if is_single { items.concat().into() } else { Node::list(items) })?;
        }
        Ok(())
    }

    fn rewrite_properties(&self, draft: &mut Draft) -> Result<Vec<Left>> {
        let (kind, text) = (draft.before.kind, draft.document.content().to_owned());
        let mut left = Vec::new();
        // From the end, so that each link stays where it was found.
        for link in link::in_properties(kind, &text[..draft.document.front().body_start]).iter().rev() {
            let Some((name, target)) = self.new_target(link)? else { continue };
            let is_rewritten =
                respell::replacement(&text, link, name, &target).is_some_and(|(place, spelt)| {
                    // Which quotes it stands in, if any, shows in which spelling the parser accepts.
                    let spellings = [spelt.clone(), spelt.replace('\'', "''"), spelt.replace('"', "\\\"")];
                    spellings
                        .iter()
                        .any(|spelt| draft.document.replace_in_front(place.clone(), spelt).is_ok())
                });
            if !is_rewritten && link.relation == Relation::Link {
                left.push(self.left(
                    link,
                    line_at(&text, link.span.start),
                    "the new name can't stand in that property",
                ));
            }
        }
        Ok(left)
    }

    fn rewrite_body(&self, draft: &mut Draft) -> Result<Vec<Left>> {
        let mut body = draft.document.body().to_owned();
        let links = link::to_any_file(&body);
        // All are placed before any is made: a picture inside a link changes that link's length.
        let (mut replacements, mut renamed, mut left) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for link in &links {
            let Some((name, target)) = self.new_target(link)? else { continue };
            let Some((place, spelt)) = respell::replacement(&body, link, name, &target) else {
                let line = draft.document.body_line() - 1 + line_at(&body, link.span.start);
                left.push(self.left(link, line, "it is written with escapes"));
                continue;
            };
            if link.is_wikilink {
                renamed.insert(name, target);
            }
            replacements.insert(place.start, (place, spelt));
        }
        // Foam gives each wikilink a definition, with the wikilink's text as its label.
        for label in links.iter().filter_map(|link| link.unused_label.clone()) {
            let name = body[label.clone()].split(['#', '|']).next().unwrap_or_default();
            if let Some(new) = renamed.get(name) {
                replacements.insert(label.start, (label.start..label.start + name.len(), new.clone()));
            }
        }
        for (place, spelt) in replacements.into_values().rev() {
            body.replace_range(place, &spelt);
        }
        draft.set_body(&body)?;
        Ok(left)
    }

    /// The part of a link that names its target, and what to write for it. `None` if it is right as it is.
    fn new_target(&self, link: &Link) -> Result<Option<(&str, String)>> {
        let Some(Target { path, name }) = self.source.targets.get(&Pointer::of(&link.to_edge())) else {
            return Ok(None);
        };
        let old = if *path == self.intent.to { &self.intent.from } else { path };
        let new = if link.is_wikilink {
            self.new_name(link.relation, name, old, path)?
        } else {
            self.new_path(name, old, path)
        };
        Ok(new.filter(|new| new != name).map(|new| (name.as_str(), new)))
    }

    /// Other tools follow a Markdown link as a plain path, so it must be right as one.
    fn new_path(&self, written: &str, old: &str, path: &str) -> Option<String> {
        let folder = split_path(&self.source.path).0;
        if respell::is_path_to(folder, written, path) {
            return None;
        }
        let from_root = written.starts_with('/').then(|| respell::from_same_root(written, old, path));
        Some(from_root.flatten().unwrap_or_else(|| respell::from_folder(written, folder, path)))
    }

    fn new_name(&self, relation: Relation, written: &str, old: &str, path: &str) -> Result<Option<String>> {
        let Intent { from, former_id, to, .. } = self.intent;
        // galpi may still find the record by its title, but other tools go by the file's name alone.
        let name = fold(file_stem(written));
        let is_former_name =
            name == fold(file_stem(from)) && name != fold(file_stem(to)) && name != fold(former_id);
        let is_found_as = |name: &str| self.leads_to(&Edge::to(relation, name), path);
        if is_found_as(written)? && !(path == to && is_former_name) {
            return Ok(None);
        }
        let in_same_form = if written.starts_with('.') {
            Some(respell::from_folder(written, split_path(&self.source.path).0, path))
        } else if written.contains('/') {
            respell::from_same_root(written, old, path)
        } else {
            None
        };
        for name in in_same_form.into_iter().chain([respell::with_extension_of(written, split_path(path).1)])
        {
            if is_found_as(&name)? {
                return Ok(Some(name));
            }
        }
        Ok(Some(markdown_stem(path).unwrap_or(path).to_owned()))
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
