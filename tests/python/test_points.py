"""The command without a graph: points, coordinates and batches."""

import json

import numpy as np
import pytest

from tests.python.conftest import DEVICE, smoothcut
from tests.python.slides import three_slides

SLIDES = three_slides()
QUICK = ("-k", 4, "--method", "agc", "--order", 2, "--threads", 1, "--device", DEVICE)


def write_table(path, **columns):
    columns |= {f"g{j}": values for j, values in enumerate(SLIDES.X.T)} | {"label": SLIDES.domains}
    path.write_text("\n".join(",".join(map(str, row)) for row in [list(columns), *zip(*columns.values(), strict=True)]))
    return path


def run(out, *arguments):
    result = smoothcut("cluster", *arguments, "--out", out)
    assert result.returncode == 0, result.stderr
    return json.loads((out / "summary.json").read_text())


def refusal(out, *arguments):
    result = smoothcut("cluster", *arguments, *QUICK, "--out", out)
    assert result.returncode == 2, result.stderr
    return result.stderr


@pytest.fixture
def tissue(tmp_path):
    ids = [f"spot{row}" for row in range(len(SLIDES.X))]
    x, y = SLIDES.places.T
    return write_table(tmp_path / "spots.csv", barcode=ids, x=x + 4e9, y=y, plate=[f"p{b}" for b in SLIDES.batches])


def test_one_domain_has_one_number_and_that_of_one_slide_survives(tissue, tmp_path):
    options = ("--coordinates", "x,y", "--batch", "plate", "-k", 4, "--threads", 1, "--device", DEVICE)
    summary = run(tmp_path / "out", "--features", tissue, *options)
    assert summary["metrics"]["ari"] > 0.9
    assert (summary["graph"], summary["batches"]) == ({"from": "coordinates", "neighbours": 6}, 3)
    assert summary["features"] == 20
    assert (tmp_path / "out/clusters.csv").read_text().splitlines()[1].startswith("spot0,")


def test_a_converted_folder_and_arrays_give_what_the_table_does(tissue, tmp_path):
    options = ("--coordinates", "x,y", "--batch", "plate")
    expected = run(tmp_path / "out", "--features", tissue, *options, *QUICK)
    assert smoothcut("convert", "--features", tissue, *options, "--out", tmp_path / "folder").returncode == 0
    np.savez(tmp_path / "a.npz", features=SLIDES.X, spatial=SLIDES.places, plate=SLIDES.batches, edges=[[0, 1]] * 4)
    for source in (["folder"], ["a.npz", "--coordinates", "spatial", "--batch", "plate"]):
        found = run(tmp_path / "out", tmp_path / source[0], *source[1:], *QUICK)
        for key in ("graph", "batches", "edges", "cluster_sizes"):
            assert found[key] == expected[key]
    found = run(tmp_path / "out", tmp_path / "folder", "--coordinates", "none", "--batch", "none", *QUICK)
    assert (found["graph"]["from"], found["batches"]) == ("features", 1)
    assert "--coordinates spatial" in refusal(tmp_path / "out", "--features", tmp_path / "a.npz")


@pytest.mark.parametrize(
    "names",
    [
        "x,y",
        "x_centroid,y_centroid",
        "CenterX_global_px,CenterY_global_px",
        "imagerow,imagecol",
        "lat,lon",
        "X.um,Y.um",
    ],
)
def test_asks_about_columns_that_are_named_like_coordinates(tmp_path, names):
    table = write_table(tmp_path / "t.csv", **dict(zip(names.split(","), SLIDES.places.T, strict=True)))
    assert f"--coordinates {names} to" in refusal(tmp_path / "out", "--features", table)
    summary = run(tmp_path / "out", "--features", table, "--coordinates", "none", "--neighbours", 9, *QUICK)
    assert (summary["graph"], summary["features"]) == ({"from": "features", "neighbours": 9}, 22)


@pytest.mark.parametrize("names", ["x1,y1", "accel_x,accel_y", "x,height"])
def test_takes_other_columns_for_features(tmp_path, names):
    table = write_table(tmp_path / "t.csv", **dict(zip(names.split(","), SLIDES.places.T, strict=True)))
    assert run(tmp_path / "out", "--features", table, *QUICK)["features"] == 22


@pytest.mark.parametrize("name", ["sample", "Slide ID", "fov", "ImageNumber", "orig.ident"])
def test_asks_about_a_column_that_is_named_like_samples(tmp_path, name):
    x, y = SLIDES.places.T
    table = write_table(tmp_path / "t.csv", x=x + 100 * SLIDES.batches, y=y, **{name: SLIDES.batches})
    assert f"--batch {name} if" in refusal(tmp_path / "out", "--features", table, "--coordinates", "x,y")
    assert run(tmp_path / "out", "--features", table, "--coordinates", "x,y", "--batch", "none", *QUICK)["batches"] == 1


def test_asks_about_a_column_that_parts_repeated_coordinates(tmp_path):
    x, y = SLIDES.places.T
    kinds = [f"k{kind}" for kind in np.random.default_rng(0).integers(25, size=len(x))]
    table = write_table(tmp_path / "t.csv", x=x, y=y, lineage=kinds, run=SLIDES.batches % 2, shelf=SLIDES.batches // 2)
    arguments = (tmp_path / "out", "--features", table, "--coordinates", "x,y")
    assert "--batch run,shelf if" in refusal(*arguments, "--batch", "run")
    assert run(*arguments, "--batch", "run,shelf", *QUICK)["batches"] == 3
    table = write_table(tmp_path / "t.csv", x=x, y=y, plate=SLIDES.batches)
    assert "--batch plate if" in refusal(*arguments)
    table = write_table(tmp_path / "t.csv", x=x, y=y, lineage=kinds)
    assert run(*arguments, *QUICK)["input"]["repeated_coordinates"] == 2 * len(x) // 3


def test_takes_batches_beside_a_graph_that_has_more_nodes(tissue, tmp_path):
    pairs = [(f"spot{row}", f"spot{row + 1}") for row in range(len(SLIDES.X))]
    (tmp_path / "e.csv").write_text("\n".join(map(",".join, [("source", "target"), *pairs])))
    summary = run(
        tmp_path / "out", tmp_path / "e.csv", "--features", tissue, "--batch", "plate", "--ignore", "x,y", *QUICK
    )
    assert (summary["graph"]["from"], summary["batches"], summary["nodes"]) == ("given", 3, len(SLIDES.X) + 1)
    assert summary["metrics"]["ari"] > 0.7


def test_refuses_options_that_cannot_apply(tissue, graph, tmp_path):
    out = tmp_path / "out"
    np.save(tmp_path / "x.npy", SLIDES.X)
    assert "GRAPH or --features" in refusal(out)
    assert "this one was given" in refusal(out, graph, "--neighbours", 5)
    assert "either it or GRAPH" in refusal(out, graph, "--features", tissue, "--coordinates", "x,y")
    assert "two or three" in refusal(out, "--features", tissue, "--coordinates", "x")
    assert "no finite number" in refusal(out, "--features", tissue, "--coordinates", "x,plate")
    assert "--batch is 'slide'" in refusal(out, "--features", tmp_path / "x.npy", "--batch", "slide")
