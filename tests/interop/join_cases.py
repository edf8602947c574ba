"""The cases of join_test.py. They run in one process of the `datasets` peer, which writes netCDF.

Its arguments are the executable and a folder. It prints the failure of each case, or null, as JSON.
"""

import itertools
import json
import os
import resource
import subprocess
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import xarray as xr
from kerchunk.hdf import SingleHdf5ToZarr
from kerchunk.netCDF3 import NetCDF3ToZarr

DAYS = (31, 29, 31, 30)


def convert(*arguments: object, expect: int = 0, **options: Any) -> str:
    command = [sys.argv[1], "convert", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == expect, f"exit {done.returncode}: {done.stderr}"
    return f"{done.stdout}{done.stderr}"


def month(number: int, packed: bool = True, change: Callable[[Any], object] | None = None) -> str:
    """A monthly file with its own epoch and packing, and bounds that inherit their units."""
    path, days = f"m{number}.nc", DAYS[number - 1]
    random = np.random.default_rng(number)
    with netCDF4.Dataset(path, "w") as file:
        file.title = "weather"
        for name, length in (("time", None), ("lat", 6), ("lon", 8), ("nv", 2)):
            file.createDimension(name, length)
        times = file.createVariable("time", "f8", ("time",))
        units = f"days since 2020-{number:02}-01"
        times.setncatts({"units": units, "calendar": "standard", "bounds": "time_bnds"})
        times[:] = np.arange(days) + 0.5
        file.createVariable("time_bnds", "i4", ("time", "nv"))[:] = np.arange(days)[:, None] + [
            0,
            1,
        ]
        file.createVariable("lat", "f4", ("lat",))[:] = np.arange(6)
        file.createVariable("lon", "f4", ("lon",))[:] = np.arange(8)
        file.createVariable("height", "f8").assignValue(2)
        file.createVariable("land", "i1", ("lat", "lon"))[:] = np.eye(6, 8)
        axes = ("time", "lat", "lon")
        tas = file.createVariable("tas", "i2", axes, zlib=True, fill_value=-32767)
        own = number if packed else 1
        tas.setncatts({"scale_factor": 0.001 * own, "add_offset": 270.0 + own, "units": "K"})
        tas.coordinates = "height"
        values = 272 + 9 * random.random((days, 6, 8))
        tas[:] = np.ma.masked_greater(values, 280)
        rain = file.createVariable("rain", "f4", axes, zlib=True, shuffle=False)
        rain[:] = random.random((days, 6, 8))
        file.createVariable("wet", "i1", ("time",))[:] = np.arange(days) % 2
        file["wet"].setncattr("dtype", "bool")
        if change:
            change(file)
    return path


def joined(paths: list[str], dimension: str = "time") -> Any:
    parts = [xr.load_dataset(path) for path in paths]
    return xr.concat(parts, dimension, "minimal", coords="minimal", compat="equals", join="exact")


def assert_holds(store: str, expected: Any, **options: Any) -> None:
    xr.testing.assert_identical(xr.load_dataset(store, engine="zarr", **options), expected)


def files_of(store: str) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in Path(store).rglob("*") if path.is_file()}


def case_own_units_and_packing() -> None:
    paths = [month(number) for number in (1, 2, 3)]
    for version in (2, 3):
        printed = convert(*paths, f"v{version}", "--concat=time", "--format", version, "--verify")
        assert "stored the decoded values, as float64" in printed
        assert_holds(f"v{version}", joined(paths))
    convert("v2", month(4), "again", "--concat=time", "--chunks=time=16,lat=-1", "--shards=time=32")
    assert_holds("again", joined([*paths, "m4.nc"]))
    encoding = xr.open_zarr("again").tas.encoding
    assert (encoding["chunks"], encoding["shards"]) == ((16, 6, 8), (32, 6, 8))


