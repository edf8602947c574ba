"""Commands keep their inputs, and take lists and text files as people type and save them."""

import json
import zipfile

import h5py
import numpy as np
import pytest
import zarr

pytestmark = pytest.mark.filterwarnings("ignore")

VALUES = np.arange(6).reshape(2, 3)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def run(omnizarr, tmp_path):
    """Runs in a folder with a.npy and row.npy, which s.zarr/in has too, and the array s.zarr/x."""
    zarr.create_group(tmp_path / "s.zarr").create_array("x", data=VALUES)
    for folder in (tmp_path, tmp_path / "s.zarr/in"):
        folder.mkdir(exist_ok=True)
        np.save(folder / "a.npy", VALUES)
        np.save(folder / "row.npy", VALUES[0])
        (folder / "names.txt").write_text("Anna\n")
        (folder / "array.json").write_text((tmp_path / "s.zarr/x/zarr.json").read_text())
    return lambda *arguments, **options: omnizarr(*arguments, cwd=tmp_path, **options)


@pytest.mark.parametrize(
    "command",
    [
        "write s.zarr/in/a.npy s.zarr",
        "write link.npy s.zarr",
        "write s.zarr/in/a.npy link.zarr",
        "write s.zarr/out/a.npy ./s.zarr/",
        "write - s.zarr",
        "write /dev/stdin s.zarr",
        "write a.npy s.zarr --metadata s.zarr/in/array.json",
        "write a.npy s.zarr --metadata s.zarr/x/zarr.json",
        "stack s.zarr row.npy s.zarr/in/row.npy",
        "stack s.zarr -",
        "stack s.zarr row.npy --names s.zarr/in/names.txt",
    ],
)
def test_overwrite_refuses_to_delete_an_input(run, tmp_path, command):
    (tmp_path / "link.npy").symlink_to("s.zarr/in/a.npy")
    (tmp_path / "link.zarr").symlink_to("s.zarr")
    (tmp_path / "s.zarr/out").symlink_to("..")
    before = files_in(tmp_path)
    with (tmp_path / "s.zarr/in/row.npy").open() as redirected:
        done = run(*command.split(), "--overwrite", stdin=redirected, expect=2)
    assert "would delete the input" in done.stderr
    assert files_in(tmp_path) == before


def test_generate_refuses_to_delete_its_image(run, tmp_path):
    np.save(tmp_path / "image.npy", np.zeros((1, 1, 1), "u1"))
    run("generate", "made", "--from", "image.npy")
    image = (tmp_path / "image.npy").rename(tmp_path / "made/omnizarr.zarr/image.npy")
    run("generate", "made", "--from", image, expect=2)
    assert image.exists()


def test_overwrite_takes_inputs_beside_the_destination_and_its_own_metadata(run, tmp_path):
    run("write", "s.zarr/in/a.npy", "s.zarr/x", "--overwrite", "--metadata", "s.zarr/x/zarr.json")
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "s.zarr/x")[...], VALUES)


@pytest.mark.parametrize(
    ("array", "output"),
    [
        ("s.zarr/x", "s.zarr/x/zarr.json"),
        ("s.zarr/x", "s.zarr/zarr.json"),
        ("s.zarr/x", "metadata.json"),
        ("s.zarr/x", "chunk.npy"),
        ("z.npz/x", "z.npz"),
        ("h.npy/x", "h.npy"),
        ("linked", "array.json"),
        ("n5", "n5/attributes.json"),
    ],
)
def test_read_refuses_to_replace_a_part_of_a_store(run, tmp_path, array, output):
    (tmp_path / "metadata.json").symlink_to("s.zarr/x/zarr.json")
    (tmp_path / "chunk.npy").symlink_to("s.zarr/x/c/0/0")
    with zipfile.ZipFile(tmp_path / "z.npz", "w") as archive:
        archive.write(tmp_path / "array.json", "x/zarr.json")
    with h5py.File(tmp_path / "h.npy", "w") as file:
        file["x"] = VALUES
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/zarr.json").symlink_to("../array.json")
    (tmp_path / "n5").mkdir()
    n5 = {"dimensions": [1], "blockSize": [1], "dataType": "int8", "compression": {"type": "raw"}}
    (tmp_path / "n5/attributes.json").write_text(json.dumps(n5))
    before = files_in(tmp_path)
    assert "somewhere else" in run("read", array, "-o", output, expect=2).stderr
    assert files_in(tmp_path) == before


