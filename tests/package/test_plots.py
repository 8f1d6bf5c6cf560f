import anndata
import numpy as np
import pytest
import smoothcut
from conftest import model
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from smoothcut import pl

from tests.python.slides import three_slides


def test_draws_the_result_on_the_given_axes(small):
    fitted = smoothcut.Smoothcut(max_clusters=6, epochs=4).fit(small.X, adjacency=small.A)
    plots = (pl.embedding, pl.sizes, pl.history, pl.orders, pl.k_scores)
    axes = Figure().subplots(1, len(plots))
    assert [plot(fitted, ax=ax, alpha=0.5) for plot, ax in zip(plots, axes, strict=True)] == list(axes)

    drawn = np.asarray(axes[0].collections[0].get_offsets())
    np.testing.assert_allclose(drawn.std(axis=0), PCA(2).fit_transform(fitted.embedding_).std(axis=0), rtol=1e-3)
    assert [bar.get_height() for bar in axes[1].patches] == np.bincount(fitted.labels_).tolist()
    np.testing.assert_array_equal(axes[2].lines[0].get_ydata(), fitted.history_["loss"])
    assert [bar.get_height() for bar in axes[3].patches] == np.bincount(fitted.orders_).tolist()
    assert axes[4].lines[1].get_xdata()[0] == fitted.n_clusters_


@pytest.mark.parametrize("plot", [pl.embedding, pl.history, pl.k_scores])
def test_says_why_there_is_nothing_to_plot(small, plot):
    with pytest.raises(smoothcut.NotFittedError):
        plot(model())
    with pytest.raises(ValueError, match="nothing to plot"):
        plot(model(keep_embedding=False).fit(small.X, adjacency=small.A))


def test_slides_lie_side_by_side_in_their_clusters_colours():
    tissue = three_slides()
    fitted = smoothcut.Smoothcut(4).fit(tissue.X, coordinates=tissue.places, batch=tissue.batches)
    ax = pl.tissue(fitted, tissue.places, batch=tissue.batches, ax=Figure().subplots())
    moved = np.asarray(ax.collections[0].get_offsets()) - tissue.places
    shifts = np.unique(np.c_[tissue.batches, moved].round(6), axis=0)
    assert len(shifts) == 3
    assert (np.diff(shifts[:, 1]) > np.ptp(tissue.places[:, 0])).all()
    colours = ax.collections[0].get_facecolors()
    assert len(np.unique(np.c_[fitted.labels_, colours], axis=0)) == len(np.unique(colours, axis=0)) == 4
    with pytest.raises(ValueError, match="give batch"):
        pl.tissue(fitted, tissue.places)
    with pytest.raises(ValueError, match="coordinates must have"):
        pl.tissue(fitted)

    adata = anndata.AnnData(tissue.X, obsm={"spatial": tissue.places})
    adata.obs["slide"], adata.var_names = np.array([*"abc"])[tissue.batches], [f"$gene^{n}^$" for n in range(20)]
    smoothcut.tl.cluster(adata, 4, library_key="slide")
    twin = pl.tissue(adata, batch="slide", ax=Figure().subplots())
    np.testing.assert_array_equal(twin.collections[0].get_facecolors(), colours)
    assert [text.get_text() for text in twin.texts] == [*"abc"]
    assert all("$gene^" in text.get_text() for text in twin.get_legend().get_texts())
    twin.figure.draw_without_rendering()  # As mathematics, those names would be an error.


def test_the_tree_has_a_box_for_each_cluster_of_each_level(small, plain):
    fitted = smoothcut.Smoothcut(3).fit(small.X, adjacency=small.A)
    ax = pl.tree(fitted, ax=Figure().subplots())
    above = {0, 200}
    for boxes, level in zip(ax.collections, fitted.levels_.T, strict=True):
        sides = [(path.vertices[:, 0].min(), path.vertices[:, 0].max()) for path in boxes.get_paths()]
        assert sorted(right - left for left, right in sides) == sorted(np.bincount(level))
        assert above <= (above := set(np.ravel(sides)))
    with pytest.raises(ValueError, match="nothing to plot"):
        pl.tree(plain)
