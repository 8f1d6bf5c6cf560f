from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse
import smoothcut

from tests.python.conftest import DEVICE, graph, shared  # noqa: F401


def read_npz(path):
    with np.load(path) as file:

        def matrix(name):
            parts = tuple(file[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
            return scipy.sparse.csr_matrix(parts, shape=tuple(file[f"{name}_shape"]))

        return SimpleNamespace(X=matrix("attr"), A=matrix("adj"), y=file["labels"])


def model(n_clusters=3, **params):
    """A quick fit that still depends on every edge and feature."""
    return smoothcut.AGC(n_clusters, **{"order": 2, "restarts": 2, "device": DEVICE, **params})


def assert_same(found, expected):
    np.testing.assert_array_equal(found.labels_, expected.labels_)
    np.testing.assert_array_equal(found.embedding_, expected.embedding_)


@pytest.fixture
def small():
    """200 nodes with dense features, in 3 clusters. Each edge is stored once."""
    X, edges, y = smoothcut.generate(200, features=12, n_clusters=3, noise=0.4)
    weights = np.random.default_rng(0).uniform(0.5, 4, edges.shape[1]).astype(np.float32)
    A = scipy.sparse.csr_matrix((np.ones_like(weights), tuple(edges)), shape=(200, 200))
    W = scipy.sparse.csr_matrix((weights, tuple(edges)), shape=(200, 200))
    return SimpleNamespace(X=X, edges=edges, y=y, weights=weights, A=A, W=W)


@pytest.fixture
def plain(small):
    return model().fit(small.X, adjacency=small.A)


@pytest.fixture
def weighted(small, plain):
    fitted = model().fit(small.X, adjacency=small.W)
    assert not np.array_equal(fitted.embedding_, plain.embedding_)
    return fitted
