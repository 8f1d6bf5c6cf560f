"""One graph, saved in every format and in every way that spreadsheets have, gives the same clusters."""

import csv
import gzip
import json
import shutil
import subprocess

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from conftest import BUILD, cluster, smoothcut
from files import SPARSE_PARTS, info, load, refusal, write


class Data:
    def __init__(self, path):
        arrays = np.load(path)
        self.a, self.x = (
            sp.csr_matrix(tuple(arrays[f"{name}_{part}"] for part in SPARSE_PARTS[:3]), arrays[f"{name}_shape"])
            for name in ("adj", "attr")
        )
        self.y, self.dense = arrays["labels"], self.x.toarray()
        self.pairs = np.transpose(self.a.nonzero())
        self.n = len(self.y)


@pytest.fixture(scope="module")
def data(graph):
    return Data(graph)


def outcome(out, *arguments):
    summary = cluster(arguments[0], out, *arguments[1:], "-k", 3, "--threads", 1, "--no-report")
    with (out / "clusters.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["node"] for row in rows], [row["cluster"] for row in rows], summary["metrics"]


@pytest.fixture(scope="module")
def expected(graph, tmp_path_factory):
    return outcome(tmp_path_factory.mktemp("expected"), graph)[1:]


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def tables(d, ids):
    """Edges and nodes as rows of text, each under its header."""
    edges = [["source", "target"], *([ids[i], ids[j]] for i, j in d.pairs)]
    header = ["name", *(f"w{j}" for j in range(d.x.shape[1])), "label"]
    return edges, [header, *([ids[i], *d.dense[i], f"class {d.y[i]}"] for i in range(d.n))]


def csv_tables(d, f):
    edges, nodes = tables(d, range(d.n))
    return write(f, edges_csv=lines(edges), features_csv=lines(nodes))


def bare_text(d, f):
    np.savetxt(f / "edges.txt", d.pairs + 1, header="a graph, from 1")
    np.savetxt(f / "x.txt", d.dense)
    np.savetxt(f / "y.txt", d.y)
    return f / "edges.txt", "--features", f / "x.txt", "--labels", f / "y.txt"


def pandas(d, f):
    edges = lines([["", 0, 1], *([e, *pair] for e, pair in enumerate(d.pairs))])
    features = lines([["", *range(d.x.shape[1])], *([i, *row] for i, row in enumerate(d.dense))])
    return write(f, edges_csv=edges, features_csv=features, labels_csv=lines([["", 0], *enumerate(d.y)]))


def pandas_without_index(d, f):
    features = lines([range(d.x.shape[1]), *d.dense])
    return write(f, edges_csv=lines(d.pairs), features_csv=features, labels_csv=lines([["topic"], *d.y[:, None]]))


def triplets(d, f):
    x = d.x.tocoo()
    features = lines([["node_id", "feature_id", "value"], *reversed(list(zip(x.row, x.col, x.data, strict=True)))])
    labels = json.dumps({i: int(c) for i, c in enumerate(d.y)})
    return write(f, edges_tsv=lines(d.pairs, "\t"), features_csv=features, labels_json=labels)


def json_values(d, f):
    features = json.dumps({i: d.dense[i].tolist() for i in reversed(range(d.n))})
    files = write(f, edges_txt=lines(d.pairs, " "), features_json=features, labels_txt=lines(d.y[:, None]))
    return *files, "--feature-format", "table"


def linqs(d, f):
    edges, nodes = tables(d, [f"http://site/{i}" for i in range(d.n)])
    write(
        f,
        edges_cites=lines(edges[1:], " "),
        features_content=lines(([*row[:-1], row[-1][-1]] for row in nodes[1:]), "\t"),
    )
    return [f]


def npy_files(d, f):
    np.save(f / "a.npy", d.a.toarray().astype(bool))
    np.save(f / "x.npy", np.asfortranarray(d.dense.astype(">f8")))
    np.save(f / "y.npy", np.eye(3)[d.y])
    return f / "a.npy", "--features", f / "x.npy", "--labels", f / "y.npy"


def npy_folder(d, f):
    for name, array in {"edges": d.pairs.astype(np.uint16), "feat": d.dense, "label": d.y.astype(str)}.items():
        np.save(f / f"set_{name}.npy", array)
    return [f]


def scipy_sparse(d, f):
    sp.save_npz(f / "a.npz", d.a.tocoo())
    sp.save_npz(f / "x.npz", d.x.tocsc())
    np.save(f / "y.npy", d.y)
    return f / "a.npz", "--features", f / "x.npz", "--labels", f / "y.npy"


def named_arrays(d, f):
    np.savez(f / "g.npz", edge_index=d.pairs.T, x=d.dense, y=d.y, train_mask=d.y > 0)
    return [f / "g.npz"]


def matlab(d, f):
    scipy.io.savemat(f / "g.mat", {"W": d.a.astype(float), "fea": d.dense.astype(np.uint8), "gnd": d.y + 1.0})
    return [f / "g.mat"]


def matlab_by_options(d, f):
    scipy.io.savemat(f / "g.mat", {"P": d.a > 0, "Q": d.x.T.astype(float), "R": d.y}, do_compression=True)
    return f / "g.mat", "--graph-array=P", "--features-array=Q", "--labels-array=R", "--transpose-features"


def matrix_market(d, f):
    scipy.io.mmwrite(f / "a.mtx", d.a + d.a.T, field="pattern", symmetry="symmetric")
    scipy.io.mmwrite(f / "x.mtx", d.dense)
    scipy.io.mmwrite(f / "y.mtx", d.y[:, None])
    return f / "a.mtx", "--features", f / "x.mtx", "--labels", f / "y.mtx"


def ogb(d, f):
    (f / "raw").mkdir()
    files = {"edge": d.pairs, "node-feat": d.dense, "node-label": d.y[:, None], "num-node-list": [[d.n]]}
    for name, rows in files.items():
        (f / f"raw/{name}.csv.gz").write_bytes(gzip.compress(lines(rows).encode()))
    return [f]


def converted(d, f):
    assert smoothcut("convert", *csv_tables(d, f), "--out", f / "converted").returncode == 0
    return [f / "converted"]


FILES = [csv_tables, bare_text, pandas, pandas_without_index, triplets, json_values, npy_files, scipy_sparse]
FILES += [named_arrays, matlab, matlab_by_options, matrix_market]


@pytest.mark.parametrize("save", [*FILES, linqs, npy_folder, ogb, converted])
def test_every_format(data, expected, tmp_path, save):
    assert outcome(tmp_path / "out", *save(data, tmp_path))[1:] == expected


@pytest.mark.parametrize("save", FILES)
def test_gzip(data, tmp_path, save):
    arguments = list(save(data, tmp_path))
    plain = load(tmp_path, *arguments)
    for i, path in enumerate(arguments):
        if not isinstance(path, str):
            whole = path.read_bytes()
            arguments[i] = path.with_name(path.name + ".gz")
            arguments[i].write_bytes(gzip.compress(whole[:50]) + gzip.compress(whole[50:]))
    assert load(tmp_path, *arguments) == plain


def quoted(rows):
    return [[f'"{cell}"' for cell in row] for row in rows]


SPELLINGS = {
    "byte-order mark": lambda rows: "\ufeff" + lines(rows),
    "Windows": lambda rows: lines(rows).replace("\n", "\r\n"),
    "old Mac": lambda rows: lines(rows).replace("\n", "\r").rstrip(),
    "decimal commas": lambda rows: lines(rows, ";").replace(".", ","),
    "quoted decimal commas": lambda rows: lines(quoted(rows)).replace(".", ","),
    "quotes": lambda rows: lines(quoted(rows)),
    "spaces": lambda rows: lines(rows, " , "),
    "empty rows": lambda rows: lines([[], *rows[:5], [" "], [""] * len(rows[0]), *rows[5:], []]),
    "title": lambda rows: "Our survey, 2024 edition\n\n" + lines(rows),
    "padded title": lambda rows: lines([["Survey"] + [""] * (len(rows[0]) - 1), ["Rows", "300"], [], *rows]),
    "comments": lambda rows: '# from the "old system\n' + lines(rows[:9]) + "% the rest\n" + lines(rows[9:]),
    "trailing separator": lambda rows: lines([*row, ""] for row in rows),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spreadsheet_habits(data, expected, tmp_path, spelling):
    ids = [f"Zoë {i:03}" for i in range(data.n)]
    edges, nodes = map(SPELLINGS[spelling], tables(data, ids))
    assert outcome(tmp_path / "out", *write(tmp_path, edges_csv=edges, features_csv=nodes)) == (ids, *expected)


def test_threads_read_what_one_reads(tmp_path):
    pairs = np.random.default_rng(0).integers(0, 5000, (150_000, 2))
    edges = write(tmp_path, edges_csv="from,to\n" + "".join(f"node-{i},node-{j}\n" for i, j in pairs))
    loaded = load(tmp_path, *edges, threads=2)
    assert set(loaded.edges) == {(f"node-{i}", f"node-{j}") for i, j in pairs}
    assert loaded == load(tmp_path, *edges)
    with edges[0].open("a") as file:
        file.write("alone\n")
    assert "line 150002 has 1 cell" in refusal(*edges, "--threads", 2)


def test_threads_read_and_check_a_large_array(tmp_path):
    x = np.random.default_rng(0).random((3, 800_001), np.float32)
    path = tmp_path / "g.npz"
    np.savez(path, adj=np.ones((3, 3)), x=x)
    assert smoothcut("convert", path, "--out", tmp_path / "c", "--threads", 2).returncode == 0
    assert np.array_equal(np.load(tmp_path / "c/features.npy"), x)
    whole = bytearray(path.read_bytes())
    whole[-5000] ^= 1
    path.write_bytes(whole)
    assert "damaged" in refusal(path, "--threads", 2)


def test_a_pipe():
    result = subprocess.run(
        [BUILD / "smoothcut", "info", "/dev/stdin", "--json"],
        input="1 2\n2 3\n",
        capture_output=True,
        text=True,
        check=True,
    )
    assert json.loads(result.stdout)["edges"] == 2


def test_only_matlab_files_need_their_module(data, graph, tmp_path):
    program = shutil.copy(BUILD / "smoothcut", tmp_path)
    assert subprocess.run([program, "info", graph], capture_output=True, check=False).returncode == 0
    result = subprocess.run([program, "info", *matlab(data, tmp_path)], capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "the MATLAB reader could not be loaded: libsmoothcut_matlab.so" in result.stderr


@pytest.mark.parametrize("save", [npy_files, scipy_sparse, matlab, matlab_by_options, matrix_market])
def test_files_that_are_cut_off(data, tmp_path, save):
    path, *options = save(data, tmp_path)
    whole = path.read_bytes()
    assert info(path, *options)["labelled_nodes"] == data.n
    for cut in (whole[:40], whole[: len(whole) // 2], whole[:-20], gzip.compress(whole)[:-9]):
        path.write_bytes(cut)
        assert str(path) in refusal(path, *options)
