"""An epoch of NAS-GC with its presets, beside the PyTorch reference. Times are means over all epochs but the first."""

import contextlib
import importlib
import io
import json
import sys
from functools import partial
from types import ModuleType
from unittest import mock

import torch
from comparison import Comparison, conclude, try_peers
from harness import SHARED, Json, print_header, print_row, scores
from shapes import Graph

GRAPHS = {"smoke": ["texas"], "quick": ["cora", "wiki"], "full": ["cora", "citeseer", "wiki"]}


def fit_reference(reference: ModuleType, graph: Graph, ordering: str, options: list[str]) -> Json:
    arguments = [reference.__name__, str(graph.path), "--ordering", ordering, *options]
    with mock.patch.object(sys, "argv", arguments), contextlib.redirect_stdout(io.StringIO()) as printed:
        reference.main()
    result: Json = json.loads(printed.getvalue())
    return result | {"metrics": {name: percent / 100 for name, percent in result["metrics"].items()}}


def fit_compiled(reference: ModuleType, graph: Graph, ordering: str, options: list[str]) -> Json:
    """Compiles the sensor's step; the loop around it has shapes that depend on the data. The first fit meets every
    shape, so that the second pays for no compiling."""
    torch.compiler.reset()
    with mock.patch.object(reference.Sensor, "step", torch.compile(reference.Sensor.step, dynamic=True)):
        fit_reference(reference, graph, ordering, options)
        return fit_reference(reference, graph, ordering, options)


def run(comparison: Comparison, figures: Json) -> None:
    if not (SHARED / "reference").is_dir():
        print(f"Skipped: {SHARED} has no reference.")
        return
    sys.path.insert(0, str(SHARED / "reference"))
    reference = importlib.import_module("nasgc_torch")
    epochs = {"smoke": 2, "quick": 8, "full": 200 if comparison.on_gpu else 20}[comparison.size]

    speed_ups = []
    print_header(["Graph", "Version", f"Epoch (ms), of {epochs}", "Against ours", "Mean order", "ACC / NMI"])
    for graph in comparison.graphs(GRAPHS):
        shared = ["--preset", graph.name if graph.name in reference.PRESETS else "cora", "--epochs", str(epochs)]
        ours = comparison.runner.cluster(graph.path, "--method", "nasgc", *shared)
        ours["seconds_per_epoch"] = ours["seconds"]["epoch"]
        options = [*shared, "--device", comparison.runner.device]
        theirs = {ordering: fit_reference(reference, graph, ordering, options) for ordering in ("projected", "direct")}
        # Both orderings take the same step, so compiling it spares each the same time.
        faster = min(theirs, key=lambda ordering: theirs[ordering]["seconds_per_epoch"])
        theirs |= try_peers({f"{faster}, compiled": partial(fit_compiled, reference, graph, faster, options)})

        figures[graph.name] = {"Smoothcut": ours} | {f"PyTorch, {name}": result for name, result in theirs.items()}
        for version, result in figures[graph.name].items():
            seconds = result["seconds_per_epoch"]
            cells = [
                f"{1e3 * seconds:.2f}",
                f"{seconds / ours['seconds_per_epoch']:.2f}x",
                f"{result['mean_order']:.1f}",
            ]
            print_row([graph.name, version, *cells, scores(result)])
        speed_ups.append(min(result["seconds_per_epoch"] for result in theirs.values()) / ours["seconds_per_epoch"])
    conclude(figures, "Against the fastest PyTorch version", speed_ups)
