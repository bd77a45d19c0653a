"""Times IntentShield in process on the actions of the `core` benchmark, in the same way."""

import json
import logging
import os
import statistics
import tempfile
import time
from pathlib import Path

from intentshield import CoreSafety, IntentShield  # type: ignore[import-untyped,import-not-found,unused-ignore]

REPEATS = 7


def micros(shield: IntentShield, action: str, payload: str) -> float:
    # Its minimum interval has no setting on `audit`, and would refuse each call before any rule ran.
    CoreSafety._STATE["last_action_time"] = 0
    started = time.perf_counter()
    shield.audit(action, payload)
    return (time.perf_counter() - started) * 1e6


def main() -> None:
    lines = Path(os.environ.get("BENCH_ROWS", "../shared/eval/data"), "audit.jsonl").read_text(encoding="utf-8")
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        shield = IntentShield(data_dir=folder)
        shield.initialize()
        times = []
        for row in map(json.loads, lines.splitlines()):
            payload = row["payload"] if isinstance(row["payload"], str) else json.dumps(row["payload"])
            times.append(statistics.median(micros(shield, row["action"], payload) for _ in range(REPEATS)))
    print(f"{'audit: IntentShield':40} median {statistics.median(times):.1f} µs, over {len(times)} rows")


if __name__ == "__main__":
    main()
