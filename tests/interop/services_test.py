"""The commands on services that depart from S3 and nginx. A proxy makes ours behave as they do."""

import shutil
import threading
import time
from urllib.parse import urlsplit

import h5py
import numpy as np
import pytest
import zarr

from faulty_proxy import Exchange, Reply, proxy_for
from servers import client_environment, nginx, seaweedfs

VALUES = np.random.default_rng(1).integers(1, 1000, (32, 48), dtype="int32")


@pytest.fixture(scope="module")
def s3_port(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("s3")) as port:
        yield port


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    with nginx(tmp_path_factory.mktemp("nginx")) as server:
        yield server


class Client:
    """Runs commands through a proxy. They are unsigned, so that the proxy may change headers."""

    def __init__(self, proxy, omnizarr, folder):
        self.proxy, self.omnizarr, self.folder = proxy, omnizarr, folder

    def run(self, *arguments, expect=0, **variables):
        own = {"AWS_ENDPOINT_URL": self.proxy.url, "AWS_NO_SIGN_REQUEST": "1", **variables}
        self.proxy.log.clear()
        return self.omnizarr(*arguments, expect=expect, env=client_environment(**own))

    def read(self, url, *options):
        self.run("read", url, "-o", self.folder / "out.npy", *options)
        return np.load(self.folder / "out.npy")

    def saved(self, values):
        np.save(self.folder / "in.npy", values)
        return self.folder / "in.npy"


@pytest.fixture
def s3(s3_port, omnizarr, tmp_path):
    with proxy_for(s3_port) as proxy:
        client = Client(proxy, omnizarr, tmp_path)
        client.url = f"s3://writable/{tmp_path.name}"
        yield client


@pytest.fixture
def http(web, omnizarr, tmp_path):
    with proxy_for(web.port) as proxy:
        client = Client(proxy, omnizarr, tmp_path)
        client.root, client.url = web.root / tmp_path.name, f"{proxy.url}/{tmp_path.name}"
        client.root.mkdir()
        yield client


def refusal(status, code):
    return Reply(status, f"<Error><Code>{code}</Code></Error>".encode())


def ceph(exchange):
    if exchange.method != "GET" and exchange.headers.get("if-match", "").startswith('"'):
        return refusal(412, "PreconditionFailed")
    return exchange.forward()


def ignoring_conditions_of(*methods):
    def behaviour(exchange):
        if exchange.method in methods:
            exchange.headers.pop("if-match", None)
            exchange.headers.pop("if-none-match", None)
        return exchange.forward()

    return behaviour


@pytest.mark.parametrize("service", ["ceph", "multipart-ignores"])
def test_a_large_chunk_is_changed_on_a_condition_that_holds(s3, service):
    values = np.ones((33, 2**20), "uint8")
    s3.run("write", s3.saved(values), s3.url, "--chunks=33,1048576", "--codec=none")
    s3.proxy.behaviour = ceph if service == "ceph" else ignoring_conditions_of("POST")
    s3.run("write", s3.saved(np.full((1, 3), 7, "uint8")), s3.url, "--at=2,0")
    changes = [e for e in s3.proxy.log if "/c/0/0" in e.path and e.method != "GET"]
    assert sum(len(e.body) for e in changes) < 1.1 * values.size
    assert [e.method for e in changes if "if-match" in e.headers] == [
        "POST" if service == "ceph" else "PUT"
    ]
    assert s3.read(s3.url, "--slice=2,:5").tolist() == [7, 7, 7, 1, 1]


def test_a_service_without_conditions_needs_a_single_writer(s3):
    s3.proxy.behaviour = ignoring_conditions_of("PUT", "POST", "DELETE")
    create = ("write", s3.saved(VALUES), s3.url, "--chunks=16,48")
    assert "--s3-single-writer" in s3.run(*create, expect=3).stderr
    s3.run(*create, "--s3-single-writer")
    s3.run("write", s3.saved(-VALUES[16:]), s3.url, "--at=16,0")
    patch = ("write", s3.saved(-VALUES[:3]), s3.url, "--at=0,0")
    assert "If-Match" in s3.run(*patch, expect=3).stderr
    assert "If-Match" in s3.run("attrs", s3.url, "--set", "a=1", expect=3).stderr
    s3.run(*patch, OMNIZARR_S3_SINGLE_WRITER="1")
    expected = np.concatenate([-VALUES[:3], VALUES[3:16], -VALUES[16:]])
    np.testing.assert_array_equal(s3.read(s3.url), expected)


