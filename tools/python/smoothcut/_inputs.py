"""Whatever `fit` was given, as an adjacency matrix and a feature matrix."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _geometric
from ._matrices import Matrix, Sparse, as_adjacency, as_features, no_features


class Roles(NamedTuple):
    """The arguments of `fit` that say what a part of an input is."""

    edge_weight: Any = None
    edge_columns: tuple[Hashable, Hashable] | None = None
    node_ids: Any = None
    features: Sequence[Hashable] | None = None


@dataclass
class Inputs:
    adjacency: Sparse
    features: Matrix
    node_ids: NDArray[Any] | None = None
    names: list[str] = field(default_factory=list)
    counts: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def place_labels(self, labels: NDArray[np.int32]) -> NDArray[np.int32]:
        if len(labels) != self.features.shape[0]:
            raise ValueError(f"y has {len(labels)} values, for {self.features.shape[0]} nodes")
        return labels


def gather(X: Any, adjacency: Any, roles: Roles) -> Inputs:
    if _geometric.is_data(X):
        X, adjacency = X.x, X if adjacency is None else adjacency
    if adjacency is None:
        raise ValueError("there are no edges; pass adjacency, or a graph as X")
    if roles.features is not None:
        raise ValueError("features needs a table or a graph with attributes")
    notes: list[str] = []
    features = None if X is None else as_features(X)
    nodes = None if features is None else features.shape[0]
    if _geometric.is_data(adjacency):
        graph = _geometric.adjacency_of(adjacency, roles.edge_weight, nodes, notes)
    else:
        graph = as_adjacency(adjacency, roles.edge_weight, nodes)
    return Inputs(graph, features or no_features(graph.shape[0]), notes=notes)
