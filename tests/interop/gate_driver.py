"""omnizarr's driver, with a chosen behaviour for the arrays of some data types.

Usage: gate_driver.py OMNIZARR BEHAVIOURS, which is a JSON object. Its keys are v3 data types, or
"v2" for every v2 array, or "*" for everything. The key "hello" adds members to that reply.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

BEHAVIOURS = json.loads(sys.argv[2])
OWN = subprocess.Popen([sys.argv[1], "driver"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def behaviour_for(request: dict[str, Any]) -> str:
    if request["op"] == "hello":
        return "pass"
    document = Path(request["path"]) / "zarr.json"
    key = str(json.loads(document.read_bytes()).get("data_type")) if document.exists() else "v2"
    return str(BEHAVIOURS.get(key, BEHAVIOURS.get("*", "pass")))


def forward(line: bytes) -> Any:
    assert OWN.stdin and OWN.stdout
    OWN.stdin.write(line)
    OWN.stdin.flush()
    return json.loads(OWN.stdout.readline())


def log(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


for line in sys.stdin.buffer:
    request = json.loads(line)
    behaviour = behaviour_for(request)
    reply = forward(line)
    if request["op"] == "hello":
        log("starting")
        reply |= BEHAVIOURS.get("hello", {})
    elif behaviour in ("error", "unsupported"):
        reply |= {
            "status": behaviour,
            "message": f"request {request['id']}: {request['path']} is bad",
        }
    elif behaviour == "wrong":
        out = Path(request["out"])
        out.write_bytes(bytes(byte ^ 1 for byte in out.read_bytes()))
    elif behaviour == "abort":
        # Node prints a line of minified source, then the cause, and then a long stack trace.
        log("x=1;" * 5000 + "\nError: the cause\n" + "    at a frame\n" * 300 + "the last line")
        os._exit(7)
    elif behaviour == "flood":
        log("y" * (17 << 20))
    print(json.dumps(reply), flush=True)
    if behaviour == "exit-after":
        log("a late death")
        sys.stdin.buffer.readline()  # The next case has begun by now.
        os._exit(9)
