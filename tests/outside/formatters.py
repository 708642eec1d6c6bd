"""Prettier, markdownlint and pre-commit's fixers, run over a workspace.

Usage: formatters.py GALPI, with those tools on PATH.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

GALPI = str(Path(sys.argv[1]).resolve())
SETTINGS = "[checks]\ntest = \"printf 'ok  \\\\t\\\\n\\\\n$ ls\\\\n* a_b *c*\\\\n'\"\nquiet = \"true\"\n"
UNTIDY = """Keep the *query* string, at https://example.invalid/a_b.\x20\x20
__Really__, 2 * 3.

#Steps:
* one
    * 둘\t
1. a
1. b

a|b
-|-
1|2

```js
let a='x'
```
"""


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(root.parent), "GALPI_USER": "kim"}
        root.mkdir()
        self.run("git", "init", "-q")
        self.galpi("init")
        (root / "galpi.toml").write_text(SETTINGS)

    def run(self, *command: str, allowed: tuple[int, ...] = (0,)) -> str:
        done = subprocess.run(command, cwd=self.root, env=self.environment, capture_output=True, text=True)
        assert done.returncode in allowed, f"{command}: {done.stdout}{done.stderr}"
        return done.stdout

    def galpi(self, *arguments: str, status: int = 0) -> Any:
        return json.loads(self.run(GALPI, "--json", *arguments, allowed=(status,)))

    def commit(self) -> None:
        self.run("git", "add", "-A")
        self.run("git", "-c", "user.name=Kim", "-c", "user.email=kim@example.invalid", "commit", "-qm", "Work")

    def files(self) -> list[str]:
        return self.run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1]

    def approve_and_close(self, title: str, body: str) -> None:
        self.galpi("task", "add", title, "--id", "T-1", "--tier", "3", "--check", "test", "--check", "quiet", "--body", body,
                   "--criterion", "It works", "--tag", "한글-꼬리표가-아주-길어서-한-줄에-들어가지-않는다", "--tag", "두-번째-꼬리표도-길다")
        self.galpi("--agent", "bot", "propose", "T-1", "--option", 'Say "no"', "--option", "It's: long " * 8, "--recommend", "1")
        self.galpi("approve", "T-1")
        self.galpi("task", "start", "T-1")
        self.galpi("task", "log", "T-1", "One paragraph.\n\nAnd another.")
        self.galpi("task", "tick", "T-1", "1")
        self.galpi("done", "T-1", "--run", "echo '*a* _b_'; false", status=3)
        self.galpi("done", "T-1", "--file", "app", "--attest", "Seen *here*, at a_b and __init__.", "--provenance", 'The "rule"')


def what_galpi_writes_passes_prettier(project: Project) -> None:
    (project.root / "app").mkdir()
    (project.root / "app/a.txt").write_text("one\n")
    for target in ["claude", "codex", "gemini", "cursor", "copilot", "opencode", "zed", "git"]:
        project.galpi("setup", target)
    project.approve_and_close("Fix parse_args: 2 * 3 <b> & [x] #1 | `y`.", "The goal.")
    project.galpi("note", "add", "Rule: 'quoted'", "--body", "Text.", "--file", "app", "--origin", "T-1")
    for number in range(12):
        project.galpi("set", "T-1", f"aliases+=another-name-{number}")
    project.galpi("ack", project.galpi("send", "--to", "kim", "Hello.", "--task", "T-1")["id"])
    project.galpi("init", "--example", "demo")
    project.galpi("search", "rule")
    project.commit()
    project.run("prettier", "--write", ".")
    assert project.run("git", "diff") == "", project.run("git", "diff")


def history_and_evidence_survive(project: Project, commits_first: bool) -> None:
    (project.root / "app").mkdir()
    (project.root / "app/notes.md").write_text(UNTIDY)
    (project.root / "app/a.txt").write_text("one  \ntwo")
    project.approve_and_close("Done.", UNTIDY)
    if commits_first:
        project.commit()
    for formatter in [
        ["markdownlint", "--fix", "."],
        ["prettier", "--write", "."],
        ["prettier", "--write", "--prose-wrap", "always", "--single-quote", "--print-width", "60", "--tab-width", "4", "."],
        ["trailing-whitespace-fixer", *project.files()],
        ["end-of-file-fixer", *project.files()],
    ]:
        # The fixers fail when they have changed a file, and markdownlint when something is left.
        project.run(*formatter, allowed=(0, 1))
        project.galpi("verify", *(["--against", "HEAD"] if commits_first else []))
        shown = project.galpi("show", "T-1")
        assert (shown["evidence"], shown["approvalState"]) == ("verified", "approved"), (formatter, shown["evidenceDetail"])
    assert "_query_" in shown["body"] and (project.root / "app/a.txt").read_text() == "one\ntwo\n"
    checkpoint = next((project.root / "checkpoints").glob("*.md"))
    checkpoint.write_text(checkpoint.read_text().replace("Really", "Hardly"))
    project.galpi("verify", status=3)


with tempfile.TemporaryDirectory() as folder:
    what_galpi_writes_passes_prettier(Project(Path(folder, "tidy")))
    for commits_first in [False, True]:
        history_and_evidence_survive(Project(Path(folder, f"untidy-{commits_first}")), commits_first)
print("Formatters changed nothing that matters.")
