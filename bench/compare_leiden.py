"""The whole default fit without k, beside community detection on the edges alone.

Every time runs from a graph in the library's own form to its clusters, with the library's default settings. So ours
includes checking the arrays, building the graph and all levels of the tree, and the peers' does not.
igraph has one thread.
"""

import random
from collections.abc import Callable
from typing import Any

import igraph
import networkit
import numpy as np
import scipy.sparse as sp
from comparison import Comparison, conclude, quality
from harness import Json, print_header, print_row, scores
from shapes import Graph

QUICK = ["github", "arxiv", "nodes_500k"]
GRAPHS = {"smoke": ["tiny"], "quick": QUICK, "full": [*QUICK, "coauthor_cs", "arxiv_hubs", "nodes_1m"]}
OURS = {"Smoothcut": (), "Smoothcut, edges alone": ("--features-array", "none")}
YARDSTICK = "NetworKit ParallelLeiden"


def peers(graph: Graph, threads: int) -> dict[str, Callable[[], Any]]:
    nodes = graph.adjacency.shape[0]
    ends = np.array(sp.triu(graph.adjacency, 1).nonzero(), dtype=np.uint64)
    for_networkit = networkit.GraphFromCoo(tuple(ends), n=nodes)
    for_igraph = igraph.Graph(nodes, ends.T.astype(np.int64))
    networkit.setNumberOfThreads(threads)
    networkit.setSeed(0, False)
    random.seed(0)
    return {
        YARDSTICK: lambda: networkit.community.ParallelLeiden(for_networkit).run().getPartition().getVector(),
        "NetworKit PLM": lambda: networkit.community.PLM(for_networkit).run().getPartition().getVector(),
        "igraph Leiden": lambda: for_igraph.community_leiden("modularity").membership,
    }


def run(comparison: Comparison, figures: Json) -> None:
    speed_ups: dict[str, list[float]] = {version: [] for version in OURS}
    print_header(["Graph", "Nodes", "Version", "Fit (s)", "Against ParallelLeiden", "Clusters", "NMI / ARI"])
    for graph in comparison.graphs(GRAPHS):
        rows = figures[graph.name] = {}
        for version, options in OURS.items():
            summary = comparison.runner.cluster(graph.path, "--no-report", *options, choose_k=True)
            rows[version] = {
                "seconds": summary["seconds"]["fit"],
                "k": summary["clusters"],
                "metrics": summary["metrics"],
            }
        for version, peer in peers(graph, comparison.runner.threads).items():
            seconds, found = comparison.timed(peer)
            rows[version] = {"seconds": seconds, "k": len(set(found)), **quality(graph, np.array(found))}
        for version, row in rows.items():
            speed_up = rows[YARDSTICK]["seconds"] / row["seconds"]
            cells = [f"{row['seconds']:.2f}", f"{speed_up:.2f}x", f"{row['k']:,}", scores(row, ("nmi", "ari"))]
            print_row([graph.name, f"{summary['nodes']:,}", version, *cells])
            if version in OURS:
                speed_ups[version].append(speed_up)
    for version, ratios in speed_ups.items():
        conclude(figures, f"{version}, against ParallelLeiden", ratios)
