#!/usr/bin/env python3
"""The default fit on ranks beside one process: memory, time, traffic and agreement.

The graph has shuffled ids, so nearly every row is a boundary row. Options after -- go to `cluster`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import BUILD, Json, Runner, Stopwatch, print_header, print_row, save, scores
from numpy.typing import NDArray
from shapes import GENERATED, find_graph

Labels = NDArray[np.int64]


def converted(shape: str, folder: Path) -> tuple[Path, int]:
    """With its number of classes."""
    graph = find_graph(shape, folder)
    assert graph
    if not (folder / shape).is_dir():
        command = [str(BUILD / "smoothcut"), "convert", str(graph.path), "--out", str(folder / shape)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return folder / shape, graph.classes


def fit(ranks: int, runner: Runner, arguments: list[object]) -> tuple[Json, Labels]:
    """No ranks stand for one process without MPI. Ranks divide the threads among them."""
    launcher: list[object] = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", ranks]
    if ranks > runner.threads:
        launcher += ["--mca", "mpi_yield_when_idle", 1]
    with tempfile.TemporaryDirectory() as out, Stopwatch() as taken:
        command = [BUILD / "smoothcut", "cluster", *arguments, "--out", out, "--quiet", "--device", runner.device]
        command += ["--threads", max(runner.threads // max(ranks, 1), 1)]
        command = [*launcher, *command, "--mpi"] if ranks else command
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
        summary: Json = json.loads((Path(out) / "summary.json").read_text())
        clusters = np.loadtxt(Path(out) / "clusters.csv", np.int64, delimiter=",", skiprows=1, usecols=1)
    summary["seconds"]["cpu"] = taken.cpu_seconds
    return summary, clusters


def adjusted_rand_index(first: Labels, second: Labels) -> float:
    """The machine of a bundle may lack scikit-learn."""

    def pairs(labels: Labels) -> float:
        sizes = np.unique(labels, return_counts=True)[1].astype(float)
        return float(sizes @ (sizes - 1))

    chance = pairs(first) * pairs(second) / (len(first) * (len(first) - 1))
    return (pairs(first * (second.max() + 1) + second) - chance) / ((pairs(first) + pairs(second)) / 2 - chance)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Runner.add_options(parser)
    parser.add_argument("--shape", choices=GENERATED, default="nodes_1500k")
    parser.add_argument("--ranks", nargs="+", type=int, default=[2, 4])
    parser.add_argument("--agreement", type=float, default=-1, help="fail if an ARI with one process is below this")
    parser.add_argument("--keep", type=Path, help="keep the graph in this folder, and use one that is there")
    parser.add_argument("options", nargs="*")
    args = parser.parse_args()
    runner = Runner(args.device, args.threads)

    figures = {}
    sizes = ["Host (MiB)", "Of one process", "Device (MiB)", "Received (MiB)"]
    print_header(["Ranks", "Transport", "Fit (s)", "Of one process", "CPU (s)", *sizes, "ARI with it", "ACC / NMI"])
    with tempfile.TemporaryDirectory() as scratch:
        folder, k = converted(args.shape, args.keep or Path(scratch))
        for ranks in (0, *args.ranks):
            summary, clusters = fit(ranks, runner, [folder, "-k", k, *args.options])
            if not ranks:
                alone, expected = summary, clusters
            figures[ranks] = summary | {"agreement": (agreement := adjusted_rand_index(expected, clusters))}
            seconds, memory = summary["seconds"], summary["peak_memory_bytes"]
            shared = summary.get("ranks", {"count": "One process", "transport": "", "bytes_received": 0})
            cells = [shared["count"], shared["transport"], f"{seconds['fit']:.2f}"]
            cells += [f"{seconds['fit'] / alone['seconds']['fit']:.2f}x", f"{seconds['cpu']:.1f}", memory["host"] >> 20]
            cells += [f"{memory['host'] / alone['peak_memory_bytes']['host']:.0%}", memory["device"] >> 20]
            print_row([*cells, shared["bytes_received"] >> 20, f"{agreement:.3f}", scores(summary)])
    save(args.json, figures)
    if min(row["agreement"] for row in figures.values()) < args.agreement:
        sys.exit("The ranks do not agree with one process.")


if __name__ == "__main__":
    main()
