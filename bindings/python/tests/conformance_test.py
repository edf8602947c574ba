"""The conformance suite, through the package and through zarr-python with our pipeline."""

import json
import shlex
import subprocess
import sys

import pytest

from folders import BIN, ROOT

DRIVERS = ROOT / "conformance/drivers"
PIPELINE = "ZARR_CODEC_PIPELINE__PATH=omnizarr.pipeline.CodecPipeline OMNIZARR_HTTP_RETRIES=1"


def not_passed(driver, report, *options, variables=""):
    command = f"{variables} {shlex.join([sys.executable, '-B', str(DRIVERS / driver)])}"
    arguments = ["conform", "--driver", f"x={command}", "--json", report, "--timeout", "120"]
    done = subprocess.run(
        [BIN / "omnizarr", *arguments, *options], capture_output=True, check=False
    )
    assert done.returncode in (0, 1), done.stderr
    results = json.loads(report.read_text())["results"]
    assert results
    return {result["case"]: result for result in results if result["verdict"] != "pass"}


def test_the_package_passes(tmp_path):
    assert not_passed("omnizarr_python_driver.py", tmp_path / "package.json") == {}


@pytest.mark.parametrize("part", ["1/12", pytest.param("1/1", marks=pytest.mark.slow)])
def test_the_pipeline_passes_all_that_zarr_python_passes(part, tmp_path):
    driver = "zarr_python3_driver.py"
    left = not_passed(driver, tmp_path / "ours.json", "--part", part, variables=PIPELINE)
    chosen = [word for case in left for word in ("--run", case)]
    assert not_passed(driver, tmp_path / "theirs.json", *chosen).keys() == left.keys()
