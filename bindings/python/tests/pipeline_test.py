"""zarr-python with our pipeline. indexing_test.py has its selections."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest
import zarr
from zarr.abc.codec import BytesBytesCodec
from zarr.storage import FsspecStore, LocalStore, MemoryStore, WrapperStore, ZipStore

from omnizarr._stores import direct_store
from servers import LOOPBACK, SECRET, seaweedfs

pytestmark = [
    pytest.mark.usefixtures("pipeline"),
    pytest.mark.filterwarnings("ignore::zarr.errors.UnstableSpecificationWarning"),
]

VALUES = np.arange(1, 71, dtype="i4").reshape(7, 10)


def plain(store, **options):
    """Opens the array with zarr-python's own pipeline."""
    with zarr.config.set({"codec_pipeline.path": "zarr.core.codec_pipeline.BatchedCodecPipeline"}):
        return zarr.open_array(store, **options)


def test_one_line_of_configuration_is_enough(python):
    source = """
import zarr
zarr.config.set({"codec_pipeline.path": "omnizarr.pipeline.CodecPipeline"})
array = zarr.create_array("a", shape=2, dtype="u1")
array[:] = 7
open("a/c/0", "w").write("damaged")
try:
    array[:]
except ValueError as error:
    print(error.code)
"""
    assert python(source) == "corrupt_data\n"


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("dtype", [">i4", "T", "U3", "M8[s]", "m8[D]", "c8", "i4,f8"])
def test_types(dtype, zarr_format, tmp_path):
    values = VALUES.astype(dtype)
    options = {"shape": (9, 10), "chunks": (2, 4), "zarr_format": zarr_format, "fill_value": None}
    array = zarr.create_array(tmp_path, dtype=values.dtype, **options)
    array[:7] = values
    expected = plain(tmp_path)[:]
    np.testing.assert_array_equal(expected[:7], values)
    np.testing.assert_array_equal(array[:], expected)
    np.testing.assert_array_equal(array.oindex[[8, 0], [9, 1]], expected[np.ix_([8, 0], [9, 1])])


@pytest.mark.parametrize("chunks", [(4, 4), [[3, 4], [5, 2, 3]]], ids=["regular", "rectilinear"])
def test_an_array_that_is_resized(chunks, tmp_path):
    array = zarr.create_array(tmp_path, data=VALUES, chunks=chunks)
    array.append(VALUES)
    array[4:7] = 0
    expected = np.vstack([VALUES[:4], 0 * VALUES[4:], VALUES])
    np.testing.assert_array_equal(plain(tmp_path)[:], expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(array))[3:], expected[3:])


def test_a_covered_chunk_at_the_edge_is_not_read(tmp_path):
    array = zarr.create_array(tmp_path, data=VALUES, chunks=(4, 4))
    (tmp_path / "c/1/2").write_text("damaged")
    array[3:, 7:] = VALUES[3:, 7:]
    np.testing.assert_array_equal(array[:], VALUES)


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("wanted", [False, True])
def test_write_empty_chunks(wanted, zarr_format, tmp_path):
    options = {"config": {"write_empty_chunks": wanted}, "zarr_format": zarr_format}
    array = zarr.create_array(tmp_path, data=VALUES, chunks=(4, 5), fill_value=None, **options)
    array[:4] = 0
    assert array.nchunks_initialized == (4 if wanted else 2)


def test_read_missing_chunks_and_order(tmp_path):
    config = {"read_missing_chunks": False, "order": "F"}
    array = zarr.create_array(tmp_path, name="a", data=VALUES, chunks=(4, 5), config=config)
    (tmp_path / "a/c/1/0").unlink()
    assert array[:4].flags.f_contiguous
    np.testing.assert_array_equal(array[:4], VALUES[:4])
    with pytest.raises(zarr.errors.ChunkNotFoundError, match=r"(?s)1 chunk.*'c/1/0'"):
        array[:]


