"""Example data: synthetic near-infrared soil spectra, and prospectr's NIRsoil."""

import os
import warnings
from dataclasses import dataclass

import numpy as np

from ._base.array_types import Float64Array
from ._base.exceptions import FileFormatError
from ._base.optional_imports import import_optional_dependency
from ._base.slicing import make_batches
from ._base.validation import check_integer

__all__ = ["Dataset", "load_nirsoil", "make_spectra"]

NIRSOIL_URL = (
    "https://raw.githubusercontent.com/l-ramirez-lopez/prospectr/"
    "6637e0e13b3a593c751206b2c38d34730c533d01/data/NIRsoil.RData"
)
NIRSOIL_SHA256 = "fbd4ecf28d1e6d1ac046ad537d887e794102cb16c826ef150798623cc3012479"

#: The Gaussian absorption bands of each soil constituent: (center in nm, width in nm, height).
_ABSORPTION_BANDS = {
    "organic matter": [(1100, 420, 0.9), (1730, 35, 0.10), (2100, 70, 0.12), (2310, 22, 0.14)],
    "water": [(1190, 45, 0.05), (1440, 50, 0.35), (1930, 55, 0.75), (2500, 120, 0.5)],
    "kaolinite": [(1395, 10, 0.16), (1415, 9, 0.26), (2163, 15, 0.18), (2207, 13, 0.36)],
    "smectite": [(1412, 22, 0.25), (1908, 30, 0.50), (2208, 26, 0.24)],
    "illite": [(1410, 18, 0.14), (2205, 22, 0.22), (2345, 24, 0.12), (2445, 26, 0.10)],
    "carbonate": [(1875, 22, 0.05), (1995, 22, 0.07), (2338, 30, 0.34)],
    "iron oxide": [(950, 190, 0.8), (1780, 70, 0.04)],
    "gypsum": [(1447, 16, 0.25), (1490, 14, 0.16), (1750, 22, 0.18), (1945, 28, 0.50)],
}
#: The median concentration of each constituent, in the order of `_ABSORPTION_BANDS`.
_MEDIAN_CONCENTRATIONS = np.array([0.12, 0.08, 0.10, 0.12, 0.10, 0.07, 0.08, 0.01])
#: For each band, the index of its constituent.
_BAND_CONSTITUENTS = [
    index for index, bands in enumerate(_ABSORPTION_BANDS.values()) for _ in bands
]
_WAVELENGTH_RANGE = (1100, 2498)
_SOIL_TYPE_COUNT = 12
#: The rows generated at a time. It fixes the order of the random draws, and so the data of a seed.
_ROWS_PER_BATCH = 4096


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Spectra and their reference values.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_wavelengths)
        The absorbance spectra.
    wavelengths : ndarray of shape (n_wavelengths,)
        The wavelength of each column, in nm.
    y : ndarray of shape (n_samples,)
        The main response.
    properties : dict of str to ndarray of shape (n_samples,)
        Every property by name, including `y`. Missing values are NaN.
    """

    X: Float64Array
    wavelengths: Float64Array
    y: Float64Array
    properties: dict[str, Float64Array]

    def __repr__(self) -> str:
        row_count, column_count = self.X.shape
        property_names = ", ".join(self.properties)
        return f"Dataset({row_count} spectra x {column_count} wavelengths; {property_names})"


def make_spectra(n: int = 500, p: int = 700, seed: int | np.random.Generator | None = 0) -> Dataset:
    """Generate synthetic near-infrared soil spectra, from 1100 to 2498 nm.

    The samples come from twelve soil types of unequal frequency. Each spectrum mixes the bands of
    eight constituents, with band shifts, scatter, a sloping baseline and instrument noise.

    Parameters
    ----------
    n : int, default 500
        The number of spectra.
    p : int, default 700
        The number of equally spaced wavelengths.
    seed : int, Generator or None, default 0
        The seed of `numpy.random.default_rng`. None gives different data on each call.

    Returns
    -------
    Dataset
        The response `y` is the organic matter content in percent, with laboratory error.

    Raises
    ------
    InputError
        If `n` or `p` is not a positive integer.

    See Also
    --------
    load_nirsoil : Measured spectra on the same wavelength range.

    Examples
    --------
    >>> make_spectra(200, 100, seed=1)
    Dataset(200 spectra x 100 wavelengths; organic_matter)
    """
    row_count = check_integer("n", n, 1)
    column_count = check_integer("p", p, 1)
    rng = np.random.default_rng(seed)
    wavelengths = np.linspace(*_WAVELENGTH_RANGE, column_count)
    basis_spectra = _compute_basis_spectra(wavelengths)
    concentrations = _draw_concentrations(rng, row_count)

    X = np.empty((row_count, column_count))
    for rows in make_batches(row_count, _ROWS_PER_BATCH):
        X[rows] = _draw_basis_weights(rng, concentrations[rows]) @ basis_spectra
        X[rows] += rng.normal(scale=1e-4, size=X[rows].shape)  # Instrument noise.

    laboratory_error = rng.normal(1, 0.03, row_count)
    organic_matter = 20 * concentrations[:, 0] * laboratory_error  # About 2.4% in the median soil.
    return Dataset(X, wavelengths, organic_matter, {"organic_matter": organic_matter})


def _compute_basis_spectra(wavelengths: Float64Array) -> Float64Array:
    """Return the bands, then their derivatives, then three baseline polynomials, as rows."""
    band_parameters = np.array([*bands for bands in _ABSORPTION_BANDS.values()])
    centers, widths, heights = band_parameters.T[:, :, None]
    standardized_offsets = (wavelengths - centers) / widths
    band_shapes = heights * np.exp(-(standardized_offsets**2) / 2)
    # A small shift of a band adds a multiple of its derivative.
    band_derivatives = band_shapes * standardized_offsets
    ramp = np.linspace(-1, 1, len(wavelengths))
    return np.vstack([band_shapes, band_derivatives, np.ones_like(ramp), ramp, ramp**2])


def _draw_concentrations(rng: np.random.Generator, row_count: int) -> Float64Array:
    """Draw each sample's soil type, and log-normal concentrations around that type's."""
    constituent_count = len(_MEDIAN_CONCENTRATIONS)
    type_effects = rng.normal(0, 0.5, (_SOIL_TYPE_COUNT, constituent_count))
    type_frequencies = rng.dirichlet(np.full(_SOIL_TYPE_COUNT, 1.5))
    soil_types = rng.choice(_SOIL_TYPE_COUNT, row_count, p=type_frequencies)
    sample_effects = rng.normal(0, 0.25, (row_count, constituent_count))
    return _MEDIAN_CONCENTRATIONS * np.exp(type_effects[soil_types] + sample_effects)


def _draw_basis_weights(rng: np.random.Generator, concentrations: Float64Array) -> Float64Array:
    """Draw each sample's weights for the rows of `_compute_basis_spectra`."""
    row_count = len(concentrations)
    band_concentrations = concentrations[:, _BAND_CONSTITUENTS]
    band_weights = band_concentrations * rng.normal(1, 0.04, band_concentrations.shape)
    baseline_weights = rng.normal([0.25, -0.01, 0.01], [0.04, 0.008, 0.003], (row_count, 3))
    shift_weights = band_weights * rng.normal(0, 0.04, band_weights.shape)
    scatter_factors = rng.lognormal(0, 0.1, (row_count, 1))
    return np.hstack([band_weights, shift_weights, baseline_weights]) * scatter_factors


