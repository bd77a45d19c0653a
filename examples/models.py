"""What the Pydantic AI examples need around their model."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from pydantic_ai import ModelMessage, ModelResponse, ModelResponsePart, Tool
from pydantic_ai.models import Model, infer_model
from pydantic_ai.models.function import AgentInfo, FunctionModel


def choose_model(script: Callable[[list[ModelMessage]], ModelResponsePart]) -> Model:
    """The model that `AGENT_MODEL` names as `provider:model`, or else one that follows `script`."""
    if name := os.environ.get("AGENT_MODEL"):
        return infer_model(name)

    def respond(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
        return ModelResponse(parts=[script(messages)])

    return FunctionModel(respond)


def definitions(tools: Iterable[Tool[None]]) -> list[dict[str, Any]]:
    """The tools as `/compile` takes them."""
    return [
        {"name": tool.name, "description": tool.description, "inputSchema": tool.tool_def.parameters_json_schema}
        for tool in tools
    ]
