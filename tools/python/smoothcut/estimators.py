"""The methods. Each takes its parameters from the engine's description of it.

Pickles name this module and these classes, so both keep their names.
"""

import operator

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._estimator import Estimator, NotFittedError, Tree


class Smoothcut(Estimator, method="auto"):
    """The default method: one tree of clusters from the edges and the features, which can choose their number."""

    @property
    def levels_(self) -> NDArray[np.int32]:
        """Nodes x levels, from coarse to fine, as in levels.csv. The levels nest, and `labels_` is one of them."""
        leaves, levels, _ = self._fitted_tree()
        return np.stack([level[leaves] for level in levels], axis=1)

    def cut(self, n_clusters: int) -> NDArray[np.int32]:
        """Each node's cluster when the fitted tree is cut into so many, up to those of its finest level."""
        leaves, _, joins = self._fitted_tree()
        return _core.cut_tree(leaves, joins.ravel(), operator.index(n_clusters))

    def _fitted_tree(self) -> Tree:
        self._check_fitted()
        tree: Tree | None = vars(self).get("_tree_")
        if tree is None:
            raise NotFittedError("this Smoothcut was fitted by a release that kept no tree; call fit again")
        return tree


class NASGC(Estimator, method="nasgc", presets=True):
    """NAS-GC: a sensor halts each node at an order of its own. `preset` names a data set of the paper."""


class ASGC(Estimator, method="asgc", presets=True):
    """AS-GC: one sensor, and one order, for the whole graph. `preset` names a data set of the paper."""


class AGC(Estimator, method="agc", presets=True):
    """AGC: a fixed order, or the last before the clusters grow looser. `preset` names a data set of the paper."""


class HoLe(Estimator, method="hole", presets=True):
    """HoLe: clustering and structure learning in turns. `preset` names a data set of the paper."""
