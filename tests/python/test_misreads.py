"""Files that would give wrong clusters if they were taken at first sight."""

import gzip

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from files import info, load, refusal, write

PATH = {("ann", "bob"): 1, ("bob", "cy"): 1, ("cy", "dee"): 1}


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "text",
    [
        "source,target,tags\nann,bob,a;b\nbob,cy,a;c\ncy,dee,b;c\n",
        "source,target,tags\nann,bob,a;b;c;d\nbob,cy,a;c;d;e\ncy,dee,b;c;d;e\n",
        "source,target,tags;kinds\nann,bob,a;b\nbob,cy,a;c\ncy,dee,b;c\n",
        "source,target,tags\nann,bob,a;b\nbob,cy,a\ncy,dee,b;c\n",
        "source;target;tags\nann;bob;a,b,c,d\nbob;cy;a,c,d,e\ncy;dee;b,c,d,e\n",
        "source|target|tags\nann|bob|a,b\nbob|cy|a,c\ncy|dee|b,c\n",
        "source target tags\nann bob a;b\nbob cy a;c\ncy dee b;c\n",
        "ann,bob,a;b\nbob,cy,a;c\ncy,dee,b;c\n",
        "ann\tbinds\tbob\nbob\tbinds\tcy\ncy\tbinds\tdee\n",
        "subject,predicate,object\nann,likes,bob\nbob,knows,cy\ncy,pays,dee\n",
        "name1,how,name2\nann,likes,bob\nbob,knows,cy\ncy,pays,dee\n",
        "knows,ann,bob\nknows,bob,cy\nknows,cy,dee\n",
    ],
)
def test_the_ends_are_found(tmp_path, text):
    assert load(tmp_path, *write(tmp_path, edges_txt=text)).edges == PATH


def test_separators_inside_names_stay(tmp_path):
    files = write(tmp_path, edges_csv="Export, March\n\nann;bob;0,5\nbob;cy;1,5\n")
    assert load(tmp_path, *files, "--weight-column", 3).edges == {("ann", "bob"): 0.5, ("bob", "cy"): 1.5}
    files = write(tmp_path, edges_csv="Lee, Ann;Roe, Bob\nRoe, Bob;Doe, Cy\n")
    assert load(tmp_path, *files).ids == ["Lee, Ann", "Roe, Bob", "Doe, Cy"]
    files = write(tmp_path, edges_csv="sp|P1|A,sp|P2|B\nsp|P2|B,sp|P3|C\n")
    assert load(tmp_path, *files).ids == ["sp|P1|A", "sp|P2|B", "sp|P3|C"]


def test_sif(tmp_path):
    loaded = load(tmp_path, *write(tmp_path, edges_sif="a pp b c\nlone\nc pd d\n"))
    assert (loaded.ids, set(loaded.edges)) == (["a", "b", "c", "lone", "d"], {("a", "b"), ("a", "c"), ("c", "d")})
    assert load(tmp_path, *write(tmp_path, edges_sif="a 1\tbinds to\tb 2\n")).edges == {("a 1", "b 2"): 1}


@pytest.mark.parametrize("size", [3, 6, 30, 250])
@pytest.mark.parametrize("form", ["pandas", "corner", "r", "above", "beside", "bare", "shuffled", "blanks", "numbered"])
def test_a_matrix_in_text(tmp_path, size, form):
    matrix = np.random.default_rng(size).integers(0, 3, (size, size)) * (1 - np.eye(size, dtype=int))
    matrix[:, -1] = np.arange(size)[::-1]
    ids = [str(i) if form in ("bare", "numbered") else f"n{i}" for i in range(size)]
    columns = np.roll(np.arange(size), 1) if form == "shuffled" else np.arange(size)
    rows = [[value or ("" if form == "blanks" else 0) for value in row] for row in matrix[:, columns].tolist()]
    if form not in ("above", "bare"):
        rows = [[name, *row] for name, row in zip(ids, rows, strict=True)]
    if form not in ("beside", "bare"):
        rows.insert(0, {"corner": ["gene"], "r": [], "above": []}.get(form, [""]) + [ids[j] for j in columns])
    loaded = load(tmp_path, *write(tmp_path, edges_csv=lines(rows)))
    assert loaded.ids == ids
    assert loaded.edges == {(ids[i], ids[j]): matrix[i, j] for i, j in zip(*matrix.nonzero(), strict=True)}


def test_a_matrix_of_two_kinds(tmp_path):
    files = write(tmp_path, edges_csv=",tea,jam,rum\nann,1,0,2\nbob,0,1,0\n")
    assert "--bipartite yes" in refusal(*files)
    assert load(tmp_path, *files, "--bipartite", "yes").edges == {
        ("ann", "tea"): 1,
        ("ann", "rum"): 2,
        ("bob", "jam"): 1,
    }


PAIRS = "\n1,1\n1,2\n2,3\n"


