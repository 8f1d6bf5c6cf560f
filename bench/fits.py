#!/usr/bin/env python3
"""Whole NAS-GC fits beside the PyTorch reference, in both its orderings, on the same device.

Run it with a Python that has torch, scipy and scikit-learn.
"""

import argparse
import json
import subprocess
import sys

from harness import SHARED, Json, Runner, print_header, print_row, save, scores


def reference(runner: Runner, name: str, ordering: str, epochs: int) -> Json:
    command = [
        sys.executable,
        "-W",
        "ignore",
        str(SHARED / "reference/nasgc_torch.py"),
        str(SHARED / f"data/{name}.npz"),
    ]
    command += ["--preset", name, "--ordering", ordering, "--device", runner.device, "--epochs", str(epochs)]
    result: Json = json.loads(subprocess.check_output(command, env=runner.environment()))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Runner.add_options(parser)
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--graphs", nargs="+", default=["cora", "citeseer", "wiki"])
    parser.add_argument("--orderings", nargs="+", default=["projected", "direct"])
    args = parser.parse_args()
    runner = Runner(args.device, args.threads)

    figures = {}
    print_header(["Graph", "Fit (s)", "Epoch (ms)", "PyTorch epoch (ms)", "Speed-up", "Mean order", "ACC / NMI"])
    for name in args.graphs:
        ours = runner.cluster(
            SHARED / f"data/{name}.npz", "--method", "nasgc", "--preset", name, "--epochs", args.epochs
        )
        theirs = {ordering: reference(runner, name, ordering, args.epochs) for ordering in args.orderings}
        ordering, best = min(theirs.items(), key=lambda item: item[1]["seconds_per_epoch"])
        epoch = ours["seconds"]["epoch"]
        print_row(
            [
                name,
                f"{ours['seconds']['fit']:.2f}",
                f"{1e3 * epoch:.2f}",
                f"{1e3 * best['seconds_per_epoch']:.1f} ({ordering})",
                f"{best['seconds_per_epoch'] / epoch:.1f}x",
                f"{ours['mean_order']:.1f} against {best['mean_order']:.1f}",
                f"{scores(ours)} against {best['metrics']['acc']:.1f} / {best['metrics']['nmi']:.1f}",
            ]
        )
        figures[name] = {"smoothcut": ours, "pytorch": theirs}
    save(args.json, figures)


if __name__ == "__main__":
    main()
