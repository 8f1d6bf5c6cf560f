"""Where the work runs."""

import operator
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from . import _core
from ._matrices import Matrix


class DeviceInfo(NamedTuple):
    name: str
    model: str
    memory_bytes: int
    problem: str  # Why it cannot be used; empty if it can.


def devices() -> list[DeviceInfo]:
    """The CPU, then every GPU."""
    return [DeviceInfo(*fields) for fields in _core.devices()]


def whole_number(name: str, value: object, most: int = 2**31 - 1) -> int:
    try:
        number = operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        number = -1
    if isinstance(value, bool) or not 0 <= number <= most:
        raise ValueError(f"{name} is {value!r}, and must be a whole number from 0 to {most}")
    return number


def limit_in_bytes(memory_limit: int | None) -> int:
    return whole_number("memory_limit", memory_limit or 0, 2**63 - 1)


class Device:
    """A started device: "cpu", "cuda" or "cuda:N". Passing one to many calls of a stage spares each the start.

    `threads` is all cores by default, and `memory_limit`, in bytes, the device's memory, less 1 GiB on a GPU.
    """

    def __init__(self, name: str = "cpu", *, threads: int | None = None, memory_limit: int | None = None) -> None:
        self._options = _core.DeviceOptions(
            str(name), whole_number("threads", threads or 0), limit_in_bytes(memory_limit)
        )
        self._started = _core.Device(self._options)
        self._lock = threading.Lock()
        self.name = self._started.name
        self.model = self._started.model

    def __repr__(self) -> str:
        return f"Device({self.name!r})"

    @contextmanager
    def _serving(self, *matrices: Matrix) -> Iterator[_core.Device]:
        """The engine's device, which takes one call at a time."""
        if (required := required_gpu(*matrices)) not in (None, self.name):
            raise ValueError(f"the arrays are on {required}, but the device is {self.name}")
        with self._lock:
            try:
                yield self._started
            finally:
                self._started.trim()


def required_gpu(*matrices: Matrix) -> str | None:
    names = sorted({f"cuda:{matrix.gpu}" for matrix in matrices if matrix.gpu is not None})
    if len(names) > 1:
        raise ValueError(f"the arrays are on {' and '.join(names)}, and must share one GPU")
    return names[0] if names else None


def device_name(asked: object, *matrices: Matrix) -> str:
    """Arrays on a GPU settle what "auto" and "cuda" leave open."""
    name = str(asked)
    return (required_gpu(*matrices) or name) if name in ("auto", "cuda") else name
