//! Adding tasks and moving them through their statuses.

use super::Workspace;
use super::session::{Changed, Draft, Session};
use crate::history::Judge;
use crate::index::Entry;
use crate::plan::readiness::{Wait, is_ready_now, waiters, waits};
use crate::policy::{Action, Standing, permit, require_leverage};
use crate::record::name::shell_word;
use crate::record::task_body::TaskBody;
use crate::record::text::{count, one_line, some_of};
use crate::record::yaml::Node;
use crate::record::{Kind, Record, Status};
use crate::store::git;
use crate::{Error, Result};

/// Values are as they were typed: `2h`, `tomorrow`, a prefix of an id.
#[derive(Debug, Clone, Default)]
pub struct NewTask {
    pub title: String,
    pub id: Option<String>,
    pub body: String,
    pub criteria: Vec<String>,
    pub depends_on: Vec<String>,
    pub parent: Option<String>,
    pub tags: Vec<String>,
    pub assignee: Option<String>,
    pub deadline: Option<String>,
    pub importance: Option<String>,
    pub estimate: Option<String>,
    pub tier: Option<String>,
    pub leverage: Option<String>,
    pub leverage_reason: Option<String>,
    pub resolves: Vec<String>,
    pub checks: Vec<String>,
    pub files: Vec<String>,
}

impl NewTask {
    /// The command that adds this task as routine work.
    fn routine_command(&self) -> String {
        let body = Some(if self.body.len() > 4096 { "-".to_owned() } else { self.body.clone() })
            .filter(|body| !body.is_empty());
        let tier = self.tier.clone().or_else(|| Some("2".to_owned()));
        let single = [
            ("id", &self.id),
            ("body", &body),
            ("parent", &self.parent),
            ("assignee", &self.assignee),
            ("deadline", &self.deadline),
            ("importance", &self.importance),
            ("estimate", &self.estimate),
            ("reason", &self.leverage_reason),
            ("tier", &tier),
        ];
        let lists = [
            ("criterion", &self.criteria),
            ("depends-on", &self.depends_on),
            ("tag", &self.tags),
            ("check", &self.checks),
            ("file", &self.files),
            ("resolves", &self.resolves),
        ];
        let flags = lists
            .iter()
            .map(|(flag, values)| (*flag, &values[..]))
            .chain(single.iter().map(|(flag, value)| (*flag, value.as_slice())));
        let words: String = flags
            .flat_map(|(flag, values)| {
                values.iter().map(move |value| format!(" --{flag} {}", shell_word(value)))
            })
            .collect();
        format!("galpi task add {}{words} --leverage 2", shell_word(&self.title))
    }
}

/// A change of status that needs no checkpoint.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Transition {
    /// `take` allows starting a task that someone else holds.
    Start {
        take: bool,
    },
    Release,
    Block {
        reason: String,
    },
    Unblock,
    Drop {
        reason: Option<String>,
    },
    Reopen,
}

impl Transition {
    /// The statuses that it starts from, the one it leads to, and its verb in the past tense.
    fn rule(&self) -> (&'static [Status], Status, &'static str) {
        use Status::{Active, Blocked, Done, Dropped, Staged, Todo};
        match self {
            Self::Start { .. } => (&[Todo, Active], Active, "started"),
            Self::Release => (&[Active, Todo], Todo, "released"),
            Self::Block { .. } => (&[Todo, Active, Staged, Blocked], Blocked, "blocked"),
            Self::Unblock => (&[Blocked], Todo, "unblocked"),
            Self::Drop { .. } => (&[Todo, Active, Staged, Blocked, Dropped], Dropped, "dropped"),
            Self::Reopen => (&[Done, Dropped], Todo, "reopened"),
        }
    }
}

/// Refuses an action that makes no sense in the task's status, and says how to get out of it.
pub(super) fn wrong_status(task: &Record, verb: &str) -> Error {
    let (status, id) = (task.task().status, task.shell_id());
    let hint = match status {
        Status::Broken => {
            return task.problems.first().cloned().map_or_else(
                || Error::refused("BROKEN_FILE", format!("{} is broken", task.path)),
                Error::from,
            );
        }
        Status::Blocked => format!("Unblock it first: galpi task unblock {id}"),
        Status::Staged => format!("Unstage it first: galpi unstage {id}"),
        Status::Done | Status::Dropped => format!("Reopen it first: galpi task reopen {id}"),
        Status::Todo | Status::Active => format!("See where it stands: galpi show {id}"),
    };
    Error::refused("WRONG_STATUS", format!("{} is {status}, so it can't be {verb}", task.id()))
        .hint(hint)
        .detail("status", status)
}

