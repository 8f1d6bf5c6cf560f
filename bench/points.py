"""Points without edges: the search beside FAISS, whole fits beside scanpy, and the memory of a large tissue."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import smoothcut
from harness import BUILD, Json, Runner, Stopwatch, print_header, print_row, save
from mixtures import COUNT, SHAPES, Array, mixture
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors


def search(points: Array, runner: Runner) -> Json:
    """FAISS gets the least setting that reaches our recall on a sample, found without the clock."""
    import faiss

    faiss.omp_set_num_threads(runner.threads)
    sample = np.random.default_rng(1).choice(len(points), 2000, replace=False)
    true = NearestNeighbors(n_neighbors=COUNT + 1).fit(points).kneighbors(points[sample], return_distance=False)[:, 1:]

    def recall(found: Array) -> float:
        return float((true[:, :, None] == found[:, None, :]).any(axis=2).mean())

    device = smoothcut.Device(runner.device, threads=runner.threads)
    with Stopwatch() as taken:
        rows = smoothcut.neighbours(points, COUNT, device=device).rows
    wanted = recall(rows[sample])
    figures = {"Smoothcut": (taken, wanted)}
    inverted = [(f"IVF{int(factor * len(points) ** 0.5)},Flat", "nprobe") for factor in (1, 4)]
    for description, setting in [*inverted, ("HNSW32,Flat", "efSearch")]:
        index = faiss.index_factory(points.shape[1], description)
        with Stopwatch() as taken:
            index.train(points)
            index.add(points)
        for value in np.unique(np.geomspace(1, 4096, 90).astype(int)).tolist():
            faiss.ParameterSpace().set_index_parameter(index, setting, value)
            if recall(index.search(points[sample], COUNT + 1)[1]) >= wanted:
                break
        with taken:
            rows = index.search(points, COUNT + 1)[1]
        figures[f"FAISS {description}, {setting} {value}"] = (taken, recall(rows[sample]))
    return {name: {"recall": share, **vars(taken)} for name, (taken, share) in figures.items()}


def by_scanpy(points: Array, runner: Runner) -> Array:
    import scanpy as sc

    sc.settings.n_jobs = runner.threads
    adata = sc.AnnData(points)
    sc.pp.neighbors(adata, n_neighbors=COUNT, use_rep="X")
    sc.tl.leiden(adata, flavor="igraph", n_iterations=2)
    return np.asarray(adata.obs["leiden"].cat.codes)


def by_smoothcut(points: Array, runner: Runner) -> Array:
    return smoothcut.Smoothcut(device=runner.device, threads=runner.threads, keep_embedding=False).fit_predict(points)


def fit(points: Array, classes: Array, runner: Runner, *, with_peer: bool = True) -> Json:
    """Neither is given k. A first, small run lets scanpy compile its kernels without the clock."""
    figures = {}
    for name, method in [("Smoothcut", by_smoothcut), ("scanpy", by_scanpy)][: 2 if with_peer else 1]:
        method(points[:10_000], runner)
        with Stopwatch() as taken:
            clusters = method(points, runner)
        figures[name] = {"ari": adjusted_rand_score(classes, clusters), **vars(taken)}
    return figures


def cells(rows: int, runner: Runner) -> Json:
    """The command, on dense counts of 500 genes in ten stripes. They are made a block at a time."""
    rng = np.random.default_rng(0)
    places = rng.random((rows, 2))
    classes = (10 * places[:, 0]).astype(int)
    rates = np.exp(rng.normal(size=500) + (rng.random((10, 500)) < 0.1))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        counts = np.lib.format.open_memmap(folder / "features.npy", "w+", np.float32, (rows, 500))
        for first in range(0, rows, 10_000):
            counts[first : first + 10_000] = rng.poisson(rates[classes[first : first + 10_000]])
        del counts
        for array, values in {"spatial": places, "labels": classes, "slide": (4 * places[:, 1]).astype(int)}.items():
            np.save(folder / f"{array}.npy", values)
        figures = {}
        for version, options in {"coordinates": ["spatial", "slide"], "features": ["none", "none"]}.items():
            command = [BUILD / "smoothcut", "cluster", "--features", folder, "-k", 10, "--out", folder / "out"]
            command += ["--coordinates", options[0], "--batch", options[1], "--quiet"]
            command += ["--device", runner.device, "--threads", runner.threads]
            with Stopwatch() as taken:
                subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
            summary = json.loads((folder / "out/summary.json").read_text())
            peak = summary["peak_memory_bytes"]["host"] / 2**30
            figures[f"From the {version}"] = {"ari": summary["metrics"]["ari"], "GiB": peak, **vars(taken)}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("section", choices=["search", "fit", "ours", "cells"], help="ours is fit without scanpy")
    parser.add_argument("--rows", type=int, help="500,000, or for cells 1,000,000")
    parser.add_argument("--shape", choices=SHAPES, default="falling")
    Runner.add_options(parser)
    arguments = parser.parse_args()
    runner = Runner(arguments.device, arguments.threads)
    os.environ.update(runner.environment())

    if arguments.section == "cells":
        figures = cells(arguments.rows or 1_000_000, runner)
    elif arguments.section == "search":
        figures = search(mixture(arguments.shape, arguments.rows or 500_000)[0], runner)
    else:
        figures = fit(
            *mixture(arguments.shape, arguments.rows or 500_000), runner, with_peer=arguments.section == "fit"
        )
    print_header(["Version", *next(iter(figures.values()))])
    for version, row in figures.items():
        print_row([version, *(f"{value:.3f}" for value in row.values())])
    save(arguments.json, figures)


if __name__ == "__main__":
    main()
