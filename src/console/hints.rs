//! Hints for someone in a browser: a call that has a page is a link to it.

use serde::Serialize;

use super::markdown::url_encoded;
use crate::hint::{Call, Hint, Part};

/// Each command that has a page, with its address and its name.
const PAGES: [(&str, &str, &str); 5] = [
    ("approvals", "/approvals", "Approvals"),
    ("inbox", "/messages", "Messages"),
    ("task list", "/tasks", "Tasks"),
    ("note list", "/notes", "Notes"),
    ("history", "/history", "History"),
];

#[derive(Serialize)]
pub struct Piece {
    text: String,
    address: Option<String>,
}

fn link(call: &Call) -> Option<Piece> {
    if let Some([id]) = call.arguments_of("show") {
        let address = format!("/show?id={}", url_encoded(id.as_str()));
        return Some(Piece { text: id.as_str().to_owned(), address: Some(address) });
    }
    if let Some([words]) = call.arguments_of("search") {
        let address = format!("/notes?q={}", url_encoded(words.as_str()));
        return Some(Piece { text: "Search".to_owned(), address: Some(address) });
    }
    let (_, address, name) = PAGES.iter().find(|(command, ..)| call.arguments_of(command) == Some(&[]))?;
    Some(Piece { text: (*name).to_owned(), address: Some((*address).to_owned()) })
}

pub fn pieces(hint: &Hint) -> Vec<Piece> {
    let piece = |part: &Part| match part {
        Part::Text(text) => Piece { text: text.clone(), address: None },
        Part::Call(call) => link(call).unwrap_or(Piece { text: call.to_string(), address: None }),
    };
    hint.parts().iter().map(piece).collect()
}

/// For the items of the summary. One that has a page is a link as a whole, and needs no way there.
pub fn wording(hint: &Hint) -> String {
    let has_page = hint.parts().iter().any(|part| matches!(part, Part::Call(call) if link(call).is_some()));
    if has_page { String::new() } else { hint.to_string() }
}
