"""Parsers for the values of options. A `ValueError` here becomes a usage error."""

import math
from dataclasses import dataclass
from typing import Literal

from .._base import tuning

#: The forms of each ``--preprocess`` step. The parameters are those of the library's function.
STEP_FORMS = (
    "absorbance",
    "snv",
    "msc",
    "detrend",
    "savgol:M:P:W",
    "gap:M:W:S",
    "movav:W",
    "bin:SIZE",
    "resample:FIRST:LAST:STEP",
    "continuum",
    "splice:A",
    "splice:A:B",
)


@dataclass(frozen=True)
class WavelengthRange:
    """A closed interval of wavelengths."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low}:{self.high}"


@dataclass(frozen=True)
class PreprocessingStep:
    """One value of ``--preprocess``."""

    name: str
    arguments: tuple[float, ...]

    def __str__(self) -> str:
        return ":".join([self.name, *map(str, self.arguments)])


def parse_number(text: str) -> float:
    """Parse a finite number. An integer stays an `int`, so that messages quote it as typed."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"{text!r} is not a number.")
    return int(value) if value.is_integer() else value


def parse_component_count(text: str) -> float | Literal["auto"]:
    """Parse the value of ``--pc``."""
    return "auto" if text == "auto" else parse_number(text)


def parse_range(text: str) -> WavelengthRange:
    """Parse ``FIRST:LAST``, in either order."""
    bounds = text.split(":")
    if len(bounds) != 2:
        raise ValueError(f"expected FIRST:LAST, such as 1100:2400; got {text!r}.")
    return WavelengthRange(*sorted(map(parse_number, bounds)))


def parse_step(text: str) -> PreprocessingStep:
    """Parse one of `STEP_FORMS`."""
    name, *arguments = text.split(":")
    forms = [form for form in STEP_FORMS if form.partition(":")[0] == name]
    if not forms:
        raise ValueError(f"unknown step {text!r}; the steps are {', '.join(STEP_FORMS)}.")
    if all(form.count(":") != len(arguments) for form in forms):
        raise ValueError(f"expected {' or '.join(forms)}; got {text!r}.")
    step = PreprocessingStep(name, tuple(map(parse_number, arguments)))
    if name == "resample":
        _check_grid(*step.arguments)
    return step


def _check_grid(first: float, last: float, spacing: float) -> None:
    if spacing == 0:
        raise ValueError("the STEP of resample must not be 0.")
    if abs((last - first) / spacing) >= tuning.MAX_RESAMPLED_WAVELENGTHS:
        raise ValueError(
            f"resample is limited to {tuning.MAX_RESAMPLED_WAVELENGTHS:,} wavelengths; "
            f"increase its STEP of {spacing}."
        )


def parse_sizes(text: str) -> range | list[float]:
    """Parse a comma-separated list, or ``FIRST:LAST:STEP``."""
    try:
        if ":" not in text:
            return [parse_number(size) for size in text.split(",")]
        first, last, step = map(int, text.split(":"))
        return range(first, last + 1, step)
    except ValueError:
        raise ValueError(f"expected a list such as 10,20,50 or 10:200:10; got {text!r}.") from None
