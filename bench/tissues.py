"""The five tissues, from their counts and coordinates and given k, beside BANKSY and CellCharter.

Labels give k and the final score. The peers' settings are those of their documentation for finding domains.
"""

import argparse
import contextlib
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import SHARED, Json, Runner, Stopwatch, print_header, print_row, read_features, save
from numpy.typing import NDArray
from sklearn.metrics import adjusted_rand_score

TISSUES = ["dlpfc_151510", "st_her2_h1", "starmap_mpfc_bz5", "osmfish", "codex_spleen"]
Array = NDArray[Any]


def as_anndata(values: Array, places: Array) -> Any:  # noqa: ANN401
    import anndata

    return anndata.AnnData(values.astype(np.float32), obsm={"spatial": places})


def are_cell_types(values: Array) -> bool:
    return bool((values.sum(axis=1) == 1).all())


def by_smoothcut(values: Array, places: Array, k: int, runner: Runner) -> Array:
    import smoothcut

    model = smoothcut.Smoothcut(k, device=runner.device, threads=runner.threads, keep_embedding=False)
    return model.fit_predict(values, coordinates=places)


def by_banksy(values: Array, places: Array, k: int, runner: Runner) -> Array:
    """Lambda 0.8, 15 spatial neighbours, 20 components, and Leiden on 50 shared neighbours, bisected for k."""
    import scanpy as sc
    from banksy.embed_banksy import generate_banksy_matrix
    from banksy.initialize_banksy import initialize_banksy
    from banksy.main import LeidenPartition
    from banksy_utils.filter_utils import filter_hvg
    from banksy_utils.umap_pca import pca_umap

    adata = as_anndata(values, places)
    if not are_cell_types(values):
        sc.pp.normalize_total(adata)
    if adata.n_vars > 2000:
        adata, _ = filter_hvg(adata, 2000)
    plots = dict.fromkeys(("plt_edge_hist", "plt_nbr_weights", "plt_agf_angles", "plt_theta"), False)
    state, _ = generate_banksy_matrix(adata, initialize_banksy(adata, ("x", "y", "spatial"), **plots), [0.8], max_m=1)
    pca_umap(state, plt_remaining_var=False)
    leiden = LeidenPartition(
        state["scaled_gaussian"][0.8]["adata"].obsm["reduced_pc_20"],
        num_nn=50,
        nns_have_weights=True,
        compute_shared_nn=True,
        filter_shared_nn=True,
        shared_nn_max_rank=3,
        shared_nn_min_shared_nbrs=5,
    )
    low, high, tried = 0.001, 4.0, list[Array]()
    for _ in range(10):
        resolution = (low * high) ** 0.5
        tried.append(leiden.partition(resolution, n_iterations=-1, seed=1234)[0].dense)
        if (found := len(np.unique(tried[-1]))) == k:
            break
        low, high = (resolution, high) if found < k else (low, resolution)
    return min(reversed(tried), key=lambda clusters: abs(len(np.unique(clusters)) - k))


def by_cellcharter(values: Array, places: Array, k: int, runner: Runner) -> Array:
    """scVI with its defaults, three layers of a Delaunay graph without its longest links, and a Gaussian mixture.

    Cell types are no counts, and go in as they are.
    """
    import cellcharter as cc
    import scvi
    import squidpy as sq
    import torch

    torch.set_num_threads(runner.threads)
    scvi.settings.seed = 0
    adata = as_anndata(values, places)
    adata.obsm["reduced"] = adata.X
    if not are_cell_types(values):
        counts = adata[:, adata.X.sum(axis=0) >= 3].copy()
        scvi.model.SCVI.setup_anndata(counts)
        model = scvi.model.SCVI(counts)
        model.train(early_stopping=True, enable_progress_bar=False)
        adata.obsm["reduced"] = model.get_latent_representation().astype(np.float32)
    sq.gr.spatial_neighbors(adata, coord_type="generic", delaunay=True)
    cc.gr.remove_long_links(adata)
    cc.gr.aggregate_neighbors(adata, n_layers=3, use_rep="reduced")
    mixture = cc.tl.Cluster(n_clusters=k, trainer_params={"enable_progress_bar": False, "logger": False})
    mixture.fit(adata)
    return np.asarray(mixture.predict(adata))


METHODS: dict[str, Callable[[Array, Array, int, Runner], Array]] = {
    "smoothcut": by_smoothcut,
    "banksy": by_banksy,
    "cellcharter": by_cellcharter,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--tissues", nargs="+", default=TISSUES)
    Runner.add_options(parser)
    arguments = parser.parse_args()
    runner = Runner(arguments.device, arguments.threads)
    os.environ.update(runner.environment())

    figures: Json = {method: {} for method in arguments.methods}
    print_header(["Tissue", "Method", "Clusters", "ARI", "Time (s)", "CPU time (s)"])
    for name in arguments.tissues:
        with np.load(SHARED / "kinds" / f"{name}.npz") as arrays:
            features, places, labels = read_features(arrays), arrays["coordinates"], arrays["labels"]
        values = features if isinstance(features, np.ndarray) else features.toarray()
        known = labels >= 0
        for method in arguments.methods:
            with contextlib.redirect_stdout(sys.stderr), Stopwatch() as taken:
                clusters = METHODS[method](values, places, len(np.unique(labels[known])), runner)
            ari = adjusted_rand_score(labels[known], clusters[known])
            figures[method][name] = {"ari": ari, **vars(taken)}
            print_row([name, method, len(np.unique(clusters)), f"{ari:.2f}", *taken.cells()])
    for method, rows in figures.items():
        print_row(["Mean", method, "", f"{np.mean([row['ari'] for row in rows.values()]):.3f}", "", ""])
    save(arguments.json, figures)


if __name__ == "__main__":
    main()
