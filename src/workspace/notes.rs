//! Adding notes, adding to them, and confirming that they still hold.

use serde::Serialize;

use super::Workspace;
use super::session::{Changed, Draft, Session};
use super::tasks::required_text;
use crate::history::coverage::Coverage;
use crate::index::Role;
use crate::record::markdown::{gist, ready_for_block};
use crate::record::name::fold;
use crate::record::text::{count, with_lf};
use crate::record::yaml::Node;
use crate::record::{Kind, Record};
use crate::search::{NoteSummary, notes_like};
use crate::{Error, Result};

const MAX_SIMILAR: usize = 3;
/// An existing note is similar if it matches this much of the new one's title, or of its text.
const SIMILAR_TITLE: f32 = 0.6;
const SIMILAR_TEXT: f32 = 0.4;

#[derive(Debug, Clone, Default)]
pub struct NewNote {
    pub title: String,
    pub id: Option<String>,
    pub body: String,
    pub tags: Vec<String>,
    pub aliases: Vec<String>,
    pub kind: Option<String>,
    pub pinned: bool,
    pub origin: Option<String>,
    pub applies_to: Vec<String>,
    pub files: Vec<String>,
    pub supersedes: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct AddedNote {
    #[serde(flatten)]
    pub changed: Changed,
    /// Notes that may say the same. Nothing is merged: the caller can append or supersede.
    pub similar: Vec<NoteSummary>,
}

impl Workspace {
    pub fn add_note(&self, new: &NewNote) -> Result<AddedNote> {
        // Before the lock, since it may have to index text; and before the note, which would match itself.
        let mut similar = self.similar_notes(new)?;
        let session = self.write()?;
        let blank = session.blank(Kind::Note, new.id.as_deref(), &new.title)?;
        let pinned = if new.pinned { Node::bare(true) } else { Node::Null };
        let mut entries = vec![
            ("kind", session.optional("kind", new.kind.as_ref())?),
            ("pinned", pinned),
            ("origin", session.optional("origin", new.origin.as_ref())?),
        ];
        for (key, typed) in [
            ("tags", &new.tags),
            ("aliases", &new.aliases),
            ("applies_to", &new.applies_to),
            ("supersedes", &new.supersedes),
            ("files", &new.files),
        ] {
            entries.push((key, session.list(key, typed)?));
        }
        let document = session.compose(&blank, entries, &with_lf(&new.body))?;
        let mut draft = Draft { before: Record::from_document(Kind::Note, "", &document), document };
        session.remember_files(&mut draft, true)?;
        let note = session.create(&blank, &draft.document)?;
        similar.retain(|other| note.as_note().is_none_or(|note| !note.supersedes.contains(&other.record.id)));
        Ok(AddedNote { changed: Changed::new(&note, "added"), similar })
    }

    fn similar_notes(&self, new: &NewNote) -> Result<Vec<NoteSummary>> {
        let index = self.read();
        let mut found = index.with_name(&[Kind::Note], Role::Title, &fold(new.title.trim()))?;
        for (text, least) in
            [(new.title.clone(), SIMILAR_TITLE), (format!("{} {}", new.title, new.body), SIMILAR_TEXT)]
                .into_iter()
                .take(1 + usize::from(!new.body.is_empty()))
        {
            let alike =
                notes_like(index, &text, MAX_SIMILAR)?.into_iter().filter(|(_, share)| *share >= least);
            found.extend(
                alike
                    .map(|(note, _)| note)
                    .filter(|note| found.iter().all(|other| other.key != note.key))
                    .collect::<Vec<_>>(),
            );
        }
        let coverage = Coverage::new(&self.layout, index);
        found.iter().take(MAX_SIMILAR).map(|note| NoteSummary::of(index, &coverage, note)).collect()
    }

    pub fn append_to_note(&self, name: &str, text: &str) -> Result<Changed> {
        required_text(text, "the text")?;
        let session = self.write()?;
        let note = session.update(&session.find(&[Kind::Note], name)?, |draft| {
            let body = draft.document.body();
            let line_end = if body.is_empty() || body.ends_with('\n') { "\n" } else { "" };
            draft.set_body(&format!(
                "{}{}{line_end}",
                ready_for_block(body),
                with_lf(text).trim_matches('\n')
            ))
        })?;
        Ok(Changed::new(&note, "appended to"))
    }

    /// Makes a note of a task's log entry. `new` supplies whatever the entry doesn't.
    pub fn promote(&self, task: &str, number: usize, new: &NewNote) -> Result<AddedNote> {
        self.read();
        let task = self.find(&[Kind::Task], task)?;
        let log = self.load(&task)?.1.task_body().log();
        let entry = log.iter().find(|entry| entry.number == number).ok_or_else(|| {
            Error::usage("NO_SUCH_ENTRY", format!("{} has no log entry {number}", task.id())).hint(format!(
                "It has {}; `galpi show {}` numbers them.",
                count(log.len(), "entry"),
                task.shell_id()
            ))
        })?;
        let first_line = entry.text.lines().next().unwrap_or_default();
        let title = if new.title.is_empty() {
            gist(first_line.split(". ").next().unwrap_or_default().trim_end_matches('.'), 120)
        } else {
            new.title.clone()
        };
        self.add_note(&NewNote {
            title,
            body: entry.text.clone(),
            origin: Some(task.path.clone()),
            ..new.clone()
        })
    }

    /// Records that a note holds for its files as they are now.
    pub fn confirm_note(&self, name: &str) -> Result<Changed> {
        let session = self.write()?;
        let note = session
            .update(&session.find(&[Kind::Note], name)?, |draft| session.remember_files(draft, true))?;
        let remark = note.files.is_empty().then(|| {
            format!(
                "It names no files, so it can't become outdated. Add some: galpi set {} files+=PATH",
                note.shell_id()
            )
        });
        Ok(Changed { remarks: remark.into_iter().collect(), ..Changed::new(&note, "confirmed") })
    }
}

impl Session<'_> {
    /// Stores the digests of a note's files: of all with `renew`, else only of patterns new to it.
    pub fn remember_files(&self, draft: &mut Draft, renew: bool) -> Result<()> {
        let note = draft.after();
        let kept = note.as_note().filter(|_| !renew).map_or(&[][..], |note| &note.files_seen);
        let now = Coverage::new(&self.layout, &self.index).file_sets(&note.files, Some(&note.path))?;
        let digest = |pattern: &str, now: String| {
            kept.iter().find(|(seen, _)| seen == pattern).map_or(now, |(_, then)| then.clone())
        };
        let seen: Vec<(String, Node)> = now
            .into_iter()
            .map(|set| (set.pattern.clone(), digest(&set.pattern, set.digest).into()))
            .collect();
        if seen.is_empty() { draft.remove(&["files_seen"]) } else { draft.set("files_seen", Node::Map(seen)) }
    }
}
