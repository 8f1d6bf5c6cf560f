"""The input of a fit in the engine's terms, and the arguments that say how to get there."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._labels import encode_labels
from ._layout import Layout
from ._libraries import is_instance
from ._matrices import Matrix, Sparse


class Roles(NamedTuple):
    """The arguments of `fit` that say what a part of an input is."""

    edge_weight: Any
    node_ids: Any
    features: Sequence[Hashable] | None
    table_options: dict[str, Any]
    encoding: str | None = None  # A model's, by which a table of features is then read.
    is_fit: bool = True


@dataclass
class Inputs:
    adjacency: Sparse
    features: Matrix
    node_ids: NDArray[Any] | None = None
    names: list[str] = field(default_factory=list)  # Of the features.
    counts: list[tuple[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    labels: NDArray[np.int32] | None = None  # From a table's own column.
    classes: list[str] = field(default_factory=list)
    given_rows: int | None = None  # If only so many of the first nodes are in an order that the user knows.
    layout: Layout = field(default_factory=Layout)  # Where it has no edges, the adjacency only stands in.
    row_index: Any = None  # That of X, if it is a pandas table.
    encoding: str | None = None  # How a table became the features, as JSON.
    captions: list[str] = field(default_factory=list)  # What a column of names calls the first nodes.
    numbers_are_ids: bool = False  # Whether a table calls the nodes 0, 1, 2, ...
    are_listed: bool = False  # Whether the features came as triplets.

    def _ids(self) -> Any:
        return range(self.features.shape[0]) if self.node_ids is None else self.node_ids.tolist()

    def _aligned(self, y: Any) -> Any:
        """A Series as a dict from the nodes' ids, or as values in the order of the rows of X."""
        index, rows = y.index, self.row_index
        count = np.arange(len(y))
        only_counts = index.name is None and np.array_equal(index, count)
        has_rows = self.given_rows != 0 and (self.given_rows is not None or self.node_ids is None)
        if rows is not None and index.equals(rows) and index.name in (None, rows.name):
            return y
        if rows is None and has_rows and only_counts:
            return y
        by_id = index.isin(self._ids()).any()
        by_row = rows is not None and rows.is_unique and index.name in (None, rows.name) and index.isin(rows).all()
        if by_row and by_id and self.node_ids is not None and list(rows) != self._ids()[: len(rows)]:
            raise ValueError(
                "the index of y may hold the nodes' ids or those of X's rows; pass a dict by id, or an array"
            )
        if by_row:
            return y.reindex(rows)
        if self.node_ids is None and len(y) == self.features.shape[0]:
            if np.array_equal(index.sort_values(), count) and not index.is_monotonic_increasing:
                raise ValueError("the index of y may number the rows of X, or not; pass y.sort_index() or y.to_numpy()")
            return y
        if not by_id and only_counts:
            return y
        if not by_id or not index.is_unique:
            raise ValueError(
                "the index of y does not hold the nodes' ids, each once; y.to_numpy() follows the rows of X"
            )
        return y.to_dict()

    def scored_by(self, y: Any) -> tuple[NDArray[np.int32] | None, list[str]]:
        """Each node's class, and the classes' names."""
        if y is None:
            return self.labels, self.classes
        nodes = self.features.shape[0]
        if is_instance(y, "pandas", "Series"):
            y = self._aligned(y)
        if isinstance(y, Mapping):
            return encode_labels([y.get(node) for node in self._ids()], "y")
        labels, classes = encode_labels(y, "y")
        if self.given_rows == 0:
            raise ValueError("the nodes are not the rows of X, so y must be a dict from their ids")
        if len(labels) != (self.given_rows or nodes):
            raise ValueError(f"y has {len(labels)} values, for {self.given_rows or nodes} nodes")
        return np.pad(labels, (0, nodes - len(labels)), constant_values=-1), classes


def id_array(ids: Any) -> NDArray[Any]:
    """Keeps each id the object that it is, even a tuple."""
    ids = ids.tolist() if hasattr(ids, "tolist") else list(ids)
    integers = all(type(node) is int and abs(node) < 2**63 for node in ids)
    return np.fromiter(ids, np.int64 if integers else object, len(ids))


def may_be_row_numbers(ids: NDArray[Any]) -> bool:
    """Whether these ids could name rows of a matrix, and other rows than those that they stand at."""
    return bool(ids.dtype != object and (np.diff(ids) < 0).any() and ids.min() >= 0 and ids.max() <= len(ids))
