//! Questions about records.

use std::rc::Rc;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use rusqlite::{Connection, Params};

use super::database::{Counters, collect, decode_column};
use super::names::created_name;
use super::{Attempt, Entry, Index, Mark, OnlyKind, Role};
use crate::Result;
use crate::record::name::fold;
use crate::record::relation::{edge_key, edge_keys};
use crate::record::{
    CheckpointFile, CheckpointId, Detail, Edge, Head, Kind, OneKind, Problem, Relation, Status, Task, When,
};

/// A checkpoint with this many tasks isn't decoded again for each of them.
const LARGE: usize = 16;

/// By key, each with the revision at which it was read.
pub(super) type LargeCheckpoints = foldhash::HashMap<i64, (String, Rc<Entry<CheckpointFile>>)>;

/// What a checkpoint made of a task.
pub struct Outcome {
    pub status: Status,
    /// The checkpoint, if it closed the task.
    pub closed_by: Option<CheckpointId>,
}

/// The first string after all those that start with `prefix`.
fn after(prefix: &str) -> String {
    format!("{prefix}{}", char::MAX)
}

pub(super) fn kind_mask(kinds: &[Kind]) -> i64 {
    kinds.iter().fold(0, |mask, kind| mask | 1 << *kind as u8)
}

fn entry(row: &rusqlite::Row<'_>) -> Attempt<Entry> {
    let modified = Timestamp::from_nanosecond(row.get::<_, i64>(1)?.into())?;
    Ok(Entry { key: row.get(0)?, modified, is_unsettled: false, record: decode_column(row, 2)? })
}

fn entries(connection: &Connection, rest: &str, parameters: impl Params) -> Attempt<Vec<Entry>> {
    collect(connection, &format!("SELECT r.id, r.modified, r.data FROM {rest}"), parameters, entry)
}

impl Index {
    fn select(&self, kinds: &[Kind], rest: &str, parameters: impl Params + Copy) -> Result<Vec<Entry>> {
        let mut found = self.run(kinds, |database| entries(&database.connection, rest, parameters))?;
        found.iter_mut().try_for_each(|entry| self.apply_outcome(entry))?;
        Ok(found)
    }

