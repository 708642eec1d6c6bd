//! A record as the index has it.

use std::ops::Deref;

use jiff::Timestamp;

use crate::record::{Detail, OneKind, Record};

#[derive(Debug, Clone)]
pub struct Entry<D = Detail> {
    /// Its number in this index.
    pub key: i64,
    pub modified: Timestamp,
    /// Whether a checkpoint has taken this task and its file doesn't say so yet. The record here does.
    pub is_unsettled: bool,
    pub record: Record<D>,
}

impl<D> Deref for Entry<D> {
    type Target = Record<D>;

    fn deref(&self) -> &Record<D> {
        &self.record
    }
}

impl<D: Clone + Into<Detail>> Entry<D> {
    pub fn to_any(&self) -> Entry {
        self.with_record(self.record.clone().into_any())
    }
}

impl<D> Entry<D> {
    /// The same entry, read again.
    pub fn with_record<E>(&self, record: Record<E>) -> Entry<E> {
        Entry { key: self.key, modified: self.modified, is_unsettled: self.is_unsettled, record }
    }
}

impl Entry {
    /// The entry, if it is of the kind `D`.
    pub fn only<D: OneKind>(self) -> Option<Entry<D>> {
        let Self { key, modified, is_unsettled, record } = self;
        Some(Entry { key, modified, is_unsettled, record: record.only()? })
    }
}

/// Keeps the entries of one kind, which are then known to be of it.
pub trait OnlyKind {
    fn only<D: OneKind>(self) -> Vec<Entry<D>>;
}

impl OnlyKind for Vec<Entry> {
    fn only<D: OneKind>(self) -> Vec<Entry<D>> {
        self.into_iter().filter_map(Entry::only).collect()
    }
}
