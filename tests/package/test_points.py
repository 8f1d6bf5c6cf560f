"""Inputs without edges."""

import inspect

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import smoothcut
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import estimator_checks

from tests.package.conftest import DEVICE, assert_same, model
from tests.python.slides import three_slides


def blobs(rows=300, cols=8):
    rng = np.random.default_rng(0)
    classes = np.arange(rows) % 3
    return (4 * rng.normal(size=(3, cols))[classes] + rng.normal(size=(rows, cols))).astype(np.float32), classes


def test_finds_the_neighbours_that_scikit_learn_does():
    X, _ = blobs()
    distances, rows = NearestNeighbors(n_neighbors=7).fit(X.astype(float)).kneighbors()
    found = smoothcut.neighbours(X, 7, device=DEVICE)
    np.testing.assert_array_equal(found.rows, rows)
    np.testing.assert_allclose(found.distances, distances, rtol=1e-5)
    with pytest.raises(ValueError, match="below the number of points"):
        smoothcut.neighbours(X[:7], 7)


def test_builds_the_graph_from_the_features_however_they_come():
    X, classes = blobs()
    fitted = model(neighbours=5).fit(X)
    assert smoothcut.metrics(classes, fitted.labels_).ari == 1
    assert fitted.summary_["graph"] == {"from": "features", "neighbours": 5}
    rows = smoothcut.neighbours(X, 5).rows
    pairs = np.unique(np.sort(np.c_[np.repeat(range(300), 5), rows.ravel()]), axis=0)
    np.testing.assert_array_equal(fitted.edges_, pairs)
    assert_same(model().fit(X, adjacency=pairs), fitted)
    assert_same(model(neighbours=5).fit(scipy.sparse.csr_matrix(X)), fitted)
    np.testing.assert_array_equal(model(neighbours=5).fit(pd.DataFrame(X).add_prefix("f")).labels_, fitted.labels_)


def test_rows_that_repeat_more_often_than_there_are_neighbours_are_ordinary():
    X, classes = blobs(45)
    found = smoothcut.Smoothcut(3, device=DEVICE).fit_predict(np.repeat(X, 20, axis=0))
    assert smoothcut.metrics(np.repeat(classes, 20), found).ari == 1


def test_takes_coordinates_and_batches_as_arrays_or_columns():
    slides = three_slides()
    expected = model(4).fit(slides.X, coordinates=slides.places, batch=slides.batches)
    assert smoothcut.metrics(slides.domains, expected.labels_).ari > 0.8
    assert (slides.batches[expected.edges_[:, 0]] == slides.batches[expected.edges_[:, 1]]).all()

    frame = pd.DataFrame(slides.X).add_prefix("g")
    frame = frame.assign(x=slides.places[:, 0], y=slides.places[:, 1], slide=np.array(list("abc"))[slides.batches])
    with pytest.raises(ValueError, match=r"say coordinates=\['x', 'y'\] to link .* or coordinates=False"):
        model(4).fit(frame)
    with pytest.raises(ValueError, match="say batch='slide' if it does, or batch=False"):
        model(4).fit(frame, coordinates=["x", "y"])
    found = model(4).fit(frame, coordinates=["x", "y"], batch="slide")
    np.testing.assert_array_equal(found.edges_, expected.edges_)
    assert smoothcut.metrics(expected.labels_, found.labels_).ari > 0.95
    assert found.summary_["features"] == 20


def test_links_points_across_batches():
    slides = three_slides()
    found = smoothcut.Smoothcut(4, device=DEVICE).fit_predict(slides.X, batch=slides.batches)
    assert smoothcut.metrics(slides.domains, found).ari > 0.85


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"coordinates": np.zeros((300, 4))}, "two or three"),
        ({"coordinates": np.zeros((200, 3))}, "200 rows of coordinates"),
        ({"coordinates": np.full((300, 2), np.nan)}, "no finite number"),
        ({"coordinates": np.zeros((300, 2)), "adjacency": np.eye(300)}, "either them or the edges"),
        ({"batch": np.arange(299) % 2}, "299 batches for 300 nodes"),
        ({"batch": np.arange(300)}, "too many"),
        ({"batch": ["a", None] * 150}, "no batch for row 1"),
        ({"batch": "slide"}, "no column 'slide'"),
    ],
)
def test_refuses_a_layout_that_does_not_fit(inputs, message):
    with pytest.raises(ValueError, match=message):
        model().fit(blobs()[0], **inputs)


class AtLeastTwo(smoothcut.Smoothcut):
    """Some checks ask for one cluster, which is refused. With this, they still check what they are about."""

    def get_params(self, deep=True):
        params = super().get_params(deep)
        is_fitting = inspect.stack(0)[1].function == "fit"
        return params | {"n_clusters": 2} if is_fitting and self.n_clusters == 1 else params


ASK_FOR_ONE_CLUSTER = {
    "check_dont_overwrite_parameters",
    "check_fit2d_1feature",
    "check_fit2d_predict1d",
    "check_methods_subset_invariance",
}


@pytest.mark.filterwarnings("ignore")
def test_passes_the_checks_of_scikit_learn():
    results = estimator_checks.check_estimator(smoothcut.Smoothcut(threads=1), on_fail=None)
    assert {result["check_name"] for result in results if result["status"] == "failed"} == ASK_FOR_ONE_CLUSTER
    for name in ASK_FOR_ONE_CLUSTER:
        getattr(estimator_checks, name)("Smoothcut", AtLeastTwo(threads=1))
    # These are run only for heirs of scikit-learn's ClusterMixin.
    estimator_checks.check_clustering("Smoothcut", smoothcut.Smoothcut(threads=1))
    estimator_checks.check_clusterer_compute_labels_predict("Smoothcut", smoothcut.Smoothcut(threads=1))
