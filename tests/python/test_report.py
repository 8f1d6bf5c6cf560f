"""report.html, as headless Chromium shows it."""

import json
import shutil
import subprocess
from dataclasses import dataclass, field
from html.parser import HTMLParser

import numpy as np
import pytest
from conftest import cluster, smoothcut
from sklearn.manifold import trustworthiness
from sklearn.metrics import confusion_matrix
from test_cluster import QUICK, read_clusters, sparse

ALWAYS = {"map", "sizes", "clusters", "links", "time", "settings"}


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    def all(self, tag=None):
        found = [[child, *child.all()] for child in self.children if isinstance(child, Element)]
        return [element for branch in found for element in branch if tag in (None, element.tag)]

    def part(self, name):
        return next(element for element in self.all() if element.attributes.get("id") == name)

    def text(self):
        return "".join(child if isinstance(child, str) else child.text() for child in self.children)

    def rows(self):
        return [row.all("td") for row in self.all("tbody")[0].all("tr")]


class TreeBuilder(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("", {})]

    def handle_starttag(self, tag, attributes):
        self.open[-1].children.append(element := Element(tag, dict(attributes)))
        if tag not in ("meta", "link"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def show(out):
    """The page's <main> once its scripts have finished, which they must do without a word on the console."""
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    command = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    command += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={out / 'profile'}"]
    command += ["--enable-logging=stderr", "--virtual-time-budget=60000", "--dump-dom", (out / "report.html").as_uri()]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120)
    assert ":CONSOLE" not in result.stderr
    builder = TreeBuilder()
    builder.feed(result.stdout)
    (main,) = builder.open[0].all("main")
    assert not main.all("progress")
    shown = main.text() + str([element.attributes for element in main.all()])
    assert not [word for word in ("NaN", "undefined", "Infinity", "null") if word in shown]
    return main


def parts(page):
    return {section.attributes["id"] for section in page.all("section")}


def positions(page):
    return np.array([[float(dot.attributes[axis]) for axis in ("cx", "cy")] for dot in page.part("map").all("circle")])


