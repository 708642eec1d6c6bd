//! The summary in words. Only headings start at the margin, so no text from a record can pass for one.

use super::budget::{SECTIONS, Section};
use super::{Action, ActiveTask, Counts, LastCheckpoint, Resume, Step};
use crate::hint::call;
use crate::record::task_body::LogEntry;
use crate::record::text::{count, printable};
use crate::record::time::relative;
use crate::record::{Status, When};

impl Resume {
    pub fn to_text(&self) -> String {
        let sections: Vec<String> = SECTIONS
            .iter()
            .map(|(section, _)| self.section_text(*section))
            .filter(|text| !text.is_empty())
            .collect();
        sections.join("\n\n")
    }

    pub(super) fn section_text(&self, section: Section) -> String {
        let more =
            |omitted: usize, command: &str| (omitted > 0).then(|| format!("… {omitted} more: {command}"));
        let (heading, lines): (&str, Vec<String>) = match section {
            Section::Active => (
                "In progress",
                self.active
                    .iter()
                    .flat_map(|task| self.task_lines(task))
                    .chain(more(self.omitted.active, "galpi task list"))
                    .collect(),
            ),
            Section::Sessions => (
                "Where work stopped",
                self.sessions.iter().flat_map(|session| super::sessions::lines(session, self.now)).collect(),
            ),
            Section::Checkout => {
                ("In git", self.checkout.iter().flat_map(|checkout| checkout.lines()).collect())
            }
            Section::Briefing => {
                let Some(briefing) = &self.briefing else { return String::new() };
                return format!(
                    "Briefing for {}\n  {}",
                    printable(&briefing.id),
                    briefing.to_text().replace('\n', "\n  ")
                );
            }
            Section::Checkpoint => match &self.last_checkpoint {
                Some(last) => ("Last checkpoint", self.checkpoint_lines(last)),
                None => (
                    "So far",
                    self.counts
                        .filter(|counts| counts.open() + counts.done > 0)
                        .map(|counts| format!("No checkpoint yet. {}", remaining(counts)))
                        .into_iter()
                        .collect(),
                ),
            },
            Section::Notes => {
                let lines = self.notes.iter().flat_map(|note| {
                    let doubt = if note.stale { "; possibly outdated" } else { "" };
                    [
                        format!("{}  {} ({}{doubt})", note.id, note.title, note.reason),
                        format!("  {}", note.excerpt),
                    ]
                });
                ("Keep in mind", lines.chain(more(self.omitted.notes, "galpi note list")).collect())
            }
            Section::Attention => (
                "Needs attention",
                self.attention
                    .iter()
                    .map(|item| format!("- {}", item.message))
                    .chain(more(self.omitted.attention, "raise --budget"))
                    .collect(),
            ),
            Section::Next => (
                "Next",
                self.next
                    .as_ref()
                    .map_or_else(|| self.counts.map(idle_advice).into_iter().collect(), step_lines),
            ),
        };
        let lines: Vec<String> = lines
            .iter()
            .filter(|line| !line.trim().is_empty())
            .map(|line| format!("\n  {}", printable(&line.replace('\n', " "))))
            .collect();
        if lines.is_empty() { String::new() } else { format!("{heading}{}", lines.concat()) }
    }

    fn task_lines(&self, task: &ActiveTask) -> Vec<String> {
        let holder = if task.mine {
            Some("yours".to_owned())
        } else {
            task.assignee.as_ref().map(|name| format!("with {}", name.bare()))
        };
        let due = task.deadline.map(|at| {
            format!("{} {}", if at < self.now { "was due" } else { "due" }, relative(at, self.now))
        });
        let facts: Vec<String> = [holder, (task.status == Status::Staged).then(|| "staged".to_owned()), due]
            .into_iter()
            .flatten()
            .collect();
        let mut lines = vec![format!(
            "{}  {}{}",
            task.id,
            task.title,
            if facts.is_empty() { String::new() } else { format!(" ({})", facts.join(", ")) }
        )];
        if task.abridged {
            return lines;
        }
        if !task.goal.is_empty() {
            lines.push(format!("  Goal: {}", task.goal));
        }
        lines.extend(task.approval.iter().map(|approval| format!("  Approval: {approval}")));
        match (task.open_criteria_total, task.criteria_total) {
            (_, 0) => {}
            (0, _) => lines.push("  Every criterion is ticked.".to_owned()),
            (open, all) => lines.push(format!("  Still open, {open} of {}:", count(all, "criterion"))),
        }
        lines.extend(
            task.open_criteria
                .iter()
                .map(|criterion| format!("    {}. {}", criterion.number, criterion.text)),
        );
        let hidden = task.open_criteria_total - task.open_criteria.len();
        if hidden > 0 {
            lines.push(format!("    … {hidden} more"));
        }
        lines.extend(
            task.handoff.iter().map(|entry| format!("  Handoff{}: {}", self.signature(entry), entry.text)),
        );
        let briefed =
            self.briefing.iter().flat_map(|briefing| &briefing.items).filter(|item| item.id == task.id);
        let is_briefed = |entry: &LogEntry| briefed.clone().any(|item| item.number == entry.number);
        lines.extend(task.log.iter().filter(|entry| !is_briefed(entry)).map(|entry| {
            format!(
                "  {}{}: {}",
                if entry.kind.as_deref() == Some("failed") { "Failed" } else { "Log" },
                self.signature(entry),
                entry.text
            )
        }));
        let earlier = task.log_total - task.log.len() - usize::from(task.handoff.is_some());
        if earlier > 0 {
            lines.push(format!("  … {}: {}", count(earlier, "more log entry"), call!("show {}", task.id)));
        }
        lines
    }

