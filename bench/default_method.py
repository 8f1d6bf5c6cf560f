#!/usr/bin/env python3
"""Scores the default method on every labelled .npz file in a folder, with what each step contributes.

Cells are ACC / NMI, as the mean over the seeds.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from harness import Json, Runner, mean_metrics, print_header, print_row, read_sparse, save, scores

STEPS = {"Not refined": ["--refine", "off"], "With a sensor": ["--epochs", "24"], "The default": []}


def thin(graph: Path, out: Path) -> Path:
    """Keeps the largest class whole and, by falling size, 45% down to 25% of the others."""
    arrays = np.load(graph)
    labels = arrays["labels"]
    classes = np.argsort(-np.bincount(labels), kind="stable")
    random = np.random.default_rng(0)
    kept = []
    for label, share in zip(classes, [1, *np.linspace(0.45, 0.25, len(classes) - 1)], strict=True):
        members = np.flatnonzero(labels == label)
        kept.append(random.choice(members, round(share * len(members)), replace=False))
    nodes = np.sort(np.concatenate(kept))
    thinned = {"labels": labels[nodes]}
    for name in ("adj", "attr"):
        matrix = read_sparse(arrays, name)[nodes]
        matrix = matrix[:, nodes] if name == "adj" else matrix
        thinned |= {f"{name}_{part}": getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")}
    np.savez(out, **thinned)
    return out


def mean_scores(summaries: list[Json]) -> str:
    means = [mean_metrics(summary) for summary in summaries]
    return scores({"metrics": {name: np.mean([mean[name] for mean in means]) for name in ("acc", "nmi")}})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--graphs", nargs="+", help="only these, by name")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--unequal", action="store_true", help="thin all classes but the largest first")
    parser.add_argument("--brief", action="store_true", help="only the default itself")
    Runner.add_options(parser)
    args = parser.parse_args()
    runner = Runner(args.device, args.threads)
    steps = dict(list(STEPS.items())[-1:]) if args.brief else STEPS

    figures: dict[str, dict[str, Json]] = {}
    print_header(["Graph", *steps, *([] if args.brief else ["One fit (s)", "k", "-k auto"])])
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.graphs or sorted(path.stem for path in args.folder.glob("*.npz")):
            graph = args.folder / f"{name}.npz"
            graph = thin(graph, Path(scratch) / graph.name) if args.unequal else graph
            found = figures[name] = {step: runner.cluster(graph, "--runs", args.runs, *steps[step]) for step in steps}
            cells: list[object] = [name, *(scores(summary) for summary in found.values())]
            if not args.brief:
                found |= {"one": runner.cluster(graph), "auto": runner.cluster(graph, choose_k=True)}
                cells += [f"{found['one']['seconds']['fit']:.2f}", found["one"]["clusters"], found["auto"]["clusters"]]
            print_row(cells)
    print_row(["mean", *(mean_scores([found[step] for found in figures.values()]) for step in steps)])
    save(args.json, figures)


if __name__ == "__main__":
    main()
