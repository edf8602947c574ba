"""Codecs against numcodecs and zarr-python: the same bytes, and the same values both ways."""

import json

import numcodecs
import numpy as np
import pytest
import zarr

from folders import chunk_files

pytestmark = pytest.mark.filterwarnings("ignore")

# The chunks at the edges are padded with the fill value.
SHAPE, CHUNKS = (30, 44), (24, 28)
LITTLE = {"name": "bytes", "configuration": {"endian": "little"}}
BIG = {"name": "bytes", "configuration": {"endian": "big"}}
TRANSPOSE = {"name": "transpose", "configuration": {"order": [1, 0]}}
LABELS = ["oak", "elm", "ж語", "birch"]


def codec(name, **settings):
    return {"id": name, **settings}


def in_v3(v2_codec):
    settings = dict(v2_codec)
    return {"name": "numcodecs." + settings.pop("id"), "configuration": settings}


def shard(*codecs, shape=(4, 4)):
    settings = {"chunk_shape": shape, "codecs": codecs, "index_codecs": [LITTLE]}
    return {"name": "sharding_indexed", "configuration": settings}


def sample(dtype):
    """Seeded values from 0 to 120. Floats have every bit set at random, and some are ties."""
    random = np.random.default_rng(7)
    kind = np.dtype(dtype).kind
    if kind == "b":
        return random.random(SHAPE) < 0.5
    if kind in "UO":
        return random.choice([*LABELS, "", "other"], SHAPE).astype("U5" if kind == "O" else dtype)
    values = random.random(SHAPE) * 120
    values[::3] = np.round(values[::3] * 8) / 8
    return (values + 1j * values[::-1] if kind == "c" else values).astype(dtype)


def v2_metadata(dtype, codecs, order="C"):
    return {
        "zarr_format": 2,
        "shape": SHAPE,
        "chunks": CHUNKS,
        "dtype": dtype,
        "fill_value": None,
        "order": order,
        "filters": codecs[:-1] or None,
        "compressor": codecs[-1],
    }


def v3_metadata(dtype, codecs, fill=None):
    default = {"b": False, "c": [0, 0]}.get(np.dtype(dtype).kind, 0)
    return {
        "zarr_format": 3,
        "node_type": "array",
        "shape": SHAPE,
        "data_type": np.dtype(dtype).name,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": CHUNKS}},
        "chunk_key_encoding": {"name": "default"},
        "fill_value": default if fill is None else fill,
        "codecs": codecs,
    }


@pytest.fixture
def write(omnizarr, tmp_path):
    def run(values, metadata):
        np.save(tmp_path / "in.npy", values)
        (tmp_path / "metadata.json").write_text(json.dumps(metadata))
        options = ["--metadata", tmp_path / "metadata.json", "--deflate-with-zlib"]
        omnizarr("write", tmp_path / "in.npy", tmp_path / "ours", *options)
        return tmp_path / "ours"

    return run


@pytest.fixture
def check_read(read):
    def run(folder, expected):
        if expected.dtype.kind == "O":
            assert read(folder, suffix="json") == expected.tolist()
        else:
            found = read(folder)
            assert found.tobytes() == expected.astype(found.dtype).tobytes()

    return run


@pytest.fixture
def compare(write, check_read, tmp_path):
    """Both write the same array, and each reads the other's."""

    def run(values, metadata, same_bytes=True):
        theirs = tmp_path / "theirs"
        theirs.mkdir()
        name = ".zarray" if metadata["zarr_format"] == 2 else "zarr.json"
        (theirs / name).write_text(json.dumps(metadata))
        array = zarr.open_array(theirs, mode="r+")
        array[...] = values
        expected = array[...]
        ours = write(values, metadata)
        assert zarr.open_array(ours, mode="r")[...].tobytes() == expected.tobytes()
        check_read(theirs, expected)
        if same_bytes:
            assert chunk_files(ours) == chunk_files(theirs)

    return run


def names(value):
    return value if isinstance(value, str) else "".join(filter(str.isalnum, json.dumps(value)))[:70]


