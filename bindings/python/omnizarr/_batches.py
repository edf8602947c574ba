"""Turns the chunks that zarr-python lists for a pipeline back into one selection of an array.

zarr-python does not tell a pipeline when it resizes an array. So the selection is made on a
stand-in that has the same chunks under the same keys, and whose shape follows from the batch.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

# The chunk's StorePath and ArraySpec, the selections within the chunk and within the values, and
# whether the selection covers all of the chunk that is within the array.
Entry = tuple[Any, Any, Any, Any, bool]


@dataclass
class Batch:
    prefix: str
    """The array's path within the store."""
    shape: list[int]
    """The shape of the stand-in."""
    edges: list[list[Any]] | None
    """For a rectilinear grid, the stand-in's chunk lengths, as in the metadata."""
    key: tuple[Any, ...]
    points: bool


@dataclass(frozen=True)
class Keys:
    """A chunk key encoding."""

    rank: int
    separator: str
    is_prefixed: bool

    def prefix_of(self, path: str) -> str:
        segments = max(self.rank + self.is_prefixed, 1) if self.separator == "/" else 1
        return "/".join(path.split("/")[:-segments])

    def index_of(self, path: str) -> list[int]:
        numbers = path.replace(self.separator, "/").rsplit("/", self.rank)
        return [int(number) for number in numbers[len(numbers) - self.rank :]]


class _Axis:
    """Where the chunks start. In a rectilinear grid, lengths that the batch lacks are made up."""

    def __init__(self, length: int, lengths: dict[int, int] | None) -> None:
        self._length = length
        self._starts: dict[int, int] = {}
        self.edges: list[Any] = []
        position = following = 0
        for index, own in sorted((lengths or {}).items()):
            self.edges.append([own, index + 1 - following])
            self._starts[index] = position + own * (index - following)
            position = self._starts[index] + own
            following = index + 1

    def start(self, index: int) -> int:
        return self._starts[index] if self._starts else index * self._length


def merge(
    entries: Sequence[Entry], keys: Keys, is_regular: bool, drop_axes: Sequence[int]
) -> Batch:
    first, last = entries[0], entries[-1]
    points = not isinstance(first[3], tuple)
    is_box = is_regular and not points and not any(isinstance(s, np.ndarray) for s in first[2])
    # The chunks of a box are listed in C order, so the corners say all.
    telling = (first, last) if is_box else entries
    indices = [keys.index_of(entry[0].path) for entry in telling]
    axes = [
        _Axis(length, None if is_regular else _lengths(telling, indices, axis))
        for axis, length in enumerate(first[1].shape)
    ]
    if is_box:
        key = tuple(
            _span(axis.start(low), start, axis.start(high), stop)
            for axis, low, high, start, stop in zip(axes, *indices, first[2], last[2])
        )
    elif points:
        key = _coordinates(entries, indices, axes)
    else:
        key = _lists(entries, indices, axes, drop_axes)

    shape = [
        axis.start(max(index[i] for index in indices))
        + max(zip((index[i] for index in indices), (e[1].shape[i] for e in telling)))[1]
        for i, axis in enumerate(axes)
    ]
    _clip_to_edge(shape, entries, keys, axes)
    edges = None if is_regular else [axis.edges for axis in axes]
    return Batch(keys.prefix_of(first[0].path), shape, edges, key, points)


def _lengths(entries: Sequence[Entry], indices: list[list[int]], axis: int) -> dict[int, int]:
    return {index[axis]: entry[1].shape[axis] for entry, index in zip(entries, indices)}


def _span(low: int, first: Any, high: int, last: Any) -> Any:
    if isinstance(first, slice):
        return slice(low + first.start, high + last.stop, first.step)
    return low + int(first)


def _clip_to_edge(
    shape: list[int], entries: Sequence[Entry], keys: Keys, axes: list[_Axis]
) -> None:
    """A chunk that is covered by less than its length shows where the array ends.

    The library then replaces such a chunk without reading it.
    """
    covered = next((entry for entry in reversed(entries) if entry[4]), None)
    if covered is None:
        return
    for i, (index, within) in enumerate(zip(keys.index_of(covered[0].path), covered[2])):
        stop = within.stop if isinstance(within, slice) else int(np.max(within)) + 1
        if stop < covered[1].shape[i]:
            shape[i] = axes[i].start(index) + stop


def _positions(selector: Any) -> Any:
    if isinstance(selector, slice):
        return np.arange(selector.start, selector.stop, selector.step)
    positions = np.ravel(selector)
    return positions.nonzero()[0] if positions.dtype == bool else positions


def _in_order(pieces: list[Any], places: list[Any]) -> Any:
    positions = np.concatenate(pieces)
    ordered = np.empty_like(positions)
    ordered[np.concatenate([_positions(place) for place in places])] = positions
    return ordered


def _coordinates(
    entries: Sequence[Entry], indices: list[list[int]], axes: list[_Axis]
) -> tuple[Any, ...]:
    places = [np.concatenate([_positions(entry[3]) for entry in entries])]
    return tuple(
        _in_order([e[2][i] + axis.start(index[i]) for e, index in zip(entries, indices)], places)
        for i, axis in enumerate(axes)
    )


def _lists(
    entries: Sequence[Entry], indices: list[list[int]], axes: list[_Axis], drop_axes: Sequence[int]
) -> tuple[Any, ...]:
    key: list[Any] = []
    kept = 0
    for i, axis in enumerate(axes):
        along = {index[i]: entry for entry, index in zip(entries, indices)}
        pieces = [_positions(entry[2][i]) + axis.start(index) for index, entry in along.items()]
        if i in drop_axes or isinstance(entries[0][2][i], (int, np.integer)):
            key.append(int(pieces[0][0]))
        else:
            key.append(_as_slice(_in_order(pieces, [e[3][kept] for e in along.values()])))
            kept += 1
    return tuple(key)


def _as_slice(positions: Any) -> Any:
    """Ranges are quicker than lists."""
    step = int(positions[1] - positions[0]) if len(positions) > 1 else 1
    if step > 0 and (np.diff(positions) == step).all():
        return slice(int(positions[0]), int(positions[-1]) + 1, step)
    return positions
