//! What reaches a terminal or a pipe: no control sequences, straight columns, and bounded size.

use unicode_width::UnicodeWidthStr;

use crate::support::{Sandbox, each};

#[test]
fn no_text_becomes_a_control_sequence() {
    let odd = "odd\u{1b}[2J\u{1b}]0;x\u{7}\u{9b}\u{202e}";
    let sandbox = Sandbox::new();
    sandbox.write(&format!("notes/{odd}.md"), format!("# {odd}\n\n[[T-1]] [x]({odd}.md)"));
    sandbox.write(&format!("tasks/{odd}.md"), format!("---\nstatus: {odd}\n---\n"));
    let dependencies = [serde_json::json!({"depends_on_id": odd, "type": "blocks"})];
    let row = serde_json::json!({"id": "a", "title": odd, "status": odd, "dependencies": dependencies});
    sandbox.write(&format!("{odd}.json"), row.to_string());
    sandbox.write("galpi.toml", format!("checks.other = {}", serde_json::json!(odd)));
    for line in [
        "task add ODD --id T-1 --body ODD --criterion ODD --tag ODD --check ODD",
        "task log T-1 ODD --handoff",
        "stage T-1",
        "status",
        "set T-1 checks= own=ODD",
        "checkpoint --keep-open -m ODD --attest ODD --run 'echo \"ODD\"'",
        "edit T-1 --body ODD",
        "done T-1 --run 'echo \"ODD\"; false'",
        "show T-1",
        "show ODDx",
        "task list",
        "note list",
        "search odd",
        "links T-1",
        "history",
        "diff T-1",
        "resume",
        "--json resume",
        "doctor",
        "ODD",
        "task add ODD --id T-2 --tier 3 --assignee ODD",
        "--agent ODD propose T-2 --option ODD --option other --recommend 1",
        "approvals",
        "approve T-2 --decision ODD",
        "plan",
        "plan --prompt",
        "graph",
        "graph --format dot",
        "task block T-2 ODD",
        "note add ODD --id N-1 --kind ODD --file ODD",
        "context ODD",
        "move N-1 notes/ODD-2.md",
        "send --to ODD ODD",
        "inbox --for ODD",
        "trust --dry-run",
        "import beads ODD.json",
        "export",
    ] {
        let output = sandbox.run(&line.replace("ODD", odd));
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let is_obeyed = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
        assert!(printed.contains("odd") && !printed.contains(is_obeyed), "{line}: {printed:?}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    for line in ["task add A", "--json task list", "resume", "--help", "completions bash", "man"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(line).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    }
}

#[test]
fn columns_line_up_with_hangul_and_a_cut_list_says_so() {
    let sandbox = Sandbox::new();
    for (name, title) in [("a", "배포 준비"), ("b", "Plain"), ("c", "日本語")] {
        sandbox.write(&format!("tasks/{name}.md"), format!("---\ntitle: {title}\ntags: x\n---\n"));
    }
    let widths: Vec<usize> = sandbox.text("task list").lines().map(UnicodeWidthStr::width).collect();
    assert_eq!(widths, [widths[0]; 3]);
    assert!(sandbox.text("task list --limit 1").contains("2 more of 3: --offset 1"));
}

#[test]
fn show_is_bounded_and_says_how_to_get_the_rest() {
    let sandbox = Sandbox::new();
    let lines = format!("{}\n", "word ".repeat(200)).repeat(300);
    let criteria = "- [ ] item\n".repeat(300);
    let entry = format!("- {}\n", "word ".repeat(20_000));
    sandbox.write("notes/a.md", &lines);
    sandbox.write("tasks/a.md", format!("{criteria}\n{lines}\n## Log\n\n{}", entry.repeat(5)));
    assert!(sandbox.text("show notes/a.md").contains("39 more lines: --lines 262:"));
    let text = sandbox.text("show tasks/a.md");
    for notice in ["40 more lines", "100 more items", "3 earlier entries"] {
        assert!(text.contains(&format!("{notice}: --limit 0")), "{notice}");
    }
    let whole = sandbox.json("show tasks/a.md --limit 0");
    assert_eq!([each(&whole["criteria"], "text").len(), each(&whole["log"], "text").len()], [300, 5]);
}

#[test]
fn help_lists_every_command_and_has_the_daily_ones_on_its_first_screen() {
    let help = Sandbox::empty().text("--help");
    let first_screen: Vec<&str> =
        help.lines().take(20).filter_map(|line| line.split_whitespace().next()).collect();
    assert!(
        ["resume", "init", "task", "next", "done", "note", "search"]
            .iter()
            .all(|name| first_screen.contains(name))
    );
    for command in galpi::cli::definition().get_subcommands().filter(|command| !command.is_hide_set()) {
        assert!(help.contains(&format!("\n  {} ", command.get_name())), "{}", command.get_name());
    }
    assert!(help.lines().all(|line| line.chars().count() <= 100));
}
