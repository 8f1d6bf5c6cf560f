import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest
import smoothcut
from conftest import assert_same, model, read_npz
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted
from smoothcut import AGC, ASGC, NASGC, HoLe, Smoothcut

from tests.python.conftest import DEVICE, cluster

ESTIMATORS = [Smoothcut, NASGC, ASGC, AGC, HoLe]
QUICK_HOLE = {"dimensions": 16, "pretrain_epochs": 5, "epochs": 5, "rounds": 2}


@pytest.mark.parametrize(
    ("estimator", "params"),
    [
        (Smoothcut, {}),
        (NASGC, {"epochs": 3, "hidden": 16, "rate": 1e-3}),
        (ASGC, {"epochs": 3, "preset": "cora"}),
        (AGC, {"runs": 2}),
        (HoLe, QUICK_HOLE),
    ],
)
def test_gives_what_the_command_line_gives(graph, tmp_path, estimator, params):
    options = [f"--{name.replace('_', '-')}={value}" for name, value in params.items()]
    if estimator is HoLe:
        options.append("--learned-graph")
    summary = cluster(graph, tmp_path, "-k", 3, "--seed", 5, "--method", estimator._method, "--embedding", *options)
    data = read_npz(graph)
    fitted = estimator(3, random_state=5, device=DEVICE, **params).fit(data.X, data.y, adjacency=data.A)

    written = pd.read_csv(tmp_path / "clusters.csv", index_col="node")
    frame = fitted.to_frame()
    pd.testing.assert_frame_equal(frame, written[frame.columns], check_dtype=False, atol=1e-4)
    np.testing.assert_array_equal(fitted.embedding_, np.load(tmp_path / "embedding.npy"))
    assert fitted.history_["loss"].tolist() == summary["losses"]
    for key in ("settings", "chosen", "metrics", "modularity", "cluster_sizes"):
        assert fitted.summary_[key] == summary[key]
    if estimator is HoLe:
        np.testing.assert_array_equal(fitted.learned_edges_, pd.read_csv(tmp_path / "edges.csv"))
        assert fitted.history_["edges"][-1] == len(fitted.learned_edges_)


def test_gives_the_command_lines_clusters_on_cora(shared, tmp_path):
    cluster(shared / "data/cora.npz", tmp_path, "-k", 7)
    data = read_npz(shared / "data/cora.npz")
    labels = Smoothcut(n_clusters=7, device=DEVICE).fit_predict(data.X, adjacency=data.A)
    np.testing.assert_array_equal(labels, pd.read_csv(tmp_path / "clusters.csv")["cluster"])


def test_chooses_the_number_of_clusters(small):
    fitted = Smoothcut(max_clusters=8).fit(small.X, adjacency=small.A)
    assert fitted.n_clusters_ == 3
    assert smoothcut.metrics(small.y, fitted.labels_).acc > 0.9
    assert fitted.confidence_.shape == fitted.orders_.shape == (200,)


def test_labels_only_score(small, plain):
    scored = model().fit(small.X, np.array(list("abc"))[small.y], adjacency=small.A)
    assert_same(scored, plain)
    assert "metrics" not in plain.summary_
    assert scored.summary_["metrics"] == smoothcut.metrics(small.y, plain.labels_)._asdict()


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_has_a_parameter_for_each_setting_and_no_other(estimator):
    settings = {name for name, *_ in smoothcut._core.make_options(estimator._method, "").settings()}
    own = {"n_clusters", "random_state", "device", "threads", "memory_limit", "keep_embedding", "verbose", "preset"}
    assert set(estimator().get_params()) - own == settings - {"seed"}
    assert all(name in estimator.__doc__ for name in estimator().get_params())


def test_works_with_scikit_learn(small, plain):
    assert repr(Smoothcut()) == "Smoothcut()"
    assert repr(NASGC(7, preset="cora")) == "NASGC(n_clusters=7, preset='cora')"
    check_is_fitted(plain)
    twin = clone(plain)
    assert twin.get_params() == plain.get_params()
    with pytest.raises(smoothcut.NotFittedError):
        twin.report()
    for params in ParameterGrid({"n_clusters": np.arange(2, 4), "order": [1, 3]}):
        fitted = clone(plain).set_params(**params).fit(small.X, adjacency=small.A)
        assert (fitted.n_clusters_, fitted.orders_[0]) == (params["n_clusters"], params["order"])

    pipeline = make_pipeline(StandardScaler(), model()).set_params(agc__order=3)
    expected = model(order=3).fit_predict(StandardScaler().fit_transform(small.X), adjacency=small.A)
    np.testing.assert_array_equal(pipeline.fit_predict(small.X, agc__adjacency=small.A), expected)
    assert "AGC(" in repr(pipeline)


