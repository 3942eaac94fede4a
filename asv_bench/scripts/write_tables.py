"""Generate the tables of README.md and docs/performance.md, and the scaling plot, from the JSON.

A table replaces the lines between ``<!-- begin NAME -->`` and ``<!-- end NAME -->``.
"""

import argparse
import functools
import itertools
import re
import sys
from pathlib import Path

import numpy as np
lazy from matplotlib.figure import Figure

from ..benchmarks import cases, process_cases
from .measurement import compute_speedup
from .results import load_results
from .scalability import CLUSTER_CASES, FILE_CASES, INTERRUPT_CASES, format_file_case_name

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "docs/performance.md"]
SCALING_PLOT_PATH = ROOT / "docs/img/scaling.png"
NOT_MEASURED = "not measured"

_TIMES = "\N{MULTIPLICATION SIGN}"
_MARKED_SECTION = re.compile(r"(<!-- begin ([a-z-]+) -->\n).*?(<!-- end \2 -->)", re.DOTALL)
#: The README's cases, with their data as a reader of that page knows them.
_HEADLINE_CASES = {
    "ken_stone(X, k=100, pc=10) on soil": f"825 {_TIMES} 700 spectra",
    "ken_stone(X, k=1000, pc=10) on library(10,000)": f"10,000 {_TIMES} 700 spectra",
    "facility_location(X, k=100) on scores(10,000)": f"10,000 {_TIMES} 10 scores",
    "voronoi_fps(X, k=1000) on library(100,000)": f"100,000 {_TIMES} 700 spectra",
    'voronoi_fps(X, k=1000, metric="bit_tanimoto", cells=False) on bits(100,000)': (
        "100,000 fingerprints"
    ),
}
_UNIT_SYMBOLS = {cases.UNIT_U: "U", cases.UNIT_G: "G"}


@functools.cache
def _load_records(script_name):
    return load_results(script_name)["cases"]


def format_number(value):
    """Format a positive number with two significant digits, without an exponent."""
    rounded = float(f"{value:.2g}")
    if rounded == 0:
        return "0"
    decimal_count = max(0, 1 - int(np.floor(np.log10(rounded))))
    return f"{rounded:,.{decimal_count}f}"


def format_seconds(seconds):
    """Format a time in milliseconds below one second."""
    if float(f"{seconds:.2g}") < 1:
        return f"{format_number(1000 * seconds)} ms"
    return f"{format_number(seconds)} s"


def _format_megabytes(byte_count):
    return f"{format_number(byte_count / 1e6)} MB"


def _format_table(header, rows):
    """Return a Markdown table. Short rows are padded with empty cells."""
    lines = [header, ["---"] * len(header)]
    lines += [[*row, *[""] * (len(header) - len(row))] for row in rows]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def _format_row(leading_cells, record, format_cells):
    """Return `leading_cells`, followed by those of `record` if the case has been measured."""
    return [*leading_cells, *([NOT_MEASURED] if record is None else format_cells(record))]


def _format_case_table(table, header, format_cells):
    rows = [
        _format_row(
            [f"`{case.call}`", case.workload.name],
            _load_records("compare").get(case.name),
            functools.partial(format_cells, case),
        )
        for case in cases.CASES_BY_TABLE[table]
    ]
    return _format_table(["Call", "Data", *header], rows)


def _format_speedup(record):
    speedup = compute_speedup(record)
    return f"{format_number(speedup)}{_TIMES}" if speedup else NOT_MEASURED


def _format_library_table(table):
    def format_cells(case, record):
        times = record.get("library_seconds", {})
        library_texts = [
            f"{name} {format_seconds(times[name]) if name in times else NOT_MEASURED}"
            for name in (library.name for library in case.libraries)
        ]
        return [
            format_seconds(record["seconds"]),
            _format_megabytes(record["peak_bytes"]),
            ", ".join(library_texts),
            _format_speedup(record),
            {True: "same", False: "different", None: ""}[record.get("same_rows")],
        ]

    header = ["Time", "Memory", "Reference library", "Speedup", "Rows"]
    return _format_case_table(table, header, format_cells)


def _format_preprocessing_table():
    def format_cells(record):
        r_seconds = record.get("library_seconds", {}).values()
        return [
            format_seconds(record["seconds"]),
            _format_megabytes(record["peak_bytes"]),
            "".join(map(format_seconds, r_seconds)) or NOT_MEASURED,
            _format_speedup(record),
        ]

    rows = [
        _format_row([f"`{case.call}`"], _load_records("compare").get(case.name), format_cells)
        for case in cases.CASES_BY_TABLE["preprocessing"]
    ]
    return _format_table(["Call", "Time", "Memory", "R prospectr", "Speedup"], rows)


