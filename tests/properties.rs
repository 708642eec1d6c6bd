//! Generated files and edits: an edit changes its target alone, and nothing panics.

use fastrand::Rng;
use galpi::record::goal::Goal;
use galpi::record::task_body::{LogEntry, TaskBody};
use galpi::record::yaml::Node;
use galpi::record::{ActorName, Document, Kind, Record};

const ROUNDS: u64 = 1000;

/// What may follow a key's colon.
#[rustfmt::skip]
const VALUES: &[&str] = &[
    "", " ~", " 1.10", " no", " 010", "   한글 값  ", " 'it''s' # why", " \"a: #b\"", " [a, 'b, c']", " []",
    " [a,\n  b]", " {k: v}", "\n- a\n- b # why", "\n  - a\n\n  # why\n  - b", "\n  k: v\n  l: [1]", " a\n  b",
    " |\n  a\n\n  # b", " >-\n  a: b", " a\n# why", " a\n", " !tag a", " http://a/#b",
];
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n", "\n", "\n\n", " ", "  ", "\t", "a", "한", "é", "---", "...", "- ", "- [ ] ", "- [x] ", "1. [ ] ",
    "> ", "# ", "## Log", "## Log\n", "```", "~~~", "`", "<!--", "-->", "<pre>", "[[", "]]", "[", "]", "](a.md)",
    "{", "}", ": ", ":", " #", ",", "'", "\"", "\\", "*", "&", "|", "===", "null", "012", "2027-03-01", "title: ",
    "deadline: ", "\u{a0}", "\u{85}", "\u{2028}", "\u{1b}",
];

fn text(rng: &mut Rng, most: usize) -> String {
    (0..rng.usize(..=most)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

#[test]
fn a_key_is_set_or_removed_and_every_other_line_stays() {
    for seed in 0..ROUNDS {
        let rng = &mut Rng::with_seed(seed);
        let lines = ["a", "b", "c"].map(|key| format!("{key}:{}\n", VALUES[rng.usize(..VALUES.len())]));
        let (body, line_end) = (text(rng, 8), if rng.bool() { "\n" } else { "\r\n" });
        let file = |front: &[String]| format!("---\n{}---\n{body}", front.concat());
        let mut document =
            Document::from_bytes(Kind::Task, file(&lines).replace('\n', line_end).as_bytes()).unwrap();
        let mut entries = document.front().entries.clone();
        let at = rng.usize(..4);
        let key = ["a", "b", "c", "new"][at];
        let value = match rng.u8(..4) {
            0 => None,
            1 => Some(Node::list((0..rng.usize(..4)).map(|_| text(rng, 12)))),
            2 => Some(Node::list(["a".to_owned(), text(rng, 3)])),
            _ => Some(Node::from(text(rng, 6))),
        };
        let edited = value.clone().map(|value| document.set(key, value));
        let result = edited.unwrap_or_else(|| document.remove(key));
        assert_eq!(result, Ok(()), "seed {seed}: {key} = {value:?} in {lines:?}");

        entries.splice(at..(at + 1).min(3), value.map(|value| (key.to_owned(), value)));
        let saved = String::from_utf8(document.to_bytes()).unwrap();
        assert_eq!(
            Document::from_bytes(Kind::Task, saved.as_bytes()).unwrap().front().entries,
            entries,
            "seed {seed}"
        );
        let head = format!("---\n{}", lines[..at].concat()).replace('\n', line_end);
        let tail = file(&lines[(at + 1).min(3)..])["---\n".len()..].replace('\n', line_end);
        assert!(saved.starts_with(&head) && saved.ends_with(&tail), "seed {seed}: {saved:?}");
    }
}

#[test]
fn a_task_body_edit_leaves_the_other_parts_alone() {
    let criteria = |body: &TaskBody<'_>| -> Vec<_> {
        body.criteria().into_iter().map(|criterion| (criterion.text, criterion.done)).collect()
    };
    // The last gives an empty numbered box, followed by indented code.
    for seed in (0..ROUNDS).chain([38412]) {
        let rng = &mut Rng::with_seed(seed);
        let before = text(rng, 20);
        let body = TaskBody::new(&before);
        let (goal, log, old) = (Goal::new("", &body), body.log(), criteria(&body));

        let entry = LogEntry {
            number: log.len() + 1,
            time: Some("2027-03-01".into()),
            author: Some(ActorName::new("human:kim")),
            kind: None,
            text: format!("a{}z", text(rng, 10)),
        };
        let after = body.with_entry(&entry);
        let (logged, case) = (TaskBody::new(&after), format!("seed {seed}: {before:?} to {after:?}"));
        assert_eq!(logged.log(), [log.clone(), vec![entry]].concat(), "{case}");
        assert_eq!((Goal::new("", &logged), criteria(&logged)), (goal.clone(), old.clone()), "{case}");

        let after = body.with_criterion("new");
        let (extended, case) = (TaskBody::new(&after), format!("seed {seed}: {before:?} to {after:?}"));
        assert_eq!(criteria(&extended), [old.clone(), vec![("new".into(), false)]].concat(), "{case}");
        assert_eq!(extended.log(), log, "{case}");

        let ticked = extended.with_tick(old.len() + 1, true).unwrap();
        assert_eq!(ticked, after.replace("[ ] new", "[x] new"), "{case}");
        assert_eq!(Goal::new("", &TaskBody::new(&ticked)), Goal::new("", &extended), "{case}");

        let after = logged.with_description(&text(rng, 20));
        assert_eq!(TaskBody::new(&after).log(), logged.log(), "seed {seed}: {after:?}");
    }
}

#[test]
fn any_bytes_give_a_record_and_an_edit_reads_back_or_is_refused() {
    for seed in 0..ROUNDS {
        let rng = &mut Rng::with_seed(seed);
        let mut bytes = format!("---\n{}\n---\n{}", text(rng, 10), text(rng, 15)).into_bytes();
        for _ in 0..rng.u8(..2) {
            let at = rng.usize(..bytes.len());
            bytes[at] = [b'\r', 0, 0xff, b' '][rng.usize(..4)];
        }
        let problems = Kind::ALL.map(|kind| Record::read(kind, "a.md", &bytes).0.head.problems);
        let Ok(mut document) = Document::from_bytes(Kind::Task, &bytes) else {
            assert!(problems.iter().all(|found| !found.is_empty()), "seed {seed}");
            continue;
        };
        assert_eq!(document.to_bytes(), bytes, "seed {seed}");
        let (body, title) = (document.body().to_owned(), Node::from(text(rng, 5)));
        if document.set("title", title.clone()).is_err() {
            assert_eq!(document.to_bytes(), bytes, "seed {seed}");
            continue;
        }
        let again = Document::from_bytes(Kind::Task, &document.to_bytes()).unwrap();
        assert_eq!((again.front().get("title"), again.body()), (Some(&title), body.as_str()), "seed {seed}");
    }
}
