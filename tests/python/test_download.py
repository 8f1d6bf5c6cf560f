"""`smoothcut download`, against a mirror on the loopback interface."""

import hashlib
import http.server
import signal
import subprocess
import threading
from pathlib import Path

import pytest
from conftest import BUILD, cluster, smoothcut


class Mirror(http.server.BaseHTTPRequestHandler):
    """Serves `server.files`. `server.fault` makes it stop halfway."""

    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path.startswith("/moved/"):
            self.send_response(302)
            self.send_header("Location", self.path.removeprefix("/moved"))
            self.end_headers()
        elif content := self.server.files.get(self.path):
            self.send_response(200)
            self.send_header("Content-Length", len(content))
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if self.server.fault else content)
            if self.server.fault == "stall":
                self.server.stalled.set()
                self.rfile.read()
        else:
            self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def pubmed(tmp_path_factory):
    """A graph of the shape of pubmed, which has no checksum."""
    path = tmp_path_factory.mktemp("mirror") / "pubmed.npz"
    assert smoothcut("generate", "--nodes", 19717, "--features", 500, "--words", 5, "--out", path).returncode == 0
    return path.read_bytes()


@pytest.fixture(autouse=True)
def mirror(pubmed, tmp_path, monkeypatch):
    with http.server.HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.asked, server.fault = {"/pubmed.npz": pubmed}, [], None
        server.stalled, server.url = threading.Event(), f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("SMOOTHCUT_MIRROR", server.url)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_it_prints_the_path_and_fetches_once(mirror, pubmed, tmp_path):
    path = tmp_path / "cache/smoothcut/pubmed.npz"
    for _ in range(2):
        result = smoothcut("download", "pubmed")
        assert (result.returncode, result.stdout) == (0, f"{path}\n")
        assert "Namata" in result.stderr
    assert mirror.asked == ["/pubmed.npz"]
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: pubmed}
    assert cluster(path, tmp_path / "out", "-k", 2, "--method", "spectral-graph")["nodes"] == 19717


def test_options_and_the_home_folder(mirror, tmp_path, monkeypatch):
    result = smoothcut("download", "pubmed", "--mirror", f"{mirror.url}/moved/", "--cache", tmp_path / "a $b")
    assert result.stdout == f"{tmp_path}/a $b/pubmed.npz\n"
    assert mirror.asked == ["/moved/pubmed.npz", "/pubmed.npz"]
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert smoothcut("download", "pubmed").stdout == f"{tmp_path}/.cache/smoothcut/pubmed.npz\n"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("missing", "404"), ("cut", "could not fetch"), ("page", "is not pubmed"), ("other", "it has 300 nodes")],
)
def test_a_failure_changes_nothing(mirror, graph, pubmed, tmp_path, fault, cause):
    assert smoothcut("download", "pubmed", "--cache", tmp_path / "full").returncode == 0
    sent = {"missing": None, "cut": pubmed, "page": b"<html>Please sign in</html>", "other": graph.read_bytes()}
    mirror.files["/pubmed.npz"] = sent[fault]
    mirror.fault = fault == "cut"
    for cache in ("empty", "full"):
        result = smoothcut("download", "pubmed", "--force", "--cache", tmp_path / cache)
        assert (result.returncode, result.stdout) == (1, "")
        assert cause in result.stderr
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "full", tmp_path / "full/pubmed.npz"]
    assert (tmp_path / "full/pubmed.npz").read_bytes() == pubmed


def test_an_interrupt_leaves_nothing(mirror, tmp_path):
    mirror.fault = "stall"
    with subprocess.Popen([BUILD / "smoothcut", "download", "pubmed"], stderr=subprocess.DEVNULL) as process:
        assert mirror.stalled.wait(30)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert not list(tmp_path.iterdir())


def test_refusals(mirror, tmp_path, monkeypatch):
    for arguments, cause in [(["karate"], "cora, citeseer"), (["cora", "--mirror", tmp_path], "must begin with")]:
        result = smoothcut("download", *arguments)
        assert (result.returncode, cause in result.stderr) == (2, True)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs the program curl" in smoothcut("download", "cora").stderr
    assert not mirror.asked


@pytest.mark.parametrize(("name", "sample", "classes"), [("cora", "cora", 7), ("blogcatalog", "BlogCatalog", 6)])
def test_the_authors_own_files_are_accepted(shared, mirror, tmp_path, name, sample, classes):
    if not (path := shared / f"formats/mat/{sample}.mat").exists():
        pytest.skip(f"there is no {path}")
    mirror.files[f"/{name}.mat"] = path.read_bytes()
    fetched = smoothcut("download", name).stdout.strip()
    summary = cluster(fetched, tmp_path / "out", "-k", classes, "--method", "spectral-graph")
    assert summary["labelled_nodes"] == summary["nodes"]
    # One bit of the text at its start, which no reader would mind.
    mirror.files[f"/{name}.mat"] = path.read_bytes().replace(b"Created", b"created", 1)
    result = smoothcut("download", name, "--force")
    assert (result.returncode, "its SHA-256 is" in result.stderr) == (1, True)
    assert Path(fetched).read_bytes() == path.read_bytes()


def test_a_checksum_refuses_another_graph_of_the_same_shape(mirror, tmp_path):
    path = tmp_path / "other.npz"
    assert smoothcut("generate", "--nodes", 7650, "--features", 745, "--words", 5, "--out", path).returncode == 0
    mirror.files["/amazon_photo.npz"] = path.read_bytes()
    result = smoothcut("download", "amazon_photo")
    assert result.returncode == 1
    assert f"its SHA-256 is {hashlib.sha256(path.read_bytes()).hexdigest()}" in result.stderr
    assert list(tmp_path.iterdir()) == [path]
