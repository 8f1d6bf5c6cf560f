"""Runs the manual's examples. Those in C++ are built as an outside project, against the installed library."""

import json
import re
import subprocess

from tests.python.conftest import BUILD, ROOT


def examples(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
    assert blocks
    return blocks


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    for block in examples("python.md", "python"):
        exec(block, names)
    assert (tmp_path / "report.html").exists()


def test_an_outside_project_builds_against_the_installed_library(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "staged")
    # Nothing may depend on where it was installed.
    prefix = (tmp_path / "staged").rename(tmp_path / "prefix")
    for file in prefix.rglob("*.cmake"):
        assert str(ROOT) not in file.read_text()

    (tmp_path / "CMakeLists.txt").write_text("".join(examples("library.md", "cmake")))
    for block in examples("library.md", "cpp"):
        (tmp_path / re.match(r"// (\w+\.cpp)", block)[1]).write_text(block)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")

    assert run(tmp_path / "build/arrays") == "0 0 0 0 1 1 1\n"
    assert "libzip" not in run("ldd", tmp_path / "build/arrays")
    run(prefix / "bin/smoothcut", "generate", "--nodes", "300", "-k", "3", "--out", tmp_path / "graph.npz")
    summary = json.loads(run(tmp_path / "build/files", tmp_path / "graph.npz"))
    assert summary["metrics"]["acc"] > 0.8
