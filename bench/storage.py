"""Puts a workload on storage that is slower than memory: a cold disk, or files that open slowly."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

from places import BIN


def files_of(array: Path) -> list[Path]:
    return [file for file in array.rglob("*") if file.is_file()]


def is_in_memory(folder: Path) -> bool:
    kind = subprocess.check_output(["stat", "--file-system", "--format=%T", folder], text=True)
    return kind.strip() in ("tmpfs", "ramfs")


def copy_to_disk(array: Path, disk: Path) -> Path:
    """The values that a read is checked against stay where they are."""
    copy = disk / array.name
    shutil.copytree(array, copy)
    Path(f"{copy}.values").symlink_to(f"{array}.values")
    subprocess.check_call(["sync", "--file-system", copy])  # Dirty pages cannot be dropped.
    return copy


def drop_from_page_cache(array: Path) -> None:
    for file in files_of(array):
        descriptor = os.open(file, os.O_RDONLY)
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        os.close(descriptor)


def slow_opening(array: Path) -> dict[str, str]:
    """The environment variables under which a chunk of a v3 array takes 1 ms to open."""
    library = BIN / "libbench_slow_open.so"
    if not library.exists():  # The loader would only warn.
        raise SystemExit(f"{library} is missing; build the target bench_slow_open")
    return {"LD_PRELOAD": str(library), "SLOW_FOLDER": f"{array}/c/"}
