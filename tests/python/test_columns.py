"""The kinds of column, and what their cells say."""

import json

import numpy as np
import pytest
from conftest import cluster
from files import info, load, refusal, write
from sklearn.metrics import adjusted_rand_score

NODES = 600


def text_of(columns, separator=","):
    rows = zip(range(10**9), *columns.values(), strict=False)
    lines = [["id", *columns], *([f'"{cell}"' if separator in str(cell) else cell for cell in row] for row in rows)]
    return "".join(separator.join(map(str, line)) + "\n" for line in lines)


def files_of(folder, columns, separator=",", edges=None):
    return write(folder, edges_csv=edges or "from,to\n0,1\n1,2\n", features_csv=text_of(columns, separator))


def blocks_of(*arguments):
    return [(block["kind"], block["width"]) for block in info(*arguments)["blocks"]]


def named(prefix, matrix):
    return {f"{prefix}{index}": column for index, column in enumerate(matrix.T)}


def planted(random, inside):
    classes = random.permutation(NODES) % 3
    ends = random.integers(NODES, size=(40 * NODES, 2))
    kept = (classes[ends[:, 0]] == classes[ends[:, 1]]) | (random.random(len(ends)) > inside)
    return classes, ends[kept][: 6 * NODES]


def edge_text(ends, weights=None):
    rows = ends if weights is None else zip(*ends.T, weights, strict=True)
    return ("from,to\n" if weights is None else "from,to,weight\n") + "".join(
        ",".join(map(str, r)) + "\n" for r in rows
    )


def clusters_of(folder, *arguments):
    cluster(arguments[0], folder / "out", *arguments[1:], "-k", 3, "--threads", 1, "--no-report")
    table = np.loadtxt(folder / "out/clusters.csv", delimiter=",", skiprows=1, usecols=(0, 1), dtype=int)
    return table[np.argsort(table[:, 0]), 1]


@pytest.mark.parametrize(
    ("cells", "separator", "values"),
    [
        (["950", "1.200", "12.500"], ";", [950, 1200, 12500]),
        (["950", "1.200", "12.500"], ",", [950, 1200, 12500]),
        (["950", "1,234", "12,567"], ",", [950, 1234, 12567]),
        (["2", "1.250", "1.750"], ",", [2, 1.25, 1.75]),
        (["1.234,5", "7", "1.000.000"], ";", [1234.5, 7, 1e6]),
        (["1 234", "1'000", "1,25,000"], ",", [1234, 1000, 125000]),
        (["13%", "2.5 %", "0.5"], ",", [0.13, 0.025, 0.5]),
        (["$13.00", "-$1,250.50", "($2)"], ",", [13, -1250.5, -2]),
        (["12,50 €", "1.300 €", "-"], ";", [12.5, 1300, 12.5]),
        (["1", "", "1"], ",", [1, 0, 1]),
        (["x", "", "X"], ",", [1, 0, 1]),
        (["Yes", "no", "yes"], ",", [1, 0, 1]),
        (["2024-02-28", "2024-03-01T12:00:00Z", "2024-02-29 07:00+01:00"], ",", [0, 2.5, 1.25]),
        (["02/01/2024", "13/01/2024", "03/01/24 6:00 PM"], ",", [0, 11, 1.75]),
        (["01/02/2024", "01/13/2024", "NA"], ",", [0, 11, 0]),
        (["2.1.2024", "Jan 5, 2024", "3rd February 2024"], ",", [0, 3, 32]),
        (["06:00", "18:00:00", "12:00 am"], ",", [0.25, 0.75, 0]),
    ],
)
def test_cells(tmp_path, cells, separator, values):
    loaded = load(tmp_path, *files_of(tmp_path, {"v": cells, "other": [5, 5, 6]}, separator))
    assert [row[1 - loaded.names.index("other")] for row in loaded.features] == pytest.approx(values)


def test_a_mark_below_the_first_rows_is_seen(tmp_path):
    cells = [*range(500, 900), "1.200", "2.345"]
    assert load(tmp_path, *files_of(tmp_path, {"v": cells})).features[-3:] == [[899], [1200], [2345]]
    edges = "from;to;weight\na;b;950\nb;c;1.200\n"
    assert load(tmp_path, *write(tmp_path, edges_csv=edges)).edges == {("a", "b"): 950, ("b", "c"): 1200}


