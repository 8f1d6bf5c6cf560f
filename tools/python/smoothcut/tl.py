"""Tools for AnnData, in scanpy's manner."""

import os
import sys
from typing import Any, Literal

from ._device import whole_number
from ._libraries import is_instance
from ._spatial import choose_graph
from .estimators import AGC, ASGC, NASGC, HoLe, Smoothcut

_METHODS = {estimator._method: estimator for estimator in (Smoothcut, NASGC, ASGC, AGC, HoLe)}


def _features(adata: Any, use_rep: str | None, layer: str | None) -> tuple[Any, str]:
    if use_rep not in (None, "X") and layer is not None:
        raise ValueError("use_rep and layer cannot be used together")
    if use_rep not in (None, "X"):
        if use_rep not in adata.obsm:
            raise ValueError(f"use_rep is {use_rep!r}, but obsm has only {list(adata.obsm)}")
        values = adata.obsm[use_rep]
        return values.to_numpy() if is_instance(values, "pandas", "DataFrame") else values, f"obsm[{use_rep!r}]"
    if layer is not None:
        if layer not in adata.layers:
            raise ValueError(f"layer is {layer!r}, but layers has only {list(adata.layers)}")
        return adata.layers[layer], f"layers[{layer!r}]"
    if adata.X is None:
        raise ValueError("X is empty; give use_rep or layer")
    return adata.X[:] if adata.isbacked else adata.X, "X"


def cluster(
    adata: Any,
    n_clusters: int | Literal["auto"] = "auto",
    *,
    method: Literal["auto", "nasgc", "asgc", "agc", "hole"] = "auto",
    adjacency_key: str | None = None,
    use_rep: str | None = None,
    layer: str | None = None,
    spatial_key: str = "spatial",
    library_key: str | list[str] | Literal[False] | None = None,
    n_neighbors: int | None = None,
    key_added: str = "smoothcut",
    report: str | os.PathLike[str] | None = None,
    copy: bool = False,
    **params: Any,
) -> Any:
    """Clusters the observations, and says on standard error which graph it used.

    The graph is obsp[adjacency_key]; by default obsp["spatial_connectivities"], or the `n_neighbors` nearest in
    obsm[spatial_key] on each slide of obs[library_key], or obsp["connectivities"], or the nearest in the features. The
    features are X, layers[layer] or obsm[use_rep], less each slide's offset. `params` go to the method's estimator.

    The categories go to obs[key_added], the default method's confidence to obs[key_added + "_confidence"], and the
    settings and the clusters' "profiles" to uns[key_added]. `report` is a path for the report.
    With keep_embedding=True, the embedding goes to obsm["X_" + key_added].
    With `copy`, `adata` stays as it is and a copy is returned.
    """
    import pandas as pd

    if method not in _METHODS:
        raise ValueError(f"there is no method {method!r}; choose from {', '.join(_METHODS)}")
    if adata.isbacked and adata.is_view and not copy:
        raise ValueError("a view of a backed AnnData cannot take the result; say copy=True, or pass its to_memory()")
    model = _METHODS[method](n_clusters, keep_embedding=False).set_params(**params)
    features, source = _features(adata, use_rep, layer)
    count = model.neighbours if n_neighbors is None else whole_number("n_neighbors", n_neighbors)
    graph = choose_graph(adata, adjacency_key, spatial_key, library_key, count)
    model.set_params(neighbours=None if "adjacency" in graph.inputs else count)
    print(f"smoothcut: the graph is {graph.description}, and the features are {source}", file=sys.stderr)
    genes = None if source.startswith("obsm") else adata.var_names
    model.fit(features, node_names=adata.obs_names, feature_names=genes, **graph.inputs)
    if report is not None:
        model.write_report(report)

    if copy:
        adata = adata.to_memory() if adata.isbacked else adata.copy()
    adata.obs[key_added] = pd.Categorical.from_codes(model.labels_, [str(n) for n in range(model.n_clusters_)])
    # What an earlier run left under this key would describe other clusters.
    adata.uns.pop(f"{key_added}_colors", None)
    if model.confidence_ is not None:
        adata.obs[f"{key_added}_confidence"] = model.confidence_
    elif f"{key_added}_confidence" in adata.obs:
        del adata.obs[f"{key_added}_confidence"]
    if model.embedding_ is not None:
        adata.obsm[f"X_{key_added}"] = model.embedding_
    summary = model.summary_
    adata.uns[key_added] = {
        # Not every version of the .h5ad format can hold None.
        "params": {name: value for name, value in summary["settings"].items() if value is not None},
        "graph": graph.description,
        "features": source,
        "profiles": model.profiles().rename(index=str),
        **{name: summary[name] for name in ("method", "device", "batches", "modularity", "smoothcut_version")},
    }
    return adata if copy else None
