//! Search quality: nDCG@10 through galpi's own search, with its default settings.
//!
//!     cargo bench --bench quality -- [--meaning] SET...
//!
//! A set is a folder with `corpus.jsonl` (id, title, text, group), `queries.jsonl` (id, text, group)
//! and `qrels.tsv` (query, document, grade), or a folder of such folders. Each document becomes a
//! note, and each group a workspace. A set in which some queries have no relevant document is one of
//! prompts: each goes to the prompt hook, which should bring its note, or else nothing.

use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use galpi::Workspace;
use galpi::clients::{Client, Event, hook};
use galpi::record::{Document, Kind};
use galpi::store::Environment;
use galpi::workspace::records::Search;
use galpi::workspace::upkeep::Sync;
use galpi::workspace::{Options, Page};
use serde::Deserialize;
use serde_json::json;

const DEPTH: usize = 10;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// For each query, the grade of each document that was judged.
type Judgements = HashMap<String, HashMap<String, f64>>;

#[derive(Deserialize)]
struct Row {
    id: String,
    #[serde(default)]
    title: String,
    text: String,
    #[serde(default)]
    group: String,
}

fn main() -> Outcome<()> {
    let mut sets: Vec<PathBuf> = Vec::new();
    for folder in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).map(PathBuf::from) {
        let inside = fs::read_dir(&folder)?
            .map(|entry| entry.map(|entry| entry.path()))
            .collect::<Result<Vec<_>, _>>()?;
        sets.extend(inside.into_iter().chain([folder]).filter(|set| set.join("corpus.jsonl").is_file()));
    }
    if sets.is_empty() {
        return Err("name a folder that holds corpus.jsonl, queries.jsonl and qrels.tsv".into());
    }
    sets.sort();
    println!("| Set | Queries | Result |\n|---|---|---|");
    for set in sets {
        let name = set.file_name().unwrap_or_default().display();
        if has_unwanted_prompts(&set)? {
            let [wanted, others] = recall(&set)?;
            let (brought, noise) = (mean(&wanted), mean(&others));
            println!(
                "| {name} | {} + {} | {brought:.3} bring their note; {noise:.3} of the others bring any |",
                wanted.len(),
                others.len()
            );
        } else {
            let scores = evaluate(&set)?;
            println!("| {name} | {} | nDCG@{DEPTH} {:.4} |", scores.len(), mean(&scores));
        }
    }
    Ok(())
}

fn mean(scores: &[f64]) -> f64 {
    scores.iter().sum::<f64>() / scores.len() as f64
}

/// A search set may have a stray query without judgements; a set of prompts has many.
fn has_unwanted_prompts(set: &Path) -> Outcome<bool> {
    let (queries, judgements) =
        (rows_by_group(&set.join("queries.jsonl"))?, judgements(&set.join("qrels.tsv"))?);
    let unjudged = queries.values().flatten().filter(|query| !judgements.contains_key(&query.id)).count();
    Ok(unjudged * 4 > judgements.len())
}

/// For each wanted prompt, 1 if it brings its note; for each other, 1 if it brings anything.
fn recall(set: &Path) -> Outcome<[Vec<f64>; 2]> {
    let (corpus, judgements) =
        (rows_by_group(&set.join("corpus.jsonl"))?, judgements(&set.join("qrels.tsv"))?);
    let (mut wanted, mut others) = (Vec::new(), Vec::new());
    for (group, prompts) in rows_by_group(&set.join("queries.jsonl"))? {
        let folder = tempfile::tempdir()?;
        let ids = write_notes(folder.path(), corpus.get(&group).ok_or("a query's group has no documents")?)?;
        let options = indexed(folder.path())?;
        for prompt in prompts {
            let input = serde_json::from_value(json!({ "session_id": prompt.id, "prompt": prompt.text }))?;
            let answer = hook::answer(&options, Client::Claude, Event::Prompt, Some(input))?;
            let said = answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default();
            let mut brought = said.lines().filter_map(|line| ids.get(line.split(' ').nth(1)?));
            match judgements.get(&prompt.id) {
                Some(grades) => wanted.push(f64::from(brought.any(|id| grades.contains_key(id)))),
                None => others.push(f64::from(!said.is_empty())),
            }
        }
    }
    Ok([wanted, others])
}

