"""`smoothcut download`, against a mirror on the loopback interface."""

import http.server
import signal
import subprocess
import threading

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
def photo(tmp_path_factory):
    """A graph of amazon_photo's shape."""
    path = tmp_path_factory.mktemp("mirror") / "photo.npz"
    assert smoothcut("generate", "--nodes", 7650, "--features", 745, "--words", 5, "--out", path).returncode == 0
    return path.read_bytes()


@pytest.fixture(autouse=True)
def mirror(photo, tmp_path, monkeypatch):
    with http.server.HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.asked, server.fault = {"/amazon_photo.npz": photo}, [], None
        server.stalled, server.url = threading.Event(), f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("SMOOTHCUT_MIRROR", server.url)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_it_prints_the_path_and_fetches_once(mirror, photo, tmp_path):
    path = tmp_path / "cache/smoothcut/amazon_photo.npz"
    for _ in range(2):
        result = smoothcut("download", "amazon_photo")
        assert (result.returncode, result.stdout) == (0, f"{path}\n")
        assert "McAuley" in result.stderr
    assert mirror.asked == ["/amazon_photo.npz"]
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: photo}
    assert cluster(path, tmp_path / "out", "-k", 2, "--method", "spectral-graph")["nodes"] == 7650


def test_options_and_the_home_folder(mirror, tmp_path, monkeypatch):
    result = smoothcut("download", "amazon_photo", "--mirror", f"{mirror.url}/moved/", "--cache", tmp_path / "a $b")
    assert result.stdout == f"{tmp_path}/a $b/amazon_photo.npz\n"
    assert mirror.asked == ["/moved/amazon_photo.npz", "/amazon_photo.npz"]
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert smoothcut("download", "amazon_photo").stdout == f"{tmp_path}/.cache/smoothcut/amazon_photo.npz\n"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("missing", "404"), ("cut", "could not fetch"), ("page", "is not amazon_photo"), ("other", "it has 300 nodes")],
)
def test_a_failure_changes_nothing(mirror, graph, photo, tmp_path, fault, cause):
    assert smoothcut("download", "amazon_photo", "--cache", tmp_path / "full").returncode == 0
    sent = {"missing": None, "cut": photo, "page": b"<html>Please sign in</html>", "other": graph.read_bytes()}
    mirror.files["/amazon_photo.npz"] = sent[fault]
    mirror.fault = fault == "cut"
    for cache in ("empty", "full"):
        result = smoothcut("download", "amazon_photo", "--force", "--cache", tmp_path / cache)
        assert (result.returncode, result.stdout) == (1, "")
        assert cause in result.stderr
    assert sorted(tmp_path.rglob("*")) == [tmp_path / "full", tmp_path / "full/amazon_photo.npz"]
    assert (tmp_path / "full/amazon_photo.npz").read_bytes() == photo


def test_an_interrupt_leaves_nothing(mirror, tmp_path):
    mirror.fault = "stall"
    with subprocess.Popen([BUILD / "smoothcut", "download", "amazon_photo"], stderr=subprocess.DEVNULL) as process:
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
