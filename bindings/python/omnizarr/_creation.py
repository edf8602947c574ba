"""The arguments that describe a new array."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict, Union

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from omnizarr import _core
from omnizarr._array import Array, as_shape
from omnizarr._attributes import attributes_text
from omnizarr._node import Place
from omnizarr._types import fill_text, numpy_type, type_name

Codecs = Union[str, Sequence[Union[str, Mapping[str, Any]]]]


class ArrayOptions(TypedDict, total=False):
    """The keywords of create_array. docs/python.md describes them."""

    data: ArrayLike | None
    chunks: int | Iterable[int] | None
    shards: int | Iterable[int] | None
    codecs: Codecs | None
    fill_value: Any
    dimension_names: Sequence[str | None] | None
    attributes: Mapping[str, Any] | None
    zarr_format: int | None
    separator: str | None
    metadata: Mapping[str, Any] | None
    overwrite: bool
    write_empty_chunks: bool


def codec_texts(codecs: Codecs | None) -> list[str] | None:
    if codecs is None:
        return None
    listed = [codecs] if isinstance(codecs, (str, Mapping)) else codecs
    return [c if isinstance(c, str) else json.dumps(dict(c)) for c in listed] or ["none"]


def create_at(
    place: Place,
    create: Callable[[dict[str, Any]], _core.Array],
    shape: int | Iterable[int] | None,
    dtype: DTypeLike | None,
    options: ArrayOptions,
) -> Array:
    """Checks all that it can before `create` replaces anything."""
    if unknown := options.keys() - ArrayOptions.__annotations__.keys():
        raise TypeError(f"create_array has no argument {', '.join(map(repr, sorted(unknown)))}")
    attributes = attributes_text(options.get("attributes") or {})
    keywords = {**place.keywords(), "overwrite": bool(options.get("overwrite"))}
    data = options.get("data")
    if (metadata := options.get("metadata")) is not None:
        given = {name for name, value in options.items() if value is not None}
        others = given - {"metadata", "overwrite", "write_empty_chunks"}
        if others or shape is not None or dtype is not None:
            raise TypeError("metadata describes the whole array, so nothing else may")
        keywords["metadata"] = json.dumps(dict(metadata))
    else:
        if data is not None:
            data = _elements(data, dtype)
            shape = data.shape if shape is None else shape
            dtype = (bytes if data.dtype == object else data.dtype) if dtype is None else dtype
        if shape is None:
            raise TypeError("create_array needs a shape or data")
        keywords |= _layout(as_shape(shape), type_name(dtype), options)
        if data is not None and data.shape != keywords["shape"]:
            raise ValueError(f"the data has the shape {data.shape}, not {keywords['shape']}")

    if "write_empty_chunks" in options:
        place = replace(place, write_empty_chunks=bool(options["write_empty_chunks"]))
    native = create(keywords)
    array = Array(place, native)
    if attributes != "{}":
        native.update_attributes(attributes, [])
    if data is not None:
        array[...] = data
    return array


def _elements(data: ArrayLike, dtype: DTypeLike | None) -> np.ndarray[Any, Any]:
    values = np.asarray(data, None if dtype is None else numpy_type(type_name(dtype)))
    if values.dtype != object or all(isinstance(item, bytes) for item in values.flat):
        return values
    if dtype is None and all(isinstance(item, str) for item in values.flat):
        return values.astype(np.dtypes.StringDType())
    raise TypeError("an array of objects must hold only str or only bytes")


def _layout(shape: tuple[int, ...], name: str, options: ArrayOptions) -> dict[str, Any]:
    def lengths(given: int | Iterable[int] | None) -> tuple[int, ...] | None:
        """One number serves every axis, and -1 stands for a whole axis."""
        if given is None or (isinstance(given, str) and given == "auto"):
            return None
        each = as_shape(given) if isinstance(given, Iterable) else as_shape(given) * len(shape)
        if len(each) != len(shape):
            return each
        return tuple(max(whole, 1) if n == -1 else n for n, whole in zip(each, shape))

    fill, names = options.get("fill_value"), options.get("dimension_names")
    return {
        "shape": shape,
        "dtype": name,
        "chunks": lengths(options.get("chunks")),
        "shards": lengths(options.get("shards")),
        "codecs": codec_texts(options.get("codecs")),
        "fill_value": None if fill is None else fill_text(fill, name),
        "dimension_names": None if names is None else list(names),
        "zarr_format": options.get("zarr_format"),
        "separator": options.get("separator"),
    }
