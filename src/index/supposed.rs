//! An index of records that aren't on disk: what would be so after a save or a move.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rusqlite::backup::Backup;

use super::database::Database;
use super::rows::Rows;
use super::{Index, Indexes, Seen};
use crate::Result;
use crate::record::Kind;

impl Index {
    /// A copy in memory, without the text. It never looks at the files again.
    pub fn detached(&self) -> Result<Self> {
        let database = self.run(&Kind::ALL, |database| {
            let mut copy = Database::in_memory()?;
            Backup::new(&database.connection, &mut copy.connection)?.run_to_completion(
                i32::MAX,
                std::time::Duration::ZERO,
                None,
            )?;
            Ok(copy)
        })?;
        let (layout, progress) = (Arc::clone(&self.shared.layout), Arc::clone(&self.shared.progress));
        let shared =
            Rc::new(Indexes { layout, progress, database: RefCell::new(database), switches: Cell::new(0) });
        let index = shared.look();
        index.seen.set(Seen { is_current: [true; Kind::ALL.len()], ..Seen::default() });
        Ok(index)
    }

    /// Makes a detached index have `text` at `path`, or nothing.
    pub fn suppose(&self, path: &str, text: Option<&str>) -> Result<()> {
        assert!(self.database().folder.is_none(), "the index on disk says only what the files say");
        let Some(kind) = self.layout().kind_at(path) else { return Ok(()) };
        self.run(&[], |database| {
            database.write(|connection| Rows::new(connection)?.replace(kind, path, text.map(str::as_bytes)))
        })
    }
}
