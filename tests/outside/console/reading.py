"""Finding and reading records, by anyone and on any screen."""

import shutil

from playwright.sync_api import expect
from project import Project

HOSTILE = """# Hostile

<script>window.ran = true</script>
<img src="missing.png" onerror="window.ran = true">
<a href="javascript:window.ran = true">raw link</a>

[markdown link](javascript:window.ran=true) ![remote](https://pictures.invalid/a.png)
"""
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><circle r="20"/></svg>'
FORMS = """> [!tip]- Folded
> Body[^1] with ==a mark== and [[Nothing]].

- [ ] Open
- [x] Met

```js
const price = round(4500, "won"); // whole
```

| a | b |
|---|--:|
| ![[dot.svg]] | 2 |

[^1]: Source
"""
PAGES = ["/", "/tasks", "/tasks?status=todo", "/plan", "/notes", "/search?q=price", "/activity", "/history", "/approvals", "/messages", "/report", "/nowhere"]


def a_search_in_korean_leads_to_the_place_and_back(project: Project) -> None:
    filler = "Filler.\n\n" * 200
    project.write("notes/Rollback.md", f"{filler}## Steps\n\n![[dot.svg]]\n\n{filler}")
    project.write("notes/Attachments/dot.svg", PICTURE)
    for number in range(20):
        project.write(f"notes/배포 {number}.md", "배포한 뒤에는 캐시를 무효화한다. 실패하면 [[Rollback#Steps]].\n")
    page = project.open("/tasks")
    page.keyboard.press("/")
    page.keyboard.type("task:T")
    expect(page.get_by_role("heading", level=1)).to_have_text("Search")
    page.get_by_role("searchbox").fill("캐시 무효화")
    expect(page.locator("mark").first).to_contain_text("캐시")
    last = page.locator("main li a").nth(19)
    last.click()
    page.locator(".prose").get_by_role("link").click()
    expect(page.get_by_role("heading", name="Steps")).to_be_in_viewport()
    expect(page.locator(".prose img")).to_have_js_property("naturalWidth", 40)
    page.evaluate("history.go(-2)")
    expect(last).to_be_in_viewport()


def a_page_follows_its_record_through_an_edit_a_move_and_a_deletion(project: Project) -> None:
    path = project.galpi("note", "add", "Ports", "--id", "N-a", "--body", "Use 80.")["path"]
    page = project.open(f"/show?id={path}")
    project.write(path, project.read(path).replace("80", "8080"))
    expect(page.locator(".prose")).to_contain_text("8080")
    (project.root / path).rename(project.root / "notes/moved.md")
    expect(page.locator("aside")).to_contain_text("notes/moved.md")
    (project.root / "notes/moved.md").unlink()
    project.expect_notice("has been deleted")


def a_hostile_note_is_inert(project: Project) -> None:
    project.write("notes/Hostile.md", HOSTILE)
    requested: list[str] = []
    project.page.on("request", lambda request: requested.append(request.url))
    page = project.open("/show?id=Hostile")
    for text in ("raw link", "markdown link"):
        link = page.get_by_text(text, exact=True)
        assert link.get_attribute("href") is None
        link.click()
    expect(page.locator(".prose script, .prose [onerror]")).to_have_count(0)
    assert page.evaluate("window.ran") is None
    assert requested and all(url.startswith(project.address.split("?")[0]) for url in requested), requested


def every_page_is_accessible_and_fits_a_phone(project: Project) -> None:
    shutil.rmtree(project.root)
    project.root.mkdir()
    project.galpi("init", "--example")
    project.write("notes/Forms.md", f"---\ntags: [{'long' * 30}]\n---\n{FORMS}")
    project.write("notes/dot.svg", PICTURE)
    project.propose("T-a", "Shard the orders")
    tasks = [task["id"] for task in project.galpi("task", "list", "--all")["tasks"]]
    checkpoint = project.galpi("history")["checkpoints"][0]["id"]
    records = [f"/show?id={name}" for name in ["Forms", checkpoint, *tasks[:2], tasks[-1]]]
    axe, faults = project.axe.read_text(encoding="utf-8"), []
    for address in [*PAGES, *records, f"/graph?id={tasks[0]}"]:
        page = project.open(address)
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        page.evaluate(axe)
        for width, scheme in [(1280, "light"), (360, "dark")]:
            page.set_viewport_size({"width": width, "height": 900})
            page.evaluate("scheme => document.documentElement.style.colorScheme = scheme", scheme)
            found = page.evaluate("async () => (await axe.run()).violations")
            faults += [(address, scheme, fault["id"], fault["nodes"][0]["html"]) for fault in found if fault["impact"] in ("serious", "critical")]
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                faults.append((address, scheme, "scrolls sideways", str(width)))
    assert not faults, "\n".join(map(str, faults))


TESTS = [
    a_search_in_korean_leads_to_the_place_and_back,
    a_page_follows_its_record_through_an_edit_a_move_and_a_deletion,
    a_hostile_note_is_inert,
    every_page_is_accessible_and_fits_a_phone,
]