pub(super) fn held(task: &Record, action: &str) -> Error {
    Error::refused(
        "HELD",
        format!("{} is held by {}", task.id(), task.task().assignee.as_deref().unwrap_or_default()),
    )
    .hint(format!("{action}: galpi task start {} --take", task.shell_id()))
}

pub(super) fn required_text(text: &str, what: &str) -> Result<()> {
    if text.trim().is_empty() {
        Err(Error::invalid(format!("{what} can't be empty"))
            .hint("Give the text as an argument, or `-` to read it from standard input."))
    } else {
        Ok(())
    }
}

impl Workspace {
    pub fn add_task(&self, new: &NewTask) -> Result<Changed> {
        if self.is_agent() {
            require_leverage(new.leverage.as_ref(), || new.routine_command())?;
        }
        let session = self.write()?;
        let blank = session.blank(Kind::Task, new.id.as_deref(), &new.title)?;
        let mut entries = vec![("status", Node::from(Status::Todo.as_str()))];
        let values = [
            ("assignee", &new.assignee),
            ("parent", &new.parent),
            ("deadline", &new.deadline),
            ("importance", &new.importance),
            ("estimate_minutes", &new.estimate),
            ("tier", &new.tier),
            ("leverage", &new.leverage),
            ("leverage_reason", &new.leverage_reason),
        ];
        for (key, typed) in values {
            entries.push((key, session.optional(key, typed.as_ref())?));
        }
        for (key, typed) in [
            ("resolves", &new.resolves),
            ("depends_on", &new.depends_on),
            ("tags", &new.tags),
            ("checks", &new.checks),
            ("files", &new.files),
        ] {
            entries.push((key, session.list(key, typed)?));
        }
        let mut body = TaskBody::new("").with_description(&new.body);
        for criterion in &new.criteria {
            required_text(criterion, "a criterion")?;
            body = TaskBody::new(&body).with_criterion(criterion);
        }
        let document = session.compose(&blank, entries, &body)?;
        let mut draft = Draft { before: Record::from_document(Kind::Task, "", &document), document };
        if self.is_agent() {
            draft.mark_as_agents(&draft.task_body().criteria())?;
        }
        // Only a parent, or a task that already names this id, can wait for a new task.
        let record = &draft.before;
        if new.parent.is_some() || (new.id.is_some() && self.index.is_mentioned(record)?) {
            session.refuse_cycle(record)?;
        }
        let task = session.create(&blank, &draft.document)?;
        let mut remarks = session.missing_checks(&task);
        remarks.extend(session.approval_needed(&task)?);
        Ok(Changed { remarks, ..Changed::new(&task, "added") })
    }

    pub fn transition(&self, name: &str, transition: &Transition) -> Result<Changed> {
        let session = self.write()?;
        session.transition(&session.find(&[Kind::Task], name)?, transition)
    }

    pub fn log(&self, name: &str, text: &str, is_handoff: bool) -> Result<Changed> {
        required_text(text, "a log entry")?;
        let session = self.write()?;
        let task = session.update(&session.find(&[Kind::Task], name)?, |draft| {
            session.log(draft, is_handoff.then_some("handoff"), text)
        })?;
        Ok(Changed::new(&task, if is_handoff { "logged a handoff on" } else { "logged on" }))
    }

    pub fn add_criterion(&self, name: &str, text: &str) -> Result<Changed> {
        required_text(text, "a criterion")?;
        let session = self.write()?;
        let mut number = 0;
        let entry = session.find(&[Kind::Task], name)?;
        let task = session.update(&entry, |draft| {
            draft.set_body(&draft.task_body().with_criterion(text))?;
            number = draft.task_body().criteria().len();
            Ok(())
        })?;
        session.report_on_task(&entry, &task, &format!("added criterion {number} to"))
    }