@pytest.mark.parametrize(
    ("cells", "option", "values"),
    [
        (["5", "1.234", "7"], "--decimal comma", [5, 1234, 7]),
        (["01/02/2024", "02/03/2024", "03/02/2024"], "--date-order dmy", [0, 30, 2]),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(tmp_path, cells, option, values):
    files = files_of(tmp_path, {"v": cells}, ";")
    assert option in refusal(*files)
    assert load(tmp_path, *files, *option.split()).features == [[value] for value in values]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["$1", "$2", "€3"], "line 4 has '€3'"),
        (["0.5", "1.5", "2,5"], "line 4 has '2,5'"),
        (["[0.5, 1]", "[1, 2]", "[3]"], "one length"),
        (["[0.5 1 ... 2]"] * 3, "cut short"),
    ],
)
def test_cells_refused(tmp_path, cells, cause):
    assert cause in refusal(*files_of(tmp_path, {"v": cells}))


@pytest.mark.parametrize("form", ["{},{},{}", "[{}, {}, {}]", "[ {}  {} {}]", "{};{};{}"])
def test_a_vector_in_one_cell(tmp_path, form):
    rows = [[0, 1, 0.5], [1, 1, -2], [0, 0, 3]]
    loaded = load(tmp_path, *files_of(tmp_path, {"v": [form.format(*row) for row in rows]}, "\t"))
    assert (loaded.names, loaded.features) == (["v[0]", "v[1]", "v[2]"], rows)


def test_spellings_of_a_level_are_one(tmp_path):
    loaded = load(tmp_path, *files_of(tmp_path, {"city": ["New York", "new york", "NewYork", "New York", "ÅS", "ås"]}))
    assert (loaded.names, np.sum(loaded.features, 0).tolist()) == (["city=New York", "city=ÅS"], [4, 2])


def test_words_are_found_in_any_script(tmp_path):
    texts = ["Graph clustering, fast.", "GRAPH; Кластеры", "кластеры 我喜欢北京", "北京很大 clustering"]
    loaded = load(tmp_path, *files_of(tmp_path, {"t": texts}), "--text", "t")
    assert loaded.names == ["t:clustering", "t:graph", "t:кластеры", "t:北京"]
    assert loaded.features == [[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1], [1, 0, 0, 1]]


def test_each_column_has_its_own_kind(tmp_path):
    random = np.random.default_rng(0)
    words = np.array([f"w{word}" for word in range(80)])
    depths = np.exp(random.normal(size=(NODES, 1)) / 2)
    columns = {
        "age": random.normal(40, 9, NODES).round(),
        **named("gene", random.poisson(depths * random.lognormal(size=40))),
        "spend": random.lognormal(3, 1.5, NODES).round(2),
        **named("emb", random.normal(size=(NODES, 32)).round(3) / 10),
        "member": random.integers(2, size=NODES),
        "joined": np.datetime64("2020") + random.integers(900, size=NODES).astype("m8[D]"),
        "title": [" ".join(row) for row in random.choice(words, (NODES, 6))],
        "zip": random.choice([10115, 80331, 50667], NODES),
        "person": [f"{first} {last}x" for first, last in random.choice(words, (NODES, 2))],
    }
    files = files_of(tmp_path, columns)
    expected = [("number", 1), ("count", 40), ("amount", 1), ("vector", 32), ("flag", 1), ("date", 1)]
    assert blocks_of(*files) == [*expected, ("category", 3), ("text", 80)]
    roles = {part["name"]: part["role"] for part in info(*files)["files"][1]["parts"]}
    assert (roles["gene7"], roles["title"], roles["person"]) == ("count", "text", "left out: nearly unique")
    assert blocks_of(*files, "--kind", "gene*=vector,spend=number")[:3] == [
        ("number", 1),
        ("vector", 40),
        ("number", 1),
    ]
    assert "one of number" in refusal(*files, "--kind", "age=years")
    assert "--kind is 'ages'" in refusal(*files, "--kind", "ages=number")

    # An array gets the same care.
    np.save(tmp_path / "x.npy", np.column_stack(list(columns.values())[:75]))
    assert blocks_of(files[0], "--features", tmp_path / "x.npy") == expected[:5]
    assert blocks_of(files[0], "--features", tmp_path / "x.npy", "--kind", "*=vector") == [("vector", 75)]


