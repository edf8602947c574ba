"""Reference files that kerchunk writes, and what they may refer to."""

import base64
import json
import resource
import shutil

import numpy as np
import pytest

from faulty_proxy import proxy_for
from servers import client_environment, nginx

WRITE = """
import gc, json, os, sys, h5py, numpy as np, ujson, xarray
from kerchunk.combine import MultiZarrToZarr
from kerchunk.hdf import SingleHdf5ToZarr
from kerchunk.netCDF3 import NetCDF3ToZarr
from kerchunk.utils import rename_target
# kerchunk waits for zarr-python's thread while it holds h5py's lock, which collecting needs.
gc.disable()
folder, url = sys.argv[1:]
os.chdir(folder)
def save(name, references):
    with open(name, "w") as file:
        ujson.dump(references, file)
random = np.random.default_rng(1)
months = []
for month in range(2):
    air = random.random((4, 30, 20), "f4")
    air[0, 0, 0] = np.nan
    data = xarray.Dataset(
        {"air": (("time", "y", "x"), air, {"units": "K"})},
        {"time": np.arange(4, dtype="i4") + 4 * month, "x": np.arange(20.0)},
        {"title": "test"},
    )
    path = f"{folder}/month{month}.nc"
    data.to_netcdf(path, encoding={"air": {"zlib": True, "chunksizes": (1, 16, 16)}})
    months.append(SingleHdf5ToZarr(path, inline_threshold=100).translate())
joined = MultiZarrToZarr(months, concat_dims="time", identical_dims=["x"]).translate()
save("joined.json", joined)
save("version0.json", joined["refs"])
save("templates.json", {**joined, "templates": {"u": folder}, "refs": json.loads(
    json.dumps(joined["refs"]).replace(folder, "{{u}}"))})
renamed = {f"{folder}/month{month}.nc": f"{url}/month{month}.nc" for month in range(2)}
save("remote.json", rename_target(joined, renamed))
data.to_netcdf("classic.nc", engine="scipy", unlimited_dims="time")
save("classic.json", NetCDF3ToZarr("classic.nc", inline_threshold=0).translate())
with h5py.File("small.h5", "w") as file:
    file.create_dataset("v", data=np.arange(20000, dtype="i4").reshape(200, 100), chunks=(1, 100))
save("small.json", SingleHdf5ToZarr("small.h5", inline_threshold=0).translate())
"""

JUDGE = """
import os, sys, xarray
os.chdir(sys.argv[1])
months = [xarray.load_dataset(f"month{month}.nc") for month in range(2)]
for copy in sys.argv[2:]:
    expected = months[1] if "classic" in copy else xarray.concat(months, "time")
    found = xarray.load_dataset(copy, engine="zarr", consolidated=False)
    xarray.testing.assert_identical(found, expected)
"""

SMALL = np.arange(20000, dtype="i4").reshape(200, 100)


@pytest.fixture(scope="module")
def web(peer_python, tmp_path_factory):
    with nginx(tmp_path_factory.mktemp("references")) as server:
        peer_python("datasets", WRITE, server.root, server.url)
        yield server


def write_references(path, chunks, length=4, **more):
    """The array `v` of bytes, with a chunk for each of `chunks`."""
    array = {
        "zarr_format": 2,
        "shape": [more.pop("count", len(chunks)) * length],
        "chunks": [length],
        "dtype": "|u1",
        "order": "C",
        "fill_value": 0,
        "compressor": None,
        "filters": None,
    }
    refs = {".zgroup": {"zarr_format": 2}, "v/.zarray": array}
    refs |= {f"v/{number}": chunk for number, chunk in enumerate(chunks) if chunk is not None}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"version": 1, "refs": refs, **more}))
    return path / "v"


def test_xarray_sees_the_copy_as_it_sees_the_files(web, omnizarr, peer_python, tmp_path):
    sources = [web.root / f"{name}.json" for name in ("joined", "version0", "templates", "classic")]
    copies = []
    for source in map(str, [*sources, f"{web.url}/remote.json", f"{web.url}/classic.json"]):
        copies.append(tmp_path / f"{len(copies)}-{source.rpartition('/')[2]}.zarr")
        omnizarr("convert", source, copies[-1], "--format", 3, "--verify", env=client_environment())
        omnizarr("validate", source, env=client_environment())
    peer_python("datasets", JUDGE, web.root, *copies)


def test_each_kind_of_value(read, tmp_path):
    (tmp_path / "whole").write_bytes(b"WXYZ")
    (tmp_path / "part").write_bytes(b"0123456789")
    encoded = "base64:" + base64.b64encode(b"\xff\0\1\2").decode()
    chunks = ["a/\n\0", encoded, None, ["whole"], [f"file://{tmp_path}/part", 6, 4]]
    found = read(write_references(tmp_path / "references", chunks)).tobytes()
    assert found == b"a/\n\0\xff\0\1\2\0\0\0\0WXYZ6789"


def test_generators_over_more_files_than_may_be_open(omnizarr, tmp_path):
    for number in range(100):
        (tmp_path / f"f{number:03}").write_bytes(bytes([0, number, 1, 0, number, 2]))
    generator = {
        "key": "v/{{ 2 * i + j }}",
        "url": "{{ name(n=i) }}",
        "offset": "{{ j * 3 + 1 }}",
        "length": "2",
        "dimensions": {"i": {"stop": 100}, "j": [0, 1]},
    }
    templates = {"name": "f{{ '%03d' % n }}"}
    path = write_references(
        tmp_path / "a.json", [], 2, count=200, gen=[generator], templates=templates
    )
    done = omnizarr(
        "read", path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
    )
    assert json.loads(done.stdout) == [value for n in range(100) for value in (n, 1, n, 2)]


