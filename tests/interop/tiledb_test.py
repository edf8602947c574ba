"""omnizarr-tiledb between tiledb-py on one side and zarr-python on the other."""

import pickle
import subprocess

import numpy as np
import pytest
import zarr

from folders import BIN

EXECUTABLE = BIN / "omnizarr-tiledb"
pytestmark = pytest.mark.skipif(not EXECUTABLE.exists(), reason="omnizarr-tiledb was not built")

VALUES = (np.arange(21 * 17).reshape(21, 17) * 37) % 101
TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "c8", "c16", "M8[s]"]
NAMES = ["é", "", "long " * 3000, "d", "e"]

WRITE = f"""
import os, sys, numpy as np, tiledb
from tiledb import Attr, ByteShuffleFilter, Dim, GzipFilter, ZstdFilter
os.chdir(sys.argv[1])
values = np.array({VALUES.tolist()})

def create(path, dims, *attrs, **options):
    schema = tiledb.ArraySchema(tiledb.Domain(*dims), attrs, **options)
    tiledb.Array.create(path, schema)
    return tiledb.open(path, "w")

def plane(start=0, dtype="u8"):
    return [Dim("y", (start, start + 20), 8, dtype=dtype), Dim("x", (0, 16), 5, dtype=dtype)]

def group(path, members):
    tiledb.Group.create(path)
    with tiledb.Group(path, "w") as new:
        for name in members:
            new.add(name, name, relative=True)
        new.meta["title"] = path

os.makedirs("all/types")
for number, dtype in enumerate({TYPES}):
    with create(f"all/types/{{number}}", plane(), Attr("v", dtype)) as array:
        array[:] = values.astype(dtype)
group("all/types", map(str, range({len(TYPES)})))
filters = [ByteShuffleFilter(), ZstdFilter(7)]
with create("all/part", plane(-5, "i2"), Attr("v", "f4", fill=-1.5, filters=filters),
            cell_order="col-major", tile_order="col-major") as array:
    array[1:7, 2:9] = values[6:12, 2:9].astype("f4")
    array.meta.update(text="é", number=3, pair=(0.5, 2.0), matrix=np.eye(2, dtype="i2"))
    array.meta.update(empty="", blob=b"\\0\\1", missing=float("nan"))
with create("all/names", [Dim("i", (0, 4), 2, dtype="i4")], Attr("v", str)) as array:
    array[:] = np.array({NAMES}, object)
with create("all/two", plane(), Attr("a", "i4", filters=[GzipFilter(4)]), Attr("b", "f8")) as array:
    array[:] = {{"a": values.astype("i4"), "b": values / 2}}
group("all", ["types", "part", "names", "two"])

endless = Dim("t", (0, 2**64 - 1001), 1000, dtype="u8")
with create("endless", [endless], Attr("v", "i4", fill=0)) as a:
    a[5:7] = np.array([1, 2], "i4")
    a[10**15 : 10**15 + 1] = np.array([3], "i4")
os.mkdir("mixed")
create("mixed/points", plane(), Attr("v", "i4"), sparse=True).close()
create("mixed/dense", plane(), Attr("v", "i4")).close()
group("mixed", ["dense", "points"])
create("nullable", plane(), Attr("v", "i4", nullable=True)).close()
tiledb.Group.create("cycle")
with tiledb.Group("cycle", "w") as cycle:
    cycle.add(os.path.abspath("cycle"), "again")

for path in ("loose", "loose/sub", "clash"):
    tiledb.Group.create(path)
for path in ("loose/scalars/FA", "loose/scalars/empty", "elsewhere"):
    os.makedirs(path)
for path in ("loose/top", "loose/top/inner", "loose/added", "loose/sub/a",
             "loose/scalars/FA/values", "loose/scalars/added", "elsewhere/far", "clash/far"):
    with create(path, plane(), Attr("v", "i4")) as array:
        array[:] = values.astype("i4")
        array.meta["from"] = path
with tiledb.Group("loose", "w") as loose:
    loose.add("added", "renamed", relative=True)
    loose.add(os.path.abspath("loose/scalars/added"), "deep")
with tiledb.Group("clash", "w") as clash:
    clash.add(os.path.abspath("elsewhere/far"), "far")
links = {{"scalars/up": "..", "above": "..", "alias": "top",
         "outside": "../elsewhere", "../elsewhere/loop": ".", "../elsewhere/back": "../loose"}}
for link, target in links.items():
    os.symlink(target, "loose/" + link)
"""

