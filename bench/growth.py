#!/usr/bin/env python3
"""Graphs that grow and change: what `smoothcut assign` and `--previous` make of them. docs/models.md has the tables."""

import argparse
import csv
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from harness import BUILD, SHARED, Json, Runner, Stopwatch, print_header, print_row, read_features, read_sparse, save
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

GRAPHS = "cora citeseer wiki acm dblp blogcatalog flickr amazon_photo coauthor_cs github"
HELD_BACK = 0.03
ROUNDS = 10
# Options of `smoothcut generate`, from nearly certain clusters to ones that a fit gets a fifth wrong.
PLANTED = (
    "--inside 0.8 --noise 0.7",
    "--inside 0.65 --noise 0.8 -k 8",
    "--inside 0.55 --noise 0.6 -k 3 --features 32",
    "--inside 0.7 --noise 0.7 --edges 10000",
    "--inside 0.55 --words 10 --noise 2.5 --features 400",
    "--inside 0.7 --features 0 -k 4",
    "--inside 0.55 --features 0 -k 12",
    "--inside 0.55 --noise 0.5 -k 200 --nodes 10000 --features 32",
    "--inside 0.55 --noise 0.7 -k 10 --nodes 60000 --features 32",
)

Ints = NDArray[np.int64]
Rows: TypeAlias = sp.csr_matrix  # Or a dense array.


