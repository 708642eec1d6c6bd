//! What an operation did to one record.

use serde::Serialize;

use crate::record::{Head, Kind, Record, Ref, Status, Task};

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Changed {
    #[serde(flatten)]
    pub record: Ref,
    pub kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// What was done, in a few words.
    pub summary: String,
    pub now_ready: Vec<Ref>,
    /// What the caller should know, though it stopped nothing.
    pub remarks: Vec<String>,
}

impl Changed {
    pub(in crate::workspace) fn new(record: &Head, summary: impl Into<String>) -> Self {
        let (now_ready, remarks) = Default::default();
        Self {
            record: record.to_ref(),
            kind: record.kind,
            status: None,
            summary: summary.into(),
            now_ready,
            remarks,
        }
    }

    pub(in crate::workspace) fn of_task(task: &Record<Task>, summary: impl Into<String>) -> Self {
        Self { status: Some(task.detail.status), ..Self::new(task, summary) }
    }
}
