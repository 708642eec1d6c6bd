//! The documentation, held to the program: its transcripts, its references and its architecture.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction};
use galpi::record::keys::KEYS;

use crate::support::Sandbox;

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(repository().join(path)).unwrap().replace("\r\n", "\n")
}

/// The files below `folder` with this extension, as paths from the top of the repository.
fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let found: Vec<PathBuf> = walkdir::WalkDir::new(repository().join(folder))
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().path().strip_prefix(repository()).unwrap().to_owned())
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect();
    assert!(!found.is_empty(), "no .{extension} files in {folder}");
    found
}

/// One command of a `console` block, and the output that the page shows for it.
struct Step {
    line: usize,
    command: String,
    shown: Vec<String>,
}

fn steps(page: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let mut block_start = None;
    for (text, line) in page.lines().zip(1..) {
        match (block_start, text) {
            (None, "```console") => block_start = Some(steps.len()),
            (None, _) => {}
            (Some(_), "```") => block_start = None,
            (Some(first), _) => match (text.strip_prefix("$ "), steps[first..].last_mut()) {
                (Some(command), _) => steps.push(Step { line, command: command.into(), shown: Vec::new() }),
                (None, Some(step)) if step.shown.is_empty() && (text == ">" || text.starts_with("> ")) => {
                    step.command = format!("{}\n{}", step.command, text.get(2..).unwrap_or_default());
                }
                (None, Some(step)) => step.shown.push(text.into()),
                (None, None) => panic!("line {line}: a console block starts with `$ COMMAND`"),
            },
        }
    }
    steps
}

/// What each step prints on both streams. They share one shell, so that `cd` and `export` last.
fn run(steps: &[Step]) -> Vec<String> {
    const SEPARATOR: char = '\u{1e}';
    let mut sandbox = Sandbox::empty();
    let built = Path::new(env!("CARGO_BIN_EXE_galpi")).parent().unwrap().to_owned();
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths([built].into_iter().chain(std::env::split_paths(&inherited))).unwrap();
    sandbox.set_variable("PATH", path.to_str().unwrap());
    let script: String = steps
        .iter()
        .map(|step| format!("{}\nprintf '{SEPARATOR}%s{SEPARATOR}' $?\n", step.command))
        .collect();
    let output = sandbox.program("sh").arg("-c").arg(format!("exec 2>&1\n{script}")).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    let parts: Vec<&str> = printed.split(SEPARATOR).collect();
    assert_eq!(parts.len(), 2 * steps.len() + 1, "the shell stopped early:\n{printed}");
    let with_status = |pair: &[&str]| match pair[1] {
        "0" => pair[0].to_owned(),
        status => format!("{}[exit {status}]", pair[0]),
    };
    parts.chunks_exact(2).map(with_status).collect()
}

/// `…` stands for any text within a line.
fn line_matches(shown: &str, printed: &str) -> bool {
    let Some((head, tail)) = shown.split_once('…') else { return shown == printed };
    printed.strip_prefix(head).is_some_and(|rest| {
        (0..=rest.len()).filter_map(|at| rest.get(at..)).any(|end| line_matches(tail, end))
    })
}

/// `…` alone stands for any number of lines, but never for the exit status.
fn output_matches(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        ([], _) => printed.is_empty(),
        (["…", rest @ ..], _) => {
            let skippable = printed.iter().take_while(|line| !line.starts_with("[exit ")).count();
            (0..=skippable).any(|skipped| output_matches(rest, &printed[skipped..]))
        }
        ([first, rest @ ..], [line, others @ ..]) => {
            line_matches(first, line) && output_matches(rest, others)
        }
        (_, []) => false,
    }
}

#[test]
fn a_wildcard_hides_only_what_it_stands_for() {
    assert!(output_matches(
        &["Added T-…  Menu", "…", "[exit 3]"],
        &["Added T-7k  Menu", "a", "b", "[exit 3]"]
    ));
    assert!(!output_matches(&["Added T-…  Menu"], &["Added T-7k  Prices"]));
    assert!(!output_matches(&["Added …"], &["Added T-7k", "a further line"]));
    assert!(!output_matches(&["…"], &["error: no", "[exit 1]"]));
}

