"""Starts an installed peer's driver and talks to it, for tests and for the fixture scripts."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from protocol import Json

DRIVERS = Path(__file__).resolve().parent
PEERS: dict[str, Json] = {
    peer["name"]: peer for peer in json.loads((DRIVERS / "peers.json").read_bytes())
}


def environment(peer_name: str) -> Path:
    """Where tools/install_peers.sh puts the peer."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = Path(os.environ.get("OMNIZARR_PEERS") or cache / "omnizarr" / "peers")
    return root / str(PEERS[peer_name]["env"])


def is_installed(peer_name: str) -> bool:
    return (environment(peer_name) / ".omnizarr-pins").exists()


def peer_argv(peer_name: str) -> list[str]:
    places = {"env": environment(peer_name), "drivers": DRIVERS}
    return [argument.format(**places) for argument in PEERS[peer_name]["argv"]]


class DriverClient:
    """A driver process, started on first use. Its death is answered with the status `crash`."""

    def __init__(self, argv: list[str], show_log: bool = True) -> None:
        self._argv = argv
        self._log = None if show_log else subprocess.DEVNULL
        self._process: subprocess.Popen[str] | None = None
        self._last_id = 0

    def ask(self, op: str, members: Json | None = None, **more_members: Any) -> Json:
        if self._process is None:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                self._argv, stdin=pipe, stdout=pipe, stderr=self._log, text=True
            )
        assert self._process.stdin and self._process.stdout
        self._last_id += 1
        request = {"id": self._last_id, "op": op, **(members or {}), **more_members}
        print(json.dumps(request, default=os.fspath), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        if not line:
            self.close()
            return {"id": self._last_id, "status": "crash", "message": "the driver died"}
        reply: Json = json.loads(line)
        return reply

    def close(self) -> None:
        if self._process is not None:
            self._process.communicate()
            self._process = None
