"""Drives the console in headless Chromium. Usage: console_browser.py GALPI"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, expect, sync_playwright

GALPI: str = str(Path(sys.argv[1]).resolve())
HOSTILE: str = """# Hostile

<script>window.ran = true</script>
<img src="missing.png" onerror="window.ran = true">
<a href="javascript:window.ran = true">raw link</a>

[markdown link](javascript:window.ran=true) ![remote](https://pictures.invalid/a.png)
"""


def environment(root: Path) -> dict[str, str]:
    return {"PATH": os.environ["PATH"], "HOME": str(root.parent), "USER": "tester"}


def galpi(root: Path, *arguments: str) -> Any:
    return json.loads(subprocess.check_output([GALPI, "--json", *arguments], cwd=root, env=environment(root)))


def searches_in_korean_and_follows_a_wikilink(page: Page) -> None:
    page.get_by_role("link", name="Notes", exact=True).click()
    page.get_by_role("searchbox").press_sequentially("캐시 무효화")
    expect(page.get_by_role("link", name="Hostile")).to_have_count(0)
    expect(page.locator("mark").first).to_contain_text("캐시")
    page.get_by_role("link", name="배포 절차").click()
    page.locator(".prose").get_by_role("link", name="Rollback").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Rollback")


def sees_an_outside_edit(page: Page, root: Path) -> None:
    (root / "notes/Rollback.md").write_text("# Rollback\n\nEdited in another program.\n", encoding="utf-8")
    expect(page.locator(".prose")).to_contain_text("Edited in another program.")


def propose(root: Path, title: str) -> str:
    task: str = galpi(root, "--agent", "bot", "task", "add", title, "--tier", "3", "--leverage", "2")["id"]
    galpi(root, "--agent", "bot", "propose", task, "--option", "By date", "--option", "By customer", "--recommend", "1")
    return task


def approves_and_keeps_what_was_typed(page: Page, root: Path) -> None:
    task = propose(root, "Shard the orders")
    page.get_by_role("link", name="Approvals").first.click()
    card = page.locator("form", has_text="Shard the orders")
    card.get_by_label("By customer").check()
    card.get_by_role("textbox").fill("고객별로 나눈다")
    other = propose(root, "Shard the invoices")
    expect(page.locator("form", has_text="Shard the invoices")).to_be_visible()
    expect(card.get_by_role("textbox")).to_have_value("고객별로 나눈다")
    expect(card.get_by_label("By customer")).to_be_checked()
    card.get_by_role("button", name="Approve").click()
    expect(card).to_have_count(0)
    assert [pending["id"] for pending in galpi(root, "approvals")["approvals"]] == [other]
    written = (root / galpi(root, "show", task)["path"]).read_text(encoding="utf-8")
    assert "고객별로 나눈다" in written and "option: 2" in written, written


def a_hostile_note_is_inert(page: Page) -> None:
    page.get_by_role("link", name="Notes", exact=True).click()
    page.get_by_role("link", name="Hostile").click()
    for text in ("raw link", "markdown link"):
        link = page.get_by_text(text, exact=True)
        assert link.get_attribute("href") is None
        link.click()
    expect(page.locator(".prose script, .prose [onerror]")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def main(root: Path) -> None:
    root.mkdir()
    galpi(root, "init")
    notes = {"배포 절차": "# 배포 절차\n\n배포한 뒤에는 캐시를 무효화한다. 실패하면 [[Rollback]].\n", "Rollback": "# Rollback\n", "Hostile": HOSTILE}
    (root / "notes").mkdir(exist_ok=True)
    for name, text in notes.items():
        (root / "notes" / f"{name}.md").write_text(text, encoding="utf-8")
    server = subprocess.Popen([GALPI, "--json", "serve"], cwd=root, env=environment(root), stdout=subprocess.PIPE, text=True)
    try:
        assert server.stdout
        address: str = json.loads(server.stdout.readline())["url"]
        with sync_playwright() as playwright:
            expect.set_options(timeout=20_000)
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            requested: list[str] = []
            page.on("request", lambda request: requested.append(request.url))
            page.goto(address)
            searches_in_korean_and_follows_a_wikilink(page)
            sees_an_outside_edit(page, root)
            approves_and_keeps_what_was_typed(page, root)
            a_hostile_note_is_inert(page)
            assert requested and all(url.startswith(address.split("?")[0]) for url in requested), requested
    finally:
        server.kill()
        server.wait()
    print("The console passed in Chromium.")


with tempfile.TemporaryDirectory() as folder:
    main(Path(folder) / "workspace")
