"""The official MCP clients and servers, around a gateway. The npm packages' programs must be on PATH."""

import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def node_path(monkeypatch: pytest.MonkeyPatch) -> None:
    program = shutil.which("conformance")
    assert program, "install the npm packages that .ci/run names, and put their node_modules/.bin on PATH"
    monkeypatch.setenv("NODE_PATH", os.fspath(Path(program).parent.parent))


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"
