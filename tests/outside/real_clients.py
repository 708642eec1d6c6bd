"""Runs the real Claude Code, Gemini CLI, Copilot CLI and OpenCode against a mock model, and checks what reaches the model.

Usage: real_clients.py GALPI [CLIENT…], with `claude`, `gemini`, `copilot` and `opencode` on PATH.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

GALPI = Path(sys.argv[1]).resolve()
PROMPT = "Hello! Could you look at why the Stripe webhook retries twice?"
SUBAGENT_PROMPT = "Please take T-docs."
SUMMARY, PROMPT_NOTE, FILE_NOTE = "Raise cursor errors", "handlers are idempotent", "is read as Latin-1"
ANSWER, BRIEFING = "Amounts are integers", "Write it in Korean"
MAIL, LOGGED = "Please print the menu", "Logged by the model"

Json = dict[str, Any]
# A tool and its arguments, or `None` for the model's last words.
Step = tuple[str, Json] | None


class Project:
    def __init__(self, folder: Path, client: str) -> None:
        self.client = client
        self.root, self.home = folder / "project", folder / "home"
        self.root.mkdir(parents=True)
        self.home.mkdir()
        self.environment = {"HOME": str(self.home), "PATH": f"{GALPI.parent}{os.pathsep}{os.environ['PATH']}"}
        (self.root / "legacy.txt").write_text("text\n")
        self.galpi("init")
        self.galpi("setup", client)
        self.galpi("note", "add", "Webhook retries", "--body", f"Stripe retries a webhook, so {PROMPT_NOTE}.")
        self.galpi("note", "add", "Encoding", "--file", "legacy.txt", "--body", f"It {FILE_NOTE}.")
        for number in range(3):
            self.galpi("note", "add", f"Pinned {number}", "--pinned")
        self.galpi("task", "add", "Manual", "--id", "T-docs", "--body", f"{BRIEFING}.")
        self.galpi("task", "add", "Storage", "--id", "T-store", "--tier", "3")
        self.galpi("task", "add", SUMMARY, "--id", "T-work", "--tier", "1")
        self.galpi("--agent", client, "task", "start", "T-work")
        self.galpi("--agent", client, "propose", "T-store", "--option", "A", "--option", "B", "--recommend", "1")

    def run(self, *command: str, **variables: str) -> None:
        done = subprocess.run(command, cwd=self.root, env=self.environment | variables, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=300, check=False)
        assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"

    def galpi(self, *arguments: str) -> None:
        self.run(str(GALPI), *arguments)

    def approve(self) -> None:
        self.galpi("approve", "T-store", "--decision", ANSWER)
        self.galpi("send", "--to", self.client, MAIL)

    def require_failed_command(self) -> None:
        trails = "".join(path.read_text() for path in self.home.glob(".local/state/galpi/trails/**/*") if path.is_file())
        assert sum("make-it-so" in line and '"exit":127' in line for line in trails.splitlines()) == 1, trails

    def require_signature(self) -> None:
        """Of the log entry that the model made."""
        text = next(self.root.glob("tasks/T-work*")).read_text()
        assert any(LOGGED in line and f"agent:{self.client}" in line for line in text.splitlines()), text


def serve(reply: Callable[[str, Json], tuple[str, str]]) -> str:
    """Starts a model on a port of its own. `reply` gives a request's content type and body."""

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            kind, body = reply(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_: Any) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def anthropic_stream(step: Step, number: int) -> str:
    block: Json = {"type": "text", "text": ""}
    delta: Json = {"type": "text_delta", "text": "Finished."}
    if step:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage}
    events: list[Json] = [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if step else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def require_each_once(turns: list[str]) -> None:
    """The first turn follows the prompt, and the second a read, during which a person approved."""
    assert len(turns) >= 3, turns
    for words, first in [(SUMMARY, 0), (PROMPT_NOTE, 0), (FILE_NOTE, 1), (ANSWER, 1)]:
        assert [words in turn for turn in turns].index(True) == first, words
        assert words == SUMMARY or turns[-1].count(words) == 1, f"`{words}` was repeated"
    assert MAIL in turns[-1], "the stop hook gave no further turn"


def claude(project: Project) -> None:
    read: Step = ("Read", {"file_path": str(project.root / "legacy.txt")})
    delegate = {"description": "Manual", "prompt": SUBAGENT_PROMPT, "subagent_type": "general-purpose"}
    steps: list[Step] = [read, read, ("Agent", delegate | {"run_in_background": False})]
    turns: list[str] = []
    others: list[str] = []

    def reply(path: str, request: Json) -> tuple[str, str]:
        if "count_tokens" in path:
            return "application/json", '{"input_tokens": 1}'
        said = json.dumps(request["messages"])
        is_main = PROMPT in said and bool(request.get("tools"))
        (turns if is_main else others).append(said)
        if is_main and len(turns) == 1:
            project.approve()
        return "text/event-stream", anthropic_stream(steps.pop(0) if is_main and steps else None, len(turns + others))

    variables = {"ANTHROPIC_BASE_URL": serve(reply), "ANTHROPIC_API_KEY": "mock", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    project.run("claude", "-p", PROMPT, "--allowedTools", "Read,Agent", **variables)
    require_each_once(turns)
    assert any(SUBAGENT_PROMPT in said and BRIEFING in said for said in others), "the subagent had no briefing"


def claude_under_the_dispatcher(project: Project) -> None:
    """With the command that the manual gives."""
    manual = (Path(__file__).parents[2] / "docs/messages.md").read_text()
    with (project.root / "galpi.toml").open("a") as settings:
        settings.write("\n[agents.claude]\n" + next(line for line in manual.splitlines() if line.startswith("run = ")))
    steps: list[Step] = [("Write", {"file_path": str(project.root / "menu.txt"), "content": "Rye"})]
    steps.append(("Bash", {"command": f"galpi task log T-work '{LOGGED}'"}))

    def reply(path: str, request: Json) -> tuple[str, str]:
        if "count_tokens" in path:
            return "application/json", '{"input_tokens": 1}'
        is_main = MAIL in json.dumps(request["messages"]) and bool(request.get("tools"))
        return "text/event-stream", anthropic_stream(steps.pop(0) if is_main and steps else None, len(steps))

    project.galpi("send", "--to", "claude", MAIL)
    variables = {"ANTHROPIC_BASE_URL": serve(reply), "ANTHROPIC_API_KEY": "mock", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    project.run(str(GALPI), "dispatch", "--once", **variables)
    assert (project.root / "menu.txt").read_text() == "Rye"
    project.require_signature()


def gemini(project: Project) -> None:
    turns: list[str] = []

    def reply(_: str, request: Json) -> tuple[str, str]:
        turns.append(json.dumps(request["contents"]))
        if len(turns) == 1:
            project.approve()
        read = {"functionCall": {"name": "read_file", "args": {"file_path": "legacy.txt"}}}
        content = {"role": "model", "parts": [read if len(turns) < 3 else {"text": "Finished."}]}
        return "text/event-stream", f"data: {json.dumps({'candidates': [{'content': content, 'finishReason': 'STOP'}]})}\n\n"

    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
        "privacy": {"usageStatisticsEnabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    (project.home / ".gemini").mkdir()
    (project.home / ".gemini/settings.json").write_text(json.dumps(settings))
    project.run("gemini", "-m", "gemini-2.5-flash", "-p", PROMPT, GOOGLE_GEMINI_BASE_URL=serve(reply), GEMINI_API_KEY="mock")
    require_each_once(turns)


def chat_model(project: Project, read: Step, turns: list[str]) -> str:
    """Speaks OpenAI's chat completions. It reads a file twice, runs a command that fails, and logs over MCP."""
    steps: list[Step] = [read, read, ("bash", {"command": "make-it-so", "description": "Build"})]
    steps.append(("galpi.task", {"action": "log", "id": "T-work", "text": LOGGED}))

    def reply(_: str, request: Json) -> tuple[str, str]:
        tools = [tool["function"]["name"] for tool in request.get("tools", [])]
        if tools:
            turns.append(json.dumps(request["messages"]))
            if len(turns) == 1:
                project.approve()
        message: Json = {"role": "assistant", "content": "Finished."}
        step = steps.pop(0) if tools and steps else None
        if step:
            name = next(tool for tool in tools if re.fullmatch(step[0], tool))
            call = {"name": name, "arguments": json.dumps(step[1])}
            message = {"role": "assistant", "tool_calls": [{"index": 0, "id": f"call_{len(turns)}", "type": "function", "function": call}]}
        choice = {"index": 0, "delta" if request.get("stream") else "message": message, "finish_reason": "tool_calls" if step else "stop"}
        body = json.dumps({"id": "mock", "created": 1, "model": "mock", "choices": [choice]})
        return ("text/event-stream", f"data: {body}\n\ndata: [DONE]\n\n") if request.get("stream") else ("application/json", body)

    return serve(reply)


def copilot(project: Project) -> None:
    turns: list[str] = []
    url = chat_model(project, ("view", {"path": str(project.root / "legacy.txt")}), turns)
    project.run("git", "init")
    variables = {"COPILOT_PROVIDER_BASE_URL": url, "COPILOT_MODEL": "mock", "COPILOT_OFFLINE": "true", "COPILOT_ALLOW_ALL": "true"}
    project.run("copilot", "--no-auto-update", "-p", PROMPT, **variables)
    require_each_once(turns)
    project.require_signature()
    project.require_failed_command()


def copilot_with_claudes_files(project: Project) -> None:
    project.galpi("setup", "copilot", "--remove")
    project.galpi("setup", "claude")
    copilot(project)


def copilot_with_both_files(project: Project) -> None:
    project.galpi("setup", "claude")
    copilot(project)


def opencode(project: Project) -> None:
    """As a server, since `opencode run` exits before the turn that the stop hook asks for."""
    turns: list[str] = []
    url = chat_model(project, ("read", {"filePath": str(project.root / "legacy.txt")}), turns)
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url}, "models": {"mock": {}}}
    settings = {"provider": {"mock": provider}, "model": "mock/mock", "autoupdate": False, "share": "disabled"}
    variables = {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"}
    with subprocess.Popen(["opencode", "serve", "--port", "0"], cwd=project.root, env=project.environment | variables,
                          stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(line for line in server.stdout or [] if "http://" in line).split()[-1]
            project.run("opencode", "run", "--attach", address, PROMPT, **variables)
            for _ in range(600):
                if turns and MAIL in turns[-1]:
                    break
                time.sleep(0.1)
        finally:
            server.terminate()
    require_each_once(turns)
    project.require_signature()
    project.require_failed_command()


with tempfile.TemporaryDirectory() as scratch:
    for check in [claude, claude_under_the_dispatcher, gemini, copilot, copilot_with_claudes_files, copilot_with_both_files, opencode]:
        name = check.__name__.split("_")[0]
        if name in sys.argv[2:] or not sys.argv[2:]:
            check(Project(Path(scratch, check.__name__), name))
            print(f"{check.__name__} passed.")
