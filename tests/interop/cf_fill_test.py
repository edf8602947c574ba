"""xarray judges the fill attributes that `convert` writes, and the findings of `validate`."""

import base64
import json
import pickle
import struct

import numpy as np
import pytest
import xarray as xr
import zarr

pytestmark = pytest.mark.filterwarnings("ignore")

# netCDF-C refuses a _FillValue of another type than the variable's, so h5py adds the attributes.
WRITE_AND_DECODE_NETCDF = """
import pickle, sys, warnings, h5py, netCDF4, numpy as np, xarray
warnings.simplefilter("ignore")
nan, inf = np.nan, np.inf
cases = {
    "char": ("S1", [[b"a", b"b"], [b"c", b" "], [b"d", b""]], b" ", {}),
    "char_zero": ("S1", [[b"a", b"b"], [b"c", b""], [b"d", b""]], b"\\0", {}),
    "char_latin": ("S1", [[b"a", b"b"], [b"c", b"\\xff"], [b"d", b""]], b"\\xff", {}),
    "char_missing": ("S1", [[b"a", b"b"]] * 3, None, {"missing_value": -9999}),
    "text": (str, ["a", "none", ""], "none", {}),
    "text_both": (str, ["a", "none", ""], "none", {"missing_value": "none"}),
    "text_short": (str, ["a", ""], "none", {}),
    "int_nan": ("i2", [4, 0, 6], None, {"_FillValue": nan}),
    "int_wide": ("i1", [4, -15, 6], None, {"_FillValue": np.int32(-9999)}),
    "int_huge": ("i4", [4, 5, 6], None, {"_FillValue": 1e36}),
    "int_negative": ("u1", [4, 255, 6], None, {"_FillValue": np.int8(-1)}),
    "int_fraction": ("i2", [1, 2, 3], None, {"_FillValue": 1.5}),
    "int_infinite": ("i2", [1, 2, 3], None, {"_FillValue": inf}),
    "int_as_float": ("i2", [4, -99, 6], None, {"_FillValue": -99.0}),
    "int_missing_nan": ("i2", [4, -9, 6], -9, {"missing_value": nan}),
    "int_missing_wide": ("u1", [4, 241, 6], None, {"missing_value": -9999}),
    "unsigned": ("i1", [4, -1, -6], None, {"_Unsigned": "true", "_FillValue": np.int16(255)}),
    "signed": ("u1", [4, 255, 250], 255, {"_Unsigned": "false"}),
    "packed": ("i2", [4, -9, 6], -9, {"scale_factor": 0.5, "missing_value": -9.96921e36}),
    "float_word": ("f4", [4, 5, 6], None, {"_FillValue": "none", "missing_value": "N/A"}),
    "nan_alone": ("f4", [4, nan, 6], None, {"missing_value": nan}),
    "nan_twice": ("f4", [4, nan, 6], nan, {"missing_value": np.float32(nan)}),
    "nan_and_fill": ("f8", [-9, nan, 6], -9, {"missing_value": nan}),
    "nan_in_list": ("f8", [-9, nan, 6], None, {"missing_value": [nan, -9]}),
    "infinity": ("f8", [inf, -inf, 6], None, {"missing_value": -inf}),
    "infinity_and_nan": ("f4", [inf, nan, 6], nan, {"missing_value": inf}),
    "infinity_twice": ("f4", [inf, 5, 6], inf, {"missing_value": inf}),
    "scalar": ("f4", -9, -9, {"missing_value": nan}),
}
with netCDF4.Dataset(sys.argv[1], "w") as file:
    file.createDimension("x", None)
    file.createDimension("n", 2)
    for name, (dtype, values, fill, _) in cases.items():
        values = np.array(values, object if dtype is str else dtype)
        variable = file.createVariable(name, dtype, ("x", "n")[: values.ndim], fill_value=fill)
        variable[slice(len(values)) if values.ndim else ...] = values
with h5py.File(sys.argv[1], "r+") as file:
    for name, (*_, attributes) in cases.items():
        file[name].attrs.update(attributes)
decoded = xarray.load_dataset(sys.argv[1])
print(pickle.dumps({name: decoded[name].values.tolist() for name in cases}).hex())
"""


def load(store):
    return xr.load_dataset(store, engine="zarr", consolidated=False)


