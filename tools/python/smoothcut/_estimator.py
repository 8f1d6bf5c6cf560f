"""What all estimators share. It follows scikit-learn's conventions without needing scikit-learn."""

import dataclasses
import inspect
import json
import os
import sys
import time
import warnings
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import streamed
from ._device import Device, device_name, limit_in_bytes
from ._gather import gather
from ._inputs import Inputs, Roles
from ._model import Known, Shares, as_fitted, column_names, earlier_model, node_frame
from ._options import RandomState, describe_settings, make_options
from ._profiles import names_of, notebook_view, profile_frame
from ._progress import progress_bar
from ._tables import TABLE_OPTIONS

Self = TypeVar("Self", bound="Estimator")
# Each node's leaf, each level's clusters of the leaves, and the pairs of leaves in the order of their joining.
Tree = tuple[NDArray[np.int32], list[NDArray[np.int32]], NDArray[np.int32]]

# Raise this only when a stored value changes its meaning, and teach __setstate__ the earlier one.
_STATE_VERSION = 1


class SmoothcutWarning(UserWarning):
    """Something to know about a result or its input. `summary_["notes"]` keeps the same texts."""


class NotFittedError(ValueError, AttributeError):
    """A result was asked for before `fit`."""


@dataclasses.dataclass(repr=False, eq=False)
class Estimator:
    """Parameters of every method:
        n_clusters: the number of clusters, or for Smoothcut "auto".
        random_state: the seed. The same input, seed and device give the command line's clusters.
        device: "auto", "cpu", "cuda" or "cuda:N". "auto" follows arrays that are on a GPU, or else the job's size.
        threads: all cores by default.
        memory_limit: in bytes, on the device that computes.
        keep_embedding: whether to set `embedding_`, which can be as large as the features are when dense.
        verbose: show the device, a progress bar and the result on standard error.

    After `fit`:
        labels_: each node's cluster, from 0, largest cluster first; or with `previous`, its lasting number.
        embedding_, orders_, confidence_, second_, learned_edges_: None where the method has none.
        edges_: the graph that was built, as edges x 2; None if it was given.
        history_: the loss of each epoch, and for HoLe the edges of each round.
        summary_: what the command line writes to summary.json.
        node_ids_: the id of each row of the results, or None for row numbers.
    """

    _method: ClassVar[str]
    _estimator_type: ClassVar[str] = "clusterer"

    n_clusters: int | Literal["auto"] = "auto"
    _: dataclasses.KW_ONLY
    random_state: RandomState = 0
    device: str = "auto"
    threads: int | None = None
    memory_limit: int | None = None
    keep_embedding: bool = True
    verbose: bool = False

    def __init_subclass__(cls, method: str | None = None, presets: bool = False) -> None:
        """Gives the class a parameter for each setting that the engine lists for the method."""
        if method is None:
            return
        cls._method = method
        cls.__doc__ = f"{cls.__doc__}\n\n{inspect.getdoc(Estimator)}\n\n{describe_settings(method)}"
        names = ["preset"] * presets + [
            name for name, *_ in _core.make_options(method, "").settings() if name != "seed"
        ]
        cls.__annotations__ = dict.fromkeys(names, Any)
        for name in names:
            setattr(cls, name, None)
        dataclasses.dataclass(repr=False, eq=False, kw_only=True)(cls)

    if TYPE_CHECKING:

        def __init__(self, n_clusters: int | Literal["auto"] = "auto", **parameters: Any) -> None: ...
        def __getattr__(self, parameter: str) -> Any: ...

    def fit(
        self: Self,
        X: Any = None,
        y: Any = None,
        *,
        adjacency: Any = None,
        coordinates: Any = None,
        batch: Any = None,
        edge_weight: Any = None,
        node_ids: Any = None,
        features: Sequence[Hashable] | None = None,
        node_names: Any = None,
        feature_names: Any = None,
        previous: Any = None,
        known: Known = "auto",
        **table_options: Any,
    ) -> Self:
        """Clusters the nodes. No input is changed.

        X: the features as an array, a sparse matrix or a table; a PyTorch Geometric, NetworkX or igraph graph, which
            brings its edges; or None for a graph without features.
        y: known classes, for the rows of X, or by id as a dict or a Series. They only score the finished result.
        adjacency: a square matrix, an edge_index, a table of edges or a graph. Without one, each node is linked to its
            nearest neighbours in the coordinates, or else in the prepared features.
        coordinates: two or three numbers for each node, or the names of their columns; False for none.
        batch: each node's sample or slide, or the names of the columns that say so; False for none.
        edge_weight: an array, or the name of a column or an attribute; False for none. By default, weight.
        node_ids: the id of each row of X, or the name of the column that holds them; False for none.
        features: the columns or node attributes to use.
        node_names, feature_names: what the profiles and the report call the rows and the columns of a matrix X.
        previous: only for Smoothcut, a fitted estimator, or the path of a result folder or of a saved model. Clusters
            then keep its numbers, and nodes move only where the data have changed.
        known: which nodes are those of `previous`. "auto" joins by ids, or takes the first rows if the input plainly
            extends the earlier one; "rows" takes the first rows in any case; "none" says that all nodes are new.
        table_options: source_column, target_column, label_column, categorical, text, ignore, decimal, date_order,
            feature_format, index_base, bipartite and allow_unmatched, as on the command line; and kinds, a dict from
            columns to their kinds, or one kind for all.
        """
        started = time.perf_counter()
        options = make_options(self._method, self.get_params())
        earlier = None if previous is None else earlier_model(previous)
        X = streamed(X)
        if earlier is not None:
            coordinates, batch = as_fitted(earlier, X, adjacency, coordinates, batch)
        elif known != "auto":
            raise ValueError("known needs previous")
        inputs = gather(X, adjacency, Roles(edge_weight, node_ids, features, table_options), coordinates, batch)
        layout = inputs.layout
        labels, classes = inputs.scored_by(y)
        names = names_of(inputs, classes, node_names, feature_names)
        loaded = time.perf_counter()

        device = self._start(inputs, options)
        outcome = _core.Outcome(str(getattr(self, "preset", None) or ""), options, device._options)
        with self._running(device, inputs, outcome, started, loaded) as (engine, arrays, show):
            found = _core.fit(
                engine,
                *arrays,
                labels,
                names,
                outcome,
                show,
                layout.has_edges,
                layout.coordinates,
                layout.batches,
                earlier,
                str(known),
            )

        if (model := found["model"]) is not None:
            model.coordinates, model.batch = column_names(coordinates, X), column_names(batch, X)
        self._keep(found, inputs)
        self._tell(found["description"], self.summary_["notes"])
        return self

    def fit_predict(self, X: Any = None, y: Any = None, **inputs: Any) -> NDArray[np.int32]:
        """Takes what `fit` takes, and returns `labels_`."""
        return self.fit(X, y, **inputs).labels_

    def to_frame(self) -> Any:
        """A pandas table with the columns of clusters.csv, indexed by the nodes' ids."""
        self._check_fitted()
        columns = {"cluster": self.labels_, "order": self.orders_, "confidence": self.confidence_}
        return node_frame(columns | {"second": vars(self).get("second_")}, self.node_ids_)

    def profiles(self) -> Any:
        """A pandas table with the columns of profiles.csv: each cluster's name, description and members."""
        self._check_fitted()
        if "_profiles_" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} was fitted by a release without profiles; call fit again")
        return profile_frame(self._profiles_)

    def _repr_html_(self) -> str | None:
        return notebook_view(repr(self), self._report_, self._profiles_) if "_profiles_" in vars(self) else None

    def report(self) -> str:
        """The report: one page of HTML that needs no network."""
        self._check_fitted()
        if "_report_" not in vars(self):
            raise NotFittedError("a loaded model has no report; call fit, or keep a pickle")
        return _core.report_page(self._report_)

    def write_report(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.report(), encoding="utf-8")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self: Self, **params: Any) -> Self:
        known = self.get_params()
        if unknown := [name for name in params if name not in known]:
            raise ValueError(f"{type(self).__name__} has no parameter {unknown[0]}; it has {', '.join(known)}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        shown = ((field.name, repr(getattr(self, field.name)), field.default) for field in dataclasses.fields(self))
        changed = (f"{name}={text}" for name, text, default in shown if text != repr(default))
        return f"{type(self).__name__}({', '.join(changed)})"

    def get_metadata_routing(self) -> Any:
        """Under scikit-learn's metadata routing, `fit` asks for each of its inputs by that input's own name."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        for name, parameter in inspect.signature(self.fit).parameters.items():
            if parameter.kind is parameter.KEYWORD_ONLY:
                request.fit.add_request(param=name, alias=True)
        for name in TABLE_OPTIONS:
            request.fit.add_request(param=name, alias=True)
        return request

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(self._estimator_type, TargetTags(required=False), input_tags=InputTags(sparse=True))

    def __getstate__(self) -> dict[str, Any]:
        fitted = {name: value for name, value in vars(self).items() if name.endswith("_")}
        return {"version": _STATE_VERSION, "params": self.get_params(), "fitted": fitted}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > _STATE_VERSION:
            raise ValueError(f"this {type(self).__name__} was saved by a later Smoothcut than {_core.version}")
        # A parameter that is newer than the state reads as the class's default.
        vars(self).update(state["params"], **state["fitted"])

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            # A caller who has scikit-learn may be catching its class.
            theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", None)
            error = NotFittedError if theirs is None else type("NotFittedError", (NotFittedError, theirs), {})
            raise error(f"this {type(self).__name__} has no result yet; call fit first")

    @contextmanager
    def _running(
        self, device: Device, inputs: Inputs, outcome: _core.Outcome, started: float, loaded: float
    ) -> Iterator[tuple[Any, tuple[Any, Any], Any]]:
        """Enters the input and its times in the outcome, and gives the engine, the arrays and the progress bar."""
        outcome.input_counts, outcome.input_notes = inputs.counts, inputs.notes
        outcome.load_seconds, outcome.start_seconds = loaded - started, time.perf_counter() - loaded
        with device._serving(inputs.adjacency, inputs.features) as engine, progress_bar(self.verbose) as show:
            yield engine, (inputs.adjacency.export(engine.stream), inputs.features.export(engine.stream)), show

    def _start(self, inputs: Inputs, options: _core.Options) -> Device:
        name, reason = device_name(self.device, inputs.adjacency, inputs.features), ""
        if name == "auto":
            arrays = inputs.adjacency.export(), inputs.features.export()
            name, reason, note = _core.choose_device(*arrays, options, limit_in_bytes(self.memory_limit))
            inputs.notes.extend(filter(None, [note]))
        device = Device(name, threads=self.threads, memory_limit=self.memory_limit)
        if self.verbose:
            print(f"using {device.name} ({device.model}){reason and ': '}{reason}", file=sys.stderr)
        return device

    def _tell(self, description: str, notes: list[str]) -> None:
        if self.verbose:
            print(description, end="", file=sys.stderr)
        for note in notes:
            warnings.warn(note.replace("give -k", "give n_clusters"), SmoothcutWarning, stacklevel=3)

    def _keep(self, found: dict[str, Any], inputs: Inputs) -> None:
        self.labels_: NDArray[np.int32] = found["labels"]
        self.embedding_: NDArray[np.float32] | None = found["embedding"]
        self.orders_: NDArray[np.int32] | None = found["orders"]
        self.confidence_: NDArray[np.float32] | None = found["confidence"]
        self.second_: NDArray[np.int32] | None = found["second"]
        self.learned_edges_: NDArray[np.int32] | None = found["learned_edges"]
        self.edges_: NDArray[np.int32] | None = found["edges"]
        self.n_features_in_: int = inputs.features.shape[1]
        self.summary_: dict[str, Any] = json.loads(found["summary"])
        self.n_clusters_: int = self.summary_["clusters"]
        self.node_ids_ = inputs.node_ids
        self.history_: dict[str, NDArray[Any]] = {"loss": np.array(self.summary_["losses"], dtype=float)}
        rounds = self.summary_.get("rounds", [])
        self.history_ |= {key: np.array([entry[key] for entry in rounds]) for key in (rounds[0] if rounds else ())}
        self._tree_: Tree | None = found["tree"]
        self._model_: bytes | None = found["model"] and found["model"].to_bytes()
        self._shares_: Shares | None = found["memberships"]
        self._report_: str = found["report"]
        self._profiles_: dict[str, list[Any]] = found["profiles"]
