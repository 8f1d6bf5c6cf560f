"""The methods. Pickles name this module and these classes, so both keep their names."""

from dataclasses import dataclass
from typing import Literal

from ._estimator import Estimator

Preparation = Literal["auto", "none", "scale", "full", "binary"]
SelfLoops = Literal["drop", "keep"]


@dataclass(repr=False, eq=False, kw_only=True)
class Smoothcut(Estimator, method="auto"):
    """The default method: NAS-GC that calibrates itself, and can choose the number of clusters."""

    min_clusters: int | None = None
    max_clusters: int | None = None
    epochs: int | None = None
    sample: int | None = None
    refine: bool | None = None


@dataclass(repr=False, eq=False, kw_only=True)
class _Published(Estimator):
    preset: str | None = None
    restarts: int | None = None
    prepare: Preparation | None = None


@dataclass(repr=False, eq=False, kw_only=True)
class _Sensor(_Published):
    cell: Literal["gru", "rnn"] | None = None
    hidden: int | None = None
    max_order: int | None = None
    halt_bias: float | None = None
    head_scale: float | None = None
    rate: float | None = None
    rate_decay: float | None = None
    decay_after: int | None = None
    clip: float | None = None
    loss: Literal["squared", "euclidean"] | None = None
    lambda_tig: float | None = None
    lambda_sep: float | None = None
    balance: float | Literal["search"] | None = None
    epochs: int | None = None
    max_epochs: int | None = None
    stop: Literal["converged", "paper"] | None = None
    stop_threshold: float | None = None
    ordering: Literal["auto", "projected", "cached"] | None = None
    sample: int | None = None
    pair_sample: int | None = None
    partition: Literal["refined", "spectral"] | None = None
    self_loops: SelfLoops | None = None


class NASGC(_Sensor, method="nasgc"):
    """NAS-GC: a sensor halts each node at an order of its own. `preset` names a data set of the paper."""


class ASGC(_Sensor, method="asgc"):
    """AS-GC: one sensor, and one order, for the whole graph. `preset` names a data set of the paper."""


@dataclass(repr=False, eq=False, kw_only=True)
class AGC(_Published, method="agc"):
    """AGC: a fixed order, or the last before the clusters grow looser. `preset` names a data set of the paper."""

    order: int | None = None
    max_order: int | None = None
    self_loops: SelfLoops | None = None


@dataclass(repr=False, eq=False, kw_only=True)
class HoLe(_Published, method="hole"):
    """HoLe: clustering and structure learning in turns. `preset` names a data set of the paper."""

    steps: int | None = None
    dimensions: int | None = None
    pretrain_epochs: int | None = None
    epochs: int | None = None
    refresh: int | None = None
    rounds: int | None = None
    rate: float | None = None
    regularised: bool | None = None
    restart: bool | None = None
    logit: Literal["dot", "sigmoid"] | None = None
    pairs: Literal["linear", "exact"] | None = None
    keep: Literal["best", "last"] | None = None
    gamma: float | None = None
    xi: float | None = None
    eta: float | None = None
    max_added: int | None = None
    correlation: bool | None = None
    recovery: bool | None = None
    removal: Literal["off", "any", "between"] | None = None
