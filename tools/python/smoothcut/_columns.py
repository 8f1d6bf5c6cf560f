"""The columns of a pandas table, or of a graph's attributes, as the extension takes them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._labels import is_missing
from ._libraries import is_instance, library_of


class Column(NamedTuple):
    name: str
    cells: NDArray[Any]  # Numbers, where NaN is missing; or places in `values`, where -1 is.
    values: list[Any] | None = None

    def distinct(self) -> list[Any]:
        return np.unique(self.cells).tolist() if self.values is None else self.values


def is_table(value: object) -> bool:
    return is_instance(value, "pandas", "DataFrame")


def is_vector(cell: object) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0


def text_of(value: Any) -> str:
    """A whole number has one spelling, though a table may hold it as a float."""
    return str(int(value)) if isinstance(value, float | np.floating) and float(value).is_integer() else str(value)


def exported(columns: Sequence[Column]) -> list[_core.Column]:
    return [
        _core.Column(name, cells, None if values is None else list(map(text_of, values)))
        for name, cells, values in columns
    ]


def of_objects(name: str, cells: Iterable[Any]) -> Column:
    places: dict[Any, int] = {}
    found = [-1 if is_missing(cell) else places.setdefault(cell, len(places)) for cell in cells]
    return Column(name, np.array(found, np.int64), list(places))


def of_cells(name: str, cells: Sequence[Any]) -> list[Column]:
    """Cells that are vectors give a column for each of their entries."""
    vectors = {row: cell for row, cell in enumerate(cells) if is_vector(cell)}
    if not vectors:
        return [of_objects(name, cells)]
    try:
        arrays = ((library_of(vector), vector) for vector in vectors.values())
        values = np.array([library.to_host(library.adopt(vector)) for library, vector in arrays], dtype=np.float32)
    except (TypeError, ValueError):
        values = np.empty(0, np.float32)
    if values.ndim != 2 or not all(row in vectors or is_missing(cell) for row, cell in enumerate(cells)):
        raise ValueError(f"{name!r} has cells that are not vectors of numbers of one length; leave it out of features")
    matrix = np.full((len(cells), values.shape[1]), np.nan, np.float32)
    matrix[list(vectors)] = values
    return [Column(f"{name}[{index}]", entries) for index, entries in enumerate(matrix.T)]


def of_series(name: str, series: Any, *, vectors: bool = False) -> list[Column]:
    kind, plain = series.dtype.kind, isinstance(series.dtype, np.dtype)
    if kind == "f":
        dtype = np.float32 if series.dtype == np.float32 else np.float64
        return [Column(name, series.to_numpy(dtype) if plain else series.to_numpy(dtype, na_value=np.nan))]
    if plain and np.can_cast(series.dtype, np.int64):
        return [Column(name, series.to_numpy(np.int64))]
    if vectors and kind == "O" and any(map(is_vector, series.dropna().head(1))):
        return of_cells(name, series.tolist())
    try:
        places, values = series.factorize()
    except TypeError:  # Such as lists, in a column that may well be left out.
        places, values = series.astype(str).factorize()
    return [Column(name, places.astype(np.int64), values.tolist())]