def _format_headline_table():
    def format_cells(record):
        times = record.get("library_seconds", {})
        return [min(times, key=times.get, default=""), _format_speedup(record)]

    rows = [
        _format_row(
            [f"`{cases.CASES_BY_NAME[name].call}`", data],
            _load_records("compare").get(name),
            format_cells,
        )
        for name, data in _HEADLINE_CASES.items()
    ]
    return _format_table(["Call", "Data", "Compared with", "Speedup"], rows)


def _format_ratio(record):
    return format_number(record["seconds"] / record["baseline_seconds"])


def _format_unit_table():
    def format_cells(case, record):
        return [
            format_seconds(record["seconds"]),
            _format_megabytes(record["peak_bytes"]),
            f"{_format_ratio(record)} {_UNIT_SYMBOLS[case.baseline]}",
        ]

    return _format_case_table("units", ["Time", "Memory", "In units"], format_cells)


def _format_variant_table():
    def format_cells(case, record):
        cells = [format_seconds(record["seconds"]), _format_megabytes(record["peak_bytes"])]
        if case.baseline is None:
            return cells
        has_same_call = case.baseline.call is case.call
        baseline = case.baseline.workload.name if has_same_call else f"`{case.baseline.call}`"
        return [*cells, baseline, _format_ratio(record)]

    return _format_case_table("variants", ["Time", "Memory", "Baseline", "Ratio"], format_cells)


def _format_serial_table():
    rows = [
        [f"`{case.call}`", case.workload.name, f"{100 * record['serial_fraction']:.0f}%"]
        for name, case in cases.CASES_BY_NAME.items()
        if "serial_fraction" in (record := _load_records("compare").get(name, {}))
    ]
    return _format_table(["Call", "Data", "Serial"], rows)


def _group_by_call(table):
    """Map each call of a table to its cases, in the table's order."""
    cases_by_call = {}
    for case in cases.CASES_BY_TABLE[table]:
        cases_by_call.setdefault(str(case.call), []).append(case)
    return cases_by_call


def _format_pivot_table(table, format_record):
    """Return a table with a row for each call, and a column for each workload."""
    rows = []
    for call, call_cases in _group_by_call(table).items():
        records = [_load_records("compare").get(case.name) for case in call_cases]
        rows.append([f"`{call}`", *(format_record(r) if r else NOT_MEASURED for r in records)])
    workload_names = dict.fromkeys(case.workload.name for case in cases.CASES_BY_TABLE[table])
    return _format_table(["Call", *workload_names], rows)


def _format_time_and_memory(record):
    return f"{format_seconds(record['seconds'])}, {_format_megabytes(record['peak_bytes'])}"


def _format_startup_table():
    def format_cells(record):
        cells = []
        for seconds in (record["seconds"], record["empty_cache_seconds"]):
            ratio = format_number(seconds / record["baseline_seconds"])
            cells.append(f"{format_seconds(seconds)} ({ratio}{_TIMES})")
        return cells

    rows = [
        _format_row([f"`{call}`"], _load_records("processes").get(str(call)), format_cells)
        for call in process_cases.STARTUP_CALLS
    ]
    return _format_table(["Call on soil", "Filled cache", "Empty cache"], rows)


def _format_command_table():
    def format_cells(command, record):
        cells = [format_seconds(record["seconds"]), _format_megabytes(record["peak_bytes"])]
        if command.baseline:
            seconds = record.get("baseline_seconds")
            time_text = format_seconds(seconds) if seconds else NOT_MEASURED
            cells.append(f"{command.baseline.description}, {time_text}")
        return cells

    rows = [
        _format_row(
            [f"`{command.arguments}`"],
            _load_records("processes").get(command.arguments),
            functools.partial(format_cells, command),
        )
        for command in [*process_cases.COMMANDS, process_cases.COMPILE_COMMAND]
    ]
    return _format_table(["Arguments", "Time", "Resident memory", "Compared with"], rows)


def _format_file_table():
    def format_cells(record):
        return [
            format_seconds(record["seconds"]),
            _format_megabytes(record["peak_bytes"]),
            format_number(record["read_count"]) if "read_count" in record else "",
        ]

    rows = [
        _format_row(
            [f"`{call}`", input_kind],
            _load_records("scalability").get(format_file_case_name(call, input_kind)),
            format_cells,
        )
        for call, input_kind in FILE_CASES
    ]
    return _format_table(["Call", "Input", "Time", "Anonymous memory", "Reads per chunk"], rows)


