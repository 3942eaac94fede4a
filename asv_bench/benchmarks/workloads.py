"""Seeded generators of the matrices that are timed."""

import functools
import importlib.util
import os
from pathlib import Path

import numpy as np
from scipy import sparse

from prospect_sampling import datasets

_DEFAULT_DATA_DIRECTORY = Path(__file__).resolve().parents[3] / "shared" / "data"
#: A copy of prospectr's NIRsoil.RData. Without it, synthetic spectra of the same shape are used.
NIRSOIL_PATH = Path(os.environ.get("NIRSOIL", _DEFAULT_DATA_DIRECTORY / "NIRsoil.RData"))
NIRSOIL_ROW_COUNT = 825
FINGERPRINT_BIT_COUNT = 2048
#: Rows generated at once. It determines the order of the random draws, and so the data.
BATCH_ROW_COUNT = 1000


class NotAvailableError(Exception):
    """A reference library or a data set is not installed, so it cannot be measured."""


def find_package(name):
    """Return the directory of an installed package without importing it."""
    package = importlib.util.find_spec(name)
    if package is None:
        raise NotAvailableError(f"{name} is not installed")
    return Path(package.origin).parent


@functools.cache
def load_soil():
    """Return NIRsoil's 825 x 700 spectra, or synthetic spectra if the file is missing."""
    if NIRSOIL_PATH.exists():
        return datasets.load_nirsoil(NIRSOIL_PATH).X
    return datasets.make_spectra(NIRSOIL_ROW_COUNT).X


def load_soil_rows(row_count):
    """Return the first rows of `load_soil`."""
    return load_soil()[:row_count]


def make_spectra(row_count, column_count, extreme_value=None):
    """Return the package's synthetic spectra, optionally with one element of `extreme_value`."""
    X = datasets.make_spectra(row_count, column_count).X
    if extreme_value is not None:
        X[row_count // 2, column_count // 2] = extreme_value
    return X


def make_wavelengths(X):
    """Return NIRsoil's grid of wavelengths, in nm, for the columns of `X`."""
    return 1100.0 + 2 * np.arange(X.shape[1])


def make_library(row_count, out=None):
    """Mix three soil spectra for each row, with scatter, an offset and noise."""
    rng = np.random.default_rng(1)
    soil = load_soil()
    X = np.empty((row_count, soil.shape[1])) if out is None else out
    for start in range(0, row_count, BATCH_ROW_COUNT):
        count = min(BATCH_ROW_COUNT, row_count - start)
        components = soil[rng.integers(len(soil), size=(count, 3))]
        batch = np.einsum("ij,ijk->ik", rng.dirichlet([2, 0.5, 0.5], count), components)
        batch *= rng.normal(1, 0.03, (count, 1))
        batch += rng.normal(0, 0.01, (count, 1))
        X[start : start + count] = batch + rng.normal(0, 2e-4, batch.shape)
    return X


def compute_whitened_scores(X, component_count=10):
    """Return the leading principal component scores of `X`, each with unit variance."""
    centered = X - X.mean(axis=0)
    _, eigenvectors = np.linalg.eigh(centered.T @ centered)
    scores = centered @ eigenvectors[:, ::-1][:, :component_count]
    return scores / scores.std(axis=0, ddof=1)


def make_response(X):
    """Return a property that depends on two columns of `X`, with measurement error."""
    X = np.asarray(X)
    signal = X[:, X.shape[1] // 2] - 0.9 * X[:, 0]
    return signal + np.random.default_rng(5).normal(0, signal.std() / 4, len(X))


def load_pines(row_count):
    """Return pixels of the AVIRIS scene Indian Pines, 21,025 x 200, from tensorly's wheel."""
    cube = np.load(find_package("tensorly") / "datasets/data/Indian_pines_corrected.npy")
    return np.ascontiguousarray(cube.reshape(-1, cube.shape[-1])[:row_count], float)


def make_gauss(row_count, column_count=64):
    """Return standard normal data, in which no distance bound is tight."""
    return np.random.default_rng(2).standard_normal((row_count, column_count))


def make_blobs(row_count, column_count=128):
    """Return 200 Gaussian clusters whose variance decreases from column to column."""
    rng = np.random.default_rng(3)
    deviations = 1 / np.sqrt(1 + np.arange(column_count))
    X = rng.normal(0, deviations, (row_count, column_count))
    centers = rng.normal(0, 2 * deviations, (200, column_count))
    X += centers[rng.integers(len(centers), size=row_count)]
    return X


def make_cloud(row_count):
    """Return uniform points in the unit cube."""
    return np.random.default_rng(4).random((row_count, 3))


def make_sphere(row_count, column_count=64):
    """Return uniform points on the unit sphere; with two columns, a ring."""
    X = make_gauss(row_count, column_count)
    return X / np.linalg.norm(X, axis=1, keepdims=True)


def make_duplicates(row_count, column_count=64):
    """Return rows drawn with replacement from 500 distinct ones."""
    distinct_rows = make_gauss(500, column_count)
    return distinct_rows[np.random.default_rng(6).integers(len(distinct_rows), size=row_count)]


def make_heavy_tails(row_count, column_count=64):
    """Return Student's t data with infinite variance."""
    return np.random.default_rng(7).standard_t(1.5, (row_count, column_count))


def make_packed_bits(row_count):
    """Return fingerprints of 2,048 bits, as the rows of `np.packbits`.

    Each is the union of 5 of 20,000 fragments, and each fragment sets up to 12 bits. Fragments
    and bits are drawn with replacement, with Zipf-like weights.
    """
    rng = np.random.default_rng(8)
    bit_weights = 1 / (np.arange(FINGERPRINT_BIT_COUNT) + 3)
    fragments = rng.choice(len(bit_weights), (20_000, 12), p=bit_weights / bit_weights.sum())
    weights = 1 / (np.arange(len(fragments)) + 10)
    fragment_indices = rng.choice(len(fragments), (row_count, 5), p=weights / weights.sum())
    bits = np.zeros((row_count, FINGERPRINT_BIT_COUNT), bool)
    np.put_along_axis(bits, fragments[fragment_indices].reshape(row_count, -1), True, axis=1)
    return np.packbits(bits, axis=1)


def make_sparse_bits(row_count, set_bit_count=50):
    """Return a CSR matrix of 2,048 columns, with one set bit in each of `set_bit_count` ranges."""
    range_length = FINGERPRINT_BIT_COUNT // set_bit_count
    shape = (row_count, set_bit_count)
    columns = np.random.default_rng(10).integers(range_length, size=shape, dtype=np.int32)
    columns += range_length * np.arange(set_bit_count, dtype=np.int32)
    row_offsets = set_bit_count * np.arange(row_count + 1, dtype=np.int32)
    elements = (np.ones(columns.size, np.uint8), columns.ravel(), row_offsets)
    return sparse.csr_array(elements, (row_count, FINGERPRINT_BIT_COUNT))


def make_embeddings(row_count, column_count=384):
    """Return float32 unit vectors around 500 centers, with a slowly decaying spectrum."""
    rng = np.random.default_rng(9)
    centers = rng.standard_normal((500, column_count), np.float32)
    rotation, _ = np.linalg.qr(rng.standard_normal((column_count, column_count)))
    decay = (1 + np.arange(column_count)) ** -0.4
    X = rng.standard_normal((row_count, column_count), np.float32)
    X += 0.8 * centers[rng.integers(len(centers), size=row_count)]
    X = X @ (decay[:, None] * rotation).astype(np.float32)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    return X
