"""The conformance suite catches bugs that are planted in a driver, one at a time."""

import json
import re
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import zarr

from planted_driver import BUGS
from planted_selection_bugs import SELECTION_BUGS
from planted_store_bugs import STORE_BUGS

PLANTED = Path(__file__).with_name("planted_driver.py")

# For each bug, some cases to run, and a verdict that must be among theirs.
CAUGHT_BY = {
    "ignores-v3-byte-order": ("v3/read/types/int*", "wrong-data"),
    "ignores-v2-byte-order": ("v2/read/types/float*", "wrong-data"),
    "fill-through-double": ("*/read/fill/int64*", "wrong-data"),
    "fill-is-zero": ("*/read/fill/absent*", "wrong-data"),
    "fill-wraps": ("*/invalid/fill/uint8*", "accepted-invalid"),
    "fill-loses-payload": ("v3/read/fill/float32-hex*", "wrong-data"),
    "fill-loses-sign": ("*/read/fill/*zero", "wrong-data"),
    "ignores-f-order": ("v2/read/keys/*", "wrong-data"),
    "inverts-transpose": ("v3/read/transpose/*", "wrong-data"),
    "ignores-separator": ("v3/read/keys/*", "wrong-data"),
    "ignores-index-location": ("v3/read/sharding/index*", "rejected-valid"),
    "ignores-unknown-members": ("v3/invalid/metadata/extra*", "accepted-invalid"),
    "skips-unknown-codecs": ("v3/invalid/chains/*", "accepted-invalid"),
    "skips-checksum": ("v3/invalid/damage/crc32c*", "accepted-invalid"),
    "skips-index-checksum": ("v3/invalid/damage/index*", "accepted-invalid"),
    "pads-short-chunks": ("v3/invalid/damage/raw*", "accepted-invalid"),
    "damage-reads-as-fill": ("v2/invalid/damage/zlib*", "accepted-invalid"),
    "ignores-step": ("v3/read/selection/plain*", "wrong-data"),
    "rounds-attributes": ("v3/node/attributes/*", "wrong-data"),
    "pads-blosc": ("*/create/compressors/blosc*", "bad-output"),
    "pads-gzip": ("*/create/compressors/gzip*", "bad-output"),
    "pads-zstd": ("*/create/compressors/zstd*", "bad-output"),
    "clobbers-neighbours": ("v3/update/sharding/*", "wrong-data"),
    "skips-writes-of-fill": ("v2/update/writing/*", "wrong-data"),
    "new-chunks-start-as-zeros": ("v3/update/writing/*", "wrong-data"),
    "uses-another-blosc-compressor": ("*/create/compressors/blosc*", "bad-output"),
    "omits-zstd-checksum": ("v3/create/compressors/zstd*", "bad-output"),
    "writes-little-endian": ("v3/create/chains/*", "wrong-data"),
    "ignores-compressor": ("v2/create/compressors/*", "bad-output"),
    "ignores-level": ("v3/create/compressors/gzip*", "bad-output"),
    "drops-dimension-names": ("v3/create/dimension-names/*", "bad-output"),
    "writes-float-for-int": ("*/create/fill/uint8*", "bad-output"),
    "writes-bare-nan": ("*/create/fill/*nan", "bad-output"),
    "resize-drops-separator": ("v2/update/resize/*", "bad-output"),
} | {name: (cases, verdict) for name, (_, cases, verdict) in (STORE_BUGS | SELECTION_BUGS).items()}


def planted(omnizarr, *bug):
    return ["--driver", "x=" + shlex.join([sys.executable, str(PLANTED), str(omnizarr.path), *bug])]


def conform(omnizarr, folder, *arguments, expect):
    report = folder / "run.json"
    omnizarr("conform", *arguments, "--json", report, "--keep", folder / "kept", expect=expect)
    return json.loads(report.read_text())


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught(omnizarr, tmp_path, bug):
    cases, verdict = CAUGHT_BY[bug]
    run = conform(omnizarr, tmp_path, *planted(omnizarr, bug), "--run", cases, expect=1)
    verdicts = {result["verdict"] for result in run["results"]}
    assert verdict in verdicts
    assert not verdicts & {"crash", "timeout"}


