"""The default method, on kinds of data that the real graphs do not cover."""

import numpy as np
import pytest
import scipy.sparse as sp
from conftest import cluster, smoothcut
from scipy.ndimage import gaussian_filter
from sklearn.cluster import KMeans
from sklearn.metrics import normalized_mutual_info_score


def save(path, adjacency, features, labels):
    arrays = {f"adj_{part}": getattr(sp.csr_matrix(adjacency), part) for part in ("data", "indices", "indptr", "shape")}
    np.savez(path, labels=labels, **arrays, **({} if features is None else {"attr_matrix": features}))
    return path


def planted(folder, *options):
    assert smoothcut("generate", "--out", folder / "planted.npz", *options).returncode == 0
    arrays = np.load(folder / "planted.npz")
    adjacency = sp.csr_matrix((arrays["adj_data"], arrays["adj_indices"], arrays["adj_indptr"]), arrays["adj_shape"])
    return adjacency + adjacency.T, arrays["attr_matrix"], arrays["labels"]


def lattice(side=60, domains=5):
    """Irregular domains on a grid, with noisy measurements."""
    random = np.random.default_rng(0)
    labels = gaussian_filter(random.normal(size=(domains, side, side)), (0, 6, 6)).argmax(0).ravel()
    line = sp.diags([np.ones(side - 1)] * 2, [-1, 1])
    features = random.normal(size=(domains, 20))[labels] + 3.5 * random.normal(size=(side * side, 20))
    return sp.kronsum(line, line), features, labels


def best_fixed_order(adjacency, features, labels):
    looped = adjacency + sp.eye(len(labels))
    walk = sp.diags(1 / np.asarray(looped.sum(1)).ravel()) @ looped
    scores = []
    for order in range(1, 33):
        features = (features + walk @ features) / 2
        if order in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32):
            found = KMeans(len(set(labels)), n_init=3, random_state=0).fit_predict(features)
            scores.append(normalized_mutual_info_score(labels, found))
    return max(scores)


@pytest.mark.parametrize("kind", ["planted", "lattice"])
def test_signed_features_do_as_well_as_the_best_fixed_order(tmp_path, kind):
    data = (
        lattice()
        if kind == "lattice"
        else planted(tmp_path, "--nodes", 3000, "-k", 6, "--features", 32, "--inside", 0.7)
    )
    summary = cluster(save(tmp_path / "graph.npz", *data), tmp_path, "-k", len(set(data[2])))
    assert summary["metrics"]["nmi"] > best_fixed_order(*data) - 0.02
    table = np.genfromtxt(tmp_path / "clusters.csv", delimiter=",", names=True, dtype=None)
    majority = np.array([np.bincount(data[2][table["cluster"] == c]).argmax() for c in range(summary["clusters"])])
    wrong = majority[table["cluster"]] != data[2]
    confident = table["confidence"] >= np.median(table["confidence"])
    assert wrong[confident].mean() < wrong[~confident].mean() / 3


@pytest.mark.parametrize(("k", "ratio"), [(2, 1), (2, 20), (7, 20), (20, 20), (50, 1), (50, 20)])
def test_the_planted_k_is_found(tmp_path, k, ratio):
    nodes = max(2000, 200 * k)
    shape = ("--nodes", nodes, "--edges", 8 * nodes, "--features", 64, "--noise", 0.2, "--inside", 0.85)
    planted(tmp_path, *shape, "-k", k, "--size-ratio", ratio)
    summary = cluster(tmp_path / "planted.npz", tmp_path)
    assert summary["clusters"] == max(summary["k_scores"], key=lambda entry: entry["score"])["k"] == k
    assert summary["metrics"]["acc"] > 0.98
    assert summary["structure"]["found"]


