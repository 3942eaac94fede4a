"""Time the large cases on 1, 2, 4, ... threads, up to the number of cores."""

import os

from ..benchmarks.case_types import load_workload
from ..benchmarks.cases import CASES_BY_NAME
from ..benchmarks.reference_libraries import measure_min_time
from .results import BenchmarkRun

THREAD_CASES = [case for case in CASES_BY_NAME.values() if case.max_serial_fraction is not None]
_SECONDS_PER_THREAD_COUNT = 0.5


def measure_thread_counts(case, seconds):
    """Return the shortest time of a case for each number of threads, whose key is a string."""
    X = load_workload(case.workload)
    case.call.bind_data(X)()  # Compiles or loads the kernels.
    times = {}
    for exponent in range(os.process_cpu_count().bit_length()):
        thread_count = 2**exponent
        run_call = case.call.with_arguments(workers=thread_count).bind_data(X)
        times[str(thread_count)] = measure_min_time(run_call, seconds).seconds
    return times


def main():
    run = BenchmarkRun("threads", __doc__)
    for case in THREAD_CASES:
        if not run.is_requested("threads", case.name):
            continue
        if run.is_tiny:
            times = measure_thread_counts(case.make_tiny(), 0)
        else:
            times = measure_thread_counts(case, _SECONDS_PER_THREAD_COUNT)
        summary = "; ".join(f"{count}: {seconds:.3g} s" for count, seconds in times.items())
        run.report_case(case.name, {"seconds_by_thread_count": times}, summary)


if __name__ == "__main__":
    main()
