"""The command under a job's limits, and beside other runs."""

import fcntl
import json
import os
import resource
import subprocess
import time

import numpy as np
import pytest
from conftest import BUILD, cluster


def start(graph, out, *options, **how):
    command = [BUILD / "smoothcut", "cluster", graph, "--out", out, "--device", "cpu", "--quiet", *map(str, options)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **how)


def address_space(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (size, size))}


@pytest.mark.parametrize(
    "how",
    [
        {"env": os.environ | {"OMP_THREAD_LIMIT": "1"}},
        {"env": os.environ | {"OMP_DYNAMIC": "true", "OMP_PROC_BIND": "true"}},
        address_space(300 << 20),
    ],
)
def test_limits_on_threads_do_not_change_the_result(graph, tmp_path, how):
    for name, limits in {"free": {}, "limited": how}.items():
        run = start(graph, tmp_path / name, "-k", 3, "--threads", 8, "--embedding", **limits)
        assert run.wait(60) == 0, run.stderr.read()
    for name in ("clusters.csv", "embedding.npy"):
        assert (tmp_path / "free" / name).read_bytes() == (tmp_path / "limited" / name).read_bytes()


def test_too_little_address_space_is_an_error(tmp_path):
    np.savez(tmp_path / "wide.npz", edge_index=[[0, 1, 2], [1, 2, 3]], num_nodes=16_000_000)
    run = start(tmp_path / "wide.npz", tmp_path / "out", "-k", 2, **address_space(400 << 20))
    assert run.wait(60) == 1
    assert f"limit of {400 << 20}" in run.stderr.read()


def test_a_run_waits_for_another_and_then_removes_its_files(graph, tmp_path):
    cluster(graph, tmp_path / "other", "-k", 2, "--method", "kmeans", "--embedding")
    out = tmp_path / "out"
    out.mkdir()
    lock = os.open(out, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    run = start(graph, out, "-k", 3, "--method", "kmeans")
    while run.poll() is None and not list(out.glob(".smoothcut-*/summary.json")):
        time.sleep(0.01)
    assert run.poll() is None
    for path in (tmp_path / "other").iterdir():
        path.rename(out / path.name)
    os.close(lock)
    assert run.wait(60) == 0
    summary = json.loads((out / "summary.json").read_text())
    assert summary["clusters"] == 3
    assert sorted(path.name for path in out.iterdir()) == sorted(summary["files"])


def test_the_peak_of_memory_is_not_the_parents(graph, tmp_path):
    ballast = np.ones(50_000_000)
    assert start(graph, tmp_path, "-k", 3, "--method", "kmeans").wait(60) == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert 1 << 20 < summary["peak_memory_bytes"]["host"] < ballast.nbytes / 2


@pytest.mark.parametrize("arguments", [["--version"], ["devices"]])
def test_a_failed_write_to_standard_output_is_an_error(arguments):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        run = subprocess.run([BUILD / "smoothcut", *arguments], stdout=full, stderr=subprocess.PIPE, check=False)
    assert run.returncode == 1
    assert b"standard output" in run.stderr
