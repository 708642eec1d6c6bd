//! Messages gathered into conversations.

use serde::Serialize;

use super::FullMessage;
use crate::record::MessageId;

#[derive(Debug, Clone, Serialize)]
pub struct Thread {
    /// The message that began it, which may be older than those that were read.
    pub root: MessageId,
    /// The first message, then the replies from the oldest.
    pub messages: Vec<FullMessage>,
}

/// `messages` and the threads are both the latest first.
pub fn threads(messages: Vec<FullMessage>) -> Vec<Thread> {
    let answered: foldhash::HashMap<&str, &str> = messages
        .iter()
        .filter_map(|message| Some((message.id.as_str(), message.reply_to.as_deref()?)))
        .collect();
    // Hand-written replies can go round in a circle.
    let root_of = |message: &FullMessage| {
        let earlier = std::iter::successors(Some(message.id.as_str()), |id| answered.get(id).copied());
        MessageId::new(earlier.take(messages.len() + 1).last().unwrap_or_default())
    };
    let roots: Vec<MessageId> = messages.iter().map(root_of).collect();
    let mut threads: Vec<Thread> = Vec::new();
    for (message, root) in messages.into_iter().zip(roots) {
        match threads.iter_mut().find(|thread| thread.root == root) {
            Some(thread) => thread.messages.push(message),
            None => threads.push(Thread { root, messages: vec![message] }),
        }
    }
    for Thread { root, messages } in &mut threads {
        messages.reverse();
        messages.sort_by_key(|message| message.id != *root);
    }
    threads
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replies_join_their_thread_even_when_its_start_is_not_among_them() {
        let message = |(id, reply_to): (&str, Option<&str>)| FullMessage {
            id: MessageId::new(id),
            reply_to: reply_to.map(str::to_owned),
            ..FullMessage::default()
        };
        let latest_first =
            [("e", Some("x")), ("d", Some("b")), ("c", Some("x")), ("a", None), ("b", Some("a"))];
        let ids =
            |thread: Thread| thread.messages.iter().map(|message| message.id.as_str()).collect::<String>();
        assert_eq!(
            Vec::from_iter(threads(latest_first.map(message).into()).into_iter().map(ids)),
            ["ce", "abd"]
        );
    }
}
