"""``--replicates``: from one row per scan to one row per sample."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._base import tuning
from .._base.array_types import EPSILON, Float64Array
from .sample_table import SampleTable
from .settings import Settings
lazy from ..preprocessing import average_replicates

#: The deviation, relative to a spectrum's magnitude, that rounding of the mean can explain.
_ROUNDING_TOLERANCE = 1024 * EPSILON
#: The label that collects the excluded scans of samples that have other scans.
_UNUSED_SCAN_CODE = -1
#: An id that ends in a scan number or letter, such as S1_2, S1-b or S1.0.
_NUMBERED_SCAN_ID = re.compile(r"(?P<sample>.+)(?P<separator>[-_. ])(0{0,4}\d|[a-eA-E])")


@dataclass(frozen=True)
class DeviatingScan:
    """The scan that differs most from its sample's mean, in a sample whose scans disagree."""

    sample_index: int
    scan_index: int
    #: The scan's deviation divided by the median deviation of all repeated scans.
    relative_deviation: float


def get_sample_labels(scans: SampleTable, settings: Settings) -> list[str]:
    """Return each scan's cell of ``--replicates``, up to its last ``--replicate-separator``."""
    assert settings.replicates is not None
    labels = [cell.strip() for cell in scans.get_scan_column(settings.replicates)]
    if settings.replicate_separator is None:
        return labels
    return [label.rpartition(settings.replicate_separator)[0].strip() or label for label in labels]


def suggest_replicate_options(scans: SampleTable) -> str | None:
    """Return the options that would average the scans, if most ids look like repeated scans."""
    id_column = scans.spectra.id_column
    if not scans.ids or id_column is None:
        return None
    options = ["--replicates", id_column]
    if _are_repeated(scans.ids):
        return shlex.join(options)
    matches = [*filter(None, map(_NUMBERED_SCAN_ID.fullmatch, scans.ids))]
    separators = {match["separator"] for match in matches}
    labels = [match["sample"] for match in matches]
    if len(labels) == len(scans.ids) and len(separators) == 1 and _are_repeated(labels):
        return shlex.join([*options, "--replicate-separator", *separators])
    return None


def _are_repeated(labels: Sequence[str]) -> bool:
    """Return whether there are several distinct labels, and most of them occur more than once."""
    counts = Counter(labels).values()
    return len(counts) > 1 and 2 * sum(count > 1 for count in counts) > len(counts)


def average_scans(
    scans: SampleTable, settings: Settings
) -> tuple[SampleTable, list[DeviatingScan]]:
    """Average the included scans of each sample label, in order of first appearance.

    A sample without an included scan is excluded, for the reason of its first scan.
    """
    scans_by_label: dict[str, list[int]] = {}
    for index, label in enumerate(get_sample_labels(scans, settings)):
        scans_by_label.setdefault(label, []).append(index)

    scan_indices = []
    codes = np.full(len(scans), _UNUSED_SCAN_CODE)
    for code, indices in enumerate(scans_by_label.values()):
        included_indices = [index for index in indices if scans.is_included[index]]
        scan_indices.append(included_indices or indices)
        codes[scan_indices[-1]] = code
    averaged = average_replicates(scans.X, codes, **settings.execution_arguments)
    first_scans = np.array([indices[0] for indices in scan_indices])

    samples = replace(
        scans,
        X=averaged.X[averaged.sample_index[first_scans]],
        ids=list(scans_by_label),
        exclusions={},
        scan_indices=scan_indices,
    )
    for reason, excluded_scans in scans.exclusions.items():
        samples = samples.exclude_rows(np.flatnonzero(np.isin(first_scans, excluded_scans)), reason)
    return samples, _find_deviating_scans(samples, averaged.deviation)


def _find_deviating_scans(samples: SampleTable, deviations: Float64Array) -> list[DeviatingScan]:
    """Find at most one scan per sample, because a bad scan shifts the mean away from the others."""
    repeated_scans = {
        index: scans
        for index, scans in enumerate(samples.scan_indices or ())
        if len(scans) > 1 and samples.is_included[index]
    }
    if not repeated_scans:
        return []
    median_deviation = np.median(deviations[[*scans for scans in repeated_scans.values()]])

    deviating_scans = []
    for index, scans in repeated_scans.items():
        worst_scan = scans[deviations[scans].argmax()]
        rounding_error = _ROUNDING_TOLERANCE * np.abs(samples.X[index]).max()
        typical_deviation = max(median_deviation, rounding_error)
        if deviations[worst_scan] > tuning.SCAN_DEVIATION_FACTOR * typical_deviation > 0:
            ratio = float(deviations[worst_scan] / typical_deviation)
            deviating_scans.append(DeviatingScan(index, worst_scan, ratio))
    return deviating_scans
