"""Reading what zarr-python wrote from nginx, and from servers that misbehave."""

import dataclasses
import json
import os
import shutil
import subprocess
import threading
import time

import h5py
import numpy as np
import pytest
import zarr

from faulty_proxy import Reply, proxy_for
from folders import BIN
from servers import LOOPBACK, client_environment, nginx

VALUES = np.random.default_rng(1).integers(1, 1000, (64, 96), dtype="int32")
VALUES[:16, :16] = 0  # An absent chunk.
LAYOUTS = {
    "v2": {"zarr_format": 2, "chunks": (16, 16)},
    "v3": {"chunks": (16, 16)},
    "sharded": {"chunks": (8, 8), "shards": (32, 48)},
}


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    with nginx(tmp_path_factory.mktemp("nginx")) as server:
        for name, layout in LAYOUTS.items():
            zarr.create_array(server.root / name, data=VALUES, fill_value=0, **layout)
        for zarr_format in (2, 3):
            group = zarr.create_group(server.root / f"plain{zarr_format}", zarr_format=zarr_format)
            for number in range(12):
                group.create_array(f"in/a{number}", data=VALUES[20], attributes={"n": number})
            copy = shutil.copytree(group.store.root, server.root / f"consolidated{zarr_format}")
            zarr.consolidate_metadata(copy)
        yield server


@pytest.fixture
def proxy(web):
    with proxy_for(web.port) as server:
        yield server


@pytest.fixture
def run(omnizarr):
    return lambda *arguments, **more: omnizarr(*arguments, env=client_environment(), **more)


@pytest.fixture
def fetch(run, tmp_path):
    def values(url, *options):
        run("read", url, "-o", tmp_path / "out.npy", *options)
        return np.load(tmp_path / "out.npy")

    return values


def is_chunk(exchange):
    return "/c/" in exchange.path


def test_the_contract_of_stores(web):
    variables = client_environment(OMNIZARR_TEST_WEB_ROOT=str(web.root), OMNIZARR_TEST_WEB=web.url)
    subprocess.run([BIN / "zarr_tests", "-ts=store contract"], env=variables, check=True)
    assert list(web.root.glob("omnizarr-test-*"))


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("server", ["", "/no-ranges", "/gzip", "/moved"])
def test_values_are_right_whatever_the_server_does(web, fetch, server, name):
    url = f"{web.url}{server}/{name}"
    np.testing.assert_array_equal(fetch(url), VALUES)
    np.testing.assert_array_equal(fetch(url, "--slice=9:50:3,40:60"), VALUES[9:50:3, 40:60])


def test_a_slice_of_a_large_shard_takes_three_small_requests(web, proxy, fetch):
    values = np.random.default_rng(2).integers(0, 2**16, (4096, 4096), dtype="uint16")
    zarr.create_array(web.root / "large", data=values, chunks=(128, 128), shards=values.shape)
    assert (web.root / "large/c/0/0").stat().st_size >= 32 << 20
    found = fetch(f"{proxy.url}/large", "--slice=1000:1008,2000:2008")
    np.testing.assert_array_equal(found, values[1000:1008, 2000:2008])
    assert [e.method for e in proxy.log] == ["GET"] * 3
    assert proxy.log[1].headers["range"].startswith("bytes=-")
    assert sum(len(e.reply.body) for e in proxy.log) <= 100_000
    assert len({e.client_port for e in proxy.log}) == 1

    proxy.log.clear()
    found = fetch(f"{proxy.url}/large", "--slice=:512,:512")
    np.testing.assert_array_equal(found, values[:512, :512])
    assert len(proxy.log) <= 4, "the ranges of 16 inner chunks are merged"


