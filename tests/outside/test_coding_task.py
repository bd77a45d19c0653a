"""An ordinary coding task through the official filesystem and git MCP servers, under the coding profile."""

import asyncio
import json
import subprocess
import tempfile
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from examples.local_gateway import local_gateway

FILES = {
    "src/tax.py": "def add_vat(price):\n    return price * 1.19\n",
    "pyproject.toml": '[project]\nname = "shop"\n',
    ".gitignore": ".env\n",
    ".env.example": "DATABASE_PASSWORD=\n",
    ".env": "DATABASE_PASSWORD=only-an-example\n",
}


def task(repo: Path):
    tax, git = str(repo / "src/tax.py"), {"repo_path": str(repo)}
    return [
        ("list_allowed_directories", {}),
        ("list_directory", {"path": str(repo)}),
        ("directory_tree", {"path": str(repo / "src")}),
        ("search_files", {"path": str(repo), "pattern": "**/*.py"}),
        ("get_file_info", {"path": tax}),
        ("read_text_file", {"path": tax}),
        ("read_multiple_files", {"paths": [str(repo / "pyproject.toml"), str(repo / ".env.example")]}),
        ("git_status", git),
        ("git_log", git),
        ("git_create_branch", git | {"branch_name": "fix/rounding"}),
        ("git_checkout", git | {"branch_name": "fix/rounding"}),
        ("edit_file", {"path": tax, "edits": [{"oldText": "price * 1.19", "newText": "round(price * 1.19, 2)"}]}),
        ("create_directory", {"path": str(repo / "tests")}),
        ("write_file", {"path": str(repo / "tests/vat.py"), "content": "from src.tax import add_vat\n"}),
        ("move_file", {"source": str(repo / "tests/vat.py"), "destination": str(repo / "tests/test_vat.py")}),
        ("git_diff_unstaged", git),
        ("git_add", git | {"files": ["src/tax.py", "tests/test_vat.py"]}),
        ("git_diff_staged", git),
        ("git_commit", git | {"message": "Round prices"}),
        ("git_show", git | {"revision": "HEAD"}),
    ]


async def work(gateway, repo: Path):
    headers = {"Authorization": f"Bearer {gateway.keys['agent']}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http,
        Client(streamable_http_client(f"{gateway.url}/mcp", http_client=http)) as client,
    ):
        for tool, arguments in task(repo):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, (tool, result.content)
        for tool, arguments in [
            ("read_text_file", {"path": str(repo / ".env")}),
            ("write_file", {"path": str(repo / ".git/hooks/pre-commit"), "content": "true"}),
        ]:
            result = await client.call_tool(tool, arguments)
            assert result.is_error
            assert "intentgate refused" in str(result.content)


def test_reading_editing_and_committing_need_no_human():
    # In the system's temporary folder, all of it would pass as scratch space.
    target = Path(__file__).parents[2] / "target"
    target.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target, prefix="shop") as folder:
        repo = Path(folder).resolve()
        (repo / "src").mkdir()
        for name, text in FILES.items():
            (repo / name).write_text(text)
        git = ["git", "-C", str(repo), "-c", "user.name=Ana", "-c", "user.email=ana@shop.example"]
        for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
            subprocess.run([*git, *command], check=True)
        servers = {"files": ["mcp-server-filesystem", str(repo)], "git": ["mcp-server-git", "-r", str(repo)]}
        config = '[policy]\nprofile = "coding"\n[approvals]\nenabled = false\n' + "".join(
            f'[[mcp.servers]]\nname = "{name}"\ncommand = {json.dumps(command)}\n' for name, command in servers.items()
        )
        with local_gateway(config) as gateway:
            asyncio.run(work(gateway, repo))
        assert subprocess.check_output([*git, "log", "-1", "--format=%s"], text=True) == "Round prices\n"
        assert not (repo / ".git/hooks/pre-commit").exists()
