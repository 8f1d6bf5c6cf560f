"""Runs the walk-throughs of docs/guides/ as they are written, for the tests and for their pictures."""

import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.python.conftest import BUILD, ROOT

# Open MPI's, for a container that has few cores and only the user root.
LAUNCHER = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}


def examples(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    return blocks


def run_commands(guide, folder, replacements=(), around=()):
    """Runs its shell commands in `folder`, perhaps inside another command, and returns what they print."""
    script = "".join(examples(f"guides/{guide}.md", "sh")).replace(" docs/", f" {ROOT}/docs/")
    for old, new in dict(replacements).items():
        assert old in script
        script = script.replace(old, new)
    path = os.pathsep.join([str(BUILD), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, **LAUNCHER, "PATH": path}
    command = [*around, "bash", "-euc", script]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def run_python(guide, folder):
    """Returns the names that its Python code has made."""
    import matplotlib

    matplotlib.use("agg")
    names = {}
    with contextlib.ExitStack() as stack:
        stack.callback(os.chdir, Path.cwd())
        os.chdir(folder)
        for block in examples(f"guides/{guide}.md", "python"):
            exec(block, names)
    return names
