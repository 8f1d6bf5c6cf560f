"""The model in a result's folder, and `smoothcut assign`."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from files import refusal
from growing import World, assign, fit, write_rows
from slides import three_slides

WORLD = World.planted(np.arange(900) % 4)
OLD, NEW = range(800), range(800, 900)
NUMBERS = ["id", *(f"f{j}" for j in range(10))]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    return fit(folder / "out", *WORLD.first(800).tables(folder))


def accuracy(placed, earlier, classes, nodes, old=OLD, old_classes=WORLD.classes):
    numbers = [earlier.number_of([n for n in old if old_classes[n] == c]) for c in range(old_classes.max() + 1)]
    return np.mean(placed.of(nodes) == np.take(numbers, classes[list(nodes)]))


def test_known_ids_keep_their_cluster_whatever_the_order_of_rows_and_columns(fitted, tmp_path):
    assert "model.smoothcut" in fitted.summary["files"]
    assert (fitted.folder / "model.smoothcut").stat().st_size < (fitted.folder.parent / "nodes.csv").stat().st_size / 4
    shuffled = WORLD.only(np.random.default_rng(0).permutation(900)[:850])
    placed = assign(tmp_path / "out", fitted, *shuffled.tables(tmp_path, ["bio", *NUMBERS[::-1], "town"]))
    old, new = [n for n in shuffled.present if n < 800], [n for n in shuffled.present if n >= 800]
    assert list(placed.rows) == list(shuffled.present)
    assert (placed.of(old) == fitted.of(old)).all()
    assert accuracy(placed, fitted, WORLD.classes, new) == 1
    assert (placed.of(new, "second") != placed.of(new)).all()
    assert placed.summary["previous"] == {
        "known_nodes": len(old),
        "new_nodes": len(new),
        "moved_nodes": 0,
        "missing_nodes": 800 - len(old),
    }
    assert placed.summary["misfits"] <= 1
    assert sorted(path.name for path in placed.folder.iterdir()) == ["clusters.csv", "summary.json"]


def test_columns_are_found_whatever_the_case_of_their_names(fitted, tmp_path):
    arguments = WORLD.tables(tmp_path)
    expected = assign(tmp_path / "clean", fitted, *arguments)
    header, rows = (tmp_path / "nodes.csv").read_text().split("\n", 1)
    (tmp_path / "nodes.csv").write_text(f"{header.upper()}\n{rows}")
    placed = assign(tmp_path / "out", fitted, *arguments)
    assert (placed.folder / "clusters.csv").read_text() == (expected.folder / "clusters.csv").read_text()


def test_gaps_are_ordinary_and_nodes_that_fit_nothing_are_marked(fitted, tmp_path):
    arguments = WORLD.tables(tmp_path)
    rows = list(WORLD.rows())
    rows[800] |= {"town": "a new town", "bio": "words that nobody has used"}
    rows += [rows[1] | {"id": "n900"}, {"id": "n901"}, rows[2] | {"id": "n902"} | dict.fromkeys(NUMBERS[1:], -50)]
    write_rows(tmp_path / "nodes.csv", rows, list(rows[0]))
    with (tmp_path / "edges.csv").open("a") as file:
        file.write("n903,n3\nn903,n7\nn904,n905\n")
    placed = assign(tmp_path / "out", fitted, *arguments)
    assert list(placed.of([800, 900, 903])) == list(fitted.of([0, 1, 3]))
    assert list(placed.of([900, 903, 902, 904, 905], "misfit")) == [0, 0, 1, 1, 1]
    assert placed.of([904], "confidence") == 0


def test_a_new_community_is_marked(tmp_path):
    world = World.planted(np.r_[np.arange(800) % 4, np.arange(40) % 4, [4] * 40])
    world.X[840:] = world.X[:40]
    earlier = fit(tmp_path / "a", *world.first(800).tables(tmp_path, NUMBERS))
    placed = assign(tmp_path / "b", earlier, *world.tables(tmp_path, NUMBERS))
    assert placed.of(range(840, 880), "misfit").mean() > 0.9
    assert placed.of(range(840), "misfit").sum() <= 2


def test_refusals(fitted, tmp_path):
    def refused(*words, model=fitted.folder, out=tmp_path / "out"):
        return refusal(model, *words, "--out", out, "--quiet", command="assign")

    assert "'town'" in refused(*WORLD.tables(tmp_path, [*NUMBERS, "bio"]))
    assert "features" in refused(*WORLD.tables(tmp_path, features=False))
    assert "edges" in refused(*WORLD.tables(tmp_path, edges=False))
    assert "holds the model" in refused(*WORLD.tables(tmp_path), out=fitted.folder)
    assert "holds no result" in refused(*WORLD.tables(tmp_path), model=tmp_path)
    assert not (tmp_path / "out").exists()

    # Another method takes the model away with the result that it belonged to.
    shutil.copytree(fitted.folder, tmp_path / "other")
    fit(tmp_path / "other", *WORLD.tables(tmp_path), "--method", "kmeans", "-k", 4)
    assert "has no model" in refused(*WORLD.tables(tmp_path), model=tmp_path / "other")
    assert not (tmp_path / "other" / "model.smoothcut").exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: b"", "cut short"),
        (lambda data: data[:200] + bytes([data[200] ^ 1]) + data[201:], "damaged"),
        (lambda data: data + b"\n", "damaged"),
        (lambda data: data[:16] + b"\2" + data[17:], "newer"),
        (lambda data: b"node,cluster\n", "not a Smoothcut model"),
    ],
)
def test_a_bad_model_is_named(fitted, tmp_path, damage, message):
    path = shutil.copytree(fitted.folder, tmp_path / "copy") / "model.smoothcut"
    path.write_bytes(damage(path.read_bytes()))
    arguments = *WORLD.tables(tmp_path), "--out", tmp_path / "out"
    for error in (
        refusal(path.parent, *arguments, command="assign"),
        refusal(*arguments, "--previous", path.parent, command="cluster"),
    ):
        assert message in error
        assert str(path) in error


def test_rows_without_ids_are_known_only_in_an_input_that_extends_the_fitted_one(tmp_path):
    earlier = fit(tmp_path / "a", *WORLD.first(800).arrays(tmp_path / "old.npz"))
    placed = assign(tmp_path / "b", earlier, *WORLD.arrays(tmp_path / "new.npz"))
    assert placed.summary["previous"]["known_nodes"] == 800
    assert accuracy(placed, earlier, WORLD.classes, NEW) > 0.97

    other = World.planted(np.random.default_rng(5).integers(4, size=900), seed=5)
    # Row 700 is taken out, which shifts all later ones.
    moved = np.arange(900) - (np.arange(900) > 700)
    gap = World(WORLD.classes, moved[WORLD.edges], np.delete(WORLD.X, 700, 0), np.arange(899))
    for world in other, replace(WORLD, X=other.X), gap, WORLD.first(700):
        arguments = earlier.folder, *world.arrays(tmp_path / "x.npz"), "--out", tmp_path / "c"
        assert "--all-new" in refusal(*arguments, command="assign")
    forced = assign(tmp_path / "c", earlier, tmp_path / "x.npz", "--same-rows")
    assert (forced.of(range(700)) == earlier.of(range(700))).all()

    placed = assign(tmp_path / "c", earlier, *other.arrays(tmp_path / "x.npz"), "--all-new")
    assert placed.summary["previous"]["known_nodes"] == 0
    assert accuracy(placed, earlier, other.classes, range(900)) > 0.98
    narrow = replace(WORLD, X=WORLD.X[:, :9]).arrays(tmp_path / "x.npz")
    assert "9 features" in refusal(earlier.folder, *narrow, "--out", tmp_path / "d", command="assign")


@pytest.mark.parametrize("parts", [{"features": False}, {"edges": False}], ids=["edges", "features"])
def test_either_alone(tmp_path, parts):
    earlier = fit(tmp_path / "a", *WORLD.first(800).tables(tmp_path, **parts), "-k", 4)
    arguments = WORLD.tables(tmp_path, **parts)
    for later in (
        assign(tmp_path / "b", earlier, *arguments),
        fit(tmp_path / "c", *arguments, "--previous", earlier.folder),
    ):
        assert np.mean(later.of(OLD) == earlier.of(OLD)) > 0.99
        assert accuracy(later, earlier, WORLD.classes, NEW) > 0.97


def test_many_clusters(tmp_path):
    world = World.planted(np.arange(4200) % 150, noise=0.5)
    earlier = fit(tmp_path / "a", *world.first(3900).arrays(tmp_path / "old.npz"), "-k", 150)
    arguments = world.arrays(tmp_path / "new.npz")
    truth = np.array([np.bincount(earlier.of(range(c, 3900, 150)).astype(int)).argmax() for c in range(150)])
    for later in (
        assign(tmp_path / "b", earlier, *arguments),
        assign(tmp_path / "c", earlier, *arguments, "--all-new"),
        fit(tmp_path / "d", *arguments, "--previous", earlier.folder),
    ):
        assert np.mean(later.of(range(3900, 4200)) == truth[world.classes[3900:]]) > 0.95
        assert (later.of(range(4200), "second") >= 0).all()


def test_points_in_rings_are_placed_by_their_shape(tmp_path):
    rng = np.random.default_rng(0)
    rings, angles = np.arange(1400) % 2, rng.uniform(0, 2 * np.pi, 1400)
    points = (1 + 2 * rings + 0.08 * rng.normal(size=1400))[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    np.save(tmp_path / "old.npy", points[:1000])
    np.save(tmp_path / "new.npy", points[1000:])
    earlier = fit(tmp_path / "a", "--features", tmp_path / "old.npy", "-k", 2)
    placed = assign(tmp_path / "b", earlier, "--features", tmp_path / "new.npy", "--all-new")
    assert accuracy(placed, earlier, rings[1000:], range(400), range(1000), rings) == 1


def test_words_in_triplets_are_matched_by_name(tmp_path):
    def triplets(world, extra=""):
        lines = (f"{row['id']},{word},1\n" for row in world.rows() for word in row["bio"].split())
        (tmp_path / "words.csv").write_text("node,word,count\n" + "".join(lines) + extra)
        return *world.tables(tmp_path, features=False), "--features", tmp_path / "words.csv"

    earlier = fit(tmp_path / "a", *triplets(WORLD.first(800), "n0,rare,1\n"))
    placed = assign(tmp_path / "b", earlier, *triplets(WORLD, "n900,a first word,1\nn900,w2x0,1\nn900,w2x3,2\n"))
    assert accuracy(placed, earlier, np.r_[WORLD.classes, 2], range(800, 901)) == 1


def test_a_new_slide_has_its_offset_taken_out(tmp_path):
    tissue = three_slides()

    def table(nodes):
        rows = [
            {"id": f"n{n}", "x": tissue.places[n, 0], "y": tissue.places[n, 1], "slide": f"s{tissue.batches[n]}"}
            | {f"g{j}": value for j, value in enumerate(tissue.X[n])}
            for n in nodes
        ]
        write_rows(tmp_path / "spots.csv", rows, list(rows[0]))
        return "--features", tmp_path / "spots.csv"

    first, second = range(216), range(216, 432)
    earlier = fit(tmp_path / "a", *table(first), "--coordinates", "x,y", "--batch", "slide", "-k", 3)
    for later in (
        assign(tmp_path / "b", earlier, *table(second)),
        assign(tmp_path / "c", earlier, *table(range(432))),
        fit(tmp_path / "d", *table(range(432)), "--previous", earlier.folder),
    ):
        assert accuracy(later, earlier, tissue.domains, second, first, tissue.domains[:216]) > 0.95
    assert later.changes == []

    third = fit(tmp_path / "e", *table(range(648)), "--previous", later.folder)
    assert third.changes == [("born", [], [3])]
    assert third.number_of(np.flatnonzero(tissue.domains == 3)) == 3
