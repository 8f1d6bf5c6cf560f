"""The walk-throughs run, and find what their text says."""

import json
import shutil

import pandas as pd
import pytest
import smoothcut

from tests.package.guides import run_commands, run_python
from tests.python.conftest import BUILD, ROOT
from tests.python.page import show


def test_accounts_keep_their_clusters_and_a_ring_is_new(tmp_path):
    printed = run_commands("accounts", tmp_path)
    assert "set aside as unrelated to the edges: browser\n" in printed
    first, second, placed = (
        pd.read_csv(tmp_path / out / "clusters.csv", index_col="node")["cluster"]
        for out in ("result1", "result2", "placed")
    )
    assert (set(first), len(second) - len(first)) == (set(range(6)), 150)
    assert (second[first.index] == first).mean() > 0.98
    assert (placed[first.index] == first).all()
    assert (second == 6).sum() == pytest.approx(90, abs=3)

    page = show(tmp_path / "result2")
    name = pd.read_csv(tmp_path / "result2/profiles.csv", index_col="cluster")["name"][6]
    assert [item.text() for item in page.part("changes").all("li")] == [
        f"6 ({name}) is new, with {sum(second == 6)} nodes."
    ]
    assert (
        [badge.text() for badge in page.having("badge")]
        == ["new"]
        == [page.part("cluster-6").having("badge")[0].text()]
    )
    assert "150 nodes came and 0 left" in page.part("findings").text()


def test_the_tissues_domains_are_found_and_named(tmp_path):
    run_commands("tissue", tmp_path)
    names = run_python("tissue", tmp_path)
    spots, profiles = names["adata"].obs, names["adata"].uns["domain"]["profiles"]
    assert smoothcut.metrics(spots["planted"], spots["domain"]).ari > 0.85
    assert len(profiles) == 5
    for domain, planted in spots.groupby("domain", observed=True)["planted"]:
        genes = [*profiles["name"][domain].split(", "), *names["markers"].query("group == @domain")["names"]]
        assert {gene[:-1] for gene in genes} == set(planted.mode())
    (tmp_path / "tissue.html").rename(tmp_path / "report.html")
    assert [slide.all("bdi")[0].text() for slide in show(tmp_path).part("slides").all("figure")] == [*"abc"]


@pytest.mark.skipif(not (BUILD / "simulator").is_dir(), reason="the simulated GPU needs the CUDA toolkit")
@pytest.mark.skipif(not shutil.which("mpirun"), reason="MPI is not installed")
def test_a_gpu_and_ranks_agree(tmp_path):
    small = {"--like products": "--like products --nodes 3000 --edges 30000 --features 16 -k 4"}
    printed = run_commands("large", tmp_path, small, [ROOT / "tools/simulate-gpu", "--build", BUILD, "--devices", "2"])
    alone, shared = (json.loads((tmp_path / out / "summary.json").read_text()) for out in ("on-gpu", "on-ranks"))
    assert (alone["device_model"], shared["device_model"], shared["ranks"]["count"]) == (*["simulated GPU"] * 2, 2)
    assert float(printed.split("ARI")[-1].split()[0]) > 95
