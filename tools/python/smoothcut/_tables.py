"""Tables of edges and of features. The command line's readers settle the columns' roles and join the ids."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _core
from ._columns import Column, exported, of_series, text_of
from ._device import whole_number
from ._inputs import Inputs, Roles, id_array
from ._matrices import Dense, Sparse

_COLUMN_OPTIONS = ("source_column", "target_column", "label_column")
_LIST_OPTIONS = ("categorical", "ignore")
_OTHER_OPTIONS = ("feature_format", "index_base", "allow_unmatched")
_RENAMED = {"weight_column": "edge_weight", "id_column": "node_ids"}
# The name of a column that holds what an argument gave.
GIVEN = "(given)"


@dataclass
class Table:
    columns: list[Column]
    key: Any = None  # The name of the column of weights or of ids; False for none, or None to have it found.
    categorical: list[str] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return len(self.columns[0].cells)


def is_name(value: object) -> bool:
    return isinstance(value, str | int)


def edge_table(frame: Any, weights: Any) -> Table:
    if frame.shape[1] < 2:
        raise ValueError("a table of edges needs two columns")
    if frame.shape[1] == len(frame) > 2 and frame.columns.equals(frame.index):
        raise ValueError("adjacency is a table that looks like a matrix; pass its to_numpy(), in the order of X's rows")
    if weights is None and frame.shape[1] > 2 and not any(isinstance(name, str) for name in frame.columns):
        raise ValueError(f"a third column may be a weight or not; say edge_weight={frame.columns[2]} or False")
    columns = [column for name, series in frame.items() for column in of_series(str(name), series)]
    return with_weights(columns, weights)


def with_weights(columns: list[Column], weights: Any) -> Table:
    if weights is None or is_name(weights):
        return Table(columns, weights)
    cells = np.asarray(weights, dtype=float)
    if cells.shape != columns[0].cells.shape:
        raise ValueError(f"edge_weight has the shape {cells.shape}, for {len(columns[0].cells)} edges")
    return Table([*columns, Column(GIVEN, cells)], GIVEN)


def feature_table(frame: Any, roles: Roles) -> Table:
    """Without `node_ids`, a named index holds the ids, and another that is not 0, 1, 2, ... may."""
    ids, index = roles.node_ids, frame.index
    if roles.features is not None:
        if absent := [name for name in roles.features if name not in frame]:
            raise ValueError(f"features names {absent[0]!r}, but X has only {list(frame)}")
        # The ids and the labels are still needed.
        named = [name for name in (ids, roles.table_options.get("label_column")) if is_name(name) and name is not False]
        kept = [name for name in frame if name in named or (ids is None and _core.names_a_role(str(name)))]
        frame = frame[list(dict.fromkeys([*kept, *roles.features]))]

    table = Table(
        [column for name, cells in frame.items() for column in of_series(str(name), cells, vectors=True)], ids
    )
    if index.name is not None and (ids is None or (is_name(ids) and ids == index.name)):
        table.columns[:0], table.key = of_series(GIVEN, index.to_series()), GIVEN
    elif ids is None and not np.array_equal(index, np.arange(len(index))):
        table.columns[:0] = of_series("index", index.to_series())
    if not table.columns:
        raise ValueError("X has no columns")
    stated = [str(name) for name in (ids, *roles.table_options.values()) if is_name(name)]
    stated += map(str, roles.table_options.get("ignore", ()))
    table.categorical = [
        str(name)
        for name, dtype in frame.dtypes.items()
        if dtype == "category" and dtype.categories.dtype.kind in "iuf"
        if str(name) not in stated and not _core.names_a_role(str(name))
    ]
    return table


def _column_name(value: object) -> str:
    return "" if value is None else "none" if value is False else str(value)


def _sources(edges: Table | int | None, features: Table | None, options: dict[str, Any]) -> _core.Sources:
    sources = _core.Sources()
    for name, value in options.items():
        if name in _COLUMN_OPTIONS:
            setattr(sources, name, _column_name(value))
        elif name in _LIST_OPTIONS:
            setattr(sources, name, list(map(str, [value] if is_name(value) else value)))
        elif name == "index_base":
            sources.index_base = None if value is None else whole_number(name, value, 1)
        else:
            setattr(sources, name, value)
    if isinstance(edges, Table):
        sources.weight_column = _column_name(edges.key)
    if features is not None:
        sources.id_column = _column_name(features.key)
        sources.categorical += features.categorical
    return sources


def check_options(options: dict[str, Any], has_columns: bool) -> None:
    known = (*_COLUMN_OPTIONS, *_LIST_OPTIONS, *_OTHER_OPTIONS)
    if unknown := [name for name in options if name not in known]:
        listed = ", ".join(("adjacency", "coordinates", "batch", "edge_weight", "node_ids", "features", *known))
        raise TypeError(f"fit has no argument {unknown[0]}; it has {listed}")
    if not has_columns and (idle := options.keys() & {"label_column", "feature_format", *_LIST_OPTIONS}):
        raise ValueError(f"{min(idle)} needs X to be a table or a graph")


def _in_pythons_words(message: str) -> str:
    """The readers speak of options, and of lines that count from 1 and include the header."""

    def argument(match: re.Match[str]) -> str:
        name = match[1].replace("-", "_")
        value = {" none": "=False", " triplets": "='triplets'", " table": "='table'"}.get(match[2], "")
        return _RENAMED.get(name, name) + ("=True" if name == "allow_unmatched" else value)

    def rows(match: re.Match[str]) -> str:
        return re.sub(r"\d+", lambda line: str(int(line[0]) - 2), match[0].replace("line", "row"))

    message = re.sub(r"--([a-z-]+)( none| triplets| table|)", argument, message)
    return re.sub(r"\blines? \d+( and \d+)?", rows, message)


def _node_ids(found: dict[str, Any], tables: list[Table | None]) -> Any:
    """The user's own objects for the ids, which the readers know as text."""
    columns = [
        column
        for table, roles in zip(tables, map(dict, found["roles"]), strict=False)
        for column in (table.columns if table else ())
        if roles.get(column.name) in ("source", "target", "id")
    ]
    numbers = range(found["first_node"], found["first_node"] + found["adjacency"][0])
    if not found["nodes"] and all(column.values is None for column in columns):
        return np.array(numbers) if numbers.start else None
    originals = {text_of(value): value for column in columns for value in column.distinct()}
    return id_array(originals.get(str(node), node) for node in found["nodes"] or numbers)


def read(edges: Table | int | None, features: Table | None, options: dict[str, Any]) -> Inputs:
    """A number as `edges` stands for a matrix with so many rows, which the caller has."""
    graph = exported(edges.columns) if isinstance(edges, Table) else edges
    rows = None if features is None else exported(features.columns)
    try:
        found = _core.read_tables(_sources(edges, features, options), graph, rows)
    except ValueError as error:
        raise ValueError(_in_pythons_words(str(error))) from None
    cols, offsets, indices, weights = found["adjacency"]
    matrix = found["features"]
    # Triplets, and a table with repeated rows, have more rows than nodes.
    merged = "repeated_rows" in dict(found["counts"]) or "feature" in dict(found["roles"][-1]).values()
    return Inputs(
        Sparse(cols, offsets, indices, weights if len(weights) else None),
        Sparse(*matrix) if isinstance(matrix, tuple) else Dense(matrix),
        _node_ids(found, [features] if edges is None else [edges if isinstance(edges, Table) else None, features]),
        found["names"],
        found["counts"],
        list(map(_in_pythons_words, found["notes"])),
        found["labels"],
        found["classes"],
        0 if features is None or merged else features.rows,
    )
