"""The input of a fit in the engine's terms, and the arguments that say how to get there."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._labels import encode_labels
from ._layout import Layout
from ._matrices import Matrix, Sparse


class Roles(NamedTuple):
    """The arguments of `fit` that say what a part of an input is."""

    edge_weight: Any
    node_ids: Any
    features: Sequence[Hashable] | None
    table_options: dict[str, Any]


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

    def scored_by(self, y: Any) -> tuple[NDArray[np.int32] | None, list[str]]:
        """Each node's class, and the classes' names."""
        if y is None:
            return self.labels, self.classes
        nodes = self.features.shape[0]
        if isinstance(y, Mapping):
            return encode_labels(
                [y.get(node) for node in (range(nodes) if self.node_ids is None else self.node_ids)], "y"
            )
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