def test_draws_the_seed_from_a_generator(small):
    def seed(random_state):
        return model(random_state=random_state).fit(small.X, adjacency=small.A).summary_["seed"]

    assert seed(np.random.RandomState(1)) == seed(np.random.RandomState(1)) != seed(np.random.RandomState(2))
    assert seed(np.random.default_rng(1)) == seed(np.random.default_rng(1))
    np.random.seed(1)
    assert seed(None) == seed(np.random.RandomState(1))


def test_pickles_plain_state(small, tmp_path):
    fitted = Smoothcut(3).fit(small.X, small.y, adjacency=small.A)
    stored = pickle.dumps(fitted, protocol=3)
    classes = {name for code, name, _ in pickletools.genops(stored) if code.name == "GLOBAL"}
    assert {name for name in classes if not name.startswith("numpy")} == {"smoothcut.estimators Smoothcut"}
    restored = pickle.loads(stored)
    assert_same(restored, fitted)
    assert restored.summary_ == fitted.summary_
    restored.write_report(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == fitted.report()
    assert fitted.report().startswith("<!doctype html>")


def test_opens_the_first_pickle_format_and_refuses_a_later_one(small):
    stored = (
        b"\x80\x02csmoothcut.estimators\nAGC\n)\x81(Vversion\nK\x01Vparams\n(Vn_clusters\nK\x03Vorder\nK\x02d"
        b"Vfitted\n}db."
    )
    restored = pickle.loads(stored)
    assert repr(restored) == "AGC(n_clusters=3, order=2)"
    assert restored.fit(small.X, adjacency=small.A).n_clusters_ == 3
    with pytest.raises(ValueError, match="a later Smoothcut"):
        pickle.loads(stored.replace(b"K\x01", b"K\x7f"))


def test_warns_of_what_the_summary_notes():
    with pytest.warns(smoothcut.SmoothcutWarning, match="only 1 of the 3 clusters"):
        fitted = model().fit(np.ones((9, 2)), adjacency=np.zeros((9, 9)))
    assert fitted.n_clusters_ == 1


@pytest.mark.parametrize(
    ("estimator", "error", "message"),
    [
        (Smoothcut(1), ValueError, "from 2 to the number of nodes"),
        (Smoothcut(-1), ValueError, "n_clusters is -1"),
        (Smoothcut(2.5), ValueError, "n_clusters is 2.5"),
        (Smoothcut(3, min_clusters=2), ValueError, "needs n_clusters='auto'"),
        (Smoothcut(3, device="tpu"), ValueError, "no device 'tpu'"),
        (Smoothcut(3, device="cuda:99"), ValueError, "cannot be used"),
        (Smoothcut(3, random_state=-1), ValueError, "random_state"),
        (Smoothcut(3, memory_limit=1000), MemoryError, "limit"),
        (NASGC(), ValueError, "needs the number of clusters"),
        (NASGC(3, hidden=0), ValueError, "hidden cannot be '0'"),
        (NASGC(3, preset="iris"), ValueError, "no preset 'iris'"),
        (NASGC(3, lambda_sep=1, balance=3), ValueError, "cannot be used together"),
        (NASGC(3, prepare="none", lambda_tig=1e30, lambda_sep=1, epochs=2), RuntimeError, "finite"),
    ],
    ids=lambda value: repr(value) if isinstance(value, smoothcut.Estimator) else "",
)
def test_raises_pythons_own_errors(small, estimator, error, message):
    with pytest.raises(error, match=message):
        estimator.fit(small.X * 1e15, adjacency=small.A)
    assert not hasattr(estimator, "labels_")


def test_refuses_a_parameter_of_another_method():
    with pytest.raises(ValueError, match="no parameter hidden"):
        AGC().set_params(hidden=3)


def test_levels_nest_and_the_tree_is_cut_without_a_new_fit():
    X, edges, y = smoothcut.generate(1200, features=16, n_clusters=6, noise=0.3)
    fitted = smoothcut.Smoothcut().fit(X, adjacency=edges)
    counts = [len(set(level)) for level in fitted.levels_.T]
    assert len(counts) > 2
    assert counts == sorted(set(counts))
    for coarse, fine in zip(fitted.levels_.T, fitted.levels_.T[1:], strict=False):
        assert len(set(zip(coarse, fine, strict=True))) == len(set(fine))

    restored = pickle.loads(pickle.dumps(fitted))
    assert smoothcut.metrics(y, restored.cut(6)).ari > 0.95
    assert [len(set(restored.cut(k))) for k in (2, 5, 9, counts[-1])] == [2, 5, 9, counts[-1]]
    with pytest.raises(ValueError, match=str(counts[-1])):
        restored.cut(counts[-1] + 1)
