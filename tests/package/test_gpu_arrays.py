"""Arrays on a GPU. Without one, stand-ins check what is asked of their libraries."""

import sys
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
import smoothcut
import torch
from conftest import assert_same, model
from smoothcut._device import device_name
from smoothcut._matrices import as_adjacency, as_features

needs_gpu = pytest.mark.skipif(
    not torch.cuda.is_available() or all(info.problem for info in smoothcut.devices()[1:]),
    reason="needs a GPU that PyTorch and Smoothcut can both use",
)


class StandIn(np.ndarray):
    """Claims to be CuPy's, on GPU 1, and records the streams that it is exported for."""

    device = nullcontext()
    streams = []  # noqa: RUF012

    def __dlpack_device__(self):
        return 2, 1

    def __dlpack__(self, stream):
        self.streams.append(stream)
        return np.asarray(self).__dlpack__()


@pytest.fixture
def on_stand_in(monkeypatch):
    def returning_stand_ins(function):
        return lambda *arguments, **options: function(*arguments, **options).view(StandIn)

    names = ("asarray", "ascontiguousarray", "empty", "arange", "searchsorted")
    cupy = SimpleNamespace(ndarray=StandIn, **{name: returning_stand_ins(getattr(np, name)) for name in names})
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    StandIn.streams.clear()
    return cupy.asarray


def test_converts_on_the_gpu_and_exports_for_the_engines_stream(small, on_stand_in):
    features = as_features(on_stand_in(small.X.astype(np.float64)))
    graph = as_adjacency(on_stand_in(small.edges[:, ::-1]), small.weights[::-1], 200)
    assert (features.gpu, graph.gpu) == (1, 1)
    assert all(isinstance(array, StandIn) for array in (graph.offsets, graph.indices, graph.values))

    out = np.empty_like(small.X)
    engine = smoothcut.Device()._started
    smoothcut._core.propagate(engine, graph.export(77), features.export(0), out, 2, False, None)
    assert StandIn.streams == [77, 77, 77, 1]
    np.testing.assert_array_equal(out, smoothcut.propagate(small.X, small.W, 2))


def test_the_arrays_choose_the_gpu(small, on_stand_in):
    there, here = as_features(on_stand_in(small.X)), as_features(small.X)
    assert device_name("auto", here, there) == device_name("cuda", there) == "cuda:1"
    assert device_name("auto", here) == "auto"
    with pytest.raises(ValueError, match="the arrays are on cuda:1, but the device is cpu"):
        model(device="cpu").fit(on_stand_in(small.X), adjacency=small.A)


def test_refuses_a_gpu_array_of_another_library(small):
    with pytest.raises(ValueError, match="from_dlpack"):
        model().fit(small.X.view(StandIn), adjacency=small.A)


@needs_gpu
@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_gpu_arrays_give_the_clusters_of_host_arrays(small, library):
    move = (lambda array: torch.as_tensor(array).cuda()) if library == "torch" else pytest.importorskip("cupy").asarray
    expected = model(device="cuda").fit(small.X, adjacency=small.W)
    edges = {"adjacency": move(small.edges), "edge_weight": move(small.weights)}
    assert_same(model(device="auto").fit(move(small.X.astype(np.float64)), **edges), expected)
    assert_same(model(device="auto").fit(move(small.X), adjacency=small.W), expected)
    assert_same(model(device="auto").fit(small.X, **edges), expected)
    smoothed = smoothcut.propagate(move(small.X), steps=2, **edges)
    assert smoothed.__dlpack_device__() == move(small.X).__dlpack_device__()
    np.testing.assert_allclose(smoothed.tolist(), smoothcut.propagate(small.X, small.W, 2), atol=1e-5)


@needs_gpu
@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_leaves_the_callers_gpu_current(small):
    torch.zeros(1, device="cuda:0")
    model(device="cuda:1").fit(small.X, adjacency=small.A)
    assert torch.cuda.current_device() == 0


@needs_gpu
def test_waits_for_the_stream_that_writes_an_array(small):
    expected = smoothcut.propagate(small.X, small.A, device="cuda")
    device, source = smoothcut.Device("cuda"), torch.as_tensor(small.X).cuda()
    late = torch.zeros_like(source)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**9)
        late.copy_(source)
        smoothed = smoothcut.propagate(late, small.A, device=device)
    np.testing.assert_array_equal(smoothed.cpu().numpy(), expected)
