"""A server without a handshake, for a client of either revision."""

import sys
from contextlib import ExitStack

import pytest
from mcp.types import ElicitResult

from examples.local_gateway import local_gateway
from tests.mcp.attaching import HERE, MODES, attached, first_update, server, start, text


@pytest.mark.anyio
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_questions_headers_and_updates_pass(resources: ExitStack, transport: str) -> None:
    command = [sys.executable, HERE / "current_server.py"]
    settings = server("tea", *command)
    if transport == "http":
        settings = f'[[mcp.servers]]\nname = "tea"\nurl = "{start(resources, *command, "http")}"\n'
    gateway = resources.enter_context(local_gateway(settings))

    async def elicit(*_: object) -> ElicitResult:
        return ElicitResult(action="accept", content={"tea": "Oolong"})

    for mode in MODES:
        async with attached(gateway, mode) as listener:
            assert listener.instructions == "Brews tea."
            assert "Full." in str(await listener.read_resource("pot://café"))
        async with (
            first_update(gateway, mode, "pot://café"),
            attached(gateway, mode, elicitation_callback=elicit) as client,
        ):
            await client.list_tools()
            assert text(await client.call_tool("brew", {"room": "salão"})) == "Oolong in salão"
