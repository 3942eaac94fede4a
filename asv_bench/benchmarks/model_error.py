"""The error of a PLS model that is trained on each sampler's selection, relative to random ones.

One repeat holds out a random 30% of a data set, selects k of the other rows, fits PLS with the
number of components that cross-validation prefers, and computes the RMSE on the held-out rows.
"""

import functools
import os
import warnings
from typing import ClassVar, NamedTuple

import numpy as np

from prospect_sampling import SamplingWarning, datasets, preprocessing
from prospect_sampling._samplers.registry import SAMPLERS, get_count_sampler_names

from .workloads import NIRSOIL_PATH

#: The other data files are expected beside NIRsoil.RData.
DATA_DIRECTORY = NIRSOIL_PATH.parent
SELECTION_SIZES = (30, 60, 90)
HOLDOUT_FRACTION = 0.3
MAX_COMPONENT_COUNT = 20
FOLD_COUNT = 10
#: The number of random selections whose geometric mean RMSE is the baseline of one repeat.
BASELINE_SELECTION_COUNT = 5
#: Passed as `pc` to each sampler that has this parameter and does not default to a PCA.
COMPONENT_COUNT = 10
#: The first seed of the published results. Variants are chosen on lower seeds only.
FIRST_REPORTING_SEED = 1000
#: A PLS score whose squared norm is below this fraction of the first one's is rounding noise.
_MIN_SCORE_RATIO = 1e-26


class Problem(NamedTuple):
    """One response of a data set, with one preprocessing of its variables."""

    name: str
    X: np.ndarray
    y: np.ndarray


def _make_spectral_problems(dataset_name, X, responses):
    """Pair each response with the raw spectra, and with SNV and a first derivative."""
    derivative = preprocessing.savitzky_golay(preprocessing.standard_normal_variate(X), 1, 2, 11)
    problems = []
    for response_name, y in responses.items():
        is_known = ~np.isnan(y)
        for label, spectra in [("raw", X), ("derivative", derivative)]:
            name = f"{dataset_name} {response_name}, {label}"
            problems.append(Problem(name, spectra[is_known], y[is_known]))
    return problems


def _load_soil(path):
    soil = datasets.load_nirsoil(path)
    responses = {name: soil.properties[name] for name in ["Nt", "Ciso", "CEC"]}
    return _make_spectral_problems("soil", soil.X, responses)


def _load_tablets(path):
    values = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(2, 604))
    responses = {"hardness": values[:, 0], "assay": values[:, 1]}
    return _make_spectral_problems("tablets", values[:, 2:], responses)


def _load_meat(path):
    # The rows after the first 215 are the authors' extrapolation sets.
    values = np.loadtxt(path, delimiter=",", skiprows=1, max_rows=215)
    responses = {"fat": values[:, -2], "protein": values[:, -1]}
    return _make_spectral_problems("meat", values[:, :100], responses)


def _load_purees(path):
    fields = np.loadtxt(path, str, delimiter=",", skiprows=1)
    responses = {"label": (fields[:, 0] == fields[0, 0]).astype(float)}
    return _make_spectral_problems("purees", fields[:, 1:].astype(float), responses)


def _load_molecules(path):
    values = np.loadtxt(path, str, delimiter=",", skiprows=1)[:, 1:].astype(float)
    descriptors = np.sign(values[:, 1:]) * np.log1p(abs(values[:, 1:]))
    descriptors = descriptors[:, np.ptp(descriptors, axis=0) > 0]
    descriptors = (descriptors - descriptors.mean(axis=0)) / descriptors.std(axis=0)
    return [Problem("molecules logS, descriptors", descriptors, values[:, 0])]


_LOADERS = {
    NIRSOIL_PATH.name: _load_soil,
    "Pharma_Instrument1.csv": _load_tablets,
    "tecator.csv": _load_meat,
    "MIR_Fruit_purees.csv": _load_purees,
    "descriptors_with_logS.csv": _load_molecules,
}


def make_synthetic_problems():
    """Return two small problems that need no data file."""
    spectra = datasets.make_spectra(200, 120)
    return _make_spectral_problems("synthetic", spectra.X, spectra.properties)


@functools.cache
def load_problems():
    """Return the problems of the data files that exist, or synthetic ones if none does."""
    problems = []
    for file_name, load_file in _LOADERS.items():
        if (DATA_DIRECTORY / file_name).exists():
            problems += load_file(DATA_DIRECTORY / file_name)
        else:
            print(f"{file_name} is missing, so its responses are not measured.")
    return problems or make_synthetic_problems()


def fit_pls(gram, y, training_masks):
    """Fit PLS1 in its dual form, once for each row of the 0/1 matrix `training_masks`.

    Returns the dual coefficients, of shape (components, masks, rows), and the intercepts. A
    prediction is ``gram_with_these_rows @ coefficients + intercept``.
    """
    mean_weights = training_masks / training_masks.sum(axis=1, keepdims=True)
    y_means = mean_weights @ y
    residuals = (y - y_means[:, None]) * training_masks
    scores = np.zeros((len(training_masks), MAX_COMPONENT_COUNT, len(y)))
    weights = np.zeros_like(scores)
    terms = np.zeros((MAX_COMPONENT_COUNT, *training_masks.shape))
    for component in range(MAX_COMPONENT_COUNT):
        weight = residuals - np.vecdot(residuals, mean_weights)[:, None] * training_masks
        score = weight @ gram
        score = (score - np.vecdot(score, mean_weights)[:, None]) * training_masks
        for _ in range(2):  # One pass loses orthogonality on collinear spectra.
            projections = np.matvec(scores[:, :component], score)
            score -= np.vecmat(projections, scores[:, :component])
            weight -= np.vecmat(projections, weights[:, :component])
        squared_norms = np.vecdot(score, score)
        if component == 0:
            min_squared_norms = _MIN_SCORE_RATIO * squared_norms
        norms = np.where(squared_norms > min_squared_norms, np.sqrt(squared_norms), np.inf)
        scores[:, component] = score / norms[:, None]
        weights[:, component] = weight / norms[:, None]
        loadings = np.vecdot(scores[:, component], residuals)[:, None]
        residuals -= loadings * scores[:, component]
        terms[component] = loadings * weights[:, component]
    coefficients = terms.cumsum(axis=0)
    return coefficients, y_means - np.vecdot(coefficients, mean_weights @ gram)


