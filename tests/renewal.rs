//! Evidence is stale, and said to be, only when someone should act on that.

use serde_json::json;

use crate::evidence::{level, project, work};
use crate::git::commit;
use crate::support::each;

#[test]
fn five_tasks_on_the_same_files_meet_no_warning_and_no_false_verified() {
    for commits_between in [false, true] {
        let sandbox = project();
        for number in 1..=5 {
            let (id, after) = (
                format!("T-{number}"),
                if number > 1 { format!("--depends-on T-{}", number - 1) } else { String::new() },
            );
            sandbox.json(&format!("task add Step --id {id} --check test {after}"));
            sandbox.json(&format!("task start {id}"));
            sandbox.write("src/shared.rs", format!("{number}\n"));
            if number == 5 {
                sandbox.json("note add Trap --id N --file src/shared.rs");
                assert_eq!(level(&sandbox, "T-1"), "stale");
            }
            sandbox.write("src/shared.rs", format!("{number} again\n"));
            sandbox.write(&format!("src/{number}.rs"), "new\n");
            let during = sandbox.text("resume");
            assert!(
                !during.contains("Needs attention")
                    && !during.contains("stale")
                    && !during.contains("outdated"),
                "{during}"
            );
            assert_eq!(sandbox.json(&format!("done {id}"))["remarks"], json!([]));
            if commits_between {
                commit(&sandbox);
            }
            assert_eq!(sandbox.json("resume")["attention"], json!([]));
        }
        assert_eq!(sandbox.show("T-3")["evidenceDetail"]["changed"], json!(["src/3.rs", "src/shared.rs"]));
        commit(&sandbox);
        sandbox.git("clone -q --depth 1 --no-local . ../clone");
        let levels = |folder: &str| {
            each(&sandbox.json(&format!("-C {folder} task list --all"))["tasks"], "evidence").join(" ")
        };
        assert_eq!(levels("../clone"), ["verified"; 5].join(" "));

        sandbox.write("src/shared.rs", "by hand\n");
        assert_eq!(levels("."), ["stale"; 5].join(" "));
        assert_eq!(each(&sandbox.json("resume")["attention"], "code"), ["STALE_EVIDENCE", "STALE_NOTE"]);
    }
}

#[test]
fn only_the_same_checks_on_the_present_content_renew() {
    let sandbox = project();
    work(&sandbox, "A", &[("a.rs", "1")]);
    sandbox.write("a.rs", "2");
    sandbox.json("task add Lint --id B --check lint");
    sandbox.json("done B");
    assert_eq!(level(&sandbox, "A"), "stale");
    work(&sandbox, "C", &[("c.rs", "1")]);
    sandbox.write("c.rs", "2");
    assert_eq!([level(&sandbox, "A"), level(&sandbox, "C")], ["verified", "stale"]);
    sandbox.write("a.rs", "3");
    assert_eq!(level(&sandbox, "A"), "stale");

    sandbox.json("task add Racing --id D --check test --file c.rs");
    sandbox.json("done D --run 'printf 4 > a.rs'");
    for text in ["3", "4"] {
        sandbox.write("a.rs", text);
        assert_eq!(level(&sandbox, "A"), "stale", "{text}");
    }
}

#[test]
fn passes_on_two_branches_do_not_add_up_to_one_on_their_merge() {
    let sandbox = project();
    work(&sandbox, "A", &[("x.rs", "1"), ("y.rs", "1")]);
    commit(&sandbox);
    for (branch, id, path) in [("-b side", "X", "x.rs"), ("main", "Y", "y.rs")] {
        sandbox.git(&format!("checkout -q {branch}"));
        work(&sandbox, id, &[(path, "2")]);
        commit(&sandbox);
        assert_eq!(level(&sandbox, "A"), "verified");
    }
    sandbox.git("merge -q --no-edit side");
    assert_eq!(level(&sandbox, "A"), "stale");
    work(&sandbox, "Z", &[]);
    assert_eq!(level(&sandbox, "A"), "verified");
}

