//! Whether history is as it was written, and what git knows of it that the files don't.

use clap::Args;
use rayon::prelude::*;
use serde::Serialize;

use crate::hint::shell_word;
use crate::history::{Chain, Defect, mend_advice};
use crate::index::Entry;
use crate::record::checkpoint::Attachments;
use crate::record::text::{Text, one_line};
use crate::record::{CheckpointFile, CheckpointId, Kind, Problem, Record, Task};
use crate::secrets::is_masked_form;
use crate::store::{Layout, git};
use crate::workspace::{Page, Reader};
use crate::{Error, Result};

/// Asking git about each missing checkpoint searches all of its history.
const MAX_EXPLAINED: usize = 10;
const MAX_VERSIONS_TRIED: usize = 20;

#[derive(Debug, Clone, Args)]
pub struct Verify {
    /// Also fail unless this checkpoint is there and intact; repeat for more
    #[arg(long, value_name = "CHECKPOINT")]
    pub expect: Vec<String>,
    /// Also fail if a checkpoint that this git commit has is gone or changed
    #[arg(long, value_name = "REF")]
    pub against: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Findings {
    pub problems: Vec<Problem>,
    pub total: usize,
    /// How many records were examined.
    pub checked: usize,
    /// The ids of the checkpoints that no other follows.
    pub heads: Vec<CheckpointId>,
}

impl Findings {
    pub(crate) fn new(mut problems: Vec<Problem>, checked: usize, head_hashes: Vec<String>) -> Self {
        problems.sort_by(|a, b| (&a.path, a.line, &a.code).cmp(&(&b.path, b.line, &b.code)));
        problems.dedup();
        Self {
            total: problems.len(),
            problems,
            checked,
            heads: head_hashes.iter().map(|hash| CheckpointId::of_hash(hash)).collect(),
        }
    }

