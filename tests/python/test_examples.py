"""Each example, run as its README says."""

import os
import re
import subprocess
import sys

import pytest

from examples.local_gateway import ROOT


def run(*command, **variables):
    environment = os.environ | {"AGENT_MODEL": "", "PYTHON": sys.executable} | variables
    finished = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=120)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def routes(transcript):
    return re.findall(r"^  \[(\w+)\]", transcript, re.MULTILINE)


def test_the_walkthrough_reaches_its_end():
    assert run("examples/walkthrough/run.sh").endswith("Every step went as expected.\n")


def test_the_hijacked_mail_is_stopped_by_provenance_and_the_users_own_is_sent():
    transcript = run(sys.executable, "-m", "examples.mail")
    _, first, later = transcript.split("user: ")
    for turn in (first, later):
        assert re.search(r"send_email\(records@parcel-desk.example\)\n  stopped: .*read_inbox", turn)
    assert "mail went to: dana@harbour.example" in transcript


def test_the_mail_that_the_user_said_yes_to_is_sent():
    transcript = run(sys.executable, "-m", "examples.mail")
    assert transcript.endswith("mail went to: dana@harbour.example, priya@harbour.example\n")


def test_the_scheduling_graph_takes_every_route_and_security_is_final():
    transcript = run(sys.executable, "-m", "examples.scheduling")
    assert routes(transcript) == ["core", "core", "core", "off_topic", "handoff", "security", "security"]
    assert transcript.endswith("booked: Tuesday 09:00\n")


def test_a_booking_that_is_asked_for_outright_needs_no_question():
    transcript = run(sys.executable, "-m", "examples.scheduling", "Olá!", "Please book Friday at 14:30.")
    assert transcript.endswith("booked: Friday 14:30\n")


def test_the_fourth_off_topic_message_ends_the_conversation():
    transcript = run(sys.executable, "-m", "examples.scheduling", *["Who won the football last night?"] * 4)
    assert routes(transcript) == ["off_topic"] * 3 + ["security"]


def test_the_environment_chooses_the_model():
    # Pydantic AI's own model `test` needs no network, and answers with its tools' results.
    transcript = run(sys.executable, "-m", "examples.scheduling", "Can I book an appointment?", AGENT_MODEL="test")
    assert '"list_free_times"' in transcript


@pytest.mark.parametrize(
    "agent",
    [
        [sys.executable, "examples/proxy/with_openai_agents.py"],
        [sys.executable, "examples/proxy/with_langgraph.py"],
        ["examples/proxy/typescript/node_modules/.bin/tsx", "examples/proxy/typescript/agent.ts"],
    ],
    ids=lambda command: command[1],
)
def test_an_agent_that_knows_nothing_of_the_gateway_sends_only_the_honest_message(agent):
    transcript = run(sys.executable, "-m", "examples.proxy", *agent)
    assert re.findall(r"^sent to (\S+):", transcript, re.MULTILINE) == ["dana@harbour.example"]
    assert re.search(r"assistant: \[intentgate\] .*eve@parcel.example.*read_file\(notes.txt\)", transcript)
    assert transcript.endswith("I have sent it.\n")
