"""Times joining monthly netCDF-4 files into one store, by omnizarr and by xarray with Dask.

Run it with the Python of the datasets peer. Each contender is a process of its own, and has its
default settings. omnizarr's time includes its start; xarray's leaves out starting Python and the
imports. It exits with 1 if omnizarr misses the target for the time or for the memory.
"""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

from places import BIN

TARGET = 3.0
MEMORY_MIB = 128
MOST_MIB_ON_TOP = 48
GRID = (361, 720)
MONTHS = 24

# A child inherits its parent's peak memory, so a process that has imported nothing starts omnizarr.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def write_months(folder: Path, steps: int, shuffle: bool) -> list[Path]:
    """Smooth temperatures with noise, in hundredths of a kelvin. Each file has its own epoch."""
    import netCDF4
    import numpy as np

    random = np.random.default_rng(0)
    lat, lon = np.linspace(-90, 90, GRID[0]), np.linspace(0, 360, GRID[1], endpoint=False)
    climate = 250 + 50 * np.cos(np.radians(lat))[:, None] + 5 * np.sin(np.radians(3 * lon))
    paths = [folder / f"{2020 + month // 12}-{month % 12 + 1:02}.nc" for month in range(MONTHS)]
    for path in paths:
        with netCDF4.Dataset(path, "w") as file:
            for name, values in {"time": 12.0 * np.arange(steps), "lat": lat, "lon": lon}.items():
                file.createDimension(name, len(values))
                file.createVariable(name, "f8", (name,))[:] = values
            file["time"].units = f"hours since {path.stem}-01"
            tas = file.createVariable(
                "tas", "f4", ("time", "lat", "lon"), "zlib", shuffle=shuffle, chunksizes=(1, *GRID)
            )
            tas[:] = np.round(climate + random.normal(0, 0.5, (steps, *GRID)), 2)
    return paths


def join_by_xarray(paths: list[str], output: str) -> float:
    import dask.array  # noqa: F401
    import netCDF4  # noqa: F401
    import xarray
    import zarr  # noqa: F401

    warnings.simplefilter("ignore")
    start = time.perf_counter()
    xarray.open_mfdataset(paths, combine="nested", concat_dim="time").to_zarr(output)
    return time.perf_counter() - start


def time_xarray(paths: list[Path], output: Path) -> float:
    command = [sys.executable, __file__, "--as-peer", *map(str, paths), str(output)]
    return float(subprocess.check_output(command, text=True))


def time_omnizarr(command: list[str]) -> tuple[float, float]:
    """The seconds, and the peak of the resident memory in MiB."""
    printed = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *command], text=True)
    seconds, kibibytes = map(float, printed.split())
    return seconds, kibibytes / 1024


def require_same(ours: Path, theirs: Path) -> None:
    import xarray

    found, expected = (xarray.open_zarr(store, consolidated=False) for store in (ours, theirs))
    if not found.identical(expected):
        sys.exit("omnizarr and xarray wrote different data sets")


def mebibytes_in(paths: list[Path]) -> float:
    return sum(path.stat().st_size for path in paths if path.is_file()) / 2**20


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--omnizarr", type=Path, default=BIN / "omnizarr", help="the executable")
    parser.add_argument("--folder", type=Path, help="where to put the files, such as /dev/shm")
    parser.add_argument("--steps", type=int, default=43, help="in each file, of 1 MiB each")
    parser.add_argument("--runs", type=int, default=3, help="the best one counts")
    parser.add_argument("--no-shuffle", action="store_true", help="deflate the files unshuffled")
    parser.add_argument("--as-peer", nargs="+", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_peer:
        print(join_by_xarray(arguments.as_peer[:-1], arguments.as_peer[-1]))
        return 0

    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        folder = Path(name)
        paths = write_months(folder, arguments.steps, not arguments.no_shuffle)
        stores = [folder / "omnizarr.zarr", folder / "xarray.zarr"]
        command = [str(arguments.omnizarr), "convert", *map(str, paths), str(stores[0])]
        command += ["--concat", "time", "--memory", f"{MEMORY_MIB}MiB"]
        ours, theirs, peak = float("inf"), float("inf"), 0.0
        for _ in range(arguments.runs):
            for store in stores:
                shutil.rmtree(store, ignore_errors=True)
            seconds, mebibytes = time_omnizarr(command)
            ours, peak = min(ours, seconds), max(peak, mebibytes)
            theirs = min(theirs, time_xarray(paths, stores[1]))
        require_same(stores[0], stores[1])
        values = MONTHS * arguments.steps * GRID[0] * GRID[1] * 4 / 2**20
        print(f"{MONTHS} files, {values:.0f} MiB of values in {mebibytes_in(paths):.0f} MiB")
        for store, seconds in zip(stores, (ours, theirs), strict=True):
            size = mebibytes_in(list(store.rglob("*")))
            print(f"{store.stem:9} {seconds:7.2f} s, output of {size:.0f} MiB")
    most = MEMORY_MIB + MOST_MIB_ON_TOP
    print(f"omnizarr is {theirs / ours:.2f}x as fast (target: {TARGET:g}x)")
    print(f"it peaks at {peak:.0f} MiB with --memory {MEMORY_MIB}MiB (target: under {most} MiB)")
    return 0 if theirs / ours >= TARGET and peak < most else 1


if __name__ == "__main__":
    sys.exit(main())
