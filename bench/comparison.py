"""What the sections of compare.py share: the choice of graphs, the clock, and the scoring of any library's clusters."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from harness import SHARED, Json, Runner
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from shapes import Graph, find_graph
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix
from threadpoolctl import threadpool_limits  # type: ignore[import-not-found]

T = TypeVar("T")


@dataclass
class Comparison:
    runner: Runner
    size: str  # full, quick or smoke
    chosen_graphs: Sequence[str] | None
    folder: Path

    def limit_threads(self) -> None:
        """Of the libraries that have been imported so far."""
        threadpool_limits(self.runner.threads)
        if torch := sys.modules.get("torch"):
            torch.set_num_threads(self.runner.threads)
            # Smoothcut's products use TF32 too.
            torch.backends.cuda.matmul.allow_tf32 = True

    @property
    def on_gpu(self) -> bool:
        return self.runner.device != "cpu"

    def graphs(self, by_size: Mapping[str, Sequence[str]]) -> Iterator[Graph]:
        for name in self.chosen_graphs or by_size[self.size]:
            if graph := find_graph(name, self.folder):
                yield graph
            else:
                print(f"{name} is skipped: it is no generated shape, and not in {SHARED / 'data'}", file=sys.stderr)

    def timed(self, work: Callable[[], T]) -> tuple[float, T]:
        """The least time of up to five calls, and the last result. Calls that take seconds are not repeated, except on
        a GPU, where the first may compile kernels."""
        times: list[float] = []
        while True:
            self._wait()
            start = time.perf_counter()
            result = work()
            self._wait()
            times.append(time.perf_counter() - start)
            enough = sum(times) > (2 if self.size == "full" else 1) and len(times) > self.on_gpu
            if enough or len(times) == (1 if self.size == "smoke" else 5):
                return min(times), result

    def _wait(self) -> None:
        if self.on_gpu and (torch := sys.modules.get("torch")):
            torch.cuda.synchronize(self.runner.device)


def try_peers(peers: Mapping[str, Callable[[], T]]) -> dict[str, T]:
    """A peer that cannot run here, for want of a compiler or of memory, is named and left out."""
    results = {}
    for name, peer in peers.items():
        try:
            results[name] = peer()
        except Exception as error:
            print(f"{name} failed: {error!r}", file=sys.stderr)
    return results


def quality(graph: Graph, clusters: NDArray[Any]) -> Json:
    """In the form of a summary. The scorer is scikit-learn's, for us as for the peers."""
    table = contingency_matrix(graph.labels, clusters)
    acc = table[linear_sum_assignment(-table)].sum() / table.sum()
    nmi, ari = (score(graph.labels, clusters) for score in (normalized_mutual_info_score, adjusted_rand_score))
    return {"metrics": {"acc": float(acc), "nmi": float(nmi), "ari": float(ari)}}


def conclude(figures: Json, name: str, speed_ups: Sequence[float]) -> None:
    if speed_ups:
        figures[name] = {"geometric_mean": statistics.geometric_mean(speed_ups), "least": min(speed_ups)}
        print(f"\n{name}: geometric mean {figures[name]['geometric_mean']:.2f}x, least {min(speed_ups):.2f}x")