def case_float32_packing() -> None:
    def packed(number: int, form: Any, scale: Any, offset: Any) -> str:
        attributes = {"scale_factor": scale(np.float32(0.0013 * number)), "_FillValue": np.int16(7)}
        if offset:
            attributes["add_offset"] = offset(270.1 + number)
        stored = np.arange(-9000, 9000, 475, dtype="i2")
        stored[number] = 7
        xr.Dataset({"v": ("n", stored, attributes)}).to_netcdf(f"{number}.nc", format=form)
        return f"{number}.nc"

    single = [
        packed(1, "NETCDF4", np.float32, np.float32),
        packed(2, "NETCDF3_CLASSIC", np.float32, np.float32),
        packed(3, "NETCDF4", np.float32, None),
    ]
    double = [
        packed(4, "NETCDF4", np.float64, None),
        packed(5, "NETCDF3_CLASSIC", np.float32, np.float64),
    ]
    for store, paths in {"float32": single, "float64": double + single}.items():
        convert(*paths[:-1], store, "--concat=n", "--verify")
        convert(paths[-1], store, "--append=n")
        assert_holds(store, joined(paths, "n"))
        assert xr.open_zarr(store).v.dtype == store
    marked = {"v": {"_FillValue": -999}}
    xr.load_dataset(single[0]).to_zarr("marked", encoding=marked)
    convert(*single[1:], "marked", "--append=n")
    assert_holds("marked", joined(single, "n"))


def case_equal_packing_stays() -> None:
    paths = [month(number, packed=False) for number in (1, 2)]
    assert "rain: copy the chunks" in convert(*paths, "out", "--concat=time", "--dry-run")
    convert(*paths, "out", "--concat=time")
    assert_holds("out", joined(paths))
    assert xr.open_zarr("out").tas.encoding["dtype"] == np.int16


def case_shuffled_chunks_are_not_compressed_again() -> None:
    random = np.random.default_rng(0)
    for number in range(3):
        smooth = np.cumsum(random.random((4, 50, 70)), axis=2)
        data = {name: (("n", "y", "x"), smooth.astype(name)) for name in ("i2", "f4", "f8")}
        data["noise"] = (("n", "y", "x"), random.integers(0, 2**32, smooth.shape, "u4"))
        encoding = {"zlib": True, "shuffle": True, "chunksizes": (2, 32, 70)}
        xr.Dataset(data).to_netcdf(f"{number}.nc", encoding=dict.fromkeys(data, encoding))
    for store, flag, chunk in (("v2", "--format=2", "0.0.0"), ("v3", "--format=3", "c/0/0/0")):
        convert("0.nc", "1.nc", store, "--concat=n", flag, "--verify")
        convert("2.nc", store, "--append=n")
        assert_holds(store, joined(["0.nc", "1.nc", "2.nc"], "n"))
        assert Path(store, "f4", chunk).read_bytes()[24:] in Path("0.nc").read_bytes()


def case_units_of_time() -> None:
    hours = np.arange(5)
    series: dict[str, list[tuple[str, str, Any]]] = {
        "standard": [
            ("days since 2000-01-01", "i4", [0, 1]),
            ("hours since 2000-01-03 06:00:00 +02:00", "i2", hours),
            ("days since 1900-1-1", "f8", 36600 + hours / 24),
            ("seconds since 2001-01-01T00:00:00Z", "f4", [0.25, np.nan]),
        ],
        "gregorian": [
            ("hours since 1-1-1 00:00:0.0", "f8", 17522904 + hours),
            ("minutes since 2010-06-01", "i8", hours),
        ],
        "noleap": [
            ("days since 2000-02-28", "i2", [0, 1]),
            ("days since 2101-01-01", "f8", hours / 24),
        ],
        "360_day": [
            ("months since 2000-01-01", "i4", [0, 1]),
            ("days since 2000-02-30", "i4", [9]),
        ],
        "julian": [
            ("days since 1900-02-28", "i4", [0, 1]),
            ("hours since 1904-03-01", "i4", hours),
        ],
        "all_leap": [("days since 2001-02-29", "u1", [0, 1]), ("days since 2003-01-01", "u1", [0])],
    }
    for calendar, parts in series.items():
        paths = [f"{calendar}{number}.nc" for number in range(len(parts))]
        for path, (units, dtype, counts) in zip(paths, parts, strict=True):
            attributes = {"units": units, "calendar": calendar}
            xr.Dataset({"when": ("n", np.array(counts, dtype), attributes)}).to_netcdf(path)
        convert(*paths, calendar, "--concat=n")
        assert_holds(calendar, joined(paths, "n"))


