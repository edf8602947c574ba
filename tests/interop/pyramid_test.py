"""The levels of a pyramid equal NumPy's, and ome-zarr-py reads them."""

import json
import zipfile
from fractions import Fraction

import h5py
import numpy as np
import pytest
import zarr

READ = """
import json, sys
import numpy as np
from ome_zarr import io, reader

found = []
for path in sys.argv[1:]:
    location = io.parse_url(path)
    (node,) = reader.Reader(location)()
    levels = [np.asarray(level).tolist() for level in node.data]
    found.append([location.version, node.metadata["axes"], levels])
print(json.dumps(found))
"""


def reduce_window(window, method):
    if method == "nearest":
        return window.flat[0]
    if method == "mode":
        values, counts = np.unique(window, return_counts=True)
        return values[counts.argmax()]
    if window.dtype.kind == "f":
        return window.mean(dtype="f8")
    # NumPy's mean of 64-bit integers is not exact.
    if window.itemsize == 8:
        return round(Fraction(int(window.astype(object).sum()), window.size))
    return np.rint(window.mean())


def next_level(values, factors, method):
    shape = [-(-length // factor) for length, factor in zip(values.shape, factors, strict=True)]
    result = np.empty(shape, values.dtype)
    for index in np.ndindex(*shape):
        window = tuple(slice(i * f, (i + 1) * f) for i, f in zip(index, factors, strict=True))
        result[index] = reduce_window(values[window], method)
    return result


def random_values(chance, shape, dtype, method="mean"):
    if dtype == "?":
        return chance.random(shape) < 0.5
    if dtype[0] == "f":
        # Sums of these are exact in any order.
        return (chance.integers(-9999, 9999, shape) / 8).astype(dtype)
    limits = np.iinfo(dtype)
    values = chance.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    values[..., :2] = limits.max
    return chance.choice(values.ravel()[-3:], shape) if method == "mode" else values


def image_at(path):
    group = zarr.open_group(path, mode="r")
    attributes = group.attrs.asdict()
    (image,) = attributes.get("ome", attributes)["multiscales"]
    return image, [group[dataset["path"]] for dataset in image["datasets"]]


def placements(image):
    return [
        [step[step["type"]] for step in dataset["coordinateTransformations"]]
        for dataset in image["datasets"]
    ]


def listed(numbers):
    return ",".join(map(str, numbers))


CASES = [
    *((dtype, "mean") for dtype in ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8")),
    *((dtype, "mode") for dtype in ("?", "i1", "u4", "i8")),
    *((dtype, "nearest") for dtype in ("u2", "f4")),
]


@pytest.mark.parametrize(("dtype", "method"), CASES)
def test_levels_equal_numpys(omnizarr, tmp_path, dtype, method):
    seed = CASES.index((dtype, method))
    chance = np.random.default_rng(seed)
    for number, factors in enumerate([(2, 2, 2), (*chance.integers(1, 4, 2), 1 + seed % 3 * 2)]):
        shape = tuple(chance.integers([2, 9, 17], [8, 20, 40]).tolist())
        values = random_values(chance, shape, dtype, method)
        source, out = tmp_path / f"source{number}", tmp_path / f"out{number}"
        chunks = tuple(chance.integers(3, 9, 3).tolist())
        zarr.create_array(source, data=values, chunks=chunks, dimension_names="zyx")
        # The second budget is too small for the whole array, so it is built from many blocks.
        memory = "1MiB" if number == 0 else 3000 * values.itemsize + 6 * 512 * values.itemsize
        omnizarr(
            *("pyramid", source, out, "--method", method, "--factors", listed(factors)),
            *("--chunks", "2,4,5", "--format", 2 + seed % 2, "--memory", memory),
            env={"OMNIZARR_THREADS": "2"},
        )
        _, levels = image_at(out)
        for level in levels:
            assert level.dtype == values.dtype
            np.testing.assert_array_equal(level[:], values)
            values = next_level(values, factors, method)
        shortened = np.array(factors) > 1
        fits = [(np.array(level.shape) <= (2, 4, 5))[shortened].all() for level in levels]
        assert fits == [False] * (len(levels) - 1) + [True]


@pytest.mark.parametrize("method", ["mean", "nearest"])
def test_each_pixel_lies_where_its_value_came_from(omnizarr, tmp_path, method):
    x = 0.25 * np.arange(54)
    zarr.create_array(tmp_path / "ramp", data=np.tile(x, (2, 1)), chunks=(2, 7))
    omnizarr(
        *("pyramid", tmp_path / "ramp", tmp_path / "out", "--pixel-size", "5,0.25"),
        *("--factors", "2,3", "--levels", 4, "--method", method, "--chunks", "1,2"),
        *("--shards", "1,4", "--memory", "1200"),
        env={"OMNIZARR_THREADS": "1"},
    )
    image, levels = image_at(tmp_path / "out")
    assert [scale[0] for scale, _ in placements(image)] == [5, 10, 10, 10]
    for level, (scale, translation) in zip(levels, placements(image), strict=True):
        assert level[0].tolist() == (np.arange(level.shape[1]) * scale[1] + translation[1]).tolist()


def test_ome_zarr_py_reads_both_versions(omnizarr, peer_python, tmp_path):
    values = random_values(np.random.default_rng(0), (9, 13, 3), "u1")
    with h5py.File(tmp_path / "photo.h5", "w") as file:
        file.create_dataset("rgb", data=values).attrs["element_size_um"] = [1, 0.5, 0.25]
    for name, version in {"v2": 2, "v3": 3, "one.ozx": 3}.items():
        command = ["pyramid", tmp_path / "photo.h5/rgb", tmp_path / name, "--format", version]
        said = omnizarr(*command, "--axes", "yxc", "--chunks", "4,8,1").stderr
        assert "order c, y, x" in said
        omnizarr("validate", tmp_path / name, "--require", "ome")
    with zipfile.ZipFile(tmp_path / "one.ozx") as file:
        assert file.namelist()[:2] == ["zarr.json", "0/zarr.json"]
        file.extractall(tmp_path / "unpacked")
    levels = [values.transpose(2, 0, 1)]
    for _ in range(2):
        levels.append(next_level(levels[-1], (1, 2, 2), "mean"))
    axes = [{"name": "c", "type": "channel"}]
    axes += [{"name": name, "type": "space", "unit": "micrometer"} for name in "yx"]
    paths = [tmp_path / name for name in ("v2", "v3", "unpacked")]
    assert json.loads(peer_python("datasets", READ, *paths)) == [
        [version, axes, [level.tolist() for level in levels]] for version in ("0.4", "0.5", "0.5")
    ]
    image, arrays = image_at(tmp_path / "v3")
    assert placements(image)[1] == [[1, 1, 0.5], [0, 0.25, 0.125]]
    assert arrays[0].shards == (1, 12, 16)


def test_an_image_keeps_its_axes_place_and_attributes(omnizarr, tmp_path):
    axes = [{"name": name, "type": "space", "unit": "nanometer"} for name in ("v", "u")]
    steps = [{"type": "scale", "scale": [4, 4]}, {"type": "translation", "translation": [100, 0]}]
    datasets = [{"path": "full", "coordinateTransformations": steps}]
    attributes = {"multiscales": [{"axes": axes, "datasets": datasets}], "image-label": {}, "by": 1}
    source = zarr.create_group(tmp_path / "source", zarr_format=2, attributes=attributes)
    source.create_array("full", data=np.array([[9, 1, 5], [9, 2, 3]], "u2"))
    source.create_group("tables")
    said = omnizarr("pyramid", tmp_path / "source", tmp_path / "out", "--levels", 2).stderr
    assert "other members: tables" in said
    image, levels = image_at(tmp_path / "out")
    assert (image["axes"], placements(image)[1]) == (axes, [[8, 8], [102, 2]])
    assert levels[1][:].tolist() == [[9, 3]]
    found = zarr.open_group(tmp_path / "out").attrs
    assert (found["by"], found["ome"]["image-label"]) == (1, {})


def test_what_cannot_be_known_or_done_is_said_and_leaves_nothing(omnizarr, tmp_path):
    source, out = tmp_path / "source", tmp_path / "out"
    zarr.create_array(source, data=np.ones((4, 40, 40), "f4"), chunks=(1, 20, 20))

    def refusal(*options, destination=out, expect=2):
        said = omnizarr("pyramid", source, destination, *options, expect=expect).stderr
        assert [path.name for path in tmp_path.iterdir()] == ["source"]
        return said

    assert "--axes" in refusal()
    assert "--axes" in refusal("--axes", "a,y,x")
    assert "expected 2 or 3" in refusal("--axes", "tcx")
    assert "no mode" in refusal("--axes", "zyx", "--method", "mode")
    assert "at least 1" in refusal("--axes", "zyx", "--factors", "0,2,2")
    assert "greater than 0" in refusal("--axes", "zyx", "--pixel-size", "0,1,1")
    assert "not divide" in refusal("--axes", "zyx", "--chunks", "4,8,8", "--shards", "4,8,12")
    assert "--memory" in refusal("--axes", "zyx", "--memory", "1KiB", expect=1)
    refusal("--axes", "zyx", "--overwrite", destination=source)
    assert "--pixel-size" in omnizarr("pyramid", source, out, "--axes", "zyx").stderr
    omnizarr("pyramid", source, out, "--axes", "zyx", expect=2)
    (source / "c/3/1/1").write_bytes(b"damaged")
    omnizarr("pyramid", source, out, "--axes", "cyx", "--overwrite", expect=1)
    assert image_at(out)[0]["axes"][0]["name"] == "z"
