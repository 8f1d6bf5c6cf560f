"""report.html, as headless Chromium shows it."""

import json
import re

import numpy as np
import pytest
from conftest import DEVICE, cluster, smoothcut
from sklearn.manifold import trustworthiness
from sklearn.metrics import confusion_matrix
from slides import three_slides
from test_cluster import QUICK, read_clusters, sparse
from test_profiles import accounts, read_table  # noqa: F401

from tests.python.page import as_it_stands, browser, fact, parts, show

ALWAYS = {"time", "settings"}
OF_A_GRAPH = ALWAYS | {"network", "map", "sizes", "links", "confusion"}


def positions(page):
    return np.array([[float(dot.attributes[axis]) for axis in ("cx", "cy")] for dot in page.part("map").all("circle")])


@pytest.fixture(scope="module")
def fitted(graph, tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    summary = cluster(graph, out, "-k", 3, "--embedding", *QUICK)
    return out, summary, read_clusters(out)["cluster"], show(out)


def test_the_charts_show_the_summary(fitted):
    _, summary, _, page = fitted
    assert parts(page) == OF_A_GRAPH | {"orders", "loss"}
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


def test_members_follow_their_definitions(graph, fitted):
    out, _, clusters, page = fitted
    linked = sparse(np.load(graph), "adj").toarray() > 0
    linked |= linked.T
    centred = np.load(out / "embedding.npy")
    centred -= centred.mean(0)
    for index, card in enumerate(page.all("article")):
        inside = clusters == index
        cosines = centred @ centred[inside].mean(0) / np.linalg.norm(centred, axis=1)
        for term, merit in {"Typical": cosines, "Best connected": linked[:, inside].sum(1)}.items():
            shown = [int(name.text()) for name in fact(card, term).all("bdi")]
            assert shown == np.argsort(-merit * inside, kind="stable")[:5].tolist()


def test_the_map_keeps_neighbours_and_repeats(fitted):
    out, _, _, page = fitted
    assert trustworthiness(np.load(out / "embedding.npy"), positions(page)) > 0.9
    assert positions(show(out)).tolist() == positions(page).tolist()


def test_many_clusters_of_a_wide_embedding(tmp_path):
    shape = ("--nodes", 700, "--edges", 1000, "-k", 60, "--features", 300, "--noise", 0.01)
    assert smoothcut("generate", *shape, "--out", tmp_path / "graph.npz").returncode == 0
    cluster(tmp_path / "graph.npz", tmp_path, "-k", 60, "--method", "kmeans", "--restarts", 1)
    page = show(tmp_path)
    assert parts(page) == OF_A_GRAPH - {"links"}
    assert (len(page.all("article")), len(page.part("network").all("circle"))) == (24, 60)
    assert "10 other classes" in page.part("confusion").text()
    points, labels = positions(page), np.load(tmp_path / "graph.npz")["labels"]
    nearest = (np.linalg.norm(points[:, None] - points, axis=2) + 1e9 * np.eye(700)).argmin(1)
    assert (labels[nearest] == labels).mean() > 0.95

    browser().evaluate("""document.querySelector('#network a[href="#cluster-41"] circle').dispatchEvent(
        new MouseEvent("click", {bubbles: true, cancelable: true}))""")
    assert browser().evaluate("document.activeElement.parentNode.id") == "cluster-41"
    browser().evaluate("document.querySelector('#clusters .more').click()")
    assert [card.attributes["id"] for card in as_it_stands().all("article")] == [f"cluster-{n}" for n in range(60)]


def test_hole_shows_its_rounds_and_runs(graph, tmp_path):
    options = ("--method", "hole", "--dimensions", 16, "--rounds", 2, "--pretrain-epochs", 10, "--epochs", 10)
    summary = cluster(graph, tmp_path, "-k", 3, "--runs", 2, *options)
    page = show(tmp_path)
    assert parts(page) == OF_A_GRAPH | {"loss", "rounds", "runs"}
    edges = [1500, *(entry["edges"] for entry in summary["rounds"])]
    assert [row[3].text() for row in page.part("rounds").rows()] == [f"{count:,}" for count in edges]


@pytest.fixture
def opened(accounts):  # noqa: F811
    """Their page stays open from one test to the next, since its map takes seconds."""
    if browser().evaluate("location.href") != (accounts.out / "report.html").as_uri():
        show(accounts.out)
    return accounts


def test_the_page_opens_with_what_was_found(opened):
    page = as_it_stands()
    count, clarity, stability, decision = (item.text() for item in page.part("findings").all("li"))
    sizes = opened.summary["cluster_sizes"]
    assert (
        count == f"The 3,000 nodes fall into 6 clusters of {sizes[-1]} to {sizes[0]} nodes. The data gave that number."
    )
    pairs = {frozenset((row["source"], row["target"])) for row in read_table(opened.edges)}
    inside = np.mean([len({opened.cluster_of[node] for node in pair}) == 1 for pair in pairs])
    assert f"{inside:.0%} of the links stay inside" in clarity
    assert stability.startswith("All are stable") == (min(opened.summary["cluster_stability"]) >= 0.75)
    assert decision.endswith("Set aside as unrelated to the edges: browser.")
    # All nodes have one order, and no epoch was trained.
    assert parts(page) == OF_A_GRAPH - {"confusion"} | {"tree", "count"}
    for card, row in zip(page.all("article"), opened.profiles, strict=True):
        assert card.all("h3")[0].text() == row["cluster"] + row["name"]
        assert fact(card, "Typical").text() == row["typical"].replace(";", ",")
        assert all(f"{here.text()} against {others.text()}" in row["description"] for _, here, others in card.rows())


def test_the_keyboard_finds_a_node_and_reaches_its_card(opened):
    node = opened.nodes[1234]
    browser().press("Tab")
    browser().type(node["name"].upper())
    found = as_it_stands().part("search").all("li")[0].text()
    assert found.startswith(f"{node['name']} ({node['id']}) is in {opened.cluster_of[node['id']]} ")
    browser().press("Tab")
    browser().press("Enter")
    assert browser().evaluate("document.activeElement.parentNode.id") == f"cluster-{opened.cluster_of[node['id']]}"


def test_the_tree_opens_into_the_levels(opened):
    def branches(page):
        found = (re.search(r"(level_\d+) = (\d+)", row.all("span")[0].text()) for row in page.having("branch"))
        sizes = (int(row.having("number")[0].text().replace(",", "")) for row in page.having("branch"))
        return {match.groups(): size for match, size in zip(found, sizes, strict=True) if match}

    before = branches(as_it_stands())
    for _ in range(2):
        browser().evaluate("document.querySelector('#tree details:not([open]) > summary').focus()")
        browser().press("Enter")
    after = branches(as_it_stands())
    assert after.keys() > before.keys()
    levels = read_table(opened.out / "levels.csv")
    assert after == {(level, group): sum(row[level] == group for row in levels) for level, group in after}


def test_the_page_fits_a_phone_and_prints_on_white(opened):
    browser().emulate(width=380, scheme="dark")
    assert browser().evaluate("document.documentElement.scrollWidth") <= 380
    background = "getComputedStyle(document.body).backgroundColor"
    assert browser().evaluate(background) == "rgb(16, 19, 25)"
    assert 2 <= len(re.findall(rb"/Type\s*/Page\b", browser().pdf())) <= 6
    browser().emulate(scheme="dark", media="print")
    assert browser().evaluate(background) == "rgb(255, 255, 255)"
    browser().emulate()


@pytest.mark.parametrize("converted", [False, True])
def test_each_slide_is_drawn_in_place(tmp_path, converted):
    tissue, names = three_slides(), np.array(["left", "<b>middle", "right"])
    header = ",".join(["slide", "x", "y", *(f"gene{n}" for n in range(20))])
    np.savetxt(
        tmp_path / "spots.csv",
        np.c_[names[tissue.batches], tissue.places, tissue.X],
        "%s",
        ",",
        header=header,
        comments="",
    )
    source = ("--features", tmp_path / "spots.csv", "--coordinates", "x,y", "--batch", "slide")
    if converted:
        assert smoothcut("convert", *source, "--out", tmp_path / "folder").returncode == 0
        source = (tmp_path / "folder",)
    assert smoothcut("cluster", *source, "-k", 4, "--device", DEVICE, "--out", tmp_path).returncode == 0
    page, clusters = show(tmp_path), read_clusters(tmp_path)["cluster"]
    assert "map" not in parts(page)
    figures = page.part("slides").all("figure")
    assert [figure.all("bdi")[0].text() for figure in figures] == names.tolist()
    for slide, figure in enumerate(figures):
        # The longer side, of 17 units, has 91 x 91 steps.
        drawn = {
            (round(int(x) * 17 / 8280), round(int(y) * 17 / 8280)): path.text()
            for path in figure.all("path")
            for x, y in re.findall(r"M(\d+) (\d+)", path.attributes["d"])
        }
        rows = np.flatnonzero(tissue.batches == slide)
        assert drawn == {tuple(tissue.places[row]): f"cluster {int(clusters[row])}" for row in rows}


def test_equal_points_without_edges_or_labels(tmp_path):
    empty = {"adj_data": np.ones(0), "adj_indices": np.ones(0, int), "adj_indptr": np.zeros(4, int)}
    np.savez(tmp_path / "graph.npz", **empty, adj_shape=[3, 3], attr_matrix=np.ones((3, 2)))
    summary = cluster(tmp_path / "graph.npz", tmp_path, "-k", 2, "--method", "kmeans")
    page = show(tmp_path)
    assert parts(page) == ALWAYS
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
