"""Which outlier scores exceed their limits."""

from typing import NamedTuple

from .._base.array_types import BoolArray
from .._diagnostics.outliers import GLOBAL_H_LIMIT, NEIGHBORHOOD_H_LIMIT, OutlierScores


class OutlierFlags(NamedTuple):
    """One mask per score, false for excluded samples. The field names are output columns."""

    global_outlier: BoolArray
    neighborhood_outlier: BoolArray
    residual_outlier: BoolArray

    def describe_counts(self) -> str:
        """Say how many samples each score flags."""
        return (
            f"{self.global_outlier.sum():,} by global H, {self.neighborhood_outlier.sum():,} by "
            f"neighborhood H, {self.residual_outlier.sum():,} by residual"
        )


def flag_outliers(scores: OutlierScores) -> OutlierFlags:
    """Compare each score with its limit."""
    return OutlierFlags(
        scores.global_h > GLOBAL_H_LIMIT,
        scores.neighborhood_h > NEIGHBORHOOD_H_LIMIT,
        scores.residual > scores.residual_limit,
    )
