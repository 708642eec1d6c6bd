//! Telling the records from the rest, where a command takes several ids and then something else.
//!
//! clap can't, once an option may stand between them. It takes the first word for the id and the
//! second for the text, and these put that right.

use clap::Args;

use crate::Workspace;
use crate::record::Kind;
use crate::workspace::records::Set;
use crate::workspace::tasks::Ticks;
use crate::{Error, Result};

pub struct Words<'a> {
    workspace: &'a Workspace,
    /// What to tell a caller who may have meant the text as one more task.
    pub doubt: Option<String>,
}

impl<'a> Words<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self { workspace, doubt: None }
    }

    /// The further ids, and the last word, which is the text.
    pub fn text_last(&mut self, second: String, mut rest: Vec<String>) -> Result<(Vec<String>, String)> {
        rest.insert(0, second);
        let text = rest.pop().unwrap_or_default();
        if self.may_name_task(&text) {
            // After one task it is what it always was: `task block T-a T-b` says what T-a waits for.
            if !rest.is_empty() {
                let message = format!("`{text}` could be one more task, or the text for the others");
                return Err(Error::usage("USAGE", message)
                    .hint("End with a text that is no task's name. Nothing was changed."));
            }
            self.doubt = Some(format!(
                "`{text}` was taken as the text, and not as one more task. For several, end with a text."
            ));
        }
        Ok((rest, text))
    }

    /// The same where the text may be left out. Then the last word is an id, or is written like one.
    pub fn optional_text_last(
        &mut self,
        second: Option<String>,
        mut rest: Vec<String>,
    ) -> Result<(Vec<String>, Option<String>)> {
        let Some(second) = second else { return Ok((rest, None)) };
        if self.workspace.read().is_id(Kind::Task, rest.last().unwrap_or(&second)) {
            rest.insert(0, second);
            return Ok((rest, None));
        }
        self.text_last(second, rest).map(|(ids, text)| (ids, Some(text)))
    }

    fn may_name_task(&self, text: &str) -> bool {
        let is_like_id = text.len() == 8
            && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
            && text.contains(|c: char| c.is_ascii_digit());
        is_like_id || self.workspace.read().has_task_called(text)
    }
}

/// The words before the first assignment are further ids.
pub fn with_ids_apart(mut set: Set) -> Set {
    let first_assignment = set.set.iter().position(|word| word.contains('='));
    set.ids = set.set.drain(..first_assignment.unwrap_or(0)).collect();
    set
}

#[derive(Args)]
pub struct TickWords {
    /// An id, a unique prefix of one, a path or a title; or several
    id: String,
    /// The numbers that `galpi show` gives the criteria
    #[arg(required = true, value_name = "N")]
    words: Vec<String>,
}

impl TickWords {
    pub fn into_ticks(mut self) -> Result<Ticks> {
        let numbers_in =
            |word: &String| word.split(',').map(|one| one.parse().ok()).collect::<Option<Vec<usize>>>();
        let further = self.words.iter().rposition(|word| numbers_in(word).is_none()).map_or(0, |at| at + 1);
        let numbers: Vec<usize> =
            self.words.split_off(further).iter().filter_map(numbers_in).flatten().collect();
        if let (Some(last), true) = (self.words.last(), numbers.is_empty()) {
            return Err(Error::usage("USAGE", format!("`{last}` isn't a criterion's number"))
                .hint("Give the tasks, and then the numbers that `galpi show` gives."));
        }
        Ok(Ticks { id: self.id, ids: self.words, numbers })
    }
}
