"""validate on what the peers write, and the peers on what validate --fix leaves."""

import json
import shutil

import pytest
import zarr

from folders import ROOT

FIXTURES = ROOT / "fixtures"

READ_WITH_TENSORSTORE = """
import json, sys, tensorstore
try:
    array = tensorstore.open({"driver": "zarr", "kvstore": "file://" + sys.argv[1]}).result()
    print(json.dumps(array.read().result().tolist()))
except ValueError as error:
    print(json.dumps(str(error)))
"""


def test_tensorstore_reads_a_z5py_store_once_it_is_fixed(omnizarr, peer_python, tmp_path):
    store = shutil.copytree(FIXTURES / "z5py-2.0.9" / "v2-blosc.zarr", tmp_path / "z5.zarr")
    expected = zarr.open_array(store / "data", mode="r")[...].tolist()

    def read():
        return json.loads(peer_python("tensorstore", READ_WITH_TENSORSTORE, store / "data"))

    omnizarr("validate", store, "--fix", "--dry-run", expect=1)
    assert "blosc" in read().lower()
    omnizarr("validate", store, "--fix")
    assert read() == expected


def test_zarr_python_finds_undeclared_nested_chunks_once_they_are_fixed(omnizarr, tmp_path):
    source = FIXTURES / "zarr-python-2" / "v2-undeclared-nested.zarr"
    store = shutil.copytree(source, tmp_path / "nested.zarr")
    omnizarr("read", store, "-o", tmp_path / "values.json")
    expected = json.loads((tmp_path / "values.json").read_text())
    assert zarr.open_array(store, mode="r")[...].tolist() != expected
    omnizarr("validate", store, "--fix")
    assert zarr.open_array(store, mode="r")[...].tolist() == expected


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("zarr_format", [2, 3])
def test_consolidated_metadata_of_zarr_python_is_stale_only_after_a_change(
    omnizarr, tmp_path, zarr_format
):
    store = tmp_path / "root.zarr"
    # zarr-python respells the copy of a document that it did not write.
    fixture = {2: "v2-blosc.zarr", 3: "v3-shard-nested-sparse.zarr"}[zarr_format]
    root = zarr.create_group(store, zarr_format=zarr_format, attributes={"n": 1})
    shutil.copytree(FIXTURES / "tensorstore" / fixture, store / "foreign")
    array = root.create_array("g/a", shape=(4,), dtype="f4", fill_value=float("nan"))
    zarr.consolidate_metadata(store)

    def errors():
        report = json.loads(omnizarr("validate", store, "--json", expect=None).stdout)
        return [f["id"] for f in report["findings"] if f["severity"] == "error"]

    assert errors() == []
    array.resize((5,))
    assert errors() == ["stale-consolidated"]
    omnizarr("validate", store, "--fix")
    assert zarr.open_consolidated(store, mode="r")["g/a"].shape == (5,)
