"""The points of the benchmarks of nearest neighbours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

COUNT = 15
Array = NDArray[Any]
# The number of Gaussians, and the power by which the columns' spread falls. That of principal components falls too;
# where it does not, all 50 dimensions count, which is the worst case for any search.
SHAPES = {"falling": (30, 0.5), "round": (30, 0.0), "noise": (1, 0.0)}


def mixture(shape: str, rows: int) -> tuple[Array, Array]:
    groups, power = SHAPES[shape]
    rng = np.random.default_rng(0)
    classes = rng.integers(groups, size=rows)
    points = 1.5 * rng.standard_normal((groups, 50), np.float32)[classes] + rng.standard_normal((rows, 50), np.float32)
    return points * np.arange(1, 51, dtype=np.float32) ** -power, classes
