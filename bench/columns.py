"""Times reading and preparing a table of 50 mixed columns, one of them a category of 100,000 levels."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np


def write_table(folder: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    words = np.array([f"w{word}" for word in range(5000)])
    with (folder / "nodes.csv").open("w") as out:
        for first in range(0, rows, 50_000):
            size = min(50_000, rows - first)
            columns: dict[str, Any] = {"id": np.arange(first, first + size)}
            columns |= {f"number{i}": (random.normal(size=size) * 10 ** (i % 4)).round(2) for i in range(15)}
            columns |= {f"amount{i}": random.lognormal(3, 1.5, size).round(2) for i in range(10)}
            columns |= {f"flag{i}": random.integers(2, size=size) for i in range(10)}
            columns |= {f"group{i}": words[random.integers(3 + 10 * i, size=size)] for i in range(10)}
            columns |= {f"day{i}": np.datetime64("2020-01-01") + random.integers(2000, size=size) for i in range(3)}
            columns["city"] = np.char.add("c", random.integers(100_000, size=size).astype(str))
            columns["title"] = np.array([" ".join(row) for row in random.choice(words, (size, 6)).tolist()])
            lines = zip(*(map(str, cells.tolist()) for cells in columns.values()), strict=True)
            out.write("".join(",".join(line) + "\n" for line in ([columns] if first == 0 else []) + list(lines)))
    (folder / "edges.csv").write_text("from,to\n" + "".join(f"{node},{(node + 1) % rows}\n" for node in range(rows)))


def measure(command: list[str]) -> tuple[float, float]:
    """CPU seconds, and the peak in MB."""
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/smoothcut")
    parser.add_argument("--rows", type=int, nargs="+", default=[250_000, 1_000_000])
    arguments = parser.parse_args()
    print("| Rows | MB | Features | Reading, CPU seconds | Its peak, MB | Preparing, seconds | The fit's peak, MB |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    for rows in arguments.rows:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_table(folder, rows)
            files = [f"{folder}/edges.csv", "--features", f"{folder}/nodes.csv"]
            seconds, peak = measure([arguments.program, "convert", *files, "--threads", "1", "--out", f"{folder}/in"])
            method = ["--method", "spectral-features", "--prepare", "full", "-k", "2", "--restarts", "1", "--no-report"]
            measure([arguments.program, "cluster", f"{folder}/in", *method, "--threads", "1", "--out", f"{folder}/out"])
            summary = json.loads((folder / "out/summary.json").read_text())
            size = (folder / "nodes.csv").stat().st_size / 1e6
            print(
                f"| {rows:,} | {size:.0f} | {summary['features']:,} | {seconds:.1f} | {peak:.0f} "
                f"| {summary['stage_seconds']['preparing']:.1f} | {summary['peak_memory_bytes']['host'] / 2**20:.0f} |"
            )


if __name__ == "__main__":
    main()
