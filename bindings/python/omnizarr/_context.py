"""The settings that arrays share."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

from omnizarr import _core


@dataclass(frozen=True)
class Context:
    """Threads, the cache, and the settings for URLs. None stands for the library's default.

    Equal contexts share one cache and one set of connections. A pickled array holds its context,
    and so the keys that were given here.
    """

    _: KW_ONLY
    threads: int | None = None
    """The most threads that work for one call. By default $OMNIZARR_THREADS, or else the cores."""
    cache_bytes: int = 0
    """The size of the cache of decoded chunks."""
    max_chunk_bytes: int | None = None
    reference_roots: Sequence[str] = ()
    """Further folders and URLs to which a kerchunk reference file may refer."""

    endpoint: str | None = None
    region: str | None = None
    profile: str | None = None
    access_key_id: str | None = field(default=None, repr=False)
    secret_access_key: str | None = field(default=None, repr=False)
    session_token: str | None = field(default=None, repr=False)
    anonymous: bool | None = None
    path_style: bool | None = None
    single_writer: bool | None = None
    forbidden_as_absent: bool | None = None
    ca_file: str | None = None
    requests: int | None = None
    retries: int | None = None
    timeout: float | None = None
    """The seconds for which a request may make no progress."""

    def __post_init__(self) -> None:
        if isinstance(self.reference_roots, str):
            raise TypeError("reference_roots must be a list")
        object.__setattr__(self, "reference_roots", tuple(map(os.fspath, self.reference_roots)))


_DEFAULT = Context()


def native_context(context: Context | None, is_remote: bool) -> _core.Context:
    context = context or _DEFAULT
    threads = context.threads
    # Dask has given each core a task already. With one thread, requests would go one at a time.
    if threads is None and _is_in_dask_worker() and not os.environ.get("OMNIZARR_THREADS"):
        threads = 2 if is_remote else 1
    return _shared_context(context, threads)


@functools.lru_cache(maxsize=16)
def _shared_context(context: Context, threads: int | None) -> _core.Context:
    return _core.Context({**vars(context), "threads": threads})


def _is_in_dask_worker() -> bool:
    get_worker = getattr(sys.modules.get("distributed"), "get_worker", None)
    if get_worker is None:
        return False
    try:
        return get_worker() is not None
    except ValueError:
        # That function knows only the threads of tasks, and the pipeline has threads of its own.
        return bool(sys.modules["multiprocessing"].current_process().name.startswith("Dask Worker"))