@pytest.mark.parametrize(
    "header",
    [
        "user_id,item_id",
        "userId,movieId",
        "Customer ID,Product ID",
        "author,paper",
        "follower_id,page_id",
        "userid,tagids",
    ],
)
def test_two_kinds_that_share_numbers(tmp_path, header):
    one, two = header.split(",")
    loaded = load(tmp_path, *write(tmp_path, edges_csv=header + PAIRS))
    assert loaded.ids == [f"{one}:1", f"{one}:2", f"{two}:1", f"{two}:2", f"{two}:3"]
    assert set(loaded.edges) == {(f"{one}:1", f"{two}:1"), (f"{one}:1", f"{two}:2"), (f"{one}:2", f"{two}:3")}
    assert info(tmp_path / "edges.csv", "--bipartite", "no")["nodes"] == 3


@pytest.mark.parametrize(
    "header",
    [
        "follower_id,followee_id",
        "user_id,friend_id",
        "mentor,mentee",
        "paper_id,cited_paper_id",
        "id_1,id_2",
        "from_user,to_user",
        "FromNodeId,ToNodeId",
    ],
)
def test_one_kind(tmp_path, header):
    assert load(tmp_path, *write(tmp_path, edges_csv=header + PAIRS)).ids == ["1", "2", "3"]


def test_kinds_that_are_left_open(tmp_path):
    files = write(tmp_path, edges_csv="hive,flower" + PAIRS)
    assert "--bipartite yes" in refusal(*files)
    assert info(*files, "--bipartite", "yes")["nodes"] == 5
    # Columns that were numbered apart would agree in some rows.
    ring = [(i, (i + step) % 40) for i in range(40) for step in range(1, 11)]
    assert info(*write(tmp_path, edges_csv="hive,flower\n" + lines(ring)))["nodes"] == 40
    assert load(tmp_path, *write(tmp_path, edges_csv="user_id,item_id\n1,7\n2,7\n")).ids == ["1", "2", "7"]
    assert info(*write(tmp_path, edges_txt="% bip unweighted\n% 3 2 3" + PAIRS.replace(",", " ")))["nodes"] == 5


def test_other_files_know_the_kinds(tmp_path):
    edges = "user_id,item_id" + PAIRS
    loaded = load(
        tmp_path,
        *write(
            tmp_path,
            edges_csv=edges,
            features_csv="item_id,price\n3,9.5\n1,2.5\n2,4.5\n",
            labels_csv="id,label\nuser_id:1,a\nitem_id:1,b\n",
        ),
    )
    assert loaded.ids == ["item_id:3", "item_id:1", "item_id:2", "user_id:1", "user_id:2"]
    assert loaded.labels == [None, "b", None, "a", None]
    assert "may be of either" in refusal(*write(tmp_path, edges_csv=edges, features_csv="id,price\n3,9.5\n1,2.5\n"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source,target\n1.23457E+17,1.23458E+17\n", "rounded"),
        ("source,target\n1.23457E+11,5\n", "rounded"),
        ("source;target\n1,23457E+17;5\n", "rounded"),
        ("source,target\n1.23457e+06,999999\n", "rounded"),
        ("source,target\n2.31E+19,Actb\n", "rounded"),
        ("source,target\n1.2345678901234568e+18,5.0\n", "rounded"),
        ("source,target\n1234567890123450000,2234567890123410000\n3234567890123470000,7\n", "rounded"),
        (",a,b,c\na,0,1,x\nb,1,0,1\nc,0,1,0\n", "line 2 has 'x' in column 'c'"),
        (",a,b,c,note\na,0,1,1,p\nb,1,0,1,q\nc,0,1,0,r\n", "looks like a matrix"),
        ("a,b,c,name\n0,1,1,a\n1,0,1,b\n0,1,0,c\n", "looks like a matrix"),
        ("ann,work;gym\nbob,work;pub\n", "--separator"),
        ("aspirin,treats,pain\nstatin,treats,plaque\nopium,treats,cough\nrest,treats,flu\n", "--target-column"),
        ("first_id,how_id,last_id\naspirin,treats,pain\nstatin,treats,plaque\n", "--target-column"),
        ("a b {'weight': 1, 'day': 2}\nb c {'weight': 3, 'day': 4}\n", "NetworkX"),
    ],
)
def test_what_is_refused(tmp_path, text, cause):
    assert cause in refusal(*write(tmp_path, edges_csv=text))


def test_ids_that_only_look_rounded(tmp_path):
    for pair, ids in {"99999,1e+05": ["99999", "100000"], "1.1e+07,11000001": ["11000000", "11000001"]}.items():
        assert load(tmp_path, *write(tmp_path, edges_csv=f"source,target\n{pair}\n")).ids == ids
    assert "rounded" in refusal(
        *write(tmp_path, edges_csv="source,target\n1,2\n", features_csv="id,x\n1,0.5\n2,1\n1.2E+14,2\n")
    )
    assert info(*write(tmp_path, edges_csv="source,target\n1.23457E+17,5\n"), "--allow-unmatched")["nodes"] == 2


