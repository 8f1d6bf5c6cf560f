"""Real files, as their authors published them."""

import tarfile

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from files import info, load, refusal


@pytest.fixture(scope="module")
def formats(shared):
    if not (shared / "formats").is_dir():
        pytest.skip(f"{shared} has no formats")
    return shared / "formats"


def counts(*arguments):
    found = info(*arguments)
    return tuple(found[key] for key in ("nodes", "edges", "features", "classes"))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("linqs/texas.cites --features linqs/texas.content", (187, 280, 1703, 5)),
        ("linqs", (187, 280, 1703, 5)),
        ("musae/musae_PTBR_edges.csv --features musae/musae_PTBR_features.json", (1912, 31299, 3169, 0)),
        (
            "musae/triplets/edges.csv.gz --features musae/triplets/features.csv.gz"
            " --labels musae/triplets/target.csv.gz",
            (7126, 35324, 3170, 2),
        ),
        (
            "text_triple/acm_PAP.edge.gz --features text_triple/acm.feature.gz --labels text_triple/acm.label.gz",
            (3025, 13128, 1870, 3),
        ),
        ("npz/gnn_benchmark_cora.npz", (2708, 5278, 1433, 7)),
        ("npz/chameleon_filtered.npz", (890, 8854, 2325, 5)),
        ("npz/dblp_npy.zip", (4057, 3528, 334, 4)),
        ("mat/cora.mat", (2708, 5278, 1433, 7)),
        ("mat/BlogCatalog.mat", (5196, 171743, 8189, 6)),
        ("mat/cora.mat --features mat/cora_attributes.mat", (2708, 5278, 1433, 7)),
    ],
)
def test_counts(formats, files, expected):
    assert counts(*(word if word.startswith("--") else formats / word for word in files.split())) == expected


@pytest.mark.parametrize(("name", "expected"), [("cora", (2708, 5278, 1433, 7)), ("citeseer", (3327, 4552, 3703, 6))])
def test_linqs_archives(formats, tmp_path, name, expected):
    archive = formats / f"linqs/{name}.tgz"
    assert counts(archive) == expected
    with tarfile.open(archive) as members:
        for extension in ("cites", "content"):
            (tmp_path / f"{name}.{extension}").write_bytes(members.extractfile(f"{name}/{name}.{extension}").read())
    assert counts(tmp_path) == expected
    assert info(tmp_path)["input"].get("nodes_without_features", 0) == (15 if name == "citeseer" else 0)


def test_the_id_column_is_the_one_that_matches(formats):
    edges, table = formats / "musae/musae_PTBR_edges.csv", formats / "musae/musae_PTBR_target.csv"
    assert "--label-column" in refusal(edges, "--labels", table)
    found = info(edges, "--features", table, "--labels", table, "--label-column", "mature")
    assert {part["name"]: part["role"] for part in found["files"][-1]["parts"]} == {
        "id": "left out: another id",
        "days": "number",
        "mature": "left out: a label",
        "views": "count",
        "partner": "flag",
        "new_id": "id",
    }
    assert (found["nodes"], found["classes"], found["first_ids"][0]) == (1912, 2, "1706")


def test_names_in_an_archive(formats, tmp_path):
    path = formats / "npz/gnn_benchmark_cora.npz"
    arrays, loaded = np.load(path), load(tmp_path, path)
    assert loaded.ids == arrays["node_names"].tolist()
    assert loaded.labels == arrays["class_names"][arrays["labels"]].tolist()


def test_what_is_no_single_graph(formats):
    assert "1513 separate graphs" in refusal(formats / "ogb_raw")
    assert "2708 x 1433, and must be square" in refusal(formats / "mat/cora_attributes.mat")


def test_anndata_and_graphml(formats):
    cells = formats / "python_only/10x_pbmc68k_reduced.h5ad"
    assert counts(cells, "--label-column", "bulk_labels") == (700, 4996, 765, 10)
    assert counts(formats / "python_only/quakers-network.graphml") == (96, 162, 0, 0)


def test_matrix_market(formats, tmp_path):
    paths = sorted((formats / "matrix_market").rglob("*.mtx"))
    assert len(paths) > 20
    for path in paths:
        lines = [line.strip() for line in path.read_text().splitlines() if line.strip()]
        if "complex" in lines[0]:
            assert "complex numbers" in refusal(path)
            continue
        (tmp_path / "strict.mtx").write_text("%%" + "\n".join(lines).lstrip("%") + "\n")
        expected = sp.csr_matrix(scipy.io.mmread(tmp_path / "strict.mtx")).toarray().astype(np.float32)
        np.save(tmp_path / "empty.npy", np.zeros(expected.shape))
        assert load(tmp_path, tmp_path / "empty.npy", "--features", path).features == expected.tolist(), path
        if expected.min() < 0:
            assert "negative weight" in refusal(path)
        else:
            assert info(path)["edges"] == np.count_nonzero(np.triu(expected + expected.T, 1)), path
