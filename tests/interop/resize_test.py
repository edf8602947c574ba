"""`resize`, judged by zarr-python and xarray."""

import numpy as np
import pytest
import xarray
import zarr

pytestmark = pytest.mark.filterwarnings("ignore")

VALUES = np.arange(70, dtype="f4").reshape(7, 10)


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("layout", [{"zarr_format": 2}, {"shards": (6, 8)}])
def test_shrinking_needs_its_flag_and_erases(omnizarr, tmp_path, layout):
    zarr.create_array(tmp_path, data=VALUES, chunks=(3, 4), fill_value=-1, **layout)
    before = snapshot(tmp_path)
    assert "--shrink" in omnizarr("resize", tmp_path, "9,5", expect=2).stderr
    assert "[7, 10] to [9, 5]" in omnizarr("resize", tmp_path, "9x5", "--dry-run").stdout
    assert snapshot(tmp_path) == before

    omnizarr("resize", tmp_path, ",5", "--shrink")
    assert np.array_equal(zarr.open_array(tmp_path)[...], VALUES[:, :5])
    omnizarr("resize", tmp_path, "+2,12")
    expected = np.pad(VALUES[:, :5], ((0, 2), (0, 7)), constant_values=-1)
    assert np.array_equal(zarr.open_array(tmp_path)[...], expected)


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_a_dimension_changes_in_every_array_of_a_group(omnizarr, tmp_path, zarr_format):
    variables = {
        "a": (("time", "x"), VALUES),
        "b": (("x", "time"), VALUES.T),
        "c": ("x", VALUES[0]),
    }
    data = xarray.Dataset(variables, {"time": np.arange(7.0)})
    data.to_zarr(tmp_path, zarr_format=zarr_format, consolidated=True)

    def stored():
        return xarray.open_zarr(tmp_path, chunks=None, consolidated=True)

    before = snapshot(tmp_path)
    omnizarr("resize", tmp_path, "time=9,x=4", expect=2)
    assert snapshot(tmp_path) == before
    assert len(omnizarr("resize", tmp_path, "time=+2").stdout.splitlines()) == 3
    xarray.testing.assert_identical(stored(), data.pad(time=(0, 2)))

    # This is what an interrupted run leaves.
    omnizarr("resize", tmp_path / "a", "time=3", "--shrink")
    assert "length 3 in" in omnizarr("resize", tmp_path, "time=+1", expect=2).stderr
    omnizarr("resize", tmp_path, "time=3,x=4", "--shrink")
    xarray.testing.assert_identical(stored(), data.isel(time=slice(3), x=slice(4)))


def test_an_array_in_a_zip_file(omnizarr, tmp_path):
    with zarr.storage.ZipStore(tmp_path / "a.zip", mode="w") as store:
        zarr.create_array(store, name="a", data=VALUES, dimension_names=["y", "x"])
    omnizarr("resize", tmp_path / "a.zip", "y=2", "--shrink")
    with zarr.storage.ZipStore(tmp_path / "a.zip") as store:
        assert np.array_equal(zarr.open_array(store, path="a", mode="r")[...], VALUES[:2])


def test_wrong_shapes_change_nothing(omnizarr, tmp_path):
    zarr.create_array(tmp_path, name="a", data=VALUES, dimension_names=["y", "x"])
    before = snapshot(tmp_path)
    for node, shape, mention in (
        ("a", "8", "expected 2"),
        ("a", "8,-1", "SHAPE"),
        ("a", "8,x=11", "SHAPE"),
        ("a", "x=11,x=12", "twice"),
        ("a", "z=3", '["y", "x"]'),
        ("a", f"x=+{2**63 - 1}", "2^63"),
        ("", "8,11", "by dimension name"),
    ):
        assert mention in omnizarr("resize", tmp_path / node, shape, "--shrink", expect=2).stderr
    omnizarr("resize", tmp_path / "absent", "3", expect=3)
    assert "already" in omnizarr("resize", tmp_path, "x=10").stdout
    assert snapshot(tmp_path) == before


def test_the_lengths_that_nczarr_repeats_get_a_warning(omnizarr, tmp_path):
    references = {"_nczarr_array": {"dimension_references": ["/y", "/x"]}}
    zarr.create_array(tmp_path / "nc", data=VALUES, zarr_format=2, attributes=references)
    zarr.create_array(tmp_path / "plain", data=VALUES, zarr_format=2)
    assert "_nczarr_group" in omnizarr("resize", tmp_path / "nc", "y=+1").stderr
    assert not omnizarr("resize", tmp_path / "plain", "+1,").stderr
