"""Plots of a fitted estimator, with Matplotlib. Each draws on `ax`, or else on a new figure, and returns the axes."""

import colorsys
import math
import textwrap
from typing import Any

import numpy as np

from ._estimator import Estimator
from ._libraries import is_instance, on_host
from .estimators import Smoothcut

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


# The report's, from Petroff (2021): readers with any common kind of colour blindness can tell them apart.
_PALETTE = "#3f90da #ffa90e #bd1f01 #94a4a2 #832db6 #a96b59 #e76300 #b9ac70 #717581 #92dadd"
_MOST_NAMED = 30


def _colours(clusters: Any) -> Any:
    """A colour for each of these clusters' numbers."""
    from matplotlib.colors import to_rgb

    known = [to_rgb(colour) for colour in _PALETTE.split()]
    # Beyond them, hues advance by the golden angle, at three levels of lightness.
    known += [
        colorsys.hls_to_rgb(number * 137.5 / 360 % 1, 0.4 + 0.14 * (number % 3), 0.52)
        for number in range(len(known), np.max(clusters) + 1)
    ]
    return np.array(known)[clusters]


def _names(model: Estimator) -> dict[int, str]:
    """A pickle of an earlier release has none."""
    profiles = vars(model).get("_profiles_", {"cluster": [], "name": []})
    return dict(zip(profiles["cluster"], profiles["name"], strict=True))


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
    ax.scatter(first, second, **{"c": _colours(model.labels_[nodes]), "s": 10, "linewidths": 0, **style})
    return ax


def sizes(model: Estimator, *, ax: Any = None, **style: Any) -> Any:
    """The nodes in each cluster, in the colours of `embedding`."""
    model._check_fitted()
    ax = _axes(ax, "cluster", "nodes")
    clusters, counts = np.unique(model.labels_, return_counts=True)
    ax.bar(clusters, counts, **{"color": _colours(clusters), **style})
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


def _side_by_side(places: Any, slide_of: Any, slides: int) -> tuple[Any, Any]:
    """Moves each slide to its cell of a grid. Also gives the middle of each cell's upper edge."""
    low, high = np.full((slides, 2), np.inf), np.full((slides, 2), -np.inf)
    np.minimum.at(low, slide_of, places)
    np.maximum.at(high, slide_of, places)
    cell = (high - low).max(axis=0)
    cell += 0.15 * (cell.max() or 1)
    rows, columns = np.divmod(np.arange(slides), max(3, math.ceil(math.sqrt(slides))))
    middles = np.stack([columns, rows], axis=1) * cell
    return places + (middles - (low + high) / 2)[slide_of], middles - [0, (high - low)[:, 1].max() / 2]


def tissue(
    result: Any,
    coordinates: Any = "spatial",
    *,
    batch: Any = None,
    key: str = "smoothcut",
    ax: Any = None,
    **style: Any,
) -> Any:
    """The nodes at their first two coordinates, coloured by cluster, with the slides side by side.

    result: a fitted estimator, with `coordinates` and `batch` as arrays; or an AnnData after `tl.cluster`, with them as
        keys of obsm and obs, and `key` as its key_added.
    """
    from matplotlib.lines import Line2D

    if is_instance(result, "anndata", "AnnData"):
        if key not in result.obs or key not in result.uns:
            raise ValueError(f"there is nothing to plot: obs and uns have no {key!r}; call tl.cluster first")
        labels, slides = result.obs[key].to_numpy().astype(int), result.uns[key].get("batches", 1)
        names = {int(number): name for number, name in result.uns[key].get("profiles", {"name": {}})["name"].items()}
        coordinates = result.obsm[coordinates] if isinstance(coordinates, str) else coordinates
        batch = result.obs[batch] if isinstance(batch, str) else batch
    else:
        result._check_fitted()
        labels, slides, names = result.labels_, result.summary_.get("batches", 1), _names(result)
    places = np.asarray([] if isinstance(coordinates, str) else on_host(coordinates), float)
    if places.ndim != 2 or len(places) != len(labels) or places.shape[1] < 2:
        raise ValueError(f"coordinates must have two or three numbers for each of the {len(labels)} nodes")
    if batch is None and slides > 1:
        raise ValueError(f"the fit had {slides} batches, which would lie on top of each other; give batch")
    titles, slide_of = np.unique(np.zeros(len(labels)) if batch is None else on_host(batch), return_inverse=True)
    if slide_of.shape != labels.shape:
        raise ValueError(f"batch must have a value for each of the {len(labels)} nodes")
    places, tops = _side_by_side(places[:, :2], slide_of, len(titles))

    ax = _axes(ax, "", "", counts=False)
    # Dots just fill the picture. Its longer side takes about the axes' width, in points.
    extent = np.ptp(places, axis=0)
    side = ax.get_position().width * ax.figure.get_figwidth() * 72
    area = min(60, 0.7 * side**2 * max(extent.min() / (extent.max() or 1), 0.05) / len(labels))
    ax.scatter(*places.T, **{"c": _colours(labels), "s": area, "linewidths": 0, **style})
    for title, (x, y) in zip(titles, tops, strict=True) if batch is not None else ():
        ax.annotate(str(title), (x, y), (0, 6), textcoords="offset points", ha="center", parse_math=False)
    ax.set_aspect("equal")
    ax.yaxis.set_inverted(True)  # As in an image.
    ax.set_axis_off()
    shown = np.unique(labels)[:_MOST_NAMED]
    legend = ax.legend(
        [Line2D([], [], color=colour, marker="o", linestyle="") for colour in _colours(shown)],
        [f"{number} {names.get(number, '')}".strip() for number in shown],
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return ax


def tree(model: Smoothcut, *, ax: Any = None, **style: Any) -> Any:
    """A row for each level from coarse to fine. A group is as wide as it has nodes, and lies under its parent."""
    from matplotlib.collections import PolyCollection

    levels = _entry(model, "levels", "only the default method of this release has a tree")
    paths, counts = np.unique(model.levels_, axis=0, return_counts=True)
    chosen = next(row for row, level in enumerate(levels) if level["chosen"])
    ends, names = np.concatenate([[0], np.cumsum(counts)]), _names(model)
    ax = _axes(ax, "nodes", "clusters in the level")
    for row in range(len(levels)):
        firsts = np.flatnonzero(np.diff(paths[:, row], prepend=-1))
        lefts, rights, clusters = ends[firsts], ends[[*firsts[1:], len(paths)]], paths[firsts, chosen]
        boxes = np.stack(np.broadcast_arrays([lefts, lefts, rights, rights], row + 0.45 * np.c_[[-1, 1, 1, -1]]))
        colours = "lightgrey" if row < chosen else _colours(clusters)
        look = {"facecolors": colours, "edgecolors": "white", "linewidths": min(1, 40 / len(firsts))}
        ax.add_collection(PolyCollection(boxes.T, **{**look, "alpha": 1 if row <= chosen else 0.6, **style}))
        for left, right, cluster in zip(lefts, rights, clusters, strict=True) if row == chosen else ():
            if room := int(60 * (right - left) / ends[-1]):
                name = textwrap.wrap(names.get(cluster, ""), room, max_lines=2, placeholder="…") if room > 5 else []
                plate = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}
                words = "\n".join([str(cluster), *name])
                ax.text((left + right) / 2, row, words, ha="center", va="center", size=8, bbox=plate, parse_math=False)
    ax.set(xlim=(0, ends[-1]), ylim=(len(levels) - 0.5, -0.5))
    ax.set_yticks(range(len(levels)), [str(level["clusters"]) for level in levels])
    return ax
