//! Mixed writes that each leave a mark of their own, and the audit of those marks.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Sandbox, each};

/// Text that a write puts once into one file, or into one file of a folder.
pub struct Mark {
    place: String,
    text: String,
}

impl Mark {
    pub fn new(place: impl Into<String>, text: impl Into<String>) -> Self {
        Self { place: place.into(), text: text.into() }
    }
}

pub struct Workload {
    pub sandbox: Sandbox,
    /// How many tasks, and how many notes, all writers contend for.
    shared: usize,
}

impl Workload {
    pub fn new(writes: usize) -> Self {
        let (sandbox, shared) = (Sandbox::new(), 2 + writes / 200);
        for number in 0..shared {
            sandbox.write(&format!("tasks/{number}.md"), format!("---\nid: T-{number}\n---\n"));
            sandbox.write(&format!("notes/{number}.md"), format!("---\nid: N-{number}\n---\n"));
        }
        Self { sandbox, shared }
    }

    /// Saves a file as editors do, so that nobody reads half of it.
    pub fn save(&self, path: &str, text: &str) {
        let draft = self.sandbox.outside(&path.replace('/', "-"));
        fs::write(&draft, text).unwrap();
        fs::rename(draft, self.sandbox.path(path)).unwrap();
    }

    /// A command line. `word` is used by no other write, and is no part of another.
    pub fn command(&self, random: &mut Rng, word: &str) -> (String, Mark) {
        let shared = random.usize(..self.shared);
        let (task, note) = (format!("tasks/{shared}.md"), format!("notes/{shared}.md"));
        match random.usize(..40) {
            0..12 => (format!("task log T-{shared} {word}"), Mark::new(task, word)),
            12..18 => (format!("set T-{shared} tags+={word}"), Mark::new(task, word)),
            18..29 => (format!("note append N-{shared} {word}"), Mark::new(note, word)),
            29..33 => {
                (format!("task add Work --id T-{word}"), Mark::new(format!("tasks/T-{word}-work.md"), word))
            }
            33..36 => (format!("send --to lee {word}"), Mark::new("messages", word)),
            36 => {
                (format!("note add Fact --id N-{word}"), Mark::new(format!("notes/N-{word}-fact.md"), word))
            }
            37 => {
                let pointer = format!("notes/to-{word}.md");
                self.save(&format!("notes/{word}.md"), "Moves\n");
                self.save(&pointer, &format!("[It]({word}.md)\n"));
                (format!("move notes/{word}.md moved-{word}"), Mark::new(pointer, "(moved-"))
            }
            _ => {
                let task = format!("tasks/{word}.md");
                self.save(&task, &format!("---\nid: T-{word}\n---\n"));
                (format!("done T-{word} --run true"), Mark::new(task, "status: done"))
            }
        }
    }

    /// The name and the arguments of an MCP tool.
    pub fn tool_call(&self, random: &mut Rng, word: &str) -> (&'static str, Value, Mark) {
        let shared = random.usize(..self.shared);
        if random.bool() {
            let arguments = json!({"action": "log", "id": format!("T-{shared}"), "text": word});
            ("task", arguments, Mark::new(format!("tasks/{shared}.md"), word))
        } else {
            let arguments = json!({"action": "append", "id": format!("N-{shared}"), "body": word});
            ("note", arguments, Mark::new(format!("notes/{shared}.md"), word))
        }
    }

    /// Each acknowledged write is there once, no other is there twice, nothing is damaged, and the
    /// index that lived through it all answers as a new one does.
    pub fn audit(&self, acknowledged: &[Mark], unanswered: &[Mark]) {
        let sandbox = &self.sandbox;
        sandbox.text("note append N-0 last");
        let mut texts: BTreeMap<String, String> = BTreeMap::new();
        for (path, bytes) in sandbox.files() {
            let path = path.strip_prefix(&sandbox.root).unwrap().to_str().unwrap();
            let place = if path.starts_with("messages/") { "messages" } else { path };
            texts.entry(place.to_owned()).or_default().push_str(&String::from_utf8_lossy(&bytes));
        }
        for (marks, least) in [(acknowledged, 1), (unanswered, 0)] {
            for Mark { place, text } in marks {
                let count = texts.get(place).map_or(0, |whole| whole.matches(text).count());
                assert!((least..=1).contains(&count), "`{text}` is in {place} {count} times");
            }
        }
        assert_eq!(sandbox.json("doctor")["problems"], json!([]));
        // As many words as one query takes, from all through the run.
        let worded: Vec<&Mark> = acknowledged.iter().filter(|mark| mark.text.starts_with('w')).collect();
        let sought: Vec<&Mark> = worded.iter().copied().step_by(1 + worded.len() / 40).collect();
        assert!(!sought.is_empty());
        let query: Vec<&str> = sought.iter().map(|mark| mark.text.as_str()).collect();
        let hits = sandbox.json(&format!("search {} --limit 0", query.join(" ")));
        let found = each(&hits["hits"], "path");
        for Mark { place, text } in sought {
            assert!(found.iter().any(|path| path.starts_with(place)), "`{text}` isn't found in {place}");
        }
        let lists = ["task list --all --limit 0", "history --limit 0"];
        let kept = lists.map(|line| sandbox.json(line));
        sandbox.text("sync --rebuild");
        for (line, kept) in lists.iter().zip(kept) {
            let rebuilt = sandbox.json(line);
            assert!(kept == rebuilt, "{line}:\n{kept}\n{rebuilt}");
        }
    }
}