READ = """
import pickle, sys, tiledb

def load(uri):
    if tiledb.object_type(uri) == "group":
        with tiledb.Group(uri) as group:
            return {"meta": dict(group.meta), **{item.name: load(item.uri) for item in group}}
    with tiledb.open(uri) as array:
        values = array[:] if array.shape[0] < 10**9 else array[10**11 - 1 : 10**11 + 2]
        filters = array.attr(0).filters
        return {
            "values": values,
            "meta": dict(array.meta),
            "axes": [(dim._name, int(dim.tile)) for dim in array.domain],
            "filters": [(type(f).__name__, getattr(f, "level", None)) for f in filters],
        }

print(pickle.dumps(load(sys.argv[1])).hex())
"""


def run(*arguments, expect=0):
    command = [EXECUTABLE, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == expect, done.stderr
    return done.stderr


@pytest.fixture(scope="module")
def written(peer_python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiledb")
    peer_python("tiledb", WRITE, folder)
    return folder


@pytest.fixture
def load(peer_python):
    return lambda path: pickle.loads(bytes.fromhex(peer_python("tiledb", READ, path)))


@pytest.mark.parametrize("version", [2, 3])
def test_import(written, tmp_path, version):
    warnings = run("import", written / "all", tmp_path / "out", "--format", version)
    assert "base64" in warnings
    assert "NaN" in warnings
    root = zarr.open_group(tmp_path / "out", mode="r", zarr_format=version)
    assert root["types"].attrs["title"] == "all/types"
    for number, dtype in enumerate(TYPES):
        np.testing.assert_array_equal(root[f"types/{number}"], VALUES.astype(dtype), strict=True)
    assert root["names"][...].tolist() == NAMES
    np.testing.assert_array_equal(root["two/a"], VALUES)
    np.testing.assert_array_equal(root["two/b"], VALUES / 2)

    part = root["part"]
    expected = np.full(VALUES.shape, -1.5)
    expected[6:12, 2:9] = VALUES[6:12, 2:9]
    np.testing.assert_array_equal(part, expected)
    assert (part.chunks, part.nchunks_initialized) == ((8, 5), 4)
    attributes = dict(part.attrs)
    names = attributes.pop("_ARRAY_DIMENSIONS") if version == 2 else part.metadata.dimension_names
    assert list(names) == ["y", "x"]
    assert attributes == {
        "text": "é",
        "number": 3,
        "pair": [0.5, 2.0],
        "matrix": [[1, 0], [0, 1]],
        "empty": "",
        "blob": "AAE=",
        "missing": "NaN",
        "tiledb_origin": [-5, 0],
    }
    if version == 3:
        blosc = part.compressors[0].to_dict()["configuration"]
        assert (blosc["cname"], blosc["clevel"], blosc["shuffle"]) == ("zstd", 7, "shuffle")
        assert root["two/a"].compressors == (zarr.codecs.GzipCodec(level=4),)


def test_import_of_an_endless_domain_takes_what_is_written(written, tmp_path):
    run("import", written / "endless", tmp_path / "out")
    array = zarr.open_array(tmp_path / "out")
    assert array.shape == (10**15 + 1,)
    assert len(list((tmp_path / "out/c").iterdir())) == 2
    assert (tmp_path / "out/c" / str(10**12)).exists()


@pytest.mark.parametrize(
    ("name", "code", "mention"),
    [
        ("mixed", 1, "points: found a sparse array"),
        ("nullable", 1, "nullable"),
        ("cycle", 1, "member of itself"),
        ("absent", 3, "no TileDB array"),
    ],
)
def test_refused_import_leaves_nothing(written, tmp_path, name, code, mention):
    assert mention in run("import", written / name, tmp_path / "out", expect=code)
    assert not list(tmp_path.iterdir())


def test_export_and_back(tmp_path, load):
    attributes = {"text": "é", "n": -3, "pair": [0.5, 2.0], "nested": {"a": [1, None]}, "one": [1]}
    root = zarr.create_group(tmp_path / "in", attributes={"flag": True, "big": 2**64 - 1})
    for number, dtype in enumerate(TYPES):
        root.create_array(f"types/{number}", data=VALUES.astype(dtype), chunks=(8, 5))
    root.create_array(
        "sharded",
        data=VALUES.astype("f4"),
        chunks=(4, 32),
        shards=(8, 32),
        compressors=zarr.codecs.BloscCodec(cname="zlib", clevel=4, shuffle="shuffle"),
        dimension_names=("y", "x"),
        attributes=attributes,
    )
    root.create_array("names", shape=(7,), chunks=(2,), dtype=str)[:5] = NAMES
    root.create_array("scalar", shape=(), dtype="i4")[...] = 42
    root.create_array("empty", shape=(0, 3), chunks=(1, 3), dtype="i4")
    run("export", tmp_path / "in", tmp_path / "out")

    found = load(tmp_path / "out")
    assert found["meta"] == {"big": 2**64 - 1, "flag": "true", "__zarr_json": '["flag"]'}
    for number, dtype in enumerate(TYPES):
        values = found["types"][str(number)]["values"]
        np.testing.assert_array_equal(values, VALUES.astype(dtype), strict=True)
    sharded = found["sharded"]
    np.testing.assert_array_equal(sharded["values"], VALUES)
    assert sharded["axes"] == [("y", 4), ("x", 17)]
    assert sharded["filters"] == [("ByteShuffleFilter", None), ("GzipFilter", 4)]
    assert [sharded["meta"][key] for key in ("text", "n", "pair")] == ["é", -3, (0.5, 2.0)]
    assert found["names"]["values"].tolist() == [*NAMES, "", ""]
    assert found["scalar"]["values"].tolist() == [42]

    run("import", tmp_path / "out", tmp_path / "back")
    back = zarr.open_group(tmp_path / "back", mode="r")
    assert dict(back["sharded"].attrs) == attributes
    for name, array in root.members(max_depth=None):
        if isinstance(array, zarr.Array):
            np.testing.assert_array_equal(back[name][...], array[...], strict=True)


@pytest.mark.parametrize("version", [2, 3])
def test_import_of_arrays_that_only_lie_in_a_groups_folder(written, tmp_path, version):
    warnings = run("import", written / "loose", tmp_path / "out", "--format", version)
    assert "top/inner: it lies in the folder of an array" in warnings
    nodes = dict(zarr.open_group(tmp_path / "out", mode="r").members(max_depth=None))
    assert {name: node.attrs.get("from") for name, node in nodes.items()} == {
        "renamed": "loose/added",
        "deep": "loose/scalars/added",
        "top": "loose/top",
        "sub": None,
        "sub/a": "loose/sub/a",
        "scalars": None,
        "scalars/FA": None,
        "scalars/FA/values": "loose/scalars/FA/values",
        "outside": None,
        "outside/far": "elsewhere/far",
    }
    np.testing.assert_array_equal(nodes["scalars/FA/values"], VALUES)


def test_import_refuses_a_folder_with_the_name_of_another_member(written, tmp_path):
    assert "two members are named" in run("import", written / "clash", tmp_path / "out", expect=1)
    assert not (tmp_path / "out").exists()


def test_export_of_several_boxes_with_chosen_filters(tmp_path, load):
    root = zarr.create_group(tmp_path / "in", zarr_format=2)
    large = np.arange(2100 * 2100, dtype="f8").reshape(2100, 2100)
    root.create_array("large", data=large, chunks=(500, 600), compressors=None)
    root.create_array("fixed", data=np.array(["ab", "é", ""]))
    root.create_array("few", shape=(10**12,), chunks=(100,), dtype="i2", fill_value=7)[10**11] = 1
    run("export", tmp_path / "in", tmp_path / "out", "--filter", "shuffle", "--filter", "zstd:1")
    found = load(tmp_path / "out")
    np.testing.assert_array_equal(found["large"]["values"], large)
    assert found["large"]["filters"] == [("ByteShuffleFilter", None), ("ZstdFilter", 1)]
    assert found["fixed"]["values"].tolist() == ["ab", "é", ""]
    assert found["few"]["values"].tolist() == [7, 1, 7]
    run("import", tmp_path / "out/large", tmp_path / "back")
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "back"), large)


def test_export_replaces_only_tiledb_and_only_when_asked(tmp_path):
    zarr.create_array(tmp_path / "in", data=VALUES)
    zarr.create_array(tmp_path / "half", data=VALUES.astype("f2"))
    assert run("export", tmp_path / "in", tmp_path / "out") == ""
    run("export", tmp_path / "in", tmp_path / "out", expect=2)
    run("export", tmp_path / "in", tmp_path / "half", "--overwrite", expect=2)
    run("export", tmp_path / "in", tmp_path / "out", "--overwrite")
    assert "float16" in run("export", tmp_path / "half", tmp_path / "out", "--overwrite", expect=1)
    run("import", tmp_path / "out", tmp_path / "back")
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "back"), VALUES)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["back", "half", "in", "out"]
