"""The codecs that omnizarr only reads, against imagecodecs, numcodecs, netCDF-C and tensorstore."""

import base64
import gzip
import json
import shutil
import struct

import numpy as np
import pytest
import zarr

from folders import chunk_files

pytestmark = pytest.mark.filterwarnings("ignore")

GREY, COLOUR = ((30, 44), (24, 28)), ((2, 30, 44, 3), (1, 24, 28, 3))
PLANES, STACK = ((3, 30, 44), (3, 24, 28)), ((6, 30, 44, 3), (3, 24, 28, 3))

# The codec, its settings, the data type, and the shapes of the array and of its chunks.
IMAGECODECS = [
    *((name, {}, "<i4", GREY) for name in ["blosc", "bz2", "deflate", "lz4", "lz4f", "lzma"]),
    *((name, {}, "<f4", GREY) for name in ["zfp", "zlib", "zlibng", "zopfli", "zstd", "blosc2"]),
    ("lz4", {"header": True}, "<u2", GREY),
    ("deflate", {"raw": True}, "<u2", GREY),
    *(("blosc2", {"compressor": name}, "<u2", GREY) for name in ("blosclz", "lz4hc", "zlib")),
    ("blosc2", {"shuffle": "bitshuffle"}, "<f8", GREY),
    ("png", {}, "|u1", COLOUR),
    ("png", {}, "<u2", GREY),
    ("spng", {}, "|u1", GREY),
    ("jpeg", {}, "|u1", GREY),
    ("jpeg", {"level": 80, "fancyupsampling": False}, "|u1", COLOUR),
    ("jpeg", {"colorspace_data": "RGB", "colorspace_jpeg": "RGB"}, "|u1", COLOUR),
    ("jpeg2k", {}, "|u1", COLOUR),
    ("jpeg2k", {"codecformat": "J2K"}, "<i2", GREY),
    ("jpeg2k", {"planar": True, "bitspersample": 12}, "<u2", PLANES),
    ("jpeg2k", {"level": 40, "reversible": False}, "|u1", COLOUR),
    ("jpegxl", {}, "|u1", STACK),
    ("jpegxl", {"usecontainer": True}, "<u2", GREY),
    ("jpegxl", {"bitspersample": 12}, "<u2", COLOUR),
    ("jpegxl", {"planar": True}, "<u2", PLANES),
    ("jpegxl", {}, "<f4", GREY),
    ("jpegxl", {}, "<f2", GREY),
    ("jpegxl", {"lossless": False, "distance": 1.0}, "|u1", COLOUR),
]

WRITE_IMAGECODECS = """
import json, sys, numcodecs, numpy as np, zarr, imagecodecs.numcodecs, imagecodecs.zarr
from zarr.abc.codec import ArrayBytesCodec
imagecodecs.numcodecs.register_codecs(verbose=False)
random = np.random.default_rng(18)
for number, (name, settings, dtype, (shape, chunks)) in enumerate(json.loads(sys.argv[2])):
    ramp = np.indices(shape).sum(axis=0) * 2 + random.random(shape) * 20
    values = (ramp * (1 if dtype == "|u1" else 17) - (900 if "u" not in dtype else 0)).astype(dtype)
    if name == "jpegxl" and "f" in dtype:
        values.flat[:3] = np.nan, np.inf, -np.inf
    v3 = getattr(imagecodecs.zarr, name.capitalize())(**settings)
    v2 = numcodecs.get_codec({"id": "imagecodecs_" + name, **settings})
    in_v3 = {"serializer": v3, "compressors": None}
    if not isinstance(v3, ArrayBytesCodec):
        in_v3 = {"compressors": [v3]}
    for version, codecs in ((2, {"compressors": v2}), (3, in_v3)):
        path = f"{sys.argv[1]}/{number}.v{version}"
        array = zarr.create_array(path, shape=shape, chunks=chunks, dtype=dtype,
                                  zarr_format=version, **codecs)
        array[...] = values
        # imagecodecs cannot read a deflate stream without a wrapper back.
        np.save(path + ".npy", values if settings.get("raw") else array[...])

# As in a TIFF file, the tables are kept apart from the image.
image = np.indices((24, 28)).sum(axis=0).astype("u1")
whole = bytes(imagecodecs.jpeg8_encode(image))
tables, frame, scan = (whole.index(mark) for mark in (b"\\xff\\xdb", b"\\xff\\xc0", b"\\xff\\xda"))
for name, setting, chunk in (
    ("tables", whole[:2] + whole[tables:frame] + b"\\xff\\xd9", whole[:2] + whole[frame:]),
    ("header", whole[:scan], whole[scan:-2]),
):
    path = f"{sys.argv[1]}/{name}"
    codec = imagecodecs.numcodecs.Jpeg(**{name: setting})
    array = zarr.create_array(path, shape=image.shape, chunks=image.shape, dtype="u1",
                              zarr_format=2, compressors=codec)
    open(path + "/0.0", "wb").write(chunk)
    np.save(path + ".npy", array[...])
"""


