"""Clusters a graph from Python and from the command line, with whatever Smoothcut this interpreter has installed.

tools/wheel runs this in an environment that has only NumPy besides.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import smoothcut

COMMAND = Path(sys.executable).with_name("smoothcut")
# Every Linux has these, and a wheel must not bring them.
SYSTEM_LIBRARIES = {
    "libc",
    "libm",
    "libmvec",
    "libdl",
    "librt",
    "libpthread",
    "libresolv",
    "libstdc++",
    "libgcc_s",
    "libz",
    "libexpat",
}
EXTRAS = ("libcublas", "libarrow", "libparquet")


def check_self_contained():
    package = Path(smoothcut.__file__).parent
    # These two must take the machine's own libraries, with all that those need.
    on_ranks = {package / f"libsmoothcut_{name}.so" for name in ("mpi", "nccl")}
    assert not [*package.parent.rglob("libmpi*"), *package.parent.rglob("libnccl*")]
    for binary in {package / "smoothcut", *package.glob("*.so")} - on_ranks:
        listed = subprocess.run(["ldd", binary], capture_output=True, text=True, check=True).stdout
        for name, _, path, *_ in (line.split() for line in listed.splitlines() if "=>" in line):
            expected = name.partition(".so")[0] in SYSTEM_LIBRARIES or name.startswith(EXTRAS)
            assert expected or Path(path).is_relative_to(package.parent), f"{binary.name} takes {name} from {path}"


def check_clusters():
    graph = smoothcut.generate(1000, n_clusters=4)
    model = smoothcut.Smoothcut(4).fit(graph.features, adjacency=graph.edge_index)
    assert smoothcut.metrics(graph.labels, model.labels_).nmi > 0.5
    assert model.report().startswith("<!doctype html>")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(
            [COMMAND, "generate", "--nodes", "1000", "-k", "4", "--out", "graph.npz"], cwd=folder, check=True
        )
        subprocess.run([COMMAND, "cluster", "graph.npz", "-k", "4", "--out", "out"], cwd=folder, check=True)
        written = np.loadtxt(Path(folder, "out/clusters.csv"), delimiter=",", skiprows=1, usecols=1)
    assert np.array_equal(written, model.labels_)


def check_loads_a_module():
    # MATLAB's format 5: a header, then a matrix's class, shape, name and values, each after its type and length.
    header = b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM"
    tags = np.array([14, 184, 6, 8, 6, 0, 5, 8, 4, 4, 1, 1, ord("W"), 0, 9, 128], "<i4")
    matrix = header + tags.tobytes() + np.kron(np.eye(2), np.ones((2, 2))).tobytes()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "graph.mat").write_bytes(matrix)
        subprocess.run([COMMAND, "info", "graph.mat"], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def check_parquet():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "edges.csv").write_text("source,target\na,b\nb,c\nc,a\nd,e\ne,f\nf,d\n")
        for arguments in ("cluster edges.csv -k 2 --parquet --out out", "score out/clusters.parquet edges.csv"):
            subprocess.run([COMMAND, *arguments.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    assert Path(smoothcut.__file__).is_relative_to(sys.prefix)
    if "--self-contained" in sys.argv:
        check_self_contained()
    if "--parquet" in sys.argv:
        check_parquet()
    check_clusters()
    check_loads_a_module()
    print(f"Smoothcut {smoothcut.__version__} gives the same clusters from Python and from the command line.")
