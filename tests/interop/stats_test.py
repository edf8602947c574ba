"""`info --stats`, against NumPy and xarray on arrays that zarr-python, xarray and h5py wrote."""

import json
import os
from fractions import Fraction

import h5py
import numpy as np
import pytest
import xarray
import zarr

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def stats(omnizarr):
    """Gives the statistics of an array, or those of a group's arrays by name."""

    def run(node, **options):
        found = json.loads(omnizarr("info", node, "--stats", "--json", **options).stdout)
        if "children" in found:
            return {child["name"]: child["stats"] for child in found["children"]}
        return found["stats"]

    return run


def check(found, values, is_missing):
    present = values[~is_missing]
    valid = present[np.isfinite(present)]
    counts = [values.size, is_missing.sum(), present.size - valid.size, valid.size]
    assert [found[name] for name in ("count", "missing", "infinite", "valid")] == counts
    assert (found["min"], found["max"]) == (valid.min().item(), valid.max().item())
    assert found["mean"] == float(sum(map(Fraction, valid.tolist())) / valid.size)
    wide = {"f": "f8", "i": "i8"}.get(values.dtype.kind, "u8")
    expected, _ = np.histogram(valid.astype(wide), np.array(found["bin_edges"], wide))
    assert found["bin_counts"] == expected.tolist()
    assert len(expected) <= 16


def test_every_number_type_agrees_with_numpy(stats, tmp_path):
    rng = np.random.default_rng(1)
    group = zarr.create_group(tmp_path / "g")
    arrays = {"bool": rng.random((37, 41)) < 0.3}
    for name in ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"):
        arrays[name] = np.frombuffer(rng.bytes(37 * 41 * int(name[1])), name).reshape(37, 41).copy()
    arrays["near"] = 2**64 - 1 - rng.integers(0, 50, (37, 41)).astype("u8")
    arrays["normal"] = rng.normal(280, 9, (37, 41))
    arrays["normal"][3, :3] = [np.nan, np.inf, -np.inf]
    for name, values in arrays.items():
        group.create_array(name, data=values, chunks=(10, 16), shards=(20, 32))
    group.create_array("text", shape=(2,), dtype=str)
    group.create_array("complex", shape=(2,), dtype="c8")
    group.create_array("empty", shape=(0, 3), dtype="f4")
    group.create_array("scalar", data=np.array(7))
    found = stats(tmp_path / "g")
    for name, values in arrays.items():
        check(found[name], values, np.isnan(values))
    assert found["text"] is found["complex"] is None
    assert [found["empty"][name] for name in ("count", "min", "mean")] == [0, None, None]
    assert (found["scalar"]["bin_edges"], found["scalar"]["bin_counts"]) == ([7, 7], [1])


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_missing_values_are_those_that_xarray_masks(stats, tmp_path, zarr_format):
    values = np.random.default_rng(2).normal(280, 9, 500)
    values[100:300] = np.nan
    encoding = {
        "nan": {},
        "float": {"dtype": "f4", "_FillValue": 1e20},
        "marked": {"dtype": "f4", "_FillValue": None, "missing_value": -999.0},
        "packed": {"dtype": "i2", "_FillValue": -32768, "scale_factor": -0.01, "add_offset": 280},
        "unsigned": {"dtype": "i1", "_FillValue": -1, "_Unsigned": "true", "scale_factor": 2.0},
    }
    data = xarray.Dataset(dict.fromkeys(encoding, ("x", values)))
    data["time"] = "x", (values * 1000).astype("M8[s]")
    data["zeros"] = "x", np.arange(500) % 3
    path = tmp_path / "g"
    encoding = {name: {**settings, "chunks": (50,)} for name, settings in encoding.items()}
    data.to_zarr(path, zarr_format=zarr_format, encoding=encoding)
    found = stats(path)
    for name, decoded in xarray.open_zarr(path, chunks=None).items():
        stored = zarr.open_array(path / name)[...].view(found[name]["data_type"])
        check(found[name], stored, decoded.isnull().values)
        assert found[name]["missing"] == (0 if name == "zeros" else 200)
        if name in ("packed", "unsigned"):
            expected = {of: getattr(decoded, of)().item() for of in ("min", "max", "mean")}
            assert found[name]["unpacked"] == pytest.approx(expected)


def test_other_sources(stats, omnizarr, tmp_path):
    values = np.array([0, 5, 1e20, -9, 0], "f4")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["a"] = values
        file["a"].attrs.update({"_FillValue": np.float32([1e20]), "missing_value": [-9.0, -8.0]})
    check(stats(tmp_path / "a.h5/a"), values, np.isin(values, np.float32([1e20, -9])))

    zarr.create_array(tmp_path / "plain", data=values, zarr_format=2, fill_value=0)
    assert stats(tmp_path / "plain")["missing"] == 0

    times = np.array(["2001-02-03T04:05:06", "NaT", "1969-12-31"], "M8[ms]")
    zarr.create_array(tmp_path / "times", data=times)
    check(stats(tmp_path / "times"), times.view("i8"), np.isnat(times))
    text = omnizarr("info", tmp_path / "times", "--stats").stdout
    assert "-86400000 (1969-12-31T00:00:00)" in text
    assert "(2001-02-03T04:05:06)" in text


def test_the_threads_and_the_chunks_change_nothing(stats, tmp_path):
    values = np.random.default_rng(3).standard_cauchy((1100, 1000))
    zarr.create_array(tmp_path / "a", data=values, chunks=(300, 400), compressors=None)
    zarr.create_array(tmp_path / "b", data=values.T, chunks=(1000, 90), compressors=None)
    one, many = (
        stats(tmp_path / name, env={**os.environ, "OMNIZARR_THREADS": threads})
        for name, threads in (("a", "1"), ("b", "5"))
    )
    assert one == many
    assert (one["min"], one["max"]) == (values.min(), values.max())
    assert one["mean"] == pytest.approx(values.mean(), rel=1e-9)


@pytest.mark.parametrize(("fill", "missing", "mean"), [(np.nan, 10**18 - 2, 2), (0, 0, 4e-18)])
def test_absent_chunks_count_as_the_fill_value(stats, tmp_path, fill, missing, mean):
    shape = (10**6,) * 3
    array = zarr.create_array(tmp_path, shape=shape, dtype="f4", chunks=(9,) * 3, fill_value=fill)
    array[5, 5, 5], array[-1, -1, -1] = 1, 3
    found = stats(tmp_path)
    assert [found[name] for name in ("count", "missing", "max")] == [10**18, missing, 3]
    assert found["mean"] == mean


def test_a_damaged_array_fails_and_the_others_are_still_read(omnizarr, tmp_path):
    group = zarr.create_group(tmp_path)
    for name in ("bad", "deep/good"):
        group.create_array(name, data=np.arange(10), chunks=(5,))
    (tmp_path / "bad/c/1").write_bytes(b"junk")
    done = omnizarr("info", tmp_path, "--stats", expect=1)
    assert "bad/c/1" in done.stderr
    assert done.stdout.count("count 10") == 1
    assert (
        "good  [10] int64  chunks [5]  count 10, missing 0, min 0, max 9, mean 4.5" in done.stdout
    )
    omnizarr("info", tmp_path, "--stats", "--metadata-only", expect=2)