@pytest.fixture(scope="module")
def by_imagecodecs(peer_python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("imagecodecs")
    peer_python("datasets", WRITE_IMAGECODECS, folder, json.dumps(IMAGECODECS))
    return folder


def first_with(folder, name, version=2):
    return folder / f"{[case[0] for case in IMAGECODECS].index(name)}.v{version}"


@pytest.mark.parametrize("number", range(len(IMAGECODECS)), ids=lambda n: str(IMAGECODECS[n][:3]))
def test_reads_what_imagecodecs_reads(by_imagecodecs, read, number):
    settings = IMAGECODECS[number][1]
    # A lossy decoder computes in floating point, and its releases round differently.
    is_lossy = settings.get("lossless") is False or settings.get("reversible") is False
    for version in (2, 3):
        path = by_imagecodecs / f"{number}.v{version}"
        found, expected = read(path, "--strict"), np.load(f"{path}.npy")
        assert found.dtype == expected.dtype
        np.testing.assert_allclose(found.astype("f8"), expected, rtol=0, atol=int(is_lossy))


@pytest.mark.parametrize("setting", ["tables", "header"])
def test_jpeg_takes_part_of_its_file_from_the_settings(by_imagecodecs, read, setting):
    expected = np.load(by_imagecodecs / f"{setting}.npy")
    np.testing.assert_array_equal(read(by_imagecodecs / setting), expected)


@pytest.mark.parametrize("name", ["zstd", "blosc2", "png", "jpegxl"])
@pytest.mark.parametrize("version", [2, 3])
def test_is_recoded_and_never_written(by_imagecodecs, omnizarr, tmp_path, name, version):
    original = first_with(by_imagecodecs, name, version)
    source = shutil.copytree(original, tmp_path / "source")
    omnizarr("convert", source, tmp_path / "copy", "--verify")
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "copy"), np.load(f"{original}.npy"))

    before = chunk_files(source)
    origin = ",".join("0" * zarr.open_array(tmp_path / "copy").ndim)
    for command in (
        ("convert", source, tmp_path / "kept", "--keep-codecs"),
        ("write", f"{original}.npy", source, "--at", origin),
        ("write", f"{original}.npy", tmp_path / "new", "--codec", "imagecodecs_" + name),
    ):
        done = omnizarr(*command, expect=None)
        assert done.returncode != 0
        assert f"imagecodecs_{name}: omnizarr reads this codec but does not write" in done.stderr
    assert chunk_files(source) == before
    assert not (tmp_path / "kept").exists()
    assert not (tmp_path / "new").exists()


def test_an_image_in_fortran_order_is_refused(by_imagecodecs, omnizarr, tmp_path):
    source = shutil.copytree(first_with(by_imagecodecs, "png"), tmp_path / "source")
    document = json.loads((source / ".zarray").read_text())
    (source / ".zarray").write_text(json.dumps({**document, "order": "F"}))
    assert "disagree on Fortran order" in omnizarr("read", source, expect=None).stderr


