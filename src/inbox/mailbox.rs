//! One recipient's unhandled messages, and when their work is due.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::index::{Entry, Index, OnlyKind, Role};
use crate::record::message::{Message, Purpose};

use crate::record::text::Text;
use crate::record::{ActorName, Kind, MessageId, front_matter};
use crate::store::Layout;
use crate::store::message_settings::MessageSettings;
use crate::{Error, Result};

/// A message with its text.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FullMessage {
    pub id: MessageId,
    pub path: String,
    pub from: ActorName,
    pub to: ActorName,
    pub purpose: Purpose,
    pub time: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<String>,
    pub handled: bool,
    pub body: String,
}

fn sent_at(entry: &Entry<Message>, zone: &TimeZone) -> Timestamp {
    entry.created.map_or(entry.modified, |created| created.start(zone))
}

impl FullMessage {
    pub fn read(layout: &Layout, entry: &Entry<Message>, zone: &TimeZone) -> Result<Self> {
        let (message, text) = (&entry.detail, Text::decode(&layout.read(&entry.path)?).content);
        Ok(Self {
            id: entry.message_id(),
            path: entry.path.clone(),
            from: message
                .from
                .clone()
                .unwrap_or_else(|| crate::record::Actor::human("someone").name().clone()),
            to: message.to.clone().unwrap_or_default(),
            purpose: message.purpose,
            time: sent_at(entry, zone),
            task: message.task.clone(),
            reply_to: message.reply_to.clone(),
            handled: message.is_handled,
            body: Message::text_in(&text[front_matter::body_start(&text)..]).to_owned(),
        })
    }

    /// For an agent to read. The text is fenced, so that it can't pass for another message or sender.
    pub fn to_markdown(&self) -> String {
        let facts = [
            self.task.as_ref().map(|task| format!(", about {task}")),
            self.reply_to.as_ref().map(|earlier| format!(", in reply to {earlier}")),
        ];
        let heading = format!(
            "{}: {} from {}{}",
            self.id,
            self.purpose,
            self.from,
            facts.into_iter().flatten().collect::<String>()
        );
        format!(
            "### {}\n\n{}",
            crate::record::text::one_line(&heading),
            crate::record::markdown::fenced("text", &self.body)
        )
    }
}

pub struct Mailbox {
    /// The oldest first, each with when it was sent.
    pub waiting: Vec<(Timestamp, Entry<Message>)>,
}

impl Mailbox {
    pub fn of(index: &Index, recipient: &ActorName, zone: &TimeZone) -> Result<Self> {
        let mut entries =
            index.with_name(&[Kind::Message], Role::Recipient, &recipient.key())?.only::<Message>();
        entries.retain(|entry| entry.detail.to.as_ref().is_some_and(|to| recipient.may_be(to)));
        let mut waiting: Vec<(Timestamp, Entry<Message>)> =
            entries.into_iter().map(|entry| (sent_at(&entry, zone), entry)).collect();
        waiting.sort_by_key(|(time, entry)| (*time, entry.modified));
        Ok(Self { waiting })
    }

    pub fn with_purpose(&self, purpose: Purpose) -> impl Iterator<Item = &(Timestamp, Entry<Message>)> {
        self.waiting.iter().filter(move |(_, entry)| entry.detail.purpose == purpose)
    }

    pub fn has_instruction(&self) -> bool {
        self.with_purpose(Purpose::Work).any(|(_, entry)| entry.detail.is_from_person())
    }

    /// When the waiting work is due. Reference plays no part, and work that is due stays due.
    pub fn due_at(&self, settings: &MessageSettings, now: Timestamp) -> Option<Timestamp> {
        let after =
            |time: Timestamp, wait: std::time::Duration| time.checked_add(wait).unwrap_or(Timestamp::MAX);
        let latest = after(self.with_purpose(Purpose::Work).next()?.0, settings.max_wait.0);
        let mut due = latest;
        for (time, entry) in self.with_purpose(Purpose::Work) {
            if entry.detail.is_from_person() {
                return Some(due.min(*time).min(now));
            } else if *time < due {
                due = after(*time, settings.gather.0).min(latest);
            }
        }
        // Its sender's clock was ahead. How long it has waited can't be told, so it waits no more.
        Some(if due > after(now, settings.max_wait.0) { now } else { due })
    }

    /// Each purpose has its own limit, so that reports can't block a request.
    pub fn require_room(&self, settings: &MessageSettings, to: &str, purpose: Purpose) -> Result<()> {
        let limit = if purpose == Purpose::Work { settings.max_work } else { settings.max_reference };
        if self.with_purpose(purpose).count() < limit {
            return Ok(());
        }
        Err(Error::refused("INBOX_FULL", format!("{to} has {limit} unhandled {purpose} messages, which is the limit"))
            .hint(format!("Wait until some are handled, or keep this in a note or a task's log. The limit is messages.max_{purpose} in galpi.toml.")))
    }
}
