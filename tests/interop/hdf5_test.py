"""HDF5 files that h5py and netCDF4 write, read by omnizarr."""

import base64
import json
import random
import re
import zlib

import h5py
import numcodecs
import numpy as np
import pytest
import zarr
from h5py import h5d, h5p, h5s, h5t, h5z

VALUES = (np.arange(21 * 17).reshape(21, 17) * 37) % 101


@pytest.fixture
def path(tmp_path):
    return tmp_path / "no-telling-suffix"


def assert_same(found, expected):
    assert found.dtype == expected.dtype.newbyteorder("<")
    np.testing.assert_array_equal(found, expected, strict=False)


def create(file, name, element, shape, set_up=lambda properties: None):
    """A dataset with properties that h5py's high level cannot state."""
    properties = h5p.create(h5p.DATASET_CREATE)
    set_up(properties)
    space = h5s.create_simple(shape)
    return h5py.Dataset(h5d.create(file.id, name.encode(), element, space, properties))


LAYOUTS = {
    "contiguous": {},
    "chunked": {"chunks": (8, 5)},
    "filtered": {"chunks": (8, 5), "shuffle": True, "compression": "gzip", "fletcher32": True},
    "lzf": {"chunks": (8, 16), "shuffle": True, "compression": "lzf"},
}


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "<u2", ">i4", ">u8", "<f2", ">f2", "<f4", ">f8", "<c8", ">c16", "S3"]
)
def test_types_and_layouts(path, read, dtype):
    values = (VALUES % 2 if dtype == "?" else VALUES).astype(dtype)
    with h5py.File(path, "w", userblock_size=1024) as file:
        for name, layout in LAYOUTS.items():
            file.create_dataset(f"g/{name}", data=values, **layout)
    for name in LAYOUTS:
        assert_same(read(path / "g" / name), values)


def test_large_contiguous_dataset_is_read_in_slabs(path, read, info):
    values = np.arange(2 * 1031 * 1033, dtype=">u4").reshape(2, 1031, 1033)
    with h5py.File(path, "w") as file:
        file["a"] = values
    assert info(path / "a")["chunks"] == [1, 516, 1033]
    assert_same(read(path / "a"), values)
    assert_same(read(path / "a", "--slice=1,::-7,1000:"), values[1, ::-7, 1000:])


@pytest.mark.parametrize("userblock", [0, 512])
def test_slabs_of_contiguous_strings_follow_their_lengths(path, read, info, userblock):
    short = [f"{i}" for i in range(300_000)]
    long = [f"{i}" + "x" * 100_000 for i in range(120)]
    cases = {
        "short": (short, [30_000]),
        "long": (long, [30]),
        "table": (np.array(long, object).reshape(12, 10).tolist(), [3, 10]),
        "uneven": (short[:3976] + long, [32]),
        "outlier": ([*short[:999], "x" * 5_000_000], [1000]),
    }
    with h5py.File(path, "w", userblock_size=userblock) as file:
        for name, (values, _) in cases.items():
            file.create_dataset(name, data=np.array(values, object), dtype=h5py.string_dtype())
    for name, (values, chunks) in cases.items():
        assert info(path / name)["chunks"] == chunks, name
        is_same = read(path / name, suffix="json") == values
        assert is_same, name


def test_compounds(path, read):
    fields = [("a", "i1"), ("b", ">f8"), ("c", "<u2", (2, 3)), ("d", [("e", "S3"), ("f", ">i4")])]
    packed = np.zeros(50, fields)
    packed["a"], packed["b"], packed["d"]["f"] = np.arange(50), np.arange(50) / 3, -np.arange(50)
    packed["c"], packed["d"]["e"] = np.arange(300).reshape(50, 2, 3), b"xy"
    with h5py.File(path, "w") as file:
        file.create_dataset("packed", data=packed, chunks=(16,), shuffle=True, compression="gzip")
        file.create_dataset("gaps", data=packed.astype(np.dtype(fields, align=True)), chunks=(16,))
    expected = packed.astype(packed.dtype.newbyteorder("<"))
    for name in ("packed", "gaps"):
        assert read(path / name).tobytes() == expected.tobytes()


