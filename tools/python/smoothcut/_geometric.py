"""PyTorch Geometric's Data."""

from typing import Any

from ._libraries import is_instance
from ._matrices import Sparse, as_adjacency


def is_data(value: object) -> bool:
    if is_instance(value, "torch_geometric.data", "HeteroData"):
        raise ValueError("a graph with several types of node cannot be clustered; pass data.to_homogeneous()")
    return is_instance(value, "torch_geometric.data", "Data")


def adjacency_of(data: Any, weights: Any, nodes: int | None, notes: list[str]) -> Sparse:
    if isinstance(weights, str):
        if weights not in data:
            raise ValueError(f"edge_weight is {weights!r}, but the Data has only {sorted(data.keys())}")
        weights = data[weights]
    elif weights is None and data.edge_index is not None:
        weights = data.edge_weight
        if weights is None and "weight" in data and data.is_edge_attr("weight"):  # As from_networkx leaves them.
            weights = data["weight"]
        if weights is None and data.edge_attr is not None and data.edge_attr.numel() == data.num_edges:
            notes.append("edge_attr was ignored; edge_weight='edge_attr' takes it for the weights")
    for name in ("edge_index", "adj_t", "adj"):
        if name in data:
            return as_adjacency(data[name], weights, data.num_nodes if nodes is None else nodes)
    raise ValueError("the Data has no edge_index, adj_t or adj")
