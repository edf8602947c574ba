"""Stores that released versions wrote, which every later one must read."""

import base64
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from stored_values import values

VERSIONS = sorted(path for path in (Path(__file__).parent / "stores").iterdir() if path.is_dir())
ARRAYS = [
    pytest.param(version, entry, id=f"{version.name}/{entry['path']}")
    for version in VERSIONS
    for entry in map(json.loads, (version / "arrays.jsonl").read_text().splitlines())
]


def each_version_with(pattern):
    """A version keeps only the stores that it writes in a new way."""
    versions = [version for version in VERSIONS if any(version.glob(pattern))]
    assert versions
    return pytest.mark.parametrize("version", versions, ids=lambda path: path.name)


def expected_values(entry):
    expected = values(entry["data_type"], entry["shape"], entry.get("modulus", 101))
    if "nan_from_column" in entry:
        expected[:, entry["nan_from_column"] :] = np.nan
    return expected


@pytest.mark.parametrize(("version", "entry"), ARRAYS)
def test_the_values_are_those_of_the_formula(omnizarr, tmp_path, version, entry):
    expected, path = expected_values(entry), version / entry["path"]
    if entry["data_type"] == "bytes":
        expected = np.vectorize(lambda item: base64.b64encode(item).decode())(expected)
    if entry["data_type"] in ("string", "bytes") or entry.get("modulus") == 5:  # NumPy lacks them.
        assert json.loads(omnizarr("read", path, "--strict").stdout) == expected.tolist()
    else:
        omnizarr("read", path, "--strict", "-o", tmp_path / "out.npy")
        np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), expected, strict=True)


@each_version_with("study-*")
@pytest.mark.parametrize("zarr_format", [2, 3])
def test_groups_attributes_and_names(omnizarr, version, zarr_format):
    def printed(*arguments):
        return json.loads(omnizarr(*arguments).stdout)

    study = version / f"study-v{zarr_format}.zarr"
    assert printed("attrs", study) == {"title": "Études", "id": 2**64 - 1}
    (site,) = printed("info", study, "--json")["children"]
    (heat,) = site["children"]
    assert (site["name"], heat["name"], heat["attributes"]["units"]) == ("site", "heat", "K")
    assert (heat["chunks_present"], heat["fill_value"]) == (1, "NaN")
    assert printed("attrs", study / "site/heat", "--dimension-names") == ["y", "x"]
    stack = version / f"stack-v{zarr_format}.zarr"
    assert printed("read", stack / "names") == [f"row{i}" for i in range(16)]


@each_version_with("*")
def test_they_are_valid(omnizarr, version):
    for store in [*version.glob("*.zarr"), *version.glob("*.zip"), *version.glob("*.ozx")]:
        omnizarr("validate", store)


@each_version_with("image*")
def test_images_keep_their_levels(omnizarr, version):
    for image in version.glob("image*"):
        omnizarr("validate", image, "--require", "ome")
        halved = np.array(json.loads(omnizarr("read", image / "1").stdout))
        means = values("uint16", (16, 24)).reshape(8, 2, 12, 2).mean(axis=(1, 3))
        np.testing.assert_allclose(halved, means, atol=0.5)


@each_version_with("written.zip")
@pytest.mark.parametrize(
    "path", ["v3.zarr/sharded/uint16", "stack-v2.zarr/values", "written.zip/group/sharded"]
)
def test_they_can_be_changed(omnizarr, tmp_path, version, path):
    store = path.partition("/")[0]
    (shutil.copy if store.endswith(".zip") else shutil.copytree)(version / store, tmp_path / store)
    np.save(tmp_path / "patch.npy", np.full((2, 3), 999, "uint16"))
    omnizarr("write", tmp_path / "patch.npy", tmp_path / path, "--at=7,15")
    expected = values("uint16", (16, 24))
    expected[7:9, 15:18] = 999
    assert json.loads(omnizarr("read", tmp_path / path).stdout) == expected.tolist()
