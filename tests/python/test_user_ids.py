"""Users' ids and names come back as text in the tables, the summary and the page."""

import csv
import json

import pytest
from conftest import cluster, smoothcut

from tests.python.page import show

MARKUP = [
    "</script><script>console.log(1)</script>",
    "<img src=x onerror=console.log(2)>",
    "<!--<script>",
    "&lt;{data}",
]
UNCHANGED = [*MARKUP, "007", "-12.5", "+3e8", "'tis", 'Smith, "J"', "a;b", "#1", "two\nlines", "Zoë 語", "\u202eright"]
GUARDED = ["=1+2", "+1+2", "-", "-inf", "-2e", "@ada", '=HYPERLINK("a","b")', "'=1+2", "''-4"]
IDS = UNCHANGED + GUARDED
CELLS = UNCHANGED + [f"'{name}" for name in GUARDED]
FEATURES, CLASSES = ["<b>left</b>", "</script>right"], ["<i>even", "=odd"]


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Even nodes link to even ones and odd nodes to odd ones; each kind has a feature of its own."""
    folder = tmp_path_factory.mktemp("ids")
    pairs = [(IDS[i], IDS[i + step]) for step in (2, 4) for i in range(len(IDS) - step)]
    write_rows(folder / "edges.csv", [("source", "target"), *pairs, (IDS[0], "stranger")])
    rows = [(name, 1 - i % 2, i % 2) for i, name in enumerate(IDS)]
    write_rows(folder / "features.csv", [("id", *FEATURES), *rows])
    write_rows(folder / "labels.csv", [("id", "label"), *((name, CLASSES[i % 2]) for i, name in enumerate(IDS))])
    return folder


def fit(files, out, *options):
    return cluster(files / "edges.csv", out, "--features", files / "features.csv", "-k", 2, *options)


def test_tables_give_ids_back(files, tmp_path):
    options = ("--method", "hole", "--dimensions", 8, "--rounds", 0, "--learned-graph")
    fit(files, tmp_path, *options)
    assert [row[0] for row in read_rows(tmp_path / "clusters.csv")] == [*CELLS, "stranger"]
    cell = dict(zip(IDS, CELLS, strict=True), stranger="stranger")
    assert sorted(read_rows(tmp_path / "edges.csv")) == sorted(
        [cell[a], cell[b]] for a, b in read_rows(files / "edges.csv")
    )


def test_names_stay_text_in_the_summary_and_the_page(files, tmp_path):
    summary = fit(files, tmp_path, "--labels", files / "labels.csv")
    assert {markers[0]["name"] for markers in summary["markers"]} == set(FEATURES)
    page = show(tmp_path)
    assert [title.text().split("\ncluster ")[0] for title in page.part("map").all("title")] == [*IDS, "stranger"]
    assert {name.text() for name in page.part("confusion").all("bdi")} == set(CLASSES)
    assert {row[0].text() for card in page.all("article") for row in card.rows()} == set(FEATURES)
    assert not {"script", "img", "i"} & {element.tag for element in page.all()}


def test_what_reading_found_is_told_once(files, tmp_path):
    summary = fit(files, tmp_path, "--method", "kmeans")
    result = smoothcut(
        "cluster",
        files / "edges.csv",
        "--features",
        files / "features.csv",
        "-k",
        2,
        "--method",
        "kmeans",
        "--quiet",
        "--out",
        tmp_path,
    )
    assert summary["notes"]
    assert result.stderr.splitlines() == [f"note: {note}" for note in summary["notes"]]
    assert summary["input"]["nodes_without_features"] == 1


def test_score_reads_the_ids_back(files, tmp_path):
    summary = fit(files, tmp_path, "--labels", files / "labels.csv", "--method", "kmeans")
    result = smoothcut("score", tmp_path / "clusters.csv", "--labels", files / "labels.csv", "--json")
    scored = json.loads(result.stdout)
    assert (scored["metrics"], scored["labelled_nodes"]) == (summary["metrics"], len(IDS))
