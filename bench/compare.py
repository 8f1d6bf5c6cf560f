#!/usr/bin/env python3
"""Smoothcut beside its fastest peers, on one device with equal threads, with the quality beside every time.

tools/peers makes a Python environment for it. It prints Markdown tables.
"""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from importlib import metadata
from pathlib import Path

from harness import BUILD, Json, Runner, save

SECTIONS = ("methods", "epoch", "propagation", "kmeans", "fit", "leiden")
PEERS = ("torch", "scikit-learn", "pyagc", "flash-kmeans", "networkit", "igraph")


def setting(args: argparse.Namespace) -> Json:
    """What the figures depend on."""
    installed = {package.name: package.version for package in metadata.distributions()}
    return {
        "device": args.device,
        "threads": args.threads,
        "size": args.size,
        "devices": subprocess.check_output([BUILD / "smoothcut", "devices"], text=True).splitlines(),
        "peers": {name: installed.get(name) for name in PEERS},
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; by default all")
    Runner.add_options(parser)
    sizes = parser.add_mutually_exclusive_group()
    sizes.add_argument("--quick", dest="size", action="store_const", const="quick", help="fewer and smaller shapes")
    sizes.add_argument("--smoke", dest="size", action="store_const", const="smoke", help="only show that it runs")
    parser.add_argument("--graphs", nargs="+", metavar="NAME", help="instead of each section's own; see shapes.py")
    parser.set_defaults(size="full")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no section {', '.join(unknown)}")

    runner = Runner(args.device, args.threads)
    # The peers read their thread counts as they load, so they are imported only after this.
    os.environ.update(runner.environment())
    sys.path.insert(0, str(BUILD / "python"))
    warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)")
    from comparison import Comparison

    figures = {"setting": setting(args)}
    print(*(f"- {name}: {value}" for name, value in figures["setting"].items()), sep="\n")
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(runner, args.size, args.graphs, Path(folder))
        for name in args.sections or SECTIONS:
            print(f"\n## {name}\n", flush=True)
            start = time.perf_counter()
            figures[name] = {}
            try:
                section = importlib.import_module(f"compare_{name}")
                comparison.limit_threads()
                section.run(comparison, figures[name])
            except Exception as error:  # The rows so far are kept, and the other sections still run.
                traceback.print_exc()
                figures[name]["error"], failed = repr(error), True
            figures[name]["section_seconds"] = time.perf_counter() - start
            save(args.json, figures)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
