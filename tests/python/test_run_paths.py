"""Nothing that is built looks for libraries in the working directory."""

import re
import subprocess

from conftest import BUILD


def test_every_run_path_is_absolute_or_beside_the_program() -> None:
    built = [*BUILD.glob("smoothcut*"), *BUILD.glob("*.so"), *BUILD.glob("python/smoothcut/*")]
    listing = subprocess.run(["readelf", "--dynamic", *built], capture_output=True, text=True, check=False).stdout
    entries = [entry for path in re.findall(r"\((?:RUNPATH|RPATH)\).*\[(.*)\]", listing) for entry in path.split(":")]
    assert entries
    assert [entry for entry in entries if not entry.startswith(("/", "$ORIGIN"))] == []
