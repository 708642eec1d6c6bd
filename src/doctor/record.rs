//! What is wrong with one record, whether or not its text is saved.

use crate::history::Chain;
use crate::history::gate::unknown_check;
use crate::index::{Role, duplicate_id};
use crate::plan::{cycle_problem, cycle_through, unresolved_problem};
use crate::record::front_matter::FrontMatter;
use crate::record::name::{join_path, markdown_stem, split_path};
use crate::record::text::{Text, some_of};
use crate::record::{Edge, Head, Kind, Problem, Record, Relation, Task};
use crate::search::links;
use crate::store::Layout;
use crate::workspace::Reader;
use crate::{Error, Result};

/// The problems that `doctor` would find in the record at `path` if it held `text`, each with its span.
pub fn check_text(reader: &Reader<'_>, path: &str, text: &str) -> Result<Vec<Problem>> {
    let Some(kind) = reader.layout.kind_of_record(path) else {
        return Err(Error::failed("NOT_FOUND", format!("{path} isn't among the records"))
            .hint("See the folders in galpi.toml."));
    };
    let (record, links) = Record::read(kind, path, text.as_bytes());
    let mut problems = record.problems.clone();
    if record.as_task().is_none_or(|task| task.status.is_open()) {
        problems.extend(record.doubts.clone());
    }
    problems.extend(broken_pointers(reader, &record, &links)?);
    if kind == Kind::Checkpoint {
        let defects =
            Chain::new(reader.index.checkpoints()?).defects([]).into_iter().map(|defect| defect.problem);
        let own =
            Vec::from_iter(defects.filter(|problem| problem.path == path && !problems.contains(problem)));
        problems.extend(own);
    }
    if kind == Kind::Note {
        problems.extend(broken_pointers(reader, &record, &record.references())?);
    }
    if let Some(id) = Role::Id.name_of(&record).filter(|_| kind != Kind::Checkpoint) {
        let holders = reader.index.with_name(&[Kind::Task, Kind::Note, Kind::Message], Role::Id, &id)?;
        problems.extend(
            holders.iter().find(|other| other.path != path).map(|other| duplicate_id(&record, other)),
        );
    }
    if let Some(task) = record.only::<Task>().filter(|task| task.detail.status.is_open()) {
        problems
            .extend(reader.judge().closings.undone(&task)?.map(|closing| closing.reopened_problem(&task)));
        problems.extend(unknown_checks(reader.layout, &task));
        problems.extend(broken_waits(reader, &task)?);
    }
    let text = Text::decode(text.as_bytes()).content;
    problems.extend(super::credentials::in_text(reader.workspace.masker(), path, &text));
    let front = FrontMatter::parse(&text).unwrap_or_default();
    let mut problems: Vec<Problem> =
        problems.into_iter().map(|problem| problem.placed_in(&text, &front)).collect();
    problems.sort_by(|a, b| (a.line, &a.code).cmp(&(b.line, &b.code)));
    Ok(problems)
}

pub(super) fn unknown_checks(layout: &Layout, task: &Record<Task>) -> Vec<Problem> {
    let is_unknown =
        |name: &&String| task.detail.status.is_open() && !layout.settings.checks.contains_key(*name);
    let problem = |name: &String| {
        Problem::from_error(unknown_check(&layout.settings, name)).about_key("checks").at(&task.path)
    };
    task.detail.checks.iter().filter(is_unknown).map(problem).collect()
}

/// For one task, what the board finds for all of them at once.
fn broken_waits(reader: &Reader<'_>, task: &Record<Task>) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for (key, references) in
        [("depends_on", &task.detail.depends_on[..]), ("parent", task.detail.parent.as_slice())]
    {
        for reference in references {
            if reference != task.id() && reader.index.referenced::<Task>(reference)?.is_none() {
                problems.push(unresolved_problem(task, key, reference));
            }
        }
    }
    problems.extend(cycle_through(&reader.index, task)?.map(|ids| cycle_problem(&ids).at(&task.path)));
    Ok(problems)
}

/// Those of `edges` that lead nowhere, or to several records.
pub(super) fn broken_pointers(reader: &Reader<'_>, source: &Head, edges: &[Edge]) -> Result<Vec<Problem>> {
    let mut problems = Vec::new();
    for edge in edges {
        let found = links::resolve(&reader.index, &source.path, edge)?;
        let (code, fault, hint) = match &found[..] {
            [_] => continue,
            [] if may_lead_to_no_record(reader.layout, source, edge) => continue,
            [] if is_origin_in_words(edge) => continue,
            [] => {
                let hint = "Correct or remove it. `galpi move` renames a record and keeps the links to it.";
                ("BROKEN_LINK", "leads nowhere".to_owned(), hint)
            }
            tied => {
                let paths: Vec<&str> = tied.iter().map(|entry| entry.path.as_str()).collect();
                (
                    "AMBIGUOUS_LINK",
                    format!("could mean {}", some_of(&paths, 4)),
                    "Write more of the path, or the id.",
                )
            }
        };
        let key = edge.relation.key();
        let message = match key {
            Some(key) => format!("`{}` in {key} {fault}", edge.target),
            None => format!("the link to `{}` {fault}", edge.target),
        };
        let problem = Problem::new(code, edge.line, message, hint).at(&source.path);
        problems.push(Problem { span: edge.span.clone(), key: key.map(str::to_owned), ..problem });
    }
    Ok(problems)
}

/// People use `origin` for other things than a task: a country, or a source.
fn is_origin_in_words(edge: &Edge) -> bool {
    edge.relation == Relation::Origin
        && !edge.target.starts_with("T-")
        && markdown_stem(&edge.target).is_none()
}

/// A wikilink to a note that isn't written yet is an invitation, and a path may lead to any file.
/// Without `.md`, it may be a page of the site that is made from the notes.
fn may_lead_to_no_record(layout: &Layout, source: &Head, edge: &Edge) -> bool {
    let exists = || layout.absolute(&join_path(split_path(&source.path).0, &edge.target)).exists();
    edge.relation == Relation::Link
        && (!edge.is_relative_path || markdown_stem(&edge.target).is_none() || exists())
}
