"""Parquet, Arrow, AnnData, 10x Genomics and GraphML, from their own writers."""

import datetime
import decimal
import gzip
import io
import uuid

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from conftest import BUILD, cluster
from files import info, load, refusal, write

EDGES = {"source": ["a", "b", "c"], "target": ["b", "c", "d"], "weight": [1.0, 2.0, 3.5]}
WEIGHTS = {("a", "b"): 1, ("b", "c"): 2, ("c", "d"): 3.5}


@pytest.fixture
def pa():
    if not (BUILD / "libsmoothcut_arrow.so").exists():
        pytest.skip("this build has no module for Arrow")
    for part in ("parquet", "feather"):
        pytest.importorskip(f"pyarrow.{part}")
    return pytest.importorskip("pyarrow")


def save(pa, columns, path):
    table = pa.table(columns)
    if path.suffix == ".parquet":
        pa.parquet.write_table(table, path, row_group_size=2)
    elif path.suffix == ".feather":
        pa.feather.write_feather(table, path, chunksize=2)
    else:
        with pa.ipc.new_stream(path, table.schema) as stream:
            stream.write_table(table, 3)
    return path


@pytest.mark.parametrize("suffix", [".parquet", ".feather", ".stream"])
def test_tables_are_read_like_text(pa, tmp_path, suffix):
    nodes = {
        "id": pa.array(["d", "c", "b", "a"], pa.large_string()),
        "age": pa.array([30, None, 50, 41], pa.int16()),
        "city": pa.array(["x", "y", "x", "y"]).dictionary_encode(),
        "paid": [True, False, True, True],
        "price": [decimal.Decimal(text) for text in ("1.25", "-2.50", "3.00", "4.75")],
        "label": ["p", "q", None, "p"],
    }
    text = "id,age,city,paid,price,label\nd,30,x,1,1.25,p\nc,,y,0,-2.5,q\nb,50,x,1,3,\na,41,y,1,4.75,p\n"
    edges = save(pa, EDGES, tmp_path / f"e{suffix}")
    typed = load(
        tmp_path, edges, "--features", table := save(pa, nodes | {"extra": [{"a": 1}] * 4}, tmp_path / f"n{suffix}")
    )
    assert typed == load(tmp_path, edges, *write(tmp_path, features_csv=text))
    assert typed.edges == WEIGHTS
    assert "left out column 'extra'" in str(info(edges, "--features", table)["notes"])


def test_ids_of_every_type_stay_exact(pa, tmp_path):
    large = 2**63 + 1
    for ids, kind in [
        ([2**53 + 1, 2**53 + 2], pa.int64()),
        ([large, large + 1], pa.uint64()),
        ([decimal.Decimal(10**30 + 1), decimal.Decimal(7)], pa.decimal128(38, 0)),
        (["a name of over twelve bytes", "b"], pa.string_view()),
        ([uuid.UUID(int=1), uuid.UUID(int=2**127)], pa.binary(16)),
    ]:
        cells = pa.array([getattr(each, "bytes", each) for each in ids], kind)
        path = save(pa, {"from": cells[:1], "to": cells[1:]}, tmp_path / "e.feather")
        assert load(tmp_path, path).edges == {tuple(map(str, ids)): 1}
    assert "round" in refusal(
        save(pa, {"from": np.float32([2**24 + 2]), "to": np.float32([1])}, tmp_path / "e.parquet")
    )


def test_folders_of_parts_and_the_index_of_pandas(pa, tmp_path):
    (parts := tmp_path / "edges").mkdir()
    (parts / "_SUCCESS").touch()
    for row in range(3):
        save(pa, pa.table(EDGES).slice(row, 1), parts / f"part-0000{row}.snappy.parquet")
    pytest.importorskip("pandas").DataFrame({"size": [0.5, 1.5, 2.5, 4]}, list("dcba")).to_parquet(
        tmp_path / "n.parquet"
    )
    loaded = load(tmp_path, parts, "--features", tmp_path / "n.parquet")
    assert (loaded.ids, loaded.edges, loaded.names) == (list("dcba"), WEIGHTS, ["size"])


def test_broken_and_swollen_tables(pa, tmp_path):
    for name in ("e.parquet", "e.feather"):
        path = save(pa, EDGES, tmp_path / name)
        path.write_bytes(path.read_bytes()[:-30])
        assert "damaged or cut off" in refusal(path)
    zeros = pa.chunked_array([np.zeros(10**6, np.int64)] * 40)
    pa.parquet.write_table(pa.table({"from": zeros, "to": zeros}), path := tmp_path / "e.parquet", compression="zstd")
    assert "more than the limit" in refusal(path)


