//! When a task's status changed, and by whom, for the changes that leave no other trace.
//!
//! They are kept in front matter, so the log holds only words and its entries keep their numbers.

use serde::{Deserialize, Serialize};

use super::{ActorName, When};

pub const KEY: &str = "status_log";
/// Of more changes, the oldest are forgotten.
pub const MAX_CHANGES: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verb {
    /// Started it, and became its assignee by that.
    Took,
    Started,
    Released,
    Blocked,
    Dropped,
    Reopened,
}

const WORDS: [(Verb, &str); 6] = [
    (Verb::Took, "took"),
    (Verb::Started, "started"),
    (Verb::Released, "released"),
    (Verb::Blocked, "blocked"),
    (Verb::Dropped, "dropped"),
    (Verb::Reopened, "reopened"),
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StatusChange {
    pub time: When,
    pub by: ActorName,
    pub verb: Verb,
}

impl StatusChange {
    /// `TIME WHO VERB`.
    pub fn line(time: &str, by: &ActorName, verb: Verb) -> String {
        format!("{time} {by} {}", WORDS[verb as usize].1)
    }

    pub fn parse(line: &str) -> Option<Self> {
        let (time, rest) = line.split_once(' ')?;
        let (by, word) = rest.rsplit_once(' ')?;
        let (verb, _) = WORDS.into_iter().find(|(_, known)| *known == word)?;
        Some(Self { time: When::parse(time).ok()?, by: ActorName::new(by), verb })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_reads_back_whatever_the_name() {
        let by = ActorName::new("human:Kim Min, Jr. took");
        for (verb, _) in WORDS {
            let read =
                StatusChange::parse(&StatusChange::line("2027-03-01T09:00:00+09:00", &by, verb)).unwrap();
            assert_eq!((read.verb, &read.by), (verb, &by));
        }
        assert_eq!(StatusChange::parse("yesterday kim took"), None);
    }
}