def saved_again(dataset, version):
    store = zarr.storage.MemoryStore()
    # xarray turns any v2 strings into U<n>, and would keep their filter vlen-utf8.
    for variable in dataset.variables.values():
        variable.encoding.pop("filters", None)
    dataset.to_zarr(store, zarr_format=version, consolidated=False)
    return load(store)


def assert_values(dataset, expected):
    assert set(dataset) == set(expected)
    for name, values in expected.items():
        np.testing.assert_equal(dataset[name].values.tolist(), values, name)


@pytest.fixture(scope="module")
def netcdf(peer_python, tmp_path_factory):
    path = tmp_path_factory.mktemp("fill") / "fills.nc"
    return path, pickle.loads(bytes.fromhex(peer_python("datasets", WRITE_AND_DECODE_NETCDF, path)))


@pytest.mark.parametrize("version", [2, 3])
def test_xarray_opens_and_saves_a_copy_of_netcdf(netcdf, tmp_path, omnizarr, version):
    source, expected = netcdf
    out, other = tmp_path / "out.zarr", tmp_path / "other.zarr"
    warnings = omnizarr("convert", source, out, "--format", version).stderr
    assert "dropped the _FillValue -9999, which is not a value of int8" in warnings
    assert "dropped the missing_value NaN" in warnings
    found = load(out)
    assert_values(found, expected)
    # xarray cannot read what it writes itself for _Unsigned = "false" in v3.
    rest = {name: values for name, values in expected.items() if name != "signed"}
    assert_values(saved_again(found[list(rest)], version), rest)
    omnizarr("validate", out, "--require", "cf")
    # Only the mask of bytes has no spelling in v3.
    differences = json.loads(omnizarr("diff", source, out, "--json", expect=None).stdout)[
        "metadata"
    ]
    lost = {"char", "char_zero", "char_latin"} if version == 3 else set()
    assert {difference["path"] for difference in differences} == lost
    omnizarr("convert", out, other, "--format", 5 - version)
    assert_values(load(other), expected)


def write_group(path, version, arrays, **attributes):
    """`arrays` maps a name to its values, dimension names and attributes, stored as given."""
    group = zarr.create_group(path, zarr_format=version, attributes=attributes)
    for name, (values, names, given) in arrays.items():
        named = {} if names is None else {"_ARRAY_DIMENSIONS": list(names)}
        layout = {"dimension_names": named.get("_ARRAY_DIMENSIONS"), "attributes": given}
        if version == 2:
            layout = {"fill_value": None, "attributes": {**given, **named}}
        group.create_array(name, data=np.asarray(values), **layout)


def cf_findings(omnizarr, *arguments, expect=None):
    report = json.loads(omnizarr("validate", *arguments, "--json", expect=expect).stdout)
    return {found["id"]: found for found in report["findings"] if found["id"].startswith("cf-")}


def in_base64(number):
    return base64.b64encode(struct.pack("<d", number)).decode()


# The type, the values, the attributes, and whether the second value is meant to be missing.
FILLS = [
    ("f4", [1, -9], {"_FillValue": in_base64(-9)}, True),
    ("f4", [1, -9], {"_FillValue": -9.0}, True),
    ("f8", [1, np.inf], {"_FillValue": "Infinity"}, True),
    ("f4", [1, np.nan], {"_FillValue": "NaN"}, True),
    ("i2", [1, -9], {"_FillValue": -9}, True),
    ("i2", [1, -9], {"_FillValue": -9.0}, True),
    ("i2", [1, -9], {"_FillValue": "-9"}, True),
    ("i2", [1, 2], {"_FillValue": "NaN"}, False),
    ("i2", [1, 2], {"_FillValue": 2.5}, False),
    ("u1", [1, 2], {"_FillValue": -9999}, False),
    ("i1", [1, -1], {"_FillValue": -1, "_Unsigned": "true"}, True),
    ("i1", [1, -1], {"missing_value": 255, "_Unsigned": "true"}, True),
    ("U4", ["a", "none"], {"_FillValue": "none"}, True),
    ("U4", ["a", "none"], {"missing_value": "none"}, True),
    ("S4", [b"a", b"b"], {"missing_value": "none"}, False),
    ("f4", [1, -9], {"missing_value": -9}, True),
    ("f4", [1, np.inf], {"missing_value": "Infinity"}, True),
    ("f4", [1, 2], {"missing_value": "N/A"}, False),
    ("u1", [1, 2], {"missing_value": -9999}, False),
    ("i2", [1, 2], {"missing_value": -1e36, "scale_factor": 2.0}, False),
]