def test_the_same_cases_pass_without_a_bug(omnizarr, tmp_path):
    chosen = [word for cases, _ in CAUGHT_BY.values() for word in ("--run", cases)]
    run = conform(omnizarr, tmp_path, *planted(omnizarr), *chosen, expect=0)
    assert {result["verdict"] for result in run["results"]} == {"pass"}


def test_a_first_write_that_wins_is_reported_and_tolerated(omnizarr, tmp_path):
    chosen = ["--run", "*/update/lists/*", "--run", "*/update/points/repeated"]
    driver = planted(omnizarr, "first-write-wins")
    run = conform(omnizarr, tmp_path, *driver, *chosen, expect=0)
    failed = {one["case"]: one["verdict"] for one in run["results"] if one["verdict"] != "pass"}
    cases = ["v2/update/lists/repeated", "v3/update/lists/repeated", "v3/update/points/repeated"]
    assert failed == dict.fromkeys(cases, "wrong-data")


def test_a_failure_can_be_reproduced(omnizarr, tmp_path):
    case = "v3/read/fill/int64-beyond-double"
    driver = planted(omnizarr, "fill-through-double")
    (result,) = conform(omnizarr, tmp_path, *driver, "--run", case, expect=1)["results"]
    expected = {"index": "[0, 0]", "expected": "9007199254740993", "found": "9007199254740992"}
    assert result["difference"] == expected
    assert zarr.open_array(result["store"], mode="r")[0, 0] == 9007199254740993
    again = subprocess.run(
        ["sh", "-c", f"{result['rerun']} --keep {shlex.quote(str(tmp_path))}"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert again.returncode == 1
    assert f"{case}: wrong-data" in again.stdout


def test_a_random_disagreement_is_shrunk(omnizarr, tmp_path):
    driver = planted(omnizarr, "ignores-v3-byte-order")
    arguments = ["--random", 10, "--seed", 1, "--run", "*/reads"]
    run = conform(omnizarr, tmp_path, *driver, *arguments, expect=1)
    failures = [result for result in run["results"] if result["verdict"] != "pass"]
    assert failures
    for result in failures:
        array = zarr.open_array(result["store"], mode="r")
        assert array.shape == ()
        assert [codec.to_dict() for codec in array.metadata.codecs] == [
            {"name": "bytes", "configuration": {"endian": "big"}}
        ]


def test_the_matrix_blames_the_reader_and_not_for_a_bad_writer(omnizarr, tmp_path):
    arguments = ["--peer", "omnizarr", "--run", "matrix/*"]
    run = conform(omnizarr, tmp_path, *planted(omnizarr, "ignores-f-order"), *arguments, expect=1)
    failed = {(cell["writer"], cell["reader"]): cell["failed"] for cell in run["live_matrix"]}
    own = "omnizarr"
    assert failed == {(own, own): 0, ("x", own): 0, (own, "x"): 1, ("x", "x"): 1}
    conform(omnizarr, tmp_path, *planted(omnizarr, "writes-little-endian"), *arguments, expect=0)


def test_zarr_python_reads_the_export_without_a_driver(omnizarr, tmp_path):
    omnizarr("conform", "--export", tmp_path, "--run", "v?/read/selection/*-step*")
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert manifest
    for case in manifest:
        (step,) = case["steps"]
        expected = np.fromfile(tmp_path / step["expected"], "<i4").reshape(step["shape"])
        array = zarr.open_array(tmp_path / case["path"], mode="r")
        found = array[tuple(slice(*axis) for axis in step["selection"])]
        np.testing.assert_array_equal(found, expected)


def test_numpy_agrees_with_the_cases_of_lists_masks_and_points(omnizarr, tmp_path):
    chosen = ["*/lists/*", "*/masks/*", "*/points/*"]
    globs = [word for one in chosen for word in ("--run", one)]
    omnizarr("conform", "--export", tmp_path, *globs, "--skip", "*/strings")
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert len(manifest) >= 40

    def elements(step, member):
        return np.fromfile(tmp_path / step[member], "<i4").reshape(step["shape"])

    def positions(axis):
        if isinstance(axis, list):
            return np.arange(*axis)
        return np.flatnonzero(axis["mask"]) if "mask" in axis else np.array(axis["list"], int)

    for case in manifest:
        step = case["steps"][0]
        array = zarr.open_array(tmp_path / case["path"], mode="r")[...]
        if "points" in step:
            index = tuple(np.array(axis, int) for axis in step["points"])
        else:
            index = np.ix_(*map(positions, step["indices"]))
        if not case["valid"]:
            with pytest.raises(IndexError):
                array[index]
        elif step["op"] == "read":
            np.testing.assert_array_equal(array[index], elements(step, "expected"), strict=True)
        else:
            array[index] = elements(step, "in")
            np.testing.assert_array_equal(array, elements(case["steps"][1], "expected"))


def test_the_export_has_sparse_shards_and_expected_files_but_no_served_case(omnizarr, tmp_path):
    chosen = ["*/offset-2-31-index-end", "v2/*/grow-plain", "v3/store/http/chunk"]
    omnizarr("conform", "--export", tmp_path, *(word for one in chosen for word in ("--run", one)))
    grow, far = json.loads((tmp_path / "manifest.json").read_text())
    assert (tmp_path / grow["steps"][-1]["files"] / "a/.zattrs").exists()
    shard = (tmp_path / far["path"] / "c/0/0").stat()
    assert shard.st_size > 2**31 > 2**20 > shard.st_blocks * 512
    expected = np.fromfile(tmp_path / far["steps"][0]["expected"], "<i4").reshape(2, 5)
    np.testing.assert_array_equal(
        zarr.open_array(tmp_path / far["path"], mode="r")[2:, 1:], expected
    )


def test_traffic_is_reported_and_passes_no_proxy(omnizarr, tmp_path, monkeypatch):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{refusing.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "example.org")
        run = conform(omnizarr, tmp_path, "--run", "v3/store/http/offset-2-32", expect=0)
    (result,) = run["results"]
    assert result["verdict"] == "pass"
    assert 3 <= result["requests"] <= 10  # At least the document, the index and the inner chunks
    assert 68 + 40 < result["bytes"] < 2000


def test_a_driver_gets_only_what_it_declares(omnizarr, tmp_path):
    old = 'sed -u -E \'s/, "features": [^]]*]//; s/"(describe|erase)"/"other"/g\''
    log = tmp_path / "requests"
    driver = f"x=tee {shlex.quote(str(log))} | {shlex.quote(str(omnizarr.path))} driver | {old}"
    chosen = ["v3/*/hierarchy/*", "v3/*/http/*", "v3/*/zip/*", "v3/describe/grid/*"]
    chosen += ["*/lists/*", "*/masks/*", "*/points/*"]
    globs = [word for one in chosen for word in ("--run", one)]
    run = conform(omnizarr, tmp_path, "--driver", driver, *globs, expect=0)
    assert {result["verdict"] for result in run["results"]} == {"pass", "unsupported"}
    for request in map(json.loads, log.read_text().splitlines()):
        assert request["op"] not in ("describe", "erase")
        assert not request.keys() & {"child", "overwrite", "store", "indices", "points"}


def test_catalogue_version_1_lacks_the_stricter_checks(omnizarr, tmp_path):
    for bug in ("read-leaves-a-lock", "floats-as-unsigned"):
        arguments = [*planted(omnizarr, bug), "--run", "v3/read/types/float32"]
        conform(omnizarr, tmp_path, *arguments, expect=1)
        conform(omnizarr, tmp_path, *arguments, "--catalogue-version", 1, expect=0)


def test_each_tracked_bug_has_a_case(omnizarr):
    page = (Path(__file__).parents[2] / "docs/conformance-bugs.md").read_text()
    cited = re.findall(r"^\| \[.*\(https://github\.com/.*\| `(\S+)` \|$", page, re.MULTILINE)
    listed = {line.split("\t")[0] for line in omnizarr("conform", "--list").stdout.splitlines()}
    assert len(cited) == page.count("\n| [") >= 30
    assert set(cited) <= listed
