"""`smoothcut cluster --previous`, and what the default method says of each node."""

import csv
import itertools
import shutil
from dataclasses import replace

import numpy as np
import pytest
from files import refusal
from growing import Result, World, assign, fit
from scipy.optimize import linear_sum_assignment

CLASSES = np.arange(1000) % 4
WORLD = World.planted(CLASSES)
ALL = range(1000)


def members(cls, classes=CLASSES):
    return np.flatnonzero(classes == cls)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    return fit(folder / "out", *WORLD.tables(folder))


def again(folder, world, earlier, *options, **parts):
    return fit(folder / "out", *world.tables(folder, **parts), "--previous", earlier.folder, *options)


def test_the_same_input_gives_the_same_clusters_even_where_they_are_doubtful(tmp_path):
    arguments = World.planted(CLASSES, degree=5, inside=0.6, noise=2).arrays(tmp_path / "graph.npz")
    first = fit(tmp_path / "a", *arguments)
    assert first.of(ALL, "confidence").min() < 0.4
    second = fit(tmp_path / "b", *arguments, "--previous", first.folder, "--seed", 3)
    assert (second.of(ALL) == first.of(ALL)).all()
    assert second.changes == []


def test_numbers_last_when_sizes_change_and_every_file_has_them(fitted, tmp_path):
    largest = members(next(c for c in range(4) if fitted.number_of(members(c)) == 0))
    left = np.setdiff1d(ALL, largest[100:])
    later = again(tmp_path, WORLD.only(left), fitted)
    assert (later.of(left) == fitted.of(left)).all()
    assert later.summary["cluster_sizes"] == list(np.bincount(later.of(left).astype(int)))
    assert later.summary["markers"][0][0]["name"] in [marker["name"] for marker in fitted.summary["markers"][0]]
    chosen = [level["chosen"] for level in later.summary["levels"]].index(True)
    with (later.folder / "levels.csv").open() as file:
        assert [int(row[f"level_{chosen}"]) for row in csv.DictReader(file)] == list(later.of(left))
    assert len(later.summary["levels"]) > chosen + 1


def test_the_levels_still_nest_after_a_split(fitted, tmp_path):
    classes = np.r_[np.where((CLASSES == 1) & (np.arange(1000) >= 600), 4, CLASSES), [5] * 50, np.arange(30) % 4]
    later = again(tmp_path, World.planted(classes, seed=3), fitted, "--min-size", 5)
    levels = np.loadtxt(later.folder / "levels.csv", int, delimiter=",", skiprows=1, converters={0: len})[:, 1:].T
    assert [len(set(level)) for level in levels] == [level["clusters"] for level in later.summary["levels"]]
    assert len(set(levels[-1])) > later.summary["clusters"] == 6
    for coarse, fine in itertools.pairwise(levels):
        assert len(set(zip(coarse, fine, strict=True))) == len(set(fine)) > len(set(coarse))
    assert np.bincount(levels[-1]).min() >= 5


def test_a_number_that_has_ended_is_never_used_again(fitted, tmp_path):
    shutil.copytree(fitted.folder, tmp_path / "out")
    same = Result(tmp_path / "out")
    last = next(c for c in range(4) if fitted.number_of(members(c)) == 3)
    ended = again(tmp_path, WORLD.only(np.flatnonzero(last != CLASSES)), same)
    assert ended.changes == [("ended", [3], [])]
    back = again(tmp_path, WORLD, same)
    assert back.changes == [("born", [], [4])]
    assert back.number_of(members(last)) == 4
    assert (back.summary["cluster_numbers"], back.summary["cluster_sizes"][3]) == ([0, 1, 2, 4], 0)
    assert 3 not in back.of(ALL, "second")
    assert "born: 4" in back.output
    assert assign(tmp_path / "placed", back, *WORLD.tables(tmp_path), "--all-new").number_of(members(last)) == 4


@pytest.mark.parametrize("parts", [{}, {"features": False}, {"edges": False}], ids=["both", "edges", "features"])
def test_births_splits_and_merges(tmp_path, parts):
    earlier = fit(tmp_path / "first", *WORLD.tables(tmp_path, **parts))
    numbers = [earlier.number_of(members(c)) for c in range(4)]

    # Each of these is drawn anew, so all edges differ from the earlier ones.
    assert again(tmp_path, World.planted(CLASSES, seed=1), earlier, **parts).changes == []

    born = again(tmp_path, World.planted(np.r_[CLASSES, np.arange(40) % 4, [4] * 40], seed=2), earlier, **parts)
    assert born.changes == [("born", [], [4])]
    assert born.number_of(range(1040, 1080)) == 4

    classes = np.where((CLASSES == 1) & (np.arange(1000) >= 600), 4, CLASSES)
    split = again(tmp_path, World.planted(classes, seed=3), earlier, **parts)
    assert split.changes == [("split", [numbers[1]], [numbers[1], 4])]
    assert [split.number_of(members(c, classes)) for c in range(5)] == [*numbers, 4]

    merged = again(tmp_path, World.planted(np.minimum(CLASSES, 2), seed=4), earlier, **parts)
    ((kind, sources, (heir,)),) = merged.changes
    assert (kind, sorted(sources), heir) == (
        "merged",
        sorted(numbers[2:]),
        merged.number_of(np.flatnonzero(CLASSES > 1)),
    )


