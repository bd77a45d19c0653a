"""The gateway's routes, written once as coroutines. A subclass says how a request is sent."""

import json
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, cast
from urllib.parse import quote

import httpx
import pydantic_core

from ._answers import Approval, Decision, Jwks, OutputScan, Plan, Scan, Turn
from ._errors import GatewayError
from ._secrets import revealed

# The gateway holds a poll for up to 60 s, but so long a silence is where many proxies give up.
POLL_SECONDS = 25.0


class Routes(ABC):
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout

    async def compile(
        self,
        prompt: str,
        *,
        tools: Sequence[Mapping[str, Any]] | None = None,
        steps: Sequence[Mapping[str, Any]] | None = None,
        now: datetime | None = None,
        strict: bool = False,
        previous_plan_id: str | None = None,
        assistant_text: str | None = None,
        user: str | None = None,
        workspace: str | None = None,
    ) -> Plan:
        """Turn the user's prompt into a signed plan, before the model acts on it.

        `tools` are definitions in MCP, OpenAI or Anthropic shape. `now` gives the user's time and UTC offset.
        `previous_plan_id` makes this a later turn of that plan's session, and `assistant_text` is what the assistant
        has said to the user since. `user` names the end user, and `workspace` is a coding agent's folder.
        """
        optional = _given(tools=tools, steps=steps, now=now.astimezone(now.tzinfo) if now else None)
        optional |= _given(
            previous_plan_id=previous_plan_id, assistant_text=assistant_text, user=user, workspace=workspace
        )
        return cast("Plan", await self._ask("/compile", {"prompt": prompt, "strict": strict, **optional}))

    async def audit(
        self, action: str, payload: object, *, plan_id: str | None = None, approval_id: str | None = None
    ) -> Decision:
        """Ask whether a call may run. A refusal is an answer, not an error."""
        body = {"action": action, "payload": exact_json(payload), **_given(plan_id=plan_id, approval_id=approval_id)}
        return cast("Decision", await self._ask("/audit", body))

    async def wait(self, approval_id: str, *, timeout: float | None = None) -> Approval:
        """Return an approval once it is decided or expired, or still pending after `timeout` seconds."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            seconds = max(0.0, min(deadline - time.monotonic(), POLL_SECONDS))
            approval = await self._ask(f"/approvals/{_segment(approval_id)}?wait={seconds:.3f}", held=seconds)
            if approval.get("status") != "pending" or time.monotonic() >= deadline:
                return cast("Approval", approval)

    async def report(
        self, plan_id: str, audit_id: str, output: object, *, is_error: bool = False, not_run: bool = False
    ) -> OutputScan:
        """Give the gateway an allowed call's result, before the model reads it.

        `not_run` says that the tool stepped back before it did anything, so the same call may be made again.
        """
        body = {
            "audit_id": audit_id,
            "output": _reportable(output),
            "is_error": is_error,
            **_given(not_run=not_run or None),
        }
        return cast("OutputScan", await self._ask(f"/plans/{_segment(plan_id)}/outputs", body))

    async def scan(self, text: str, *, source: Literal["user", "tool"]) -> Scan:
        """Screen a text. An order to the assistant is normal from a user and suspect from a tool."""
        return cast("Scan", await self._ask("/scan", {"text": text, "source": source}))

    async def message(self, conversation_id: str, text: str, *, customer_id: str) -> Turn:
        """Route a customer's message. The caller chooses the conversation's id."""
        path = f"/conversations/{_segment(conversation_id)}/messages"
        return cast("Turn", await self._ask(path, {"text": text, "customer_id": customer_id}))

    async def jwks(self) -> Jwks:
        """Fetch the public keys that `verify_plan` needs."""
        return cast("Jwks", await self._ask("/.well-known/jwks.json"))

    @abstractmethod
    async def _send(self, method: str, path: str, body: object, timeout: float) -> httpx.Response: ...

    async def _ask(self, path: str, body: Mapping[str, object] | None = None, *, held: float = 0) -> dict[str, Any]:
        # Never retried: a lost answer may have used up an approval or a node.
        try:
            response = await self._send("POST" if body else "GET", path, plain_json(body), self._timeout + held)
        except httpx.HTTPError as error:
            raise GatewayError(f"the gateway cannot be reached: {error!r}") from error
        return _read(response)


def plain_json(value: object, fallback: Callable[[object], str] | None = None) -> Any:
    """Copy models, dataclasses, dates and the like into plain JSON values."""
    if isinstance(value, Iterator):
        raise TypeError("an iterator cannot be sent without using it up; make it a list")
    # Through text, since `to_jsonable_python` lets NaN pass.
    return json.loads(pydantic_core.to_json(value, inf_nan_mode="strings", fallback=fallback))


def exact_json(argument: object) -> Any:
    """As `plain_json`, with secrets as the tool gets them."""
    # First, since it refuses a value that contains itself.
    masked = plain_json(argument)
    shown = revealed(argument)
    return masked if shown is argument else plain_json(shown)


def _reportable(output: object) -> Any:
    """Unlike an argument, an output need not be exact: what has no JSON form is screened as its text."""
    try:
        return plain_json(output, fallback=str)
    except ValueError:
        raw = output if isinstance(output, bytes) else str(output).encode(errors="replace")
        return raw.decode(errors="replace")


def _given(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def _segment(identifier: str) -> str:
    # A bare `..` would be resolved away before the request is sent.
    return quote(identifier, safe="").replace(".", "%2E")


def _read(response: httpx.Response) -> dict[str, Any]:
    status = response.status_code
    try:
        answer = response.json()
    except ValueError:
        answer = None
    if not isinstance(answer, dict):
        raise GatewayError(f"the gateway answered {status} with no JSON object", status)
    if status != httpx.codes.OK:
        raise GatewayError(f"the gateway answered {status}: {answer.get('detail', response.reason_phrase)}", status)
    return answer
