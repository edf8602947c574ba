"""The conformance suite catches bugs that are planted in a driver, one at a time."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import zarr

from planted_driver import BUGS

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
}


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
