import copy
import pickle
import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn
import smoothcut
import torch
from conftest import assert_same, model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from smoothcut._matrices import as_adjacency, as_features
from torch_geometric.data import Data, HeteroData
from torch_geometric.utils import to_undirected


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.astype(np.float64),
        lambda X: X.astype(">f4"),
        np.asfortranarray,
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        np.ndarray.tolist,
        read_only,
        torch.from_numpy,
        lambda X: torch.from_numpy(X).double().T.contiguous().T.requires_grad_(),
    ],
)
def test_takes_dense_features_of_any_type_and_layout(small, plain, convert):
    assert_same(model().fit(convert(small.X), adjacency=small.A), plain)


SPARSE = [
    scipy.sparse.coo_matrix,
    scipy.sparse.csc_array,
    scipy.sparse.lil_matrix,
    lambda matrix: matrix.astype(np.float64),
    lambda matrix: torch.from_numpy(matrix.toarray()).to_sparse(),
    lambda matrix: torch.from_numpy(matrix.toarray()).to_sparse_csr(),
]


@pytest.mark.parametrize("convert", SPARSE)
def test_takes_sparse_matrices_of_any_format(small, convert):
    X = scipy.sparse.csr_matrix(np.maximum(small.X, 0))
    assert_same(model().fit(convert(X), adjacency=convert(small.W)), model().fit(X, adjacency=small.W))


@pytest.mark.parametrize("library", [np.asarray, torch.as_tensor])
def test_takes_lists_of_edges_and_dense_adjacencies(small, plain, weighted, library):
    order = np.random.default_rng(0).permutation(small.edges.shape[1])
    edges, weights = small.edges[:, order].astype(np.int64), small.weights[order]
    for adjacency in (edges, edges.T, np.hstack([edges, edges[::-1], edges[:, :50]]), small.A.toarray() > 0):
        assert_same(model().fit(small.X, adjacency=library(adjacency)), plain)
    assert_same(model().fit(small.X, adjacency=library(edges), edge_weight=library(weights)), weighted)
    assert_same(model().fit(small.X, adjacency=library(edges), edge_weight=weights.tolist()), weighted)
    assert_same(model().fit(small.X, adjacency=library(small.W.toarray())), weighted)
    assert model().fit(small.X, adjacency=library(edges[:, :0])).summary_["edges"] == 0


def test_takes_pytorch_geometric_data(small, plain, weighted):
    edges, weights = to_undirected(torch.from_numpy(small.edges).long(), torch.from_numpy(small.weights))
    data = Data(x=torch.from_numpy(small.X), edge_index=edges, y=torch.from_numpy(small.y))
    assert_same(model().fit(data), plain)
    assert "metrics" in model().fit(data, data.y).summary_
    data.edge_attr = weights[:, None]
    with pytest.warns(smoothcut.SmoothcutWarning, match="edge_weight='edge_attr'"):
        assert_same(model().fit(data), plain)
    assert_same(model().fit(data, edge_weight="edge_attr"), weighted)
    data.edge_weight = weights
    assert_same(model().fit(data), weighted)
    assert_same(model().fit(data, edge_weight=False), plain)
    assert_same(model().fit(small.X, adjacency=data), weighted)
    assert_same(model().fit(Data(x=data.x, adj_t=torch.from_numpy(small.W.toarray()).to_sparse_csr())), weighted)
    with pytest.raises(ValueError, match="to_homogeneous"):
        model().fit(HeteroData())


def test_clusters_a_graph_without_features(small):
    expected = smoothcut.Smoothcut(3).fit(adjacency=small.A)
    assert smoothcut.metrics(small.y, expected.labels_).nmi > 0.3
    assert_same(smoothcut.Smoothcut(3).fit(adjacency=small.edges), expected)
    data = Data(edge_index=torch.from_numpy(small.edges), num_nodes=205)
    assert len(smoothcut.Smoothcut(3).fit_predict(data)) == 205


def test_never_changes_its_inputs(small):
    # SciPy's own functions sort and merge such a matrix in place.
    untidy = scipy.sparse.csr_matrix(([1.0, 2, 3, 0], [7, 3, 7, 9], [0, *[4] * 200]), shape=(200, 200))
    X, before = small.X.copy(), copy.deepcopy(untidy)
    smoothcut.Smoothcut(3).fit(X, adjacency=untidy)
    np.testing.assert_array_equal(X, small.X)
    for part in ("data", "indices", "indptr"):
        np.testing.assert_array_equal(getattr(untidy, part), getattr(before, part))


