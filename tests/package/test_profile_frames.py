"""The profiles in Python: the data frame, AnnData, the notebook's view, and the reports of stored estimators."""

import pickle
import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import pytest
import smoothcut
from conftest import model

from tests.python.conftest import DEVICE, ROOT, cluster
from tests.python.page import TreeBuilder, fact, show


@pytest.mark.filterwarnings("ignore::smoothcut.SmoothcutWarning")
def test_the_frame_is_the_commands_table(tmp_path):
    subprocess.run([sys.executable, ROOT / "docs/guides/make_accounts.py"], cwd=tmp_path, check=True)
    edges, nodes = tmp_path / "week1/payments.csv", tmp_path / "week1/accounts.csv"
    cluster(edges, tmp_path, "--features", nodes, "--threads", 1)
    fitted = smoothcut.Smoothcut(threads=1, device=DEVICE).fit(pd.read_csv(nodes), adjacency=pd.read_csv(edges))
    written = pd.read_csv(tmp_path / "profiles.csv", index_col="cluster")
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(fitted)).profiles(), written, atol=1e-4)


def test_a_notebook_shows_the_summary_as_text(small):
    assert model()._repr_html_() is None
    names = [f"<img src=x{column}>" for column in range(12)]
    fitted = model().fit(small.X, adjacency=small.A, feature_names=names)
    builder = TreeBuilder()
    builder.feed(fitted._repr_html_())
    view = builder.open[0]
    assert "The 200 nodes fall into 3 clusters" in view.text()
    assert not view.all("img")
    shown = [[cell.text() for cell in row.all("td")] for row in view.all("tr")[1:]]
    assert (
        shown == fitted.profiles().reset_index()[["cluster", "name", "size", "description"]].astype(str).values.tolist()
    )
    assert all("<img" in name for _, name, _, _ in shown)
    with pytest.raises(ValueError, match="feature_names has 11 names, for 12 columns"):
        model().fit(small.X, adjacency=small.A, feature_names=names[1:])


def test_anndata_gets_profiles_by_its_own_names(small, tmp_path):
    adata = anndata.AnnData(
        np.eye(3, dtype=np.float32)[small.y] + small.X[:, :3] / 100, obsp={"connectivities": small.A}
    )
    adata.var_names, adata.obs_names = ["MBP", "GFAP", "SNAP25"], [f"cell{row}" for row in range(200)]
    smoothcut.tl.cluster(adata, 3, report=tmp_path / "report.html")
    adata.write_h5ad(tmp_path / "cells.h5ad")
    profiles = anndata.read_h5ad(tmp_path / "cells.h5ad").uns["smoothcut"]["profiles"]
    for (number, profile), card in zip(profiles.iterrows(), show(tmp_path).all("article"), strict=True):
        members = adata[profile["typical"].split("; ")]
        assert set(members.obs["smoothcut"]) == {number}
        assert adata.var_names[members.X.sum(0).argmax()] in profile["name"]
        assert fact(card, "Typical").text() == ", ".join(members.obs_names)


@pytest.mark.parametrize("name", ["Smoothcut", "NASGC", "HoLe"])
def test_the_reports_of_earlier_pickles_are_drawn(shared, tmp_path, name):
    restored = pickle.loads((shared / f"released/0.3.0/{name}.pickle").read_bytes())
    restored.write_report(tmp_path / "report.html")
    page, clusters = show(tmp_path), restored.to_frame()["cluster"].rename(index=str)
    assert len(page.part("map").all("circle")) == len(clusters)
    assert len(page.all("article")) == restored.n_clusters_
    for number, card in enumerate(page.all("article")):
        assert {clusters[node.text()] for node in fact(card, "Typical").all("bdi")} == {number}
        assert " sd" in card.having("chips")[0].text()
    with pytest.raises(smoothcut.NotFittedError, match="fit again"):
        restored.profiles()
