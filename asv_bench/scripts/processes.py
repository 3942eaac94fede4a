"""Time whole processes. The tables are: startup, commands and compile."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from ..benchmarks import process_cases
from ..benchmarks.case_types import TINY_ROW_COUNT
from ..benchmarks.reference_libraries import SINGLE_RUN_SECONDS, check_prospectr
from ..benchmarks.workloads import NotAvailableError
from .results import BenchmarkRun, format_target

_REPEAT_COUNT = 3
#: A process inherits its parent's peak memory, so a small process starts and measures each program.
_LAUNCHER_SCRIPT = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class ProcessUsage(NamedTuple):
    """The wall time and the peak resident memory of a process."""

    seconds: float
    peak_bytes: int


def measure_process(argv, directory, cache_directory=None):
    """Run a program in `directory`, and raise an error with its messages if it fails."""
    environment = dict(os.environ)
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    if cache_directory is not None:
        environment["NUMBA_CACHE_DIR"] = str(cache_directory)
    launcher = [sys.executable, "-S", "-c", _LAUNCHER_SCRIPT, *argv]
    process = subprocess.run(
        launcher, cwd=directory, env=environment, capture_output=True, text=True
    )
    if process.returncode:
        raise RuntimeError(f"{argv} failed:\n{process.stderr}")
    seconds, peak_kibibytes = process.stdout.split()
    return ProcessUsage(float(seconds), 1024 * int(peak_kibibytes))


def _measure_interleaved(programs, directory, repeat_count, cache_directory=None):
    """Return the fastest run of each program. A slow one runs at most twice."""
    runs = [[] for _ in programs]
    for _ in range(repeat_count):
        for argv, usages in zip(programs, runs, strict=True):
            if len(usages) < 2 or min(usages).seconds < SINGLE_RUN_SECONDS:
                usages.append(measure_process(argv, directory, cache_directory))
    return [min(usages) for usages in runs]


def _measure_startup(run, call, directory):
    script = (sys.executable, "-c", process_cases.format_startup_script(call))
    baseline_script = (sys.executable, "baseline.py")
    with tempfile.TemporaryDirectory() as cache_directory:
        empty_cache = measure_process(script, directory, cache_directory)
        measure_process(baseline_script, directory, cache_directory)
        filled_cache, baseline = _measure_interleaved(
            [script, baseline_script],
            directory,
            1 if run.is_tiny else _REPEAT_COUNT,
            cache_directory,
        )
    filled_text = format_target(
        filled_cache.seconds / baseline.seconds, maximum=process_cases.MAX_FILLED_CACHE_RATIO
    )
    empty_text = format_target(
        empty_cache.seconds / baseline.seconds, maximum=process_cases.MAX_EMPTY_CACHE_RATIO
    )
    record = {
        "seconds": filled_cache.seconds,
        "empty_cache_seconds": empty_cache.seconds,
        "baseline_seconds": baseline.seconds,
    }
    summary = (
        f"baseline {baseline.seconds:.2f} s; filled cache {filled_text}; empty cache {empty_text}"
    )
    run.report_case(str(call), record, summary)


def _measure_command(run, command, directory):
    input_file = command.input_file
    if input_file and not (directory / input_file.name).exists():
        row_count = TINY_ROW_COUNT if run.is_tiny else input_file.row_count
        input_file.write(directory / input_file.name, row_count)
    programs = [command.argv]
    notes = []
    if command.baseline and not run.is_skipped(command.baseline.description):
        try:
            if command.baseline.argv[0] == "Rscript":
                check_prospectr()
            programs.append(command.baseline.argv)
        except NotAvailableError as error:
            notes.append(f"baseline not measured ({error})")
    repeat_count = 1 if run.is_tiny else _REPEAT_COUNT
    usage, *baselines = _measure_interleaved(programs, directory, repeat_count)
    record = usage._asdict()
    for baseline in baselines:
        record["baseline_seconds"] = baseline.seconds
        ratio_text = format_target(usage.seconds / baseline.seconds, maximum=command.max_ratio)
        notes.append(f"{ratio_text} x {command.baseline.description}")
    parts = [f"{usage.seconds:.2f} s", f"{usage.peak_bytes / 1e6:.0f} MB", *notes]
    run.report_case(command.arguments, record, "; ".join(parts))


def main():
    run = BenchmarkRun("processes", __doc__)
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        process_cases.write_startup_matrix(directory)
        (directory / "baseline.py").write_text(process_cases.BASELINE_SCRIPT)
        for call in process_cases.get_startup_calls(run.is_tiny):
            if run.is_requested("startup", call):
                _measure_startup(run, call, directory)
        for command in process_cases.COMMANDS:
            if run.is_requested("commands", command.arguments):
                _measure_command(run, command, directory)
        command = process_cases.COMPILE_COMMAND
        if run.is_requested("compile", "") and not run.is_tiny:  # It has no small size.
            usage = measure_process(command.argv, directory, directory / "cache")
            run.report_case(command.arguments, usage._asdict(), f"{usage.seconds:.0f} s")


if __name__ == "__main__":
    main()