def test_enumerations_array_types_and_dates(path, read, info):
    colours = h5py.enum_dtype({"red": 1, "blue": -300}, basetype=">i2")
    dates = np.array(["2020-02-29", "1969-12-31"], "M8[s]")
    with h5py.File(path, "w") as file:
        file["enum"] = np.array([1, -300, 1], colours)
        file.create_dataset("rows", (21,), ("<i4", (17,)), chunks=(4,))[...] = VALUES.astype("i4")
        file["dates"] = dates.astype(h5py.opaque_dtype(dates.dtype))
        file["nothing"] = h5py.Empty("f4")
    assert read(path / "enum").tolist() == [1, -300, 1]
    assert info(path / "enum")["attributes"] == {"enum": {"red": 1, "blue": -300}}
    assert_same(read(path / "rows"), VALUES.astype("i4"))
    assert_same(read(path / "dates"), dates)
    assert read(path / "nothing").shape == (0,)


def test_strings(path, read, omnizarr):
    with h5py.File(path, "w") as file:
        text = file.create_dataset(
            "text", (7,), h5py.string_dtype(), chunks=(2,), compression="gzip", fillvalue="?"
        )
        text[:3] = ["é", "", "long " * 2000]
        file["scalar"] = "one"
        file["latin"] = np.array([b"caf\xe9"], h5py.string_dtype("ascii"))
        file.create_dataset("bytes", (2,), h5py.vlen_dtype("u1"))[0] = [0, 255]
        for name, padding in (("spaces", h5t.STR_SPACEPAD), ("terminated", h5t.STR_NULLTERM)):
            element = h5t.py_create("S4").copy()
            element.set_strpad(padding)
            stored = np.array([b"ab  " if name == "spaces" else b"ab\0x"])
            create(file, name, element, (1,)).id.write(h5s.ALL, h5s.ALL, stored, element)
    assert read(path / "text", suffix="json") == ["é", "", "long " * 2000, "?", "?", "?", "?"]
    assert read(path / "scalar", suffix="json") == "one"
    assert read(path / "bytes", suffix="json") == [base64.b64encode(b"\0\xff").decode(), ""]
    assert read(path / "spaces").tolist() == read(path / "terminated").tolist() == [b"ab"]
    assert "not UTF-8" in omnizarr("read", path / "latin", expect=1).stderr


@pytest.mark.parametrize("layout", [{}, {"chunks": (4, 3), "compression": "gzip"}])
def test_text_fields_are_as_long_as_their_longest_value(path, read, layout):
    def fields(text, name, tags):
        return [
            ("n", ">i2"),
            ("name", name or text),
            ("in", [("tags", tags or text, (2,)), ("x", "f4")]),
        ]

    chance = random.Random(0)
    stored = np.zeros((9, 7), np.dtype(fields(h5py.string_dtype(), None, None), align=True))
    stored["n"], stored["in"]["x"] = VALUES[:9, :7], VALUES[:9, :7] / 4
    for texts, most in ((stored["name"], 9), (stored["in"]["tags"], 3)):
        for index in np.ndindex(texts.shape):
            texts[index] = "".join(chance.choices("aé😀", k=chance.randint(0, most)))
    with h5py.File(path, "w") as file:
        file.create_dataset("a", data=stored, **layout)
    name, tags = (
        f"U{max(len(text.encode()) for text in texts.flat)}"
        for texts in (stored["name"], stored["in"]["tags"])
    )
    assert_same(read(path / "a"), stored.astype(fields(None, name, tags)))


