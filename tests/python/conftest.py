import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SMOOTHCUT_BUILD", ROOT / "build"))
SHARED = Path(os.environ.get("SMOOTHCUT_SHARED", ROOT.parent / "shared"))
DEVICE = os.environ.get("SMOOTHCUT_DEVICE", "cpu")


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip(f"{SHARED} has no data; set SMOOTHCUT_SHARED")
    return SHARED


def smoothcut(*arguments):
    return subprocess.run([BUILD / "smoothcut", *map(str, arguments)], capture_output=True, text=True, check=False)


def cluster(graph, out, *options):
    """Returns the summary of a run that must succeed."""
    result = smoothcut("cluster", graph, "--out", out, "--device", DEVICE, *options)
    assert result.returncode == 0, result.stderr
    return json.loads((out / "summary.json").read_text())


@pytest.fixture(scope="session")
def graph(tmp_path_factory):
    """300 nodes with word features, in 3 clusters."""
    path = tmp_path_factory.mktemp("graph") / "graph.npz"
    result = smoothcut("generate", "--nodes", 300, "--features", 60, "--words", 8, "--noise", 3, "-k", 3, "--out", path)
    assert result.returncode == 0, result.stderr
    return path
