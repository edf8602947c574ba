"""Times the Python package against C++, and its pipeline and xarray engine against the usual ones.

Run it with the Python of the peer environment `python`, on a build that has the package. It prints
a table of figures and their targets.
"""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import sys
import tempfile
import timeit
import warnings
from pathlib import Path

import numpy as np

from compare import BENCH, ENGINE, OPERATIONS, WORKLOADS, check_written, measure, prepare
from places import BIN
from report import MAIN_WORKLOADS, Check, checks_table

PACKAGE = str(BIN.parent / "python")
PIPELINE = {"ZARR_CODEC_PIPELINE__PATH": "omnizarr.pipeline.CodecPipeline"}


def time_peer(peer: str, array: Path, runs: int, operations: list[str]) -> dict[str, float]:
    variables = PIPELINE if peer == "zarr-python" else {}
    command = (sys.executable, BENCH / "time_peer.py", peer, array, runs)
    times = measure(*command, *operations, variables={"PYTHONPATH": PACKAGE, **variables})
    if "write" in operations:
        check_written(array)
    return times


def against_cpp(array: Path, runs: int) -> list[Check]:
    operations = OPERATIONS.get(array.name, ["read", "write"])
    if not operations:
        return []
    cpp = measure(ENGINE, array, runs, *operations)
    ours = time_peer("omnizarr", array, runs, operations)
    return [
        Check(f"{op} {array.name}: Python's time / C++'s", ours[op] / cpp[op], most=1.1)
        for op in operations
    ]


def pipeline_gains(array: Path, runs: int) -> dict[str, float]:
    ours = time_peer("zarr-python", array, runs, ["read", "write"])
    fused = time_peer("zarr-fused", array, runs, ["read", "write"])
    return {operation: fused[operation] / seconds for operation, seconds in ours.items()}


def pipeline_checks(gains: dict[str, dict[str, float]]) -> list[Check]:
    checks = []
    for operation, target in (("read", 2.3), ("write", 1.8)) if gains else ():
        each = {name: gain[operation] for name, gain in gains.items()}
        label = "FusedCodecPipeline's time / our pipeline's"
        checks += [Check(f"{operation} {name}: {label}", each[name], least=1) for name in each]
        mean = statistics.geometric_mean(each.values())
        checks.append(Check(f"{operation}, geometric mean of {len(each)}", mean, least=target))
    return checks


def small_read(folder: Path, runs: int) -> Check:
    """The whole time of a read from the cache, which bounds what Python adds to any small read."""
    import omnizarr

    context = omnizarr.Context(cache_bytes=2**20)
    array = omnizarr.create_array(folder / "small", data=np.ones((64, 64)), context=context)
    seconds = min(timeit.repeat(lambda: array[8:12, 8:12], number=2000, repeat=runs)) / 2000
    return Check("microseconds for a small read from the cache", seconds * 1e6, most=10)


def many_variables(folder: Path, count: int, runs: int) -> Check:
    import xarray

    values = np.random.default_rng(0).random((count, 20, 30))
    data = xarray.Dataset({f"v{i}": (("y", "x"), plane) for i, plane in enumerate(values)})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        data.to_zarr(folder / "many")

    def best(engine: str) -> float:
        def load() -> object:
            return xarray.open_dataset(folder / "many", engine=engine).load()

        xarray.testing.assert_identical(load(), data)
        return min(timeit.repeat(load, number=1, repeat=runs))

    gain = best("zarr") / best("omnizarr")
    return Check(f"xarray, {count} variables: the time of engine zarr / ours", gain, least=3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(WORKLOADS)}, or none")
    parser.add_argument("--runs", type=int, default=5, help="each time is the best of this many")
    parser.add_argument("--variables", type=int, default=500, help="for xarray")
    parser.add_argument("--scratch", default="/dev/shm", help="needs 2 GiB; by default in memory")
    parser.add_argument(
        "--keep", type=Path, help="keep the workloads in this folder and reuse them"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - {*WORKLOADS, "none"}:
        parser.error(f"no such workload: {', '.join(unknown)}")
    sys.path.insert(0, PACKAGE)
    os.environ.pop("ZARR_CODEC_PIPELINE__PATH", None)

    checks, gains = [], {}
    for name in [name for name in arguments.workloads or WORKLOADS if name != "none"]:
        print(f"timing {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
            array = prepare(arguments.keep or Path(scratch), name)
            checks += against_cpp(array, arguments.runs)
            if name in MAIN_WORKLOADS:
                gains[name] = pipeline_gains(array, arguments.runs)
            shutil.rmtree(array.with_name("written"), ignore_errors=True)
    checks += pipeline_checks(gains)
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
        checks.append(small_read(Path(scratch), arguments.runs))
        checks.append(many_variables(Path(scratch), arguments.variables, arguments.runs))
    print(checks_table(checks))


if __name__ == "__main__":
    main()
