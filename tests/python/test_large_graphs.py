"""Plans, limits and samples, on graphs just large enough for them."""

import json
import re
import subprocess

import numpy as np
import pytest
from conftest import BUILD, DEVICE, cluster, smoothcut

MIB = 2**20


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """41,000 nodes whose features take 125 MiB, as a folder that is mapped."""
    folder = tmp_path_factory.mktemp("wide")
    shape = ("--like", "arxiv", "--nodes", 41_000, "--edges", 300_000, "--features", 800, "-k", 6, "--noise", 0.35)
    assert smoothcut("generate", *shape, "--out", folder / "graph.npz").returncode == 0
    assert smoothcut("convert", folder / "graph.npz", "--out", folder / "graph").returncode == 0
    return folder / "graph"


def planned(graph, *options):
    result = smoothcut("cluster", graph, "--dry-run", "--device", DEVICE, *options)
    assert result.returncode == 0, result.stderr
    return dict(line.split()[:2] for line in result.stdout.splitlines())


def test_a_shape_is_a_start_that_other_options_change(tmp_path):
    result = smoothcut("generate", "--nodes", 2000, "--like", "products", "--edges", 3000, "--out", tmp_path / "a.npz")
    assert "2000 nodes, 3000 edges, 100 features, 47 clusters" in result.stdout
    result = smoothcut("generate", "--like", "papers", "--out", tmp_path / "b.npz")
    assert result.returncode == 2
    assert "arxiv, reddit or products" in result.stderr


def test_a_dry_run_writes_nothing_and_says_what_the_fit_does(graph, tmp_path):
    plan = planned(graph, "-k", 3, "--out", tmp_path / "out")
    assert not list(tmp_path.iterdir())
    summary = cluster(graph, tmp_path / "out", "-k", 3)
    assert summary["peak_memory_bytes"]["device"] < int(plan["peak_bytes"])
    assert (plan["storage"], int(plan["judged_nodes"])) == (summary["chosen"]["storage"], 300)


def test_features_larger_than_the_limit_stream_from_a_mapped_file(wide, tmp_path):
    free = cluster(wide, tmp_path, "-k", 6)
    assert not free["chosen"]["streamed_features"]
    assert free["chosen"]["judged_nodes"] < free["nodes"]
    # Through a shell, since a child's peak starts from its parent's size.
    command = [BUILD / "smoothcut", "cluster", wide, "-k", 6, "--out", tmp_path, "--device", DEVICE]
    command += ["--memory-limit", "110MiB", "--threads", 2]
    subprocess.run(["sh", "-c", '"$@"; exit $?', "sh", *map(str, command)], check=True, capture_output=True)
    tight = json.loads((tmp_path / "summary.json").read_text())
    assert tight["chosen"]["streamed_features"]
    assert tight["peak_memory_bytes"]["host" if DEVICE == "cpu" else "device"] < 110 * MIB
    assert tight["metrics"]["nmi"] > free["metrics"]["nmi"] - 0.01 > 0.85


def test_what_cannot_fit_is_refused_with_the_bytes_that_would_do(wide):
    result = smoothcut("cluster", wide, "-k", 6, "--dry-run", "--memory-limit", "8MiB", "--device", DEVICE)
    assert result.returncode == 1
    needed, limit = map(int, re.search(r"about (\d+) bytes.* limit of (\d+)", result.stderr).groups())
    assert limit == 8 * MIB < needed
    assert int(planned(wide, "-k", 6, "--memory-limit", needed)["peak_bytes"]) <= needed


def test_k_is_found_from_a_sample(wide, tmp_path):
    assert cluster(wide, tmp_path)["clusters"] == 6


def test_the_embedding_of_a_sampled_fit_covers_every_node(wide, tmp_path):
    cluster(wide, tmp_path, "-k", 6, "--embedding")
    embedding = np.load(tmp_path / "embedding.npy")
    clusters = np.loadtxt(tmp_path / "clusters.csv", delimiter=",", skiprows=1, usecols=1, dtype=int)
    centres = np.stack([embedding[clusters == cluster].mean(0) for cluster in range(6)])
    nearest = (embedding @ centres.T - (centres**2).sum(1) / 2).argmax(1)
    assert (nearest == clusters).mean() > 0.85


@pytest.mark.parametrize(
    "shape",
    [
        "--edges 110000 --features 64 -k 10 --noise 0.9 --inside 0.45",
        "--edges 110000 --features 48 -k 10 --noise 0.6 --inside 0.7 --size-ratio 10",
    ],
    ids=["faint", "unequal"],
)
def test_a_sample_costs_under_a_point(shape, tmp_path):
    assert smoothcut("generate", "--nodes", 20_000, *shape.split(), "--out", tmp_path / "graph.npz").returncode == 0
    sampled, whole = (
        cluster(tmp_path / "graph.npz", tmp_path / "out", "-k", 10, "--sample", nodes)["metrics"]["nmi"]
        for nodes in (8192, 20_000)
    )
    assert sampled > whole - 0.01 > 0.4
