"""Every method with its defaults: as a whole process, as a call in C++, and as a call in Python."""

from functools import partial

import smoothcut
from comparison import Comparison, quality
from harness import Json, print_header, print_row, scores

GRAPHS = {
    "smoke": ["tiny"],
    "quick": ["cora", "small_narrow_hubs"],
    "full": ["cora", "small_narrow_hubs", "small_wide_even", "large_narrow_even", "large_wide_hubs"],
}
ESTIMATORS: dict[str, type[smoothcut.Estimator] | None] = {
    "auto": smoothcut.Smoothcut,
    "nasgc": smoothcut.NASGC,
    "asgc": smoothcut.ASGC,
    "agc": smoothcut.AGC,
    "hole": smoothcut.HoLe,
    "kmeans": None,
    "spectral-features": None,
    "spectral-graph": None,
}


def run(comparison: Comparison, figures: Json) -> None:
    runner = comparison.runner
    times = ["Process (s)", "Load (s)", "Report (s)", "C++ fit (s)"]
    print_header(["Graph", "Method", *times, "ACC / NMI", "Python fit (s)", "ACC / NMI"])
    for graph in comparison.graphs(GRAPHS):
        for method, estimator in ESTIMATORS.items():
            summary = runner.cluster(graph.path, "--method", method)
            row = figures[f"{graph.name}/{method}"] = {"command": summary}
            cells = [f"{summary['seconds'][part]:.3f}" for part in ("process", "load", "report", "fit")]
            in_python = ["", ""]
            if estimator:
                # The command does not keep the embedding either.
                model = estimator(graph.classes, device=runner.device, threads=runner.threads, keep_embedding=False)
                seconds, found = comparison.timed(partial(model.fit_predict, graph.features, adjacency=graph.adjacency))
                row["python"] = {"seconds": seconds, **quality(graph, found)}
                in_python = [f"{seconds:.3f}", scores(row["python"])]
            print_row([graph.name, method, *cells, scores(summary), *in_python])
