"""A Dask DataFrame has one row order for a whole call, or is rejected."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import prospect_sampling as ps

from ..samplers.helpers import SPECTRA

FRAME = pd.DataFrame(SPECTRA, index=range(1000, 1160)).rename(columns=str)


def shuffle_rows(partition):
    return partition.sample(frac=1)


def make_unstable_frame():
    """Return a frame whose partitions come in another row order at each computation."""
    return dd.from_pandas(FRAME, npartitions=3).map_partitions(shuffle_rows, meta=FRAME[:0])


def test_dask_frame_gives_result_and_labels_of_pandas_frame():
    frame = dd.from_pandas(FRAME, npartitions=4)
    # The filter leaves the first partition empty.
    filtered = frame[frame.index.to_series() >= 1045]
    arguments = {"pc": 3, "init": pd.Index([1100])}
    result = ps.ken_stone(filtered, 9, exclude=filtered["0"] > 1, **arguments)
    expected = ps.ken_stone(FRAME[45:], 9, exclude=FRAME["0"][45:] > 1, **arguments)
    assert_array_equal(result.model, expected.model)
    assert_array_equal(result.model_labels, expected.model_labels)


def test_dask_frame_with_unstable_order_is_rejected():
    with pytest.raises(ps.InputError, match=r"row order .* X\.persist\(\)"):
        ps.ken_stone(make_unstable_frame(), 9, pc=3)


def test_persisted_dask_frame_has_stable_order():
    result = ps.ken_stone(make_unstable_frame().persist(), 9, pc=3)
    assert set(result.model_labels) == set(ps.ken_stone(FRAME, 9, pc=3).model_labels)


def test_dask_frame_errors_name_row_and_column():
    with pytest.raises(ps.InputTypeError, match="'site'"):
        ps.ken_stone(dd.from_pandas(FRAME.assign(site="a"), npartitions=2), 3, pc=3)
    frame = FRAME.copy()
    frame.iloc[100, 4] = np.nan
    with pytest.raises(ps.InputError, match="row 100 of X, column 4"):
        ps.ken_stone(dd.from_pandas(frame, npartitions=2), 3, pc=3)
