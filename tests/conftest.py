import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("MPLBACKEND", "Agg")

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=300)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]
EXTERNAL_DATA = ROOT.parent / "shared"


def get_external_data_path(name):
    """Return the path of a third-party file that is kept outside the project, or skip."""
    if not (EXTERNAL_DATA / name).exists():
        pytest.skip(f"the third-party file {name} is not beside the project")
    return EXTERNAL_DATA / name


@pytest.fixture(scope="session")
def nirsoil():
    return np.loadtxt(
        get_external_data_path("data/nirsoil.csv"), delimiter=",", skiprows=1, usecols=range(5, 705)
    )


#: Values that send small inputs down the code paths of large ones.
LOW_THRESHOLDS = {
    "MAX_COPY_ELEMENTS": 0,
    "MIN_ELEMENTS_PER_THREAD": 64,
    "MIN_WORDS_PER_TASK": 4096,
    "MIN_PROJECTION_ELEMENTS": 0,
    "MAX_BRUTE_FORCE_ELEMENTS": 0,
    "MAX_BRUTE_FORCE_ROWS": 0,
    "MIN_LEAF_SIZE": 8,
    "LEAF_SIZE_PER_COLUMN": 2,
    "MIN_ROWS_FOR_LARGE_LEAVES": 280,
    "LARGE_LEAF_SIZE": 8,
    "MAX_PENDING_CENTERS": 3,
    "MAX_TURNS_PER_CALL": 37,
    "MAX_KERNEL_GROUP_SIZE": 4,
    "MAX_ROWS_WITHOUT_PASS": 60,
    "MAX_ROWS_FOR_SINGLE_BLOCK": 280,
    "MIN_POOL_SIZE": 12,
    "MIN_STREAMING_POOL_SIZE": 48,
    "SAMPLE_ROWS_PER_POOL": 2,
    "MAX_WINDOW_ELEMENTS": 512,
    "ROWS_PER_WINDOW_ROW": 3,
    "MIN_WINDOW_SIZE": 100,
    "MIN_WINDOW_RESERVE": 3,
    "MAX_CHUNK_CENTERS": 64,
    "MIN_LAZY_CHUNK_WORDS": 1,
    "POOL_CHUNK_CENTERS": 32,
    "MIN_LEAF_PASS_CENTERS": 8,
    "MIN_LEAF_PASS_ROWS": 8,
    "MAX_REACHED_LEAF_FRACTION": 1.0,
    "LEAF_PASS_LEAF_SIZE": 8,
    "INITIAL_ENDPOINT_COUNT": 1,
    "MAX_ENDPOINT_COUNT": 50,
    "MIN_ENDPOINTS_FOR_KDTREE": 20,
    "KDTREE_PAIR_BATCH_SIZE": 50,
    "MIN_WORK_FOR_REFIT": 0,
    "MIN_ROWS_FOR_COUNT_BOUNDS": 40,
    "MIN_KMEANS_WORK_FOR_BOUNDS": 0,
}


@pytest.fixture
def low_thresholds(monkeypatch):
    """Apply `LOW_THRESHOLDS`."""
    for name, value in LOW_THRESHOLDS.items():
        monkeypatch.setattr(f"prospect_sampling._base.tuning.{name}", value)


@pytest.fixture(params=["default thresholds", "low thresholds"])
def both_threshold_settings(request):
    """Run a test twice: with the default thresholds, and with `low_thresholds`."""
    if request.param == "low thresholds":
        request.getfixturevalue("low_thresholds")
