"""A home with a project in it, and a real agent that works there."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import pytest

from examples.local_gateway import ROOT
from tests.agents.programs import Program, claude_code, codex, gemini
from tests.agents.scripted_model import scripted_model

BINARY = Path(os.environ.get("INTENTGATE_BIN", ROOT / "target/release/intentgate")).resolve()


@pytest.fixture(params=[claude_code, codex, gemini])
def agent(request: pytest.FixtureRequest, resources: ExitStack) -> Program:
    # Not in /tmp, which is scratch space to the coding profile.
    home = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="home-", dir=ROOT / "target")))
    project = home / "project"
    subprocess.run(["git", "init", "--quiet", project], check=True)
    program: Program = request.param(home, project, resources.enter_context(scripted_model()))
    return program


@pytest.fixture
def attach(agent: Program, resources: ExitStack) -> Callable[..., None]:
    """Runs `intentgate attach` with these variables, and `detach` after the test."""

    def run(command: str, **variables: str) -> None:
        subprocess.run([BINARY, command, agent.name], env={"HOME": str(agent.home)} | variables, check=True)

    resources.callback(run, "detach")
    return lambda **variables: run("attach", **variables)
