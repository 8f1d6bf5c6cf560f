"""The clusters' profiles, which the library makes: what they call things, and how Python shows them."""

import html
import json
from typing import Any

from . import _core
from ._columns import is_missing
from ._inputs import Inputs

_MOST_SHOWN = 20


def _texts(values: Any, argument: str, count: int, things: str) -> list[str]:
    texts = ["" if is_missing(value) else str(value) for value in getattr(values, "tolist", lambda: values)()]
    if len(texts) != count:
        raise ValueError(f"{argument} has {len(texts)} names, for {count} {things}")
    return texts


def names_of(inputs: Inputs, classes: list[str], node_names: Any, feature_names: Any) -> _core.Names:
    rows, cols = inputs.features.shape
    if inputs.encoding is not None and not (node_names is None and feature_names is None):
        raise ValueError("node_names and feature_names are for a matrix; a table's own columns give the names")
    captions, features = inputs.captions, inputs.names
    if node_names is not None:
        captions = _texts(node_names, "node_names", inputs.given_rows or rows, "rows")
    if feature_names is not None:
        features = _texts(feature_names, "feature_names", cols, "columns")
    return _core.Names(
        nodes=[] if inputs.node_ids is None else list(map(str, inputs.node_ids)),
        features=features,
        classes=classes,
        captions=captions,
        batches=inputs.layout.batch_names,
        encoding=inputs.encoding,
        numbers_are_ids=inputs.numbers_are_ids,
    )


def profile_frame(profiles: dict[str, list[Any]]) -> Any:
    import pandas as pd

    return pd.DataFrame(profiles).set_index("cluster")


def notebook_view(title: str, report: str, profiles: dict[str, list[Any]]) -> str:
    """The report's opening and the largest clusters, without scripts."""

    def element(tag: str, text: object) -> str:
        return f'<{tag} style="text-align: left"><bdi>{html.escape(str(text))}</bdi></{tag}>'

    data = json.loads(report)
    columns = ("cluster", "name", "size", "description")
    rows = [[element("th", name) for name in columns]]
    rows += [[element("td", profiles[name][row]) for name in columns] for row in range(len(profiles["cluster"]))]
    others = len(rows) - 1 - _MOST_SHOWN
    parts = [
        element("p", title),
        *(element("p", text) for text in [" ".join(data["findings"]), *data["summary"]["notes"]]),
        "<table>",
        *(f"<tr>{''.join(row)}</tr>" for row in rows[: _MOST_SHOWN + 1]),
        "</table>",
        element("p", f"profiles() has the other {others:,}.") if others > 0 else "",
    ]
    # Notebooks would take the text between two dollar signs for mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
