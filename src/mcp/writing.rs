//! The tools that write. None approves anything, and none takes a command line.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::tool::{Operation, page, reply, required};
use crate::record::approval::Proposal;
use crate::record::message::Purpose;
use crate::workspace::{
    CheckpointRequest, Edit, NewMessage, NewNote, NewTask, Selection, StageRequest, Transition,
};
use crate::{Result, Workspace};

fn edit(replace: Option<[String; 2]>, body: Option<String>) -> Result<Edit> {
    required(replace.map(|[old, new]| Edit::Replace { old, new }).or(body.map(Edit::Body)), "replace or body")
}

fn typed(number: Option<u32>) -> Option<String> {
    number.map(|number| number.to_string())
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum TaskAction {
    Add,
    Start,
    Log,
    Criterion,
    Tick,
    Untick,
    Block,
    Unblock,
    Release,
    Drop,
    Reopen,
    Set,
    Edit,
}

/// Work on a task. add: title, leverage, tier and more. start: id, or none to take the best ready
/// task. log, criterion, block, drop: id, text. tick, untick: id, numbers. set: id, set. edit: id,
/// replace or body.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Task {
    action: TaskAction,
    id: Option<String>,
    title: Option<String>,
    body: Option<String>,
    /// Other problems that vanish with it: 1 surface, 2 local, 3 one or two, 4 several, 5 a class
    leverage: Option<u32>,
    /// 1 docs, 2 existing pattern, 3 structure, 4 direction. 3, 4 or none needs approval
    tier: Option<u32>,
    #[serde(default)]
    criteria: Vec<String>,
    #[serde(default)]
    depends_on: Vec<String>,
    parent: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
    deadline: Option<String>,
    importance: Option<u32>,
    /// Such as 90m
    estimate: Option<String>,
    /// Names from galpi.toml
    #[serde(default)]
    checks: Vec<String>,
    #[serde(default)]
    files: Vec<String>,
    text: Option<String>,
    /// The log entry says where work stopped
    #[serde(default)]
    handoff: bool,
    #[serde(default)]
    take: bool,
    numbers: Option<Vec<usize>>,
    /// KEY=VALUE, KEY+=VALUE, KEY-=VALUE
    set: Option<Vec<String>>,
    /// [old, new]
    #[schemars(with = "Option<Vec<String>>")]
    replace: Option<[String; 2]>,
}

impl Operation for Task {
    const NAME: &str = "task";
    const IS_READ_ONLY: bool = false;

    fn run(self, workspace: &Workspace) -> Result<Value> {
        let (id, text) = (|| required(self.id.as_deref(), "id"), || required(self.text.clone(), "text"));
        reply(match self.action {
            TaskAction::Add => workspace.add_task(&NewTask {
                title: required(self.title, "title")?,
                id: self.id,
                body: self.body.unwrap_or_default(),
                criteria: self.criteria,
                depends_on: self.depends_on,
                parent: self.parent,
                tags: self.tags,
                deadline: self.deadline,
                importance: typed(self.importance),
                estimate: self.estimate,
                tier: typed(self.tier),
                leverage: typed(self.leverage),
                checks: self.checks,
                files: self.files,
                ..NewTask::default()
            }),
            TaskAction::Start if self.id.is_none() => return reply(workspace.next(true)?),
            TaskAction::Start => workspace.transition(id()?, &Transition::Start { take: self.take }),
            TaskAction::Log => workspace.log(id()?, &text()?, self.handoff),
            TaskAction::Criterion => workspace.add_criterion(id()?, &text()?),
            TaskAction::Tick => workspace.tick(id()?, &required(self.numbers, "numbers")?, true),
            TaskAction::Untick => workspace.tick(id()?, &required(self.numbers, "numbers")?, false),
            TaskAction::Block => workspace.transition(id()?, &Transition::Block { reason: text()? }),
            TaskAction::Unblock => workspace.transition(id()?, &Transition::Unblock),
            TaskAction::Release => workspace.transition(id()?, &Transition::Release),
            TaskAction::Drop => workspace.transition(id()?, &Transition::Drop { reason: self.text.clone() }),
            TaskAction::Reopen => workspace.transition(id()?, &Transition::Reopen),
            TaskAction::Set => workspace.set(id()?, &required(self.set, "set")?),
            TaskAction::Edit => workspace.edit(id()?, &edit(self.replace, self.body)?),
        }?)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum NoteAction {
    Add,
    Append,
    Promote,
    Confirm,
    Set,
    Edit,
}

/// Keep what will be needed again. add: title, body; returns similar notes. append: id, body.
/// promote: origin (a task), number (its log entry). confirm: id, if it still holds after its files
/// changed. set, edit: as for a task.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Note {
    action: NoteAction,
    id: Option<String>,
    title: Option<String>,
    body: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
    origin: Option<String>,
    #[serde(default)]
    applies_to: Vec<String>,
    #[serde(default)]
    files: Vec<String>,
    #[serde(default)]
    supersedes: Vec<String>,
    number: Option<usize>,
    set: Option<Vec<String>>,
    #[schemars(with = "Option<Vec<String>>")]
    replace: Option<[String; 2]>,
}

impl Operation for Note {
    const NAME: &str = "note";
    const IS_READ_ONLY: bool = false;

