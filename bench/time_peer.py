"""Times a peer as bench_engine times omnizarr. Run it with that peer's Python.

Usage: time_peer.py zarr-python|tensorstore|z5py ARRAY RUNS OPERATION...
Prints a JSON object of the best time of each operation, in seconds.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

STRIDED = (slice(None, None, 2), slice(None, None, 3), slice(None, None, 4))


def open_array(peer: str, path: Path) -> Any:
    if peer == "tensorstore":
        import tensorstore

        spec = {
            "driver": "zarr" if (path / ".zarray").exists() else "zarr3",
            "kvstore": {"driver": "file", "path": str(path)},
            "context": {"file_io_sync": False},
        }
        return tensorstore.open(spec).result()
    if peer == "z5py":
        import z5py

        dataset = z5py.File(str(path.parent), mode="r+", use_zarr_format=True)[path.name]
        dataset.n_threads = len(os.sched_getaffinity(0))
        return dataset
    import zarr

    return zarr.open_array(path, mode="r+")


def fetch(array: Any, selection: Any) -> Any:
    values = array[selection]
    return values.read().result() if hasattr(values, "read") else values


def selections(operation: str, shape: tuple[int, ...]) -> list[Any]:
    if operation != "windows":
        return [STRIDED if operation == "strided" else slice(None)]
    corners = np.outer(np.arange(500), (7919, 104729, 1299709)) % (np.array(shape) - 48)
    return [tuple(slice(int(low), int(low) + 48) for low in corner) for corner in corners]


def without_chunks(path: Path) -> Path:
    copy = path.with_name("written")
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir()
    shutil.copy(next(f for f in (path / "zarr.json", path / ".zarray") if f.exists()), copy)
    return copy


def time_once(peer: str, operation: str, path: Path, truth: Any) -> float:
    wanted = selections(operation, truth.shape)
    if operation == "write":
        path = without_chunks(path)
    start = time.perf_counter()
    array = open_array(peer, path)
    if operation == "write":
        array[:] = truth
    else:
        for selection in wanted:
            values = fetch(array, selection)
    seconds = time.perf_counter() - start
    if operation == "write":
        values = fetch(array, wanted[-1])
    if not np.array_equal(values, truth[wanted[-1]]):
        sys.exit(f"{peer} gave wrong values")
    return seconds


def best_time(peer: str, operation: str, path: Path, truth: Any, runs: int) -> float:
    """A run of several seconds varies little, and is not repeated."""
    times = [time_once(peer, operation, path, truth)]
    while len(times) < runs and times[0] < 2:
        times.append(time_once(peer, operation, path, truth))
    return min(times)


def main(peer: str, path: Path, runs: int, operations: list[str]) -> None:
    array = open_array(peer, path)
    values = Path(f"{path}.values")
    truth: Any
    if path.name == "strings":
        truth = np.array(values.read_text().splitlines(), dtype=array.dtype)
    else:
        dtype = getattr(array.dtype, "numpy_dtype", array.dtype)
        truth = np.fromfile(values, dtype).reshape(array.shape)
    print(json.dumps({name: best_time(peer, name, path, truth, runs) for name in operations}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
