"""A conversation with one user, as a chain of plans."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from datetime import datetime
from typing import Any, Generic, TypedDict, TypeVar, Unpack

from ._answers import Plan
from ._context import use_plan

Compiled = TypeVar("Compiled")


class SessionOptions(TypedDict, total=False):
    """What holds for all turns, as `compile` takes it. `previous_plan_id` resumes a session."""

    tools: Sequence[Mapping[str, Any]] | None
    user: str | None
    workspace: str | None
    previous_plan_id: str | None


class TurnOptions(TypedDict, total=False):
    """What holds for one turn, as `compile` takes it. New `tools` stay for later turns."""

    assistant_text: str | None
    tools: Sequence[Mapping[str, Any]] | None
    steps: Sequence[Mapping[str, Any]] | None
    now: datetime | None
    strict: bool


class Chain(Generic[Compiled]):
    def __init__(self, compile_turn: Callable[..., Compiled], options: SessionOptions) -> None:
        self._compile = compile_turn
        self._options = options

    @property
    def plan_id(self) -> str | None:
        """The last turn's plan. Keep it to resume the session elsewhere."""
        return self._options.get("previous_plan_id")

    def _start(self, prompt: str, options: TurnOptions) -> Compiled:
        return self._compile(prompt, **{**self._options, **options})

    def _follow(self, plan: Plan) -> Plan:
        # The gateway keeps the tools and the workspace from here on.
        self._options = {"user": self._options.get("user"), "previous_plan_id": plan["plan_id"]}
        return plan


class Session(Chain[Plan]):
    """The turns of one user, which share what the gateway has learned. `Client.session` makes one."""

    @contextmanager
    def turn(self, prompt: str, **options: Unpack[TurnOptions]) -> Iterator[Plan]:
        """Compile what the user said, and judge the guarded calls of this block against it.

        `assistant_text` is what the assistant has said to the user since the last turn: what a "yes" agrees to.
        """
        plan = self._follow(self._start(prompt, options))
        with use_plan(plan):
            yield plan


class AsyncSession(Chain[Awaitable[Plan]]):
    """As `Session`, for `async with`. `AsyncClient.session` makes one."""

    @asynccontextmanager
    async def turn(self, prompt: str, **options: Unpack[TurnOptions]) -> AsyncIterator[Plan]:
        """As `Session.turn`."""
        plan = self._follow(await self._start(prompt, options))
        with use_plan(plan):
            yield plan
