//! The person's own notes, which every project sees and none holds.

use std::fs;

use serde_json::json;

use crate::mcp::Client;
use crate::support::{Sandbox, each};

const NOTE: &str = "note add --personal 'Stripe webhook retries' --id N-me --body 'Stripe webhook retries need an idempotency key.'";

/// What the hook says to a prompt.
pub fn recalled(sandbox: &Sandbox, session: &str, prompt: &str) -> String {
    let input = json!({"hook_event_name": "UserPromptSubmit", "session_id": session, "cwd": sandbox.root, "prompt": prompt});
    String::from_utf8(sandbox.feed("hook prompt --client claude", input.to_string()).stdout).unwrap()
}

#[test]
fn they_reach_search_briefings_and_recall_and_never_the_projects_files() {
    let sandbox = Sandbox::new();
    let added = sandbox.json(NOTE);
    let path = added["path"].as_str().unwrap();
    assert!(
        std::path::Path::new(path).starts_with(sandbox.outside("home/.local/share/galpi/personal/notes"))
    );
    sandbox.text("note add --personal 'Short commits' --id N-pin --pin");
    sandbox.text("task add 'Handle Stripe webhook retries with an idempotency key' --id T-a");

    let hits = &sandbox.json("search webhook --kind note")["hits"];
    assert_eq!(
        json!([hits[0]["id"], hits[0]["personal"], hits[0]["path"], hits[1]]),
        json!(["N-me", true, path, null])
    );
    assert_eq!(each(&sandbox.json("search webhook kind:task")["hits"], "id"), ["T-a"]);
    assert_eq!(each(&sandbox.json("search webhook --task T-a")["hits"], "id"), ["T-a"]);
    assert_eq!([&sandbox.show("N-me")["personal"], &sandbox.show(path)["personal"]], [true; 2]);
    let items = &sandbox.json("task start T-a")["briefing"]["items"];
    assert_eq!(
        (each(items, "id"), each(items, "source")),
        (vec!["N-me", "N-pin"], vec!["personal", "personal; pinned"])
    );
    assert_eq!(each(&sandbox.json("resume")["notes"], "id"), ["N-me", "N-pin"]);
    assert!(
        recalled(&sandbox, "one", "why do stripe webhook retries need an idempotency key")
            .contains("N-me Stripe webhook retries (personal)")
    );
    assert!(!recalled(&sandbox, "two", "rename the invoice column in the ledger").contains("N-"));

    sandbox.text("done T-a");
    sandbox.error("note add Mine --supersedes N-me", 1, "NOT_FOUND");
    let everything =
        sandbox.files().into_values().flatten().chain(sandbox.text("export").into_bytes()).collect();
    let everything = String::from_utf8(everything).unwrap();
    assert!(!everything.contains("N-me") && !everything.contains("Short commits"));
    assert_eq!(sandbox.json("note list")["total"], 0);
}

#[test]
fn they_rank_among_the_projects_records_by_how_well_they_answer() {
    let sandbox = Sandbox::new();
    sandbox.text(NOTE);
    for number in 0..12 {
        sandbox.write(
            &format!("notes/{number}.md"),
            if number < 3 { "The striped apron has a key." } else { "Other" },
        );
    }
    let found = sandbox.json("search idempotency key");
    assert_eq!((&found["hits"][0]["id"], &found["total"]), (&json!("N-me"), &json!(4)));
    assert_eq!(
        sandbox.json("search idempotency key --offset 1 --limit 2")["hits"],
        json!(found["hits"].as_array().unwrap()[1..3])
    );
    assert_eq!(sandbox.json("search apron key")["hits"][3]["id"], "N-me");
    // A word that one of the two has isn't corrected in the other.
    sandbox.write("notes/near.md", "A webbook");
    for (word, id) in [("webhook", "N-me"), ("webbook", "notes/near.md")] {
        let found = sandbox.json(&format!("search {word}"));
        assert_eq!((each(&found["hits"], "id"), &found["corrections"]), (vec![id], &json!([])));
    }
}

