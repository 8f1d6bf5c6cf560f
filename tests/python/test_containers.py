"""Compression, archives and encodings."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import numpy as np
import pytest
from files import info, load, refusal, write

EDGES = "source\ttarget\r\nKöln\t東京\r\n東京\t😀\r\n"
NODES = "id\tsize\nKöln\t1.5\n東京\t2.5\n😀\t0.5\n"
EXPECTED = {("Köln", "東京"): 1, ("東京", "😀"): 1}


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(members, layout=tarfile.PAX_FORMAT):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w", format=layout) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


def with_arrow(codec):
    def compress(content):
        arrow = pytest.importorskip("pyarrow")
        with arrow.CompressedOutputStream(out := arrow.BufferOutputStream(), codec) as stream:
            stream.write(content)
        return out.getvalue().to_pybytes()

    return compress


FORMS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": with_arrow("zstd"),
    "lz4": with_arrow("lz4"),
    "zip": lambda content: zipped({"données/e.csv": content, "__MACOSX/._e.csv": b"\0", "données/README.md": b"Hi"}),
    "tar": lambda content: tarred({"./e.csv": content}, tarfile.GNU_FORMAT),
    "tgz": lambda content: gzip.compress(tarred({"données/e.csv.xz": lzma.compress(content)})),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_containers_change_nothing(tmp_path, form, encoding):
    content = FORMS[form](("\ufeff" + EDGES).encode(encoding))
    assert load(tmp_path, *write(tmp_path, **{f"edges_{form}": content})).edges == EXPECTED


@pytest.mark.parametrize("form", ["gz", "bz2", "xz", "zip", "tgz"])
def test_damage_is_seen(tmp_path, form):
    pairs = np.random.default_rng(0).integers(0, 1000, (5000, 2))
    whole = FORMS[form]("".join(f"{a} {b}\n" for a, b in pairs).encode())
    middle = len(whole) // 2
    for broken in (whole[:middle], whole[:middle] + bytes([whole[middle] ^ 4]) + whole[middle + 1 :]):
        assert "damaged" in refusal(*write(tmp_path, **{f"edges_{form}": broken}))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_members_are_named_like_files_in_a_folder(tmp_path, pack):
    (path,) = write(tmp_path, edges_all=pack({"set/kanten.tsv": EDGES.encode(), "set/knöten.tsv": NODES.encode()}))
    assert f"as in {path}/kanten.tsv: it has kanten.tsv, knöten.tsv" in refusal(path)
    loaded = load(tmp_path, path / "kanten.tsv", "--features", path / "set/knöten.tsv")
    assert (loaded.edges, loaded.features) == (EXPECTED, [[1.5], [2.5], [0.5]])
    assert "no such member" in refusal(path / "other.tsv")


def test_layouts_inside_archives(tmp_path, graph):
    ogb = {"g/raw/edge.csv.gz": gzip.compress(b"0,1\n1,2\n"), "g/raw/num-node-list.csv": b"4\n", "g/split/a.csv": b"0"}
    assert info(*write(tmp_path, edges_zip=zipped(ogb)))["nodes"] == 4
    assert info(*write(tmp_path, edges_zip=zipped({"graph.npz": graph.read_bytes()})))["nodes"] == 300
    assert "workbook" in refusal(*write(tmp_path, edges_xlsx=zipped({"[Content_Types].xml": b"", "xl/a.xml": b""})))


def test_limits(tmp_path):
    assert "unpacks to more than the limit" in refusal(*write(tmp_path, edges_bz2=bz2.compress(b"0 1\n" * 2**21) * 80))
    content = EDGES.encode()
    for _ in range(4):
        content = zipped({"inner.zip": content})
    assert "more than 3 deep" in refusal(*write(tmp_path, edges_zip=content))
    assert "UTF-16" in refusal(*write(tmp_path, edges_txt=EDGES.encode("utf-16")[:-1]))
