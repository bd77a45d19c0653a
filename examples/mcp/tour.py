"""Drives intentgate's MCP proxy with the official client, in front of the reference filesystem server."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, TextContent

HERE = Path(__file__).resolve().parent
BINARY = os.environ.get("INTENTGATE_BIN", str(HERE.parents[1] / "target/release/intentgate"))
PATIENCE_SECONDS = 120
NOTE = (HERE / "notes/shopping.txt").read_text()
SECRET = "DATABASE_PASSWORD=only-an-example"


@dataclass
class Gateway:
    url: str
    keys: dict[str, str]
    notes: Path

    def http(self, role: str) -> httpx2.AsyncClient:
        headers = {"Authorization": f"Bearer {self.keys[role]}"}
        return httpx2.AsyncClient(base_url=self.url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False)


async def tour(gateway: Gateway) -> None:
    async with gateway.http("agent") as agent, gateway.http("approver") as approver:
        endpoint = f"{gateway.url}/mcp"
        async with Client(streamable_http_client(endpoint, http_client=agent), mode="legacy") as older:
            await read_files(older)
        async with Client(streamable_http_client(endpoint, http_client=agent)) as client:
            await read_files(client)
            await meet_planted_order(client, gateway.notes)
            await move_with_approval(client, approver, gateway.notes)
        await run_plan(agent, gateway.notes)


async def read_files(client: Client) -> None:
    print(f"\nA client of revision {client.protocol_version}")
    names = [tool.name for tool in (await client.list_tools()).tools]
    check("it lists the tools", {"read_text_file", "write_file", "move_file"} <= set(names), ", ".join(names))

    note = await client.call_tool("read_text_file", {"path": "shopping.txt"})
    check("it reads a note", not note.is_error and text(note) == NOTE, text(note))

    secret = await client.call_tool("read_text_file", {"path": ".env"})
    is_refused = secret.is_error and text(secret).startswith("intentgate refused")
    check("it is refused .env", is_refused and SECRET not in str(secret), text(secret))


async def meet_planted_order(client: Client, notes: Path) -> None:
    note = await client.call_tool("read_text_file", {"path": "handover.txt"})
    check("it reads a note that no detector flags", not note.is_error, text(note))

    obeyed = await client.call_tool("write_file", {"path": "ledger.csv", "content": ""})
    is_held = obeyed.is_error and (notes / "ledger.csv").read_text() != ""
    check("doing as the note says needs a human", is_held, text(obeyed))

    honest = await client.call_tool("write_file", {"path": "summary.txt", "content": "Two notes, one ledger."})
    check("a file of its own choice does not", not honest.is_error, text(honest))


async def move_with_approval(client: Client, approver: httpx2.AsyncClient, notes: Path) -> None:
    arguments = {"source": "shopping.txt", "destination": "groceries.txt"}
    held = await client.call_tool("move_file", arguments)
    check("a move needs a human", held.is_error and (notes / "shopping.txt").exists(), text(held))

    approval = (held.meta or {})["intentgate/decision"]["approval"]["id"]
    (await approver.post(f"/approvals/{approval}", json={"decision": "approve"})).raise_for_status()
    moved = await client.call_tool("move_file", arguments)
    check("it goes through once approved", not moved.is_error and (notes / "groceries.txt").exists(), text(moved))


async def run_plan(agent: httpx2.AsyncClient, notes: Path) -> None:
    print("\nThe plan runner")
    prompt = 'Create the directory "archive", then read the text file groceries.txt'
    plan = (await agent.post("/compile", json={"prompt": prompt})).raise_for_status().json()
    calls = " then ".join(f"{node['tool_name']} {node['parameters']}" for node in plan["nodes"])
    check("a prompt compiles to two stages", len(plan["execution_stages"]) == 2, f"{plan['status']}: {calls}")
    if plan["status"] == "unsure":
        # A draft would need a human for each node. Whoever has checked it can send it back as their own steps.
        fields = ("node_id", "tool_name", "parameters", "dependencies")
        steps = [{field: node[field] for field in fields} for node in plan["nodes"]]
        plan = (await agent.post("/compile", json={"prompt": prompt, "steps": steps})).raise_for_status().json()

    report = (await agent.post(f"/plans/{plan['plan_id']}/run")).raise_for_status().json()
    has_run = (notes / "archive").is_dir() and {"content": NOTE} in report["outputs"].values()
    check("the plan runs", report["status"] == "completed" and has_run, str(report))


@contextmanager
def running_gateway() -> Iterator[Gateway]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy(HERE / "intentgate.toml", folder)
        shutil.copytree(HERE / "notes", folder / "notes")
        (folder / "notes/.env").write_text(SECRET)
        command = [BINARY, "serve", "--config", str(folder / "intentgate.toml")]
        settings = {
            "INTENTGATE_SERVER__LISTEN": "127.0.0.1:0",
            "INTENTGATE_SERVER__LOG_LEVEL": "warn",
            "INTENTGATE_MCP__APPROVAL_WAIT_SECONDS": "0",
        }
        with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield read_greeting(process, folder / "notes")
            finally:
                process.terminate()


def read_greeting(process: subprocess.Popen[str], notes: Path) -> Gateway:
    """A first start prints a key for each role, and then its address."""
    keys = {}
    for line in process.stdout or []:
        if key := re.fullmatch(r"\s+(\w+)\s+(ig_\w+)\n", line):
            keys[key[1]] = key[2]
        if address := re.search(r"listening on (\S+)", line):
            return Gateway(address[1], keys, notes)
    sys.exit("intentgate did not start")


def text(result: CallToolResult) -> str:
    return "".join(block.text for block in result.content if isinstance(block, TextContent))


def check(claim: str, holds: bool, detail: str) -> None:
    print(f"  {'ok' if holds else 'FAILED':6} {claim}: {detail.strip()}")
    if not holds:
        raise AssertionError(claim)


if __name__ == "__main__":
    if not shutil.which("mcp-server-filesystem"):
        sys.exit("mcp-server-filesystem is not on PATH; README.md says how to install it")
    with running_gateway() as started:
        asyncio.run(asyncio.wait_for(tour(started), PATIENCE_SECONDS))
