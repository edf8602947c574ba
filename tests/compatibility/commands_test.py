"""What scripts depend on: commands, flags, exit codes, JSON, ids and the driver protocol."""

import json
import re
import shlex
import shutil
import subprocess

import numpy as np
import pytest

from folders import BIN, ROOT
from pins import check_pins

PROGRAMS = ("omnizarr", "omnizarr-mpi", "omnizarr-tiledb")


def help_section(command, title):
    """The left column of a section of --help."""
    text = subprocess.run([*command, "--help"], capture_output=True, text=True, check=True).stdout
    section = re.search(rf"^{title}:\n((?: .*\n)*)", text, re.MULTILINE)
    rows = (
        re.findall(r"^  (\S+)( [A-Z]{3,}\b)?( \.\.\.)?( REQUIRED)?", section[1], re.M)
        if section
        else []
    )
    return [(name, "".join(rest)) for name, *rest in rows]


def usage(program, *words):
    command, shown = [BIN / program, *words], " ".join([program, *words])
    positionals = help_section(command, "Positionals")
    yield f"{shown}: needs {sum('REQUIRED' in takes for _, takes in positionals)}"
    for place, (_, takes) in enumerate(positionals, 1):
        yield f"{shown}: argument {place}{takes.replace(' REQUIRED', '')}"
    for names, takes in help_section(command, "Options") + help_section(command, "Options .*URLs"):
        yield from (f"{shown}: {name}{takes}" for name in names.split(",") if "help" not in names)
    for name, _ in help_section(command, "Subcommands"):
        yield from usage(program, *words, name)


def test_the_commands_and_flags_are_the_released_ones():
    built = [program for program in PROGRAMS if (BIN / program).exists()]
    found = [line for program in built for line in usage(program)]
    check_pins("commands", found, lambda line: re.split("[ :]", line)[0] in built)


@pytest.fixture
def work(omnizarr, tmp_path):
    """Runs a command in a folder with two arrays that differ, and some that have faults."""

    def run(command, expect=0, **options):
        return omnizarr(*shlex.split(command), expect=expect, cwd=tmp_path, **options).stdout

    np.save(tmp_path / "a.npy", np.arange(16.0).reshape(4, 4))
    np.save(tmp_path / "b.npy", np.ones((4, 4)))
    run("write a.npy a.zarr/x --chunks 2,2 --shards 4,4 --dimension-names y,x")
    run("write b.npy b.zarr/x --chunks 4,1 --fill-value 2")
    run("write a.npy damaged.zarr --chunks 2,2 --shards 4,4")
    with (tmp_path / "damaged.zarr/c/0/0").open("r+b") as shard:
        shard.write(b"junk")
    run("write a.npy unknown.zarr")
    document = tmp_path / "unknown.zarr/zarr.json"
    document.write_text(document.read_text().replace('"zstd"', '"no-such-codec"'))
    shutil.copytree(ROOT / "fixtures/z5py-2.0.9/v2-blosc.zarr", tmp_path / "quirky.zarr")
    return run


EXIT_CODES = {
    "--version": 0,
    "info unknown.zarr": 0,
    "read quirky.zarr/data": 0,
    "validate a.zarr": 0,
    "diff a.zarr a.zarr": 0,
    "a.zarr x": 0,
    "--array_path=a.zarr/x": 0,
    "conform --run v3/read/transpose/literal": 0,
    "read damaged.zarr": 1,
    "read unknown.zarr": 1,
    "read quirky.zarr/data --strict": 1,
    "--array_path=damaged.zarr": 1,
    "validate damaged.zarr": 1,
    "convert damaged.zarr new.zarr": 1,
    "attrs a.zarr --get absent": 1,
    "diff a.zarr b.zarr": 1,
    "conform --run v3/read/transpose/literal --driver 'x=./refuser.sh'": 1,
    "": 2,
    "no-such-command": 2,
    "read a.zarr/x --no-such-flag": 2,
    "read a.zarr/x --slice=9": 2,
    "write a.npy a.zarr/x": 2,
    "resize a.zarr/x 1,1": 2,
    "diff a.zarr": 2,
    "conform --run no-such-case": 2,
    "read absent.zarr": 3,
    "read a.zarr/x -o a.npy/out.npy": 3,
    "write absent.npy new.zarr": 3,
    "validate absent.zarr": 3,
    "diff a.zarr/x damaged.zarr": 3,
    "conform --run v3/read/transpose/literal --driver x=true": 3,
}

# A driver of protocol version 1 that answers with no more than it must.
REFUSER = r"""#!/bin/sh
hello='"status":"ok","protocol":1,"name":"x","version":"1","ops":["read"]'
sed -u -E "s/.*\"id\": ?([0-9]+).*\"hello\".*/{\"id\":\1,$hello}/; t
           s/.*\"id\": ?([0-9]+).*/{\"id\":\1,\"status\":\"error\",\"message\":\"no\"}/"
"""


