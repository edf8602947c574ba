"""zarr-python reads what the example in C writes."""

import subprocess

import numpy as np
import zarr

from folders import BIN


def test_zarr_python_reads_the_c_example(tmp_path):
    subprocess.run([BIN / "c_round_trip"], cwd=tmp_path, check=True)
    array = zarr.open_array(tmp_path / "c_round_trip.zarr")
    expected = np.add.outer(10 * np.arange(6), np.arange(8)).astype("i4")
    np.testing.assert_array_equal(array[...], expected, strict=True)
    assert (array.metadata.dimension_names, array.attrs["units"]) == (("time", "x"), "K")
