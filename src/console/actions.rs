//! What a person does in the console. Each action is the operation of the command of that name.

use serde::Serialize;
use serde_json::{Value, json};

use super::editors;
use super::form::Form;
use crate::record::approval::Verdict;
use crate::workspace::Target;
use crate::workspace::checkpoints::{Done, Recheck};
use crate::workspace::messages::{Ack, NewMessage};
use crate::workspace::notes::{Confirm, NewNote};
use crate::workspace::records::{Archive, Set};
use crate::workspace::tasks::{
    Approve, Block, Decline, DropTask, Log, NewCriterion, NewTask, Start, Ticks, Unblock,
};
use crate::{Error, Result, Workspace};

/// The operation's result.
pub fn perform(workspace: &Workspace, action: &str, form: &Form) -> Result<Value> {
    if !form.text("part").is_empty() {
        workspace.rely_on(form.arguments()?);
    }
    let result = match action {
        "decide" => decide(workspace, form),
        "send" => send(workspace, form),
        "ack" => told(form.arguments::<Ack>()?.run(workspace)),
        "add-task" => told(form.required::<NewTask>("title")?.run(workspace)),
        "add-note" => told(form.required::<NewNote>("title")?.run(workspace)),
        "start" => told(form.arguments::<Start>()?.run(workspace)),
        "release" => told(form.arguments::<Target>()?.release(workspace)),
        "reopen" => told(form.arguments::<Target>()?.reopen(workspace)),
        "block" => told(form.required::<Block>("text")?.run(workspace)),
        "unblock" => told(form.arguments::<Unblock>()?.run(workspace)),
        "drop" => told(form.arguments::<DropTask>()?.run(workspace)),
        "tick" => told(form.arguments::<Ticks>()?.tick(workspace)),
        "untick" => told(form.arguments::<Ticks>()?.untick(workspace)),
        "criterion" => told(form.required::<NewCriterion>("text")?.run(workspace)),
        "log" => told(form.required::<Log>("text")?.run(workspace)),
        // It sets the part of the task that the form says it saw.
        "set" => set(workspace, form, format!("{}={}", form.text("part"), form.text("value").trim())),
        "forgo" => set(workspace, form, format!("depends_on-={}", form.text("dependency"))),
        "done" => told(form.arguments::<Done>()?.run(workspace)),
        "recheck" => told(form.arguments::<Recheck>()?.run(workspace)),
        "confirm" => told(form.arguments::<Confirm>()?.run(workspace)),
        "archive" => told(form.arguments::<Archive>()?.run(workspace)),
        "open" => editors::open(workspace, form.text("id"))
            .map(|record| json!({"summary": "opened", "path": record.path, "title": record.title})),
        _ => Err(Error::failed("NOT_FOUND", "there is no such action")),
    };
    Ok(workspace.with_masking_reported(result?))
}

fn told(result: Result<impl Serialize>) -> Result<Value> {
    result.map(|value| json!(value))
}

fn decide(workspace: &Workspace, form: &Form) -> Result<Value> {
    #[derive(serde::Deserialize)]
    struct Pressed {
        verdict: Verdict,
        /// A verdict from a page is always bound to the proposal that was on it.
        #[serde(rename = "expect")]
        _binding: String,
    }
    told(match form.arguments::<Pressed>()?.verdict {
        Verdict::Approved => form.arguments::<Approve>()?.run(workspace),
        Verdict::Revised => form.arguments::<Decline>()?.revise(workspace),
        Verdict::Rejected => form.arguments::<Decline>()?.reject(workspace),
    })
}

/// A reply handles the messages that were on screen when it was begun.
fn send(workspace: &Workspace, form: &Form) -> Result<Value> {
    let (sent, answered) = (form.required::<NewMessage>("text")?.run(workspace)?, form.arguments::<Ack>()?);
    if !answered.ack.is_empty() {
        // The reply has gone, so this must not look like a failure. What still waits is on the page.
        let _ = answered.run(workspace);
    }
    Ok(json!(sent))
}

fn set(workspace: &Workspace, form: &Form, assignment: String) -> Result<Value> {
    told(Set { id: form.text("id").to_owned(), set: vec![assignment], ids: Vec::new() }.run(workspace))
}
