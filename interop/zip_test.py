"""Zip files: omnizarr against Python's zipfile, zarr-python and tensorstore."""

import json
import resource
import struct
import warnings
import zipfile
import zlib

import numcodecs
import numpy as np
import pytest
import zarr

VALUES = np.arange(35, dtype="<u2").reshape(5, 7)
ZARRAY = {
    "zarr_format": 2,
    "shape": [5, 7],
    "chunks": [5, 7],
    "dtype": "<u2",
    "order": "C",
    "fill_value": 0,
    "filters": None,
    "compressor": None,
}


def array_entries(prefix="", separator="/"):
    entries = [(".zarray", json.dumps(ZARRAY)), ("0.0", VALUES.tobytes())]
    return [((prefix + name).replace("/", separator), data) for name, data in entries]


def make_zip(path, entries, method=zipfile.ZIP_STORED):
    with warnings.catch_warnings(), zipfile.ZipFile(path, "w", method) as archive:
        warnings.simplefilter("ignore")  # Of duplicate names.
        for name, data in entries:
            archive.writestr(name, data)
    return path


def content_of(path):
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        assert len(set(names)) == len(names)
        return {name: archive.read(name) for name in names}


def zarr_python_reads(path, name=""):
    return zarr.open_array(zarr.storage.ZipStore(path, mode="r"), path=name, mode="r")[...]


@pytest.fixture
def source(tmp_path):
    np.save(tmp_path / "in.npy", VALUES)
    return tmp_path / "in.npy"


@pytest.fixture
def check_read(omnizarr, tmp_path):
    """Requires that omnizarr reads VALUES, and returns its messages."""

    def check(path):
        done = omnizarr("read", path, "-o", tmp_path / "out.npy")
        np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), VALUES)
        return done.stderr

    return check


@pytest.mark.parametrize("layout", [("--format", 2), ("--format", 3, "--shards", "4,8")])
def test_peers_read_our_zip(omnizarr, peer_python, source, tmp_path, layout):
    path = tmp_path / "a.zip"
    omnizarr("write", source, path / "g" / "é", "--chunks", "2,4", *layout)
    np.testing.assert_array_equal(zarr_python_reads(path, "g/é"), VALUES)
    script = """
import sys, tensorstore
kvstore = {"driver": "zip", "base": "file://" + sys.argv[1], "path": "g/\\xe9/"}
array = tensorstore.open({"driver": sys.argv[2], "kvstore": kvstore}).result()
print(array.read().result().tolist())
"""
    driver = "zarr" if layout[1] == 2 else "zarr3"
    assert json.loads(peer_python("tensorstore", script, path, driver)) == VALUES.tolist()
    assert {"zarr.json", ".zgroup"} & set(content_of(path))
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["a.zip", "in.npy"]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_writing_keeps_the_other_content(omnizarr, source, tmp_path, method):
    others = [("notes.txt", "n" * 99), ("empty/", ""), ("__MACOSX/._x", "m"), ("../out", "o")]
    entries = [(".zgroup", '{"zarr_format": 2}'), *array_entries("old/"), *others]
    path = make_zip(tmp_path / "a.zip", entries, method)
    before = content_of(path)
    omnizarr("write", source, path / "old", expect=2)
    omnizarr("write", source, path / "new")
    assert before.items() <= content_of(path).items()
    np.testing.assert_array_equal(zarr_python_reads(path, "new"), VALUES)

    np.save(source, VALUES[:2, :2] + 100)
    omnizarr("write", source, path / "old", "--at=0,0")
    expected = VALUES.copy()
    expected[:2, :2] += 100
    np.testing.assert_array_equal(zarr_python_reads(path, "old"), expected)
    assert path.read_bytes().count(b"PK\3\4") == len(content_of(path))


def test_metadata_is_repaired_and_edited_in_a_zip(omnizarr, tmp_path):
    entries = [(".zarray", json.dumps({**ZARRAY, "fill_value": 0.0})), array_entries()[1]]
    path = make_zip(tmp_path / "a.zip", entries)
    omnizarr("validate", path, "--fix", "--dry-run", expect=1)
    assert b'"fill_value": 0.0' in content_of(path)[".zarray"]
    omnizarr("validate", path, "--fix")
    omnizarr("attrs", path, "--set", "n=1")
    content = content_of(path)
    assert repr(json.loads(content[".zarray"])["fill_value"]) == "0"
    assert json.loads(content[".zattrs"]) == {"n": 1}
    np.testing.assert_array_equal(zarr_python_reads(path), VALUES)


