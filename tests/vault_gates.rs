//! A hand-written task keeps every gate that it seems to have, or is refused.

use serde_json::json;

use crate::support::{Sandbox, problems};

fn with_task(text: &str) -> Sandbox {
    let sandbox = Sandbox::with_settings("[checks]\nred = 'false'\n");
    sandbox.write("tasks/t.md", text);
    sandbox.write("tasks/Buy flour.md", "");
    sandbox
}

#[test]
fn an_unfinished_box_is_open_until_ticked_and_ticking_keeps_the_approval() {
    for mark in [" [/] ", " [] ", " [\u{a0}] ", " [ ]\u{3000}", " [  ] ", " [ ]", " [? ] ", "[ ] "] {
        let sandbox = with_task(&format!("---\ntier: 3\n---\n- [-] Frame it\n-{mark}Print it\n"));
        sandbox.json("approve t --decision Go");
        sandbox.error("done t", 3, "OPEN_CRITERIA");
        sandbox.json("task tick t 2");
        let task = sandbox.show("t");
        assert_eq!(task["approvalState"], "approved", "{mark}");
        assert_eq!(task["criteria"][0]["cancelled"], true);
        assert_eq!(task["criteria"][1], json!({"number": 2, "text": "Print it", "done": true}));
        sandbox.json("done t");

        let sandbox = with_task(&format!("## Log\n\n- Began\n-{mark}Print it\n"));
        sandbox.error("done t", 3, "OPEN_CRITERIA");
    }
}

#[test]
fn an_agent_cancels_only_its_own_criterion() {
    let sandbox = with_task("- [ ] Theirs\n");
    sandbox.json("--agent bot task criterion t Mine");
    sandbox.json("--agent bot edit t --replace '[ ] Mine' '[-] Mine'");
    sandbox.error("--agent bot edit t --replace '[ ] Theirs' '[-] Theirs'", 3, "PEOPLE_ONLY");
    sandbox.json("edit t --replace '[ ] Theirs' '[-] Theirs'");
    // Bringing it back doesn't make it the agent's.
    sandbox.json("--agent bot task untick t 1");
    sandbox.error("--agent bot edit t --replace '[ ] Theirs' '[-] Theirs'", 3, "PEOPLE_ONLY");
}

#[test]
fn other_tools_keys_hold_a_task_back() {
    for front in [
        "depends: Buy flour",
        "depends_on: []\nblocked_by: [[Buy flour|it]]",
        "dependencies: ['[it](Buy%20flour.md)']",
        "blockedBy:\n  - uid: \"[[tasks/Buy flour]]\"\n    reltype: FINISHTOSTART",
    ] {
        let sandbox = with_task(&format!("---\nstatus: none\n{front}\n---\n"));
        assert_eq!(sandbox.show("t")["dependsOn"], json!(["tasks/Buy flour.md"]), "{front}");
        sandbox.error("done t", 3, "OPEN_DEPENDENCY");
        sandbox.error("--agent bot set t depends_on=", 3, "PEOPLE_ONLY");
        sandbox.json("set t 'depends_on-=Buy flour'");
        sandbox.json("done t");
    }
    with_task("---\ncheck: red\n---\n").error("done t", 3, "CHECK_FAILED");
    with_task("---\ndepends_on: #12\n---\n").error("done t", 3, "UNKNOWN_DEPENDENCY");
}

#[test]
fn set_writes_the_key_and_the_form_that_the_file_uses() {
    let sandbox = with_task(
        "---\nid: T\ndue: 2027-02-01\npriority: high\nestimate: 2h\nblockedBy:\n  - uid: '[[Buy flour]]'\n    gap: P1D\n---\n",
    );
    let task = sandbox.show("T");
    assert_eq!(
        [&task["deadline"], &task["importance"], &task["estimateMinutes"]],
        [&json!("2027-02-01"), &json!(4), &json!(120)]
    );
    sandbox.json("task add Other --id other");
    sandbox.json("set T deadline=2027-04-01 importance=2 estimate=90 depends_on+=other");
    let saved = sandbox.read("tasks/t.md");
    assert!(
        saved.starts_with("---\nid: T\ndue: 2027-04-01\npriority: low\nestimate: 1h30m\nblockedBy:"),
        "{saved}"
    );
    assert!(saved.contains("gap: P1D") && saved.contains("uid: \"[[other]]\""), "{saved}");
    assert_eq!(sandbox.show("T")["dependsOn"], json!(["tasks/Buy flour.md", "other"]));
}

