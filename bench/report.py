"""Benchmark results as Markdown tables and as a chart."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import geometric_mean

# The speed targets are over these.
MAIN_WORKLOADS = ["blosc", "raw", "zstd", "sharded", "gzip", "shuffle-zlib", "tiny-chunks"]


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
    checks = []
    for operation, mean, worst in (("read", 2.4, 1.2), ("write", 1.7, 1.0)):
        ratios = [
            t.ratio for t in timings if t.operation == operation and t.workload in MAIN_WORKLOADS
        ]
        if len(ratios) == len(MAIN_WORKLOADS):
            checks += [
                Check(
                    f"{operation}: geometric mean of the ratios", geometric_mean(ratios), least=mean
                ),
                Check(f"{operation}: worst ratio", min(ratios), least=worst),
            ]
    return checks + [
        Check("windows: ratio", t.ratio, least=2) for t in timings if t.operation == "windows"
    ]


def table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def by_operation(timings: list[Timing]) -> list[Timing]:
    return sorted(timings, key=lambda timing: timing.operation)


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
