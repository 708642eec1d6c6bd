//! A check of several lines, as one command that fails when any of its commands does.

use std::process::Command;

use super::platform;

pub fn command(text: &str) -> Command {
    if text.trim().contains('\n') { stopping_at_failure(text) } else { platform::shell(text) }
}

/// `set -e` lets a failure pass on the left of `&&`, so each command's status is looked at too.
#[cfg(unix)]
fn stopping_at_failure(text: &str) -> Command {
    const STOP_IF_FAILED: &str = "galpi_status=$?; [ $galpi_status = 0 ] || exit $galpi_status\n";
    let shell = shell_with_pipefail();
    let mut script = String::from(if shell.is_some() { "set -e -o pipefail\n" } else { "set -e\n" });
    let run = |options: &str, text: &str| {
        let mut command = Command::new(shell.unwrap_or("/bin/sh"));
        command.args([options, text]);
        command
    };
    // The shell's own parser says where a command ends: it may hold a quote, a loop or a here-document.
    let is_whole = |lines: &str| {
        run("-nc", &format!("{{ :\n{lines}}}")).output().is_ok_and(|read| read.status.success())
    };
    let mut unfinished = String::new();
    for line in text.lines() {
        unfinished = unfinished + line + "\n";
        if is_whole(&unfinished) {
            script = script + &std::mem::take(&mut unfinished) + STOP_IF_FAILED;
        }
    }
    run("-c", &(script + &unfinished))
}

/// Without `pipefail`, `tests | tee log` passes whatever the tests do. Older dash lacks it.
#[cfg(unix)]
fn shell_with_pipefail() -> Option<&'static str> {
    let has_it = |shell: &&str| {
        Command::new(shell).args(["-c", "set -o pipefail"]).output().is_ok_and(|tried| tried.status.success())
    };
    ["/bin/sh", "/bin/bash"].into_iter().find(has_it)
}

#[cfg(windows)]
fn stopping_at_failure(text: &str) -> Command {
    let lines: Vec<String> =
        text.lines().filter(|line| !line.trim().is_empty()).map(|line| format!("({line})")).collect();
    platform::shell(&lines.join(" && "))
}

#[cfg(all(test, unix))]
mod tests {
    #[test]
    fn any_command_that_fails_fails_the_check() {
        for (text, status) in [
            ("false\necho linted", 1),
            ("(exit 3) && true\ntrue", 3),
            ("! true\ntrue", 1),
            ("(exit 4) | cat\ntrue", 4),
            ("for n in 1 2; do\n  [ $n = 2 ]\ndone\ntrue", 1),
            ("# A comment\n\nfalse ||\n  true\ntrue \\\n  false", 0),
            ("x=$(cat <<END\na\nb\nEND\n)\n[ \"$x\" = 'a\nb' ]", 0),
            ("if false; then\n  exit 9\nfi\ntrue", 0),
            ("true\nif true; then", 2),
        ] {
            assert_eq!(super::command(text).output().unwrap().status.code(), Some(status), "{text}");
        }
    }
}
