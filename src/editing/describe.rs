//! A record in a few words, for showing where it is named.

use pulldown_cmark::{Event, Parser};

use crate::Result;
use crate::index::Entry;
use crate::plan::readiness::waits;
use crate::policy::{ApprovalState, ApprovalStatus};
use crate::record::front_matter::body_start;
use crate::record::markdown::{code_span, escaped, gist, without_title};
use crate::record::task_body::TaskBody;
use crate::record::text::{Text, clip, count, some_of};
use crate::record::{Kind, Status, Task};
use crate::search::Freshness;
use crate::workspace::Reader;
use crate::workspace::records::find_section;

const GIST_BYTES: usize = 400;

/// What stands beside its id.
pub fn beside(entry: &Entry) -> String {
    let title = clip(&entry.title, 80);
    entry.as_task().map_or_else(|| title.to_string(), |task| format!("{title} · {}", task.status))
}

/// As Markdown, in which the record's own text is only text. `part` is a heading or a block of it.
pub fn describe(reader: &Reader<'_>, entry: &Entry, part: Option<&str>) -> Result<String> {
    let text = Text::decode(&reader.layout.read(&entry.path).unwrap_or_default()).content;
    let body = &text[body_start(&text)..];
    let mut facts = match entry.clone().only::<Task>() {
        Some(task) => of_task(reader, &task)?,
        None => Freshness::of(&reader.index, &reader.judge().coverage, entry)?.warnings(),
    };
    if entry.kind == Kind::Note && facts.is_empty() && !entry.files.is_empty() {
        facts.push(format!("It holds for {} as it is.", some_of(&entry.files, 3)));
    }
    let words = match part.map(|part| (part, find_section(body, part))) {
        Some((_, Some(span))) => gist(&body[span], GIST_BYTES),
        Some((part, None)) => format!("It has no “{part}”."),
        None if entry.kind == Kind::Task => {
            gist(without_title(&TaskBody::new(body).prose(), &entry.title), GIST_BYTES)
        }
        None => gist(without_title(body, &entry.title), GIST_BYTES),
    };
    let words = without_marks(&words);
    let mut paragraphs = vec![format!("**{}** {}", escaped(&entry.title), code_span(entry.id()))];
    paragraphs.extend(facts.iter().chain([&words]).filter(|line| !line.is_empty()).map(|line| escaped(line)));
    Ok(paragraphs.join("\n\n"))
}

fn without_marks(markdown: &str) -> String {
    let words = |event| match event {
        Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
            Some(text.to_string())
        }
        _ => None,
    };
    Parser::new(markdown).filter_map(words).collect()
}

fn of_task(reader: &Reader<'_>, entry: &Entry<Task>) -> Result<Vec<String>> {
    let (task, waits) = (&entry.detail, waits(&reader.index, entry)?);
    let mut standing = vec![task.status.to_string()];
    if task.status == Status::Done {
        standing.push(reader.judge().naming_files().of_task(entry)?.summary.replace('`', ""));
    } else if reader.readiness(entry, &waits)?.ready {
        standing.push("ready".to_owned());
    }
    standing.extend(task.blocked_reason.clone());
    standing.extend(task.assignee.as_ref().map(|name| format!("@{}", name.bare())));
    standing
        .extend(task.deadline.map(|when| format!("due {}", when.brief(reader.workspace.now().time_zone()))));
    if task.open_criteria > 0 {
        standing.push(format!("{} open", count(task.open_criteria, "criterion")));
    }
    let mut lines = vec![standing.join(" · ")];
    let named = |wait: &crate::plan::readiness::Wait| match wait.title.as_ref().zip(wait.status) {
        Some((title, status)) => format!("{} ({}, {status})", wait.id, clip(title, 60)),
        None => format!("{} (unknown)", wait.id),
    };
    let holding =
        Vec::from_iter(waits.iter().filter(|wait| wait.holds() && task.status.is_open()).map(named));
    if !holding.is_empty() {
        lines.push(format!("Waits for {}", some_of(&holding, 5)));
    }
    let approval = ApprovalStatus::of(reader.layout, entry)?;
    if approval.state != ApprovalState::NotNeeded {
        lines.push(format!("It {}", approval.describe(entry)));
    }
    Ok(lines)
}
