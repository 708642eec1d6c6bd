//! A message between agents and people. Its sender states its purpose; its wording is never read for one.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::fields::Fields;
use super::name::fold;
use super::{ActorName, Editable, Head};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    #[default]
    Work,
    Reference,
}

impl Purpose {
    pub fn parse(typed: &str) -> Result<Self, String> {
        match fold(typed.trim()).as_str() {
            "work" | "작업" => Ok(Self::Work),
            "reference" | "참고" => Ok(Self::Reference),
            _ => Err(format!("`{typed}` isn't a purpose; use work or reference")),
        }
    }
}

impl fmt::Display for Purpose {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(if *self == Self::Work { "work" } else { "reference" })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub from: Option<ActorName>,
    pub to: Option<ActorName>,
    pub purpose: Purpose,
    pub task: Option<String>,
    pub reply_to: Option<String>,
    pub is_handled: bool,
}

impl Editable for Message {
    fn read(_: &Head, fields: &mut Fields<'_>, _: &str) -> Self {
        Self {
            from: fields.actor("from"),
            to: fields.actor("to"),
            purpose: fields.parsed("purpose", Purpose::parse).unwrap_or_default(),
            task: fields.reference("task"),
            reply_to: fields.reference("reply_to"),
            is_handled: fields
                .text("handled")
                .is_some_and(|time| super::fields::parse_flag(&time) != Ok(false)),
        }
    }
}

impl Message {
    /// One that was written by hand, with no sender, is a person's.
    pub fn is_from_person(&self) -> bool {
        !self.from.as_ref().is_some_and(ActorName::is_agent)
    }

    /// The body of a file that holds `text`.
    pub fn body_for(text: &str) -> String {
        format!("\n{text}\n")
    }

    /// The text that was sent, to the byte.
    pub fn text_in(body: &str) -> &str {
        let body = body.strip_prefix('\n').unwrap_or(body);
        body.strip_suffix('\n').unwrap_or(body)
    }
}
