"""The plan that guarded calls run under."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from typing import ParamSpec, TypeVar

from ._answers import Plan
from ._errors import LostPlanError

P = ParamSpec("P")
T = TypeVar("T")

# Unset is not None: None is the program's own word that there is no plan.
_plan_id: ContextVar[str | None] = ContextVar("intentgate_plan_id")


class Blocks:
    """Counts the `use_plan` blocks of all threads."""

    def __init__(self) -> None:
        self.opened = 0
        self.closed = 0
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            self.opened += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self.closed += 1


_blocks = Blocks()


@contextmanager
def use_plan(plan: Plan | str | None) -> Iterator[None]:
    """Judge the guarded calls of this block against a plan, given whole or by its id. None: by the rules alone.

    The plan is a context variable: tasks started in the block inherit it, and concurrent runs keep their own.
    """
    token = _plan_id.set(plan if plan is None or isinstance(plan, str) else plan["plan_id"])
    try:
        with nullcontext() if plan is None else _blocks:
            yield
    finally:
        _plan_id.reset(token)


def carry_plan(function: Callable[P, T]) -> Callable[P, T]:
    """Tie a blocking function to the plan now in use, so that it keeps the plan in whichever thread it runs."""
    context = copy_context()

    @functools.wraps(function)
    def carried(*args: P.args, **kwargs: P.kwargs) -> T:
        # Two threads cannot be in one context at once.
        return context.copy().run(function, *args, **kwargs)

    return carried


class PlanFinder:
    """Tells a call that has no plan from one that may have lost it."""

    def __init__(self) -> None:
        self._closed_before = _blocks.closed

    def plan_id(self, action: str) -> str | None:
        try:
            return _plan_id.get()
        except LookupError:
            pass
        # A thread can outlive the block that started it. No block starts the main thread.
        is_main = threading.current_thread() is threading.main_thread()
        past = _blocks.closed if is_main else self._closed_before
        if _blocks.opened > past:
            # Even the only open plan is no safe guess: it may be another user's.
            raise LostPlanError(
                f"{action} did not run: this program uses plans, and none reached this thread or task. Start it with"
                " carry_plan(function), or enter use_plan(plan) in it; use_plan(None) says that there is no plan."
            )
        return None
