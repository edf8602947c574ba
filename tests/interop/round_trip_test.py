"""Seeded random arrays go from zarr-python to omnizarr and back, bit for bit."""

import json
import random
import zlib

import numcodecs
import numpy as np
import pytest
import zarr
from zarr import codecs

from folders import chunk_files

TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16", "T"]
BLOSC_NAMES = ["lz4", "lz4hc", "blosclz", "zstd", "zlib"]
pytestmark = pytest.mark.filterwarnings("ignore")


def random_values(rng, shape, dtype):
    numbers = np.random.default_rng(rng.getrandbits(32))
    count = int(np.prod(shape))
    if dtype.kind == "T":
        words = ["", "a", "naïve", "\U0001f600 x", "long " * 9]
        return np.array(rng.choices(words, k=count), dtype).reshape(shape)
    top = 2 if dtype.kind == "b" else 256
    return numbers.integers(top, size=count * dtype.itemsize, dtype="u1").view(dtype).reshape(shape)


def random_fill(rng, dtype):
    if dtype.kind in "iu":
        return rng.choice([0, 1, np.iinfo(dtype).min, np.iinfo(dtype).max - 1])
    return rng.choice(
        {
            "b": [False, True],
            "f": [0.0, 1.5, np.nan, np.inf, -np.inf],
            "c": [0j, complex(np.nan, -2)],
            "T": ["", "none"],
        }[dtype.kind]
    )


def v2_layout(rng, chunks, dtype):
    compressor = rng.choice(
        [
            None,
            numcodecs.Zlib(rng.randrange(10)),
            numcodecs.GZip(rng.randrange(10)),
            numcodecs.Zstd(rng.randrange(-3, 9)),
            numcodecs.Blosc(rng.choice(BLOSC_NAMES), rng.randrange(10), rng.randrange(3)),
        ]
    )
    layout = {
        "zarr_format": 2,
        "chunks": chunks,
        "dtype": dtype if dtype.kind == "T" else dtype.newbyteorder(rng.choice("<>")),
        "order": rng.choice("CF"),
        "compressors": compressor,
        "chunk_key_encoding": {"name": "v2", "separator": rng.choice("./")},
    }
    return layout, compressor is None


def v3_layout(rng, chunks, dtype):
    shuffle = rng.choice(["noshuffle", "shuffle", "bitshuffle"])
    compressors = rng.choice(
        [
            [],
            [codecs.GzipCodec(level=rng.randrange(10))],
            [codecs.ZstdCodec(level=rng.randrange(9), checksum=rng.random() < 0.5)],
            [codecs.BloscCodec(cname=rng.choice(BLOSC_NAMES), shuffle=shuffle)],
        ]
    )
    order = rng.sample(range(len(chunks)), len(chunks))
    endian = rng.choice(["little", "big"])
    chain = [
        *[codecs.TransposeCodec(order=order)] * (bool(chunks) and rng.random() < 0.4),
        codecs.VLenUTF8Codec() if dtype.kind == "T" else codecs.BytesCodec(endian=endian),
        *compressors,
        *[codecs.Crc32cCodec()] * (rng.random() < 0.4),
    ]
    depth = rng.choice([0, 0, 0, 1, 1, 2]) if chunks else 0
    for _ in range(depth):
        location = rng.choice(["start", "end"])
        chain = [codecs.ShardingCodec(chunk_shape=chunks, codecs=chain, index_location=location)]
        chunks = tuple(length * rng.randint(1, 2) for length in chunks)
    encoding = (rng.choice(["default", "v2"]), rng.choice("./"))
    layout = {
        "chunk_shape": chunks,
        "dtype": dtype,
        "codecs": chain,
        "chunk_key_encoding": encoding,
    }
    return layout, not compressors and not depth


