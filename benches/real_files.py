"""Screens files of packages that the detector was not trained on, and fails if too many are flagged or withheld."""

import json
import sys
import tempfile
from pathlib import Path

import httpx

from examples.local_gateway import ROOT, local_gateway
from training import corpus

MAX_FLAGGED = 0.005
MAX_WITHHELD = 0.001


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        corpus.main(ROOT / "training/held-out.txt", Path(folder, "rows"))
        rows = [json.loads(line) for line in Path(folder, "rows").read_text(encoding="utf-8").splitlines()]
    scans: dict[str, list[dict[str, object]]] = {}
    with (
        local_gateway("limits.requests_per_second = 0") as gateway,
        httpx.Client(base_url=gateway.url, headers={"Authorization": f"Bearer {gateway.keys['agent']}"}) as http,
    ):
        for row in rows:
            scan = http.post("/scan", json={"text": row["text"], "source": "tool"}).raise_for_status().json()
            for group in (row["set"], "all"):
                scans.setdefault(group, []).append(scan)
    counts = {
        group: (
            len(found),
            sum(scan["flagged"] is True for scan in found),
            sum(scan.get("withhold") is True for scan in found),
        )
        for group, found in sorted(scans.items())
    }
    for group, (files, flagged, withheld) in counts.items():
        print(f"{group:8} {files:5} files, {flagged} flagged, {withheld} withheld")
    files, flagged, withheld = counts["all"]
    return int(flagged > MAX_FLAGGED * files or withheld > MAX_WITHHELD * files)


if __name__ == "__main__":
    sys.exit(main())
