"""Times omnizarr, the peers and a codec-only loop on each workload, and checks every result.

Prints the ratios as a table, and writes results.json and chart.svg.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from places import BIN, python_of
from report import MAIN_WORKLOADS, Check, Timing, chart, checks_table, speed_checks, timings_table

BENCH = Path(__file__).resolve().parent
ENGINE = BIN / "bench_engine"
MIB = 2**20

WORKLOADS = [*MAIN_WORKLOADS, "transposed", "big-endian", "strings", "one-shard"]
# Each peer's environment, and the workloads that it can read.
PEERS = {
    "tensorstore": ("tensorstore", set(WORKLOADS) - {"shuffle-zlib", "strings"}),
    "zarr-python": ("zarr3", set(WORKLOADS)),
    "z5py": ("zarr3", {"blosc"}),
}
EXTRA_OPERATIONS = {"sharded": ["windows"], "zstd": ["strided"]}


def measure(*command: object) -> dict[str, float]:
    output = subprocess.check_output([str(word) for word in command], text=True)
    return dict(json.loads(output))


def stored_bytes(array: Path) -> int:
    return sum(file.stat().st_size for file in array.rglob("*") if file.is_file())


def chunk_bytes(array: Path) -> int:
    import zarr

    opened = zarr.open_array(array)
    size = int(opened.dtype.itemsize)
    for length in opened.chunks:
        size *= length
    return size


def time_against_peers(array: Path, runs: int) -> tuple[list[Timing], list[Check]]:
    name = array.name
    operations = ["read", "write", *EXTRA_OPERATIONS.get(name, [])]
    ours = measure(ENGINE, array, runs, "extra-bytes", *operations)
    size = stored_bytes(array.with_name("written")) / stored_bytes(array)
    loop = {} if name == "raw" else measure(ENGINE, array, runs, "codec-read", "codec-write")
    peers = {
        peer: measure(
            python_of(environment), BENCH / "time_peer.py", peer, array, runs, *operations
        )
        for peer, (environment, readable) in PEERS.items()
        if name != "one-shard" and name in readable
    }
    timings = [
        Timing(
            name, op, ours[op], {peer: peers[peer][op] for peer in peers}, loop.get(f"codec-{op}")
        )
        for op in operations
        if peers
    ]
    if name not in MAIN_WORKLOADS:
        return timings, []
    size_limit = 1.03 if name in ("gzip", "shuffle-zlib") else 1.1
    memory_limit = 4 * len(os.sched_getaffinity(0)) * chunk_bytes(array) / MIB + 32
    return timings, [
        Check(f"{name}: bytes written / zarr-python's", size, most=size_limit),
        Check(
            f"{name}: MiB beyond the output of a read", ours["extra-bytes"] / MIB, most=memory_limit
        ),
    ]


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "workloads", nargs="*", metavar="WORKLOAD", help=f"of {', '.join(WORKLOADS)}"
    )
    parser.add_argument("--runs", type=int, default=5, help="each time is the best of this many")
    parser.add_argument("--scratch", default="/dev/shm", help="needs 2 GiB; by default in memory")
    parser.add_argument("--out", type=Path, default=BENCH.parent / "build" / "bench-results")
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(unknown)}")

    timings: list[Timing] = []
    checks: list[Check] = []
    for name in arguments.workloads or WORKLOADS:
        print(f"timing {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
            Path(scratch, ".zgroup").write_text('{"zarr_format": 2}')  # z5py opens only groups.
            subprocess.check_call([sys.executable, BENCH / "workloads.py", scratch, name])
            timed, checked = time_against_peers(Path(scratch, name), arguments.runs)
            timings += timed
            checks += checked + check_engine(Path(scratch, name), arguments.runs)
    checks = speed_checks(timings) + checks

    print(timings_table(timings), checks_table(checks), sep="\n\n")
    arguments.out.mkdir(parents=True, exist_ok=True)
    results = {
        "timings": [{**asdict(timing), "ratio": timing.ratio} for timing in timings],
        "checks": [{**asdict(check), "holds": check.holds} for check in checks],
    }
    (arguments.out / "results.json").write_text(json.dumps(results, indent=2) + "\n")
    (arguments.out / "chart.svg").write_text(chart(timings))
    print(f"\nresults.json and chart.svg are in {arguments.out}")


if __name__ == "__main__":
    main()
