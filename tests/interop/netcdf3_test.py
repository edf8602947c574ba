"""netCDF-3 files that netCDF-C and SciPy write, read and converted by omnizarr."""

import json
import struct

import numpy as np
import pytest

from faulty_proxy import proxy_for
from servers import client_environment, nginx

FORMS = ("NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA")

WRITE = """
import os, sys, netCDF4, numpy as np, scipy.io
os.chdir(sys.argv[1])
for form in sys.argv[2:]:
    with netCDF4.Dataset(form + ".nc", "w", format=form) as file:
        file.setncatts({"title": "Zürich", "version": np.int32(3), "empty": "", "whole": 2.0})
        for name, length in (("time", None), ("y", 3), ("x", 5), ("letters", 3), ("bare", 2)):
            file.createDimension(name, length)
        time = file.createVariable("time", "f8", ("time",))
        time.units = "days since 2000-01-01"
        time[:] = np.arange(5)
        file.createVariable("x", "f4", ("x",))[:] = np.arange(5) + 0.5
        air = file.createVariable("air", "i2", ("time", "y", "x"), fill_value=-99)
        air.setncatts({"scale_factor": 0.5, "valid_range": np.int16([-500, 500])})
        air[:4] = np.arange(60).reshape(4, 3, 5)
        file.createVariable("rain", "f4", ("y", "x"), fill_value=np.nan)[1:] = 0
        file.createVariable("flag", "i1", ("time",))[:] = [-128, -1, 0, 1, 127]
        names = np.array([b"a", b"bcd", b""], "S3").view("S1").reshape(3, 3)
        file.createVariable("név", "S1", ("y", "letters"))[:] = names
        file.createVariable("code", "S1", ("y", "letters"), fill_value=b"-")[0] = names[1]
        file.createVariable("crs", "i4").assignValue(4326)
        for code in ("u1", "u2", "u4", "i8", "u8") if form.endswith("DATA") else ():
            wide = file.createVariable(code, code, ("time",))
            wide[:] = np.iinfo(code).max - np.arange(3, 8, dtype=code)
            wide.most = np.array(np.iinfo(code).max, code)

# In these layouts the first axis is unlimited.
random = np.random.default_rng(1)
layouts = {
    "lone": {"a": ("i2", 7, 3)},
    "empty": {"a": ("i2", 0, 3), "b": ("f8", 0)},
    "wide": {"a": ("f8", 2, 1025, 513), "b": ("i2", 2, 3)},
    "far": {"a": ("i4", 70), "b": ("i1", 70, 70001)},
    "near": {"a": ("i2", 3000, 3), "b": ("i1", 3000, 1501)},
}
for name, variables in layouts.items():
    with netCDF4.Dataset(name + ".nc", "w", format="NETCDF3_CLASSIC") as file:
        file.history = "x" * 70000
        file.createDimension("t", None)
        for variable, (code, *shape) in variables.items():
            axes = [file.createDimension(f"{variable}{n}", n).name for n in shape[1:]]
            file.createVariable(variable, code, ("t", *axes))
        for variable, (code, *shape) in variables.items():
            values = random.integers(-100, 100, shape).astype(code)
            file[variable][: len(values)] = values
            np.save(f"{name}-{variable}.npy", values)

with scipy.io.netcdf_file("scipy.nc", "w") as file:
    file.createDimension("t", None)
    file.createVariable("a", "i1", ("t",))[:] = [1, 2, 3, 4, 5]
    file.place = "Zürich".encode("latin1") + b"\\0"
"""

JUDGE = """
import sys, xarray
for file, copy in zip(sys.argv[1::2], sys.argv[2::2]):
    expected = xarray.load_dataset(file, engine="netcdf4")
    found = xarray.load_dataset(copy, engine="zarr", consolidated=False)
    xarray.testing.assert_identical(found, expected)
    # Masking turns text into objects.
    assert all(found[name].dtype == expected[name].dtype for name in expected if name != "code")
"""


@pytest.fixture(scope="module")
def web(peer_python, tmp_path_factory):
    with nginx(tmp_path_factory.mktemp("netcdf3")) as server:
        peer_python("datasets", WRITE, server.root, *FORMS)
        yield server


