"""Runs the manual's examples. Those in C++ are built as an outside project, against the installed library."""

import json
import re
import subprocess
import sys

from tests.package.guides import examples
from tests.python.conftest import BUILD, ROOT

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def test_every_link_leads_somewhere_and_every_page_is_reached():
    reached, broken = {ROOT / "README.md"}, []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
            target = (page.parent / path).resolve() if path else page
            headings = re.findall(r"^#+ (.*)", prose_of(target), re.MULTILINE) if anchor and target.exists() else []
            anchors = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
            if not target.exists() or anchor not in {"", *anchors}:
                broken.append(f"{page.name}: {path}#{anchor}")
            reached |= {target} - {page}
    assert not broken
    assert not {*PAGES, *(ROOT / "docs/pictures").iterdir()} - reached


def test_the_manual_cites_one_commit():
    """It is the last that ran on a GPU."""
    cited = {commit for page in PAGES for commit in re.findall(r"`([0-9a-f]{7})`", page.read_text())}
    assert len(cited) == 1, cited


def test_the_references_are_current():
    run(sys.executable, ROOT / "tools/reference", "--check")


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
    assert run(tmp_path / "build/models", *[tmp_path / "graph.npz"] * 2, tmp_path / "model.smoothcut") == "1\n"
