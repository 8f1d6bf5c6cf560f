"""predict, previous, save and load."""

import pickle

import numpy as np
import pandas as pd
import pytest
import smoothcut
from smoothcut import NotFittedError, Smoothcut

from tests.python.conftest import DEVICE
from tests.python.growing import World, assign, fit

WORLD = World.planted(np.arange(600) % 3)


def arrays(world):
    return {"X": world.X[world.present], "adjacency": world.adjacency()}


def tables(world):
    edges = pd.DataFrame(np.char.add("n", world.edges.astype(str)), columns=["source", "target"])
    return {"X": pd.DataFrame(world.rows()), "adjacency": edges}


def estimator(n_clusters="auto"):
    return Smoothcut(n_clusters, device=DEVICE, threads=1)


@pytest.fixture(scope="module")
def fitted():
    return estimator().fit(**arrays(WORLD.first(540)))


def test_predict_keeps_known_rows_and_asks_about_others(fitted):
    labels = fitted.predict(**arrays(WORLD))
    assert (labels[:540] == fitted.labels_).all()
    assert smoothcut.metrics(WORLD.classes, labels).acc > 0.99
    other = World.planted(np.arange(600) // 200, seed=1)
    with pytest.raises(ValueError, match="known='none'"):
        fitted.predict(**arrays(other))
    assert np.mean(fitted.predict(**arrays(other), known="none") == fitted.labels_[other.classes]) > 0.99
    with pytest.raises(ValueError, match="known must be"):
        fitted.predict(**arrays(other), known=True)
    with pytest.raises(NotFittedError):
        estimator().predict(**arrays(WORLD))


def test_rows_without_edges_are_predicted_one_by_one():
    X = World.planted(WORLD.classes, noise=0.6).X
    model = estimator(3).fit(X[:500])
    labels = model.predict(X[500:])
    assert smoothcut.metrics(WORLD.classes, np.r_[model.labels_, labels]).acc > 0.97
    assert np.mean(labels == estimator().fit(X, previous=model).labels_[500:]) > 0.95
    assert [model.predict(X[[row]])[0] for row in range(500, 510)] == list(labels[:10])


def test_memberships_agree_with_the_confidence_and_the_second_cluster():
    world = World.planted(np.arange(600) % 3, degree=5, inside=0.6, noise=2)
    model = estimator(3).fit(**arrays(world), node_ids=[f"n{node}" for node in range(600)])
    for node in np.argsort(model.confidence_)[20:60]:
        shares = model.memberships(f"n{node}")
        assert sum(shares.values()) == pytest.approx(1, abs=0.003)
        assert shares.pop(model.labels_[node]) == model.confidence_[node]
        assert next(iter(shares)) == model.second_[node] == model.to_frame()["second"].iloc[node]
    with pytest.raises(KeyError):
        model.memberships(3)


def test_named_columns_are_matched_by_name():
    names = [f"g{j}" for j in range(10)]
    model = estimator().fit(**arrays(WORLD.first(540)), feature_names=names)
    turned = np.c_[WORLD.X[:, ::-1], np.ones(600)]
    found = model.predict(turned, adjacency=WORLD.adjacency(), feature_names=[*names[::-1], "extra"])
    assert (found == model.predict(**arrays(WORLD))).all()
    with pytest.raises(ValueError, match="'g9'"):
        model.predict(**arrays(WORLD), feature_names=[*names[:9], "other"])


def test_the_command_and_the_package_share_their_models(tmp_path):
    model = estimator().fit(**tables(WORLD.first(540)))
    model.save(tmp_path / "model.smoothcut")
    written = fit(tmp_path / "a", *WORLD.first(540).tables(tmp_path))
    later = WORLD.only(np.arange(600)[::-1])
    expected = assign(tmp_path / "b", written, *later.tables(tmp_path)).of(later.present)
    for copy in (
        model,
        pickle.loads(pickle.dumps(model)),
        smoothcut.load(written.folder),
        Smoothcut.load(tmp_path / "model.smoothcut"),
    ):
        assert (copy.labels_ == model.labels_).all()
        assert (copy.levels_ == model.levels_).all()
        placed = copy.assign(**tables(later))
        assert list(placed.to_frame().index) == [f"n{node}" for node in later.present]
        assert (placed.labels == expected).all()
        assert placed.summary["previous"]["known_nodes"] == 540
    written.folder = tmp_path / "model.smoothcut"
    assert (assign(tmp_path / "c", written, *later.tables(tmp_path)).of(later.present) == expected).all()
    with pytest.raises(ValueError, match="'town'"):
        model.predict(**tables(later), ignore=["town"])
    written.folder.write_bytes(written.folder.read_bytes()[:-1])
    with pytest.raises(ValueError, match="cut short"):
        smoothcut.load(written.folder)


def test_previous_keeps_numbers_and_never_uses_one_again():
    model = estimator().fit(**tables(WORLD))
    first = model.to_frame()["cluster"]
    model.fit(**tables(WORLD.only(np.flatnonzero(first != 0))), previous=model)
    assert model.summary_["changes"] == [{"kind": "ended", "from": [0], "to": [], "nodes": (first == 0).sum()}]
    model.fit(**tables(WORLD), previous=model)
    assert (model.to_frame()["cluster"] == first.replace(0, 3)).all()
    assert any((level == model.labels_).all() for level in model.levels_.T)
    assert set(model.second_) <= {1, 2, 3} == set(model.profiles().index)
    for level in model.levels_.T:
        assert smoothcut.metrics(level, model.cut(len(set(level)))).ari == 1
    with pytest.raises(ValueError, match="default method"):
        smoothcut.AGC(3).fit(**tables(WORLD), previous=model)
    with pytest.raises(ValueError, match="fitted estimator"):
        estimator().fit(**tables(WORLD), previous=estimator())


@pytest.mark.filterwarnings("ignore::smoothcut.SmoothcutWarning")
def test_a_pickle_of_release_0_3_0_must_be_fitted_again_and_keeps_its_numbers(shared):
    release = shared / "released/0.3.0"
    old = pickle.loads((release / "Smoothcut.pickle").read_bytes())
    inputs = {"X": pd.read_csv(release / "nodes.csv"), "adjacency": pd.read_csv(release / "edges.csv")}
    with pytest.raises(NotFittedError, match="fitted again to predict"):
        old.predict(**inputs)
    assert (estimator().fit(**inputs, previous=old).labels_ == old.labels_).all()
