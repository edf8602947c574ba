"""Times h5py and omnizarr reading a whole HDF5 dataset that is shuffled and deflated.

Run it with the Python of the zarr3 peer. It exits with 1 if omnizarr misses the target.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import h5py
import numpy as np

from places import BIN

TARGET = 3.0
FRAME = (512, 1024)


def write_photon_counts(path: Path, frames: int) -> None:
    random = np.random.default_rng(0)
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset(
            "counts",
            (frames, *FRAME),
            np.float32,
            chunks=(1, *FRAME),
            shuffle=True,
            compression="gzip",
            compression_opts=1,
        )
        for frame in range(frames):
            dataset[frame] = random.poisson(lam=20, size=FRAME).astype(np.float32)


def time_h5py(path: Path) -> tuple[float, int]:
    """The seconds to open and read the dataset, and the CRC-32 of its elements."""
    start = time.perf_counter()
    with h5py.File(path) as file:
        values = file["counts"][...]
    return time.perf_counter() - start, zlib.crc32(values)


def time_omnizarr(build: Path, path: Path, runs: int) -> tuple[float, int]:
    command = [str(build / "bin" / "bench_hdf5_read"), str(path / "counts"), str(runs)]
    seconds, checksum = subprocess.check_output(command, text=True).split()
    return float(seconds), int(checksum)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=BIN.parent)
    parser.add_argument("--folder", type=Path, help="where to put the file, such as /dev/shm")
    parser.add_argument("--frames", type=int, default=128, help="of 2 MiB each")
    parser.add_argument("--runs", type=int, default=5, help="the best one counts")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        path = Path(folder) / "counts.h5"
        write_photon_counts(path, arguments.frames)
        theirs, expected = min(time_h5py(path) for _ in range(arguments.runs))
        ours, found = time_omnizarr(arguments.build, path, arguments.runs)
    if found != expected:
        sys.exit("omnizarr and h5py read different values")
    print(
        f"{2 * arguments.frames} MiB of float32, shuffle and deflate: "
        f"h5py {h5py.__version__} {theirs:.3f} s, omnizarr {ours:.3f} s, "
        f"{theirs / ours:.2f}x as fast (target: {TARGET:g}x)"
    )
    return 0 if theirs / ours >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