def test_read_may_put_its_own_file_in_the_array(run, tmp_path):
    for _ in range(2):
        run("read", "s.zarr/x", "-o", "s.zarr/x/0.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "s.zarr/x/0.npy"), VALUES)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("time, lat", ("time", "lat")),
        ('["time","lat"]', ("time", "lat")),
        (" ['time', 'lat'] ", ("time", "lat")),
        ("('time', None,)", ("time", None)),
        ('"time", "lat"', ("time", "lat")),
        ("[time,lat]", ("time", "lat")),
        ('[" a,b]", null]', (" a,b]", None)),
        (",null", (None, "null")),
        ("[m],x (s)", ("[m]", "x (s)")),
        ("x',y'", ("x'", "y'")),
    ],
)
def test_dimension_names_in_each_spelling(run, tmp_path, text, names):
    run("write", "a.npy", "new", "--dimension-names", text)
    run("attrs", "s.zarr/x", "--set-dimension-names", text)
    for path in ("new", "s.zarr/x"):
        assert zarr.open_array(tmp_path / path).metadata.dimension_names == names


@pytest.mark.parametrize(
    "text", ['["t","x"', "[t,x", "{t,x}", "['t',x]", "\u201ct\u201d,x", 't",x']
)
def test_a_broken_list_is_refused(run, text):
    assert (
        "--dimension-names"
        in run("write", "a.npy", "b", "--dimension-names", text, expect=2).stderr
    )


@pytest.mark.parametrize("text", ["1, 2", "[1,2]", "(1, 2)", "1x2"])
def test_shapes_in_each_spelling(run, tmp_path, text):
    run("write", "a.npy", "new", "--chunks", text)
    assert zarr.open_array(tmp_path / "new").chunks == (1, 2)


def test_a_list_of_attributes_to_remove_is_pointed_out(run):
    assert "once for each name" in run("attrs", "s.zarr", "--remove", "a,b").stderr


@pytest.mark.parametrize(
    "text",
    [
        "Anna B \n\tBob \n",
        "Anna B\rBob\r\r",
        "\ufeffAnna B\r\n\ufeffBob\u00a0\r\n \r\n",
        "Anna B\nBob",
    ],
)
def test_names_as_editors_save_them(run, tmp_path, text):
    (tmp_path / "names.txt").write_bytes(text.encode())
    run("stack", "new", "row.npy", "row.npy", "--names", "names.txt")
    assert list(zarr.open_array(tmp_path / "new/names")[:]) == ["Anna B", "Bob"]


@pytest.mark.parametrize(
    "command",
    [
        "stack new row.npy --names",
        "write a.npy new --metadata",
        "advise s.zarr/x --slices-from",
        "conform --known-failures",
    ],
)
def test_utf16_is_named(run, tmp_path, command):
    (tmp_path / "wide.txt").write_text("0\n", encoding="utf-16")
    done = run(*command.split(), "wide.txt", expect=None)
    assert done.returncode != 0
    assert "wide.txt: found UTF-16" in done.stderr


def test_extensions_that_are_dropped_are_named(run, tmp_path):
    def optional(name):
        return {"name": name, "must_understand": False}

    path = tmp_path / "a/zarr.json"
    zarr.create_array(path.parent, data=VALUES, chunks=(1, 3), shards=(2, 3))
    document = json.loads(path.read_text())
    sharding = document["codecs"][0]["configuration"]
    sharding["codecs"][0]["must_understand"] = False
    sharding["codecs"].append(optional("inner"))
    sharding["index_codecs"].append(optional("index"))
    document["codecs"].append(optional("outer"))
    document["chunk_grid"]["configuration"]["hint"] = optional("hint")
    document["storage_transformers"] = [optional("log")]
    path.write_text(json.dumps(document))
    converted = run("convert", "a", "b").stderr
    for messages in (converted, run("write", "a.npy", "c", "--metadata", path).stderr):
        for name in ('"inner"', '"index"', '"outer"', "/chunk_grid/configuration/hint"):
            assert name in messages
        assert '"bytes"' not in messages
    assert "storage_transformers" in converted
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "b")[...], VALUES)
