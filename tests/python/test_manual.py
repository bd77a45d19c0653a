"""The examples of docs/integrating.md, run as they stand. Its verifier is run in test_verify.py."""

import json
import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("decision", ["approve", "deny"])
@pytest.mark.parametrize(
    ("interpreter", "marker", "success"),
    [(sys.executable, "@gateway.guard", "sent to dana"), ("bash", "api()", '"flagged":false')],
    ids=["python", "curl"],
)
def test_the_loop_sends_the_mail_only_if_a_human_approves(
    gateway, approver, background, manual_block, interpreter, marker, success, decision
):
    environment = os.environ | {"INTENTGATE_URL": gateway.url, "INTENTGATE_KEY": gateway.keys["agent"]}
    command = [interpreter, "-c", manual_block(marker)]
    run = background.submit(subprocess.run, command, env=environment, capture_output=True, text=True, timeout=60)
    approver.decide(decision)
    assert (success in run.result().stdout) == (decision == "approve"), run.result().stderr


def test_the_strict_plan_allows_only_the_copy(client, manual_block):
    plan_id = client.compile(**json.loads(manual_block('"steps"')))["plan_id"]
    read = client.audit("read_file", {"path": "notes.txt"}, plan_id=plan_id)
    client.report(plan_id, read["audit_id"], "Buy oat milk.")
    for content, decision in [("Something else.", "deny"), ("Buy oat milk.", "allow")]:
        write = client.audit("write_file", {"path": "backup.txt", "content": content}, plan_id=plan_id)
        assert write["decision"] == decision
