import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import smoothcut
from sklearn.neighbors import kneighbors_graph
from smoothcut._spatial import choose_graph

QUICK = {"method": "agc", "order": 2}


def expected(features, adjacency):
    return smoothcut.AGC(3, order=2).fit(features, adjacency=adjacency)


def assert_holds(adata, fitted):
    np.testing.assert_array_equal(adata.obs["smoothcut"].astype(int), fitted.labels_)
    assert adata.uns["smoothcut"]["modularity"] == fitted.summary_["modularity"]


@pytest.fixture
def adata(small):
    return anndata.AnnData(small.X, obsp={"connectivities": small.W})


@pytest.fixture
def coordinates():
    return np.random.default_rng(0).random((200, 2))


def test_clusters_the_pbmc_sample(shared, tmp_path, capsys):
    path = shared / "formats/python_only/10x_pbmc68k_reduced.h5ad"
    adata = anndata.read_h5ad(path)
    assert smoothcut.tl.cluster(adata, 10, key_added="domain", keep_embedding=True) is None
    assert "obsp['connectivities']" in capsys.readouterr().err
    assert list(adata.obs["domain"].cat.categories) == list("0123456789")
    assert smoothcut.metrics(adata.obs["bulk_labels"], adata.obs["domain"]).nmi > 0.55
    assert len(adata.obsm["X_domain"]) == len(adata.obs["domain_confidence"])

    adata.write_h5ad(tmp_path / "result.h5ad")
    backed = anndata.read_h5ad(tmp_path / "result.h5ad", backed="r")
    assert backed.uns["domain"]["params"]["k"] == 10
    again = smoothcut.tl.cluster(backed, 10, copy=True)
    np.testing.assert_array_equal(again.obs["smoothcut"], adata.obs["domain"])


def test_prefers_space_to_expression(small, adata, coordinates, capsys):
    def used(**options):
        smoothcut.tl.cluster(adata, 3, **QUICK, **options)
        assert adata.uns["smoothcut"]["graph"] in capsys.readouterr().err
        return adata.uns["smoothcut"]["graph"]

    assert used() == "obsp['connectivities']"
    adata.obsm["spatial"] = coordinates
    assert used() == "the 6 nearest neighbours in obsm['spatial']"
    assert_holds(adata, expected(small.X, kneighbors_graph(coordinates, 6)))
    adata.obsp["spatial_connectivities"] = small.A
    assert used() == "obsp['spatial_connectivities']"
    assert_holds(adata, expected(small.X, small.A))
    assert used(adjacency_key="connectivities") == "obsp['connectivities']"
    assert_holds(adata, expected(small.X, small.W))


def test_keeps_slides_apart(adata, coordinates):
    adata.obsm["spatial"] = coordinates
    adata.obs["sample"] = pd.Categorical(["a", "b"] * 98 + ["c"] * 3 + ["d"], categories=list("abcde"))
    with pytest.raises(ValueError, match="library_key"):
        smoothcut.tl.cluster(adata, 3)
    assert choose_graph(adata, None, "spatial", False, 4).adjacency.nnz == 800
    graph = choose_graph(adata, None, "spatial", "sample", 4).adjacency
    assert (graph[:196:2, :196:2] != kneighbors_graph(coordinates[:196:2], 4)).nnz == 0
    sources, targets = graph.nonzero()
    assert (adata.obs["sample"].to_numpy()[sources] == adata.obs["sample"].to_numpy()[targets]).all()
    assert graph.getnnz(axis=1).tolist() == [4] * 196 + [2] * 3 + [0]

    adata.obs.columns = ["library_id"]
    assert (choose_graph(adata, None, "spatial", None, 4).adjacency != graph).nnz == 0
    adata.obs.columns = ["donor"]
    adata.uns["spatial"] = {"a": {}, "b": {}}
    with pytest.raises(ValueError, match="2 slides; give library_key"):
        smoothcut.tl.cluster(adata, 3)


def test_points_that_coincide_get_other_neighbours(adata):
    adata.obsm["spatial"] = np.zeros((200, 2))
    graph = choose_graph(adata, None, "spatial", None, 3).adjacency
    assert not graph.diagonal().any()
    assert set(graph.getnnz(axis=1)) == {3}


@pytest.mark.parametrize(
    ("key", "options"), [("distances", {}), ("spatial_distances", {}), ("far", {"adjacency_key": "far"})]
)
def test_never_takes_distances_for_weights(small, key, options):
    adata = anndata.AnnData(small.X, obsp={key: small.W.copy()}, uns={"neighbors": {"distances_key": "far"}})
    smoothcut.tl.cluster(adata, 3, **QUICK, **options)
    assert_holds(adata, expected(small.X, small.A))
    assert "without their distances" in adata.uns["smoothcut"]["graph"]
    assert (adata.obsp[key] != small.W).nnz == 0


def test_takes_other_features_and_can_copy(small, adata):
    adata.obsm["X_pca"] = small.X[:, :4]
    adata.layers["counts"] = scipy.sparse.csr_matrix(small.X > 0)
    assert_holds(smoothcut.tl.cluster(adata, 3, use_rep="X_pca", copy=True, **QUICK), expected(small.X[:, :4], small.W))
    assert not adata.uns
    assert adata.obs.empty
    smoothcut.tl.cluster(adata, 3)
    smoothcut.tl.cluster(adata, 3, layer="counts", **QUICK)
    assert_holds(adata, expected(adata.layers["counts"], small.W))
    assert list(adata.obs) == ["smoothcut"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"adjacency_key": "absent"}, "obsp has only"),
        ({"use_rep": "absent"}, "obsm has only"),
        ({"spatial_key": "absent"}, "obsm has only"),
        ({"method": "absent"}, "no method"),
        ({"resolution": 1}, "no parameter resolution"),
    ],
)
def test_refuses_what_is_not_there(adata, options, message):
    with pytest.raises(ValueError, match=message):
        smoothcut.tl.cluster(adata, 3, **options)


def test_says_how_to_get_a_graph(small):
    with pytest.raises(ValueError, match=r"scanpy\.pp\.neighbors"):
        smoothcut.tl.cluster(anndata.AnnData(small.X))
