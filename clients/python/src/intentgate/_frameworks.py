"""What agent frameworks do around a tool. None of them is imported: one that is in use has been already."""

import dataclasses
import inspect
import sys
import types
import typing
from collections.abc import Callable

# By top package and class. With these a tool steps back before it acts, and expects to be called again.
RETRIES = frozenset({("pydantic_ai", "ModelRetry")})
PAUSES = frozenset({("pydantic_ai", "ApprovalRequired"), ("langgraph", "GraphInterrupt")})


def is_one_of(error: BaseException, classes: frozenset[tuple[str, str]]) -> bool:
    return any((base.__module__.partition(".")[0], base.__name__) in classes for base in type(error).__mro__)


def is_spread(function: Callable[..., object], parameter: inspect.Parameter, value: object) -> bool:
    """Whether the model sent the fields of a tool's only parameter as the arguments, as Pydantic AI has it do."""
    if "pydantic_ai" not in sys.modules:
        return False
    # Pydantic AI has no public way to ask. Should this one go, the call fails, and is not audited in the wrong shape.
    if sys.modules["pydantic_ai._run_context"].get_current_run_context() is None:
        return False
    annotation = _resolved(function, parameter.annotation, type(value))
    return isinstance(annotation, type) and (
        issubclass(annotation, sys.modules["pydantic"].BaseModel)
        or dataclasses.is_dataclass(annotation)
        # A TypedDict, of `typing` or of `typing_extensions`.
        or hasattr(annotation, "__required_keys__")
    )


def _resolved(function: Callable[..., object], annotation: object, fallback: type) -> object:
    holder = types.SimpleNamespace(__annotations__={"it": annotation})
    try:
        names = getattr(inspect.unwrap(function), "__globals__", {})
        return typing.get_type_hints(holder, names, include_extras=True)["it"]
    except NameError:
        # A quoted name of a class that is local to some function.
        return fallback