def test_copies_nothing_that_has_the_right_type(small):
    adjacency = as_adjacency(small.W, None, 200)
    assert np.shares_memory(adjacency.indices, small.W.indices)
    assert np.shares_memory(adjacency.values, small.W.data)
    tensor = torch.from_numpy(small.X)
    assert as_features(tensor).values.data_ptr() == tensor.data_ptr()

    wide = np.tile(small.X, 400)
    tracemalloc.start()
    model(keep_embedding=False).fit(wide, adjacency=small.A)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < wide.nbytes / 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda g: {"X": None, "adjacency": None}, "adjacency"),
        (lambda g: {"X": g.X[:, 0]}, "two dimensions"),
        (lambda g: {"X": g.X[:-1]}, "200 nodes but the feature matrix has 199 rows"),
        (lambda g: {"X": g.X.astype(complex)}, "real numbers"),
        (lambda g: {"X": np.where(g.X > 1, np.nan, g.X)}, "NaN"),
        (lambda g: {"X": np.ma.masked_greater(g.X, 1)}, "masked"),
        (lambda g: {"y": g.y[:-1]}, "199"),
        (lambda g: {"adjacency": -g.A}, "negative"),
        (lambda g: {"adjacency": np.ones((200, 3))}, "neither square"),
        (lambda g: {"adjacency": g.edges + 1}, "node 200"),
        (lambda g: {"adjacency": g.edges - 1}, "node -1"),
        (lambda g: {"adjacency": g.edges.astype(np.int64) + 2**32}, "outside the rows"),
        (lambda g: {"adjacency": g.edges.astype(float)}, "integers"),
        (lambda g: {"adjacency": g.edges[:, :2]}, "2 x 2"),
        (lambda g: {"adjacency": g.edges, "edge_weight": g.weights[1:]}, "edge_weight has the shape"),
        (lambda g: {"edge_weight": g.weights}, "needs a list of edges"),
        (lambda g: {"features": ["a"]}, "features"),
    ],
)
def test_refuses_bad_arrays(small, change, message):
    with pytest.raises(ValueError, match=message):
        model().fit(**{"X": small.X, "adjacency": small.A, **change(small)})


def test_weights_of_pytorch_are_taken_as_they_come(small, weighted):
    weights = torch.tensor(small.weights, requires_grad=True)
    assert_same(model().fit(small.X, adjacency=small.edges, edge_weight=weights), weighted)
    assert_same(model().fit(small.X, adjacency=pd.DataFrame(small.edges.T), edge_weight=weights), weighted)
    data = Data(x=torch.from_numpy(small.X), edge_index=torch.from_numpy(small.edges).long(), weight=weights)
    assert_same(model().fit(data), weighted)


def test_duplicate_entries_add_up_as_in_scipy(small):
    columns = np.random.default_rng(0).integers(40, size=(200, 12))
    X = scipy.sparse.csr_matrix((np.ones(2400), columns.ravel(), np.arange(0, 2401, 12)), (200, 40))
    assert_same(model().fit(X, adjacency=small.A), model().fit(X.toarray(), adjacency=small.A))


def test_metadata_is_routed_to_fit(small, plain):
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(FunctionTransformer(), model()).fit(small.X, adjacency=small.A)
    assert_same(pipeline[-1], plain)


def test_a_backed_view_is_refused_before_the_fit(small, tmp_path, capsys):
    anndata.AnnData(small.X, obsp={"connectivities": small.A}).write_h5ad(tmp_path / "cells.h5ad")
    view = anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")[:150]
    with pytest.raises(ValueError, match="copy=True"):
        smoothcut.tl.cluster(view, 3)
    assert not capsys.readouterr().err
    assert smoothcut.tl.cluster(view, 3, copy=True).obs["smoothcut"].nunique() == 3


@pytest.mark.parametrize("name", ["Smoothcut", "NASGC", "HoLe"])
def test_pickles_of_release_0_3_0_open(shared, name):
    restored = pickle.loads((shared / f"released/0.3.0/{name}.pickle").read_bytes())
    written = pd.read_csv(shared / f"released/0.3.0/{name}.csv", index_col=0)
    assert restored.to_frame()["cluster"].to_dict() == written["cluster"].to_dict()
    assert "<html" in restored.report()
