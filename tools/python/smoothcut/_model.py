"""What the default method says of each node, and the earlier results that a fit can go on from."""

import os
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import is_table

Known = Literal["auto", "rows", "none"]
# Compressed rows: their offsets, the clusters' numbers and the probabilities.
Shares = tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]


def memberships_of(node: Hashable, shares: Shares, node_ids: NDArray[Any] | None) -> dict[int, float]:
    offsets, clusters, probabilities = shares
    nodes = range(len(offsets) - 1) if node_ids is None else node_ids.tolist()
    try:
        row = nodes.index(node)  # type: ignore[arg-type]
    except ValueError:
        raise KeyError(f"there is no node {node!r}") from None
    entries = sorted(range(offsets[row], offsets[row + 1]), key=lambda entry: -probabilities[entry])
    return {int(clusters[entry]): float(probabilities[entry]) for entry in entries}


def node_frame(columns: dict[str, Any], node_ids: NDArray[Any] | None) -> Any:
    import pandas as pd

    frame = pd.DataFrame({name: column for name, column in columns.items() if column is not None}, node_ids)
    return frame.rename_axis("node")


@dataclass(eq=False)
class Assignment:
    """What `Smoothcut.assign` returns.

    labels, confidence, second: each node's cluster, its probability, and the second-best cluster.
    misfits: True for a new node that fits no cluster.
    node_ids: the id of each row, or None for row numbers.
    summary: what `smoothcut assign` writes to summary.json.
    """

    labels: NDArray[np.int32]
    confidence: NDArray[np.float32]
    second: NDArray[np.int32]
    misfits: NDArray[np.bool_]
    node_ids: NDArray[Any] | None
    summary: dict[str, Any] = field(repr=False)
    _shares: Shares = field(repr=False)

    def memberships(self, node: Hashable) -> dict[int, float]:
        """The probability of each cluster, likeliest first, for the node with this id or row."""
        return memberships_of(node, self._shares, self.node_ids)

    def to_frame(self) -> Any:
        """A pandas table with the columns of clusters.csv, indexed by the nodes' ids."""
        columns = {"cluster": self.labels, "confidence": self.confidence, "second": self.second, "misfit": self.misfits}
        return node_frame(columns, self.node_ids)


def earlier_model(previous: Any) -> _core.Model:
    """Of a path or an estimator. One without a model still gives its clusters."""
    if isinstance(previous, str | os.PathLike):
        return _core.Model.read(previous)
    fitted = getattr(previous, "__dict__", {})
    if fitted.get("_model_") is not None:
        return _core.Model.from_bytes(fitted["_model_"])
    if "labels_" not in fitted or "summary_" not in fitted:
        raise ValueError("previous must be a fitted estimator, or the path of a result folder or of a saved model")
    ids = [] if previous.node_ids_ is None else list(map(str, previous.node_ids_))
    return _core.Model.of_clusters(np.asarray(previous.labels_, np.int32), ids, previous.summary_["modularity"])


def as_fitted(model: _core.Model, X: Any, adjacency: Any, coordinates: Any, batch: Any) -> tuple[Any, Any]:
    """A table's columns of coordinates and batches as the model's fit was told them, unless others are given."""
    if not is_table(X):
        return coordinates, batch

    def argument(given: Any, names: list[str]) -> Any:
        return given if given is not None or not names else False if names == ["none"] else names

    return argument(coordinates, model.coordinates if adjacency is None else []), argument(batch, model.batch)


def column_names(given: Any, X: Any) -> list[str]:
    """The argument `coordinates` or `batch`, as a model keeps it. An array gives no names."""
    if given is False:
        return ["none"]
    names = given if isinstance(given, list | tuple) else [given]
    is_named = is_table(X) and all(isinstance(name, str) and name in X.columns for name in names)
    return list(names) if is_named else []
