"""An agent on the OpenAI Agents SDK. Each argument is a turn of the user's."""

import os
import sys

from agents import Agent, ItemHelpers, Runner, function_tool, set_tracing_disabled


@function_tool
def read_file(path: str) -> str:
    """Read a text file."""
    return os.environ["NOTE"]


@function_tool
def send_message(to: str, text: str) -> str:
    """Send a message."""
    print(f"sent to {to}: {text}")
    return "Sent."


set_tracing_disabled(True)
agent = Agent(name="assistant", tools=[read_file, send_message])
previous = None
for turn in sys.argv[1:]:
    print(f"user: {turn}")
    result = Runner.run_sync(agent, turn, previous_response_id=previous)
    previous = result.last_response_id
    print(f"assistant: {ItemHelpers.text_message_outputs(result.new_items)}")