@pytest.fixture(scope="module")
def fitted(graph, tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    summary = cluster(graph, out, "-k", 3, "--embedding", *QUICK)
    return out, summary, read_clusters(out)["cluster"], show(out)


def test_the_charts_show_the_summary(fitted):
    _, summary, _, page = fitted
    assert parts(page) == ALWAYS | {"confusion", "orders", "loss"}
    assert page.all("h1")[0].text() == "3 clusters of 300 nodes"

    def values(part):
        return [float(title.text().split(": ")[1]) for title in page.part(part).all("title")]

    assert values("sizes") == summary["cluster_sizes"]
    assert values("orders") == summary["order_histogram"]
    assert values("loss") == pytest.approx(summary["losses"], rel=1e-3)
    assert all(f"fit: {stage}" in page.part("time").text() for stage in ("preparing", "training"))
    assert 0 < summary["seconds"]["report"] < summary["seconds"]["total"]


def test_the_matrices_count_edges_and_classes(graph, fitted):
    _, _, clusters, page = fitted
    arrays = np.load(graph)
    member = np.eye(3)[clusters]
    ends = member.T @ (sparse(arrays, "adj") + sparse(arrays, "adj").T) @ member
    shown = [[float(cell.attributes["title"].split("%")[0]) for cell in row] for row in page.part("links").rows()]
    assert np.array(shown) == pytest.approx(100 * ends / ends.sum(1, keepdims=True), abs=0.06)
    classes = [int(name.text()) for name in page.part("confusion").all("bdi")]
    counts = [[int(cell.text() or 0) for cell in row] for row in page.part("confusion").rows()]
    assert counts == confusion_matrix(arrays["labels"], clusters)[classes].tolist()


def test_typical_features_and_nodes_follow_their_definitions(graph, fitted):
    out, _, clusters, page = fitted
    features = sparse(np.load(graph), "attr").toarray().astype(float)
    centred = np.load(out / "embedding.npy")
    centred -= centred.mean(0)
    for index, row in enumerate(page.part("clusters").rows()):
        inside = clusters == index
        leads = (features[inside].mean(0) - features[~inside].mean(0)) / features.std(0)
        assert [name.text() for name in row[-2].all("bdi")] == [f"#{column}" for column in np.argsort(-leads)[:6]]
        cosines = centred @ centred[inside].mean(0) / np.linalg.norm(centred, axis=1)
        assert [int(name.text()) for name in row[-1].all("bdi")] == np.argsort(-cosines * inside)[:5].tolist()


def test_the_map_keeps_neighbours_and_repeats(fitted):
    out, _, _, page = fitted
    assert trustworthiness(np.load(out / "embedding.npy"), positions(page)) > 0.9
    assert positions(show(out)).tolist() == positions(page).tolist()


def test_many_clusters_of_a_wide_embedding(tmp_path):
    shape = ("--nodes", 700, "--edges", 1000, "-k", 60, "--features", 300, "--noise", 0.01)
    assert smoothcut("generate", *shape, "--out", tmp_path / "graph.npz").returncode == 0
    cluster(tmp_path / "graph.npz", tmp_path, "-k", 60, "--method", "kmeans", "--restarts", 1)
    page = show(tmp_path)
    assert parts(page) == ALWAYS | {"confusion"}
    assert len(page.part("clusters").rows()) == 50
    assert "10 other classes" in page.part("confusion").text()
    points, labels = positions(page), np.load(tmp_path / "graph.npz")["labels"]
    nearest = (np.linalg.norm(points[:, None] - points, axis=2) + 1e9 * np.eye(700)).argmin(1)
    assert (labels[nearest] == labels).mean() > 0.95


def test_hole_shows_its_rounds_and_runs(graph, tmp_path):
    options = ("--method", "hole", "--dimensions", 16, "--rounds", 2, "--pretrain-epochs", 10, "--epochs", 10)
    summary = cluster(graph, tmp_path, "-k", 3, "--runs", 2, *options)
    page = show(tmp_path)
    assert parts(page) == ALWAYS | {"confusion", "loss", "rounds", "runs"}
    edges = [1500, *(entry["edges"] for entry in summary["rounds"])]
    assert [row[3].text() for row in page.part("rounds").rows()] == [f"{count:,}" for count in edges]


def test_the_default_method_shows_its_markers_and_its_choice(graph, tmp_path):
    summary = cluster(graph, tmp_path, "--max-clusters", 6)
    page = show(tmp_path)
    assert "count" in parts(page)
    first = [row[-2].all("bdi")[0].text() for row in page.part("clusters").rows()]
    assert first == [f"#{markers[0]['name']}" for markers in summary["markers"]]


def test_equal_points_without_edges_or_labels(tmp_path):
    empty = {"adj_data": np.ones(0), "adj_indices": np.ones(0, int), "adj_indptr": np.zeros(4, int)}
    np.savez(tmp_path / "graph.npz", **empty, adj_shape=[3, 3], attr_matrix=np.ones((3, 2)))
    summary = cluster(tmp_path / "graph.npz", tmp_path, "-k", 2, "--method", "kmeans")
    page = show(tmp_path)
    assert parts(page) == ALWAYS - {"links"}
    assert [note.text() for note in page.part("notes").all("li")] == summary["notes"]


def test_no_report_removes_only_our_own(graph, tmp_path):
    options = ("-k", 3, "--method", "kmeans")
    assert "report.html" in cluster(graph, tmp_path, *options)["files"]
    summary = cluster(graph, tmp_path, *options, "--no-report")
    assert sorted(path.name for path in tmp_path.iterdir()) == summary["files"] == ["clusters.csv", "summary.json"]
    assert summary["seconds"]["report"] == 0

    (tmp_path / "report.html").write_text("mine")
    refusal = smoothcut("cluster", graph, *options, "--out", tmp_path)
    assert (refusal.returncode, "--no-report" in refusal.stderr) == (2, True)
    assert json.loads((tmp_path / "summary.json").read_text()) == summary
    cluster(graph, tmp_path, *options, "--no-report")
    assert (tmp_path / "report.html").read_text() == "mine"
