"""Labels of any type as the numbers that the engine scores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._libraries import is_instance, library_of


def is_missing(cell: Any) -> bool:
    return cell is None or is_instance(cell, "pandas._libs.missing", "NAType") or cell != cell


def encode_labels(labels: Any, name: str) -> tuple[NDArray[np.int32], list[str]]:
    """Each node's class, in the order of the classes, and their names. Missing, empty and -1 become -1."""
    library = library_of(labels)
    values = np.asarray(library.to_host(library.adopt(labels)))
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(f"{name} must have one value for each node, not the shape {values.shape}")
    if values.dtype.kind in "biuf":
        known = (values == values) & (values != -1)
    else:
        values = np.array(["" if is_missing(value) else str(value) for value in values], dtype=str)
        known = ~np.isin(values, ("", "-1", "nan"))
    classes, numbers = np.unique(values[known], return_inverse=True)
    codes = np.full(len(values), -1, np.int32)
    codes[known] = numbers
    return codes, [str(value) for value in classes.tolist()]
