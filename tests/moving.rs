//! `move` rewrites links, and changes nothing that a person approved or a check proved.

use crate::support::{Sandbox, problems};

fn with_spec() -> Sandbox {
    let sandbox = Sandbox::with_settings("[checks]\nok = 'true'\n");
    sandbox.write("notes/spec.md", "The rules.\n");
    sandbox
}

#[test]
fn an_agent_moves_a_note_that_a_persons_criterion_links_to() {
    let sandbox = with_spec();
    sandbox.json("task add Build --id T --criterion 'Follows [[spec]]'");
    sandbox.json("--agent bot move spec rules");
    assert_eq!(sandbox.show("T")["criteria"][0]["text"], "Follows [[rules]]");
    sandbox.error("--agent bot edit T --replace '- [ ] Follows [[rules]]' ''", 3, "PEOPLE_ONLY");
}

#[test]
fn an_agents_criterion_stays_its_own_through_a_move() {
    let sandbox = with_spec();
    sandbox.json("--agent bot task add Build --id T --tier 2 --leverage 1 --criterion 'Follows [[spec]]'");
    sandbox.json("move spec rules");
    sandbox.json("--agent bot edit T --replace '- [ ] Follows [[rules]]' ''");
}

#[test]
fn evidence_and_approval_stand_through_moves_and_fall_with_a_real_change() {
    for mover in ["", "--agent bot"] {
        let sandbox = with_spec();
        sandbox.json(
            "task add Build --id T --tier 3 --check ok --body 'See [[spec]] and [it](../notes/spec.md).'",
        );
        sandbox.json("approve T --decision Go");
        sandbox.json("done T");
        let standing =
            || ["evidence", "approvalState"].map(|key| sandbox.show("T")[key].as_str().unwrap().to_owned());
        for moved in ["spec rules", "rules notes/deep/laws.md", "T tasks/closed/"] {
            sandbox.json(&format!("{mover} move {moved}"));
            assert_eq!(standing(), ["verified", "approved"], "{moved}");
        }
        assert!(sandbox.text("show T").contains("See [[laws]] and [it](../../notes/deep/laws.md)."));
        assert_eq!(problems(&sandbox.open()), []);
        sandbox.json("edit T --replace See Ignore");
        assert_eq!(standing(), ["unconfirmed", "voided"]);
    }
}

#[test]
fn a_move_does_not_bring_back_an_approval_that_was_void() {
    let sandbox = with_spec();
    sandbox.json("task add Build --id T --tier 3 --body 'See [[spec]].'");
    sandbox.json("approve T --decision Go");
    sandbox.json("edit T --replace See Ignore");
    sandbox.json("--agent bot move spec rules");
    sandbox.error("--agent bot task start T", 3, "APPROVAL_REQUIRED");
}
