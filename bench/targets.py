#!/usr/bin/env python3
"""Measures what the GPU back end aims at, beside the aims, which are for an H100. It needs no peer's library.

compare.py has the peers in PyTorch. A missed aim is a figure and no failure, but wrong or unrepeatable clusters are.
"""

import argparse
import importlib.util
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from harness import BUILD, SHARED, Json, Runner, mean_metrics, print_header, print_row, save
from numpy.typing import NDArray
from shapes import Graph, find_graph

if TYPE_CHECKING:
    import smoothcut

T = TypeVar("T")
FIT_SECONDS = {"cora": 0.03, "arxiv": 0.08, "products": 0.6}


@dataclass
class Bench:
    runner: Runner
    folder: Path
    small: bool
    path: Path | None
    figures: Json = field(default_factory=dict)

    def graphs(self, *names: str) -> Iterator[Graph]:
        return filter(None, (find_graph(name, self.folder) for name in (["tiny"] if self.small else names)))

    def record(self, name: str, value: float, *, at_most: float | None = None, at_least: float | None = None) -> bool:
        """Saves at once, so that a run which is cut off keeps its rows."""
        met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
        aim = f"at most {at_most:g}" if at_most is not None else "" if at_least is None else f"at least {at_least:g}"
        self.figures[name] = {"measured": value} | ({"aim": aim, "met": met} if aim else {})
        print_row([name, f"{value:.4g}", aim, "" if not aim else "yes" if met else "no"])
        save(self.path, self.figures)
        return met

    def timed(self, work: Callable[[], T]) -> tuple[float, T]:
        """The least of three calls, of which the first loads kernels."""
        times = []
        for _ in range(1 if self.small else 3):
            start = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - start)
        return min(times), result

    def device(self) -> "smoothcut.Device":
        import smoothcut

        return smoothcut.Device(self.runner.device, threads=self.runner.threads)


def quality(bench: Bench) -> None:
    """The default method on every real graph: the CPU's mean NMI over three seeds, and equal bytes twice."""
    sound = True
    for graph in bench.graphs(*sorted(path.stem for path in (SHARED / "data").glob("*.npz"))):
        runners = (bench.runner, Runner("cpu", bench.runner.threads))
        here, on_cpu = (runner.cluster(graph.path, "--runs", 2 if bench.small else 3) for runner in runners)
        gain = mean_metrics(here)["nmi"] - mean_metrics(on_cpu)["nmi"]
        noise = max(summary["metrics_deviation"]["nmi"] for summary in (here, on_cpu))
        sound &= bench.record(f"{graph.name}: NMI less the CPU's", gain, at_least=-round(0.02 + 2 * noise, 3))
        written = set()
        for _ in range(2):
            with tempfile.TemporaryDirectory() as out:
                command = [BUILD / "smoothcut", "cluster", graph.path, "--out", out, "--embedding", "--no-report"]
                command += ["--quiet", "--device", bench.runner.device]
                subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
                written.add(b"".join(Path(out, name).read_bytes() for name in ("clusters.csv", "embedding.npy")))
        sound &= bench.record(f"{graph.name}: distinct results of two runs", len(written), at_most=1)
    if not sound:
        sys.exit("The device's clusters are worse than the CPU's, or do not repeat.")


def fit(bench: Bench) -> None:
    for graph in bench.graphs(*FIT_SECONDS):
        for choose_k in (False, True):
            summary = bench.runner.cluster(graph.path, choose_k=choose_k)
            name, seconds = f"{graph.name}, {'without' if choose_k else 'with'} k", summary["seconds"]
            aim = FIT_SECONDS.get(graph.name)
            bench.record(f"{name}: fit (s)", seconds["fit"], at_most=aim and aim * (1 + choose_k))
            bench.record(f"{name}: starting the device (s)", seconds["device_start"])
            bench.record(f"{name}: whole process (s)", seconds["process"])
            bench.record(f"{name}: NMI", summary["metrics"]["nmi"])


def break_even(bench: Bench) -> None:
    """Whole processes on both devices, from which the size follows at which `--device auto` should take the GPU."""
    for graph in bench.graphs("cora", "words", "nodes_100k"):
        for runner in (bench.runner, Runner("cpu", bench.runner.threads)):
            bench.record(f"{graph.name} on {runner.device} (s)", runner.cluster(graph.path)["seconds"]["process"])


def epochs(bench: Bench) -> None:
    options = (
        ("--epochs", 2, "--max-order", 4, "--hidden", 16) if bench.small else ("--preset", "cora", "--epochs", 200)
    )
    for graph in bench.graphs("cora"):
        seconds = bench.runner.cluster(graph.path, "--method", "nasgc", *options)["seconds"]
        bench.record(f"{graph.name}: NAS-GC's whole fit (s)", seconds["fit"], at_most=0.25)
        bench.record(f"{graph.name}: an epoch (s)", seconds["epoch"])


