//! The list of notes, and the search of all records.

use serde_json::{Value, json};

use super::{Arguments, PAGE, given};
use crate::Result;
use crate::console::hints;
use crate::console::markdown::plain_pieces;
use crate::search::{Hit, Results};
use crate::workspace::Reader;
use crate::workspace::notes::NoteQuery;
use crate::workspace::records::Search;

const HITS: usize = 20;

pub fn list(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    let query = NoteQuery {
        tag: Vec::from_iter(given(&arguments.tag)),
        stale: !arguments.stale.is_empty(),
        archived: !arguments.archived.is_empty(),
        ..NoteQuery::default()
    };
    Ok(json!({"list": query.run(reader, arguments.page(PAGE))?, "size": PAGE}))
}

pub fn search(reader: &Reader<'_>, arguments: &Arguments) -> Result<Value> {
    if arguments.q.trim().is_empty() {
        return Ok(json!({}));
    }
    let results = match results(reader, arguments) {
        Ok(results) => results,
        // A filter that is half typed names nothing yet.
        Err(error) => return Ok(json!({"hint": hints::pieces(&error.hint), "error": error})),
    };
    let with_pieces = |hit: &Hit| json!({"hit": hit, "pieces": plain_pieces(&hit.snippet, &hit.highlights)});
    let hits: Vec<Value> = results.hits.iter().map(with_pieces).collect();
    Ok(
        json!({"hits": hits, "total": results.total, "corrections": results.corrections, "meaning": results.meaning, "size": HITS}),
    )
}

fn results(reader: &Reader<'_>, arguments: &Arguments) -> Result<Results> {
    let search = |query: &str| Search::new(query).run(reader, arguments.page(HITS));
    let results = search(&arguments.q)?;
    // A last word that nothing has may just be half typed.
    let has_no_words = results.hits.iter().all(|hit| hit.by_meaning) || !results.corrections.is_empty();
    if has_no_words && arguments.q.ends_with(|c: char| c.is_ascii_alphanumeric()) {
        return Ok(search(&format!("{}*", arguments.q))
            .ok()
            .filter(|longer| longer.total > 0)
            .unwrap_or(results));
    }
    Ok(results)
}
