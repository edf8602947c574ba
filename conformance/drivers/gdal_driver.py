"""Driver for GDAL, through its multidimensional API."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.recfunctions import repack_fields
from numpy.typing import NDArray
from osgeo import gdal, gdal_array

from element_files import load_input, save_output
from node_folder import NODE_NAME, detect_format, move_node, peek_metadata, scratch_root
from plain_array import PlainArray, parse_plain_array
from protocol import Json, Request, require, serve

LACKS = (
    r"[Uu]nsupported|not? supported|not handled|not implemented|[Oo]nly .* supported"
    r"|does not support|only supports"
)
BLOSC_SHUFFLES = {0: "NONE", 1: "BYTE", 2: "BIT"}
BLOSC_SHUFFLES_V3 = {"noshuffle": "NONE", "shuffle": "BYTE", "bitshuffle": "BIT"}
CODEC_SETTINGS = {
    "blosc": {"cname", "clevel", "shuffle", "blocksize"},
    "gzip": {"level"},
    "lz4": {"acceleration"},
    "lzma": {"preset"},
    "zlib": {"level"},
    "zstd": {"level", "checksum"},
}


@contextmanager
def _open_group(path: Path, update: bool = False) -> Iterator[Any]:
    """GDAL shows a lone array as the only child of a group."""
    detect_format(path, ("v3", "v2"))
    flags = gdal.OF_MULTIDIM_RASTER | (gdal.OF_UPDATE if update else 0)
    with gdal.OpenEx(str(path), flags, allowed_drivers=["Zarr"]) as dataset:
        yield dataset.GetRootGroup()


def _is_array(path: Path) -> bool:
    if (path / "zarr.json").exists():
        return peek_metadata(path).get("node_type") != "group"
    return (path / ".zarray").exists()


@contextmanager
def _open_array(path: Path, update: bool = False) -> Iterator[Any]:
    with _open_group(path, update) as group:
        names = group.GetMDArrayNames()
        if not names or not _is_array(path):
            raise ValueError(f"no array at {path}")
        yield group.OpenMDArray(names[0])


def _window(request: Request, array: Any) -> Json:
    ranges = request.ranges(dimension.GetSize() for dimension in array.GetDimensions())
    require(all(ranges), "an empty selection")
    return {
        "array_start_idx": [axis.start for axis in ranges],
        "count": [len(axis) for axis in ranges],
        "array_step": [axis.step for axis in ranges],
    }


def _string_dtype(path: Path) -> np.dtype[Any]:
    """GDAL hands out every string type as C strings, whatever the stored width."""
    metadata = peek_metadata(path)
    stored = metadata.get("dtype") or metadata["data_type"]
    if isinstance(stored, str):
        return np.dtype(object if stored in ("string", "|O") else stored)
    size = stored["configuration"]["length_bytes"]
    return np.dtype(f"U{size // 4}" if stored["name"] == "fixed_length_utf32" else f"S{size}")


def _read_strings(array: Any, window: Json, dtype: np.dtype[Any]) -> NDArray[Any]:
    strings = [text or "" for text in array.Read(**window)]
    if dtype.kind == "S":
        strings = [text.encode() if isinstance(text, str) else text for text in strings]
    return np.array(strings, dtype).reshape(window["count"])


def read(request: Request) -> Json:
    with _open_array(request.path) as array:
        window = _window(request, array)
        data_type = array.GetDataType()
        if data_type.GetClass() == gdal.GEDTC_STRING:
            return save_output(request, _read_strings(array, window, _string_dtype(request.path)))
        require(_is_fixed_size(data_type), "a string field as fixed-size bytes")
        return save_output(request, repack_fields(array.ReadAsArray(**window), recurse=True))


def _is_fixed_size(data_type: Any) -> bool:
    if data_type.GetClass() == gdal.GEDTC_COMPOUND:
        return all(_is_fixed_size(field.GetType()) for field in data_type.GetComponents())
    return bool(data_type.GetClass() == gdal.GEDTC_NUMERIC)


def _compressor_options(plain: PlainArray) -> Json:
    if plain.compressor is None:
        return {}
    name, settings = plain.compressor
    known = CODEC_SETTINGS if plain.zarr_format == 2 else ("blosc", "gzip", "zstd")
    require(name in known, f"the codec {name}")
    implied = {"typesize": plain.dtype.itemsize, "format": 1, "check": -1}
    options = {"COMPRESS": name.upper()}
    for key, value in settings.items():
        if value is None or implied.get(key) == value:
            continue
        require(key in CODEC_SETTINGS[name], f"the {name} setting {key}={value}")
        if key == "shuffle":
            value = BLOSC_SHUFFLES.get(value) or BLOSC_SHUFFLES_V3.get(value)
            require(value, "automatic Blosc shuffling")
        if key == "checksum" and not value:
            continue
        options[f"{name}_{key}".upper()] = "YES" if value is True else value
    return options


def _creation_options(plain: PlainArray) -> list[str]:
    options = {"CHUNK_MEMORY_LAYOUT": plain.order, "DIM_SEPARATOR": plain.separator}
    if plain.shape:
        options["BLOCKSIZE"] = ",".join(map(str, plain.chunks))
    if plain.filters:
        name, settings = plain.filters[0]
        is_plain_delta = name == "delta" and settings.get("astype") in (None, settings["dtype"])
        require(is_plain_delta and len(plain.filters) == 1, "filters other than one delta")
        options |= {"FILTER": "DELTA", "DELTA_DTYPE": settings["dtype"]}
    return [f"{key}={value}" for key, value in (options | _compressor_options(plain)).items()]


def _create_dataset(path: Path, zarr_format: int) -> Any:
    options = [f"FORMAT=ZARR_V{zarr_format}", "CREATE_CONSOLIDATED_METADATA=NO"]
    return gdal.GetDriverByName("Zarr").CreateMultiDimensional(str(path), options=options)


def create(request: Request) -> None:
    plain = parse_plain_array(request["metadata"])
    require(plain.dtype.isnative, "big-endian data")
    require(plain.dtype.kind != "b", "bool")
    require(all(plain.shape), "an empty axis")
    names = plain.dimension_names or [f"dim{axis}" for axis in range(len(plain.shape))]
    require(all(names) and len(set(names)) == len(names), "missing or repeated dimension names")
    type_code = gdal_array.NumericTypeCodeToGDALTypeCode(plain.dtype)
    with scratch_root() as root:
        with _create_dataset(root, plain.zarr_format) as dataset:
            group = dataset.GetRootGroup()
            array = group.CreateMDArray(
                NODE_NAME,
                [group.CreateDimension(n, None, None, size) for n, size in zip(names, plain.shape)],
                gdal.ExtendedDataType.Create(type_code),
                _creation_options(plain),
            )
            if plain.fill_value is not None:
                array.SetNoDataValueRaw(np.array(plain.fill_value, plain.dtype).tobytes())
            _write_attributes(array, plain.attributes)
            # GDAL writes metadata when the last handle goes.
            del array, group
        move_node(root / NODE_NAME, request.path)


def write(request: Request) -> None:
    with _open_array(request.path, update=True) as array:
        data_type = array.GetDataType()
        require(data_type.GetClass() == gdal.GEDTC_NUMERIC, "writing other than numbers")
        dtype = np.dtype(gdal_array.GDALTypeCodeToNumericTypeCode(data_type.GetNumericDataType()))
        array.Write(load_input(request, dtype).tobytes(), **_window(request, array))


def resize(request: Request) -> None:
    with _open_array(request.path, update=True) as array:
        array.Resize(request["shape"])


def get_dimension_names(request: Request) -> Json:
    with _open_array(request.path) as array:
        names = [dimension.GetName() for dimension in array.GetDimensions()]
    # These are the names that GDAL gives to unnamed axes.
    names = [None if name == f"dim{axis}" else name for axis, name in enumerate(names)]
    return {"dimension_names": names if any(names) else None}


def create_group(request: Request) -> None:
    with scratch_root() as root:
        _create_dataset(root, request["zarr_format"]).Close()
        move_node(root, request.path)


def list_children(request: Request) -> Json:
    with _open_group(request.path) as group:
        arrays = dict.fromkeys(group.GetMDArrayNames() or [], "array")
        return {"children": arrays | dict.fromkeys(group.GetGroupNames() or [], "group")}


def _write_attributes(node: Any, attributes: Json) -> None:
    existing = {attribute.GetName() for attribute in node.GetAttributes()}
    for name, value in attributes.items():
        if name in existing:
            node.DeleteAttribute(name)
        _write_attribute(node, name, value)


def _write_attribute(node: Any, name: str, value: Any) -> None:
    require(value is not None and not isinstance(value, bool), "a null or boolean attribute")
    if isinstance(value, int):
        node.CreateAttribute(name, [], gdal.ExtendedDataType.Create(gdal.GDT_Int64)).Write(value)
    elif isinstance(value, float):
        node.CreateAttribute(name, [], gdal.ExtendedDataType.Create(gdal.GDT_Float64)).Write(value)
    else:
        is_text = isinstance(value, str)
        subtype = gdal.GEDTST_NONE if is_text else gdal.GEDTST_JSON
        attribute = node.CreateAttribute(name, [], gdal.ExtendedDataType.CreateString(0, subtype))
        attribute.WriteString(value if is_text else json.dumps(value))


def get_attributes(request: Request) -> Json:
    with (_open_array if _is_array(request.path) else _open_group)(request.path) as node:
        return {"attributes": {item.GetName(): item.Read() for item in node.GetAttributes()}}


def set_attributes(request: Request) -> None:
    with (_open_array if _is_array(request.path) else _open_group)(request.path, True) as node:
        _write_attributes(node, request["attributes"])


if __name__ == "__main__":
    gdal.UseExceptions()
    arrays = [read, create, write, resize, get_dimension_names]
    nodes = [create_group, list_children, get_attributes, set_attributes]
    serve("GDAL", gdal.__version__, [*arrays, *nodes], LACKS)
