//! A shell command that an agent ran: what is kept of it, and whether it failed or has passed since.

use serde::{Deserialize, Serialize};

/// Programs that look at things. Their output is the content of files, and their status no verdict on the work.
const LOOKING: &str = "cat sed head tail nl less bat type Get-Content grep rg ag find fd ls tree wc which \
                       test [ diff cmp stat awk jq echo printf git cd pwd";
/// They change how much a command prints, and not what it runs.
const VERBOSITY: [&str; 10] =
    ["-q", "-qq", "-v", "-vv", "-x", "-s", "--quiet", "--verbose", "2>&1", "--nocapture"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run {
    pub command: String,
    /// `None` if the client doesn't tell, or a pipe hides it.
    pub exit: Option<i32>,
    /// The end of its output, if it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// Its first line, up to any text that it writes: the rest would be a file's content.
pub fn opening(command: &str) -> String {
    let joined = command.trim_start().replace("\\\n", " ");
    let line = joined.lines().next().unwrap_or_default();
    if line.contains("<<") || joined.trim_end().len() > line.len() {
        // After a here-document, what counts is what was run on it.
        let after = joined
            .trim_end()
            .lines()
            .last()
            .filter(|last| line.contains("<<") && is_check(last) && is_after_document(&joined, line));
        return after.map_or_else(
            || format!("{} …", line.split("<<").next().unwrap_or(line).trim_end()),
            str::to_owned,
        );
    }
    let shortened = |step: &str| match step.split_whitespace().next().zip(step.rsplit_once('>')) {
        Some((program @ ("echo" | "printf"), (_, file))) => format!("{program} … >{file}"),
        _ => step.to_owned(),
    };
    line.split(" && ").map(shortened).collect::<Vec<_>>().join(" && ")
}

/// Whether the here-document that `first` opens is closed before the last line.
fn is_after_document(command: &str, first: &str) -> bool {
    let mark =
        first.split_once("<<").and_then(|(_, rest)| rest.trim_start_matches('-').split_whitespace().next());
    let mark = mark.unwrap_or_default().trim_matches(['\'', '"']);
    command.matches("<<").count() == 1
        && command.trim_end().lines().rev().skip(1).any(|line| line.trim() == mark)
}

/// The steps that do something, each as its words, without what only shapes their output.
fn steps(command: &str) -> Vec<Vec<&str>> {
    let words = |step| {
        let piped = str::split(step, '|').next().unwrap_or_default().split_whitespace();
        let is_noise = |word: &&str| VERBOSITY.contains(word) || word.starts_with("--tb=");
        Vec::from_iter(piped.filter(|word| !is_noise(word)))
    };
    let mut all: Vec<Vec<&str>> = command.split("&&").flat_map(|part| part.split(';')).map(words).collect();
    for step in &mut all {
        if matches!(step[..], ["python" | "python3", "-m", ..]) {
            step.drain(..2);
        }
    }
    all.retain(|step| {
        step.first().is_some_and(|program| !LOOKING.split_whitespace().any(|looking| looking == *program))
    });
    all
}

pub fn only_looks(command: &str) -> bool {
    steps(command).is_empty()
}

/// Whether its exit status may be that of something else, as after `| tail`.
pub fn hides_status(command: &str) -> bool {
    command.contains(['|', ';']) && !command.contains("pipefail")
}

/// Whether it runs tests or the like, whose failure stays news until they pass.
pub fn is_check(command: &str) -> bool {
    let names_check = |word: &&str| {
        ["test", "check", "lint", "clippy", "build", "spec", "jest", "tsc"]
            .iter()
            .any(|part| word.contains(part))
    };
    steps(command).iter().any(|step| step.iter().take(3).any(names_check))
}

/// For where no exit status tells.
pub fn reads_as_failure(output: &str) -> bool {
    const STARTS: [&str; 9] = [
        "FAILED",
        "FAIL",
        "--- FAIL",
        "Traceback (",
        "error[",
        "error:",
        "npm error",
        "make: ***",
        "test result: FAILED",
    ];
    let counts_failures = |line: &str| {
        let words: Vec<&str> = line.split([' ', ',']).collect();
        words.windows(2).any(|pair| {
            pair[0].parse::<u32>().is_ok_and(|number| number > 0)
                && matches!(pair[1], "failed" | "failed;" | "failing")
        })
    };
    output
        .lines()
        .map(str::trim_start)
        .any(|line| STARTS.iter().any(|start| line.starts_with(start)) || counts_failures(line))
}

impl Run {
    /// Whether this passed, and ran all that `failed` did: the same, or the suite that it is part of.
    pub fn clears(&self, failed: &Self) -> bool {
        let passed = steps(&self.command);
        let is_covered = |step: &Vec<&str>| {
            passed
                .iter()
                .any(|wider| wider == step || (step.starts_with(wider) && is_check(&wider.join(" "))))
        };
        self.error.is_none() && steps(&failed.command).iter().all(is_covered)
    }

    pub fn repeats(&self, other: &Self) -> bool {
        steps(&self.command) == steps(&other.command)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_clears_only_what_it_ran() {
        let run = |command: &str| Run { command: command.to_owned(), exit: Some(0), error: None };
        for (passed, failed, clears) in [
            ("cd app && python -m pytest -q 2>&1 | tail -5", "pytest tests/a.py -x", true),
            ("cargo test", "cargo test paging", true),
            ("pytest tests/a.py", "pytest", false),
            ("make", "make test", false),
            ("cargo test --lib", "cargo test", false),
        ] {
            assert_eq!(run(passed).clears(&run(failed)), clears, "{passed}, {failed}");
        }
    }

    #[test]
    fn what_a_command_writes_is_not_kept() {
        assert_eq!(opening("cat > a.py <<'E'\ndef test(): pass\nE"), "cat > a.py …");
        assert_eq!(opening("cat > a.py <<'E'\nx = 1\nE\npytest a.py"), "pytest a.py");
        assert_eq!(opening("echo 'x = 1' > a.py && make"), "echo … > a.py && make");
    }

    #[test]
    fn a_count_of_no_failures_is_no_failure() {
        assert!(
            reads_as_failure("=== 3 failed, 9 passed in 0.2s ===") && reads_as_failure("FAILED (errors=1)")
        );
        assert!(!reads_as_failure("test result: ok. 9 passed; 0 failed; 0 ignored"));
    }
}
