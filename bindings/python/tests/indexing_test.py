"""Indexing is held to NumPy's, on arrays and keys that Hypothesis draws from a fixed seed."""

import tempfile

import hypothesis.extra.numpy as npst
import numpy as np
import pytest
import zarr
import zarr.testing.strategies as zst
from hypothesis import given, settings
from hypothesis import strategies as st

import omnizarr

pytestmark = pytest.mark.filterwarnings("ignore::zarr.errors.UnstableSpecificationWarning")

SHAPES = npst.array_shapes(min_dims=1, max_dims=4, max_side=6)


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


def check(indexer, key, whole, truth, numpy_key):
    """Reads and writes through `key`, which means what `numpy_key` means for `truth`."""
    expected = truth[numpy_key]
    found = indexer[key]
    assert_same(found, expected)
    assert isinstance(whole, zarr.Array) or np.isscalar(found) == np.isscalar(expected)
    # Where a position repeats, it gets the same value each time.
    values = -expected - 1
    indexer[key] = values
    truth[numpy_key] = values
    assert_same(whole[...], truth)


@st.composite
def layouts(draw):
    shape = draw(SHAPES)
    chunks = draw(zst.chunk_shapes(shape=shape))
    shards = draw(st.none() | st.just(tuple(2 * length for length in chunks)))
    return np.arange(np.prod(shape), dtype="i4").reshape(shape), {
        "chunks": chunks,
        "shards": shards,
    }


@st.composite
def mixed_keys(draw, shape):
    """Integers, slices, arrays, masks, None, True and an ellipsis, in any order."""
    key = []
    for length in shape:
        positions = st.integers(-length, length - 1)
        arrays = npst.arrays("i2", st.sampled_from([(3,), (2, 1), (1,)]), elements=positions)
        mask = st.integers(0, length - 1).map(lambda i, n=length: np.arange(n) == i)
        key.append(draw(positions | st.slices(length) | arrays | mask))
    start = draw(st.integers(0, len(key)))
    if draw(st.booleans()):
        key[start : draw(st.integers(start, len(key)))] = [...]
    elif draw(st.booleans()):
        del key[start:]
    for extra in draw(st.lists(st.sampled_from([None, None, True]), max_size=2)):
        key.insert(draw(st.integers(0, len(key))), extra)
    return tuple(key)


@settings(max_examples=3 * settings().max_examples)
@given(layouts(), st.data())
def test_the_package_indexes_as_numpy_does(layout, data):
    truth, options = layout
    shape = truth.shape
    with tempfile.TemporaryDirectory() as folder:
        array = omnizarr.create_array(folder, data=truth, codecs="none", **options)
        for keys in (
            mixed_keys(shape),
            mixed_keys(shape),
            npst.basic_indices(shape, allow_newaxis=True),
            npst.arrays(bool, shape[: data.draw(st.integers(1, len(shape)))]),
        ):
            key = data.draw(keys)
            check(array, key, array, truth, key)


@given(layouts(), st.data())
def test_oindex_and_vindex(layout, data):
    truth, options = layout
    with tempfile.TemporaryDirectory() as folder:
        array = omnizarr.create_array(folder, data=truth, **options)
        check_zarr_s_indexers(array, truth, data)


def check_zarr_s_indexers(array, truth, data):
    key = data.draw(zst.basic_indices(shape=truth.shape))
    check(array, key, array, truth, key)
    key, numpy_key = data.draw(zst.orthogonal_indices(shape=truth.shape))
    check(array.oindex, key, array, truth, numpy_key)
    key = data.draw(npst.integer_array_indices(truth.shape, result_shape=npst.array_shapes()))
    check(array.vindex, key, array, truth, key)
    key = data.draw(npst.arrays(bool, truth.shape))
    check(array.vindex, key, array, truth, key)


def test_vindex_puts_the_points_first(tmp_path):
    truth = np.arange(24).reshape(2, 3, 4)
    array = omnizarr.create_array(tmp_path, data=truth)
    assert_same(array.vindex[:, [2, 0, 1], [1, 1, 3]], truth[:, [2, 0, 1], [1, 1, 3]].T)
    assert_same(array.oindex[[1, 0], 2, [True, False, True, False]], truth[[1, 0], 2][:, [0, 2]])


@given(layouts(), st.sampled_from(["folder", "memory", "wrapped"]), st.data())
def test_zarr_python_indexes_as_numpy_does_with_the_pipeline(pipeline, layout, kind, data):
    truth, options = layout
    grid = data.draw(st.sampled_from(["v2", "v3", "v3", "rectilinear"]))
    if grid != "v3":
        chunks = options["chunks"] if grid == "v2" else zst.rectilinear_chunks(shape=truth.shape)
        options = {"chunks": chunks if grid == "v2" else data.draw(chunks)}
    if grid == "v2":
        options |= {"zarr_format": 2, "order": data.draw(st.sampled_from("CF"))}
    with tempfile.TemporaryDirectory() as folder:
        store = zarr.storage.MemoryStore() if kind == "memory" else zarr.storage.LocalStore(folder)
        store = zarr.storage.WrapperStore(store) if kind == "wrapped" else store
        array = zarr.create_array(store, name="7/c", data=truth, **options)
        check_zarr_s_indexers(array, truth, data)
        with zarr.config.set(
            {"codec_pipeline.path": "zarr.core.codec_pipeline.FusedCodecPipeline"}
        ):
            assert_same(zarr.open_array(store, path="7/c")[...], truth)


@given(st.data())
def test_the_pipeline_on_the_arrays_of_zarr_testing(pipeline, data):
    """Their types and codecs vary. Our pipeline writes them, and zarr-python's own checks that."""
    array = data.draw(zst.simple_arrays() | zst.sharded_arrays())
    key = data.draw(zst.basic_indices(shape=array.shape))
    with zarr.config.set({"codec_pipeline.path": "zarr.core.codec_pipeline.BatchedCodecPipeline"}):
        expected = zarr.open_array(array.store, path=array.path)[key]
    np.testing.assert_array_equal(array[key], expected, strict=True)
