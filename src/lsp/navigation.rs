//! Going from a name to its record and back, and showing what it is.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::files::{File, Files, Params, uri_of};
use super::lines::Range;
use crate::editing::{Mention, beside, describe, mentions};
use crate::index::Entry;
use crate::index::references::the_one;
use crate::record::Kind;
use crate::record::front_matter::body_start;
use crate::record::markdown::{Heading, headings};
use crate::record::name::fold;
use crate::search::links;
use crate::workspace::Page;
use crate::workspace::records::{Search, find_section};
use crate::{Result, Workspace};

const MOST_SYMBOLS: usize = 100;
const MOST_FILES_WITH_THE_ID: usize = 200;
/// The protocol's `SymbolKind`.
const FILE: u8 = 1;
const STRING: u8 = 15;
const EVENT: u8 = 24;

pub fn mention_at(file: &File<'_>, at: usize) -> Option<Mention> {
    mentions(file.buffer()).into_iter().rfind(|mention| (mention.span.start..=mention.span.end).contains(&at))
}

/// The record that is named at `at`. Where none is, the file's own.
pub fn subject(file: &File<'_>, at: usize) -> Result<Option<(Entry, Option<Mention>)>> {
    if let Some(mention) = mention_at(file, at) {
        return Ok(the_one(mention.follow(file.buffer())?.0).map(|entry| (entry, Some(mention))));
    }
    Ok(file.folder.reader.index.at_path(&file.path)?.map(|entry| (entry, None)))
}

pub fn definition(file: &File<'_>, params: &Params) -> Result<Value> {
    let Some(mention) = mention_at(file, file.lines.offset(params.position)) else { return Ok(Value::Null) };
    let (found, part) = mention.follow(file.buffer())?;
    let location = |entry: &Entry| {
        let target = file.folder.file(&entry.path);
        let (text, start) = (&target.lines.text, body_start(&target.lines.text));
        let at = part
            .as_ref()
            .and_then(|part| find_section(&text[start..], part))
            .map_or(0, |span| start + span.start);
        target.location(&(at..at))
    };
    Ok(found.iter().take(MOST_SYMBOLS).map(location).collect())
}

pub fn references(file: &File<'_>, params: &Params) -> Result<Value> {
    let Some((target, _)) = subject(file, file.lines.offset(params.position))? else {
        return Ok(Value::Null);
    };
    let (folder, reader) = (file.folder, file.folder.reader);
    let mut paths = BTreeSet::from_iter(
        links::incoming(&reader.index, &target)?.into_iter().filter_map(|link| link.path),
    );
    paths.extend(folder.documents().map(|(path, _)| path));
    // An id among the words is no link, so the index knows it only as text.
    if let Some(id) = &target.own_id {
        let hits = Search::new(format!("\"{id}\"")).run(reader, Page::first(MOST_FILES_WITH_THE_ID))?.hits;
        paths.extend(hits.into_iter().map(|hit| hit.path));
    }
    let mut found = Vec::new();
    if params.context["includeDeclaration"] == true {
        found.push(folder.file(&target.path).location(&(0..0)));
    }
    for source in paths.iter().map(|path| folder.file(path)) {
        let is_own_id = |mention: &Mention| {
            source.path == target.path && mention.span.start < body_start(&source.lines.text)
        };
        for mention in mentions(source.buffer()).iter().filter(|mention| !is_own_id(mention)) {
            if the_one(mention.follow(source.buffer())?.0).is_some_and(|entry| entry.key == target.key) {
                found.push(source.location(&mention.span));
            }
        }
    }
    Ok(found.into())
}

pub fn hover(file: &File<'_>, params: &Params) -> Result<Value> {
    let Some(mention) = mention_at(file, file.lines.offset(params.position)) else { return Ok(Value::Null) };
    let (found, part) = mention.follow(file.buffer())?;
    let Some(entry) = the_one(found) else { return Ok(Value::Null) };
    let text = describe(file.folder.reader, &entry, part.as_deref())?;
    Ok(json!({"contents": {"kind": "markdown", "value": text}, "range": file.lines.range(&mention.span)}))
}

pub fn inlay_hints(file: &File<'_>, params: &Params) -> Result<Value> {
    let (text, mut hints) = (&file.lines.text, Vec::new());
    let shown = params.range.map_or(0..text.len(), |range| file.lines.span(range));
    for mention in
        mentions(file.buffer()).iter().filter(|mention| (shown.start..=shown.end).contains(&mention.span.end))
    {
        let is_by_id = |entry: &Entry| entry.own_id.as_deref().map(fold) == Some(fold(mention.name(text)));
        if let Some(entry) = the_one(mention.follow(file.buffer())?.0)
            .filter(|entry| is_by_id(entry) && entry.path != file.path)
        {
            hints.push(json!({"position": file.lines.position(mention.span.end), "label": beside(&entry), "paddingLeft": true}));
        }
    }
    Ok(hints.into())
}

pub fn outline(file: &File<'_>, _: &Params) -> Result<Value> {
    if file.buffer().kind().is_none() {
        return Ok(Value::Null);
    }
    let start = body_start(&file.lines.text);
    let all = Vec::from_iter(
        headings(&file.lines.text[start..])
            .map(|heading| Heading { start: start + heading.start, ..heading }),
    );
    Ok(sections(file, &all, file.lines.text.len()).into())
}

/// The last of them ends at `end`.
fn sections(file: &File<'_>, mut headings: &[Heading<'_>], end: usize) -> Vec<Value> {
    let mut symbols = Vec::new();
    while let Some((heading, rest)) = headings.split_first() {
        let inside = rest.iter().take_while(|other| other.level > heading.level).count();
        let own_end = rest.get(inside).map_or(end, |next| next.start);
        symbols.push(json!({
            // An editor refuses an empty name.
            "name": Some(heading.text()).filter(|text| !text.is_empty()).unwrap_or_else(|| "#".to_owned()),
            "kind": STRING,
            "range": file.lines.range(&(heading.start..own_end)),
            "selectionRange": file.lines.range(&(heading.start..heading.start + heading.source.trim_end().len())),
            "children": sections(file, &rest[..inside], own_end),
        }));
        headings = &rest[inside..];
    }
    symbols
}

pub fn workspace_symbols(files: &Files, query: &str) -> Result<Value> {
    let mut symbols = Vec::new();
    for (root, workspace) in
        files.roots().filter_map(|root| Some((root, Workspace::open(files.options_in(root)).ok()?)))
    {
        for entry in workspace.read().index.called_like(&[Kind::Task, Kind::Note], query, MOST_SYMBOLS)? {
            // An editor filters them again by name.
            let name = entry
                .own_id
                .as_ref()
                .map_or_else(|| entry.title.clone(), |id| format!("{} {id}", entry.title));
            symbols.push(json!({
                "name": name,
                "kind": if entry.kind == Kind::Task { EVENT } else { FILE },
                "containerName": entry.as_task().map_or("note", |task| task.status.as_str()),
                "location": {"uri": uri_of(&root.join(&entry.path)), "range": Range::default()},
            }));
        }
    }
    Ok(symbols.into())
}