def test_a_read_only_store_is_not_written(tmp_path):
    zarr.create_array(tmp_path, data=VALUES)
    with pytest.raises(ValueError, match="read-only"):
        zarr.open_array(tmp_path, mode="r")[0] = 0


@dataclass(frozen=True)
class Reverse(BytesBytesCodec):
    is_fixed_size = True

    @classmethod
    def from_dict(cls, _):
        return cls()

    def to_dict(self):
        return {"name": "test.reverse"}

    async def _decode_single(self, chunk, spec):
        return spec.prototype.buffer.from_bytes(chunk.to_bytes()[::-1])

    _encode_single = _decode_single

    def compute_encoded_size(self, size, _):
        return size


@pytest.mark.parametrize("shards", [None, (4, 10)])
def test_a_codec_that_we_lack_falls_back_unless_strict(shards):
    zarr.registry.register_codec("test.reverse", Reverse)
    layout = {"chunks": (2, 5), "shards": shards, "compressors": Reverse()}
    array = zarr.create_array(MemoryStore(), shape=VALUES.shape, dtype="i4", **layout)
    with pytest.raises(NotImplementedError, match=r"test\.reverse"):
        array[:] = VALUES
    with zarr.config.set({"codec_pipeline.strict": False}):
        array[:] = VALUES
        np.testing.assert_array_equal(array[1:], VALUES[1:])


class Watched(WrapperStore):
    fetched = 0
    failure = None

    async def get(self, key, prototype, byte_range=None):
        if self.failure:
            raise self.failure
        value = await super().get(key, prototype, byte_range)
        self.fetched += len(value or b"")
        return value

    async def getsize(self, key):
        return await self._store.getsize(key)


def test_another_store_is_asked_for_part_of_a_shard_and_may_fail(tmp_path):
    values = np.random.default_rng(0).integers(256, size=2**23, dtype="u1")
    zarr.create_array(tmp_path, data=values, chunks=(2**16,), shards=(2**23,), compressors=None)
    store = Watched(LocalStore(tmp_path))
    array = zarr.open_array(store)
    assert array[2**22] == values[2**22]
    assert store.fetched < 2**20
    store.failure = TimeoutError("the store's own")
    with pytest.raises(TimeoutError, match="the store's own"):
        array[0]


def test_a_zip_store(tmp_path):
    with ZipStore(tmp_path / "a.zip", mode="w") as store:
        zarr.create_array(store, data=VALUES, chunks=(2, 2), shards=(4, 4))
    with ZipStore(tmp_path / "a.zip", mode="r") as store:
        np.testing.assert_array_equal(zarr.open_array(store, mode="r")[1:6, 3], VALUES[1:6, 3])


@pytest.mark.parametrize("options", [{}, {"headers": {"X-Made-Up": "1"}}], ids=["ours", "fsspec"])
def test_http(options, web):
    layout = {"chunks": (2, 2), "shards": (4, 4), "overwrite": True}
    zarr.create_array(web.root / "http.zarr", name="a b", data=VALUES, **layout)
    store = FsspecStore.from_url(f"{web.url}/http.zarr", options, read_only=True)
    assert (direct_store(store, "a b") is None) == bool(options)
    array = zarr.open_array(store, path="a b", mode="r")
    np.testing.assert_array_equal(array[1:, 3:5], VALUES[1:, 3:5])


@pytest.mark.slow
def test_s3(tmp_path):
    with seaweedfs(tmp_path) as port:
        options = {"key": "admin", "secret": SECRET, "endpoint_url": f"http://{LOOPBACK}:{port}"}
        store = FsspecStore.from_url("s3://data/a.zarr", options)
        assert direct_store(store, "x") is not None
        array = zarr.create_array(store, name="x", data=VALUES, chunks=(2, 2), shards=(4, 4))
        array[:4] = 0
        expected = np.vstack([0 * VALUES[:4], VALUES[4:]])
        np.testing.assert_array_equal(plain(store, path="x")[:], expected)
        np.testing.assert_array_equal(array[2:, 5], expected[2:, 5])