#[test]
fn every_transcript_shows_what_its_commands_print() {
    let (mut differences, mut compared) = (String::new(), 0);
    for page in files("docs", "md") {
        let steps = steps(&read(&page));
        for (step, printed) in steps.iter().zip(run(&steps)) {
            compared += 1;
            let shown: Vec<&str> = step.shown.iter().map(String::as_str).collect();
            if !output_matches(&shown, &printed.lines().map(str::trim_end).collect::<Vec<_>>()) {
                let Step { line, command, .. } = step;
                let (page, shown) = (page.display(), shown.join("\n"));
                writeln!(differences, "{page}:{line}: $ {command}\n-- shown\n{shown}\n-- printed\n{printed}")
                    .unwrap();
            }
        }
    }
    assert!(compared > 0, "no page has a console block");
    assert!(differences.is_empty(), "\n{differences}");
}

#[test]
fn the_readme_quotes_the_example() {
    let readme = read("README.md");
    let excerpts = readme.split("```text\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let sandbox = Sandbox::empty();
    sandbox.text("init --example");
    let refusal = String::from_utf8(sandbox.command("done T-order").output().unwrap().stderr).unwrap();
    // That page's transcript is run by the test above.
    for (excerpt, printed) in excerpts.zip([sandbox.text("resume"), read("docs/sessions.md"), refusal]) {
        let shown = Vec::from_iter(["…"].into_iter().chain(excerpt.lines()).chain(["…"]));
        assert!(output_matches(&shown, &Vec::from_iter(printed.lines())), "{excerpt} isn't in:\n{printed}");
    }
}

#[test]
fn the_format_page_has_a_row_for_every_key() {
    let page = read("docs/format.md");
    let has_row = |name: &&str| page.contains(&format!("\n| `{name}` |"));
    let missing: Vec<&str> = KEYS.iter().map(|key| key.name).filter(|name| !has_row(name)).collect();
    assert!(missing.is_empty(), "docs/format.md lacks {missing:?}");
}

const REFERENCE_HEAD: &str = "# Commands

<!-- Made from the definitions in src/cli. To rewrite it: GALPI_UPDATE_DOCS=1 cargo test docs -->

In a workspace, `galpi` alone is `galpi resume`. Every command takes `--help` and the options below.
[Scripting](scripting.md) covers JSON, exit statuses and the environment.
";

fn argument_row(argument: &Arg) -> String {
    let values = argument.get_value_names().filter(|_| argument.get_action().takes_values());
    let values = values.unwrap_or_default().iter().map(ToString::to_string);
    let short = argument.get_short().map(|short| format!("-{short}"));
    let long = argument.get_long().map(|long| format!("--{long}"));
    let flags = short.into_iter().chain(long).collect::<Vec<_>>().join(", ");
    let name = [flags].into_iter().chain(values).collect::<Vec<_>>().join(" ");

    let mut help = argument.get_help().map(ToString::to_string).unwrap_or_default();
    if argument.get_action().takes_values() {
        let choices: Vec<String> =
            argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
        if !choices.is_empty() && !argument.is_hide_possible_values_set() {
            write!(help, " [one of: {}]", choices.join(", ")).unwrap();
        }
        for default in argument.get_default_values().iter().filter(|_| !argument.is_hide_default_value_set())
        {
            write!(help, " [default: {}]", default.display()).unwrap();
        }
    }
    format!("| `{}` | {} |\n", name.trim(), help.trim().replace('|', "\\|"))
}

fn argument_table(command: &clap::Command, are_global: bool) -> String {
    let rows: String = command
        .get_arguments()
        .filter(|argument| !argument.is_hide_set() && argument.is_global_set() == are_global)
        .filter(|argument| !matches!(argument.get_action(), ArgAction::Help | ArgAction::Version))
        .map(argument_row)
        .collect();
    if rows.is_empty() { rows } else { format!("\n| Argument | Meaning |\n|---|---|\n{rows}") }
}

/// A section for each command below `parent` that can be run.
fn command_sections(parent: &clap::Command) -> String {
    let mut page = String::new();
    for command in parent.get_subcommands().filter(|sub| !sub.is_hide_set() && sub.get_name() != "help") {
        if !command.is_subcommand_required_set() {
            let name = command.get_bin_name().unwrap().trim_start_matches("galpi ");
            let about = command.get_about().unwrap_or_else(|| panic!("`{name}` has no description"));
            let usage = command.clone().render_usage().to_string();
            let usage = usage.lines().next().unwrap().trim_start_matches("Usage: ");
            write!(page, "\n## {name}\n\n{about}: `{usage}`\n{}", argument_table(command, false)).unwrap();
            if let Some(examples) = command.get_after_help() {
                write!(page, "\n```text\n{examples}\n```\n").unwrap();
            }
        }
        page += &command_sections(command);
    }
    page
}

#[test]
fn the_command_reference_is_up_to_date() {
    let mut definition = galpi::cli::definition();
    definition.build();
    let page = [REFERENCE_HEAD, &argument_table(&definition, true), &command_sections(&definition)].concat();
    if std::env::var("GALPI_UPDATE_DOCS").is_ok_and(|value| value == "1") {
        // In one step, since other tests are reading the pages.
        let draft = repository().join("docs/.commands.draft");
        fs::write(&draft, &page).unwrap();
        fs::rename(draft, repository().join("docs/commands.md")).unwrap();
    }
    assert!(
        read("docs/commands.md") == page,
        "docs/commands.md is out of date. To rewrite it: GALPI_UPDATE_DOCS=1 cargo test docs"
    );
}

#[test]
fn the_repository_is_a_sound_workspace() {
    let mut sandbox = Sandbox::empty();
    sandbox.set_variable("GALPI_DIR", repository().to_str().unwrap());
    sandbox.set_variable("GALPI_CACHE", sandbox.outside("cache").to_str().unwrap());
    let findings: serde_json::Value = serde_json::from_slice(&sandbox.run("--json doctor").stdout).unwrap();
    assert_eq!(findings["total"], 0, "{findings:#}");
    assert_eq!(sandbox.json("sync")["notes"], files("docs", "md").len() + files("notes", "md").len());
}

/// From the top down. A module may use its own layer and those below it.
const LAYERS: [&[&str]; 11] = [
    &["main", "lib"],
    &["cli", "mcp", "console", "lsp"],
    &["clients", "dispatch", "doctor", "editing", "example", "git_setup"],
    &["workspace"],
    &[
        "lifecycle",
        "plan",
        "policy",
        "history",
        "briefing",
        "resume",
        "inbox",
        "import",
        "search",
        "secrets",
        "trail",
    ],
    &["index", "watch"],
    &["model"],
    &["store"],
    &["record"],
    &["error", "progress"],
    &["hint"],
];

/// The crate's root exports `Workspace`, so a name counts in any letter case.
fn layer_of(name: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.iter().any(|module| module.eq_ignore_ascii_case(name)))
}

