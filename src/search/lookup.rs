//! Finding the one record that a person or an agent means by an id, a prefix, a path or a title.

use super::names::{self, has_own_title, named};
use crate::hint::{call, hint};
use crate::index::{Entry, Index, Role};
use crate::record::name::fold;
use crate::record::text::one_line;
use crate::record::{CheckpointId, Kind, Ref};
use crate::{Error, Result};

const MAX_CANDIDATES: usize = 10;

/// A shorter start of a title is more likely a mistyped id.
const MIN_TITLE_START: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// The start of one title is enough.
    Loose,
    /// For a write that replaces text, where a wrong guess would lose it.
    Exact,
}

/// `also_paths` are other readings of `typed` as a path, such as the one from the current folder.
pub fn find(
    index: &Index,
    kinds: &[Kind],
    typed: &str,
    also_paths: &[String],
    precision: Precision,
) -> Result<Entry> {
    let mut found = candidates(index, kinds, typed, also_paths)?;
    if found.is_empty() {
        refuse_other_kind(index, kinds, typed)?;
        found = with_title_start(index, kinds, typed)?;
        if precision == Precision::Exact || typed.trim().len() < MIN_TITLE_START {
            return Err(not_found(kinds, typed, &found));
        }
    }
    // A chore that was written by hand has its title as the file name of its first round.
    if let [first] = &found[..]
        && is_past_round(first)
        && fold(&first.title) == fold(typed.trim())
        && fold(first.id()) != fold(typed.trim())
    {
        found = named(index, kinds, Role::Title, typed)?;
    }
    leave_out_past_rounds(&mut found);
    if found.len() > 1 {
        return Err(ambiguous(typed, &found));
    }
    let Some(entry) = found.pop() else { return Err(not_found(kinds, typed, &[])) };
    // However it was named, a record whose id is another's too is not acted on.
    if let Some(id) =
        entry.own_id.as_ref().filter(|id| fold(id) != fold(typed.trim()) && entry.kind != Kind::Checkpoint)
    {
        let holders = index.with_name(&[entry.kind], Role::Id, &fold(id))?;
        if holders.len() > 1 {
            return Err(ambiguous(id, &holders));
        }
    }
    Ok(entry)
}

/// A reader is shown the first of several records that a name fits. A write picks none of them.
pub fn refuse_namesakes(
    index: &Index,
    kinds: &[Kind],
    typed: &str,
    also_paths: &[String],
    found: &Entry,
) -> Result<()> {
    let name = fold(&one_line(typed));
    let is_its_path = |path: &str| fold(path) == fold(&found.path);
    if Role::Id.name_of(found).as_ref() == Some(&name)
        || is_its_path(typed)
        || also_paths.iter().any(|path| is_its_path(path))
    {
        return Ok(());
    }
    let mut all = Vec::new();
    for role in names::ORDER {
        let holders = named(index, kinds, role, typed)?;
        if role == Role::Path && !holders.is_empty() {
            return Ok(());
        }
        all.extend(holders);
    }
    // It was found by the start of its id, which may be the start of a title too.
    if all.is_empty() && name.len() >= MIN_TITLE_START {
        all = with_title_start(index, kinds, typed)?;
    }
    let mut seen = foldhash::HashSet::from_iter([found.key]);
    all.retain(|other| has_own_title(other.kind) && seen.insert(other.key));
    all.insert(0, found.clone());
    leave_out_past_rounds(&mut all);
    if all.len() == 1 { Ok(()) } else { Err(ambiguous(typed, &all)) }
}

fn is_past_round(entry: &Entry) -> bool {
    entry.as_task().is_some_and(|task| task.repeat.is_some() && !task.status.is_open())
}

/// Every round of a chore has its title, which means the open one.
fn leave_out_past_rounds(found: &mut Vec<Entry>) {
    let is_open_chore =
        |entry: &&Entry| entry.as_task().is_some_and(|task| task.repeat.is_some() && task.status.is_open());
    let titles: Vec<String> = found.iter().filter(is_open_chore).map(|chore| chore.title.clone()).collect();
    found.retain(|entry| {
        entry.as_task().is_none_or(|task| task.status.is_open()) || !titles.contains(&entry.title)
    });
}

