//! Results that take a whole kind of record to work out, kept until one of those records changes.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Index;
use super::database::{Counters, get, put};
use crate::Result;
use crate::record::Kind;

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

    /// The value kept under `name`, if no record of `kinds` has changed since, its text aside, and `still_holds`
    /// accepts it. Otherwise what `compute` gives, which is then kept.
    pub fn memo<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        kinds: &[Kind],
        still_holds: impl Fn(&T) -> bool,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let key = format!("memo {name}");
        let (epoch, changes, kept) = self.run(kinds, |database| {
            let counters = Counters::load(&database.connection)?;
            let changes: Vec<i64> = kinds.iter().map(|kind| counters.revisions[*kind as usize]).collect();
            Ok((database.epoch.clone(), changes, get::<(Vec<i64>, T)>(&database.connection, &key)?))
        })?;
        if let Some((_, value)) = kept.filter(|(then, value)| *then == changes && still_holds(value)) {
            return Ok(value);
        }
        let value = compute()?;
        let database = self.database.borrow();
        if database.epoch == epoch {
            // Not keeping it costs only time.
            let _ = database.write(|connection| put(connection, &key, &(&changes, &value)));
        }
        Ok(value)
    }
}
