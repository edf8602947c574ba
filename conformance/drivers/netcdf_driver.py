"""Driver for netCDF-C's NCZarr in its pure Zarr v2 mode, through netCDF4-python."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import netCDF4
import numpy as np

from element_files import load_input, save_output
from node_folder import NODE_NAME, detect_format, link_node, move_node, peek_metadata, scratch_root
from plain_array import PlainArray, parse_plain_array
from protocol import Json, Request, require, serve

LACKS = (
    r"undefined filter|not turned on|Not a valid data type|[Ii]llegal primitive data type"
    r"|not supported|chunksize cannot exceed|are only supported with"
)


def _dataset(root: Path, mode: str) -> Any:
    # netCDF4-python turns "r+" into "w" unless the name is an existing file, which a URL never is.
    with mock.patch("os.path.exists", return_value=True):
        return netCDF4.Dataset(f"file://{root}#mode=zarr,file", mode)


@contextmanager
def _open_parent(request: Request, mode: str) -> Iterator[Any]:
    detect_format(request.path, ("v2",))
    with scratch_root() as root:
        _dataset(root, "w").close()
        link_node(root, request.path)
        with _dataset(root, mode) as dataset:
            dataset.set_auto_maskandscale(False)
            dataset.set_auto_chartostring(False)
            yield dataset


@contextmanager
def _open_array(request: Request, mode: str) -> Iterator[Any]:
    with _open_parent(request, mode) as dataset:
        # netCDF-C opens the group, and leaves out a variable whose type or codec it lacks.
        is_hidden = NODE_NAME not in dataset.variables and (request.path / ".zarray").exists()
        require(not is_hidden, "this array, and hides it")
        yield dataset.variables[NODE_NAME]


def read(request: Request) -> Json:
    with _open_array(request, "r") as variable:
        values = np.asarray(variable[request.slices(variable.shape)])
        if variable.dtype is str:
            values = _as_stored_strings(values, peek_metadata(request.path)["dtype"])
        return save_output(request, values)


def _as_stored_strings(values: Any, stored_type: str) -> Any:
    """netCDF-C hands out fixed-length strings as C strings, whatever the stored width."""
    if stored_type[1] == "S":
        values = np.char.encode(values.astype(str), "utf-8")
    return values.astype(stored_type)


def _codec_options(plain: PlainArray) -> Json:
    shuffle = [("shuffle", {"elementsize": plain.dtype.itemsize})]
    require(plain.filters in ([], shuffle), "filters other than shuffle")
    if plain.compressor is None:
        require(not plain.filters, "shuffle without a compressor")
        return {}
    name, settings = plain.compressor
    require(name in ("zlib", "zstd", "bz2", "blosc"), f"the codec {name}")
    require(name == "zlib" or not plain.filters, f"shuffle before {name}")
    require(settings.get("level", settings.get("clevel")), "compression level 0")
    if name == "blosc":
        require(settings["shuffle"] != -1, "automatic Blosc shuffling")
        return {
            "compression": f"blosc_{settings['cname']}".replace("blosclz", "lz"),
            "complevel": settings["clevel"],
            "blosc_shuffle": settings["shuffle"],
        }
    return {
        "compression": "bzip2" if name == "bz2" else name,
        "complevel": settings["level"],
        "shuffle": bool(plain.filters),
    }


def create(request: Request) -> None:
    require(request["metadata"]["zarr_format"] == 2, "Zarr v3")
    plain = parse_plain_array(request["metadata"])
    require(plain.order == "C", "F order")
    require(plain.shape, "rank 0")
    require(all(plain.shape), "an empty axis")
    netCDF4.rc_set("ZARR.DIMENSION_SEPARATOR", plain.separator)
    try:
        with scratch_root() as root:
            with _dataset(root, "w") as dataset:
                _create_variable(dataset, plain)
            move_node(root / NODE_NAME, request.path)
    finally:
        # The setting is global, and would also apply to later reads.
        netCDF4.rc_set("ZARR.DIMENSION_SEPARATOR", ".")


def _create_variable(dataset: Any, plain: PlainArray) -> None:
    dataset.createVariable(
        NODE_NAME,
        plain.dtype,
        [dataset.createDimension(f"dim{axis}", size) for axis, size in enumerate(plain.shape)],
        chunksizes=plain.chunks,
        endian="native" if plain.dtype.isnative else "big",
        fill_value=False if plain.fill_value is None else plain.fill_value,
        **_codec_options(plain),
    )


def write(request: Request) -> None:
    with _open_array(request, "r+") as variable:
        require(variable.dtype is not str, "writing strings of a fixed width")
        variable[request.slices(variable.shape)] = load_input(request, variable.dtype)


def create_group(request: Request) -> None:
    require(request["zarr_format"] == 2, "Zarr v3")
    with scratch_root() as root:
        with _dataset(root, "w") as dataset:
            dataset.createGroup(NODE_NAME)
        move_node(root / NODE_NAME, request.path)


def list_children(request: Request) -> Json:
    with _open_parent(request, "r") as dataset:
        group = dataset.groups[NODE_NAME]
        arrays = dict.fromkeys(group.variables, "array")
        return {"children": arrays | dict.fromkeys(group.groups, "group")}


def get_attributes(request: Request) -> Json:
    with _open_parent(request, "r") as dataset:
        node = dataset[NODE_NAME]
        # _FillValue is how netCDF shows the array's fill value.
        names = [name for name in node.ncattrs() if name != "_FillValue"]
        return {"attributes": {name: np.asarray(node.getncattr(name)).tolist() for name in names}}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    operations = [read, create, write, create_group, list_children, get_attributes]
    serve(
        "netCDF-C", netCDF4.__netcdf4libversion__, operations, LACKS, isolate=True, formats=["v2"]
    )
