"""`convert --memory-limit` on input that is larger than the limit."""

import filecmp
import gzip
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, smoothcut
from launch import fit, mpirun, needs_mpi

MIB = 2**20
LIMIT = 64 * MIB
NODES = 100_000


def convert_within(limit: int, *arguments: object) -> tuple[subprocess.CompletedProcess[str], int]:
    """Returns the peak too. GNU time measures it, since a child's own peak starts from its parent's size."""
    command = ["time", "--format", "%M", BUILD / "smoothcut", "convert", *arguments, "--memory-limit", limit]
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    return result, 1024 * int(result.stderr.splitlines()[-1])


def assert_converts_as_without_a_limit(folder: Path, *sources: object) -> None:
    free, peak = convert_within(2**40, *sources, "--out", folder / "free")
    assert free.returncode == 0, free.stderr
    assert peak > 2 * LIMIT
    limited, peak = convert_within(LIMIT, *sources, "--out", folder / "limited")
    assert limited.returncode == 0, limited.stderr
    assert peak <= LIMIT
    names = sorted(os.listdir(folder / "free"))  # noqa: PTH208
    assert filecmp.cmpfiles(folder / "free", folder / "limited", names, shallow=False)[0] == names
    assert not list(folder.rglob(".smoothcut*"))


def as_lines(numbers: np.ndarray, digits: int, prefix: str = "") -> bytes:
    """Rows of numbers that all have so many digits, at NumPy's speed."""
    letters = np.full((*numbers.shape, len(prefix) + digits + 1), ord(","), np.uint8)
    letters[..., : len(prefix)] = list(prefix.encode())
    for place in range(digits):
        letters[..., -2 - place] = numbers // 10**place % 10 + ord("0")
    letters[:, -1, -1] = ord("\n")
    return letters.tobytes()


def test_a_packed_list_of_shuffled_edges_with_text_ids(tmp_path: Path) -> None:
    ends = np.random.default_rng(0).integers(NODES, size=(5_000_000, 2), dtype=np.int32)
    (tmp_path / "edges.csv.gz").write_bytes(gzip.compress(b"source,target\n" + as_lines(ends, 5, "n"), 0))
    assert_converts_as_without_a_limit(tmp_path, tmp_path / "edges.csv.gz")


def test_weighted_edges_and_a_table_of_features_in_another_order(tmp_path: Path) -> None:
    rng = np.random.default_rng(0)
    edges = rng.integers(NODES, 2 * NODES + 50, size=(2_000_000, 3), dtype=np.int32)
    (tmp_path / "edges.csv").write_bytes(b"source,target,weight\n" + as_lines(edges, 6))
    ids = np.frombuffer(as_lines(NODES + rng.permutation(NODES)[:, None], 6).replace(b"\n", b","), np.uint8)
    cells = np.frombuffer(as_lines(rng.integers(10, 100, size=(NODES, 200), dtype=np.int8), 2), np.uint8)
    header = ",".join(["id", *(f"f{column}" for column in range(200))]) + "\n"
    rows = np.hstack([ids.reshape(NODES, -1), cells.reshape(NODES, -1)])
    (tmp_path / "nodes.csv").write_bytes(header.encode() + rows.tobytes())
    assert_converts_as_without_a_limit(tmp_path, tmp_path / "edges.csv", "--features", tmp_path / "nodes.csv")


def test_arrays_of_other_types_and_orders(tmp_path: Path) -> None:
    rng = np.random.default_rng(0)
    ends = rng.integers(NODES, size=(2, 4_000_000))
    features = np.asfortranarray(rng.integers(100, size=(NODES, 200), dtype=np.int16))
    np.savez(tmp_path / "graph.npz", edge_index=ends, x=features)
    assert_converts_as_without_a_limit(tmp_path, tmp_path / "graph.npz")
    order = np.argsort(ends[0], kind="stable")
    assert np.array_equal(np.load(tmp_path / "limited/smoothcut_graph_indices.npy"), ends[1][order])
    assert np.array_equal(np.load(tmp_path / "limited/features.npy"), features)


def test_features_with_a_column_for_each_node(tmp_path: Path) -> None:
    rng = np.random.default_rng(0)
    np.save(tmp_path / "edges.npy", rng.integers(NODES, size=(10 * NODES, 2)))
    np.save(tmp_path / "x.npy", rng.random((200, NODES), np.float32))
    sources = (tmp_path / "edges.npy", "--features", tmp_path / "x.npy", "--transpose-features")
    assert_converts_as_without_a_limit(tmp_path, *sources)


def test_ids_that_do_not_fit_are_refused_within_the_limit(tmp_path: Path) -> None:
    ends = np.arange(4_000_000, dtype=np.int32).reshape(-1, 2)
    (tmp_path / "edges.csv").write_bytes(b"source,target\n" + as_lines(ends, 7, "n"))
    result, peak = convert_within(LIMIT, tmp_path / "edges.csv", "--out", tmp_path / "out")
    assert (result.returncode, peak <= LIMIT) == (1, True)
    assert "the nodes' ids" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["edges.csv"]

    result = smoothcut("convert", tmp_path / "edges.csv", "--out", tmp_path / "out", "--memory-limit", "1MiB")
    assert result.returncode == 2
    assert "at least 64 MiB" in result.stderr


@needs_mpi
@pytest.mark.skipif("SMOOTHCUT_HUGE" not in os.environ, reason="it takes 35 GB of disk; set SMOOTHCUT_HUGE")
def test_more_than_two_to_the_31_edges(tmp_path: Path) -> None:
    # The file is a hole, and so loops at node 0, but for its last edges.
    last = np.array([[1, 2], [2, 3], [3, 1]], np.uint8)
    ends = np.lib.format.open_memmap(tmp_path / "edges.npy", "w+", np.uint8, (2**31 + 8, 2))
    ends[-3:] = last
    ends.flush()
    try:
        result, peak = convert_within(1024 * MIB, tmp_path / "edges.npy", "--out", tmp_path / "graph")
        assert f"{2**31 + 8} stored edges" in result.stdout, result.stderr
        assert peak <= 1024 * MIB
        assert list(np.load(tmp_path / "graph/smoothcut_graph_indptr.npy")) == [0, *(2**31 + np.arange(5, 9))]
        indices = np.load(tmp_path / "graph/smoothcut_graph_indices.npy", mmap_mode="r+")
        assert list(indices[-4:]) == [0, *last[:, 1]]
        # The last rank finds a fault that lies beyond 2^31 entries.
        indices[-1] = 77
        result = mpirun("-n", 2, *fit(tmp_path / "graph", tmp_path / "out", "-k", 2, "--dry-run"))
        assert "row 3 of the adjacency matrix names column 77" in result.stderr
    finally:
        shutil.rmtree(tmp_path)
