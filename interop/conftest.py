"""What the tests against other implementations share. Run them with the zarr3 peer's pytest."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PEERS = Path(os.environ.get("OMNIZARR_PEERS") or CACHE / "omnizarr" / "peers")
BIN = Path(os.environ.get("OMNIZARR_BUILD") or ROOT / "build").resolve() / "bin"


@pytest.fixture(scope="session")
def omnizarr():
    """Runs the executable, and requires the exit code `expect` unless that is None."""

    def run(*arguments, expect=0, **options):
        command = [BIN / "omnizarr", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert expect in (None, done.returncode), f"exit {done.returncode}: {done.stderr}"
        return done

    run.path = BIN / "omnizarr"
    return run


@pytest.fixture(scope="session")
def peer_python():
    """Runs Python source in a peer's environment, with arguments, and returns what it prints."""

    def run(environment, source, *arguments):
        command = [PEERS / environment / "bin" / "python", "-c", source, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
