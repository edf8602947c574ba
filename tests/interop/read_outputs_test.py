"""`read -o plane.png`, judged by Pillow, and `read -o -`, judged by NumPy."""

import io
import os
import subprocess

import numpy as np
import pytest
import zarr
from PIL import Image

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def picture(omnizarr, tmp_path):
    """Stores the values, and gives the picture's mode, its pixels and what `read` printed."""

    def run(values, *options, **settings):
        zarr.create_array(tmp_path / "a", data=values, overwrite=True, **settings)
        printed = omnizarr("read", "a", "-o", "a.png", *options, cwd=tmp_path).stdout
        with Image.open(tmp_path / "a.png") as image:
            return image.mode, np.array(image).tolist(), printed

    return run


def scaled(values, low, high):
    share = np.clip((values.astype("f8") - low) / (high - low), 0, 1)
    return np.floor(255 * share + 0.5).astype("u1").tolist()


@pytest.mark.parametrize("dtype", ["u2", "i1", "f2", "f8"])
def test_a_plane_is_scaled_to_its_own_range(picture, dtype):
    values = np.random.default_rng(5).integers(3, 120, (3, 21, 34)).astype(dtype)
    values[0] = 127
    plane = values[1, ::-1]
    low, high = int(plane.min()), int(plane.max())
    assert picture(values, "--slice=1:2,::-1", chunks=(2, 8, 8)) == (
        "L",
        scaled(plane, low, high),
        f"a.png: 34 x 21 pixels, from {low} (black) to {high} (white)\n",
    )


@pytest.mark.parametrize(("low", "high"), [(-0.5, 0.5), (1, -1)])
def test_a_given_range_clips(picture, low, high):
    values = np.random.default_rng(6).normal(size=(9, 7, 3))
    assert picture(values, f"--range={low},{high}")[:2] == ("RGB", scaled(values, low, high))


def test_missing_values_are_transparent_and_infinities_are_clipped(picture):
    values = np.array([[np.nan, -999, 10], [np.inf, -np.inf, 20]], "f4")
    mode, pixels, printed = picture(values, attributes={"missing_value": -999})
    assert (mode, pixels) == (
        "LA",
        [[[0, 0], [0, 0], [0, 255]], [[255, 255], [0, 255], [255, 255]]],
    )
    assert "from 10 (black) to 20 (white), 2 missing" in printed
    assert picture(np.full((1, 2), np.nan))[1] == [[[0, 0], [0, 0]]]


def test_ranges_at_the_extremes(picture):
    assert picture(np.uint64([[0, 1, 5]]) + np.uint64(2**64 - 6))[1] == [[0, 51, 255]]
    assert picture(np.array([[-1.7e308, 0, 1.7e308]]))[1] == [[0, 128, 255]]
    assert picture(np.array([[7, 7]]))[1] == [[0, 0]]
    assert picture(np.array([[True], [False]]))[1] == [[255], [0]]


@pytest.mark.parametrize(
    ("shape", "dtype", "options", "mention"),
    [
        ((4, 5, 6), "u1", [], "--slice"),
        ((4,), "u1", [], "[4]"),
        ((0, 4), "u1", [], "[0, 4]"),
        ((10**6, 10**6), "u1", [], "--slice=::100"),
        ((2, 2), "c8", [], "complex64"),
        ((2, 2), "u1", ["--range=3,3"], "--range"),
        ((2, 2), "u1", ["--range=0,nan"], "--range"),
        ((2, 2), "u1", ["--range=1"], "--range"),
    ],
)
def test_what_is_no_picture_leaves_the_old_file(omnizarr, tmp_path, shape, dtype, options, mention):
    zarr.create_array(tmp_path / "a", shape=shape, dtype=dtype)
    (tmp_path / "a.png").write_text("old")
    assert mention in omnizarr("read", "a", "-o", "a.png", *options, expect=2, cwd=tmp_path).stderr
    assert (tmp_path / "a.png").read_text() == "old"


def piped(omnizarr, array, *options):
    command = [omnizarr.path, "read", array, "-o", "-", *options]
    return subprocess.run(command, capture_output=True, check=False)


def test_standard_output_gets_what_numpy_would_save(omnizarr, tmp_path):
    values = np.arange(5 * 700 * 800, dtype="i4").reshape(5, 700, 800)
    zarr.create_array(tmp_path / "a", data=values, chunks=(2, 300, 500), compressors=None)
    for text, expected in {
        "...": values,
        "::-1,[3,600,3],5::7": values[::-1, [3, 600, 3], 5::7],
        "1,2,3": values[1, 2, 3],
        ":,:0": values[:, :0],
    }.items():
        done = piped(omnizarr, tmp_path / "a", f"--slice={text}")
        stream = io.BytesIO(done.stdout)
        assert (done.returncode, done.stderr) == (0, b"")
        np.testing.assert_array_equal(np.load(stream), expected, text, strict=True)
        assert stream.read() == b""


def test_standard_output_of_a_layer_too_large_for_memory(omnizarr, tmp_path):
    array = zarr.create_array(tmp_path, shape=(2, 17 << 20), dtype="i8", chunks=(2, 1 << 16))
    array[:, -1] = [3, 4]
    command = [omnizarr.path, "read", tmp_path, "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        np.lib.format.read_magic(process.stdout)
        assert np.lib.format.read_array_header_1_0(process.stdout)[0] == array.shape
        pieces = iter(lambda: process.stdout.read(8 << 20), b"")
        ends = [np.frombuffer(piece, "i8")[-1] for piece in pieces]
    assert (process.returncode, ends) == (0, [*[0] * 16, 3, *[0] * 16, 4])


def test_standard_output_stays_empty_on_an_error(omnizarr, tmp_path):
    zarr.create_array(tmp_path / "text", shape=(2,), dtype=str)
    zarr.create_array(tmp_path / "bad", data=np.arange(4))
    (tmp_path / "bad/c/0").write_bytes(b"junk")
    for name, code in (("text", 2), ("bad", 1)):
        done = piped(omnizarr, tmp_path / name)
        assert (done.returncode, done.stdout) == (code, b"")

    terminal, line = os.openpty()
    command = [omnizarr.path, "read", tmp_path / "bad", "-o", "-"]
    done = subprocess.run(command, stdout=line, stderr=subprocess.PIPE, check=False)
    os.close(line)
    os.close(terminal)
    assert done.returncode == 2
    assert b"terminal" in done.stderr
