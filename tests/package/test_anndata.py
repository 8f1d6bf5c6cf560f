import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import smoothcut
from sklearn.neighbors import kneighbors_graph

from tests.python.slides import three_slides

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
def slides():
    return three_slides()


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
    assert_holds(adata, smoothcut.AGC(3, order=2).fit(small.X, coordinates=coordinates))
    adata.obsp["spatial_connectivities"] = small.A
    assert used() == "obsp['spatial_connectivities']"
    assert_holds(adata, expected(small.X, small.A))
    assert used(adjacency_key="connectivities") == "obsp['connectivities']"
    assert_holds(adata, expected(small.X, small.W))


def tissue_of(slides, **obs):
    obs = pd.DataFrame(obs, index=map(str, range(len(slides.X))))
    return anndata.AnnData(slides.X, obs=obs, obsm={"spatial": slides.places})


def score(adata, slides, **options):
    smoothcut.tl.cluster(adata, 4, threads=1, **options)
    return smoothcut.metrics(slides.domains, adata.obs["smoothcut"]).ari


def test_gives_a_domain_one_number_on_all_slides(slides):
    adata = tissue_of(slides, sample=pd.Categorical.from_codes(slides.batches, list("abcd")))
    with pytest.raises(ValueError, match="say library_key='sample' if it does, or library_key=False"):
        smoothcut.tl.cluster(adata, 4)
    assert score(adata, slides, library_key="sample") > 0.9
    assert adata.uns["smoothcut"]["graph"].endswith("within each of the 3 slides of obs['sample']")
    assert score(adata, slides, library_key=False) < 0.7
    adata.obs["library_id"] = adata.obs.pop("sample")
    assert score(adata, slides) > 0.9


def test_asks_about_slides_under_any_name_but_not_about_cell_types(slides):
    types = np.random.default_rng(0).integers(30, size=len(slides.X)).astype(str)
    with pytest.raises(ValueError, match=r"'plate' tells them apart.*library_key='plate'"):
        smoothcut.tl.cluster(tissue_of(slides, lineage=types, plate=slides.batches), 4)
    adata = tissue_of(slides, lineage=types)
    with pytest.warns(smoothcut.SmoothcutWarning, match="rows lie where others do"):
        smoothcut.tl.cluster(adata, 4, **QUICK)
    adata.uns["spatial"] = {"a": {}, "b": {}}
    with pytest.raises(ValueError, match="2 slides; give library_key"):
        smoothcut.tl.cluster(adata, 4)


def test_a_stored_graph_does_not_join_slides(slides):
    adata = tissue_of(slides, slide=slides.batches)
    adata.obsp["spatial_connectivities"] = kneighbors_graph(slides.places + 100 * slides.batches[:, None], 6)
    with pytest.raises(ValueError, match="library_key='slide'"):
        smoothcut.tl.cluster(adata, 4)
    assert score(adata, slides, library_key="slide") > 0.9
    assert adata.uns["smoothcut"]["graph"].startswith("obsp")
    adata.obsp["spatial_connectivities"] = kneighbors_graph(slides.places, 6)
    assert score(adata, slides, library_key="slide") > 0.9
    assert adata.uns["smoothcut"]["graph"].startswith("the 6 nearest")
    with pytest.raises(ValueError, match="has links between the 3 slides"):
        smoothcut.tl.cluster(adata, 4, library_key="slide", adjacency_key="spatial_connectivities")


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
        ({"library_key": "absent"}, "no column 'absent', which library_key names"),
        ({"spatial_key": "absent"}, "obsm has only"),
        ({"method": "absent"}, "no method"),
        ({"resolution": 1}, "no parameter resolution"),
    ],
)
def test_refuses_what_is_not_there(adata, options, message):
    with pytest.raises(ValueError, match=message):
        smoothcut.tl.cluster(adata, 3, **options)


def test_links_observations_by_their_features_if_there_is_nothing_else(small):
    adata = anndata.AnnData(small.X)
    smoothcut.tl.cluster(adata, 3, n_neighbors=5, **QUICK)
    assert_holds(adata, smoothcut.AGC(3, order=2, neighbours=5).fit(small.X))
    assert adata.uns["smoothcut"]["graph"] == "the nearest neighbours in the features"
