"""Times re-encoding gzip frames to sharded zstd by omnizarr, tensorstore and zarr-python.

Run it with the zarr3 peer's Python. Each contender is a process of its own. omnizarr's time
includes its start; a peer's leaves out starting Python and importing the library.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from places import BIN, python_of

TARGET = 1.5
FRAME = (1, 512, 1024)
SHARD = (16, 512, 1024)
ENVIRONMENTS = {"tensorstore": "tensorstore", "zarr-python": "zarr3"}


def copy_by_peer(peer: str, source: Path, output: Path) -> float:
    """Fills `output`, which has its metadata, and returns the seconds that it took."""
    if peer == "tensorstore":
        import tensorstore

        def open_array(path: Path) -> Any:
            spec = {"driver": "zarr3", "kvstore": f"file://{path}/"}
            return tensorstore.open({**spec, "context": {"file_io_sync": False}}).result()

        start = time.perf_counter()
        open_array(output).write(open_array(source).read().result()).result()
    else:
        import zarr

        start = time.perf_counter()
        zarr.open_array(output, mode="r+")[...] = zarr.open_array(source)[...]
    return time.perf_counter() - start


def time_omnizarr(executable: Path, source: Path, output: Path) -> float:
    shards = ",".join(map(str, SHARD))
    start = time.perf_counter()
    subprocess.run(
        [executable, "convert", source, output, "--shards", shards, "--codec", "zstd:0"], check=True
    )
    return time.perf_counter() - start


def time_peer(peer: str, source: Path, output: Path, metadata: str) -> float:
    output.mkdir()
    (output / "zarr.json").write_text(metadata)
    python = python_of(ENVIRONMENTS[peer])
    command = [str(python), __file__, "--as-peer", peer, str(source), str(output)]
    return float(subprocess.check_output(command, text=True))


def compare(executable: Path, frames: int, runs: int, folder: Path) -> dict[str, float]:
    """The best time of each contender. They take turns, and all write the same metadata."""
    import zarr

    values = np.random.default_rng(0).poisson(20, (frames, *FRAME[1:])).astype(np.float32)
    source, output = folder / "gzip", folder / "sharded"
    zarr.create_array(source, data=values, chunks=FRAME, compressors=zarr.codecs.GzipCodec(level=1))
    best: dict[str, float] = {}
    metadata = ""
    for name in ["omnizarr", *ENVIRONMENTS] * runs:
        if name == "omnizarr":
            seconds = time_omnizarr(executable, source, output)
            metadata = (output / "zarr.json").read_text()
        else:
            seconds = time_peer(name, source, output, metadata)
        if name not in best and not np.array_equal(zarr.open_array(output)[...], values):
            sys.exit(f"{name} wrote wrong values")
        best[name] = min(seconds, best.get(name, seconds))
        shutil.rmtree(output)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = BIN / "omnizarr"
    parser.add_argument("--omnizarr", type=Path, default=default, help="the executable")
    parser.add_argument("--frames", type=int, default=128, help="how many frames of 2 MiB")
    parser.add_argument("--runs", type=int, default=5, help="the best of so many counts")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--as-peer", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_peer:
        peer, source, output = arguments.as_peer
        print(copy_by_peer(peer, Path(source), Path(output)))
        return
    with tempfile.TemporaryDirectory() as folder:
        best = compare(arguments.omnizarr, arguments.frames, arguments.runs, Path(folder))
    ratio = min(best[peer] for peer in ENVIRONMENTS) / best["omnizarr"]
    if arguments.json:
        print(json.dumps({"seconds": best, "ratio": ratio, "target": TARGET}))
        return
    for name, seconds in best.items():
        print(f"{name:12} {seconds:7.3f} s")
    print(f"omnizarr is {ratio:.2f}x as fast as the faster peer; the target is {TARGET}x")


if __name__ == "__main__":
    main()
