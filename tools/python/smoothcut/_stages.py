"""The stages on their own."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._device import Device, device_name, whole_number
from ._labels import encode_labels
from ._matrices import Matrix, as_adjacency, as_dense, as_features, is_sparse
from ._options import RandomState, seed_of
from ._progress import progress_bar


class Partition(NamedTuple):
    labels: NDArray[np.int32]  # From 0, largest cluster first.
    centres: NDArray[np.float32]  # One row for each cluster that has points.
    inertia: float  # The sum of squared distances; for the cosine, between unit vectors.
    iterations: int


class Neighbours(NamedTuple):
    rows: NDArray[np.int32]  # For each point the others, nearest first.
    distances: NDArray[np.float32]


class Metrics(NamedTuple):
    """Fractions, by scikit-learn's definitions. Accuracy and macro F1 use the best one-to-one matching."""

    acc: float
    nmi: float
    f1: float
    ari: float


def _started(device: str | Device, *matrices: Matrix) -> Device:
    if isinstance(device, Device):
        return device
    name = device_name(device, *matrices)
    return Device("cpu" if name == "auto" else name)


def _is_second(name: str, value: str, words: tuple[str, str]) -> bool:
    if value not in words:
        raise ValueError(f"{name} cannot be {value!r}; it takes {'|'.join(words)}")
    return value == words[1]


def propagate(
    X: Any,
    adjacency: Any,
    steps: int = 1,
    *,
    edge_weight: Any = None,
    filter: Literal["low_pass", "stored"] = "low_pass",
    device: str | Device = "auto",
    verbose: bool = False,
) -> Any:
    """Returns G^steps X as a dense float32 array of X's library, on X's device.

    G is (I + D^-1/2 (A + I) D^-1/2) / 2 of the undirected graph, or with filter="stored" the adjacency as it is.
    The device "auto" is where the arrays are.
    """
    stored = _is_second("filter", filter, ("low_pass", "stored"))
    features = as_features(X)
    graph = as_adjacency(adjacency, edge_weight, features.shape[0])
    library = features.library
    with library.scope():
        out = library.empty(features.shape, library.xp.float32)
    with _started(device, graph, features)._serving(graph, features) as engine, progress_bar(verbose) as show:
        stream = engine.stream
        arrays = graph.export(stream), features.export(stream), library.export(out, stream)
        _core.propagate(engine, *arrays, whole_number("steps", steps), stored, show)
    return out


def kmeans(
    X: Any,
    n_clusters: int,
    *,
    restarts: int = 10,
    max_iterations: int = 300,
    metric: Literal["euclidean", "cosine"] = "euclidean",
    random_state: RandomState = 0,
    device: str | Device = "auto",
    verbose: bool = False,
) -> Partition:
    """Lloyd's iteration from greedy k-means++. The restart with the least inertia wins."""
    if is_sparse(X):
        raise ValueError("kmeans needs dense points")
    points = as_dense(X, "X")
    with _started(device, points)._serving(points) as engine, progress_bar(verbose) as show:
        found = _core.kmeans(
            engine,
            points.export(engine.stream),
            whole_number("n_clusters", n_clusters),
            whole_number("restarts", restarts),
            whole_number("max_iterations", max_iterations),
            _is_second("metric", metric, ("euclidean", "cosine")),
            seed_of(random_state),
            show,
        )
    return Partition(*found)


def neighbours(
    X: Any, count: int = 15, *, exact: bool = False, device: str | Device = "auto", verbose: bool = False
) -> Neighbours:
    """Each row's nearest rows by Euclidean distance. Beyond 16,384 rows it finds about 97% of them, unless `exact`."""
    if is_sparse(X):
        raise ValueError("neighbours needs dense points")
    points = as_dense(X, "X")
    with _started(device, points)._serving(points) as engine, progress_bar(verbose) as show:
        rows, distances = _core.neighbours(
            engine, points.export(engine.stream), whole_number("count", count), bool(exact), show
        )
    return Neighbours(rows.reshape(distances.shape), distances)


def metrics(labels: Any, clusters: Any) -> Metrics:
    """The agreement of clusters with known classes. A node whose label is missing, empty or -1 is left out."""
    found, _ = encode_labels(clusters, "clusters")
    # Some methods call their noise -1. That is one more cluster.
    found[found < 0] = found.max(initial=0) + 1
    return Metrics(*_core.score(encode_labels(labels, "labels")[0], found))
