#!/usr/bin/env python3
"""Whole fits of generated graphs that have the shapes of large public ones. Options after -- go to `cluster`."""

import argparse
import tempfile
from pathlib import Path

from harness import Runner, print_header, print_row, save, scores
from shapes import GENERATED, find_graph


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Runner.add_options(parser)
    parser.add_argument("--shapes", nargs="+", choices=GENERATED, default=["arxiv", "reddit", "products"])
    parser.add_argument("--methods", nargs="+", default=["auto"])
    parser.add_argument("--keep", type=Path, help="keep the graphs in this folder, and use those that are there")
    parser.add_argument("options", nargs="*")
    args = parser.parse_args()
    runner = Runner(args.device, args.threads)

    figures = {}
    print_header(["Shape", "Method", "Fit (s)", "Process (s)", "Device (GiB)", "Host (GiB)", "ACC / NMI"])
    for shape in args.shapes:
        with tempfile.TemporaryDirectory() as folder:
            graph = find_graph(shape, args.keep or Path(folder))
            assert graph
            for method in args.methods:
                summary = runner.cluster(graph.path, "--method", method, *args.options)
                seconds, memory = summary["seconds"], summary["peak_memory_bytes"]
                figures[f"{shape}/{method}"] = summary
                measured = (seconds["fit"], seconds["total"], memory["device"] / 2**30, memory["host"] / 2**30)
                print_row([shape, method, *(f"{value:.2f}" for value in measured), scores(summary)])
    save(args.json, figures)


if __name__ == "__main__":
    main()
