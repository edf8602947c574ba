"""Every installed driver against the protocol. Run with pytest from the zarr3 environment."""

import json
import subprocess
import sys

import numpy as np
import pytest

from driver_client import DRIVERS, PEERS, DriverClient, is_installed, peer_argv

VALUES = np.arange(35, dtype="<i4").reshape(5, 7) * 1001


def metadata(zarr_format, **changes):
    if zarr_format == 2:
        members = {"chunks": [2, 3], "dtype": "<i4", "order": "C"}
        members |= {"compressor": None, "filters": None}
    else:
        members = {
            "node_type": "array",
            "data_type": "int32",
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [2, 3]}},
            "chunk_key_encoding": {"name": "default", "configuration": {"separator": "/"}},
            "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}],
        }
    return {"zarr_format": zarr_format, "shape": [5, 7], "fill_value": 9, **members, **changes}


def start(name):
    if not is_installed(name):
        pytest.skip(f"{name} is not installed")
    return DriverClient(peer_argv(name))


@pytest.fixture(scope="module", params=PEERS)
def driver(request):
    client = start(request.param)
    client.formats = {"zarrita.js": [3]}.get(request.param, [2])
    if request.param in ("zarr-python-3", "zarr-python-3-fused", "tensorstore", "gdal"):
        client.formats = [2, 3]
    yield client
    client.close()


@pytest.fixture(scope="module")
def reference():
    client = start("zarr-python-3")
    yield client
    client.close()


@pytest.fixture(params=[2, 3])
def zarr_format(request, driver):
    if request.param not in driver.formats:
        pytest.skip("the library does not write this format")
    return request.param


def ok(client, op, members=None, **more):
    if op not in client.ask("hello")["ops"]:
        pytest.skip(f"no operation {op}")
    reply = client.ask(op, members, **more)
    assert reply["status"] == "ok", reply
    return reply


def write(client, path, values, selection=None):
    source = path.with_suffix(".in")
    source.write_bytes(values.tobytes())
    members = {"in": source} | ({"selection": selection} if selection else {})
    ok(client, "write", members, path=path, shape=values.shape)


def read(client, path, dtype="<i4", **members):
    out = path.with_suffix(".out")
    shape = ok(client, "read", path=path, out=out, **members)["shape"]
    return np.frombuffer(out.read_bytes(), dtype).reshape(shape)


def test_survives_bad_requests(driver, tmp_path):
    assert driver.ask("juggle")["status"] == "unsupported"
    assert driver.ask("read")["status"] == "error"
    assert driver.ask("read", path=tmp_path / "absent", out=tmp_path / "o")["status"] == "error"
    assert driver.ask("hello")["protocol"] == 1


def test_partial_write_keeps_the_fill_value(driver, reference, zarr_format, tmp_path):
    path = tmp_path / "a"
    ok(driver, "create", path=path, metadata=metadata(zarr_format))
    write(driver, path, VALUES[1:4, 2:6], [[1, 4, 1], [2, 6, 1]])
    expected = np.full_like(VALUES, 9)
    expected[1:4, 2:6] = VALUES[1:4, 2:6]
    assert np.array_equal(read(driver, path), expected)
    assert np.array_equal(read(reference, path), expected)


def test_reads_a_selection(driver, reference, zarr_format, tmp_path):
    path = tmp_path / "a"
    ok(reference, "create", path=path, metadata=metadata(zarr_format))
    write(reference, path, VALUES)
    assert np.array_equal(read(driver, path, selection=[[1, 2, 1], [2, 7, 1]]), VALUES[1:2, 2:])
    if driver.ask("hello")["name"] != "z5py":
        stepped = read(driver, path, selection=[[0, 5, 2], [1, 7, 4]])
        assert np.array_equal(stepped, VALUES[::2, 1::4])


def test_refuses_a_format_that_it_lacks(driver, tmp_path):
    for lacking in {2, 3} - set(driver.formats):
        reply = driver.ask("create", path=tmp_path / "a", metadata=metadata(lacking))
        assert reply["status"] == "unsupported"


