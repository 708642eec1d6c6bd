"""A workspace, its console, and a browser's page on it."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Locator, Page, expect

# A stock Firefox can't emulate these.
AS_IT_IS: dict[str, Any] = dict.fromkeys(["color_scheme", "reduced_motion", "forced_colors", "contrast"], "null")


class Project:
    def __init__(self, galpi: Path, folder: Path, browser: Browser, axe: Path) -> None:
        self.program = str(galpi.resolve())
        self.root = folder / "workspace"
        self.root.mkdir()
        self.axe = axe
        self.is_chromium = browser.browser_type.name == "chromium"
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "USER": "tester"}
        self.page: Page = browser.new_context(viewport={"width": 1280, "height": 900}, **AS_IT_IS).new_page()
        self.errors: list[str] = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.server: subprocess.Popen[str] | None = None
        self.address = ""

    def __enter__(self) -> "Project":
        self.galpi("init")
        return self

    def __exit__(self, *_: object) -> None:
        self.page.context.close()
        self.stop()
        assert not self.errors, self.errors

    def galpi(self, *arguments: str) -> Any:
        return json.loads(subprocess.check_output([self.program, "--json", *arguments], cwd=self.root, env=self.environment))

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text, encoding="utf-8")

    def read(self, path: str) -> str:
        return (self.root / path).read_text(encoding="utf-8")

    def serve(self, *options: str) -> None:
        self.server = subprocess.Popen([self.program, "--json", "serve", *options], cwd=self.root, env=self.environment, stdout=subprocess.PIPE, text=True)
        assert self.server.stdout
        self.address = json.loads(self.server.stdout.readline())["url"]

    def stop(self) -> None:
        if self.server:
            self.server.kill()
            self.server.wait()

    def open(self, path: str) -> Page:
        if not self.server:
            self.serve()
            self.page.goto(self.address)
        self.page.goto(self.address.split("/?")[0] + path)
        return self.page

    def propose(self, task: str, title: str = "", second: str = "By customer") -> None:
        if title:
            self.galpi("--agent", "bot", "task", "add", title, "--id", task, "--tier", "3", "--leverage", "2")
        self.galpi("--agent", "bot", "propose", task, "--option", "By date", "--option", second, "--recommend", "1")

    def waiting(self) -> list[str]:
        return [pending["id"] for pending in self.galpi("approvals")["approvals"]]

    def expect_notice(self, text: str) -> None:
        expect(self.page.locator("#dock").get_by_text(text).first).to_be_visible()

    def aim_at(self, control: Locator) -> tuple[float, float]:
        """Rests the pointer on `control`, and gives the place."""
        control.hover()
        box = control.bounding_box()
        assert box
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