def xarray_reads_as_meant(store, is_missing, version):
    try:
        dataset = load(store)
        both = (dataset, saved_again(dataset, version))
    except (TypeError, ValueError, OverflowError, struct.error):
        return False
    return all(one["v"].isnull().values.tolist() == [False, is_missing] for one in both)


@pytest.mark.parametrize("version", [2, 3])
def test_a_fill_attribute_is_a_finding_if_xarray_cannot_use_it(tmp_path, omnizarr, version):
    root = tmp_path / "all.zarr"
    zarr.create_group(root, zarr_format=version)
    for number, (dtype, values, attributes, _) in enumerate(FILLS):
        write_group(root / str(number), version, {"v": (np.array(values, dtype), "x", attributes)})

    def faulty(store):
        return {
            number
            for number, (*_, is_missing) in enumerate(FILLS)
            if not xarray_reads_as_meant(store / str(number), is_missing, version)
        }

    finding = cf_findings(omnizarr, root, "--places", 0)["cf-fill-attribute"]
    assert finding["severity"] == "warning"
    assert {int(place["key"].split("/")[-3]) for place in finding["places"]} == faulty(root)
    omnizarr("convert", root, tmp_path / "out.zarr")
    assert not faulty(tmp_path / "out.zarr")
    assert not cf_findings(omnizarr, tmp_path / "out.zarr", "--require", "cf")


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    ("values", "names", "finding"),
    [
        (np.zeros((2, 3)), "yx", None),
        (np.zeros((3, 2)), "yx", "cf-dimension-length"),
        (np.zeros((2, 4)), "yy", "cf-dimension-length"),
        (np.zeros((2, 3)), None, "cf-dimension-names"),
    ],
)
def test_dimensions_are_a_finding_if_xarray_refuses_them(
    tmp_path, omnizarr, version, values, names, finding
):
    store = tmp_path / "a.zarr"
    write_group(store, version, {"air": (values, names, {}), "x": ([1, 2, 3], "x", {})})
    write_group(store / "own", version, {"x": ([1], "x", {})})
    warned = cf_findings(omnizarr, store, expect=0)
    required = cf_findings(omnizarr, "--require", "cf", store, expect=1 if finding else 0)
    if not finding:
        assert (warned, required, load(store).sizes) == ({}, {}, {"y": 2, "x": 3})
        return
    with pytest.raises((KeyError, ValueError, RuntimeError, AttributeError)):
        load(store)
    assert list(warned) == list(required) == [finding]
    assert (warned[finding]["severity"], required[finding]["severity"]) == ("warning", "error")
    assert "a.zarr/air/" in warned[finding]["key"]


@pytest.mark.parametrize("version", [2, 3])
def test_stores_that_are_not_meant_for_xarray_are_checked_only_on_request(
    tmp_path, omnizarr, version
):
    levels = {str(level): (np.zeros((4 >> level,) * 2), "yx", {}) for level in range(2)}
    scales = {"multiscales": [{"datasets": [{"path": name} for name in levels]}]}
    root = tmp_path / "a.zarr"
    unnamed = {"a": ([1], None, {"_FillValue": "none"}), "b": ([1, 2], "x", {}), "c": (1, None, {})}
    write_group(root, version, unnamed)
    write_group(root / "image", version, levels, **(scales if version == 2 else {"ome": scales}))
    assert not cf_findings(omnizarr, root, expect=0)
    assert len(cf_findings(omnizarr, root, "--require", "cf", expect=1)) == 3
    assert "expected cf" in omnizarr("validate", root, "--require", "x", expect=2).stderr


@pytest.mark.parametrize(("fill", "expected"), [(b"x", "eA=="), (None, None)])
def test_the_mark_of_characters_comes_back_from_v3(tmp_path, omnizarr, fill, expected):
    group = zarr.create_group(tmp_path / "v2", zarr_format=2)
    names = {"_ARRAY_DIMENSIONS": ["n"]}
    group.create_array("c", shape=2, dtype="S1", fill_value=fill, attributes=names)[0] = b"a"
    omnizarr("convert", tmp_path / "v2", tmp_path / "v3", "--format=3")
    omnizarr("convert", tmp_path / "v3", tmp_path / "back", "--format=2")
    assert json.loads((tmp_path / "back/c/.zarray").read_text())["fill_value"] == expected
    omnizarr("diff", tmp_path / "v2", tmp_path / "back")
