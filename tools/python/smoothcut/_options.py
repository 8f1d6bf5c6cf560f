"""An estimator's parameters as the engine's options. The engine holds the defaults and the ranges."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from . import _core
from ._device import whole_number

# In quotes, since NumPy loads its generators only when they are named.
RandomState: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"


def seed_of(random_state: RandomState) -> int:
    """As in scikit-learn, None draws from NumPy's global generator."""
    source: Any = np.random if random_state is None else random_state
    if hasattr(source, "integers"):
        return int(source.integers(2**31))
    if hasattr(source, "randint"):
        return int(source.randint(0, 2**31))
    return whole_number("random_state", random_state, 2**63 - 1)


def _text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "on" if value else "off"
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def make_options(method: str, params: Mapping[str, Any]) -> _core.Options:
    options = _core.make_options(method, str(params.get("preset") or ""))
    if params["n_clusters"] not in ("auto", None):
        options.clusters = whole_number("n_clusters", params["n_clusters"])
    options.keep_embedding = bool(params["keep_embedding"])
    given = {name: _text(params[name]) for name, *_ in options.settings() if params.get(name) is not None}
    options.configure(given | {"seed": str(seed_of(params["random_state"]))})
    return options


def describe_settings(method: str) -> str:
    lines = ["Settings, where None stands for the preset's value or else the default:"]
    for name, value, accepts, meaning in _core.make_options(method, "").settings():
        if name != "seed":
            lines.append(f"    {name} ({accepts}{'' if value is None else f'; default {value}'})\n        {meaning}")
    return "\n".join(lines)
