"""Dask, with threads and on a cluster of processes."""

import os

import dask.array as da
import numpy as np
import psutil
import pytest
from dask.base import tokenize
from distributed import Client, LocalCluster

import omnizarr

VALUES = np.arange(64 * 64, dtype="f8").reshape(64, 64)


@pytest.fixture
def arrays(tmp_path):
    """Many tasks write to each chunk of the target, which has one shard."""
    source = omnizarr.create_array(tmp_path / "a", data=VALUES, chunks=2)
    return source, omnizarr.create_array(tmp_path / "b", (64, 64), "f8", chunks=16, shards=64)


def double(source, target):
    da.store(2 * da.from_array(source, chunks=(10, 22)), target, lock=False)
    np.testing.assert_array_equal(target[:], 2 * VALUES)


def listeners():
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return [c for process in processes for c in process.net_connections() if c.status == "LISTEN"]


def test_threads(arrays):
    double(*arrays)


def test_the_token_is_stable(arrays, python):
    source, target = arrays
    script = "import omnizarr, dask.base; print(dask.base.tokenize(omnizarr.open('a', 'r+')))"
    before = tokenize(source)
    assert python(script).strip() == before != tokenize(target)
    source.append(VALUES)
    assert tokenize(source) != before


def test_a_cluster_of_processes_starts_no_further_threads(arrays, tmp_path):
    def foreign_threads():
        import threading

        return len(os.listdir("/proc/self/task")) - threading.active_count()  # noqa: PTH208

    def sum_through_zarr_python(path):
        import zarr

        with zarr.config.set({"codec_pipeline.path": "omnizarr.pipeline.CodecPipeline"}):
            return zarr.open_array(path)[:].sum()

    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
        "worker_dashboard_address": "127.0.0.1:0",
        "local_directory": tmp_path,
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        assert {listener.laddr.ip for listener in listeners()} == {"127.0.0.1"}
        client.run(exec, "import dask.array")
        before = client.run(foreign_threads)
        double(*arrays)
        assert client.submit(sum_through_zarr_python, arrays[0].path).result() == VALUES.sum()
        assert client.run(foreign_threads) == before
