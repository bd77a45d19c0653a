"""Guarded tools inside agent frameworks, tasks and threads."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.tools import ToolException
from langchain_core.tools import tool as langchain_tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic_ai import Agent, RunContext, Tool
from pydantic_ai.models.test import TestModel

from intentgate import AsyncClient, Client, RefusedError, use_plan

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
