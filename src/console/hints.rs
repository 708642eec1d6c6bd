//! Hints for someone in a browser: a call that the console can make is a link to where it is made.

use serde::Serialize;

use super::address;
use crate::hint::{Call, Hint, Part, Word};

/// Each call that has a page, with its address and its name. The first that fits is taken.
const PAGES: [(&str, &str, &str); 17] = [
    ("approvals", "/approvals", "Approvals"),
    ("approve", "/approvals", "Approvals"),
    ("inbox", "/messages?whose=waiting", "Messages"),
    ("task list --overdue", "/tasks?overdue=on", "Overdue tasks"),
    ("task list --due", "/plan", "Plan"),
    ("task list --status blocked", "/tasks?status=blocked", "Blocked tasks"),
    ("task list --status done", "/tasks?status=done", "Done tasks"),
    ("recheck --stale", "/tasks?status=done", "Done tasks"),
    ("task list", "/tasks", "Tasks"),
    ("task add", "/tasks", "Tasks"),
    ("note list --stale", "/notes?stale=on", "Outdated notes"),
    ("note list", "/notes", "Notes"),
    ("note add", "/notes", "Notes"),
    ("history", "/history", "History"),
    ("plan", "/plan", "Plan"),
    ("next", "/plan", "Plan"),
    ("log", "/activity", "Activity"),
];

/// Each call that is made on its record's page, with its name there.
const ON_A_RECORD: [(&str, &str); 12] = [
    ("done", "Close"),
    ("stage", "Close"),
    ("recheck", "Recheck"),
    ("task start", "Start"),
    ("task release", "Release"),
    ("task reopen", "Reopen"),
    ("task unblock", "Unblock"),
    ("task block", "Block"),
    ("task tick", "Criteria"),
    ("task criterion", "Criteria"),
    ("task log", "Log"),
    ("note confirm", "It still holds"),
];

#[derive(Serialize)]
pub struct Piece {
    text: String,
    address: Option<String>,
}

fn link(call: &Call) -> Option<Piece> {
    let piece = |text: &str, address: String| Some(Piece { text: text.to_owned(), address: Some(address) });
    if let Some([Word::Value(id), ..]) = call.arguments_of("show") {
        return piece(id, address::of_record(id));
    }
    if let Some(words) = call.arguments_of("search") {
        let words =
            Vec::from_iter(words.iter().filter(|word| matches!(word, Word::Value(_))).map(Word::as_str));
        return piece("Search", address::of_search(&words.join(" ")));
    }
    for (command, name) in ON_A_RECORD {
        if let Some([Word::Value(id), options @ ..]) = call.arguments_of(command) {
            let keeps_open = options.iter().any(|word| word.option() == Some("keep-open"));
            return piece(if keeps_open { "Record progress" } else { name }, address::of_record(id));
        }
    }
    let (_, address, name) = PAGES.iter().find(|(command, ..)| call.arguments_of(command).is_some())?;
    piece(name, (*address).to_owned())
}

pub fn pieces(hint: &Hint) -> Vec<Piece> {
    let piece = |part: &Part| match part {
        Part::Text(text) => Piece { text: text.replace('`', ""), address: None },
        Part::Call(call) => link(call).unwrap_or(Piece { text: call.to_string(), address: None }),
    };
    hint.parts().iter().map(piece).collect()
}

/// For remarks, and the items of the summary. Their page has the way, so a hint at it says nothing.
pub fn wording(hint: &Hint) -> String {
    let has_page = hint.parts().iter().any(|part| matches!(part, Part::Call(call) if link(call).is_some()));
    if has_page { String::new() } else { hint.to_string() }
}