    pub fn tick(&self, name: &str, numbers: &[usize], ticked: bool) -> Result<Changed> {
        let session = self.write()?;
        let task = session.update(&session.find(&[Kind::Task], name)?, |draft| {
            numbers.iter().try_for_each(|number| {
                let body = draft.task_body().with_tick(*number, ticked).ok_or_else(|| {
                    let all: Vec<String> = draft
                        .task_body()
                        .criteria()
                        .iter()
                        .map(|criterion| format!("{}. {}", criterion.number, criterion.text))
                        .collect();
                    let hint = if all.is_empty() {
                        "It has none. Add one with `galpi task criterion`.".to_owned()
                    } else {
                        format!("It has: {}", some_of(&all, 10))
                    };
                    Error::usage(
                        "NO_SUCH_CRITERION",
                        format!("{} has no criterion {number}", draft.before.id()),
                    )
                    .hint(hint)
                })?;
                draft.set_body(&body)
            })
        })?;
        let numbers: Vec<String> = numbers.iter().map(usize::to_string).collect();
        let remark = match task.task().open_criteria {
            0 if task.task().status.is_open() => {
                Some(format!("Every criterion is ticked. Close it: galpi done {}", task.shell_id()))
            }
            0 => None,
            open => Some(format!("{} still open.", count(open, "criterion"))),
        };
        Ok(Changed {
            remarks: remark.into_iter().collect(),
            ..Changed::new(
                &task,
                format!("{} {} of", if ticked { "ticked" } else { "unticked" }, numbers.join(", ")),
            )
        })
    }
}

