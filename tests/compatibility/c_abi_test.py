"""The C header: its functions, the layouts of its structs, and the values of its constants."""

import json
import re
import subprocess

import pytest

from folders import BIN, ROOT
from pins import check_pins

HEADER = ROOT / "include/omnizarr/omnizarr.h"


def clang(source, *options, target="x86_64-linux-gnu"):
    command = ["clang-16", "-std=c99", "-ffreestanding", f"--target={target}", *options, "-xc", "-"]
    return subprocess.run(
        command, input=source, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def layouts(source, target="x86_64-linux-gnu"):
    """For each struct, the offset and declaration of each member, and the struct's size."""
    dump = clang(
        source, "-fsyntax-only", "-Xclang", "-fdump-record-layouts-complete", target=target
    )
    return {
        name: (re.findall(r"(\d+) \| +(.*)", members), int(size))
        for name, members, size in re.findall(r"struct (oz_\w+)\n((?:.*\n)*?).*sizeof=(\d+)", dump)
    }


def abi(source):
    """A line for each fact that a compiled program, or a binding, depends on."""
    tree = json.loads(clang(source, "-fsyntax-only", "-Xclang", "-ast-dump=json"))
    for node in tree["inner"]:
        if node["kind"] in ("FunctionDecl", "TypedefDecl") and node["name"].startswith("oz_"):
            yield f"{node['name']}: {node['type']['qualType']}"
        elif node["kind"] == "EnumDecl":
            # Each constant must state its value, so that a new one cannot move it.
            yield from (f"{one['name']} = {one['inner'][0]['value']}" for one in node["inner"])
    for name, (members, _) in layouts(source).items():
        yield from (f"{name}: at {offset}, {member}" for offset, member in members)
    yield from re.findall(r"^#define OZ_(?!API).*", clang(source, "-E", "-dM"), re.MULTILINE)


def test_the_c_abi_is_the_released_one():
    check_pins("c_abi", abi(HEADER.read_text()))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("int oz_f(int a);", "int oz_f(long a);"),
        ("struct oz_s { long a, b; };", "struct oz_s { long a, c, b; };"),
        ("struct oz_s { int (*f)(int); };", "struct oz_s { int (*f)(int, int); };"),
        ("enum { OZ_A = 1 };", "enum { OZ_A = 2 };"),
        ("typedef int oz_t;", "typedef long oz_t;"),
        ("#define OZ_A 1", "#define OZ_A 2"),
    ],
)
def test_a_breaking_change_of_the_c_abi_loses_a_line(before, after):
    assert set(abi(before)) - set(abi(after))


@pytest.mark.parametrize("target", ["x86_64-linux-gnu", "arm64-apple-macos", "x86_64-windows-msvc"])
def test_every_member_takes_eight_bytes(target):
    """A new member could otherwise hide in padding, and leave `struct_size` the same."""
    found = layouts(HEADER.read_text(), target)
    assert "oz_open_options" in found
    for members, size in found.values():
        assert members[0] == ("0", "size_t struct_size")
        assert [int(offset) for offset, _ in members] == list(range(0, size, 8))
        assert not [member for _, member in members if re.match(r"u?int(8|16|32)_t \w", member)]


def test_the_c_library_defines_what_the_header_declares():
    table = subprocess.check_output(["readelf", "-sW", BIN.parent / "libomnizarr-c.a"], text=True)
    exported = re.findall(r"FUNC +GLOBAL +DEFAULT +\d+ (\w+)", table)
    declared = re.findall(r"^OZ_API [^(]*?(\w+)\(", HEADER.read_text(), re.MULTILINE)
    assert sorted(exported) == sorted(declared)


@pytest.mark.parametrize("compiler", ["cc -xc -std=c99", "clang-16 -xc -std=c99", "c++ -xc++"])
def test_the_c_header_compiles_alone(compiler):
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    subprocess.run([*compiler.split(), "-fsyntax-only", *warnings, HEADER], check=True)
