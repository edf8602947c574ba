"""`read --slice` with lists, against NumPy's `ix_` on arrays that zarr-python and h5py wrote."""

import h5py
import numpy as np
import pytest
import zarr
from zarr.codecs import BytesCodec, TransposeCodec

pytestmark = pytest.mark.filterwarnings("ignore")

VALUES = np.arange(13 * 14 * 15, dtype="i4").reshape(13, 14, 15)
LAYOUTS = {
    "v2": {"zarr_format": 2, "order": "F"},
    "raw": {"compressors": None, "serializer": BytesCodec(endian="big")},
    "sharded": {"shards": (8, 6, 10), "filters": [TransposeCodec(order=(2, 0, 1))]},
}


def random_slices(seed, values, count=6):
    """Yields the text of a selection that has a list, and what NumPy selects."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        kinds = rng.choice(["list", "range", "position"], values.ndim)
        kinds[rng.integers(values.ndim)] = "list"
        texts, axes = [], []
        for kind, length in zip(kinds, values.shape, strict=True):
            start, step = int(rng.integers(-length, length)), int(rng.choice([1, 1, 3, -2]))
            listed = rng.integers(-length, length, rng.integers(1, 20)).tolist()
            text, positions = {
                "list": (str(listed), listed),
                "range": (f"{start}::{step}", range(length)[start::step]),
                "position": (str(start), [start]),
            }[kind]
            texts.append(text)
            axes.append(positions)
        dropped = tuple(np.flatnonzero(kinds == "position"))
        yield ",".join(texts), values[np.ix_(*axes)].squeeze(dropped)


@pytest.mark.parametrize(("seed", "layout"), list(enumerate(LAYOUTS)))
def test_lists_select_what_numpy_selects(read, tmp_path, seed, layout):
    zarr.create_array(tmp_path / "a", data=VALUES, chunks=(4, 3, 5), **LAYOUTS[layout])
    for text, expected in random_slices(seed, VALUES):
        np.testing.assert_array_equal(
            read(tmp_path / "a", f"--slice={text}"), expected, text, strict=True
        )
    assert read(tmp_path / "a", "--slice=2:4,[]").shape == (2, 0, 15)


def test_lists_of_an_hdf5_dataset(read, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("chunked", data=VALUES, chunks=(4, 3, 5), compression="gzip")
        file["contiguous"] = VALUES
    for name in ("chunked", "contiguous"):
        for text, expected in random_slices(3, VALUES, 3):
            assert read(tmp_path / "a.h5" / name, f"--slice={text}").tolist() == expected.tolist()


def test_a_list_of_several_tiles_is_saved_in_its_order(read, tmp_path):
    values = np.arange(40 * 100_000, dtype="i4").reshape(40, 100_000)
    zarr.create_array(tmp_path / "a", data=values, chunks=(8, 30_000))
    rows = np.random.default_rng(4).integers(-40, 40, 50).tolist()
    assert np.array_equal(read(tmp_path / "a", f"--slice={rows},::-1"), values[rows, ::-1])


def test_lists_of_long_strings_come_in_order(read, tmp_path):
    values = np.array([f"{i}" + "x" * 200_000 for i in range(12)], object).reshape(4, 3)
    zarr.create_array(tmp_path / "a", shape=values.shape, dtype=str, chunks=(3, 2))[...] = values
    rows, columns = [3, 0, 0, -2] * 5, [2, 0, 1, 2]
    found = read(tmp_path / "a", f"--slice={rows},{columns}", suffix="json")
    is_same = found == values[np.ix_(rows, columns)].tolist()
    assert is_same


@pytest.mark.parametrize("output", [[], ["-o", "out.npy"], ["-o", "out.json"]])
def test_a_position_out_of_range_is_named_and_nothing_is_written(omnizarr, tmp_path, output):
    zarr.create_array(tmp_path / "a", data=VALUES)
    done = omnizarr("read", "a", "--slice=:,[3,-15,9]", *output, expect=2, cwd=tmp_path)
    assert "position -15" in done.stderr
    assert "axis 1" in done.stderr
    assert done.stdout == ""
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
