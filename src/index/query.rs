//! Questions about records.

use std::ops::Deref;

use jiff::Timestamp;
use rusqlite::{Connection, Params};

use super::database::{Counters, collect, decode_column};
use super::{Attempt, Index};
use crate::Result;
use crate::record::name::{file_stem, fold, reference_key};
use crate::record::relation::edge_key;
use crate::record::{Detail, Edge, Kind, Problem, Record, Relation, Status};

/// The way in which a name finds a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Id,
    Path,
    FileStem,
    Title,
    Alias,
    Tag,
    Mark,
    /// `TOKEN ID OUTCOME`, of each task in an intact checkpoint.
    Outcome,
    /// An id that two files have had at once. Whether they still do is checked when asked.
    OnceShared,
    /// Whom an unhandled message is for.
    Recipient,
    /// Someone whom a record names as its author, holder, sender or recipient.
    Actor,
}

impl Role {
    /// How a reference in front matter is looked up, in order. Obsidian writes a file's name.
    pub const OF_REFERENCES: [Self; 3] = [Self::Id, Self::Path, Self::FileStem];

    pub fn key_of_reference(self, reference: &str) -> String {
        if self == Self::Id { fold(reference) } else { reference_key(reference) }
    }

    /// The name that `record` has in this role, for the roles in which it has at most one.
    pub fn name_of(self, record: &Record) -> Option<String> {
        match self {
            Self::Id => record.own_id.as_deref().map(fold),
            Self::Path => Some(fold(&record.path)),
            Self::FileStem => Some(fold(file_stem(&record.path))),
            Self::Title => Some(fold(&record.title)),
            _ => None,
        }
    }
}

/// Properties that few records have, and that are asked for without reading the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// A checkpoint that is not intact.
    Damaged,
    HasProblems,
    HasFiles,
    HasToken,
    /// An open task with a proposal or a verdict.
    OpenWithMandate,
    Pinned,
}

impl Mark {
    fn name(self, kind: Kind) -> String {
        format!("{kind} {}", self as u8)
    }
}

/// A record as the index has it.
#[derive(Debug, Clone)]
pub struct Entry {
    /// Its number in this index.
    pub key: i64,
    pub modified: Timestamp,
    /// Whether a checkpoint has taken this task and its file doesn't say so yet. The record here does.
    pub is_unsettled: bool,
    pub record: Record,
}

impl Deref for Entry {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.record
    }
}

pub(super) fn names_of(record: &Record) -> Vec<(Role, String)> {
    let mut names: Vec<(Role, String)> = [Role::Id, Role::Path, Role::FileStem, Role::Title]
        .into_iter()
        .filter_map(|role| Some((role, role.name_of(record)?)))
        .collect();
    names.extend(record.aliases.iter().map(|alias| (Role::Alias, fold(alias))));
    names.extend(record.tags.iter().map(|tag| (Role::Tag, fold(tag))));
    let marks = [
        (Mark::Damaged, record.as_checkpoint().is_some_and(|file| !file.intact)),
        (Mark::HasProblems, !record.problems.is_empty()),
        (Mark::HasFiles, !record.files.is_empty()),
        (Mark::HasToken, record.as_task().is_some_and(|task| task.stage_token.is_some())),
        (
            Mark::OpenWithMandate,
            record.as_task().is_some_and(|task| {
                task.status.is_open()
                    && (task.mandate().proposal.is_some() || task.mandate().approval.is_some())
            }),
        ),
        (Mark::Pinned, record.as_note().is_some_and(|note| note.pinned)),
    ];
    names.extend(
        marks
            .into_iter()
            .filter(|(_, applies)| *applies)
            .map(|(mark, _)| (Role::Mark, mark.name(record.kind()))),
    );
    if let Some(file) = record.as_checkpoint().filter(|file| file.intact) {
        names.extend(
            file.content
                .tasks
                .iter()
                .map(|task| (Role::Outcome, format!("{} {} {}", task.token, fold(&task.id), task.outcome))),
        );
    }
    let message = record.as_message();
    let bare = |name: &String| fold(crate::record::actor::bare_name(name));
    names.extend(
        message
            .filter(|message| !message.is_handled)
            .and_then(|message| message.to.as_ref())
            .map(|to| (Role::Recipient, bare(to))),
    );
    let actors = record
        .created_by
        .iter()
        .chain(record.as_task().and_then(|task| task.assignee.as_ref()))
        .chain(message.into_iter().flat_map(|message| message.from.iter().chain(&message.to)));
    names.extend(actors.map(|name| (Role::Actor, bare(name))));
    // Two spellings may fold to one name, which is one row.
    let mut seen = foldhash::HashSet::default();
    names.retain(|(role, name)| {
        !matches!(role, Role::Tag | Role::Alias | Role::Actor) || seen.insert((*role as u8, name.clone()))
    });
    names
}

/// The first string after all those that start with `prefix`.
fn after(prefix: &str) -> String {
    format!("{prefix}{}", char::MAX)
}

