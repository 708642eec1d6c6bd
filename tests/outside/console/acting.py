"""A day's work without the terminal."""

import json
import subprocess

from playwright.sync_api import expect
from project import Project

WAITS_FOR_A_FILE = '[checks]\ntest = "echo compiling; until test -e go; do sleep 0.1; done"\n'


def a_task_goes_from_added_to_closed_with_its_check_in_sight(project: Project) -> None:
    project.write("galpi.toml", WAITS_FOR_A_FILE)
    project.write("price.py", "won = 1\n")
    page = project.open("/tasks")
    page.get_by_text("Add a task").click()
    form = page.locator("#add-task-new")
    form.get_by_label("Title").fill("Round the prices")
    form.get_by_label("Criteria").fill("No decimals")
    form.get_by_label("Check").select_option("test")
    form.get_by_role("button").click()
    page.locator("#board").get_by_role("link", name="Round the prices").click()
    project.galpi("set", "Round the prices", "files+=price.py")
    page.get_by_role("button", name="Start").dblclick()
    expect(page.get_by_role("button", name="Release")).to_be_visible()
    page.get_by_role("checkbox", name="No decimals").click()
    expect(page.get_by_role("checkbox", name="No decimals")).to_be_checked()
    page.get_by_text("Close…").click()
    page.get_by_role("button", name="Close", exact=True).click()
    project.expect_notice("compiling")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("alert").filter(has_text="cancelled")).to_be_visible()
    page.get_by_role("button", name="Close", exact=True).click()
    project.expect_notice("Running test")
    project.write("go", "")
    expect(page.locator("#evidence")).to_contain_text("verified")
    project.write("price.py", "won = 1.5\n")
    expect(page.locator("#evidence")).to_contain_text("stale")


def a_stale_form_is_refused_and_keeps_its_text(project: Project) -> None:
    project.galpi("task", "add", "Ship", "--id", "T-a")
    page = project.open("/show?id=T-a")
    box = page.get_by_role("textbox", name="Deadline")
    box.fill("2031-01-05")
    project.galpi("set", "T-a", "deadline=2032-02-02")
    expect(page.locator("aside")).to_contain_text("2032-02-02")
    box.press("Enter")
    expect(page.locator("#deadline-T-a")).to_contain_text("is now “2032-02-02”")
    expect(box).to_be_focused()
    assert project.galpi("show", "T-a")["deadline"] == "2032-02-02"
    expect(page.locator("#deadline-T-a")).not_to_have_attribute("aria-busy", "true")
    box.press("Enter")
    expect(page.locator("aside dl").first).to_contain_text("2031-01-05")


def a_card_moves_by_pointer_and_by_keyboard(project: Project) -> None:
    project.galpi("task", "add", "Ship", "--id", "T-a")
    page = project.open("/tasks")
    page.locator("#card-T-a").get_by_role("link").press("Shift+ArrowRight")
    expect(page.locator("#column-active").get_by_role("link", name="Ship")).to_be_focused()
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.type("No key yet\n")
    expect(page.locator("#column-blocked")).to_contain_text("No key yet")
    # One browser drags, and the other uses the card's menu.
    if project.is_chromium:
        page.locator("#card-T-a").drag_to(page.locator("#column-todo"))
    else:
        page.get_by_label("Move Ship").click()
        page.get_by_role("button", name="To todo").click()
    expect(page.locator("#column-todo")).to_contain_text("Ship")
    assert project.galpi("show", "T-a")["status"] == "todo"


def a_dispatched_agent_replies(project: Project) -> None:
    script = 'id=$(grep -o "M-[a-z0-9]*" | tail -1); "$0" send --to tester --reply-to "$id" "All 3 tests pass"'
    project.write("galpi.toml", f"[agents.bot]\nrun = {json.dumps(['sh', '-c', script, project.program])}\n")
    page = project.open("/messages")
    page.get_by_label("To").fill("bot")
    page.get_by_role("textbox", name="Instruction").fill("Run the tests")
    page.get_by_role("button", name="Send").click()
    project.expect_notice("Sent to bot")
    subprocess.run([project.program, "dispatch", "--once"], cwd=project.root, env=project.environment, check=True, capture_output=True)
    thread = page.locator("#threads > article", has_text="Run the tests")
    expect(thread).to_contain_text("All 3 tests pass")
    thread.get_by_role("button", name="Mark as handled").click()
    expect(thread.get_by_text("waiting")).to_have_count(0)
    assert project.galpi("inbox")["total"] == 0


TESTS = [
    a_task_goes_from_added_to_closed_with_its_check_in_sight,
    a_stale_form_is_refused_and_keeps_its_text,
    a_card_moves_by_pointer_and_by_keyboard,
    a_dispatched_agent_replies,
]
