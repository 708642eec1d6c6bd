//! Everyone's messages, handled or not, in whole threads.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::inbox::{FullMessage, Mail};
use crate::index::{Entry, Index, OnlyKind, Role};
use crate::record::{Actor, ActorName, Kind, Message, Relation};
use crate::workspace::{Page, Reader};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Whose {
    #[default]
    Everyone,
    /// The threads with a message from or to the caller.
    Mine,
    /// Those with a message that the caller hasn't handled.
    Waiting,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Thread {
    /// The first message, then the replies from the oldest.
    pub messages: Vec<FullMessage>,
    /// The ids of those that wait for the caller.
    pub waiting: Vec<String>,
    /// The message that a reply of the caller's would answer, and whom it would go to.
    pub reply_to: String,
    pub recipient: ActorName,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Conversations {
    /// The one with the latest message first.
    pub threads: Vec<Thread>,
    pub has_more: bool,
    /// Those in the settings, and those that sent one of these messages.
    pub agents: BTreeSet<String>,
}

/// `page` counts threads.
pub fn conversations(reader: &Reader<'_>, whose: Whose, page: Page) -> Result<Conversations> {
    let (mail, caller) = (reader.mail()?, reader.workspace.caller());
    let (end, mut looked_at) = (page.range().end, page.range().end.saturating_mul(4));
    let found = loop {
        let latest = latest_messages(mail.index, whose, caller, looked_at)?;
        let is_all = latest.len() < looked_at;
        let found = first_threads(mail.index, latest, end.saturating_add(1))?;
        if is_all || found.len() > end {
            break found;
        }
        looked_at = looked_at.saturating_mul(8);
    };
    let has_more = found.len() > end;
    let mut threads: Vec<Thread> =
        page.of(found).map(|entries| read_thread(&mail, caller, &entries)).collect::<Result<_>>()?;
    threads.sort_by_key(|thread| Reverse(thread.messages.iter().map(|message| message.time).max()));
    let senders = threads.iter().flat_map(|thread| &thread.messages).map(|message| &message.from);
    let senders = senders.filter(|from| from.is_agent()).map(|from| from.bare().to_owned());
    let agents = mail.layout.settings.agents.keys().cloned().chain(senders).collect();
    Ok(Conversations { threads, has_more, agents })
}

fn latest_messages(index: &Index, whose: Whose, caller: &Actor, limit: usize) -> Result<Vec<Entry<Message>>> {
    let role = match whose {
        Whose::Everyone => return Ok(index.recent(Kind::Message, limit)?.only()),
        Whose::Mine => Role::Actor,
        Whose::Waiting => Role::Recipient,
    };
    Ok(index.recent_with_name(Kind::Message, role, &caller.name().key(), limit)?.only())
}

/// The threads of `messages`, each with its first message first.
fn first_threads(
    index: &Index,
    messages: Vec<Entry<Message>>,
    most: usize,
) -> Result<Vec<Vec<Entry<Message>>>> {
    let (mut threads, mut taken) = (Vec::new(), foldhash::HashSet::default());
    for message in messages {
        if threads.len() == most {
            break;
        }
        if taken.contains(&message.key) {
            continue;
        }
        let mut thread = vec![first_message(index, message)?];
        taken.insert(thread[0].key);
        for at in 0.. {
            let Some(message) = thread.get(at) else { break };
            let replies = index.pointing_at::<Message>(Relation::ReplyTo, message)?;
            thread.extend(replies.into_iter().filter(|reply| taken.insert(reply.key)));
        }
        threads.push(thread);
    }
    Ok(threads)
}

fn first_message(index: &Index, mut message: Entry<Message>) -> Result<Entry<Message>> {
    // Hand-written replies can go round in a circle.
    let mut passed = foldhash::HashSet::default();
    while let Some(id) = message.detail.reply_to.as_ref().filter(|_| passed.insert(message.key))
        && let Some(earlier) = index.referenced(id)?
    {
        message = earlier;
    }
    Ok(message)
}

fn read_thread(mail: &Mail<'_>, caller: &Actor, entries: &[Entry<Message>]) -> Result<Thread> {
    let mut messages: Vec<FullMessage> =
        entries.iter().map(|entry| mail.read(entry)).collect::<Result<_>>()?;
    messages[1..].sort_by_key(|message| message.time);
    let waiting = messages.iter().filter(|message| !message.handled && caller.is(&message.to));
    // What others say to each other doesn't change whom the caller is talking with.
    let is_own = |message: &&FullMessage| caller.is(&message.to) || caller.is(&message.from);
    let answered = messages.iter().rfind(is_own).unwrap_or(&messages[0]);
    Ok(Thread {
        waiting: waiting.map(|message| message.id.to_string()).collect(),
        reply_to: answered.id.to_string(),
        recipient: if caller.is(&answered.from) { answered.to.clone() } else { answered.from.clone() },
        messages,
    })
}
