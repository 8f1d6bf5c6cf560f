"""The whole default fit, search included, beside one run each of PyAGC's S2CAG and M-S2CAG.

All are told the number of clusters, and are timed from arrays in host memory to clusters there. The peers get the dense
features and the edge index that they need for free.
"""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from comparison import Comparison, conclude, quality, try_peers
from harness import Json, print_header, print_row, scores
from numpy.typing import NDArray

QUICK = ["words", "coauthor_cs", "arxiv"]
GRAPHS = {"smoke": ["tiny"], "quick": QUICK, "full": [*QUICK, "github", "large_narrow_hubs", "large_wide_even"]}

# The settings of PyAGC's own benchmark for the graphs whose shapes these have. For every graph it tunes M-S2CAG to
# gamma = 1 and k-means, whereas the package's default is gamma = 0.9 and SNEM rounding.
TUNED_S2CAG: dict[str, Json] = {"arxiv": {"T": 30, "alpha": 1.4, "tau": 4}}
TUNED_MS2CAG: dict[str, Json] = {
    "arxiv": {"T": 16, "alpha": 2.5},
    "reddit": {"T": 10, "alpha": 1.05},
    "products": {"T": 16, "alpha": 1.1},
}


def import_pyagc() -> None:
    """Leaves out the __init__ of two packages. They import every data loader, with libraries that S2CAG does not need,
    one of which asks the network for updates."""
    for package in ("pyagc", "pyagc.models"):
        spec = importlib.util.find_spec(package)
        if spec is None:
            raise ModuleNotFoundError(f"Python has no {package}; see tools/peers")
        sys.modules[package] = importlib.util.module_from_spec(spec)
    for module in ("pyagc.models.s2cag", "pyagc.clusters"):
        importlib.import_module(module)


def by_pyagc(
    x: torch.Tensor, edges: torch.Tensor, k: int, device: str, model: str, settings: Json, rounding: str
) -> NDArray[Any]:
    from pyagc.clusters import KMeansClusterHead  # type: ignore[import-not-found]
    from pyagc.models import s2cag  # type: ignore[import-not-found]

    torch.manual_seed(0)
    with torch.no_grad():
        embedding = getattr(s2cag, model)(k, **settings).embed(x.to(device), edges.to(device))
        embedding = torch.nn.functional.normalize(embedding)
        if rounding == "snem":
            return np.asarray(s2cag.snem_rounding(embedding, k).cpu())
        head = KMeansClusterHead(k, backend="sklearn" if device == "cpu" else "torch", random_state=0)
        return np.asarray(head.fit_predict(embedding).cpu())


def run(comparison: Comparison, figures: Json) -> None:
    import_pyagc()
    speed_ups = []
    print_header(["Graph", "Nodes", "Version", "Fit (s)", "Against ours", "ACC / NMI"])
    for graph in comparison.graphs(GRAPHS):
        summary = comparison.runner.cluster(graph.path)
        ours = summary["seconds"]["fit"]
        rows = figures[graph.name] = {"Smoothcut": {"seconds": ours, "metrics": summary["metrics"]}}

        edges = torch.tensor(np.stack(graph.adjacency.nonzero()), dtype=torch.int64)
        fit = partial(by_pyagc, torch.from_numpy(graph.dense_features), edges, graph.classes, comparison.runner.device)
        peers: dict[str, Callable[[], NDArray[Any]]] = {
            "S2CAG": partial(fit, "S2CAG", TUNED_S2CAG.get(graph.name, {}), "snem"),
            "M-S2CAG, default": partial(fit, "MS2CAG", {}, "snem"),
            "M-S2CAG, tuned": partial(fit, "MS2CAG", {"gamma": 1.0, **TUNED_MS2CAG.get(graph.name, {})}, "kmeans"),
        }
        results = try_peers({name: partial(comparison.timed, peer) for name, peer in peers.items()})
        rows |= {name: {"seconds": seconds, **quality(graph, found)} for name, (seconds, found) in results.items()}
        for version, row in rows.items():
            cells = [f"{row['seconds']:.3f}", f"{row['seconds'] / ours:.2f}x", scores(row)]
            print_row([graph.name, f"{summary['nodes']:,}", version, *cells])
        speed_ups.append(min(row["seconds"] for name, row in rows.items() if name.startswith("M-S2CAG")) / ours)
    conclude(figures, "Against the faster M-S2CAG", speed_ups)
