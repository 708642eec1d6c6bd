//! The front matter keys that galpi knows, and the form of each one's value.

use super::Kind;
use super::yaml::same_key;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Text,
    Flag,
    Time,
    Minutes,
    Repeat,
    /// A whole number from 1 to this.
    Scale(u8),
    Status,
    Override,
    List,
    /// A list whose items may hold commas.
    Sentences,
    /// A list of path patterns.
    Patterns,
    /// An id or path of one record of this kind.
    Reference(Kind),
    References(Kind),
    /// Written by galpi's own operations, which the text names; `set` refuses it.
    Managed(&'static str),
}

#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    pub form: Form,
    /// The one kind of record that has it, if not all do.
    pub only: Option<Kind>,
    pub meaning: &'static str,
}

impl Key {
    pub fn is_list(&self) -> bool {
        matches!(self.form, Form::List | Form::Sentences | Form::Patterns | Form::References(_))
    }
}

const fn key(name: &'static str, form: Form, only: Option<Kind>, meaning: &'static str) -> Key {
    Key { name, form, only, meaning }
}

const TASK: Option<Kind> = Some(Kind::Task);
const MESSAGE: Option<Kind> = Some(Kind::Message);
const NOTE: Option<Kind> = Some(Kind::Note);

pub const KEYS: &[Key] = &[
    key(
        "id",
        Form::Managed("`--id` when the record is added"),
        None,
        "The name that references use. Without one, the path.",
    ),
    key("title", Form::Text, None, "Without one: an opening level-one heading, else the file name."),
    key("tags", Form::List, None, "Labels to filter by."),
    key("aliases", Form::List, None, "Other names that find the record."),
    key("files", Form::Patterns, None, "Patterns for the files that the record concerns."),
    key("created", Form::Time, None, "When it was added."),
    key(
        "created_by",
        Form::Managed("`galpi task add` and `galpi note add`"),
        None,
        "human:NAME or agent:NAME.",
    ),
    key("archived", Form::Flag, None, "Whether a note or a closed task is put away."),
    key("status", Form::Status, TASK, "Where the task stands."),
    key("assignee", Form::Text, TASK, "Who holds the task."),
    key("parent", Form::Reference(Kind::Task), TASK, "The task that waits for this one as its part."),
    key("depends_on", Form::References(Kind::Task), TASK, "Tasks that must be done first."),
    key("deadline", Form::Time, TASK, "A date alone means the end of that day, local time."),
    key(
        "not_before",
        Form::Time,
        TASK,
        "Until then the task isn't ready. A date alone means the start of that day.",
    ),
    key(
        "repeat",
        Form::Repeat,
        TASK,
        "How often it comes back once it is done: weekly, 2w, monthly or mon,thu.",
    ),
    key("previous_round", Form::Managed("`galpi done`"), TASK, "The task that this one repeats."),
    key("importance", Form::Scale(5), TASK, "From 1 to 5; 3 unless given."),
    key("estimate_minutes", Form::Minutes, TASK, "How long the work should take."),
    key("actual_minutes", Form::Minutes, TASK, "How long it took."),
    key("override", Form::Override, TASK, "A person's boost or deferral, with its reason."),
    key("blocked_reason", Form::Text, TASK, "What a blocked task waits for."),
    key("tier", Form::Scale(4), TASK, "How much of the decision is a person's, from 1 to 4."),
    key(
        "leverage",
        Form::Scale(5),
        TASK,
        "How many other problems should vanish with this one, from 1 to 5.",
    ),
    key("impact", Form::Scale(5), TASK, "The leverage as it turned out."),
    key("leverage_reason", Form::Text, TASK, "Why that leverage is expected."),
    key("resolves", Form::Sentences, TASK, "The other problems that should vanish with this one."),
    key("impact_reason", Form::Text, TASK, "Why the impact differed from the leverage."),
    key("provenance", Form::Text, TASK, "The rule, note or request that the work followed."),
    key(
        "proposal",
        Form::Managed("`galpi propose`"),
        TASK,
        "The options that an agent offers, or its summary of the question.",
    ),
    key(
        "approval",
        Form::Managed("a person's `galpi approve`, `revise` or `reject`"),
        TASK,
        "A person's verdict, and the digest of what it is about.",
    ),
    key(
        "agent_criteria",
        Form::Managed("`galpi task criterion`"),
        TASK,
        "Marks the criteria that an agent wrote, which an agent may remove.",
    ),
    key("checks", Form::List, TASK, "Names from [checks] that must pass at the checkpoint."),
    key("start_commit", Form::Managed("`galpi task start`"), TASK, "The git commit at which work began."),
    key(
        "start_changes",
        Form::Managed("`galpi task start`"),
        TASK,
        "Marks of the changes that were uncommitted then.",
    ),
    key(
        "worktree",
        Form::Managed("`galpi task start`"),
        TASK,
        "The linked git worktree in which it was taken.",
    ),
    key(
        "status_log",
        Form::Managed("`galpi task start` and the other verbs"),
        TASK,
        "When its status changed and by whom, where neither the log nor a checkpoint says.",
    ),
    key("staged_by", Form::Managed("`galpi stage`"), TASK, "Who staged the task."),
    key(
        "staged_from",
        Form::Managed("`galpi stage`"),
        TASK,
        "The status that unstaging returns to, unless todo.",
    ),
    key(
        "stage_token",
        Form::Managed("`galpi stage`"),
        TASK,
        "Ties this staging to the checkpoint that takes it.",
    ),
    key("checkpoint", Form::Managed("`galpi done`"), TASK, "The checkpoint that closed the task."),
    key(
        "reopened_after",
        Form::Managed("`galpi task reopen`"),
        TASK,
        "The checkpoint that had closed the task.",
    ),
    key(
        "reworded",
        Form::Managed("`galpi move` and `galpi redact`"),
        TASK,
        "The goal's digests before and after galpi changed its words, so that evidence and approvals stand.",
    ),
    key("kind", Form::Text, NOTE, "Free text, such as decision or rule."),
    key("pinned", Form::Flag, NOTE, "Whether resume always shows the note."),
    key("supersedes", Form::References(Kind::Note), NOTE, "Notes that this one replaces."),
    key(
        "files_seen",
        Form::Managed("`galpi note confirm`"),
        NOTE,
        "The digest of each pattern in files when the note was last known to hold.",
    ),
    key("origin", Form::Reference(Kind::Task), NOTE, "The task in which this was found."),
    key("applies_to", Form::References(Kind::Task), NOTE, "The tasks that use this."),
    key("from", Form::Managed("`galpi send`"), MESSAGE, "The sender."),
    key("to", Form::Managed("`galpi send`"), MESSAGE, "The recipient."),
    key(
        "purpose",
        Form::Managed("`galpi send`"),
        MESSAGE,
        "work, which wakes the recipient, or reference, which doesn't.",
    ),
    key("task", Form::Reference(Kind::Task), MESSAGE, "The task that it is about."),
    key("reply_to", Form::Reference(Kind::Message), MESSAGE, "The message that it answers."),
    key("handled", Form::Managed("`galpi ack`"), MESSAGE, "When the recipient was done with it."),
];

pub fn find(name: &str) -> Option<&'static Key> {
    KEYS.iter().find(|key| same_key(key.name, name))
}

pub fn of(kind: Kind) -> impl Iterator<Item = &'static Key> {
    KEYS.iter().filter(move |key| key.only.is_none_or(|only| only == kind))
}

/// The key of `kind` that `name` is one slip of the finger away from.
pub fn slip_for(kind: Kind, name: &str) -> Option<&'static Key> {
    let is_near =
        |key: &&Key| key.name.len().abs_diff(name.len()) <= 1 && strsim::osa_distance(name, key.name) == 1;
    of(kind).filter(|_| name.len() >= 6).find(is_near)
}
