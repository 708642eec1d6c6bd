//! What looks like a task's criterion, check or dependency, and stands where it isn't read as one.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::boxes::{self, State};
use super::fields::Fields;
use super::front_matter::{fences, key_lines};
use super::markdown::{after_comments, code_blocks, unclosed_block};
use super::task_body::TaskBody;
use super::text::{line_at, lines_with_offsets};
use super::{Kind, Problem, synonyms, toml_front};

pub const HIDDEN_GATE: &str = "HIDDEN_GATE";

/// The keys that hold a task back, or that its evidence and approval rest on.
const GATES: [&str; 6] = ["checks", "depends_on", "parent", "files", "tier", "leverage"];

pub fn is_gate(key: &str) -> bool {
    GATES.contains(&key)
}

/// Each is a problem of the task, so it can't be closed until a person has looked.
pub(super) fn report(fields: &mut Fields<'_>, body: &TaskBody<'_>) {
    report_gates_in_tables(fields);
    let [above, log, below] = body.sections();
    let body_start = fields.front.body_start;
    for (start, part) in [(body_start, above), (body_start + above.len() + log.len(), below)] {
        let found = [box_in_block(part), stray_front_matter(part)];
        for (at, message, hint) in found.into_iter().flatten() {
            let problem = Problem::new(HIDDEN_GATE, line_at(fields.text, start + at), message, hint);
            fields.problems.push(problem.placed_in(fields.text, fields.front));
        }
    }
}

/// In TOML, a key that is added at the end belongs to the last table.
fn report_gates_in_tables(fields: &mut Fields<'_>) {
    let Some(span) = fields.front.span.clone().filter(|_| fields.front.is_toml(fields.text)) else { return };
    for (name, at) in toml_front::keys_in_tables(&fields.text[span.clone()]) {
        if synonyms::meant(Kind::Task, &name).is_some_and(|key| is_gate(key.name)) {
            let message = format!("`{name}` belongs to the table above it, so it isn't read");
            let line = line_at(fields.text, span.start + at);
            let problem = Problem::new(HIDDEN_GATE, line, message, "Move it above the first [table].");
            fields.problems.push(problem.placed_in(fields.text, fields.front));
        }
    }
}

/// Where it is, what is wrong and what to do.
type Finding = (usize, &'static str, &'static str);

fn has_open_box(text: &str) -> bool {
    let is_open = |line: &str| {
        boxes::after_list_mark(line.trim_start_matches(['>', ' ']))
            .is_some_and(|(state, _)| state == State::Open)
    };
    text.lines().any(is_open)
}

pub(super) fn has_box_in_unclosed_block(text: &str) -> bool {
    unclosed_block(text).is_some() && box_in_block(text).is_some()
}

fn box_in_block(text: &str) -> Option<Finding> {
    let may_have_block = ["```", "~~~", "<", "\t", "    "].iter().any(|mark| text.contains(mark));
    if !may_have_block || !has_open_box(text) {
        return None;
    }
    Parser::new(text).into_offset_iter().find_map(|(event, span)| {
        let block = text[span.clone()].trim();
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_)))
                if has_open_box(block) && !is_closed_fence(block) =>
            {
                Some((
                    span.start,
                    "this code fence isn't closed, so the check boxes after it are no criteria",
                    "Close it where the code ends.",
                ))
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) if has_open_box(block) => Some((
                span.start,
                "these lines are indented as code, so their check boxes are no criteria",
                "Indent them less, or put them between code fences if they are an example.",
            )),
            Event::Start(Tag::HtmlBlock) if has_open_box(block) && !is_closed_html(block) => Some((
                span.start,
                "this HTML runs on over check boxes, so they are no criteria",
                "Close it, and leave a blank line before the boxes.",
            )),
            _ => None,
        }
    })
}

/// A fence that is left open may also be ended by the last line of the next block.
fn is_closed_fence(block: &str) -> bool {
    let Some(mark) = block.chars().next() else { return true };
    let fence = &block[..block.len() - block.trim_start_matches(mark).len()];
    let (_, inside) = block.split_once('\n').unwrap_or_default();
    let mut lines = inside.lines().map(|line| line.trim_start_matches(['>', ' ', '\t']));
    let last = lines.next_back().unwrap_or_default();
    last.starts_with(fence)
        && last.trim_matches(mark).is_empty()
        && !lines.any(|line| line.starts_with(fence))
}

/// A box in a comment, or in `<pre>`, was put there on purpose.
fn is_closed_html(block: &str) -> bool {
    let block = block.to_lowercase();
    let hides_on_purpose =
        ["<!", "<?", "<pre", "<script", "<style", "<textarea"].iter().any(|start| block.starts_with(start));
    hides_on_purpose && unclosed_block(&block).is_none()
}

/// Whether `text` opens with comments, and has front matter below them.
pub(super) fn has_front_matter_below_comment(text: &str) -> bool {
    let rest = after_comments(text);
    rest.len() < text.trim_start().len() && !keys_at_start(rest).is_empty()
}

/// Those of a task's keys that stand between the fences with which `text` starts.
fn keys_at_start(text: &str) -> Vec<&'static str> {
    let Some((span, _)) = fences(text) else { return Vec::new() };
    let lines = key_lines(text, span.clone());
    // Between two rules there is prose, which starts with a blank line or with no key.
    if lines
        .first()
        .is_none_or(|first| text[span.start..first.span.start].lines().any(|line| !line.starts_with('#')))
    {
        return Vec::new();
    }
    // `Check: the oven is hot`, with a rule below it, is a heading.
    if let [only] = &lines[..]
        && only.key.starts_with(char::is_uppercase)
        && text[only.value_start..only.span.end].split_whitespace().count() > 2
        && !text[only.value_start..only.span.end].contains(['[', ','])
    {
        return Vec::new();
    }
    lines.iter().filter_map(|lines| Some(synonyms::meant(Kind::Task, lines.key)?.name)).collect()
}

fn stray_front_matter(text: &str) -> Option<Finding> {
    let below_comment = has_front_matter_below_comment(text).then(|| text.len() - after_comments(text).len());
    let is_front_matter =
        |at: &usize| below_comment == Some(*at) || keys_at_start(&text[*at..]).into_iter().any(is_gate);
    let rules = lines_with_offsets(text).filter(|(_, line)| matches!(line.trim_end(), "---" | "+++"));
    let starts: Vec<usize> = rules.map(|(at, _)| at).filter(is_front_matter).collect();
    if starts.is_empty() {
        return None;
    }
    let code: Vec<Range<usize>> = code_blocks(text).into_iter().map(|(span, _)| span).collect();
    let is_example = |at: &usize| {
        code.get(code.partition_point(|span| span.end <= *at)).is_some_and(|span| span.contains(at))
    };
    Some((
        starts.into_iter().find(|at| !is_example(at))?,
        "this front matter isn't at the top of the file, so its keys aren't read",
        "Move what stands above it to below it, or put it in a code block if it is an example.",
    ))
}
