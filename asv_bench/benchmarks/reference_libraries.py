"""The other implementations that calls are compared with. See `ReferenceLibrary`."""

import functools
import importlib
import logging
import shutil
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

from .case_types import ReferenceLibrary, Timing
from .workloads import NotAvailableError, find_package

#: A run that takes longer is not repeated, because warming up is a negligible part of it.
SINGLE_RUN_SECONDS = 2.0

_R_FUNCTION_NAMES = {
    "ken_stone": "kenStone",
    "shenk_west": "shenkWest",
    "savitzky_golay": "savitzkyGolay",
    "gap_der": "gapDer",
    "standard_normal_variate": "standardNormalVariate",
    "continuum_removal": "continuumRemoval",
    "splice_correction": "spliceCorrection",
}
#: The loop of `measure_min_time`, in R.
_R_SCRIPT = """
suppressMessages(library(prospectr))
X <- matrix(readBin("X.bin", "double", {element_count}), {row_count})
colnames(X) <- 1100 + 2 * (seq_len(ncol(X)) - 1)
run_call <- function(X) {{ set.seed({seed}); suppressWarnings({call}) }}
times <- c()
while (sum(times) < {seconds} || (length(times) < 2 && sum(times) < {single_run_seconds})) {{
    start <- Sys.time()
    result <- run_call(X)
    times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}}
cat(min(times), if (is.list(result)) result$model - 1)
"""
_SCIPY_METRIC_NAMES = {
    "euclid": "euclidean",
    "manhattan": "cityblock",
    "angle": "cosine",
    "tanimoto": "jaccard",
}
_FPSAMPLE_TREE_HEIGHTS = range(3, 12)
_FPSAMPLE_STOP_RATIO = 1.5


class ReferenceLibraryError(Exception):
    """A reference library is installed, but failed on this input."""


def measure_min_time(run, seconds):
    """Repeat `run` for `seconds`, at least once warm, and return the shortest time."""
    times = []
    total_time = 0.0
    while total_time < seconds or (len(times) < 2 and total_time < SINGLE_RUN_SECONDS):
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
        total_time += times[-1]
    return Timing(min(times), result)


def _import_library(module_name):
    find_package(module_name.partition(".")[0])
    return importlib.import_module(module_name)


def _measure_without_rows(run, seconds):
    """Time a library whose selection is not defined as ours is, or differs in its tie rule."""
    with warnings.catch_warnings(action="ignore"):
        return Timing(measure_min_time(run, seconds).seconds, None)


@functools.cache
def get_prospectr_version():
    """Return the versions of prospectr and R as text, or None if Rscript cannot load prospectr."""
    if not shutil.which("Rscript"):
        return None
    script = 'cat(format(packageVersion("prospectr")), "on R", format(getRversion()))'
    process = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True)
    return process.stdout if process.returncode == 0 else None


def check_prospectr():
    """Raise `NotAvailableError` unless Rscript can load prospectr."""
    if get_prospectr_version() is None:
        raise NotAvailableError("Rscript cannot load prospectr")


def _format_r_value(value):
    if isinstance(value, str):
        return f'"{value}"'
    return f"c({', '.join(map(str, np.ravel(value).tolist()))})"


def _measure_prospectr(call, X, seconds):
    check_prospectr()
    arguments = call.resolve_arguments(X)
    seed = arguments.pop("seed", 1)
    keywords = [
        f"{name.replace('_', '.')} = {_format_r_value(value)}" for name, value in arguments.items()
    ]
    function_name = _R_FUNCTION_NAMES.get(call.function_name, call.function_name)
    script = _R_SCRIPT.format(
        element_count=X.size,
        row_count=len(X),
        seed=seed,
        call=f"{function_name}({', '.join(['X', *keywords])})",
        seconds=seconds,
        single_run_seconds=SINGLE_RUN_SECONDS,
    )
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "X.bin").write_bytes(np.asarray(X, float).tobytes(order="F"))
        Path(directory, "run.R").write_text(script)
        process = subprocess.run(
            ["Rscript", "run.R"], cwd=directory, capture_output=True, text=True
        )
    if process.returncode:
        raise ReferenceLibraryError(" ".join(process.stderr.split()))
    min_time, *rows = map(float, process.stdout.split())
    return Timing(min_time, np.array(rows, int) if rows else None)


