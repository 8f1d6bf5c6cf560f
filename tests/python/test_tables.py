"""What text files mean, and where they leave it open."""

import numpy as np
import pytest
from files import info, load, refusal, write

TRIANGLE = "source,target\nann,bob\nbob,cy\ncy,ann\n"
PATH = "0 1\n1 2\n"


def read(folder, *options, **texts):
    return load(folder, *write(folder, **texts), *options)


@pytest.mark.parametrize(
    ("text", "options", "edges"),
    [
        ("007 7\n7 0.5x\n", "", {("007", "7"): 1, ("7", "0.5x"): 1}),
        ("10 4000000000\n", "", {("10", "4000000000"): 1}),
        ("1.0,2.0\n2.0,3.0\n", "", {("1", "2"): 1, ("2", "3"): 1}),
        ("99999,1e+05\n100000,1\n", "", {("99999", "100000"): 1, ("100000", "1"): 1}),
        ("1.1,1.10\n1.0,1.1\n", "", {("1.1", "1.10"): 1, ("1.0", "1.1"): 1}),
        ("NA,null\nnull,nan\n", "", {("NA", "null"): 1, ("null", "nan"): 1}),
        ('from,to\n"a,""b""","c\nd"\n', "", {('a,"b"', "c\nd"): 1}),
        ("#cats #dogs\n#dogs #mice\n", "", {("#cats", "#dogs"): 1, ("#dogs", "#mice"): 1}),
        ("1 2\n#2 3\n3 4 # checked\n", "", {("1", "2"): 1, ("3", "4"): 1}),
        ("from to\na b\n#c a\n", "--comments no", {("a", "b"): 1, ("#c", "a"): 1}),
        ("n1,n2\nn3,n4\n", "", {("n1", "n2"): 1, ("n3", "n4"): 1}),
        ("gene1,gene2\nTP53,MDM2\n", "", {("TP53", "MDM2"): 1}),
        ("0,1\nann,bob\n", "", {("ann", "bob"): 1}),
        ("u v\nv w\n", "", {("u", "v"): 1, ("v", "w"): 1}),
        ("from_user,to_user\nann,bob\n", "", {("ann", "bob"): 1}),
        ("time,from,to\n5,ann,bob\n", "", {("ann", "bob"): 1}),
        ("who,whom\n1,2\n", "", {("1", "2"): 1}),
        ("who,whom\nann,bob\n", "--graph-header 1", {("ann", "bob"): 1}),
        ("1\t2\n2 3\n3  \t4\n", "", {("1", "2"): 1, ("2", "3"): 1, ("3", "4"): 1}),
        ("Weight,Id,Target,Source\n2.5,0,a,b\n", "", {("b", "a"): 2.5}),
        ("# u v weight\n1 2 3\n", "", {("1", "2"): 3}),
        ("a,b,time\n1,2,1700000000\n", "", {("1", "2"): 1}),
        ("1 2 5\n1 2 2\n", "--weight-column 3", {("1", "2"): 7}),
        ("1 2 5\n", "--weight-column none", {("1", "2"): 1}),
        ("0 1 {}\n", "", {("0", "1"): 1}),
        ("from,to,weight\na,b,4\nb,c,\n", "", {("a", "b"): 4, ("b", "c"): 4}),
        ("p,q,r\n1,2,3\n", "--source-column r --target-column 2", {("3", "2"): 1}),
        ("from;to;weight\na;b;1,250\n", "--decimal comma", {("a", "b"): 1.25}),
    ],
)
def test_edges(tmp_path, text, options, edges):
    assert read(tmp_path, *options.split(), edges_txt=text).edges == edges


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        ("", ["empty"]),
        ("source,target\n", ["a header and no rows"]),
        ("1 2 5\n2 3 6\n", ["line 1", "--weight-column 3"]),
        ("# some edge list\n1 2 5\n", ["line 2", "--weight-column 3"]),
        ("from,to\n1,2\nfrom,to\n2,3\n", ["line 3", "repeated header"]),
        ("who,whom,start,end\n1,2,1990,1995\n", ["--source-column"]),
        ("0 1 {'weight': 2}\n", ["NetworkX"]),
        ("who,whom\nann,bob\n", ["line 1", "--graph-header"]),
        ("from to\na b\n#c a\n", ["line 3", "--comments"]),
        ("1,2\r\n2,3\r\n4\r\n5,6\r\n", ["line 3 has 1 cell"]),
        ("1 2 3\n2 3\n3 4\n", ["line 1 has 3 cells"]),
        ("1,2\n2,\n3,4\n", ["line 2 has no id"]),
        ("1.0,2.0\n2.0,nan\n", ["line 2", "'nan' in place of"]),
        ("1,2\n#REF!,3\n", ["line 2", "'#REF!' in place of"]),
        ("from,to,weight\na,b,1\nb,c,-2\n", ["line 3", "negative weight"]),
        ("from,to,weight\na,b,inf\n", ["line 2", "infinite"]),
        ("from;to;weight\na;b;1,250\n", ["line 2", "--decimal comma"]),
        ('from,to\na,b\n"c,d\ne,f\n', ["line 3", "never closed"]),
        ("from,to\n1,2\nTotal,3\n", ["line 3", "totals"]),
        ("from,to\nKöln,Bonn\n".encode("latin-1"), ["not UTF-8"]),
        ("from,to\na,b\n".encode("utf-16-le"), ["UTF-8"]),
        ("0 1 0 0 0 0 0 0 0 0\n" * 12, ["10 columns", "--source-column"]),
        ("%%MatrixMarket matrix coordinate pattern general\n2000000000 2000000000 1\n1 2\n", ["claims"]),
        ("%%MatrixMarket matrix array real general\n90000 90000\n1\n", ["cut off"]),
        ("%%MatrixMarket matrix coordinate pattern general\n2 2 1\n0 1\n", ["line 3", "from 1 to 2"]),
    ],
)
def test_edges_refused(tmp_path, text, causes):
    message = refusal(*write(tmp_path, edges_txt=text))
    assert all(cause in message for cause in ["edges.txt", *causes]), message


