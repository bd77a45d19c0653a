"""Starts a throwaway gateway for an example or a test."""

import hashlib
import os
import re
import secrets
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ROLES = ("agent", "approver", "admin")


@dataclass(frozen=True)
class LocalGateway:
    url: str
    keys: dict[str, str]
    """By role."""
    data_dir: Path
    process: subprocess.Popen[str]

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()


@contextmanager
def local_gateway(config: str = "") -> Iterator[LocalGateway]:
    """Serve `config` (TOML text) on a free loopback port, with a fresh key for each role."""
    binary = Path(os.environ.get("INTENTGATE_BIN", ROOT / "target/release/intentgate")).resolve()
    if not binary.is_file():
        raise FileNotFoundError(f"{binary} does not exist: run `cargo build --release`, or set INTENTGATE_BIN")
    keys = {role: secrets.token_urlsafe() for role in ROLES}
    with tempfile.TemporaryDirectory(prefix="intentgate-") as folder:
        config_file, log_file, data_dir = (Path(folder, name) for name in ("intentgate.toml", "log", "data"))
        config_file.write_text(config + "".join(_key_table(role, key) for role, key in keys.items()), encoding="utf-8")
        overrides = {"INTENTGATE_SERVER__LISTEN": "127.0.0.1:0", "INTENTGATE_SERVER__DATA_DIR": str(data_dir)}
        command = [str(binary), "serve", "--config", str(config_file)]
        with (
            log_file.open("w") as log,
            subprocess.Popen(
                command, env=os.environ | overrides, stdout=subprocess.PIPE, stderr=log, text=True
            ) as process,
        ):
            try:
                yield LocalGateway(_address(process, log_file), keys, data_dir, process)
            finally:
                process.terminate()


def _key_table(role: str, key: str) -> str:
    return f'\n[[keys]]\nname = "{role}"\nrole = "{role}"\nsha256 = "{hashlib.sha256(key.encode()).hexdigest()}"\n'


def _address(process: subprocess.Popen[str], log_file: Path) -> str:
    for line in process.stdout or ():
        if announced := re.search(r"listening on (http://\S+)", line):
            return announced[1]
    raise RuntimeError(f"the gateway did not start: {log_file.read_text()}")
