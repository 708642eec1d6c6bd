//! One line of the timeline: a happening, with the words that its record has for it.

use jiff::Timestamp;
use serde::Serialize;

use crate::Result;
use crate::history::Level;
use crate::index::{Dated, Index};
use crate::record::text::{clip, one_line};
use crate::record::timeline::{What, Written, log_in};
use crate::record::{ActorName, Kind, Ref, When};

const MAX_TEXT_BYTES: usize = 300;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub time: Timestamp,
    /// Whether its record gives the day alone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub all_day: bool,
    pub event: What,
    pub by: Option<ActorName>,
    pub kind: Kind,
    #[serde(flatten)]
    pub record: Ref,
    /// The start of a log entry, a closed task's evidence as it was recorded, or whom a message is to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The folder of its workspace, in a timeline of several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
}

impl Event {
    /// `None` if its record has gone meanwhile.
    pub(super) fn read(index: &Index, Dated { time, source, happening }: &Dated) -> Result<Option<Self>> {
        let Some(entry) = index.by_key(*source)? else { return Ok(None) };
        let mut event = Self {
            time: *time,
            all_day: matches!(happening.time, When::Day(_)),
            event: happening.what,
            by: happening.by.clone(),
            kind: entry.kind,
            record: entry.to_ref(),
            text: entry.as_message().and_then(|message| Some(format!("to {}", message.to.as_ref()?.bare()))),
            project: None,
        };
        match (happening.written, entry.as_checkpoint()) {
            (Written::Log(at), _) => {
                let log = log_in(&index.layout().read(&entry.path).unwrap_or_default());
                event.text =
                    log.get(at).map(|entry| clip(&one_line(&entry.text), MAX_TEXT_BYTES).into_owned());
            }
            (Written::Closing(at), Some(file)) => {
                let Some(task) = file.content.tasks.get(at) else { return Ok(None) };
                let then =
                    Ref { id: task.id.to_string(), title: task.title.clone(), path: task.path.clone() };
                // It may have been moved or renamed since.
                let now = index.referenced::<crate::record::Task>(&task.id)?;
                (event.kind, event.record) = (Kind::Task, now.map_or(then, |task| task.to_ref()));
                // A checkpoint that was changed is no evidence.
                event.text = file.intact.then(|| Level::describe_recorded(&file.content, task));
            }
            _ => {}
        }
        Ok(Some(event))
    }
}
