"""Bad input gets one line that names the cause, status 2, and leaves earlier results as they were."""

import io
import shutil
import zipfile

import numpy as np
import pytest
from conftest import cluster, smoothcut


@pytest.fixture(scope="module")
def earlier(graph, tmp_path_factory):
    out = tmp_path_factory.mktemp("earlier")
    cluster(graph, out, "-k", 3, "--method", "kmeans")
    return out


@pytest.fixture
def refused(earlier, tmp_path):
    out = shutil.copytree(earlier, tmp_path / "out")

    def check(cause, *arguments, status=2):
        result = smoothcut("cluster", *arguments, "--out", out)
        assert (result.returncode, result.stdout) == (status, "")
        assert len(result.stderr.splitlines()) == 1
        assert cause in result.stderr
        assert {p.name: p.read_bytes() for p in out.iterdir()} == {p.name: p.read_bytes() for p in earlier.iterdir()}

    return check


def first_set_to(value):
    return lambda array: np.concatenate([[value], array[1:]])


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("attr_data", first_set_to(np.nan), "feature matrix holds NaN at row 0"),
        ("attr_data", first_set_to(1e300), "infinite"),
        ("adj_data", first_set_to(np.inf), "adjacency matrix holds an infinite value"),
        ("adj_data", first_set_to(-1), "negative weight"),
        ("adj_indices", first_set_to(300), "names column 300"),
        ("adj_indices", first_set_to(2**40), "whole number"),
        ("adj_indices", lambda array: array[1:], "1499 indices but 1500 values"),
        ("adj_indptr", lambda array: array[::-1], "row offsets"),
        ("adj_shape", lambda _: np.array([300, 301]), "must be square"),
        ("attr_shape", lambda _: np.array([299, 60]), "attr_shape says 299 rows"),
        ("labels", lambda array: array[1:], "299 labels"),
        ("labels", lambda array: array.astype(object), "pickled"),
    ],
)
def test_bad_arrays(graph, tmp_path, refused, name, change, cause):
    arrays = dict(np.load(graph))
    np.savez(tmp_path / "bad.npz", **(arrays | {name: change(arrays[name])}))
    refused(cause, tmp_path / "bad.npz", "-k", 3)


def test_bad_files(graph, tmp_path, refused):
    path = tmp_path / "bad.npz"
    refused("no such file", path, "-k", 3)
    refused("folder", tmp_path, "-k", 3)
    whole = graph.read_bytes()
    for length in (0, 10, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        refused("cut off", path, "-k", 3)
    path.write_bytes(whole[:1000] + b"\x01" + whole[1001:])
    refused("damaged", path, "-k", 3)
    np.savez(path, x=np.ones(3))
    refused("no gnn-benchmark graph", path, "-k", 3)


def test_a_header_cannot_claim_more_than_is_there(graph, tmp_path, refused):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (2**50,)})
    with zipfile.ZipFile(graph) as source, zipfile.ZipFile(tmp_path / "bad.npz", "w") as target:
        for name in source.namelist():
            target.writestr(name, header.getvalue() if name == "adj_data.npy" else source.read(name))
    refused("does not match its shape", tmp_path / "bad.npz", "-k", 3)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-k 1", "k is 1"),
        ("-k 301", "k is 301"),
        ("-k 3 --method louvain", "no method 'louvain'"),
        ("-k 3 --method nasgc --preset dblp", "no preset 'dblp'"),
        ("-k 3 --method kmeans --preset cora", "has no presets"),
        ("-k 3 --method agc --hidden 8", "--hidden does not belong to the method agc"),
        ("-k 3 --method nasgc --order 8", "--order does not belong"),
        ("-k 3 --method kmeans --epochs 8", "--epochs does not belong"),
        ("-k 3 --method nasgc --hidden 1000", "1..256"),
        ("-k 3 --method nasgc --lambda-sep 1 --balance 3", "cannot be used together"),
        ("-k 3 --method nasgc --pair-sample 100", "needs --loss euclidean"),
        ("-k 3 --device tpu", "no device 'tpu'"),
        ("-k 3 --device cuda:99", "cannot be used"),
        ("-k 3 --memory-limit lots", "4GiB"),
        ("-k 3 --colour", "--colour"),
    ],
)
def test_bad_options(graph, refused, options, cause):
    refused(cause, graph, *options.split())


def test_cuda_without_a_gpu(graph, refused):
    listing = smoothcut("devices").stdout
    if "cannot be used" not in listing:
        pytest.skip("there is a GPU")
    refused(listing.split("cannot be used: ")[1].strip(), graph, "-k", 3, "--device", "cuda")


def test_too_little_memory(graph, refused):
    refused("limit of 10240", graph, "-k", 3, "--memory-limit", "10KiB", "--quiet", status=1)


def test_an_unwritable_folder(graph):
    result = smoothcut("cluster", graph, "-k", 3, "--out", graph / "out")
    assert result.returncode == 2
    assert "cannot write to" in result.stderr