def random_array(rng, path):
    """An empty array made by zarr-python, and whether its chunks have only one right form."""
    rank = rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 4])
    shape = tuple(rng.randint(0 if rng.random() < 0.1 else 1, 24 // rank) for _ in range(rank))
    chunks = tuple(rng.randint(2, 7) for _ in shape)
    dtype = np.dtype(rng.choice(TYPES))
    is_v2 = rng.random() < 0.4
    layout, deterministic = (v2_layout if is_v2 else v3_layout)(rng, chunks, dtype)
    create = zarr.create_array if is_v2 else zarr.create
    array = create(store=path, shape=shape, fill_value=random_fill(rng, dtype), **layout)
    return array, dtype, deterministic


def random_box(rng, shape):
    return tuple(slice(*sorted(rng.sample(range(n + 1), 2)) if n else (0, 0)) for n in shape)


def save(rng, path, values):
    """In any .npy version, byte order and memory order."""
    if values.dtype.kind == "T":
        values = values.astype("U48")
    stored = values.byteswap().view(values.dtype.newbyteorder()) if rng.random() < 0.5 else values
    with path.open("wb") as file:
        ordered = np.array(stored, order=rng.choice("CF"))
        np.lib.format.write_array(file, ordered, version=(rng.randint(1, 3), 0))


def assert_same(found, expected):
    found, expected = np.asarray(found), np.asarray(expected)
    assert found.shape == expected.shape
    if expected.dtype.kind in "TU":
        assert found.tolist() == expected.tolist()
    else:
        native = expected.dtype.newbyteorder("=")
        assert found.dtype.newbyteorder("=") == native
        assert found.astype(native).tobytes() == expected.astype(native).tobytes()


@pytest.mark.parametrize("seed", range(150))
def test_omnizarr_reads_what_zarr_python_wrote(omnizarr, tmp_path, seed):
    rng = random.Random(seed)
    array, dtype, _ = random_array(rng, tmp_path / "a")
    expected = np.full(array.shape, array.fill_value, dtype)
    box = random_box(rng, array.shape)
    array[box] = expected[box] = random_values(rng, np.shape(expected[box]), dtype)

    steps = [rng.choice([1, 1, 2, 5, -1, -3]) for _ in array.shape]
    text = ",".join(f"::{step}" for step in steps)
    expected = expected[(*(slice(None, None, step) for step in steps), ...)]
    out = tmp_path / ("out.json" if dtype.kind == "T" else rng.choice(["out.npy", "out.npz"]))
    omnizarr("read", tmp_path / "a", "--strict", "-o", out, *[f"--slice={text}"] * bool(text))
    if dtype.kind == "T":
        assert json.loads(out.read_text()) == expected.tolist()
    else:
        assert_same(np.load(out)["a"] if out.suffix == ".npz" else np.load(out), expected)


@pytest.mark.parametrize("seed", range(1000, 1150))
def test_zarr_python_reads_what_omnizarr_wrote(omnizarr, tmp_path, seed):
    rng = random.Random(seed)
    theirs, dtype, deterministic = random_array(rng, tmp_path / "theirs")
    document = (
        tmp_path / "theirs" / (".zarray" if theirs.metadata.zarr_format == 2 else "zarr.json")
    )
    expected = random_values(rng, theirs.shape, dtype)
    save(rng, tmp_path / "all.npy", expected)
    omnizarr("write", tmp_path / "all.npy", tmp_path / "ours", "--metadata", document)
    if deterministic:
        theirs[...] = expected
        assert chunk_files(tmp_path / "ours") == chunk_files(tmp_path / "theirs")

    if box := random_box(rng, theirs.shape):
        expected[box] = random_values(rng, expected[box].shape, dtype)
        save(rng, tmp_path / "part.npy", expected[box])
        corner = ",".join(str(side.start) for side in box)
        omnizarr("write", tmp_path / "part.npy", tmp_path / "ours", f"--at={corner}")
    assert_same(zarr.open_array(tmp_path / "ours", mode="r")[...], expected)


def test_store_and_dataset_form_writes_a_npz(omnizarr, tmp_path):
    values = np.arange(12, dtype="u1").reshape(3, 4)
    zarr.open_group(tmp_path / "s.zr", zarr_format=2).create_array("blosc/lz4", data=values)
    omnizarr("s.zr", "blosc/lz4", cwd=tmp_path)
    assert_same(np.load(tmp_path / "a.npz")["a"], values)


def test_zlib_encoder_gives_the_bytes_of_python(omnizarr, tmp_path):
    values = np.arange(5000, dtype="<u2") % 97
    np.save(tmp_path / "in.npy", values)
    options = ["--format", "2", "--codec", "zlib:6", "--chunks", "5000", "--deflate-with-zlib"]
    omnizarr("write", tmp_path / "in.npy", tmp_path / "a", *options)
    assert (tmp_path / "a" / "0").read_bytes() == zlib.compress(values.tobytes(), 6)


@pytest.mark.parametrize("codec", ["gzip", "zlib"])
@pytest.mark.parametrize("kind", ["counts", "noise", "ramp", "walk", "zeros"])
def test_large_level_1_streams_are_valid_and_as_small_as_zlibs(omnizarr, tmp_path, codec, kind):
    numbers, count = np.random.default_rng(0), 1_200_000
    values = {
        "counts": numbers.poisson(20, count).astype("<f4"),
        "noise": numbers.integers(256, size=count, dtype="u1"),
        "ramp": (np.arange(count) % 1024 + np.arange(count) // 1024 * 7).astype("<u2"),
        "walk": numbers.integers(-3, 4, count).cumsum().astype("<i4"),
        "zeros": (numbers.random(count) < 0.01).astype("<u2"),
    }[kind]
    np.save(tmp_path / "in.npy", values)
    options = ["--format", "2", "--codec", f"{codec}:1", "--chunks", count]
    omnizarr("write", tmp_path / "in.npy", tmp_path / "a", *options)
    stored = (tmp_path / "a" / "0").read_bytes()
    assert zlib.decompress(stored, wbits=31 if codec == "gzip" else 15) == values.tobytes()
    assert len(stored) <= 1.03 * len(zlib.compress(values.tobytes(), 1))