def case_types_marks_text_and_axis_order() -> None:
    ramp = np.arange(6).reshape(2, 3)
    a = {
        "wide": (("n", "x"), ramp.astype("i1")),
        "marked": (("n", "x"), ramp.astype("i2"), {"_FillValue": 1}),
        "floats": (("x", "n"), ramp.T.astype("f4"), {"missing_value": np.float32(2)}),
        "inexact": ("n", np.array([1e20, 3], "f4"), {"missing_value": 1e20}),
        "bytes": ("n", np.array([-56, 3], "i1"), {"_Unsigned": "true"}),
        "name": ("n", np.array(["a", ""], object)),
    }
    b = {
        "wide": (("x", "n"), 70000 * ramp.T.astype("i4")),
        "marked": (("n", "x"), ramp.astype("i2"), {"_FillValue": 4}),
        "floats": (("x", "n"), ramp.T / 3),
        "inexact": ("n", np.array([1e20, 3], "f4"), {"missing_value": np.float32(1e20)}),
        "bytes": ("n", np.array([-56, 3], "i1")),
        "name": ("n", np.array(["longer", "é"], object)),
    }
    for name, variables in {"a": a, "b": b}.items():
        xr.Dataset(variables).to_netcdf(f"{name}.nc")
        xr.Dataset({"code": ("n", [name * (1 + (name == "b"))])}).to_zarr(name, zarr_format=2)
    convert("a.nc", "b.nc", "out", "--concat=n", "--verify")
    assert_holds("out", joined(["a.nc", "b.nc"], "n"))
    convert("a", "b", "codes", "--concat=n")
    assert xr.open_zarr("codes").code.values.tolist() == ["a", "bb"]


def case_marks_of_text() -> None:
    marks = {"plain": {}, "marked": {"_FillValue": "NA"}, "listed": {"missing_value": ["NA", "-"]}}
    for name, attributes in marks.items():
        text = np.array(["NA", "-"], object)
        xr.Dataset({"v": ("n", text, attributes)}).to_netcdf(f"{name}.nc")
    for paths in itertools.permutations([f"{name}.nc" for name in marks], 2):
        printed = convert(*paths, "out", "--concat=n", expect=1)
        assert f"{paths[1]}/v: the attribute _FillValue or missing_value" in printed, printed
    for name, word in (("short", "a"), ("long", "longer")):
        data = xr.Dataset({"v": ("n", [word, "NA"], {"_FillValue": "NA"})})
        data.to_zarr(name, zarr_format=2)
    for version in (2, 3):
        convert("short", "long", f"v{version}", "--concat=n", "--format", version)
        assert xr.open_zarr(f"v{version}").v.isnull().values.tolist() == [False, True] * 2


