"""k-means with 10 restarts in float32, beside scikit-learn, which runs on the CPU, and on a GPU beside flash-kmeans.

Each library seeds and stops in its own default way, so the inertia of the clusters stands beside each time.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import smoothcut
import torch
from comparison import Comparison, conclude, quality, try_peers
from harness import Json, print_header, print_row, scores
from numpy.typing import NDArray
from sklearn.cluster import KMeans

RESTARTS = 10
QUICK = ["points_10k", "points_50k", "points_100k", "points_200k"]
GRAPHS = {"smoke": ["tiny"], "quick": QUICK, "full": [*QUICK, "points_1m"]}
Clusters = NDArray[Any]


def inertia(points: torch.Tensor, clusters: torch.Tensor, k: int) -> float:
    sums = torch.zeros(k, points.shape[1], dtype=points.dtype, device=points.device).index_add_(0, clusters, points)
    means = sums / clusters.bincount(minlength=k).clamp_min(1)[:, None]
    return float((points - means[clusters]).square_().sum())


def by_smoothcut(points: torch.Tensor, k: int, device: smoothcut.Device) -> Clusters:
    return smoothcut.kmeans(points, k, restarts=RESTARTS, device=device).labels


def by_scikit_learn(points: NDArray[np.float32], k: int, algorithm: str) -> Clusters:
    return np.asarray(KMeans(k, n_init=RESTARTS, algorithm=algorithm, random_state=0).fit(points).labels_)


def by_flash_kmeans(points: torch.Tensor, k: int, batch: int) -> Clusters:
    """It has no restarts of its own, but takes a batch of data sets."""
    from flash_kmeans import FlashKMeans  # type: ignore[import-not-found]

    copies = points.expand(batch, -1, -1).contiguous()
    models = (FlashKMeans(points.shape[1], k, seed=seed, device=points.device) for seed in range(RESTARTS // batch))
    found = [clusters.long() for model in models for clusters in model.fit(copies).cluster_ids_b]
    return np.asarray(min(found, key=lambda clusters: inertia(points, clusters, k)).cpu())


def run(comparison: Comparison, figures: Json) -> None:
    device = smoothcut.Device(comparison.runner.device, threads=comparison.runner.threads)
    speed_ups: dict[str, list[float]] = {"scikit-learn": [], "flash-kmeans": []}
    print_header(["Points", "Columns", "k", "Version", "Time (s)", "Against ours", "Inertia over ours", "ACC / NMI"])
    for graph in comparison.graphs(GRAPHS):
        points, k = graph.dense_features, graph.classes
        on_device = torch.tensor(points, device=comparison.runner.device)
        peers: dict[str, Callable[[], Clusters]] = {
            f"scikit-learn, {algorithm}": partial(by_scikit_learn, points, k, algorithm)
            for algorithm in ("lloyd", "elkan")
        }
        if comparison.on_gpu:
            peers |= {f"flash-kmeans, {n} at once": partial(by_flash_kmeans, on_device, k, n) for n in (1, RESTARTS)}
        results = {"Smoothcut": comparison.timed(partial(by_smoothcut, on_device, k, device))}
        results |= try_peers({name: partial(comparison.timed, peer) for name, peer in peers.items()})

        rows = figures[graph.name] = {}
        for version, (seconds, found) in results.items():
            spread = inertia(on_device.double(), torch.tensor(found, device=on_device.device).long(), k)
            row = rows[version] = {"seconds": seconds, "inertia": spread, **quality(graph, found)}
            ratios = [f"{seconds / rows['Smoothcut']['seconds']:.2f}x", f"{spread / rows['Smoothcut']['inertia']:.4f}"]
            print_row([f"{len(points):,}", points.shape[1], k, version, f"{seconds:.3f}", *ratios, scores(row)])
        for library, ratios_so_far in speed_ups.items():
            if times := [seconds for version, (seconds, _) in results.items() if version.startswith(library)]:
                ratios_so_far.append(min(times) / results["Smoothcut"][0])
    for library, ratios_so_far in speed_ups.items():
        conclude(figures, f"Against the faster version of {library}", ratios_so_far)
