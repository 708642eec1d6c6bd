//! One record's page.

use serde_json::{Value, json};

use super::{Arguments, PAGE};
use crate::Result;
use crate::console::editors;
use crate::console::markdown::Prose;
use crate::record::markdown::{headings, without_title};
use crate::record::name::file_stem;
use crate::record::text::{line_at, lines_with_offsets};
use crate::record::{Kind, Message, Relation};
use crate::search::links::Link;
use crate::search::lookup::Precision;
use crate::workspace::checkpoints::checkpoint_attachments;
use crate::workspace::records::{Extent, LinksRequest, Show, Shown, cut, find_section};
use crate::workspace::{Page, Reader};

const PART_BYTES: usize = 256 << 10;
const LATEST_ENTRIES: usize = 50;

pub fn show(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    let is_limited = arguments.all.is_empty();
    let mut shown = find(
        reader,
        &arguments.id,
        Extent { log_limit: if is_limited { LATEST_ENTRIES } else { 0 }, ..Extent::WHOLE },
    )?;
    let (path, body) = (shown.record.path.clone(), std::mem::take(&mut shown.body));
    let mut facts = match shown.kind {
        Kind::Checkpoint => json!({"attachments": checkpoint_attachments(reader, &path)?}),
        Kind::Message => json!({"text": Message::text_in(&body)}),
        Kind::Task | Kind::Note => text(reader, &shown, &body, arguments),
    };
    // A message may be in another worktree, and a personal note is in no project.
    if reader.index.at_path(&path)?.is_some() {
        let links = LinksRequest { id: path.clone(), depth: 1 }.run(reader, Page::default())?;
        let limit = if is_limited { PAGE } else { usize::MAX };
        facts["links"] = json!({"outgoing": listed(&shown, links.outgoing, limit), "incoming": listed(&shown, links.incoming, limit)});
        facts["editors"] = json!(editors::links(reader, &path));
    }
    if let Some(task) = &shown.task {
        facts["approval"] = json!(task.approval_summary);
        facts["holdsUp"] = json!(task.holds_up);
    }
    // An id outlasts a move, unless two files have it.
    let is_unique =
        reader.find_any(&Kind::ALL, &shown.record.id, Precision::Exact).is_ok_and(|entry| entry.path == path);
    facts["name"] = json!(if is_unique { &shown.record.id } else { &path });
    facts["record"] = json!(shown);
    Ok(facts)
}

/// A file that has been moved is found by its name, or by the id that its name starts with.
fn find(reader: &Reader<'_>, name: &str, extent: Extent) -> Result<Shown> {
    let error = match Show::new(name).run(reader, extent) {
        Err(error) if error.code == "NOT_FOUND" && name.contains('/') => error,
        found => return found,
    };
    let stem = file_stem(name);
    let id = stem.match_indices('-').nth(1).map_or(stem, |(at, _)| &stem[..at]);
    let is_it = |shown: &Shown| file_stem(&shown.record.path) == stem || shown.record.id == id;
    [stem, id]
        .into_iter()
        .find_map(|name| Show::new(name).run(reader, extent).ok().filter(is_it))
        .ok_or(error)
}

/// A long text is shown in parts. Lines are counted in the body, or in a task's description.
fn text(reader: &Reader<'_>, shown: &Shown, body: &str, arguments: &Arguments) -> Value {
    let whole = shown.task.as_ref().filter(|_| !shown.is_part).map_or(body, |task| &task.description);
    let start_of = |text: &str, line: usize| {
        lines_with_offsets(text).nth(line.checked_sub(1)?).map(|(offset, _)| offset)
    };
    let target = match arguments.hit.checked_sub(shown.line).and_then(|before| start_of(body, before + 1)) {
        // A task's description is the body without some lines, so its own place there is looked for.
        Some(offset) if shown.task.is_some() => {
            body[offset..].lines().next().and_then(|line| whole.find(line))
        }
        Some(offset) => Some(offset),
        None => Some(&arguments.at)
            .filter(|at| !at.is_empty())
            .and_then(|at| find_section(whole, at))
            .map(|span| span.start),
    };
    let after_title = whole.len() - without_title(whole, &shown.record.title).len();
    let start = match target.filter(|target| *target >= cut(whole, PART_BYTES).0.len()) {
        Some(target) => section_start(whole, target),
        None => start_of(whole, arguments.line).unwrap_or(after_title),
    };
    let (part, omitted) = cut(&whole[start..], PART_BYTES);
    let (prose, here) = (
        Prose::new(reader),
        target.and_then(|target| target.checked_sub(start)).map(|at| line_at(part, at.min(part.len()))),
    );
    json!({
        "html": prose.html(&shown.record.path, part, here),
        "unfinished": prose.is_unfinished(),
        "isLaterPart": start > after_title,
        "omittedLines": omitted,
        "nextLine": line_at(whole, start + part.len()),
        "missingPart": Some(&arguments.at).filter(|at| !at.is_empty() && target.is_none()),
    })
}

/// That of the heading above `offset`, if the same part would hold both.
fn section_start(text: &str, offset: usize) -> usize {
    let above = headings(text).map(|heading| heading.start).take_while(|start| *start <= offset).last();
    above.filter(|start| offset - start < PART_BYTES / 2).unwrap_or(offset)
}

/// Each record once, and without what a task's page lists as waited for or held up.
fn listed(shown: &Shown, mut links: Vec<Link>, limit: usize) -> Value {
    let mut seen = foldhash::HashSet::default();
    let is_wait =
        |link: &Link| shown.task.is_some() && matches!(link.relation, Relation::DependsOn | Relation::Parent);
    links.retain(|link| !is_wait(link) && seen.insert((link.relation as u8, link.id.clone())));
    json!({"total": links.len(), "first": links[..links.len().min(limit)]})
}