def against_cusparse(kernel: str, aims: dict[str, float], bench: Bench) -> None:
    """Each version of ours against the best of cuSPARSE's algorithms for the shape. A small run has only ours."""
    chosen = "tiny/(smoothcut|packed)" if bench.small else "[^t]"
    command = [BUILD / "smoothcut_bench", bench.runner.device, f"--benchmark_filter=^{kernel}/{chosen}"]
    shapes: dict[str, dict[str, float]] = {}
    for row in json.loads(subprocess.check_output([*map(str, command), "--benchmark_format=json"]))["benchmarks"]:
        if not row.get("error_occurred"):
            _, shape, version, *_ = row["name"].split("/")
            shapes.setdefault(shape, {})[version] = row["real_time"]
    for version, aim in aims.items():
        ratios = []
        for shape, times in shapes.items():
            bench.record(f"{shape}, {version} (us)", times[version])
            if theirs := [taken for name, taken in times.items() if name.startswith("cusparse")]:
                ratios.append(min(theirs) / times[version])
                bench.record(f"{shape}, {version}: speed-up", ratios[-1])
        if ratios:
            bench.record(f"{version}: mean speed-up", statistics.geometric_mean(ratios), at_least=aim)


def by_cugraph(ends: tuple[NDArray[Any], NDArray[Any]]) -> object:
    """From edges in host memory to clusters there, as our fit is timed."""
    import cudf
    import cugraph

    edges = cudf.DataFrame({"source": ends[0], "destination": ends[1], "weight": np.ones(len(ends[0]), np.float32)})
    graph = cugraph.Graph()
    graph.from_cudf_edgelist(edges, source="source", destination="destination", weight="weight")
    return cugraph.leiden(graph, random_state=0)[0].to_pandas()


def leiden(bench: Bench) -> None:
    has_peer = importlib.util.find_spec("cugraph") and not bench.small
    for graph in bench.graphs("arxiv", "nodes_1m"):
        ours = bench.runner.cluster(graph.path, choose_k=True)["seconds"]["fit"]
        bench.record(f"{graph.name}: fit without k (s)", ours)
        if has_peer:
            theirs, _ = bench.timed(partial(by_cugraph, graph.adjacency.nonzero()))
            bench.record(f"{graph.name}: speed-up over cuGraph's Leiden", theirs / ours, at_least=2)


def default(bench: Bench) -> None:
    """Our side of compare.py's `fit`."""
    for graph in bench.graphs("words", "coauthor_cs"):
        bench.record(f"{graph.name}: fit (s)", bench.runner.cluster(graph.path)["seconds"]["fit"])


def kmeans(bench: Bench) -> None:
    import smoothcut

    for graph in bench.graphs("points_50k", "points_200k"):
        seconds, _ = bench.timed(partial(smoothcut.kmeans, graph.dense_features, graph.classes, device=bench.device()))
        bench.record(f"{graph.name}: 10 restarts, from host memory (s)", seconds)


def neighbours(bench: Bench) -> None:
    import smoothcut
    from mixtures import COUNT, mixture

    points = mixture("falling", 500 if bench.small else 1_000_000)[0]
    seconds, found = bench.timed(partial(smoothcut.neighbours, points, COUNT, device=bench.device()))
    lengths = (points**2).sum(axis=1)
    recalls = []
    for row in np.random.default_rng(1).choice(len(points), 300, replace=False):
        gaps = lengths - 2 * (points @ points[row])
        gaps[row] = np.inf
        recalls.append(np.isin(np.argpartition(gaps, COUNT)[:COUNT], found.rows[row]).mean())
    bench.record(f"{COUNT} nearest of {len(points):,} x 50 (s)", seconds, at_most=1)
    bench.record("Their recall", float(np.mean(recalls)), at_least=0.95)


ROWS: dict[str, Callable[[Bench], None]] = {
    **{row.__name__: row for row in (quality, fit, break_even, epochs, default, leiden, kmeans, neighbours)},
    "propagation": partial(against_cusparse, "propagate", {"smoothcut": 1.3, "packed": 2}),
    "sweep": partial(against_cusparse, "sweep", {"smoothcut": 1.5}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("row", choices=ROWS)
    Runner.add_options(parser)
    parser.add_argument("--small", action="store_true", help="only show that it runs; its times mean nothing")
    parser.add_argument("--keep", type=Path, help="keep the graphs in this folder, and use those that are there")
    args = parser.parse_args()
    print_header(["What", "Measured", "Aim", "Met"])
    with tempfile.TemporaryDirectory() as folder:
        ROWS[args.row](Bench(Runner(args.device, args.threads), args.keep or Path(folder), args.small, args.json))


if __name__ == "__main__":
    main()
