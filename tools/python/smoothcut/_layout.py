"""Coordinates and batches, as arrays or as columns of a table. The command line's rule settles and checks them."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import of_objects, text_of
from ._libraries import on_host

_BATCH, _OTHER_COORDINATE = 2, 3


@dataclass
class Layout:
    has_edges: bool = True
    coordinates: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))  # Row after row.
    batches: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    taken: list[Any] = field(default_factory=list)  # The columns that are no features.
    batch_columns: list[Any] = field(default_factory=list)
    counts: list[tuple[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    batch_names: list[str] = field(default_factory=list)


def _cells(values: NDArray[Any]) -> Any:
    if values.ndim != 1:
        raise ValueError(f"a column of batches or coordinates must have one dimension, not the shape {values.shape}")
    # Ids of samples may have more digits than a float holds.
    if values.dtype.kind in "bf":
        return np.ascontiguousarray(values, np.float64)
    if values.dtype.kind in "iu":
        levels, places = np.unique(values, return_inverse=True)
        return places.astype(np.int32), list(map(str, levels.tolist()))
    column = of_objects("", values.tolist())
    return column.cells.astype(np.int32), list(map(text_of, column.values or ()))


def _in_pythons_words(message: str, arguments: Mapping[str, str]) -> str:
    def argument(match: re.Match[str]) -> str:
        names = (match[2] or "").split(",")
        value = "False" if names == ["none"] else repr(names[0] if len(names) == 1 else names)
        return arguments.get(match[1], match[1]) + (f"={value}" if match[2] else "")

    return re.sub(r"--(coordinates|batch)(?: (none\b|(?:(?!--).)+?(?= if it| to link)))?", argument, message)


def read_layout(
    names: list[Any],
    column: Callable[[Any], Any],
    coordinates: Any,
    batch: Any,
    *,
    has_edges: bool = False,
    edges_are_spatial: bool = False,
    settled: Collection[Any] = (),
    not_batches: Collection[Any] = (),
    arguments: Mapping[str, str] | None = None,
) -> Layout:
    """`coordinates` and `batch` are each an array, one or more of the `names`, False for none, or None to be asked.

    The `settled` columns would not be features anyway. `arguments` renames the two in messages.
    """
    arrays: list[tuple[str, NDArray[Any]]] = []

    def option(value: Any, argument: str) -> list[str]:
        if value is None or value is False:
            return [] if value is None else ["none"]
        if isinstance(value, str | int):
            return [str(value)]
        if isinstance(value, list | tuple) and len(value) <= len(names) and all(name in names for name in value):
            return list(map(str, value))
        array = on_host(value)
        if array.ndim != (2 if argument == "coordinates" else 1):
            wanted = "a row of two or three numbers" if argument == "coordinates" else "a value"
            raise ValueError(f"{argument} must name columns, or have {wanted} for each node")
        added = [(f"{argument}[:, {axis}]", cells) for axis, cells in enumerate(array.T)] if array.ndim == 2 else []
        arrays.extend(added or [(f"the given {argument}", array)])
        return [name for name, _ in arrays[-max(1, len(added)) :]]

    options = option(coordinates, "coordinates"), option(batch, "batch")
    try:
        places, batches, roles, counts, notes, batch_names = _core.read_layout(
            [*map(str, names), *(name for name, _ in arrays)],
            [name not in settled for name in names] + [False] * len(arrays),
            [name not in not_batches for name in names] + [False] * len(arrays),
            lambda at: _cells(on_host(column(names[at])) if at < len(names) else arrays[at - len(names)][1]),
            *options,
            has_edges,
            edges_are_spatial,
        )
    except ValueError as error:
        raise ValueError(_in_pythons_words(str(error), arguments or {})) from None
    role_of = dict(zip(names, roles, strict=False))
    if others := [str(name) for name, role in role_of.items() if role == _OTHER_COORDINATE]:
        notes.append(f"left out {', '.join(others)} (other coordinates)")
    return Layout(
        has_edges,
        places,
        batches,
        [name for name, role in role_of.items() if role],
        [name for name, role in role_of.items() if role == _BATCH],
        counts,
        [_in_pythons_words(note, arguments or {}) for note in notes],
        batch_names,
    )


def split_table(
    table: Any, coordinates: Any, batch: Any, has_edges: bool, features: Any, options: Mapping[str, Any]
) -> tuple[Any, Layout]:
    """What is left of a pandas, Polars or Arrow table for the features, and the layout."""

    def named(*keys: str) -> list[Any]:
        values = [options.get(key) for key in keys]
        return [name for value in values for name in (value if isinstance(value, list | tuple) else [value])]

    names = list(getattr(table, "column_names", None) or table.columns)
    unused = [] if features is None else [name for name in names if name not in features]
    roles = [name for name in named("label_column", "node_ids") if isinstance(name, str)]
    # Reading every column of a wide table of counts would be slow.
    inner = [name for name in names[16:-16] if not _core.names_a_sample(str(name))]
    layout = read_layout(
        names,
        lambda name: np.asarray(table[name]),
        coordinates,
        batch,
        has_edges=has_edges,
        settled={*unused, *roles, *named("ignore", "categorical", "text")},
        not_batches={*roles, *inner},
    )
    if layout.taken:
        table = table.drop(columns=layout.taken) if hasattr(table, "iloc") else table.drop(layout.taken)
    return table, layout