    /// Creating a checkpoint's file is its commit point: a task that still carries a token which
    /// a checkpoint recorded has that checkpoint's outcome, whatever its own file says.
    pub fn outcome_of(&self, task: &Head, token: &str) -> Result<Option<Outcome>> {
        let prefix = format!("{token} {} ", fold(task.id()));
        let sql = "SELECT n.name, r.path FROM names n JOIN records r ON r.id = n.record WHERE n.role = ? AND n.name BETWEEN ? AND ? ORDER BY r.path";
        let taken = self.run(&[Kind::Checkpoint], |database| {
            collect(&database.connection, sql, (Role::Outcome as i64, &prefix, after(&prefix)), |row| {
                Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?))
            })
        })?;
        Ok(taken.last().map(|(name, path)| match Status::parse(&name[prefix.len()..]) {
            Ok(Status::Done) => Outcome { status: Status::Done, closed_by: CheckpointId::in_file_name(path) },
            _ => Outcome { status: Status::Active, closed_by: None },
        }))
    }

    /// A redacted checkpoint no longer has the hash in its name. A later one says what it has instead.
    pub fn apply_redaction(&self, head: &Head, file: &mut CheckpointFile) -> Result<()> {
        if file.intact {
            return Ok(());
        }
        let prefix = format!("{} ", file.hash);
        for name in self.names_starting(Kind::Checkpoint, Role::Redaction, &prefix)? {
            file.accept_redaction(head.id(), &name[prefix.len()..]);
        }
        Ok(())
    }

    /// The folded names themselves, without reading their records.
    pub fn names_starting(&self, kind: Kind, role: Role, prefix: &str) -> Result<Vec<String>> {
        let sql = "SELECT name FROM names WHERE role = ? AND name BETWEEN ? AND ? AND kind = ?";
        self.run(&[kind], |database| {
            collect(&database.connection, sql, (role as i64, prefix, after(prefix), kind as i64), |row| {
                Ok(row.get(0)?)
            })
        })
    }

    /// The keys of the checkpoints that may hold `task`, without reading them.
    pub fn holder_keys(&self, task: &Head) -> Result<Vec<i64>> {
        let sql = "SELECT source FROM edges WHERE key = ? AND relation = ?";
        self.run(&[Kind::Checkpoint], |database| {
            collect(
                &database.connection,
                sql,
                (edge_key(task.id()), Relation::CheckpointedIn as i64),
                |row| Ok(row.get(0)?),
            )
        })
    }

    pub fn has_marked(&self, kind: Kind, mark: Mark) -> Result<bool> {
        self.has_name(kind, Role::Mark, &mark.name(kind))
    }

    /// Adds what checkpoints say of the record, and its own file doesn't.
    fn apply_outcome(&self, entry: &mut Entry) -> Result<()> {
        if let Detail::Checkpoint(file) = &mut entry.record.detail {
            return self.apply_redaction(&entry.record.head, file);
        }
        let Detail::Task(task) = &mut entry.record.detail else { return Ok(()) };
        let Some(token) = &task.stage_token else { return Ok(()) };
        if let Some(outcome) = self.outcome_of(&entry.record.head, token)? {
            (task.status, task.checkpoint) = (outcome.status, outcome.closed_by);
            (task.stage_token, task.staged_by, task.staged_from) = (None, None, None);
            entry.is_unsettled = true;
        }
        Ok(())
    }

    pub fn tasks(&self) -> Result<Vec<Entry<Task>>> {
        Ok(self.all(Kind::Task)?.only())
    }

    pub fn checkpoints(&self) -> Result<Vec<Entry<CheckpointFile>>> {
        Ok(self.all(Kind::Checkpoint)?.only())
    }

    /// The ids of all checkpoints, folded, without reading the checkpoints.
    pub fn checkpoint_ids(&self) -> Result<Vec<String>> {
        self.names_starting(Kind::Checkpoint, Role::Id, "c-")
    }

    pub fn count_notes_created_after(&self, time: Timestamp, zone: &TimeZone) -> Result<usize> {
        let sql = "SELECT count(*) FROM names WHERE role = ? AND name > ? AND name <= ?";
        let ranges = [
            [When::Instant(time), When::Instant(Timestamp::MAX)],
            [When::Local(zone.to_datetime(time)), When::Local(jiff::civil::DateTime::MAX)],
        ];
        self.run(&[Kind::Note], |database| {
            let mut total = 0;
            for [first, last] in ranges.map(|range| range.map(created_name)) {
                let parameters = (Role::Created as i64, first, last);
                total += database.connection.query_row(sql, parameters, |row| row.get::<_, u32>(0))?;
            }
            Ok(total as usize)
        })
    }

    pub fn count(&self, kind: Kind) -> Result<usize> {
        self.run(&[kind], |database| Ok(Counters::load(&database.connection)?.records[kind as usize]))
    }

    pub fn all(&self, kind: Kind) -> Result<Vec<Entry>> {
        self.select(&[kind], "records r INDEXED BY records_by_change WHERE kind = ?", [kind as i64])
    }

    /// The most recently edited first, without the archived.
    pub fn recent(&self, kind: Kind, limit: usize) -> Result<Vec<Entry>> {
        // Records that have no status are stored under the first.
        let rest = "records r WHERE kind = ?1 AND status = 0
            AND NOT EXISTS (SELECT 1 FROM names n WHERE n.role = ?2 AND n.name = ?3 AND n.kind = ?1 AND n.record = r.id)
            ORDER BY modified DESC, id DESC LIMIT ?4";
        let (mark, limit) = (Mark::Archived.name(kind), i64::try_from(limit).unwrap_or(-1));
        self.select(&[kind], rest, (kind as i64, Role::Mark as i64, mark.as_str(), limit))
    }

    /// The keys of the archived records of `kinds`, without reading them.
    pub fn archived_keys(&self, kinds: &[Kind]) -> Result<foldhash::HashSet<i64>> {
        let mut keys = foldhash::HashSet::default();
        for kind in kinds.iter().filter(|kind| matches!(kind, Kind::Task | Kind::Note)) {
            keys.extend(self.keys_within(kinds, Role::Mark, &Mark::Archived.name(*kind))?);
        }
        Ok(keys)
    }

    /// Goes by the status in the file, whatever a checkpoint has made of it.
    pub fn recent_with_status(&self, kind: Kind, status: Status, limit: usize) -> Result<Vec<Entry>> {
        let rest = "records r WHERE kind = ? AND status = ? ORDER BY modified DESC, id DESC LIMIT ?";
        self.select(&[kind], rest, [kind as i64, status as i64, i64::try_from(limit).unwrap_or(-1)])
    }

    /// The most recently edited first.
    pub fn tasks_with_status(&self, status: Status) -> Result<Vec<Entry<Task>>> {
        let written = self.select(
            &[Kind::Task],
            "records r WHERE kind = ? AND status = ? ORDER BY modified DESC",
            [Kind::Task as i64, status as i64],
        )?;
        let is_outcome = matches!(status, Status::Done | Status::Active);
        let unsettled = if is_outcome { self.unsettled_tasks()? } else { Vec::new() };
        Ok(unsettled
            .into_iter()
            .chain(written.only().into_iter().filter(|task| !task.is_unsettled))
            .filter(|task| task.detail.status == status)
            .collect())
    }

    /// The checkpoints whose id no other names as a parent.
    pub fn unfollowed_checkpoints(&self) -> Result<Vec<Entry<CheckpointFile>>> {
        let rest = "names n CROSS JOIN records r ON r.id = n.record WHERE n.role = ? AND n.name BETWEEN 'c-' AND 'c.' AND n.kind = ?
            AND NOT EXISTS (SELECT 1 FROM edges e WHERE e.key = n.name AND e.relation = ?)";
        Ok(self
            .select(
                &[Kind::Checkpoint],
                rest,
                (Role::Id as i64, Kind::Checkpoint as i64, Relation::Follows as i64),
            )?
            .only())
    }

    pub fn unsettled_tasks(&self) -> Result<Vec<Entry<Task>>> {
        Ok(self
            .marked(Kind::Task, Mark::HasToken)?
            .only()
            .into_iter()
            .filter(|task| task.is_unsettled)
            .collect())
    }

    pub fn marked(&self, kind: Kind, mark: Mark) -> Result<Vec<Entry>> {
        self.with_name(&[kind], Role::Mark, &mark.name(kind))
    }

    pub fn at_path(&self, path: &str) -> Result<Option<Entry>> {
        let kinds: Vec<Kind> = self.layout().kind_at(path).into_iter().collect();
        Ok(self.select(&kinds, "records r WHERE path = ?", [path])?.pop())
    }

    pub fn at<D: OneKind>(&self, path: &str) -> Result<Option<Entry<D>>> {
        Ok(self.at_path(path)?.and_then(Entry::only))
    }

    pub fn checkpoint(&self, key: i64) -> Result<Option<Rc<Entry<CheckpointFile>>>> {
        let revision = || self.revision(&[Kind::Checkpoint]);
        let known = self.large_checkpoints.borrow().get(&key).cloned();
        if let Some((then, entry)) = known
            && then == revision()?
        {
            return Ok(Some(entry));
        }
        let found = self.by_key(key)?.and_then(Entry::only::<CheckpointFile>).map(Rc::new);
        if let Some(entry) = found.as_ref().filter(|entry| entry.detail.content.tasks.len() >= LARGE) {
            let known = (revision()?, Rc::clone(entry));
            self.large_checkpoints.borrow_mut().insert(key, known);
        }
        Ok(found)
    }

    pub fn by_key(&self, key: i64) -> Result<Option<Entry>> {
        Ok(self.select(&[], "records r WHERE id = ?", [key])?.pop())
    }

    /// In the order of `keys`, without those that have gone.
    pub fn by_keys(&self, keys: &[i64]) -> Result<Vec<Entry>> {
        self.select(
            &[],
            "json_each(?) k CROSS JOIN records r ON r.id = k.value",
            [format!("{keys:?}").as_str()],
        )
    }

    /// The records that have the folded `name`, in order of path.
    pub fn with_name(&self, kinds: &[Kind], role: Role, name: &str) -> Result<Vec<Entry>> {
        self.with_names_between(kinds, role, name, name, -1)
    }

    /// The same, the most recently edited first.
    pub fn recent_with_name(&self, kind: Kind, role: Role, name: &str, limit: usize) -> Result<Vec<Entry>> {
        let rest = "names n CROSS JOIN records r ON r.id = n.record WHERE n.role = ? AND n.name = ? AND n.kind = ? ORDER BY r.modified DESC LIMIT ?";
        self.select(&[kind], rest, (role as i64, name, kind as i64, i64::try_from(limit).unwrap_or(-1)))
    }

    pub fn has_name(&self, kind: Kind, role: Role, name: &str) -> Result<bool> {
        Ok(!self.with_names_between(&[kind], role, name, name, 1)?.is_empty())
    }

    pub fn with_name_prefix(
        &self,
        kinds: &[Kind],
        role: Role,
        prefix: &str,
        limit: i64,
    ) -> Result<Vec<Entry>> {
        self.with_names_between(kinds, role, prefix, &after(prefix), limit)
    }

    fn with_names_between(
        &self,
        kinds: &[Kind],
        role: Role,
        first: &str,
        last: &str,
        limit: i64,
    ) -> Result<Vec<Entry>> {
        let rest = "names n CROSS JOIN records r ON r.id = n.record WHERE n.role = ? AND n.name BETWEEN ? AND ? AND (1 << n.kind) & ? LIMIT ?";
        let mut found = self.select(kinds, rest, (role as i64, first, last, kind_mask(kinds), limit))?;
        found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        found.dedup_by_key(|entry| entry.key);
        Ok(found)
    }

    /// The keys of the records whose folded name is `name` or lies below it, as a nested tag or a
    /// path in a folder does.
    pub fn keys_within(&self, kinds: &[Kind], role: Role, name: &str) -> Result<Vec<i64>> {
        let sql = "SELECT record FROM names WHERE role = ?1 AND name BETWEEN ?2 AND ?3 AND (name = ?2 OR name >= ?2 || '/')";
        self.run(kinds, |database| {
            collect(&database.connection, sql, (role as i64, name, after(&format!("{name}/"))), |row| {
                Ok(row.get(0)?)
            })
        })
    }

    pub fn edges_from(&self, source: &Entry) -> Result<Vec<Edge>> {
        self.run(&[], |database| {
            collect(&database.connection, "SELECT data FROM edges WHERE source = ?", [source.key], |row| {
                decode_column(row, 0)
            })
        })
    }

    /// The edges of `relation` from records of `kinds` that may lead to `target`, going by how
    /// they are written.
    pub fn edges_towards(
        &self,
        kinds: &[Kind],
        relation: Relation,
        target: &Head,
    ) -> Result<Vec<(Entry, Edge)>> {
        let names = target.own_id.iter().chain([&target.path]).chain(
            std::iter::once(&target.title).chain(&target.aliases).filter(|_| relation == Relation::Link),
        );
        let mut keys: Vec<String> = names.flat_map(|name| edge_keys(name)).collect();
        keys.sort_unstable();
        keys.dedup();
        let mut found = Vec::new();
        for key in &keys {
            found.extend(self.edges_where(
                kinds,
                "e.key = ? AND e.relation = ? AND (1 << e.kind) & ?",
                (key.as_str(), relation as i64, kind_mask(kinds)),
            )?);
        }
        found.sort_by(|a, b| a.0.path.cmp(&b.0.path));
        Ok(found)
    }

    /// Every link in a body, with its source.
    pub fn all_links(&self) -> Result<Vec<(Entry, Edge)>> {
        self.edges_where(&Kind::ALL, "e.relation = ?", [Relation::Link as i64])
    }

    fn edges_where(
        &self,
        kinds: &[Kind],
        condition: &str,
        parameters: impl Params + Copy,
    ) -> Result<Vec<(Entry, Edge)>> {
        let sql = format!(
            "SELECT r.id, r.modified, r.data, e.data FROM edges e CROSS JOIN records r ON r.id = e.source WHERE {condition}"
        );
        let mut found = self.run(kinds, |database| {
            collect(&database.connection, &sql, parameters, |row| Ok((entry(row)?, decode_column(row, 3)?)))
        })?;
        found.iter_mut().try_for_each(|(source, _)| self.apply_outcome(source))?;
        Ok(found)
    }

    /// Whether the front matter of any task names `target`, which need not exist.
    pub fn is_mentioned(&self, target: &Head) -> Result<bool> {
        Ok(!self.edges_towards(&[Kind::Task], Relation::DependsOn, target)?.is_empty()
            || !self.edges_towards(&[Kind::Task], Relation::Parent, target)?.is_empty())
    }

    /// The folders and symlinks of `kinds` that can't be read, or may not be.
    pub fn folder_problems(&self, kinds: &[Kind]) -> Result<Vec<Problem>> {
        let sql = "SELECT problem FROM paths INDEXED BY paths_unusual WHERE (form > 1 OR problem IS NOT NULL) AND problem IS NOT NULL AND (1 << kind) & ?";
        self.run(kinds, |database| {
            collect(&database.connection, sql, [kind_mask(kinds)], |row| decode_column(row, 0))
        })
    }

    /// What is wrong with single files and folders of `kinds`, and the ids that several files have.
    pub fn problems(&self, kinds: &[Kind]) -> Result<Vec<Problem>> {
        let mut problems = self.folder_problems(kinds)?;
        let shared: Vec<String> = self.run(kinds, |database| {
            collect(
                &database.connection,
                "SELECT name FROM names WHERE role = ?",
                [Role::OnceShared as i64],
                |row| Ok(row.get(0)?),
            )
        })?;
        for kind in kinds {
            problems.extend(
                self.marked(*kind, Mark::HasProblems)?
                    .into_iter()
                    .flat_map(|entry| entry.record.head.problems),
            );
        }
        for id in shared {
            let holders = self.with_name(kinds, Role::Id, &id)?;
            for (holder, other) in
                holders.iter().zip(holders.iter().cycle().skip(1)).filter(|_| holders.len() > 1)
            {
                problems.push(duplicate_id(holder, other));
            }
        }
        problems.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        Ok(problems)
    }
}

pub fn duplicate_id(record: &Head, other: &Head) -> Problem {
    let message = format!("the id {} is also that of {}", record.id(), other.path);
    let hint = "Merge the files and delete the copy, or give one of them another id.";
    Problem::new("DUPLICATE_ID", 1, message, hint).about_key("id").at(&record.path)
}
