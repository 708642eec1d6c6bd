//! Everything that is wrong with a workspace: in its files, its history, its git repository and
//! its agent clients.

mod credentials;
mod record;

pub use record::check_text;

use crate::plan::Board;
use crate::record::front_matter::FrontMatter;
use crate::record::text::Text;
use crate::record::{Kind, Problem};
use crate::store::{Layout, SETTINGS_FILE, git};
use crate::workspace::Reader;
use crate::workspace::checkpoints::{Findings, explained_defects, reread_chain};
use crate::workspace::upkeep::ignored_folders;
use crate::{Result, clients};

pub fn examine(reader: &Reader<'_>) -> Result<Findings> {
    let (layout, index) = (reader.layout, &reader.index);
    let (chain, board, notes) = (reread_chain(reader)?, Board::new(index.tasks()?), index.all(Kind::Note)?);
    let mut problems = index.problems(&[Kind::Task, Kind::Note, Kind::Message])?;
    problems.extend(index.folder_problems(&[Kind::Checkpoint])?);
    problems.extend(explained_defects(layout, &chain, &board.tasks));
    problems.extend(board.problems());
    let closings = reader.judge().with_chain(&chain).closings;
    for task in &board.tasks {
        problems.extend(closings.undone(task)?.map(|closing| closing.reopened_problem(task)));
        problems.extend(record::unknown_checks(layout, task));
    }
    let open = board.tasks.iter().filter(|task| task.detail.status.is_open());
    problems.extend(open.flat_map(|task| task.doubts.clone()));
    for note in &notes {
        problems.extend(note.doubts.clone());
        problems.extend(record::broken_pointers(reader, note, &note.references())?);
    }
    for (source, link) in index.all_links()? {
        problems.extend(record::broken_pointers(reader, &source, &[link])?);
    }
    problems.extend(missing_folders(layout));
    problems.extend(ignored_folders(layout));
    problems.extend(credentials::in_records(reader)?);
    problems.extend(git::refusal(&layout.root).map(|refusal| Problem::from_error(refusal).at(".git")));
    problems.extend(clients::problems(reader.workspace));
    let problems = problems.into_iter().map(|problem| at_its_key(layout, problem)).collect();
    let checked = board.tasks.len() + notes.len() + chain.checkpoints.len() + index.count(Kind::Message)?;
    Ok(Findings::new(problems, checked, chain.heads()))
}

fn missing_folders(layout: &Layout) -> impl Iterator<Item = Problem> {
    let missing = layout.settings.notes.include.iter().filter(|folder| !layout.absolute(folder).exists());
    missing.map(|folder| {
        let message = format!("notes.include names `{folder}`, which doesn't exist");
        Problem::new("MISSING_FOLDER", 1, message, "Correct or remove it.").at(SETTINGS_FILE)
    })
}

/// The index doesn't keep where each key stands, so the file is read for it.
fn at_its_key(layout: &Layout, problem: Problem) -> Problem {
    if problem.key.is_none() || problem.span.is_some() {
        return problem;
    }
    let text = Text::decode(&layout.read(&problem.path).unwrap_or_default()).content;
    problem.placed_in(&text, &FrontMatter::parse(&text).unwrap_or_default())
}
