"""Finds the public rows, for the scripts that mean nothing without them."""

import os
import sys
from pathlib import Path


def find(name: str) -> Path:
    """The file that the command line names, or else `name` in `$ROWS/data`. Exits if there is none."""
    rows = os.environ.get("ROWS")
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(rows, "data", name) if rows else None
    if path is None or not path.is_file():
        cause = f"there is no {path}" if path else "ROWS is not set"
        sys.exit(f"This needs the public rows, which are not in this repository, and {cause}. See CONTRIBUTING.md.")
    return path
