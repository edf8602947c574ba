"""Zip files: omnizarr against Python's zipfile, Info-ZIP, zarr-python and tensorstore."""

import io
import json
import resource
import struct
import subprocess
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


@pytest.mark.parametrize("level", [1, 9])
def test_deflate64_from_7zip(read, tmp_path, level):
    random = np.random.default_rng(level)
    noise = random.integers(0, 256, 70000, "u1")
    rows = [
        noise,
        np.zeros_like(noise),
        np.minimum(random.geometric(0.3, len(noise)), 255).astype("u1"),  # It has long codes.
        *(np.resize(noise[:period], len(noise)) for period in (1, 3, 300, 33000, 50000, 65536)),
    ]
    values = np.stack(rows)
    layout = {"chunks": (1, len(noise)), "compressors": None, "fill_value": 1}
    zarr.create_array(tmp_path / "a", data=values, **layout)
    command = ["7zz", "a", "-tzip", "-mm=Deflate64", f"-mx={level}", "a.zip", "a"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        far = archive.getinfo("a/c/7/0")
        assert far.compress_type == 9
        assert far.compress_size < 60000, "it must use a distance that deflate lacks"
    np.testing.assert_array_equal(read(tmp_path / "a.zip"), values)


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


@pytest.fixture
def folder(tmp_path):
    """A group with a chunked array whose name is not ASCII."""
    group = zarr.create_group(tmp_path / "folder")
    group.create_array("é", data=VALUES, chunks=(2, 4), attributes={"unit": "m"})
    return tmp_path / "folder"


def info_zip(folder, *arguments):
    command = ["zip", "--quiet", "--recurse-paths", *map(str, arguments), "."]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


class Unseekable(io.BytesIO):
    """Makes zipfile write data descriptors."""

    def seek(self, *_):
        raise OSError


def streamed_zip(entries, method, zip64=False):
    with zipfile.ZipFile(stream := Unseekable(), "w", method) as archive:
        for name, data in entries:
            with archive.open(name, "w", force_zip64=zip64) as entry:
                entry.write(data.encode() if isinstance(data, str) else data)
    return stream.getvalue()


@pytest.mark.parametrize("options", [[], ["-0"], ["-fz"], ["-fd"], ["-0", "-fd"], ["-X", "-D"]])
def test_what_info_zip_writes(omnizarr, check_read, folder, tmp_path, options):
    info_zip(folder, *options, tmp_path / "a.zip")
    (tmp_path / "piped.zip").write_bytes(info_zip(folder, *options, "-fz-", "-"))
    for name in ("a.zip", "piped.zip"):
        check_read(tmp_path / name / "é")
        omnizarr("validate", tmp_path / name)


def test_encrypted_and_split_files_are_refused(omnizarr, folder, tmp_path):
    info_zip(folder, "--password", "made-up", tmp_path / "locked.zip")
    assert "encrypted" in omnizarr("read", tmp_path / "locked.zip/é", expect=1).stderr
    (folder / "noise").write_bytes(np.random.default_rng(1).bytes(100_000))
    info_zip(folder, "--split-size", "64k", tmp_path / "split.zip")
    assert "split into several" in omnizarr("read", tmp_path / "split.zip/é", expect=1).stderr


@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_data_descriptors(omnizarr, check_read, tmp_path, method, zip64):
    path = tmp_path / "a.zip"
    path.write_bytes(streamed_zip(array_entries(), method, zip64))
    check_read(path)
    omnizarr("validate", path)
    omnizarr("attrs", path, "--set", "n=1")
    np.testing.assert_array_equal(zarr_python_reads(path), VALUES)


def test_what_zarr_python_writes(omnizarr, check_read, tmp_path):
    with warnings.catch_warnings(), zarr.storage.ZipStore(tmp_path / "a.zip", mode="w") as store:
        warnings.simplefilter("ignore")  # Of duplicate names.
        array = zarr.create_group(store).create_array("é", data=VALUES + 1, chunks=(2, 4))
        array.attrs["unit"] = "m"
        array[...] = VALUES
    check_read(tmp_path / "a.zip/é")
    omnizarr("validate", tmp_path / "a.zip")


@pytest.mark.parametrize("options", [[], ["-fz"]])
def test_other_data_around_the_archive(check_read, folder, tmp_path, options):
    info_zip(folder, *options, tmp_path / "a.zip")
    archive = (tmp_path / "a.zip").read_bytes()
    other = make_zip(tmp_path / "other.zip", [("note", "text")]).read_bytes()
    commented = archive[:-2] + struct.pack("<H", len(other)) + other
    for content in (b"#!/bin/sh\n" + archive, other + archive, archive + bytes(999), commented):
        (tmp_path / "b.zip").write_bytes(content)
        check_read(tmp_path / "b.zip/é")


def test_a_cut_file_is_not_taken_for_the_zip_within_it(omnizarr, tmp_path):
    inner = make_zip(tmp_path / "inner.zip", array_entries()).read_bytes()
    path = make_zip(tmp_path / "a.zip", [("inner.zip", inner)])
    path.write_bytes(path.read_bytes()[:-10])
    assert "cut short" in omnizarr("read", path, expect=1).stderr


def test_names_in_older_encodings(check_read, tmp_path):
    name = bytes(range(128, 256))
    path = make_zip(tmp_path / "a.zip", [("other/note", ""), *array_entries("x" * 128 + "/")])
    path.write_bytes(path.read_bytes().replace(b"x" * 128, name))
    check_read(path / name.decode("cp437"))

    def with_unicode_path(stored, checked):
        info = zipfile.ZipInfo(stored)
        field = struct.pack("<BI", 1, zlib.crc32(checked.encode()))
        field += stored.replace("_", "日").encode()
        info.extra = struct.pack("<HH", 0x7075, len(field)) + field
        return info

    # The field does not count for an entry that was renamed after it was made.
    for renamed, expected in (("", "日"), ("old", "_")):
        entries = [(with_unicode_path(n, renamed + n), data) for n, data in array_entries("_/")]
        check_read(make_zip(tmp_path / "a.zip", [("other/note", ""), *entries]) / expected)


def test_a_count_that_wraps_around_without_zip64(check_read, tmp_path):
    path = make_zip(tmp_path / "a.zip", [(f"{i}/", "") for i in range(2**16)] + array_entries())
    content = path.read_bytes()
    end = content[-22:-14] + struct.pack("<HH", 2, 2) + content[-10:]
    path.write_bytes(content[: content.rindex(b"PK\6\6")] + end)
    check_read(path)


def flip_in_directory(path, name, position, mask):
    """`position` counts from the start of the name, in the entry's central header."""
    content = bytearray(path.read_bytes())
    content[content.rindex(name.encode()) + position] ^= mask
    path.write_bytes(content)


@pytest.mark.parametrize("padding", [0, 5 << 20])
@pytest.mark.parametrize(
    ("name", "position", "mask"),
    [
        ("a/1.0", 2, 0x40),  # No chunk's name.
        ("a/1.0", 2, 0x08),  # Outside the grid.
        ("a/1.0", 2, 0x01),  # Another chunk's name.
        ("a/1.0", 0, 0x02),  # In another array.
        ("a/.zattrs", 4, 0x01),
        ("a/.zarray", 0, 0x02),
        ("a/1.0", -4, 0x01),  # The offset.
        ("a/1.0", -22, 0x10),  # The size.
        ("a/1.0", -26, 0x01),  # The stored size.
        ("a/1.0", -30, 0x01),  # The CRC.
        ("a/1.0", -36, 0x08),  # The method.
    ],
)
def test_a_damaged_directory_is_never_silent(omnizarr, tmp_path, name, position, mask, padding):
    path = tmp_path / "a.zip"
    with zarr.storage.ZipStore(path, mode="w") as store:
        group = zarr.create_group(store, zarr_format=2)
        group.create_array("a", data=VALUES + 1, chunks=(2, 4), attributes={"unit": "m"})
        group.create_array("c", shape=(5, 7), chunks=(2, 4), dtype="u2")
        group.create_array("padding", data=np.ones(padding + 1, "u1"), compressors=None)
    flip_in_directory(path, name, position, mask)
    before = path.read_bytes()

    assert "damaged-zip" in omnizarr("validate", path, expect=1).stdout
    assert "zip" in omnizarr("convert", path / "a", tmp_path / "out.zarr", expect=1).stderr
    assert "zip" in omnizarr("attrs" if "zattrs" in name else "read", path / "a", expect=1).stderr
    omnizarr("attrs", path / "padding", "--set", "n=1", expect=1)
    assert path.read_bytes() == before
    omnizarr("read", path / "padding", "--slice=0")


def test_a_damaged_name_does_not_hide_a_member(omnizarr, tmp_path):
    group = '{"zarr_format": 2}'
    path = make_zip(tmp_path / "a.zip", [(".zgroup", group), ("empty/.zgroup", group)])
    flip_in_directory(path, "empty/.zgroup", 5, 0x01)
    assert "empty/.zgroup" in omnizarr("convert", path, tmp_path / "out.zarr", expect=1).stderr