def test_passes_a_wide_fill_value_on_exactly(driver, zarr_format, tmp_path):
    if driver.ask("hello")["name"] == "z5py":
        pytest.skip("z5py itself keeps fill values in a double")
    if driver.ask("hello")["name"] == "zarr.js":
        pytest.skip("zarr.js has no 64-bit integers")
    data_type = {"dtype": "<i8"} if zarr_format == 2 else {"data_type": "int64"}
    wide = metadata(zarr_format, fill_value=2**53 + 1, **data_type)
    ok(driver, "create", path=tmp_path / "a", metadata=wide)
    document = tmp_path / "a" / (".zarray" if zarr_format == 2 else "zarr.json")
    assert json.loads(document.read_bytes())["fill_value"] == 2**53 + 1


def test_resizes(driver, reference, zarr_format, tmp_path):
    path = tmp_path / "a"
    ok(reference, "create", path=path, metadata=metadata(zarr_format))
    write(reference, path, VALUES)
    ok(driver, "resize", path=path, shape=[8, 7])
    assert np.array_equal(read(reference, path)[:5], VALUES)
    assert read(reference, path).shape == (8, 7)


def test_lists_children(driver, reference, zarr_format, tmp_path):
    root = tmp_path / "g"
    ok(driver, "create_group", path=root, zarr_format=zarr_format)
    ok(driver, "create_group", path=root / "sub", zarr_format=zarr_format)
    ok(driver, "create", path=root / "a", metadata=metadata(zarr_format))
    for client in (reference, driver):
        assert ok(client, "list_children", path=root)["children"] == {"a": "array", "sub": "group"}


@pytest.mark.parametrize("kind", ["array", "group"])
def test_merges_attributes(driver, reference, zarr_format, kind, tmp_path):
    path = tmp_path / "a"
    if kind == "array":
        ok(reference, "create", path=path, metadata=metadata(zarr_format))
    else:
        ok(reference, "create_group", path=path, zarr_format=zarr_format)
    ok(reference, "set_attributes", path=path, attributes={"kept": "x", "changed": 1})
    if driver.ask("hello")["name"] != "tensorstore" or (kind, zarr_format) == ("array", 3):
        assert ok(driver, "get_attributes", path=path)["attributes"] == {"kept": "x", "changed": 1}
    ok(driver, "set_attributes", path=path, attributes={"changed": {"a": [1, 2]}})
    attributes = ok(reference, "get_attributes", path=path)["attributes"]
    assert (attributes["kept"], attributes["changed"]) == ("x", {"a": [1, 2]})


def test_reads_dimension_names(driver, reference, tmp_path):
    ok(reference, "create", path=tmp_path / "a", metadata=metadata(3, dimension_names=["y", "x"]))
    ok(reference, "create", path=tmp_path / "b", metadata=metadata(3))
    assert ok(driver, "get_dimension_names", path=tmp_path / "a")["dimension_names"] == ["y", "x"]
    assert ok(driver, "get_dimension_names", path=tmp_path / "b")["dimension_names"] is None


def test_minimal_driver_reads(reference, tmp_path):
    ok(reference, "create", path=tmp_path / "a", metadata=metadata(3))
    write(reference, tmp_path / "a", VALUES)
    minimal = DriverClient([sys.executable, str(DRIVERS / "minimal_driver.py")])
    assert np.array_equal(read(minimal, tmp_path / "a"), VALUES)
    minimal.close()


def test_library_output_stays_out_of_the_replies():
    program = (
        "import os, protocol\n"
        "def read(request): print('python'); os.write(1, b'native')\n"
        "protocol.serve('noisy', '1', [read], 'never')"
    )
    done = subprocess.run(
        [sys.executable, "-Bc", program],
        cwd=DRIVERS,
        input='{"id": 1, "op": "read"}\n',
        capture_output=True,
        text=True,
    )
    assert json.loads(done.stdout) == {"id": 1, "status": "ok"}
    assert "python" in done.stderr and "native" in done.stderr
