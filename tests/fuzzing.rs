//! Real files, damaged at random: no parser panics, and an edit changes its target alone.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use fastrand::Rng;
use galpi::import::{Format, Tracker, convert};
use galpi::plan::{Board, Proposal};
use galpi::record::checkpoint::Attachments;
use galpi::record::task_body::{LogEntry, TaskBody};
use galpi::record::text::Text;
use galpi::record::time::parse_duration;
use galpi::record::yaml::Node;
use galpi::record::{Actor, CheckpointFile, Document, Kind, Record, When, merge};
use galpi::store::Settings;
use galpi::workspace::records::Search;
use galpi::workspace::tasks::Planning;
use serde_json::{Value, json};

use crate::fixture;
use crate::support::{NOW, Sandbox, scaled};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n", "\n\n", "\r\n", "\r", " ", "    ", "\t", "한", "é", "e\u{301}", "İ", "日本", "😀", "\u{a0}", "\u{85}",
    "\u{2028}", "\u{feff}", "\u{1b}[2J", "\0", "---\n", "...\n", "- ", "\n- [ ] ", "\n1. [x] ", "> ", "# ", "\n## Log\n",
    "\n```", "\n~~~", "`", "<!--", "-->", "<pre>", "[[", "]]", "[", "]", "](a.md)", "{", "}", ": ", ":", " #", ",", "'",
    "\"", "\\", "*", "&a ", "*a", "!", "|", "?", "-", "+", ".", "/", "..", "%", "\n<<<<<<< a\n", "null", "0", "-1", "1e99",
    "4294967296", "99999999999999999999", "9999-12-31", "0000-01-01", "-009999-01-01T00:00:00Z", "T24:00", "d", "tag:",
];

fn pick<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[rng.usize(..items.len())]
}

/// One to four changes. Most keep the text valid UTF-8, so that they get past the decoder.
fn mutate(rng: &mut Rng, sample: &str) -> Vec<u8> {
    let mut text = sample.to_owned();
    for _ in 0..rng.usize(1..=4) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.floor_char_boundary(start + rng.usize(..24));
        let line_end = text[start..].find('\n').map_or(text.len(), |at| start + at);
        match rng.u8(..12) {
            0..=3 => text.insert_str(start, pick::<&str>(rng, PIECES)),
            4 | 5 => text.insert_str(line_end, pick::<&str>(rng, PIECES)),
            6 => text.replace_range(start..end, pick::<&str>(rng, PIECES)),
            7 => text.replace_range(start..line_end, pick::<&str>(rng, PIECES)),
            8 => text.replace_range(start..end, ""),
            9 => text.truncate(start),
            _ => {
                let copied = text[start..end].to_owned();
                text.insert_str(text.floor_char_boundary(rng.usize(..=text.len())), &copied);
            }
        }
    }
    let mut bytes = text.into_bytes();
    if rng.u8(..20) == 0 {
        bytes.insert(rng.usize(..=bytes.len()), rng.u8(..));
    }
    bytes
}

fn mutate_text(rng: &mut Rng, sample: &str) -> String {
    String::from_utf8_lossy(&mutate(rng, sample)).into_owned()
}

/// Mostly changes values and leaves the syntax whole, so that the code behind the JSON reader is reached.
fn mutate_json(rng: &mut Rng, sample: &Value) -> Vec<u8> {
    fn change(rng: &mut Rng, value: &mut Value) {
        match value {
            Value::Array(items) if !items.is_empty() && rng.u8(..10) > 0 => {
                let at = rng.usize(..items.len());
                if rng.u8(..8) == 0 { items.push(items[at].clone()) } else { change(rng, &mut items[at]) }
            }
            Value::Object(fields) if !fields.is_empty() && rng.u8(..10) > 0 => {
                let at = rng.usize(..fields.len());
                change(rng, fields.values_mut().nth(at).unwrap());
            }
            Value::String(text) if rng.bool() => *text = mutate_text(rng, text),
            _ if rng.bool() => *value = json!(pick(rng, PIECES)),
            _ => {
                let odd = json!([
                    null,
                    true,
                    0,
                    1,
                    2,
                    -1,
                    0.5,
                    5_270_400,
                    u64::MAX,
                    1e300,
                    "",
                    "a",
                    "b",
                    [],
                    {},
                    [[]]
                ]);
                *value = pick(rng, odd.as_array().unwrap()).clone();
            }
        }
    }
    if rng.u8(..5) == 0 {
        return mutate(rng, &format!("{sample:#}"));
    }
    let mut value = sample.clone();
    (0..rng.usize(1..=3)).for_each(|_| change(rng, &mut value));
    value.to_string().into_bytes()
}

