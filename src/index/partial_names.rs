//! Finding records and names by a part of a name, as it is typed.

use super::database::collect;
use super::{Entry, Index, Role};
use crate::Result;
use crate::record::name::fold;
use crate::record::{Kind, Status};

/// More than this are read only to leave out the archived and put open tasks first.
const SPARE: usize = 3;

impl Index {
    /// The keys of the records whose id or title holds the folded `text`.
    pub fn keys_called(&self, kind: Kind, text: &str) -> Result<Vec<i64>> {
        let sql = "SELECT record FROM names WHERE role IN (?, ?) AND kind = ? AND instr(name, ?)";
        let values = (Role::Id as i64, Role::Title as i64, kind as i64, text);
        self.run(&[kind], |database| collect(&database.connection, sql, values, |row| Ok(row.get(0)?)))
    }

    /// The records with a name that holds each word of `typed`: those that start with it first, then
    /// the shorter. With nothing typed, the latest. Closed tasks and the archived come last.
    pub fn called_like(&self, kinds: &[Kind], typed: &str, most: usize) -> Result<Vec<Entry>> {
        let typed = fold(typed.trim());
        let mut found = Vec::new();
        if typed.is_empty() {
            for kind in kinds {
                if *kind != Kind::Task {
                    found.extend(self.recent(*kind, most)?);
                    continue;
                }
                for status in Status::ALL {
                    found.extend(self.recent_with_status(*kind, status, most)?);
                }
            }
            found.sort_by_key(|entry| std::cmp::Reverse(entry.modified));
        } else {
            let keys = self.keys_like(kinds, &typed, most * SPARE)?;
            found = self.by_keys(&keys)?;
            found.sort_by_key(|entry| keys.iter().position(|key| *key == entry.key));
        }
        let is_exact = |entry: &Entry| fold(entry.id()) == typed || fold(&entry.title) == typed;
        let is_over =
            |entry: &Entry| entry.archived || entry.as_task().is_some_and(|task| !task.status.is_open());
        found.sort_by_cached_key(|entry| (!is_exact(entry), is_over(entry)));
        found.truncate(most);
        Ok(found)
    }

    fn keys_like(&self, kinds: &[Kind], typed: &str, most: usize) -> Result<Vec<i64>> {
        let longest = typed.split_whitespace().max_by_key(|word| word.len()).unwrap_or_default();
        let by_name = if typed.contains('/') { Role::Path } else { Role::FileStem };
        let sql = "SELECT name, kind, record FROM names WHERE role IN (?, ?, ?, ?) AND instr(name, ?)";
        let values = (Role::Id as i64, by_name as i64, Role::Title as i64, Role::Alias as i64, longest);
        let rank = |row: &rusqlite::Row<'_>| {
            let (name, kind) = (row.get_ref(0)?.as_str()?, row.get::<_, i64>(1)?);
            let fits = kinds.iter().any(|wanted| *wanted as i64 == kind)
                && typed.split_whitespace().all(|word| name.contains(word));
            Ok(fits.then_some((!name.starts_with(typed), name.len(), row.get::<_, i64>(2)?)))
        };
        let mut ranked = Vec::from_iter(
            self.run(kinds, |database| collect(&database.connection, sql, values, rank))?
                .into_iter()
                .flatten(),
        );
        ranked.sort_unstable();
        let mut seen = foldhash::HashSet::default();
        Ok(ranked.into_iter().map(|(.., key)| key).filter(|key| seen.insert(*key)).take(most).collect())
    }

    /// The folded names in `role` that hold `text`, the commonest first.
    pub fn common_names(&self, role: Role, text: &str, most: usize) -> Result<Vec<String>> {
        let sql = "SELECT name FROM names WHERE role = ? AND instr(name, ?) GROUP BY name ORDER BY count(*) DESC, name LIMIT ?";
        self.run(&[Kind::Task, Kind::Note], |database| {
            collect(&database.connection, sql, (role as i64, text, most as i64), |row| Ok(row.get(0)?))
        })
    }

    /// When the files were last looked at. It costs no new look.
    pub fn had_name(&self, kind: Kind, role: Role, name: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM names WHERE role = ? AND name = ? AND kind = ? LIMIT 1";
        Ok(!self
            .run(&[], |database| {
                collect(&database.connection, sql, (role as i64, name, kind as i64), |_| Ok(()))
            })?
            .is_empty())
    }

    pub fn is_name_shared(&self, role: Role, name: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM names WHERE role = ? AND name = ? LIMIT 2";
        Ok(self
            .run(&Kind::ALL, |database| collect(&database.connection, sql, (role as i64, name), |_| Ok(())))?
            .len()
            > 1)
    }
}
