"""How fast files load: from a file in the page cache to validated arrays in memory."""

import argparse
import gzip
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pyarrow.parquet
from harness import BUILD, print_header, print_row


def write_files(folder: Path, nodes: int, edges: int) -> list[Path]:
    random = np.random.default_rng(0)
    pairs = random.integers(0, nodes, (edges, 2))
    for name, row in {"numbers.txt": "{} {}\n", "words.csv": "user_{},user_{}\n"}.items():
        with (folder / name).open("w") as file:
            for block in np.array_split(pairs, 100):
                file.write((row * len(block)).format(*block.ravel().tolist()))
    (folder / "numbers.txt.gz").write_bytes(gzip.compress((folder / "numbers.txt").read_bytes(), 1))
    pyarrow.parquet.write_table(
        pyarrow.table({"source": pairs[:, 0], "target": pairs[:, 1]}), folder / "numbers.parquet"
    )
    shape = ["--nodes", str(nodes), "--edges", str(edges), "--features", "100"]
    subprocess.run(
        [BUILD / "smoothcut", "generate", *shape, "--out", folder / "graph.npz"], check=True, capture_output=True
    )
    subprocess.run(
        [BUILD / "smoothcut", "convert", folder / "graph.npz", "--out", folder / "converted"],
        check=True,
        capture_output=True,
    )
    names = ("numbers.txt", "words.csv", "numbers.txt.gz", "numbers.parquet", "graph.npz", "converted")
    return [folder / name for name in names]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--edges", type=int, default=10_000_000)
    parser.add_argument("--threads", default="1")
    arguments = parser.parse_args()
    print_header(["File", "MB", "Seconds", "CPU seconds", "MB per CPU second"])
    with tempfile.TemporaryDirectory() as folder:
        for path in write_files(Path(folder), arguments.nodes, arguments.edges):
            command = [BUILD / "smoothcut", "info", path, "--json", "--threads", arguments.threads]
            runs = [json.loads(subprocess.run(command, check=True, capture_output=True).stdout) for _ in range(3)]
            seconds = sorted((run["load_seconds"] for run in runs), key=lambda each: each["cpu"])[1]
            size = sum(file.stat().st_size for file in (path.iterdir() if path.is_dir() else [path])) / 1e6
            wall, cpu = seconds["wall"], seconds["cpu"]
            print_row([path.name, f"{size:.0f}", f"{wall:.2f}", f"{cpu:.2f}", f"{size / cpu:.0f}"])


if __name__ == "__main__":
    main()
