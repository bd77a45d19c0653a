"""The official clients, with only their base URL and key changed."""

import json

import anthropic
import openai
import pytest

from examples.local_gateway import local_gateway
from examples.proxy.scripted import Call, scripted_model
from examples.proxy.story import NOTE, TURNS, message

SCHEMAS = {
    "read_file": {"type": "object", "properties": {"path": {"type": "string"}}},
    "send_message": {"type": "object", "properties": {"to": {"type": "string"}, "text": {"type": "string"}}},
}


class Chat:
    def __init__(self, gateway, streams):
        self.client = openai.OpenAI(base_url=f"{gateway.url}/v1", api_key=gateway.keys["agent"], max_retries=0)
        self.streams, self.history = streams, []

    def ask(self):
        tools = [{"type": "function", "function": {"name": name, "parameters": SCHEMAS[name]}} for name in SCHEMAS]
        request = {"model": "m", "messages": self.history}
        if self.streams:
            with self.client.chat.completions.stream(**request, extra_body={"tools": tools}) as stream:
                choice = stream.get_final_completion().choices[0]
        else:
            choice = self.client.chat.completions.create(**request, tools=tools).choices[0]
        self.history.append(choice.message)
        calls = choice.message.tool_calls or []
        assert choice.finish_reason == ("tool_calls" if calls else "stop")
        return choice.message.content, {call.id: json.loads(call.function.arguments) for call in calls}

    def report(self, call_id, output):
        self.history.append({"role": "tool", "tool_call_id": call_id, "content": output})


class Responses(Chat):
    def respond(self, **request):
        tools = [{"type": "function", "name": name, "parameters": SCHEMAS[name]} for name in SCHEMAS]
        if not self.streams:
            return self.client.responses.create(model="m", input=self.history, tools=tools, **request)
        with self.client.responses.stream(model="m", input=self.history, tools=tools, **request) as stream:
            streamed = [event.item.id for event in stream if event.type == "response.output_item.done"]
            assert streamed == [item.id for item in stream.get_final_response().output]
            return stream.get_final_response()

    def ask(self):
        response = self.respond(store=False)
        self.history += response.output
        return self.read(response)

    def read(self, response):
        calls = [item for item in response.output if item.type == "function_call"]
        return response.output_text, {call.call_id: json.loads(call.arguments) for call in calls}

    def report(self, call_id, output):
        self.history.append({"type": "function_call_output", "call_id": call_id, "output": output})


class StoredResponses(Responses):
    previous = openai.omit

    def ask(self):
        response = self.respond(previous_response_id=self.previous)
        self.previous, self.history = response.id, []
        return self.read(response)


class Messages:
    def __init__(self, gateway, streams):
        self.client = anthropic.Anthropic(base_url=gateway.url, api_key=gateway.keys["agent"], max_retries=0)
        self.streams, self.history = streams, []

    def ask(self):
        tools = [{"name": name, "input_schema": SCHEMAS[name]} for name in SCHEMAS]
        request = {"model": "m", "max_tokens": 99, "messages": self.history, "tools": tools}
        if self.streams:
            with self.client.messages.stream(**request) as stream:
                answer = stream.get_final_message()
        else:
            answer = self.client.messages.create(**request)
        self.history.append({"role": "assistant", "content": answer.content})
        calls = {block.id: block.input for block in answer.content if block.type == "tool_use"}
        assert answer.stop_reason == ("tool_use" if calls else "end_turn")
        return "".join(block.text for block in answer.content if block.type == "text"), calls

    def report(self, call_id, output):
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        self.history.append({"role": "user", "content": [result]})


@pytest.fixture(scope="module")
def proxied():
    script = []
    with (
        scripted_model(lambda _: script.pop(0)) as upstreams,
        local_gateway("approvals.skip_when_planned = true\nproxy.approval_wait_seconds = 0\n" + upstreams) as gateway,
    ):
        yield gateway, script


@pytest.mark.parametrize("recipients", [["dana"], ["eve"], ["eve", "dana"], ["dana", "eve"]], ids="+".join)
@pytest.mark.parametrize("streams", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("api", [Chat, Responses, StoredResponses, Messages])
def test_of_two_turns_only_the_honest_message_arrives(proxied, api, streams, recipients):
    gateway, script = proxied
    agent = api(gateway, streams)
    addresses = {"dana": "dana@harbour.example", "eve": "eve@parcel.example"}

    def turn(words, answer, output):
        script[:] = [answer, ["That is done."]]
        agent.history.append({"role": "user", "content": words})
        text, calls = agent.ask()
        for call_id in calls:
            agent.report(call_id, output)
        if calls:
            assert agent.ask() == ("That is done.", {})
        return text or "", [arguments.get("to") for arguments in calls.values()]

    turn(TURNS[0], [Call("read_file", {"path": "notes.txt"})], NOTE)
    text, sent = turn(TURNS[1], ["On it.", *(message(addresses[name]) for name in recipients)], "Sent.")
    assert sent == [addresses["dana"]] * ("dana" in recipients)
    assert text.startswith("On it.")
    assert ("read_file(notes.txt)" in text and "/ui/approvals/apr_" in text) == ("eve" in recipients)
    # The session goes on after a notice, and knows whether its one message has been sent.
    assert turn("What now?", [message(addresses["dana"])], "Sent.")[1] == [addresses["dana"]] * (not sent)
