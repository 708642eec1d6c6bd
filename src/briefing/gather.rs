//! Everything that could go into a task's briefing, each part in order of its claim.

use super::Sources;
use super::excerpt::binds;
use super::item::{Item, Part};
use super::lineage::{Kin, Relative, lineage};
use super::notes::{RankedNote, Shortlist};
use crate::Result;
use crate::index::{Entry, Index, SearchableText};
use crate::record::task_body::{LogEntry, TaskBody};
use crate::record::voices::HANDOFF;
use crate::record::{Head, Message, Relation, Task};
use crate::search::Topic;

/// Of how many of the nearest tasks what agents logged, and people's messages, are read.
const MAX_READ: usize = 40;

/// A task, what it is about and what it stands on.
pub struct Subject {
    pub lineage: Vec<Relative>,
    pub topic: Topic,
}

pub fn body_of(index: &Index, record: &Head) -> String {
    SearchableText::read(index.layout(), &record.path).body().to_owned()
}

/// What a task asks, as text to find its topic in.
pub fn wording(index: &Index, task: &Entry<Task>) -> String {
    format!(
        "{}\n{}\n{}",
        task.title,
        TaskBody::new(&body_of(index, task)).description(),
        task.files.join(" ")
    )
}

impl Subject {
    pub fn of(index: &Index, task: &Entry<Task>) -> Result<Self> {
        Ok(Self { lineage: lineage(index, task)?, topic: Topic::of(&wording(index, task)) })
    }

    pub fn task(&self) -> &Entry<Task> {
        &self.lineage[0].task
    }

    pub fn add_notes_to(&self, shortlist: &mut Shortlist<'_>) -> Result<()> {
        shortlist.add_related_to(&self.lineage)?;
        // Without files of its own, it is likely to touch its parent's.
        let near = self.lineage.iter().take_while(|one| matches!(one.kin, Kin::Own | Kin::Ancestor));
        near.map(|one| &one.task.files)
            .find(|files| !files.is_empty())
            .map_or(Ok(()), |files| shortlist.add_about(files))
    }

    pub fn notes(&self, sources: &Sources<'_>) -> Result<Vec<RankedNote>> {
        let mut shortlist = Shortlist::new(sources);
        shortlist.add_pinned()?;
        self.add_notes_to(&mut shortlist)?;
        shortlist.ranked(&self.topic, Some(self.task().id()))
    }

    /// All but the notes.
    pub fn items(&self, sources: &Sources<'_>) -> Result<Vec<Item>> {
        let mut all: Vec<(f32, Item)> = Vec::new();
        for (place, Relative { task, kin }) in self.lineage.iter().enumerate() {
            let is_near = place < MAX_READ && *kin != Kin::Sibling;
            if (!is_near && !task.detail.voices.has_decision) || (task.archived && *kin != Kin::Own) {
                continue;
            }
            let text = body_of(sources.index, task);
            let (body, log) = (TaskBody::new(&text), TaskBody::new(&text).log());
            if matches!(kin, Kin::Own | Kin::Ancestor) {
                let source = if *kin == Kin::Own {
                    ""
                } else if place == 1 {
                    "parent"
                } else {
                    "ancestor"
                };
                all.push((-(place as f32), Item::new(Part::Goal, task, source, &body.description())));
            }
            let handoff = log.iter().rposition(|entry| entry.is_kind(HANDOFF));
            for (at, entry) in log.iter().enumerate() {
                let is_handoff = Some(at) == handoff;
                let part = if entry.is_decision() {
                    Part::Decision
                } else if is_near && (is_handoff || entry.kind.is_none()) {
                    Part::Learned
                } else {
                    continue;
                };
                // Among equals, the later word stands.
                let claim = self
                    .claim(entry, *kin, is_handoff)
                    .map(|claim| claim + 0.1 * at as f32 / log.len() as f32);
                all.extend(claim.map(|claim| (claim, Item::of_entry(part, task, &log, at))));
            }
            if is_near {
                all.extend(
                    messages_about(sources.mail, task)?.into_iter().map(|item| (1.0 + kin.closeness(), item)),
                );
            }
        }
        all.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(all.into_iter().map(|(_, item)| item).collect())
    }

    /// `None` for small talk, and for what was said further off about something else.
    fn claim(&self, entry: &LogEntry, kin: Kin, is_handoff: bool) -> Option<f32> {
        let text = &entry.text[..entry.text.floor_char_boundary(2000)];
        let (shared, warns) = (self.topic.shared_with(text), warns(text));
        let (is_ruling, binds) = (entry.is_decision() && entry.kind.is_some(), binds(text));
        let needed = match kin {
            Kin::Sibling => usize::from(!is_ruling),
            Kin::Dependency(2..) if !entry.is_decision() => 2 - usize::from(warns),
            _ => 0,
        };
        let is_small_talk = entry.kind.is_none() && shared == 0 && !warns && !binds && says_little(entry);
        if shared < needed || is_small_talk {
            return None;
        }
        let signs =
            f32::from(is_ruling) + f32::from(warns) + 0.5 * f32::from(is_handoff) + 0.3 * f32::from(binds);
        Some(kin.closeness() + 0.4 * shared.min(4) as f32 + signs)
    }
}

/// A person's "Use S3" is short too, and a decision.
fn says_little(entry: &LogEntry) -> bool {
    let has_name = entry.text.chars().skip(1).any(|c| c.is_uppercase() || c.is_ascii_digit());
    let telling = Topic::of(&entry.text).telling_words();
    if entry.is_persons() { telling == 0 && !has_name } else { telling < 2 }
}

fn warns(text: &str) -> bool {
    const SIGNS: [&str; 10] =
        ["trap", "gotcha", "careful", "beware", "warning", "watch out", "silently", "주의", "함정", "조심"];
    let lower = text.to_lowercase();
    SIGNS.iter().any(|sign| lower.contains(sign))
}

/// What people have written to agents about a task.
fn messages_about(mail: &Index, task: &Entry<Task>) -> Result<Vec<Item>> {
    let messages = mail.pointing_at::<Message>(Relation::About, task)?;
    Ok(messages.iter().filter_map(|message| persons_message(mail, message)).collect())
}

pub fn persons_message(mail: &Index, message: &Entry<Message>) -> Option<Item> {
    let from = message.detail.from.as_ref().filter(|from| !from.is_agent())?;
    let source = format!("from {}, about {}", from.bare(), message.detail.task.as_ref()?);
    let text = body_of(mail, message);
    Some(Item { title: "Message".to_owned(), text, ..Item::new(Part::Decision, message, source, "") })
}
