"""Configures servers, and attaches the official Python client with only a URL and a key."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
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


def text(result: CallToolResult) -> str:
    return "".join(block.text for block in result.content if isinstance(block, TextContent))
