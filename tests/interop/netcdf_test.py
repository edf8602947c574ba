"""netCDF-4 files that netCDF-C writes, read and converted by omnizarr."""

import pickle

import pytest
import xarray

WRITE_NETCDF = """
import sys, netCDF4, numpy as np
with netCDF4.Dataset(sys.argv[1], "w") as file:
    file.setncatts({"title": "test", "version": 3, "empty": ""})
    for name, length in (("time", None), ("y", 3), ("x", 4), ("letters", 2), ("bare", 2)):
        file.createDimension(name, length)
    time = file.createVariable("time", "f8", ("time",))
    time.units = "days since 2000-01-01"
    time[:] = np.arange(5)
    file.createVariable("x", "f4", ("x",))[:] = [0.5, 1.5, 2.5, 3.5]
    air = file.createVariable("air", "i2", ("time", "y", "x"), zlib=True, fill_value=-99)
    air.setncatts({"scale_factor": 0.5, "valid_range": [-50, 500]})
    air[:4] = np.arange(48).reshape(4, 3, 4)
    rain = file.createVariable("rain", "f4", ("y", "x"), fill_value=np.nan, fletcher32=True)
    rain[1:] = 0
    file.createVariable("count", "i4", ("bare",))[:] = [0, 7]
    file.createVariable("station", str, ("y",))[:] = np.array(["a", "é", ""], object)
    file.createVariable("crs", "i4").assignValue(4326)
    other = file.createGroup("other")
    other.createDimension("z", 2)
    other.createDimension("w", 2)
    other.createVariable("z", "i4", ("z", "x"))[:] = np.ones((2, 4))
    other.createVariable("w", "i4", ("y",))[:] = [1, 2, 3]
"""

OPEN_NETCDF = """
import pickle, sys, netCDF4
with netCDF4.Dataset(sys.argv[1]) as file:
    file.set_auto_maskandscale(False)
    variables = {name: (v.dimensions, v[...], v.__dict__) for name, v in file.variables.items()}
    print(pickle.dumps({"data_vars": variables, "attrs": file.__dict__}).hex())
"""


@pytest.fixture(scope="module")
def netcdf(peer_python, tmp_path_factory):
    path = tmp_path_factory.mktemp("netcdf") / "weather.nc"
    peer_python("geo", WRITE_NETCDF, path)
    return path


def test_netcdf_dimensions(netcdf, info, read):
    root = {child["name"]: child for child in info(netcdf)["children"]}
    assert set(root) == {"air", "count", "crs", "other", "rain", "station", "time", "x"}
    assert root["air"]["dimension_names"] == ["time", "y", "x"]
    assert root["air"]["shape"] == [5, 3, 4]
    assert root["air"]["attributes"] == {
        "_FillValue": -99,
        "scale_factor": 0.5,
        "valid_range": [-50, 500],
    }
    other = {child["name"]: child["dimension_names"] for child in root["other"]["children"]}
    assert other == {"z": ["z", "x"], "w": ["y"]}
    assert read(netcdf / "other/w").tolist() == [1, 2, 3]


@pytest.mark.parametrize("version", [2, 3])
def test_xarray_finds_converted_netcdf_identical(netcdf, tmp_path, omnizarr, peer_python, version):
    omnizarr("convert", netcdf, tmp_path / "out.zarr", "--format", version)
    expected = pickle.loads(bytes.fromhex(peer_python("geo", OPEN_NETCDF, netcdf)))
    found = xarray.load_dataset(tmp_path / "out.zarr", engine="zarr", consolidated=False)
    xarray.testing.assert_identical(found, xarray.decode_cf(xarray.Dataset(**expected)))
