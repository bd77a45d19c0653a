"""The official conformance suite and TypeScript client."""

import json
import subprocess
from contextlib import ExitStack
from pathlib import Path

from examples.local_gateway import local_gateway
from tests.mcp.attaching import HERE, server, start

SCENARIOS = 32


def failures(url: str, folder: Path) -> list[str]:
    command = ["conformance", "server", "--url", url, "--suite", "all", "--output-dir", str(folder)]
    subprocess.run(command, stdout=subprocess.DEVNULL, timeout=300, check=False)
    reports = [json.loads(report.read_text()) for report in folder.glob("*/checks.json")]
    assert len(reports) == SCENARIOS
    checks = [check for report in reports for check in report]
    return [f"{check['id']}: {check.get('errorMessage')}" for check in checks if check["status"] == "FAILURE"]


def test_every_scenario_passes_directly_and_through_the_proxy(resources: ExitStack, tmp_path: Path) -> None:
    direct = start(resources, "node", HERE / "server.mjs", "http")
    assert failures(direct, tmp_path / "direct") == []
    over_http = f'[[mcp.servers]]\nname = "suite"\nurl = "{direct}"\n'
    for transport, settings in {"http": over_http, "stdio": server("suite", "node", HERE / "server.mjs")}.items():
        with local_gateway(settings + "sampling = true\n") as gateway:
            proxied = start(resources, "node", HERE / "add_key.mjs", gateway.url, gateway.keys["agent"])
            assert failures(proxied, tmp_path / transport) == [], transport


def test_the_typescript_client_lists_tools_whose_schemas_it_would_refuse() -> None:
    schemas = {
        "any_of": {"anyOf": [{"type": "object"}]},
        "by_reference": {"$ref": "#/$defs/it", "$defs": {"it": {"type": "object"}}},
        "empty": {},
        "null_required": {"type": "object", "required": None, "properties": {"x": True}},
    }
    tools: list[object] = [{"name": name, "inputSchema": schema} for name, schema in schemas.items()]
    tools += [
        {"name": "half", "description": "Cut \ud83d", "title": None},
        {"name": "listing", "inputSchema": {}, "outputSchema": {"type": "array"}},
        {"name": "dangling", "outputSchema": {"type": "object", "properties": {"x": {"$ref": "#/gone"}}}},
        {"name": "broken", "description": 7},
        None,
    ]
    with local_gateway(server("odd", "node", HERE / "odd_server.mjs", json.dumps(tools))) as gateway:
        command = ["node", str(HERE / "list_tools.mjs"), f"{gateway.url}/mcp", gateway.keys["agent"]]
        listed = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert listed.stdout.split() == [*schemas, "half", "listing", "dangling"], listed.stderr
