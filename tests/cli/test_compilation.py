"""``prospect-sampling compile``."""

import os
import subprocess
import sys

import pytest

from prospect_sampling._base import jit_cache

#: Calls on inputs whose sizes, types and options differ from those that `compile` uses.
OTHER_CALLS = """
import warnings
import numpy as np, pandas as pd
import prospect_sampling as ps
from prospect_sampling import preprocessing
from prospect_sampling.model_selection import train_test_split

warnings.simplefilter("ignore", ps.SamplingWarning)
rng = np.random.default_rng(1)
for shape in [(90, 700), (825, 350), (7000, 64)]:
    data = ps.datasets.make_spectra(*shape, seed=1)
    X = preprocessing.savitzky_golay(preprocessing.standard_normal_variate(data.X), 1, 2, 11)
    groups = rng.integers(0, len(X) // 2, len(X))
    result = ps.ken_stone(pd.DataFrame(X), 30, pc=8, exclude=[3])
    ps.coverage(X, result)
    ps.ken_stone(X.astype(np.float32), 0.3, "manhattan", init=[1, 2])
    ps.duplex(X, 20, pc=0.99, group=groups)
    ps.voronoi_fps(X, 70, metric="cosine", existing=X[:9] * 2)
    ps.naes(X, 12, pc=5, seed=1)
    ps.puchwein(X)
    ps.shenk_west(X, pc=12)
    ps.honigs(data.X, 20)
    ps.spxy(X, data.y, 25)
    ps.facility_location(X, 25)
    ps.select_per_class(X, 20, groups % 3, pc=4)
    ps.size_curve(X, [10, 20], pc=5)
    ps.compute_outlier_scores(X[:10], reference=X)
    train_test_split(X, test_size=0.25)
    preprocessing.continuum_removal(preprocessing.msc(data.X))
ps.voronoi_fps(rng.random((50_000, 2)), 500)
ps.voronoi_fps(rng.random((300_000, 3)), 50)
ps.ken_stone(rng.random((4000, 1024)) < 0.05, 40, "tanimoto")
large = ps.datasets.make_spectra(40_000, 256).X.astype(np.float32)
ps.ken_stone(large, 100, pc=12)
ps.voronoi_fps(large, 100)
"""


@pytest.mark.slow
@pytest.mark.large
def test_calls_after_compile_compile_nothing(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DISABLE_JIT": "0"}
    subprocess.run(
        [sys.executable, "-m", "prospect_sampling", "compile"], env=environment, check=True
    )
    log = subprocess.run(
        [sys.executable, "-c", OTHER_CALLS],
        env=environment | {"NUMBA_DEBUG_CACHE": "1"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    assert "data loaded" in log
    assert [line for line in log.splitlines() if "data saved" in line] == []


def test_compile_fails_if_the_cache_is_not_writable(run_command, monkeypatch):
    monkeypatch.setattr(jit_cache, "UNCACHED_KERNELS", {"a_kernel"})
    assert "Set NUMBA_CACHE_DIR" in run_command("compile", 1).error
