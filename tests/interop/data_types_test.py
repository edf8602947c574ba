"""The data types beyond plain numbers, read and written against zarr-python and tensorstore."""

import base64
import json

import numpy as np
import pytest
import zarr

pytestmark = pytest.mark.filterwarnings("ignore")

SHAPE, CHUNKS = (5, 7), (3, 4)
RECORD = [("a", "<i2"), ("b", [("c", "<f8"), ("d", "<U2")])]
FIXED = ["S5", "<U3", ">U3", "V3", "<M8[ns]", ">M8[10s]", "<m8[D]", "<f2", ">c8", RECORD]
SMALL = [
    *("bfloat16", "int2", "int4", "float4_e2m1fn", "float8_e3m4", "float8_e4m3fn"),
    *("float8_e4m3fnuz", "float8_e4m3b11fnuz", "float8_e5m2", "float8_e5m2fnuz"),
]


def sample(dtype):
    values = np.empty(SHAPE, dtype)
    numbers = np.arange(values.size).reshape(SHAPE) * 7
    for name in values.dtype.names or ():
        values[name] = sample(values.dtype[name].base).reshape(
            SHAPE + (1,) * values.dtype[name].ndim
        )
    if values.dtype.names is None:
        values[...] = numbers.astype("S3").view("V3") if values.dtype.kind == "V" else numbers
    return values


def document(folder):
    return next(path for path in (folder / "zarr.json", folder / ".zarray") if path.exists())


def write_like(omnizarr, values, theirs):
    """Writes `values` beside `theirs`, with its metadata."""
    ours = theirs.with_suffix(".ours")
    np.save(theirs.with_suffix(".npy"), values)
    omnizarr("write", theirs.with_suffix(".npy"), ours, "--metadata", document(theirs))
    return ours


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("dtype", FIXED, ids=str)
def test_fixed_size_type(omnizarr, read, tmp_path, dtype, version):
    values = sample(dtype)
    theirs = tmp_path / "theirs"
    zarr.create_array(theirs, data=values, chunks=CHUNKS, zarr_format=version)
    found = read(theirs)
    assert found.dtype == values.dtype.newbyteorder("<")
    assert np.array_equal(found, values)
    assert np.array_equal(zarr.open_array(write_like(omnizarr, values, theirs))[...], values)


def test_subarrays_and_mixed_byte_orders(omnizarr, read, peer_python, tmp_path):
    values = sample([("a", ">i4", (2, 3)), ("b", [("c", "<f4"), ("d", ">u2", (2,))])])
    theirs = tmp_path / "theirs"
    np.save(tmp_path / "in.npy", values)
    start = "import sys, numpy, zarr; values = numpy.load(sys.argv[1]); "
    save = "zarr.save_array(sys.argv[2], values, chunks=(3, 4))"
    peer_python("zarr2", start + save, tmp_path / "in.npy", theirs)
    assert np.array_equal(read(theirs), values)
    check = "assert numpy.array_equal(zarr.load(sys.argv[2]), values)"
    peer_python("zarr2", start + check, tmp_path / "in.npy", write_like(omnizarr, values, theirs))


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    ("dtype", "word"), [("string", "é語"), (zarr.dtype.VariableLengthBytes(), b"\0\xff")]
)
def test_variable_length_type(omnizarr, tmp_path, dtype, word, version):
    rows = [[word * (row * column) for column in range(SHAPE[1])] for row in range(SHAPE[0])]
    theirs = tmp_path / "theirs"
    array = zarr.create_array(theirs, shape=SHAPE, dtype=dtype, chunks=CHUNKS, zarr_format=version)
    array[...] = np.array(rows, dtype=object)
    omnizarr("read", theirs, "-o", tmp_path / "out.json")
    found = json.loads((tmp_path / "out.json").read_text())
    decode = str if dtype == "string" else base64.b64decode
    assert [list(map(decode, row)) for row in found] == rows
    assert zarr.open_array(write_like(omnizarr, np.array(rows), theirs))[...].tolist() == rows


TENSORSTORE = """
import sys, numpy, tensorstore
action, folder, *names = sys.argv[1:]
for name in names:
    path = f"{folder}/{name}" + (".ours" if action == "check" else "")
    spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": path}}
    values = numpy.array([1, -2, 0, -1, 1]).astype(getattr(tensorstore, name).numpy_dtype)
    if action == "check":
        found = tensorstore.open(spec).result().read().result()
        assert found.astype("f8").tolist() == values.astype("f8").tolist(), name
    else:
        array = tensorstore.open(spec, create=True, dtype=values.dtype, shape=[5]).result()
        array.write(values).result()
"""


def test_types_that_numpy_lacks(omnizarr, read, peer_python, tmp_path):
    peer_python("tensorstore", TENSORSTORE, "write", tmp_path, *SMALL)
    for name in SMALL:
        omnizarr("read", tmp_path / name, "-o", tmp_path / "out.json")
        assert json.loads((tmp_path / "out.json").read_text()) == [1, -2, 0, -1, 1], name
        write_like(omnizarr, read(tmp_path / name), tmp_path / name)
    peer_python("tensorstore", TENSORSTORE, "check", tmp_path, *SMALL)
