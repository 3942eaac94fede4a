"""Data with a known spectrum, and short forms of internal calls."""

import numpy as np

from prospect_sampling._blocks.block_matrix import BlockMatrix
from prospect_sampling._linalg.pca import fit_pca


def make_decaying_spectrum(row_count, column_count, decay, seed=0):
    """Make data whose singular values decrease by about the factor `decay` each."""
    generator = np.random.default_rng(seed)
    rank = min(row_count, column_count)
    axes = np.linalg.qr(generator.normal(size=(column_count, rank)))[0].T
    return generator.normal(size=(row_count, rank)) * decay ** np.arange(rank) @ axes + 3


def make_known_svd(row_count, column_count, singular_values):
    """Return a matrix with exactly these singular values, and its right singular vectors."""
    generator = np.random.default_rng(0)
    left = np.linalg.qr(generator.normal(size=(row_count, len(singular_values))))[0]
    right = np.linalg.qr(generator.normal(size=(column_count, len(singular_values))))[0].T
    return left * singular_values @ right, right


def fit_array(X, pc, center=True, scale=False):
    return fit_pca(BlockMatrix.from_array(X), pc, center=center, scale=scale)