def test_hole_without_a_preset_keeps_its_best_phase(tmp_path):
    shape = ("--nodes", 1200, "--edges", 14_000, "--features", 23, "-k", 9, "--noise", 0.4, "--inside", 0.6)
    assert smoothcut("generate", *shape, "--out", tmp_path / "graph.npz").returncode == 0
    options = ("-k", 9, "--method", "hole", "--dimensions", 64, "--rounds", 1, "--runs", 2)
    best, last = (cluster(tmp_path / "graph.npz", tmp_path / "out", *options, "--keep", x) for x in ("best", "last"))
    assert last["chosen"]["phase"] == 2
    assert all(a["merit"] > b["merit"] for a, b in zip(best["runs"], last["runs"], strict=True))
    assert best["metrics"]["nmi"] > 0.85


def test_hole_without_a_preset_is_not_misled_by_noisy_edges(tmp_path):
    shape = ("--nodes", 900, "--edges", 14_000, "--features", 400, "--words", 30, "--noise", 2, "--inside", 0.35)
    assert smoothcut("generate", *shape, "-k", 5, "--out", tmp_path / "graph.npz").returncode == 0
    summary = cluster(tmp_path / "graph.npz", tmp_path / "out", "-k", 5, "--method", "hole", "--rounds", 1)
    assert summary["metrics"]["nmi"] > 0.85


def test_the_range_of_k_is_honoured(graph, tmp_path):
    summary = cluster(graph, tmp_path, "--min-clusters", 4, "--max-clusters", 6)
    assert [entry["k"] for entry in summary["k_scores"]] == [4, 5, 6]


def test_either_witness_is_enough_and_noise_is_called_noise(tmp_path):
    adjacency, features, labels = planted(
        tmp_path, "--nodes", 1500, "-k", 3, "--features", 30, "--noise", 0.25, "--inside", 0.9
    )
    shuffle = np.random.default_rng(0).permutation(1500)
    noise = np.random.default_rng(1).normal(size=features.shape)
    for edges, values in (
        (adjacency, None),
        (adjacency, noise),
        (sp.random(1500, 1500, 0.004, random_state=0) > 0, features),
    ):
        assert cluster(save(tmp_path / "graph.npz", edges, values, labels), tmp_path, "-k", 3)["metrics"]["acc"] > 0.93
    summary = cluster(
        save(tmp_path / "graph.npz", sp.random(1500, 1500, 0.004, random_state=0) > 0, noise, labels), tmp_path, "-k", 3
    )
    assert not summary["structure"]["found"]
    assert "noise" in summary["notes"][0]

    renumbered = save(tmp_path / "graph.npz", adjacency[shuffle][:, shuffle], 1000 * features[shuffle], labels[shuffle])
    plain = cluster(tmp_path / "planted.npz", tmp_path, "-k", 3)["metrics"]["acc"]
    assert cluster(renumbered, tmp_path, "-k", 3)["metrics"]["acc"] == pytest.approx(plain, abs=0.005)


def test_stray_pairs_take_no_clusters_and_an_empty_node_has_no_confidence(tmp_path):
    adjacency, features, labels = planted(tmp_path, "--nodes", 2000, "-k", 4, "--features", 30, "--noise", 0.5)
    strays = sp.block_diag([adjacency, *[np.array([[0, 1], [1, 0]])] * 1000, [[0]]])
    values = np.vstack([features, np.random.default_rng(0).normal(0, 0.5, (2000, 30)), np.zeros(30)])
    summary = cluster(save(tmp_path / "graph.npz", strays, values, np.append(labels, [-1] * 2001)), tmp_path, "-k", 4)
    assert summary["metrics"]["acc"] > 0.9
    assert (tmp_path / "clusters.csv").read_text().split(",")[-2] == "0.0000"


def test_markers_are_the_planted_words(graph, tmp_path):
    summary = cluster(graph, tmp_path, "-k", 3)
    assert sorted(tuple({marker["feature"] % 3 for marker in markers[:5]}) for markers in summary["markers"]) == [
        (0,),
        (1,),
        (2,),
    ]


def test_real_graphs_need_no_tuning(shared, tmp_path):
    floors = {"cora": (7, 0.68), "acm": (3, 0.92), "dblp": (4, 0.8), "blogcatalog": (6, 0.93), "flickr": (9, 0.85)}
    for name, (k, floor) in floors.items():
        assert cluster(shared / f"data/{name}.npz", tmp_path, "-k", k)["metrics"]["acc"] > floor, name
