#!/usr/bin/env python3
"""Whole fits of generated graphs that have the shapes of large public ones."""

import argparse
import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, Runner, print_header, print_row, save, scores

SHAPES = {
    "pubmed": "--nodes 19717 --edges 44338 --features 500 -k 3 --words 50 --noise 12 --inside 0.8",
    "arxiv": "--nodes 169343 --edges 1200000 --features 128 -k 40 --noise 0.5 --inside 0.6",
    "reddit": "--nodes 232965 --edges 57000000 --features 602 -k 41 --noise 0.5 --inside 0.6",
    "products": "--nodes 2449029 --edges 62000000 --features 100 -k 47 --noise 0.5 --inside 0.6",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Runner.add_options(parser)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--methods", nargs="+", default=["auto"])
    args = parser.parse_args()
    runner = Runner(args.device, args.threads)

    figures = {}
    print_header(["Shape", "Method", "Fit (s)", "Process (s)", "Device (GiB)", "Host (GiB)", "ACC / NMI"])
    for shape in args.shapes:
        with tempfile.TemporaryDirectory() as folder:
            graph = Path(folder) / "graph.npz"
            command = [str(BUILD / "smoothcut"), "generate", "--out", str(graph), *SHAPES[shape].split()]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            for method in args.methods:
                summary = runner.cluster(graph, "--method", method)
                seconds, memory = summary["seconds"], summary["peak_memory_bytes"]
                figures[f"{shape}/{method}"] = summary
                measured = (seconds["fit"], seconds["total"], memory["device"] / 2**30, memory["host"] / 2**30)
                print_row([shape, method, *(f"{value:.2f}" for value in measured), scores(summary)])
    save(args.json, figures)


if __name__ == "__main__":
    main()
