#!/usr/bin/env python3
"""An epoch of HoLe's regularised self-training, beside a plain dense PyTorch version of the same losses."""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import torch
from harness import BUILD, SHARED, Runner, print_header, print_row, read_sparse, save
from torch.nn import functional

WIDTH, STEPS = 500, 8


def torch_epoch_seconds(graph: Path, device: str, epochs: int) -> float:
    arrays = np.load(graph)
    adjacency = read_sparse(arrays, "adj")
    identity = sp.eye(adjacency.shape[0])
    looped = adjacency.maximum(adjacency.T) + identity
    scale = sp.diags(np.asarray(looped.sum(1)).ravel() ** -0.5)
    low_pass = (identity / 3 + scale @ looped @ scale * (2 / 3)).astype(np.float32)
    features = read_sparse(arrays, "attr").toarray()
    for _ in range(STEPS):
        features = low_pass @ features
    x, target = torch.tensor(features, device=device), torch.tensor(low_pass.toarray(), device=device)
    pairs, total = target.numel(), target.sum()

    layer = torch.nn.Linear(x.shape[1], WIDTH, device=device)
    centres = torch.nn.Parameter(torch.rand(len(np.unique(arrays["labels"])), WIDTH, device=device) / 12)
    sharpened = torch.rand(len(x), len(centres), device=device).softmax(1)
    adam = torch.optim.Adam([*layer.parameters(), centres], lr=1e-3, fused=True)
    seconds = []
    for _ in range(epochs):
        start = time.perf_counter()
        h = layer(x)
        z = functional.normalize(h - h.min(1, keepdim=True).values)
        dots = z @ z.T
        q = functional.normalize(1 / (2 + (centres * centres).sum(1) - 2 * z @ centres.T), p=1)
        loss = functional.binary_cross_entropy_with_logits(dots, target, pos_weight=(pairs - total) / total)
        loss = loss * pairs / (2 * (pairs - total)) + functional.kl_div(q.log(), sharpened, reduction="batchmean")
        loss = loss + functional.binary_cross_entropy_with_logits(q @ q.T, dots)
        adam.zero_grad()
        loss.backward()
        adam.step()
        loss.item()  # Waits for the device.
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds[1:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Runner.add_options(parser)
    args = parser.parse_args()
    runner = Runner(args.device, args.threads)
    torch.set_num_threads(args.threads)
    torch.backends.cuda.matmul.allow_tf32 = True
    on_cpu = args.device == "cpu"

    figures = {}
    print_header(["Graph", "Linear (ms)", "Exact (ms)", "PyTorch (ms)", "Speed-up"])
    with tempfile.TemporaryDirectory() as folder:
        generated = Path(folder) / "20000 nodes.npz"
        shape = ["--nodes", "20000", "--edges", "45000", "--features", "500", "--words", "50", "-k", "3"]
        subprocess.run(
            [BUILD / "smoothcut", "generate", "--out", generated, *shape], check=True, stdout=subprocess.DEVNULL
        )
        for graph in (SHARED / "data/cora.npz", generated):
            options = ["--method", "hole", "--preset", "cora", "--pretrain-epochs", 0, "--rounds", 0, "--restarts", 1]
            ours = {
                form: runner.cluster(graph, *options, "--epochs", 10 if on_cpu else 200, "--pairs", form)["seconds"][
                    "epoch"
                ]
                for form in ("linear", "exact")
            }
            theirs = torch_epoch_seconds(graph, args.device, 4 if on_cpu else 50)
            figures[graph.stem] = {**ours, "pytorch": theirs}
            print_row(
                [graph.stem, *(f"{1e3 * s:.2f}" for s in (*ours.values(), theirs)), f"{theirs / ours['linear']:.1f}x"]
            )
    save(args.json, figures)


if __name__ == "__main__":
    main()
