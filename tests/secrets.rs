//! No secret reaches a committed file, and one that did can be taken out. All of these are made up.

use serde_json::json;

use crate::evidence::{level, project};
use crate::git::commit;
use crate::mcp::Client;
use crate::support::{Sandbox, each};

/// The files, the index's included, whose name or content holds `text` in any case.
fn holding(sandbox: &Sandbox, text: &str) -> Vec<String> {
    let entries = walkdir::WalkDir::new(&sandbox.root).into_iter().map(|entry| entry.unwrap().into_path());
    let files = entries
        .filter(|path| path.is_file() && !path.starts_with(sandbox.path(".git")) && !path.ends_with(".env"));
    let holds = |path: &std::path::PathBuf| {
        format!("{}{}", path.display(), String::from_utf8_lossy(&std::fs::read(path).unwrap()))
            .to_lowercase()
            .contains(text)
    };
    files.filter(holds).map(|path| path.display().to_string()).collect()
}

#[test]
fn whatever_is_typed_or_printed_is_masked_and_the_typist_is_told() {
    let mut sandbox = project();
    sandbox.set_variable("MY_TOKEN", "madeup_from_env");
    sandbox.write(".gitignore", ".env\n");
    sandbox.write(".env", "export API_KEY=\"madeup$dotenv\" # ours\nDB=postgres://app:madeup-pw@db.invalid/app\nMODE=production\n");
    sandbox.write("a/b/c/d/.env", "DEEP_SECRET=madeup-deep\n");
    for line in [
        "task add 'Use madeup_from_env' --id T --tier 3 --criterion 'With madeup$dotenv'",
        "task log T 'It is madeup-pw in production'",
        "task block T 'madeup-pw is refused'",
        "set T status=todo provenance=madeup-pw",
        "propose T --option madeup-pw --option None --recommend 2",
        "approve T --decision 'Not madeup-pw'",
        "note add Login --id N --body 'curl https://kim:madeup1@example.invalid'",
        "note append N 'Authorization: Bearer madeup0Abc123'",
        "send --to lee 'Take madeup_from_env'",
    ] {
        assert!(sandbox.json(line)["remarks"].to_string().contains("Masked"), "{line}");
    }
    let reply =
        Client::start(&sandbox, "mcp").call("task", json!({"action": "log", "id": "T", "text": "madeup-pw"}));
    assert!(reply["remarks"].to_string().contains("the value of DB"), "{reply}");
    sandbox.json("task tick T 1");
    sandbox.error("done T --run 'cat a/b/c/d/.env; false'", 3, "CHECK_FAILED");
    assert!(sandbox.text("done T --run 'cat .env' -m madeup-pw").contains("Masked"));
    assert_eq!(holding(&sandbox, "madeup"), [""; 0]);
    assert!(sandbox.text("show T").contains("It is [masked] in production"));
    sandbox.json("doctor");
}

#[test]
fn a_committed_env_file_and_a_well_known_password_hold_no_secret() {
    let sandbox = project();
    sandbox.write(".env", "API_TOKEN=public-value\n");
    commit(&sandbox);
    let settings =
        "DB_PASSWORD=postgres\nCACHE_KEY_PREFIX=session\nSORT_KEY=created_at\nTOKENIZER=bert-base-uncased\n";
    sandbox.write(".env.local", settings);
    assert_eq!(
        sandbox.json("note add 'postgres, public-value, session, created_at, bert-base-uncased'")["remarks"],
        json!([])
    );
}

#[test]
fn a_hand_written_credential_is_reported_and_stays_out_of_the_snapshot() {
    let sandbox = project();
    sandbox.write("tasks/t.md", "---\nid: T\n---\nConnect to redis://:madeup-pw@cache.invalid\n");
    let problem = &sandbox.json_with_status("doctor", 3)["problems"][0];
    assert_eq!(json!([problem["code"], problem["line"]]), json!(["CREDENTIAL", 4]));
    assert!(!problem.to_string().contains("madeup"));
    sandbox.json("done T --run true");
    assert_eq!(level(&sandbox, "T"), "verified");
    assert_eq!(holding(&sandbox, "madeup"), [sandbox.path("tasks/t.md").display().to_string()]);
}

#[test]
fn redact_takes_a_secret_out_of_everything_and_history_and_evidence_stand() {
    let sandbox = project();
    for line in [
        "task add 'Rotate open_sesame42' --id T --tier 3 --body 'It is open_sesame42.'",
        "propose T --option 'Keep open_sesame42' --option Drop --recommend 1",
        "approve T",
        "done T --run 'echo open_sesame42' --attest 'Saw open_sesame42'",
        "task add Later --id U --depends-on T",
        "done U --run true",
        "note add Key --body open_sesame42",
        "send --to lee open_sesame42",
        "search open_sesame42",
    ] {
        sandbox.json(line);
    }
    sandbox.write("notes/broken.md", "---\ntitle: [open_sesame42\n---\n");
    commit(&sandbox);
    let first = sandbox.show("T")["checkpoint"].as_str().unwrap().to_owned();
    assert_eq!(sandbox.feed("--agent bot redact -", "open_sesame42").status.code(), Some(3));
    assert_eq!(sandbox.feed("redact -", "the\n").status.code(), Some(2));
    let said = String::from_utf8(sandbox.feed("redact -", "open_sesame42\n").stdout).unwrap();
    assert!(said.contains("Git's own history still holds it"), "{said}");
    assert_eq!(holding(&sandbox, "sesame"), [""; 0]);

    assert!(sandbox.feed("redact -", "Rotate").status.success());
    sandbox.json(&format!("verify --against HEAD --expect {first}"));
    assert_eq!([level(&sandbox, "T"), level(&sandbox, "U")], ["verified"; 2]);
    assert_eq!(sandbox.show("T")["approvalState"], "approved");
    sandbox.json("task add Next --id V");
    sandbox.json("done V");
    assert_eq!(sandbox.json("verify")["heads"].as_array().unwrap().len(), 1);

    let path = sandbox.show(&first)["path"].as_str().unwrap().to_owned();
    sandbox.write(&path, sandbox.read(&path).replace("Saw", "Missed"));
    assert_eq!(each(&sandbox.json_with_status("verify", 3)["problems"], "code"), ["CHECKPOINT_CHANGED"]);
}

#[test]
fn a_checkpoint_of_format_1_can_be_redacted() {
    let sandbox = crate::fixture::copy();
    assert!(sandbox.feed("redact -", "old sheet").status.success());
    assert_eq!(holding(&sandbox, "old sheet"), [""; 0]);
    sandbox.json("verify");
    assert_eq!(level(&sandbox, "T-prices"), "verified");
}
