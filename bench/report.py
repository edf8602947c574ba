"""Benchmark results as Markdown tables and as a chart."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import geometric_mean

# The speed targets are over these.
MAIN_WORKLOADS = ["blosc", "raw", "zstd", "sharded", "gzip", "shuffle-zlib", "tiny-chunks"]
SCATTERED = ["crops", "points", "rows", "columns"]
# The operations, in the order of the table.
OPERATIONS = ["read", "write", "strided", "windows", *SCATTERED, "cold", "slow-open"]


@dataclass
class Timing:
    """Seconds for one operation on one workload."""

    workload: str
    operation: str
    omnizarr: float
    peers: dict[str, float]
    codec_loop: float | None

    @property
    def ratio(self) -> float:
        return min(self.peers.values()) / self.omnizarr


@dataclass
class Check:
    """A figure with a target on one side, or with none if it is there for comparison."""

    name: str
    value: float
    least: float | None = None
    most: float | None = None

    @property
    def holds(self) -> bool:
        return (self.least or 0) <= self.value <= (self.most or math.inf)


def speed_checks(timings: list[Timing]) -> list[Check]:
    """A target over several timings is left out unless they were all run."""
    main = [timing for timing in timings if timing.workload in MAIN_WORKLOADS]
    groups = [
        ("whole reads", [t for t in main if t.operation == "read"], len(MAIN_WORKLOADS), 2.6, 1.6),
        (
            "whole writes",
            [t for t in main if t.operation == "write"],
            len(MAIN_WORKLOADS),
            1.9,
            1.1,
        ),
        (
            ", ".join(SCATTERED),
            [t for t in timings if t.operation in SCATTERED],
            len(SCATTERED),
            2,
            1.3,
        ),
    ]
    checks = []
    for name, group, size, mean, worst in groups:
        ratios = [timing.ratio for timing in group]
        if len(ratios) == size:
            checks += [
                Check(f"{name}: geometric mean", geometric_mean(ratios), least=mean),
                Check(f"{name}: worst ratio", min(ratios), least=worst),
            ]
    targets = {"windows": 2, "slow-open": 3, "cold": 1.3}
    return checks + [
        Check(f"{t.operation} {t.workload}: ratio", t.ratio, least=targets[t.operation])
        for t in by_operation(timings)
        if t.operation in targets
    ]


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def by_operation(timings: list[Timing]) -> list[Timing]:
    return sorted(timings, key=lambda timing: OPERATIONS.index(timing.operation))


def timings_table(timings: list[Timing]) -> str:
    peers = sorted({peer for timing in timings for peer in timing.peers})
    rows = [["seconds", "omnizarr", *peers, "codec loop", "ratio"]]
    for timing in by_operation(timings):
        times = [timing.omnizarr, *map(timing.peers.get, peers), timing.codec_loop]
        cells = ["" if seconds is None else f"{seconds:.3f}" for seconds in times]
        rows.append([f"{timing.operation} {timing.workload}", *cells, f"{timing.ratio:.2f}"])
    return table(rows)


def checks_table(checks: list[Check]) -> str:
    rows = [["figure", "measured", "target", ""]]
    for check in checks:
        target = f"at least {check.least:g}" if check.least else ""
        target += f"at most {check.most:.3g}" if check.most else ""
        rows.append([check.name, f"{check.value:.2f}", target, "" if check.holds else "missed"])
    return table(rows)


def chart(timings: list[Timing]) -> str:
    """A bar per timing, whose length is its ratio, with a line where the fastest peer is."""
    left, top, row = 170, 36, 20
    scale = 420 / max([1.0, *(timing.ratio for timing in timings)])
    bottom = top + row * len(timings)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="660" height="{bottom + 10}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20">Speed of omnizarr, with the fastest peer as 1 (the line)</text>',
    ]
    for position, timing in enumerate(by_operation(timings)):
        y, length = top + row * position, scale * timing.ratio
        colour = "#d9822b" if timing.operation == "write" else "#2b6cb0"
        label = f"{timing.operation} {timing.workload}"
        parts += [
            f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">{label}</text>',
            f'<rect x="{left}" y="{y}" width="{length:.0f}" height="16" fill="{colour}"/>',
            f'<text x="{left + length + 6:.0f}" y="{y + 13}">{timing.ratio:.1f}x</text>',
        ]
    parts.append(f'<path d="M{left + scale:.0f} {top - 4}V{bottom}" stroke="black"/></svg>\n')
    return "\n".join(parts)
