//! What an agent may decide.

use galpi::workspace::Options;
use galpi::workspace::checkpoints::{Checkpoint, Done, Recheck, Stage};
use galpi::workspace::records::Set;
use galpi::workspace::tasks::{Approve, NextRequest, Propose, Start};
use galpi::{Result, Workspace};
use serde_json::json;

use crate::support::{Sandbox, each, typed};

type Operation = fn(&Workspace) -> Result<()>;

/// Every way to start or close a task, with the status that it starts from.
const OPERATIONS: [(&str, &str, Operation); 11] = [
    ("start", "todo", |w| typed::<Start>("T").run(w).map(drop)),
    ("take", "active", |w| typed::<Start>("T --take").run(w).map(drop)),
    ("set active", "todo", |w| typed::<Set>("T status=active").run(w).map(drop)),
    ("next", "todo", |w| {
        typed::<NextRequest>("--start")
            .run(w)?
            .id
            .map(drop)
            .ok_or(galpi::Error::refused("APPROVAL_REQUIRED", "skipped"))
    }),
    ("stage", "todo", |w| typed::<Stage>("T").run(w).map(drop)),
    ("set staged", "todo", |w| typed::<Set>("T status=staged").run(w).map(drop)),
    ("checkpoint", "staged", |w| typed::<Checkpoint>("-m Done --attest Seen").run(w).map(drop)),
    ("progress", "todo", |w| typed::<Done>("T --keep-open --attest Seen").run(w).map(drop)),
    ("done", "todo", |w| typed::<Done>("T --attest Seen").run(w).map(drop)),
    ("set done", "todo", |w| typed::<Set>("T status=done").run(w).map(drop)),
    ("recheck", "done", |w| typed::<Recheck>("T --attest Seen").run(w).map(drop)),
];

#[test]
fn every_tier_leverage_caller_and_operation_passes_the_one_gate() {
    // The effective tier of a declared tier (none, then 1 to 4) and a leverage (none, then 1 to 5).
    const OF_AN_AGENTS_TASK: [[u8; 6]; 5] =
        [[3, 3, 3, 3, 3, 3], [1, 1, 1, 2, 3, 3], [2, 2, 2, 2, 3, 3], [3; 6], [4; 6]];
    let sandbox = Sandbox::with_settings("[checks]\nok = 'true'\n");
    let (person, agent) = (
        sandbox.open(),
        Workspace::open(Options { agent: Some("bot".into()), ..sandbox.options() }).unwrap(),
    );
    let number = |value: usize| if value == 0 { String::new() } else { value.to_string() };
    for (tier, leverage) in (0..5).flat_map(|tier| (0..6).map(move |leverage| (tier, leverage))) {
        let effective = OF_AN_AGENTS_TASK[tier][leverage];
        for (name, status, operation) in OPERATIONS {
            for (caller, is_approved) in [(&person, false), (&agent, false), (&agent, true)]
                .into_iter()
                .take(if effective > 2 { 3 } else { 2 })
            {
                let (tier, leverage) = (number(tier), number(leverage));
                let front = format!(
                    "id: T\nstatus: {status}\ntier: {tier}\nleverage: {leverage}\nimpact: {leverage}\nprovenance: asked\ncreated_by: agent:bot\nstaged_by: agent:bot"
                );
                sandbox.write(
                    "tasks/t.md",
                    format!("---\n{front}\nchecks: {}\n---\n", if name == "set done" { "ok" } else { "" }),
                );
                if is_approved {
                    typed::<Approve>("T --decision Go").run(&person).unwrap();
                }
                let before = sandbox.read("tasks/t.md");
                let refusal = operation(caller).err().map(|error| error.code);
                let is_gated = caller.is_agent() && effective > 2 && !is_approved;
                assert_eq!(
                    refusal,
                    is_gated.then_some("APPROVAL_REQUIRED"),
                    "{name} by {} at tier {tier}, leverage {leverage}",
                    caller.caller()
                );
                assert_eq!(sandbox.read("tasks/t.md") == before, is_gated);
                let _ = std::fs::remove_dir_all(sandbox.path("checkpoints"));
            }
        }
        assert_eq!(sandbox.show("T")["effectiveTier"], effective);
    }
}

fn bot(line: &str) -> String {
    format!("--agent bot {line}")
}

