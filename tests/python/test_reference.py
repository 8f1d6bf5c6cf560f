"""One forward and backward pass against the PyTorch reference, from the same weights."""

import subprocess
from argparse import Namespace

import numpy as np
import pytest
import torch
from conftest import BUILD, DEVICE

HIDDEN, PADDED = 200, 208


def unpack(vector, features):
    """Our parameter vector as the reference's tensors."""
    rows = vector[: (features + PADDED + 1) * 3 * PADDED].reshape(-1, 3, PADDED)[:, :, :HIDDEN].reshape(-1, 3 * HIDDEN)
    return {
        "input": rows[:features],
        "recurrent": rows[features : features + HIDDEN],
        "bias": rows[-1],
        "head": vector[-PADDED - 1 :][:HIDDEN, None],
        "halt_bias": vector[-1:],
    }


def test_loss_and_gradient_match_autograd(shared, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(shared / "reference")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    reference = pytest.importorskip("nasgc_torch")
    subprocess.run([BUILD / "dump_pass", shared / "data/cora.npz", DEVICE, tmp_path / "pass.npz"], check=True)
    ours = np.load(tmp_path / "pass.npz")

    adjacency, features, _ = reference.load(shared / "data/cora.npz")
    settings = Namespace(**{**reference.DEFAULTS, **reference.PRESETS["cora"], "ordering": "direct"})
    low_pass = reference.low_pass_filter(adjacency).astype(np.float32)
    powers = [low_pass @ features.toarray()]
    while len(powers) < settings.max_order:
        powers.append(low_pass @ powers[-1])
    powers = [torch.from_numpy(power) for power in powers]
    sensor = reference.Sensor(features.shape[1], settings)
    sensor.load_state_dict({k: torch.tensor(v) for k, v in unpack(ours["parameters"], features.shape[1]).items()})

    embedding = reference.MixOrders.apply(reference.halting_weights(sensor, [None] * 3, powers, settings), powers)
    members = torch.nn.functional.one_hot(torch.tensor(ours["labels"]).long()).float()
    tightness, separation = reference.tightness_and_separation(embedding, members)
    loss = tightness + settings.lambda_sep / separation
    loss.backward()

    # Some processors round the sensor's factors as a GPU does; sensor_test.cpp holds the others to float32.
    assert ours["loss"][0] == pytest.approx(loss.item(), rel=1e-4)
    for name, gradient in unpack(ours["gradient"], features.shape[1]).items():
        expected = getattr(sensor, name).grad.numpy()
        assert np.linalg.norm(gradient - expected) < 3e-2 * np.linalg.norm(expected), name
