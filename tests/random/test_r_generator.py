"""The expected draws were recorded from R 4.2.2, and are 0-based."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from prospect_sampling._random.r_generator import RRandomState


def test_sample_indices_continues_the_stream_of_r():
    random_state = RRandomState(42)
    assert random_state.sample_indices(10, 10).tolist() == [0, 4, 9, 7, 1, 3, 5, 8, 6, 2]
    assert random_state.sample_indices(100_000, 3).tolist() == [47127, 16739, 61604]


def test_draw_integers_matches_r_for_one_to_three_outputs_per_trial():
    random_state = RRandomState(-7)
    assert random_state.sample_indices(65537, 4).tolist() == [12884, 35239, 9992, 22568]
    assert random_state.draw_integers(np.array([1, 3, 2**33])).tolist() == [0, 2, 7376243387]


@pytest.mark.parametrize("seed", [0, 42, -7, 2**32 - 1])
def test_random_state_is_mt19937_with_the_seeding_of_r(seed):
    words = [seed]
    for _ in range(675):
        words.append((69069 * words[-1] + 1) % 2**32)
    twister = np.random.MT19937()
    twister.state = {"bit_generator": "MT19937", "state": {"key": words[-624:], "pos": 624}}
    # A draw below 2**15 is never rejected, and is 15 of the upper 16 bits of one output.
    expected = (twister.random_raw(2000) >> 16) % 2**15
    assert_array_equal(RRandomState(seed).draw_integers(np.full(2000, 2**15)), expected)


@given(st.lists(st.integers(1, 2**40), max_size=40), st.integers(0, 2**31))
def test_draw_integers_does_not_depend_on_the_batching(limits, seed):
    random_state = RRandomState(seed)
    expected = [random_state.draw_integers(np.array([limit]))[0] for limit in limits]
    assert RRandomState(seed).draw_integers(np.array(limits, np.int64)).tolist() == expected
