"""The public headers: what they declare, and what they cost to include."""

import os
import re
import subprocess

import pytest

from declarations import declarations, symbols
from folders import BIN, ROOT
from pins import check_pins

INCLUDE = ROOT / "include"
HEADERS = sorted(path.name for path in (INCLUDE / "omnizarr").glob("*.hpp"))
SOURCE = "".join(f"#include <omnizarr/{header}>\n" for header in HEADERS)


def compile_header(header, *options):
    command = [os.environ.get("CXX", "c++"), "-std=c++20", f"-I{INCLUDE}", *options, "-xc++", "-"]
    source = f"#include <omnizarr/{header}>\n"
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_api_is_the_released_one():
    files = [f"#include <omnizarr/{header}>" for header in HEADERS]
    check_pins("api", [*files, *declarations(SOURCE, INCLUDE)])


def test_the_library_exports_what_the_headers_declare_and_nothing_else():
    table = subprocess.check_output(["readelf", "-sW", BIN.parent / "libomnizarr.a"], text=True)
    defined = re.findall(r"FUNC +GLOBAL +(\w+) +\d+ (_ZNK?8omnizarr\w+)", table)
    declared = symbols(SOURCE, INCLUDE)
    assert len(declared.intersection(name for _, name in defined)) > 100
    for visibility, name in defined:
        # clang names only one of the variants of a constructor or destructor.
        is_declared = name in declared or re.sub(r"([CD])[02]E", r"\g<1>1E", name) in declared
        assert (visibility == "DEFAULT") == is_declared, name


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("void f(int a, int b = 1);", "void f(int a, int b);"),
        ("void f(int a = 1);", "void f(int a = 2);"),
        ("struct S { int a; int b; };", "struct S { int b; int a; };"),
        ("struct S { bool a = true; };", "struct S { bool a = false; };"),
        ("enum class E { a, b };", "enum class E { a, c, b };"),
        ("struct S { int f() const; };", "class S { int f() const; };"),
        ("struct S { S(int); };", "struct S { explicit S(int); };"),
        ("struct S { virtual ~S(); };", "struct S { virtual ~S(); virtual void f() = 0; };"),
        ("template <class T> T f();", "template <class T> T g();"),
    ],
)
def test_a_breaking_change_loses_a_line(before, after):
    old, new = (set(declarations(f"namespace omnizarr {{{c}}}", INCLUDE)) for c in (before, after))
    assert old - new


@pytest.mark.parametrize("header", HEADERS)
def test_each_header_compiles_alone(header):
    compile_header(header, "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror")


def test_the_main_header_is_light_and_whole():
    included = compile_header("omnizarr.hpp", "-M").split()
    own = [path for path in included if path.startswith(str(INCLUDE))]
    assert {path.rpartition("/")[2] for path in own} == set(HEADERS) - {"xtensor.hpp"}
    for header in set(HEADERS) - {"xtensor.hpp"}:
        text = (INCLUDE / "omnizarr" / header).read_text()
        libraries = re.findall(r"^#include <(.*[./].*)>", text, re.MULTILINE)
        assert set(libraries) <= {"nlohmann/json_fwd.hpp"}, header
    # With GCC 12, the time to compile goes with this size: 2.1 MB take 1.7 s, of the 3 s allowed.
    assert len(compile_header("omnizarr.hpp", "-E", "-P")) < 2_800_000