def test_ids_that_look_alike_get_a_note(tmp_path):
    found = info(*write(tmp_path, edges_csv=TRIANGLE + "Bob,cy\n"))
    assert found["nodes"] == 4
    assert "'bob' and 'Bob' look alike" in found["notes"][0]


def test_a_line_has_a_limit(tmp_path):
    assert "line 301 is longer" in refusal(*write(tmp_path, edges_txt=b"1 2\n" * 300 + b"a" * (2**26 + 1)))


def test_each_column_has_its_role(tmp_path):
    table = (
        "bio,age,who,city,member,planet,user_id,class\n"
        "x,30,cy,Rome,true,Earth,11,b\n"
        "y,NA,ann,Oslo,FALSE,Earth,12,a\n"
        "z,50,bob,,true,Earth,13,-1\n"
        "w,40,dee,Rome,false,Earth,14,\n"
    )
    files = write(tmp_path, edges_csv=TRIANGLE + "cy,eve\n", features_csv=table)
    loaded = load(tmp_path, *files)
    assert loaded.ids == ["cy", "ann", "bob", "dee", "eve"]
    assert loaded.names == ["age", "member", "city=Oslo", "city=Rome"]
    assert loaded.features == [[30, 1, 0, 1], [40, 0, 1, 0], [50, 1, 0, 0], [40, 0, 0, 1], [0, 0, 0, 0]]
    assert loaded.labels == ["b", "a", None, None, None]
    assert info(*files)["input"] == {"ignored_columns": 3, "missing_values": 2, "nodes_without_features": 1}

    chosen = load(tmp_path, *files, "--categorical", "age", "--ignore", "member,8", "--label-column", "city")
    assert (chosen.names, chosen.labels[:2]) == (["age=30", "age=40", "age=50"], ["Rome", "Oslo"])


