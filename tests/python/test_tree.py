"""The default method without k, its levels, and the say of the edges and of each column."""

import csv

import numpy as np
import pytest
import scipy.sparse as sp
from conftest import cluster, smoothcut
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score as ari


def blocks(random, sizes, degree=10, inside=0.85):
    classes = np.repeat(range(len(sizes)), sizes)
    source = random.integers(len(classes), size=len(classes) * degree // 2)
    own = (np.cumsum(sizes) - sizes)[classes[source]] + random.integers(np.array(sizes)[classes[source]])
    target = np.where(random.random(len(source)) < inside, own, random.integers(len(classes), size=len(source)))
    return np.c_[source, target], classes


def measurements(random, classes, count, gap):
    values = gap * random.normal(size=(classes.max() + 1, count))[classes] + random.normal(size=(len(classes), count))
    return {f"x{j}": values[:, j].round(3) for j in range(count)}


def fit(folder, edges, columns=None, *options):
    """The summary, and the columns of levels.csv, for the nodes in the order of their numbers."""
    np.savetxt(folder / "edges.csv", edges, "%d", ",", header="source,target", comments="")
    if columns:
        with (folder / "nodes.csv").open("w", newline="") as file:
            rows = zip(range(10**9), *columns.values(), strict=False)
            csv.writer(file).writerows([("id", *columns), *rows])
        options = ("--features", folder / "nodes.csv", *options)
    summary = cluster(folder / "edges.csv", folder / "out", "--no-report", *options)
    levels = np.loadtxt(folder / "out/levels.csv", int, delimiter=",", skiprows=1)
    return summary, levels[np.argsort(levels[:, 0]), 1:].T


def chosen(summary, levels):
    return levels[[level["chosen"] for level in summary["levels"]].index(True)]


@pytest.mark.parametrize("sizes", [[700] * 2, [200] * 5, [25] * 300])
def test_edges_alone_give_the_planted_clusters(tmp_path, sizes):
    edges, classes = blocks(np.random.default_rng(3), sizes, 14)
    summary, levels = fit(tmp_path, edges)
    assert summary["clusters"] == len(sizes)
    assert ari(classes, chosen(summary, levels)) > 0.97
    assert summary["cluster_pieces"] == [1] * len(sizes)
    assert np.median(summary["cluster_stability"]) > 0.9
    assert summary["say"]["decided_by"] == "edges"


def test_levels_are_what_the_summary_says(tmp_path):
    random = np.random.default_rng(0)
    edges, classes = blocks(random, [150] * 9)
    summary, levels = fit(tmp_path, edges, measurements(random, classes, 8, 1))
    assert [level["clusters"] for level in summary["levels"]] == [level.max() + 1 for level in levels]
    assert levels[0].max() + 1 == 3
    assert 4 < len(classes) / (levels[-1].max() + 1) < 20
    clusters = np.loadtxt(tmp_path / "out/clusters.csv", int, delimiter=",", skiprows=1, usecols=(0, 1))
    assert (clusters[np.argsort(clusters[:, 0]), 1] == levels[1]).all()
    assert (np.array(summary["cluster_parents"])[levels[1]] == levels[0]).all()


def test_dense_groups_inside_large_clusters_have_a_level(tmp_path):
    random = np.random.default_rng(1)
    edges, _ = blocks(random, [1000] * 3, 8)
    groups = np.arange(3000, 3120).reshape(10, 12)
    pairs = [(a, b) for group in groups for a in group for b in group if a < b and random.random() < 0.8]
    pairs += [(a, b) for a in groups.ravel() for b in random.integers(1000, size=2)]
    _, levels = fit(tmp_path, np.r_[edges, pairs, np.c_[:2999, 1:3000]], None, "-k", 3)
    for group in groups:
        assert any(len(set(level[group])) == 1 and (level == level[group[0]]).sum() < 20 for level in levels)


@pytest.mark.parametrize("k", [(), ("-k", 3)])
@pytest.mark.parametrize("with_columns", [False, True])
def test_strays_take_no_cluster_however_they_look(tmp_path, k, with_columns):
    random = np.random.default_rng(2)
    edges, classes = blocks(random, [200] * 3, 14)
    columns = measurements(random, np.r_[classes, [3] * 240], 6, 2) if with_columns else None
    summary, levels = fit(tmp_path, np.r_[edges, np.arange(600, 840).reshape(-1, 2)], columns, *k)
    assert summary["clusters"] == 3
    assert ari(classes, chosen(summary, levels)[:600]) > 0.95


def test_clusters_are_connected_and_no_smaller_than_asked(tmp_path):
    edges, _ = blocks(np.random.default_rng(4), [12] * 30 + [150] * 4, 5, 0.8)
    edges = np.r_[edges, np.c_[:959, 1:960]]
    summary, levels = fit(tmp_path, edges, None, "-k", 40)
    labels = chosen(summary, levels)
    inside = edges[labels[edges[:, 0]] == labels[edges[:, 1]]]
    assert connected_components(sp.coo_matrix((np.ones(len(inside)), inside.T), (960, 960)))[0] == 40
    assert min(summary["cluster_sizes"]) < 30
    assert min(np.bincount(level).min() for level in fit(tmp_path, edges, None, "--min-size", 30)[1]) >= 30
    refused = smoothcut("cluster", tmp_path / "edges.csv", "-k", 40, "--min-size", 30, "--out", tmp_path / "out")
    assert refused.returncode == 2
    assert "960 nodes" in refused.stderr


def unrelated(random, nodes):
    group = random.integers(3, size=nodes)
    return {
        "blood": random.choice(["A", "B", "AB", "O"], nodes),
        "city": [f"city{number}" for number in random.integers(150, size=nodes)],
        "verified": random.integers(2, size=nodes),
        "spend": random.lognormal(3, 2, nodes).round(2),
        "joined": np.datetime64("2020-01-01") + random.integers(900, size=nodes),
        "motto": [" ".join(f"w{g}{'abcdefghij'[word]}" for word in random.integers(10, size=6)) for g in group],
        "plan": np.array(["free", "pro", "team"])[group],
        "seats": (20 * group + random.normal(size=nodes)).round(2),
    }


@pytest.mark.parametrize("seed", range(6))
def test_unrelated_columns_units_and_order_change_nothing(tmp_path, seed):
    random = np.random.default_rng(seed)
    edges, classes = blocks(random, random.integers(150, 400, random.integers(3, 7)), 8, 0.75)
    telling = measurements(random, classes, 4, 1) if seed % 3 else {}
    k = ("-k", classes.max() + 1) if seed % 2 else ()
    everyone = np.c_[: len(classes), : len(classes)]
    plain = chosen(*fit(tmp_path, np.r_[edges, everyone], telling, *k))
    others = {name: cells for name, cells in unrelated(random, len(classes)).items() if random.random() < 0.8}
    columns = {name: cells * 10.0 ** random.integers(-2, 5) for name, cells in telling.items()} | others
    summary, levels = fit(tmp_path, edges, {name: columns[name] for name in random.permutation(list(columns))}, *k)
    assert ari(plain, chosen(summary, levels)) > 0.98
    assert {column["name"] for column in summary["say"]["columns"] if column["set_aside"]} >= set(others)


def test_a_column_counts_when_asked_to_or_when_the_edges_are_noise(tmp_path):
    random = np.random.default_rng(5)
    edges, classes = blocks(random, [300] * 3, 6, 0.7)
    columns = {name: cells for name, cells in unrelated(random, 900).items() if name in ("plan", "seats")}
    summary, levels = fit(tmp_path, edges, columns, "-k", 3)
    assert ari(classes, chosen(summary, levels)) > 0.7
    files = (tmp_path / "edges.csv", "--features", tmp_path / "nodes.csv", "--out", tmp_path / "out")
    assert "set aside as unrelated to the edges: seats, plan" in smoothcut("cluster", *files).stdout
    assert "'plans'" in smoothcut("cluster", *files, "--always", "plans").stderr
    assert ari(columns["plan"], chosen(*fit(tmp_path, edges, columns, "-k", 3, "--always", "plan"))) > 0.95

    summary, levels = fit(tmp_path, blocks(random, [900], 6)[0], columns)
    assert summary["say"]["edges_set_aside"]
    assert summary["structure"]["found"]
    assert ari(columns["plan"], chosen(summary, levels)) == 1


def test_a_file_of_levels_that_is_not_ours_stays(graph, tmp_path):
    (tmp_path / "levels.csv").write_text("mine")
    assert smoothcut("cluster", graph, "--out", tmp_path).returncode == 2
    assert (tmp_path / "levels.csv").read_text() == "mine"


# Seeds move each mean by about 0.01.
@pytest.mark.parametrize(("given", "floor"), [(True, 0.65), (False, 0.6)])
def test_the_mean_on_real_graphs_holds(shared, tmp_path, given, floor):
    graphs = {"data/cora": 7, "data/acm": 3, "data/blogcatalog": 6, "kinds/osmfish": 11, "kinds/sinanet": 10}
    graphs |= {"kinds/polblogs": 2, "kinds/email_eu_core": 42, "kinds/fb100_amherst": 15}
    found = [cluster(shared / f"{name}.npz", tmp_path, "-k", k if given else "auto") for name, k in graphs.items()]
    assert np.mean([summary["metrics"]["ari"] for summary in found]) > floor


def test_weak_edges_leave_the_result_to_shares(shared, tmp_path):
    summary = cluster(shared / "kinds/sinanet.npz", tmp_path, "-k", 10)
    assert summary["say"]["decided_by"] == "columns"
    assert summary["metrics"]["ari"] > 0.6


def test_unused_entries_of_an_embedding_do_not_take_it_over(tmp_path):
    random = np.random.default_rng(0)
    classes = random.integers(4, size=400)
    values = 0.5 * random.normal(size=(4, 96))[classes] + random.normal(size=(400, 96))
    values[:, [7, 40, 77]] *= 1e-7
    np.savez(tmp_path / "points.npz", attr_matrix=values, labels=classes)
    assert smoothcut("cluster", "--features", tmp_path / "points.npz", "--out", tmp_path).returncode == 0
    assert ari(classes, np.loadtxt(tmp_path / "clusters.csv", delimiter=",", skiprows=1, usecols=1)) > 0.95


@pytest.mark.parametrize("sizes", [[3, 3], [4, 3], [3, 3, 3]])
@pytest.mark.parametrize("gap", [0, 5])
def test_a_graph_too_small_for_any_test_keeps_its_cliques(tmp_path, sizes, gap):
    classes = np.repeat(range(len(sizes)), sizes)
    inside = np.argwhere(np.triu(classes[:, None] == classes, 1))
    bridges = [[end - 1, end] for end in np.cumsum(sizes)[:-1]]
    columns = measurements(np.random.default_rng(0), classes, 2, gap)
    summary, levels = fit(tmp_path, np.r_[inside, bridges], columns)
    assert ari(classes, chosen(summary, levels)) == 1
