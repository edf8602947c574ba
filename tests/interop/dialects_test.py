"""Peers read what `generate` writes, and omnizarr reads the older dialects as peers write them."""

import json
import struct
import zlib

import numpy as np
import pytest
import zarr

NAMES = ["raw", "gzip", "zlib", "blosc/lz4"]
STORES = {
    "omnizarr_flat.zr": NAMES,
    "omnizarr_nested.zr": NAMES,
    "omnizarr.zarr": ["raw", "gzip", "blosc/lz4"],
    "omnizarr.n5": NAMES,
    "omnizarr_flat.zr3": NAMES,
    "omnizarr_nested.zr3": NAMES,
}
IMAGE = np.random.default_rng(1).integers(0, 8, (512, 512, 3), dtype="u1")
IMAGE[:100, :100] = 0

ZARR2 = """
import os, warnings
os.environ["ZARR_V3_EXPERIMENTAL_API"] = "1"
warnings.simplefilter("ignore")
import sys, numcodecs, numpy, zarr
"""
READERS = {
    "zarr2": ZARR2
    + """
def read(store, name):
    if store.endswith(".zr3"):
        return zarr.open_array(zarr.DirectoryStoreV3(store), path=name, mode="r")[...]
    return zarr.open(store, mode="r")[name][...]
""",
    "tensorstore": """
import tensorstore
def read(store, name):
    driver = {"zr": "zarr", "zarr": "zarr3", "n5": "n5"}[store.rsplit(".", 1)[1]]
    array = tensorstore.open({"driver": driver, "kvstore": f"file://{store}/{name}/"}).result()
    return (array.T if driver == "n5" else array).read().result()
""",
    "z5py-2.0.9": """
import z5py
def read(store, name):
    return z5py.File(store, "r")[name][...]
""",
}
COMPARE = """
import sys, numpy
for store, name in zip(sys.argv[2::2], sys.argv[3::2]):
    assert numpy.array_equal(read(store, name), numpy.load(sys.argv[1])), (store, name)
"""


def png(pixels, colour_type, depth=8):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    height, width = pixels.shape[:2]
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0),
        b"gAMA" + struct.pack(">I", 100000),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in pixels)),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


@pytest.fixture(scope="module")
def generated(omnizarr, tmp_path_factory):
    """The second of two runs into one folder."""
    folder = tmp_path_factory.mktemp("generated")
    np.save(folder / "image.npy", np.asfortranarray(IMAGE))
    omnizarr("generate", folder)
    omnizarr("generate", folder, "--from", folder / "image.npy")
    return folder


@pytest.mark.parametrize(
    ("peer", "endings"),
    [
        ("zarr2", (".zr", ".n5", ".zr3")),
        ("tensorstore", (".zr", ".zarr", ".n5")),
        ("z5py-2.0.9", ("_flat.zr", ".n5")),
    ],
)
def test_peers_read_what_is_generated(peer_python, generated, peer, endings):
    arrays = [(s, n) for s, names in STORES.items() if s.endswith(endings) for n in names]
    arguments = [part for store, name in arrays for part in (generated / store, name)]
    peer_python(peer, READERS[peer] + COMPARE, generated / "image.npy", *arguments)


def test_zarr_python_3_reads_what_is_generated(generated):
    for store in ("omnizarr_flat.zr", "omnizarr_nested.zr", "omnizarr.zarr"):
        for name in STORES[store]:
            array = zarr.open_group(generated / store, mode="r")[name]
            assert array.chunks == (100, 100, 1)
            np.testing.assert_array_equal(array[...], IMAGE)


def test_omnizarr_reads_each_as_the_suite_asks(omnizarr, generated, tmp_path):
    for store, names in STORES.items():
        for name in names:
            assert omnizarr(generated / store, name, cwd=tmp_path).stderr == ""
            np.testing.assert_array_equal(np.load(tmp_path / "a.npz")["a"], IMAGE)


