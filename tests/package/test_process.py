"""The package as one part of a program: threads, signals, streams and imports."""

import io
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import smoothcut
import torch
from conftest import assert_same
from sklearn.cluster import KMeans

ENDLESS = {"n_clusters": 3, "epochs": 1_000_000, "threads": 1}


def python(code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=False)


def test_other_threads_run_during_a_fit_and_ctrl_c_stops_it(small):
    def interrupt():
        # This many turns would never come if the fit kept the GIL.
        for _ in range(200):
            time.sleep(0.002)
        sent.append(time.monotonic())
        signal.raise_signal(signal.SIGINT)

    sent = []
    estimator = smoothcut.NASGC(**ENDLESS)
    # A shell starts background jobs with this signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        estimator.fit(small.X, adjacency=small.A)
    signal.signal(signal.SIGINT, before)
    assert time.monotonic() - sent[0] < 5
    assert not hasattr(estimator, "labels_")
    assert estimator.set_params(epochs=1).fit(small.X, adjacency=small.A).n_clusters_ == 3


def test_fits_in_threads_beside_pytorch_and_scikit_learn(small):
    def fit(seed):
        torch.ones(300, 300) @ torch.ones(300, 300)
        KMeans(3, n_init=1).fit(small.X)
        return smoothcut.NASGC(3, epochs=5, random_state=seed, threads=2).fit(small.X, adjacency=small.A)

    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(fit, range(4)))
    for seed, fitted in enumerate(together):
        assert_same(fitted, fit(seed))


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Notebook(io.StringIO):
    pass


@pytest.mark.parametrize(("stream", "redraws"), [(Terminal, True), (Notebook, True), (io.StringIO, False)])
def test_redraws_the_bar_only_where_that_works(small, monkeypatch, stream, redraws):
    monkeypatch.setitem(sys.modules, "ipykernel.iostream", SimpleNamespace(OutStream=Notebook))
    monkeypatch.setattr(sys, "stderr", stream())
    smoothcut.Smoothcut(3, verbose=True).fit(small.X, adjacency=small.A)
    shown = sys.stderr.getvalue()
    assert shown.startswith("using cpu")
    assert "3 clusters of 200 nodes" in shown
    assert ("\rpreparing" in shown) == redraws


def test_an_error_in_showing_progress_stops_the_fit(small, monkeypatch):
    class Closing(Terminal):
        def write(self, text):
            if "/1000000  loss" in text:
                raise BrokenPipeError
            return super().write(text)

    monkeypatch.setattr(sys, "stderr", Closing())
    with pytest.raises(BrokenPipeError):
        smoothcut.NASGC(verbose=True, **ENDLESS).fit(small.X, adjacency=small.A)


def test_is_silent_and_needs_only_numpy():
    result = python("""
import sys, numpy
before = set(sys.modules)
import smoothcut
graph = smoothcut.generate(200)
smoothcut.Smoothcut(5).fit(graph.features, graph.labels, adjacency=graph.edge_index).report()
loaded = {name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names
assert loaded <= {"smoothcut", "numpy"}, loaded
assert "libcublas" not in open("/proc/self/maps").read()
""")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_the_command_is_the_program():
    command = "import smoothcut_command; smoothcut_command.main()"
    assert python(command, "--version").stdout.strip() == smoothcut.__version__
    assert python(command, "cluster").returncode == 2


def test_pytorchs_thread_count_does_not_reach_a_fit():
    code = "import smoothcut; print(smoothcut.Device().model)"
    assert python(f"import torch; torch.set_num_threads(7); {code}").stdout == python(code).stdout != ""


def test_fits_in_a_process_that_was_forked_after_a_fit():
    # The graph is large enough for the threads of the generator and of the sort.
    result = python("""
import os, signal, smoothcut
device = smoothcut.Device("cpu", threads=2)
def fit():
    graph = smoothcut.generate(20_000, edges=600_000, features=4)
    smoothed = smoothcut.propagate(graph.features, graph.edge_index, device=device)
    return smoothcut.AGC(5, order=1, threads=2).fit(smoothed, adjacency=graph.edge_index).labels_
labels = fit()
if os.fork() == 0:
    signal.alarm(60)
    os._exit(0 if (fit() == labels).all() else 1)
assert os.wait()[1] == 0
""")
    assert result.returncode == 0, result.stderr
