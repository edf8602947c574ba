"""Bugs for planted_driver.py that concern a whole store, large numbers, names, or HTTP."""

from __future__ import annotations

import glob
import json
import os
import re
import shutil
import tempfile
import unicodedata
import urllib.parse
import urllib.request
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from planting import (
    Bug,
    Edit,
    Forward,
    Json,
    around,
    chunk_files,
    document_path,
    erase_chunks,
    misreading,
    respell,
    secretly,
)


def rewrite(path: Path, change: Callable[[Json], object]) -> None:
    if path.exists():
        members = json.loads(path.read_text())
        change(members)
        path.write_text(json.dumps(members))


def drop(member: str) -> Edit:
    return lambda node: rewrite(document_path(node), lambda members: members.pop(member, None))


def restate(**members: Any) -> Edit:
    """Changes those of the members that the document has."""
    return lambda node: rewrite(
        document_path(node), lambda old: old.update({k: v for k, v in members.items() if k in old})
    )


def remove(name: str) -> Edit:
    return lambda node: (node / name).unlink(missing_ok=True)


def asking(op: str, member: str, change: Callable[[Any], Any]) -> Bug:
    """Changes a member of each request for `op`, or for any operation if that is "*"."""

    def bug(request: Json, forward: Forward) -> Json:
        if op in (request["op"], "*") and member in request:
            request = {**request, member: change(request[member])}
        return forward(request)

    return bug


def answering(member: str, change: Callable[[Any], Any]) -> Bug:
    def bug(request: Json, forward: Forward) -> Json:
        reply = forward(request)
        return {**reply, member: change(reply[member])} if member in reply else reply

    return bug


def wrapped(bits: int) -> Callable[[Any], Any]:
    """Cuts the starts of a selection, and keeps its lengths."""
    return lambda axes: [[a % 2**bits, a % 2**bits + b - a, step] for a, b, step in axes]


def as_doubles(value: Any) -> Any:
    return json.loads(json.dumps(value), parse_int=lambda digits: int(float(digits)))


def cut_index(field: int, bits: int) -> Edit:
    """Cuts each offset or length in the index of a shard of four inner chunks."""

    def edit(node: Path) -> None:
        respell(r', \{"name": "crc32c"}', "")(node)
        for path in chunk_files(node):
            shard = bytearray(path.read_bytes()[:-4])
            for start in range(len(shard) - 64 + 8 * field, len(shard), 16):
                shard[start + bits // 8 : start + 8] = bytes(8 - bits // 8)
            path.write_bytes(shard)

    return edit


def round_attributes(node: Path) -> None:
    rewrite(node / ".zattrs", lambda members: members.update(as_doubles(members)))


def copy_attributes_up(node: Path) -> None:
    shutil.copy(node / ".zattrs", node.parent / ".zattrs")


def erase_by_bare_prefix(request: Json, forward: Forward) -> Json:
    reply = forward(request)
    if request["op"] == "erase":
        for path in Path(request["path"]).glob(request["child"] + "*"):
            shutil.rmtree(path)
    return reply


def overwrite_only_the_document(request: Json, forward: Forward) -> Json:
    if not request.get("overwrite") or request["op"] != "create":
        return forward(request)
    path = document_path(Path(request["path"]))
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(request["metadata"]))
    return {"id": request["id"], "status": "ok"}


def create_over_anything(request: Json, forward: Forward) -> Json:
    if request["op"] == "create":
        return overwrite_only_the_document({**request, "overwrite": True}, forward)
    return forward(request)


def list_by_pattern(request: Json, forward: Forward) -> Json:
    reply = forward(request)
    if request["op"] == "list_children":
        found = {Path(path).name for path in glob.glob(request["path"] + "/*")}  # noqa: PTH207
        reply["children"] = {k: v for k, v in reply["children"].items() if k in found}
    return reply


def skip_ancestors(request: Json, forward: Forward) -> Json:
    reply = forward(request)
    if request["op"] == "create_group" and "child" in request:
        remove(".zgroup")((Path(request["path"]) / request["child"]).parent)
    return reply


def failure_is_absence(text: str) -> Bug:
    """Reads the chunks as absent if the server's failure mentions `text`."""

    def bug(request: Json, forward: Forward) -> Json:
        reply = forward(request)
        message = reply.get("message", "").replace(request.get("path", "?"), "")
        if request["op"] != "read" or not re.search(text, message):
            return reply
        with tempfile.TemporaryDirectory() as folder:
            with urllib.request.urlopen(request["path"] + "/zarr.json") as response:
                (Path(folder) / "zarr.json").write_bytes(response.read())
            return forward({**request, "path": folder, "store": "folder"})

    return bug


