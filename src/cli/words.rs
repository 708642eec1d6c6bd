//! Telling the records from the rest, where a command takes several ids and then something else.
//!
//! clap can't, once an option may stand between them. It takes the first word for the id and the
//! second for the text, and these put that right.

use clap::Args;

use crate::record::Kind;
use crate::workspace::Reader;
use crate::workspace::records::Set;
use crate::workspace::tasks::Ticks;
use crate::{Error, Result};

/// The further ids, and the last word, which is the text.
pub fn text_last(second: String, mut rest: Vec<String>) -> (Vec<String>, String) {
    rest.insert(0, second);
    let text = rest.pop().unwrap_or_default();
    (rest, text)
}

/// The same where the text may be left out. Then the last word is an id, or is written like one.
pub fn optional_text_last(
    reader: &Reader<'_>,
    second: Option<String>,
    rest: Vec<String>,
) -> (Vec<String>, Option<String>) {
    let Some(second) = second else { return (rest, None) };
    let (mut ids, last) = text_last(second, rest);
    if reader.is_id(Kind::Task, &last) {
        ids.push(last);
        return (ids, None);
    }
    (ids, Some(last))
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
