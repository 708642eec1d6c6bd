//! What an operation did to one record.

use serde::Serialize;

use crate::Result;
use crate::record::{Head, Kind, Record, Ref, Status, Task};
use crate::workspace::access::Reported;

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
    /// Where several records were named: this for each, the first included.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<Changed>,
}

impl Reported for Changed {
    fn records(&mut self) -> Vec<&mut Ref> {
        self.records.iter_mut().map(|one| &mut one.record).chain([&mut self.record]).collect()
    }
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
            records: Vec::new(),
        }
    }

    /// One answer for all that were named, which are at least one.
    pub(in crate::workspace) fn of_each(each: impl IntoIterator<Item = Result<Self>>) -> Result<Self> {
        let mut records: Vec<Self> = each.into_iter().collect::<Result<_>>()?;
        if records.len() == 1 {
            return Ok(records.remove(0));
        }
        let mut seen = foldhash::HashSet::default();
        for one in &mut records {
            one.now_ready.retain(|task| seen.insert(task.path.clone()));
        }
        Ok(Self { records: records.clone(), ..records.swap_remove(0) })
    }

    pub(in crate::workspace) fn of_task(task: &Record<Task>, summary: impl Into<String>) -> Self {
        Self { status: Some(task.detail.status), ..Self::new(task, summary) }
    }
}