WRITE_OBJECTS = """
import sys, numcodecs, numpy as np, zarr
root = zarr.open_group(sys.argv[1], mode="w")
words = np.array([["a", "", "\\u0436\\u8a9e"], ['"q"', "0", "\\n"], ["x", "y", "z"]], dtype=object)
for name, codec in (("json2", numcodecs.JSON()), ("msgpack2", numcodecs.MsgPack())):
    for fill in (0, None):
        array = root.create(f"{name}-{fill}", shape=(5, 3), chunks=(2, 2), dtype=object,
                            object_codec=codec, fill_value=fill)
        array[:3] = words
    mixed = root.create(f"{name}-mixed", shape=4, chunks=4, dtype=object, object_codec=codec)
    for at, value in enumerate([{"path": "/a"}, [1, 2.5], 7, "text"]):
        mixed[at] = value
    root.array(f"{name}-numbers", np.arange(6).reshape(2, 3) / 4, chunks=(2, 2), filters=[codec])
    root.array(f"{name}-text", words.astype("U3"), chunks=(2, 2), filters=[codec])
for dtype in ("<i8", ">f4"):
    ragged = root.create("ragged" + dtype[1:], shape=5, chunks=2, dtype="array:" + dtype)
    for at, row in enumerate([[1, 3, 5], [], [8]]):
        ragged[at] = np.array(row, dtype)
for size in (1, 11, 12, 13, 24, 1000):
    values = (np.arange(size) * 7).astype("u1")
    root.array(f"checked/{size}", values + 1, filters=[numcodecs.JenkinsLookup3(initval=size)],
               compressor=numcodecs.Base64())
"""

WORDS = [["a", "", "ж語"], ['"q"', "0", "\n"], ["x", "y", "z"]]