/// Runs `check` on one generated input for each seed. It says whether the input was accepted: a
/// run in which nearly all are refused would have tested only the refusal.
fn fuzz(quick: u64, generate: impl Fn(&mut Rng) -> Vec<u8>, check: impl Fn(&mut Rng, &[u8]) -> bool) {
    let rounds = scaled(quick, quick * 50);
    let (mut accepted, mut failures) = (0, Vec::new());
    for seed in 0..rounds {
        let rng = &mut Rng::with_seed(seed);
        let input = generate(rng);
        match catch_unwind(AssertUnwindSafe(|| check(rng, &input))) {
            Ok(is_accepted) => accepted += u64::from(is_accepted),
            Err(_) => failures.push(format!("seed {seed}: {:?}", String::from_utf8_lossy(&input))),
        }
        if failures.len() == 5 {
            break;
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(accepted * 50 > rounds, "only {accepted} of {rounds} inputs were accepted");
    println!("{rounds} inputs, {accepted} accepted");
}

/// The fixture's files whose paths start with one of `folders`.
fn samples(folders: &[&str]) -> Vec<String> {
    let files = fixture::files().into_iter();
    files
        .filter(|(path, _)| folders.iter().any(|folder| path.starts_with(folder)))
        .map(|(_, bytes)| String::from_utf8(bytes).unwrap())
        .collect()
}

fn damaged(samples: &[String]) -> impl Fn(&mut Rng) -> Vec<u8> {
    move |rng| {
        let sample = pick(rng, samples);
        mutate(rng, sample)
    }
}

fn read_back(document: &Document) -> Document {
    Document::from_bytes(Kind::Task, &document.to_bytes()).unwrap()
}

#[test]
fn an_edit_of_a_key_in_a_damaged_record_changes_that_key_or_nothing() {
    fuzz(1500, damaged(&samples(&["tasks", "notes", "messages"])), |rng, bytes| {
        let (record, _) = Record::read(*pick(rng, &[Kind::Task, Kind::Note, Kind::Message]), "a.md", bytes);
        let Ok(mut document) = Document::from_bytes(Kind::Task, bytes) else {
            assert!(!record.problems.is_empty());
            return false;
        };
        assert_eq!(document.to_bytes(), bytes);
        let (before, key) = (document.clone(), *pick(rng, &["title", "status", "files", "proposal", "own"]));
        let value = match rng.u8(..3) {
            0 => None,
            1 => Some(Node::list(["data".to_owned(), mutate_text(rng, "a")])),
            _ => Some(Node::from(mutate_text(rng, "a"))),
        };
        if value
            .clone()
            .map(|value| document.set(key, value))
            .unwrap_or_else(|| document.remove(key))
            .is_err()
        {
            assert_eq!(document.to_bytes(), bytes);
            return false;
        }
        let after = read_back(&document);
        let others = |document: &Document| {
            let mut entries = document.front().entries.clone();
            document.front().position(key).map(|at| entries.remove(at));
            (entries, document.body().to_owned())
        };
        assert_eq!((after.front().get(key), others(&after)), (value.as_ref(), others(&before)));
        true
    });
}

#[test]
fn an_edit_of_a_damaged_task_body_keeps_its_other_parts() {
    let parts = |text: &str| {
        let body = TaskBody::new(text);
        (Vec::from_iter(body.criteria().into_iter().map(|found| (found.text, found.done))), body.log())
    };
    let mut bodies = samples(&["tasks"]);
    bodies.retain_mut(|text| {
        *text = Document::from_bytes(Kind::Task, text.as_bytes()).unwrap().body().to_owned();
        !text.is_empty()
    });
    fuzz(1500, damaged(&bodies), |rng, bytes| {
        let Ok(mut document) = Document::from_bytes(Kind::Task, &[b"---\nid: T-1\n---\n", bytes].concat())
        else {
            return false;
        };
        let (mut criteria, mut log) = parts(document.body());
        let body = TaskBody::new(document.body());
        let edited = match rng.u8(..3) {
            0 if !criteria.is_empty() => {
                let at = rng.usize(..criteria.len());
                criteria[at].1 ^= true;
                body.with_tick(at + 1, criteria[at].1).unwrap()
            }
            1 => {
                criteria.push(("new".into(), false));
                body.with_criterion("new")
            }
            _ => {
                let (time, author) = (Some(NOW.into()), Some(Actor::human("kim").name().clone()));
                log.push(LogEntry { number: log.len() + 1, time, author, kind: None, text: "a\n\nz".into() });
                body.with_entry(log.last().unwrap())
            }
        };
        if document.set_body(&edited).is_err() {
            return false;
        }
        let after = read_back(&document);
        assert_eq!(parts(after.body()), (criteria, log), "{edited:?}");
        assert_eq!(after.front().entries, [("id".to_owned(), Node::from("T-1"))]);
        true
    });
}

#[test]
fn a_clean_merge_of_damaged_records_can_be_read() {
    let samples = samples(&["tasks"]);
    let base = samples.iter().max_by_key(|sample| sample.len()).unwrap();
    let take_ours: merge::TextMerge<'_> = &|[_, ours, _]| (ours.to_owned(), true);
    fuzz(
        500,
        |rng| mutate(rng, base),
        |rng, ours| match merge::merge([base.as_bytes(), ours, &mutate(rng, base)], take_ours) {
            Some((merged, true)) => Document::from_bytes(Kind::Task, &merged).map(|_| true).unwrap(),
            _ => false,
        },
    );
}

#[test]
fn a_damaged_checkpoint_is_never_intact_and_any_text_can_be_kept_in_one() {
    let (path, original) =
        fixture::files().into_iter().find(|(path, _)| path.starts_with("checkpoints")).unwrap();
    let original = String::from_utf8(original).unwrap();
    fuzz(
        800,
        |rng| mutate(rng, &original),
        |rng, bytes| {
            let (record, _) = Record::read(Kind::Checkpoint, &path, bytes);
            let (file, text) = (record.as_checkpoint().unwrap(), Text::decode(bytes).content);
            let attachments = file.content.attachments(&text);
            let sound = CheckpointFile::read(&path, original.as_bytes()).0.content;
            assert!(!file.intact || (file.content == sound && attachments == sound.attachments(&original)));
            record.references();
            if !record.problems.is_empty() {
                return false;
            }
            let mut content = file.content.clone();
            (content.format, content.message) = (rng.u32(1..=2), mutate_text(rng, "Done"));
            let mut attach = |count| {
                Vec::from_iter((0..count).map(|_| mutate_text(rng, "a\nb").replace(['\r', '\0'], "") + "z\n"))
            };
            let attached =
                Attachments { snapshots: attach(content.tasks.len()), outputs: attach(content.checks.len()) };
            let rendered = content.render(&attached);
            let (again, problem) = CheckpointFile::read(&path, rendered.as_bytes());
            assert_eq!((problem, &again.content), (None, &content));
            let found = content.attachments(&rendered);
            assert_eq!((found.snapshots, found.outputs), (attached.snapshots, attached.outputs));
            true
        },
    );
}

#[test]
fn any_query_is_answered_or_refused_as_a_mistake() {
    let sandbox = fixture::copy();
    let workspace = sandbox.open();
    let queries = [
        "price* \"whole won\" -decimals",
        "kind:task status:done tag:site orders",
        "배송 안내문을 \"마감 시간\"이 pricesCsv data/prices.csv",
        "-\"old sheet\" convertd 日本語",
    ];
    fuzz(400, damaged(&queries.map(str::to_owned)), |_, bytes| {
        match Search::new(String::from_utf8_lossy(bytes)).run(&workspace.read(), Default::default()) {
            Ok(results) => results.total > 0,
            Err(error) => {
                assert_eq!(error.class, galpi::Class::Usage, "{error:?}");
                false
            }
        }
    });
}

#[test]
fn settings_dates_and_durations_are_read_or_refused() {
    let settings = [
        "store = 'memory'\nnotes.include = ['docs']",
        "checks.a = { run = 'true', timeout = '10m' }",
        "calendar.hours = '09:00-18:00'",
        "calendar.meetings = ['mon 10:00-10:30']",
        "calendar.days_off = ['2027-03-01']",
    ];
    fuzz(2000, damaged(&settings.map(str::to_owned)), |_, bytes| Settings::parse(bytes).is_ok());

    let now = Sandbox::empty().options().now().unwrap();
    let typed =
        ["2027-03-01 18:00", NOW, "2027년 3월 1일", "내일 18:00", "friday", "+3d", "1h 30m", "2시간", "90"];
    fuzz(5000, damaged(&typed.map(str::to_owned)), |_, bytes| {
        let (text, zone) = (String::from_utf8_lossy(bytes), now.time_zone());
        let when = When::parse_from(&text, &now);
        when.iter()
            .for_each(|when| assert!(when.start(zone) <= when.end(zone) && !when.brief(zone).is_empty()));
        when.is_ok() | parse_duration(&text).is_ok()
    });
}

#[test]
fn damaged_plan_input_is_refused_or_gives_an_order_that_validates() {
    let sample = json!({"now": NOW, "tasks": [
        {"id": "a", "title": "A", "deadline": "2027-03-04", "importance": 2, "estimatedMinutes": 100, "assignee": "kim"},
        {"id": "b", "deadline": "2027-03-01T15:30:00+09:00", "leverage": 5, "dependencies": ["a"], "parent": "c"},
        {"id": "c", "status": "active", "manualOverride": {"direction": "boost", "reason": "Promised"}},
    ]});
    let options = Sandbox::empty().options();
    fuzz(
        2000,
        |rng| mutate_json(rng, &sample),
        |rng, bytes| {
            let Ok(planning) = Planning::from_input(&options, "input", bytes) else { return false };
            let workers = rng.usize(1..4);
            if let Ok(order) = Proposal::read("order", &mutate_json(rng, &json!(["a", {"id": "b"}, "c"]))) {
                let _ = planning.validate(&order, Some(workers));
            }
            let Ok(plan) = planning.plan(Some(workers)) else { return false };
            let order = Proposal::read("plan", &serde_json::to_vec(&plan).unwrap()).unwrap();
            assert!(planning.validate(&order, Some(workers)).unwrap().1);
            planning.prompt().is_ok()
        },
    );
}

/// Whether anything arrives. Each row arrives as a sound record, or is skipped with a reason.
fn imports(format: Format, folder: &Path, bytes: &[u8]) -> bool {
    let typed = Path::new(if format == Format::Backlog { "backlog" } else { "export" });
    let Ok(tracker) = Tracker::read(format, folder, typed, |_| Ok(bytes.to_vec())) else { return false };
    let (board, now) = (Board::new(Vec::new()), When::parse(NOW).unwrap());
    let made = convert(&tracker, &board, &Actor::human("kim"), now, |_, _| Ok(false), &galpi::Quiet).unwrap();
    assert_eq!(made.records.len() + made.skipped.len(), tracker.rows());
    for record in &made.records {
        let (record, _) = Record::read(record.kind, "a.md", &record.document.to_bytes());
        assert_eq!((record.id(), &record.problems[..]), (record.own_id.as_deref().unwrap(), &[][..]));
    }
    !made.records.is_empty()
}

#[test]
fn each_row_of_a_damaged_export_arrives_sound_or_is_skipped() {
    let beads = json!([
        {"id": "a", "title": "Rye", "description": "Dark.", "acceptance_criteria": "- Rises\n- Keeps", "status": "in_progress",
            "priority": 1, "labels": ["bread"], "assignee": "kim", "estimated_minutes": 90, "created_at": NOW, "due_at": NOW,
            "defer_until": NOW, "dependencies": [{"depends_on_id": "b", "type": "blocks"}],
            "comments": [{"author": "kim", "text": "Dense.", "created_at": NOW}]},
        {"id": "b", "title": "Flour", "status": "closed", "closed_at": NOW, "other": {"key": 1}},
    ]);
    let taskmaster = json!({"master": {"tasks": [
        {"id": 1, "title": "Flour", "status": "done", "details": "Rye.", "testStrategy": "Weigh it."},
        {"id": 2, "title": "Dough", "priority": "low", "dependencies": [1],
            "subtasks": [{"id": 1, "title": "Mix"}, {"id": 2, "title": "Knead", "dependencies": ["2.1"]}]},
    ]}});
    let taskwarrior = json!([
        {"uuid": "a", "id": 0, "description": "Flour", "status": "completed", "entry": "1600000000"},
        {"uuid": "b", "id": 4, "description": "Dough", "status": "pending", "due": "20300101T090000Z", "priority": "H",
            "wait": "20300101T090000Z", "project": "shop.bread", "depends": "a", "tags": ["x"],
            "annotations": [{"entry": "20260102T090000Z", "description": "Sticky"}]},
    ]);
    let sandbox = Sandbox::empty();
    for (format, sample) in
        [(Format::Beads, beads), (Format::Taskmaster, taskmaster), (Format::Taskwarrior, taskwarrior)]
    {
        fuzz(300, |rng| mutate_json(rng, &sample), |_, bytes| imports(format, &sandbox.root, bytes));
    }

    let backlog = "---\nid: BACK-2\ntitle: Menu\nstatus: To do\nassignee: [@kim]\npriority: high\ncreated_date: '2026-07-09'\n\
        dependencies:\n  - task-01\nparent_task_id: '3'\n---\n<!-- AC:BEGIN -->\n- [x] #1 One page\n<!-- AC:END -->\n\n\
        ## Comments\n\n<!-- COMMENTS:BEGIN -->\nauthor: @kim\ncreated: 2026-07-09 22:13\n---\nGood.\n---\n<!-- COMMENTS:END -->\n";
    sandbox.write("backlog/config.yml", "project_name: Bakery\ntask_prefix: back\n");
    fuzz(
        300,
        |rng| mutate(rng, backlog),
        |_, bytes| {
            sandbox.write("backlog/tasks/back-2 - Menu.md", bytes);
            imports(Format::Backlog, &sandbox.root, bytes)
        },
    );
}
