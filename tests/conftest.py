"""What the tests against other implementations share. Run them with the zarr3 peer's pytest."""

import json
import subprocess

import numpy as np
import pytest

from folders import BIN, PEERS


@pytest.fixture(scope="session")
def omnizarr():
    """Runs the executable, and requires the exit code `expect` unless that is None."""

    def run(*arguments, expect=0, **options):
        command = [BIN / "omnizarr", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert expect in (None, done.returncode), (
            f"exit {done.returncode}: {done.stderr}{done.stdout}"
        )
        return done

    run.path = BIN / "omnizarr"
    return run


@pytest.fixture
def read(omnizarr, tmp_path):
    """Gives the values that `omnizarr read` saves."""

    def run(array, *options, suffix="npy"):
        out = tmp_path / f"out.{suffix}"
        omnizarr("read", array, "-o", out, *options)
        return np.load(out) if suffix == "npy" else json.loads(out.read_text())

    return run


@pytest.fixture
def info(omnizarr):
    return lambda node: json.loads(omnizarr("info", node, "--json").stdout)


@pytest.fixture(scope="session")
def peer_python():
    """Runs Python source in a peer's environment, with arguments, and returns what it prints."""

    def run(environment, source, *arguments):
        command = [PEERS / environment / "bin" / "python", "-c", source, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
