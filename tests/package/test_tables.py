import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest
import scipy.sparse
import smoothcut
import torch
from conftest import assert_same, model

from tests.python.conftest import cluster

NAMES = np.array([f'user "{node}", é' for node in range(200)], dtype=object)


@pytest.fixture
def edges(small):
    return pd.DataFrame({"source": NAMES[small.edges[0]], "target": NAMES[small.edges[1]]})


@pytest.fixture
def nodes(small):
    return pd.DataFrame(small.X).add_prefix("f").assign(who=NAMES)


def assert_as_files(folder, nodes, edges, *options, **arguments):
    nodes.to_csv(folder / "nodes.csv", index=False)
    edges.to_csv(folder / "edges.csv", index=False)
    settings = ("-k", 3, "--method", "agc", "--order", 2, "--restarts", 2, "--embedding")
    summary = cluster(folder / "edges.csv", folder / "out", "--features", folder / "nodes.csv", *settings, *options)
    before = nodes.copy(), edges.copy()
    fitted = model().fit(nodes, adjacency=edges, **arguments)
    written = pd.read_csv(folder / "out/clusters.csv")
    assert fitted.to_frame().index.tolist() == written["node"].tolist()
    np.testing.assert_array_equal(fitted.labels_, written["cluster"])
    np.testing.assert_array_equal(fitted.embedding_, np.load(folder / "out/embedding.npy"))
    assert fitted.summary_["input"] == summary["input"]
    assert fitted.summary_.get("metrics") == summary.get("metrics")
    assert nodes.equals(before[0])
    assert edges.equals(before[1])
    return fitted


def test_joins_by_id_whatever_holds_it(small, nodes, edges, plain):
    indexed = nodes.set_index("who")
    for X, arguments in (
        (nodes, {}),
        (nodes, {"node_ids": "who"}),
        (indexed, {}),
        (indexed, {"node_ids": "who"}),
        (indexed.rename_axis(None), {}),
        (nodes.set_axis(range(400, 0, -2)), {}),
        (nodes.drop(columns="who"), {"node_ids": NAMES}),
        (nodes.assign(extra=1.5), {"node_ids": "who", "features": list(indexed)}),
        (pd.DataFrame({"who": NAMES, "vector": list(small.X)}), {}),
        (small.X, {"node_ids": NAMES}),
    ):
        fitted = model().fit(X, small.y, adjacency=edges, **arguments)
        assert_same(fitted, plain)
        assert fitted.to_frame().index.tolist() == NAMES.tolist()
        assert fitted.summary_["metrics"] == smoothcut.metrics(small.y, plain.labels_)._asdict()


def test_an_untidy_table_gives_what_its_file_gives(small, nodes, edges, tmp_path):
    random = np.random.default_rng(0)
    nodes = nodes.assign(
        town=random.choice(["Oslo", "Rome", None], 200),
        age=pd.array(random.choice([20, 35, None], 200), dtype="Int64"),
        active=random.random(200) < 0.5,
        zone=random.choice([10, 20, 30], 200),
        comment=[f"text {row}" for row in range(200)],
        label=small.y,
    )
    nodes.loc[::7, "f0"] = np.nan
    edges = edges.assign(weight=small.weights, time=range(len(edges)))
    nodes.sample(190, random_state=0).to_parquet(tmp_path / "nodes.parquet", index=False)
    nodes = pd.read_parquet(tmp_path / "nodes.parquet").astype({"zone": "category", "label": "category"})
    with pytest.warns(smoothcut.SmoothcutWarning, match="typical value"):
        fitted = assert_as_files(tmp_path, nodes, edges, "--categorical", "zone")
    assert fitted.summary_["input"]["nodes_without_features"] == 10
    assert fitted.summary_["labelled_nodes"] == 190
    assert not any("--" in note for note in fitted.summary_["notes"])


def test_takes_the_triplets_of_musae(shared, tmp_path):
    features, edges = (next(shared.glob(f"formats/musae/triplets/*{name}*")) for name in ("features", "edges"))
    assert_as_files(tmp_path, pd.read_csv(features), pd.read_csv(edges))


def test_takes_weights_only_where_they_are_named(small, nodes, edges, plain, weighted):
    def fit(edges, **arguments):
        return model().fit(nodes, adjacency=edges, **arguments)

    assert_same(fit(edges.assign(weight=small.weights)), weighted)
    assert_same(fit(edges.assign(weight=small.weights), edge_weight=False), plain)
    assert_same(fit(edges, edge_weight=small.weights), weighted)
    with pytest.warns(smoothcut.SmoothcutWarning, match="edge_weight names a weight"):
        assert_same(fit(edges.assign(amount=small.weights)), plain)
    odd = edges.set_axis(["payer", "payee"], axis=1).assign(amount=small.weights).iloc[:, ::-1]
    assert_same(fit(odd, source_column="payer", target_column="payee", edge_weight="amount"), weighted)


