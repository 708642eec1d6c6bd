"""Typed text is never lost, and is sent once."""

import signal
from collections.abc import Callable

from playwright.sync_api import Locator, expect
from project import Project

TEXT = "반쯤 쓴 글"


def is_kept(box: Locator) -> None:
    expect(box).to_have_value(TEXT)
    expect(box).to_be_focused()


def a_reason_outlasts_each_kind_of_refresh(project: Project) -> None:
    project.propose("T-a", "Shard the orders")
    page = project.open("/approvals")
    box = page.locator("#decide-T-a").get_by_role("textbox")
    box.fill(TEXT)

    project.propose("T-b", "Shard the invoices")
    expect(page.locator("#decide-T-b")).to_be_visible()
    is_kept(box)

    project.galpi("move", "T-a", "tasks/renamed.md")
    expect(page.locator("#decide-T-a [name=id]")).to_have_value("tasks/renamed.md")
    is_kept(box)

    task, settings = project.read("tasks/renamed.md"), project.read("galpi.toml")
    project.write("tasks/renamed.md", task.replace("status:", "status: [\n", 1))
    expect(page.locator("#decide-T-a").get_by_role("button", name="Approve")).to_have_count(0)
    is_kept(box)
    project.write("tasks/renamed.md", task)
    expect(page.locator("#decide-T-a").get_by_role("button", name="Approve")).to_be_visible()
    is_kept(box)

    project.write("galpi.toml", "[broken")
    project.expect_notice("galpi.toml")
    is_kept(box)
    project.write("galpi.toml", settings)
    expect(page.locator("#dock").get_by_text("galpi.toml")).to_have_count(0)
    is_kept(box)

    page.reload()
    expect(box).to_have_value(TEXT)


def composer(project: Project) -> tuple[Callable[[str], None], Callable[[str], None]]:
    """How to show a half-composed syllable, and how to finish it. Only Chromium lends its input method."""
    if project.is_chromium:
        session = project.page.context.new_cdp_session(project.page)

        def compose(text: str) -> None:
            session.send("Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1})

        return compose, project.page.keyboard.insert_text

    def announce(name: str) -> None:
        project.page.evaluate("name => document.activeElement.dispatchEvent(new CompositionEvent(name, {bubbles: true}))", name)

    def finish(text: str) -> None:
        project.page.keyboard.type(text)
        announce("compositionend")

    return lambda _: announce("compositionstart"), finish


def a_reply_keeps_its_recipient_and_its_half_composed_syllable(project: Project) -> None:
    older = project.galpi("--agent", "bob", "send", "--to", "tester", "An older thread")["id"]
    question = project.galpi("--agent", "ann", "send", "--to", "tester", "Which port?")["id"]
    page = project.open("/messages")
    thread = page.locator(f"#thread-{question}")
    thread.get_by_text("Reply", exact=True).click()
    box = thread.get_by_role("textbox", name="Reply")
    box.fill("포")
    compose, finish = composer(project)
    compose("ㅌ")
    project.galpi("--agent", "cat", "send", "--to", "tester", "--reply-to", question, "A third voice")
    project.galpi("--agent", "bob", "send", "--to", "tester", "--reply-to", older, "Bumped")
    page.wait_for_timeout(1500)
    compose("트")
    finish("트")
    expect(page.locator("#threads > article").first).to_contain_text("Bumped")
    expect(box).to_have_value("포트")
    expect(box).to_be_focused()
    expect(thread.get_by_label("To")).to_have_value("ann")
    box.press("Control+Enter")
    project.expect_notice("Sent to ann")
    expect(box).to_be_focused()
    assert [message["body"] for message in project.galpi("inbox", "--for", "ann")["messages"]] == ["포트"]
    assert "A third voice" in [message["body"] for message in project.galpi("inbox")["messages"]]


def a_restart_is_explained_and_loses_nothing(project: Project) -> None:
    page = project.open("/messages")
    box = page.get_by_role("textbox", name="Instruction")
    box.fill(TEXT)
    page.set_viewport_size({"width": 360, "height": 640})
    project.stop()
    project.expect_notice("isn't answering")
    project.serve("--port", project.address.split(":")[2].split("/")[0])
    expect(page.get_by_text("has been restarted")).to_be_in_viewport()
    page.get_by_role("link", name="enter it here").click()
    page.get_by_label("The printed address").fill(project.address)
    page.get_by_role("button", name="Enter").click()
    expect(box).to_have_value(TEXT)


def a_suspended_console_is_noticed_and_sends_once(project: Project) -> None:
    page = project.open("/messages")
    page.get_by_label("To").fill("bakre")
    page.get_by_role("textbox", name="Instruction").fill(TEXT)
    assert project.server
    project.server.send_signal(signal.SIGSTOP)
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("alert")).to_contain_text("isn't answering")
    page.get_by_role("button", name="Send").click()
    project.server.send_signal(signal.SIGCONT)
    project.expect_notice("Nobody called bakre")
    expect(page.get_by_role("button", name="Send")).to_be_focused()
    page.wait_for_timeout(1000)
    assert project.galpi("inbox", "--for", "bakre")["total"] == 1


TESTS = [
    a_reason_outlasts_each_kind_of_refresh,
    a_reply_keeps_its_recipient_and_its_half_composed_syllable,
    a_restart_is_explained_and_loses_nothing,
    a_suspended_console_is_noticed_and_sends_once,
]
