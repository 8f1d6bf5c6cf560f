"""A planted graph that can grow and change, for the tests of saved models."""

import csv
import json
import re
from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp

if __package__:  # Among the package's tests, which have a conftest of their own.
    from tests.python.conftest import DEVICE, smoothcut
else:
    from conftest import DEVICE, smoothcut


@dataclass
class World:
    """Node i is called n{i}. Each class has a centre, a town and five words of its own."""

    classes: np.ndarray
    edges: np.ndarray
    X: np.ndarray
    present: np.ndarray

    @staticmethod
    def planted(classes, seed=0, degree=12, inside=0.85, noise=1.0):
        rng = np.random.default_rng(seed)
        classes = np.asarray(classes)
        ends = rng.integers(len(classes), size=len(classes) * degree // 2)
        order, sizes = np.argsort(classes, kind="stable"), np.bincount(classes)
        own = order[(np.cumsum(sizes) - sizes)[classes[ends]] + rng.integers(sizes[classes[ends]])]
        others = np.where(rng.random(len(ends)) < inside, own, rng.integers(len(classes), size=len(ends)))
        centres = np.random.default_rng(99).normal(size=(400, 10))
        X = centres[classes] + noise * rng.normal(size=(len(classes), 10))
        return World(classes, np.c_[ends, others], X.astype(np.float32), np.arange(len(classes)))

    def only(self, nodes):
        nodes = np.asarray(nodes)
        return replace(self, present=nodes, edges=self.edges[np.isin(self.edges, nodes).all(1)])

    def first(self, count):
        return self.only(np.arange(count))

    def rows(self):
        rng = np.random.default_rng(1)
        words = rng.integers(5, size=(len(self.classes), 6))
        for node in self.present:
            text = " ".join(f"w{self.classes[node]}x{word}" for word in words[node])
            numbers = {f"f{j}": value for j, value in enumerate(self.X[node])}
            yield {"id": f"n{node}", **numbers, "town": f"town {self.classes[node]}", "bio": text}

    def tables(self, folder, columns=None, edges=True, features=True):
        """Returns GRAPH and the option that names the features."""
        folder.mkdir(exist_ok=True)
        (folder / "edges.csv").write_text("source,target\n" + "".join(f"n{a},n{b}\n" for a, b in self.edges))
        rows = list(self.rows())
        write_rows(folder / "nodes.csv", rows, columns or list(rows[0]))
        return [folder / "edges.csv"] * edges + ["--features", folder / "nodes.csv"] * features

    def adjacency(self):
        return sp.csr_matrix((np.ones(len(self.edges)), tuple(self.edges.T)), (len(self.present),) * 2).sign()

    def arrays(self, path):
        """Without ids. The nodes that are present must be the first."""
        A = self.adjacency()
        parts = {f"adj_{part}": getattr(A, part) for part in ("data", "indices", "indptr", "shape")}
        np.savez(path, attr_matrix=self.X[self.present], **parts)
        return [path]


def write_rows(path, rows, columns):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)


class Result:
    def __init__(self, folder, output=""):
        self.folder, self.output = folder, output
        self.summary = json.loads((folder / "summary.json").read_text())
        with (folder / "clusters.csv").open() as file:
            self.rows = {int(re.sub(r"\D", "", row["node"])): row for row in csv.DictReader(file)}

    def of(self, nodes, column="cluster"):
        return np.array([float(self.rows[node][column]) for node in nodes])

    def number_of(self, nodes):
        """That of the cluster which nearly all these nodes are in."""
        counts = np.bincount(self.of(nodes).astype(int))
        assert counts.max() >= 0.9 * len(nodes), counts
        return int(counts.argmax())

    @property
    def changes(self):
        return [(change["kind"], change["from"], change["to"]) for change in self.summary["changes"]]


def run(out, *words):
    done = smoothcut(*words, "--out", out, "--device", DEVICE, "--threads", 1, "--quiet")
    assert done.returncode == 0, done.stderr
    return Result(out, done.stdout)


def fit(out, *words):
    return run(out, "cluster", *words)


def assign(out, earlier, *words):
    return run(out, "assign", earlier.folder, *words)
