//! The messages' home: the one worktree whose messages and runs all the others use.

use std::sync::Arc;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;

use super::{FullMessage, Mailbox, NextRun, next_run, runs};
use crate::Result;
use crate::index::{Entry, Index};
use crate::record::{Actor, ActorName, Message};
use crate::store::Layout;
use crate::store::message_settings::AgentSettings;

pub struct Mail<'a> {
    pub layout: &'a Arc<Layout>,
    pub index: &'a Index,
    pub zone: TimeZone,
    /// The ids of messages that count as handled, though their files don't say so yet.
    pub acknowledged: Vec<String>,
}

impl Mail<'_> {
    pub fn mailbox(&self, recipient: &ActorName) -> Result<Mailbox> {
        let mut mailbox = Mailbox::of(self.index, recipient, &self.zone)?;
        mailbox.waiting.retain(|(_, message)| !self.acknowledged.iter().any(|id| id == message.id()));
        Ok(mailbox)
    }

    pub fn read(&self, message: &Entry<Message>) -> Result<FullMessage> {
        FullMessage::read(self.layout, message, &self.zone)
    }

    /// When the agent `name` is to be run next. With `forgives`, earlier failures don't delay it.
    pub fn next_run(
        &self,
        name: &str,
        agent: &AgentSettings,
        now: &ZonedDateTime,
        forgives: bool,
    ) -> Result<NextRun> {
        let mailbox = self.mailbox(Actor::agent(name).name())?;
        Ok(next_run(&self.layout.settings, agent, &mailbox, runs::of_agent(self.layout, name), now, forgives))
    }
}
