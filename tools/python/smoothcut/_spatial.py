"""Which graph an AnnData object offers, and the graph of its coordinates."""

from typing import Any, NamedTuple

import numpy as np

from ._device import whole_number

# Columns by these names often tell slides apart, but as often something else.
_SLIDE_LIKE = ("library", "slide", "slide_id", "slice", "section", "sample", "sample_id", "batch")


class Choice(NamedTuple):
    adjacency: Any
    description: str


def _slide_column(adata: Any, library_key: str | bool | None) -> str | None:
    """Slides have coordinates of their own, so joining two would link cells that are nowhere near each other."""
    if library_key is False:
        return None
    if library_key is not None:
        if library_key not in adata.obs:
            raise ValueError(f"library_key is {library_key!r}, which obs lacks")
        return str(library_key)
    if "library_id" in adata.obs:
        return "library_id"
    images = adata.uns.get("spatial", {})
    slides = {name for name, entry in images.items() if hasattr(entry, "keys")} if hasattr(images, "items") else set()
    suspects = [name for name in adata.obs if str(name).lower() in _SLIDE_LIKE and adata.obs[name].nunique() > 1]
    if suspects or len(slides) > 1:
        sign = f"obs[{suspects[0]!r}] has several values" if suspects else f"uns['spatial'] has {len(slides)} slides"
        raise ValueError(f"{sign}; give library_key, the column that names each slide, or False if there is only one")
    return None


def _nearest_neighbours(adata: Any, spatial_key: str, library_key: str | bool | None, count: int) -> Choice:
    from scipy.sparse import csr_matrix
    from scipy.spatial import KDTree

    if whole_number("n_neighbors", count) < 1:
        raise ValueError("n_neighbors must be at least 1")
    points = np.asarray(adata.obsm[spatial_key], dtype=float)
    if not np.isfinite(points).all():
        raise ValueError(f"obsm[{spatial_key!r}] has coordinates that are missing or infinite")
    column = _slide_column(adata, library_key)
    if column is not None and adata.obs[column].isna().any():
        raise ValueError(f"obs[{column!r}] does not give every observation a slide")
    slides = [np.arange(len(points))] if column is None else adata.obs.groupby(column, observed=True).indices.values()

    sources, targets = [], []
    for members in slides:
        _, nearest = KDTree(points[members]).query(points[members], range(1, min(count + 1, len(members)) + 1))
        # A point finds itself too, though not always first if others lie on it.
        others = nearest != np.arange(len(members))[:, None]
        others &= others.cumsum(axis=1) <= count
        sources.append(members[others.nonzero()[0]])
        targets.append(members[nearest[others]])
    ends = np.concatenate(sources), np.concatenate(targets)
    within = "" if column is None else f", within each of the {len(slides)} slides of obs[{column!r}]"
    return Choice(
        csr_matrix((np.ones(len(ends[0]), np.float32), ends), shape=(len(points), len(points))),
        f"the {count} nearest neighbours in obsm[{spatial_key!r}]{within}",
    )


def _stored(adata: Any, key: str) -> Choice:
    if key not in adata.obsp:
        raise ValueError(f"adjacency_key is {key!r}, but obsp has only {list(adata.obsp)}")
    matrix = adata.obsp[key]
    declared = [entry.get("distances_key") for entry in adata.uns.values() if hasattr(entry, "keys")]
    if "distance" not in key.lower() and key not in declared:
        return Choice(matrix, f"obsp[{key!r}]")
    if not hasattr(matrix, "tocsr"):
        raise ValueError(f"obsp[{key!r}] holds the distances of all pairs; give adjacency_key a graph of neighbours")
    # As weights, distances would make the farthest neighbour count most.
    pattern = matrix.tocsr().astype(np.float32)
    pattern.data[:] = 1
    return Choice(pattern, f"the neighbours in obsp[{key!r}], without their distances")


def choose_graph(
    adata: Any, adjacency_key: str | None, spatial_key: str, library_key: str | bool | None, n_neighbors: int
) -> Choice:
    """Space comes before expression, whose graph only repeats what the features say."""
    if adjacency_key is not None:
        return _stored(adata, adjacency_key)
    for key in (f"{spatial_key}_connectivities", f"{spatial_key}_distances"):
        if key in adata.obsp:
            return _stored(adata, key)
    if spatial_key in adata.obsm:
        return _nearest_neighbours(adata, spatial_key, library_key, n_neighbors)
    if spatial_key != "spatial":
        raise ValueError(f"spatial_key is {spatial_key!r}, but obsm has only {list(adata.obsm)}")
    for key in ("connectivities", "distances"):
        if key in adata.obsp:
            return _stored(adata, key)
    raise ValueError(
        "there is no graph and there are no coordinates; give adjacency_key or spatial_key, or run scanpy.pp.neighbors"
    )
