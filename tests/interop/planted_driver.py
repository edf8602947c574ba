"""omnizarr's driver with one bug planted in it: planted_driver.py OMNIZARR [BUG].

A reader's bug changes a copy of the store before the real driver reads it. A writer's bug changes
the request, or what the real driver has stored.
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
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


def crc32c(data: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return (crc ^ 0xFFFFFFFF).to_bytes(4, "little")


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


def damage_reads_as_fill(request: Json, forward: Forward) -> Json:
    reply = forward(request)
    return reply if reply["status"] == "ok" else misreading(erase_chunks)(request, forward)


def skips_writes_of_fill(request: Json, forward: Forward) -> Json:
    if request["op"] == "write":
        data = Path(request["in"]).read_bytes()
        if data and not data.replace((7).to_bytes(4, "little"), b""):
            return {"id": request["id"], "status": "ok"}
    return forward(request)


def rounds_attributes(request: Json, forward: Forward) -> Json:
    reply = forward(request)
    if "attributes" in reply:
        reply["attributes"] = json.loads(json.dumps(reply["attributes"]), parse_int=float)
    return reply


def through_double(match: re.Match[str]) -> str:
    return f"{match[1]}{int(float(match[2]))}"


WHOLE_FILL = r'("fill_value": )(-?\d+)(?![.\deE])'

BUGS: dict[str, Bug] = {
    "ignores-v3-byte-order": misreading(respell('"big"', '"little"')),
    "ignores-v2-byte-order": misreading(respell('">', '"<')),
    "fill-through-double": misreading(respell(WHOLE_FILL, through_double)),
    "fill-is-zero": misreading(respell(WHOLE_FILL, r"\g<1>0")),
    "fill-wraps": misreading(respell('"fill_value": 256', '"fill_value": 0')),
    "fill-loses-payload": misreading(respell('"0x7fc[0-9a-f]{5}"', '"NaN"')),
    "fill-loses-sign": misreading(respell(r"-0\.0", "0.0")),
    "ignores-f-order": misreading(respell('"F"', '"C"')),
    "inverts-transpose": misreading(respell(r'"order": \[1, 2, 0]', '"order": [2, 0, 1]')),
    "ignores-separator": misreading(respell(r'"separator": "\."', '"separator": "/"')),
    "ignores-index-location": misreading(respell('"start"', '"end"')),
    "ignores-unknown-members": misreading(respell(r',\s*"extra": .*', "")),
    "skips-unknown-codecs": misreading(respell(r', \{"name": "example.codec"}', "")),
    "skips-checksum": misreading(each_chunk("crc32c", lambda b: b[:-4] + crc32c(b[:-4]))),
    "skips-index-checksum": misreading(each_chunk("shard", lambda b: b[:-4] + crc32c(b[-68:-4]))),
    "pads-short-chunks": misreading(each_chunk("int32", lambda b: b.ljust(24, b"\0"))),
    "damage-reads-as-fill": damage_reads_as_fill,
    "ignores-step": mishearing("read", r"\[(\d+), (\d+), [2-9]]", r"[\1, \2, 1]"),
    "rounds-attributes": rounds_attributes,
    "pads-blosc": around("write", after=each_chunk("blosc", lambda b: b + bytes(16))),
    "pads-gzip": around("write", after=each_chunk("gzip", lambda b: b + bytes(8))),
    "pads-zstd": around("write", after=each_chunk("zstd", lambda b: b + bytes(8))),
    "clobbers-neighbours": around("write", before=erase_chunks),
    "skips-writes-of-fill": skips_writes_of_fill,
    "new-chunks-start-as-zeros": secretly('"fill_value": %s', "7", "0"),
    "uses-another-blosc-compressor": secretly('"cname": "%s"', "zstd", "lz4"),
    "omits-zstd-checksum": secretly('"checksum": %s', "true", "false"),
    "writes-little-endian": secretly('"endian": "%s"', "big", "little"),
    "ignores-compressor": mishearing("create", r'"compressor": \{.*?}', '"compressor": null'),
    "ignores-level": mishearing("create", r'"level": \d+', '"level": 1'),
    "drops-dimension-names": mishearing("create", r', "dimension_names": \[.*?]', ""),
    "writes-float-for-int": around("create", after=respell(WHOLE_FILL, r"\1\2.0")),
    "writes-bare-nan": around("create", after=respell('"NaN"', "NaN")),
    "resize-drops-separator": around("resize", after=respell(r',\s*"dimension_sep.*"', "")),
}


def main() -> None:
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.argv[1], "driver"], stdin=pipe, stdout=pipe, text=True) as real:

        def forward(request: Json) -> Json:
            assert real.stdout
            print(json.dumps(request), file=real.stdin, flush=True)
            reply: Json = json.loads(real.stdout.readline())
            return reply

        for line in sys.stdin:
            request = json.loads(line)
            reply = BUGS[sys.argv[2]](request, forward) if sys.argv[2:] else forward(request)
            print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