LZMA_FILTERS = [{"id": 4}, {"id": 3, "dist": 4}, {"id": 33, "preset": 1, "lc": 2}]
BYTES_CODECS = [
    codec("bz2", level=9),
    codec("lzma", preset=1),
    codec("lzma", check=10, preset=(1 << 31) + 1),
    codec("lzma", format=2, preset=0),
    codec("lzma", format=3, filters=LZMA_FILTERS),
    codec("lzma", format=3, filters=[{"id": 0x4000000000000001, "dict_size": 65536}]),
    codec("lz4", acceleration=1),
    codec("lz4", acceleration=9),
    codec("zlib", level=6),
    codec("shuffle", elementsize=4),
    codec("shuffle", elementsize=3),
    codec("adler32"),
    codec("fletcher32"),
    codec("crc32"),
    codec("crc32", location="end"),
    codec("crc32c"),
]

DELTA_TYPES = ["i1", "u2", "i4", "u8", "f2", "f4", "f8", "c8"]
DELTA_PAIRS = ["i8 i2", "u2 i4", "u4 i1", "u1 u2", "f8 f4", "f4 f8", "f4 i4", "i4 f4", "f2 i2"]
SCALINGS = [
    ("f8", "u2", -10, 10),
    ("f8", "u1", 1000, 100),
    ("f8", "i8", 0.1, 1e9),
    ("f4", "i2", 0.1, 3.3),
    ("f4", "f4", 7, 0.7),
    ("f4", "f2", 60, 4),
    ("f2", "i1", 60.1, 1.9),
    ("i4", "u1", 3, 2),
    ("i2", "u1", 3, 0.3),
    ("u1", "u1", 10, 3),
    ("i8", "f4", 0.5, 7),
]
CASTS = ["f8 f4", "f8 f2", "f4 i2", "f8 u8", "i8 u1", "u2 f2", "i4 b1", "c16 c8"]
FILTERS = [
    *((t, codec("delta", dtype=t)) for t in DELTA_TYPES),
    *((t, codec("delta", dtype=t, astype=s)) for t, s in map(str.split, DELTA_PAIRS)),
    *(
        (t, codec("fixedscaleoffset", dtype=t, astype=s, offset=offset, scale=scale))
        for t, s, offset, scale in SCALINGS
    ),
    *(
        (t, codec("quantize", dtype=t, digits=digits))
        for t, digits in [("f2", 1), ("f4", 3), ("f4", -1), ("f8", 0), ("f8", 11)]
    ),
    *(
        (t, codec("bitround", keepbits=bits))
        for t, bits in [("f2", 3), ("f4", 0), ("f4", 9), ("f4", 23), ("f8", 51)]
    ),
    *((t, codec("astype", decode_dtype=t, encode_dtype=s)) for t, s in map(str.split, CASTS)),
    ("b1", codec("packbits")),
]


@pytest.mark.parametrize("settings", BYTES_CODECS, ids=names)
def test_bytes_codec_in_v2(compare, settings):
    compare(sample("<i4"), v2_metadata("<i4", [settings]))


@pytest.mark.parametrize("settings", BYTES_CODECS, ids=names)
def test_bytes_codec_in_v3(compare, settings):
    compare(sample("<f8"), v3_metadata("<f8", [BIG, in_v3(settings)]))


@pytest.mark.parametrize(("dtype", "settings"), FILTERS, ids=names)
def test_filter_in_v2(compare, dtype, settings):
    # numcodecs' bitround puts a chunk in F order into C order, and then misreads it.
    order = "C" if settings["id"] == "bitround" else "F"
    compare(sample(dtype), v2_metadata(np.dtype(dtype).str, [settings, None], order))


@pytest.mark.parametrize(("dtype", "settings"), FILTERS, ids=names)
def test_filter_in_v3(compare, dtype, settings):
    compare(sample(dtype), v3_metadata(dtype, [TRANSPOSE, in_v3(settings), LITTLE]))


