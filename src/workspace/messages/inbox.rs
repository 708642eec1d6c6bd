//! Reading messages, and marking them handled.

use std::time::{Duration, Instant};

use clap::Args;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::outbox::{self, Deed};
use crate::briefing::Item;
use crate::hint::{call, hint};
use crate::inbox::FullMessage;
use crate::index::Entry;
use crate::record::message::{Message, Purpose};
use crate::record::time::rfc3339;
use crate::record::{ActorName, Kind, Ref};
use crate::search::Topic;
use crate::watch::FolderWatch;
use crate::workspace::summary::Heard;
use crate::workspace::{Page, Reader, Session};
use crate::{Error, Result, Workspace};

/// A page of an inbox stops at about this much text, unless all of it was asked for.
const MAX_LISTED_BYTES: usize = 64 << 10;
const MAX_ANSWERS: usize = 20;
const ANSWER_BYTES: usize = 3000;

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct InboxRequest {
    /// Look at someone else's inbox
    #[arg(long = "for", value_name = "NAME")]
    #[serde(skip)]
    pub of: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inbox {
    /// The oldest first. If not all fit, work is chosen before reference.
    pub messages: Vec<FullMessage>,
    pub total: usize,
    /// For an agent: what people have written on its tasks. Each is given once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answers: Vec<Item>,
    pub due: bool,
    /// `None` while only reference waits.
    pub due_at: Option<String>,
    #[serde(skip)]
    pub due_in: Option<Duration>,
}

impl InboxRequest {
    /// The unhandled messages.
    pub fn run(&self, reader: &Reader<'_>, page: Page) -> Result<Inbox> {
        self.read_at(reader, page, reader.workspace.now().timestamp())
    }

    /// The same, and the answers that the caller hasn't heard.
    pub fn receive(&self, reader: &Reader<'_>, page: Page) -> Result<Inbox> {
        self.with_answers(reader, self.run(reader, page)?)
    }

    fn with_answers(&self, reader: &Reader<'_>, inbox: Inbox) -> Result<Inbox> {
        if self.of.is_some() || !reader.workspace.is_agent() {
            return Ok(inbox);
        }
        let answers: Vec<Item> = reader
            .new_answers()?
            .iter()
            .take(MAX_ANSWERS)
            .map(|item| item.cut(ANSWER_BYTES, &Topic::default()))
            .collect();
        Heard::told(reader, &answers);
        let heard = Heard::answers(reader);
        inbox
            .messages
            .iter()
            .filter(|message| !message.from.is_agent())
            .for_each(|message| _ = heard.add(&Item::key_of_id(&message.id)));
        Ok(Inbox { answers, ..inbox })
    }

    /// Sleeps until an answer has come, work is due or the time is up, and gives the inbox as it is then.
    pub fn wait(&self, workspace: &Workspace, timeout: Duration, page: Page) -> Result<Inbox> {
        // Counted from the start, so that time passes under a fixed clock too.
        let (fixed, clock) = (workspace.options.fixed_time()?, Instant::now());
        let mut folder = FolderWatch::new()?;
        loop {
            let reader = workspace.read();
            let layout = reader.mail()?.layout;
            folder.watch(&layout.absolute(layout.home(Kind::Message)));
            let now = fixed
                .map_or_else(Timestamp::now, |began| began.checked_add(clock.elapsed()).unwrap_or(began));
            if workspace.is_agent() {
                folder.watch(&reader.layout.absolute(reader.layout.home(Kind::Task)));
            }
            workspace.outboxes().iter().for_each(|(_, outbox)| folder.watch(outbox));
            // What this delivers ends the sleep below at once.
            workspace.deliver_mail();
            let inbox = self.with_answers(&reader, self.read_at(&reader, page, now)?)?;
            let left = timeout.saturating_sub(clock.elapsed());
            if inbox.due || !inbox.answers.is_empty() || left.is_zero() {
                return Ok(inbox);
            }
            folder.sleep(inbox.due_in.map_or(left, |due_in| due_in.min(left)));
        }
    }

    fn read_at(&self, reader: &Reader<'_>, page: Page, now: Timestamp) -> Result<Inbox> {
        let mail = reader.mail()?;
        let recipient =
            self.of.as_ref().map_or_else(|| reader.workspace.caller().name().clone(), ActorName::new);
        let mailbox = mail.mailbox(&recipient)?;
        let mut places: Vec<usize> = (0..mailbox.waiting.len()).collect();
        places.sort_by_key(|at| mailbox.waiting[*at].1.detail.purpose == Purpose::Reference);
        let (mut shown, mut bytes) = (Vec::new(), 0);
        for at in page.of(places) {
            let message = mail.read(&mailbox.waiting[at].1)?;
            bytes += message.body.len();
            if bytes > MAX_LISTED_BYTES && page.limit > 0 && !shown.is_empty() {
                break;
            }
            shown.push((at, message));
        }
        shown.sort_by_key(|(at, _)| *at);
        let due_at = mailbox.due_at(&mail.layout.settings.messages, now);
        Ok(Inbox {
            messages: shown.into_iter().map(|(_, message)| message).collect(),
            total: mailbox.waiting.len(),
            answers: Vec::new(),
            due: due_at.is_some_and(|due| due <= now),
            due_at: due_at.map(|due| due.to_zoned_datetime(mail.zone).strftime("%FT%T%.f%:z").to_string()),
            due_in: due_at.map(|due| due.duration_since(now).try_into().unwrap_or_default()),
        })
    }
}

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct Ack {
    /// The messages
    #[arg(required = true, value_name = "ID")]
    #[serde(default)]
    pub ack: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Acknowledged {
    pub handled: Vec<Ref>,
    /// How many messages still wait for the caller.
    pub remaining: usize,
}

impl Ack {
    /// Marks messages as handled, all of them or none. An agent marks only its own.
    pub fn run(&self, workspace: &Workspace) -> Result<Acknowledged> {
        match self.mark(workspace) {
            Err(error) if outbox::stands_in(workspace, &error) => self.put_in_outbox(workspace),
            result => result,
        }
    }

    fn put_in_outbox(&self, workspace: &Workspace) -> Result<Acknowledged> {
        let handled: Vec<Ref> =
            self.find(&workspace.write_mail()?)?.iter().map(|message| message.to_ref()).collect();
        outbox::put(workspace, Deed::Ack(handled.iter().map(|message| message.id.clone()).collect()))?;
        let remaining = workspace.read().mail()?.mailbox(workspace.caller().name())?.waiting.len();
        Ok(Acknowledged { handled, remaining })
    }

    pub(super) fn mark(&self, workspace: &Workspace) -> Result<Acknowledged> {
        let session = workspace.write_mail()?;
        let handled = self
            .find(&session)?
            .iter()
            .map(|message| mark_handled(&session, message))
            .collect::<Result<_>>()?;
        let remaining = session.reader.mail()?.mailbox(workspace.caller().name())?.waiting.len();
        Ok(Acknowledged { handled, remaining })
    }

    fn find(&self, session: &Session<'_>) -> Result<Vec<Entry<Message>>> {
        let workspace = session.reader.workspace;
        let messages: Vec<Entry<Message>> =
            self.ack.iter().map(|name| session.reader.find(name)).collect::<Result<_>>()?;
        for message in messages.iter().filter(|_| workspace.is_agent()) {
            let to = message.detail.to.as_ref();
            if !to.is_some_and(|to| workspace.caller().is(to)) {
                let whose = format!("{} is for {}", message.id(), to.map_or("nobody", |to| to));
                let hint = hint!("An agent marks only its own messages; `{}` lists them.", call!("inbox"));
                return Err(Error::refused("NOT_YOURS", whose).hint(hint));
            }
        }
        Ok(messages)
    }
}

pub fn mark_handled(session: &Session<'_>, message: &Entry<Message>) -> Result<Ref> {
    let now = rfc3339(&session.reader.workspace.now());
    let handled = session.update(message, |draft| {
        if draft.before.detail.is_handled { Ok(()) } else { draft.set("handled", &now) }
    })?;
    Ok(handled.to_ref())
}