def case_references_and_netcdf3() -> None:
    paths = ["0.nc", "1.nc", "2.nc"]
    forms: list[Any] = ["NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT"]
    for number, (path, form) in enumerate(zip(paths, forms, strict=True)):
        packing = {"scale_factor": 0.1 + number}
        data = {"v": ("n", np.array([1, 2], "i2"), packing), "code": ("n", [b"ab", b"cd"])}
        times = ("n", [0.0, 1.0], {"units": f"days since 2020-0{number + 1}-01"})
        xr.Dataset(data, {"n": times}).to_netcdf(
            path, format=form, encoding={"n": {"_FillValue": None}}
        )
    for path, scan in (("0.nc", SingleHdf5ToZarr), ("1.nc", NetCDF3ToZarr)):
        Path(f"{path}.json").write_text(json.dumps(scan(path).translate()))
    convert("0.nc.json", "1.nc.json", "out", "--concat=n", "--verify")
    convert("2.nc", "out", "--append=n")
    assert_holds("out", joined(paths, "n"))


def case_new_dimension() -> None:
    whole = xr.load_dataset(month(1)).drop_encoding()[["rain", "tas"]]
    del whole.time.attrs["bounds"]
    paths = [f"day{day}.nc" for day in range(3)]
    for day, path in enumerate(paths):
        whole.isel(time=day).to_netcdf(path)
    convert(*paths[:2], "out", "--concat=time")
    convert(paths[2], "out", "--append=time")
    assert_holds("out", whole.isel(time=slice(3)))
    assert "new first axis" in convert("m1.nc", "m1.nc", "members", "--concat=member")
    found = xr.open_zarr("members")
    assert (found.rain.dims, found.lat.dims) == (("member", "time", "lat", "lon"), ("lat",))


def case_refusals_name_the_file_and_the_attribute() -> None:
    first = month(1)
    changes: dict[str, Callable[[Any], object]] = {
        "attribute units": lambda file: file["tas"].setncattr("units", "degC"),
        "attribute calendar": lambda file: file["time"].setncattr("calendar", "noleap"),
        "attribute flag_values": lambda file: file["land"].setncattr("flag_values", [0, 1]),
        "valid_range": lambda file: file["tas"].setncattr("valid_range", np.array([0, 9], "i2")),
        "must be the same in every source": lambda file: file["height"].assignValue(10),
        'lacks the array "rain"': lambda file: file.renameVariable("rain", "snow"),
        "has no such array": lambda file: file.createVariable("extra", "i4"),
    }
    for mention, change in changes.items():
        printed = convert(first, month(2, change=change), "out", "--concat=time", expect=1)
        assert mention in printed and "m2.nc" in printed, printed
        assert sorted(map(str, Path().iterdir())) == ["m1.nc", "m2.nc"]
    assert "turn back where m1.nc" in convert(month(2), first, "out", "--concat=time")
    assert "--concat" in convert(first, "m2.nc", "other", expect=2)
    for wrong in ("--select=depth=0", "--select=lat=6", "--chunks=depth=1", "--include=snow"):
        convert(first, "other", wrong, expect=2)


def case_subsets() -> None:
    paths = [month(number) for number in (1, 2)]
    whole = joined(paths)
    selections: list[dict[str, tuple[str, Any]]] = [
        {"time": ("25:40:3", slice(25, 40, 3)), "lat": ("::-1", slice(None, None, -1))},
        {"time": ("-2", -2), "lon": ("[7,0,1]", [7, 0, 1])},
        {"lat": ("2", 2), "lon": ("3", 3)},
    ]
    for number, selection in enumerate(selections):
        flags = [f"--select={name}={text}" for name, (text, _) in selection.items()]
        convert(*paths, number, "--concat=time", *flags, "--verify", "--format", 2 + number % 2)
        assert_holds(str(number), whole.isel({name: at for name, (_, at) in selection.items()}))
    single = xr.load_dataset(paths[0])
    convert(paths[0], "tas", "--include=t?s")
    assert_holds("tas", single[["tas", "time_bnds"]])
    convert(paths[0], "rest", "--exclude=t*", "--exclude=height")
    assert_holds("rest", single.drop_vars(["tas", "time_bnds", "height"]))


