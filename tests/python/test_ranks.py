"""One fit on several ranks, against one process."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, DEVICE, ROOT, cluster, smoothcut
from launch import MPIRUN, fit, messages, mpirun, needs_mpi, on_ranks, summary_of, two_hosts
from sklearn.metrics import adjusted_rand_score

pytestmark = needs_mpi

METHODS = ["-k 4", "-k auto", "-k 4 --method agc", "-k 4 --method nasgc --epochs 6 --max-order 8 --hidden 16"]


def converted(folder: Path, *sources: object) -> Path:
    result = smoothcut("convert", *sources, "--out", folder)
    assert result.returncode == 0, result.stderr
    return folder


def generated(folder: Path, shape: str) -> Path:
    assert smoothcut("generate", *shape.split(), "--out", folder / "graph.npz").returncode == 0
    return converted(folder / "graph", folder / "graph.npz")


@pytest.fixture(scope="module")
def planted(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return generated(tmp_path_factory.mktemp("planted"), "--nodes 1200 --edges 9000 --features 24 -k 4 --noise 0.25")


@pytest.fixture(scope="module")
def words(tmp_path_factory: pytest.TempPathFactory, graph: Path) -> Path:
    return converted(tmp_path_factory.mktemp("words"), graph)


@pytest.fixture
def earlier(tmp_path: Path, planted: Path) -> Path:
    cluster(planted, tmp_path / "earlier", "-k", 2, "--method", "kmeans")
    return tmp_path / "earlier"


def files_in(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def column(out: Path, index: int) -> list[str]:
    return [line.split(",")[index] for line in (out / "clusters.csv").read_text().splitlines()[1:]]


def agreement(first: Path, second: Path) -> float:
    assert column(first, 0) == column(second, 0)
    return float(adjusted_rand_score(column(first, 1), column(second, 1)))


@pytest.mark.parametrize("method", METHODS)
def test_any_number_of_ranks_agrees_with_one_process(planted: Path, tmp_path: Path, method: str) -> None:
    alone = cluster(planted, tmp_path / "alone", *method.split())
    assert alone["metrics"]["ari"] > 0.9
    for count in (1, 2, 3, 4):
        summary = on_ranks(count, planted, tmp_path / "shared", *method.split())
        assert agreement(tmp_path / "alone", tmp_path / "shared") >= 0.98
        assert summary["ranks"]["count"] == count
        assert (summary["ranks"]["bytes_received"] > 0) == (count > 1)
        for name in ("nodes", "edges", "input", "files"):
            assert summary[name] == alone[name]


@pytest.mark.parametrize(("name", "k"), [("cora", 7), ("citeseer", 6)])
def test_a_real_graph_scores_within_the_noise_of_seeds(shared: Path, tmp_path: Path, name: str, k: int) -> None:
    folder = converted(tmp_path / name, shared / f"data/{name}.npz")
    alone = cluster(folder, tmp_path / "alone", "-k", k, "--runs", 4)
    seeds = [run["metrics"]["nmi"] for run in alone["runs"]]
    for count in (2, 3, 4):
        found = on_ranks(count, folder, tmp_path / "shared", "-k", k)["metrics"]["nmi"]
        assert min(seeds) - 0.01 <= found <= max(seeds) + 0.01


def test_equally_many_ranks_repeat_their_bytes_and_write_one_embedding(words: Path, tmp_path: Path) -> None:
    for name in ("first", "second"):
        on_ranks(3, words, tmp_path / name, "-k", 3, "--embedding")
    for name in ("clusters.csv", "levels.csv", "embedding.npy"):
        assert (tmp_path / "first" / name).read_bytes() == (tmp_path / "second" / name).read_bytes()
    cluster(words, tmp_path / "alone", "-k", 3, "--embedding")
    ours, theirs = (np.load(tmp_path / name / "embedding.npy") for name in ("first", "alone"))
    # An axis may have the other sign.
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=0.02 * np.abs(theirs @ theirs.T).max())


def test_ids_gaps_and_labels_follow_their_rows(tmp_path: Path) -> None:
    rng = np.random.default_rng(0)
    group = rng.permutation(np.arange(400) % 2)
    pairs = [(a, b) for a, b in rng.integers(400, size=(6000, 2)) if group[a] == group[b] or rng.random() < 0.05]
    (tmp_path / "edges.csv").write_text("source,target\n" + "".join(f"n{a},n{b}\n" for a, b in pairs))
    cells = (3 * group[:, None] + rng.normal(size=(400, 3))).round(2).astype(str)
    cells[rng.random(cells.shape) < 0.1] = ""
    rows = [f"n{node},{','.join(cells[node])}\n" for node in rng.permutation(400)[:380]]
    (tmp_path / "nodes.csv").write_text("id,age,size,price\n" + "".join(rows))
    (tmp_path / "labels.csv").write_text("id,label\n" + "".join(f"n{node},{group[node]}\n" for node in range(400)))
    folder = converted(tmp_path / "graph", tmp_path / "edges.csv", "--features", tmp_path / "nodes.csv")
    cluster(folder, tmp_path / "alone", "-k", 2)
    summary = on_ranks(3, folder, tmp_path / "shared", "-k", 2, "--labels", tmp_path / "labels.csv")
    assert agreement(tmp_path / "alone", tmp_path / "shared") >= 0.98
    assert summary["metrics"]["ari"] > 0.95


@pytest.mark.parametrize("method", METHODS)
def test_a_rank_without_rows_is_ordinary(tmp_path: Path, method: str) -> None:
    # One node's loops are nearly all of the edges, so it alone fills the middle ranks' shares.
    rng = np.random.default_rng(0)
    group = np.arange(80) // 20
    pairs = np.argwhere(np.triu(group[:, None] == group, 1))
    np.savez(tmp_path / "graph.npz", edge_index=np.vstack([pairs, np.full((50_000, 2), 40)]).T, y=group)
    np.save(tmp_path / "x.npy", 4 * np.eye(4)[group] + rng.normal(scale=0.2, size=(80, 4)))
    folder = converted(tmp_path / "graph", tmp_path / "graph.npz", "--features", tmp_path / "x.npy")
    assert on_ranks(4, folder, tmp_path / "out", "--embedding", *method.split())["metrics"]["ari"] == 1
    assert len(np.load(tmp_path / "out/embedding.npy")) == 80


def test_a_model_from_ranks_assigns_on_ranks_as_in_one_process(planted: Path, tmp_path: Path) -> None:
    on_ranks(2, planted, tmp_path / "fit", "-k", 4)
    assign = ("assign", tmp_path / "fit", planted, "--device", DEVICE, "--threads", 1, "--out")
    assert smoothcut(*assign, tmp_path / "alone").returncode == 0
    result = mpirun("-n", 3, BUILD / "smoothcut", *assign, tmp_path / "shared", "--mpi")
    assert summary_of(result, tmp_path / "shared")["ranks"]["count"] == 3
    assert column(tmp_path / "shared", 1) == column(tmp_path / "alone", 1)
    assert agreement(tmp_path / "fit", tmp_path / "shared") >= 0.98


def test_the_folders_of_every_release_open(shared: Path, tmp_path: Path) -> None:
    folders = [path.parent for path in (shared / "released").rglob("smoothcut_graph_indptr.npy")]
    assert folders
    for folder in folders:
        alone = cluster(folder, tmp_path / "alone", "-k", 3)
        assert on_ranks(2, folder, tmp_path / "shared", "-k", 3)["edges"] == alone["edges"]
        assert agreement(tmp_path / "alone", tmp_path / "shared") >= 0.9


def test_a_dry_run_is_printed_once_and_a_rank_needs_less(planted: Path, tmp_path: Path) -> None:
    peaks = []
    for count in (1, 3):
        printed = mpirun("-n", count, *fit(planted, tmp_path / "out", "-k", 4, "--dry-run")).stdout
        (peak,) = re.findall(r"^peak_bytes +(\d+)", printed, re.MULTILINE)
        peaks.append(int(peak))
    assert peaks[1] < peaks[0]
    assert not list(tmp_path.iterdir())


def test_ranks_share_their_hosts_cores_and_memory(planted: Path, tmp_path: Path) -> None:
    def allowance(count: int) -> tuple[int, int]:
        result = mpirun("-n", count, "env", "-u", "OMP_NUM_THREADS", *fit(planted, tmp_path, "--dry-run", device="cpu"))
        threads, limit = re.search(r"(\d+) thread", result.stderr), re.search(r"limit_bytes +(\d+)", result.stdout)
        assert threads
        assert limit
        return int(threads[1]), int(limit[1])

    (threads, memory), halves = allowance(1), allowance(2)
    assert halves == (max(threads // 2, 1), memory // 2)


def assert_refused(result: subprocess.CompletedProcess[str], cause: str) -> None:
    assert result.returncode == 2, result.stderr
    (message,) = messages(result.stderr)
    assert cause in message


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--colour", "--colour"), ("-k 5000", "k is 5000"), ("-k 4 --method hole", "hole"), ("--device cuda:99", "cuda")],
)
def test_bad_usage_is_told_once(planted: Path, earlier: Path, options: str, cause: str) -> None:
    before = files_in(earlier)
    assert_refused(mpirun("-n", 3, *fit(planted, earlier)[:-2], *options.split()), cause)
    assert files_in(earlier) == before


def test_other_input_is_sent_to_convert(graph: Path, tmp_path: Path) -> None:
    assert_refused(mpirun("-n", 3, *fit(graph, tmp_path)), "smoothcut convert")


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("features", np.nan, "NaN at row 1199"),
        ("smoothcut_graph_indices", 5000, "column 5000"),
        ("smoothcut_graph_indptr", 1, "offsets"),
    ],
)
def test_damage_in_the_last_rows_is_told_once(
    planted: Path, earlier: Path, name: str, value: float, cause: str
) -> None:
    folder = shutil.copytree(planted, earlier.parent / "damaged")
    np.load(folder / f"{name}.npy", mmap_mode="r+").reshape(-1)[-1] = value
    before = files_in(earlier)
    assert_refused(mpirun("-n", 3, *fit(folder, earlier, "-k", 4)), cause)
    assert files_in(earlier) == before


@pytest.mark.parametrize("writer", ["waits", "is stuck"])
def test_what_one_rank_cannot_read_ends_all(planted: Path, earlier: Path, writer: str) -> None:
    os.mkfifo(pipe := earlier.parent / "pipe")
    options = ("--labels", pipe) if writer == "is stuck" else ()
    before = files_in(earlier)
    ranks = ("-n", 2, *fit(planted, earlier, *options), ":", "-n", 1, *fit(earlier.parent / "unmounted", earlier))
    assert_refused(mpirun(*ranks), "unmounted")
    assert files_in(earlier) == before


def test_hosts_with_different_folders_are_refused(planted: Path, words: Path, tmp_path: Path) -> None:
    assert_refused(mpirun("-n", 1, *fit(planted, tmp_path), ":", "-n", 2, *fit(words, tmp_path)), "different graphs")


def test_the_program_needs_no_mpi_until_it_is_asked_for(planted: Path, tmp_path: Path) -> None:
    alone = [shutil.copy(BUILD / "smoothcut", tmp_path), "cluster", planted, "--out", tmp_path / "out"]
    subprocess.run(alone, capture_output=True, check=True)
    assert_refused(subprocess.run([*alone, "--mpi"], capture_output=True, text=True, check=False), "install an MPI")


def test_ranks_of_another_launcher_do_not_each_fit_alone(planted: Path, tmp_path: Path) -> None:
    command = list(map(str, ["env", "PMI_SIZE=4", *fit(planted, tmp_path)]))
    assert_refused(subprocess.run(command, capture_output=True, text=True, check=False), "4 ranks were started")


def is_running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize(
    ("target", "sent"), [(2, signal.SIGKILL), (0, signal.SIGKILL), (1, signal.SIGINT), ("mpirun", signal.SIGINT)]
)
def test_a_signal_ends_all_ranks(planted: Path, earlier: Path, target: int | str, sent: signal.Signals) -> None:
    before = files_in(earlier)
    noting = ["sh", "-c", 'echo $$ > "$0/$OMPI_COMM_WORLD_RANK.pid"; exec "$@"', earlier.parent]
    endless = fit(planted, earlier, "-k", 4, "--method", "nasgc", "--epochs", 100_000, "--threads", 1)
    command = list(map(str, [*MPIRUN, "-n", 3, *noting, *endless]))
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as launcher:
        try:
            assert launcher.stderr
            assert any(line.startswith("using") for line in launcher.stderr)
            pids = {int(path.stem): int(path.read_text()) for path in earlier.parent.glob("*.pid")}
            os.kill(launcher.pid if isinstance(target, str) else pids[target], sent)
            _, rest = launcher.communicate(timeout=30)
        finally:
            launcher.terminate()
    assert launcher.returncode != 0
    assert len(messages(rest)) <= 1
    for _ in range(100):
        time.sleep(0.1 * any(map(is_running, pids.values())))
    assert not any(map(is_running, pids.values()))
    assert files_in(earlier) == before


def test_two_hosts_give_the_bytes_of_one(planted: Path, tmp_path: Path) -> None:
    on_ranks(4, planted, tmp_path / "near", "-k", 4, "--embedding")
    with two_hosts(tmp_path) as hosts:
        ranks = fit(planted, tmp_path / "far", "-k", 4, "--embedding", "--threads", 1)
        summary = summary_of(mpirun(*hosts.options, "-n", 4, *ranks, before=hosts.enter), tmp_path / "far")
        assert hosts.bytes_received() > summary["ranks"]["bytes_received"] / 2
    for name in ("clusters.csv", "embedding.npy"):
        assert (tmp_path / "near" / name).read_bytes() == (tmp_path / "far" / name).read_bytes()


@pytest.mark.skipif(
    DEVICE != "cpu" or not (BUILD / "simulator/libsimulated_nccl.so").exists(), reason="NCCL's twin is not built"
)
@pytest.mark.parametrize("method", ["-k 3", "-k auto", *(method.replace("4", "3") for method in METHODS[2:])])
def test_simulated_gpus_give_the_same_bytes_over_every_transport(words: Path, tmp_path: Path, method: str) -> None:
    cluster(words, tmp_path / "cpu", *method.split())
    machines = {"--devices 2": "NCCL"}
    if method == "-k 3":
        machines |= {
            "--devices 2 --seed 2": "NCCL",
            "--devices 1": "MPI through the host, as ranks share a GPU",
            "--devices 2 --no-nccl": "MPI through the host, as NCCL could not be loaded",
        }
    embeddings = set()
    for machine, transport in machines.items():
        simulate = [ROOT / "tools/simulate-gpu", "--build", BUILD, "--small", *machine.split()]
        ranks = fit(words, tmp_path / "gpu", "--embedding", *method.split(), device="auto")
        summary = summary_of(mpirun("-n", 2, "-x", "OMP_NUM_THREADS=1", *simulate, *ranks), tmp_path / "gpu")
        assert (summary["device_model"], summary["ranks"]["transport"]) == ("simulated GPU", transport)
        assert agreement(tmp_path / "cpu", tmp_path / "gpu") >= 0.98
        embeddings.add((tmp_path / "gpu/embedding.npy").read_bytes())
    assert len(embeddings) == 1
