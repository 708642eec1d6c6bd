//! The SQLite database: its tables, opening it, and writing to it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, OptionalExtension, Transaction, TransactionBehavior};
use serde::Serialize;

use tantivy::directory::RamDirectory;

use super::generation::{self, Generation};
use super::{Attempt, Fault, PerKind, Stored};
use crate::record::Kind;
use crate::store::{Layout, Stat};

const FILE: &str = "records.sqlite";
/// Holds the database file's stamp. SQLite has no checksums, and only folding the log into that
/// file changes it, so any other change is damage.
const SEAL: &str = "seal";
const SEAL_OPEN: &str = "folding";
/// A process that opens the database alone reads the whole log first, so it is kept short.
const MAX_LOG_BYTES: u64 = 384 << 10;

pub(super) const SCHEMA: &str = "
-- Every file, folder and symlink that is watched for change. `packed` rows are in the snapshot.
CREATE TABLE paths(kind INT, folder TEXT, name TEXT, stamp INT, form INT, packed INT, problem BLOB,
    PRIMARY KEY(kind, folder, name)) WITHOUT ROWID;
CREATE INDEX paths_unpacked ON paths(kind, stamp) WHERE packed = 0;
CREATE INDEX paths_unusual ON paths(kind, form) WHERE form > 1 OR problem IS NOT NULL;
-- A record keeps its id while it keeps its path. `change` rises with every change of its content.
CREATE TABLE records(id INTEGER PRIMARY KEY, kind INT, path TEXT UNIQUE, change INT, hash INT, modified INT,
    status INT, data BLOB);
CREATE INDEX records_by_change ON records(kind, change);
CREATE INDEX records_by_status ON records(kind, status, modified);
-- Removals that the text index hasn't seen.
CREATE TABLE removed(change INTEGER PRIMARY KEY, id INT);
-- Whatever finds a record: its names, its tags, and marks such as `pinned`.
CREATE TABLE names(role INT, name TEXT, kind INT, record INT, PRIMARY KEY(role, name, kind, record))  WITHOUT ROWID;
CREATE TABLE edges(source INT, number INT, key TEXT, relation INT, kind INT, data BLOB,
    PRIMARY KEY(source, number)) WITHOUT ROWID;
CREATE INDEX edges_by_key ON edges(key, relation, kind);
CREATE TABLE happenings(time INT, source INT, number INT, kind INT, data BLOB,
    PRIMARY KEY(time, source, number)) WITHOUT ROWID;
CREATE INDEX happenings_by_source ON happenings(source);
CREATE TABLE state(key TEXT PRIMARY KEY, value BLOB);
CREATE TABLE digests(path TEXT PRIMARY KEY, stamp INT, tidied TEXT, exact TEXT) WITHOUT ROWID;
";

pub(crate) struct Database {
    pub connection: Connection,
    pub epoch: String,
    /// The generation's folder. Without one, everything is in memory.
    pub folder: Option<PathBuf>,
    pub text_in_memory: RamDirectory,
}

impl Database {
    /// Opens the index in the first place that works, passing over the generation `rejected`.
    pub fn open(layout: &Layout, rejected: Option<&str>) -> Attempt<Self> {
        let scope = layout.scope();
        for cache in &layout.cache_folders {
            let current = Generation::current(cache, &scope);
            let epoch = current.as_ref().map(|current| current.epoch.clone());
            let usable =
                current.filter(|current| Some(current.epoch.as_str()) != rejected).map(Self::connect);
            let opened = match usable {
                Some(Ok(database)) => {
                    generation::hide_from_tools(cache).map(|()| database).map_err(Fault::from)
                }
                Some(Err(Fault::Busy)) if !super::MAY_WAIT.get() => return Err(Fault::Busy),
                Some(Err(Fault::Busy)) => break,
                Some(Err(Fault::Unavailable(_))) => continue,
                _ => Generation::replace(cache, &scope, epoch.as_deref(), create).and_then(Self::connect),
            };
            if opened.is_ok() || (matches!(opened, Err(Fault::Busy)) && !super::MAY_WAIT.get()) {
                return opened;
            }
        }
        Self::in_memory()
    }

    pub fn in_memory() -> Attempt<Self> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(SCHEMA)?;
        Ok(Self { connection, epoch: String::new(), folder: None, text_in_memory: RamDirectory::create() })
    }

    fn connect(Generation { epoch, folder }: Generation) -> Attempt<Self> {
        // SQLite has one error for a file that is gone and for one that can't be opened just now.
        if !fs::metadata(folder.join(FILE))?.is_file() {
            return Err(Fault::Damaged("the database isn't a file".to_owned()));
        }
        let connection = connect(&folder.join(FILE), OpenFlags::empty())?;
        let database =
            Self { connection, epoch, folder: Some(folder.clone()), text_in_memory: RamDirectory::create() };
        if !is_sealed(&folder) {
            // Another process may be folding the log, or may have been killed while it did.
            let _lock = database.lock("records.lock")?;
            if fs::read(folder.join(SEAL))? == SEAL_OPEN.as_bytes() {
                database.fold_log(&folder)?;
            } else if !is_sealed(&folder) {
                return Err(Fault::Damaged("the database was changed from outside".to_owned()));
            }
        }
        Ok(database)
    }

    pub fn lock(&self, name: &str) -> Attempt<Option<File>> {
        self.folder.as_ref().map(|folder| generation::lock(&folder.join(name))).transpose()
    }

    /// Runs `work` in one transaction, as the only writer. Files are read inside it too, so that
    /// an older reading can never be stored over a newer one.
    pub fn write<T>(&self, work: impl FnOnce(&Connection) -> Attempt<T>) -> Attempt<T> {
        let _lock = self.lock("records.lock")?;
        let transaction = Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
        let value = work(&transaction)?;
        transaction.commit()?;
        if let Some(folder) = &self.folder
            && fs::metadata(log_file(folder))?.len() > MAX_LOG_BYTES
        {
            self.fold_log(folder)?;
        }
        Ok(value)
    }

    /// Runs `work` on one state of the database, whatever others write meanwhile.
    pub fn read<T>(&self, work: impl FnOnce(&Connection) -> Attempt<T>) -> Attempt<T> {
        work(&*self.connection.unchecked_transaction()?)
    }

    fn fold_log(&self, folder: &Path) -> Attempt<()> {
        set_seal(folder, SEAL_OPEN)?;
        // With a reader in the way this does what it can, and a later write finishes it.
        self.connection.busy_timeout(Duration::ZERO)?;
        self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
        self.connection.busy_timeout(BUSY_TIMEOUT)?;
        set_seal(folder, &seal_of(folder)?)
    }
}