@pytest.fixture
def refuser(tmp_path):
    (tmp_path / "refuser.sh").write_text(REFUSER)
    (tmp_path / "refuser.sh").chmod(0o755)


def test_exit_codes(omnizarr, work, refuser, tmp_path):
    def code(command):
        arguments = [*shlex.split(command), *(["--keep", "kept"] * command.startswith("conform"))]
        return omnizarr(*arguments, expect=None, cwd=tmp_path).returncode

    assert {command: code(command) for command in EXIT_CODES} == EXIT_CODES
    assert np.load(tmp_path / "a.npz")["a"][3, 3] == 15


# What these members hold is the user's data, and no part of a format.
DATA = {"attributes", "metadata.a", "metadata.b", "storage.a", "storage.b", "codecs", "reply"}


def members(value, path, data=DATA):
    """Each member of a JSON value, with its type."""
    kinds = {dict: "object", list: "list", str: "string", bool: "boolean", type(None): "null"}
    yield f"{path}: {kinds.get(type(value), 'number')}"
    if any(path.replace("[]", "").endswith(f".{name}") for name in data):
        return
    if isinstance(value, dict):
        for name, member in value.items():
            yield from members(member, f"{path}.{name}", data)
    elif isinstance(value, list):
        for item in value:
            yield from members(item, f"{path}[]", data)


def test_the_json_outputs_have_the_released_members(work, refuser, tmp_path):
    found = set()

    def add(name, text):
        found.update(members(json.loads(text), f"{name} "))

    work("attrs a.zarr/x --set units=K")
    work("attrs b.zarr/x --set units=C")
    for command in (
        "info a.zarr",
        "info a.zarr/x",
        "info a.zarr/x --stats",
        "info unknown.zarr",
        "info quirky.zarr/data",
        "advise a.zarr/x",
        "advise --shape 100000,100000 --dtype int32",
        "diff a.zarr b.zarr",
        "validate damaged.zarr",
        "validate quirky.zarr --fix",
    ):
        add(command.split()[0], work(f"{command} --json", expect=None))

    (tmp_path / "known.txt").write_text("v3/read/transpose/literal  It refuses everything.\n")
    # This driver puts other values in place of those that were read.
    spoil = r"""s/.*"out": ?"([^"]*)".*/\1/p"""
    (tmp_path / "liar.sh").write_text(f"""while read -r request; do
          reply=$(echo "$request" | {BIN}/omnizarr driver)
          out=$(echo "$request" | sed -nE '{spoil}')
          [ -z "$out" ] || printf xyz 1<>"$out"
          echo "$reply"
        done""")
    work(
        "conform --peer omnizarr --driver x=./refuser.sh --driver 'liar=sh liar.sh' --keep kept"
        f" --driver 'self={BIN}/omnizarr driver' --driver dead=true --known-failures x=known.txt"
        " --run v3/read/transpose/literal --run fixture/gdal/v2-gzip --run matrix/*/v3/gzip"
        " --json results.json",
        expect=None,
    )
    add("conform", (tmp_path / "results.json").read_text())
    work("conform --export cases --run v3/*/sharding/* --run v3/node/*")
    found.update(
        members(
            json.loads((tmp_path / "cases/manifest.json").read_text()),
            "export ",
            {*DATA, "metadata"},
        )
    )
    check_pins("json", found)


def test_the_driver_protocol_has_the_released_members(work, tmp_path):
    driver = f"tee -a requests | {BIN}/omnizarr driver | tee -a replies"
    cases = "--run v3/node/* --run v3/update/resize/* --run v3/*/transpose/* --run v3/read/sel*"
    work(f"conform --driver 'x={driver}' {cases}")
    requests, replies = (
        [json.loads(line) for line in (tmp_path / name).read_text().splitlines()]
        for name in ("requests", "replies")
    )
    found = {f"version {replies[0]['protocol']}", *(f"op {op}" for op in replies[0]["ops"])}
    data = {"attributes", "metadata", "children"}
    for request, reply in zip(requests, replies):
        assert reply["id"] == request["id"]
        found.update(members(request, f"{request['op']} request ", data))
        found.update(members(reply, f"{request['op']} reply {reply['status']} ", data))
    check_pins("protocol", found)


def test_the_ids_of_quirks_and_findings_are_the_released_ones():
    # Other tests hold the tables of these pages equal to those in the code.
    def ids(page, severities=""):
        text = (ROOT / "docs" / page).read_text()
        return re.findall(rf"^\| `([a-z0-9-]+)` \| {severities}", text, re.MULTILINE)

    quirks = [f"quirk {name}" for name in ids("quirks.md")]
    findings = [f"finding {name}" for name in ids("validate.md", r"(?:error|warning|note) \|")]
    check_pins("ids", quirks + findings)
