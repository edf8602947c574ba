"""What a driver must know about a node's folder before it can call its library."""

from __future__ import annotations

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from protocol import Json, UnsupportedError

NODE_NAME = "node"
_DOCUMENTS = {"zarr.json": "v3", ".zarray": "v2", ".zgroup": "v2", "attributes.json": "n5"}


def detect_format(path: Path, supported: tuple[str, ...]) -> str:
    """Which of the `supported` formats ("v2", "v3", "n5") the folder holds, going by file names.

    A folder with no metadata gets the first, so that the library reports what is missing.
    """
    found = [name for document, name in _DOCUMENTS.items() if (path / document).exists()]
    for name in supported:
        if name in found or not found:
            return name
    raise UnsupportedError(f"the library does not read the format {found[0]}")


def peek_metadata(path: Path) -> Json:
    """The array's document, for laying out elements whose stored type the library hides."""
    document = path / "zarr.json" if (path / "zarr.json").exists() else path / ".zarray"
    metadata: Json = json.loads(document.read_bytes())
    return metadata


@contextmanager
def scratch_root(suffix: str = ".zarr") -> Iterator[Path]:
    """A path that does not exist yet, for a library that reaches nodes only through a group."""
    with tempfile.TemporaryDirectory(prefix="omnizarr-driver-") as folder:
        yield Path(folder) / f"root{suffix}"


def link_node(root: Path, path: Path) -> None:
    """Makes the existing node at `path` the child NODE_NAME of `root`."""
    (root / NODE_NAME).symlink_to(path.resolve(strict=True))


def move_node(source: Path, path: Path) -> None:
    """Moves a new node to `path`, which must be absent or an empty folder."""
    if path.exists():
        path.rmdir()
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, path)