fn candidates(index: &Index, kinds: &[Kind], typed: &str, also_paths: &[String]) -> Result<Vec<Entry>> {
    let typed = typed.trim();
    let name = fold(&one_line(typed));
    if name.is_empty() {
        return Ok(Vec::new());
    }
    // An id is tried first on the kind that it looks like, so that the others needn't be scanned.
    let by_letter =
        kinds.iter().find(|kind| name.starts_with(&format!("{}-", kind.letter().to_ascii_lowercase())));
    let is_path = name.contains('/');
    let likeliest = by_letter.or(kinds.first()).filter(|_| !is_path).map_or(&[][..], std::slice::from_ref);
    let found = index.with_name(likeliest, Role::Id, &name)?;
    if !found.is_empty() {
        return Ok(found);
    }
    for path in std::iter::once(typed).chain(also_paths.iter().map(String::as_str)) {
        if let Some(entry) = index.at_path(path)?.filter(|entry| kinds.contains(&entry.kind)) {
            return Ok(vec![entry]);
        }
    }
    let hash = name.trim_start_matches("c-");
    let is_long_hash = hash.len() > 12 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    for role in names::ORDER {
        let mut spellings = vec![typed.to_owned()];
        if role == Role::Id && is_long_hash {
            spellings.push(CheckpointId::of_hash(hash).to_string());
        } else if role == Role::Path {
            spellings.extend_from_slice(also_paths);
        }
        for spelling in spellings {
            let found = named(index, kinds, role, &spelling)?;
            if !found.is_empty() {
                return Ok(found);
            }
        }
    }
    let mut found = index.with_name_prefix(kinds, Role::Id, &name, MAX_CANDIDATES as i64 + 1)?;
    if found.is_empty() && name.len() >= 3 {
        for kind in kinds {
            found.extend(index.with_name_prefix(
                &[*kind],
                Role::Id,
                &fold(&format!("{}-{name}", kind.letter())),
                MAX_CANDIDATES as i64 + 1,
            )?);
        }
    }
    Ok(found)
}

fn ambiguous(typed: &str, found: &[Entry]) -> Error {
    let shown: Vec<Ref> = found.iter().take(MAX_CANDIDATES).map(|entry| entry.to_ref()).collect();
    let more = if found.len() > MAX_CANDIDATES { "\n  and more" } else { "" };
    let lines: String = shown.iter().map(|record| format!("\n  {record}  {}", record.path)).collect();
    let error = if found.iter().all(|entry| entry.own_id.as_deref().map(fold) == Some(fold(found[0].id()))) {
        Error::refused("DUPLICATE_ID", format!("several files have the id {}:{lines}{more}", found[0].id()))
            .hint("Merge the files and delete the copy, or give one of them another id.")
    } else {
        Error::failed("AMBIGUOUS", format!("`{typed}` could mean several records:{lines}{more}"))
            .hint("Give the whole id or the path.")
    };
    error.detail("candidates", shown)
}

fn with_title_start(index: &Index, kinds: &[Kind], typed: &str) -> Result<Vec<Entry>> {
    let start = fold(&one_line(typed));
    if start.is_empty() {
        return Ok(Vec::new());
    }
    let titled: Vec<Kind> = kinds.iter().copied().filter(|kind| has_own_title(*kind)).collect();
    let first = index.with_name_prefix(&titled, Role::Title, &start, MAX_CANDIDATES as i64 + 1)?;
    // The past rounds of a chore may stand before the open one.
    if first.len() > MAX_CANDIDATES && first.iter().any(is_past_round) {
        return index.with_name_prefix(&titled, Role::Title, &start, -1);
    }
    Ok(first)
}

fn noun(kinds: &[Kind]) -> &'static str {
    if let [kind] = kinds { kind.as_str() } else { "record" }
}

fn refuse_other_kind(index: &Index, kinds: &[Kind], typed: &str) -> Result<()> {
    let others: Vec<Kind> = Kind::ALL.into_iter().filter(|kind| !kinds.contains(kind)).collect();
    let [other] = &candidates(index, &others, typed, &[])?[..] else { return Ok(()) };
    let message = format!("{} is a {}, and this needs a {}", other.to_ref(), other.kind, noun(kinds));
    Err(Error::failed("WRONG_KIND", message).hint(hint!("See it with `{}`.", call!("show {}", other.id()))))
}

fn not_found(kinds: &[Kind], typed: &str, near: &[Entry]) -> Error {
    let near: Vec<String> = near.iter().take(3).map(|entry| entry.to_ref().to_string()).collect();
    let search = call!("search {}", typed);
    let hint = match kinds {
        _ if !near.is_empty() => {
            format!("Did you mean {}? Give its id or its whole title.", near.join(" or ")).into()
        }
        [Kind::Task] => hint!("List them with `{}`, or look for it with `{}`.", call!("task list"), search),
        [Kind::Note] => hint!("List them with `{}`, or look for it with `{}`.", call!("note list"), search),
        _ => hint!("Look for it with `{}`.", search),
    };
    let wanted = noun(kinds);
    Error::failed("NOT_FOUND", format!("no {wanted} has the id, path or title `{typed}`")).hint(hint)
}
