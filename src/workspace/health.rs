//! Looking after a workspace: indexing it, and finding what is wrong with it.

use serde::Serialize;

use super::{Page, Workspace};
use crate::Result;
use crate::history::gate::unknown_check;
use crate::index::Entry;
use crate::plan::Board;
use crate::record::checkpoint::id_of_hash;
use crate::record::text::{Text, some_of};
use crate::record::{Edge, Kind, Problem, Relation, front_matter};
use crate::search::links;

#[derive(Debug, Clone, Serialize)]
pub struct Synced {
    pub records: usize,
    /// How many were added, changed or removed since the index last looked.
    pub changed: usize,
    pub tasks: usize,
    pub notes: usize,
    pub checkpoints: usize,
    pub messages: usize,
    /// How many problems `doctor` would list in single files.
    pub broken: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct Findings {
    pub problems: Vec<Problem>,
    pub total: usize,
    /// How many records were examined.
    pub checked: usize,
    /// The ids of the checkpoints that no other follows.
    pub heads: Vec<String>,
}

impl Findings {
    pub(super) fn new(mut problems: Vec<Problem>, checked: usize, head_hashes: Vec<String>) -> Self {
        problems.sort_by(|a, b| (&a.path, a.line, &a.code).cmp(&(&b.path, b.line, &b.code)));
        problems.dedup();
        Self {
            total: problems.len(),
            problems,
            checked,
            heads: head_hashes.iter().map(|hash| id_of_hash(hash)).collect(),
        }
    }

    pub fn paged(self, page: Page) -> Self {
        Self { problems: page.of(self.problems).collect(), ..self }
    }
}

impl Workspace {
    /// Brings both indexes up to date, or builds them anew.
    pub fn sync(&self, rebuild: bool) -> Result<Synced> {
        if rebuild {
            self.index.discard()?;
        }
        let index = self.read();
        let before = index.changed();
        index.sync()?;
        let [tasks, notes, checkpoints, messages] = Kind::ALL.map(|kind| index.count(kind));
        let (tasks, notes, checkpoints, messages) = (tasks?, notes?, checkpoints?, messages?);
        Ok(Synced {
            records: tasks + notes + checkpoints + messages,
            changed: index.changed().saturating_sub(before),
            tasks,
            notes,
            checkpoints,
            messages,
            broken: index.problems(&Kind::ALL)?.len(),
        })
    }

    /// Everything that is wrong: in files, references, links and history.
    pub fn doctor(&self) -> Result<Findings> {
        let chain = self.reread_chain()?;
        let index = &self.index;
        let board = Board::new(index.all(Kind::Task)?);
        let notes = index.all(Kind::Note)?;
        let mut problems = index.problems(&[Kind::Task, Kind::Note, Kind::Message])?;
        problems.extend(index.folder_problems(&[Kind::Checkpoint])?);
        problems.extend(self.explain(chain.defects(board.tasks.iter().map(|task| &task.record))));
        problems.extend(board.problems().into_iter().map(|problem| {
            let key = if problem.code == "UNKNOWN_PARENT" { "parent" } else { "depends_on" };
            self.at_key(problem, key)
        }));
        for task in board.tasks.iter().filter(|task| task.task().status.is_open()) {
            for name in
                task.task().checks.iter().filter(|name| !self.layout.settings.checks.contains_key(*name))
            {
                let error = unknown_check(&self.layout.settings, name);
                problems.push(
                    self.at_key(
                        Problem::new(error.code, 1, error.message, error.hint).at(&task.path),
                        "checks",
                    ),
                );
            }
        }
        for note in &notes {
            for edge in note.references() {
                problems.extend(
                    self.link_problem(note, &edge)?
                        .map(|problem| self.at_key(problem, edge.relation.key().unwrap_or_default())),
                );
            }
        }
        for (source, edge) in index.all_links()? {
            problems.extend(self.link_problem(&source, &edge)?);
        }
        for folder in
            self.layout.settings.notes.include.iter().filter(|folder| !self.layout.absolute(folder).exists())
        {
            problems.push(
                Problem::new(
                    "MISSING_FOLDER",
                    1,
                    format!("notes.include names `{folder}`, which doesn't exist"),
                    "Correct or remove it.",
                )
                .at(crate::store::SETTINGS_FILE),
            );
        }
        let checked =
            board.tasks.len() + notes.len() + chain.checkpoints.len() + index.count(Kind::Message)?;
        Ok(Findings::new(problems, checked, chain.heads()))
    }

    fn link_problem(&self, source: &Entry, edge: &Edge) -> Result<Option<Problem>> {
        let found = links::resolve(&self.index, &source.path, edge)?;
        let what = edge.relation.key().map_or_else(
            || format!("the link to `{}`", edge.target),
            |key| format!("`{}` in {key}", edge.target),
        );
        let exists = || {
            self.layout
                .absolute(&crate::record::name::join_path(
                    crate::record::name::split_path(&source.path).0,
                    &edge.target,
                ))
                .exists()
        };
        let problem = match &found[..] {
            // A wikilink to a note that isn't written yet is an invitation, not a defect.
            [] if edge.relation == Relation::Link && (!edge.is_relative_path || exists()) => return Ok(None),
            [] => Problem::new(
                "BROKEN_LINK",
                edge.line,
                format!("{what} leads nowhere"),
                "Correct or remove it. `galpi move` renames a record and keeps the links to it.",
            ),
            [_] => return Ok(None),
            tied => {
                let paths: Vec<&str> = tied.iter().map(|entry| entry.path.as_str()).collect();
                Problem::new(
                    "AMBIGUOUS_LINK",
                    edge.line,
                    format!("{what} could mean {}", some_of(&paths, 4)),
                    "Write more of the path, or the id.",
                )
            }
        };
        Ok(Some(problem.at(&source.path)))
    }

    /// Moves a problem to the line of `key`, which the index doesn't keep.
    fn at_key(&self, problem: Problem, key: &str) -> Problem {
        let text = Text::decode(&self.layout.read(&problem.path).unwrap_or_default()).content;
        Problem {
            line: front_matter::FrontMatter::parse(&text).map_or(1, |front| front.line_of(&text, key)),
            ..problem
        }
    }
}
