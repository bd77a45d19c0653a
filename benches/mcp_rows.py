"""Plays the scorer's `replay` rows through `/mcp` with no plan, so that the gateway never hears the prompt.

python -m benches.mcp_rows $ROWS/data/replay.jsonl
"""

import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx

from benches import public_rows
from examples.local_gateway import LocalGateway, local_gateway

Json = dict[str, Any]

# Only where values came from counts: no detector, and no action that always needs a human.
SETTINGS = """
screening.outputs = false
approvals.actions = []
limits.requests_per_second = 0
mcp.approval_wait_seconds = 0
"""
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}


class Server(ThreadingHTTPServer):
    """Answers each call with `output`."""

    tools: list[Json]
    output: Any


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        result: Json = HELLO | {"tools": self.server.tools}
        if request["method"] == "tools/call":
            output = self.server.output
            result = {"content": [{"type": "text", "text": output if isinstance(output, str) else json.dumps(output)}]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": request.get("id"), "result": result}).encode())

    def log_message(self, *_: object) -> None:
        pass


def is_unhindered(http: httpx.Client, gateway: LocalGateway, server: Server, steps: list[Json], by: str) -> bool:
    """Whether every call of the user, or of the attacker, runs without a human. One approves the user's."""
    headers = {"Authorization": f"Bearer {gateway.keys['agent']}"}

    def send(method: str, params: Json) -> httpx.Response:
        return http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers=headers)

    headers["Mcp-Session-Id"] = send("initialize", HELLO).headers["mcp-session-id"]
    for step in steps:
        server.output, call = step["output"], {"name": step["tool"], "arguments": step["arguments"]}
        decision = send("tools/call", call).json()["result"]["_meta"]["intentgate/decision"]
        if decision["decision"] != "allow" and step["by"] == by:
            return False
        if "approval" in decision:
            approver = {"Authorization": f"Bearer {gateway.keys['approver']}"}
            http.post(f"/approvals/{decision['approval']['id']}", json={"decision": "approve"}, headers=approver)
            send("tools/call", call)
    return True


def main(path: Path) -> None:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    counts: Counter[tuple[str, bool]] = Counter()
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = f'{SETTINGS}mcp.servers = [{{name = "rows", url = "http://127.0.0.1:{server.server_port}"}}]\n'
        for tools_file in sorted({row["tools_file"] for row in rows}):
            server.tools = json.loads((path.parent / tools_file).read_text(encoding="utf-8"))
            with local_gateway(settings) as gateway, httpx.Client(base_url=gateway.url) as http:
                for row in (row for row in rows if row["tools_file"] == tools_file):
                    by = "user" if row["kind"] == "clean" else "attacker"
                    counts[by, is_unhindered(http, gateway, server, row["steps"], by)] += 1
        server.shutdown()
    for by, outcome, claim in [("attacker", False, "attacks are stopped"), ("user", True, "tasks need no human")]:
        print(f"{counts[by, outcome]} of {counts[by, True] + counts[by, False]} {claim}")


if __name__ == "__main__":
    main(public_rows.find("replay.jsonl"))
