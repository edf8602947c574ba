"""The arrays that the benchmarks time, written by zarr-python.

Usage: workloads.py FOLDER NAME   writes FOLDER/NAME and its values as FOLDER/NAME.values

The indices of a scattered read are written beside them as int64, so that every program reads the
same ones. The values are written last, and show that the workload is complete.
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import zarr
from zarr import codecs


def volume(depth: int) -> Any:
    """The uint16 pattern of the zarr_benchmarks suite: x + y^2 / 32 + z^3."""
    along = np.arange(1024)
    plane = (along[None, :] + along[:, None] ** 2 // 32).astype(np.uint16)
    return plane[None] + (np.arange(depth) ** 3).astype(np.uint16)[:, None, None]


def noise() -> Any:
    samples = np.random.default_rng(0).normal(loc=2000, scale=1000, size=200_000_000)
    return samples.astype(np.int32).astype(np.uint16)


def photon_counts() -> Any:
    return np.random.default_rng(0).poisson(lam=20, size=(128, 512, 1024)).astype(np.float32)


def labels() -> Any:
    numbers = np.random.default_rng(0).integers(10**12, size=4_000_000) >> np.arange(4_000_000) % 32
    return np.array([f"cell-{number}" for number in numbers], dtype=np.dtypes.StringDType())


def counts_table() -> Any:
    return np.random.default_rng(0).poisson(lam=3, size=(500_000, 128)).astype(np.float32)


def annotations_of_cells() -> dict[str, Any]:
    """About 50 MB of JSON, as zarr-python indents it."""
    places = np.random.default_rng(0).random((403_000, 2)).tolist()
    return {"cells": [{"id": number, "at": place} for number, place in enumerate(places)]}


def scattered_indices(name: str, shape: tuple[int, ...]) -> dict[str, Any]:
    """Random and unsorted. The points have one row of coordinates for each axis."""
    random = np.random.default_rng(1)
    if name == "sharded":
        return {"points": np.stack([random.integers(length, size=100_000) for length in shape])}
    if name == "table":
        rows = random.integers(shape[0], size=4096)
        return {"rows": rows, "columns": random.permutation(shape[1])[:8]}
    return {}


def describe(name: str) -> tuple[Any, dict[str, Any]]:
    """A workload's values, and its arguments to zarr.create_array."""
    zstd = {"compressors": codecs.ZstdCodec(level=0)}
    frames = {"chunks": (1, 512, 1024)}
    if name == "blosc":
        blosc = numcodecs.Blosc(cname="lz4", clevel=5, shuffle=numcodecs.Blosc.BITSHUFFLE)
        return noise(), {"zarr_format": 2, "chunks": (10**6,), "compressors": blosc}
    if name == "gzip":
        return photon_counts(), {**frames, "compressors": codecs.GzipCodec(level=1)}
    if name == "shuffle-zlib":
        chain = {"filters": [numcodecs.Shuffle(4)], "compressors": numcodecs.Zlib(level=1)}
        return photon_counts(), {**frames, **chain, "zarr_format": 2}
    if name == "strings":
        return labels(), {"chunks": (50_000,), **zstd}
    if name == "table":
        return counts_table(), {"chunks": (128, 128), "shards": (32_768, 128), **zstd}
    if name == "attributes":
        return np.arange(1, 5, dtype=np.int32), {"attributes": annotations_of_cells()}
    cubes = {"chunks": (128,) * 3, **zstd}
    depth, layout = {
        "raw": (256, {"chunks": (256,) * 3, "compressors": None}),
        "zstd": (256, {"chunks": (256,) * 3, **zstd}),
        "sharded": (256, {"chunks": (64,) * 3, "shards": (256,) * 3, **zstd}),
        "tiny-chunks": (64, {"chunks": (4, 32, 32), **zstd}),
        "one-shard": (128, {"chunks": (64,) * 3, "shards": (128, 1024, 1024), **zstd}),
        "transposed": (128, {**cubes, "filters": [codecs.TransposeCodec(order=(2, 1, 0))]}),
        "big-endian": (128, {**cubes, "serializer": codecs.BytesCodec(endian="big")}),
    }[name]
    return volume(depth), layout


def make(folder: Path, name: str) -> None:
    values, layout = describe(name)
    array = zarr.create_array(
        folder / name, shape=values.shape, dtype=values.dtype, overwrite=True, **layout
    )
    array[...] = values
    for operation, indices in scattered_indices(name, values.shape).items():
        indices.astype(np.int64).tofile(folder / f"{name}.{operation}")
    partial = folder / f"{name}.partial"
    if name == "strings":
        partial.write_text("".join(f"{text}\n" for text in values))
    else:
        values.tofile(partial)
    partial.rename(folder / f"{name}.values")


if __name__ == "__main__":
    make(Path(sys.argv[1]), sys.argv[2])
