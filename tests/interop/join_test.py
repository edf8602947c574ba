"""--concat, --append and subsets, on files that netCDF-C and xarray write, judged by xarray."""

import json
import re
from pathlib import Path

import pytest

CASES = Path(__file__).with_name("join_cases.py").read_text()


@pytest.fixture(scope="module")
def failures(omnizarr, peer_python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("join")
    return json.loads(peer_python("datasets", CASES, omnizarr.path, folder))


@pytest.mark.parametrize("name", re.findall(r"^def (case_\w+)", CASES, re.MULTILINE))
def test_xarray_agrees(failures, name):
    assert failures[name] is None, failures[name]
