"""Has this build write the stores that every later version must read. Usage: write_stores.py FOLDER

Run it with the zarr3 peer's Python. FOLDER is new, and named for the version.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from stored_values import SHAPE, values

BUILD = Path(os.environ.get("OMNIZARR_BUILD") or Path(__file__).resolve().parents[2] / "build")

# Chains of codecs, each with the type that it is given.
BOTH_FORMATS = {
    "uint16": [
        "none", "zstd", "gzip", "zlib", "bz2", "lz4", "lzma", "lzma:format=2",
        "blosc:lz4", "blosc:zstd,shuffle=bitshuffle", "blosc:zlib,shuffle=noshuffle",
        "blosc:lz4hc", "blosc:blosclz", "blosc:snappy",
        "crc32c", "crc32", "adler32", "fletcher32", "shuffle:elementsize=2 zlib", "delta zstd",
        "astype:encode_dtype=uint8", "transpose bytes:endian=big",
    ],
    "float32": [
        "bitround:keepbits=8", "quantize:digits=1", "zfpy",
        "fixedscaleoffset:offset=-1,scale=2,astype=uint8",
    ],
    "bool": ["packbits"],
}  # fmt: skip
V3_ONLY = {
    "uint16": ["zstd:checksum=true", "reshape:shape=[-1]", "cast_value:data_type=uint8"],
    "float32": [
        "scale_offset:offset=1,scale=2",
        "zfp:mode=reversible",
        "numcodecs.bitround:keepbits=8",
    ],
    "bool": ["numcodecs.packbits"],
}
TYPES = [
    "int8", "int16", "int32", "int64", "uint8", "uint32", "uint64", "float16", "float64",
    "complex64", "complex128", "string", "bytes", "U4", "S4", "M8[s]", "m8[ms]", "record",
]  # fmt: skip
NARROW_TYPES = ["bfloat16", "float8_e4m3fn", "float6_e2m3fn", "float4_e2m1fn", "int4"]


class Writer:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder = folder
        self.scratch = scratch
        self.arrays: list[dict[str, Any]] = []

    def run(self, *arguments: object) -> None:
        command = [str(BUILD.resolve() / "bin" / "omnizarr"), *map(str, arguments)]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def npy(self, name: str, elements: Any) -> Path:
        np.save(self.scratch / name, elements)
        return self.scratch / name

    def note(self, path: str, data_type: str = "uint16", **facts: Any) -> None:
        self.arrays.append({"path": path, "data_type": data_type, "shape": SHAPE, **facts})

    def array(self, path: str, data_type: str, *options: str, modulus: int = 101) -> None:
        if data_type in ("string", "bytes", *NARROW_TYPES):
            options = (*options, "--dtype", data_type)
        if not {"--chunks", "--metadata"} & set(options):
            options = (*options, "--chunks", "16,16")
        self.run("write", self.npy("in.npy", values(data_type, SHAPE, modulus)), path, *options)
        self.note(path, data_type, modulus=modulus)


def write_hierarchy(writer: Writer, zarr_format: str) -> None:
    root = f"v{zarr_format}.zarr"
    flags = ("--format", zarr_format)
    for table in [BOTH_FORMATS, V3_ONLY] if zarr_format == "3" else [BOTH_FORMATS]:
        for data_type, chains in table.items():
            for chain in chains:
                name = "".join(c if c.isalnum() else "-" for c in chain).strip("-")
                codecs = [f"--codec={codec}" for codec in chain.split()]
                writer.array(f"{root}/codecs/{name}", data_type, *flags, *codecs)
    for data_type in TYPES:
        name = data_type.replace("M8", "datetime").replace("m8", "timedelta").partition("[")[0]
        writer.array(f"{root}/types/{name}", data_type, *flags)
    separator = "/" if zarr_format == "2" else "."
    writer.array(f"{root}/other-separator", "uint16", *flags, "--separator", separator)


def write_v3_layouts(writer: Writer) -> None:
    for data_type in NARROW_TYPES:
        writer.array(f"v3.zarr/types/{data_type}", data_type, modulus=5)
    for data_type in ("uint16", "string"):
        writer.array(f"v3.zarr/sharded/{data_type}", data_type, "--chunks", "8,8", "--shards=16,16")

    def shards(shape: list[int], codecs: list[Any], index: str) -> dict[str, Any]:
        settings = {"chunk_shape": shape, "codecs": codecs, "index_location": index}
        return {"name": "sharding_indexed", "configuration": {**settings, "index_codecs": little}}

    little = [{"name": "bytes", "configuration": {"endian": "little"}}]
    plain = json.loads((writer.folder / "v3.zarr/codecs/none/zarr.json").read_text())
    grid = {"kind": "inline", "chunk_shapes": [[16], [5, 19]]}
    changes: dict[str, dict[str, Any]] = {
        "sharded/nested": {"codecs": [shards([8, 8], [shards([4, 8], little, "end")], "start")]},
        "rectilinear": {"chunk_grid": {"name": "rectilinear", "configuration": grid}},
    }
    for name, change in changes.items():
        (writer.scratch / "metadata.json").write_text(json.dumps({**plain, **change}))
        writer.array(f"v3.zarr/{name}", "uint16", "--metadata", f"{writer.scratch}/metadata.json")


def write_studies(writer: Writer, zarr_format: str) -> None:
    """A consolidated hierarchy with attributes and an absent chunk, and the output of `stack`."""
    root = f"study-v{zarr_format}.zarr"
    layout = ["--format", zarr_format, "--dimension-names", "y,x", "--fill-value", "NaN"]
    writer.array(f"{root}/site/heat", "float32", *layout)
    gap = writer.npy("gap.npy", np.full((16, 8), np.nan, "float32"))
    writer.run("write", gap, f"{root}/site/heat", "--at=0,16")
    writer.arrays[-1]["nan_from_column"] = 16
    writer.run("attrs", root, "--set", "title=Études", "--set", "id=18446744073709551615")
    writer.run("attrs", f"{root}/site/heat", "--set", "units=K")
    writer.run("consolidate", root)

    rows = [writer.npy(f"row{i}.npy", row) for i, row in enumerate(values("uint16", SHAPE))]
    writer.run("stack", f"stack-v{zarr_format}.zarr", *rows, "--format", zarr_format)
    writer.note(f"stack-v{zarr_format}.zarr/values")


def write_other_forms(writer: Writer) -> None:
    writer.array("written.zip/group/sharded", "uint16", "--chunks", "8,8", "--shards=16,16")
    writer.run("convert", "v2.zarr/codecs/gzip", "converted.zip")
    writer.note("converted.zip")
    writer.array("in-place.zarr", "uint16", "--format", "2")
    writer.run("convert", "in-place.zarr", "--in-place")

    shape = (4, 6, 3)
    writer.run("generate", "generated", "--from", writer.npy("image.npy", values("uint8", shape)))
    for store in sorted((writer.folder / "generated").iterdir()):
        for name in ("raw", "gzip", "zlib", "blosc/lz4"):
            if (store.name, name) != ("omnizarr.zarr", "zlib"):
                writer.note(f"generated/{store.name}/{name}", "uint8", shape=shape)


def main(folder: Path) -> None:
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        writer = Writer(folder, Path(scratch))
        for zarr_format in "23":
            write_hierarchy(writer, zarr_format)
            write_studies(writer, zarr_format)
        write_v3_layouts(writer)
        write_other_forms(writer)
    (folder / "arrays.jsonl").write_text("".join(json.dumps(a) + "\n" for a in writer.arrays))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
