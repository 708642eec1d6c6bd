"""A verdict applies once, to the proposal that was read."""

from playwright.sync_api import Locator, expect
from project import Project


def three_proposals(project: Project) -> list[Locator]:
    for task in "abc":
        project.propose(f"T-{task}", f"Shard {task}")
    page = project.open("/approvals")
    return [page.locator(f"#decide-T-{task}") for task in "abc"]


def approve(card: Locator) -> Locator:
    return card.get_by_role("button", name="Approve")


def a_double_click_decides_once(project: Project) -> None:
    first, *_ = three_proposals(project)
    first.get_by_label("By customer").check()
    first.get_by_role("textbox").fill("고객별로 나눈다")
    place = project.aim_at(approve(first))
    project.page.mouse.dblclick(*place)
    expect(first.get_by_role("status")).to_contain_text("was approved by tester")
    # A slow second click, well after the page has changed.
    project.page.wait_for_timeout(1000)
    project.page.mouse.click(*place)
    project.page.wait_for_timeout(300)
    task = project.galpi("show", "T-a")
    assert (task["approval"]["option"], task["approval"]["text"]) == (2, "고객별로 나눈다"), task
    assert [entry["kind"] for entry in task["log"]] == ["proposed", "approved"], task
    assert project.waiting() == ["T-b", "T-c"]


def enter_on_an_option_decides_nothing(project: Project) -> None:
    first, *_ = three_proposals(project)
    first.get_by_role("textbox").fill("No: redo it")
    first.get_by_label("By customer").press("Enter")
    first.get_by_role("button", name="Revise").click()
    expect(first.get_by_role("status")).to_contain_text("was sent back by tester: No: redo it")
    assert [entry["kind"] for entry in project.galpi("show", "T-a")["log"]] == ["proposed", "revised"]


def a_new_proposal_is_read_before_it_is_decided(project: Project) -> None:
    first, *_ = three_proposals(project)
    first.get_by_label("By customer").check()
    place = project.aim_at(approve(first))
    project.propose("T-a", second="Drop all data")
    expect(first).to_contain_text("has just changed")
    project.page.mouse.click(*place)
    project.page.wait_for_timeout(300)
    assert sorted(project.waiting()) == ["T-a", "T-b", "T-c"]
    expect(project.page.locator("#proposals > form").first).to_contain_text("Drop all data")
    expect(first.locator(":checked")).to_have_count(0)

    first.get_by_label("Drop all data").check()
    project.galpi("--agent", "bot", "propose", "T-a", "--option", "Drop all data", "--option", "Wait", "--recommend", "2")
    expect(first).to_contain_text("Wait")
    expect(first.get_by_label("Drop all data")).to_be_checked()


def the_command_line_decides_first(project: Project) -> None:
    first, second, _ = three_proposals(project)
    first.get_by_role("textbox").fill("Mine")
    project.aim_at(approve(second))
    before = approve(second).bounding_box()
    project.galpi("reject", "T-a", "Theirs")
    expect(first.get_by_role("status")).to_contain_text("was rejected by tester: Theirs")
    expect(first.get_by_role("textbox")).to_have_value("Mine")
    after = approve(second).bounding_box()
    assert before and after and abs(before["y"] - after["y"]) < 2, (before, after)

    # Too late for the page to have heard of it.
    project.page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")
    project.page.wait_for_timeout(1000)
    project.galpi("revise", "T-b", "Think again")
    approve(second).click()
    expect(second.get_by_role("alert")).to_contain_text("is decided already")
    assert project.galpi("show", "T-b")["approval"]["verdict"] == "revised"


TESTS = [a_double_click_decides_once, enter_on_an_option_decides_nothing, a_new_proposal_is_read_before_it_is_decided, the_command_line_decides_first]
