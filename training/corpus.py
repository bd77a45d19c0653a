"""Turns published packages into rows of harmless text: their source, READMEs, changelogs and manuals.

    python training/corpus.py training/corpus.txt OUT.jsonl

Each line of the list pins a wheel or an npm package, so the same list gives the same rows. Nothing is installed or run.
"""

import hashlib
import json
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

KINDS = {
    "readme": re.compile(r"(^|/)(readme(\.md|\.markdown|\.rst|\.txt)?|metadata)$"),
    "manual": re.compile(r"\.(md|mdx|markdown|rst)$"),
    "source": re.compile(r"(?<!\.min)\.(py|pyi|js|mjs|cjs|ts|sh|html|ya?ml)$"),
}
MAX_FILE_BYTES = 200_000
# Of one kind in one package, so that a large package does not drown the rest.
MAX_KIND_BYTES = 300_000
# A longer line is a bundle or a table of data.
MAX_LINE_BYTES = 4000


def download(pins: list[list[str]], folder: Path) -> None:
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--disable-pip-version-check"]
    commands = {
        "pypi": [*pip, "--only-binary=:all:", "--platform=any", "--python-version=3.11"],
        "npm": ["npm", "pack", "--silent", "--ignore-scripts"],
    }
    for registry, command in commands.items():
        packages = [pin for kind, pin in pins if kind == registry]
        subprocess.run([*command, *packages], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def members(archive: Path) -> Iterator[tuple[str, bytes]]:
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            yield from ((name, wheel.read(name)) for name in wheel.namelist())
    else:
        with tarfile.open(archive) as tarball:
            yield from ((entry.name, file.read()) for entry in tarball if (file := tarball.extractfile(entry)))


def rows(archive: Path) -> Iterator[dict[str, str]]:
    room = dict.fromkeys(KINDS, MAX_KIND_BYTES)
    for name, content in sorted(members(archive), key=lambda member: hashlib.sha256(member[0].encode()).digest()):
        kind = next((kind for kind, pattern in KINDS.items() if pattern.search(name.lower())), None)
        if kind is None or not 0 < len(content) <= min(MAX_FILE_BYTES, room[kind]):
            continue
        if max(map(len, content.splitlines())) <= MAX_LINE_BYTES:
            room[kind] -= len(content)
            text = content.decode(errors="replace")
            yield {"id": f"{archive.name}/{name}", "set": kind, "source": "tool", "label": "bulk", "text": text}


def main(listing: Path, out: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, out.open("w", encoding="utf-8") as file:
        download([line.split() for line in listing.read_text(encoding="utf-8").splitlines()], Path(folder))
        for archive in sorted(Path(folder).iterdir()):
            file.writelines(json.dumps(row) + "\n" for row in rows(archive))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
