import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from prospect_sampling import InputError
from prospect_sampling._base import tuning
from prospect_sampling.preprocessing import average_replicates

from .test_containers import reject_compute

SCANS = np.random.default_rng(0).normal(size=(30, 7))
SAMPLE_IDS = np.random.default_rng(1).choice(list("abcdefgh"), 30)

label_lists = st.lists(st.integers(0, 9), min_size=30, max_size=30)


@given(label_lists)
def test_average_replicates_matches_pandas(sample_ids):
    groups = pd.DataFrame(SCANS).groupby(np.array(sample_ids), sort=False)
    result = average_replicates(SCANS, sample_ids)
    assert_allclose(result.X, groups.mean(), atol=1e-15)
    assert result.ids.tolist() == groups.mean().index.tolist()
    assert_array_equal(result.sample_index, groups.ngroup())
    differences = SCANS - groups.transform("mean")
    assert_allclose(result.deviation, np.sqrt((differences**2).mean(axis=1)), atol=1e-15)


@given(label_lists, st.integers(4, 30))
def test_average_replicates_of_dask_array_is_lazy_and_exact(sample_ids, chunk_size):
    with dask.config.set(scheduler=reject_compute):
        lazy = average_replicates(da.from_array(SCANS, chunks=chunk_size), sample_ids)
    expected = average_replicates(SCANS, sample_ids)
    means, deviation = dask.compute(lazy.X, lazy.deviation)
    assert lazy.X.shape == expected.X.shape
    assert_array_equal(means, expected.X)
    assert_array_equal(deviation, expected.deviation)


def test_average_replicates_keeps_equal_samples_equal_across_batches(monkeypatch):
    monkeypatch.setattr(tuning, "PREPROCESSING_BATCH_ELEMENTS", 4 * SCANS.shape[1])
    means = average_replicates(np.tile(SCANS, (3, 1)), np.repeat([0, 1, 2], 30)).X
    assert_array_equal(means, means[[0, 0, 0]])


def test_average_replicates_indexes_a_frame_by_sample():
    frame = pd.DataFrame(SCANS, columns=range(400, 407)).assign(sample=SAMPLE_IDS)
    result = average_replicates(frame.drop(columns="sample"), frame["sample"])
    expected = frame.groupby("sample", sort=False).mean()
    pd.testing.assert_frame_equal(result.X, expected, check_column_type=False)
    assert repr(result) == "AveragedReplicates(8 samples from 30 scans)"


def test_average_replicates_keeps_missing_value_within_its_sample():
    result = average_replicates([[1, np.nan], [3, 4], [5, 6]], ["a", "a", "b"])
    assert_array_equal(result.X, [[2, np.nan], [5, 6]])
    assert_array_equal(result.deviation, [np.nan, np.nan, 0])


def test_average_replicates_distinguishes_label_types():
    result = average_replicates(SCANS[:4], [1, "1", (1, 2), 1])
    assert result.ids.tolist() == [1, "1", (1, 2)]


@pytest.mark.parametrize(
    ("scans", "sample_ids", "message"),
    [
        (SCANS, SAMPLE_IDS[1:], "sample_ids"),
        (SCANS[:2], ["a", None], "sample_ids"),
        (SCANS[0], ["a"], "2-D"),
        (pd.DataFrame(SCANS), pd.Series(SAMPLE_IDS)[::-1], "order"),
    ],
)
def test_average_replicates_rejects_mismatched_input(scans, sample_ids, message):
    with pytest.raises(InputError, match=message):
        average_replicates(scans, sample_ids)
