"""A graph to try things on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._device import whole_number
from ._options import RandomState, seed_of


class Graph(NamedTuple):
    features: NDArray[np.float32]
    edge_index: NDArray[np.int32]  # 2 x edges, with each edge once.
    labels: NDArray[np.int32]


def generate(
    nodes: int | None = None,
    *,
    edges: int | None = None,
    features: int | None = None,
    n_clusters: int | None = None,
    inside: float | None = None,
    noise: float | None = None,
    random_state: RandomState = 0,
) -> Graph:
    """The graph of `smoothcut generate`, with its defaults: planted clusters, power-law degrees and dense features.

    `inside` is the share of edges drawn within a cluster, and `noise` the deviation of a feature around its mean.
    """
    options = _core.GeneratorOptions()
    for name, count in {"nodes": nodes, "edges": edges, "features": features, "clusters": n_clusters}.items():
        if count is not None:
            setattr(options, name, whole_number(name, count))
    for name, number in {"inside": inside, "noise": noise}.items():
        if number is not None:
            setattr(options, name, float(number))
    options.seed = seed_of(random_state)
    values, (rows, offsets, targets, _), labels = _core.generate(options)
    return Graph(values, np.stack([np.repeat(np.arange(rows, dtype=np.int32), np.diff(offsets)), targets]), labels)
