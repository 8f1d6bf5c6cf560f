"""Repeated products with one low-pass filter in float32, beside the fastest of PyTorch's ways to take them.

Both start and end with arrays on the device. A call of ours also checks the matrix and plans the work, so its time is
given twice: the whole call over its steps, and what one more step adds.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.sparse as sp
import smoothcut
import torch
from comparison import Comparison, conclude
from harness import Json, print_header, print_row

SHAPES = [
    f"{n}_{width}_{degrees}" for n in ("small", "large") for width in ("narrow", "wide") for degrees in ("even", "hubs")
]
GRAPHS = {"smoke": ["tiny"], "quick": SHAPES, "full": [*SHAPES, "cora", "github", "arxiv"]}


def low_pass(adjacency: sp.csr_matrix) -> sp.csr_matrix:
    identity = sp.eye(adjacency.shape[0])
    scale = sp.diags(np.asarray((adjacency + identity).sum(1)).ravel() ** -0.5)
    return ((identity + scale @ (adjacency + identity) @ scale) / 2).tocsr().astype(np.float32).sorted_indices()


def as_tensor(matrix: sp.csr_matrix, index_type: torch.dtype, device: str) -> torch.Tensor:
    offsets, indices = (torch.tensor(part, dtype=index_type) for part in (matrix.indptr, matrix.indices))
    return torch.sparse_csr_tensor(offsets, indices, torch.tensor(matrix.data), matrix.shape, device=device)


def into_two_buffers(matrix: torch.Tensor, x: torch.Tensor, steps: int) -> torch.Tensor:
    buffers = torch.empty_like(x), torch.empty_like(x)
    for step in range(steps):
        x = buffers[step % 2].addmm_(matrix, x, beta=0)
    return x


def by_reduction(matrix: torch.Tensor, x: torch.Tensor, steps: int) -> torch.Tensor:
    """PyTorch's own kernel instead of MKL's. It has none for the GPU."""
    for _ in range(steps):
        x = torch.sparse.mm(matrix, x, reduce="sum")
    return x


def run(comparison: Comparison, figures: Json) -> None:
    name = comparison.runner.device
    device = smoothcut.Device(name, threads=comparison.runner.threads)
    products: dict[str, Callable[[torch.Tensor, torch.Tensor, int], torch.Tensor]] = {"addmm": into_two_buffers}
    if not comparison.on_gpu:
        products["reduce"] = by_reduction

    by_call, by_step = [], []
    sizes = ["Graph", "Nodes", "Entries", "Longest row", "Columns", "Steps"]
    print_header([*sizes, "Call / steps (ms)", "One more (ms)", "PyTorch (ms)", "Speed-ups", "Difference"])
    for graph in comparison.graphs(GRAPHS):
        matrix, x = low_pass(graph.adjacency), torch.tensor(graph.dense_features, device=name)
        steps = 10 if matrix.nnz * x.shape[1] > 1e8 and not comparison.on_gpu else 40
        forms = {"int32": as_tensor(matrix, torch.int32, name), "int64": as_tensor(matrix, torch.int64, name)}
        ours = partial(smoothcut.propagate, x, forms["int32"], filter="stored", device=device)
        first, _ = comparison.timed(partial(ours, 1))
        whole, found = comparison.timed(partial(ours, steps))
        theirs, difference = {}, 0.0
        for product, multiply in products.items():
            for form, tensor in forms.items():
                seconds, expected = comparison.timed(partial(multiply, tensor, x, steps))
                theirs[f"{product}, {form}"] = seconds / steps
                difference = float(np.maximum(difference, ((found - expected).norm() / expected.norm()).item()))

        best = min(theirs, key=theirs.__getitem__)
        call = whole / steps
        # On a tiny graph noise can swallow the difference.
        step = (whole - first) / (steps - 1) if whole > first else call
        by_call.append(theirs[best] / call)
        by_step.append(theirs[best] / step)
        figures[graph.name] = {"steps": steps, "call": call, "step": step, "pytorch": theirs, "difference": difference}
        shape = [f"{count:,}" for count in (len(x), matrix.nnz, np.diff(matrix.indptr).max(), x.shape[1], steps)]
        times = [f"{1e3 * call:.3f}", f"{1e3 * step:.3f}", f"{1e3 * theirs[best]:.3f} ({best})"]
        print_row([graph.name, *shape, *times, f"{by_call[-1]:.2f}x, {by_step[-1]:.2f}x", f"{difference:.0e}"])
    conclude(figures, "Whole calls", by_call)
    conclude(figures, "One more step", by_step)
