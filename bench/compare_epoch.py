"""NAS-GC with its presets, beside the PyTorch reference: an epoch, and our whole fit against its epochs alone.

An epoch's time is the mean over all but the first. Our CPU time is the whole process's, with loading and the report.
"""

import contextlib
import importlib
import io
import json
import sys
import time
from functools import partial
from types import ModuleType, SimpleNamespace
from unittest import mock

import torch
from comparison import Comparison, conclude, try_peers
from harness import SHARED, Json, Stopwatch, print_header, print_row, scores
from shapes import Graph

GRAPHS = {"smoke": ["texas"], "quick": ["cora", "wiki"], "full": ["cora", "citeseer", "wiki"]}
MEASURES = {"seconds_per_epoch": "Epoch (s)", "fit_seconds": "Fit (s)", "cpu_seconds": "CPU (s)"}
TRIAL_EPOCHS = 3


def fit_reference(reference: ModuleType, options: list[str], ordering: str, epochs: int) -> Json:
    readings = []  # The reference looks at the clock as each epoch starts and ends.

    def perf_counter() -> float:
        readings.append(time.process_time())
        return time.perf_counter()

    with (
        mock.patch.object(sys, "argv", [reference.__name__, *options, "--ordering", ordering, "--epochs", str(epochs)]),
        mock.patch.object(reference, "time", SimpleNamespace(perf_counter=perf_counter)),
        contextlib.redirect_stdout(io.StringIO()) as printed,
    ):
        reference.main()
    result: Json = json.loads(printed.getvalue())
    return result | {
        "metrics": {name: percent / 100 for name, percent in result["metrics"].items()},
        "fit_seconds": epochs * result["seconds_per_epoch"],
        "cpu_seconds": epochs * (readings[-1] - readings[2]) / (epochs - 1),
    }


def fit_compiled(reference: ModuleType, options: list[str], ordering: str, epochs: int) -> Json:
    """Compiles the sensor's step; the loop around it has shapes that depend on the data. The first fit meets every
    shape, so that the second pays for no compiling."""
    torch.compiler.reset()
    with mock.patch.object(reference.Sensor, "step", torch.compile(reference.Sensor.step, dynamic=True)):
        fit_reference(reference, options, ordering, epochs)
        return fit_reference(reference, options, ordering, epochs)


def fit_all(comparison: Comparison, reference: ModuleType, graph: Graph, epochs: int) -> Json:
    preset = ["--preset", graph.name if graph.name in reference.PRESETS else "cora"]
    with Stopwatch() as stopwatch:
        ours = comparison.runner.cluster(graph.path, "--method", "nasgc", *preset, "--epochs", epochs)
    seconds = ours["seconds"]
    ours |= {"seconds_per_epoch": seconds["epoch"], "fit_seconds": seconds["fit"], "cpu_seconds": stopwatch.cpu_seconds}

    options = [str(graph.path), *preset, "--device", comparison.runner.device]
    measure = "cpu_seconds" if comparison.runner.threads == 1 and not comparison.on_gpu else "fit_seconds"
    faster = min(("projected", "direct"), key=lambda way: fit_reference(reference, options, way, TRIAL_EPOCHS)[measure])
    results = {"Smoothcut": ours, f"PyTorch, {faster}": fit_reference(reference, options, faster, epochs)}
    if comparison.size != "quick":
        results |= try_peers(
            {f"PyTorch, {faster}, compiled": partial(fit_compiled, reference, options, faster, epochs)}
        )
    return results


def run(comparison: Comparison, figures: Json) -> None:
    if not (SHARED / "reference").is_dir():
        print(f"Skipped: {SHARED} has no reference.")
        return
    sys.path.insert(0, str(SHARED / "reference"))
    reference = importlib.import_module("nasgc_torch")
    epochs = 2 if comparison.size == "smoke" else 200 if comparison.on_gpu and comparison.size == "full" else 40

    speed_ups: dict[str, list[float]] = {measure: [] for measure in MEASURES}
    print_header(["Graph", f"Version, {epochs} epochs", *MEASURES.values(), "Mean order", "ACC / NMI"])
    for graph in comparison.graphs(GRAPHS):
        figures[graph.name] = fit_all(comparison, reference, graph, epochs)
        ours, *theirs = figures[graph.name].values()
        for version, result in figures[graph.name].items():
            cells = [f"{result[measure]:.3g} ({result[measure] / ours[measure]:.1f}x)" for measure in MEASURES]
            print_row([graph.name, version, *cells, f"{result['mean_order']:.1f}", scores(result)])
        for measure, ratios in speed_ups.items():
            ratios.append(min(result[measure] for result in theirs) / ours[measure])
    for measure, ratios in speed_ups.items():
        conclude(figures, f"{MEASURES[measure]}, against the fastest PyTorch version", ratios)
