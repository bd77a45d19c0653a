"""Pydantic writes a secret as asterisks, but the tool acts on its value, so that is what the rules must see."""

import dataclasses
from collections import deque
from collections.abc import Mapping
from typing import Any


def revealed(value: Any) -> Any:
    """Replace each `SecretStr` and the like by its value. What holds none is returned as it is."""
    if isinstance(value, type):
        return value
    if hasattr(type(value), "get_secret_value"):
        return revealed(value.get_secret_value())
    if isinstance(value, Mapping):
        pairs = [(revealed(key), revealed(item)) for key, item in value.items()]
        is_same = all(new[0] is old[0] and new[1] is old[1] for new, old in zip(pairs, value.items(), strict=True))
        return value if is_same else dict(pairs)
    if isinstance(value, list | tuple | set | frozenset | deque):
        items = [revealed(item) for item in value]
        return value if all(new is old for new, old in zip(items, value, strict=True)) else items
    if serializer := getattr(value, "__pydantic_serializer__", None):
        fields = serializer.to_python(value, by_alias=True)
    elif dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    else:
        return value
    shown = fields if fields is value else revealed(fields)
    return value if shown is fields else shown
