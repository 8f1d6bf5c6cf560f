"""Matrices in the engine's types. An array that has those types already is used where it lies."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _core
from ._libraries import Array, NumPy, gpu_of, is_instance, library_of

_MOST_NODES = 2**31 - 1


@dataclass
class Dense:
    values: Array
    description: _core.Description | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    @property
    def gpu(self) -> int | None:
        return gpu_of(self.values)

    @property
    def library(self) -> NumPy:
        return library_of(self.values)

    def with_absent_rows(self, rows: int) -> "Dense":
        return Dense(self.library.extended(self.values, rows, 0), _core.with_absent_rows(self.shape[0], rows))

    def export(self, stream: int = 0) -> _core.Dense:
        return _core.Dense(self.library.export(self.values, stream), self.description)


@dataclass
class Sparse:
    cols: int
    offsets: Array
    indices: Array
    values: Array | None  # None if all are 1.
    pattern: bool = False  # Whether repeats count once, as they do without values.
    description: _core.Description | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.offsets) - 1, self.cols

    @property
    def gpu(self) -> int | None:
        return gpu_of(self.offsets)

    @property
    def library(self) -> NumPy:
        return library_of(self.offsets)

    def with_absent_rows(self, rows: int) -> "Sparse":
        offsets = self.library.extended(self.offsets, rows + 1, self.offsets[-1])
        return replace(self, offsets=offsets, description=_core.with_absent_rows(self.shape[0], rows))

    def export(self, stream: int = 0) -> _core.Sparse:
        export = self.library.export
        values = None if self.values is None else export(self.values, stream)
        return _core.Sparse(
            self.cols,
            export(self.offsets, stream),
            export(self.indices, stream),
            values,
            self.pattern,
            self.description,
        )


Matrix = Dense | Sparse


def _floats(library: NumPy, array: Array, name: str) -> Array:
    kind = library.kind(array)
    if kind not in "biufO" or (kind == "O" and any(isinstance(cell, str | bytes) for cell in array.flat)):
        # In scikit-learn's words too, which its checks look for.
        remark = ". Complex data not supported" if kind == "c" else ""
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}{remark}")
    return library.cast(array, "float32")


def _array(value: object, name: str) -> Array:
    if np.ma.is_masked(value):
        raise ValueError(f"{name} has masked values; fill them, or pass a table, whose missing cells are filled")
    array = library_of(value).adopt(value)
    if array.ndim != 2:
        found = f"the shape {tuple(array.shape)}" if array.ndim else f"the type {type(value).__name__}"
        raise ValueError(f"{name} must have two dimensions, but has {found}. Reshape your data to a row for each node.")
    return array


def _compressed(value: Any, name: str) -> Sparse | None:
    """The matrix if it is one of SciPy's, CuPy's or PyTorch's sparse ones."""
    if hasattr(value, "tocsr"):
        value = value.tocsr()
        offsets, indices, values = value.indptr, value.indices, value.data
    elif is_sparse(value):
        value = value.detach().to_sparse_csr()
        offsets, indices, values = value.crow_indices(), value.col_indices(), value.values()
    else:
        return None
    if len(value.shape) != 2 or values.ndim != 1 or max(value.shape) > _MOST_NODES:
        raise ValueError(f"{name} must have two dimensions of up to {_MOST_NODES}, not {tuple(value.shape)}")
    library = library_of(offsets)
    with library.scope():
        offsets, indices = library.cast(offsets, "int64"), library.cast(indices, "int32")
        return Sparse(value.shape[1], offsets, indices, _floats(library, values, name))


def as_dense(value: object, name: str) -> Dense:
    library = library_of(value)
    with library.scope():
        return Dense(_floats(library, _array(value, name), name))


def as_features(value: object) -> Matrix:
    return _compressed(value, "X") or as_dense(value, "X")


def is_sparse(value: Any) -> bool:
    return hasattr(value, "tocsr") or (
        is_instance(value, "torch", "Tensor") and value.layout != library_of(value).xp.strided
    )


def no_features(nodes: int) -> Sparse:
    return Sparse(0, np.zeros(nodes + 1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32))


def from_edges(sources: Array, targets: Array, weights: object, nodes: int | None) -> Sparse:
    """Keeps repeated edges apart, for the engine to merge by its rules. Without `nodes`, the largest id is the last."""
    library = library_of(sources)
    with library.scope():
        if len(sources):
            low = min(int(sources.min()), int(targets.min()))
            high = max(int(sources.max()), int(targets.max()))
            limit = _MOST_NODES if nodes is None else nodes
            if low < 0 or high >= limit:
                raise ValueError(f"an edge names node {low if low < 0 else high}, outside the rows 0 to {limit - 1}")
            nodes = high + 1 if nodes is None else nodes
        offsets, order = library.sort_by_row(sources, nodes or 0)
        values = None
        if weights is not None:
            values = library.adopt(weights)
            if tuple(values.shape) not in ((len(sources),), (len(sources), 1)):
                raise ValueError(f"edge_weight has the shape {tuple(values.shape)}, for {len(sources)} edges")
            values = _floats(library, values.reshape(-1), "edge_weight")[order]
        return Sparse(nodes or 0, library.cast(offsets, "int64"), library.cast(targets, "int32")[order], values)


def lists_edges(value: Any, nodes: int | None) -> bool:
    """Whether an adjacency is an array of pairs rather than a matrix."""
    if is_sparse(value):
        return False
    shape = tuple(_array(value, "adjacency").shape)
    return 2 in shape and not (shape == (2, 2) and nodes == 2)


def as_adjacency(value: object, weights: object, nodes: int | None) -> Sparse:
    """From a square matrix, or from row numbers in 2 x edges or edges x 2. False as `weights` drops them."""
    if lists_edges(value, nodes):
        pairs, library = _array(value, "adjacency"), library_of(value)
        if library.kind(pairs) not in "iu":
            raise ValueError(f"an array of edges must hold integers, not {pairs.dtype}")
        if tuple(pairs.shape) == (2, 2) and not is_instance(value, "torch", "Tensor"):
            raise ValueError("a 2 x 2 array can list its two edges by rows or by columns; pass a sparse adjacency")
        ends = pairs if pairs.shape[0] == 2 else pairs.T
        return from_edges(ends[0], ends[1], None if weights is False else weights, nodes)

    if weights is not None:
        raise ValueError("edge_weight needs a list of edges; a matrix has its own, which weights='binary' ignores")
    if (compressed := _compressed(value, "adjacency")) is not None:
        return compressed
    matrix, library = _array(value, "adjacency"), library_of(value)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"adjacency has the shape {tuple(matrix.shape)}: neither square, 2 x edges nor edges x 2")
    with library.scope():
        sources, targets = library.nonzero(matrix)
        return from_edges(sources, targets, _floats(library, matrix[sources, targets], "adjacency"), len(matrix))