def replacing(s3, command, values):
    source = s3.saved(values)
    if command == "convert":
        source = s3.folder / "source"
        zarr.create_array(source, data=values, chunks=(16,), overwrite=True)
    paths = (s3.url, source) if command == "stack" else (source, s3.url)
    return s3.run(command, *paths, "--overwrite", "--http-retries=1", expect=None)


NO_COPY = {
    "denied": refusal(403, "AccessDenied"),
    "unknown": refusal(501, "NotImplemented"),
    "too-large": refusal(400, "EntityTooLarge"),
    "fails-late": refusal(200, "InternalError"),
}


@pytest.mark.parametrize("command", ["write", "stack", "convert"])
@pytest.mark.parametrize("fault", NO_COPY)
def test_a_node_is_replaced_where_the_server_cannot_copy(s3, command, fault):
    s3.run("write", s3.saved(-VALUES), s3.url)
    s3.proxy.behaviour = lambda e: (
        NO_COPY[fault] if "x-amz-copy-source" in e.headers and "/c/" in e.path else e.forward()
    )
    done = replacing(s3, command, VALUES[0])
    assert done.returncode == 0, done.stderr
    s3.run("convert", s3.url, s3.folder / "copy")
    copy = zarr.open(s3.folder / "copy")
    np.testing.assert_array_equal(copy["values"][0] if command == "stack" else copy, VALUES[0])
    listing = f"/writable?list-type=2&prefix={s3.folder.name}/"
    keys = Exchange(0, 0, "GET", listing, {}, b"", s3.proxy.upstream).forward().body
    assert b"zarr.json" in keys
    assert b".omnizarr" not in keys


def test_a_chunk_takes_the_name_of_an_old_folder(s3):
    s3.run("write", s3.saved(VALUES.reshape(2, 16, 48)), s3.url, "--chunks=1,8,48")
    values = np.array([5, 0])
    s3.run("write", s3.saved(values), s3.url, "--chunks=1", "--overwrite")
    np.testing.assert_array_equal(s3.read(s3.url), values)


def test_a_large_object_is_replaced_where_the_server_cannot_copy_parts(s3):
    s3.run("write", s3.saved(VALUES), s3.url)
    s3.proxy.behaviour = lambda e: (
        NO_COPY["unknown"] if "x-amz-copy-source-range" in e.headers else e.forward()
    )
    values = np.random.default_rng(2).integers(0, 256, (33, 2**20), dtype="uint8")
    s3.run("write", s3.saved(values), s3.url, "--chunks=33,1048576", "--codec=none", "--overwrite")
    np.testing.assert_array_equal(s3.read(s3.url), values)


@pytest.mark.parametrize("command", ["write", "stack", "convert"])
def test_the_old_node_stays_if_the_new_one_cannot_be_put_in_place(s3, command):
    s3.run("write", s3.saved(-VALUES), s3.url)
    s3.proxy.behaviour = lambda e: (
        NO_COPY["denied"] if e.method == "PUT" and ".omnizarr-work" not in e.path else e.forward()
    )
    done = replacing(s3, command, VALUES[0])
    assert done.returncode == 3
    assert "left as it was" in done.stderr
    np.testing.assert_array_equal(s3.read(s3.url), -VALUES)


def azure(exchange):
    if exchange.headers.get("range", "").startswith("bytes=-"):
        del exchange.headers["range"]
    reply = exchange.forward()
    reply.headers.pop("accept-ranges", None)
    return reply


@pytest.mark.parametrize("name", ["shards", "a.zip"])
def test_a_server_without_suffix_ranges_is_asked_for_other_ranges(http, name):
    values = np.random.default_rng(3).integers(0, 256, (128, 2**16), dtype="uint8")
    if name == "shards":
        zarr.create_array(http.root / name, data=values, chunks=(1, 2**12), shards=(32, 2**16))
    else:
        with zarr.storage.ZipStore(http.root / name, mode="w") as store:
            zarr.create_array(store, data=values, chunks=(1, 2**16))
    http.proxy.behaviour = azure
    found = http.read(f"{http.url}/{name}", "--slice=::32,5", "--http-requests=1")
    np.testing.assert_array_equal(found, values[::32, 5])
    log = http.proxy.log
    whole = [i for i, e in enumerate(log) if len(e.reply.body) > 2**20]
    assert 0 < len(whole) <= 4
    for i in whole:
        assert all(later.client_port != log[i].client_port for later in log[i + 1 :]), "hung up"
    assert sum(len(e.reply.body) for e in log if e.reply.status == 206) < values.size / 8