def case_append() -> None:
    paths = [month(number) for number in (1, 2, 3, 4)]
    for store, flags in {"v2": ["--format=2"], "v3": ["--shards=time=32"]}.items():
        convert(*paths[:2], store, "--concat=time", "--chunks=time=16", *flags)
        convert(paths[2], store, "--append=time", "--verify")
        assert_holds(store, joined(paths[:3]))
        before = files_of(store)
        for again in (paths[2], paths[0]):
            assert "skipped all" in convert(again, store, "--append=time")
        assert files_of(store) == before
        convert(*paths, store, "--append=time", "--consolidate")
        assert_holds(store, joined(paths), consolidated=True)


def case_append_to_what_xarray_wrote() -> None:
    first, second = month(1, packed=False), month(2)
    for version in (2, 3):
        store = f"v{version}"
        xr.load_dataset(first).to_zarr(store, zarr_format=version, consolidated=True)
        before = files_of(store)
        printed = convert(month(2), store, "--append=time", expect=1)
        assert "m2.nc/tas" in printed and "scale_factor" in printed, printed
        revised = month(2, packed=False, change=lambda file: file["time"].__setitem__(0, -0.5))
        assert "replaces nothing" in convert(revised, store, "--append=time", expect=1)
        assert files_of(store) == before
        convert(month(2, packed=False), store, "--append=time")
        for consolidated in (True, False):
            assert_holds(store, joined([first, second]), consolidated=consolidated)


def case_nczarr_stays_readable() -> None:
    def url(store: str) -> str:
        return f"{Path(store).resolve().as_uri()}#mode=nczarr,file"

    for number in range(3):
        with netCDF4.Dataset(url(f"in{number}"), "w") as file:
            file.createDimension("n", 1)
            file.createVariable("v", "i4", ("n",))[:] = number
    before = files_of("in0")
    assert "NCZarr" in convert("in1", "in0", "--append=n", expect=1)
    assert files_of("in0") == before
    convert("in0", "in1", "out", "--concat=n")
    convert("in2", "out", "--append=n")
    with netCDF4.Dataset(url("out")) as file:
        assert file["v"][:].tolist() == [0, 1, 2]


def case_killed_append() -> None:
    for number in (0, 1):
        steps = 250 * number + np.arange(5 + 400 * number)
        data = {name: (("time", "x"), np.outer(steps, [1.0, 2.0])) for name in "abc"}
        xr.Dataset(data, {"time": steps}).to_netcdf(f"{number}.nc")
    convert("0.nc", "out", "--chunks=time=2")
    with subprocess.Popen([sys.argv[1], "convert", "1.nc", "out", "--append=time"]) as process:
        while not Path("out/a/c/9").exists() and process.poll() is None:
            time.sleep(0.001)
        process.kill()
    is_done = xr.open_zarr("out").sizes["time"] > 5
    assert_holds("out", joined(["0.nc", "1.nc"][: 1 + is_done]))
    convert("1.nc", "out", "--append=time", "--resume", "--verify")
    assert_holds("out", joined(["0.nc", "1.nc"]))


def case_many_sources_need_few_files() -> None:
    paths = [f"{number:03}.nc" for number in range(100)]
    for number, path in enumerate(paths):
        with netCDF4.Dataset(path, "w") as file:
            file.createDimension("n", 1)
            file.createVariable("v", "i4", ("n",))[:] = number

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))

    two_threads = {**os.environ, "OMNIZARR_THREADS": "2"}
    convert(*paths, "out", "--concat=n", "--chunks=n=64", preexec_fn=limit, env=two_threads)
    assert xr.open_zarr("out").v.values.tolist() == list(range(100))


def main() -> None:
    warnings.simplefilter("ignore")
    results = {}
    for name, case in list(globals().items()):
        if name.startswith("case_"):
            (Path(sys.argv[2]) / name).mkdir()
            os.chdir(Path(sys.argv[2]) / name)
            try:
                results[name] = case()
            except Exception:
                results[name] = traceback.format_exc()
    print(json.dumps(results))


if __name__ == "__main__":
    main()