def test_ids_are_row_numbers_for_features_without_ids(small, plain):
    edges = pd.DataFrame(small.edges.T)
    assert_same(model().fit(small.X, adjacency=edges), plain)
    assert_same(model().fit(pd.DataFrame(small.X), adjacency=edges.astype(float)), plain)
    from_one = model().fit(small.X, adjacency=edges + 1)
    assert_same(from_one, plain)
    assert from_one.node_ids_.tolist() == list(range(1, 201))
    assert model().fit(small.X, adjacency=edges.astype(str)).node_ids_.tolist() == list(map(str, range(200)))
    inner = edges[(edges > 0).all(axis=1)]
    with pytest.raises(ValueError, match="say which with index_base"):
        model().fit(small.X, adjacency=inner)
    assert model().fit(small.X, adjacency=inner, index_base=0).node_ids_ is None


@pytest.mark.parametrize("convert", [np.asarray, scipy.sparse.csr_matrix, torch.from_numpy])
def test_nodes_that_only_edges_name_come_last(small, convert):
    ids = np.arange(200) + 2**60
    edges = pd.DataFrame(ids[small.edges.T], columns=["u", "v"])
    fitted = model().fit(convert(small.X[:195]), small.y[:195], adjacency=edges, node_ids=ids[:195])
    assert fitted.node_ids_.tolist() == ids.tolist()
    assert fitted.summary_["labelled_nodes"] == 195
    assert_same(fitted, model().fit(pd.DataFrame(small.X[:195]), adjacency=edges, node_ids=ids[:195]))


def test_rows_of_a_table_follow_a_matrix(small, nodes, plain):
    fitted = model().fit(nodes.set_index("who"), adjacency=small.A)
    assert_same(fitted, plain)
    assert fitted.node_ids_.tolist() == NAMES.tolist()
    assert_same(model().fit(pd.DataFrame(small.X), adjacency=small.edges), plain)
    shuffled = pd.DataFrame(small.X, index=np.random.default_rng(0).permutation(200))
    with pytest.raises(ValueError, match="node_ids=False"):
        model().fit(shuffled, adjacency=small.A)
    assert_same(model().fit(shuffled, adjacency=small.A, node_ids=False), plain)


def test_a_row_of_missing_cells_keeps_its_place(small):
    X = small.X[:, :3].copy()
    X[5], X[6, 1] = np.nan, np.nan
    filled = np.where(np.isnan(X), np.nanquantile(X, 0.5, axis=0, method="lower"), X)
    filled[5] = 0
    kept = model(prepare="none")
    assert_same(kept.fit(pd.DataFrame(X), adjacency=small.A), model(prepare="none").fit(filled, adjacency=small.A))


def test_edges_alone_take_labels_by_id(small, edges):
    fitted = smoothcut.Smoothcut(3).fit(y=dict(zip(NAMES, small.y, strict=True)), adjacency=edges)
    found = fitted.to_frame()["cluster"][NAMES]
    assert fitted.summary_["metrics"]["ari"] == pytest.approx(smoothcut.metrics(small.y, found).ari)
    with pytest.raises(ValueError, match="dict"):
        smoothcut.Smoothcut(3).fit(y=small.y, adjacency=edges)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda n, e: {"X": n.assign(twin=n["who"][::-1].to_numpy())}, "say which holds them with node_ids"),
        (lambda n, e: {"X": n.assign(who=n["who"].str.upper()), "node_ids": "who"}, "allow_unmatched=True"),
        (lambda n, e: {"X": pd.concat([n, n[3:4].assign(f0=9.5)], ignore_index=True)}, "rows 3 and 200"),
        (lambda n, e: {"X": n.assign(f1=np.inf)}, "row 0"),
        (lambda n, e: {"X": n.assign(tags=[[0.5] * row for row in range(200)])}, "one length"),
        (lambda n, e: {"features": ["absent"]}, "X has only"),
        (lambda n, e: {"node_ids": "absent"}, "node_ids is 'absent'"),
        (lambda n, e: {"node_ids": NAMES[1:]}, "199 ids"),
        (lambda n, e: {"node_ids": ["one"] * 200}, "the same id"),
        (lambda n, e: {"index_base": "one"}, "index_base is 'one'"),
        (lambda n, e: {"X": np.ones((200, 2)), "ignore": ["f0"]}, "ignore needs X to be a table"),
        (lambda n, e: {"adjacency": e.assign(source=e["source"].mask(e.index == 4))}, "row 4 has no id"),
        (lambda n, e: {"adjacency": e.assign(weight=-1)}, "edge_weight=False"),
        (lambda n, e: {"adjacency": e.assign(third=2).set_axis(range(3), axis=1)}, "edge_weight=2 or False"),
        (lambda n, e: {"adjacency": pd.DataFrame(np.eye(200))}, "looks like a matrix"),
    ],
)
def test_refuses_to_guess(nodes, edges, change, message):
    with pytest.raises(ValueError, match=message):
        model().fit(**{"X": nodes, "adjacency": edges, **change(nodes, edges)})


def test_refuses_an_unknown_argument(small):
    with pytest.raises(TypeError, match="no argument edge_index; it has adjacency"):
        model().fit(small.X, edge_index=small.edges)


