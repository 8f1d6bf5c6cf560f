"""NetworkX's and igraph's graphs."""

from collections.abc import Callable, Hashable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._columns import Column, is_missing, is_vector, of_cells
from ._inputs import id_array
from ._libraries import is_instance


class Graph(NamedTuple):
    ids: NDArray[Any]
    ends: NDArray[np.int64]  # Edges x 2, as places in `ids`.
    node_attributes: list[Hashable]
    edge_attributes: list[Hashable]
    # One value for each node or edge, where None is missing.
    node_values: Callable[[Any], list[Any]]
    edge_values: Callable[[Any], list[Any]]

    def weights(self, given: Any) -> Any:
        if given is False or (given is None and "weight" not in self.edge_attributes):
            return None
        if given is not None and not isinstance(given, str):
            return given
        if (name := given or "weight") not in self.edge_attributes:
            raise ValueError(f"edge_weight is {name!r}, but the edges have only {self.edge_attributes}")
        # As in NetworkX, an edge without the attribute weighs 1. igraph's readers give it NaN.
        return np.array([1 if is_missing(weight) else float(weight) for weight in self.edge_values(name)])

    def columns(self, features: Sequence[Hashable] | None, notes: list[str]) -> list[Column]:
        """Attributes are as often labels, names or a drawing's layout as features, so only a lone vector is assumed."""
        names = self.node_attributes
        if features is None:
            features = [name for name in names if any(map(is_vector, self.node_values(name)))]
            if names and (len(features) != 1 or features == ["pos"]):
                raise ValueError(f"the nodes have the attributes {names}; say which to use with features=[...], or []")
            if len(names) > 1:
                notes.append(f"the features are the attribute {features[0]!r}; features=[...] names others")
        if absent := [name for name in features if name not in names]:
            raise ValueError(f"features names {absent[0]!r}, but the nodes have only {names}")
        return [of_cells(str(name), self.node_values(name)) for name in features]


def _from_networkx(graph: Any) -> Graph:
    places = {node: place for place, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    return Graph(
        id_array(places),
        np.fromiter((places[end] for edge in edges for end in edge[:2]), np.int64, 2 * len(edges)).reshape(-1, 2),
        list(dict.fromkeys(chain.from_iterable(graph.nodes.values()))),
        list(dict.fromkeys(chain.from_iterable(edge[2] for edge in edges))),
        lambda name: [attributes.get(name) for attributes in graph.nodes.values()],
        lambda name: [edge[2].get(name) for edge in edges],
    )


def _from_igraph(graph: Any) -> Graph:
    attributes = graph.vs.attributes()
    # igraph's own ids are under "name", GraphML's under "id", and those of a NetworkX graph under "_nx_name".
    key = next((name for name in ("_nx_name", "name", "id") if name in attributes), None)
    return Graph(
        id_array(range(graph.vcount()) if key is None else graph.vs[key]),
        np.array(graph.get_edgelist(), np.int64).reshape(-1, 2),
        [name for name in attributes if name != key],
        graph.es.attributes(),
        graph.vs.get_attribute_values,
        graph.es.get_attribute_values,
    )


def as_graph(value: object) -> Graph | None:
    if is_instance(value, "networkx", "Graph"):
        return _from_networkx(value)
    return _from_igraph(value) if is_instance(value, "igraph", "Graph") else None
