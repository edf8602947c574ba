"""Data sets as a whole: the files beside their arrays, and members that no listing shows."""

import json
import os
import random
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
import zarr

from faulty_proxy import Reply, proxy_for
from servers import client_environment, nginx

VALUES = np.arange(1, 25, dtype="uint16").reshape(4, 6)
DOCUMENTS = ("zarr.json", ".zarray", ".zgroup", ".zattrs")
RANDOM = random.Random(18)
SIDECARS = {
    "README.md": b"# Mouse 7\n",
    "empty": b"",
    "OME/METADATA.ome.xml": b'<?xml version="1.0"?><OME/>',
    "points/points.parquet/part.0.parquet": RANDOM.randbytes(300_000),
    "points/points.parquet/part.1.parquet": RANDOM.randbytes(3 << 20),
    "meshes/info": b"{}",
    "meshes/17": b"named as a chunk is",
    "image/provenance.json": b"[]",
    "image/logs/2024/run.log": b"done",
}
LITTER = (".DS_Store", "points/points.parquet/._part.0.parquet", "image/Thumbs.db", "README.md~")
formats = pytest.mark.parametrize("zarr_format", [2, 3])


def put_files(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def files_in(root, names):
    return {name: (root / name).read_bytes() for name in names if (root / name).is_file()}


def make_data_set(root, zarr_format=3):
    group = zarr.create_group(root, zarr_format=zarr_format)
    group.create_array("image", data=VALUES, chunks=(2, 3))
    group.create_group("points", attributes={"encoding-type": "ngff:points"})
    put_files(root, SIDECARS)
    return root


def nodes_in(root):
    return sorted(name for name, _ in zarr.open_group(root, mode="r").members(max_depth=None))


def nodes_in_info(node, above=""):
    names = []
    for child in node.get("children", []):
        names += [above + child["name"], *nodes_in_info(child, above + child["name"] + "/")]
    return sorted(names)


def places_of(report, finding):
    findings = [one for one in json.loads(report)["findings"] if one["id"] == finding]
    return sorted(place["key"] for one in findings for place in one["places"])


@pytest.fixture
def run(omnizarr):
    return lambda *arguments, **more: omnizarr(*arguments, env=client_environment(), **more)


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    with nginx(tmp_path_factory.mktemp("nginx")) as server:
        yield server


@pytest.fixture
def served(web, tmp_path):
    """A path that does not exist yet, and its URL."""
    return web.root / f"{tmp_path.name}.zarr", f"{web.url}/{tmp_path.name}.zarr"


@formats
def test_sidecars_are_copied_and_litter_is_not(run, tmp_path, zarr_format):
    source, out = make_data_set(tmp_path / "in.zarr", zarr_format), tmp_path / "out.zarr"
    clean = run("convert", source, out, "--format", 5 - zarr_format, "--verify", "--memory=1MiB")
    assert clean.stderr == run("info", source, "--json").stderr == ""
    assert files_in(out, SIDECARS) == SIDECARS
    np.testing.assert_array_equal(zarr.open_array(out / "image"), VALUES)

    unwanted = dict.fromkeys([*LITTER, ".git/HEAD", "lost/0.0"], b"x")
    put_files(source, unwanted)
    (source / "annexed.csv").symlink_to("nowhere")
    warnings = run("convert", source, out, "--overwrite", "--chunks=1,1").stderr
    assert all(f'left out "{name}"' in warnings for name in (".git", "lost", "annexed.csv"))
    assert files_in(out, [*SIDECARS, *unwanted]) == SIDECARS
    run("diff", source, out)

    report = run("validate", source, "--fix", "--json", expect=1).stdout
    assert places_of(report, "stray-file") == sorted(
        f"{source}/{name}" for name in (*LITTER, "annexed.csv")
    )
    assert places_of(report, "missing-metadata") == [f"{source}/lost"]
    assert files_in(source, [*SIDECARS, *unwanted]) == SIDECARS | unwanted


@pytest.mark.parametrize("name", ["a.zip", "a.ozx", "A.OZX"])
def test_sidecars_go_into_and_out_of_a_zip_file(run, tmp_path, name):
    source, archive = make_data_set(tmp_path / "in.zarr"), tmp_path / name
    run("convert", source, archive, "--verify")
    with zipfile.ZipFile(archive) as packed:
        assert {name: packed.read(name) for name in SIDECARS} == SIDECARS
    run("diff", source, archive)
    run("convert", archive, tmp_path / "out.zarr", "--verify")
    assert files_in(tmp_path / "out.zarr", SIDECARS) == SIDECARS


def test_parts_share_the_sidecars_and_notice_a_change(run, tmp_path):
    source, out = make_data_set(tmp_path / "in.zarr"), tmp_path / "out.zarr"
    tables = {f"tables/t{number}.csv": RANDOM.randbytes(number) for number in range(200)}
    put_files(source, tables)
    work = tmp_path / ".omnizarr-work-out.zarr"
    counts = []
    for part in (1, 2, 3):
        run("convert", source, out, f"--part={part}/3")
        counts.append(len(list(work.rglob("*.csv"))))
    assert counts[0] < counts[1] < counts[2] == len(tables)

    kept, removed = (next(work.rglob(name)) for name in ("t5.csv", "t6.csv"))
    inode = kept.stat().st_ino
    removed.unlink()
    for part in (1, 2, 3):
        run("convert", source, out, f"--part={part}/3", "--resume")
    assert (kept.stat().st_ino, removed.read_bytes()) == (inode, tables["tables/t6.csv"])

    before = (source / "README.md").stat()
    os.utime(source / "README.md", (0, 0))
    assert "has changed since" in run("convert", source, out, "--finish", expect=2).stderr
    os.utime(source / "README.md", ns=(before.st_atime_ns, before.st_mtime_ns))

    kept.write_bytes(b"wrong")
    assert (
        "t5.csv: the copy differs"
        in run("convert", source, out, "--finish", "--verify", expect=1).stderr
    )
    kept.write_bytes(tables["tables/t5.csv"])
    run("convert", source, out, "--finish", "--verify")
    assert files_in(out, [*SIDECARS, *tables]) == SIDECARS | tables


def test_a_large_sidecar_is_not_held_in_memory(omnizarr, tmp_path):
    source = make_data_set(tmp_path / "in.zarr")
    with (source / "table.parquet").open("wb") as file:
        file.truncate(256 << 20)

    def peak_mebibytes(*arguments):
        with subprocess.Popen([omnizarr.path, *arguments]) as process:
            peak = 0
            # A child's ru_maxrss starts at that of this process, so its own peak is polled.
            while process.poll() is None:
                with Path(f"/proc/{process.pid}/status").open() as status:
                    peak = max([peak, *(int(x.split()[1]) for x in status if "VmHWM" in x)])
        assert process.returncode == 0
        return peak / 1024

    assert peak_mebibytes("convert", source, tmp_path / "out", "--verify", "--memory=8MiB") < 160
    assert (tmp_path / "out/table.parquet").stat().st_size == 256 << 20


def test_a_sidecar_that_links_into_the_destination_is_safe(run, tmp_path):
    source, out = make_data_set(tmp_path / "in.zarr"), make_data_set(tmp_path / "out.zarr")
    (source / "linked.md").symlink_to(out / "README.md")
    assert "overlaps the source" in run("convert", source, out, "--overwrite", expect=2).stderr


@pytest.mark.parametrize(
    ("option", "starts"),
    [
        ("--include=points", ("points/",)),
        ("--include=*.xml", ("OME/",)),
        ("--include=image", ("image/",)),
        ("--exclude=[iOmp]*", ("README", "empty")),
    ],
)
def test_patterns_choose_sidecars_too(run, tmp_path, option, starts):
    run("convert", make_data_set(tmp_path / "in.zarr"), tmp_path / "out", option)
    expected = {name: content for name, content in SIDECARS.items() if name.startswith(starts)}
    assert files_in(tmp_path / "out", SIDECARS) == expected


def test_a_join_keeps_the_first_source_s_sidecars(run, tmp_path):
    sources, out = [tmp_path / f"{month}.zarr" for month in range(7)], tmp_path / "out"
    for month, source in enumerate(sources):
        group = zarr.create_group(source)
        group.create_array("v", data=VALUES + 100 * month, dimension_names=["time", "x"])
        put_files(source, {"notes.txt": b"%d" % month, "v/notes.txt": b"%d" % month})
    zarr.consolidate_metadata(sources[1])
    (sources[1] / "v/zarr.json").unlink()
    warnings = run("convert", *sources[:-1], out, "--concat=time").stderr
    assert "the first source's own files" in warnings
    assert "no metadata of its own" in warnings
    warnings = run("convert", sources[-1], out, "--append=time", "--consolidate").stderr
    assert "the destination's own files" in warnings
    assert (out / "notes.txt").read_text() == (out / "v/notes.txt").read_text() == "0"
    expected = np.concatenate([VALUES + 100 * month for month in range(7)])
    np.testing.assert_array_equal(zarr.open_consolidated(out)["v"], expected)


def test_diff_compares_sidecars(run, tmp_path):
    a, b = make_data_set(tmp_path / "a.zarr"), make_data_set(tmp_path / "b.zarr")
    large = "points/points.parquet/part.1.parquet"
    changed = bytearray(SIDECARS[large])
    offset = RANDOM.randrange(1 << 20, len(changed))
    changed[offset] ^= 1
    put_files(b, {large: changed, "README.md": b"#", "new.txt": b"new"})
    (b / "empty").unlink()
    found = json.loads(run("diff", a, b, "--json", expect=1).stdout)["metadata"]
    where = {"size": len(changed), "offset": offset}
    assert {one["path"]: (one["member"], one.get("a"), one.get("b")) for one in found} == {
        "README.md": ("file", {"size": 10}, {"size": 1}),
        "empty": ("file", {"size": 0}, None),
        "new.txt": ("file", None, {"size": 3}),
        large: ("file", where | {"byte": changed[offset] ^ 1}, where | {"byte": changed[offset]}),
    }
    run("diff", a, b, "--values-only")


def test_sidecars_stay_in_place(run, tmp_path):
    group = zarr.create_group(tmp_path, zarr_format=2)
    group.create_array("image", data=VALUES, compressors=None)
    put_files(tmp_path, SIDECARS)
    run("convert", tmp_path, "--in-place", "--consolidate", "--verify")
    assert files_in(tmp_path, SIDECARS) == SIDECARS
    assert list(zarr.open_consolidated(tmp_path, zarr_format=3)) == ["image"]


def test_spatialdata_s_consolidated_metadata_is_rebuilt(run, tmp_path):
    source = make_data_set(tmp_path / "in.zarr", 2)
    zarr.consolidate_metadata(source)
    (source / ".zmetadata").rename(source / "zmetadata")
    run("convert", source, tmp_path / "out", "--chunks=1,2")
    copies = json.loads((tmp_path / "out/zmetadata").read_text())["metadata"]
    assert copies["image/.zarray"]["chunks"] == [1, 2]
    run("diff", source, tmp_path / "out")


@formats
def test_consolidate_on_request(run, tmp_path, zarr_format):
    source, out = make_data_set(tmp_path / "in.zarr"), tmp_path / "out.zarr"
    run("convert", source, out, "--consolidate", "--format", zarr_format)
    assert sorted(zarr.open_consolidated(out).metadata.consolidated_metadata.metadata) == [
        "image",
        "points",
    ]
    refusal = run("convert", source / "image", tmp_path / "array", "--consolidate", expect=2)
    assert "only a group" in refusal.stderr


@formats
def test_nodes_that_only_consolidated_metadata_knows(run, served, tmp_path, zarr_format):
    root, url = served
    group = zarr.create_group(root, zarr_format=zarr_format)
    group.create_group("sub", attributes={"n": 1})
    group.create_array("sub/v", data=VALUES, chunks=(2, 3), attributes={"n": 2}, compressors=None)
    group.create_array("sub/crs", shape=(), dtype="int8", attributes={"n": 3}, compressors=None)
    for name in ("kept", "deleted"):
        group.create_array(name, data=VALUES, compressors=None)
    zarr.consolidate_metadata(root)
    shutil.rmtree(root / "deleted")
    for document in DOCUMENTS:
        for path in (root / "sub").rglob(document):
            path.unlink()
    (root / "sub/crs").rmdir()

    def check(out, warnings):
        assert 'left out "deleted"' in warnings
        assert "no metadata of its own" in warnings
        assert nodes_in(out) == ["kept", "sub", "sub/crs", "sub/v"]
        copy = zarr.open_group(out, use_consolidated=False)
        assert [copy[name].attrs["n"] for name in ("sub", "sub/v", "sub/crs")] == [1, 2, 3]
        np.testing.assert_array_equal(copy["sub/v"], VALUES)

    for source in (root, url):
        out = tmp_path / "out"
        check(out, run("convert", source, out, "--verify", "--overwrite").stderr)
        run("diff", source, out)
    if zarr_format == 2:
        check(root, run("convert", root, "--in-place").stderr)


@pytest.mark.parametrize(
    ("zarr_format", "name"),
    [(2, ".zmetadata"), (2, ".zattrs"), (2, ".zarray"), (2, "zarr.json"), (3, ".zgroup")],
)
def test_a_folder_with_the_name_of_a_document(run, tmp_path, zarr_format, name):
    source = tmp_path / "in.zarr"
    group = zarr.create_group(source, zarr_format=zarr_format)
    group.create_array("v", data=VALUES, compressors=None)
    (source / name).unlink(missing_ok=True)
    shutil.copytree(source / "v", source / name)
    assert nodes_in_info(json.loads(run("info", source, "--json").stdout)) == ["v"]
    assert f'left out "{name}"' in run("convert", source, tmp_path / "out", "--verify").stderr
    np.testing.assert_array_equal(zarr.open_array(tmp_path / "out/v"), VALUES)
    assert places_of(run("validate", source, "--json").stdout, "stray-file") == [f"{source}/{name}"]
    if name == ".zmetadata":
        assert "rename it" in run("consolidate", source, expect=2).stderr
    if zarr_format == 2:
        run("convert", source, "--in-place", expect=2 if name == "zarr.json" else 0)
        assert (source / name / "0.0").exists()


def check_served(run, root, url, out, caveat):
    """Requires every command to find at `url` the nodes that `root` has, and to give `caveat`."""
    expected = nodes_in(root)
    described = run("info", url, "--json")
    assert nodes_in_info(json.loads(described.stdout)) == expected
    converted = run("convert", url, out, "--verify")
    assert nodes_in(out) == expected
    run("diff", root, out)
    compared = run("diff", url, root)
    reports = [run("validate", place, "--json").stdout for place in (url, root)]
    assert json.loads(reports[0])["chunks_checked"] == json.loads(reports[1])["chunks_checked"] > 0
    for text in (described.stderr, converted.stderr, compared.stderr, reports[0]):
        assert caveat in text


@formats
def test_members_in_the_consolidated_metadata_above(run, served, tmp_path, zarr_format):
    root, url = served
    group = zarr.create_group(root, zarr_format=zarr_format)
    for name in ("a/b/v", "a/b/deep/w", "a/other"):
        group.create_array(name, data=VALUES)
    zarr.consolidate_metadata(root)
    caveat = f"the consolidated metadata of {url},"
    check_served(run, root / "a/b", f"{url}/a/b", tmp_path / "out", caveat)

    zarr.open_array(root / "a/b/v").append(VALUES)
    assert "stale-consolidated" in run("validate", f"{url}/a/b", expect=1).stdout
    assert "[8, 6]" in run("info", f"{url}/a/b").stdout
    assert "may be stale" in run("info", url).stderr
    assert "[8, 6]" in run("info", url, "--no-consolidated").stdout


class OmeWriter:
    """Writes version 0.4 in Zarr v2, and version 0.5 in Zarr v3."""

    def __init__(self, root, zarr_format):
        self.root, self.zarr_format = root, zarr_format

    def group(self, path, attributes):
        if self.zarr_format == 3:
            attributes = {"ome": {"version": "0.5", **attributes}}
        return zarr.create_group(
            self.root, path=path, zarr_format=self.zarr_format, attributes=attributes
        )

    def image(self, path, labels=()):
        levels = ["0", "scale1/image"]
        datasets = [{"path": level} for level in levels]
        group = self.group(path, {"multiscales": [{"datasets": datasets}]})
        for level in levels:
            group.create_array(level, data=VALUES)
        if labels:
            self.group(f"{path}/labels", {"labels": labels})
        for label in labels:
            self.image(f"{path}/labels/{label}")

    def labelled_image(self):
        self.image("", ["cells", "original/0"])

    def plate(self):
        wells = ["A/1", "A/2", "B/1"]
        plate = {"wells": [{"path": well} for well in wells]}
        self.group("", {"plate": plate, "bioformats2raw.layout": 3})
        for well in wells:
            self.group(well, {"well": {"images": [{"path": "0"}]}})
            self.image(f"{well}/0", ["cells"] if well == "B/1" else ())

    def numbered_series(self, series=("0", "1", "2")):
        self.group("", {"bioformats2raw.layout": 3})
        put_files(self.root, {"OME/METADATA.ome.xml": SIDECARS["OME/METADATA.ome.xml"]})
        for name in series:
            self.image(name)

    def named_series(self):
        self.numbered_series(["left", "right"])
        self.group("OME", {"series": ["left", "right"]})


@formats
@pytest.mark.parametrize("kind", ["labelled_image", "plate", "numbered_series", "named_series"])
def test_members_in_ome_attributes(run, served, tmp_path, zarr_format, kind):
    root, url = served
    getattr(OmeWriter(root, zarr_format), kind)()
    check_served(run, root, url, tmp_path / "out", "OME-Zarr attributes lead to")


def test_ome_attributes_that_mislead(run, web, served, tmp_path):
    root, url = served
    zarr.create_array(web.root / "neighbour", data=VALUES, overwrite=True)
    datasets = [{"path": "./0"}, {"path": "gone"}, {"path": "../neighbour"}, {"path": 7}, None]
    attributes = {"multiscales": [{"datasets": datasets}, 3], "plate": [], "labels": "x"}
    zarr.create_group(root, attributes=attributes).create_array("0", data=VALUES)
    assert 'left out "gone"' in run("convert", url, tmp_path / "out").stderr
    assert nodes_in(tmp_path / "out") == ["0"]
    assert f"{url}/gone" in places_of(run("validate", url, "--json").stdout, "unchecked")

    with proxy_for(web.port) as proxy:
        proxy.behaviour = lambda e: Reply(500) if "/labels/" in e.path else e.forward()
        failing = f"{proxy.url}/{root.name}"
        done = run("convert", failing, tmp_path / "none", "--http-retries=0", expect=3)
    assert "labels" in done.stderr


def test_spatialdata_s_tables_are_found_without_a_listing(run, served, tmp_path):
    root, url = served
    make_data_set(root)
    zarr.create_group(root, path="cells", attributes={"encoding-type": "ngff:shapes"})
    tables = {name: SIDECARS[name] for name in SIDECARS if "parquet" in name}
    tables["cells/shapes.parquet"] = b"PAR1"
    put_files(root, tables)
    zarr.consolidate_metadata(root)
    done = run("convert", url, tmp_path / "out", "--verify", "--memory=1MiB")
    assert "any other member or file is not found" in done.stderr
    assert files_in(tmp_path / "out", SIDECARS | tables) == tables
    run("diff", url, root)


def test_an_ozx_file_at_a_url(run, web, tmp_path):
    run("convert", make_data_set(tmp_path / "in.zarr"), web.root / "a.ozx")
    assert json.loads(run("read", f"{web.url}/a.ozx/image").stdout) == VALUES.tolist()
    run("diff", f"{web.url}/a.ozx", tmp_path / "in.zarr")