def test_nearby_ranges_share_a_request(web, read):
    def fetched(proxy):
        return [len(each.reply.body) for each in proxy.log if each.path.endswith("small.h5")]

    with proxy_for(web.port) as proxy:
        np.testing.assert_array_equal(read(f"{proxy.url}/small.json/v"), SMALL)
        assert len(fetched(proxy)) <= 2
        proxy.log.clear()
        np.testing.assert_array_equal(read(f"{proxy.url}/small.json/v", "--slice=77"), SMALL[77])
        assert fetched(proxy) == [400]
        proxy.log.clear()
        np.testing.assert_array_equal(read(f"{proxy.url}/no-ranges/small.json/v"), SMALL)
        assert len(fetched(proxy)) == 1


@pytest.mark.parametrize(
    "target", ["../data-b/x", "{}/data-b/x", "file://{}/data/../data-b/x", "link", "linked/x"]
)
def test_a_file_outside_the_folder_must_be_allowed(omnizarr, read, tmp_path, target):
    (tmp_path / "data-b").mkdir()
    (tmp_path / "data-b/x").write_bytes(b"abcd")
    for reference in ([target.format(tmp_path)], [target.format(tmp_path), 0, 4]):
        path = write_references(tmp_path / "data/a.json", [reference])
        if len(reference) == 1:
            (tmp_path / "data/link").symlink_to("../data-b/x")
            (tmp_path / "data/linked").symlink_to("../data-b")
        for options in ([], ["--reference-root", tmp_path / "data-"]):
            refusal = omnizarr("read", path, *options, expect=3).stderr
            assert f"--reference-root {tmp_path}/data-b " in refusal
        assert read(path, "--reference-root", tmp_path / "data-b").tobytes() == b"abcd"


def test_another_host_must_be_allowed(web, omnizarr, read, tmp_path):
    for name in ("open", "closed"):
        (web.root / name).mkdir()
        (web.root / name / "x").write_bytes(b"abcd")
    with proxy_for(web.port) as other:
        path = write_references(web.root / "other.json", [[f"{other.url}/open/x", 0, 4]])
        for source in (path, f"{web.url}/other.json/v"):
            other.log.clear()
            assert f"--reference-root {other.url} " in omnizarr("read", source, expect=3).stderr
            assert not other.log
            assert read(source, "--reference-root", f"{other.url}/open").tobytes() == b"abcd"
        other.log.clear()
        for target in ("open/../closed/x", "open/%2e%2e/closed/x", "open/..%2Fclosed/x", "opener"):
            path = write_references(tmp_path / "a.json", [[f"{other.url}/{target}"]])
            omnizarr("read", path, "--reference-root", f"{other.url}/open", expect=3)
        assert not other.log
    write_references(web.root / "local.json", [[f"{web.root}/open/x"]])
    assert "--reference-root" in omnizarr("read", f"{web.url}/local.json/v", expect=3).stderr


def test_a_relative_path_may_start_from_the_working_folder(omnizarr, tmp_path):
    path = write_references(tmp_path / "data/a.json", [["data/x"]])
    (tmp_path / "data/x").write_bytes(bytes([1, 2, 3, 4]))
    assert json.loads(omnizarr("read", path, cwd=tmp_path).stdout) == [1, 2, 3, 4]
    (tmp_path / "data/data").mkdir()
    shutil.copy(tmp_path / "data/x", tmp_path / "data/data")
    assert "may mean" in omnizarr("read", path, cwd=tmp_path, expect=3).stderr


def test_a_target_that_is_missing_or_short_is_no_absent_chunk(web, omnizarr):
    (web.root / "short").write_bytes(b"0123456789")
    write_references(web.root / "short.json", [["short", 4 * n, 4] for n in range(3)])
    write_references(web.root / "missing.json", [["missing", 0, 4]])
    for source in (web.root, web.url):
        assert "only 10 bytes" in omnizarr("read", f"{source}/short.json/v", expect=1).stderr
        assert "/missing, which" in omnizarr("read", f"{source}/missing.json/v", expect=3).stderr


def test_convert_does_not_replace_what_it_reads(omnizarr, tmp_path):
    np.save(tmp_path / "a.npy", np.arange(4, dtype="u1"))
    omnizarr("write", tmp_path / "a.npy", tmp_path / "old.zarr", "--format", 2)
    path = write_references(tmp_path / "a.json", [["old.zarr/0", 0, 4]])
    done = omnizarr("convert", path, tmp_path / "old.zarr", "--overwrite", expect=2)
    assert "overlaps the source" in done.stderr


def test_parts_are_not_joined_if_a_target_has_changed(omnizarr, tmp_path):
    (tmp_path / "data").write_bytes(b"abcd")
    path = write_references(tmp_path / "a.json", [["data", 0, 4]])
    omnizarr("convert", path, tmp_path / "out.zarr", "--part", "1/2")
    (tmp_path / "data").write_bytes(b"other")
    done = omnizarr("convert", path, tmp_path / "out.zarr", "--part", "2/2", expect=None)
    assert done.returncode and "source" in done.stderr, done.stderr


def test_references_are_never_changed(omnizarr, tmp_path):
    file = write_references(tmp_path / "a.json", ["abcd"]).parent
    before = file.read_bytes()
    for command in (
        ("attrs", file, "--set", "a=1"),
        ("consolidate", file),
        ("convert", file / "v", file, "--overwrite"),
        ("convert", file / "v", file / "w"),
        ("convert", file, "--in-place"),
    ):
        assert omnizarr(*command, expect=None).returncode in (1, 2, 3)
    assert list(tmp_path.iterdir()) == [file]
    assert file.read_bytes() == before