def _measure_skmatter(call, X, seconds):
    selector_class = _import_library("skmatter.sample_selection").VoronoiFPS
    k = call.arguments["k"]
    return measure_min_time(
        lambda: selector_class(n_to_select=k, initialize=0).fit(X).selected_idx_, seconds
    )


def _measure_fpsample(call, X, seconds):
    """Time the kd-line sampler at its best tree height. It computes in float32."""
    sample = _import_library("fpsample").bucket_fps_kdline_sampling
    run = functools.partial(sample, X.astype(np.float32), call.arguments["k"])
    heights = [height for height in _FPSAMPLE_TREE_HEIGHTS if 2**height <= len(X)]
    # The time is convex in the height, and the lowest heights take seconds on many rows.
    best = None
    for height in reversed(heights):
        timing = _measure_without_rows(functools.partial(run, height), seconds / len(heights))
        if best is None or timing.seconds < best.seconds:
            best = timing
        elif timing.seconds > _FPSAMPLE_STOP_RATIO * best.seconds:
            break
    return best


def _measure_rdkit(call, X, seconds):
    """Time MaxMinPicker on bit vectors that are built beforehand."""
    create_vector = _import_library("rdkit.DataStructs").CreateFromBinaryText
    picker = _import_library("rdkit.SimDivFilters.rdSimDivPickers").MaxMinPicker()
    vectors = [create_vector(row.tobytes()) for row in X]
    k = call.arguments["k"]
    return _measure_without_rows(lambda: picker.LazyBitVectorPick(vectors, len(X), k, [0]), seconds)


def _measure_apricot(call, X, seconds):
    """Time the lazy greedy optimizer, with the matrix of similarities that it needs."""
    selection_class = _import_library("apricot").FacilityLocationSelection
    compute_distances = _import_library("sklearn.metrics").pairwise_distances

    def select_rows():
        similarities = compute_distances(X)
        np.subtract(similarities.max(), similarities, out=similarities)
        return selection_class(call.arguments["k"], "precomputed", optimizer="lazy").fit(
            similarities
        )

    return _measure_without_rows(select_rows, seconds)


def _measure_kmeans(call, X, seconds):
    model_class = _import_library("sklearn.cluster").KMeans
    model = model_class(call.arguments["k"], init="random", n_init=1, random_state=1)
    return _measure_without_rows(lambda: model.fit(X), seconds)


def _measure_astartes(call, X, seconds):
    split = _import_library("astartes").train_test_split
    arguments = call.resolve_arguments(X)
    X = np.asarray(X, float)
    y = arguments.get("y")
    train_fraction = (arguments["k"] + 0.5) / len(X)
    metric = _SCIPY_METRIC_NAMES[arguments.get("metric", "euclid")]
    run = functools.partial(
        split,
        X,
        y,
        train_size=train_fraction,
        test_size=1 - train_fraction,
        sampler="kennard_stone" if y is None else "spxy",
        hopts={"metric" if y is None else "distance_metric": metric},
        return_indices=True,
    )
    with warnings.catch_warnings(action="ignore"):
        min_time, (*_, rows, _) = measure_min_time(run, seconds)
    first_pair_descending = np.sort(rows[:2])[::-1]
    return Timing(min_time, np.concatenate([first_pair_descending, rows[2:]]))


def _measure_kennard_stone(call, X, seconds):
    """Time the package of this name. It autoscales X, and so selects other rows."""
    library = _import_library("kennard_stone")
    logging.disable(logging.INFO)  # It logs every call.
    X = np.asarray(X, float)
    if "n_splits" in call.arguments:
        splitter = library.KFold(call.arguments["n_splits"], n_jobs=-1)
        return _measure_without_rows(lambda: list(splitter.split(X)), seconds)
    train_size = call.arguments.get("k")
    return _measure_without_rows(
        lambda: library.train_test_split(X, train_size=train_size, n_jobs=-1), seconds
    )


PROSPECTR = ReferenceLibrary("R prospectr", _measure_prospectr)
SKMATTER = ReferenceLibrary("skmatter", _measure_skmatter)
FPSAMPLE = ReferenceLibrary("fpsample", _measure_fpsample)
RDKIT = ReferenceLibrary("RDKit", _measure_rdkit)
APRICOT = ReferenceLibrary("apricot", _measure_apricot)
KMEANS = ReferenceLibrary("scikit-learn KMeans", _measure_kmeans)
ASTARTES = ReferenceLibrary("astartes", _measure_astartes)
KENNARD_STONE = ReferenceLibrary("kennard-stone", _measure_kennard_stone)
