"""Where the project, its executables and the peers are, and what a store's folder holds."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PEERS = Path(os.environ.get("OMNIZARR_PEERS") or CACHE / "omnizarr" / "peers")
BIN = Path(os.environ.get("OMNIZARR_BUILD") or ROOT / "build").resolve() / "bin"


def chunk_files(root: Path) -> dict[Path, bytes]:
    files = (file for file in root.rglob("*") if file.is_file() and file.name[0] not in ".z")
    return {file.relative_to(root): file.read_bytes() for file in files}
