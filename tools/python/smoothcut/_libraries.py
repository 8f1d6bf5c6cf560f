"""The few operations that converting an array takes, each done by the array's own library and on its own device."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from . import _core

Array = Any

_DLPACK_CUDA = (2, 13)  # Device memory and managed memory.


def is_instance(value: object, module: str, name: str) -> bool:
    """Imports nothing: no object can be of a class whose module was never loaded."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def gpu_of(array: Array) -> int | None:
    kind, ordinal = array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (None, 0)
    return ordinal if kind in _DLPACK_CUDA else None


class NumPy:
    """Also the base of the other libraries, which spell most of this alike."""

    xp: Any = np

    def scope(self) -> AbstractContextManager[object]:
        """Within it, new arrays go to this library's device."""
        return nullcontext()

    def adopt(self, value: object) -> Array:
        if self.xp is np and is_instance(value, "torch", "Tensor"):  # It may need a gradient.
            return on_host(value)
        return self.xp.asarray(value)

    def kind(self, array: Array) -> str:
        """NumPy's letter for the type."""
        return str(array.dtype.kind)

    def cast(self, array: Array, dtype: str) -> Array:
        """Copies only if the type or the layout is another."""
        return self.xp.ascontiguousarray(array, dtype=dtype)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.xp.empty(shape, dtype=dtype)

    def extended(self, array: Array, rows: int, filler: Array) -> Array:
        """With `filler` in each further row, up to `rows`."""
        with self.scope():
            longer = self.empty((rows, *array.shape[1:]), array.dtype)
            longer[: len(array)], longer[len(array) :] = array, filler
            return longer

    def sort_by_row(self, entries: Array, rows: int) -> tuple[Array, Array]:
        """The offsets of the rows, and the order that sorts the entries."""
        return _core.sort_by_row(self.cast(entries, "int32"), rows)

    def nonzero(self, matrix: Array) -> tuple[Array, ...]:
        return tuple(self.xp.where(matrix != 0))

    def to_host(self, array: Array) -> Array:
        return array

    def export(self, array: Array, stream: int) -> Any:
        """What the extension takes. Work that is queued on `stream` afterwards sees the finished array."""
        return array


class _OnDevice(NumPy):
    def sort_by_row(self, entries: Array, rows: int) -> tuple[Array, Array]:
        entries = self.cast(entries, "int64")
        order = entries.argsort()
        return self.xp.searchsorted(entries[order], self.arange(rows + 1)), order

    def arange(self, count: int) -> Array:
        return self.xp.arange(count)

    def export(self, array: Array, stream: int) -> Any:
        with self.scope():
            # DLPack calls CUDA's stream 0 by the number 1.
            return array.__dlpack__(stream=None if gpu_of(array) is None else stream or 1)


class CuPy(_OnDevice):
    def __init__(self, array: Array) -> None:
        self.xp = sys.modules["cupy"]
        self.device = array.device

    def scope(self) -> Any:
        return self.device

    def to_host(self, array: Array) -> Array:
        return array.get()


class Torch(_OnDevice):
    def __init__(self, array: Array) -> None:
        self.xp = sys.modules["torch"]
        self.device = array.device

    def scope(self) -> Any:
        return self.xp.cuda.device(self.device) if self.device.type == "cuda" else nullcontext()

    def adopt(self, value: object) -> Array:
        return self.xp.as_tensor(value, device=self.device).detach()

    def kind(self, array: Array) -> str:
        if array.dtype == self.xp.bool:
            return "b"
        return "c" if array.is_complex() else "f" if array.is_floating_point() else "i"

    def cast(self, array: Array, dtype: str) -> Array:
        return array.to(getattr(self.xp, dtype)).contiguous()

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return self.xp.empty(shape, dtype=dtype, device=self.device)

    def arange(self, count: int) -> Array:
        return self.xp.arange(count, device=self.device)

    def to_host(self, array: Array) -> Array:
        return array.cpu().numpy()


def library_of(value: Any) -> NumPy:
    if is_instance(value, "torch", "Tensor"):
        if value.device.type not in ("cpu", "cuda"):
            raise ValueError("a tensor must be on the CPU or on a CUDA device")
        return Torch(value)
    if is_instance(value, "cupy", "ndarray"):
        return CuPy(value)
    if gpu_of(value) is not None:
        raise ValueError("a GPU array must be PyTorch's or CuPy's; torch.from_dlpack and cupy.from_dlpack make one")
    return NumPy()


def on_host(value: object) -> Any:
    """As a NumPy array."""
    library = library_of(value)
    return np.asarray(library.to_host(library.adopt(value)))
