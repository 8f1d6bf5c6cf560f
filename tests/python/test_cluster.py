"""What `smoothcut cluster` writes."""

import json
import signal
import subprocess

import numpy as np
import pytest
import scipy.sparse as sp
from conftest import BUILD, cluster, smoothcut
from scipy.optimize import linear_sum_assignment
from sklearn import metrics

QUICK = ("--method", "nasgc", "--epochs", 5, "--hidden", 8)


def read_clusters(out):
    return np.genfromtxt(out / "clusters.csv", delimiter=",", names=True, dtype=None)


def sparse(arrays, name):
    return sp.csr_matrix(
        tuple(arrays[f"{name}_{part}"] for part in ("data", "indices", "indptr")), arrays[f"{name}_shape"]
    )


@pytest.mark.parametrize("k", [2, 3, 5])
def test_scores_follow_scikit_learn(graph, tmp_path, k):
    arrays = dict(np.load(graph))
    arrays["labels"][::7] = -1
    np.savez(tmp_path / "partly.npz", **arrays)
    summary = cluster(tmp_path / "partly.npz", tmp_path, "-k", k, "--embedding", *QUICK)
    clusters = read_clusters(tmp_path)["cluster"]

    known = arrays["labels"] >= 0
    truth, found = arrays["labels"][known], clusters[known]
    table = np.zeros((5, 5))
    np.add.at(table, (found, truth), 1)
    matched = linear_sum_assignment(-table)[1][found]
    assert summary["metrics"] == pytest.approx(
        {
            "acc": (matched == truth).mean(),
            "nmi": metrics.normalized_mutual_info_score(truth, found),
            "f1": metrics.f1_score(truth, matched, labels=[0, 1, 2], average="macro"),
            "ari": metrics.adjusted_rand_score(truth, found),
        }
    )
    embedding = np.load(tmp_path / "embedding.npy")
    assert summary["silhouette"] == pytest.approx(metrics.silhouette_score(embedding, clusters), abs=1e-3)
    adjacency = (sparse(arrays, "adj") + sparse(arrays, "adj").T).toarray()
    degrees = adjacency.sum(0)
    gain = adjacency - np.outer(degrees, degrees) / degrees.sum()
    assert summary["modularity"] == pytest.approx(gain[clusters[:, None] == clusters].sum() / degrees.sum(), abs=1e-6)


def test_files_follow_the_contract(graph, tmp_path):
    summary = cluster(graph, tmp_path, "-k", 3, *QUICK)
    table = read_clusters(tmp_path)
    assert table.dtype.names == ("node", "cluster", "order")
    assert table["node"].tolist() == list(range(300))
    assert np.bincount(table["cluster"]).tolist() == sorted(summary["cluster_sizes"], reverse=True)
    assert np.bincount(table["order"]).tolist() == summary["order_histogram"]
    expected = {
        "format_version": 1,
        "method": "nasgc",
        "seed": 0,
        "nodes": 300,
        "edges": 1500,
        "clusters": 3,
        "epochs": 5,
    }
    assert {key: summary[key] for key in expected} == expected
    assert summary["settings"]["hidden"] == 8
    assert 0 < summary["seconds"]["load"] + summary["seconds"]["fit"] < summary["seconds"]["total"]
    assert min(summary["peak_memory_bytes"].values()) > 0


def test_labels_never_reach_the_fit(graph, tmp_path):
    arrays = dict(np.load(graph))
    del arrays["labels"]
    np.savez(tmp_path / "unlabelled.npz", **arrays)
    assert "metrics" not in cluster(tmp_path / "unlabelled.npz", tmp_path / "a", "-k", 3, "--runs", 3, *QUICK)
    summary = cluster(graph, tmp_path / "b", "-k", 3, "--runs", 3, *QUICK)
    assert (tmp_path / "a/clusters.csv").read_bytes() == (tmp_path / "b/clusters.csv").read_bytes()
    accuracies = [run["metrics"]["acc"] for run in summary["runs"]]
    assert summary["metrics_mean"]["acc"] == pytest.approx(np.mean(accuracies))
    assert summary["metrics_deviation"]["acc"] == pytest.approx(np.std(accuracies, ddof=1))
    assert summary["metrics"] == max(summary["runs"], key=lambda run: run["merit"])["metrics"]


