"""Attributed-graph clustering on the GPU or the CPU.

labels = smoothcut.Smoothcut(n_clusters=7).fit_predict(X, adjacency=A)
"""

from . import pl, tl
from ._core import version as __version__
from ._device import Device, DeviceInfo, devices
from ._estimator import Estimator, NotFittedError, SmoothcutWarning
from ._generate import Graph, generate
from ._model import Assignment
from ._stages import Metrics, Neighbours, Partition, kmeans, metrics, neighbours, propagate
from .estimators import AGC, ASGC, NASGC, HoLe, Smoothcut

load = Smoothcut.load

__all__ = [
    "AGC",
    "ASGC",
    "NASGC",
    "Assignment",
    "Device",
    "DeviceInfo",
    "Estimator",
    "Graph",
    "HoLe",
    "Metrics",
    "Neighbours",
    "NotFittedError",
    "Partition",
    "Smoothcut",
    "SmoothcutWarning",
    "__version__",
    "devices",
    "generate",
    "kmeans",
    "load",
    "metrics",
    "neighbours",
    "pl",
    "propagate",
    "tl",
]
