"""Random draws that equal R's for the same seed."""

from typing import Any

import numpy as np
from numpy.random.bit_generator import ISeedSequence

from .._base.array_types import Int64Array
from .kernels import draw_below_limits

#: The number of 32-bit words in the key of MT19937.
MT_STATE_SIZE = 624

_LCG_MULTIPLIER = 69069
_LCG_STEP_COUNT = 675

# After i steps, R's seed generator holds ``multiplier**i * seed + sum(multiplier**j for j < i)``.
# Arithmetic on uint32 arrays wraps around, which is the generator's modulus.
_POWERS = np.cumprod([1] + [_LCG_MULTIPLIER] * _LCG_STEP_COUNT, dtype=np.uint32)
_KEY_FACTORS = _POWERS[-MT_STATE_SIZE:]
_KEY_INCREMENTS = np.cumsum(_POWERS[:-1], dtype=np.uint32)[-MT_STATE_SIZE:]

#: The number of outputs to generate per pending draw. A draw consumes 1 to 4 on average.
_OUTPUTS_PER_DRAW = 2


class _RSeedSequence(ISeedSequence):
    """R's seeding. It also avoids NumPy's own, which takes as long as a small selection."""

    def __init__(self, seed: int) -> None:
        self.key = (_KEY_FACTORS * np.uint32(seed % 2**32) + _KEY_INCREMENTS).tolist()

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> Any:
        return self.key


class RRandomState:
    """The stream of draws that R produces after ``set.seed(seed)``."""

    def __init__(self, seed: int) -> None:
        seed_sequence: Any = _RSeedSequence(seed)  # NumPy's annotations omit the interface.
        self._bit_generator = np.random.MT19937(seed_sequence)
        # The constructor overwrites the first word of the key, and starts at another position.
        self._bit_generator.state = {
            "bit_generator": "MT19937",
            "state": {"key": seed_sequence.key, "pos": MT_STATE_SIZE},
        }
        self._unused_outputs = np.empty(0, np.int64)

    def draw_integers(self, limits: Int64Array) -> Int64Array:
        """Draw one integer in ``[0, limit)`` for each of `limits`, which must be at least 1."""
        return self._draw_items(limits.astype(np.int64), np.empty(0, np.int64))

    def sample_indices(self, population_size: int, sample_size: int) -> Int64Array:
        """Draw without replacement, as ``sample.int(population_size, sample_size) - 1`` does."""
        limits = np.arange(population_size, population_size - sample_size, -1)
        return self._draw_items(limits, np.arange(population_size))

    def _draw_items(self, limits: Int64Array, items: Int64Array) -> Int64Array:
        draws = np.empty(len(limits), np.int64)
        start = 0
        while start < len(limits):
            shortfall = _OUTPUTS_PER_DRAW * (len(limits) - start) - len(self._unused_outputs)
            new_outputs = self._bit_generator.random_raw(max(shortfall, 1)).view(np.int64)
            outputs = np.concatenate([self._unused_outputs, new_outputs])
            draw_count, consumed_count = draw_below_limits(
                outputs, limits[start:], items, draws[start:]
            )
            self._unused_outputs = outputs[consumed_count:]
            start += draw_count
        return draws
