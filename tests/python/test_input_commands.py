"""info, score and convert."""

import json

import numpy as np
import pytest
from conftest import cluster, smoothcut
from files import info, load, refusal, write
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

TRIANGLES = "from,to\na,b\nb,c\nc,a\nd,e\ne,f\nf,d\nc,d\n"


def score(*arguments):
    result = smoothcut("score", *arguments, "--json", "--threads", 1)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_info(tmp_path):
    files = write(
        tmp_path,
        edges_csv="from,to\na,b\nb,a\na,b\nb,c\nc,c\nd,e\n",
        features_csv="id,flag,count,level\na,1,2,-1\nb,0,0,0\nc,1,0,2\nd,0,1,0\ne,0,0,1\nf,0,0,1\n",
    )
    expected = {"nodes": 6, "edges": 3, "self_loops": 1, "repeated_edges": 1, "isolated_nodes": 1, "components": 3}
    expected |= {"largest_component": 3, "degrees": {"least": 0, "median": 1, "mean": 1, "most": 2}}
    expected |= {"feature_kinds": {"binary": 1, "count": 1, "signed": 1}, "empty_feature_rows": 1}
    found = info(*files)
    assert {key: found[key] for key in expected} == expected
    shown = [line.split() for line in smoothcut("info", *files).stdout.splitlines()]
    assert ["to", "target"] in shown
    assert ["level", "number"] in shown


def test_score_agrees_with_the_run(graph, tmp_path):
    summary = cluster(graph, tmp_path, "-k", 4, "--method", "kmeans", "--threads", 1)
    found = score(tmp_path / "clusters.csv", graph)
    assert found["metrics"] == pytest.approx(summary["metrics"])
    assert found["modularity"] == pytest.approx(summary["modularity"])
    assert score(tmp_path / "clusters.csv", "--labels", graph)["metrics"] == pytest.approx(summary["metrics"])


def test_score_joins_by_ids(tmp_path):
    path = tmp_path / "found.tsv"
    path.write_text("f\tx\ne\tx\nd\tx\nc\ty\nb\ty\na\ty\n")
    edges, *labels = write(tmp_path, edges_csv=TRIANGLES, labels_csv="id,label\nb,0\na,0\nd,1\nc,1\nf,2\n")
    for found in (score(path, edges, *labels), score(path, *labels)):
        assert found["metrics"]["nmi"] == pytest.approx(normalized_mutual_info_score([0, 0, 1, 1, 2], [0, 0, 0, 1, 1]))
        assert found["metrics"]["ari"] == pytest.approx(adjusted_rand_score([0, 0, 1, 1, 2], [0, 0, 0, 1, 1]))
    assert score(path, edges)["modularity"] == pytest.approx(6 / 7 - 1 / 2)
    path.write_text("node,community\na,1\nb,1\nc,1\nd,-1\n")
    found = score(path, edges, *labels)
    assert (found["nodes_without_cluster"], found["labelled_nodes"]) == (3, 3)
    assert found["modularity"] == pytest.approx(3 / 7 - (49 + 9 + 4 + 4) / 196)
    assert "needs a graph, or --labels" in refusal(path, command="score")


def test_guarded_ids_join_back(tmp_path):
    ids = ["=1+1", "'=1+1", "-5", "@x", "'quote", '"a,b"']
    edges = "from,to\n" + "".join(f"{ids[i]},{ids[j]}\n" for i, j in [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 3)])
    files = write(
        tmp_path, edges_csv=edges, labels_csv="id,label\n" + "".join(f"{x},{i // 3}\n" for i, x in enumerate(ids))
    )
    cluster(files[0], tmp_path / "out", "-k", 2, "--method", "spectral-graph", "--threads", 1)
    assert "\n''=1+1," in (tmp_path / "out/clusters.csv").read_text()
    found = score(tmp_path / "out/clusters.csv", *files)
    assert (found["labelled_nodes"], found["metrics"]["acc"]) == (6, 1)


def test_convert_keeps_everything(tmp_path):
    table = "id,v,kind,label\n" + "".join(f"{x},{i},{'pq'[i % 2]},{'éü'[i // 3]}\n" for i, x in enumerate("fedcba"))
    first = load(tmp_path, *write(tmp_path, edges_csv=TRIANGLES, features_csv=table))
    folder = tmp_path / "converted"
    assert (first.ids, first.names, first.labels) == (list("fedcba"), ["v", "kind=p", "kind=q"], list("éééüüü"))
    assert load(tmp_path, folder) == first  # Onto itself, while it is mapped.
    assert load(tmp_path, tmp_path / "edges.csv").features == [[]] * 6  # The earlier features are gone.

    manifest = folder / "smoothcut.json"
    manifest.write_text(manifest.read_text().replace('"format_version":2', '"format_version":3'))
    assert "format version 3" in refusal(folder)
    manifest.unlink()
    assert "did not finish" in refusal(folder)


def test_convert_harms_nothing(graph, tmp_path):
    np.save(tmp_path / "labels.npy", [1, 2])
    assert "labels.npy would be replaced" in refusal(graph, "--out", tmp_path, command="convert")
    assert "no such file" in refusal(tmp_path / "absent.csv", "--out", tmp_path / "new", command="convert")
    assert [path.name for path in tmp_path.iterdir()] == ["labels.npy"]


def test_bench_takes_the_same_files(tmp_path):
    table = "id,p,q\n" + "".join(f"{x},{i},{i % 2}\n" for i, x in enumerate("abcdef"))
    files = write(tmp_path, edges_csv=TRIANGLES, features_csv=table)
    result = smoothcut("bench", *files, "-k", 2, "--repeats", 1, "--json", "--device", "cpu", "--threads", 1)
    assert [json.loads(result.stdout)[key] for key in ("nodes", "edges", "features")] == [6, 7, 2]


@pytest.mark.parametrize("command", ["info", "score", "convert", "bench"])
def test_help_has_an_example(command):
    assert f"\n  smoothcut {command} " in smoothcut(command, "--help").stdout
