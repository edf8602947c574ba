"""The selection of a request, for a library whose arrays have `oindex` and `vindex`."""

from __future__ import annotations

from typing import Any

import numpy as np

from protocol import Request, as_slice

INDEXING_FEATURES = ["indices", "points"]


def indexing(request: Request, array: Any) -> tuple[Any, tuple[Any, ...]]:
    """Returns the object to subscript, and the subscript."""
    if "points" in request.members:
        return array.vindex, tuple(np.array(axis, np.int64) for axis in request["points"])
    if "indices" in request.members:
        return array.oindex, tuple(_axis(entry) for entry in request["indices"])
    return array, request.slices(array.shape)


def _axis(entry: Any) -> Any:
    if isinstance(entry, list):
        return as_slice(range(*entry))
    return np.array(entry["mask"], bool) if "mask" in entry else np.array(entry["list"], np.int64)