@pytest.fixture(scope="module")
def by_numcodecs(peer_python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("numcodecs")
    peer_python("zarr2", WRITE_OBJECTS, folder)
    return folder


@pytest.mark.parametrize("codec", ["json2", "msgpack2"])
def test_object_arrays(by_numcodecs, omnizarr, read, tmp_path, codec):
    for fill in (0, None):
        source = by_numcodecs / f"{codec}-{fill}"
        done = omnizarr("read", source)
        assert json.loads(done.stdout) == WORDS + [[""] * 3] * 2
        assert "object-as-json" not in done.stderr
        omnizarr("convert", source, tmp_path / str(fill), "--verify")
        assert zarr.open_array(tmp_path / str(fill))[:3].tolist() == WORDS
    done = omnizarr("read", by_numcodecs / f"{codec}-mixed")
    assert json.loads(done.stdout) == ['{"path":"/a"}', "[1,2.5]", "7", "text"]
    assert "object-as-json" in done.stderr
    assert read(by_numcodecs / f"{codec}-numbers").tolist() == [[0, 0.25, 0.5], [0.75, 1, 1.25]]
    assert read(by_numcodecs / f"{codec}-text").tolist() == WORDS


@pytest.mark.parametrize("dtype", ["i8", "f4"])
def test_ragged_arrays(by_numcodecs, omnizarr, read, tmp_path, dtype):
    # numcodecs has stored the fill value 0 as a row, in the chunk that was written in part.
    rows = [[1, 3, 5], [], [8], [0], []]
    assert read(by_numcodecs / f"ragged{dtype}", suffix="json") == rows
    done = omnizarr("convert", by_numcodecs / f"ragged{dtype}", tmp_path / "copy", "--verify")
    assert "as its little-endian bytes" in done.stderr
    copy = zarr.open_array(tmp_path / "copy")[:3]
    assert [np.frombuffer(row, "<" + dtype).tolist() for row in copy] == rows[:3]


def test_base64_and_jenkins_lookup3(by_numcodecs, read):
    for size in (1, 11, 12, 13, 24, 1000):
        expected = (np.arange(size) * 7 + 1).astype("u1")
        np.testing.assert_array_equal(read(by_numcodecs / "checked" / str(size)), expected)


WRITE_NCZARR = """
import json, sys, netCDF4
for mode in ("nczarr", "zarr"):
    with netCDF4.Dataset(f"file://{sys.argv[1]}/{mode}#mode={mode},file", "w") as file:
        file.createDimension("x", 2)
        for number, fill in enumerate(json.loads(sys.argv[2])):
            kind, value = ("S1", fill.encode()) if len(fill) == 1 else (str, fill)
            file.createVariable(f"v{number}", kind, ("x",), fill_value=value)
"""


def test_netcdf_c_writes_the_fill_value_of_text_plainly(peer_python, omnizarr, read, tmp_path):
    fills = ["none", "N/A", "missing", "no data!", "12", "x", "7", "0"]
    peer_python("geo", WRITE_NCZARR, tmp_path, json.dumps(fills))
    for mode in ("nczarr", "zarr"):
        omnizarr("validate", tmp_path / mode, "--fix", expect=None)
        omnizarr("convert", tmp_path / mode, tmp_path / f"{mode}.v2", "--verify")
        for number, fill in enumerate(fills):
            for folder in (mode, f"{mode}.v2"):
                assert read(tmp_path / folder / f"v{number}").tolist() == [fill.encode()] * 2
        assert "fill-plain-text" in omnizarr("read", tmp_path / mode / "v0").stderr
        assert omnizarr("read", tmp_path / mode / "v0", "--strict", expect=None).returncode != 0
        assert json.loads((tmp_path / mode / "v0" / ".zarray").read_text())["fill_value"] == "none"


@pytest.mark.parametrize("fill", [b"abc", b"none"])
def test_a_fill_value_in_base64_stays_so_beside_its_attribute(read, tmp_path, fill):
    attributes = {"_FillValue": base64.b64encode(fill).decode()}
    zarr.create_array(
        tmp_path / "a", shape=1, dtype="S8", fill_value=fill, zarr_format=2, attributes=attributes
    )
    assert read(tmp_path / "a").tolist() == [fill]


def test_n5_strings(omnizarr, read, tmp_path):
    """No peer writes them, so the blocks are laid out as Java's N5 does it."""
    folder = tmp_path / "a.n5"
    blocks = {"0/0": ((2, 2), ["a", "", "ж語", ""]), "1/0": ((1, 2), ["b", "c"])}
    for key, (size, strings) in blocks.items():
        data = "".join(string + "\0" for string in strings).encode()
        (folder / key).parent.mkdir(parents=True)
        (folder / key).write_bytes(
            struct.pack(">HH3I", 1, 2, *size, len(data)) + gzip.compress(data)
        )
    document = {"dimensions": [3, 3], "blockSize": [2, 2], "dataType": "string"}
    document["compression"] = {"type": "gzip"}
    (folder / "attributes.json").write_text(json.dumps(document))
    expected = [["a", "", "b"], ["ж語", "", "c"], ["", "", ""]]
    assert read(folder, suffix="json") == expected
    omnizarr("convert", folder, tmp_path / "copy", "--verify")
    assert zarr.open_array(tmp_path / "copy")[...].tolist() == expected

    (folder / "1/0").write_bytes(struct.pack(">HH3I", 1, 2, 1, 2, 2) + gzip.compress(b"b\0"))
    assert "found 1 whole strings" in omnizarr("read", folder, expect=None).stderr


def test_n5_default_reads_the_blocks_of_z5py(omnizarr, read, tmp_path):
    import z5py

    values = np.arange(5 * 7 * 4, dtype="u2").reshape(5, 7, 4)
    with z5py.File(str(tmp_path / "a.n5"), "w") as file:
        file.create_dataset("a", data=values, chunks=(2, 3, 4), compression="gzip")
    codecs = [
        {"name": "transpose", "configuration": {"order": [2, 1, 0]}},
        {"name": "bytes", "configuration": {"endian": "big"}},
        {"name": "gzip", "configuration": {"level": 5}},
    ]
    document = {
        "zarr_format": 3,
        "node_type": "array",
        "shape": [4, 7, 5],
        "data_type": "uint16",
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [4, 3, 2]}},
        "chunk_key_encoding": {"name": "v2", "configuration": {"separator": "/"}},
        "fill_value": 0,
        "codecs": [{"name": "n5_default", "configuration": {"codecs": codecs}}],
    }
    (tmp_path / "a.n5/a/zarr.json").write_text(json.dumps(document))
    np.testing.assert_array_equal(read(tmp_path / "a.n5/a"), values.T)
    omnizarr("convert", tmp_path / "a.n5/a", tmp_path / "copy", "--verify")
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "copy"), values.T)
