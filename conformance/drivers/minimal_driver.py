"""The least that a driver must do: `hello` and `read`, here for zarr-python's numeric arrays."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import zarr


def answer(request: dict[str, Any]) -> dict[str, Any]:
    if request["op"] == "hello":
        return {"protocol": 1, "name": "minimal", "version": zarr.__version__, "ops": ["read"]}
    array = zarr.open_array(request["path"], mode="r")
    if array.dtype.kind not in "biufc":
        return {"status": "unsupported", "message": f"the data type {array.dtype}"}
    # A stop of -1 lies before the first element, and does not count from the end.
    axes = request.get("selection", [])
    slices = tuple(slice(start, None if stop < 0 else stop, step) for start, stop, step in axes)
    values = np.asarray(array[slices])
    Path(request["out"]).write_bytes(values.astype(values.dtype.newbyteorder("<")).tobytes())
    return {"shape": values.shape, "data_type": array.dtype.name}


for line in sys.stdin:
    request = json.loads(line)
    try:
        reply = {"status": "ok", **answer(request)}
    except Exception as error:
        reply = {"status": "error", "message": repr(error)}
    print(json.dumps({"id": request["id"], **reply}), flush=True)