STORAGE = {
    "wide types": lambda a: {k: v.astype(np.float64 if v.dtype.kind == "f" else np.uint64) for k, v in a.items()},
    "narrow types": lambda a: a | {"adj_data": a["adj_data"] > 0, "attr_data": a["attr_data"].astype(np.float16)},
    "big-endian": lambda a: {k: v.astype(v.dtype.newbyteorder(">")) for k, v in a.items()},
    "upper case": lambda a: {k.upper(): v for k, v in a.items()},
    "pickled extras": lambda a: a | {"idx_to_node": np.array({0: "a"}, dtype=object)},
    "dense by columns": lambda a: (
        {k: v for k, v in a.items() if not k.startswith("attr")} | {"attr_matrix": sparse(a, "attr").toarray(order="F")}
    ),
    "both directions": lambda a: (
        a | {f"adj_{p}": getattr(sparse(a, "adj") + sparse(a, "adj").T, p) for p in ("data", "indices", "indptr")}
    ),
}


@pytest.mark.parametrize("storage", STORAGE)
def test_storage_changes_no_byte(graph, tmp_path, storage):
    np.savez_compressed(tmp_path / "other.npz", **STORAGE[storage](dict(np.load(graph))))
    cluster(graph, tmp_path / "a", "-k", 3, "--embedding", *QUICK)
    cluster(tmp_path / "other.npz", tmp_path / "b", "-k", 3, "--embedding", *QUICK)
    for name in ("clusters.csv", "embedding.npy"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_a_rerun_replaces_only_our_files(graph, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    cluster(graph, tmp_path, "-k", 3, "--embedding", *QUICK)
    cluster(graph, tmp_path, "-k", 2, *QUICK)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "clusters.csv",
        "notes.txt",
        "profiles.csv",
        "report.html",
        "summary.json",
    ]
    (tmp_path / "embedding.npy").write_text("mine too")
    cluster(graph, tmp_path, "-k", 2, *QUICK)
    assert (tmp_path / "embedding.npy").read_text() == "mine too"


def test_an_interrupt_leaves_nothing(graph, tmp_path):
    command = [
        BUILD / "smoothcut",
        "cluster",
        graph,
        "-k",
        "3",
        "--method",
        "nasgc",
        "--epochs",
        "1000000",
        "--out",
        tmp_path / "out",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline().startswith("using")
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert not list(tmp_path.iterdir())


def test_generated_graphs_have_the_shape_asked_for(tmp_path):
    for name in ("a.npz", "b.npz"):
        assert (
            smoothcut("generate", "--nodes", 4000, "-k", 4, "--inside", 0.7, "--out", tmp_path / name).returncode == 0
        )
    assert (tmp_path / "a.npz").read_bytes() == (tmp_path / "b.npz").read_bytes()
    arrays = np.load(tmp_path / "a.npz")
    edges, labels = sparse(arrays, "adj").tocoo(), arrays["labels"]
    degrees = np.bincount(np.concatenate([edges.row, edges.col]))
    assert len(set(zip(edges.row, edges.col, strict=True))) == 20_000
    assert (labels[edges.row] == labels[edges.col]).mean() == 0.7
    assert np.bincount(labels).max() / np.bincount(labels).min() == pytest.approx(3, rel=0.02)
    assert degrees.max() > 10 * np.median(degrees)
    assert (labels[1:] == labels[:-1]).mean() < 0.4


def test_bench_reports_every_stage(graph, tmp_path):
    result = smoothcut("bench", graph, "-k", 3, "--repeats", 2, "--out", tmp_path, "--memory-limit", "64MiB")
    stages = json.loads((tmp_path / "bench.json").read_text())["stages"]
    assert [stage["name"] for stage in stages] == ["propagate", "epoch", "sweep", "svd", "kmeans", "pairs"]
    assert all(len(stage["repeat_seconds"]) == 2 and stage["name"] in result.stdout for stage in stages)
    assert stages[0]["edge_columns_per_second"] * stages[0]["seconds"] == pytest.approx(16 * 3300 * 60)
    assert 0 < stages[2]["early_exit_saved"] < 1


def test_the_pubmed_preset_runs_on_a_graph_of_its_shape(tmp_path):
    shape = ("--nodes", 19_717, "--edges", 44_338, "--features", 500, "--words", 50, "--noise", 3, "-k", 3)
    assert smoothcut("generate", *shape, "--out", tmp_path / "graph.npz").returncode == 0
    arrays = dict(np.load(tmp_path / "graph.npz"))
    # The preset's lambda_sep belongs to rows that sum to 1, as Pubmed's do.
    np.savez(tmp_path / "graph.npz", **(arrays | {"attr_data": arrays["attr_data"] / 50}))
    summary = cluster(
        tmp_path / "graph.npz", tmp_path, "-k", 3, "--method", "nasgc", "--preset", "pubmed", "--epochs", 3
    )
    assert (summary["settings"]["cell"], summary["settings"]["max_order"]) == ("rnn", 120)
    assert summary["losses"][-1] < summary["losses"][0]
    assert summary["metrics"]["acc"] > 0.6


@pytest.mark.parametrize(
    ("name", "k", "order", "published"), [("cora", 7, 12, [68.9, 53.7, 65.6]), ("citeseer", 6, 55, [67.0, 41.2, 62.5])]
)
def test_agc_gives_the_published_figures(shared, tmp_path, name, k, order, published):
    summary = cluster(shared / f"data/{name}.npz", tmp_path, "-k", k, "--method", "agc", "--order", order)
    assert [100 * summary["metrics"][key] for key in ("acc", "nmi", "f1")] == pytest.approx(published, abs=0.3)


def test_the_cora_preset_beats_agc(shared, tmp_path):
    summary = cluster(shared / "data/cora.npz", tmp_path, "-k", 7, "--method", "nasgc", "--preset", "cora")
    assert summary["metrics"]["acc"] > 0.69


def test_hole_reports_its_rounds_and_writes_the_learned_graph(graph, tmp_path):
    options = ("-k", 3, "--method", "hole", "--dimensions", 32, "--rounds", 2, "--eta", 0.05)
    summary = cluster(graph, tmp_path, *options, "--learned-graph")
    edges = np.loadtxt(tmp_path / "edges.csv", delimiter=",", skiprows=1, dtype=int)
    labels = np.load(graph)["labels"]
    last = summary["rounds"][-1]
    assert (
        len(np.unique(edges, axis=0))
        == last["edges"]
        == 1500 + sum(r["added"] - r["removed"] for r in summary["rounds"])
    )
    assert (labels[edges[:, 0]] == labels[edges[:, 1]]).mean() == pytest.approx(last["homophily"])
    assert last["homophily"] > summary["homophily"] == 0.8
    assert summary["epochs"] == 100 + 3 * 50
    cluster(graph, tmp_path, *options)
    assert not (tmp_path / "edges.csv").exists()


def test_results_never_replace_or_remove_an_input(graph, tmp_path):
    options = ("-k", 3, "--method", "hole", "--dimensions", 8, "--rounds", 0, "--learned-graph", "--embedding")
    cluster(graph, tmp_path, *options)
    inputs = (tmp_path / "edges.csv", "--features", tmp_path / "embedding.npy")
    before = {path: path.read_bytes() for path in inputs[::2]}
    for given in ((*inputs, *options), (graph, "--labels", tmp_path / "clusters.csv")):
        refusal = smoothcut("cluster", *given, "--out", tmp_path)
        assert (refusal.returncode, "is an input" in refusal.stderr) == (2, True)

    cluster(inputs[0], tmp_path, *inputs[1:], "-k", 3)
    refusal = smoothcut("cluster", graph, *options, "--out", tmp_path)
    assert (refusal.returncode, "edges.csv is not an earlier result" in refusal.stderr) == (2, True)
    assert all(path.read_bytes() == content for path, content in before.items())


def test_an_array_that_is_read_through_its_folder_is_an_input_too(graph, tmp_path):
    options = ("-k", 3, "--method", "kmeans")
    cluster(graph, tmp_path, *options, "--embedding")
    before = (tmp_path / "embedding.npy").read_bytes()
    refusal = smoothcut("cluster", graph, "--features", tmp_path, *options, "--embedding", "--out", tmp_path)
    assert (refusal.returncode, "is an input" in refusal.stderr) == (2, True)
    cluster(graph, tmp_path, "--features", tmp_path, *options)
    assert (tmp_path / "embedding.npy").read_bytes() == before