class HoldoutSplit:
    """A problem divided into the candidates `X`, `y` and the rows that measure a model's error."""

    def __init__(self, problem, seed):
        self.rng = np.random.default_rng([seed, *problem.name.encode()])
        order = self.rng.permutation(len(problem.y))
        holdout_rows, candidate_rows = np.split(order, [round(HOLDOUT_FRACTION * len(order))])
        self.X = problem.X[candidate_rows]
        self.y = problem.y[candidate_rows]
        mean = self.X.mean(axis=0)
        centered = self.X - mean
        self._gram = centered @ centered.T
        self._holdout_gram = (problem.X[holdout_rows] - mean) @ centered.T
        self._holdout_y = problem.y[holdout_rows]

    def compute_log_rmse(self, selected_rows):
        """Return the logarithm of the holdout RMSE of a model that is trained on these rows."""
        # The candidates are shuffled, so sorting makes the folds independent of selection order.
        rows = np.sort(selected_rows)
        positions = np.arange(len(rows))
        folds = positions % FOLD_COUNT
        # The last mask is of no fold, and gives the final model.
        training_masks = (folds != np.arange(FOLD_COUNT + 1)[:, None]).astype(float)
        gram = self._gram[np.ix_(rows, rows)]
        coefficients, intercepts = fit_pls(gram, self.y[rows], training_masks)
        predictions = np.vecdot(coefficients[:, folds], gram) + intercepts[:, folds]
        best = np.square(predictions - self.y[rows]).sum(axis=1).argmin()
        predictions = self._holdout_gram[:, rows] @ coefficients[best, -1] + intercepts[best, -1]
        return np.log(np.mean(np.square(predictions - self._holdout_y))) / 2

    def compute_baseline_log_rmse(self, k):
        """Return the mean of `compute_log_rmse` over random selections of `k` rows."""
        selections = [
            self.rng.permutation(len(self.y))[:k] for _ in range(BASELINE_SELECTION_COUNT)
        ]
        return np.mean([self.compute_log_rmse(rows) for rows in selections])


def get_sampler_options(name):
    """Return the arguments, other than k and the seed, that differ from the defaults."""
    spec = SAMPLERS[name]
    return spec.filter_arguments(pc=COMPONENT_COUNT) if spec.default_pc is None else {}


def select_rows(name, split, seed):
    """Return a sampler's selection for each of `SELECTION_SIZES`."""
    spec = SAMPLERS[name]

    def run_sampler(k):
        # A `test_size` lets `duplex` select more than half of the rows.
        test_size = min(k, len(split.y) - k)
        arguments = spec.filter_arguments(X=split.X, y=split.y, k=k, seed=seed, test_size=test_size)
        with warnings.catch_warnings(action="ignore", category=SamplingWarning):
            return spec.load_function()(**arguments, **get_sampler_options(name), workers=1).model

    if not spec.has_prefix_property:
        return [run_sampler(k) for k in SELECTION_SIZES]
    ranking = run_sampler(max(SELECTION_SIZES))
    return [ranking[:k] for k in SELECTION_SIZES]


def measure_log_rmse(sampler_names, problems, seeds, baseline_sizes=SELECTION_SIZES):
    """Return the log RMSE of the baseline, and that of each sampler by name.

    Each is an array of shape (seeds, problems, sizes).
    """
    baseline = np.empty((len(seeds), len(problems), len(baseline_sizes)))
    shape = (len(seeds), len(problems), len(SELECTION_SIZES))
    log_rmse = {name: np.empty(shape) for name in sampler_names}
    for index in np.ndindex(shape[:2]):
        seed = seeds[index[0]]
        split = HoldoutSplit(problems[index[1]], seed)
        baseline[index] = [split.compute_baseline_log_rmse(k) for k in baseline_sizes]
        for name in sampler_names:
            selections = select_rows(name, split, seed)
            log_rmse[name][index] = [split.compute_log_rmse(rows) for rows in selections]
    return baseline, log_rmse


class ModelError:
    """The geometric mean of a sampler's RMSE divided by that of random selections."""

    params: ClassVar = get_count_sampler_names()
    param_names: ClassVar = ["sampler"]
    unit = "ratio"
    timeout = 300
    repeat_count = 4

    def track_rmse_ratio(self, name):
        if os.environ.get("BENCHMARK_SIZE") == "tiny":
            problems = make_synthetic_problems()[:1]
            repeat_count = 1
        else:
            problems = load_problems()
            repeat_count = self.repeat_count
        seeds = range(FIRST_REPORTING_SEED, FIRST_REPORTING_SEED + repeat_count)
        baseline, log_rmse = measure_log_rmse([name], problems, seeds)
        return float(np.exp(np.mean(log_rmse[name] - baseline)))