fn code_of(path: &Path) -> String {
    read(path).lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

/// The names that follow `root` in paths: `a` in `root::a::x`, and `a` and `b` in `root::{a::x, b}`.
fn names_under<'a>(root: &str, code: &'a str) -> Vec<&'a str> {
    let first_word =
        |text: &'a str| text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next();
    let mut names = Vec::new();
    for path in code.split(&format!("{root}::")).skip(1) {
        if !path.starts_with('{') {
            names.extend(first_word(path));
            continue;
        }
        let mut depth = 0;
        for (at, mark) in path.match_indices(['{', '}', ',']) {
            depth += i32::from(mark == "{") - i32::from(mark == "}");
            match depth {
                0 => break,
                1 if mark != "}" => names.extend(first_word(&path[at + 1..])),
                _ => {}
            }
        }
    }
    names
}

#[test]
fn grouped_imports_are_read_name_by_name() {
    let code = "use crate::{Error, store::{cli, git},\n    Workspace}; crate::plan::f(a, b);";
    assert_eq!(names_under("crate", code), ["Error", "store", "Workspace", "plan"]);
}

#[test]
fn modules_depend_only_downwards() {
    for path in files("src", "rs") {
        let stem = path.with_extension("");
        let modules: Vec<&str> =
            stem.iter().skip(1).map(|part| part.to_str().unwrap()).filter(|part| *part != "mod").collect();
        let own = layer_of(modules[0]).unwrap_or_else(|| panic!("{} is in no layer", path.display()));
        let code = code_of(&path).replace(&"super::".repeat(modules.len()), "crate::");
        for name in names_under("crate", &code) {
            assert!(
                layer_of(name).is_none_or(|used| used >= own),
                "{} uses {name}, above it",
                path.display()
            );
        }
    }
}

#[test]
fn records_do_no_input_or_output() {
    for path in files("src/record", "rs") {
        let code = code_of(&path);
        for name in names_under("std", &code) {
            assert!(!["fs", "env", "net", "os", "process"].contains(&name), "{} uses {name}", path.display());
        }
        for call in ["stdin(", "stdout(", "stderr(", "print!", "println!", "::now(", "walkdir", "tempfile"] {
            assert!(!code.contains(call), "{} uses {call}", path.display());
        }
    }
}

#[test]
fn every_source_file_starts_by_saying_what_it_is_for() {
    for path in files("src", "rs") {
        assert!(read(&path).starts_with("//! "), "{} doesn't start with a //! comment", path.display());
    }
}
