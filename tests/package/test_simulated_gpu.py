"""The package on the simulated GPU. Each test is a program, as that GPU is given to a whole process."""

import subprocess
import sys

import pytest

from tests.python.conftest import BUILD, ROOT

pytestmark = pytest.mark.skipif(
    not (BUILD / "simulator/libsimulated_cuda.so").exists(),
    reason="the simulated GPU needs the CUDA toolkit and tools/build --tests",
)

GIVES_MEMORY_BACK = """
import ctypes, sys, numpy, scipy.sparse, smoothcut

def free_mebibytes():
    runtime, free, total = ctypes.CDLL(sys.argv[1]), ctypes.c_size_t(), ctypes.c_size_t()
    assert runtime.cudaMemGetInfo(ctypes.byref(free), ctypes.byref(total)) == 0
    return free.value >> 20

device = smoothcut.Device("cuda")
idle = free_mebibytes()
smoothcut.propagate(numpy.ones((10_000, 1500), "float32"), scipy.sparse.eye(10_000).tocsr(), 1, device=device)
print(idle - free_mebibytes())
"""

FITS_A_LARGE_JOB = """
import smoothcut

X, edges, _ = smoothcut.generate(300, features=8, n_clusters=3)
# So many epochs would be worth a GPU, were training not to stop early.
model = smoothcut.NASGC(3, max_epochs=100_000, hidden=16, max_order=8, stop_threshold=0.9)
print(model.fit(X, adjacency=edges).summary_["device"])
"""


def simulate(gpu: str, program: str, *arguments: object) -> subprocess.CompletedProcess[str]:
    command = [ROOT / "tools/simulate-gpu", "--build", BUILD, *gpu.split(), sys.executable, "-c", program, *arguments]
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result


def test_a_device_that_is_kept_gives_its_memory_back() -> None:
    assert int(simulate("", GIVES_MEMORY_BACK, BUILD / "simulator/libsimulated_gpu.so").stdout) <= 64


def test_auto_goes_back_to_the_cpu_with_a_warning() -> None:
    result = simulate("--memory 2000 --taken 1900", FITS_A_LARGE_JOB)
    assert result.stdout.strip() == "cpu"
    assert "the CPU was used in place of a GPU" in result.stderr
