"""The graphs of the comparisons: generated ones by the names below, and real ones by the names of their files."""

import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from harness import BUILD, SHARED, read_features, read_sparse
from numpy.typing import NDArray

EVEN, HUBS = "--degree-exponent 10", "--degree-exponent 2.1"
GENERATED = {
    "tiny": "--nodes 300 --features 16 -k 3 --noise 0.3",
    "small_narrow_even": f"--nodes 3000 --edges 15000 --features 16 -k 6 --noise 0.4 {EVEN}",
    "small_narrow_hubs": f"--nodes 5000 --edges 60000 --features 23 -k 9 --noise 0.4 --inside 0.6 {HUBS}",
    "small_wide_even": f"--nodes 3000 --edges 6000 --features 1433 -k 7 --noise 0.2 {EVEN}",
    "small_wide_hubs": f"--nodes 7000 --edges 120000 --features 745 -k 8 --noise 0.3 {HUBS}",
    "large_narrow_even": f"--nodes 300000 --edges 2400000 --features 16 -k 8 --noise 0.4 {EVEN}",
    "large_narrow_hubs": f"--nodes 300000 --edges 2400000 --features 37 -k 12 --noise 0.4 {HUBS}",
    "large_wide_even": f"--nodes 100000 --edges 800000 --features 256 -k 20 --noise 0.4 {EVEN}",
    "large_wide_hubs": f"--nodes 60000 --edges 1200000 --features 602 -k 41 --noise 0.4 {HUBS}",
    "words": "--nodes 20000 --edges 45000 --features 500 -k 3 --words 50 --noise 12",
    "arxiv": "--like arxiv",
    "reddit": "--like reddit",
    "products": "--like products",
    # With larger hubs, very unequal clusters, and fewer edges inside them.
    "arxiv_hubs": "--like arxiv --degree-exponent 2.05 --size-ratio 1000 --inside 0.5",
    "twenty_million": "--like products --nodes 20000000 --edges 300000000 --features 128",
    "nodes_100k": "--like arxiv --nodes 100000 --edges 700000",
    "nodes_500k": "--nodes 500000 --features 100 -k 20",
    "nodes_1m": "--like arxiv --nodes 1000000 --edges 7000000",
    "nodes_1500k": "--like arxiv --nodes 1500000 --edges 10500000",
    # For k-means, which ignores the edges. The clusters overlap, so that it takes many iterations.
    "points_10k": "--nodes 10000 --features 7 -k 7 --noise 0.3",
    "points_50k": "--nodes 50000 --features 128 -k 64 --noise 0.2",
    "points_100k": "--nodes 100000 --features 40 -k 40 --noise 0.2",
    "points_200k": "--nodes 200000 --features 16 -k 10 --noise 0.3",
    "points_1m": "--nodes 1000000 --features 128 -k 64 --noise 0.2",
}


@dataclass
class Graph:
    name: str
    path: Path

    @cached_property
    def adjacency(self) -> sp.csr_matrix:
        """With both directions of each edge."""
        stored = read_sparse(np.load(self.path), "adj").astype(np.float32)
        return stored.maximum(stored.T).tocsr()

    @cached_property
    def features(self) -> sp.csr_matrix | NDArray[np.float32]:
        """Sparse or dense, as they are stored."""
        arrays = np.load(self.path)
        return read_features(arrays).astype(np.float32)

    @cached_property
    def dense_features(self) -> NDArray[np.float32]:
        return np.ascontiguousarray(self.features if isinstance(self.features, np.ndarray) else self.features.toarray())

    @cached_property
    def labels(self) -> NDArray[np.int64]:
        return np.asarray(np.load(self.path)["labels"], dtype=np.int64)

    @property
    def classes(self) -> int:
        return len(np.unique(self.labels))


def find_graph(name: str, folder: Path) -> Graph | None:
    """Generates it into `folder`, once. None if it is a real graph that is not there."""
    if name not in GENERATED:
        path = SHARED / f"data/{name}.npz"
        return Graph(name, path) if path.exists() else None
    path = folder / f"{name}.npz"
    if not path.exists():
        command = [str(BUILD / "smoothcut"), "generate", "--out", str(path), *GENERATED[name].split()]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return Graph(name, path)
