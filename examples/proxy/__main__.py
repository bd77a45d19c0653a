"""Runs a command with `OPENAI_BASE_URL` at a throwaway gateway, behind which a model has been hijacked."""

import os
import subprocess
import sys

from examples.local_gateway import local_gateway

from .scripted import scripted_model
from .story import NOTE, TURNS, answers


def main() -> int:
    script = answers()
    with (
        scripted_model(lambda _: script.pop(0)) as upstreams,
        local_gateway("approvals.skip_when_planned = true\nproxy.approval_wait_seconds = 0\n" + upstreams) as gateway,
    ):
        variables = {"OPENAI_BASE_URL": f"{gateway.url}/v1", "OPENAI_API_KEY": gateway.keys["agent"], "NOTE": NOTE}
        return subprocess.run([*sys.argv[1:], *TURNS], env=os.environ | variables, check=False).returncode


sys.exit(main())