def zip_loses_other_entries(request: Json, forward: Forward) -> Json:
    reply = forward(request)
    if request["op"] == "write" and request.get("store") == "zip":
        with zipfile.ZipFile(request["path"]) as old:
            entries = {name: old.read(name) for name in old.namelist() if name[:2] != "b/"}
        with zipfile.ZipFile(request["path"], "w") as new:
            for name, content in entries.items():
                new.writestr(name, content)
    return reply


def after(op: str, edit: Edit) -> Bug:
    return around(op, after=edit)


def renamed(change: Callable[[str], str]) -> Callable[[Json], Json]:
    return lambda members: {change(name): value for name, value in members.items()}


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def rewrite_document(node: Path) -> None:
    document_path(node).write_bytes(document_path(node).read_bytes())


WRONG = "wrong-data"
BAD = "bad-output"
ACCEPTED = "accepted-invalid"
REJECTED = "rejected-valid"

# For each bug, some cases to run, and a verdict that must be among theirs.
STORE_BUGS: dict[str, tuple[Bug, str, str]] = {
    # What the reader understood
    "floats-as-unsigned": (
        answering("data_type", lambda name: name.replace("float", "uint")),
        "v3/read/types/float32",
        WRONG,
    ),
    "times-as-integers": (
        answering("data_type", lambda _: "int64"),
        "v2/read/types/timedelta",
        WRONG,
    ),
    "describes-no-shards": (answering("shards", lambda _: None), "v3/describe/grid/*", WRONG),
    "describes-zero-fill": (
        answering("fill_hex", lambda digits: "0" * len(digits)),
        "v2/describe/types/int8",
        WRONG,
    ),
    # What a change must leave alone
    "resize-drops-zattrs": (after("resize", remove(".zattrs")), "v2/*/grow-plain", BAD),
    "resize-rounds-attributes": (after("resize", round_attributes), "v2/*/shrink-plain", BAD),
    "resize-drops-extension": (after("resize", drop("extra")), "v3/*/grow-unknown-member", BAD),
    "resize-defines-fill": (after("resize", restate(fill_value=0)), "v2/*/grow-fill-null", BAD),
    "resize-resets-level": (
        after("resize", respell('"level": 9', '"level": 5')),
        "v?/*/grow-level",
        BAD,
    ),
    "resize-drops-zmetadata": (
        after("resize", remove("../.zmetadata")),
        "v2/*/grow-under-consolidated",
        BAD,
    ),
    "attributes-drop-names": (
        after("set_attributes", drop("dimension_names")),
        "v3/*/attribute-plain",
        BAD,
    ),
    "attributes-reset-keys": (
        after("set_attributes", restate(chunk_key_encoding={"name": "default"})),
        "v3/*/attribute-v2-keys",
        BAD,
    ),
    "attributes-drop-copies": (
        after("set_attributes", drop("consolidated_metadata")),
        "v3/*/group-consolidated",
        BAD,
    ),
    "attributes-reach-parent": (
        after("set_attributes", copy_attributes_up),
        "v2/*/attribute-plain",
        BAD,
    ),
    "attributes-erase-chunks": (after("set_attributes", erase_chunks), "v3/*/attribute-first", BAD),
    "write-drops-attributes": (after("write", remove(".zattrs")), "v2/*/write-plain", BAD),
    "read-leaves-a-lock": (
        after("read", lambda node: (node / ".lock").touch()),
        "v3/read/untouched/plain",
        BAD,
    ),
    "read-rewrites-document": (after("read", rewrite_document), "v2/read/untouched/plain", BAD),
    "read-tidies-up": (after("read", remove("3.0")), "v2/read/untouched/beyond*", BAD),
    "read-makes-the-folder": (
        after("read", lambda node: node.mkdir(exist_ok=True)),
        "v3/invalid/untouched/no-array",
        BAD,
    ),
    "get-creates-zattrs": (
        after("get_attributes", lambda node: (node / ".zattrs").touch()),
        "v2/node/untouched/array-attributes",
        BAD,
    ),
    # Large numbers
    "read-start-32-bits": (asking("read", "selection", wrapped(32)), "v2/*/past-2-32", WRONG),
    "read-through-double": (asking("read", "selection", as_doubles), "v3/*/past-2-53", WRONG),
    "write-start-31-bits": (asking("write", "selection", wrapped(31)), "v3/*/write-2-31", WRONG),
    "resize-32-bits": (
        asking("resize", "shape", lambda shape: [length % 2**32 for length in shape]),
        "v2/*/grow-2-32",
        BAD,
    ),
    "create-through-double": (asking("create", "metadata", as_doubles), "v3/*/shape-2-53", BAD),
    "inner-chunk-16-bits": (
        asking("write", "selection", lambda axes: [[a % 65530, b % 65530, 1] for a, b, _ in axes]),
        "v3/update/large/inner-chunks",
        WRONG,
    ),
    "shard-offset-32-bits": (misreading(cut_index(0, 32)), "v3/invalid/large/offset*", ACCEPTED),
    "shard-length-32-bits": (misreading(cut_index(1, 32)), "v3/invalid/large/length*", ACCEPTED),
    "lists-one-page": (
        answering("children", lambda children: dict(list(children.items())[:1000])),
        "v2/node/large/children",
        WRONG,
    ),
    # Hierarchies
    "erases-by-bare-prefix": (erase_by_bare_prefix, "v3/*/erase-array", BAD),
    "overwrite-keeps-chunks": (overwrite_only_the_document, "v2/*/overwrite-array", WRONG),
    "create-keeps-chunks": (create_over_anything, "v3/*/array-over-array", WRONG),
    "create-keeps-zgroup": (create_over_anything, "v2/*/array-over-group", BAD),
    "skips-ancestors": (skip_ancestors, "v2/*/ancestors-of-group", BAD),
    "create-resets-parent": (
        after("create", remove("../.zattrs")),
        "v2/*/create-array-keeps-parent",
        BAD,
    ),
    # Names
    "unquotes-path": (
        asking("*", "path", urllib.parse.unquote_plus),
        "v3/read/paths/plus",
        WRONG,
    ),
    "path-ends-at-hash": (asking("*", "path", lambda p: p.split("#")[0]), "*/names/hash", WRONG),
    "composes-path": (asking("*", "path", composed), "v3/read/names/decomposed", WRONG),
    "expands-variables": (asking("*", "path", os.path.expandvars), "v2/read/*/variable", REJECTED),
    "lists-by-pattern": (list_by_pattern, "v3/*/inside-glob", WRONG),
    "hides-temporary-names": (
        answering("children", lambda found: {k: v for k, v in found.items() if k[-4:] != ".tmp"}),
        "v2/*/list-temporary-names",
        WRONG,
    ),
    "empty-name-is-null": (
        answering("dimension_names", lambda names: [name or None for name in names]),
        "v3/node/names/dimension-empty",
        WRONG,
    ),
    "child-in-lower-case": (asking("*", "child", str.lower), "v2/*/child-case", WRONG),
    "hides-dot-names": (
        answering("children", lambda found: {k: v for k, v in found.items() if k[0] != "."}),
        "v3/*/list-leading-dot",
        WRONG,
    ),
    "composes-attribute-names": (
        asking("set_attributes", "attributes", renamed(composed)),
        "v3/*/set-attribute-normal-forms",
        BAD,
    ),
    "strips-dimension-names": (
        answering("dimension_names", lambda names: [name.strip() for name in names]),
        "v3/node/names/dimension-spaces",
        WRONG,
    ),
    # Partial writes
    "new-chunks-lose-nan": (secretly('"fill_value": %s', '"NaN"', "0"), "*/absent/*32-nan*", WRONG),
    "new-chunks-lose-true": (
        secretly('"fill_value": %s', "true", "false"),
        "*/absent/bool*",
        WRONG,
    ),
    "new-strings-are-empty": (
        secretly('"fill_value": %s', '"n/a"', '""'),
        "v3/update/absent/string-sharded",
        WRONG,
    ),
    # Stores
    "403-is-absent": (failure_is_absence("403"), "v3/invalid/http/chunk-403", ACCEPTED),
    "500-is-absent": (failure_is_absence("500"), "v3/invalid/http/inner-chunk-500", ACCEPTED),
    "cut-is-absent": (failure_is_absence("."), "v3/invalid/http/shard-index-cut", ACCEPTED),
    "zip-loses-other-entries": (zip_loses_other_entries, "v3/store/zip/add-chunk", BAD),
}