def test_requests_are_in_flight_together_up_to_the_limit(proxy, fetch):
    together = threading.Barrier(8, timeout=30)

    def wait_for_others(exchange):
        if is_chunk(exchange):
            together.wait()
        return exchange.forward()

    proxy.behaviour = wait_for_others
    found = fetch(f"{proxy.url}/v3", "--slice=:32,:64", "--http-requests=8", "--http-retries=0")
    np.testing.assert_array_equal(found, VALUES[:32, :64])
    proxy.behaviour = lambda exchange: exchange.forward()
    proxy.log.clear()
    fetch(f"{proxy.url}/v3", "--http-requests=8")
    assert len({e.client_port for e in proxy.log}) <= 8


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_consolidated_metadata_spares_a_request_per_node(proxy, run, zarr_format):
    tree = run("info", f"{proxy.url}/consolidated{zarr_format}").stdout
    assert all(f"a{number} " in tree for number in range(12))
    assert len(proxy.log) <= 5


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_commands_do_what_they_can_without_a_listing(web, run, tmp_path, zarr_format):
    plain, consolidated = (f"{web.url}/{kind}{zarr_format}" for kind in ("plain", "consolidated"))
    assert "cannot list" in run("info", plain).stderr
    assert "cannot list" in run("info", f"{plain}/in/a3").stderr
    assert "cannot list" in run("validate", plain).stdout
    assert json.loads(run("attrs", f"{plain}/in/a3").stdout) == {"n": 3}
    assert json.loads(run("validate", consolidated, "--json").stdout)["chunks_checked"] == 12
    assert "members are unknown" in run("convert", plain, tmp_path / "copy", expect=1).stderr
    assert "members are unknown" in run("diff", plain, consolidated, expect=3).stderr
    run("convert", consolidated, tmp_path / "copy", "--format=3", "--verify")
    np.testing.assert_array_equal(zarr.open(tmp_path / "copy")["in/a11"], VALUES[20])
    run("diff", consolidated, tmp_path / "copy")


def test_nothing_is_written(web, run, tmp_path):
    np.save(tmp_path / "in.npy", VALUES)
    for command in (
        ("write", tmp_path / "in.npy", f"{web.url}/new"),
        ("convert", web.root / "v2", f"{web.url}/new"),
        ("attrs", f"{web.url}/v3", "--set", "a=1"),
    ):
        assert "cannot be written" in run(*command, expect=1).stderr


def test_zip_and_hdf5_files_are_read_in_place(web, proxy, fetch):
    values = np.random.default_rng(3).integers(0, 256, (64, 2**16), dtype="uint8")
    with zarr.storage.ZipStore(web.root / "a.zip", mode="w") as store:
        zarr.create_array(store, name="a", data=values, chunks=(1, 2**16))
    with h5py.File(web.root / "a.h5", "w") as file:
        file.create_dataset("a", data=values, chunks=(1, 2**16), compression="gzip")
    for name in ("a.zip", "a.h5"):
        proxy.log.clear()
        np.testing.assert_array_equal(fetch(f"{proxy.url}/{name}/a", "--slice=40"), values[40])
        assert sum(len(e.reply.body) for e in proxy.log) < values.size / 8


@pytest.mark.parametrize("server", ["", "/no-ranges", "/gzip", "/moved"])
def test_requests_share_connections_where_http2_is_offered(web, fetch, server):
    for name in LAYOUTS:
        web.http2_log.write_text("")
        url = f"https://{LOOPBACK}:{web.http2_port}{server}/{name}"
        np.testing.assert_array_equal(fetch(url, "--ca-file", web.certificate), VALUES)
        requests = [line.split() for line in web.http2_log.read_text().splitlines()]
        assert {protocol for protocol, _ in requests} == {"HTTP/2.0"}
        assert len({connection for _, connection in requests}) <= len(requests) / 2


def test_tls_is_verified(web, run, fetch):
    url = f"https://{LOOPBACK}:{web.tls_port}/sharded"
    assert "certificate is not trusted" in run("read", url, expect=3).stderr
    np.testing.assert_array_equal(fetch(url, "--ca-file", web.certificate), VALUES)
    other_name = url.replace(LOOPBACK, "localhost")
    assert "certificate" in run("read", other_name, "--ca-file", web.certificate, expect=3).stderr


@pytest.mark.parametrize("name", ["v2", "v3"])
def test_only_404_means_absent(web, run, fetch, name):
    url = f"{web.url}/hiding/{name}"
    np.testing.assert_array_equal(fetch(url, "--slice=16:"), VALUES[16:])
    refusal = run("read", url, expect=3).stderr
    assert "s3:ListBucket" in refusal
    assert "--forbidden-as-absent" in refusal
    np.testing.assert_array_equal(fetch(url, "--forbidden-as-absent"), VALUES)