#[test]
fn many_notes_are_confirmed_at_once() {
    let sandbox = project();
    (1..=4)
        .for_each(|number| drop(sandbox.json(&format!("note add N{number} --id N-{number} --file app.txt"))));
    sandbox.write("app.txt", "good, again\n");
    assert_eq!(each(&sandbox.json("note confirm N-1 N-2")["notes"], "id"), ["N-1", "N-2"]);
    assert_eq!(sandbox.json("note confirm --stale")["notes"].as_array().unwrap().len(), 2);
    assert_eq!(sandbox.json("note list --stale")["total"], 0);
}

#[test]
fn work_that_was_reverted_is_not_renewed_by_checks_that_pass_without_it() {
    let sandbox = project();
    sandbox.write("old.rs", "0\n");
    commit(&sandbox);
    work(&sandbox, "A", &[("old.rs", "1\n"), ("new.rs", "1\n")]);
    commit(&sandbox);
    sandbox.git("checkout -q HEAD~1 -- old.rs");
    sandbox.git("rm -q new.rs");
    commit(&sandbox);
    work(&sandbox, "B", &[("other.rs", "1\n")]);
    assert_eq!([level(&sandbox, "A"), level(&sandbox, "B")], ["stale", "verified"]);
    let summary = sandbox.text("resume");
    assert!(summary.contains("its changes to new.rs, old.rs aren't here. Merge its branch"), "{summary}");
    assert_eq!(sandbox.json("recheck --stale --dry-run")["tasks"], json!([]));
}

#[test]
fn a_rebase_gives_a_task_neither_the_other_branchs_files_nor_those_from_before_it() {
    let sandbox = project();
    sandbox.json("task add A --id A --check test");
    commit(&sandbox);
    sandbox.git("checkout -qb work");
    sandbox.write("earlier.rs", "1\n");
    commit(&sandbox);
    sandbox.json("task start A");
    sandbox.write("own.rs", "1\n");
    commit(&sandbox);
    sandbox.git("checkout -q main");
    sandbox.write("mains.rs", "1\n");
    commit(&sandbox);
    sandbox.git("rebase -q main work");
    sandbox.json("done A");
    assert_eq!(sandbox.show("A")["evidenceDetail"]["changed"], json!(["own.rs"]));
}

#[test]
fn an_edit_from_before_the_start_is_named_once() {
    let sandbox = project();
    sandbox.write("early.rs", "0\n");
    commit(&sandbox);
    sandbox.write("early.rs", "1\n");
    for (id, remarks) in [("A", 1), ("B", 0)] {
        sandbox.json(&format!("task add Work --id {id} --check test"));
        sandbox.json(&format!("task start {id}"));
        assert_eq!(
            sandbox.json(&format!("done {id}"))["remarks"].to_string().matches("early.rs").count(),
            remarks
        );
    }
}

#[cfg(unix)]
#[test]
fn a_script_that_can_no_longer_be_run_is_stale() {
    let sandbox = project();
    sandbox.write("run.sh", "#!/bin/sh\n");
    commit(&sandbox);
    std::fs::set_permissions(sandbox.path("run.sh"), std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .unwrap();
    sandbox.json("task add A --id A --check test");
    sandbox.json("done A");
    assert_eq!(level(&sandbox, "A"), "verified");
    sandbox.git("checkout -q run.sh");
    assert_eq!(level(&sandbox, "A"), "stale");
}

#[test]
fn a_model_card_among_the_checkpoints_is_none_of_them() {
    let sandbox = project();
    work(&sandbox, "A", &[("a.rs", "1")]);
    sandbox.write("checkpoints/run1/README.md", "---\nlicense: mit\n---\n# A model\n");
    assert_eq!(sandbox.json("verify")["problems"], json!([]));
}
