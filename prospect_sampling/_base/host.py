"""The processor that kernels are compiled for.

Everything here differs between hosts. It is part of the cache key of every kernel, and no array
whose layout depends on it may be sent to another process.
"""

import os

import numba
from llvmlite import binding

_WIDTH_VARIABLE = "PROSPECT_SAMPLING_VECTOR_BITS"


def _get_target_features() -> frozenset[str]:
    """Return the instruction set extensions that numba compiles for."""
    features = numba.config.CPU_FEATURES  # type: ignore[attr-defined]
    if features is None:
        features = binding.get_host_cpu_features().flatten()
    enabled = {feature[1:] for feature in features.split(",") if feature.startswith("+")}
    if not numba.config.ENABLE_AVX:  # type: ignore[attr-defined]
        enabled = {feature for feature in enabled if not feature.startswith("avx")}
    return frozenset(enabled)


def _get_register_bits() -> int:
    """Return the SIMD register width that kernels are laid out for. Either runs on any host."""
    default = "512" if "avx512f" in TARGET_FEATURES else "256"
    value = os.environ.get(_WIDTH_VARIABLE) or default
    if value not in ("256", "512"):
        raise ValueError(f"{_WIDTH_VARIABLE} must be 256 or 512; got {value!r}.")
    return int(value)


TARGET_FEATURES = _get_target_features()
REGISTER_BITS = _get_register_bits()