def test_what_is_not_zarr_is_never_overwritten(omnizarr, source, tmp_path):
    path = make_zip(tmp_path / "a.zip", [("thesis.txt", "text")])
    omnizarr("write", source, path, "--overwrite", expect=2)
    assert content_of(path) == {"thesis.txt": b"text"}
    path.write_text("not a zip file")
    omnizarr("write", source, path, "--overwrite", expect=1)
    assert path.read_text() == "not a zip file"


@pytest.mark.parametrize("limit", [50, 250])
def test_a_full_disk_leaves_the_old_zip_or_none(omnizarr, source, tmp_path, limit):
    def limit_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    old = make_zip(tmp_path / "old.zip", array_entries())
    before = old.read_bytes()
    for path in (old, tmp_path / "new.zip"):
        omnizarr("write", source, path, "--overwrite", expect=3, preexec_fn=limit_size)
    assert old.read_bytes() == before
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["in.npy", "old.zip"]


@pytest.mark.parametrize("inner", ["g/a", "data/scan.zarr/g/a"])
def test_top_folder(check_read, tmp_path, inner):
    entries = [
        ("data/", ""),
        (".DS_Store", ""),
        ("__MACOSX/data/._scan.zarr", "m"),
        ("data/scan.zarr/.zgroup", '{"zarr_format": 2}'),
        *array_entries("data/scan.zarr/g/a/"),
    ]
    assert "zip-top-folder" in check_read(make_zip(tmp_path / "a.zip", entries) / inner)


def test_the_last_duplicate_counts(check_read, tmp_path):
    path = make_zip(tmp_path / "a.zip", [("0.0", bytes(70)), *array_entries()])
    assert "zip-duplicate-entry" in check_read(path)


def test_entries_that_lead_outside_are_skipped(check_read, tmp_path):
    outside = [("../0.0", bytes(70)), ("/0.0", bytes(70)), ("x/../0.0", bytes(70))]
    assert "leads outside" in check_read(make_zip(tmp_path / "a.zip", array_entries() + outside))


@pytest.mark.parametrize(("prefix", "separator"), [("./a/", "/"), ("/a/", "/"), ("a/", "\\")])
def test_names_as_other_tools_spell_them(check_read, tmp_path, prefix, separator):
    check_read(make_zip(tmp_path / "no-ending", array_entries(prefix, separator)) / "a")


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_damage_is_refused(omnizarr, tmp_path, method):
    path = make_zip(tmp_path / "a.zip", array_entries(), method)
    intact = path.read_bytes()
    crc = struct.pack("<I", zlib.crc32(VALUES.tobytes()))
    path.write_bytes(intact.replace(crc, bytes(4)))
    assert "a.zip/0.0: the zip entry's CRC" in omnizarr("read", path, expect=1).stderr
    path.write_bytes(intact[:-30])
    assert "cut short" in omnizarr("read", path, expect=1).stderr


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_rarer_methods_are_read_but_not_rewritten(omnizarr, check_read, source, tmp_path, method):
    path = make_zip(tmp_path / "a.zip", array_entries(), method)
    before = path.read_bytes()
    check_read(path)
    assert "stored or deflated" in omnizarr("write", source, path, "--at=0,0", expect=1).stderr
    assert path.read_bytes() == before


def test_zstd_is_read_and_an_unknown_method_refused(omnizarr, check_read, tmp_path):
    def write_with(method):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            archive.writestr(".zarray", json.dumps(ZARRAY))
            archive.writestr("0.0", numcodecs.Zstd().encode(VALUES))
            entry = archive.getinfo("0.0")  # The directory is written from this, on closing.
            entry.compress_type, entry.file_size = method, VALUES.nbytes
            entry.CRC = zlib.crc32(VALUES.tobytes())
        return tmp_path / "a.zip"

    check_read(write_with(93))
    assert "method 98" in omnizarr("read", write_with(98), expect=1).stderr


def test_zip64_by_count(omnizarr, tmp_path):
    values = np.arange(1, 66001, dtype="<u4")
    np.save(tmp_path / "in.npy", values)
    path = tmp_path / "a.zip"
    omnizarr("write", tmp_path / "in.npy", path, "--chunks", 1, "--codec", "none")
    with zipfile.ZipFile(path) as archive:
        assert len(archive.namelist()) == len(values) + 1
        assert archive.read("c/65999") == values[-1:].tobytes()
    omnizarr("read", path, "-o", tmp_path / "out.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), values)


def test_zip64_by_offset(check_read, tmp_path):
    with (tmp_path / "a.zip").open("wb") as file:
        file.seek(5 << 30)  # A hole, which takes no room.
        make_zip(file, array_entries())
    check_read(tmp_path / "a.zip")
