"""A file or folder that omnizarr cannot read is called what it is."""

import gzip
import json
import tarfile

import numpy as np
import pytest
from PIL import Image

from servers import nginx

NAMES = {
    "a.tar": "a tar archive",
    "a.nc": "a gzip file",
    "a.npy": "a NumPy .npy file",
    "a.tif": "a TIFF file",
    "a.grib2": "a GRIB file",
    "a.hdf": "an HDF4 file",
    "a.json": "a JSON file",
    "a.h5": "an empty file",
    "a.txt": "a file in an unknown format",
    "a.parq": "a set of kerchunk references in Parquet",
    "one.icechunk": "an Icechunk repository",
    "two.icechunk": "an Icechunk repository",
}


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    array = {"zarr_format": 2, "shape": [1], "chunks": [1], "dtype": "<i2", "fill_value": 0}
    array |= {"compressor": None, "filters": None, "order": "C"}
    metadata = {".zgroup": {"zarr_format": 2}, "v/.zarray": array}
    files = {
        "a.nc": gzip.compress(b"CDF\1"),
        "a.grib2": b"GRIB\0\0\0\2",
        "a.hdf": b"\x0e\x03\x13\x01\0",
        "a.json": b'{"version": 1, "type": "FeatureCollection"}',
        "a.h5": b"",
        "a.txt": b"Notes",
        "a.parq/.zmetadata": json.dumps({"metadata": metadata, "record_size": 10}).encode(),
        "a.parq/v/refs.0.parq": b"PAR1",
        "one.icechunk/refs/branch.main/ref.json": b'{"snapshot": "1CECHNKREP0F1RSTCMT0"}',
        "two.icechunk/repo": "ICE🧊CHUNK".encode() + bytes(40),
    }
    with nginx(tmp_path_factory.mktemp("other")) as server:
        for name, content in files.items():
            (server.root / name).parent.mkdir(parents=True, exist_ok=True)
            (server.root / name).write_bytes(content)
        np.save(server.root / "a.npy", [1])
        Image.new("L", (2, 2)).save(server.root / "a.tif")
        with tarfile.open(server.root / "a.tar", "w") as archive:
            archive.add(server.root / "a.txt", "a.txt")
        yield server


@pytest.mark.parametrize("name", NAMES)
def test_it_is_named_and_the_exit_code_is_that_of_no_array(web, omnizarr, tmp_path, name):
    for source in (f"{web.root}/{name}", f"{web.url}/{name}"):
        for command in (("read", f"{source}/v"), ("convert", source, tmp_path / "out.zarr")):
            assert f"{source}: found {NAMES[name]}" in omnizarr(*command, expect=3).stderr


def test_what_is_absent_is_still_called_so(web, omnizarr):
    for source in (web.root, web.url):
        assert "no such array" in omnizarr("info", f"{source}/absent.tar/v", expect=3).stderr
