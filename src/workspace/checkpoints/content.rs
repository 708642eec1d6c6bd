//! What a checkpoint records of an attempt, writing that, and what the caller is told.

use serde::Serialize;

use super::attempt::{Attempt, Candidate};
use super::observed::TaskFiles;
use crate::history::Level;
use crate::history::gate::PlannedCheck;
use crate::history::runner::CheckResult;
use crate::record::checkpoint::{Attachments, CheckRun, FORMAT, TIMED_OUT, TaskEntry};
use crate::record::digest::digest;
use crate::record::text::{some_of, with_lf};
use crate::record::{Checkpoint, CheckpointFile, CheckpointId, Kind, Record, Ref, Status};
use crate::store::git;
use crate::workspace::Session;
use crate::{Error, Result, Workspace};

const MAX_EMPTY_NAMED: usize = 5;

#[derive(Debug, Clone, Serialize)]
pub struct TakenTask {
    #[serde(flatten)]
    pub record: Ref,
    pub status: Status,
    pub evidence: Level,
    pub summary: String,
}

#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Checkpointed {
    /// `None` for a dry run, or when there was nothing to recheck.
    pub id: Option<CheckpointId>,
    pub path: Option<String>,
    pub dry_run: bool,
    pub message: String,
    pub tasks: Vec<TakenTask>,
    pub checks: Vec<CheckResult>,
    pub now_ready: Vec<Ref>,
    /// Of the chores that it closed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub next_rounds: Vec<Ref>,
    pub remarks: Vec<String>,
}

impl Attempt<'_> {
    pub fn content(&self, workspace: &Workspace, parents: Vec<String>) -> Checkpoint {
        let proof = self.request.proof;
        let clean = |text: &String| {
            workspace.note_masked(self.masker.find(text));
            self.masker.mask(with_lf(text).trim())
        };
        proof.run.iter().for_each(|command| workspace.note_masked(self.masker.find(command)));
        let run = |(check, result): (&PlannedCheck, &CheckResult)| CheckRun {
            name: result.name.clone(),
            command: result.command.clone(),
            exit_code: if result.timed_out { TIMED_OUT } else { result.exit_code.unwrap_or_default() },
            duration_ms: result.duration_ms,
            configured: check.is_configured.then(|| digest(&check.command)),
        };
        Checkpoint {
            format: FORMAT,
            message: proof.message.as_ref().map_or_else(|| self.message_from_titles(), clean),
            author: workspace.caller().name().clone(),
            time: workspace.whole_second(),
            parents,
            git: self.observed.git.clone(),
            tasks: self
                .candidates
                .iter()
                .zip(&self.observed.tasks)
                .map(|(candidate, files)| self.entry(candidate, files))
                .collect(),
            checks: self.planned.iter().zip(&self.results).map(run).collect(),
            attestations: proof.attest.iter().map(clean).collect(),
            renews: self.observed.renews.clone(),
            ..Checkpoint::default()
        }
        .masked(|text| self.masker.mask(text))
    }

    fn message_from_titles(&self) -> String {
        let titles: Vec<&str> =
            self.candidates.iter().map(|candidate| candidate.task.title.as_str()).collect();
        format!("{}{}", if self.request.is_recheck() { "Recheck: " } else { "" }, some_of(&titles, 3))
    }

    fn entry(
        &self,
        Candidate { task, .. }: &Candidate,
        TaskFiles { declared, changes }: &TaskFiles,
    ) -> TaskEntry {
        let runs = self.planned.iter().zip(&self.results).filter(|(check, _)| check.is_for(task));
        TaskEntry {
            id: task.task_id(),
            title: task.title.clone(),
            path: task.path.clone(),
            token: task.detail.stage_token.clone().unwrap_or_default(),
            outcome: if self.request.keep_open { Status::Active } else { Status::Done },
            goal: task.detail.goal.digest.clone(),
            checks: runs.map(|(_, result)| result.name.clone()).collect(),
            files: declared.clone(),
            changed: changes.files.clone(),
            changed_total: changes.total,
            before: changes.before.clone(),
            commits: changes.commits.clone(),
        }
    }

    pub fn attachments(&self) -> Attachments {
        Attachments {
            snapshots: self
                .candidates
                .iter()
                .map(|candidate| self.masker.mask(candidate.document.content()))
                .collect(),
            outputs: self.results.iter().map(|result| result.output.clone()).collect(),
        }
    }

    pub fn report(&self, workspace: &Workspace, content: &Checkpoint) -> Checkpointed {
        let taken = |task: &TaskEntry| TakenTask {
            record: Ref { id: task.id.to_string(), title: task.title.clone(), path: task.path.clone() },
            status: task.outcome,
            evidence: Level::recorded(content, task),
            summary: Level::describe_recorded(content, task),
        };
        let mut remarks = Vec::new();
        for task in &content.tasks {
            for set in task.files.iter().filter(|set| set.count == 0) {
                remarks.push(format!(
                    "`{}`, in the files of {}, covers no file that git would track.",
                    set.pattern, task.id
                ));
            }
        }
        remarks.truncate(MAX_EMPTY_NAMED);
        if !self.observed.written_by_checks.is_empty() {
            let files = some_of(&Vec::from_iter(&self.observed.written_by_checks), 5);
            remarks.push(format!("Changed while the checks ran, and so not covered: {files}. If a check writes them, add them to .gitignore."));
        }
        let found = self.observed.tasks.iter().filter(|task| task.declared.is_empty());
        if let Some(files) = found.map(|task| &task.changes.found).find(|files| !files.is_empty()) {
            let files = some_of(files, 5);
            remarks.push(format!("Changed before the task was started, and so not covered: {files}. If that is its work, give it `files`."));
        }
        if content.git.is_none() {
            remarks.extend(git::refusal(&workspace.layout().root).map(|refusal| refusal.to_remark()));
        }
        Checkpointed {
            message: content.message.clone(),
            tasks: content.tasks.iter().map(taken).collect(),
            checks: self.results.clone(),
            remarks,
            ..Checkpointed::default()
        }
    }
}

/// Creates a checkpoint's file, once it is known to read back as what it should say.
pub fn seal(
    session: &Session<'_>,
    content: &Checkpoint,
    attachments: &Attachments,
) -> Result<Record<CheckpointFile>> {
    let text = content.render(attachments);
    let (file, problem) = CheckpointFile::read("", text.as_bytes());
    if problem.is_some() || file.content != *content {
        return Err(Error::failed("UNSAFE_EDIT", "the checkpoint would not read back as it was written")
            .hint("Simplify its message. The tasks are still staged."));
    }
    let path = format!("{}/{}", session.reader.layout.home(Kind::Checkpoint), content.file_name(&file.hash));
    let record = Record::of_checkpoint(&path, CheckpointFile { intact: true, ..file }, None);
    // The name holds the hash, so a file that has it already is this one.
    session.writer.create(&path, text.as_bytes())?;
    Ok(session.written(record)?.record)
}
