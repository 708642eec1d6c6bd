//! The two things that the console writes. Each gives the page to go to next.

use serde::Deserialize;

use crate::record::approval::Verdict;
use crate::record::text::with_lf;
use crate::workspace::{Decision, NewMessage};
use crate::{Result, Workspace};

#[derive(Deserialize)]
pub struct DecisionForm {
    id: String,
    verdict: Verdict,
    option: Option<usize>,
    #[serde(default)]
    text: String,
    /// The binding of the proposal that was on the screen.
    expect: String,
}

pub fn decide(workspace: &Workspace, form: DecisionForm) -> Result<&'static str> {
    let text = Some(form.text).filter(|text| !text.trim().is_empty());
    workspace
        .decide(
            &form.id,
            &Decision { verdict: form.verdict, option: form.option, text, expect: Some(form.expect) },
        )
        .map(|_| "/approvals")
}

#[derive(Deserialize)]
pub struct MessageForm {
    to: String,
    text: String,
    reply_to: Option<String>,
}

pub fn send(workspace: &Workspace, form: MessageForm) -> Result<&'static str> {
    // A browser sends every line end as CRLF.
    let message = NewMessage {
        to: form.to,
        text: with_lf(&form.text).into_owned(),
        reply_to: form.reply_to,
        ..NewMessage::default()
    };
    workspace.send(&message).map(|_| "/messages")
}
