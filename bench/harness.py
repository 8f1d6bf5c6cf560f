"""What the benchmark scripts share: where things are, and how to run the program."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("SMOOTHCUT_SHARED", ROOT.parent / "shared"))
BUILD = Path(os.environ.get("SMOOTHCUT_BUILD", ROOT / "build"))

Json = dict[str, Any]


@dataclass
class Runner:
    device: str
    threads: int
    cache: Path | None = None  # a folder of finished runs, from which a long table resumes

    @staticmethod
    def add_options(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--device", default="cpu", help="cpu or cuda")
        parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
        parser.add_argument("--json", type=Path, help="also write the figures to this file")

    def environment(self) -> dict[str, str]:
        """Gives a peer as many threads as we have."""
        return {**os.environ, **{f"{name}_NUM_THREADS": str(self.threads) for name in ("OMP", "MKL", "NUMBA")}}

    def cluster(self, graph: Path, *options: object, choose_k: bool = False) -> Json:
        """Runs `smoothcut cluster` with as many clusters as the file has classes, and returns its summary.

        Its `seconds` gain `process`, from starting the program to its exit.
        """
        kept = self.cache / ("_".join(map(str, (graph.stem, *options))) + ".json") if self.cache else None
        if kept and kept.exists():
            return dict(json.loads(kept.read_text()))
        classes = "auto" if choose_k else len(np.unique(np.load(graph)["labels"]))
        with tempfile.TemporaryDirectory() as out:
            command = [BUILD / "smoothcut", "cluster", graph, "-k", classes, "--out", out, "--quiet"]
            command += ["--device", self.device, "--threads", self.threads, *options]
            start = time.perf_counter()
            subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
            process_seconds = time.perf_counter() - start
            summary: Json = json.loads((Path(out) / "summary.json").read_text())
            summary["seconds"]["process"] = process_seconds
        if kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            save(kept, summary)
        return summary


class Stopwatch:
    """Adds up the time of its `with` blocks, by the clock and by the processors, child processes included."""

    def __init__(self) -> None:
        self.seconds = self.cpu_seconds = 0.0

    def _add(self, sign: int) -> None:
        self.seconds += sign * time.perf_counter()
        self.cpu_seconds += sign * sum(os.times()[:4])

    def __enter__(self) -> "Stopwatch":
        self._add(-1)
        return self

    def __exit__(self, *error: object) -> None:
        self._add(1)

    def cells(self) -> list[str]:
        return [f"{self.seconds:.1f}", f"{self.cpu_seconds:.1f}"]


def read_sparse(arrays: Mapping[str, Any], name: str) -> sp.csr_matrix:
    parts = tuple(arrays[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
    return sp.csr_matrix(parts, shape=arrays[f"{name}_shape"])


def read_features(arrays: Mapping[str, Any]) -> NDArray[Any] | sp.csr_matrix:
    return arrays["attr_matrix"] if "attr_matrix" in arrays else read_sparse(arrays, "attr")


def mean_metrics(summary: Json) -> dict[str, float]:
    metrics: dict[str, float] = summary["metrics_mean" if "metrics_mean" in summary else "metrics"]
    return metrics


def scores(summary: Json, names: Sequence[str] = ("acc", "nmi")) -> str:
    """Percentages, averaged over the runs."""
    metrics = mean_metrics(summary)
    return " / ".join(f"{100 * metrics[name]:.1f}" for name in names)


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_header(cells: Sequence[str]) -> None:
    print_row(cells)
    print("|---" * len(cells) + "|")


def save(path: Path | None, figures: object) -> None:
    if path:
        path.write_text(json.dumps(figures, indent=1))
