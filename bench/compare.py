"""Times omnizarr, the peers and a codec-only loop on each workload, and checks every result.

Prints the ratios as a table, and writes tables.md, results.json and chart.svg.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import storage
from places import BIN, python_of
from report import (
    MAIN_WORKLOADS,
    SCATTERED,
    Check,
    Timing,
    chart,
    checks_table,
    speed_checks,
    timings_table,
)

BENCH = Path(__file__).resolve().parent
ENGINE = BIN / "bench_engine"
MIB = 2**20

OTHER_WORKLOADS = ["table", "attributes", "transposed", "big-endian", "strings", "one-shard"]
WORKLOADS = [*MAIN_WORKLOADS, *OTHER_WORKLOADS]
# Each peer's environment, and the workloads that it can read. The usual winners come first.
PEERS = {
    "tensorstore": ("tensorstore", set(WORKLOADS) - {"shuffle-zlib", "strings"}),
    "z5py": ("zarr3", {"blosc"}),
    "zarr-fused": ("zarr3", set(WORKLOADS)),
    "zarr-python": ("zarr3", set(WORKLOADS)),
}
# The operations that are timed against the peers, where they are not a whole read and write.
OPERATIONS = {
    "zstd": ["read", "write", "strided"],
    "sharded": ["read", "write", "windows", "crops", "points"],
    "table": ["rows", "columns"],
    "attributes": [],
    "one-shard": [],
}


def measure(*command: object, variables: dict[str, str] | None = None) -> dict[str, float]:
    words = [str(word) for word in command]
    return dict(json.loads(subprocess.check_output(words, env=os.environ | (variables or {}))))


def stored_bytes(array: Path) -> int:
    return sum(file.stat().st_size for file in storage.files_of(array))


def peers_of(array: Path) -> dict[str, list[object]]:
    """The start of the command line of each peer that can read the array."""
    return {
        peer: [python_of(environment), BENCH / "time_peer.py", peer, array]
        for peer, (environment, readable) in PEERS.items()
        if array.name in readable
    }


def patience(timing: Timing) -> float:
    """A longer run than this is not repeated, since it is steady or far from the best."""
    return min([2.0, *(2 * seconds for seconds in timing.peers.values())])


def check_written(array: Path) -> None:
    """Has omnizarr read what a peer wrote, and compare it with the workload's values."""
    values = array.with_name("written.values")
    values.unlink(missing_ok=True)
    values.symlink_to(f"{array}.values")
    measure(ENGINE, array.with_name("written"), 1, "check")
    values.unlink()


def time_against_peers(array: Path, runs: int) -> tuple[list[Timing], list[Check]]:
    name = array.name
    operations = OPERATIONS.get(name, ["read", "write"])
    if not operations:
        return [], []
    ours = measure(ENGINE, array, runs, *operations)
    checks = []
    if name in MAIN_WORKLOADS:
        size = stored_bytes(array.with_name("written")) / stored_bytes(array)
        limit = 1.03 if name in ("gzip", "shuffle-zlib") else 1.1
        checks.append(Check(f"{name}: bytes written / zarr-python's", size, most=limit))
    has_loop = "read" in operations and name != "raw"
    loop = measure(ENGINE, array, 1, "codec-read", "codec-write") if has_loop else {}
    timings = [Timing(name, op, ours[op], {}, loop.get(f"codec-{op}")) for op in operations]
    for peer, command in peers_of(array).items():
        times = measure(*command, runs, *(f"{t.operation}={patience(t)}" for t in timings))
        for timing in timings:
            timing.peers[peer] = times[timing.operation]
        if "write" in operations:
            check_written(array)
    shutil.rmtree(array.with_name("written"), ignore_errors=True)
    return timings, checks


def time_on_slow_storage(array: Path, operation: str, runs: int) -> Timing:
    """Each read is made by a new process, which has learned nothing about the storage."""
    timing = Timing(array.name, operation, math.inf, {}, None)
    variables = storage.slow_opening(array) if operation == "slow-open" else {}

    def best_time(command: list[object]) -> float:
        times: list[float] = []
        while not times or (len(times) < runs and min(times) <= patience(timing)):
            if operation == "cold":
                storage.drop_from_page_cache(array)
            times.append(measure(*command, 1, "read", variables=variables)["read"])
        return min(times)

    timing.omnizarr = best_time([ENGINE, array])
    for peer, command in peers_of(array).items():
        timing.peers[peer] = best_time(command)
    return timing


def time_storage(array: Path, disk: Path, runs: int) -> list[Timing]:
    timings = []
    if array.name in ("raw", "tiny-chunks"):
        with tempfile.TemporaryDirectory(dir=disk) as folder:
            copy = storage.copy_to_disk(array, Path(folder))
            timings.append(time_on_slow_storage(copy, "cold", runs))
    if array.name == "tiny-chunks":
        timings.append(time_on_slow_storage(array, "slow-open", runs))
    return timings


