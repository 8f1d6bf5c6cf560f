"""Plots of a fitted estimator, with Matplotlib. Each draws on `ax`, or else on a new figure, and returns the axes."""

from typing import Any

import numpy as np

from ._estimator import Estimator

_MOST_POINTS = 2048


def _axes(ax: Any, xlabel: str, ylabel: str, *, counts: bool = True) -> Any:
    from matplotlib.ticker import MaxNLocator

    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots()
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if counts:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax


def _colours(model: Estimator) -> Any:
    import matplotlib

    if model.n_clusters_ <= 20:
        return matplotlib.colormaps["tab10" if model.n_clusters_ <= 10 else "tab20"](np.arange(model.n_clusters_))
    # Steps of the golden ratio keep the hues of the largest clusters far apart.
    return matplotlib.colormaps["hsv"](np.arange(model.n_clusters_) * 0.618 % 1)


def _entry(model: Estimator, key: str, otherwise: str) -> Any:
    model._check_fitted()
    if not model.summary_.get(key):
        raise ValueError(f"there is nothing to plot: {otherwise}")
    return model.summary_[key]


def embedding(model: Estimator, *, ax: Any = None, **style: Any) -> Any:
    """The first two principal components of up to 2,048 nodes, coloured by cluster."""
    model._check_fitted()
    if model.embedding_ is None:
        raise ValueError("there is nothing to plot: it was fitted with keep_embedding=False")
    nodes = np.random.default_rng(0).permutation(len(model.labels_))[:_MOST_POINTS]
    points = model.embedding_[nodes].astype(float)
    points -= points.mean(axis=0)
    variances, directions = np.linalg.eigh(points @ points.T)
    second, first = (directions[:, -2:] * np.sqrt(np.abs(variances[-2:]))).T
    ax = _axes(ax, "first principal component", "second principal component", counts=False)
    ax.scatter(first, second, **{"c": _colours(model)[model.labels_[nodes]], "s": 10, "linewidths": 0, **style})
    return ax


def sizes(model: Estimator, *, ax: Any = None, **style: Any) -> Any:
    """The nodes in each cluster, in the colours of `embedding`."""
    model._check_fitted()
    ax = _axes(ax, "cluster", "nodes")
    ax.bar(range(model.n_clusters_), model.summary_["cluster_sizes"], **{"color": _colours(model), **style})
    return ax


def history(model: Estimator, *, ax: Any = None, **style: Any) -> Any:
    """The loss of each epoch."""
    losses = _entry(model, "losses", "no epoch was trained")
    ax = _axes(ax, "epoch", "loss")
    ax.plot(range(1, len(losses) + 1), losses, **style)
    return ax


def orders(model: Estimator, *, ax: Any = None, **style: Any) -> Any:
    """The nodes that halted at each order."""
    counts = _entry(model, "order_histogram", "this method has no orders")
    ax = _axes(ax, "order", "nodes")
    ax.bar(range(len(counts)), counts, **style)
    return ax


def k_scores(model: Estimator, *, ax: Any = None, **style: Any) -> Any:
    """The score of each number of clusters that was tried, and the choice."""
    scores = sorted((entry["k"], entry["score"]) for entry in _entry(model, "k_scores", "n_clusters was given"))
    ax = _axes(ax, "clusters", "score")
    ax.plot(*zip(*scores, strict=True), **{"marker": ".", **style})
    ax.axvline(model.n_clusters_, color="grey", linestyle=":")
    return ax
