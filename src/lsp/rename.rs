//! Renaming a record: the editor is given the edits that `move` would make, and makes them itself.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use similar::{DiffTag, TextDiff};

use super::client;
use super::files::{File, Params};
use super::navigation::subject;
use crate::record::name::file_stem;
use crate::workspace::records::Move;
use crate::{Error, Result};

pub fn prepare(file: &File<'_>, params: &Params) -> Result<Value> {
    let at = file.lines.offset(params.position);
    let Some((entry, mention)) = subject(file, at)?.filter(|_| file.buffer().kind().is_some()) else {
        return Ok(Value::Null);
    };
    let span = mention.map_or(at..at, |mention| mention.span);
    Ok(json!({"range": file.lines.range(&span), "placeholder": file_stem(&entry.path)}))
}

pub fn rename(file: &File<'_>, params: &Params) -> Result<Value> {
    let folder = file.folder;
    let Some((entry, _)) =
        subject(file, file.lines.offset(params.position))?.filter(|_| file.buffer().kind().is_some())
    else {
        return Ok(Value::Null);
    };
    if !folder.files.client.renames_files {
        return Err(Error::refused("UNSUPPORTED", "this editor can't rename a file for a language server")
            .hint("Save, and use `galpi move`."));
    }
    let open: BTreeMap<String, &str> =
        folder.documents().map(|(path, document)| (path, &*document.lines.text)).collect();
    let planned = Move { id: entry.path.clone(), path: params.new_name.trim().to_owned() }
        .foresee(folder.reader, &open)?;
    let mut changes = Vec::new();
    for (path, text) in &planned.texts {
        let version = folder.document(path).and_then(|document| document.version);
        changes.push(json!({"textDocument": {"uri": folder.uri(path), "version": version}, "edits": edits(&folder.file(path), text)}));
    }
    // Last, since the edits name the file as it is now.
    changes.push(
        json!({"kind": "rename", "oldUri": folder.uri(&entry.path), "newUri": folder.uri(&planned.to)}),
    );
    if !planned.left.is_empty() {
        let left = Vec::from_iter(
            planned.left.iter().map(|left| format!("{}:{}: {}", left.path, left.line, left.reason)),
        );
        client::say(&format!("Left as they were: {}.", crate::record::text::some_of(&left, 5)));
    }
    Ok(json!({"documentChanges": changes}))
}

/// Each leaves the line ends alone where it can, since the file's may be CRLF.
fn edits(file: &File<'_>, new: &str) -> Vec<Value> {
    let [old, new] = [&*file.lines.text, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let mut starts = vec![0];
    old.iter().for_each(|line| starts.push(starts[starts.len() - 1] + line.len()));
    let mut edits = Vec::new();
    for (tag, before, after) in
        TextDiff::configure().diff_slices(&old, &new).ops().iter().map(similar::DiffOp::as_tag_tuple)
    {
        if tag == DiffTag::Replace && before.len() == after.len() {
            let content = |line: usize| starts[line]..starts[line] + old[line].trim_end_matches('\n').len();
            edits.extend(
                before
                    .zip(after)
                    .map(|(line, other)| file.edit(&content(line), new[other].trim_end_matches('\n'))),
            );
        } else if tag != DiffTag::Equal {
            edits.push(file.edit(&(starts[before.start]..starts[before.end]), &new[after].concat()));
        }
    }
    edits
}
