//! Results that take a whole kind of record to work out, kept until one of those records changes.

use serde::{Deserialize, Serialize};

use super::database::{Counters, get, put};
use super::{Index, Stored};
use crate::Result;
use crate::record::Kind;

#[derive(Serialize, Deserialize)]
struct Memo<T> {
    /// Of the kinds that it was worked out from.
    revisions: Vec<i64>,
    value: T,
}

impl<T: Stored> Stored for Memo<T> {}

impl Index {
    /// A value that changes whenever a record of `kinds` does.
    pub fn revision(&self, kinds: &[Kind]) -> Result<String> {
        self.run(kinds, |database| {
            let counters = Counters::load(&database.connection)?;
            Ok(kinds.iter().fold(database.epoch.clone(), |all, kind| {
                format!("{all}-{}", counters.changes[*kind as usize])
            }))
        })
    }

    /// What was kept under `name`, whatever has changed since. It lasts as long as the index.
    pub fn kept<T: Stored>(&self, name: &str) -> Result<Option<T>> {
        self.run(&[], |database| get(&database.connection, name))
    }

    /// Not keeping it costs only time.
    pub fn keep<T: Stored>(&self, name: &str, value: &T) {
        let _ = self.database().write(|connection| put(connection, name, value));
    }

    /// The value kept under `name`, if no record of `kinds` has changed since, its text aside, and `still_holds`
    /// accepts it. Otherwise what `compute` gives, which is then kept.
    pub fn memo<T: Stored>(
        &self,
        name: &str,
        kinds: &[Kind],
        still_holds: impl Fn(&T) -> bool,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let key = format!("memo {name}");
        let (epoch, revisions, kept) = self.run(kinds, |database| {
            let counters = Counters::load(&database.connection)?;
            let revisions: Vec<i64> = kinds.iter().map(|kind| counters.revisions[*kind as usize]).collect();
            Ok((database.epoch.clone(), revisions, get::<Memo<T>>(&database.connection, &key)?))
        })?;
        if let Some(kept) = kept.filter(|kept| kept.revisions == revisions && still_holds(&kept.value)) {
            return Ok(kept.value);
        }
        let memo = Memo { revisions, value: compute()? };
        let database = self.database();
        if database.epoch == epoch {
            // Not keeping it costs only time.
            let _ = database.write(|connection| put(connection, &key, &memo));
        }
        Ok(memo.value)
    }
}
