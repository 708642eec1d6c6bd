//! Every vector that was made, by its text and its model. All of a user's workspaces share it, and
//! it outlasts their indexes.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OptionalExtension};
use xxhash_rust::xxh3::xxh3_128;

use crate::model::{Model, Vector};

const FILE: &str = "vectors.sqlite";
const SCHEMA: &str = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS vectors(key BLOB PRIMARY KEY, vector BLOB)";

/// Its failures cost only time, so none is reported: what isn't found is embedded again.
pub struct Cache<'a> {
    model: &'a Model,
    folder: &'a Path,
    connection: Option<Connection>,
}

impl<'a> Cache<'a> {
    pub fn open(folder: &'a Path, model: &'a Model) -> Self {
        let connect = || {
            let connection = Connection::open(folder.join(FILE))?;
            connection.busy_timeout(Duration::from_secs(2))?;
            connection.execute_batch(SCHEMA).map(|()| connection)
        };
        let mut cache = Self { model, folder, connection: None };
        cache.connection = cache.checked(connect()).or_else(|| connect().ok());
        cache
    }

    pub fn get(&self, text: &str) -> Option<Vector> {
        let mut select = self
            .checked(self.connection.as_ref()?.prepare_cached("SELECT vector FROM vectors WHERE key = ?"))?;
        let bytes: Vec<u8> =
            self.checked(select.query_row([self.key(text)], |row| row.get(0)).optional())??;
        Vector::from_bytes(&bytes, self.model.dimensions())
    }

    pub fn put(&self, texts: &[&str], vectors: &[Vector]) {
        let Some(connection) = &self.connection else { return };
        let insert = || {
            let transaction = connection.unchecked_transaction()?;
            for (text, vector) in texts.iter().zip(vectors) {
                let mut insert = connection.prepare_cached("REPLACE INTO vectors VALUES(?, ?)")?;
                insert.execute((self.key(text), vector.as_bytes()))?;
            }
            transaction.commit()
        };
        self.checked(insert());
    }

    fn key(&self, text: &str) -> [u8; 16] {
        xxh3_128(format!("{} {text}", self.model.id()).as_bytes()).to_le_bytes()
    }

    /// A damaged file is removed, so that the next use starts a new one.
    fn checked<T>(&self, result: rusqlite::Result<T>) -> Option<T> {
        let code = result.as_ref().err().and_then(rusqlite::Error::sqlite_error_code);
        if matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) {
            for ending in ["", "-wal", "-shm"] {
                let _ = std::fs::remove_file(self.folder.join(format!("{FILE}{ending}")));
            }
        }
        result.ok()
    }
}
