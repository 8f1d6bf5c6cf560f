#!/usr/bin/env python3
"""The Euclidean loss and its gradient at 20,000 x 500, beside a chunked PyTorch version.

The PyTorch version takes the shortcuts that ours does: rows sorted by cluster, each pair visited once, the gradient
by hand, and TF32 on a GPU. Unlike ours it does nothing for nearly equal rows. Its best chunk size counts.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable

import torch
from harness import BUILD, Runner, print_header, print_row, save

POINTS, WIDTH, CLUSTERS = 20_000, 500, 10
Epilogue = Callable[[torch.Tensor, torch.Tensor, torch.Tensor], torch.Tensor]


def inverse_distances(dots: torch.Tensor, row_halves: torch.Tensor, col_halves: torch.Tensor) -> torch.Tensor:
    """1 / d, from the dot products and half the squared norms, up to a factor of sqrt(2)."""
    return dots.neg_().add_(row_halves[:, None]).add_(col_halves).clamp_min_(1e-12).rsqrt_()


def loss_and_gradient(
    x: torch.Tensor, labels: torch.Tensor, chunk: int, epilogue: Epilogue
) -> tuple[float, torch.Tensor]:
    order = labels.argsort()
    x = x[order]
    x = x - x.mean(0)
    sizes = torch.bincount(labels).tolist()
    halves = (x * x).sum(1) / 2
    # A column of ones gives the sums of coefficients; the padding keeps the products aligned.
    ones = torch.nn.functional.pad(x, (0, 4), value=1.0)
    weights = torch.repeat_interleave(torch.tensor([1 / size for size in sizes]), torch.tensor(sizes)).to(x.device)
    weighted = ones * weights[:, None]
    within, between = torch.zeros_like(ones), torch.zeros_like(ones)
    start = 0
    for size in sizes:
        end = start + size
        own = slice(start, end)
        block = epilogue(x[own] @ x[own].T, halves[own], halves[own]).fill_diagonal_(0)
        within[own] = block @ ones[own] / (size * (size - 1))
        for first in range(end, len(x), chunk):
            other = slice(first, first + chunk)
            block = epilogue(x[own] @ x[other].T, halves[own], halves[other])
            between[own].addmm_(block, weighted[other])
            between[other].addmm_(block.T, weighted[own])
        start = end

    def gradient(sums: torch.Tensor, factor: float) -> torch.Tensor:
        return (x * sums[:, WIDTH, None] - sums[:, :WIDTH]) * (factor * 0.5**0.5)

    k = len(sizes)
    tight, apart = gradient(within, 2 / k), gradient(between * weights[:, None], 2 / (k * (k - 1)))
    tightness, separation = (tight * x).sum(), (apart * x).sum()  # Distances are homogeneous of degree one.
    result = torch.empty_like(x)
    result[order] = tight - apart / separation**2
    return (tightness + 1 / separation).item(), result


def best_seconds(device: str, epilogue: Epilogue) -> float:
    x = torch.rand(POINTS, WIDTH, device=device) * 2 - 1
    labels = torch.arange(POINTS, device=device) % CLUSTERS
    times = []
    for chunk in (2000, 6000, POINTS):
        for _ in range(3 if device == "cpu" else 10):
            start = time.perf_counter()
            loss_and_gradient(x, labels, chunk, epilogue)
            times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Runner.add_options(parser)
    parser.add_argument("--compile", action="store_true", help="also try torch.compile on the elementwise part")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.backends.cuda.matmul.allow_tf32 = True

    command = [
        str(BUILD / "smoothcut_bench"),
        args.device,
        "--benchmark_filter=pairs/smoothcut",
        "--benchmark_format=json",
    ]
    report = json.loads(subprocess.check_output(command, env=Runner(args.device, args.threads).environment()))
    seconds = {
        "Smoothcut": report["benchmarks"][0]["real_time"] / 1e6,
        "PyTorch": best_seconds(args.device, inverse_distances),
    }
    if args.compile:
        seconds["PyTorch, compiled"] = best_seconds(args.device, torch.compile(inverse_distances, dynamic=True))
    print_header(["Version", "ms", "Against ours"])
    for name, value in seconds.items():
        print_row([name, f"{1e3 * value:.2f}", f"{value / seconds['Smoothcut']:.2f}x"])
    save(args.json, seconds)


if __name__ == "__main__":
    main()
