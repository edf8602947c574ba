"""Makes the reads and writes of zarr-python 3 those of omnizarr:

    zarr.config.set({"codec_pipeline.path": "omnizarr.pipeline.CodecPipeline"})

What omnizarr cannot do is left to zarr-python, unless "codec_pipeline.strict" is set.
"""

from __future__ import annotations

import asyncio
import functools
import json
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import zarr
from zarr.core.array import create_codec_pipeline
from zarr.core.chunk_key_encodings import DefaultChunkKeyEncoding, V2ChunkKeyEncoding
from zarr.core.codec_pipeline import BatchedCodecPipeline
from zarr.registry import register_pipeline
from zarr.storage import LocalStore, MemoryStore, StorePath

from omnizarr import _core
from omnizarr._batches import Batch, Entry, Keys, merge
from omnizarr._context import native_context
from omnizarr._indexing import broadcast
from omnizarr._stores import StoreBridge, direct_store

__all__ = ["CodecPipeline"]


@functools.cache
def _callers() -> ThreadPoolExecutor:
    """The threads that call the library. A store may need those of the loop's own executor."""
    return ThreadPoolExecutor(32, "omnizarr")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_callers.cache_clear)


class _Layout:
    """What does not change about an array. It is derived at the first read or write."""

    def __init__(self, metadata: Any) -> None:
        self._metadata = metadata

    @functools.cached_property
    def keys(self) -> Keys:
        metadata = self._metadata
        if metadata.zarr_format == 2:
            return Keys(metadata.ndim, metadata.dimension_separator, False)
        encoding = metadata.chunk_key_encoding
        if type(encoding) not in (DefaultChunkKeyEncoding, V2ChunkKeyEncoding):
            raise NotImplementedError(f"omnizarr lacks the chunk key encoding {encoding}")
        return Keys(metadata.ndim, encoding.separator, type(encoding) is DefaultChunkKeyEncoding)

    @functools.cached_property
    def _document(self) -> dict[str, Any]:
        metadata = self._metadata
        document = dict(metadata.to_dict())
        document.pop("attributes", None)
        if metadata.zarr_format == 2 and metadata.fill_value is None:
            fill = metadata.dtype.default_scalar()
            document["fill_value"] = metadata.dtype.to_json_scalar(fill, zarr_format=2)
        elif metadata.zarr_format == 3 and isinstance(metadata.fill_value, np.inexact):
            document["fill_value"] = _in_hex(metadata.fill_value)
        return document

    @property
    def is_regular(self) -> bool:
        return "chunks" in self._document or self._document["chunk_grid"]["name"] == "regular"

    def described(self, chunks: _core.Store, batch: Batch) -> _core.DescribedChunks:
        document = {**self._document, "shape": batch.shape}
        if batch.edges is not None:
            grid = {"kind": "inline", "chunk_shapes": batch.edges}
            document["chunk_grid"] = {"name": "rectilinear", "configuration": grid}
        name = ".zarray" if document["zarr_format"] == 2 else "zarr.json"
        return chunks.described(name, json.dumps(document), self.keys.separator)


def _in_hex(number: Any) -> Any:
    """zarr-python reads the payload of a NaN, but leaves it out of its JSON."""
    if isinstance(number, np.complexfloating):
        return [_in_hex(number.real), _in_hex(number.imag)]
    return f"0x{int(number.view(f'u{number.itemsize}')):0{2 * number.itemsize}x}"


class CodecPipeline(BatchedCodecPipeline):  # type: ignore[misc]
    """zarr-python's own pipeline, with read() and write() replaced."""

    # The pipelines within zarr-python's sharding codec have none.
    _layout: _Layout | None = None

    @classmethod
    def from_array_metadata_and_store(cls, array_metadata: Any, store: Any) -> Any:
        pipeline = create_codec_pipeline(array_metadata)
        object.__setattr__(pipeline, "_layout", _Layout(array_metadata))
        return pipeline

    async def read(
        self, batch_info: Iterable[Entry], out: Any, drop_axes: tuple[int, ...] = ()
    ) -> Any:
        entries = list(batch_info)

        def transfer(array: _core.Array, batch: Batch) -> None:
            target = _in_memory(out)
            if target.dtype == array.dtype and target.flags.writeable:
                array.read(batch.key, batch.points, target)
            else:
                target[...] = array.read(batch.key, batch.points, None)

        absent = await self._try(entries, drop_axes, transfer)
        if absent is None:
            return await super().read(entries, out, drop_axes)
        present, missing = {"status": "present"}, {"status": "missing"}
        if not absent:
            return (present,) * len(entries)
        return tuple(missing if entry[0].path in absent else present for entry in entries)

    async def write(
        self, batch_info: Iterable[Entry], value: Any, drop_axes: tuple[int, ...] = ()
    ) -> None:
        entries = list(batch_info)

        def transfer(array: _core.Array, batch: Batch) -> None:
            path, spec = entries[0][:2]
            path.store._check_writable()
            values = np.asarray(value.as_numpy_array(), array.dtype)
            values = broadcast(values, array.shape_of(batch.key, batch.points))
            array.write(batch.key, batch.points, values, spec.config.write_empty_chunks)

        if await self._try(entries, drop_axes, transfer) is None:
            await super().write(entries, value, drop_axes)

    async def _try(
        self,
        entries: list[Entry],
        drop_axes: tuple[int, ...],
        transfer: Callable[[_core.Array, Batch], None],
    ) -> set[str] | None:
        """Returns the paths of the absent chunks, or None if zarr-python has to do the work."""
        if not entries:
            return set()
        if self._layout is None or not isinstance(entries[0][0], StorePath):
            return None
        loop = asyncio.get_running_loop()
        work = functools.partial(_perform, self._layout, entries, drop_axes, transfer, loop)
        try:
            return await loop.run_in_executor(_callers(), work)
        except NotImplementedError:
            if zarr.config.get("codec_pipeline.strict", False):
                raise
            return None


def _in_memory(buffer: Any) -> np.ndarray[Any, Any]:
    array = buffer.as_ndarray_like()
    if not isinstance(array, np.ndarray):
        raise NotImplementedError(f"omnizarr cannot read into a {type(array).__name__}")
    return array


def _perform(
    layout: _Layout,
    entries: list[Entry],
    drop_axes: tuple[int, ...],
    transfer: Callable[[_core.Array, Batch], None],
    loop: asyncio.AbstractEventLoop,
) -> set[str]:
    batch = merge(entries, layout.keys, layout.is_regular, drop_axes)
    store = entries[0][0].store
    bridge = StoreBridge(store, batch.prefix, entries[0][1].prototype, loop)
    chunks = layout.described(direct_store(store, batch.prefix) or bridge.native(), batch)
    is_local = type(store) in (LocalStore, MemoryStore)
    try:
        array = chunks.open(native_context(None, not is_local))
    except (ValueError, ImportError) as error:
        raise NotImplementedError(f"omnizarr refuses the metadata: {error}") from error
    try:
        transfer(array, batch)
    except OSError as error:
        if bridge.failure is not None:
            raise bridge.failure from None
        if getattr(error, "code", "") == "read_only" and not store.read_only:
            raise NotImplementedError(str(error)) from error
        raise
    return {f"{batch.prefix}/{key}" if batch.prefix else key for key in chunks.absent()}


register_pipeline(CodecPipeline)