fn rows_by_group(file: &Path) -> Outcome<BTreeMap<String, Vec<Row>>> {
    let mut groups: BTreeMap<String, Vec<Row>> = BTreeMap::new();
    for row in serde_json::Deserializer::from_slice(&fs::read(file)?).into_iter::<Row>() {
        let row = row?;
        groups.entry(row.group.clone()).or_default().push(row);
    }
    Ok(groups)
}

fn judgements(file: &Path) -> Outcome<Judgements> {
    let mut judgements = Judgements::new();
    for line in fs::read_to_string(file)?.lines() {
        let [query, document, grade] = line.split('\t').collect::<Vec<_>>()[..] else {
            return Err(format!("not three columns: {line}").into());
        };
        judgements.entry(query.to_owned()).or_default().insert(document.to_owned(), grade.parse()?);
    }
    Ok(judgements)
}

/// The score of each query that has a relevant document.
fn evaluate(set: &Path) -> Outcome<Vec<f64>> {
    let (corpus, judgements) =
        (rows_by_group(&set.join("corpus.jsonl"))?, judgements(&set.join("qrels.tsv"))?);
    let mut scores = Vec::new();
    for (group, queries) in rows_by_group(&set.join("queries.jsonl"))? {
        let folder = tempfile::tempdir()?;
        let ids = write_notes(folder.path(), corpus.get(&group).ok_or("a query's group has no documents")?)?;
        let workspace = Workspace::open(indexed(folder.path())?)?;
        for query in queries {
            let Some(grades) =
                judgements.get(&query.id).filter(|grades| grades.values().any(|grade| *grade > 0.0))
            else {
                continue;
            };
            let hits = Search::new(&query.text).run(&workspace.read(), Page::first(DEPTH))?.hits;
            let mut ideal: Vec<f64> = grades.values().copied().collect();
            ideal.sort_by(|a, b| b.total_cmp(a));
            scores.push(
                discounted(hits.iter().map(|hit| grades.get(&ids[&hit.path]).copied().unwrap_or(0.0)))
                    / discounted(ideal),
            );
        }
    }
    Ok(scores)
}

/// With `--meaning`, the workspace sees the user's model, and all its notes are embedded.
fn indexed(folder: &Path) -> Outcome<Options> {
    let uses_model = std::env::args().any(|argument| argument == "--meaning");
    let environment = if uses_model { Environment::of_process() } else { Environment::default() };
    let options = Options::new(folder, environment);
    let workspace = Workspace::open(options.clone())?;
    if Sync::default().run(&workspace.read())?.embedded.is_none() && uses_model {
        return Err("run `galpi setup meaning` first".into());
    }
    Ok(options)
}

/// Gives each note's path with its document's id. The names are no words, so they help no query.
fn write_notes(root: &Path, documents: &[Row]) -> Outcome<HashMap<String, String>> {
    fs::create_dir(root.join("notes"))?;
    fs::write(root.join("galpi.toml"), "")?;
    let mut ids = HashMap::new();
    for (number, document) in documents.iter().enumerate() {
        let path = format!("notes/d{number}.md");
        let note =
            Document::compose(Kind::Note, &[("title", document.title.as_str().into())], &document.text)
                .map_err(|problem| problem.message)?;
        fs::write(root.join(&path), note.to_bytes())?;
        ids.insert(path, document.id.clone());
    }
    Ok(ids)
}

fn discounted(grades: impl IntoIterator<Item = f64>) -> f64 {
    grades.into_iter().take(DEPTH).zip(2..).map(|(grade, rank)| grade / f64::from(rank).log2()).sum()
}
