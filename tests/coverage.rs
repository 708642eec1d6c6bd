//! A pattern covers what git tracks or would track.

use std::os::unix::fs::symlink;

use crate::evidence::level;
use crate::git::{commit, repository};
use crate::support::Sandbox;

fn close(sandbox: &Sandbox, id: &str, pattern: &str) {
    sandbox.json(&format!("task add {id} --id {id} --file '{pattern}'"));
    sandbox.json(&format!("done {id} --attest Seen"));
}

#[test]
fn a_change_to_what_git_tracks_makes_it_stale_and_to_what_git_ignores_does_not() {
    let sandbox = repository();
    let library = repository();
    library.write("inner/lib.rs", "0");
    commit(&library);
    sandbox.git(&format!(
        "-c protocol.file.allow=always submodule add -q {} vendor/lib",
        library.root.display()
    ));
    for path in [
        "src/api.gen",
        "src/out.gen",
        "src/mine.local",
        "messages/en.json",
        "tasks/main.yml",
        "real/a.txt",
        "conf.real",
    ] {
        sandbox.write(path, "0");
    }
    sandbox.write(".gitignore", "*.gen\n");
    std::fs::write(sandbox.outside("ignored"), "*.local\n").unwrap();
    sandbox.git(&format!("config core.excludesFile {}", sandbox.outside("ignored").display()));
    symlink("real", sandbox.path("linked")).unwrap();
    symlink("../conf.real", sandbox.path("src/conf")).unwrap();
    sandbox.git("add -f src/api.gen");
    commit(&sandbox);
    for (at, (pattern, edited, expected)) in [
        ("src", "src/api.gen", "stale"),
        ("src", "src/out.gen", "attested"),
        ("src/out.gen", "src/out.gen", "attested"),
        ("src", "src/mine.local", "attested"),
        ("messages", "messages/en.json", "stale"),
        ("tasks/main.yml", "tasks/main.yml", "stale"),
        ("src", "conf.real", "stale"),
        ("src/conf", "conf.real", "stale"),
        ("linked", "real/a.txt", "stale"),
        ("linked/a.txt", "real/a.txt", "stale"),
        ("vendor", "vendor/lib/inner/lib.rs", "stale"),
        ("vendor/lib/inner/*.rs", "vendor/lib/inner/lib.rs", "stale"),
    ]
    .into_iter()
    .enumerate()
    {
        let id = format!("T-{at}");
        close(&sandbox, &id, pattern);
        assert_eq!(level(&sandbox, &id), "attested", "{pattern}");
        sandbox.write(edited, &id);
        assert_eq!(level(&sandbox, &id), expected, "{pattern}, {edited}");
    }
}

#[test]
fn a_nested_worktree_and_a_sparse_checkout_change_nothing() {
    let sandbox = repository();
    ["src/a.rs", "far/b.rs"].iter().for_each(|path| sandbox.write(path, "fn main() {}  \n"));
    close(&sandbox, "A", "**/*.rs");
    close(&sandbox, "B", "far/b.rs");
    commit(&sandbox);
    for line in ["worktree add -q .claude/worktrees/x", "sparse-checkout set src tasks checkpoints"] {
        sandbox.git(line);
        assert_eq!([level(&sandbox, "A"), level(&sandbox, "B")], ["attested"; 2], "{line}");
    }
    assert!(!sandbox.path("far").exists());
}