def check_memory(array: Path) -> list[Check]:
    """A read may hold 4 chunks a thread and 32 MiB, beyond its output and its indices."""
    operations = [op for op in OPERATIONS.get(array.name, []) if op in SCATTERED]
    checks = []
    for operation in ["read"] * (array.name in MAIN_WORKLOADS) + operations:
        sizes = measure(ENGINE, "--memory", array, operation)
        limit = 4 * len(os.sched_getaffinity(0)) * sizes["chunk"] / MIB + 32
        name = f"{operation} {array.name}: MiB beyond the output"
        checks.append(Check(name, sizes["extra"] / MIB, most=limit))
    return checks


def check_attributes(array: Path, runs: int) -> Check:
    size = (array / "zarr.json").stat().st_size / 1e6
    seconds = measure(ENGINE, array, runs, "read")["read"]
    return Check(f"seconds to read four elements beside {size:.0f} MB of JSON", seconds, most=0.3)


def check_engine(array: Path, runs: int) -> list[Check]:
    name = array.name
    checks = []
    if name == "one-shard" or (name in MAIN_WORKLOADS and name != "raw"):
        times = measure(ENGINE, array, runs, "read-1", "read-2", "write-1", "write-2")
        for op in ("read", "write"):
            gain = times[f"{op}-1"] / times[f"{op}-2"]
            checks.append(Check(f"{name}: {op}, two threads / one", gain, least=1.8))
    if name == "one-shard":
        times = measure(ENGINE, array, runs, "codec-read-1", "codec-read-2")
        gain = times["codec-read-1"] / times["codec-read-2"]
        checks.append(Check(f"{name}: the codec loop's read, two threads / one", gain))
    if name == "blosc":
        names = [f"{kind}-{op}" for op in ("read", "write") for kind in ("memory", "codec")]
        times = measure(ENGINE, array, 2 * runs, *names)
        for op in ("read", "write"):
            share = times[f"codec-{op}"] / times[f"memory-{op}"]
            checks.append(Check(f"blosc: codec's share of a {op} in memory", share, least=0.98))
    if name == "tiny-chunks":
        times = measure(ENGINE, array, runs, "open", "4-rows", "40-rows")
        checks += [
            Check("microseconds to open and read a chunk", times["open"] * 1e6, most=200),
            Check("time of ten times the chunks", times["40-rows"] / times["4-rows"], most=11),
        ]
    return checks


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "workloads", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(WORKLOADS)}"
    )
    parser.add_argument("--runs", type=int, default=5, help="each time is the best of this many")
    parser.add_argument("--scratch", default="/dev/shm", help="needs 2 GiB; by default in memory")
    parser.add_argument(
        "--keep", type=Path, help="keep the workloads in this folder and reuse them; needs 7 GiB"
    )
    parser.add_argument("--disk", type=Path, default=BIN.parent, help="a folder for the cold reads")
    parser.add_argument(
        "--no-scaling", action="store_true", help="skip the checks of thread scaling and overhead"
    )
    parser.add_argument("--out", type=Path, default=BIN.parent / "bench-results")
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(unknown)}")
    if storage.is_in_memory(arguments.disk):
        parser.error(f"{arguments.disk} is in memory; name a folder on a disk with --disk")
    return arguments


def prepare(folder: Path, name: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ".zgroup").write_text('{"zarr_format": 2}')  # z5py opens only groups.
    if not (folder / f"{name}.values").exists():
        subprocess.check_call([sys.executable, BENCH / "workloads.py", folder, name])
    return folder.resolve() / name


def run_workload(array: Path, arguments: argparse.Namespace) -> tuple[list[Timing], list[Check]]:
    timings, checks = time_against_peers(array, arguments.runs)
    timings += time_storage(array, arguments.disk.resolve(), arguments.runs)
    checks += check_memory(array)
    if array.name == "attributes":
        checks.append(check_attributes(array, arguments.runs))
    if not arguments.no_scaling:
        checks += check_engine(array, arguments.runs)
    return timings, checks


def write_results(out: Path, timings: list[Timing], checks: list[Check]) -> str:
    tables = f"{timings_table(timings)}\n\n{checks_table(checks)}\n"
    results = {
        "timings": [{**asdict(timing), "ratio": timing.ratio} for timing in timings],
        "checks": [{**asdict(check), "holds": check.holds} for check in checks],
    }
    out.mkdir(parents=True, exist_ok=True)
    (out / "tables.md").write_text(tables)
    (out / "results.json").write_text(json.dumps(results, indent=2) + "\n")
    (out / "chart.svg").write_text(chart(timings))
    return tables


def main() -> None:
    arguments = parse_arguments()
    start = time.monotonic()
    timings: list[Timing] = []
    checks: list[Check] = []
    for name in arguments.workloads or WORKLOADS:
        print(f"{time.monotonic() - start:3.0f} s: timing {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
            timed, checked = run_workload(prepare(arguments.keep or Path(scratch), name), arguments)
        timings += timed
        checks += checked
        # The files are rewritten after each workload, so an interrupted run leaves what it has.
        tables = write_results(arguments.out, timings, speed_checks(timings) + checks)
    print(f"{tables}\ntables.md, results.json and chart.svg are in {arguments.out}")


if __name__ == "__main__":
    main()