def load_nirsoil(path: str | os.PathLike[str] | None = None) -> Dataset:
    """Load prospectr's NIRsoil: 825 soil spectra from 1100 to 2498 nm. Needs the `data` extra.

    Parameters
    ----------
    path : str or path-like, optional
        A copy of prospectr's ``NIRsoil.RData``. By default the file is downloaded once, verified
        by its SHA-256, and kept in the directory that the environment variable
        ``PROSPECT_SAMPLING_DATA`` names, or else in the user's cache directory.

    Returns
    -------
    Dataset
        The properties are total nitrogen (`Nt`, which is also `y`), carbon (`Ciso`) and the
        cation exchange capacity (`CEC`), all with missing values, and the 0/1 flag `train`.

    Raises
    ------
    FileFormatError
        If `path` is another file.
    OSError
        If the file cannot be read or downloaded.

    See Also
    --------
    make_spectra : Synthetic spectra, which need no download.
    prospect_sampling.read_spectra : Read other files.

    References
    ----------
    Fernandez Pierna, J. A. and Dardenne, P. (2008). Soil parameter quantification by NIRS as a
    Chemometric challenge at 'Chimiometrie 2006'. Chemometrics and Intelligent Laboratory Systems
    91, 94-98.

    Examples
    --------
    >>> load_nirsoil()  # doctest: +SKIP
    Dataset(825 spectra x 700 wavelengths; Nt, Ciso, CEC, train)
    """
    rdata = import_optional_dependency("rdata", "data")
    if path is None:
        path = _download_nirsoil()
    try:
        # Without constructors, rdata warns and returns the data frame as a dict. pandas could not
        # hold its matrix column.
        with warnings.catch_warnings(action="ignore"):
            columns = rdata.read_rda(path, constructor_dict={})["NIRsoil"]
    except (KeyError, NotImplementedError, ValueError, EOFError) as error:
        raise FileFormatError(
            f"{path} is not prospectr's NIRsoil.RData. For other files, use read_spectra."
        ) from error
    spectra = columns.pop("spc")
    properties = {
        str(name): np.ma.filled(values.astype(float), np.nan) for name, values in columns.items()
    }
    wavelengths = spectra.coords[spectra.dims[1]].to_numpy().astype(float)
    return Dataset(np.ascontiguousarray(spectra, float), wavelengths, properties["Nt"], properties)


def _download_nirsoil() -> str:
    """Return the path of the cached file, after downloading it if necessary."""
    pooch = import_optional_dependency("pooch", "data")
    cache_directory = os.environ.get("PROSPECT_SAMPLING_DATA")
    if not cache_directory:
        cache_directory = pooch.os_cache("prospect_sampling")
    known_hash = f"sha256:{NIRSOIL_SHA256}"
    try:
        return str(pooch.retrieve(NIRSOIL_URL, known_hash, "NIRsoil.RData", cache_directory))
    except OSError as error:
        raise OSError(
            f"NIRsoil could not be downloaded to {cache_directory} ({type(error).__name__}). If "
            f"this computer is offline, download {NIRSOIL_URL} elsewhere and call "
            "load_nirsoil(path), or use make_spectra()."
        ) from error