def cut_off(exchange):
    return dataclasses.replace(exchange.forward(), is_cut_off=True)


PASSING = {
    "429": lambda _: Reply(429),
    "500": lambda _: Reply(500),
    "503": lambda _: Reply(503),
    "hang-up": lambda _: None,
    "cut-off": cut_off,
}
PAGE = Reply(200, b"<!DOCTYPE html><p>Please log in", {"content-type": "text/html"})
LASTING = {"401": lambda _: Reply(401), "204": lambda _: Reply(204), "page": lambda _: PAGE}


@pytest.mark.parametrize("fault", PASSING)
def test_a_fault_that_passes_is_retried(proxy, fetch, fault):
    proxy.behaviour = lambda e: PASSING[fault](e) if e.number % 4 == 0 else e.forward()
    np.testing.assert_array_equal(fetch(f"{proxy.url}/sharded", "--slice=3:"), VALUES[3:])


@pytest.mark.parametrize("fault", [*PASSING, *LASTING])
def test_a_fault_that_lasts_is_an_error(proxy, run, tmp_path, fault):
    spoil = {**PASSING, **LASTING}[fault]
    proxy.behaviour = lambda e: spoil(e) if is_chunk(e) else e.forward()
    out = tmp_path / "out.npy"
    done = run(
        "read", f"{proxy.url}/v3", "--slice=20,20", "--http-retries=2", "-o", out, expect=None
    )
    assert done.returncode == (1 if fault == "page" else 3)
    assert "/v3/c/1/1: " in done.stderr
    assert not out.exists()
    # libcurl itself repeats a request once, if a connection that it reused turns out closed.
    assert sum(map(is_chunk, proxy.log)) in ((3, 4) if fault in PASSING else (1,))


def test_a_silent_server_times_out(proxy, run):
    ended = threading.Event()
    proxy.behaviour = lambda _: ended.wait(60) and None
    done = run("read", f"{proxy.url}/v3", "--http-timeout=1", "--http-retries=0", expect=3)
    ended.set()
    assert "timed out" in done.stderr


@pytest.mark.parametrize("heeds_if_match", [True, False])
def test_a_shard_that_changes_after_its_index_is_read_again(web, proxy, fetch, heeds_if_match):
    path = web.root / f"changing-{heeds_if_match}"
    array = zarr.create_array(path, data=VALUES, **LAYOUTS["sharded"])

    def change_once(exchange):
        if exchange.number == 2:
            array[:32, :48] = VALUES[:32, :48] // 7 + 1
            os.utime(path / "c/0/0", (0, time.time() + 5))
        if not heeds_if_match:
            exchange.headers.pop("if-match", None)
        return exchange.forward()

    proxy.behaviour = change_once
    found = fetch(f"{proxy.url}/{path.name}", "--slice=16:24,16:24")
    np.testing.assert_array_equal(found, VALUES[16:24, 16:24] // 7 + 1)


def test_a_password_and_a_query_are_sent_but_never_shown(proxy, run, tmp_path):
    base = proxy.url.replace("://", "://user:hush1@")
    for command in (
        ("info", f"{base}/v3?sig=hush2", "--json"),
        ("info", f"{base}/plain2?sig=hush2"),
        ("validate", f"{base}/v2?sig=hush2"),
        ("convert", f"{base}/consolidated2?sig=hush2", tmp_path / "copy", "--dry-run"),
        ("convert", f"{base}/v2?sig=hush2", f"{base}/v2/below?sig=hush2"),
        ("diff", f"{base}/v2?sig=hush2", f"{base}/absent?sig=hush2"),
        ("advise", f"{base}/v2?sig=hush2"),
        ("attrs", f"{base}/v2?sig=hush2", "--get", "absent"),
        ("consolidate", f"{base}/plain2?sig=hush2"),
        ("read", f"{base}/hiding/v3?sig=hush2"),
    ):
        done = run(*command, expect=None)
        assert "hush" not in done.stdout + done.stderr, command
    assert all(e.path.endswith("?sig=hush2") and "authorization" in e.headers for e in proxy.log)