#[test]
fn set_remarks_on_a_key_that_is_never_read() {
    let sandbox = with_task("");
    sandbox.write("notes/n.md", "");
    for (line, remark) in [
        ("t colour=red", "isn't one of its keys"),
        ("t priority=1", "highest"),
        ("n due=friday", "a task's key"),
    ] {
        assert!(
            sandbox.json(&format!("set {line}"))["remarks"][0].as_str().unwrap().contains(remark),
            "{line}"
        );
    }
    assert_eq!(sandbox.json("set t priority=urgent due=friday colour=")["remarks"], json!([]));
    assert_eq!(sandbox.show("t")["importance"], 5);
}

#[test]
fn doctor_names_the_line_of_an_unclear_key_and_done_goes_on() {
    for line in [
        "priority: 1",
        "estimate: 3",
        "due: some day",
        "due: 2027-03-09\ndeadline: 2027-03-08",
        "dedline: 2027-03-09",
    ] {
        let sandbox = with_task(&format!("---\nid: T\n{line}\n---\n"));
        let found = problems(&sandbox.open());
        assert_eq!(
            Vec::from_iter(found.iter().map(|problem| (&*problem.path, problem.line))),
            [("tasks/t.md", 3)],
            "{line}"
        );
        assert_eq!(sandbox.show("T")["importance"], 3);
        sandbox.json("done T");
        assert_eq!(problems(&sandbox.open()), []);
    }
}

#[test]
fn a_gate_that_may_be_hidden_stops_done_even_after_more_is_logged() {
    for (text, line) in [
        ("Do it.\n```\nmake\n\n- [ ] Test\n", 2),
        ("```\nmake\n- [ ] Test\n```sh\nls\n```\n", 1),
        ("<!-- later\n- [/] Test\n", 1),
        ("<details>\n- [ ] Test\n</details>\n", 1),
        ("<!-- lint: off -->\n---\nchecks: [red]\n---\n", 2),
        ("# Title\n\n---\ndepends: [x]\n---\n", 3),
        ("---\nchekcs: [red]\n---\n", 2),
    ] {
        let sandbox = with_task(text);
        let found = problems(&sandbox.open());
        assert_eq!((&*found[0].code, found[0].line), ("HIDDEN_GATE", line), "{text}");
        sandbox.run("task log t Began");
        sandbox.run("task criterion t More");
        sandbox.error("done t", 3, "BROKEN_FILE");
    }
    let sandbox = with_task("```\nmake\n- [ ] Test\n");
    sandbox.error("--agent bot edit t --replace Test 'Test\n```'", 3, "PEOPLE_ONLY");
    for example in [
        "```\n- [ ] Test\n```\n",
        "<!--\n- [ ] Test\n-->\n",
        "```\n---\nchecks: [red]\n---\n```\n",
        "```\nmake\n",
    ] {
        with_task(example).json("done t");
    }
}

#[test]
fn a_box_indented_as_code_and_a_key_under_a_table_are_hidden_gates() {
    for (text, line) in [
        ("## Steps\n\t- [ ] a\n", 2),
        ("## Steps\n\n    - [ ] a\n", 3),
        ("- [x] a\n\n\t\t- [ ] b\n", 3),
        ("+++\ntitle = 'T'\n[params]\ncolor = 'red'\nchecks = ['red']\n+++\n", 5),
        ("+++\n[[menu.main]]\ndepends_on = ['Buy flour']\n+++\n", 3),
    ] {
        let sandbox = with_task(text);
        let found = problems(&sandbox.open());
        assert_eq!((found[0].code.as_ref(), found[0].line), ("HIDDEN_GATE", line), "{text}");
        assert_eq!(sandbox.run("done t").status.code(), Some(3), "{text}");
    }
}

#[test]
fn what_only_resembles_a_gate_or_a_mistake_is_neither() {
    for text in [
        "```\n    - [ ] a\n```\n",
        "Intro\n\n---\nCheck: the oven is hot\n---\n",
        "---\ndue: {{date}}\n---\n",
        "+++\ntitle = 'T'\n[params]\ncolor = 'red'\n+++\n",
    ] {
        let sandbox = with_task(text);
        sandbox.write("notes/Coffee.md", "---\norigin: Ethiopia\n---\n");
        sandbox.json("stage t");
        assert_eq!(problems(&sandbox.open()), [], "{text}");
        sandbox.json("done t");
    }
    assert_eq!(with_task("---\nscheduled: 2027-04-01\n---\n").show("t")["notBefore"], "2027-04-01");
}
