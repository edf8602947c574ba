"""Times reading 1,000 chunks over HTTP, with 20 ms added to each request, against tensorstore.

Run it with the zarr3 peer's Python. The server listens on 127.0.0.1. omnizarr's time includes its
start and saving a .npy file; tensorstore's leaves out starting Python and importing the library.
"""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from places import BIN, python_of

DELAY = 0.020
# tensorstore keeps 32 requests in flight by default, and omnizarr 64, so it is timed with both.
PEER_REQUESTS = (32, 64)
PEER = """
import sys, time, numpy, tensorstore
url, requests, out = sys.argv[1:]
start = time.perf_counter()
context = {"http_request_concurrency": {"limit": int(requests)}}
spec = {"driver": "zarr3", "kvstore": url + "/", "context": context}
values = tensorstore.open(spec).result().read().result()
print(time.perf_counter() - start)
numpy.save(out, values)
"""


def replies_for(folder: Path) -> dict[bytes, bytes]:
    """The whole response for each path. Like many simple servers, it ignores Range."""
    replies = {}
    for file in filter(Path.is_file, folder.rglob("*")):
        body = file.read_bytes()
        head = f'HTTP/1.1 200 OK\r\nETag: "1"\r\nContent-Length: {len(body)}\r\n\r\n'
        replies[f"/{file.relative_to(folder)}".encode()] = head.encode() + body
    return replies


def time_reader(requests: int | None, url: str, out: Path) -> float:
    """That of tensorstore with so many requests, or else of omnizarr."""
    variables = {"PATH": os.environ["PATH"]}  # With no proxy.
    if requests is not None:
        peer = [str(python_of("tensorstore")), "-c", PEER, url, str(requests), str(out)]
        return float(subprocess.check_output(peer, env=variables))
    start = time.perf_counter()
    subprocess.run([BIN / "omnizarr", "read", url, "-o", out], env=variables, check=True)
    return time.perf_counter() - start


async def compare(folder: Path, runs: int) -> dict[int | None, float]:
    import zarr

    values = np.random.default_rng(0).poisson(20, (1000, 128, 128)).astype(np.uint16)
    zarr.create_array(folder / "www/a", data=values, chunks=(1, 128, 128))
    replies = replies_for(folder / "www")

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(EOFError, ConnectionError):
            while True:
                path = (await reader.readuntil(b"\r\n\r\n")).split()[1]
                await asyncio.sleep(DELAY)
                writer.write(replies.get(path, b"HTTP/1.1 404 No\r\nContent-Length: 0\r\n\r\n"))

    best: dict[int | None, float] = {}
    async with await asyncio.start_server(answer, "127.0.0.1", 0, backlog=256) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/a"
        for reader in [None, *PEER_REQUESTS] * runs:
            seconds = await asyncio.to_thread(time_reader, reader, url, folder / "out.npy")
            if not np.array_equal(np.load(folder / "out.npy"), values):
                sys.exit("a reader gave wrong values")
            (folder / "out.npy").unlink()
            best[reader] = min(seconds, best.get(reader, seconds))
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="the best of so many counts")
    with tempfile.TemporaryDirectory() as folder:
        best = asyncio.run(compare(Path(folder), parser.parse_args().runs))
    print(f"omnizarr                  {best[None]:.3f} s")
    for requests in PEER_REQUESTS:
        ratio = best[requests] / best[None]
        print(f"tensorstore, {requests} requests  {best[requests]:.3f} s; omnizarr is {ratio:.2f}x")
    print("The target is at least 1x, against tensorstore's default of 32.")


if __name__ == "__main__":
    main()
