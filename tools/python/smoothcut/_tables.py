"""Tables of edges and of features. The command line's readers settle the columns' roles and join the ids."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._columns import Column, Streamed, columns_of, exported, of_series, text_of
from ._device import whole_number
from ._inputs import Inputs, Roles, id_array
from ._libraries import on_host
from ._matrices import Dense, Sparse

_COLUMN_OPTIONS = ("source_column", "target_column", "label_column")
_LIST_OPTIONS = ("categorical", "text", "ignore")
_OTHER_OPTIONS = ("kinds", "decimal", "date_order", "feature_format", "index_base", "bipartite", "allow_unmatched")
TABLE_OPTIONS = (*_COLUMN_OPTIONS, *_LIST_OPTIONS, *_OTHER_OPTIONS)
_RENAMED = {"weight_column": "edge_weight", "id_column": "node_ids", "kind": "kinds"}
# The name of a column that holds what an argument gave.
GIVEN = "(given)"


@dataclass
class Table:
    columns: list[Column]
    key: Any = None  # The name of the column of weights or of ids; False for none, or None to have it found.
    encoding: str | None = None

    @property
    def rows(self) -> int:
        return len(self.columns[0].cells)


def is_name(value: object) -> bool:
    return isinstance(value, str | int)


def unreadable(frame: Any) -> list[str]:
    return frame.left_out if isinstance(frame, Streamed) else []


def stated_kinds(kinds: Mapping[Any, str] | str) -> list[str]:
    """One kind is that of all columns."""
    return [f"*={kinds}"] if isinstance(kinds, str) else [f"{name}={kind}" for name, kind in dict(kinds).items()]


def edge_table(frame: Any, weights: Any) -> Table:
    if frame.shape[1] < 2:
        raise ValueError("a table of edges needs two columns")
    if frame.shape[1] == len(frame) > 2 and list(frame.columns) == list(getattr(frame, "index", ())):
        raise ValueError("adjacency is a table that looks like a matrix; pass its to_numpy(), in the order of X's rows")
    if weights is None and frame.shape[1] > 2 and not any(isinstance(name, str) for name in frame.columns):
        raise ValueError(f"a third column may be a weight or not; say edge_weight={frame.columns[2]} or False")
    return with_weights(columns_of(frame), weights)


def with_weights(columns: list[Column], weights: Any) -> Table:
    if weights is None or is_name(weights):
        return Table(columns, weights)
    cells = on_host(weights).astype(float)
    if cells.shape != columns[0].cells.shape:
        raise ValueError(f"edge_weight has the shape {cells.shape}, for {len(columns[0].cells)} edges")
    return Table([*columns, Column(GIVEN, cells)], GIVEN)


def feature_table(frame: Any, roles: Roles) -> Table:
    """Without `node_ids`, a named index holds the ids, and another that is not 0, 1, 2, ... may."""
    ids, index, names = roles.node_ids, getattr(frame, "index", None), None
    if roles.features is not None:
        if absent := [name for name in roles.features if name not in frame.columns]:
            raise ValueError(f"features names {absent[0]!r}, but X has only {list(frame.columns)}")
        # The ids and the labels are still needed.
        named = [name for name in (ids, roles.table_options.get("label_column")) if is_name(name) and name is not False]
        kept = [name for name in frame.columns if name in named or (ids is None and _core.names_a_role(str(name)))]
        names = list(dict.fromkeys([*kept, *roles.features]))

    table = Table(columns_of(frame, names, vectors=True), ids, roles.encoding)
    if index is not None and index.name is not None and (ids is None or (is_name(ids) and ids == index.name)):
        table.columns[:0], table.key = [of_series(GIVEN, index.to_series())], GIVEN
    elif index is not None and ids is None and not np.array_equal(index, np.arange(len(index))):
        table.columns[:0] = [of_series("index", index.to_series())]
    if not table.columns:
        raise ValueError("X has no columns")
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
        elif name == "kinds":
            sources.kinds = stated_kinds(value)
        elif name == "index_base":
            sources.index_base = None if value is None else whole_number(name, value, 1)
        else:
            setattr(sources, name, value)
    if isinstance(edges, Table):
        sources.weight_column = _column_name(edges.key)
    if features is not None:
        sources.id_column = _column_name(features.key)
        if features.encoding is not None:
            sources.use_encoding(features.encoding)
    return sources


def check_options(options: dict[str, Any], has_columns: bool) -> None:
    if unknown := [name for name in options if name not in TABLE_OPTIONS]:
        listed = ", ".join(("adjacency", "coordinates", "batch", "edge_weight", "node_ids", "features", *TABLE_OPTIONS))
        raise TypeError(f"fit has no argument {unknown[0]}; it has {listed}")
    if not has_columns and (idle := options.keys() & {"label_column", "feature_format", "date_order", *_LIST_OPTIONS}):
        raise ValueError(f"{min(idle)} needs X to be a table or a graph")


def _in_pythons_words(message: str) -> str:
    """The readers speak of options, and of lines that count from 1."""

    def argument(match: re.Match[str]) -> str:
        name, value = match[1].replace("-", "_"), match[2]
        shown = {None: "", "none": "=False", "no": "=False", "yes": "=True"}.get(value, f"={value!r}")
        return _RENAMED.get(name, name) + ("=True" if name == "allow_unmatched" else shown)

    def rows(match: re.Match[str]) -> str:
        return re.sub(r"\d+", lambda line: str(int(line[0]) - 1), match[0].replace("line", "row"))

    message = re.sub(r"--([a-z-]+)(?: (none|no|yes|triplets|table|point|comma|dmy|mdy)\b)?", argument, message)
    return re.sub(r"\blines? \d+( and \d+)?", rows, message)


@contextmanager
def in_pythons_words() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(_in_pythons_words(str(error))) from None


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
    with in_pythons_words():
        found = _core.read_tables(_sources(edges, features, options), graph, rows)
    cols, offsets, indices, weights, pattern = found["adjacency"]
    matrix = Sparse(*found["features"]) if isinstance(found["features"], tuple) else Dense(found["features"])
    matrix.description = found["description"]
    # Triplets, and a table with repeated rows, have more rows than nodes.
    are_listed = "feature" in dict(found["roles"][-1]).values()
    merged = "repeated_rows" in dict(found["counts"]) or are_listed
    return Inputs(
        Sparse(cols, offsets, indices, weights if len(weights) and not pattern else None),
        matrix,
        _node_ids(found, [features] if edges is None else [edges if isinstance(edges, Table) else None, features]),
        found["names"],
        found["counts"],
        list(map(_in_pythons_words, found["notes"])),
        found["labels"],
        found["classes"],
        0 if features is None or merged else features.rows,
        encoding=found["encoding"],
        numbers_are_ids=found["numbers_are_ids"],
        are_listed=are_listed,
        captions=found["captions"],
    )