def test_pixels_share_a_scale_and_words_are_words(tmp_path):
    random = np.random.default_rng(1)
    ink = np.minimum(255, random.integers(1, 400, (NODES, 64))) * (random.random((NODES, 64)) < np.linspace(0, 0.5, 64))
    assert blocks_of(*files_of(tmp_path, named("p", ink))) == [("vector", 64)]
    assert blocks_of(*files_of(tmp_path, named("w", random.poisson(0.1, (NODES, 64))))) == [("text", 64)]


@pytest.mark.parametrize("seed", range(3))
def test_units_order_and_codes_leave_the_clusters(tmp_path, seed):
    random = np.random.default_rng(seed)
    classes, ends = planted(random, 0.3)
    values = 3 * np.eye(3)[classes].repeat(2, axis=1) + random.normal(size=(NODES, 6))
    values[:, ::2] = np.exp(values[:, ::2])
    changed = values * 10.0 ** random.integers(-4, 5, size=6)
    coded = np.where(random.random(values.shape) < 0.02, -9999, values)
    found = [
        clusters_of(tmp_path, *files_of(tmp_path, named("f", matrix), edges=edge_text(ends)))
        for matrix in (values, changed[:, random.permutation(6)], coded)
    ]
    assert adjusted_rand_score(classes, found[0]) > 0.9
    assert adjusted_rand_score(found[0], found[1]) > 0.97
    assert adjusted_rand_score(found[0], found[2]) > 0.9


def test_no_weight_decides_and_repeats_add_up(tmp_path):
    random = np.random.default_rng(0)
    classes, ends = planted(random, 0.95)
    for weights in (np.where(np.arange(len(ends)) == 5, 1e9, 1), random.pareto(0.7, len(ends)) + 1):
        found = clusters_of(tmp_path, *write(tmp_path, edges_csv=edge_text(ends, weights)))
        assert adjusted_rand_score(classes, found) > 0.85

    ends = random.integers(NODES, size=(15 * NODES, 2))
    ends = ends.repeat(np.where(classes[ends[:, 0]] == classes[ends[:, 1]], 10, 1), axis=0)
    for weights, holds in ((np.ones(len(ends), int), True), (None, False)):
        files = write(tmp_path, edges_csv=edge_text(ends, weights))
        assert (adjusted_rand_score(classes, clusters_of(tmp_path, *files)) > 0.9) == holds
        load(tmp_path, *files)
        assert info(tmp_path / "converted")["weighted"] == holds


def test_a_converted_folder_gives_the_clusters_of_its_source(tmp_path):
    random = np.random.default_rng(0)
    classes, ends = planted(random, 0.6)
    known = classes[:500]
    columns = {
        "level": np.where(random.random(500) < 0.3, np.nan, random.normal(known)),
        "town": random.choice(["Oslo", "Rome", ""], 500),
        "bio": [" ".join(f"w{word}" for word in random.integers(30, size=5) + 10 * c) for c in known],
    }
    files = files_of(tmp_path, columns, edges=edge_text(ends))
    clusters_of(tmp_path, *files, "--kind", "level=amount")
    source = (tmp_path / "out/clusters.csv").read_text()
    load(tmp_path, *files, "--kind", "level=amount")
    clusters_of(tmp_path, tmp_path / "converted")
    assert (tmp_path / "out/clusters.csv").read_text() == source
    assert blocks_of(tmp_path / "converted") == [("amount", 1), ("category", 2), ("text", 50)]
    assert np.load(tmp_path / "converted/smoothcut_absent_rows.npy").tolist() == list(range(500, NODES))

    manifest = tmp_path / "converted/smoothcut.json"
    manifest.write_text(manifest.read_text().replace('"first":3', '"first":4'))
    assert "do not follow one another" in refusal(tmp_path / "converted")


def test_a_folder_of_release_0_3_0_opens(shared, tmp_path):
    release = shared / "released/0.3.0"
    loaded = load(tmp_path, release / "converted")
    assert loaded == load(tmp_path, release / "edges.csv", "--features", release / "nodes.csv")
    earlier = json.loads((release / "result/summary.json").read_text())
    summary = cluster(release / "converted", tmp_path / "out", "-k", earlier["clusters"], "--threads", 1)
    assert summary["metrics"]["ari"] > earlier["metrics"]["ari"] - 0.05