@pytest.mark.parametrize("ids", ["names", "fractions"])
def test_a_long_table_of_numbers_is_read_as_its_file_is(tmp_path, ids):
    X, ends, classes = smoothcut.generate(700, features=6, n_clusters=3, noise=0.4)
    names = np.arange(700) + 0.5 if ids == "fractions" else np.array([f"n{node}" for node in range(700)])
    nodes = pd.DataFrame(X).add_prefix("f").assign(label=classes + 0.5, size=classes / 4, noise=X[:, 0], who=names)
    nodes.loc[[5, 400, 699], "f2"] = np.nan
    edges = pd.DataFrame({"source": names[ends[0]], "target": names[ends[1]]})
    options = ("--categorical", "size", "--ignore", "noise")
    fitted = assert_as_files(tmp_path, nodes, edges, *options, categorical=["size"], ignore=["noise"])
    assert (fitted.summary_["features"], fitted.summary_["labelled_nodes"]) == (9, 700)

    nodes.loc[650, "f3"] = np.inf
    with pytest.raises(ValueError, match=r"row 650 .* infinite"):
        model().fit(nodes, adjacency=edges)


def as_stream(frame):
    return pyarrow.table(frame).to_reader(max_chunksize=64)


@pytest.mark.parametrize("convert", [polars.from_pandas, pyarrow.table, as_stream])
def test_any_arrow_table_is_read_as_pandas_is(small, nodes, edges, convert):
    random = np.random.default_rng(0)
    nodes = nodes.assign(
        town=random.choice(["Oslo", "Rome", None], 200),
        zone=pd.Categorical(random.choice(["1", "2", "10"], 200)),
        age=pd.array(random.choice([20, 35, 50, None], 200), dtype="Int64"),
        active=random.random(200) < 0.5,
        joined=pd.Timestamp("2020", tz="UTC") + pd.to_timedelta(random.integers(900, size=200), "D"),
        vector=list(small.X[:, :3]),
        label=small.y,
    )
    nodes = nodes.sample(frac=1, random_state=0).reset_index(drop=True)
    edges = edges.assign(weight=small.weights)
    expected = model().fit(nodes, adjacency=edges)
    fitted = model().fit(convert(nodes), adjacency=convert(edges))
    assert_same(fitted, expected)
    assert fitted.node_ids_.tolist() == nodes["who"].tolist()
    assert fitted.summary_["metrics"] == expected.summary_["metrics"]
    assert fitted.summary_["features"] == 12 + 2 + 3 + 1 + 1 + 1 + 3


def test_a_series_of_classes_is_joined_by_its_index(small, nodes, edges, plain):
    expected = smoothcut.metrics(small.y, plain.labels_).ari
    order = np.random.default_rng(0).permutation(200)
    by_name = pd.Series(small.y, NAMES).iloc[order]
    numbered = pd.DataFrame(small.X).rename_axis("id").iloc[order]
    for X, y, graph in (
        (nodes, by_name, edges),
        (nodes.set_index("who"), by_name, edges),
        (nodes.iloc[order], pd.Series(small.y), edges),
        (nodes.iloc[order], pd.Series(small.y).iloc[order], edges),
        (numbered, pd.Series(small.y).rename_axis("id"), pd.DataFrame(small.edges.T)),
        (numbered.reset_index(), pd.Series(small.y).rename_axis("id"), pd.DataFrame(small.edges.T)),
        (small.X, pd.Series(small.y), small.A),
    ):
        assert model().fit(X, y, adjacency=graph).summary_["metrics"]["ari"] == pytest.approx(expected, abs=0.03)
    assert model().fit(nodes, by_name[:50], adjacency=edges).summary_["labelled_nodes"] == 50
    with pytest.raises(ValueError, match="sort_index"):
        model().fit(small.X, pd.Series(small.y).iloc[order], adjacency=small.A)
    with pytest.raises(ValueError, match="does not hold the nodes' ids"):
        model().fit(nodes, by_name.rename(str.upper), adjacency=edges)


def test_float64_ids_keep_their_digits(small, nodes, plain):
    ids = 1e9 + np.arange(200) / 8
    fitted = model().fit(nodes.assign(who=ids), adjacency=pd.DataFrame(ids[small.edges.T], columns=["u", "v"]))
    assert_same(fitted, plain)
    assert fitted.node_ids_.tolist() == ids.tolist()


def test_kinds_can_be_stated(small):
    def fit(X, **arguments):
        return model(prepare="full").fit(X, adjacency=small.A, **arguments)

    shared_scale = fit(small.X, kinds="vector")
    assert not np.array_equal(shared_scale.embedding_, fit(small.X).embedding_)
    assert_same(fit(pd.DataFrame(small.X).add_prefix("f"), kinds={"f*": "vector"}), shared_scale)
    with pytest.raises(ValueError, match="kinds names '12'"):
        model().fit(small.X, adjacency=small.A, kinds={12: "count"})


def test_unlabelled_means_what_it_means_in_a_file(small):
    y = np.array(["a", "b", "NA", "", "-1", None, "null", "a"] * 25, dtype=object)
    assert model().fit(small.X, y, adjacency=small.A).summary_["labelled_nodes"] == 75
