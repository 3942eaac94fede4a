import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from prospect_sampling import InputError, InputTypeError
from prospect_sampling._base import tuning
from prospect_sampling._base.exceptions import Column, Option, Row
from prospect_sampling._distances.bit_packing import pack_fingerprints


@pytest.mark.parametrize("column_count", [1, 63, 64, 167])
@pytest.mark.parametrize("step", [1, 3])
def test_pack_fingerprints_gives_the_same_words_for_every_form(column_count, step, monkeypatch):
    monkeypatch.setattr(tuning, "BIT_PACKING_BATCH_ELEMENTS", 500)
    bits = np.random.default_rng(0).random((40, column_count)) < 0.3
    row_indices = np.arange(0, 40, step)
    words = pack_fingerprints(bits, row_indices)
    unpacked = np.unpackbits(words.view(np.uint8), axis=1)
    assert_array_equal(unpacked[:, :column_count], bits[row_indices])
    assert not unpacked[:, column_count:].any()

    for values in (
        bits.astype(np.int8),
        np.asfortranarray(bits, float),
        scipy.sparse.csr_array(bits * 1.0),
    ):
        assert_array_equal(pack_fingerprints(values, row_indices), words)
    for packed in (np.packbits(bits, axis=1), np.asfortranarray(np.packbits(bits, axis=1))):
        assert_array_equal(pack_fingerprints(packed, row_indices, is_packed=True), words)


@pytest.mark.parametrize("convert", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize("value", [np.uint8(2), np.int8(-1), np.float32(0.5), np.float64("nan")])
def test_pack_fingerprints_locates_a_value_that_is_no_bit(convert, value):
    values = np.eye(6, dtype=value.dtype)
    values[4, 2] = value
    with pytest.raises(InputError) as caught:
        pack_fingerprints(convert(values), np.array([1, 4, 5]))
    assert (caught.value.row, caught.value.column) == (Row(4), Column(2))
    assert (Option("metric", "bit_tanimoto") in caught.value.options) == (value.dtype == np.uint8)


def test_pack_fingerprints_rejects_packed_input_of_another_dtype():
    with pytest.raises(InputTypeError, match="uint8"):
        pack_fingerprints(np.eye(3), np.arange(3), is_packed=True)
