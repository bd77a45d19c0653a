"""The official `server-everything`, which has a handshake, for a client of either revision."""

from collections.abc import Iterator
from typing import Any

import pytest
from mcp.types import CreateMessageResult, ElicitResult, PromptReference, TextContent

from examples.local_gateway import LocalGateway, local_gateway
from tests.mcp.attaching import MODES, attached, first_update, server, text

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("mode", MODES)]


@pytest.fixture
def gateway() -> Iterator[LocalGateway]:
    # The detector flags most of its documents, which are about prompts and tools.
    with local_gateway(
        '[mcp]\nflagged_outputs = "warn"\n' + server("everything", "mcp-server-everything") + "sampling = true\n"
    ) as started:
        yield started


async def test_its_tools_prompts_and_resources_work(gateway: LocalGateway, mode: str) -> None:
    steps: list[float] = []

    async def progress(step: float, *_: object) -> None:
        steps.append(step)

    async def elicit(*_: object) -> ElicitResult:
        return ElicitResult(action="accept", content={"name": "Noor"})

    async def sample(*_: object) -> CreateMessageResult:
        return CreateMessageResult(role="assistant", content=TextContent(type="text", text="Oolong"), model="test")

    async with attached(gateway, mode, elicitation_callback=elicit, sampling_callback=sample) as client:
        assert "Everything Server" in (client.instructions or "")
        await client.list_tools()
        assert '"tools": []' in (gateway.data_dir / "mcp-withheld.json").read_text()
        calls: list[tuple[str, dict[str, Any], str]] = [
            ("echo", {"message": "tea"}, "tea"),
            ("get-sum", {"a": 2, "b": 3}, "5"),
            ("get-tiny-image", {}, "image"),
            ("get-annotated-message", {"messageType": "success"}, "success"),
            ("get-resource-links", {"count": 2}, "links"),
            ("get-resource-reference", {"resourceType": "Blob"}, "Resource 1"),
            ("get-structured-content", {"location": "Chicago"}, "temperature"),
            ("trigger-long-running-operation", {"duration": 0.2, "steps": 2}, "completed"),
            ("trigger-elicitation-request", {}, "Noor"),
            ("trigger-sampling-request", {"prompt": "Name a tea"}, "Oolong"),
        ]
        for tool, arguments, expected in calls:
            result = await client.call_tool(tool, arguments, progress_callback=progress)
            assert not result.is_error, (tool, text(result))
            assert expected in text(result), tool
        assert steps == [1, 2]

        assert len((await client.list_prompts()).prompts) == 4
        assert "Porto" in str(await client.get_prompt("args-prompt", {"city": "Porto"}))
        prompt = PromptReference(type="ref/prompt", name="completable-prompt")
        completed = await client.complete(prompt, {"name": "department", "value": "Eng"})
        assert completed.completion.values == ["Engineering"]

        assert len((await client.list_resource_templates()).resource_templates) == 2
        listed = [resource.uri for resource in (await client.list_resources()).resources]
        assert len(listed) == 7
        for uri in [*listed, "demo://resource/dynamic/text/1", "demo://resource/dynamic/blob/1"]:
            assert "intentgate" not in str((await client.read_resource(uri)).contents[-1]), uri


async def test_its_updates_reach_a_subscriber(gateway: LocalGateway, mode: str) -> None:
    async with first_update(gateway, mode, "demo://resource/dynamic/text/1"), attached(gateway, mode) as client:
        assert not (await client.call_tool("toggle-subscriber-updates")).is_error