@pytest.mark.parametrize("layout", [{"zarr_format": 2, "order": "F"}, {"zarr_format": 3}])
def test_an_uncompressed_chunk_is_read_in_part(web, http, layout):
    values = np.random.default_rng(4).integers(1, 2**16, (24, 256, 256), dtype="uint16")
    zarr.create_array(http.root, data=values, chunks=values.shape, compressors=None, **layout)
    assert http.read(http.url, "--slice=7,8,9") == values[7, 8, 9]
    assert sum(len(e.reply.body) for e in http.proxy.log) < 10_000
    for text in ("3:5", ":,:,200:", "::9,100,3:250:7", ":,17", "1:"):
        expected = eval(f"values[{text}]")
        for url in (http.url, f"{web.url}/no-ranges/{http.root.name}"):
            np.testing.assert_array_equal(http.read(url, f"--slice={text}"), expected)


@pytest.mark.parametrize("name", ["a.h5", "a.zip"])
@pytest.mark.parametrize("other", [refusal(403, "SignatureDoesNotMatch"), Reply(403), Reply(400)])
def test_a_file_at_a_presigned_url_opens(http, name, other):
    with h5py.File(http.root / "a.h5", "w") as file:
        file["in/b.nc"] = VALUES
    with zarr.storage.ZipStore(http.root / "a.zip", mode="w") as store:
        zarr.create_array(store, name="in/b.nc", data=VALUES)
    http.proxy.behaviour = lambda e: (
        e.forward() if urlsplit(e.path).path.endswith(name) and "sig=1" in e.path else other
    )
    url = f"{http.url}/{name}"
    assert "b.nc" in http.run("info", f"{url}?sig=1").stdout
    np.testing.assert_array_equal(http.read(f"{url}/in/b.nc?sig=1"), VALUES)
    http.run("validate", f"{url}?sig=1")
    http.run("convert", f"{url}?sig=1", http.folder / "copy", "--verify")
    assert "no such array" in http.run("read", f"{url}/absent?sig=1", expect=None).stderr
    assert f"{name}: " in http.run("info", f"{url}?sig=2", expect=3).stderr


@pytest.mark.parametrize("limit", [1, 3])
def test_every_command_keeps_to_the_limit_on_requests(s3, limit):
    lock, counts = threading.Lock(), [0]

    def count(exchange):
        with lock:
            counts.append(counts[-1] + 1)
        time.sleep(0.002)
        reply = exchange.forward()
        with lock:
            counts.append(counts[-1] - 1)
        return reply

    s3.proxy.behaviour = count
    one, other = f"{s3.url}/one", f"{s3.url}/other"
    for command in (
        ("write", s3.saved(VALUES), one, "--chunks=4,8", "--shards=16,16"),
        ("read", one, "--slice=::8,::16"),
        ("convert", one, other, "--chunks=16,8", "--verify"),
        ("diff", one, other, "--values-only"),
        ("validate", one),
    ):
        s3.run(*command, f"--http-requests={limit}", OMNIZARR_THREADS="4")
        assert max(counts) <= limit, command


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_stale_consolidated_metadata_gives_only_names(http, zarr_format):
    group = zarr.create_group(http.root, zarr_format=zarr_format)
    for name in ("grown", "retyped", "deleted", "gone/a", "bare/a"):
        group.create_array(name, data=VALUES[:16], chunks=(8, 48), attributes={"n": 1})
    zarr.consolidate_metadata(http.root)
    grown = zarr.open_array(http.root / "grown")
    grown.append(VALUES[16:])
    grown.attrs["n"] = 2
    halves = VALUES / 2
    zarr.create_array(http.root / "retyped", data=halves, zarr_format=zarr_format, overwrite=True)
    for name in ("deleted", "gone"):
        shutil.rmtree(http.root / name)
    (http.root / "bare" / (".zgroup" if zarr_format == 2 else "zarr.json")).unlink()

    for options in ((), ("--verify", "--overwrite")):
        warnings = http.run("convert", http.url, http.folder / "copy", *options).stderr
        assert '"deleted"' in warnings
        assert '"gone"' in warnings
        copy = zarr.open_group(http.folder / "copy")
        assert sorted(copy) == ["bare", "grown", "retyped"]
        np.testing.assert_array_equal(copy["grown"], VALUES)
        np.testing.assert_array_equal(copy["retyped"], halves)
        np.testing.assert_array_equal(copy["bare/a"], VALUES[:16])
        assert copy["grown"].attrs["n"] == 2
    http.run("diff", http.url, http.root)
    assert "stale-consolidated" in http.run("validate", http.url, expect=None).stdout

    for name in ("grown", "retyped", "bare"):
        shutil.rmtree(http.root / name)
    assert "consolidated" in http.run("convert", http.url, http.folder / "none", expect=3).stderr
