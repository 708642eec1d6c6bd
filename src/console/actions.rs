//! The two things that the console writes. Each gives the page to go to next.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::record::approval::Verdict;
use crate::record::text::with_lf;
use crate::workspace::messages::NewMessage;
use crate::workspace::tasks::{Approve, Decline};
use crate::{Error, Result, Workspace};

/// What a decision's form holds besides the operation's own arguments.
#[derive(Deserialize)]
struct Pressed {
    verdict: Verdict,
    /// A verdict from a page is always bound to the proposal that was on it.
    #[serde(rename = "expect")]
    _binding: String,
}

fn read<T: DeserializeOwned>(form: &[u8]) -> Result<T> {
    serde_urlencoded::from_bytes(form)
        .map_err(|error| Error::usage("USAGE", error.to_string()).hint("Load the page again."))
}

pub fn decide(workspace: &Workspace, form: &[u8]) -> Result<&'static str> {
    match read::<Pressed>(form)?.verdict {
        Verdict::Approved => {
            let approve = read::<Approve>(form)?;
            // A browser sends the box even if nothing was typed in it.
            Approve { text: approve.text.filter(|text| !text.trim().is_empty()), ..approve }.run(workspace)
        }
        Verdict::Revised => read::<Decline>(form)?.revise(workspace),
        Verdict::Rejected => read::<Decline>(form)?.reject(workspace),
    }?;
    Ok("/approvals")
}

pub fn send(workspace: &Workspace, form: &[u8]) -> Result<&'static str> {
    let message = read::<NewMessage>(form)?;
    // A browser sends every line end as CRLF.
    NewMessage { text: with_lf(&message.text).into_owned(), ..message }.run(workspace)?;
    Ok("/messages")
}
