"""A planted tissue, for the tests of the command and of the package."""

from types import SimpleNamespace

import numpy as np


def three_slides(seed=0):
    """Each is the same grid in three stripes, with an offset of its own. Only the last has domain 3, in two stripes."""
    rng = np.random.default_rng(seed)
    grid = np.indices((18, 12)).reshape(2, -1).T
    stripes = grid[:, 0] // 6
    domains = np.r_[stripes, 2 - stripes, np.where(grid[:, 0] < 4, 0, np.where(grid[:, 0] < 8, 1, 3))]
    batches = np.repeat(range(3), len(grid))
    means, offsets = rng.normal(size=(4, 20)), 2 * rng.normal(size=(3, 20))
    X = means[domains] + offsets[batches] + rng.normal(size=(len(domains), 20))
    return SimpleNamespace(
        X=X.astype(np.float32), places=np.tile(grid, (3, 1)).astype(float), batches=batches, domains=domains
    )
