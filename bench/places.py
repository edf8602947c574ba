"""Where the executables and the peers are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("OMNIZARR_BUILD") or ROOT / "build").resolve() / "bin"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PEERS = Path(os.environ.get("OMNIZARR_PEERS") or CACHE / "omnizarr" / "peers")


def python_of(environment: str) -> Path:
    return PEERS / environment / "bin" / "python"
