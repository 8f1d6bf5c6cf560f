#!/usr/bin/env python3
"""Scores the default method, with k and without, beside Leiden and Infomap on the edges alone.

Cells are ARI, as the mean over the seeds. An input without edges gives the peers its 15 exact nearest neighbours.
It needs igraph and scikit-learn. Options after `--` go to `smoothcut cluster`.
"""

import argparse
import itertools
import random
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import igraph
import numpy as np
import scipy.sparse as sp
from harness import BUILD, SHARED, Runner, print_header, print_row, read_features, read_sparse, save
from numpy.typing import NDArray
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

# Their classes mostly do not follow their edges, so no clustering is expected to find them.
UNSCORED = ("texas", "tolokers")
COLUMNS = ("With k", "Without k", "Two seeds agree", "Leiden", "Infomap")


def ours(path: Path, k: object, seed: int, runner: Runner, options: Sequence[str]) -> NDArray[Any]:
    with tempfile.TemporaryDirectory() as out:
        command = [BUILD / "smoothcut", "cluster", *([] if "adj_data" in np.load(path) else ["--features"]), path]
        command += ["-k", k, "--seed", seed, "--device", runner.device, "--threads", runner.threads, *options]
        subprocess.run([*map(str, command), "--no-report", "--out", out], check=True, capture_output=True)
        return np.loadtxt(Path(out) / "clusters.csv", int, delimiter=",", skiprows=1, usecols=1)


def peers(arrays: Mapping[str, Any], seed: int) -> list[list[int]]:
    edges = read_sparse(arrays, "adj") if "adj_data" in arrays else kneighbors_graph(read_features(arrays), 15)
    graph = igraph.Graph(edges.shape[0], np.transpose(sp.triu(edges + edges.T, 1).nonzero()))
    random.seed(seed)
    return [
        graph.community_leiden("modularity", n_iterations=-1).membership,
        graph.community_infomap(trials=1).membership,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graphs", nargs="+", help="only these, by name")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("options", nargs="*")
    Runner.add_options(parser)
    args = parser.parse_args()
    runner = Runner(args.device, args.threads)
    paths = [path for folder in ("data", "kinds") for path in sorted((SHARED / folder).glob("*.npz"))]

    figures: dict[str, list[float]] = {}
    print_header(["Graph", "Classes", "Chosen", *COLUMNS])
    for path in paths:
        if path.stem not in args.graphs if args.graphs else path.stem in UNSCORED:
            continue
        arrays = np.load(path)
        known = arrays["labels"] >= 0
        classes = arrays["labels"][known]
        k = len(np.unique(classes))
        given, chosen = ([ours(path, n, s, runner, args.options) for s in range(args.seeds)] for n in (k, "auto"))
        results = [given, chosen, *zip(*(peers(arrays, seed) for seed in range(args.seeds)), strict=True)]
        row = [float(np.mean([adjusted_rand_score(classes, np.array(c)[known]) for c in runs])) for runs in results]
        row.insert(2, float(np.mean([adjusted_rand_score(*pair) for pair in itertools.combinations(chosen, 2)] or 1)))
        figures[path.stem] = row
        print_row([path.stem, k, ", ".join(str(c.max() + 1) for c in chosen), *(f"{value:.2f}" for value in row)])
    print_row(["**Mean**", "", "", *(f"{value:.3f}" for value in np.mean(list(figures.values()), axis=0))])
    save(args.json, {name: dict(zip(COLUMNS, row, strict=True)) for name, row in figures.items()})


if __name__ == "__main__":
    main()
