"""The columns of a table, or of a graph's attributes, as the extension takes them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._libraries import is_instance, on_host

_NO_INTEGER = np.iinfo(np.int64).min


class Column(NamedTuple):
    name: str
    cells: NDArray[Any]  # Numbers, or a row of them each, where NaN is missing; or places in `values`, where -1 is.
    values: list[Any] | None = None
    is_special: bool = False  # Whether its values are a category's levels, or its numbers are times in seconds.

    def distinct(self) -> list[Any]:
        return np.unique(self.cells).tolist() if self.values is None else self.values


@dataclass
class Streamed:
    """A table that came through Arrow's C stream interface. It is read once, and answers as Arrow's own tables do."""

    parts: list[Column]
    left_out: list[str]  # Columns of structs and the like.
    rows: int

    @property
    def column_names(self) -> list[str]:
        return [column.name for column in self.parts]

    @property
    def columns(self) -> list[str]:
        return self.column_names

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, len(self.parts)

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, name: str) -> NDArray[Any]:
        _, cells, values, _ = self.parts[self.column_names.index(name)]
        if values is not None:
            return np.take(np.array([*values, None], object), cells)
        if cells.ndim == 2:
            return np.fromiter(map(tuple, cells), object, len(cells))
        return np.where(cells == _NO_INTEGER, np.array(None), cells) if (cells == _NO_INTEGER).any() else cells

    def drop(self, names: Collection[str]) -> "Streamed":
        return Streamed([column for column in self.parts if column.name not in names], self.left_out, self.rows)


def streamed(value: Any) -> Any:
    """Any table but pandas' own as a Streamed, and anything else as it is."""
    is_one_column = len(getattr(value, "shape", (0, 0))) == 1 or hasattr(value, "chunks")
    if is_table(value) or is_one_column or not hasattr(value, "__arrow_c_stream__"):
        return value
    parts, left_out = _core.read_stream(value.__arrow_c_stream__())
    columns = [Column("index" if part[0] == "__index_level_0__" else part[0], *part[1:]) for part in parts]
    return Streamed(columns, left_out, len(columns[0].cells) if columns else 0)


def is_table(value: object) -> bool:
    return isinstance(value, Streamed) or is_instance(value, "pandas", "DataFrame")


def is_missing(cell: Any) -> bool:
    return cell is None or is_instance(cell, "pandas._libs.missing", "NAType") or cell != cell


def is_vector(cell: object) -> bool:
    return isinstance(cell, list | tuple | set) or getattr(cell, "ndim", 0) > 0


def text_of(value: Any) -> str:
    """A whole number has one spelling, though a table may hold it as a float."""
    return str(int(value)) if isinstance(value, float | np.floating) and float(value).is_integer() else str(value)


def exported(columns: Sequence[Column]) -> list[_core.Column]:
    return [
        _core.Column(
            name,
            np.ascontiguousarray(cells, None if values is None else np.int32),
            list(map(text_of, values or ())),
            is_special,
        )
        for name, cells, values, is_special in columns
    ]


def of_objects(name: str, cells: Iterable[Any]) -> Column:
    places: dict[Any, int] = {}
    found = [-1 if is_missing(cell) else places.setdefault(cell, len(places)) for cell in cells]
    return Column(name, np.array(found, np.int32), list(places))


def of_cells(name: str, cells: Sequence[Any]) -> Column:
    """Lists of numbers of one length are vectors. Other lists are tags, which are read as a text's words are."""
    lists = {row: cell for row, cell in enumerate(cells) if is_vector(cell)}
    if not lists:
        return of_objects(name, (cell.item() if is_instance(cell, "torch", "Tensor") else cell for cell in cells))
    if not all(row in lists or is_missing(cell) for row, cell in enumerate(cells)):
        raise ValueError(f"{name!r} has cells that are not vectors of numbers of one length; leave it out of features")
    arrays = {row: on_host(sorted(cell) if isinstance(cell, set) else cell) for row, cell in lists.items()}
    shapes = {array.shape for array in arrays.values()}
    if len(shapes) > 1 or shapes == {(0,)} or any(array.dtype.kind not in "biuf" for array in arrays.values()):
        listed = {row: f"[{', '.join(map(str, array.flat))}]" for row, array in arrays.items()}
        return of_objects(name, map(listed.get, range(len(cells))))
    matrix = np.full((len(cells), np.prod(shapes.pop())), np.nan, np.float32)
    matrix[list(arrays)] = [array.ravel() for array in arrays.values()]
    return Column(name, matrix)


def of_series(name: str, series: Any, *, vectors: bool = False) -> Column:
    kind, plain = series.dtype.kind, isinstance(series.dtype, np.dtype)
    if kind == "f":
        dtype = np.float32 if series.dtype == np.float32 else np.float64
        return Column(name, series.to_numpy(dtype) if plain else series.to_numpy(dtype, na_value=np.nan))
    if kind in "bi" or (kind == "u" and series.dtype.itemsize < 8):
        return Column(
            name,
            series.to_numpy(np.int64) if plain else series.astype("Int64").to_numpy(np.int64, na_value=_NO_INTEGER),
        )
    if kind in "mM":
        times = series.to_numpy(f"{kind}8[us]", na_value=np.array("NaT", f"{kind}8[us]")[()])
        return Column(name, (times - np.zeros((), times.dtype)) / np.timedelta64(1, "s"), is_special=kind == "M")
    is_category = series.dtype == "category"
    if vectors and kind == "O" and not is_category and any(map(is_vector, series.dropna().head(1))):
        return of_cells(name, series.tolist())
    try:
        places, values = series.factorize()
    except TypeError:  # Such as lists, in a column that may well be left out.
        places, values = series.astype(str).factorize()
    return Column(name, places, values.tolist(), is_category)


def columns_of(table: Any, names: Sequence[Any] | None = None, *, vectors: bool = False) -> list[Column]:
    if isinstance(table, Streamed):
        return list(table.parts) if names is None else [table.parts[table.columns.index(name)] for name in names]
    chosen = table if names is None else table[list(names)]
    return [of_series(str(name), series, vectors=vectors) for name, series in chosen.items()]
