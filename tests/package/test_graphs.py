import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import smoothcut
from conftest import assert_same, model

IDS = [("node", row) for row in range(200)]


def networkx_graph(small, kind=nx.Graph):
    graph = kind()
    graph.add_nodes_from((node, {"x": vector}) for node, vector in zip(IDS, small.X, strict=True))
    graph.add_weighted_edges_from((IDS[a], IDS[b], w) for (a, b), w in zip(small.edges.T, small.weights, strict=True))
    return graph


def igraph_graph(small):
    attributes = {"name": IDS, "x": small.X.tolist()}
    return igraph.Graph(200, small.edges.T.tolist(), vertex_attrs=attributes, edge_attrs={"weight": small.weights})


@pytest.mark.parametrize("make", [networkx_graph, lambda small: networkx_graph(small, nx.MultiDiGraph), igraph_graph])
def test_takes_a_graph_with_its_own_ids(small, plain, weighted, make):
    graph = make(small)
    fitted = model().fit(graph, dict(zip(IDS, small.y, strict=True)))
    assert_same(fitted, weighted)
    assert fitted.node_ids_.tolist() == IDS
    assert fitted.to_frame().index.tolist() == IDS
    assert fitted.summary_["metrics"] == smoothcut.metrics(small.y, fitted.labels_)._asdict()
    assert_same(model().fit(graph, edge_weight=False), plain)
    assert_same(model().fit(small.X, adjacency=graph), weighted)
    assert_same(smoothcut.Smoothcut(3).fit(adjacency=graph), smoothcut.Smoothcut(3).fit(adjacency=small.W))

    backwards = model().fit(small.X[::-1], adjacency=graph, node_ids=IDS[::-1])
    assert backwards.node_ids_.tolist() == IDS[::-1]
    assert_same(backwards, model().fit(small.X[::-1], adjacency=small.W[::-1, ::-1]))
    assert_same(model().fit(pd.DataFrame(small.X[::-1], index=pd.Index(IDS[::-1])), adjacency=graph), backwards)


def test_asks_which_rows_numbered_nodes_have(small, plain):
    graph = nx.from_edgelist(small.edges.T.tolist())
    with pytest.raises(ValueError, match="node_ids"):
        model().fit(small.X, adjacency=graph)
    assert_same(model().fit(small.X, adjacency=graph, node_ids=range(200)), plain)
    assert_same(model().fit(pd.DataFrame(small.X), adjacency=graph), plain)


def test_never_assumes_that_an_attribute_is_a_feature():
    graph = nx.karate_club_graph()
    with pytest.raises(ValueError, match=r"\['club'\]; say which to use with features"):
        smoothcut.Smoothcut(2).fit(graph)
    fitted = smoothcut.Smoothcut(2).fit(graph, dict(graph.nodes(data="club")), features=[])
    assert fitted.summary_["features"] == 0
    assert fitted.summary_["metrics"]["acc"] > 0.9
    with pytest.raises(ValueError, match="have only"):
        model().fit(graph, features=["age"])
    with pytest.raises(ValueError, match="have only"):
        model().fit(graph, features=[], edge_weight="length")


def test_attributes_follow_the_rules_of_tables(small):
    graph = networkx_graph(small)
    table = pd.DataFrame({"age": small.X[:, 0], "town": np.array(["Oslo", "Rome", "Bern"])[small.y]})
    for node, row in zip(IDS[3:], table[3:].to_dict("records"), strict=True):
        graph.nodes[node].update(row)
    table[:3] = None
    assert_same(model().fit(graph, features=["age", "town"]), model().fit(table, adjacency=small.W))
    with pytest.warns(smoothcut.SmoothcutWarning, match="the attribute 'x'"):
        assert model().fit(graph).summary_["features"] == 12


def test_both_libraries_give_the_same_for_graphml(shared):
    path = str(shared / "formats/python_only/quakers-network.graphml")
    graphs = nx.read_graphml(path), igraph.Graph.Read_GraphML(path)
    first, second = (smoothcut.Smoothcut(4).fit(graph, features=["x", "y"]) for graph in graphs)
    assert_same(first, second)
    assert first.summary_["features"] == 2
    assert first.node_ids_.tolist() == second.node_ids_.tolist() == list(graphs[0])
    assert "George Fox" in first.to_frame().index


def test_igraph_keeps_the_ids_of_networkx(small):
    graph = igraph.Graph.from_networkx(networkx_graph(small))
    backwards = model().fit(small.X[::-1], adjacency=graph, node_ids=IDS[::-1])
    assert_same(backwards, model().fit(small.X[::-1], adjacency=small.W[::-1, ::-1]))


def test_a_weight_of_nan_is_absent(small, plain):
    graph = igraph_graph(small)
    graph.es["weight"] = [1, np.nan]
    assert_same(model().fit(graph), plain)
