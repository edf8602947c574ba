"""zarr-python and xarray see omnizarr's changes through consolidated metadata."""

import math

import numpy as np
import pytest
import xarray
import zarr

pytestmark = [
    pytest.mark.parametrize("zarr_format", [2, 3]),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]


@pytest.fixture
def write(omnizarr, tmp_path, zarr_format):
    def run(path, values, *options):
        np.save(tmp_path / "values.npy", values)
        omnizarr("write", tmp_path / "values.npy", path, "--format", zarr_format, *options)

    return run


def test_peers_open_what_omnizarr_consolidates(omnizarr, peer_python, write, tmp_path, zarr_format):
    store = tmp_path / "root.zarr"
    values = np.arange(1.0, 7.0).reshape(2, 3)
    for name in ["t", "a/x", "b/y", "a/deep/z", "a-b/w", "a/zz"]:
        write(store / name, values)
    omnizarr("consolidate", store)
    omnizarr("attrs", store / "t", "--set", "units=\u00b5m", "--set-dimension-names", "y,x")
    omnizarr("attrs", store, "--set", "title=scan")

    root = zarr.open_consolidated(store, mode="r")
    plain = zarr.open_group(store, mode="r", use_consolidated=False)
    members = dict(root.members(max_depth=None))
    assert sorted(members) == sorted(dict(plain.members(max_depth=None)))
    assert len(members) == 10
    np.testing.assert_array_equal(root["a/deep/z"][...], values)

    dataset = xarray.open_zarr(store, consolidated=True)
    assert dataset.attrs == {"title": "scan"}
    assert dataset["t"].dims == ("y", "x")
    assert dataset["t"].attrs == {"units": "\u00b5m"}
    np.testing.assert_array_equal(dataset["t"], values)
    if zarr_format == 2:
        source = "import sys, zarr; print(zarr.open_consolidated(sys.argv[1])['a/deep/z'][1, 2])"
        assert peer_python("zarr2", source, store) == "6.0\n"


def test_a_store_of_xarray_stays_fresh(omnizarr, write, tmp_path, zarr_format):
    store = tmp_path / "root.zarr"
    attributes = {"missing": math.nan, "big": 2**70 + 1}
    xarray.Dataset({"t": ("x", [1.0, 2.0], attributes), "u": ("k", [1])}).to_zarr(
        store, zarr_format=zarr_format, consolidated=True
    )
    omnizarr("attrs", store / "t", "--set", "scale=[1, 2]")
    write(store / "u", np.array([4, 5, 6]), "--overwrite")
    write(store / "v", np.array([7, 8, 9]))
    for name in "uv":
        omnizarr("attrs", store / name, "--set-dimension-names", "k")

    dataset = xarray.open_zarr(store, consolidated=True)
    assert math.isnan(dataset["t"].attrs.pop("missing"))
    assert dataset["t"].attrs == {"big": 2**70 + 1, "scale": [1, 2]}
    assert (dataset["u"] + dataset["v"]).values.tolist() == [11, 13, 15]
    assert "stale" not in omnizarr("validate", store, expect=None).stdout


def test_peers_see_a_change_under_each_name_of_a_linked_node(
    omnizarr, write, tmp_path, zarr_format
):
    store = tmp_path / "root.zarr"
    write(store / "runs/one/a", np.array([1, 2]))
    (store / "latest").symlink_to("runs/one")
    zarr.consolidate_metadata(store, zarr_format=zarr_format)
    write(store / "runs/one/a", np.array([3, 4, 5]), "--overwrite")
    write(store / "runs/one/b", np.array([6]))

    root = zarr.open_consolidated(store, mode="r")
    for group in ("latest", "runs/one"):
        found = {name: array[...].tolist() for name, array in root[group].arrays()}
        assert found == {"a": [3, 4, 5], "b": [6]}
