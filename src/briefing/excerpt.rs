//! Making a text short by leaving out whole sentences, and not its end.

use crate::record::text::{clip, one_line};
use crate::search::{Topic, sentences};

/// Of a longer text, only this much is looked at.
const MAX_READ: usize = 16 << 10;
const GAP: &str = "…";

/// What a sentence is worth for standing under such a heading, and for saying so itself.
const UNDER_BINDING_HEADING: usize = 40;
const BINDS: usize = 20;
/// Signs that a sentence, or what is under a heading, binds the work.
const BINDING: [&str; 39] = [
    "limit",
    "by default",
    "should",
    "cannot",
    "stuck",
    "이하",
    "까지",
    "must",
    "never",
    "always",
    "only ",
    "not ",
    "n't ",
    "no ",
    "without",
    "avoid",
    "at most",
    "at least",
    "keep ",
    "requir",
    "constraint",
    "rule",
    "non-goal",
    "out of scope",
    "decid",
    "decision",
    "반드시",
    "금지",
    "않",
    "말 것",
    "마라",
    "안 된",
    "안 됨",
    "해야",
    "유지",
    "제약",
    "규칙",
    "조건",
    "결정",
];

struct Sentence {
    text: String,
    worth: usize,
}

pub fn binds(text: &str) -> bool {
    let lower = text.to_lowercase();
    let starts_word = |(at, sign): (usize, &str)| {
        !sign.is_ascii() || sign == "n't " || !lower[..at].ends_with(char::is_alphabetic)
    };
    BINDING.iter().any(|sign| lower.match_indices(sign).any(starts_word))
}

/// Paragraphs and list items, each on one line, with the heading or the lead-in above it.
fn blocks(text: &str) -> Vec<String> {
    let (mut blocks, mut is_open) = (Vec::<String>::new(), false);
    for line in text.lines().map(str::trim) {
        let is_markup =
            line.starts_with("```") || line.starts_with("<!--") || line.chars().all(|c| "-=| ".contains(c));
        let heading = line
            .strip_prefix('#')
            .map(|rest| rest.trim_start_matches('#'))
            .filter(|rest| rest.starts_with(' '));
        let is_item =
            line.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['-', '*', '+', '.', '|']);
        match (heading, blocks.last_mut()) {
            _ if is_markup => {}
            (Some(heading), _) => blocks.push(format!("{}:", heading.trim().trim_end_matches(':'))),
            (None, Some(last)) if is_open && !is_item => *last += &format!(" {line}"),
            (None, _) => blocks.push(line.to_owned()),
        }
        is_open = !is_markup && heading.is_none();
    }
    blocks
}

fn weighed(blocks: &[String], topic: &Topic) -> Vec<Sentence> {
    let (mut all, mut lead_in) = (Vec::<Sentence>::new(), "");
    for block in blocks {
        if block.ends_with(':') && block.len() < 60 {
            lead_in = block;
            continue;
        }
        for (at, sentence) in sentences(block).enumerate() {
            let worth = BINDS * usize::from(binds(sentence))
                + UNDER_BINDING_HEADING * usize::from(binds(lead_in))
                + (BINDS - 1) * usize::from(all.is_empty())
                + 2 * topic.shared_with(sentence).min(5);
            // "- Touching the API" means the opposite without its "Out of scope:".
            let is_led =
                at == 0 && binds(lead_in) && !all.iter().any(|earlier| earlier.text.starts_with(lead_in));
            all.push(Sentence {
                text: if is_led { format!("{lead_in} {sentence}") } else { sentence.to_owned() },
                worth: worth + 2 * UNDER_BINDING_HEADING * usize::from(is_led),
            });
        }
    }
    all
}

/// The room in which an excerpt has the opening and every sentence that binds.
pub fn binding_bytes(text: &str) -> usize {
    let all = weighed(&blocks(&text[..text.floor_char_boundary(MAX_READ)]), &Topic::default());
    all.iter().filter(|one| one.worth > 0).map(|one| one.text.len() + GAP.len() + 2).sum::<usize>()
        + GAP.len()
        + 1
}

/// `text` on one line of at most `bytes`: its opening, what binds, and what bears on `topic`.
pub fn excerpt(text: &str, bytes: usize, topic: &Topic) -> String {
    let blocks = blocks(&text[..text.floor_char_boundary(MAX_READ)]);
    let whole = one_line(&blocks.join(" "));
    if whole.len() <= bytes {
        return whole;
    }
    let all = weighed(&blocks, topic);
    let mut by_worth = Vec::from_iter(0..all.len());
    by_worth.sort_by_key(|at| std::cmp::Reverse(all[*at].worth));
    let (mut room, mut is_kept) = (bytes.saturating_sub(GAP.len() + 1), vec![false; all.len()]);
    for &at in &by_worth {
        match room.checked_sub(all[at].text.len() + GAP.len() + 2) {
            Some(left) => (room, is_kept[at]) = (left, true),
            None if at == by_worth[0] => return clip(&one_line(&all[at].text), bytes).into_owned(),
            None => {}
        }
    }
    let mut parts: Vec<&str> =
        all.iter().zip(is_kept).map(|(one, is_kept)| if is_kept { &one.text } else { GAP }).collect();
    parts.dedup_by(|later, earlier| *later == GAP && *earlier == GAP);
    one_line(&parts.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_binds_and_what_bears_on_the_topic_outlast_the_rest() {
        let filler = "This tells the long story of how we came here. ".repeat(30);
        let text = format!(
            "Add paging. {filler}Cursors are opaque. {filler}\n\n## Out of scope\n\n- Sorting\n- Export\n"
        );
        let short = excerpt(&text, 110, &Topic::of("encode the cursor"));
        assert_eq!(short, "Add paging. … Cursors are opaque. … Out of scope: - Sorting - Export");
    }

    #[test]
    fn it_never_outgrows_its_room() {
        let text = "가나다 라마. 바사아 자차카 타파하! One two three. e.g. four.\n- five\n## Six\n".repeat(9);
        for bytes in 4..400 {
            assert!(excerpt(&text, bytes, &Topic::default()).len() <= bytes, "{bytes}");
        }
    }
}