@pytest.mark.parametrize(
    ("dtype", "codecs"),
    [
        (">i4", [codec("delta", dtype=">i4", astype="<i2"), codec("shuffle", elementsize=2)]),
        ("<i4", [codec("delta", dtype=">i2"), codec("zlib", level=1), codec("fletcher32")]),
        (">f8", [codec("fixedscaleoffset", dtype=">f8", astype=">u2", offset=1, scale=9), None]),
        (">f4", [codec("quantize", dtype=">f4", astype="<f4", digits=1), None]),
        ("<f8", [codec("quantize", dtype="<f8", astype=">f2", digits=2), None]),
        (
            "<f8",
            [codec("astype", decode_dtype="f8", encode_dtype="f4"), codec("bitround", keepbits=5)],
        ),
        (">U5", [codec("categorize", labels=LABELS, dtype=">U5", astype=">u2"), None]),
        ("<U3", [codec("categorize", labels=LABELS, dtype="<U3"), codec("bz2")]),
        ("<U5", [codec("astype", decode_dtype="<U5", encode_dtype=">U3"), None]),
    ],
    ids=names,
)
def test_v2_chain(compare, dtype, codecs):
    compare(sample(dtype), v2_metadata(dtype, codecs))


@pytest.mark.parametrize(
    "first",
    [
        codec("delta", dtype="<f8", astype="<f4"),
        codec("bitround", keepbits=9),
        codec("shuffle", elementsize=8),
        codec("fletcher32"),
    ],
    ids=names,
)
def test_blosc_shuffles_by_the_items_of_the_last_filter(write, first):
    blosc = codec("blosc", cname="lz4", clevel=5, shuffle=-1)
    values = sample("<f8")
    ours = (write(values, v2_metadata("<f8", [first, blosc])) / "0.0").read_bytes()
    filtered = numcodecs.get_codec(first).encode(values[: CHUNKS[0], : CHUNKS[1]].copy())
    assert ours[:8] == numcodecs.get_codec(blosc).encode(filtered)[:8]


def test_categorize_on_objects(write, check_read):
    settings = codec("categorize", labels=LABELS, dtype="|O", astype="<u2")
    values = sample("O")
    ours = write(values, v2_metadata("|O", [settings, None], order="F"))
    chunk = np.asfortranarray(values[: CHUNKS[0], : CHUNKS[1]].astype(object))
    assert (ours / "0.0").read_bytes() == numcodecs.get_codec(settings).encode(chunk).tobytes()
    check_read(ours, np.where(values == "other", "", values).astype(object))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize(
    "settings", [codec("bitround", keepbits=2), codec("quantize", digits=2)], ids=names
)
def test_any_bits_as_floats(compare, dtype, settings):
    """Subnormals, infinities and quiet NaNs with payloads."""
    size = np.dtype(dtype).itemsize
    values = np.frombuffer(np.random.default_rng(1).bytes(np.prod(SHAPE) * size), dtype) * 1
    values[:4] = [np.nan, np.inf, -np.inf, -0.0]
    if settings["id"] == "quantize":
        settings = {**settings, "dtype": dtype}
    compare(values.reshape(SHAPE), v2_metadata("<" + dtype, [settings, None]))


def scale_offset(offset, scale):
    return {"name": "scale_offset", "configuration": {"offset": offset, "scale": scale}}


@pytest.mark.parametrize(
    ("dtype", "offset", "scale"),
    [("i2", 60, -3), ("u8", 0, 1 << 50), ("f2", 0.3, 0.7), ("f4", -7.5, 0.1), ("f8", 1e3, 1 / 3)],
)
def test_scale_offset(compare, dtype, offset, scale):
    compare(sample(dtype), v3_metadata(dtype, [scale_offset(offset, scale), LITTLE]))


FIXED = in_v3(codec("fixedscaleoffset", dtype="<f8", astype="<u2", offset=1, scale=2))


@pytest.mark.parametrize(
    "codecs",
    [
        [scale_offset(1, 2), shard(LITTLE)],
        [shard(TRANSPOSE, FIXED, BIG, in_v3(codec("lz4")))],
        [shard(shard(in_v3(codec("delta", dtype="<f8")), LITTLE, shape=(2, 2)))],
    ],
    ids=names,
)
def test_filters_and_absent_inner_chunks(compare, codecs):
    """The fill value is 5, which the filters turn into 8; and they turn 3.5 into 5."""
    values = sample("<f8")
    values[:4, :4], values[:4, 4:8], values[:4, 8:12] = 5, 8, 3.5
    compare(values, v3_metadata("<f8", codecs, fill=5), same_bytes=False)
