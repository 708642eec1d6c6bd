//! Suggestions, as the protocol has them.

use serde_json::{Value, json};

use super::files::{File, Params};
use crate::Result;
use crate::editing::{Sort, Suggestions, suggestions};

pub fn complete(file: &File<'_>, params: &Params) -> Result<Value> {
    let Suggestions { span, items } = suggestions(file.buffer(), file.lines.offset(params.position))?;
    let items = items.iter().enumerate().map(|(place, item)| {
        json!({
            "label": item.label,
            "detail": item.detail,
            "kind": kind(item.sort),
            // They are chosen and ordered already, and an editor would drop an id that was found by its title.
            "filterText": &file.lines.text[span.clone()],
            "sortText": format!("{place:03}"),
            "textEdit": file.edit(&span, &item.text),
        })
    });
    Ok(json!({"isIncomplete": true, "items": Vec::from_iter(items)}))
}

/// The protocol's `CompletionItemKind`.
fn kind(sort: Sort) -> u8 {
    match sort {
        Sort::Key => 10,
        Sort::Value => 12,
        Sort::File => 17,
        Sort::Record | Sort::Heading => 18,
        Sort::Folder => 19,
    }
}
