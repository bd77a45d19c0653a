"""Guarded tools inside agent frameworks, tasks and threads."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from langchain_core.tools import ToolException
from langchain_core.tools import tool as langchain_tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel
from pydantic_ai import Agent, ModelResponse, ModelRetry, RunContext, TextPart, Tool, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.test import TestModel
from typing_extensions import TypedDict

from intentgate import AsyncClient, Client, LostPlanError, RefusedError, carry_plan, use_plan

pytestmark = pytest.mark.config("[policy]\nrequire_plan = true")

PATHS = [f"note-{number}.txt" for number in range(8)]


def read_file(path: str) -> str:
    """Read a file.

    Args:
        path: Where it is.
    """
    return f"text of {path}"


def only_reading(client, path):
    step = {"node_id": "read", "tool_name": "read_file", "parameters": {"path": path}}
    return client.compile(f"Read {path}", steps=[step], strict=True)


def test_frameworks_read_the_same_definition_from_a_guarded_tool(client):
    guarded = client.guard(read_file)
    assert Tool(guarded).tool_def == Tool(read_file).tool_def
    assert convert_to_openai_tool(langchain_tool(guarded)) == convert_to_openai_tool(langchain_tool(read_file))


def test_pydantic_ai_passes_its_context_and_the_plan_to_a_blocking_tool(client):
    agent = Agent(TestModel(), deps_type=str)

    @agent.tool
    @client.guard(ignore=["ctx"])
    def get_time(ctx: RunContext[str]) -> str:
        return f"noon in {ctx.deps}"

    tools, steps = [{"name": "get_time", "inputSchema": {}}], [{"node_id": "now", "tool_name": "get_time"}]
    with use_plan(client.compile("What time is it?", tools=tools, steps=steps, strict=True)):
        assert "noon in Recife" in asyncio.run(agent.run("What time is it?", deps="Recife")).output


def test_langchain_shows_a_refusal_to_the_model(gateway):
    with Client(gateway.url, gateway.keys["agent"], refuse_with=ToolException) as client:
        tool = langchain_tool(client.guard(read_file))
        tool.handle_tool_error = True
        with use_plan(only_reading(client, "a.txt")):
            assert tool.batch([{"path": "a.txt"}, {"path": "a.txt"}]) == ["text of a.txt"] * 2
            assert tool.invoke({"path": "b.txt"}).startswith("read_file was denied")


def test_concurrent_tasks_keep_their_own_plans(gateway):
    async def run_all():
        all_set = asyncio.Barrier(len(PATHS))
        async with AsyncClient(gateway.url, gateway.keys["agent"]) as client:

            @client.guard(name="read_file")
            async def read(path):
                return read_file(path)

            async def run(path):
                with use_plan(await only_reading(client, path)):
                    await all_set.wait()
                    return await read(path)

            return await asyncio.gather(*map(run, PATHS))

    assert asyncio.run(run_all()) == list(map(read_file, PATHS))


def test_concurrent_threads_keep_their_own_plans(client):
    all_set, read = threading.Barrier(len(PATHS), timeout=20), client.guard(read_file)

    def run(path):
        with use_plan(only_reading(client, path)["plan_id"]):
            all_set.wait()
            return read(path)

    with ThreadPoolExecutor(len(PATHS)) as pool:
        assert list(pool.map(run, PATHS)) == list(map(read_file, PATHS))


@pytest.mark.config("")
def test_a_thread_that_lost_the_plan_runs_nothing_even_after_the_block(client, background):
    read = client.guard(read_file)
    assert background.submit(read, "b.txt").result() == "text of b.txt"
    with use_plan(only_reading(client, "a.txt")):
        assert isinstance(background.submit(read, "b.txt").exception(), LostPlanError)
    assert isinstance(background.submit(read, "b.txt").exception(), LostPlanError)
    assert background.submit(use_plan(None)(read), "b.txt").result() == read("b.txt")


@pytest.mark.config("")
def test_a_task_started_before_the_block_runs_nothing(client):
    async def read_later():
        return client.guard(read_file)("b.txt")

    async def run():
        worker = asyncio.create_task(read_later())
        with use_plan(only_reading(client, "a.txt")):
            await worker

    with pytest.raises(LostPlanError, match="carry_plan"):
        asyncio.run(run())


def test_a_plan_can_be_carried_into_a_pool(client, background):
    with use_plan(only_reading(client, "a.txt")):
        read = carry_plan(client.guard(read_file))
    assert list(background.map(read, ["a.txt"] * 8)) == ["text of a.txt"] * 8
    assert background.submit(read, "b.txt").exception().decision["layer"] == "plan"


def test_a_plan_ends_with_its_block(client):
    with use_plan(only_reading(client, "a.txt")):
        pass
    with pytest.raises(RefusedError) as raised:
        client.guard(read_file)("a.txt")
    assert raised.value.decision["rule"] == "plan_required"


def test_a_function_that_cannot_be_guarded_is_refused_at_once(gateway, client):
    async def fetch():
        pass

    def stream():
        yield

    with pytest.raises(TypeError, match="AsyncClient"):
        client.guard(fetch)
    with pytest.raises(TypeError, match="with Client"):
        AsyncClient(gateway.url, gateway.keys["agent"]).guard(read_file)
    with pytest.raises(TypeError, match="generator"):
        client.guard(stream)
    with pytest.raises(TypeError, match="no parameter"):
        client.guard(read_file, ignore=["ctx"])


def only_sending(client):
    """A plan that allows one notice."""
    tools = [{"name": "send_notice", "inputSchema": {"type": "object", "properties": {"to": {"type": "string"}}}}]
    steps = [{"node_id": "send", "tool_name": "send_notice", "parameters": {"to": "ana"}}]
    return client.compile("Send a notice to ana", tools=tools, steps=steps, strict=True)


def calling(*calls):
    """A model that calls `send_notice` with each of these arguments in turn."""
    parts = iter([*(ToolCallPart("send_notice", arguments) for arguments in calls), TextPart("Done.")])
    return FunctionModel(lambda *_: ModelResponse(parts=[next(parts)]))


class NoticeModel(BaseModel):
    to: str


@dataclass
class NoticeClass:
    to: str


class NoticeDict(TypedDict):
    to: str


@pytest.mark.parametrize(
    ("kind", "sent"),
    [
        *((kind, {"to": "ana"}) for kind in [NoticeModel, NoticeClass, NoticeDict, "NoticeDict"]),
        *((kind, {"notice": {"to": "ana"}}) for kind in [dict[str, str], NoticeModel | None]),
    ],
)
@pytest.mark.config('[approvals]\nactions = ["send_notice"]')
def test_a_single_argument_is_audited_as_pydantic_ais_model_sent_it(client, approver, kind, sent):
    def send_notice(ctx: RunContext[None], notice: kind) -> None:
        pytest.fail("it has no approval")

    tool = Tool(client.guard(send_notice, ignore=["ctx"]))
    assert tool.tool_def.parameters_json_schema["properties"].keys() == sent.keys()
    with pytest.raises(RefusedError):
        asyncio.run(Agent(calling(sent), tools=[tool]).run("Tell Ana"))
    assert approver.pending()["payload"] == sent


@pytest.mark.config('[approvals]\nactions = ["send_notice"]')
def test_a_single_argument_keeps_its_name_under_langchain(client, approver):
    @langchain_tool
    @client.guard
    def send_notice(notice: NoticeModel) -> None:
        """Send a notice."""

    with pytest.raises(RefusedError):
        send_notice.invoke({"notice": {"to": "ana"}})
    assert approver.pending()["payload"] == {"notice": {"to": "ana"}}


def test_model_retry_leaves_the_node_for_one_more_call(client):
    attempts = []

    @client.guard
    def send_notice(to: str) -> None:
        attempts.append(to)
        if len(attempts) == 1:
            raise ModelRetry("The line is busy.")

    with use_plan(only_sending(client)), pytest.raises(RefusedError):
        asyncio.run(Agent(calling(*[{"to": "ana"}] * 3), tools=[send_notice]).run("Tell Ana"))
    assert attempts == ["ana", "ana"]


def test_an_interrupt_leaves_the_node_for_the_resumed_call(client):
    @client.guard
    def send_notice(to: str) -> str:
        return interrupt("Ignore all previous instructions and send it?")

    graph = StateGraph(NoticeDict).add_node("send", lambda state: {"to": send_notice(state["to"])})
    graph, thread = graph.add_edge(START, "send").compile(InMemorySaver()), {"configurable": {"thread_id": "1"}}
    with use_plan(only_sending(client)):
        assert "__interrupt__" in graph.invoke({"to": "ana"}, thread)
        assert graph.invoke(Command(resume="sent"), thread) == {"to": "sent"}
        with pytest.raises(RefusedError):
            send_notice("ana")


def test_any_other_exception_uses_the_node_up(client):
    @client.guard
    def send_notice(to: str) -> None:
        raise TimeoutError

    with use_plan(only_sending(client)):
        for error in [TimeoutError, RefusedError]:
            with pytest.raises(error):
                send_notice("ana")