def _format_cluster_table():
    def format_cells(record):
        cells = [format_seconds(record["in_memory_seconds"]), format_seconds(record["seconds"])]
        if record["round_count"]:
            cells.append(str(record["round_count"]))
            cells.append(_format_megabytes(record["max_sent_bytes"]))
            cells.append(_format_megabytes(record["max_received_bytes"]))
        return cells

    rows = [
        _format_row(
            [f"`{case.call}`", case.workload.name],
            _load_records("scalability").get(case.name),
            format_cells,
        )
        for case in CLUSTER_CASES
    ]
    return _format_table(
        ["Call", "Data", "In memory", "Cluster", "Rounds", "Sent", "Received"], rows
    )


def _format_interrupt_sentence():
    records = [_load_records("scalability").get(case.name, {}) for case in INTERRUPT_CASES]
    latencies = [record["latency_seconds"] for record in records if record.get("latency_seconds")]
    if not latencies:
        return f"The latency of Ctrl-C is {NOT_MEASURED}.\n"
    return (
        f"Over {len(latencies)} sampler calls on {INTERRUPT_CASES[0].workload.name}, each "
        f"interrupted at several moments, Ctrl-C took at most {format_seconds(max(latencies))}.\n"
    )


def _format_environments():
    environments = {}
    for script_name in ("compare", "processes", "scalability"):
        environments |= load_results(script_name)["environments"]
    lines = []
    for environment in environments.values():
        versions = ", ".join(
            f"{name} {version}" for name, version in environment["versions"].items()
        )
        lines.append(
            f"- {environment['processor']}, {environment['cores']} cores, "
            f"{environment['simd_bits']}-bit SIMD, {environment['memory_gigabytes']} GB. "
            f"Soil spectra: {environment['soil']}. {versions}.\n"
        )
    return "".join(lines)


_FORMATTERS = {
    "headline": _format_headline_table,
    "libraries": functools.partial(_format_library_table, "libraries"),
    "preprocessing": _format_preprocessing_table,
    "units": _format_unit_table,
    "variants": _format_variant_table,
    "serial": _format_serial_table,
    "inputs": lambda: _format_pivot_table(
        "inputs", lambda record: format_seconds(record["seconds"])
    ),
    "growth": lambda: _format_pivot_table("growth", _format_time_and_memory),
    "startup": _format_startup_table,
    "commands": _format_command_table,
    "file": _format_file_table,
    "cluster": _format_cluster_table,
    "interrupt": _format_interrupt_sentence,
    "environments": _format_environments,
}


def render_page(text):
    """Regenerate each marked section. Markers with other names belong to other scripts."""

    def render_section(match):
        begin_marker, name, end_marker = match.groups()
        if name not in _FORMATTERS:
            return match[0]
        return f"{begin_marker}\n{_FORMATTERS[name]()}\n{end_marker}"

    return _MARKED_SECTION.sub(render_section, text)


def _draw_scaling_plot():
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    ax = figure.add_subplot(xlabel="rows of 700 wavelengths", ylabel="seconds")
    records = _load_records("compare")
    for (call, call_cases), marker in zip(
        _group_by_call("growth").items(), itertools.cycle("os^vDPX*h")
    ):
        measured_cases = [case for case in call_cases if case.name in records]
        row_counts = [case.workload.row_count for case in measured_cases]
        times = [records[case.name]["seconds"] for case in measured_cases]
        ax.loglog(row_counts, times, marker=marker, label=call)
    figure.legend(loc="outside center right", fontsize="small", frameon=False)
    figure.savefig(SCALING_PLOT_PATH, dpi=100)


def main():
    parser = argparse.ArgumentParser("python -m asv_bench.scripts.write_tables", None, __doc__)
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and fail if a page is out of date"
    )
    is_check = parser.parse_args().check
    for page in PAGES:
        text = page.read_text("utf-8")
        rendered_text = render_page(text)
        if not is_check:
            page.write_text(rendered_text, "utf-8")
        elif rendered_text != text:
            sys.exit(f"{page.name} is out of date: run python -m asv_bench.scripts.write_tables.")
    if not is_check and any(name in _load_records("compare") for name in _get_growth_names()):
        _draw_scaling_plot()


def _get_growth_names():
    return [case.name for case in cases.CASES_BY_TABLE["growth"]]


if __name__ == "__main__":
    main()
