"""`read` of arrays that are too sparse to walk, or whose strings are too long to hold."""

import numpy as np
import pytest
import zarr

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize(
    "layout", [{"zarr_format": 2}, {"zarr_format": 3}, {"shards": (10_000, 10_000)}]
)
def test_check_decodes_just_the_chunks_of_a_sparse_array(omnizarr, tmp_path, layout):
    path = tmp_path / "a"
    array = zarr.create_array(path, shape=(10**9, 10**9), chunks=(100, 100), dtype="u1", **layout)
    array[500_000, 500_000] = 1
    omnizarr("read", "--check", path)
    chunk = next(file for file in path.rglob("*0") if file.is_file())
    chunk.write_bytes(b"bad!" + chunk.read_bytes()[4:])
    assert str(chunk) in omnizarr("read", "--check", path, expect=1).stderr
    chunk.unlink()
    chunk.symlink_to("nowhere")
    assert str(chunk) in omnizarr("read", "--check", path, expect=3).stderr


@pytest.mark.parametrize("layout", [{"chunks": (3, 4)}, {"chunks": (2, 2), "shards": (6, 10)}])
def test_long_strings_come_in_order(omnizarr, read, tmp_path, layout):
    lengths = np.random.default_rng(0).choice([0, 10, 200_000], (20, 17))
    values = np.array([f"{i}" + "x" * n for i, n in enumerate(lengths.flat)], object).reshape(
        20, 17
    )
    zarr.create_array(tmp_path / "a", shape=values.shape, dtype=str, **layout)[...] = values
    for text, index in [
        (":", np.s_[:]),
        ("::-1,16:0:-1", np.s_[::-1, 16:0:-1]),
        ("1::2", np.s_[1::2]),
    ]:
        is_same = read(tmp_path / "a", f"--slice={text}", suffix="json") == values[index].tolist()
        assert is_same, text
    omnizarr("convert", tmp_path / "a", tmp_path / "b", "--chunks=7,1", "--memory=8MiB", "--verify")
    is_same = zarr.open_array(tmp_path / "b")[...].tolist() == values.tolist()
    assert is_same
