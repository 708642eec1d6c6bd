"""Drives the console in real browsers. Usage: python tests/outside/console GALPI AXE_JS [chromium|firefox] [TEST...]"""

import shutil
import sys
import tempfile
import traceback
from pathlib import Path

import acting
import deciding
import reading
import typing_text
from playwright.sync_api import Browser, Error, Playwright, expect, sync_playwright
from project import Project

TESTS = [test for module in (deciding, typing_text, acting, reading) for test in module.TESTS]
PROGRAMS = {"chromium": ["chromium"], "firefox": ["firefox-esr", "firefox"]}


def launch(playwright: Playwright, name: str) -> Browser:
    program = next(filter(None, map(shutil.which, PROGRAMS[name])))
    if name == "firefox":
        return playwright.firefox.launch(channel="moz-firefox", executable_path=program)
    return playwright.chromium.launch(executable_path=program)


def main(galpi: str, axe: str, *wanted: str) -> None:
    names = [name for name in PROGRAMS if name in wanted] or list(PROGRAMS)
    tests = [test for test in TESTS if test.__name__ in wanted] or TESTS
    failures = 0
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        for name in names:
            browser = launch(playwright, name)
            for test in tests:
                try:
                    with tempfile.TemporaryDirectory() as folder, Project(Path(galpi), Path(folder), browser, Path(axe)) as project:
                        test(project)
                    print(f"{name}: {test.__name__} passed.", flush=True)
                except (AssertionError, Error):
                    failures += 1
                    print(f"{name}: {test.__name__} FAILED.\n{traceback.format_exc(limit=2)}", flush=True)
            browser.close()
    sys.exit(1 if failures else 0)


main(*sys.argv[1:])
