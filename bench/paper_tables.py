#!/usr/bin/env python3
"""Rebuilds Tables III, IV and V of the Smoothness Sensor paper, and its order histograms, as Markdown.

The folder may hold cora.npz, citeseer.npz, pubmed.npz and wiki.npz. A cell is our mean ACC / NMI / F1, then the
published figures in brackets.
"""

import argparse
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import Json, Runner, print_header, print_row, save, scores

PUBLISHED = json.loads((Path(__file__).parent / "published.json").read_text())
ORDER_BINS = ((1, 2), (3, 5), (6, 8), (9, 12), (13, 16), (17, 23), (24, 39), (40, 120))

# The options for a row and a data set, or None for a row that is only quoted.
RowOptions = Callable[[str, str], list[str] | None]


def method_options(method: str, name: str) -> list[str] | None:
    if method in ("agc", "asgc", "nasgc"):
        return ["--method", method, "--preset", name]
    return ["--method", method] if method.islower() else None


def nasgc_with(option: str) -> RowOptions:
    return lambda value, name: ["--method", "nasgc", "--preset", name, option, value]


TABLES: dict[str, tuple[str, str, RowOptions]] = {
    "table_3": ("Table III: methods", "Method", method_options),
    "table_4": ("Table IV: NAS-GC by largest order", "Largest order", nasgc_with("--max-order")),
    "table_5": ("Table V: NAS-GC by balance", "Balance", nasgc_with("--balance")),
}


def print_table(table: str, names: list[str], summaries: dict[str, dict[str, Json]]) -> None:
    title, heading, _ = TABLES[table]
    rows = {row: cells for row, cells in PUBLISHED[table].items() if set(cells) & set(names)}
    columns = [name for name in names if any(name in cells for cells in rows.values())]
    print(f"\n## {title}\n")
    print_header([heading, *columns])
    for row, published in rows.items():
        cells = []
        for name in columns:
            ours = summaries.get(row, {}).get(name)
            quoted = "[" + " / ".join(f"{x:.1f}" for x in published[name]) + "]" if name in published else ""
            cells.append(f"{scores(ours, ('acc', 'nmi', 'f1'))} {quoted}" if ours else quoted)
        print_row([row, *cells])


def print_histograms(summaries: dict[str, Json]) -> None:
    print("\n## Halting orders of NAS-GC, in percent of the nodes\n")
    print_header(["Graph", *(f"{low}-{high}" for low, high in ORDER_BINS), "Mean"])
    for name, summary in summaries.items():
        counts = summary["order_histogram"]
        shares = [f"{100 * sum(counts[low : high + 1]) / sum(counts):.1f}" for low, high in ORDER_BINS]
        print_row([name, *shares, f"{summary['mean_order']:.1f}"])
    print("\nThe paper has 75.4% of Cora's nodes below order 12.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=10, help="seeds for each cell")
    parser.add_argument("--jobs", type=int, default=1, help="cells to run at once")
    parser.add_argument("--cache", type=Path, help="keep finished cells in this folder, and resume from it")
    Runner.add_options(parser)
    args = parser.parse_args()
    runner = Runner(args.device, max(1, args.threads // args.jobs), args.cache)
    names = [name for name in ("cora", "citeseer", "pubmed", "wiki") if (args.folder / f"{name}.npz").exists()]
    if not names:
        parser.error(f"{args.folder} has none of the paper's data sets")

    figures = {}
    with ThreadPoolExecutor(args.jobs) as pool:
        for table, (_, _, options_for) in TABLES.items():
            jobs = {
                row: {
                    name: pool.submit(runner.cluster, args.folder / f"{name}.npz", "--runs", args.runs, *options)
                    for name in names
                    if name in cells and (options := options_for(row, name))
                }
                for row, cells in PUBLISHED[table].items()
            }
            figures[table] = {row: {name: job.result() for name, job in cells.items()} for row, cells in jobs.items()}
            print_table(table, names, figures[table])
    print_histograms(figures["table_3"]["nasgc"])
    save(args.json, figures)


if __name__ == "__main__":
    main()