def test_the_keys_are_flat_or_nested_and_all_there(generated):
    for key in (
        "omnizarr_flat.zr/raw/0.0.0",
        "omnizarr_nested.zr/raw/5/5/2",
        "omnizarr.n5/raw/2/5/5",
        "omnizarr_flat.zr3/data/root/raw/c0.0.0",
        "omnizarr_nested.zr3/data/root/blosc/lz4/c5/5/2",
    ):
        assert (generated / key).is_file()


def test_png_samples_are_taken_as_stored(omnizarr, tmp_path):
    pixels = np.random.default_rng(2).integers(0, 256, (9, 11, 4), dtype="u1")
    for colour_type, channels, expected in ((2, 3, [0, 1, 2]), (6, 4, [0, 1, 2]), (0, 1, [0] * 3)):
        (tmp_path / "a.png").write_bytes(png(pixels[..., :channels], colour_type))
        omnizarr("generate", tmp_path, "--from", tmp_path / "a.png")
        array = zarr.open_array(tmp_path / "omnizarr.zarr" / "raw", mode="r")
        np.testing.assert_array_equal(array[...], pixels[..., expected])


def test_a_bad_image_makes_nothing(omnizarr, tmp_path):
    (tmp_path / "cut.png").write_bytes(png(IMAGE, 2)[:999])
    (tmp_path / "deep.png").write_bytes(png(IMAGE[:2].astype(">u2"), 2, 16))
    (tmp_path / "text.png").write_text("text")
    np.save(tmp_path / "float.npy", np.zeros((2, 2, 3)))
    for name in ("cut.png", "deep.png", "text.png", "float.npy"):
        done = omnizarr("generate", tmp_path / "out", "--from", tmp_path / name, expect=1)
        assert name in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_folder_that_is_no_store_is_kept(omnizarr, tmp_path):
    (tmp_path / "omnizarr.n5").mkdir()
    (tmp_path / "omnizarr.n5" / "notes").write_text("mine")
    omnizarr("generate", tmp_path, expect=2)
    assert [path.name for path in tmp_path.rglob("*")] == ["omnizarr.n5", "notes"]


def test_the_draft_as_zarr_python_2_writes_it(omnizarr, peer_python, tmp_path):
    script = """
values = numpy.arange(35).reshape(5, 7)
cases = {
    "bool": (values % 3 == 0, {}),
    "g/big": (values.astype(">i4"), {"order": "F", "compressor": numcodecs.BZ2()}),
    "complex": (values.astype("c8"), {"compressor": numcodecs.Zstd()}),
    "flat": (values.astype("i1"), {"dimension_separator": ".", "compressor": numcodecs.LZ4()}),
    "filtered": (values.astype("f8"), {"filters": [numcodecs.Shuffle(8)]}),
    "scalar": (numpy.array(2.5), {}),
}
store = zarr.DirectoryStoreV3(sys.argv[1] + "/a.zr3")
for name, (data, options) in cases.items():
    zarr.array(data, store=store, path=name, chunks=(3, 4)[: data.ndim], **options)
    numpy.save(f"{sys.argv[1]}/{name.replace('/', '-')}.npy", data)
    print(name)
"""
    for name in peer_python("zarr2", ZARR2 + script, tmp_path).split():
        omnizarr("read", tmp_path / "a.zr3" / name, "-o", tmp_path / "out.npy")
        expected = np.load(tmp_path / f"{name.replace('/', '-')}.npy")
        np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), expected, err_msg=name)


def test_nczarr_dimension_names_in_a_subgroup(omnizarr, peer_python, tmp_path):
    script = """
import sys, netCDF4
with netCDF4.Dataset(f"file://{sys.argv[1]}#mode=nczarr,file", "w") as root:
    root.createDimension("time", 2)
    group = root.createGroup("g")
    group.createDimension("x", 3)
    group.createVariable("v", "i4", ("time", "x"))[...] = 1
"""
    peer_python("geo", script, tmp_path / "a.zarr")
    report = json.loads(omnizarr("info", "--json", tmp_path / "a.zarr" / "g" / "v").stdout)
    assert report["dimension_names"] == ["time", "x"]
