"""The quantity that a file states, under one name per quantity."""

import functools
import re

ABSORBANCE = "absorbance"
REFLECTANCE = "reflectance"
TRANSMITTANCE = "transmittance"

_PATTERNS = {
    ABSORBANCE: re.compile(r"absorb|\babs\b|log ?\(?1/[RT]|^\W*A\W*$", re.IGNORECASE),
    REFLECTANCE: re.compile(r"reflect|\brefl\b|^\W*R\W*$", re.IGNORECASE),
    TRANSMITTANCE: re.compile(r"transmi|^\W*T\W*$", re.IGNORECASE),
    "Kubelka-Munk": re.compile(r"kubelka", re.IGNORECASE),
}


@functools.lru_cache
def parse_quantity(label: str) -> str | None:
    """Return the quantity that an axis label names, if any.

    Percentages are a quantity of their own, because they cannot be mixed with fractions.
    """
    for quantity, pattern in _PATTERNS.items():
        if pattern.search(label):
            is_percentage = "%" in label and quantity in (REFLECTANCE, TRANSMITTANCE)
            return f"percent {quantity}" if is_percentage else quantity
    return None
