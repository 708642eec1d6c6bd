//! What `resume` answers, and that it fits its budget.

use galpi::workspace::summary::{Medium, ResumeRequest};

use crate::support::{Sandbox, each};

#[test]
fn it_gives_the_callers_work_first_and_the_latest_handoff() {
    let sandbox = Sandbox::new();
    sandbox.text("task add Mine --id T-1 --body 'The goal' --criterion Unmet --criterion Ticked");
    sandbox.text("task add Theirs --id T-2 --deadline yesterday");
    for line in ["start T-1", "tick T-1 2", "log T-1 --handoff Earlier", "log T-1 --handoff Latest"] {
        sandbox.text(&format!("--agent one task {line}"));
    }
    sandbox.text("task start T-2");
    sandbox.text("note add Rule --id N-1 --pin");
    let resume = sandbox.json("--agent one resume");
    assert_eq!(each(&resume["active"], "id"), ["T-1", "T-2"]);
    assert_eq!(resume["active"][0]["handoff"]["text"], "Latest");
    assert_eq!([each(&resume["notes"], "id"), each(&resume["attention"], "code")], [["N-1"], ["OVERDUE"]]);
    let text = sandbox.text("--agent one");
    assert!(text.contains("The goal") && text.contains("Unmet") && !text.contains("Ticked"), "{text}");
}

#[test]
fn the_budget_holds_at_any_size() {
    let sandbox = Sandbox::new();
    let long = "배포를 \"마친\" 뒤\u{1b} 확인한다 ".repeat(30);
    let title = serde_json::to_string(&long).unwrap();
    for number in 0..6 {
        let body = format!(
            "{long}\n\n- [ ] {long}\n- [ ] {long}\n\n## Log\n\n- 2027-03-01 human:kim (handoff): {long}\n"
        );
        let status = ["active", "todo", "staged"][number % 3];
        let name = format!("{}{number}.md", "긴이름".repeat(20));
        sandbox.write(
            &format!("tasks/{name}"),
            format!("---\ntitle: {title}\nstatus: {status}\ndeadline: 2020-01-01\n---\n{body}"),
        );
        sandbox.write(&format!("notes/{name}"), format!("---\ntitle: {title}\npinned: true\n---\n{long}"));
        sandbox.write(&format!("notes/broken/{name}"), "---\ntitle: a: b\n---\n");
    }
    sandbox.text(&format!("checkpoint --keep-open -m '{long}' --attest '{long}'"));

    let workspace = sandbox.open();
    for budget in [200, 401, 900, 2048, 20_000] {
        let text = ResumeRequest { budget }.run(&workspace.read(), Medium::Text).unwrap().to_text();
        let json = galpi::record::text::json(
            &ResumeRequest { budget }.run(&workspace.read(), Medium::Json).unwrap(),
        );
        assert!(!text.is_empty() && text.len().max(json.len()) < budget, "{budget}: {text}\n{json}");
    }
    for (line, budget) in [("resume", 6000), ("--json resume", 6000), ("resume --budget 1000", 1000)] {
        assert!((budget / 2..=budget).contains(&sandbox.text(line).len()), "{line}");
    }
    let resume = sandbox.json("resume");
    for section in ["active", "notes", "attention"] {
        assert!(!each(&resume[section], "id").is_empty() && resume["omitted"][section] != 0, "{section}");
    }
    sandbox.error("resume --budget 10", 2, "INVALID_VALUE");
}

#[test]
fn a_person_is_told_to_decide_on_a_task_that_waits_for_them() {
    let sandbox = Sandbox::new();
    sandbox.json("task add Split --id T --tier 3");
    sandbox.json("--agent bot propose T --option A --option B --recommend 1");
    assert_eq!(sandbox.json("resume")["next"]["action"], "decide");
    assert!(sandbox.text("resume").contains("Decide on"));
}

#[test]
fn every_note_since_the_last_checkpoint_is_counted() {
    let sandbox = Sandbox::new();
    sandbox.json("task add Work --id T");
    sandbox.json("done T");
    (0..200)
        .for_each(|number| sandbox.write(&format!("notes/{number}.md"), "---\ncreated: 2027-03-02\n---\n"));
    assert!(sandbox.text("resume").contains("200 notes"));
}
