//! A workspace written in format 1, which every later version must open, verify and carry on with.
//! Its files are never changed: a new format gets a fixture beside it.

use std::fs;
use std::path::Path;

use galpi::workspace::records::Show;
use serde_json::{Value, json};

use crate::support::{Sandbox, each};

const HEAD: &str = "C-046e23e1ee0e";

/// Each file of the fixture, by its path in the workspace.
pub fn files() -> Vec<(String, Vec<u8>)> {
    files_of("format-1")
}

pub fn files_of(fixture: &str) -> Vec<(String, Vec<u8>)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(fixture);
    let paths = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter();
    paths
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.is_file())
        .map(|path| {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            (name, fs::read(path).unwrap())
        })
        .collect()
}

pub fn copy() -> Sandbox {
    let sandbox = Sandbox::empty();
    files().iter().for_each(|(path, bytes)| sandbox.write(path, bytes));
    sandbox
}

#[test]
fn format_1_verifies_and_means_what_it_meant() {
    let sandbox = copy();
    let untouched = sandbox.files();
    let verified = sandbox.json(&format!("verify --expect {HEAD}"));
    assert_eq!((&verified["checked"], &verified["heads"]), (&json!(3), &json!([HEAD])));
    assert_eq!(sandbox.json("doctor")["problems"], json!([]));

    let expected = json!({
        "T-prices": {
            "/status": "done", "/evidence": "verified", "/checkpoint": "C-e17939ea01ab", "/tags": ["site"],
            "/estimateMinutes": 60, "/actualMinutes": 45, "/criteria/0/done": true,
            "/log/0/author": "human:owner", "/log/0/text": "The old sheet had decimals.\n\nAll are converted.",
        },
        "T-orders": {
            "/status": "done", "/evidence": "verified", "/dependsOn": ["T-prices"], "/tier": 3, "/impact": 3,
            "/approvalState": "approved", "/approval/option": 2, "/proposal/by": "agent:builder",
            "/proposal/options": ["One table", "A file for each order"], "/provenance": "N-won",
        },
        "T-logo": {"/evidence": "attested", "/evidenceDetail/attestations": ["Looked at it on a phone"]},
        "T-notice": {
            "/title": "배송 안내문 작성", "/status": "active", "/deadline": "2027-03-05", "/importance": 4,
            "/criteria/0/done": true, "/criteria/1/done": false, "/log/0/kind": "handoff",
        },
        "T-english": {"/parent": "T-notice", "/tier": 4, "/approvalState": "waiting"},
        "T-boxes": {"/status": "staged", "/stagedBy": "human:owner"},
        "T-cards": {"/status": "blocked", "/blockedReason": "The provider has not answered"},
        "T-flyers": {"/status": "dropped", "/log/0/text": "Nobody reads them"},
        "currency": {"/id": "N-won", "/noteKind": "rule", "/pinned": true, "/files": ["data/prices.csv"]},
    });
    let workspace = sandbox.open();
    for (name, fields) in expected.as_object().unwrap() {
        let shown: Value =
            serde_json::to_value(Show::new(name).run(&workspace.read(), Default::default()).unwrap())
                .unwrap();
        for (pointer, value) in fields.as_object().unwrap() {
            assert_eq!(shown.pointer(pointer), Some(value), "{name} {pointer}");
        }
    }
    let history = &sandbox.json("history")["checkpoints"];
    assert_eq!(
        each(history, "message"),
        ["The logo is drawn", "Orders are stored", "The price list is published"]
    );
    assert_eq!(each(&history[2]["checks"], "command"), ["grep -c , data/prices.csv"]);
    assert_eq!(sandbox.json("diff T-prices")["changed"], false);
    assert_eq!(sandbox.json("note list --stale")["total"], 0);
    assert_eq!(each(&sandbox.json("inbox --for owner")["messages"], "replyTo"), ["M-7xrk3cby"]);
    assert_eq!(sandbox.json("inbox --for builder")["total"], 0);
    assert_eq!(each(&sandbox.json("search 안내문")["hits"], "id"), ["T-notice"]);
    assert_eq!(sandbox.files(), untouched);
}

#[test]
fn work_goes_on_from_format_1() {
    let sandbox = copy();
    sandbox.text("checkpoint T-boxes -m Ordered");
    assert_eq!(sandbox.json("history")["checkpoints"][0]["parentIds"], json!([HEAD]));
    assert_eq!(sandbox.json("verify")["checked"], 4);
    sandbox.write("data/prices.csv", "item,won\nrye,5000\n");
    assert_eq!(sandbox.show("T-prices")["evidence"], "stale");
    assert_eq!(each(&sandbox.json("note list --stale")["notes"], "id"), ["N-won"]);
}

#[test]
fn format_2_follows_format_1_and_rewrites_none_of_it() {
    let sandbox = copy();
    let old: Vec<_> = files().into_iter().filter(|(path, _)| path.starts_with("checkpoints")).collect();
    sandbox.write("data/prices.csv", sandbox.read("data/prices.csv") + "rye,5000\n");
    assert_eq!(sandbox.show("T-prices")["evidence"], "stale");
    let check = sandbox.show("T-prices")["checks"][0].as_str().unwrap().to_owned();
    sandbox.json(&format!("task add Rye --id T-rye --check {check}"));
    sandbox.json("done T-rye");
    assert_eq!(sandbox.show("T-prices")["evidence"], "verified");
    assert_eq!(sandbox.json(&format!("verify --expect {HEAD}"))["checked"], 4);
    assert!(old.iter().all(|(path, bytes)| sandbox.read(path).as_bytes() == bytes));
}

#[test]
fn format_1_outlives_a_formatter_of_its_front_matter_and_of_its_tasks() {
    let sandbox = copy();
    for (path, bytes) in files() {
        let text = String::from_utf8_lossy(&bytes);
        if path.starts_with("checkpoints") {
            sandbox.write(&path, text.replacen("format: 1", "format:   1", 1) + "\n");
        } else if path.starts_with("tasks") {
            sandbox.write(&path, text.replace("\n- [", "\n* ["));
        }
    }
    sandbox.json("verify");
    assert_eq!(sandbox.show("T-prices")["evidence"], "verified");
}
