"""`convert --dtype` keeps what xarray reads, or refuses."""

import base64
import struct

import numpy as np
import pytest
import xarray as xr
import zarr

pytestmark = pytest.mark.filterwarnings("ignore")

FORMATS = pytest.mark.parametrize(("first", "second"), [(2, 2), (2, 3), (3, 2), (3, 3)])
NAT = np.iinfo("i8").min
DAYS = {"units": "days since 2000-01-01"}


def write_stored(path, zarr_format, dtype, values, attributes):
    """Stores the values and attributes as they are, with no encoding by xarray."""
    attributes = dict(attributes)
    if zarr_format == 2:
        layout = {"fill_value": attributes.pop("_FillValue", None)}
        attributes["_ARRAY_DIMENSIONS"] = ["t"]
    else:
        layout = {"dimension_names": ["t"]}
        if "_FillValue" in attributes and np.dtype(dtype).kind == "f":
            bits = struct.pack("<d", attributes["_FillValue"])
            attributes["_FillValue"] = base64.b64encode(bits).decode()
    zarr.create_group(path, zarr_format=zarr_format).create_array(
        "v", data=np.array(values, dtype), chunks=(2,), attributes=attributes, **layout
    )


def decoded(path):
    return xr.open_zarr(path, consolidated=False)["v"].load()


@FORMATS
@pytest.mark.parametrize(
    ("dtype", "values", "attributes", "new_dtype", "new_attributes"),
    [
        ("i1", [1, -56, -6], {"_Unsigned": "true"}, "float32", {}),
        ("i1", [1, -56, -1, -1], {"_Unsigned": "true", "_FillValue": -1}, "uint8", {}),
        ("i2", [1, 200, -1], {"_Unsigned": "true", "_FillValue": -1}, "float64", {}),
        ("u1", [1, 200, 7], {"_Unsigned": "false"}, "int32", {}),
        ("f4", [1, -3], {"_Unsigned": "true"}, "int16", {}),
        (
            "i1",
            [1, -56, -1],
            {"_Unsigned": "true", "_FillValue": -1, "missing_value": -1, "valid_range": [0, -6]},
            "int16",
            {"valid_range": [0, 250]},
        ),
        (
            "i1",
            [1, -128],
            {"_Unsigned": "true", "flag_masks": [1, -128], "flag_values": [1, -128]},
            "uint16",
            {"flag_masks": [1, 128], "flag_values": [1, 128]},
        ),
        (
            "i2",
            [4, -99, -98],
            {"missing_value": [-99, -98], "valid_min": 0, "actual_range": [4, 4]},
            "float32",
            {"valid_min": 0.0, "actual_range": [4.0, 4.0]},
        ),
        ("f8", [4, -99], {"_FillValue": -99.0, "valid_max": 9.0}, "int8", {"valid_max": 9}),
        (
            "i2",
            [4, -99],
            {"_FillValue": -99, "scale_factor": 0.1, "add_offset": 2.5, "actual_range": [2.9, 2.9]},
            "int8",
            {"actual_range": [2.9, 2.9]},
        ),
        ("i1", [0, 1], {"dtype": "bool"}, "float32", {}),
        ("i8", [3, -1], {**DAYS, "_FillValue": -1}, "float32", {}),
    ],
)
def test_attributes_follow_the_type(
    omnizarr, tmp_path, first, second, dtype, values, attributes, new_dtype, new_attributes
):
    a, b = tmp_path / "a", tmp_path / "b"
    write_stored(a, first, dtype, values, attributes)
    omnizarr("convert", a, b, "--dtype", new_dtype, "--format", second, "--verify")
    assert zarr.open_array(b / "v").dtype == new_dtype
    np.testing.assert_array_equal(decoded(b), decoded(a))
    # repr tells 4 from 4.0.
    assert repr(sorted(decoded(b).attrs.items())) == repr(sorted(new_attributes.items()))


@FORMATS
@pytest.mark.parametrize("name", ["missing_value", "_FillValue"])
def test_a_mark_is_rounded_as_the_elements_are(omnizarr, tmp_path, first, second, name):
    a, b = tmp_path / "a", tmp_path / "b"
    write_stored(a, first, "f8", [0.1, 1e20], {name: 1e20, "valid_max": 0.1})
    omnizarr("convert", a, b, "--dtype", "float32", "--round", "--format", second)
    np.testing.assert_array_equal(decoded(b), np.array([0.1, np.nan], "f4"))
    assert decoded(b).attrs == {"valid_max": float(np.float32(0.1))}


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize(
    ("dtype", "values", "attributes", "options", "message"),
    [
        ("i1", [1, -56], {"_Unsigned": "True"}, ["int16"], "_Unsigned"),
        ("i1", [1, -1], {"_Unsigned": "true", "missing_value": -1}, ["int16"], "missing_value"),
        ("i2", [1, -56], {"_Unsigned": "true"}, ["int8"], "65480 does not fit"),
        ("i4", [1, 2], {"missing_value": -99999}, ["int16"], "missing_value"),
        ("i4", [1, 2], {"valid_range": [0, 1000]}, ["uint8"], "valid_range"),
        ("i4", [1, 2], {"flag_values": [1, 2, 300]}, ["uint8"], "flag_values"),
        ("i4", [1, 2], {"flag_masks": [1, 2]}, ["float32"], "flag_masks"),
        ("f8", [5, 0.3], {"_FillValue": 0.0}, ["int16", "--round"], "0.3 is valid"),
        ("f8", [5, -1], {"missing_value": -0.9}, ["int16", "--round"], "-1 is valid"),
        ("f8", [5, 9.2], {"valid_max": 9.0}, ["int16", "--round"], "9.2 is a missing value"),
        ("i8", [5, NAT], DAYS, ["float64"], "is a missing value"),
        ("i8", [5, 6], DAYS, ["M8[s]"], "units"),
    ],
)
def test_what_cannot_follow_is_refused(
    omnizarr, tmp_path, zarr_format, dtype, values, attributes, options, message
):
    write_stored(tmp_path / "a", zarr_format, dtype, values, attributes)
    done = omnizarr("convert", tmp_path / "a", tmp_path / "b", "--dtype", *options, expect=1)
    assert message in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a"]


def test_unsigned_bytes_pass_through_a_spill(omnizarr, tmp_path):
    values = np.random.default_rng(0).integers(-128, 128, (1024, 2048), dtype="i1")
    a, b = tmp_path / "a", tmp_path / "b"
    zarr.create_array(a, data=values, chunks=(16, 2048), attributes={"_Unsigned": "true"})
    command = ["convert", a, b, "--dtype", "int32", "--chunks", "1024,16", "--memory", "1MiB"]
    assert "two passes" in omnizarr(*command, "--dry-run").stdout
    omnizarr(*command, "--verify")
    np.testing.assert_array_equal(zarr.open_array(b)[...], values.view("u1"))


def test_the_types_that_nczarr_records_follow(omnizarr, tmp_path):
    types = {"types": {"valid_min": "<i2", "other": "<i2"}}
    write_stored(tmp_path / "a", 2, "i2", [1], {"valid_min": 1, "other": 1, "_nczarr_attr": types})
    omnizarr("convert", tmp_path / "a", tmp_path / "b", "--dtype", "float32")
    attributes = zarr.open_array(tmp_path / "b/v").attrs
    assert attributes["_nczarr_attr"] == {"types": {"valid_min": "<f4", "other": "<i2"}}
