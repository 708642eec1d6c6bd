//! One refusal for all that closing still needs, with one call that supplies it.

use super::admission::Request;
use crate::hint::{Call, Hint, call, hint};
use crate::history::gate;
use crate::index::Entry;
use crate::policy::{ApprovalStatus, Lack, lacks};
use crate::record::text::{count, some_of};
use crate::record::{Record, Task};
use crate::workspace::Reader;
use crate::{Error, Result};

const SUPPLIABLE: [&str; 4] =
    ["OPEN_CRITERIA", "PROVENANCE_REQUIRED", "EVIDENCE_REQUIRED", "IMPACT_REQUIRED"];
const MOST_TASKS: usize = 5;

impl Request<'_> {
    /// `refusal` is for the first thing that was found missing. It keeps its code.
    pub fn with_all_missing(&self, reader: &Reader<'_>, tasks: &[Entry<Task>], mut refusal: Error) -> Error {
        if self.keep_open || self.is_recheck() || !SUPPLIABLE.contains(&refusal.code) {
            return refusal;
        }
        let found = tasks.iter().filter_map(|task| self.missing(reader, task).ok().flatten());
        let (messages, calls): (Vec<String>, Vec<Call>) = found.take(MOST_TASKS).unzip();
        if messages.is_empty() {
            return refusal;
        }
        let listed = calls
            .into_iter()
            .fold(Hint::from("If it is so:"), |all, call| all.followed_by(hint!(" `{}`", call)));
        let progress = hint!(
            ". If it isn't finished, record progress: `{}`",
            call!("done {} --keep-open", tasks[0].id())
        );
        refusal.message = messages.join(". ");
        refusal.hint(listed.followed_by(progress))
    }

    fn missing(&self, reader: &Reader<'_>, task: &Entry<Task>) -> Result<Option<(String, Call)>> {
        let mut draft = reader.load(task)?.1;
        self.proof.declared.write(reader, &mut draft)?;
        if draft.task_body().open_box_in_log().is_some() {
            return Ok(None);
        }
        let (mut needs, mut call) = (Vec::new(), self.again(task));
        let open: Vec<_> =
            draft.task_body().criteria().into_iter().filter(|criterion| !criterion.done).collect();
        for number in self.proof.declared.tick.iter().chain(open.iter().map(|criterion| &criterion.number)) {
            call = call.with(call!("--tick {}", number));
        }
        if !open.is_empty() {
            let listed: Vec<String> =
                open.iter().map(|one| format!("{}. {}", one.number, one.text)).collect();
            needs.push(format!("has {} unticked: {}", count(open.len(), "criterion"), some_of(&listed, 5)));
        }
        for lack in self.lacks(reader, &draft.after())? {
            needs.push(lack.describe());
            call = call.with(lack.option(!reader.workspace.options.needs_trust));
        }
        Ok((!needs.is_empty()).then(|| (format!("{} {}", task.id(), needs.join("; and it ")), call)))
    }

    fn lacks(&self, reader: &Reader<'_>, task: &Record<Task>) -> Result<Vec<Lack>> {
        if !reader.workspace.is_agent() {
            return Ok(Vec::new());
        }
        let has_checks = !gate::plan_checks(&reader.layout.settings, &[task], &self.proof.run)?.is_empty();
        Ok(lacks(
            task,
            &ApprovalStatus::of(reader.layout, task)?,
            has_checks || !self.proof.attest.is_empty(),
        ))
    }

    /// The same call for one task. A refusal has written nothing of what was said.
    fn again(&self, task: &Entry<Task>) -> Call {
        let (proof, declared) = (self.proof, &self.proof.declared);
        let impact = declared.impact.as_ref().map(|impact| impact.as_str().to_owned());
        let options: [(&'static str, Vec<&String>); 8] = [
            ("--message {}", proof.message.iter().collect()),
            ("--run {}", proof.run.iter().collect()),
            ("--attest {}", proof.attest.iter().collect()),
            ("--file {}", declared.files.iter().collect()),
            ("--actual {}", declared.actual.iter().collect()),
            ("--provenance {}", declared.provenance.iter().collect()),
            ("--impact {}", impact.iter().collect()),
            ("--because {}", declared.because.iter().collect()),
        ];
        let mut call = call!("done {}", task.id());
        for (option, values) in options {
            call = values
                .into_iter()
                .fold(call, |call, value| call.with(Call::new(option, vec![value.clone()])));
        }
        if matches!(self.event, crate::lifecycle::Event::Stage { take: true, .. }) {
            call.with(call!("--take"))
        } else {
            call
        }
    }
}
