#!/usr/bin/env python3
"""HoLe's quality with its presets, its ablations, and how the score moves with gamma, xi and eta.

Cells are ACC / NMI, as the mean over the seeds.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Runner, print_header, print_row, save, scores

EVERYWHERE = ["", "--pairs exact", "--rounds 0"]
ON_SMALL_GRAPHS = [
    "--correlation off",
    "--recovery off",
    "--removal off",
    "--removal between",
    *(f"--gamma {value}" for value in (0.1, 0.6)),
    *(f"--xi {value}" for value in (0.1, 1)),
    *(f"--eta {value}" for value in (0.001, 0.05)),
]
GRAPHS = {"cora": True, "citeseer": True, "acm": False, "blogcatalog": False, "flickr": False}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="cells to run at once")
    parser.add_argument("--cache", type=Path, help="keep finished cells in this folder, and resume from it")
    Runner.add_options(parser)
    args = parser.parse_args()
    runner = Runner(args.device, max(1, args.threads // args.jobs), args.cache)
    names = [name for name in GRAPHS if (args.folder / f"{name}.npz").exists()]

    rows: dict[str, dict[str, list[str]]] = {"No preset": {name: [] for name in names}}
    for change in EVERYWHERE + ON_SMALL_GRAPHS:
        chosen = [name for name in names if GRAPHS[name] or change in EVERYWHERE]
        rows[change or "Preset"] = {name: ["--preset", name, *change.split()] for name in chosen}
    figures = {}
    print_header(["Settings", *names])
    with ThreadPoolExecutor(args.jobs) as pool:
        common = ["--method", "hole", "--runs", args.runs]
        jobs = {
            row: {
                name: pool.submit(runner.cluster, args.folder / f"{name}.npz", *common, *options)
                for name, options in cells.items()
            }
            for row, cells in rows.items()
        }
        for row, running in jobs.items():
            figures[row] = {name: job.result() for name, job in running.items()}
            print_row([row, *(scores(figures[row][name]) if name in running else "" for name in names)])
    save(args.json, figures)


if __name__ == "__main__":
    main()
