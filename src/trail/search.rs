//! Finding what was asked and answered in earlier sessions.

use std::ops::Range;

use jiff::Timestamp;
use serde::Serialize;

use super::{Session, What};
use crate::briefing::excerpt;
use crate::search::Topic;

#[derive(Debug, Clone, Serialize)]
pub struct Turn {
    /// The session's.
    pub id: String,
    pub kind: &'static str,
    pub client: String,
    pub time: Timestamp,
    /// The request.
    pub title: String,
    /// The agent's last words on it.
    pub snippet: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Turns {
    pub hits: Vec<Turn>,
    pub total: usize,
}

fn turns_of(session: &Session) -> Vec<Turn> {
    let mut turns: Vec<Turn> = Vec::new();
    for event in &session.events {
        let new = |title: &str, snippet: &str| Turn {
            id: session.id.clone(),
            kind: "session",
            client: session.client.clone(),
            time: event.time,
            title: title.to_owned(),
            snippet: snippet.to_owned(),
        };
        match (&event.what, turns.last_mut()) {
            (What::Request { text }, _) => turns.push(new(text, "")),
            (What::Words { text }, Some(turn)) => turn.snippet += &format!("{text}\n\n"),
            (What::Words { text }, None) => turns.push(new("", text)),
            _ => {}
        }
    }
    turns
}

/// Those with the most and the rarest of the query's words first, then the latest. With no words, all.
pub fn search(
    sessions: &[Session],
    query: &str,
    is_wanted: impl Fn(Timestamp) -> bool,
    page: Range<usize>,
) -> Turns {
    let topic = Topic::of(query);
    let turns = sessions.iter().flat_map(turns_of).filter(|turn| is_wanted(turn.time));
    let mut found: Vec<(Vec<usize>, Turn)> =
        turns.map(|turn| (topic.words_in(&format!("{}\n{}", turn.title, turn.snippet)), turn)).collect();
    let (all, mut holding) = (found.len() as f32, foldhash::HashMap::<usize, f32>::default());
    found.iter().flat_map(|(words, _)| words).for_each(|word| *holding.entry(*word).or_default() += 1.0);
    found.retain(|(words, _)| !words.is_empty() || query.trim().is_empty());
    let score = |words: &[usize]| words.iter().map(|word| (1.0 + all / holding[word]).ln()).sum::<f32>();
    found.sort_by(|a, b| score(&b.0).total_cmp(&score(&a.0)).then(b.1.time.cmp(&a.1.time)));
    let total = found.len();
    let short = |(_, turn): (_, Turn)| Turn {
        title: excerpt(&turn.title, 240, &topic),
        snippet: excerpt(&turn.snippet, 400, &topic),
        ..turn
    };
    Turns { hits: found.into_iter().take(page.end).skip(page.start).map(short).collect(), total }
}