    fn run(self, workspace: &Workspace) -> Result<Value> {
        let Self {
            action,
            id,
            title,
            body,
            tags,
            origin,
            applies_to,
            files,
            supersedes,
            number,
            set,
            replace,
        } = self;
        let new = NewNote { id: id.clone(), tags, applies_to, files, supersedes, ..NewNote::default() };
        let id = required(id, "id");
        match action {
            NoteAction::Add => reply(workspace.add_note(&NewNote {
                title: required(title, "title")?,
                body: body.unwrap_or_default(),
                origin,
                ..new
            })?),
            NoteAction::Promote => reply(workspace.promote(
                &required(origin, "origin")?,
                required(number, "number")?,
                &NewNote { title: title.unwrap_or_default(), ..new },
            )?),
            NoteAction::Append => reply(workspace.append_to_note(&id?, &required(body, "body")?)?),
            NoteAction::Confirm => reply(workspace.confirm_note(&id?)?),
            NoteAction::Set => reply(workspace.set(&id?, &required(set, "set")?)?),
            NoteAction::Edit => reply(workspace.edit(&id?, &edit(replace, body)?)?),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CheckpointAction {
    Done,
    Stage,
    Unstage,
    Checkpoint,
    Recheck,
}

/// Close tasks on evidence. done: stage ids, run their checks and record it. Or stage, then
/// checkpoint with a message. recheck renews stale evidence. keepOpen records progress.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Checkpoint {
    action: CheckpointAction,
    #[serde(default)]
    ids: Vec<String>,
    message: Option<String>,
    /// The rule, note or request followed
    provenance: Option<String>,
    /// The leverage as it turned out; say because if it differs
    impact: Option<u32>,
    because: Option<String>,
    /// What you saw, for a task with no check
    attest: Option<String>,
    #[serde(default)]
    files: Vec<String>,
    actual: Option<String>,
    #[serde(default)]
    keep_open: bool,
    #[serde(default)]
    dry_run: bool,
}

impl Operation for Checkpoint {
    const NAME: &str = "checkpoint";
    const IS_READ_ONLY: bool = false;

    fn run(self, workspace: &Workspace) -> Result<Value> {
        let Self {
            action,
            ids,
            message,
            provenance,
            impact,
            because,
            attest,
            files,
            actual,
            keep_open,
            dry_run,
        } = self;
        let stage = StageRequest { files, actual, provenance, impact: typed(impact), because };
        let named = || required(Some(&ids).filter(|ids| !ids.is_empty()), "ids");
        let selection = match action {
            CheckpointAction::Stage | CheckpointAction::Unstage if dry_run => {
                return reply(workspace.status()?);
            }
            CheckpointAction::Stage => return reply(workspace.stage(named()?, &stage)?),
            CheckpointAction::Unstage => return reply(workspace.unstage(named()?)?),
            CheckpointAction::Done => Selection::Finish(named()?.clone()),
            CheckpointAction::Checkpoint => Selection::Staged(ids),
            CheckpointAction::Recheck if ids.is_empty() => Selection::Stale,
            CheckpointAction::Recheck => Selection::Recheck(ids),
        };
        let keep_open = keep_open && !matches!(selection, Selection::Stale | Selection::Recheck(_));
        reply(workspace.checkpoint(&CheckpointRequest {
            selection,
            message,
            run: Vec::new(),
            attest: attest.into_iter().collect(),
            keep_open,
            dry_run,
            stage,
        })?)
    }
}

/// Ask a person to decide a task. Tier 3: two or three options, and recommend (from 1). Tier 4: a
/// one-sentence summary alone.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Propose {
    id: String,
    #[serde(default)]
    options: Vec<String>,
    recommend: Option<usize>,
    summary: Option<String>,
}

impl Operation for Propose {
    const NAME: &str = "propose";
    const IS_READ_ONLY: bool = false;

    fn run(self, workspace: &Workspace) -> Result<Value> {
        reply(workspace.propose(
            &self.id,
            &Proposal {
                options: self.options,
                recommend: self.recommend,
                summary: self.summary,
                ..Proposal::default()
            },
        )?)
    }
}

/// Message an agent or person. work (default) wakes them; send results as reference, which doesn't.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Send {
    to: String,
    text: String,
    purpose: Option<Purpose>,
    task: Option<String>,
    reply_to: Option<String>,
}

impl Operation for Send {
    const NAME: &str = "send";
    const IS_READ_ONLY: bool = false;

    fn run(self, workspace: &Workspace) -> Result<Value> {
        let Self { to, text, purpose, task, reply_to } = self;
        reply(workspace.send(&NewMessage {
            to,
            text,
            purpose: purpose.unwrap_or_default(),
            task,
            reply_to,
        })?)
    }
}

/// Your unhandled messages, after marking those in ack as handled.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inbox {
    #[serde(default)]
    ack: Vec<String>,
    limit: Option<usize>,
    offset: Option<usize>,
}

impl Operation for Inbox {
    const NAME: &str = "inbox";
    const IS_READ_ONLY: bool = false;

    fn run(self, workspace: &Workspace) -> Result<Value> {
        if !self.ack.is_empty() {
            workspace.acknowledge(&self.ack)?;
        }
        reply(workspace.inbox(None, page(self.limit, self.offset, 20))?)
    }
}