@dataclass
class Graph:
    edges: Ints  # A row for each.
    features: Rows
    labels: Ints

    @staticmethod
    def read(path: Path, seed: int = 0) -> "Graph":
        """With the nodes in a random order, so that the last ones are a fair sample."""
        arrays = np.load(path)
        adjacency = read_sparse(arrays, "adj")
        order = np.random.default_rng(seed).permutation(adjacency.shape[0])
        edges = np.column_stack(sp.triu((adjacency + adjacency.T)[order][:, order], 1).nonzero())
        return Graph(edges.astype(np.int64), read_features(arrays)[order], arrays["labels"][order])

    def __len__(self) -> int:
        return len(self.labels)

    def first(self, share: float) -> "Graph":
        nodes = round(share * len(self))
        return Graph(self.edges[(self.edges < nodes).all(1)], self.features[:nodes], self.labels[:nodes])

    def write(self, path: Path) -> Path:
        def parts(name: str, matrix: sp.csr_matrix) -> Json:
            return {f"{name}_{part}": getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")}

        adjacency = sp.csr_matrix((np.ones(len(self.edges), "f4"), tuple(self.edges.T)), (len(self),) * 2).sign()
        features = parts("attr", self.features) if sp.issparse(self.features) else {"attr_matrix": self.features}
        np.savez(path, labels=self.labels, **parts("adj", adjacency), **features)
        return path


@dataclass
class Outcome:
    folder: Path
    summary: Json
    cpu_seconds: float

    def column(self, name: str = "cluster") -> NDArray[Any]:
        with (self.folder / "clusters.csv").open() as file:
            return np.array([row[name] for row in csv.DictReader(file)], float if name == "confidence" else int)

    def changes(self, kind: str) -> list[Json]:
        return [change for change in self.summary["changes"] if change["kind"] == kind]


class Program:
    def __init__(self, runner: Runner, scratch: Path) -> None:
        self.runner, self.scratch, self.runs = runner, scratch, 0

    def _run(self, *words: object) -> Outcome:
        self.runs += 1
        out = self.scratch / str(self.runs)
        words = (BUILD / "smoothcut", *words, "--out", out, "--quiet")
        words += ("--device", self.runner.device, "--threads", self.runner.threads)
        with Stopwatch() as watch:
            subprocess.run(list(map(str, words)), check=True, stdout=subprocess.DEVNULL)
        return Outcome(out, json.loads((out / "summary.json").read_text()), watch.cpu_seconds)

    def _file(self, graph: Graph | Path) -> Path:
        return graph if isinstance(graph, Path) else graph.write(self.scratch / "graph.npz")

    def fit(self, graph: Graph | Path, previous: Outcome | None = None, *options: object) -> Outcome:
        options += ("--previous", previous.folder) if previous else ()
        return self._run("cluster", self._file(graph), "--no-report", *options)

    def assign(self, graph: Graph | Path, previous: Outcome) -> Outcome:
        return self._run("assign", previous.folder, self._file(graph))

    def generate(self, options: str) -> Path:
        path = self.scratch / "generated.npz"
        subprocess.run(
            [BUILD / "smoothcut", "generate", "--out", path, *options.split()], check=True, capture_output=True
        )
        return path


def growth(program: Program, graph: Graph) -> Json:
    old = program.fit(graph.first(1 - HELD_BACK))
    before = old.column()
    grown, placed, fresh = program.fit(graph, old), program.assign(graph, old), program.fit(graph)
    after = grown.column()
    step, least = program.fit(graph.first(1 - ROUNDS * HELD_BACK)), 1.0
    first_ari = step.summary["metrics"]["ari"]
    for left in range(ROUNDS)[::-1]:
        step = program.fit(graph.first(1 - left * HELD_BACK), step)
        least = min(least, 1 - step.summary["previous"]["moved_nodes"] / step.summary["previous"]["known_nodes"])
    return {
        "kept": np.mean(after[: len(before)] == before),
        "assign agrees": np.mean(placed.column()[len(before) :] == after[len(before) :]),
        "least kept in ten rounds": least,
        "ARI at first": first_ari,
        "ARI after them": step.summary["metrics"]["ari"],
        "fresh ARI": fresh.summary["metrics"]["ari"],
        "model, KB": (fresh.folder / "model.smoothcut").stat().st_size // 1000,
    }


def with_topic(rows: Rows, rng: np.random.Generator) -> Rows:
    """The same rows about something else: their columns are shuffled, all in one way."""
    return rows[:, rng.permutation(rows.shape[1])]


def with_rows(features: Rows, nodes: Ints, rows: Rows) -> Rows:
    source = np.arange(features.shape[0])
    source[nodes] = features.shape[0] + np.arange(len(nodes))
    return sp.vstack([features, rows]).tocsr()[source]


def changes(program: Program, graph: Graph) -> Json:
    """Plants three changes, one at a time, in the graph that has grown by the nodes that were held back."""
    rng = np.random.default_rng(1)
    old = program.fit(graph.first(1 - HELD_BACK))
    before = old.column()
    degree = max(6, 2 * len(graph.edges) // len(graph))
    largest = np.flatnonzero(before == 0)

    # Four in five of its edges stay inside, and its words are those of some old cluster under other names.
    size = len(graph) // 50
    members = len(graph) + np.arange(size)
    ends = rng.choice(members, size * degree // 2)
    others = np.where(rng.random(len(ends)) < 0.8, rng.choice(members, len(ends)), rng.choice(len(graph), len(ends)))
    rows = with_topic(graph.features[rng.choice(largest, size)], rng)
    edges = np.r_[graph.edges, np.c_[ends, others]]
    born = program.fit(Graph(edges, sp.vstack([graph.features, rows]).tocsr(), np.r_[graph.labels, [-1] * size]), old)

    # Each edge between the halves of the largest cluster is drawn again inside one, and one half has a new topic.
    side = np.zeros(len(graph), int)
    side[largest] = rng.integers(1, 3, len(largest))
    edges = graph.edges.copy()
    crosses = side[edges].prod(1) == 2
    for half in 1, 2:
        redrawn = crosses & (side[graph.edges[:, 0]] == half)
        edges[redrawn, 1] = rng.choice(np.flatnonzero(side == half), redrawn.sum())
    second = np.flatnonzero(side == 2)
    features = with_rows(graph.features, second, with_topic(graph.features[second], rng))
    split = program.fit(replace(graph, edges=edges, features=features), old)
    parts = split.column()[largest]
    numbers = [np.bincount(parts[side[largest] == half]).argmax() for half in (1, 2)]

    # Some nodes of the largest cluster take the neighbours and the features of nodes of the next.
    movers = rng.choice(largest, len(graph) // 100, replace=False)
    models = rng.choice(np.flatnonzero(before == 1), len(movers))
    both = np.r_[graph.edges, graph.edges[:, ::-1]]
    taken = sp.csr_matrix((np.ones(len(both)), tuple(both.T)), (len(graph),) * 2)[models].tocoo()
    edges = np.r_[graph.edges[~np.isin(graph.edges, movers).any(1)], np.c_[movers[taken.row], taken.col]]
    features = with_rows(graph.features, movers, graph.features[models])
    moved = program.fit(replace(graph, edges=edges, features=features), old)
    return {
        "born": len(born.changes("born")),
        "its nodes with a new number": np.mean(born.column()[members] > before.max()),
        "split": sum(change["from"] == [0] for change in split.changes("split")),
        "its nodes in their half": np.mean(parts == np.take(numbers, side[largest] - 1)) * (numbers[0] != numbers[1]),
        "changed nodes that move": np.mean(moved.column()[movers] == 1),
        "other changes": sum(len(run.summary["changes"]) for run in (born, split, moved))
        - min(1, len(born.changes("born")))
        - min(1, len(split.changes("split"))),
    }


def calibration_error(confidence: NDArray[Any], is_right: NDArray[Any]) -> float:
    """In ten bins of equal width."""
    return float(
        np.abs(np.bincount(np.minimum(10 * confidence, 9).astype(int), confidence - is_right)).sum() / len(is_right)
    )


def calibration(program: Program, options: str) -> Json:
    graph = Graph.read(program.generate(f"{options} --seed 1"))
    k = graph.labels.max() + 1
    old = program.fit(graph.first(0.8), None, "-k", k)
    known = len(old.column())
    counts = np.zeros((k, k))
    np.add.at(counts, (old.column(), graph.labels[:known]), 1)
    classes = linear_sum_assignment(-counts)[1]
    is_right = classes[old.column()] == graph.labels[:known]
    placed = program.assign(graph, old)
    is_placed_right = (classes[placed.column()] == graph.labels)[known:]
    return {
        "right": is_right.mean(),
        "error": calibration_error(old.column("confidence"), is_right),
        "second is right, if not": np.mean((classes[old.column("second")] == graph.labels[:known])[~is_right]),
        "new nodes right": is_placed_right.mean(),
        "their error": calibration_error(placed.column("confidence")[known:], is_placed_right),
    }


def speed(program: Program, options: str) -> Iterator[tuple[str, Json]]:
    graph = Graph.read(program.generate(options))
    old = program.fit(graph.first(1 - HELD_BACK))
    path = graph.write(program.scratch / "grown.npz")
    runs = {"fresh": program.fit(path), "`--previous`": program.fit(path, old), "`assign`": program.assign(path, old)}
    for name, run in runs.items():
        seconds = run.summary["seconds"]["fit"]
        yield (
            name,
            {
                "fit, s": seconds,
                "speed-up": runs["fresh"].summary["seconds"]["fit"] / seconds,
                "command, CPU s": run.cpu_seconds,
                "its speed-up": runs["fresh"].cpu_seconds / run.cpu_seconds,
                "ARI": run.summary["metrics"]["ari"],
            },
        )


def averaged(program: Program, measure: Callable[[Program, Graph], Json], name: str, orders: int) -> Json:
    rows = [measure(program, Graph.read(SHARED / "data" / f"{name}.npz", seed)) for seed in range(orders)]
    return {key: np.mean([row[key] for row in rows]) for key in rows[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("growth", "changes", "calibration", "speed"))
    parser.add_argument("--graphs", nargs="+", default=GRAPHS.split())
    parser.add_argument("--orders", type=int, default=1, help="average over so many orders in which nodes arrive")
    parser.add_argument("--generate", default="--nodes 1000000 --edges 7000000 -k 40", help="the graph for speed")
    Runner.add_options(parser)
    arguments = parser.parse_args()
    figures: Json = {}
    with tempfile.TemporaryDirectory() as scratch:
        program = Program(Runner(arguments.device, arguments.threads), Path(scratch))
        if arguments.table == "speed":
            rows = speed(program, arguments.generate)
        elif arguments.table == "calibration":
            rows = ((f"`{options}`", calibration(program, options)) for options in PLANTED)
        else:
            measure = growth if arguments.table == "growth" else changes
            rows = ((name, averaged(program, measure, name, arguments.orders)) for name in arguments.graphs)
        for name, row in rows:
            if not figures:
                print_header(["", *row])
            figures[name] = row
            print_row([name, *(f"{value:.{0 if value >= 20 else 3}f}".removesuffix(".000") for value in row.values())])
    save(arguments.json, figures)


if __name__ == "__main__":
    main()
