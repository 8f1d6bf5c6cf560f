"""The command on the simulated GPU, against the CPU."""

import json
import subprocess
from pathlib import Path
from typing import Any

import pytest
from conftest import BUILD, ROOT

pytestmark = pytest.mark.skipif(not (BUILD / "simulator").is_dir(), reason="the simulated GPU needs the CUDA toolkit")

BRIEF_METHODS = [
    "nasgc --epochs 5 --max-order 8 --hidden 32",
    "nasgc --epochs 2 --max-order 4 --hidden 16 --loss euclidean",
    "asgc --epochs 5 --max-order 8 --hidden 32",
    "hole --pretrain-epochs 5 --epochs 2 --rounds 1 --dimensions 32",
    "agc",
    "kmeans",
    "spectral-features",
    "spectral-graph",
]


def simulate(gpu: str, *arguments: object) -> subprocess.CompletedProcess[str]:
    command = [ROOT / "tools/simulate-gpu", "--build", BUILD, *gpu.split(), BUILD / "smoothcut", *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)


def summary_on(device: str, graph: Path, out: Path, options: str, gpu: str = "") -> Any:
    result = simulate(gpu, "cluster", graph, "--out", out / device, "--device", device, *options.split())
    assert result.returncode == 0, result.stderr
    return json.loads((out / device / "summary.json").read_text())


def assert_scores_as_on_the_cpu(graph: Path, out: Path, options: str, margin: float) -> None:
    on_gpu, on_cpu = (summary_on(device, graph, out, options) for device in ("cuda", "cpu"))
    assert on_gpu["device_model"] == "simulated GPU"
    for name in ("acc", "nmi"):
        assert on_gpu["metrics"][name] == pytest.approx(on_cpu["metrics"][name], abs=margin)


def test_the_default_fit_of_cora(shared: Path, tmp_path: Path) -> None:
    assert_scores_as_on_the_cpu(shared / "data/cora.npz", tmp_path, "-k 7", 0.03)


def test_the_default_fit_of_a_tissue(shared: Path, tmp_path: Path) -> None:
    assert_scores_as_on_the_cpu(shared / "kinds/starmap_mpfc_bz5.npz", tmp_path, "-k 4", 0.05)


@pytest.mark.parametrize("method", BRIEF_METHODS)
def test_every_other_method(graph: Path, tmp_path: Path, method: str) -> None:
    assert_scores_as_on_the_cpu(graph, tmp_path, f"-k 3 --method {method}", 0.05)


def test_writes_its_counts(graph: Path, tmp_path: Path) -> None:
    summary_on("cuda", graph, tmp_path, "-k 3 --method kmeans", f"--counts {tmp_path}/counts.json")
    counts = json.loads((tmp_path / "counts.json").read_text())
    replayed = sum(kernel["launches"] for kernel in counts["kernels"].values()) - counts["launches"]
    assert counts["launches"] > 0
    assert replayed > counts["replays"] > 0
    assign = counts["kernels"]["run_kernel<AssignKernel>"]
    assert 0 < assign["bytes_used"] <= 32 * assign["sectors"]


def test_auto_goes_back_to_the_cpu_and_cuda_does_not(graph: Path, tmp_path: Path) -> None:
    # So many epochs would be worth a GPU, were training not to stop early.
    options = "-k 3 --method nasgc --max-epochs 100000 --hidden 16 --max-order 8 --stop-threshold 0.9 --quiet"
    summary = summary_on("auto", graph, tmp_path, options, "--memory 2000 --taken 1900")
    assert summary["device"] == "cpu"
    assert any("in place of a GPU" in note and "out of memory" in note for note in summary["notes"])

    refused = simulate(
        "--memory 2000 --taken 1400", "cluster", graph, "--dry-run", "--device", "cuda", *options.split()
    )
    assert refused.returncode != 0
    assert "other work leaves only" in refused.stderr


def test_lists_each_device() -> None:
    assert simulate("--devices 3", "devices").stdout.count("simulated GPU") == 3
    assert "no CUDA-capable device" in simulate("--devices 0", "devices").stdout
