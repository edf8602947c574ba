"""--part and omnizarr-mpi, against what one process makes of the same."""

import contextlib
import fcntl
import json
import os
import re
import signal
import socket
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import zarr

from folders import BIN

LAYOUT = ("--chunks=48,8,8", "--shards=48,16,16", "--codec=zstd", "--format=3")
# Shared memory between the ranks, and loopback to mpirun.
MPIRUN = """mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated
    --mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none
    --mca oob_tcp_if_include lo --mca if_base_do_not_resolve 1 --mca odls_base_sigkill_timeout 0"""
needs_mpi = pytest.mark.skipif(not (BIN / "omnizarr-mpi").exists(), reason="MPI is not built")


def leave_the_network():
    """mpirun listens on every interface, so where that is permitted it gets loopback alone."""
    set_flags, is_up = 0x8914, 1
    with contextlib.suppress(PermissionError):
        os.unshare(os.CLONE_NEWNET)
        with socket.socket() as handle:
            fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", is_up))


def start_mpi(ranks, *arguments):
    return subprocess.Popen(
        [*MPIRUN.split(), "-n", str(ranks), BIN / "omnizarr-mpi", *map(str, arguments)],
        env={**os.environ, "HWLOC_COMPONENTS": "-gl"},  # That one would look for X displays.
        preexec_fn=leave_the_network,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def mpi(ranks, *arguments, expect=0):
    job = start_mpi(ranks, *arguments)
    try:
        printed = job.communicate(timeout=60)
    finally:
        job.terminate()
    done = subprocess.CompletedProcess(job.args, job.returncode, *printed)
    assert done.returncode == expect, done.stderr
    return done


def files_of(root):
    return {p.relative_to(root): p.read_bytes() for p in root.rglob("*") if p.is_file()}


@pytest.fixture
def source(tmp_path):
    group = zarr.create_group(tmp_path / "source", zarr_format=2, attributes={"title": "t"})
    maps = np.random.default_rng(1).normal(size=(48, 64, 64)).astype("float32")
    group.create_array("maps", data=maps, chunks=(1, 64, 64))
    group.create_array("time", data=np.arange(48))
    sparse = group.create_array("in/sparse", shape=(10**6,) * 3, chunks=(4, 4, 4), dtype="u1")
    for at in range(0, 10**6, 99_991):
        sparse[at, 5, at] = 7
    return tmp_path / "source"


@pytest.fixture
def whole(omnizarr, source, tmp_path):
    omnizarr("convert", source, tmp_path / "whole", *LAYOUT)
    return tmp_path / "whole"


@pytest.mark.parametrize("first", [0, 1])
def test_parts_make_what_one_process_makes(omnizarr, source, whole, tmp_path, first):
    command = ("convert", source, tmp_path / "out", *LAYOUT)
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda k: omnizarr(*command, f"--part={k}/5"), range(first, first + 5)))
    assert not (tmp_path / "out").exists()
    omnizarr(*command, "--finish", "--verify")
    assert files_of(tmp_path / "out") == files_of(whole)
    np.testing.assert_array_equal(zarr.open(tmp_path / "out")["maps"], zarr.open(source)["maps"])
    assert not list(tmp_path.glob(".omnizarr*"))


@pytest.mark.parametrize("part", ["5/4", "-1/4", "1/0", "1", "a/b", "1/2/3", "1/4000000", ""])
def test_a_part_that_does_not_exist_is_wrong_usage(omnizarr, source, part):
    assert "part" in omnizarr("validate", source, "--part", part, expect=2).stderr


def damage(source):
    for number in (3, 20, 41):
        (source / f"maps/{number}.0.0").write_bytes(b"damaged")


def test_the_parts_of_a_validation_add_up(omnizarr, source):
    damage(source)
    command = ("validate", source, "--json")
    alone = json.loads(omnizarr(*command, expect=1).stdout)
    parts = [json.loads(omnizarr(*command, f"--part={k}/3", expect=None).stdout) for k in (1, 2, 3)]
    assert sum(part["chunks_checked"] for part in parts) == alone["chunks_checked"]
    assert max(part["chunks_checked"] for part in parts) < alone["chunks_checked"] / 2
    damaged = [f for part in parts for f in part["findings"] if f["id"] == "damaged-chunk"]
    assert sum(finding["count"] for finding in damaged) == 3
    omnizarr(*command, "--part=1/3", "--fix", expect=2)


@needs_mpi
def test_four_ranks_make_what_one_process_makes(source, whole, tmp_path):
    done = mpi(4, "convert", source, tmp_path / "out", *LAYOUT, "--verify")
    assert files_of(tmp_path / "out") == files_of(whole)
    assert done.stdout + done.stderr == ""
    refusal = mpi(4, "convert", source, tmp_path / "out", expect=2).stderr
    assert refusal.count("ask to overwrite it") == 1


@needs_mpi
def test_the_ranks_give_one_report(omnizarr, source, whole):
    changed = zarr.open(whole)
    changed["maps"][::5, 3, ::20] = 0
    changed["in/sparse"][77, 77, 77] = 1
    command = ("diff", source, whole, "--json")
    assert mpi(3, *command, expect=1).stdout == omnizarr(*command, expect=1).stdout
    damage(source)
    command = ("validate", source)
    assert mpi(3, *command, expect=1).stdout == omnizarr(*command, expect=1).stdout


@needs_mpi
def test_an_error_in_one_rank_ends_all(source, tmp_path):
    (source / "maps/41.0.0").write_bytes(b"damaged")
    done = mpi(4, "convert", source, tmp_path / "out", expect=1)
    assert done.stderr.count("maps/41.0.0") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


@needs_mpi
def test_resume_finishes_after_a_rank_is_killed(omnizarr, tmp_path, monkeypatch):
    values = np.random.default_rng(2).integers(0, 64, (256, 2**15), dtype="uint8")
    zarr.create_array(tmp_path / "source", data=values, chunks=(1, 2**15))
    command = ("convert", tmp_path / "source", tmp_path / "out", "--codec=lzma")
    job = start_mpi(4, *command)
    work = tmp_path / ".omnizarr-work-out/output"
    while len(list(work.glob("c/*/0"))) < 8:
        assert job.poll() is None
        time.sleep(0.002)
    ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
    os.kill(int(ranks[-1]), signal.SIGKILL)
    job.communicate(timeout=60)
    assert job.returncode != 0
    assert not (tmp_path / "out").exists()
    kept = {path.relative_to(work): path.stat().st_ino for path in work.glob("c/*/0")}
    monkeypatch.setenv("OMNIZARR_MPI_PROGRESS", "1")
    shares = re.findall(r"converting \[[# ]*\] +(\d+)%", mpi(3, *command, "--resume").stderr)
    assert shares
    assert shares == sorted(shares, key=int), "there is one bar"
    assert {name: (tmp_path / "out" / name).stat().st_ino for name in kept} == kept
    omnizarr("convert", tmp_path / "source", tmp_path / "whole", "--codec=lzma")
    assert files_of(tmp_path / "out") == files_of(tmp_path / "whole")
