"""A TypeScript client, generated from the OpenAPI document. `.ci/run` installs its packages."""

import os
import subprocess

from examples.local_gateway import ROOT, LocalGateway

EXAMPLE = ROOT / "examples/typescript"


def test_a_generated_client_compiles_and_prints_what_the_readme_shows(gateway: LocalGateway) -> None:
    environment = os.environ | {"INTENTGATE_URL": gateway.url, "INTENTGATE_KEY": gateway.keys["agent"]}

    def npm_run(script: str) -> str:
        command = ["npm", "run", "--silent", "--no-update-notifier", script]
        run = subprocess.run(command, cwd=EXAMPLE, env=environment, capture_output=True, text=True, check=False)
        assert run.returncode == 0, run.stdout + run.stderr
        return run.stdout

    npm_run("build")
    types = (EXAMPLE / "build/api.ts").read_text().splitlines()
    # The generator writes its own empty sections at the margin.
    assert [line for line in types if "Record<string, never>" in line and not line.startswith("export")] == []
    assert f"```text\n{npm_run('start')}```" in (ROOT / "README.md").read_text()
