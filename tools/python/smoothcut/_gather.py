"""Whatever `fit` was given, as an adjacency matrix and a feature matrix.

Edges either name their ends, and are joined to the features by id, or they count rows.
"""

from typing import Any

import numpy as np

from . import _core, _geometric, _tables
from ._columns import Column, is_table, of_objects, streamed
from ._graphs import Graph, as_graph
from ._inputs import Inputs, Roles, id_array, may_be_row_numbers
from ._layout import read_layout, split_table
from ._matrices import Sparse, as_adjacency, as_features, from_edges, no_features
from ._tables import GIVEN, Table, is_name


def _given_ids(roles: Roles, rows: int) -> Any:
    """`node_ids`, if it is a sequence."""
    if roles.node_ids is None or is_name(roles.node_ids):
        return None
    ids = id_array(roles.node_ids)
    if len(ids) != rows:
        raise ValueError(f"node_ids has {len(ids)} ids, for {rows} rows")
    if len(set(ids.tolist())) < rows:
        raise ValueError("node_ids gives two rows the same id")
    return ids


def _feature_table(frame: Any, roles: Roles) -> Table:
    table = _tables.feature_table(frame, roles)
    if (ids := _given_ids(roles, len(frame))) is not None:
        table.columns[:0], table.key = [of_objects(GIVEN, ids.tolist())], GIVEN
    return table


def _counted(graph: Graph, roles: Roles) -> Sparse:
    return from_edges(graph.ends[:, 0], graph.ends[:, 1], graph.weights(roles.edge_weight), len(graph.ids))


def _named(graph: Graph, roles: Roles) -> Table:
    ids = graph.ids.tolist()
    ends = [Column("source", graph.ends[:, 0], ids), Column("target", graph.ends[:, 1], ids)]
    return _tables.with_weights(ends, graph.weights(roles.edge_weight))


def _from_graph(graph: Graph, roles: Roles) -> Inputs:
    notes: list[str] = []
    adjacency, nodes = _counted(graph, roles), len(graph.ids)
    if not (columns := graph.columns(roles.features, notes)):
        return Inputs(adjacency, no_features(nodes), graph.ids)
    inputs = _tables.read(
        nodes, Table(columns, False, roles.encoding), {"feature_format": "table", **roles.table_options}
    )
    inputs.adjacency, inputs.node_ids = adjacency, graph.ids
    inputs.notes += notes
    return inputs


def _by_id(X: Any, edges: Table, roles: Roles) -> Inputs:
    if X is None or is_table(X):
        return _tables.read(edges, None if X is None else _feature_table(X, roles), roles.table_options)

    # The readers join a table that only numbers the rows. The matrix itself stays where it is.
    features = as_features(X)
    rows = features.shape[0]
    stand_in = Table([Column("position", np.arange(rows))], key=False)
    if (ids := _given_ids(roles, rows)) is not None:
        stand_in = Table([of_objects(GIVEN, ids.tolist()), *stand_in.columns], GIVEN)
    joined = _tables.read(edges, stand_in, {"feature_format": "table", **roles.table_options})
    nodes = joined.features.shape[0]
    joined.features = features if nodes == rows else features.with_absent_rows(nodes)
    joined.names, joined.encoding = [], None
    return joined


def _by_row(X: Any, adjacency: Any, roles: Roles) -> Inputs:
    notes: list[str] = []
    features = None if X is None or is_table(X) else as_features(X)
    rows = len(X) if is_table(X) else None if features is None else features.shape[0]
    if isinstance(adjacency, Graph):
        graph = _counted(adjacency, roles)
    elif _geometric.is_data(adjacency):
        graph = _geometric.adjacency_of(adjacency, roles.edge_weight, rows, notes)
    else:
        graph = as_adjacency(adjacency, roles.edge_weight, rows)
    nodes = graph.shape[0]

    ids = _given_ids(roles, nodes)
    if is_table(X):
        table = _tables.feature_table(X, roles if ids is None else roles._replace(node_ids=False))
        inputs = _tables.read(nodes, table, {"feature_format": "table", **roles.table_options})
        if len(X) != nodes or inputs.features.shape[0] != nodes:
            raise ValueError(f"the graph has {nodes} nodes, and X must have one row for each; or pass a table of edges")
        if inputs.node_ids is not None and may_be_row_numbers(inputs.node_ids):
            raise ValueError(
                "the ids of X may number the adjacency's rows, but are in another order; sort X by them, or say "
                "node_ids=False if its rows are in the adjacency's order"
            )
        inputs.adjacency = graph
    elif roles.table_options:
        raise ValueError(f"{next(iter(roles.table_options))} needs a table")
    else:
        inputs = Inputs(graph, features or no_features(nodes), given_rows=None if features is None else nodes)
    if ids is not None or (isinstance(adjacency, Graph) and inputs.node_ids is None):
        inputs.node_ids = adjacency.ids if ids is None else ids
    inputs.notes += notes
    return inputs