def entries(matrix):
    matrix = sp.coo_matrix(matrix)
    return {(str(i), str(j)): float(value) for i, j, value in zip(matrix.row, matrix.col, matrix.data, strict=True)}


@pytest.fixture(scope="module")
def matrix():
    return (sp.random(40, 40, 0.2, "csr", random_state=0) * 9).ceil()


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_matlab_version_4(tmp_path, matrix, layout):
    x = np.arange(80, dtype=np.int16).reshape(40, 2)
    scipy.io.savemat(tmp_path / "g.mat", {"note": "text", "W": matrix.asformat(layout), "fea": x}, format="4")
    loaded = load(tmp_path, tmp_path / "g.mat")
    assert (loaded.edges, loaded.features) == (entries(matrix), x.tolist())


def test_matlab_version_7_3(tmp_path, matrix):
    pytest.importorskip("hdf5storage").savemat(
        str(tmp_path / "g.mat"), {"W": matrix.toarray(), "gnd": np.arange(40) % 3}
    )
    loaded = load(tmp_path, tmp_path / "g.mat")
    assert (loaded.edges, loaded.labels[:4]) == (entries(matrix), ["0", "1", "2", "0"])
    columns = matrix.tocsc()
    with pytest.importorskip("h5py").File(tmp_path / "g.mat", "a") as file:
        file["S/data"], file["S/ir"], file["S/jc"] = columns.data, np.uint64(columns.indices), np.uint64(columns.indptr)
        file["S"].attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=np.uint64(40))
    assert load(tmp_path, tmp_path / "g.mat", "--graph-array", "S").edges == entries(matrix)


def test_names_that_differ_only_in_case(tmp_path, matrix):
    arrays = {"a": sp.eye(40, k=1, format="csr"), "A": matrix}
    scipy.io.savemat(tmp_path / "g.mat", arrays)
    np.savez(tmp_path / "g.npz", **{name: array.toarray() for name, array in arrays.items()})
    for path in (tmp_path / "g.mat", tmp_path / "g.npz"):
        assert "--graph-array" in refusal(path)
        for name, array in arrays.items():
            assert load(tmp_path, path, "--graph-array", name).edges == entries(array)


def test_weights_in_arrays(tmp_path, matrix):
    coo, path = matrix.tocoo(), tmp_path / "g.npz"
    np.savez(path, edge_index=[coo.row, coo.col], weight=coo.data)
    assert load(tmp_path, path).edges == entries(matrix)
    np.savez(path, edge_index=[coo.row, coo.col], edge_attr=coo.data[:, None], x=np.ones((40, 1)))
    assert "left out edge_attr" in str(info(path)["notes"])
    assert load(tmp_path, path, "--weight-column", "edge_attr").edges == entries(matrix)


def test_open_graph_benchmark(tmp_path, matrix):
    coo, raw = matrix.tocoo(), tmp_path / "raw"
    raw.mkdir()
    files = {"num-node-list": [[40]], "edge": zip(coo.row, coo.col, strict=True), "edge_weight": coo.data[:, None]}
    for name, rows in files.items():
        (raw / f"{name}.csv.gz").write_bytes(gzip.compress(lines(rows).encode()))
    assert load(tmp_path, tmp_path).edges == entries(matrix)
    (raw / "edge_weight.csv.gz").rename(raw / "edge-feat.csv.gz")
    assert "left out edge-feat" in str(info(tmp_path)["notes"])

    np.savez(
        raw / "data.npz",
        edge_index=[coo.row, coo.col],
        num_nodes_list=[41],
        num_edges_list=[coo.nnz],
        node_feat=np.ones((41, 2)),
    )
    np.savez(raw / "node-label.npz", node_label=np.float32([3, np.nan] * 20 + [1])[:, None])
    assert load(tmp_path, tmp_path).labels == ["3", None] * 20 + ["1"]


def test_matrix_market_comments_and_banners(tmp_path):
    text = '%%MatrixMarket matrix coordinate unsigned-integer general\n%json: {"a": "b c", "d": 2}\n2 2 1\n1 2 7\n'
    assert load(tmp_path, *write(tmp_path, edges_mtx=text)).edges == {("0", "1"): 7}


@pytest.mark.parametrize(
    "option",
    [
        "--separator tab",
        "--graph-header none",
        "--labels-header 1",
        "--id-column id",
        "--feature-format table",
        "--bipartite yes",
        "--allow-unmatched",
    ],
)
def test_an_idle_option_says_so(graph, option):
    assert f"{option.split()[0]} does nothing" in str(info(graph, *option.split())["notes"])


def test_only_idle_options_say_so(tmp_path):
    files = write(tmp_path, edges_csv="source,target\n1,2\n", features_csv="id,x\n1,0.5\n2,1\n")
    used = "--separator comma --decimal point --graph-header 1 --features-header 1 --id-column id --bipartite no"
    notes = info(*files, *used.split(), "--graph-array", "A", "--index-base", 1)["notes"]
    assert [note.split()[0] for note in notes] == ["--index-base", "--graph-array"]
