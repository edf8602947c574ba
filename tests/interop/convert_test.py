"""`convert` and `diff` on what other implementations write, and as they read the result."""

import json
import signal
import subprocess
import time
import zipfile

import numcodecs
import numpy as np
import pytest
import xarray as xr
import zarr

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

TENSORSTORE_SUMS = """
import sys, tensorstore
for path in sys.argv[2:]:
    spec = {"driver": sys.argv[1], "kvstore": {"driver": "file", "path": path}}
    print(int(tensorstore.open(spec).result().read().result().sum()))
"""


def write_dataset(path, zarr_format):
    heat = np.arange(24.0).reshape(4, 6)
    heat[:2, :3] = np.nan
    dataset = xr.Dataset(
        {
            "heat": (("time", "x"), heat, {"units": "\N{DEGREE SIGN}C"}),
            "packed": (("time", "x"), heat / 2),
            "sentinel": (("time", "x"), heat.astype("f4")),
            "count": (("time", "x"), np.where(np.isnan(heat), 0, 7).astype("i4")),
            "flag": ("x", np.arange(6) % 2 == 0),
            "wave": ("x", np.arange(6) * 1j),
            "scalar": ((), 0),
        },
        coords={
            "time": np.datetime64("2020-01-01", "ns") + np.arange(4) * np.timedelta64(1, "D"),
            "x": np.arange(6),
            "name": ("x", ["", "b", "c", "d", "e", "f"]),
        },
        attrs={"title": "test", "id": 2**70},
    )
    chunks = {"chunks": (2, 3)}
    encoding = {
        "heat": chunks,
        "count": chunks,
        "packed": {**chunks, "dtype": "i2", "scale_factor": 0.5, "_FillValue": -9999},
        "sentinel": {**chunks, "_FillValue": -1.5},
    }
    dataset.to_zarr(path, zarr_format=zarr_format, encoding=encoding, consolidated=True)
    return dataset


def assert_identical(path, dataset, zarr_format):
    opened = xr.open_zarr(path, zarr_format=zarr_format, consolidated=True).load()
    xr.testing.assert_identical(opened, dataset)
    assert opened["count"].dtype == dataset["count"].dtype


@pytest.mark.parametrize("first", [2, 3])
def test_xarray_finds_a_dataset_identical_in_the_other_format_and_back(omnizarr, tmp_path, first):
    original, other, back = (tmp_path / f"{name}.zarr" for name in ("original", "other", "back"))
    dataset = write_dataset(original, first)
    omnizarr("convert", original, other, "--format", 5 - first, "--verify")
    assert_identical(other, dataset, 5 - first)
    omnizarr("convert", other, back, "--format", first, "--chunks", "3,2")
    assert_identical(back, dataset, first)
    omnizarr("diff", original, other)


def test_xarray_finds_a_dataset_identical_after_a_migration_in_place(omnizarr, tmp_path):
    dataset = write_dataset(tmp_path / "a.zarr", 2)
    omnizarr("convert", tmp_path / "a.zarr", "--in-place")
    assert_identical(tmp_path / "a.zarr", dataset, 3)
    assert not list(tmp_path.rglob(".z*"))


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_a_zip_holds_each_key_once(omnizarr, tmp_path, zarr_format):
    dataset = write_dataset(tmp_path / "a.zarr", 2)
    omnizarr("convert", tmp_path / "a.zarr", tmp_path / "b.zip", "--format", zarr_format)
    names = zipfile.ZipFile(tmp_path / "b.zip").namelist()
    assert len(names) == len(set(names))
    assert_identical(zarr.storage.ZipStore(tmp_path / "b.zip"), dataset, zarr_format)
    omnizarr("diff", tmp_path / "a.zarr", tmp_path / "b.zip")
    omnizarr("convert", tmp_path / "a.zarr/x", tmp_path / "b.zip", expect=2)
    omnizarr("convert", tmp_path / "a.zarr/x", tmp_path / "b.zip", "--overwrite")
    omnizarr("diff", tmp_path / "a.zarr/x", tmp_path / "b.zip")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.zarr", "b.zip"]


@pytest.mark.parametrize(("driver", "options"), [("zarr3", "--shards=8,8"), ("zarr", "--format=2")])
def test_tensorstore_reads_what_had_rare_codecs(omnizarr, peer_python, tmp_path, driver, options):
    values = np.arange(90, dtype=">i4").reshape(9, 10)
    chains = {
        "zlib": {"compressors": numcodecs.Zlib(), "order": "F"},
        "lzma": {"compressors": numcodecs.LZMA()},
        "shuffle": {"compressors": numcodecs.Zlib(), "filters": [numcodecs.Shuffle(4)]},
        "crc32": {"compressors": None, "filters": [numcodecs.CRC32()]},
    }
    group = zarr.create_group(tmp_path / "a", zarr_format=2)
    for name, chain in chains.items():
        group.create_array(name, data=values, chunks=(4, 4), **chain)
    assert (
        "replaced lzma by zstd"
        in omnizarr("convert", tmp_path / "a", tmp_path / "b", options).stderr
    )
    outputs = [tmp_path / "b" / name for name in chains]
    sums = peer_python("tensorstore", TENSORSTORE_SUMS, driver, *outputs)
    assert sums.split() == [str(values.sum())] * len(chains)
    for output in outputs:
        np.testing.assert_array_equal(zarr.open_array(output)[...], values)


def test_a_killed_conversion_resumes(omnizarr, tmp_path):
    values = np.random.default_rng(0).poisson(20, (32, 128, 256)).astype("f4")
    zarr.create_array(tmp_path / "a", data=values, chunks=(1, 128, 256))
    command = ["convert", tmp_path / "a", tmp_path / "b", "--codec", "lzma"]
    with subprocess.Popen([omnizarr.path, *command]) as process:
        while process.poll() is None and not list(tmp_path.glob(".omnizarr-*/output/c/*/0/0")):
            time.sleep(0.001)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert not (tmp_path / "b").exists()
    early = next(tmp_path.glob(".omnizarr-*/output/c/*/0/0"))
    inode = early.stat().st_ino
    omnizarr(*command, "--resume", "--memory", "700KiB")
    assert (tmp_path.joinpath("b", *early.parts[-4:])).stat().st_ino == inode
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "b")[...], values)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b"]


def test_diff_reports_and_exits_as_documented(omnizarr, tmp_path):
    a, b = tmp_path / "a", tmp_path / "b"
    zarr.create_array(a, data=np.array([[1, np.nan], [3, 4]]), attributes={"k": 1}, zarr_format=2)
    zarr.create_array(b, data=np.array([[1, np.nan], [3.5, 4]]), chunks=(1, 2))
    report = json.loads(omnizarr("diff", a, b, "--json", expect=1).stdout)
    assert report["metadata"] == [{"path": "", "member": "attributes/k", "a": 1}]
    first = [{"index": [1, 0], "a": 3.0, "b": 3.5}]
    assert report["arrays"] == [
        {"path": "", "elements": 4, "differing": 1, "largest_error": 0.5, "first": first}
    ]
    assert "[1, 0]: 3.0 vs 3.5" in omnizarr("diff", a, b, expect=1).stdout
    omnizarr("diff", a, b, "--atol", 0.5, expect=1)
    omnizarr("diff", a, b, "--atol", 0.5, "--values-only")
    omnizarr("diff", a, tmp_path / "absent", expect=3)
    (b / "c/0/0").write_bytes(b"damaged")
    assert "c/0/0" in omnizarr("diff", a, b, expect=3).stderr
    omnizarr("convert", b, tmp_path / "c", expect=1)
    omnizarr("convert", a, expect=2)
