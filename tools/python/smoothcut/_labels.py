"""Labels of any type as the numbers that the engine scores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import is_missing
from ._libraries import on_host


def encode_labels(labels: Any, name: str) -> tuple[NDArray[np.int32], list[str]]:
    """Each node's class, in the order of the classes, and their names. What the readers call unlabelled becomes -1."""
    values = on_host(labels)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(f"{name} must have one value for each node, not the shape {values.shape}")
    if values.dtype.kind not in "biuf":
        values = np.array(["" if is_missing(value) else str(value) for value in values], dtype=str)
    distinct, places = np.unique(values, return_inverse=True)
    names = list(map(str, distinct.tolist()))
    known = np.array([not _core.means_unlabelled(text) for text in names], bool)
    numbers = np.where(known, np.cumsum(known) - 1, -1).astype(np.int32)
    return numbers[places], [text for text, is_known in zip(names, known, strict=True) if is_known]