def test_text_fields_of_scalar_empty_sparse_and_long_datasets(path, read):
    record = np.dtype([("n", "i4"), ("text", h5py.string_dtype())])
    long = np.array([(i, "x" * (i // 10_000)) for i in range(40_001)], record)
    with h5py.File(path, "w") as file:
        file["scalar"] = np.array((1, "one"), record)
        file["latin"] = np.array([(1, b"caf\xe9")], record)
        file["long"] = long
        file.create_dataset("empty", (0,), record)
        file.create_dataset("unwritten", (2,), record)
        file.create_dataset("sparse", (10**12,), record, chunks=(4,))[10**11] = (7, "far")
        file.create_dataset("pairs", (1,), (h5py.string_dtype(), (2,)))[0] = ["a", "bc"]
    assert read(path / "scalar").tolist() == (1, "one")
    assert read(path / "latin").tolist() == [(1, b"caf\xe9")]
    assert_same(read(path / "long"), long.astype([("n", "i4"), ("text", "U4")]))
    assert read(path / "empty").shape == (0,)
    assert read(path / "unwritten").tolist() == [(0, "")] * 2
    around = f"--slice={10**11 - 1}:{10**11 + 2}"
    assert read(path / "sparse", around).tolist() == [(0, ""), (7, "far"), (0, "")]
    assert read(path / "pairs", suffix="json") == [["a", "bc"]]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("version", [2, 3])
def test_references_are_stored_as_hdmf_zarr_stores_them(path, tmp_path, omnizarr, version):
    span = np.dtype([("start", "i4"), ("series", h5py.ref_dtype), ("note", h5py.string_dtype())])
    with h5py.File(path, "w") as file:
        series = file.create_dataset("acquisition/é", data=VALUES)
        table, gone = file.create_group("general/electrodes"), file.create_group("gone")
        file["a-link"] = h5py.SoftLink("/general/electrodes")
        file.attrs.update({"nwb_version": "2.7.0", ".specloc": file["general"].ref})
        series.attrs["table"] = table.ref
        targets = file.create_dataset("targets", (6,), h5py.ref_dtype, chunks=(2,))
        targets[0], targets[1], targets[2], targets[3] = table.ref, series.ref, file.ref, gone.ref
        file["spans"] = np.array([(5, series.ref, "x"), (6, h5py.Reference(), "")], span)
        del file["gone"]
    omnizarr("convert", path, tmp_path / "out.zarr", "--format", version, "--verify")
    out = zarr.open_group(tmp_path / "out.zarr")
    assert out["targets"][...].tolist() == [
        "/general/electrodes",
        "/acquisition/é",
        "/",
        "",
        "",
        "",
    ]
    assert dict(out["targets"].attrs) == {"_DTYPE": "object_reference"}
    assert out["spans"][...].tolist() == [(5, "/acquisition/é", "x"), (6, "", "")]
    assert dict(out["spans"].attrs) == {"_REFERENCE_FIELDS": ["series"]}
    assert out["acquisition/é"].attrs["table"] == {
        "_REFERENCE": {"source": ".", "path": "/general/electrodes"}
    }
    assert out.attrs[".specloc"] == "/general"


def test_region_references(path, read):
    with h5py.File(path, "w") as file:
        target = file.create_dataset("a", data=VALUES)
        regions = file.create_dataset("regions", (4,), h5py.regionref_dtype)
        regions[0], regions[1] = target.regionref[1:6:3, 2:4], target.regionref[VALUES == 100]
        regions[2] = target.regionref[...]
        file["rows"] = np.array([(1, regions[0])], [("n", "u1"), ("at", h5py.regionref_dtype)])
    texts = read(path / "regions", suffix="json")
    assert [text and json.loads(text) for text in texts] == [
        {"path": "/a", "blocks": [[[1, 2], [2, 4]], [[4, 2], [5, 4]]]},
        {"path": "/a", "points": np.argwhere(VALUES == 100).tolist()},
        {"path": "/a", "blocks": [[[0, 0], [21, 17]]]},
        "",
    ]
    assert read(path / "rows").tolist() == [(1, texts[0])]


def test_what_hdf5_2_writes_is_read_unless_libhdf5_is_too_old(path, tmp_path, read, info, omnizarr):
    values = VALUES - 2j * VALUES
    types = {"c8": h5t.COMPLEX_IEEE_F32LE, "c16": h5t.COMPLEX_IEEE_F64BE}
    with h5py.File(path, "w", libver="latest") as file:
        file["plain"] = VALUES
        file.create_dataset("filtered", data=VALUES, **LAYOUTS["filtered"])
        for name, element in {**types, "half": h5t.COMPLEX_IEEE_F16LE}.items():
            dataset = h5d.create(file.id, name.encode(), element, h5s.create_simple(VALUES.shape))
            dataset.write(h5s.ALL, h5s.ALL, values, h5t.COMPLEX_IEEE_F64LE)
        attribute = h5py.h5a.create(file["c8"].id, b"z", types["c16"], h5s.create(h5s.SCALAR))
        attribute.write(np.array(1.5 - 2j), h5t.COMPLEX_IEEE_F64LE)
    assert_same(read(path / "plain"), VALUES)
    done = omnizarr("convert", path, tmp_path / "out.zarr", expect=None)
    if done.returncode != 0:
        for name in ("", "c8", "filtered"):
            message = omnizarr("convert", path / name, tmp_path / "out.zarr", expect=1).stderr
            assert re.search(r"libhdf5 1\.\d+\.\d+ is too old", message)
        return
    out = zarr.open_group(tmp_path / "out.zarr")
    assert_same(out["filtered"][...], VALUES)
    for name, dtype in (("c8", "c8"), ("c16", "c16"), ("half", "c8")):
        assert_same(out[name][...], values.astype(dtype))
    assert info(path / "c8")["attributes"] == {"z": {"r": 1.5, "i": -2.0}}


def test_filters_that_libhdf5_undoes(path, read):
    def checksum_first(properties):
        properties.set_chunk((8, 5))
        properties.set_fletcher32()
        properties.set_shuffle()
        properties.set_deflate(1)

    def nbit(properties):
        properties.set_chunk((8, 5))
        properties.set_filter(h5z.FILTER_NBIT)

    narrow = h5t.STD_I32BE.copy()
    narrow.set_precision(21)
    narrow.set_offset(3)
    with h5py.File(path, "w") as file:
        file.create_dataset("scaled", data=VALUES, chunks=(8, 5), scaleoffset=0)
        file.create_dataset("szip", data=VALUES, chunks=(8, 16), compression="szip")
        create(file, "f8", h5t.IEEE_F64LE, VALUES.shape, checksum_first)[...] = VALUES
        create(file, "f4", h5t.IEEE_F32LE, VALUES.shape, checksum_first)[...] = VALUES
        create(file, "nbit", narrow, VALUES.shape, nbit)[...] = -VALUES
    for name in ("scaled", "szip", "f8", "f4"):
        np.testing.assert_array_equal(read(path / name), VALUES)
    np.testing.assert_array_equal(read(path / "nbit"), -VALUES)


@pytest.mark.parametrize(
    ("number", "settings", "codec"),
    [
        (307, (9,), numcodecs.BZ2(9)),
        (32001, (2, 2, 8, 2856, 5, 1, 1), numcodecs.Blosc("lz4")),
        (32015, (3,), numcodecs.Zstd(3)),
        (40000, (), None),
    ],
)
def test_plugin_filters(path, read, omnizarr, number, settings, codec):
    with h5py.File(path, "w") as file:
        filtered = {"compression": number, "compression_opts": settings}
        dataset = file.create_dataset(
            "a", VALUES.shape, "i8", chunks=VALUES.shape, allow_unknown_filter=True, **filtered
        )
        dataset.id.write_direct_chunk((0, 0), codec.encode(VALUES) if codec else b"unknown")
    if codec:
        assert_same(read(path / "a"), VALUES)
    else:
        assert "lacks filter 40000" in omnizarr("read", path / "a", expect=1).stderr


@pytest.mark.parametrize("version", ["earliest", "v110"])
@pytest.mark.parametrize("limits", [None, (None, 60), (40, None), (None, None)])
def test_every_chunk_index_finds_sparse_chunks(path, read, info, version, limits):
    with h5py.File(path, "w", libver=(version, "v110")) as file:
        dataset = file.create_dataset(
            "a", (40, 60), ">i2", chunks=(3, 4), maxshape=limits, fillvalue=-7, compression="gzip"
        )
        dataset[1, 58], dataset[20, 5], dataset[39, 30] = 1, 2, 3
        expected, stored = dataset[...], dataset.id.get_storage_size()
    assert_same(read(path / "a"), expected)
    report = info(path / "a")
    assert (report["chunks_present"], report["stored_bytes"]) == (3, stored)


def test_enormous_sparse_dataset(path, read, info):
    with h5py.File(path, "w") as file:
        file.create_dataset("a", (10**9, 10**9), "u1", chunks=(10, 10))[10**8, 5] = 9
    assert info(path / "a")["chunks_present"] == 1
    assert read(path / "a", "--slice=100000000,4:7").tolist() == [0, 9, 0]


def test_attributes(path, omnizarr):
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("g/a", data=VALUES)
        file.attrs.update(
            text="é",
            fixed=np.bytes_(b"\xb0C"),
            texts=["a", "bc"],
            flag=True,
            big=np.uint64(2**64 - 1),
            half=np.float16(0.5),
            whole=np.array(2, ">f4"),
            one=[5],
            matrix=np.array([[1, -2], [3, 4]], ">i2"),
            record=np.array((1, [2.5, 3.5]), [("n", "u1"), ("x", "f8", (2,))]),
            target=dataset.ref,
            region=dataset.regionref[1:3],
            none=h5py.Empty("i4"),
            CLASS="mine",
        )
    done = omnizarr("info", path, "--json")
    assert json.loads(done.stdout)["attributes"] == {
        "text": "é",
        "fixed": "°C",
        "texts": ["a", "bc"],
        "flag": True,
        "big": 2**64 - 1,
        "half": 0.5,
        "whole": 2.0,
        "one": [5],
        "matrix": [[1, -2], [3, 4]],
        "record": {"n": 1, "x": [2.5, 3.5]},
        "target": "/g/a",
        "region": {"path": "/g/a", "blocks": [[[1, 0], [3, 17]]]},
        "none": [],
        "CLASS": "mine",
    }


def test_links_never_loop_or_leave_the_file(path, tmp_path, read, info, omnizarr):
    with h5py.File(tmp_path / "other.h5", "w") as other:
        other["a"] = VALUES
    with h5py.File(path, "w") as file:
        file["g/a"] = VALUES
        file["g/up"], file["g/soft-up"] = file["/"], h5py.SoftLink("/g")
        file["alias"], file["type"] = h5py.SoftLink("/g/a"), np.dtype("i4")
        file["loop"], file["dangling"] = h5py.SoftLink("/loop"), h5py.SoftLink("/nowhere")
        file["outside"] = h5py.ExternalLink(str(tmp_path / "other.h5"), "/")
        file["by-way-of"] = h5py.SoftLink("/outside/a")
    tree = info(path)
    assert [child["name"] for child in tree["children"]] == ["alias", "g"]
    assert [child["name"] for child in tree["children"][1]["children"]] == ["a"]
    assert tree["quirks"]
    assert_same(read(path / "g/up/g/up/alias"), VALUES)
    for name in ("outside/a", "by-way-of"):
        assert "external link" in omnizarr("read", path / name, expect=1).stderr
    for name in ("loop", "dangling", "missing", "g/a/below"):
        omnizarr("read", path / name, expect=3)


def test_values_in_other_files_are_refused(path, tmp_path, read, omnizarr):
    with h5py.File(path, "w") as file:
        file["a"] = VALUES
        file.create_dataset("external", data=VALUES, external=str(tmp_path / "values.bin"))
        sources = {"own": (".", "a"), "foreign": ("b.h5", "a"), "lost": (".", "gone")}
        for name, source in {**sources, "indirect": (".", "external")}.items():
            layout = h5py.VirtualLayout((2, *VALUES.shape), VALUES.dtype)
            layout[1] = h5py.VirtualSource(*source, VALUES.shape)
            file.create_virtual_dataset(name, layout, fillvalue=-1)
    assert_same(read(path / "own"), np.stack([np.full_like(VALUES, -1), VALUES]))
    mentions = {"external": "values.bin", "indirect": "values.bin", "foreign": "b.h5"}
    for name, mention in {**mentions, "lost": "gone"}.items():
        assert mention in omnizarr("read", path / name, expect=None).stderr


def test_types_that_zarr_lacks_are_refused(path, omnizarr):
    types = {
        "variable-length sequences": h5py.vlen_dtype("f4"),
        'field "name"': np.dtype([("name", h5py.vlen_dtype("u1"))]),
    }
    with h5py.File(path, "w") as file:
        for number, dtype in enumerate(types.values()):
            file.create_dataset(str(number), (2,), dtype)
    for number, mention in enumerate(types):
        assert mention in omnizarr("read", path / str(number), expect=1).stderr


def test_it_is_read_only(path, tmp_path, omnizarr):
    with h5py.File(path, "w") as file:
        file["a"] = VALUES
    before = path.read_bytes()
    np.save(tmp_path / "in.npy", VALUES + 1)
    omnizarr("write", tmp_path / "in.npy", path / "a", "--at=0,0", expect=1)
    assert omnizarr("write", tmp_path / "in.npy", path, "--overwrite", expect=None).returncode
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("layout", "stored", "mention"),
    [
        ({"compression": "gzip"}, zlib.compress(bytes(80))[:-3], "zlib"),
        ({"compression": "gzip"}, zlib.compress(bytes(79)), "79"),
        ({"compression": "lzf"}, b"\xe0\xff\xff", "lzf"),
        ({"fletcher32": True}, bytes(80) + b"\1\2\3\4", "checksum"),
    ],
)
def test_damaged_chunk(path, omnizarr, layout, stored, mention):
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("a", data=np.arange(30), chunks=(10,), **layout)
        dataset.id.write_direct_chunk((10,), stored)
    message = omnizarr("read", path / "a", expect=1).stderr
    assert "chunk [1]" in message
    assert mention in message


def test_damaged_file(path, omnizarr):
    with h5py.File(path, "w") as file:
        file.create_dataset("a", data=VALUES, chunks=(8, 5), fillvalue=3)
    whole = path.read_bytes()
    chunk_index = whole.index(b"TREE\1")
    for damaged in (
        whole[:-1],
        whole[:20],
        whole[:chunk_index] + b"XXXX" + whole[chunk_index + 4 :],
    ):
        path.write_bytes(damaged)
        done = omnizarr("read", path / "a", expect=1)
        assert len(done.stderr.splitlines()) == 1


def test_damaged_shape(path, omnizarr):
    with h5py.File(path, "w") as file:
        file["a"] = np.zeros(12345, "u1")
    lengths = np.array([12345, 12345], "<u8")
    path.write_bytes(path.read_bytes().replace(lengths.tobytes(), (lengths << 40).tobytes()))
    omnizarr("info", path / "a", expect=1, timeout=60)


def test_changed_bytes_never_give_other_values(path, tmp_path, omnizarr):
    with h5py.File(path, "w", libver=("v110", "v110")) as file:
        file.create_dataset("a", data=VALUES, **LAYOUTS["filtered"])
    whole = path.read_bytes()
    for position in random.Random(0).sample(range(8, len(whole)), 40):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 16]) + whole[position + 1 :])
        done = omnizarr("read", path / "a", "-o", tmp_path / "out.npy", expect=None)
        if done.returncode == 0:
            assert_same(np.load(tmp_path / "out.npy"), VALUES)
        else:
            assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr


def test_convert_transplants_chunks(path, tmp_path, omnizarr):
    values = np.tile(VALUES, (8, 8)).astype("f4")
    with h5py.File(path, "w") as file:
        layout = {"data": values, "chunks": (84, 68), "shuffle": True}
        dataset = file.create_dataset("a", compression="gzip", **layout)
        dataset.id.write_direct_chunk((0, 68), values[:84, 68:].tobytes(), filter_mask=3)
        stored = dataset.id.read_direct_chunk((0, 0))[1]
        file.create_dataset("lzf", compression="lzf", **layout)
        plain = file.create_dataset("plain", data=values, chunks=(84, 68), compression="gzip")
        plain_stored = plain.id.read_direct_chunk((0, 0))[1]
    same_codecs = ("--codec", "shuffle:elementsize=4", "--codec", "zlib:4")
    omnizarr("convert", path / "a", tmp_path / "same", "--format", "2", *same_codecs)
    assert (tmp_path / "same/0.0").read_bytes() == stored
    assert_same(zarr.open_array(tmp_path / "same")[...], values)
    omnizarr("convert", path, tmp_path / "out.zarr", "--format", "2")
    assert (tmp_path / "out.zarr/plain/0.0").read_bytes() == plain_stored
    for name in ("a", "lzf", "plain"):
        assert_same(zarr.open_array(tmp_path / "out.zarr" / name)[...], values)


def test_scales_and_labels_name_axes(path, info):
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("a", (2, 3, 4), "i1")
        file["scales/row"] = [10, 20]
        file["scales/row"].make_scale("ignored")
        dataset.dims[0].attach_scale(file["scales/row"])
        dataset.dims[2].label = "channel"
    assert info(path / "a")["dimension_names"] == ["row", None, "channel"]
