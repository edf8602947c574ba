"""The attributes of an array or group."""

from __future__ import annotations

import json
from collections.abc import ItemsView, Iterator, Mapping, MutableMapping, ValuesView
from typing import Any

import numpy as np

from omnizarr import _core


def attributes_text(attributes: Mapping[str, Any]) -> str:
    for name in attributes:
        if not isinstance(name, str):
            raise TypeError(f"the name of an attribute must be a str, not {name!r}")
    # Some readers refuse a whole document that holds NaN.
    return json.dumps(dict(attributes), allow_nan=False, default=_from_numpy)


def _from_numpy(value: object) -> Any:
    if isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind in "biufUT":
        return value.tolist()
    raise TypeError(f"an attribute must be JSON, and {value!r} is not")


class Attributes(MutableMapping[str, Any]):
    """A mapping that stores each change at once. Its values are copies: assign to change one."""

    def __init__(self, handle: _core.Array | _core.Group) -> None:
        self._handle = handle

    def asdict(self) -> dict[str, Any]:
        return self._handle.attributes()

    def __getitem__(self, name: str) -> Any:
        return self.asdict()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.asdict())

    def __len__(self) -> int:
        return len(self.asdict())

    def items(self) -> ItemsView[str, Any]:
        return self.asdict().items()

    def values(self) -> ValuesView[Any]:
        return self.asdict().values()

    def __setitem__(self, name: str, value: Any) -> None:
        self.update({name: value})

    def __delitem__(self, name: str) -> None:
        if name not in self:
            raise KeyError(name)
        self._handle.update_attributes("{}", [name])

    def update(self, changes: Any = (), /, **more: Any) -> None:
        """Stores all the changes in one write."""
        self._handle.update_attributes(attributes_text(dict(changes, **more)), [])

    def clear(self) -> None:
        self._handle.update_attributes("{}", list(self))

    def __repr__(self) -> str:
        return repr(self.asdict())
