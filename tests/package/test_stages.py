import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import smoothcut
import torch
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from tests.python.conftest import DEVICE


def test_propagates_by_the_low_pass_filter(small):
    looped = (small.A + small.A.T).toarray() + np.eye(200)
    scale = looped.sum(axis=1) ** -0.5
    expected = np.linalg.matrix_power((np.eye(200) + scale[:, None] * looped * scale) / 2, 3) @ small.X
    device = smoothcut.Device(DEVICE, threads=1)
    for features in (small.X, scipy.sparse.csr_matrix(small.X), torch.from_numpy(small.X)):
        smoothed = smoothcut.propagate(features, small.edges, 3, device=device)
        assert torch.is_tensor(smoothed) == torch.is_tensor(features)
        np.testing.assert_allclose(smoothed, expected, atol=1e-5)


def test_propagates_wide_features_in_slices():
    X, edges, _ = smoothcut.generate(3000, features=300)
    stepwise = X
    for _ in range(3):
        stepwise = smoothcut.propagate(stepwise, edges, device=DEVICE)
    np.testing.assert_allclose(smoothcut.propagate(X, edges, 3, device=DEVICE), stepwise, atol=1e-6)


def test_propagates_by_the_stored_matrix(small):
    for matrix, weights in ((small.W, small.weights), (small.A, None)):
        smoothed = smoothcut.propagate(small.X, small.edges, edge_weight=weights, filter="stored", device=DEVICE)
        np.testing.assert_allclose(smoothed, matrix @ small.X, atol=1e-4)


def test_kmeans_is_as_good_as_scikit_learns(small):
    found = smoothcut.kmeans(small.X, 3, device=DEVICE)
    assert found.inertia == pytest.approx(((small.X - found.centres[found.labels]) ** 2).sum(), rel=1e-3)
    assert found.inertia == pytest.approx(KMeans(3, n_init=10, random_state=0).fit(small.X).inertia_, rel=1e-2)
    stretched = small.X * 2.0 ** np.random.default_rng(0).integers(0, 8, (200, 1))
    by_angle = [smoothcut.kmeans(points, 3, metric="cosine").labels for points in (small.X, stretched)]
    np.testing.assert_array_equal(*by_angle)


def test_metrics_take_labels_of_any_type():
    random = np.random.default_rng(0)
    labels = random.integers(0, 4, 100)
    clusters = np.where(random.random(100) < 0.3, -1, labels * 10**10)
    expected = smoothcut.metrics(labels[5:], clusters[5:])
    assert expected.nmi == pytest.approx(normalized_mutual_info_score(labels[5:], clusters[5:]))
    assert expected.ari == pytest.approx(adjusted_rand_score(labels[5:], clusters[5:]))
    words = [None] * 5 + [f"class {label}" for label in labels[5:]]
    for partial in (
        [-1] * 5 + list(labels[5:]),
        torch.tensor([np.nan] * 5 + list(labels[5:]))[:, None],
        words,
        pd.Series(words, dtype="category"),
        pd.Series(words, dtype="string"),
        pd.Series([None] * 5 + list(labels[5:]), dtype="Int64"),
    ):
        assert smoothcut.metrics(partial, clusters) == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g: smoothcut.propagate(g.X, g.A, -1), "steps is -1"),
        (lambda g: smoothcut.propagate(g.X, g.A, filter="high"), "low_pass|stored"),
        (lambda g: smoothcut.kmeans(g.X, 201), "k is 201"),
        (lambda g: smoothcut.kmeans(g.A, 2), "dense"),
        (lambda g: smoothcut.metrics(g.y, g.y[1:]), "199"),
    ],
)
def test_refuses_bad_arguments(small, call, message):
    with pytest.raises(ValueError, match=message):
        call(small)
