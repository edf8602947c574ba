"""Bugs for planted_driver.py that concern lists, masks and points."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np

from planting import Bug, Forward, Json

Positions = list[int]


def _lists(request: Json) -> dict[int, Positions]:
    """The request's lists, by axis."""
    entries = enumerate(request.get("indices", []))
    return {axis: entry["list"] for axis, entry in entries if "list" in entry}


def _changed(request: Json, change: Callable[[Positions], Positions]) -> Json:
    if "points" in request:
        return {**request, "points": [change(axis) for axis in request["points"]]}
    if "indices" not in request:
        return request
    axes = [{"list": change(one["list"])} if "list" in one else one for one in request["indices"]]
    return {**request, "indices": axes}


def changing_positions(change: Callable[[Positions], Positions]) -> Bug:
    return lambda request, forward: forward(_changed(request, change))


def first_write_wins(request: Json, forward: Forward) -> Json:
    """Writes the same int32 values to the same places, but in reverse order."""
    if request["op"] != "write":
        return forward(request)
    values = np.fromfile(request["in"], "<i4").reshape(request["shape"])
    np.flip(values, tuple(_lists(request)) or (0,)).tofile(request["in"])
    return forward(_changed(request, lambda positions: positions[::-1]))


def lists_as_points(request: Json, forward: Forward) -> Json:
    points = list(_lists(request).values())
    others = {name: value for name, value in request.items() if name != "indices"}
    return forward({**others, "points": points} if points else request)


def points_as_lists(request: Json, forward: Forward) -> Json:
    """Writes the value of each point to its whole row of the combinations."""
    if request["op"] != "write":
        return forward(request)
    values = np.fromfile(request["in"], "<i4")
    np.repeat(values, len(values)).tofile(request["in"])
    lists = [{"list": axis} for axis in request.pop("points")]
    return forward({**request, "indices": lists, "shape": [len(values)] * 2})


def repeats_cover_a_chunk(request: Json, forward: Forward) -> Json:
    """Starts a chunk afresh if it is written as many elements as it has."""
    if request["op"] == "write" and np.prod(request["shape"]) == 2 * 3:
        Path(request["path"], "c/1/1").unlink()
    return forward(request)


def writes_until_the_bad_index(request: Json, forward: Forward) -> Json:
    reply = forward(request)
    if request["op"] == "write" and reply["status"] == "error":
        forward(_changed(request, lambda positions: [*positions[:-1], positions[0]]))
    return reply


# For each bug: its function, some cases to run, and a verdict that must be among theirs.
SELECTION_BUGS: dict[str, tuple[Bug, str, str]] = {
    "sorts-lists": (changing_positions(sorted), "v?/read/lists/unsorted", "wrong-data"),
    "sorts-written-lists": (changing_positions(sorted), "v3/update/lists/permuted", "wrong-data"),
    "negative-is-zero": (
        changing_positions(lambda positions: [max(one, 0) for one in positions]),
        "v3/*/lists/negative",
        "wrong-data",
    ),
    "clips-indices": (
        changing_positions(lambda positions: [min(one, 6) for one in positions]),
        "v2/invalid/points/read-beyond",
        "accepted-invalid",
    ),
    "lists-as-points": (lists_as_points, "v?/read/lists/two-axes", "wrong-data"),
    "points-as-lists": (points_as_lists, "v?/update/points/unsorted", "wrong-data"),
    "repeats-cover-a-chunk": (repeats_cover_a_chunk, "v3/update/lists/chunk-length", "wrong-data"),
    "writes-until-the-bad-index": (writes_until_the_bad_index, "*/write-beyond", "bad-output"),
}
