"""`stack` and `advise`, with NumPy's files as input and zarr-python and xarray as judges."""

import json
import resource

import numpy as np
import pytest
import zarr

OPEN_WITH_XARRAY = """
import json, sys, xarray
data = xarray.open_zarr(sys.argv[1], consolidated=False, chunks=None)
values, names = data["values"], data["names"]
print(json.dumps([values.dims, values.values.tolist(), names.values.tolist()]))
"""


def save_rows(folder, rows):
    paths = [folder / f"subject{number}.npy" for number in range(len(rows))]
    for path, row in zip(paths, rows, strict=True):
        np.save(path, row)
    return paths


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("codec", [[], ["--codec", "gzip"], ["--codec", "none"]])
def test_zarr_python_reads_a_stack(omnizarr, tmp_path, version, codec):
    matrix = np.random.default_rng(6).normal(size=(7, 5003)).astype("float32")
    rows = [matrix[0].astype(">f4"), matrix[1:2], matrix[2:3].T, *matrix[3:]]
    options = ["--format", version, "--memory", "40KiB", "--chunk-size", "2800", *codec]
    omnizarr("stack", tmp_path / "s.zarr", *save_rows(tmp_path, rows), *options)
    group = zarr.open_group(tmp_path / "s.zarr", mode="r")
    np.testing.assert_array_equal(group["values"][:], matrix, strict=True)
    assert group["values"].chunks == (7, 100)
    assert list(group["names"][:]) == [f"subject{number}" for number in range(7)]


@pytest.mark.parametrize("version", [2, 3])
def test_xarray_opens_a_stack(omnizarr, peer_python, tmp_path, version):
    matrix = [[0, 1, 2], [3, 0, 5]]
    names = tmp_path / "names.txt"
    names.write_bytes("\ufeffZoë\r\nsub 2\r\n\r\n".encode())
    options = ["--format", version, "--names", names, "--dtype", "int16"]
    omnizarr("stack", tmp_path / "s.zarr", *save_rows(tmp_path, matrix), *options)
    found = json.loads(peer_python("zarr3", OPEN_WITH_XARRAY, tmp_path / "s.zarr"))
    assert found == [["subject", "item"], matrix, ["Zoë", "sub 2"]]


def test_more_rows_than_open_files(omnizarr, tmp_path):
    matrix = np.arange(300.0).reshape(100, 3)
    omnizarr(
        "stack",
        tmp_path / "s.zarr",
        *save_rows(tmp_path, matrix),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
        env={"OMNIZARR_THREADS": "4"},
    )
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "s.zarr/values")[:], matrix)


@pytest.mark.parametrize(
    ("second", "names", "options", "message"),
    [
        ([1.0, 2.0, 3.0], None, [], "subject1.npy: found 3 items"),
        ([1, 2], None, [], "subject1.npy: found int64"),
        ([[1.0, 2.0], [3.0, 4.0]], None, [], "subject1.npy: found the shape [2, 2]"),
        ([1.0, 300.0], None, ["--dtype", "uint8"], "subject1.npy: 300 does not fit uint8"),
        ([1.0, 1.5], None, ["--dtype", "uint8"], "subject1.npy: 1.5 is not exactly"),
        ([1.0, 1e6], None, ["--dtype", "float16"], "subject1.npy: 1000000 does not fit"),
        ([1.0, 2.0], b"a\nb\nc\n", [], "names.txt: found 3 names for 2 rows"),
        ([1.0, 2.0], b"\nb\n", [], "names.txt: line 1 is blank"),
        ([1.0, 2.0], b"a\n\xe9\n", [], "names.txt: line 2 is not UTF-8"),
    ],
)
def test_bad_input_leaves_nothing(omnizarr, tmp_path, second, names, options, message):
    rows = save_rows(tmp_path, [[1.0, 2.0], second])
    if names:
        (tmp_path / "names.txt").write_bytes(names)
        options = ["--names", tmp_path / "names.txt"]
    before = set(tmp_path.iterdir())
    assert message in omnizarr("stack", tmp_path / "s.zarr", *rows, *options, expect=1).stderr
    assert set(tmp_path.iterdir()) == before


def test_advice_for_an_array_of_zarr_python(omnizarr, tmp_path):
    path = tmp_path / "a.zarr"
    zarr.create_array(path, shape=(1000, 512, 512), chunks=(1, 512, 512), dtype="float32")
    (tmp_path / "reads.txt").write_text(":,5,9\n:,300,2\n")
    done = omnizarr("advise", path, "--slices-from", tmp_path / "reads.txt", "--json")
    advice = json.loads(done.stdout)
    assert advice["current"]["read_amplification"] == 512 * 512
    assert advice["current"]["files"] == 1000
    assert advice["advised"]["chunks"] == [1000, 16, 16]
    assert advice["advised"]["read_amplification"] == 256
    table = omnizarr("advise", path, "--pattern", "sequential", "--axis", 1).stdout
    assert table.split()[:2] == ["now", "advised"]
    omnizarr("advise", path, "--shape", "4,4", expect=2)
    omnizarr("advise", "--shape", "4,4", "--dtype", "int8", "--pattern", "zigzag", expect=2)
