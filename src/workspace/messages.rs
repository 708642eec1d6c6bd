//! Sending messages, reading them, and marking them handled.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Serialize;

use super::session::{Blank, Changed, Session};
use super::tasks::required_text;
use super::{Options, Page, Workspace};
use crate::inbox::{Letter, Mailbox};
use crate::index::{Entry, Role};
use crate::record::actor::bare_name;
use crate::record::message::{Message, Purpose};
use crate::record::name::{fold, random_id};
use crate::record::text::{clip, count, one_line};
use crate::record::time::rfc3339;
use crate::record::yaml::Node;
use crate::record::{Document, Kind, Ref};
use crate::store::SETTINGS_FILE;
use crate::watch::Doorbell;
use crate::{Error, Result};

/// A page of an inbox stops at about this much text, unless all of it was asked for.
const MAX_LISTED_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, Default)]
pub struct NewMessage {
    pub to: String,
    pub text: String,
    pub purpose: Purpose,
    pub task: Option<String>,
    pub reply_to: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sent {
    #[serde(flatten)]
    pub changed: Changed,
    pub to: String,
    pub purpose: Purpose,
    pub is_new_recipient: bool,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Inbox {
    /// The oldest first. If not all fit, work is chosen before reference.
    pub messages: Vec<Letter>,
    pub total: usize,
    pub due: bool,
    /// `None` while only reference waits.
    pub due_at: Option<String>,
    #[serde(skip)]
    pub due_in: Option<Duration>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Acknowledged {
    pub handled: Vec<Ref>,
    /// How many messages still wait for the caller.
    pub remaining: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct Letters {
    pub messages: Vec<Letter>,
    pub total: usize,
}

impl Workspace {
    /// The workspace that holds the messages and the runs. For a linked git worktree that is the
    /// main one, so that mail reaches across worktrees.
    pub(super) fn post_office(&self) -> Result<&Workspace> {
        if self.post_office.get().is_none() {
            let main =
                self.repository().and_then(|repository| repository.in_main_worktree(&self.layout.root));
            let open = |folder| {
                Workspace::open(Options { folder, ..self.options.clone() })
                    .map(|main| Box::new(Workspace { agent: self.agent.clone(), ..main }))
            };
            let _ = self
                .post_office
                .set(main.filter(|root| root.join(SETTINGS_FILE).is_file()).map(open).transpose()?);
        }
        Ok(self.post_office.get().and_then(Option::as_deref).unwrap_or(self))
    }

    pub fn send(&self, new: &NewMessage) -> Result<Sent> {
        required_text(&new.text, "a message")?;
        let (office, to) = (self.post_office()?, one_line(&new.to));
        let limits = &office.layout.settings.messages;
        if !bare_name(&to).contains(char::is_alphanumeric) {
            return Err(
                Error::invalid("a message needs a recipient").hint("Give the name of an agent or a person.")
            );
        } else if new.text.len() > limits.max_bytes {
            return Err(Error::refused(
                "TOO_LARGE",
                format!("the message has {} bytes, and the limit is {}", new.text.len(), limits.max_bytes),
            )
            .hint(
                "Put the text in a note, and send its id. The limit is messages.max_bytes in galpi.toml.",
            ));
        }
        self.read();
        let task = new.task.as_ref().map(|name| self.find(&[Kind::Task], name)).transpose()?;
        let session = office.write()?;
        let earlier = new.reply_to.as_ref().map(|name| office.find(&[Kind::Message], name)).transpose()?;
        if self.is_agent() {
            Mailbox::named(&office.index, &to, self.now().time_zone())?.require_room(
                limits,
                &to,
                new.purpose,
            )?;
        }
        let is_new_recipient = !office.knows(&to)? && !self.caller().is(&to) && !self.knows(&to)?;
        let blank = Blank {
            kind: Kind::Message,
            id: random_id(Kind::Message),
            title: clip(&one_line(&new.text), 80).into_owned(),
        };
        let id_of = |entry: &Option<Entry>| entry.as_ref().map_or(Node::Null, |entry| entry.id().into());
        // The wait is counted in seconds, so the time is kept to the millisecond.
        let created = self
            .now()
            .strftime(if self.now().subsec_nanosecond() == 0 { "%FT%T%:z" } else { "%FT%T%.3f%:z" })
            .to_string();
        let entries = [
            ("id", Node::from(&blank.id)),
            ("from", self.caller().to_string().into()),
            ("to", (&to).into()),
            ("purpose", new.purpose.to_string().into()),
            ("task", id_of(&task)),
            ("reply_to", id_of(&earlier)),
            ("created", created.into()),
        ];
        let document = Document::compose(&entries, "")
            .and_then(|mut document| document.set_body(&Message::body_for(&new.text)).map(|()| document));
        let document = document.map_err(|problem| {
            Error::invalid(format!("the message can't be stored: {}", problem.message))
                .hint("Nothing was sent.")
        })?;
        let message = session.create(&blank, &document)?;
        let remarks = is_new_recipient.then(|| format!("Nobody called `{to}` has been seen here before. Check the spelling; the message waits for that name."));
        Ok(Sent {
            changed: Changed { remarks: remarks.into_iter().collect(), ..Changed::new(&message, "sent") },
            to,
            purpose: new.purpose,
            is_new_recipient,
        })
    }

    fn knows(&self, name: &str) -> Result<bool> {
        let name = fold(bare_name(name));
        let has_signed = |kind: Kind| self.index.has_name(kind, Role::Actor, &name);
        Ok(self.layout.settings.agents.keys().any(|agent| fold(agent) == name)
            || has_signed(Kind::Message)?
            || has_signed(Kind::Task)?
            || has_signed(Kind::Note)?)
    }

    pub(super) fn mailbox(&self, of: Option<&str>) -> Result<Mailbox> {
        let (index, zone) = (self.post_office()?.read(), self.options.environment.zone());
        of.map_or_else(|| Mailbox::of(index, self.caller(), &zone), |name| Mailbox::named(index, name, &zone))
    }

    /// The unhandled messages of the caller, or of whoever is called `of`.
    pub fn inbox(&self, of: Option<&str>, page: Page) -> Result<Inbox> {
        self.inbox_at(of, page, self.now().timestamp())
    }

    fn inbox_at(&self, of: Option<&str>, page: Page, now: Timestamp) -> Result<Inbox> {
        let (mailbox, layout, zone) =
            (self.mailbox(of)?, &self.post_office()?.layout, self.options.environment.zone());
        let mut places: Vec<usize> = (0..mailbox.waiting.len()).collect();
        places.sort_by_key(|at| mailbox.waiting[*at].1.message().purpose == Purpose::Reference);
        let (mut letters, mut bytes) = (Vec::new(), 0);
        for at in page.of(places) {
            let letter = Letter::read(layout, &mailbox.waiting[at].1, &zone)?;
            bytes += letter.body.len();
            if bytes > MAX_LISTED_BYTES && page.limit > 0 && !letters.is_empty() {
                break;
            }
            letters.push((at, letter));
        }
        letters.sort_by_key(|(at, _)| *at);
        let due_at = mailbox.due_at(&layout.settings.messages, now);
        Ok(Inbox {
            messages: letters.into_iter().map(|(_, letter)| letter).collect(),
            total: mailbox.waiting.len(),
            due: due_at.is_some_and(|due| due <= now),
            due_at: due_at.map(|due| due.to_zoned_datetime(zone).strftime("%FT%T%.f%:z").to_string()),
            due_in: due_at.map(|due| due.duration_since(now).try_into().unwrap_or_default()),
        })
    }

    /// Sleeps until work is due or the time is up, and gives the inbox as it is then.
    pub fn wait_for_work(&self, of: Option<&str>, timeout: Duration, page: Page) -> Result<Inbox> {
        // Counted from the start, so that time passes under a fixed clock too.
        let (began, clock) = (self.now().timestamp(), Instant::now());
        let layout = &self.post_office()?.layout;
        let mut doorbell = Doorbell::new()?;
        loop {
            doorbell.arm(&layout.absolute(layout.home(Kind::Message)));
            let now = self
                .options
                .fixed_time()?
                .map_or_else(Timestamp::now, |_| began.checked_add(clock.elapsed()).unwrap_or(began));
            let inbox = self.inbox_at(of, page, now)?;
            let left = timeout.saturating_sub(clock.elapsed());
            if inbox.due || left.is_zero() {
                return Ok(inbox);
            }
            doorbell.sleep(inbox.due_in.map_or(left, |due_in| due_in.min(left)));
        }
    }

    /// Marks messages as handled, all of them or none. An agent marks only its own.
    pub fn acknowledge(&self, names: &[String]) -> Result<Acknowledged> {
        let office = self.post_office()?;
        let session = office.write()?;
        let messages: Vec<Entry> =
            names.iter().map(|name| office.find(&[Kind::Message], name)).collect::<Result<_>>()?;
        if let Some(other) = messages.iter().find(|entry| {
            self.is_agent() && !entry.message().to.as_ref().is_some_and(|to| self.caller().is(to))
        }) {
            return Err(Error::refused(
                "NOT_YOURS",
                format!("{} is for {}", other.id(), other.message().to.as_deref().unwrap_or("nobody")),
            )
            .hint("An agent marks only its own messages; `galpi inbox` lists them."));
        }
        let handled = messages.iter().map(|message| session.mark_handled(message)).collect::<Result<_>>()?;
        Ok(Acknowledged {
            handled,
            remaining: Mailbox::of(&office.index, self.caller(), self.now().time_zone())?.waiting.len(),
        })
    }

    /// Everyone's messages, handled or not, the latest first.
    pub fn messages(&self, page: Page) -> Result<Letters> {
        let (office, zone) = (self.post_office()?, self.options.environment.zone());
        let latest = office.read().recent(Kind::Message, page.range().end)?;
        let mut messages: Vec<Letter> = page
            .of(&latest)
            .map(|entry| Letter::read(&office.layout, entry, &zone))
            .collect::<Result<_>>()?;
        messages.sort_by_key(|letter| std::cmp::Reverse(letter.time));
        Ok(Letters { messages, total: office.index.count(Kind::Message)? })
    }
}

impl Session<'_> {
    pub fn mark_handled(&self, message: &Entry) -> Result<Ref> {
        let now = rfc3339(&self.now());
        Ok(self
            .update(message, |draft| {
                if draft.before.message().is_handled { Ok(()) } else { draft.set("handled", &now) }
            })?
            .to_ref())
    }
}

impl Acknowledged {
    pub fn summary(&self) -> String {
        format!("Handled {}. {} still waiting.", count(self.handled.len(), "message"), self.remaining)
    }
}