/// Our own lock orders the writers. This covers only SQLite's recovery when it opens a log.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

fn connect(file: &Path, more: OpenFlags) -> Attempt<Connection> {
    let connection = Connection::open_with_flags(
        file,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX | more,
    )?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(48);
    connection.execute_batch(
        "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0; PRAGMA temp_store = MEMORY",
    )?;
    if connection.is_readonly(rusqlite::MAIN_DB)? {
        return Err(Fault::Unavailable("the database is read-only".to_owned()));
    }
    Ok(connection)
}

pub fn log_file(folder: &Path) -> PathBuf {
    folder.join(format!("{FILE}-wal"))
}

fn create(folder: &Path) -> Attempt<()> {
    connect(&folder.join(FILE), OpenFlags::SQLITE_OPEN_CREATE)?
        .execute_batch(&format!("PRAGMA journal_mode = WAL; BEGIN; {SCHEMA} COMMIT;"))?;
    set_seal(folder, &seal_of(folder)?)
}

fn seal_of(folder: &Path) -> Attempt<String> {
    Ok(Stat::of(&walkdir::metadata(&folder.join(FILE))?).content_stamp().0.to_string())
}

fn is_sealed(folder: &Path) -> bool {
    seal_of(folder).is_ok_and(|seal| fs::read(folder.join(SEAL)).is_ok_and(|kept| kept == seal.as_bytes()))
}

fn set_seal(folder: &Path, seal: &str) -> Attempt<()> {
    // Written in place: ext4 flushes a file that is truncated or renamed over, which takes longer
    // than the rest of a command. A torn seal only causes a rebuild.
    let file = File::options().create(true).truncate(false).write(true).open(folder.join(SEAL))?;
    std::io::Write::write_all(&mut &file, seal.as_bytes())?;
    Ok(file.set_len(seal.len() as u64)?)
}

pub fn encode(value: &impl Serialize) -> Attempt<Vec<u8>> {
    Ok(postcard::to_stdvec(value)?)
}

pub fn decode_column<T: Stored>(row: &rusqlite::Row<'_>, column: usize) -> Attempt<T> {
    Ok(postcard::from_bytes(row.get_ref(column)?.as_blob()?)?)
}

/// Calls `each` on every row of a query, and collects what it returns.
pub fn collect<T>(
    connection: &Connection,
    sql: &str,
    parameters: impl rusqlite::Params,
    mut each: impl FnMut(&rusqlite::Row<'_>) -> Attempt<T>,
) -> Attempt<Vec<T>> {
    let mut statement = connection.prepare_cached(sql)?;
    let mut rows = statement.query(parameters)?;
    let mut values = Vec::new();
    while let Some(row) = rows.next()? {
        values.push(each(row)?);
    }
    Ok(values)
}

pub fn execute(connection: &Connection, sql: &str, parameters: impl rusqlite::Params) -> Attempt<usize> {
    Ok(connection.prepare_cached(sql)?.execute(parameters)?)
}

pub fn get_bytes(connection: &Connection, key: &str) -> Attempt<Option<Vec<u8>>> {
    Ok(connection
        .prepare_cached("SELECT value FROM state WHERE key = ?")?
        .query_row([key], |row| row.get(0))
        .optional()?)
}

pub fn put_bytes(connection: &Connection, key: &str, bytes: &[u8]) -> Attempt<()> {
    execute(connection, "INSERT INTO state VALUES(?1, ?2) ON CONFLICT DO UPDATE SET value = ?2", (key, bytes))
        .map(drop)
}

pub fn get<T: Stored>(connection: &Connection, key: &str) -> Attempt<Option<T>> {
    Ok(get_bytes(connection, key)?.map(|bytes| postcard::from_bytes(&bytes)).transpose()?)
}

pub fn put(connection: &Connection, key: &str, value: &impl Stored) -> Attempt<()> {
    put_bytes(connection, key, &encode(value)?)
}

/// The number of the latest change to each kind of record, and how many records it has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, serde::Deserialize)]
pub struct Counters {
    pub changes: PerKind<i64>,
    /// The same for changes to more than the text: to what the index keeps of a record.
    pub revisions: PerKind<i64>,
    pub records: PerKind<usize>,
}

impl Stored for Counters {}

impl Counters {
    const KEY: &str = "counters";

    pub fn load(connection: &Connection) -> Attempt<Self> {
        Ok(get(connection, Self::KEY)?.unwrap_or_default())
    }

    pub fn save(&self, connection: &Connection) -> Attempt<()> {
        put(connection, Self::KEY, self)
    }

    pub fn next_change(&mut self, kind: Kind, is_revision: bool) -> i64 {
        let next = self.changes.iter().max().copied().unwrap_or(0) + 1;
        self.changes[kind as usize] = next;
        if is_revision {
            self.revisions[kind as usize] = next;
        }
        next
    }
}