fn kind_mask(kinds: &[Kind]) -> i64 {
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
    pub fn apply_outcome(&self, entry: &mut Entry) -> Result<()> {
        let Some(token) = entry.as_task().and_then(|task| task.stage_token.as_deref()) else { return Ok(()) };
        let prefix = format!("{token} {} ", fold(entry.id()));
        let sql = "SELECT n.name, r.path FROM names n JOIN records r ON r.id = n.record WHERE n.role = ? AND n.name BETWEEN ? AND ? ORDER BY r.path";
        let taken = self.run(&[Kind::Checkpoint], |database| {
            collect(&database.connection, sql, (Role::Outcome as i64, &prefix, after(&prefix)), |row| {
                Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?))
            })
        })?;
        if let (Some((name, path)), Detail::Task(task)) = (taken.last(), &mut entry.record.detail) {
            let is_done = name.ends_with(Status::Done.as_str());
            task.status = if is_done { Status::Done } else { Status::Active };
            task.checkpoint = crate::record::checkpoint::hash_in_name(path)
                .filter(|_| is_done)
                .map(crate::record::checkpoint::id_of_hash);
            (task.stage_token, task.staged_by, task.staged_from) = (None, None, None);
            entry.is_unsettled = true;
        }
        Ok(())
    }

    pub fn count(&self, kind: Kind) -> Result<usize> {
        self.run(&[kind], |database| Ok(Counters::load(&database.connection)?.records[kind as usize]))
    }

    pub fn all(&self, kind: Kind) -> Result<Vec<Entry>> {
        self.select(&[kind], "records r INDEXED BY records_by_change WHERE kind = ?", [kind as i64])
    }

    /// The most recently edited first.
    pub fn recent(&self, kind: Kind, limit: usize) -> Result<Vec<Entry>> {
        // Records that have no status are stored under the first.
        self.recent_with_status(kind, Status::ALL[0], limit)
    }

    /// Goes by the status in the file, whatever a checkpoint has made of it.
    pub fn recent_with_status(&self, kind: Kind, status: Status, limit: usize) -> Result<Vec<Entry>> {
        let rest = "records r WHERE kind = ? AND status = ? ORDER BY modified DESC, id DESC LIMIT ?";
        self.select(&[kind], rest, [kind as i64, status as i64, i64::try_from(limit).unwrap_or(-1)])
    }

    /// The most recently edited first.
    pub fn tasks_with_status(&self, status: Status) -> Result<Vec<Entry>> {
        let written = self.select(
            &[Kind::Task],
            "records r WHERE kind = 0 AND status = ? ORDER BY modified DESC",
            [status as i64],
        )?;
        let is_outcome = matches!(status, Status::Done | Status::Active);
        let unsettled = if is_outcome { self.unsettled_tasks()? } else { Vec::new() };
        Ok(unsettled
            .into_iter()
            .chain(written.into_iter().filter(|task| !task.is_unsettled))
            .filter(|task| task.task().status == status)
            .collect())
    }

    /// The checkpoints whose id no other names as a parent.
    pub fn unfollowed_checkpoints(&self) -> Result<Vec<Entry>> {
        let rest = "names n CROSS JOIN records r ON r.id = n.record WHERE n.role = ? AND n.name BETWEEN 'c-' AND 'c.' AND n.record & 3 = ?
            AND NOT EXISTS (SELECT 1 FROM edges e WHERE e.key = n.name AND e.relation = ?)";
        self.select(
            &[Kind::Checkpoint],
            rest,
            (Role::Id as i64, Kind::Checkpoint as i64, Relation::Follows as i64),
        )
    }

    pub fn unsettled_tasks(&self) -> Result<Vec<Entry>> {
        Ok(self.marked(Kind::Task, Mark::HasToken)?.into_iter().filter(|task| task.is_unsettled).collect())
    }

    pub fn marked(&self, kind: Kind, mark: Mark) -> Result<Vec<Entry>> {
        self.with_name(&[kind], Role::Mark, &mark.name(kind))
    }

    pub fn at_path(&self, path: &str) -> Result<Option<Entry>> {
        let kinds: Vec<Kind> = self.layout.kind_at(path).into_iter().collect();
        Ok(self.select(&kinds, "records r WHERE path = ?", [path])?.pop())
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
        let rest = "names n CROSS JOIN records r ON r.id = n.record WHERE n.role = ? AND n.name BETWEEN ? AND ? AND (1 << (n.record & 3)) & ? LIMIT ?";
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

    /// The records that a reference in front matter leads to.
    pub fn referenced(&self, kind: Kind, reference: &str) -> Result<Vec<Entry>> {
        for role in Role::OF_REFERENCES {
            let found = self.with_name(&[kind], role, &role.key_of_reference(reference))?;
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Ok(Vec::new())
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
        target: &Record,
    ) -> Result<Vec<(Entry, Edge)>> {
        let names = target.own_id.iter().chain([&target.path]).chain(
            std::iter::once(&target.title).chain(&target.aliases).filter(|_| relation == Relation::Link),
        );
        let mut keys: Vec<String> = names.map(|name| edge_key(name)).collect();
        keys.sort_unstable();
        keys.dedup();
        let mut found = Vec::new();
        for key in &keys {
            found.extend(self.edges_where(
                kinds,
                "e.key = ? AND e.relation = ? AND (1 << (e.source & 3)) & ?",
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
    pub fn is_mentioned(&self, target: &Record) -> Result<bool> {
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
                self.marked(*kind, Mark::HasProblems)?.into_iter().flat_map(|entry| entry.record.problems),
            );
        }
        for id in shared {
            let holders = self.with_name(kinds, Role::Id, &id)?;
            for (holder, other) in
                holders.iter().zip(holders.iter().cycle().skip(1)).filter(|_| holders.len() > 1)
            {
                let message = format!("the id {} is also that of {}", holder.id(), other.path);
                problems.push(
                    Problem::new(
                        "DUPLICATE_ID",
                        1,
                        message,
                        "Merge the files and delete the copy, or give one of them another id.",
                    )
                    .at(&holder.path),
                );
            }
        }
        problems.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
        Ok(problems)
    }
}
