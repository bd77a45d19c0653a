"""RFC 8785, except that integers keep every digit."""

import json
import math
from collections.abc import Mapping
from decimal import Decimal

# ECMAScript writes a number in this range without an exponent.
PLAIN_FROM, PLAIN_BELOW = 1e-6, 1e21


def canonical(value: object) -> str:
    """Spell a JSON value in the one way that the gateway hashes and signs."""
    match value:
        case Mapping():
            keys = sorted(value, key=lambda key: key.encode("utf-16-be"))
            return "{" + ",".join(f"{canonical(key)}:{canonical(value[key])}" for key in keys) + "}"
        case list():
            return "[" + ",".join(map(canonical, value)) + "]"
        case float():
            return _number(value)
        case _:
            return json.dumps(value, ensure_ascii=False)


def _number(value: float) -> str:
    if not math.isfinite(value):
        raise ValueError(f"{value} is not a JSON number")
    if value == 0:
        return "0"
    # `repr` has ECMAScript's digits, the fewest that read back as the same double, but not its layout.
    digits = Decimal(repr(value).removesuffix(".0"))
    return format(digits, "f" if PLAIN_FROM <= abs(value) < PLAIN_BELOW else "e")
