"""Times IntentShield in process on the actions of the `core` benchmark, in the same way."""

import json
import logging
import os
import statistics
import tempfile
import time
from pathlib import Path

from intentshield import CoreSafety, IntentShield  # type: ignore[import-untyped,import-not-found,unused-ignore]

PASSES = 7
OWN_CASES = Path(__file__).parent.parent / "src/decide/tests/cases.jsonl"


def micros(shield: IntentShield, action: str, payload: str) -> float:
    # Its minimum interval has no setting on `audit`, and would refuse each call before any rule ran.
    CoreSafety._STATE["last_action_time"] = 0
    started = time.perf_counter()
    shield.audit(action, payload)
    return (time.perf_counter() - started) * 1e6


def main() -> None:
    rows = os.environ.get("ROWS")
    lines = (Path(rows, "data/audit.jsonl") if rows else OWN_CASES).read_text(encoding="utf-8").splitlines()
    calls = [
        (case["action"], case["payload"] if isinstance(case["payload"], str) else json.dumps(case["payload"]))
        for case in map(json.loads, lines)
    ]
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        shield = IntentShield(data_dir=folder)
        shield.initialize()
        # The first pass only warms up.
        times = [micros(shield, *call) for call in calls * (1 + PASSES)][len(calls) :]
    print(f"{'audit: IntentShield':40} median {statistics.median(times):.1f} µs, over {len(calls)} cases")


if __name__ == "__main__":
    main()