@pytest.mark.parametrize(
    ("edges", "table", "options", "ids", "features"),
    [
        (PATH, "1 0\n0 1\n1 1\n0 0\n", "", "0 1 2 3", [[1, 0], [0, 1], [1, 1], [0, 0]]),
        ("2 3\n", "7.5\n8\n9\n", "", "1 2 3", [[7.5], [8], [9]]),
        ("1 2\n", "7.5\n8\n9\n", "--index-base 0", "0 1 2", [[7.5], [8], [9]]),
        ("00 02\n", "7.5\n8\n9\n", "", "00 01 02", [[7.5], [8], [9]]),
        (PATH, "2 7\n0 8\n1 9\n", "", "2 0 1", [[7], [8], [9]]),
        (PATH, "2 7\n0 8\n1 9\n", "--id-column none", "0 1 2", [[2, 7], [0, 8], [1, 9]]),
        (PATH, ",id,v\n0,2,7\n1,0,8\n2,1,9\n", "", "2 0 1", [[7], [8], [9]]),
        (PATH, "id,v\n0,7\n1,8\n0,7\n2,9\n", "", "0 1 2", [[7], [8], [9]]),
        (PATH, "p,q\n5,7\n#N/A,8\n7,9\n", "", "0 1 2", [[5, 7], [5, 8], [7, 9]]),
        (PATH, "index\n0.5\n1.5\n2.5\n", "", "0 1 2", [[0.5], [1.5], [2.5]]),
        ("who,whom\nann,bob\n", "who,v\nbob,1\nann,2\n", "", "bob ann", [[1], [2]]),
        (PATH, "x,y\n5,7\n6,8\n7,9\n", "", "0 1 2", [[5, 7], [6, 8], [7, 9]]),
        (TRIANGLE, '"p" "q"\n"bob" 1 2\n"cy" 3 4\n"ann" 5 6\n', "", "bob cy ann", [[1, 2], [3, 4], [5, 6]]),
        (TRIANGLE, "ann 1 0 x\nbob 0 1 y\ncy 1 1 x\n", "", "ann bob cy", [[1, 0], [0, 1], [1, 1]]),
        (TRIANGLE, "node,word\ncy,b\ncy,a\nann,b\n", "", "cy ann bob", [[1, 1], [0, 1], [0, 0]]),
        (PATH, "2 1 5\n0 0 4\n0 1 3\n", "--feature-format triplets", "0 2 1", [[4, 3], [0, 5], [0, 0]]),
        (PATH, '{"2": [0, 2], "0": [], "1": [1]}', "", "0 1 2", [[0, 0, 0], [0, 1, 0], [1, 0, 1]]),
        (TRIANGLE, '{"cy": [0.5], "ann": [1], "bob": [2]}', "", "cy ann bob", [[0.5], [1], [2]]),
    ],
)
def test_features(tmp_path, edges, table, options, ids, features):
    loaded = read(tmp_path, *options.split(), edges_txt=edges, features_txt=table)
    assert (loaded.ids, loaded.features) == (ids.split(), features)


