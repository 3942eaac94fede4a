"""Seeded ill-conditioned and degenerate data, and the memory layouts of an array."""

import numpy as np


def _make_spectra(rng, n, p):
    smooth = np.cumsum(rng.normal(size=(6, p)), axis=1)
    return rng.normal(size=(n, 6)) * 0.5 ** np.arange(6) @ smooth + rng.normal(0, 1e-3, (n, p))


def _make_sphere(rng, n, p):
    X = rng.normal(size=(n, p))
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def _make_near_ties(rng, n, p):
    """A lattice in a tilted plane, whose ties are broken far below float32's resolution."""
    axes = np.linalg.qr(rng.normal(size=(p, min(p, 3))))[0].T
    return rng.integers(-3, 4, (n, len(axes))) @ axes + rng.normal(0, 1e-10, (n, p))


def _make_outliers(rng, n, p):
    """Spectra with fill values, some of which are beyond the range of a float32 sketch."""
    X = _make_spectra(rng, n, p)
    X[rng.integers(n, size=4), rng.integers(p, size=4)] = 1e12, -3.4e38, 1e25, 1e26
    return X


DATA_GENERATORS = {
    "normal": lambda rng, n, p: rng.normal(size=(n, p)),
    "spectra": _make_spectra,
    "sphere": _make_sphere,
    "ties": lambda rng, n, p: rng.integers(0, 3, (n, p)).astype(float),
    "near ties": _make_near_ties,
    "duplicates": lambda rng, n, p: _make_spectra(rng, n // 8, p)[rng.integers(n // 8, size=n)],
    "offset": lambda rng, n, p: _make_spectra(rng, n, p) + 1e9,
    "tiny": lambda rng, n, p: _make_spectra(rng, n, p) * 1e-120,
    "huge": lambda rng, n, p: _make_spectra(rng, n, p) * 1e140,
    "tight clusters": lambda rng, n, p: (
        rng.normal(0, 1e6, (4, p))[rng.integers(4, size=n)] + rng.normal(0, 1e-3, (n, p))
    ),
    "heavy tails": lambda rng, n, p: rng.standard_cauchy((n, p)) ** 3,
    "float32": lambda rng, n, p: _make_spectra(rng, n, p).astype(np.float32),
}


#: Adds data whose principal components and cluster means are lost to rounding.
DISTANCE_DATA_GENERATORS = DATA_GENERATORS | {"outliers": _make_outliers}


def make_dataset(kind, n, p, seed=0):
    return DISTANCE_DATA_GENERATORS[kind](np.random.default_rng([seed, n, p]), n, p)


def _make_read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, axis=0), 3, axis=1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": _make_read_only,
    "big-endian": lambda X: X.astype(">f8"),
    "float32": lambda X: X.astype(np.float32),
    "float16": lambda X: X.astype(np.float16),
    "integers": lambda X: X.astype(np.int16),
    "list": lambda X: X.tolist(),
    "objects": lambda X: X.astype(object),
    "masked, with nothing masked": np.ma.masked_invalid,
}
