import numpy as np
import pytest
import smoothcut
from conftest import model
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from smoothcut import pl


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
