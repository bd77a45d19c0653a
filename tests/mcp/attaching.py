"""Configures servers, and attaches the official Python client with only a URL and a key."""

import asyncio
import json
import subprocess
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, TextContent

from examples.local_gateway import LocalGateway

HERE = Path(__file__).parent
MODES = ["legacy", "auto"]
NO_WAIT = "[mcp]\napproval_wait_seconds = 0\n"


def server(name: str, *command: str | Path) -> str:
    words = json.dumps([str(word) for word in command])
    return f'[[mcp.servers]]\nname = "{name}"\ncommand = {words}\npass_env = ["NODE_PATH"]\n'


def start(resources: ExitStack, *command: str | Path) -> str:
    """Gives the URL that the program prints."""
    process = resources.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    resources.callback(process.terminate)
    assert process.stdout
    return process.stdout.readline().strip()


def http(gateway: LocalGateway, role: str) -> httpx2.AsyncClient:
    headers = {"Authorization": f"Bearer {gateway.keys[role]}"}
    return httpx2.AsyncClient(base_url=gateway.url, headers=headers, timeout=60, trust_env=False)


@asynccontextmanager
async def attached(gateway: LocalGateway, mode: str, **options: Any) -> AsyncIterator[Client]:
    async with (
        http(gateway, "agent") as agent,
        Client(streamable_http_client(f"{gateway.url}/mcp", http_client=agent), mode=mode, **options) as client,
    ):
        yield client


@asynccontextmanager
async def first_update(gateway: LocalGateway, mode: str, uri: str) -> AsyncIterator[None]:
    """Subscribes, and at the end waits until the resource has been updated."""
    heard: asyncio.Queue[object] = asyncio.Queue()
    async with attached(gateway, mode, message_handler=heard.put) as client, asyncio.timeout(60):
        if mode == "legacy":
            with pytest.warns(match="is removed as of"):
                await client.subscribe_resource(uri)
            yield
            while "resources/updated" not in str(update := await heard.get()):
                pass
        else:
            async with client.listen(resource_subscriptions=[uri]) as updates:
                yield
                update = await anext(aiter(updates))
    assert uri in str(update)


def text(result: CallToolResult) -> str:
    return "".join(block.text for block in result.content if isinstance(block, TextContent))
