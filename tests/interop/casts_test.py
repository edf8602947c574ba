"""Casts between units of time against NumPy, and a program's own codecs against zarr-python."""

import itertools
import json
import subprocess

import numpy as np
import pytest
import zarr

from folders import BIN

pytestmark = pytest.mark.filterwarnings("ignore")

UNITS = ["Y", "3M", "M", "W", "D", "7h", "s", "10ms", "ns"]


def nearest(values, dtype):
    """NumPy takes the floor, so this picks between the floor and the next value, ties to even."""
    floor = values.astype(dtype)
    counts = floor.view("i8")
    in_months = all(np.datetime_data(type_)[0] in "YM" for type_ in (values.dtype, floor.dtype))
    fine = values.dtype.kind + ("8[M]" if in_months else "8[ns]")
    before = values.astype(fine) - floor.astype(fine)
    after = (counts + 1).view(dtype).astype(fine) - values.astype(fine)
    return (counts + ((before > after) | ((before == after) & (counts % 2 == 1)))).view(dtype)


@pytest.mark.parametrize("kind", "Mm")
def test_times_change_units_as_in_numpy(omnizarr, read, tmp_path, kind):
    random = np.random.default_rng(3)
    # Times within two centuries of 1970. Whole hours give exact values and ties.
    hours = random.integers(-200 * 8766, 200 * 8766, 3000)
    hours[::2] -= hours[::2] % 12
    times = np.concatenate([hours * 3600 * 10**9, random.integers(-(2**62), 2**62, 500)])
    # NumPy overflows between timedeltas of three months and of nanoseconds.
    units = [unit for unit in UNITS if (kind, unit) != ("m", "3M")]
    for source, target in itertools.permutations(units, 2):
        values = times.view(f"{kind}8[ns]").astype(f"{kind}8[{source}]")
        dtype = f"{kind}8[{target}]"
        np.save(tmp_path / "in.npy", np.append(values, np.array("NaT", values.dtype)))
        options = ["--dtype", dtype, "--round", "--overwrite"]
        omnizarr("write", tmp_path / "in.npy", tmp_path / "a", *options)
        found = read(tmp_path / "a")
        assert np.isnat(found[-1])
        np.testing.assert_array_equal(found[:-1], nearest(values, dtype), f"{source} to {target}")


def test_the_codecs_of_the_example_store_what_their_standard_twins_do(tmp_path):
    subprocess.run([BIN / "custom_codec", tmp_path], check=True, capture_output=True)
    document = tmp_path / "ramp" / "zarr.json"
    metadata = json.loads(document.read_text())
    inner = metadata["codecs"][0]["configuration"]["codecs"]
    assert [codec["name"] for codec in inner[:2]] == ["example.differences", "example.byte_planes"]
    inner[:2] = [
        {"name": "numcodecs.delta", "configuration": {"dtype": "<u2"}},
        {"name": "bytes", "configuration": {"endian": "little"}},
        {"name": "numcodecs.shuffle", "configuration": {"elementsize": 2}},
    ]
    document.write_text(json.dumps(metadata))
    found = zarr.open_array(tmp_path / "ramp")[:]
    np.testing.assert_array_equal(found, np.arange(3000).reshape(50, 60))
