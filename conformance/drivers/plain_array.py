"""A `create` request as the arguments of a library that takes options, not a metadata document."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from protocol import Json, require

_CORE_TYPES = {"bool", "float16", "float32", "float64", "complex64", "complex128"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}

Codec = tuple[str, Json]


@dataclass(frozen=True)
class PlainArray:
    """A numeric array on a regular grid, with the format's usual chunk keys."""

    zarr_format: int
    shape: list[int]
    chunks: list[int]
    dtype: np.dtype[Any]
    fill_value: bool | int | float | complex | None
    order: str
    separator: str
    filters: list[Codec]
    compressor: Codec | None
    dimension_names: list[str | None] | None
    attributes: Json


def parse_plain_array(metadata: Json) -> PlainArray:
    """Answers `unsupported` for any array that is not plain."""
    return _parse_v2(metadata) if metadata["zarr_format"] == 2 else _parse_v3(metadata)


def _parse_v2(metadata: Json) -> PlainArray:
    spelling = metadata["dtype"]
    is_numeric = isinstance(spelling, str) and spelling[0] in "<>|" and spelling[1] in "biufc"
    require(is_numeric, f"the data type {spelling}")
    dtype = np.dtype(spelling)
    compressor = metadata["compressor"]
    return PlainArray(
        zarr_format=2,
        shape=metadata["shape"],
        chunks=metadata["chunks"],
        dtype=dtype,
        fill_value=_fill_value(metadata["fill_value"], dtype),
        order=metadata["order"],
        separator=metadata.get("dimension_separator", "."),
        filters=[_v2_codec(codec) for codec in metadata.get("filters") or []],
        compressor=_v2_codec(compressor) if compressor else None,
        dimension_names=None,
        attributes={},
    )


def _parse_v3(metadata: Json) -> PlainArray:
    data_type = metadata["data_type"]
    require(isinstance(data_type, str) and data_type in _CORE_TYPES, f"the data type {data_type}")
    require(not metadata.get("storage_transformers"), "storage transformers")
    grid_name, grid = _extension(metadata["chunk_grid"])
    require(grid_name == "regular", f"the chunk grid {grid_name}")
    encoding_name, encoding = _extension(metadata["chunk_key_encoding"])
    require(encoding_name == "default", f"the chunk key encoding {encoding_name}")

    codecs = [_extension(codec) for codec in metadata["codecs"]]
    names = [name for name, _ in codecs]
    reversal = ("transpose", {"order": list(reversed(range(len(metadata["shape"]))))})
    order = "F" if codecs[0] == reversal else "C"
    (serializer, layout), *compressors = codecs[1:] if order == "F" else codecs
    require(serializer == "bytes" and len(compressors) <= 1, f"the codec chain {names}")

    dtype = np.dtype(data_type).newbyteorder(">" if layout.get("endian") == "big" else "=")
    return PlainArray(
        zarr_format=3,
        shape=metadata["shape"],
        chunks=grid["chunk_shape"],
        dtype=dtype,
        fill_value=_fill_value(metadata["fill_value"], dtype),
        order=order,
        separator=encoding.get("separator", "/"),
        filters=[],
        compressor=compressors[0] if compressors else None,
        dimension_names=metadata.get("dimension_names"),
        attributes=metadata.get("attributes", {}),
    )


def _v2_codec(codec: Json) -> Codec:
    return codec["id"], {key: value for key, value in codec.items() if key != "id"}


def _extension(value: Json | str) -> Codec:
    if isinstance(value, str):
        return value, {}
    return value["name"], value.get("configuration", {})


def _fill_value(value: Any, dtype: np.dtype[Any]) -> Any:
    if isinstance(value, list):
        return complex(*(_fill_value(part, np.finfo(dtype).dtype) for part in value))
    if isinstance(value, str) and value.startswith("0x"):
        number = np.frombuffer(bytes.fromhex(value[2:]), dtype.newbyteorder(">"))[0]
        require(not np.isnan(number), "a fill value with chosen NaN bits")
        return float(number)
    return float(value) if isinstance(value, str) else value