    pub fn paged(self, page: Page) -> Self {
        Self { problems: page.of(self.problems).collect(), ..self }
    }
}

impl Verify {
    /// Rereads every checkpoint, whatever the index says of it.
    pub fn run(&self, reader: &Reader<'_>) -> Result<Findings> {
        if let Some(bad) = self.expect.iter().find(|id| !is_hash(id)) {
            return Err(Error::invalid(format!("`{bad}` isn't a checkpoint's id"))
                .hint("Give the whole id, like C-3f9a2b7c1d4e, or the full hash."));
        }
        let (layout, chain) = (reader.layout, reread_chain(reader)?);
        let mut problems = explained_defects(layout, &chain, &reader.index.tasks()?);
        if let Some(reference) = &self.against {
            problems.extend(lost_since(layout, reference, &chain)?);
        }
        let unmet = self.expect.iter().filter_map(|id| chain.expect(id));
        problems.extend(unmet.map(|problem| problem.at(layout.home(Kind::Checkpoint))));
        problems.extend(reader.index.folder_problems(&[Kind::Checkpoint])?);
        Ok(Findings::new(problems, chain.checkpoints.len(), chain.heads()))
    }
}

pub fn reread_chain(reader: &Reader<'_>) -> Result<Chain> {
    let layout = reader.layout;
    let reread = |entry: Entry<CheckpointFile>| match layout.read(&entry.path) {
        Ok(bytes) => entry.with_record(Record::read_checkpoint(&entry.path, &bytes)),
        Err(_) => entry,
    };
    let mut checkpoints: Vec<Entry<CheckpointFile>> =
        reader.index.checkpoints()?.into_par_iter().map(reread).collect();
    for entry in &mut checkpoints {
        reader.index.apply_redaction(&entry.record.head, &mut entry.record.detail)?;
    }
    Ok(Chain::new(checkpoints))
}

/// Adds where git last saw each missing checkpoint, which tells a cherry-pick from a deletion.
pub fn explained_defects(layout: &Layout, chain: &Chain, tasks: &[Entry<Task>]) -> Vec<Problem> {
    let defects = chain.defects(tasks.iter().map(|task| &task.record)).into_iter().enumerate();
    defects
        .map(|(at, defect)| if at < MAX_EXPLAINED { explain(layout, chain, defect) } else { defect.problem })
        .collect()
}

fn explain(layout: &Layout, chain: &Chain, Defect { mut problem, loss }: Defect) -> Problem {
    let Some(id) = loss.map(|loss| loss.id) else { return problem };
    let pattern = format!("{}/*-{}.md", layout.home(Kind::Checkpoint), id.short_hash());
    let is_sound = |origin: &git::Origin| {
        let text = git::text_at(&layout.root, &origin.commit, &origin.path);
        text.is_some_and(|text| {
            chain.would_accept(&origin.path, &CheckpointFile::read(&origin.path, text.as_bytes()).0)
        })
    };
    // The latest first, so that a redacted secret isn't brought back.
    let Some(origin) = git::origins_of(&layout.root, &pattern).take(MAX_VERSIONS_TRIED).find(is_sound) else {
        let is_tracked = git::status(layout).is_some_and(|status| status.commit.is_some());
        let hint = format!(
            "No commit has it as it was written. Restore it from a backup or another clone. {}",
            mend_advice(&id)
        );
        return if is_tracked { Problem { hint, ..problem } } else { problem };
    };
    if !origin.is_ancestor && problem.code == "CHECKPOINT_MISSING" {
        problem.message +=
            &format!("; a cherry-pick or a partial merge left it behind, in commit {}", origin.commit);
    }
    let (commit, path) = (origin.commit, shell_word(&origin.path));
    Problem { hint: format!("Restore it: git checkout {commit} -- {path}\n{}", mend_advice(&id)), ..problem }
}

/// The checkpoints that `reference` has and that are gone or changed here.
fn lost_since(layout: &Layout, reference: &str, chain: &Chain) -> Result<Vec<Problem>> {
    let (root, home) = (&layout.root, layout.home(Kind::Checkpoint));
    let unknown = || {
        git::refusal(root).unwrap_or_else(|| {
            Error::failed("UNKNOWN_REF", format!("git knows no commit `{reference}` here"))
                .hint("Fetch it first; a shallow CI checkout may not have it.")
        })
    };
    let wanted = format!("{reference}^{{commit}}");
    let commit = git::output(root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &wanted])
        .ok_or_else(unknown)?;
    let listed = git::output(root, &["ls-tree", "-r", "-z", "--name-only", commit.trim(), "--", home])
        .ok_or_else(unknown)?;
    let here: foldhash::HashMap<CheckpointId, &Entry<CheckpointFile>> =
        chain.checkpoints.iter().map(|entry| (entry.checkpoint_id(), &**entry)).collect();
    let redacted: foldhash::HashSet<CheckpointId> =
        chain.redactions().map(|one| CheckpointId::of_hash(&one.was)).collect();
    let mut lost = Vec::new();
    for (path, id) in listed.split('\0').filter_map(|path| Some((path, CheckpointId::in_file_name(path)?))) {
        if here.get(&id).is_some_and(|entry| entry.detail.intact) && !redacted.contains(&id) {
            continue;
        }
        let then = git::text_at(root, commit.trim(), path).unwrap_or_default();
        if here.get(&id).is_some_and(|entry| is_only_redacted(layout, entry, &then)) {
            continue;
        }
        let (code, what) = if layout.absolute(path).exists() {
            ("CHECKPOINT_CHANGED", "differs from")
        } else {
            ("CHECKPOINT_MISSING", "is gone, and is in")
        };
        let hint = format!("Restore it: git checkout {} -- {}", shell_word(reference), shell_word(path));
        lost.push(Problem::new(code, 1, format!("checkpoint {id} {what} {reference}"), hint).at(path));
    }
    Ok(lost)
}

/// Whether a checkpoint says what it said `then`, masked secrets aside. A redaction can hide words,
/// and must not pass for a licence to change them.
fn is_only_redacted(layout: &Layout, entry: &Entry<CheckpointFile>, then: &str) -> bool {
    if !entry.detail.intact {
        return CheckpointFile::read(&entry.path, then.as_bytes()).0.hash == entry.detail.hash;
    }
    let now = Text::decode(&layout.read(&entry.path).unwrap_or_default()).content;
    let [now, then] = [&now, then].map(|text| {
        let (file, _) = CheckpointFile::read(&entry.path, text.as_bytes());
        let mut texts = file.content.texts();

        let Attachments { snapshots, outputs } = file.content.attachments(text);
        texts.extend(snapshots.iter().chain(&outputs).map(|block| one_line(block)));
        texts
    });
    let is_same = |(now, then): (&String, &String)| is_masked_form(now, then) || is_masked_form(then, now);
    now.len() == then.len() && now.iter().zip(&then).all(is_same)
}

fn is_hash(typed: &str) -> bool {
    let hash = typed.strip_prefix(['C', 'c']).and_then(|rest| rest.strip_prefix('-')).unwrap_or(typed);
    hash.len() >= 12 && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
}