def test_only_nodes_that_have_changed_sides_move(fitted, tmp_path):
    movers = members(0)[:15]
    turned = World.planted(np.where(np.isin(ALL, movers), 1, CLASSES), seed=1)
    edges = np.r_[WORLD.edges[~np.isin(WORLD.edges, movers).any(1)], turned.edges[np.isin(turned.edges, movers).any(1)]]
    X = np.where(np.isin(ALL, movers)[:, None], turned.X, WORLD.X)
    later = again(tmp_path, replace(turned, edges=edges, X=X), fitted)
    assert list(np.flatnonzero(later.of(ALL) != fitted.of(ALL))) == list(movers)
    assert (later.number_of(movers), later.changes) == (fitted.number_of(members(1)), [])
    assert later.summary["previous"]["moved_nodes"] == 15


def test_another_k_or_another_graph_fits_afresh_under_lasting_numbers(fitted, tmp_path):
    fewer = again(tmp_path, WORLD, fitted, "-k", 3)
    assert ([kind for kind, *_ in fewer.changes], fewer.summary["clusters"]) == (["merged"], 3)
    assert again(tmp_path, WORLD, fitted, "--all-new").summary["cluster_numbers"] == [4, 5, 6, 7]
    classes = np.arange(1000) // 334
    unrelated = again(tmp_path, World.planted(classes), fitted)
    assert len({unrelated.number_of(members(c, classes)) for c in range(3)}) == 3


def test_a_result_without_a_model_serves(tmp_path):
    for name, write in ("ids", lambda world: world.tables(tmp_path)), ("rows", lambda w: w.arrays(tmp_path / "g.npz")):
        earlier = fit(tmp_path / name, *write(WORLD.first(950)), "--method", "agc", "-k", 4)
        later = fit(tmp_path / name, *write(WORLD), "--previous", earlier.folder)
        assert np.mean(later.of(range(950)) == earlier.of(range(950))) > 0.98
        assert later.changes == []
    earlier = fit(tmp_path / "agc", *write(WORLD), "--method", "agc", "-k", 4)
    arguments = *write(World.planted(np.arange(1000) // 250)), "--previous", earlier.folder, "--out", tmp_path / "x"
    assert "--all-new" in refusal(*arguments, command="cluster")
    assert "default method" in refusal(
        *arguments, "--same-rows", "--method", "agc", "-k", 4, "--quiet", command="cluster"
    )


def test_a_result_of_release_0_3_0_serves(shared, tmp_path):
    release = shared / "released" / "0.3.0"
    arguments = release / "edges.csv", "--features", release / "nodes.csv"
    shutil.copytree(release / "result", tmp_path / "out", copy_function=shutil.copyfile).chmod(0o755)
    assert "has no model" in refusal(tmp_path / "out", *arguments, "--out", tmp_path / "x", command="assign")
    before = Result(tmp_path / "out")
    later = fit(tmp_path / "out", *arguments, "--previous", tmp_path / "out")
    assert (later.of(before.rows) == before.of(before.rows)).all()


@pytest.mark.parametrize(("degree", "inside", "noise"), [(5, 0.65, 2.2), (4, 0.6, 1.8), (8, 0.52, None)])
def test_confidence_means_what_it_says(tmp_path, degree, inside, noise):
    classes, nodes = np.arange(4000) % 4, range(4000)
    world = World.planted(classes, degree=degree, inside=inside, noise=noise or 0)
    found = fit(
        tmp_path / "out", *replace(world, X=world.X[:, : 10 if noise else 0]).arrays(tmp_path / "g.npz"), "-k", 4
    )
    counts = np.zeros((4, 4))
    np.add.at(counts, (found.of(nodes).astype(int), classes), 1)
    class_of = linear_sum_assignment(-counts)[1]
    is_right, confidence = class_of[found.of(nodes).astype(int)] == classes, found.of(nodes, "confidence")
    assert 0.7 < is_right.mean() < 0.93
    assert np.abs(np.bincount((9.999 * confidence).astype(int), confidence - is_right)).sum() / 4000 < 0.05
    assert np.mean((class_of[found.of(nodes, "second").astype(int)] == classes)[~is_right]) > 0.5