impl Session<'_> {
    pub fn transition(&self, entry: &Entry, transition: &Transition) -> Result<Changed> {
        let (from, _, verb) = transition.rule();
        let task = self.update(entry, |draft| {
            // First, so that a rejected task is explained as that and not as dropped.
            self.apply_transition(draft, transition)?;
            if from.contains(&draft.before.task().status) {
                Ok(())
            } else {
                Err(wrong_status(&draft.before, verb))
            }
        })?;
        self.report_on_task(entry, &task, verb)
    }

    /// The edit itself, from whatever status.
    pub fn apply_transition(&self, draft: &mut Draft, transition: &Transition) -> Result<()> {
        let before = draft.before.task().clone();
        if let Transition::Start { .. } = transition {
            permit(&self.layout, self.agent(), &draft.after(), Action::Start)?;
        }
        if *transition == (Transition::Start { take: false })
            && before.status == Status::Todo
            && let Some(claim) = self.claim_on(&self.siblings(), &draft.before)?
        {
            return Err(Error::refused("HELD", format!("{} {claim}", draft.before.id())).hint(format!(
                "To work on it here all the same: galpi task start {} --take",
                draft.before.shell_id()
            )));
        }
        if before.status == Status::Staged {
            self.require_staged(&draft.before)?;
        }
        let holder = before.assignee.as_deref().filter(|assignee| !self.caller().is(assignee));
        match transition {
            Transition::Start { take: false } if holder.is_some() => {
                return Err(held(&draft.before, "To take it over"));
            }
            Transition::Release if holder.is_some() && self.is_agent() => {
                return Err(held(&draft.before, "Only its holder or a person releases it. To take it over"));
            }
            _ => draft.set_status(transition.rule().1)?,
        }
        match transition {
            Transition::Start { .. } => {
                if before.assignee.is_none() || holder.is_some() {
                    draft.set("assignee", self.caller().to_string())?;
                }
                holder.map_or(Ok(()), |holder| {
                    self.log(draft, Some("took"), &format!("Taken over from {holder}."))
                })?;
                self.note_worktree(draft)?;
                let commit = before.start_commit.is_none().then(|| git::head(&self.layout.root)).flatten();
                commit.map_or(Ok(()), |commit| draft.set("start_commit", commit))
            }
            Transition::Release => draft.remove(&["assignee", "worktree"]),
            Transition::Reopen => {
                let was_rejected =
                    before.mandate().approval.as_ref().is_some_and(|approval| {
                        approval.verdict == crate::record::approval::Verdict::Rejected
                    });
                draft.remove(if was_rejected { &["approval"] } else { &[] })?;
                // What was said of the work as it was closed isn't true of the work to come.
                draft.remove(&[
                    "assignee",
                    "worktree",
                    "start_commit",
                    "provenance",
                    "impact",
                    "impact_reason",
                ])
            }
            Transition::Block { reason } => required_text(reason, "the reason")
                .and_then(|()| draft.set("blocked_reason", one_line(reason))),
            Transition::Drop { reason: Some(reason) } => {
                required_text(reason, "the reason").and_then(|()| self.log(draft, Some("dropped"), reason))
            }
            Transition::Drop { reason: None } | Transition::Unblock => Ok(()),
        }
    }

    /// Marks a task as taken in this worktree, which is how the others tell a claim from a copy.
    pub fn note_worktree(&self, draft: &mut Draft) -> Result<()> {
        match self.repository().and_then(git::Repository::worktree_name) {
            Some(name) => draft.set("worktree", name),
            None => draft.remove(&["worktree"]),
        }
    }

    /// Tells an agent that it may not work on a task yet, and anyone that an approval is void.
    fn approval_needed(&self, task: &Record) -> Result<Option<String>> {
        if !task.task().status.is_open() || (!self.is_agent() && task.task().mandate().approval.is_none()) {
            return Ok(None);
        }
        let standing = Standing::of(&self.layout, task)?;
        let advice = if self.is_agent() { standing.advice(task) } else { String::new() };
        Ok((!standing.is_cleared())
            .then(|| format!("It is tier {} and {}. {advice}", standing.tier.level, standing.describe(task))))
    }

    /// Says what a change to a task made ready, and what now stands in a task's way.
    pub fn report_on_task(&self, before: &Record, task: &Entry, summary: &str) -> Result<Changed> {
        let mut changed = Changed::new(task, summary);
        let (old, new) = (before.task(), task.task());
        if old.status != new.status {
            changed.now_ready = self.made_ready(&[task])?;
        }
        if (old.status != new.status || old.depends_on != new.depends_on)
            && is_ready_now(&self.index, task)?
            && !is_ready_now(&self.index, before)?
        {
            changed.now_ready.push(task.to_ref());
        }
        if new.status == Status::Active && old.status != Status::Active {
            let open: Vec<String> =
                waits(&self.index, task)?.iter().filter(|wait| wait.holds()).map(Wait::describe).collect();
            changed.remarks.extend(
                (!open.is_empty()).then(|| format!("It can't be closed yet: {}.", some_of(&open, 3))),
            );
        }
        if new.status == Status::Dropped && old.status != Status::Dropped {
            let is_stranded = |waiter: &Entry| {
                waiter.task().status.is_open()
                    && waits(&self.index, waiter)
                        .is_ok_and(|waits| waits.iter().any(|wait| wait.holds() && wait.id == task.id()))
            };
            let stranded: Vec<String> = waiters(&self.index, task)?
                .iter()
                .filter(|waiter| is_stranded(waiter))
                .map(|waiter| waiter.id().to_owned())
                .collect();
            changed.remarks.extend((!stranded.is_empty()).then(|| {
                format!(
                    "Held back until this dependency is removed: {}. Use: galpi set ID depends_on-={}",
                    some_of(&stranded, 5),
                    task.shell_id()
                )
            }));
        }
        if new.status == Status::Done
            && new.checkpoint.is_some()
            && old.goal != new.goal
            && let Err(why) = Judge::new(&self.layout, &self.index).confirmation(task)?
        {
            changed
                .remarks
                .push(format!("It is unconfirmed now: {why}. Confirm it: galpi done {}", task.shell_id()));
        }
        if self.is_agent()
            && new.status == Status::Active
            && old.status != Status::Active
            && new.tier.is_none()
            && !Standing::of(&self.layout, task)?.tier.is_gated()
        {
            changed.remarks.push(format!("This counts as routine work. If it changes structure, raise the tier and propose first: galpi set {} tier=3", task.shell_id()));
        }
        if (old.tier, old.leverage, &old.goal, &before.files)
            != (new.tier, new.leverage, &new.goal, &task.files)
        {
            changed.remarks.extend(self.approval_needed(task)?);
        }
        if old.checks != new.checks {
            changed.remarks.extend(self.missing_checks(task));
        }
        Ok(changed)
    }
}
