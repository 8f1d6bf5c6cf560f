"""Runs the examples of the page on points and tissues."""

import pytest
import smoothcut

from tests.package.test_docs import examples

TISSUE, TEXTS = examples("points-and-tissues.md", "python")


def test_the_example_of_a_tissue_finds_its_layers():
    names = {}
    exec(TISSUE, names)
    assert smoothcut.metrics(names["layers"], names["kinds"]).ari > 0.7


def test_the_example_of_texts_finds_their_topics():
    library = pytest.importorskip("sentence_transformers")
    try:
        library.SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    except OSError as error:
        pytest.skip(f"the model cannot be downloaded: {error}")
    names = {}
    exec(TEXTS, names)
    assert smoothcut.metrics([row // 5 for row in range(15)], names["topics"]).ari == 1
