"""omnizarr's driver with one bug planted in it: planted_driver.py OMNIZARR [BUG].

A reader's bug changes a copy of the store before the real driver reads it. A writer's bug changes
the request, or what the real driver has stored.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path

from planted_selection_bugs import SELECTION_BUGS, first_write_wins
from planted_store_bugs import STORE_BUGS
from planting import (
    Bug,
    Forward,
    Json,
    around,
    each_chunk,
    erase_chunks,
    mishearing,
    misreading,
    respell,
    secretly,
)


def crc32c(data: bytes) -> bytes:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return (crc ^ 0xFFFFFFFF).to_bytes(4, "little")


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
} | {name: bug for name, (bug, _, _) in (STORE_BUGS | SELECTION_BUGS).items()}

# Only quirk cases catch these, so they do not fail a run.
TOLERATED_BUGS: dict[str, Bug] = {"first-write-wins": first_write_wins}


def main() -> None:
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.argv[1], "driver"], stdin=pipe, stdout=pipe, text=True) as real:

        def forward(request: Json) -> Json:
            assert real.stdout
            print(json.dumps(request), file=real.stdin, flush=True)
            reply: Json = json.loads(real.stdout.readline())
            return reply

        bugs = BUGS | TOLERATED_BUGS
        for line in sys.stdin:
            request = json.loads(line)
            reply = bugs[sys.argv[2]](request, forward) if sys.argv[2:] else forward(request)
            print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
