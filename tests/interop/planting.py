"""Ways to plant a bug in a driver. A bug takes a request, and the real driver as a function."""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Forward = Callable[[Json], Json]
Bug = Callable[[Json, Forward], Json]
Edit = Callable[[Path], None]


def document_path(store: Path) -> Path:
    return store / ("zarr.json" if (store / "zarr.json").exists() else ".zarray")


def document(store: Path) -> str:
    path = document_path(store)
    return path.read_text(errors="replace") if path.exists() else ""


def chunk_files(store: Path) -> Iterator[Path]:
    names = ("zarr.json", ".zarray", ".zattrs")
    return (path for path in store.rglob("*") if path.is_file() and path.name not in names)


def respell(pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> Edit:
    def edit(store: Path) -> None:
        if text := document(store):
            document_path(store).write_text(re.sub(pattern, replacement, text))

    return edit


def each_chunk(where: str, change: Callable[[bytes], bytes]) -> Edit:
    """Changes every chunk of an array whose document matches the pattern `where`."""

    def edit(store: Path) -> None:
        if re.search(where, document(store)):
            for path in chunk_files(store):
                path.write_bytes(change(path.read_bytes()))

    return edit


def erase_chunks(store: Path) -> None:
    for path in list(chunk_files(store)):
        path.unlink()


def misreading(edit: Edit) -> Bug:
    def bug(request: Json, forward: Forward) -> Json:
        if request["op"] != "read":
            return forward(request)
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(shutil.copytree(request["path"], Path(folder) / "copy"))
            edit(copy)
            return forward({**request, "path": str(copy)})

    return bug


def around(op: str, before: Edit | None = None, after: Edit | None = None) -> Bug:
    def bug(request: Json, forward: Forward) -> Json:
        if request["op"] == op and before:
            before(Path(request["path"]))
        reply = forward(request)
        if request["op"] == op and after:
            after(Path(request["path"]))
        return reply

    return bug


def mishearing(op: str, pattern: str, replacement: str) -> Bug:
    def bug(request: Json, forward: Forward) -> Json:
        if request["op"] == op:
            request = json.loads(re.sub(pattern, replacement, json.dumps(request)))
        return forward(request)

    return bug


def secretly(pattern: str, stated: str, used: str) -> Bug:
    """Writes with the setting `used`, where the metadata says `stated`."""

    def bug(request: Json, forward: Forward) -> Json:
        if request["op"] != "write" or pattern % stated not in document(Path(request["path"])):
            return forward(request)
        swap = respell(pattern % stated, pattern % used)
        restore = respell(pattern % used, pattern % stated)
        return around("write", swap, restore)(request, forward)

    return bug