def _without_edges(X: Any, rows: int, roles: Roles) -> Inputs:
    """`rows` counts the coordinates, which may be all that there is."""
    if is_table(X) and X.shape[1] > 0:
        options = {"feature_format": "table", **roles.table_options}
        return _tables.read(None, _feature_table(X, roles), options)
    if X is None and not rows:
        raise ValueError("there is nothing to cluster; pass X, adjacency=... or coordinates=...")
    features = no_features(rows) if X is None or is_table(X) else as_features(X)
    rows, cols = features.shape
    if cols == 0 and X is not None and not is_table(X):
        raise ValueError(f"X has 0 feature(s) (shape=({rows}, 0)) while a minimum of 1 is required without a graph.")
    if rows == 1 and roles.is_fit:
        raise ValueError("X has only 1 sample, and clusters need more")
    nowhere = np.empty(0, np.int32)
    return Inputs(from_edges(nowhere, nowhere, None, rows), features, _given_ids(roles, rows), given_rows=rows)


def gather(X: Any, adjacency: Any, roles: Roles, coordinates: Any = None, batch: Any = None) -> Inputs:
    if isinstance(roles.features, str):
        roles = roles._replace(features=[roles.features])
    if _geometric.is_data(X):
        X, adjacency = X.x, X if adjacency is None else adjacency
    X, adjacency = streamed(X), streamed(adjacency)
    graph = as_graph(X)
    kinds = None
    if graph is None and not is_table(X):  # No reader sees an array.
        roles = roles._replace(table_options=dict(roles.table_options))
        kinds = roles.table_options.pop("kinds", None)
    has_edges = adjacency is not None or graph is not None
    if has_edges and coordinates is not None and coordinates is not False:
        raise ValueError("coordinates build the graph; leave out either them or the edges")
    if is_table(X):
        rows = len(X)
        options = {"node_ids": roles.node_ids, **roles.table_options}
        X, layout = split_table(X, coordinates, batch, has_edges, roles.features, options)
    else:
        layout = read_layout([], str, coordinates, batch, has_edges=has_edges)
        rows = len(coordinates) if len(layout.coordinates) else 0
    inputs = _nodes_and_edges(X, graph, adjacency, rows, roles)
    # The nodes that only the edges name come last.
    if inputs.given_rows and len(layout.batches) == inputs.given_rows:
        layout.batches = np.pad(layout.batches, (0, inputs.features.shape[0] - inputs.given_rows), constant_values=-1)
    if len(layout.coordinates) and rows != inputs.features.shape[0]:
        raise ValueError(f"there are {rows} rows of coordinates, for {inputs.features.shape[0]} nodes")
    if kinds is not None:
        with _tables.in_pythons_words():
            inputs.features.description = _core.with_kinds(inputs.features.export(), _tables.stated_kinds(kinds))
    if left_out := [name for table in (X, adjacency) if is_table(table) for name in _tables.unreadable(table)]:
        inputs.notes.append(f"left out {', '.join(left_out)} (neither numbers, text, times nor vectors)")
    inputs.row_index = getattr(X, "index", None) if is_table(X) else None
    inputs.layout = layout
    inputs.counts += layout.counts
    inputs.notes += layout.notes
    return inputs


def _nodes_and_edges(X: Any, graph: Graph | None, adjacency: Any, rows: int, roles: Roles) -> Inputs:
    _tables.check_options(roles.table_options, graph is not None or is_table(X))
    if graph is not None:
        if adjacency is not None or roles.node_ids is not None:
            raise ValueError("a graph brings its own adjacency and node_ids; for other features, pass it as adjacency")
        return _from_graph(graph, roles)
    if not is_table(X) and (roles.features is not None or (is_name(roles.node_ids) and roles.node_ids is not False)):
        raise ValueError("features, and a name as node_ids, need X to be a table")

    if adjacency is None:
        return _without_edges(X, rows, roles)
    if is_table(adjacency):
        if X is None and roles.node_ids is not None:
            raise ValueError("node_ids names the rows of X, which was not given")
        return _by_id(X, _tables.edge_table(adjacency, roles.edge_weight), roles)
    if (graph := as_graph(adjacency)) is None:
        return _by_row(X, adjacency, roles)
    if X is None or roles.node_ids is False:
        return _by_row(X, graph, roles)
    if is_table(X) or roles.node_ids is not None:
        return _by_id(X, _named(graph, roles), roles)
    if may_be_row_numbers(graph.ids):
        raise ValueError(
            "X may follow the graph's order or its nodes' numbers; say node_ids=list(graph) or sorted(graph)"
        )
    return _by_row(X, graph, roles)
