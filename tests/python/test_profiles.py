"""profiles.csv, against plain computations on the input's own cells."""

import csv
import datetime
import re
import statistics
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import ROOT, cluster, smoothcut


def read_table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_table(path, columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])


def fit(edges, nodes, out, *options):
    summary = cluster(edges, out, "--features", nodes, "--threads", 1, *options)
    return SimpleNamespace(
        out=out,
        edges=edges,
        summary=summary,
        nodes=read_table(nodes),
        profiles=read_table(out / "profiles.csv"),
        cluster_of={row["node"]: row["cluster"] for row in read_table(out / "clusters.csv")},
    )


@pytest.fixture(scope="module")
def accounts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accounts")
    subprocess.run([sys.executable, ROOT / "docs/guides/make_accounts.py"], cwd=folder, check=True)
    return fit(folder / "week1/payments.csv", folder / "week1/accounts.csv", folder / "out")


def rings(folder, columns, *options):
    """Three rings of 60 nodes. `columns` takes each node's ring."""
    ring = np.arange(180) % 3
    sources = np.repeat(range(180), 4)
    write_table(folder / "edges.csv", {"source": sources, "target": (sources + 3 * np.tile([1, 2, 7, 19], 180)) % 180})
    write_table(folder / "nodes.csv", {"id": range(180), **columns(ring)})
    result = fit(
        folder / "edges.csv", folder / "nodes.csv", folder / "out", "-k", 3, "--method", "spectral-graph", *options
    )
    return [result.profiles[int(result.cluster_of[str(node)])] for node in range(3)]


def test_every_figure_is_that_of_the_users_own_cells(accounts):
    checked = set()
    for profile in accounts.profiles:
        sides = [
            [row for row in accounts.nodes if (accounts.cluster_of[row["id"]] == profile["cluster"]) == is_inside]
            for is_inside in (True, False)
        ]
        assert int(profile["size"]) == len(sides[0])
        assert {*profile["best_connected"].split("; "), *profile["typical"].split("; ")} <= {
            r["name"] for r in sides[0]
        }
        for clause in profile["description"].split("; "):
            if words := re.fullmatch("words: (.*)", clause):
                checked.add("bio")
                for word in words[1].split(", "):
                    here, elsewhere = (np.mean([word in row["bio"].split() for row in side]) for side in sides)
                    assert here > 10 * elsewhere
                continue
            column, level, *told = re.fullmatch(r"(?:median )?(\w+)(?: (\w+):|:)? (\S+) against (\S+)", clause).groups()
            checked.add(column)
            for text, side in zip(told, sides, strict=True):
                cells = [row[column] for row in side]
                if column == "spend":
                    assert float(text) == pytest.approx(statistics.median(map(float, cells)), rel=5e-3)
                elif column == "joined":
                    day = statistics.median(datetime.date.fromisoformat(cell).toordinal() for cell in cells)
                    assert text == str(datetime.date.fromordinal(int(day)))
                else:
                    assert float(text.strip("<>%")) == pytest.approx(
                        100 * cells.count(level or "yes") / len(cells), abs=1
                    )
    assert checked == {"bio", "business", "city", "joined", "spend"}


def test_names_say_what_was_planted(accounts):
    names = [profile["name"] for profile in accounts.profiles]
    for name, planted in zip(names, ["Oslo", "Lyon", "late joined", "business", "Porto", "Graz"], strict=True):
        assert planted in name


def test_missing_cells_outliers_and_zeros_do_not_mislead(tmp_path):
    rng = np.random.default_rng(0)

    def columns(ring):
        height = np.where(ring == 0, 190, 160).astype(object)
        height[:120][ring[:120] == 0] = ""  # They are filled in with 160.
        height[[1, 2]] = 10**9
        return {
            "height": height,
            "claims": np.where((ring == 1) & (np.arange(180) < 81), 1 + np.arange(180) // 3 % 3, 0),
            "year": np.where(ring == 2, 2019, 2021),
            "noise": rng.normal(size=180),
        }

    tall, claiming, early = (profile["description"] for profile in rings(tmp_path, columns))
    assert "median height 190 against 160" in tall
    assert "mean claims 0.9 against 0" in claiming
    assert "median year 2019 against 2021" in early
    assert "noise" not in tall + claiming + early


def test_a_name_repeats_no_word_and_takes_no_common_one(tmp_path):
    def columns(ring):
        words = {"networks": 50, "network": 47, "we": 60, "neural": 42, "layer": 36}
        first = [" ".join(word for word, count in words.items() if place < count) for place in range(60)]
        others = ["we sail far out at sea with a crew", "they sail far out", "we row far out at sea with a crew"]
        return {"text": [first[node // 3] if ring[node] == 0 else others[node // 3 % 3] for node in range(180)]}

    profile, *_ = rings(tmp_path, columns, "--text", "text")
    assert profile["name"] == "networks, neural, layer"
    assert {"network", "we"} < set(profile["description"].removeprefix("words: ").split(", "))


def test_counts_are_compared_at_one_depth(tmp_path):
    def columns(ring):
        rates = np.where(np.arange(30) == ring[:, None], 40, 10) * np.where(ring == 0, 5, 1)[:, None]
        return {f"gene{n}": cells for n, cells in enumerate(np.random.default_rng(0).poisson(rates).T)}

    assert rings(tmp_path, columns, "--kind", "gene*=count")[0]["name"] == "gene0"


@pytest.mark.parametrize(
    ("column", "options", "is_used"),
    [
        ("name", (), True),
        ("Screen_Name", (), True),
        ("Label", (), True),
        ("email", (), False),
        ("name", ("--ignore", "name"), False),
    ],
)
def test_members_go_by_a_column_of_names(tmp_path, column, options, is_used):
    first, *_ = rings(tmp_path, lambda ring: {column: [f"n{node}x" for node in range(180)]}, *options)
    members = first["best_connected"].split("; ")
    assert members == [f"n{node}x" if is_used else str(node) for node in (0, 3, 6, 9, 12)]
    assert first["name"] == f"around {'n0x' if is_used else 'node 0'}"
    assert ("n0x" in (tmp_path / "out/report.html").read_text()) == is_used


def test_a_converted_folder_gives_the_same_profiles(accounts, tmp_path):
    nodes = accounts.edges.with_name("accounts.csv")
    assert smoothcut("convert", accounts.edges, "--features", nodes, "--out", tmp_path / "graph").returncode == 0
    cluster(tmp_path / "graph", tmp_path, "--threads", 1)
    assert read_table(tmp_path / "profiles.csv") == accounts.profiles


def test_a_spreadsheet_runs_no_cell(tmp_path):
    levels = np.array(["=SUM(A1)", '@a,"b"', "+x\ny"])
    profiles = rings(tmp_path, lambda ring: {"-kind": levels[ring], "name": [f"={node}+x" for node in range(180)]})
    assert [profile["name"] for profile in profiles] == ["'=SUM(A1)", '\'@a,"b"', "'+x\ny"]
    assert not [cell for profile in profiles for cell in profile.values() if cell.startswith(("=", "+", "-", "@"))]


def test_a_users_own_profiles_are_kept(graph, tmp_path):
    (tmp_path / "profiles.csv").write_text("mine")
    refusal = smoothcut("cluster", graph, "-k", 3, "--out", tmp_path)
    assert (refusal.returncode, "profiles.csv is not an earlier result" in refusal.stderr) == (2, True)
    cluster(graph, tmp_path, "-k", 3, "--no-report")
    assert (tmp_path / "profiles.csv").read_text() == "mine"
