"""The values of the arrays in stores/. They never come from omnizarr."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

SHAPE = (16, 24)


def values(data_type: str, shape: Sequence[int], modulus: int = 101) -> Any:
    """A type that NumPy lacks is given as one that holds the same values."""
    # Each number comes three times, so that a compressor has something to compress.
    n = ((np.arange(math.prod(shape)) // 3 * 7 + 1) % modulus).reshape(shape)
    if data_type == "bool":
        return n % 2 == 1
    if data_type.startswith("complex"):
        return (n - 0.5j * n).astype(data_type)
    if data_type in ("string", "U4"):
        return np.char.add("é", n.astype("U3"))
    if data_type in ("bytes", "S4"):
        return np.char.add(b"\xff", n.astype("S3"))
    if data_type == "record":
        return np.rec.fromarrays([n, n / 4], dtype=[("count", "<i2"), ("share", "<f8")])
    if data_type in ("bfloat16", "int4") or data_type.endswith("fn"):
        return n
    return n.astype(data_type)