def test_xarray_sees_the_copy_as_it_sees_the_file(web, omnizarr, peer_python, tmp_path):
    pairs = []
    for form in FORMS:
        for version, source in ((2, web.root), (3, web.url)):
            copy = tmp_path / f"{form}-{version}.zarr"
            arguments = (f"{source}/{form}.nc", copy, "--format", version, "--verify")
            omnizarr("convert", *arguments, env=client_environment())
            pairs += [web.root / f"{form}.nc", copy]
    peer_python("datasets", JUDGE, *pairs)


def test_metadata(web, info, omnizarr):
    file = web.root / "NETCDF3_64BIT_DATA.nc"
    root = info(file)
    assert root["format"] == "netcdf3"
    assert json.dumps(root["attributes"], sort_keys=True, ensure_ascii=False) == (
        '{"empty": "", "title": "Zürich", "version": 3, "whole": 2.0}'
    )
    members = {child["name"]: child for child in root["children"]}
    assert members["air"]["dimension_names"] == ["time", "y", "x"]
    assert members["air"]["fill_value"] == -99
    assert members["u8"]["attributes"] == {"most": 2**64 - 1}
    omnizarr("validate", file)
    omnizarr("validate", f"{web.url}/{file.name}", env=client_environment())
    assert "only Zarr" in omnizarr("attrs", file, "--set", "a=1", expect=1).stderr
    assert "no such array" in omnizarr("read", file / "bare", expect=3).stderr


@pytest.mark.parametrize("name", ["lone", "empty", "wide", "far", "near"])
def test_every_layout_of_records(web, read, name):
    for saved in web.root.glob(f"{name}-*.npy"):
        expected = np.load(saved)
        for source in (web.root, web.url):
            path = f"{source}/{name}.nc/{saved.stem[-1]}"
            np.testing.assert_array_equal(read(path), expected, strict=True)
            for part in (np.s_[1::3,], np.s_[1:, 1:-1])[: expected.ndim]:
                text = ",".join(f"{s.start}:{s.stop or ''}:{s.step or 1}" for s in part)
                np.testing.assert_array_equal(read(path, f"--slice={text}"), expected[part])


def test_a_small_variable_at_a_url_costs_few_bytes_or_few_requests(web, read):
    with proxy_for(web.port) as proxy:
        read(f"{proxy.url}/far.nc/a")
        assert sum(len(exchange.reply.body) for exchange in proxy.log) < 150_000
        proxy.log.clear()
        read(f"{proxy.url}/near.nc/a")
        assert len(proxy.log) <= 12


def test_scipy_and_a_file_of_any_name(web, read, info):
    (web.root / "scipy.dat").write_bytes((web.root / "scipy.nc").read_bytes())
    for source in (web.root, web.url):
        assert read(f"{source}/scipy.dat/a").tolist() == [1, 2, 3, 4, 5]
    assert info(web.root / "scipy.nc")["attributes"] == {"place": "Zürich"}


def test_a_streamed_file_has_as_many_records_as_it_holds(web, read, tmp_path):
    content = (web.root / "near.nc").read_bytes()
    (tmp_path / "a.nc").write_bytes(content[:4] + b"\xff" * 4 + content[8:])
    np.testing.assert_array_equal(read(tmp_path / "a.nc/a"), np.load(web.root / "near-a.npy"))


def test_damage_is_refused(web, omnizarr, read, tmp_path):
    content = (web.root / "NETCDF3_CLASSIC.nc").read_bytes()
    file = tmp_path / "a.nc"
    file.write_bytes(content[:-10])
    assert "cut short" in omnizarr("read", file / "air", expect=1).stderr
    assert read(file / "time").tolist() == [0, 1, 2, 3, 4]
    omnizarr("convert", file, tmp_path / "out.zarr", expect=1)
    omnizarr("validate", file, expect=1)
    file.write_bytes(content[:200])
    assert "netCDF-3 header: " in omnizarr("info", file, expect=1).stderr
    length = b"y\0\0\0" + struct.pack(">i", 3)
    file.write_bytes(content.replace(length, length[:-1] + b"\4", 1))
    assert "overlap" in omnizarr("info", file, expect=1).stderr
