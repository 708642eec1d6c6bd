//! The happenings of all records, in order of time, so that a week is read without the rest.

use std::ops::Range;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rusqlite::Connection;

use super::database::{collect, decode_column, encode, execute};
use super::{Attempt, Index, Stored};
use crate::Result;
use crate::record::Kind;
use crate::record::timeline::Happening;

/// A time without an offset is stored as if it were UTC, so the index holds for any zone. No zone
/// is further from that than this many seconds.
const WIDEST_OFFSET: i64 = 26 * 3600;

impl Stored for Happening {}

/// A happening, with its time in the caller's zone and the key of its record.
pub struct Dated {
    pub time: Timestamp,
    pub source: i64,
    pub happening: Happening,
}

pub(super) fn store(connection: &Connection, kind: Kind, source: i64, all: &[Happening]) -> Attempt<()> {
    for (happening, number) in all.iter().zip(0..) {
        let time = happening.time.start(&TimeZone::UTC).as_second();
        let values = (time, source, number, kind as i64, encode(happening)?);
        execute(connection, "INSERT INTO happenings VALUES(?, ?, ?, ?, ?)", values)?;
    }
    Ok(())
}

pub(super) fn forget(connection: &Connection, source: i64) -> Attempt<()> {
    execute(connection, "DELETE FROM happenings WHERE source = ?", [source]).map(drop)
}

impl Index {
    /// What the records of `kinds` say happened within `span`.
    pub fn happenings(&self, kinds: &[Kind], span: &Range<Timestamp>, zone: &TimeZone) -> Result<Vec<Dated>> {
        let sql = "SELECT source, data FROM happenings WHERE time BETWEEN ? AND ? AND (1 << kind) & ?";
        let (first, last) = (span.start.as_second() - WIDEST_OFFSET, span.end.as_second() + WIDEST_OFFSET);
        let mut found = self.run(kinds, |database| {
            collect(&database.connection, sql, (first, last, super::query::kind_mask(kinds)), |row| {
                let happening: Happening = decode_column(row, 1)?;
                Ok(Dated { time: happening.time.start(zone), source: row.get(0)?, happening })
            })
        })?;
        found.retain(|one| span.contains(&one.time));
        Ok(found)
    }
}
