//! Where a task was found for what was decided there, the decision is the passage, and not the
//! proposal with its other options.

use super::Topic;
use crate::index::SearchableText;
use crate::index::analyzer::units;
use crate::record::task_body::{LogEntry, TaskBody};
use crate::record::voices::question_before;

const ASKING: [&str; 12] = [
    "decid", "decision", "agree", "approv", "chose", "settle", "결정", "정했", "정한", "합의", "승인", "기로",
];

pub fn asks_for_decision(query: &str) -> bool {
    let lower = query.to_lowercase();
    ASKING.iter().any(|word| lower.contains(word))
}

/// The place in `log` of what a person said about `topic`, or else of the latest verdict.
pub fn deciding_entry(log: &[LogEntry], topic: &Topic) -> Option<usize> {
    // A proposal that was sent back has been settled by a later verdict, if there is one.
    let last_verdict = log.iter().rposition(LogEntry::is_verdict);
    let stands = |at: &usize| log[*at].is_decision() && (!log[*at].is_verdict() || Some(*at) == last_verdict);
    let scored = (0..log.len()).filter(stands).map(|at| {
        (
            topic.shared_with(&format!("{}\n{}", question_before(log, at).unwrap_or_default(), log[at].text)),
            at,
        )
    });
    scored.filter(|(shared, _)| *shared > 0).max().map(|(_, at)| at).or(last_verdict)
}

/// Where in the body the deciding entry's signature starts, if `query` asks for it or has matched a proposal.
pub(super) fn passage(text: &SearchableText, query: &str, matched: Option<u32>) -> Option<usize> {
    let (body, log) = (text.body(), TaskBody::new(text.body()).log());
    let [above, section, _] = TaskBody::new(body).sections();
    let mut from = above.len();
    let mut start_of = |entry: &LogEntry| {
        let first_line = entry.text.lines().next().unwrap_or_default();
        let start = from + body[from..above.len() + section.len()].find(first_line)?;
        from = start + first_line.len();
        let line_start = body[..start].rfind('\n').map_or(0, |end| end + 1);
        let signature = entry.author.as_ref().and_then(|author| body[line_start..start].find(&**author));
        Some(signature.map_or(start, |at| line_start + at))
    };
    let starts: Vec<usize> = log.iter().map(&mut start_of).collect::<Option<_>>()?;
    let matched = matched.and_then(|position| units(body).nth(position as usize)).map(|unit| unit.span.start);
    let entry = matched.and_then(|matched| starts.iter().rposition(|start| *start <= matched));
    let is_wanted = asks_for_decision(query) || entry.is_some_and(|at| log[at].is_kind("proposed"));
    deciding_entry(&log, &Topic::of(query)).filter(|_| is_wanted).map(|at| starts[at])
}