@pytest.mark.parametrize(
    ("edges", "table", "causes"),
    [
        ("1 2\n", "7.5\n8\n9\n", ["--index-base"]),
        ("0 3\n", "7.5\n8\n9\n", ["3 rows", "from 0 to 3"]),
        (TRIANGLE, "7.5\n8\n9\n", ["'ann'", "not row numbers"]),
        (TRIANGLE, "id,v\np1,1\np2,2\np3,3\n", ["only 0 ids match", "'ann'", "'p1'"]),
        (TRIANGLE, "id,v\nAnn,1\nbob,2\ncy,3\n", ["'ann'", "'Ann'", "--allow-unmatched"]),
        (TRIANGLE + "cy,Zoe\u0308\n", "id,v\nann,1\nbob,2\ncy,3\nZo\u00eb,4\n", ["spell them alike"]),
        (PATH, "0,1\n5,5\n5,7\n7,5\n", ["line 1", "--features-header"]),
        (PATH, "id,v\n1,7\n2,8\n3,9\n", ["from 0 to 2", "from 1 to 3"]),
        (PATH, "p,q,v\n0,2,7\n1,0,8\n2,1,9\n", ["'p'", "'q'", "--id-column"]),
        (TRIANGLE, "id,v\nann,1\nbob,2\ncy,3\nbob,4\n", ["lines 3 and 5", "'bob'"]),
        (TRIANGLE, "id,v\nann,1\nbob,about 2\ncy,3\n", ["line 3", "'about 2'", "--categorical"]),
        (TRIANGLE, "id,v\nann,1\nbob,-inf\ncy,3\n", ["line 3", "infinite"]),
        (TRIANGLE, "who,2019,2020\nann,1,2\nbob,3,4\ncy,5,6\n", ["line 1", "--features-header"]),
        (PATH, "0 0 4\n0 1 3\n1 1 5\n1 0 5\n2 1 5\n2 0 7\n", ["--feature-format triplets"]),
        (PATH, '{"0": [0, 1, 0], "1": [1, 1, 0], "2": [0, 0, 1]}', ["--feature-format"]),
        (PATH, '{"0": [0], "1": [1, 2], "0": [2]}', ["entries 1 and 3"]),
        (PATH, '{"0": [0],\n"1": [1,', ["not valid JSON", "line 2"]),
    ],
)
def test_features_refused(tmp_path, edges, table, causes):
    message = refusal(*write(tmp_path, edges_txt=edges, features_txt=table))
    assert all(cause in message for cause in ["features.txt", *causes]), message


@pytest.mark.parametrize(
    ("edges", "text", "labels"),
    [
        (
            PATH,
            "Machine Learning\nData Mining\nMachine Learning\n",
            ["Machine Learning", "Data Mining", "Machine Learning"],
        ),
        (PATH, "10\n-1\n2.0\n", ["10", None, "2"]),
        (PATH, "topic\na\nNA\na\n", ["a", None, "a"]),
        (PATH, "a\n\na\n", ["a", None, "a"]),
        (PATH, "\na\na\n\n", [None, "a", "a"]),
        (PATH, "a\n\na\nb\n\n", ["a", "a", "b"]),
        (PATH, "x\ny\ny\n", ["x", "y", "y"]),
        ("0 2\n", "a\nb\na\n", ["a", "a"]),
        (TRIANGLE, "cy x\nann y\nzed y\n", ["y", None, "x"]),
        (TRIANGLE, "party,person\nleft,bob\nright,cy\n", [None, "left", "right"]),
    ],
)
def test_labels(tmp_path, edges, text, labels):
    assert read(tmp_path, edges_txt=edges, labels_txt=text).labels == labels


def test_the_labels_column_is_no_feature(tmp_path):
    table = "id,v,party\nann,1,0\nbob,2,1\ncy,3,1\n"
    assert read(tmp_path, edges_csv=TRIANGLE, features_csv=table, labels_csv="id,party\nann,0\n").names == ["v"]


def test_captions_are_not_classes(tmp_path):
    loaded = read(
        tmp_path, edges_txt=PATH, features_csv="Id,Label,v\n" + "".join(f"{i},Node {i},0.5\n" for i in range(12))
    )
    assert (loaded.names, loaded.labels) == (["v"], [])


def test_a_matrix_follows_the_feature_rows(tmp_path):
    np.savez(tmp_path / "g.npz", adj=[[0, 2, 0], [0, 0, 3], [0, 0, 0]], labels=[5, 6, 7])
    loaded = load(tmp_path, tmp_path / "g.npz", *write(tmp_path, features_csv="id,v\n3,0.5\n1,8\n2,9\n"))
    assert (loaded.ids, loaded.labels) == (["3", "1", "2"], ["7", "5", "6"])
    assert loaded.edges == {("1", "2"): 2, ("2", "3"): 3}
    files = write(tmp_path, edges_txt="1 2\n2 3\n", labels_txt="a\nb\na\n")
    assert "give them ids" in refusal(*files, "--features", tmp_path / "features.csv")


def test_options_that_would_do_nothing(graph):
    assert "need features that are a table" in refusal(graph, "--ignore", "age")
    assert "list of edges" in refusal(graph, "--weight-column", "3")
    assert "name is empty" in refusal(graph, "--features", "")
