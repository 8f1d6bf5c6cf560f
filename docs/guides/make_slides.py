"""Writes three made-up slides of a layered tissue, as slide_a.h5ad to slide_c.h5ad in the working folder."""

import anndata
import numpy as np
import scipy.sparse

DOMAINS = ["CORE", "INNER", "OUTER", "RIM", "LESION"]


def main() -> None:
    rng = np.random.default_rng(0)
    # Each domain has four marker genes. The other genes say nothing.
    genes = [f"{domain}{number}" for domain in DOMAINS for number in range(1, 5)] + [f"G{n}" for n in range(80)]
    rates = np.tile(rng.gamma(6, 0.25, len(genes)), (len(DOMAINS), 1))
    for domain in range(len(DOMAINS)):
        rates[domain, 4 * domain : 4 * domain + 4] *= 3

    rows, columns = np.indices((52, 45)).reshape(2, -1)
    grid = np.c_[columns + rows % 2 / 2, rows * 0.866] - 22  # Hexagonal, as Visium's.
    for turn, slide in enumerate("abc"):
        angle = np.arctan2(grid[:, 1], grid[:, 0]) + 2 * turn
        depth = np.hypot(*grid.T) / (19 + 2 * np.sin(3 * angle) + np.cos(2 * angle))
        domains = np.digitize(depth, [0.35, 0.6, 0.82])
        if slide != "a":
            domains[np.hypot(*(grid - [7, 12 - 8 * turn]).T) < 3 + 2 * turn] = DOMAINS.index("LESION")
        spots = depth < 1
        # Every slide has its own bias for each gene, and every spot its own depth.
        means = rates[domains[spots]] * rng.lognormal(0, 0.4, len(genes)) * rng.lognormal(0, 0.3, (spots.sum(), 1))
        adata = anndata.AnnData(scipy.sparse.csr_matrix(rng.poisson(means), dtype=np.float32))
        adata.var_names, adata.obs_names = genes, [f"spot{row}" for row in np.flatnonzero(spots)]
        adata.obs["planted"] = np.array(DOMAINS)[domains[spots]]
        adata.obsm["spatial"] = 100 * (grid[spots] + 22)
        adata.write_h5ad(f"slide_{slide}.h5ad")


if __name__ == "__main__":
    main()