#[test]
fn a_refused_task_add_teaches_the_scales_and_gives_a_command_that_works() {
    let sandbox = Sandbox::new();
    let error = sandbox.error(
        &bot(r#"task add "Fix it's typo" --tag docs --criterion 'Reads well'"#),
        3,
        "LEVERAGE_REQUIRED",
    );
    assert!(
        ["a whole class", "a change of structure", "--tier 2"]
            .iter()
            .all(|words| error["hint"].as_str().unwrap().contains(words))
    );
    let added = sandbox.json(&bot(error["command"].as_str().unwrap().trim_start_matches("galpi ")));
    assert_eq!(added["title"], "Fix it's typo");
    assert_eq!(sandbox.json(&bot("next --start"))["id"], added["id"]);
}

#[test]
fn closing_needs_provenance_evidence_and_impact_from_tier_two() {
    let sandbox = Sandbox::new();
    sandbox.json(&bot("task add Typo --id A --tier 1 --leverage 1"));
    assert_eq!(sandbox.json(&bot("done A --impact 1"))["tasks"][0]["evidence"], "unverified");
    sandbox.json(&bot(
        "task add Work --id B --tier 2 --leverage 2 --resolves 'Slow, flaky test' --reason 'One cause'",
    ));
    sandbox.error(&bot("stage B"), 3, "IMPACT_REQUIRED");
    sandbox.error(&bot("stage B --impact 4"), 3, "IMPACT_REQUIRED");
    sandbox.json(&bot("stage B --impact 1 --because 'It was only the test'"));
    sandbox.error(&bot("checkpoint -m Work --attest Seen"), 3, "PROVENANCE_REQUIRED");
    sandbox.json(&bot("stage B --provenance 'The style note'"));
    sandbox.error(&bot("checkpoint -m Work"), 3, "EVIDENCE_REQUIRED");
    assert_eq!(sandbox.json(&bot("checkpoint -m Work --attest Seen"))["tasks"][0]["evidence"], "attested");
    assert_eq!(sandbox.show("B")["resolves"], json!(["Slow, flaky test"]));
    let report = sandbox.json("report");
    assert_eq!(
        report["leverageByAuthor"][0]["misses"],
        json!([{"id": "B", "leverage": 2, "impact": 1, "reason": "It was only the test"}])
    );
    assert_eq!((&report["shareWithoutAsking"], &report["byTier"][0]["share"]), (&json!(1.0), &json!(0.5)));
}

#[test]
fn a_persons_task_is_a_request_and_its_files_can_raise_it() {
    let sandbox = Sandbox::with_settings("[policy.paths]\n'db/migrations' = 3\n'**/*.proto' = 4\n");
    sandbox.write("api/v1/user.proto", "");
    sandbox.json("task add Request --id T --leverage 2");
    assert!(!sandbox.text("show T").contains("tier"));
    assert!(sandbox.text(&bot("task start T")).contains("galpi set T tier=3"));
    sandbox.error(&bot("stage T --impact 2 --file db/migrations/new.sql"), 3, "APPROVAL_REQUIRED");
    for (files, tier) in
        [("README.md", 2), ("db", 3), ("db/migrations/1.sql", 3), ("api", 4), ("api/*/user.*", 4)]
    {
        sandbox.json(&format!("set T 'files={files}'"));
        assert_eq!(sandbox.show("T")["effectiveTier"], tier, "{files}");
    }
}

#[test]
fn no_command_lets_an_agent_make_a_task_easier() {
    let sandbox = Sandbox::with_settings("[checks]\nok = 'true'\n");
    sandbox.json("task add Other --id O");
    sandbox.json("task add Parent --id P");
    sandbox.json("task add Task --id T --leverage 3 --check ok --file src --depends-on O --parent P --criterion 'Is fast'");
    sandbox.json(&bot("task add Uncertain --id U --leverage 1"));
    sandbox.json("task criterion U 'Asked for'");
    let before = sandbox.files();
    for line in [
        "set T tier=1",
        "set U tier=2",
        "set T leverage=2",
        "set T leverage=",
        "set T checks-=ok",
        "set T files=docs",
        "set T depends_on=",
        "set T parent=",
        "set T 'override=boost: mine'",
        "task drop T",
        "set T status=dropped",
        "edit T --body Nothing",
        "edit T --replace fast slow",
        "edit U --body Nothing",
        "approve T --decision Yes",
        "revise T No",
        "reject T No",
    ] {
        sandbox.error(&bot(line), 3, "PEOPLE_ONLY");
    }
    for line in ["set T approval=yes", "set U created_by=human:kim", "set T agent_criteria=x"] {
        sandbox.error(&bot(line), 3, "MANAGED_KEY");
    }
    assert_eq!(sandbox.files(), before);
    for line in [
        "set T tier=4 leverage=5 files+=docs",
        "task criterion T 'My own'",
        "edit T --replace 'My own' 'Mine, reworded'",
        "task log T Anything",
        "task drop U",
    ] {
        sandbox.json(&bot(line));
    }
    sandbox.json("set T tier=1 checks=");
}

fn with_proposal() -> Sandbox {
    let sandbox = Sandbox::with_settings("[policy.paths]\ncore = 4\n");
    sandbox.json(&bot("task add Split --id T --tier 3 --leverage 4 --body 'The old goal' --criterion Works"));
    sandbox.json(&bot("propose T --option 'By date' --option 'By customer' --recommend 1"));
    sandbox
}

#[test]
fn a_proposal_is_revised_then_approved_and_ends_up_in_the_checkpoint() {
    let sandbox = with_proposal();
    assert_eq!(each(&sandbox.json("approvals")["approvals"], "id"), ["T"]);
    for caller in ["resume".to_owned(), bot("resume")] {
        assert_eq!(each(&sandbox.json(&caller)["attention"], "code"), ["APPROVAL_WAITING"]);
    }
    sandbox.json("revise T 'What about size?'");
    sandbox.error(&bot("task start T"), 3, "APPROVAL_REQUIRED");
    assert!(sandbox.text(&bot("resume")).contains("What about size?"));
    sandbox.json(&bot("propose T --option 'By date' --option 'By size' --recommend 1"));
    sandbox.error("approve T --option 3", 2, "INVALID_VALUE");
    sandbox.json("approve T --option 2");
    for line in ["task start T", "task log T Going", "task tick T 1", "set T files+=src"] {
        sandbox.json(&bot(line));
    }
    assert!(sandbox.text(&bot("resume")).contains("Approval: it was approved by kim: option 2, By size"));
    let made = sandbox.json(&bot("done T --provenance Approval --impact 4 --run true"));
    let text = sandbox.read(made["path"].as_str().unwrap());
    assert!(
        ["By customer", "What about size?", "verdict: approved", "provenance: Approval"]
            .iter()
            .all(|words| text.contains(words)),
        "{text}"
    );
    assert_eq!(
        sandbox.json("report")["proposals"],
        json!({"approved": 1, "revised": 1, "rejected": 0, "waiting": 0})
    );
}

#[test]
fn changing_the_proposal_the_goal_or_the_tier_voids_an_approval() {
    for change in [
        "edit T --replace old new",
        "set T title=Merge",
        "task criterion T More",
        "set T tier=4",
        "set T files+=core/x.rs",
        "propose T --option A --option B --recommend 2",
    ] {
        let sandbox = with_proposal();
        let seen = sandbox.json("approvals")["approvals"][0]["binding"].clone();
        sandbox.json("approve T");
        sandbox.json(&bot(change));
        sandbox.error(&bot("task start T"), 3, "APPROVAL_REQUIRED");
        assert_eq!(sandbox.json("approvals")["total"], 1, "{change}");
        sandbox.error(&format!("approve T --decision Yes --expect {seen}"), 3, "PROPOSAL_CHANGED");
    }
}

#[test]
fn a_rejection_stands_until_a_person_reopens_the_task() {
    let sandbox = with_proposal();
    assert_eq!(sandbox.json("reject T 'Not now'")["status"], "dropped");
    sandbox.error(&bot("task start T"), 3, "APPROVAL_REQUIRED");
    sandbox.error(&bot("task reopen T"), 3, "PEOPLE_ONLY");
    sandbox.error(&bot("propose T --option A --option B --recommend 1"), 3, "REJECTED");
    sandbox.json("task reopen T");
    assert_eq!(sandbox.show("T")["approvalState"], "waiting");
}

#[test]
fn each_tier_takes_its_own_form_of_proposal() {
    let sandbox = with_proposal();
    let options =
        |count: usize| Propose { options: vec!["Way".into(); count], recommend: Some(2), ..typed("T") };
    for proposal in [
        options(1),
        options(4),
        Propose { recommend: None, ..options(2) },
        Propose { summary: Some("Why".into()), ..typed("T") },
    ] {
        assert_eq!(proposal.run(&sandbox.open()).unwrap_err().code, "INVALID_PROPOSAL");
    }
    sandbox.json("set T tier=4");
    sandbox.error(&bot("propose T --option A --option B --recommend 1"), 3, "INVALID_PROPOSAL");
    sandbox.json(&bot("propose T --summary 'One store or two?'"));
    sandbox.error("approve T", 3, "DECISION_REQUIRED");
    sandbox.json("approve T --decision One");
    sandbox.json(&bot("task start T"));
}

#[test]
fn checkpoints_can_be_kept_for_people() {
    let sandbox = Sandbox::with_settings("[policy]\ncheckpoint = 'people'\ndefault_tier = 1\n");
    sandbox.json("task add Task --id T");
    sandbox.error(&bot("done T"), 3, "PEOPLE_ONLY");
    sandbox.json(&bot("stage T"));
    sandbox.error(&bot("checkpoint -m Done"), 3, "PEOPLE_ONLY");
    sandbox.json("checkpoint -m Done");
}

#[test]
fn gated_work_that_was_marked_done_by_hand_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("tasks/gated.md", "---\nid: G\nstatus: done\ntier: 3\n---\n");
    sandbox.write("tasks/plain.md", "---\nstatus: done\n---\n");
    assert_eq!(each(&sandbox.json("report")["doneWithoutApproval"], "id"), ["G"]);
    assert_eq!(each(&sandbox.json("resume")["attention"], "id"), ["G"]);
}

#[test]
fn an_agent_can_build_the_example() {
    let sandbox = Sandbox::empty();
    assert!(sandbox.text(&bot("init --example")).contains("verified by `prices`"));
}
