"""Time the table of cases beside reference libraries and baselines.

The tables are: libraries, units, variants, preprocessing, inputs and growth. The exit status is 1
if a reference library selects other rows where it should select the same.
"""

import sys
from dataclasses import replace

from ..benchmarks.cases import CASES_BY_TABLE
from ..benchmarks.workloads import NotAvailableError
from .measurement import format_record, measure_case
from .results import BenchmarkRun

_ROUND_COUNT = 2
_ROUND_SECONDS = 0.3


def run_case(run, case, *, round_count, round_seconds):
    """Measure, print and save one case, and return its record, or None without its workload."""
    name = case.name
    libraries = tuple(library for library in case.libraries if not run.is_skipped(library.name))
    case = replace(case, libraries=libraries)
    if run.is_tiny:
        case = case.make_tiny()
        round_count = 1
        round_seconds = 0
    try:
        record = measure_case(case, round_count=round_count, round_seconds=round_seconds)
    except NotAvailableError as error:
        print(f"{name}: not measured ({error})", flush=True)
        return None
    run.report_case(name, record, format_record(case, record))
    return record


def main():
    run = BenchmarkRun("compare", __doc__)
    mismatched_names = []
    checked_comparisons = set()
    for table, cases in CASES_BY_TABLE.items():
        for case in cases:
            if not run.is_requested(table, case.name):
                continue
            if run.is_tiny:  # The libraries take most of the time, so each call runs in them once.
                comparison = (str(case.call.make_tiny()), case.libraries)
                if case.libraries and comparison in checked_comparisons:
                    case = replace(case, libraries=())
                checked_comparisons.add(comparison)
            record = run_case(run, case, round_count=_ROUND_COUNT, round_seconds=_ROUND_SECONDS)
            if record is not None and not record.get("same_rows", True):
                mismatched_names.append(case.name)
    if mismatched_names:
        sys.exit(f"A reference library selects other rows in: {'; '.join(mismatched_names)}")


if __name__ == "__main__":
    main()
