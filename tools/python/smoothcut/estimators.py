"""The methods. Each takes its parameters from the engine's description of it.

Pickles name this module and these classes, so both keep their names.
"""

import json
import operator
import os
import time
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import streamed
from ._device import Device, device_name
from ._estimator import Estimator, NotFittedError, Tree
from ._gather import gather
from ._inputs import Roles
from ._model import Assignment, Known, as_fitted, memberships_of
from ._profiles import names_of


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

    def memberships(self, node: Hashable) -> dict[int, float]:
        """The probability of each cluster, likeliest first, for the node with this id or row; those from 0.001 up."""
        self._check_fitted()
        if (shares := vars(self).get("_shares_")) is None:
            raise NotFittedError("this Smoothcut kept no memberships; call fit again, or assign")
        return memberships_of(node, shares, self.node_ids_)

    def assign(
        self,
        X: Any = None,
        *,
        adjacency: Any = None,
        coordinates: Any = None,
        batch: Any = None,
        edge_weight: Any = None,
        node_ids: Any = None,
        features: Sequence[Hashable] | None = None,
        feature_names: Any = None,
        known: Known = "auto",
        **table_options: Any,
    ) -> Assignment:
        """Places the nodes of a grown or different graph by the fitted model, which stays as it is.

        Known nodes keep their cluster. The arguments are those of `fit`. Columns are matched by name if they have any.
        """
        started = time.perf_counter()
        model = _core.Model.from_bytes(self._fitted_model())
        X = streamed(X)
        roles = Roles(edge_weight, node_ids, features, table_options, model.encoding, is_fit=False)
        inputs = gather(X, adjacency, roles, *as_fitted(model, X, adjacency, coordinates, batch))
        names, layout = names_of(inputs, [], None, feature_names), inputs.layout
        given = inputs.features.shape[1]
        if given not in (0, model.columns) and not (inputs.names or inputs.are_listed or feature_names is not None):
            raise ValueError(f"X has {given} features, but Smoothcut is expecting {model.columns} features as input")
        loaded = time.perf_counter()

        name = device_name(self.device, inputs.adjacency, inputs.features)
        device = Device("cpu" if name == "auto" else name, threads=self.threads, memory_limit=self.memory_limit)
        outcome = _core.Outcome("", _core.make_options(self._method, ""), device._options)
        with self._running(device, inputs, outcome, started, loaded) as (engine, arrays, show):
            found = _core.assign(
                engine,
                *arrays,
                names,
                outcome,
                show,
                layout.has_edges,
                layout.coordinates,
                layout.batches,
                model,
                str(known),
                inputs.are_listed,
            )
        self._tell(found["description"], inputs.notes)
        nodes = found["labels"], found["confidence"], found["second"], found["misfits"].view(bool)
        return Assignment(*nodes, inputs.node_ids, json.loads(found["summary"]), found["memberships"])

    def predict(self, X: Any = None, **inputs: Any) -> NDArray[np.int32]:
        """Takes what `assign` takes, and returns each node's cluster."""
        return self.assign(X, **inputs).labels

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model, which `load` and `smoothcut assign` read. Unlike a pickle, it can hold no code."""
        Path(path).write_bytes(self._fitted_model())

    @classmethod
    def load(cls, path: str | os.PathLike[str], **parameters: Any) -> "Smoothcut":
        """From a saved model or a result folder. It has `labels_` and the tree, and can predict or be `previous`."""
        model, loaded = _core.Model.read(path), cls(**parameters)
        if not model.can_predict:
            raise ValueError(f"{os.fspath(path)} has no model; fit again, with it as previous to keep its numbers")
        loaded._model_, loaded._tree_ = model.to_bytes(), model.tree()
        leaves, levels, _ = loaded._tree_
        loaded.labels_ = levels[model.chosen][leaves]
        loaded.n_clusters_, loaded.n_features_in_ = len(np.unique(levels[model.chosen])), model.columns
        loaded.embedding_ = loaded.orders_ = loaded.confidence_ = loaded.second_ = loaded.node_ids_ = None
        return loaded

    def _fitted_model(self) -> bytes:
        self._check_fitted()
        model: bytes | None = vars(self).get("_model_")
        if model is None:
            raise NotFittedError(
                "this Smoothcut was fitted by a release that kept no model, and must be fitted again to predict; "
                "fit(..., previous=it) keeps its numbers"
            )
        return model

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
