"""Helpers for the tests of reading files."""

import json
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from conftest import smoothcut


def write(folder, **texts):
    """Writes edges_csv="..." to edges.csv, and so on. Returns GRAPH and the options that name the other files."""
    arguments = []
    for key, text in texts.items():
        role, extension = key.split("_")
        path = folder / f"{role}.{extension}"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        arguments += [path] if role == "edges" else [f"--{role}", path]
    return arguments


def info(*arguments):
    result = smoothcut("info", *arguments, "--json", "--threads", 1)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def refusal(*arguments, command="info"):
    result = smoothcut(command, *arguments)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    assert len(result.stderr.splitlines()) == 1
    return result.stderr


@dataclass
class Loaded:
    ids: list
    edges: dict
    features: list
    names: list
    labels: list


def sparse_in(folder, name):
    data, indices, offsets, shape = (np.load(folder / f"{name}_{part}.npy") for part in SPARSE_PARTS)
    return sp.csr_matrix((data, indices, offsets), shape)


SPARSE_PARTS = ("data", "indices", "indptr", "shape")


def load(folder, *arguments, threads=1):
    """What the program reads, by way of the folder that it converts it to."""
    out = folder / "converted"
    result = smoothcut("convert", *arguments, "--out", out, "--threads", threads)
    assert result.returncode == 0, result.stderr
    names = json.loads((out / "smoothcut.json").read_text())
    graph = sparse_in(out, "smoothcut_graph").tocoo()
    graph.sum_duplicates()
    ids = names["node_names"] or [str(names["first_node"] + i) for i in range(graph.shape[0])]
    features = np.zeros((len(ids), 0))
    if (out / "features.npy").exists():
        features = np.load(out / "features.npy")
    elif (out / "features_data.npy").exists():
        features = sparse_in(out, "features").toarray()
    classes = np.load(out / "labels.npy").tolist() if (out / "labels.npy").exists() else []
    return Loaded(
        ids,
        {(ids[i], ids[j]): float(weight) for i, j, weight in zip(graph.row, graph.col, graph.data, strict=True)},
        features.tolist(),
        names["feature_names"],
        [None if c < 0 else names["class_names"][c] if names["class_names"] else str(c) for c in classes],
    )
