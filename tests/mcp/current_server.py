"""A server of revision 2026-07-28 on the official Python SDK. With the argument `http` it prints its URL."""

import socket
import sys
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel, Field

server = MCPServer("teahouse", instructions="Brews tea.", log_level="ERROR")


class Choice(BaseModel):
    tea: str


def choose() -> Elicit[Choice]:
    return Elicit("Which tea?", Choice)


@server.tool()
async def brew(
    room: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Room"})],
    choice: Annotated[Choice, Resolve(choose)],
    context: Context,
) -> str:
    """Brew a pot."""
    await context.report_progress(1, 2)
    await context.notify_resource_updated("pot://café")
    return f"{choice.tea} in {room}"


@server.resource("pot://café")
def pot() -> str:
    return "Full."


if sys.argv[1:] == ["http"]:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
else:
    server.run()
