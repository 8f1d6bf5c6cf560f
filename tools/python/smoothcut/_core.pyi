# The extension that bindings/ builds. An `Exported` is a contiguous NumPy array or DLPack capsule of the exact type.
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Exported: TypeAlias = Any
Value: TypeAlias = bool | int | float | str | None
Show: TypeAlias = Callable[[str, int, int, float | None], None]
Rows: TypeAlias = tuple[int, NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]

version: str

class Description: ...

class Sparse:
    def __init__(
        self,
        cols: int,
        offsets: Exported,
        indices: Exported,
        values: Exported | None,
        pattern: bool = False,
        description: Description | None = None,
    ) -> None: ...

class Dense:
    def __init__(self, values: Exported, description: Description | None = None) -> None: ...

class Options:
    clusters: int
    keep_embedding: bool
    def settings(self) -> list[tuple[str, Value, str, str]]: ...
    def configure(self, given: dict[str, str], /) -> None: ...

class DeviceOptions:
    def __init__(self, name: str, threads: int, memory_limit: int, /) -> None: ...

class Device:
    def __init__(self, options: DeviceOptions, /) -> None: ...
    @property
    def name(self) -> str: ...
    @property
    def model(self) -> str: ...
    @property
    def stream(self) -> int: ...
    def trim(self) -> None: ...

class Names:
    def __init__(
        self,
        *,
        nodes: Sequence[str],
        features: Sequence[str],
        classes: Sequence[str],
        captions: Sequence[str],
        batches: Sequence[str],
        encoding: str | None,
        numbers_are_ids: bool,
    ) -> None: ...

class Outcome:
    input_counts: list[tuple[str, Value]]
    input_notes: list[str]
    load_seconds: float
    start_seconds: float
    def __init__(self, preset: str, options: Options, device: DeviceOptions, /) -> None: ...

class Column:
    def __init__(self, name: str, cells: NDArray[Any], texts: Sequence[str], is_special: bool) -> None: ...

class Sources:
    source_column: str
    target_column: str
    weight_column: str
    id_column: str
    label_column: str
    categorical: list[str]
    text: list[str]
    kinds: list[str]
    ignore: list[str]
    decimal: str
    date_order: str
    bipartite: bool | None
    feature_format: str
    index_base: int | None
    allow_unmatched: bool
    def use_encoding(self, encoding: str, /) -> None: ...

class Model:
    coordinates: list[str]
    batch: list[str]
    @property
    def columns(self) -> int: ...
    @property
    def can_predict(self) -> bool: ...
    @property
    def encoding(self) -> str | None: ...
    @property
    def chosen(self) -> int: ...
    @staticmethod
    def from_bytes(data: bytes, /) -> Model: ...
    @staticmethod
    def read(path: str | os.PathLike[str], /) -> Model: ...
    @staticmethod
    def of_clusters(numbers: NDArray[np.int32], ids: list[str], modularity: float, /) -> Model: ...
    def to_bytes(self) -> bytes: ...
    def tree(self) -> tuple[NDArray[np.int32], list[NDArray[np.int32]], NDArray[np.int32]]: ...

class GeneratorOptions:
    nodes: int
    edges: int | None
    features: int
    clusters: int
    inside: float
    noise: float
    seed: int

def sort_by_row(entries: NDArray[np.int32], rows: int, /) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
def make_options(method: str, preset: str, /) -> Options: ...
def devices() -> list[tuple[str, str, int, str]]: ...
def choose_device(
    adjacency: Sparse, features: Sparse | Dense, options: Options, memory_limit: int, /
) -> tuple[str, str, str]: ...
def fit(
    device: Device,
    adjacency: Sparse,
    features: Sparse | Dense,
    labels: NDArray[np.int32] | None,
    names: Names,
    outcome: Outcome,
    show: Show | None,
    has_edges: bool,
    coordinates: NDArray[np.float64],
    batches: NDArray[np.int32],
    previous: Model | None,
    known: str,
) -> dict[str, Any]: ...
def assign(
    device: Device,
    adjacency: Sparse,
    features: Sparse | Dense,
    names: Names,
    outcome: Outcome,
    show: Show | None,
    has_edges: bool,
    coordinates: NDArray[np.float64],
    batches: NDArray[np.int32],
    model: Model,
    known: str,
    are_listed: bool,
) -> dict[str, Any]: ...
def read_tables(
    sources: Sources, edges: int | list[Column] | None, features: list[Column] | None
) -> dict[str, Any]: ...
def read_stream(stream: object, /) -> tuple[list[tuple[str, NDArray[Any], list[str] | None, bool]], list[str]]: ...
def with_absent_rows(first: int, end: int, /) -> Description: ...
def with_kinds(features: Sparse | Dense, kinds: list[str], /) -> Description: ...
def means_unlabelled(label: str, /) -> bool: ...
def names_a_role(name: str, /) -> bool: ...
def names_a_sample(name: str, /) -> bool: ...
def read_layout(
    names: list[str],
    is_open: list[bool],
    may_be_batch: list[bool],
    cells_of: Callable[[int], Any],
    coordinates: list[str],
    batch: list[str],
    has_edges: bool,
    edges_are_spatial: bool,
    /,
) -> tuple[NDArray[np.float64], NDArray[np.int32], list[int], list[tuple[str, Value]], list[str], list[str]]: ...
def cut_tree(leaves: Any, ends: Any, clusters: int) -> NDArray[np.int32]: ...
def report_page(data: str, /) -> str: ...
def propagate(
    device: Device,
    adjacency: Sparse,
    features: Sparse | Dense,
    out: Exported,
    steps: int,
    stored: bool,
    show: Show | None,
) -> None: ...
def kmeans(
    device: Device,
    points: Dense,
    clusters: int,
    restarts: int,
    max_iterations: int,
    cosine: bool,
    seed: int,
    show: Show | None,
) -> tuple[NDArray[np.int32], NDArray[np.float32], float, int]: ...
def neighbours(
    device: Device, points: Dense, count: int, exact: bool, show: Show | None
) -> tuple[NDArray[np.int32], NDArray[np.float32]]: ...
def score(labels: NDArray[np.int32], clusters: NDArray[np.int32], /) -> list[float]: ...
def generate(options: GeneratorOptions, /) -> tuple[NDArray[np.float32], Rows, NDArray[np.int32]]: ...