def test_results_as_parquet(pa, tmp_path):
    files = write(tmp_path, edges_csv="source,target\n=a,b\nb,c\nc,=a\nd,e\ne,f\nf,d\nc,d\n")
    assert "clusters.parquet" in cluster(*files, tmp_path / "out", "-k", 2, "--parquet")["files"]
    table = pa.parquet.read_table(tmp_path / "out/clusters.parquet").to_pydict()
    header, *rows = (line.split(",") for line in (tmp_path / "out/clusters.csv").read_text().splitlines())
    assert (list(table), table["node"]) == (header, ["=a", *"bcdef"])
    assert table["cluster"] == [int(row[1]) for row in rows]
    cluster(*files, tmp_path / "out", "-k", 2)
    assert not (tmp_path / "out/clusters.parquet").exists()


COUNTS = np.float32([[1, 0, 2], [0, 3, 0], [4, 0, 0], [0, 5, 6]])


@pytest.fixture
def adata():
    data = pytest.importorskip("anndata").AnnData(COUNTS)
    data.obs_names, data.var_names = list("abcd"), ["g1", "g2", "g3"]
    data.obs["kind"] = pytest.importorskip("pandas").Categorical(["10", "2", None, "10"])
    data.obsp["connectivities"] = sp.diags([[1, 2, 3.5]], [1], format="csr")
    data.obsp["distances"] = sp.diags([[9.0, 8]], [2], format="csr")
    data.obsm["X_pca"] = COUNTS[:, :2] / 2
    data.layers["twice"] = sp.csr_matrix(2 * COUNTS)
    return data


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_matrix, sp.csc_matrix])
def test_anndata(adata, tmp_path, layout):
    adata.X = layout(COUNTS)
    adata.write_h5ad(path := tmp_path / "a.h5ad", compression="gzip")
    loaded = load(tmp_path, path, "--label-column", "kind")
    assert (loaded.ids, loaded.edges, loaded.features) == (list("abcd"), WEIGHTS, COUNTS.tolist())
    assert (loaded.names, loaded.labels) == (["g1", "g2", "g3"], ["10", "2", None, "10"])
    assert load(tmp_path, *write(tmp_path, edges_gz=gzip.compress(path.read_bytes()))).features == COUNTS.tolist()


def test_other_arrays_of_anndata(adata, tmp_path):
    adata.write_h5ad(path := tmp_path / "a.h5ad")
    loaded = load(tmp_path, path, "--graph-array", "distances", "--features-array", "X_pca")
    assert (loaded.edges, loaded.features) == ({("a", "c"): 1, ("b", "d"): 1}, adata.obsm["X_pca"].tolist())
    assert load(tmp_path, path, "--features-array", "layers/twice").features == (2 * COUNTS).tolist()
    assert "obsm/X_pca" in refusal(path, "--features-array", "X_umap")
    assert load(tmp_path, *write(tmp_path, edges_csv="source,target\nd,a\n"), "--features", path).ids == list("abcd")


def test_coordinates_and_slides_of_anndata(tmp_path):
    places = np.tile(np.mgrid[:6, :6].reshape(2, -1).T, (2, 1))
    data = pytest.importorskip("anndata").AnnData(np.random.default_rng(0).random((72, 3)), obsm={"spatial": places})
    data.obs["slide"] = ["one"] * 36 + ["two"] * 36
    data.write_h5ad(path := tmp_path / "a.h5ad")
    assert "--coordinates spatial" in refusal(path)
    assert "--batch slide" in refusal(path, "--coordinates", "spatial")
    load(tmp_path, path, "--coordinates", "spatial", "--batch", "slide")
    assert np.load(tmp_path / "converted/coordinates.npy").tolist() == places.tolist()
    assert np.load(tmp_path / "converted/batches.npy").tolist() == [0] * 36 + [1] * 36


def test_what_anndata_cannot_give(adata, tmp_path):
    h5py = pytest.importorskip("h5py")
    adata.write_h5ad(path := tmp_path / "a.h5ad")
    (secret := tmp_path / "secret").write_bytes(COUNTS.tobytes())
    for cause, array in {
        "no array of numbers": {"shape": (4, 3), "external": [(secret, 0, 48)]},
        "more than the limit": {"shape": (4, 2**40), "chunks": (1, 8)},
        "lzf": {"data": np.zeros((4, 3000)), "compression": "lzf"},
    }.items():
        with h5py.File(path, "a") as file:
            del file["X"]
            file.create_dataset("X", dtype="f4", **array)
        assert cause in refusal(path)
    path.write_bytes(path.read_bytes()[:3000])
    assert "damaged or cut off" in refusal(path)


