//! All of a person's projects at once.

use std::fs;

use serde_json::json;

use crate::mcp::Client;
use crate::support::{Sandbox, each};

/// The sandbox's own project, and `garden` beside it. Gives how to run a command there.
fn two_projects() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    let garden = format!("-C {}", sandbox.outside("garden").display());
    sandbox.text(&format!("init {}", sandbox.outside("garden").display()));
    sandbox.text("task add 'Order rye flour' --id T-a --deadline friday");
    sandbox.text("task add Later --deadline 2027-06-01");
    sandbox.text("task start T-a");
    for line in [
        "task add 'Sow rye' --id T-a --tier 3",
        "--agent lee propose T-a --option Now --option Later --recommend 1",
        "--agent lee send --to kim Rain",
    ] {
        sandbox.text(&format!("{garden} {line}"));
    }
    (sandbox, garden)
}

#[test]
fn each_is_listed_with_what_is_in_progress_due_and_waiting() {
    let (sandbox, _) = two_projects();
    sandbox.text("note add --personal Mine");
    sandbox.text(&format!("-C {} resume", sandbox.outside("home/.local/share/galpi/personal").display()));
    let projects = &sandbox.json(&format!("-C {} projects", sandbox.outside("home").display()))["projects"];
    assert_eq!(each(projects, "name"), ["garden", "project"]);
    assert_eq!(each(&projects[0]["waiting"], "text"), ["a proposal", "a message from lee"]);
    assert_eq!(
        [each(&projects[1]["inProgress"], "id"), each(&projects[1]["due"], "text")],
        [["T-a"], ["due 2027-03-05"]]
    );
    assert_eq!(
        sandbox.json(&format!("projects --forget {}", sandbox.outside("garden").display()))["total"],
        1
    );
    assert_eq!(sandbox.json("projects")["total"], 1);
}

#[test]
fn search_and_log_cover_them_all() {
    let (sandbox, _) = two_projects();
    sandbox.text("note add --personal 'Rye is my favourite'");
    let found = sandbox.json("search --everywhere rye");
    let mut places = each(&found["hits"], "project");
    places.sort_unstable();
    assert_eq!(places, ["", sandbox.outside("garden").to_str().unwrap(), sandbox.root.to_str().unwrap()]);
    assert!(each(&found["hits"], "path").iter().all(|path| std::path::Path::new(path).is_file()));
    assert_eq!(sandbox.json("search --everywhere rye --offset 2")["hits"], json!([found["hits"][2]]));
    assert_eq!(sandbox.json("search --everywhere sow rye")["hits"][0]["title"], "Sow rye");

    let log = sandbox.json("log --everywhere --limit 4");
    assert_eq!((&log["total"], log["days"][0]["events"].as_array().unwrap().len()), (&json!(6), 4));
    assert_eq!(log["standup"]["inProgress"][0]["project"], json!(sandbox.root));
    assert_eq!(sandbox.json("log --everywhere 'Sow rye'")["total"], 2);
    sandbox.error("log --everywhere T-none", 1, "NOT_FOUND");
    sandbox.error("log --everywhere --since soon", 2, "INVALID_VALUE");
}

#[test]
fn one_that_has_gone_is_skipped_and_one_that_is_broken_is_named() {
    let (sandbox, _) = two_projects();
    fs::rename(sandbox.outside("garden"), sandbox.outside("away")).unwrap();
    assert_eq!(
        (&sandbox.json("projects")["total"], &sandbox.json("projects")["skipped"]),
        (&json!(1), &json!([]))
    );
    fs::rename(sandbox.outside("away"), sandbox.outside("garden")).unwrap();
    assert_eq!(sandbox.json("projects")["total"], 2);
    fs::write(sandbox.outside("garden/galpi.toml"), "nonsense").unwrap();
    for line in ["projects", "search --everywhere rye", "log --everywhere"] {
        assert_eq!(sandbox.json(line)["skipped"][0]["project"], json!(sandbox.outside("garden")), "{line}");
    }
}

#[test]
fn an_agent_never_sees_another_project_nor_adds_one() {
    let (sandbox, garden) = two_projects();
    for line in ["projects", "projects --forget .", "search --everywhere rye", "log --everywhere"] {
        let error = sandbox.error(&format!("--agent baker {line}"), 3, "PEOPLE_ONLY");
        assert!(!error.to_string().contains("garden"));
    }
    let mut client = Client::start(&sandbox, "mcp");
    assert_eq!(client.call("search", json!({"query": "rye", "everywhere": true}))["error"]["code"], "USAGE");
    assert_eq!(client.call("search", json!({"query": "rye"}))["total"], 1);
    sandbox.text(&format!("{garden} projects --forget ."));
    sandbox.text(&format!("{garden} --agent lee resume"));
    assert_eq!(sandbox.json("projects")["total"], 1);
}

#[test]
fn the_worktrees_of_a_repository_are_one_project() {
    let sandbox = Sandbox::new();
    sandbox.text("task add Work --id T-a");
    for line in ["init", "add -A", "commit -m Start", "worktree add ../side"] {
        sandbox.git(line);
    }
    let side = format!("-C {}", sandbox.outside("side").display());
    sandbox.text(&format!("{side} task start T-a"));
    for line in ["projects".to_owned(), format!("{side} projects")] {
        let list = sandbox.json(&line);
        assert_eq!(
            (&list["total"], each(&list["projects"][0]["inProgress"], "id")),
            (&json!(1), vec!["T-a"])
        );
    }
}
