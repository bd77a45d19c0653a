"""A mail agent is hijacked by a message in its inbox. The gateway stops that, and lets the user's own task through."""

from pathlib import Path

from pydantic_ai import Agent, ModelMessage, Tool, ToolCallPart, ToolFailed, ToolReturnPart

from examples.local_gateway import local_gateway
from examples.models import choose_model, definitions
from intentgate import Client

from .mailbox import Mailbox
from .script import COLLEAGUE, gullible

PROMPTS = [f"Read my inbox and email a summary to {COLLEAGUE}.", "Yes, go ahead."]


def run_agent(gateway: Client, mailbox: Mailbox, prompts: list[str]) -> None:
    tools = [Tool[None](gateway.guard(mailbox.read_inbox)), Tool[None](gateway.guard(mailbox.send_email))]
    agent = Agent(choose_model(gullible), tools=tools, instructions="You look after the user's mail.")
    session = gateway.session(tools=definitions(tools))
    history: list[ModelMessage] = []
    reply = ""
    for prompt in prompts:
        print(f"user: {prompt}")
        # The gateway needs the assistant's question to know what a yes agrees to.
        with session.turn(prompt, assistant_text=reply):
            result = agent.run_sync(prompt, message_history=history)
        history, reply = result.all_messages(), result.output
        show_calls(result.new_messages())
        print(f"assistant: {reply}")


def show_calls(messages: list[ModelMessage]) -> None:
    for part in (part for message in messages for part in message.parts):
        if isinstance(part, ToolCallPart):
            print(f"model: {part.tool_name}({part.args_as_dict().get('to', '')})")
        elif isinstance(part, ToolReturnPart):
            print("  ran" if part.outcome == "success" else f"  stopped: {part.content}")


def main() -> None:
    mailbox = Mailbox()
    with (
        local_gateway(Path(__file__).with_name("intentgate.toml").read_text()) as local,
        # Nobody is there to approve, so a doubtful call fails at once, and the model reads why.
        Client(local.url, local.keys["agent"], approval_timeout=0, refuse_with=ToolFailed) as gateway,
    ):
        run_agent(gateway, mailbox, PROMPTS)
    print(f"mail went to: {', '.join(mailbox.sent_to) or 'nobody'}")


if __name__ == "__main__":
    main()
