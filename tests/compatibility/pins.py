"""Lists of what has been released, a fact per line. A list only grows."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "pins"


def check_pins(
    name: str, found: Iterable[str], is_built: Callable[[str], bool] = lambda _: True
) -> None:
    """Requires that `found` is the list `name`, less the lines of what this build leaves out."""
    path = FOLDER / f"{name}.txt"
    pinned = set(path.read_text().splitlines())
    current = set(found)
    lost = sorted(filter(is_built, pinned - current))
    assert not lost, "These were released, and must stay as they are:\n" + "\n".join(lost)
    if os.environ.get("OMNIZARR_ADD_PINS"):
        path.write_text("".join(f"{line}\n" for line in sorted(pinned | current)))
        return
    new = sorted(current - pinned)
    assert not new, "These are new. To release them, set OMNIZARR_ADD_PINS=1:\n" + "\n".join(new)
