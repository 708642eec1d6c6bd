//! What is different on Windows. These need neither git nor `sh`.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;

use crate::support::{Sandbox, eventually};

const FILE_SHARE_READ: u32 = 1;

#[test]
fn the_examples_check_tells_a_bad_price() {
    let sandbox = Sandbox::empty();
    sandbox.text("init --example");
    for prices in ["item,price\nrye,4.5\n", "item,price\r\nrye,\r\n"] {
        sandbox.write("site/prices.csv", prices);
        sandbox.error("recheck T-prices", 3, "CHECK_FAILED");
    }
    sandbox.write("site/prices.csv", "item,price\r\nrye,4500\r\n");
    sandbox.text("recheck T-prices");
    sandbox.text("verify");
}

#[test]
fn quoted_paths_survive_in_checks_and_editors() {
    let mut sandbox = Sandbox::with_settings(r#"checks = { same = '"my tools\same.cmd" "a b" "a b"' }"#);
    sandbox.write("my tools/same.cmd", "@if %1==%2 (exit /b 0) else (exit /b 1)\r\n");
    sandbox.write("my tools/edit.cmd", "@echo Added>>%1\r\n");
    sandbox.write("notes/a & b.md", "Text\n");
    sandbox.text("task add Work --id T-1 --check same");
    sandbox.text("done T-1");
    assert_eq!(sandbox.show("T-1")["evidence"], "verified");
    sandbox.set_variable("Editor", r#""my tools\edit.cmd""#);
    sandbox.text("edit 'notes/a & b.md'");
    assert!(sandbox.read("notes/a & b.md").contains("Added"));
}

#[test]
fn state_and_caches_go_to_the_local_application_data() {
    let mut sandbox = Sandbox::with_settings("cache = 'user'\n[checks]\nok = 'exit 0'");
    sandbox.set_variable("LocalAppData", sandbox.outside("local").to_str().unwrap());
    sandbox.text("task add Work");
    sandbox.text("trust");
    assert!(
        sandbox.outside("local/galpi/cache").is_dir() && sandbox.outside("local/galpi/state/trust").is_dir()
    );
    assert_eq!(fs::read_dir(sandbox.outside("home")).unwrap().count(), 0);
}

#[test]
fn a_file_that_another_program_holds_is_waited_for() {
    let sandbox = Sandbox::new();
    let path = sandbox.path(sandbox.json("task add Work --id T-1")["path"].as_str().unwrap());
    let hold = || File::options().read(true).share_mode(FILE_SHARE_READ).open(&path).unwrap();
    let (held, before) = (hold(), sandbox.files());
    sandbox.error("task log T-1 Refused", 1, "IO_ERROR");
    assert!(sandbox.files() == before);
    drop(held);

    let (held, mut options) = (std::sync::Mutex::new(Some(hold())), sandbox.options());
    options.step_hook = Some(std::sync::Arc::new(move |step, _: &std::path::Path| {
        if step == galpi::store::Step::Publish {
            let held = held.lock().unwrap().take();
            std::thread::spawn(move || (std::thread::sleep(Duration::from_millis(100)), drop(held)));
        }
        Ok(())
    }));
    let log: galpi::workspace::tasks::Log = crate::support::typed("T-1 Kept");
    log.run(&galpi::Workspace::open(options).unwrap()).unwrap();
    assert!(fs::read_to_string(&path).unwrap().contains("Kept"));
}

#[test]
fn a_checks_children_die_with_galpi() {
    // The waiting command holds the file open for as long as it lives.
    let settings = "[checks]\nslow = 'galpi inbox --wait --timeout 10m > held.txt'";
    let sandbox = Sandbox::with_settings(settings).with_galpi_on_path();
    sandbox.text("task add Work --id T-1 --check slow");
    let mut galpi = sandbox.command("done T-1").stdout(Stdio::null()).spawn().unwrap();
    let is_free = || File::options().read(true).share_mode(0).open(sandbox.path("held.txt")).is_ok();
    eventually("the check's start", || sandbox.path("held.txt").exists());
    assert!(!is_free());
    galpi.kill().unwrap();
    galpi.wait().unwrap();
    eventually("the check's end", is_free);
}

#[test]
fn the_dispatcher_finds_a_program_that_is_a_script() {
    let mut sandbox = Sandbox::with_settings("[agents.bot]\nrun = ['bot', 'a b']");
    sandbox.write("../bin/bot.cmd", "@echo %1> ran.txt\r\n");
    let path = format!("{};{}", sandbox.outside("bin").display(), std::env::var("PATH").unwrap());
    sandbox.set_variable("PATH", &path);
    sandbox.text("trust");
    sandbox.text("send --to bot Hello");
    sandbox.text("dispatch --once");
    assert_eq!(sandbox.read("ran.txt").trim(), "\"a b\"");
}

#[test]
fn hooks_that_were_set_up_elsewhere_come_to_need_no_sh() {
    let sandbox = Sandbox::new().with_galpi_on_path();
    let old = "sh -c 'command -v galpi >/dev/null && galpi hook session-start --client cursor || echo {}'";
    sandbox.write(
        ".cursor/hooks.json",
        serde_json::json!({ "hooks": { "sessionStart": [{ "command": old }] } }).to_string(),
    );
    sandbox.text("setup cursor");
    sandbox.text("doctor");
    let settings: Value = serde_json::from_str(&sandbox.read(".cursor/hooks.json")).unwrap();
    let command = settings["hooks"]["sessionStart"][0]["command"].as_str().unwrap();
    let output = sandbox.program("cmd").arg("/C").args(command.split(' ')).output().unwrap();
    assert!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["additional_context"].is_string());
}