    /// " (kim, 2 hours ago)".
    fn signature(&self, entry: &LogEntry) -> String {
        let time = entry.time.as_ref().map(|time| match When::parse(time) {
            Ok(When::Instant(instant)) => relative(instant, self.now),
            _ => time.clone(),
        });
        let event = entry.kind.clone().filter(|kind| kind != "handoff" && kind != "failed");
        let parts: Vec<String> = [event, entry.author.as_ref().map(|author| author.bare().to_owned()), time]
            .into_iter()
            .flatten()
            .collect();
        if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
    }

    fn checkpoint_lines(&self, last: &LastCheckpoint) -> Vec<String> {
        let mut lines = vec![format!(
            "{}  {} ({}, {})",
            last.id,
            last.message,
            last.author.bare(),
            relative(last.time, self.now)
        )];
        for task in &last.tasks {
            let verb = if task.outcome == Status::Done { "Closed" } else { "Progress on" };
            let title = if task.title == last.message { String::new() } else { format!(" ({})", task.title) };
            lines.push(format!("  {verb} {}{title}, {}", task.id, task.summary));
        }
        if last.tasks_total > last.tasks.len() {
            let more = count(last.tasks_total - last.tasks.len(), "more task");
            lines.push(format!("  … {more}: galpi show {}", last.id));
        }
        let added: Vec<String> = [(last.tasks_added_since, "task"), (last.notes_added_since, "note")]
            .iter()
            .filter(|(added, _)| *added > 0)
            .map(|(added, noun)| count(*added, noun))
            .collect();
        let since =
            if added.is_empty() { String::new() } else { format!("Added since: {}. ", added.join(" and ")) };
        lines.push(since + &self.counts.map(remaining).unwrap_or_default());
        lines
    }
}

impl Counts {
    pub fn open(&self) -> usize {
        self.todo + self.active + self.staged + self.blocked
    }
}

fn remaining(counts: Counts) -> String {
    let parts = [
        (counts.active, "active"),
        (counts.staged, "staged"),
        (counts.ready, "ready"),
        (counts.todo - counts.ready, "waiting on others"),
        (counts.blocked, "blocked"),
    ];
    let parts: Vec<String> = parts
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, state)| format!("{number} {state}"))
        .collect();
    if parts.is_empty() { "No task remains.".to_owned() } else { format!("Remaining: {}.", parts.join(", ")) }
}

fn step_lines(step: &Step) -> Vec<String> {
    let reason = |step: &Step| {
        if step.reason.is_empty() {
            String::new()
        } else {
            format!(": {}", step.reason.trim_end_matches('.'))
        }
    };
    let (id, title, why) = (&step.id, &step.title, reason(step));
    let what = match step.action {
        Action::Start => format!("Start {id} ({title}){why}."),
        Action::Decide => format!("Decide on {id} ({title}){why}."),
        Action::Propose => format!("Make a proposal for {id}{why}."),
        Action::Close => format!("Close {id}{why}."),
        Action::Continue => format!("Continue {id}{why}."),
    };
    let when = if step.action == Action::Continue { "When that is done: " } else { "" };
    let mut lines = vec![what, format!("  {when}{}", step.command)];
    if let Some(then) = &step.then {
        let state = if then.action == Action::Decide { "needs your decision" } else { "is ready" };
        lines.push(format!("After it, {} ({}) {state}{}.", then.id, then.title, reason(then)));
    }
    lines
}

fn idle_advice(counts: Counts) -> String {
    match counts.open() {
        0 => "Nothing is open. Add a task: galpi task add TITLE",
        _ => "Nothing is ready for you. See what the open tasks wait for: galpi task list",
    }
    .to_owned()
}
