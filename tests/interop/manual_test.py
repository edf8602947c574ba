"""The manual's examples are built and run, each among the files that the manual speaks of."""

import re
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
from PIL import Image

from folders import BIN, PEERS, ROOT
from manual import blocks_of, program_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = [block for page in PAGES for block in blocks_of(page)]
SHELL = [block for block in BLOCKS if block.language in ("sh", "console")]
C = [block for block in BLOCKS if block.language == "c"]
CPP = [block for block in BLOCKS if block.language == "cpp"]

# Other tests run the whole conformance suite; here a few cases will do.
PRELUDE = """
omnizarr() {
  if [[ $1 == conform && ! $* =~ --(run|random|list|clauses) ]]; then
    set -- "$@" --run 'v3/read/transpose/lit*'
  fi
  command omnizarr "$@"
}
"""


def run(*command, expect=(0,), **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode in expect, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def samples(omnizarr, tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")

    def ramp(*shape):
        return np.arange(np.prod(shape), dtype="float32").reshape(shape)

    (folder / "rows").mkdir()
    (folder / "data").mkdir()
    shapes = {"scan": (20, 8, 64), "image": (200, 300), "patch": (4, 4), "maps": (3, 90, 90)}
    for name, shape in {**shapes, "rows/a": (9,), "rows/b": (9,)}.items():
        np.save(folder / name, ramp(*shape))
    for command in (
        "write scan.npy scan.zarr/raw --chunks 8,8,16",
        "write scan.npy movie.zarr --chunks 4,8,64",
        "write image.npy old.zarr --format 2",
        "write maps.npy maps.zarr --chunks 1,90,90",
        *(f"write image.npy photo.zarr/{colour}" for colour in ("red", "green", "blue")),
    ):
        omnizarr(*command.split(), cwd=folder)
    for name in ("scan.h5", "weather.nc"):
        with h5py.File(folder / name, "w") as file:
            for dataset in ("raw", "entry/data"):
                file.create_dataset(dataset, data=ramp(20, 8, 64), compression="gzip", shuffle=True)
    (folder / "subjects.txt").write_text("first\nsecond\n")
    Image.new("RGB", (8, 8)).save(folder / "data/reference_image.png")
    shutil.copytree(ROOT / "fixtures/z5py-2.0.9/v2-blosc.zarr", folder / "z5.zarr")
    for name in ("driver.py", "minimal_driver.py"):
        shutil.copy(ROOT / "conformance/drivers/minimal_driver.py", folder / name)
    return folder


@pytest.fixture
def place(samples, tmp_path):
    """Where an example runs: a copy of the samples, and no program that could install or fetch."""
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "omnizarr").symlink_to(BIN / "omnizarr")
    (programs / "python").symlink_to(sys.executable)
    for name in ("bash", "cat", "head", "ls", "mkdir", "seq"):
        (programs / name).symlink_to(shutil.which(name))
    environment = {"PATH": programs, "HOME": tmp_path, "TMPDIR": tmp_path, "OMNIZARR_PEERS": PEERS}
    folder = shutil.copytree(samples, tmp_path / "work")
    return {
        "cwd": folder,
        "env": {name: str(path) for name, path in environment.items()},
        "stdin": subprocess.DEVNULL,
    }


def require_no_url(block):
    assert "://" not in block.given + block.text, (
        f"{block} has a URL: mark it <!-- not run: why -->"
    )


def test_every_block_is_found_and_names_its_language():
    fences = sum(len(re.findall("^ *```", page.read_text(), re.MULTILINE)) for page in PAGES)
    assert len(BLOCKS) >= fences / 2
    assert [str(block) for block in BLOCKS if block.language in ("", "bash", "shell")] == []


@pytest.mark.parametrize("block", [b for b in SHELL if b.runs and b.language == "sh"], ids=str)
def test_commands_succeed(block, place):
    require_no_url(block)
    run("bash", "-euo", "pipefail", "-c", f"{PRELUDE}{block.given}\n{block.text}", **place)


@pytest.mark.parametrize("block", [b for b in SHELL if b.runs and b.language != "sh"], ids=str)
def test_commands_print_what_is_shown(block, place):
    """A line of three dots stands for any lines."""
    for step in re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        assert "://" not in block.given + command
        printed = run("bash", "-c", f"{PRELUDE}{block.given}\n{command}", expect=(0, 1), **place)
        pattern = "(.*\n)*".join(map(re.escape, shown.split("...\n")))
        assert re.fullmatch(pattern, printed), printed


@pytest.mark.parametrize("block", [block for block in SHELL if not block.runs], ids=str)
def test_commands_that_cannot_run_here_have_real_flags(block):
    calls = r"(?:^|[ /])(omnizarr[a-z-]*) ([a-z]+)\b([^|;&#\n]*)"
    for program, command, rest in re.findall(calls, block.text.replace("\\\n", ""), re.MULTILINE):
        if (BIN / program).exists():
            known = re.findall(r"--[a-z-]+", run(BIN / program, command, "--help"))
            assert set(re.findall(r"(?<![\w-])--[a-z-]+", rest)) <= set(known)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BIN.parent, "--prefix", folder)
    return folder


@pytest.mark.parametrize("block", C, ids=str)
def test_c_compiles_and_runs(block, prefix, place, tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", next(prefix.rglob("omnizarr-c.pc"))).split()
    warnings = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    run("cc", *warnings, "-xc", "-", "-o", tmp_path / "app", *flags, input=block.text)
    run(tmp_path / "app", **place)


@pytest.fixture(scope="module")
def program(prefix, tmp_path_factory):
    """All the C++ examples, built once against an installed library, as its users build."""
    folder = tmp_path_factory.mktemp("program")
    (folder / "app.cpp").write_text(program_of(CPP))
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(manual CXX)
        add_executable(app app.cpp)
        find_package(omnizarr REQUIRED)
        target_link_libraries(app PRIVATE omnizarr::omnizarr)
        target_compile_options(app PRIVATE -iquote {ROOT})  # For the pages that developers read.
    """)
    run("cmake", "-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", folder / "build")
    return folder / "build/app"


@pytest.mark.parametrize("page", sorted({block.page.name for block in CPP}))
def test_cpp_compiles_and_runs(page, program, place):
    for block in CPP:
        if block.page.name == page and block.runs:
            require_no_url(block)
    run(program, page, **place)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|<!--.*?-->", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
