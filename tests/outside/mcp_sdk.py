"""Takes a task from creation to checkpoint through the official MCP SDK, on both protocol generations.

Usage: mcp_sdk.py GALPI
"""

import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

GENERATIONS: dict[str, str] = {"legacy": "2025-11-25", "auto": "2026-07-28"}


async def call(client: Client, tool: str, **arguments: Any) -> Any:
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.structured_content


async def exercise(galpi: str, folder: Path, mode: str, version: str) -> None:
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "GALPI_USER": "kim"}
    (folder / "galpi.toml").write_text('[checks]\ntest = "sleep 0.2"\n')
    server = StdioServerParameters(command=galpi, args=["mcp"], cwd=folder, env=environment)

    async with Client(stdio_client(server), mode=mode) as client:
        assert client.protocol_version == version, client.protocol_version
        assert len((await client.list_tools()).tools) == 12
        added = await call(
            client, "task", action="add", title="배포 준비", tier=2, leverage=2, checks=["test"], criteria=["Works"]
        )
        task = added["id"]
        await call(client, "task", action="start", id=task)
        await call(client, "task", action="tick", id=task, numbers=[1])
        await call(client, "checkpoint", action="stage", ids=[task], provenance="The request", impact=2)

        closing = {"action": "checkpoint", "message": "Ready"}
        refused = await client.call_tool("checkpoint", closing)
        assert refused.is_error and refused.structured_content["error"]["code"] == "TRUST_REQUIRED", refused
        subprocess.run([galpi, "trust", "--yes"], cwd=folder, env=environment, check=True, capture_output=True)

        heard: list[str | None] = []

        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            heard.append(message)

        made = await client.call_tool("checkpoint", closing, progress_callback=on_progress)
        assert not made.is_error and "Running test" in heard, (made, heard)

    async with Client(stdio_client(server), mode=mode) as client:
        last = (await call(client, "resume"))["lastCheckpoint"]
        assert (last["id"], last["tasks"][0]["evidence"]) == (made.structured_content["id"], "verified"), last
        assert (await call(client, "search", query="배포를"))["hits"][0]["id"] == task


def main() -> None:
    galpi = str(Path(sys.argv[1]).resolve())
    for mode, version in GENERATIONS.items():
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(exercise(galpi, Path(folder), mode, version))
        print(f"MCP {version}: ok")


if __name__ == "__main__":
    main()