#[test]
fn an_agent_adds_one_only_by_saying_so_and_changes_none() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox, "mcp");
    client.call("note", json!({"action": "add", "title": "Ours"}));
    assert!(!sandbox.outside("home/.local/share").exists());
    let added =
        client.call("note", json!({"action": "add", "title": "Theirs", "id": "N-me", "personal": true}));
    assert_eq!([&added["personal"], &client.call("show", json!({"id": "N-me"}))["personal"]], [true; 2]);
    assert!(client.call("note", json!({"action": "append", "id": "N-me", "body": "x"}))["error"].is_object());
    sandbox.error("--agent baker note append N-me More", 3, "PEOPLE_ONLY");

    let path = sandbox.json("note append N-me More")["path"].clone();
    assert!(fs::read_to_string(path.as_str().unwrap()).unwrap().ends_with("More\n"));
    assert_eq!(each(&sandbox.json("note list --personal")["notes"], "id"), ["N-me"]);
    sandbox.text("archive N-me");
    assert_eq!(sandbox.json("note list --personal")["total"], 0);
}

#[test]
fn only_the_persons_own_settings_move_them() {
    let sandbox = Sandbox::new();
    let settings = sandbox.outside("home/.config/galpi/config.toml");
    fs::create_dir_all(settings.parent().unwrap()).unwrap();
    fs::write(&settings, "personal = '~/mine'").unwrap();
    // It needs no project.
    sandbox.text(&format!("-C {} {NOTE}", sandbox.outside("home").display()));
    assert!(sandbox.outside("home/mine/notes/N-me-stripe-webhook-retries.md").is_file());
    assert_eq!(
        sandbox.json(&format!("-C {} search webhook", sandbox.outside("home/mine").display()))["total"],
        1
    );
    sandbox.error("note add --personal X --file src", 2, "INVALID_VALUE");

    fs::write(&settings, format!("personal = '{}'", sandbox.path("notes/mine").display())).unwrap();
    sandbox.error(NOTE, 3, "PERSONAL_IN_PROJECT");
    fs::write(&settings, "personel = '~/mine'").unwrap();
    sandbox.error(NOTE, 1, "INVALID_SETTINGS");
    assert_eq!(each(&sandbox.json("search webhook")["skipped"], "project"), ["personal notes"]);
    sandbox.text("resume");
    assert_eq!(sandbox.files().len(), 1);
}

#[cfg(unix)]
#[test]
fn a_dispatched_run_is_not_given_them_since_its_output_is_kept() {
    let sandbox = Sandbox::with_settings("[agents.baker]\nrun = ['cat']\n");
    sandbox.text("note add --personal 'My allergy' --pin");
    sandbox.text("note add 'Our oven' --pin");
    sandbox.text("send --to baker Bake");
    sandbox.text("dispatch --once");
    let kept =
        sandbox.files().into_iter().filter(|(path, _)| path.starts_with(sandbox.path("messages/.runs")));
    let kept = String::from_utf8(kept.flat_map(|(_, bytes)| bytes).collect()).unwrap();
    assert!(kept.contains("Our oven") && !kept.contains("allergy"), "{kept}");
}

#[test]
fn notes_that_are_in_the_chosen_folder_count_and_no_id_is_the_projects_too() {
    let mut sandbox = Sandbox::new();
    let (config, notes) = (sandbox.outside("config"), sandbox.outside("mine"));
    for folder in [config.join("galpi"), notes.clone()] {
        std::fs::create_dir_all(folder).unwrap();
    }
    std::fs::write(config.join("galpi/config.toml"), format!("personal = {:?}", notes.to_str().unwrap()))
        .unwrap();
    std::fs::write(notes.join("a.md"), "# Okapi\n").unwrap();
    sandbox.set_variable("XDG_CONFIG_HOME", config.to_str().unwrap());
    sandbox.json("note add Ours --id N-a");
    sandbox.error("note add Mine --personal --id N-a", 3, "DUPLICATE_ID");
    sandbox.json("note add Mine --personal");
    assert_eq!(sandbox.json("search okapi")["hits"][0]["personal"], true);
}
