"""Which graph, or which coordinates, an AnnData object offers, and which slides."""

from typing import Any, NamedTuple

import numpy as np

from ._layout import Layout, read_layout


class Choice(NamedTuple):
    inputs: dict[str, Any]  # For `fit`.
    description: str


def _slides(adata: Any, library_key: Any, places: Any, stored_key: str | None, is_spatial: bool) -> Layout:
    """Slides have coordinates of their own, so joining two would link cells that are nowhere near each other."""
    layout = read_layout(
        list(adata.obs),
        adata.obs.__getitem__,
        False if places is None else places,
        library_key,
        has_edges=stored_key is not None and places is None,
        edges_are_spatial=is_spatial,
        arguments={"batch": "library_key", "coordinates": "spatial_key"},
    )
    images = adata.uns.get("spatial", {})
    slides = [entry for entry in images.values() if hasattr(entry, "keys")] if hasattr(images, "items") else []
    if is_spatial and library_key is None and not layout.batch_columns and len(slides) > 1:
        raise ValueError(
            f"uns['spatial'] has {len(slides)} slides; give library_key, the column that names each slide, or False if "
            "there is only one"
        )
    return layout


def _stored(adata: Any, key: str) -> tuple[Any, str]:
    matrix = adata.obsp[key]
    declared = [entry.get("distances_key") for entry in adata.uns.values() if hasattr(entry, "keys")]
    if "distance" not in key.lower() and key not in declared:
        return matrix, f"obsp[{key!r}]"
    if not hasattr(matrix, "tocsr"):
        raise ValueError(f"obsp[{key!r}] holds the distances of all pairs; give adjacency_key a graph of neighbours")
    # As weights, distances would make the farthest neighbour count most.
    pattern = matrix.tocsr().astype(np.float32)
    pattern.data[:] = 1
    return pattern, f"the neighbours in obsp[{key!r}], without their distances"


def _stored_key(adata: Any, adjacency_key: str | None, spatial_key: str) -> str | None:
    """Space comes before expression, whose graph only repeats what the features say."""
    if adjacency_key is not None:
        if adjacency_key not in adata.obsp:
            raise ValueError(f"adjacency_key is {adjacency_key!r}, but obsp has only {list(adata.obsp)}")
        return adjacency_key
    keys = [f"{spatial_key}_connectivities", f"{spatial_key}_distances"]
    if spatial_key not in adata.obsm and spatial_key == "spatial":
        keys += ["connectivities", "distances"]
    key = next((key for key in keys if key in adata.obsp), None)
    if key is None and spatial_key not in adata.obsm and spatial_key != "spatial":
        raise ValueError(f"spatial_key is {spatial_key!r}, but obsm has only {list(adata.obsm)}")
    return key


def _joins_slides(adjacency: Any, slides: Any) -> bool:
    sources, targets = adjacency.nonzero()
    return bool((slides[sources] != slides[targets]).any())


def choose_graph(
    adata: Any, adjacency_key: str | None, spatial_key: str, library_key: Any, count: int | None
) -> Choice:
    key = _stored_key(adata, adjacency_key, spatial_key)
    is_spatial = spatial_key in adata.obsm if key is None else key.startswith(f"{spatial_key}_")
    places = np.asarray(adata.obsm[spatial_key], float) if is_spatial and spatial_key in adata.obsm else None
    if places is not None and not (places.ndim == 2 and places.shape[1] in (2, 3) and np.isfinite(places).all()):
        if key is None:
            raise ValueError(f"obsm[{spatial_key!r}] must give every observation two or three finite coordinates")
        places = None
    layout = _slides(adata, library_key, places, key, is_spatial)
    slides = int(layout.batches.max(initial=0)) + 1
    batch = np.array(layout.batch_names, object)[layout.batches]
    inputs = {"batch": batch if slides > 1 else None if library_key is None else False}
    named = f"the {slides} slides of obs[{', '.join(map(repr, layout.batch_columns))}]"

    if key is not None:
        adjacency, description = _stored(adata, key)
        if not (is_spatial and slides > 1 and _joins_slides(adjacency, layout.batches)):
            return Choice(inputs | {"adjacency": adjacency}, description + (f", with {named}" if slides > 1 else ""))
        if adjacency_key is not None or places is None:
            raise ValueError(f"obsp[{key!r}] has links between {named}; build it for each, or say library_key=False")
    if places is None:
        return Choice(inputs, "the nearest neighbours in the features" + (f", across {named}" if slides > 1 else ""))
    description = f"the {count or 6} nearest neighbours in obsm[{spatial_key!r}]"
    return Choice(inputs | {"coordinates": places}, description + (f", within each of {named}" if slides > 1 else ""))