def test_tenx(tmp_path):
    edges = write(tmp_path, edges_csv="source,target\nAC-1,TT-1\n")
    barcodes, types = ["AA-1", "AC-1", "GT-1", "TT-1"], ["Gene Expression", "Antibody Capture", "Gene Expression"]
    expected = (barcodes, ["g0", "g2"], COUNTS[:, ::2].tolist())
    scipy.io.mmwrite(
        matrix := io.BytesIO(), sp.coo_matrix(COUNTS.T.astype(int)), 'metadata_json: {"format_version": 2}'
    )
    (folder := tmp_path / "tenx").mkdir()
    genes = "".join(f"ENSG{i}\tg{i}\t{kind}\n" for i, kind in enumerate(types))
    for name, text in {
        "matrix.mtx": matrix.getvalue().decode(),
        "barcodes.tsv": "\n".join(barcodes),
        "features.tsv": genes,
    }.items():
        (folder / f"GSM1_{name}.gz").write_bytes(gzip.compress(text.encode()))
    loaded = load(tmp_path, *edges, "--features", folder)
    assert (loaded.ids, loaded.names, loaded.features) == expected
    assert "give it as --features" in refusal(folder)

    rows = sp.csr_matrix(COUNTS.astype(np.int32))
    with pytest.importorskip("h5py").File(tmp_path / "tenx.h5", "w") as file:
        arrays = {"data": rows.data, "indices": rows.indices, "indptr": rows.indptr, "shape": [3, 4]}
        texts = {"barcodes": barcodes, "features/name": ["g0", "g1", "g2"], "features/feature_type": types}
        for name, values in (arrays | {name: np.array(values, "S") for name, values in texts.items()}).items():
            file[f"matrix/{name}"] = values
    loaded = load(tmp_path, *edges, "--features", tmp_path / "tenx.h5")
    assert (loaded.ids, loaded.names, loaded.features) == expected


@pytest.mark.parametrize("writer", ["networkx", "igraph"])
def test_graphml(tmp_path, writer):
    library, path = pytest.importorskip(writer), tmp_path / "g.graphml"
    nodes = {"a": (0.5, "p"), "b": (1, "q"), "c": (2.5, "p"), "d": (4, "q"), "<lone> & co": (8, "p")}
    if writer == "networkx":
        graph = library.DiGraph()
        graph.add_nodes_from((name, {"size": size, "label": label}) for name, (size, label) in nodes.items())
        graph.add_weighted_edges_from((*ends, weight) for ends, weight in WEIGHTS.items())
        library.write_graphml(graph, path)
    else:
        sizes, labels = zip(*nodes.values(), strict=True)
        graph = library.Graph(
            5,
            [(0, 1), (1, 2), (2, 3)],
            vertex_attrs={"name": list(nodes), "size": sizes, "label": labels},
            edge_attrs={"weight": EDGES["weight"]},
        )
        graph.write_graphml(str(path))
    loaded = load(tmp_path, path)
    assert (loaded.ids, loaded.edges, loaded.labels) == (list(nodes), WEIGHTS, list("pqpqp"))
    assert loaded.features == [[size] for size, _ in nodes.values()]
    assert info(path, *write(tmp_path, features_csv="id,x\na,0.5\nb,1\nc,2\nd,3\n"))["nodes"] == 5


def graphml(body, keys=""):
    return f'<?xml version="1.0"?><graphml>{keys}<graph edgedefault="undirected">{body}</graph></graphml>'


def test_graphml_defaults_and_refusals(tmp_path):
    keys = '<key id="w" for="edge" attr.name="weight" attr.type="double"><default>2</default></key>'
    body = '<edge source="a" target="b"/><node id="a"><graph><node id="b"/></graph></node>'
    assert load(tmp_path, *write(tmp_path, edges_xml=graphml(body, keys))).edges == {("a", "b"): 2}
    entities = '<!ENTITY e0 "0123456789">' + "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
    for cause, text in {
        "not valid XML": graphml(body)[:-5],
        "hyperedge": graphml("<hyperedge/>"),
        "several graphs": graphml(f"{body}</graph><graph>"),
        "not of its type": graphml('<edge source="a" target="b"><data key="w">x</data></edge>', keys),
        "amplification": f"<!DOCTYPE graphml [{entities}]><graphml>&e9;</graphml>",
    }.items():
        assert cause in refusal(*write(tmp_path, edges_graphml=text))


def test_vectors_and_dates(pa, tmp_path):
    edges, vectors = save(pa, EDGES, tmp_path / "e.parquet"), np.arange(12).reshape(4, 3) / 2
    for kind in (pa.list_(pa.float64()), pa.list_(pa.float32(), 3)):
        nodes = save(pa, {"id": list("abcd"), "v": pa.array(vectors.tolist(), kind)}, tmp_path / "n.feather")
        assert load(tmp_path, edges, "--features", nodes).features == vectors.tolist()
    days = [datetime.datetime(2020, month, 1) for month in (1, 2, 3, 9)]
    read = [
        load(
            tmp_path,
            edges,
            "--features",
            save(pa, {"id": list("abcd"), "day": pa.array(days).cast(kind)}, tmp_path / "n.feather"),
        ).features
        for kind in (pa.date32(), pa.timestamp("ns"))
    ]
    assert read[0] == read[1]
    assert np.corrcoef(np.array(read[0])[:, 0], [0, 31, 60, 244])[0, 1] > 0.9999
