"""The benchmark scripts' bookkeeping. CI also runs each script at its tiny size."""

import sys

import numpy as np
import pytest

pytest.importorskip("asv", reason="the benchmark dependencies are not installed")

from asv_bench.benchmarks import cases, workloads
from asv_bench.benchmarks.case_types import Call, Case, ReferenceLibrary, Timing
from asv_bench.scripts import measurement, results, write_tables


def measure_with_library(measure):
    library = ReferenceLibrary("library", measure)
    case = Case(Call("voronoi_fps", k=1), cases.define_cloud(20), (library,), min_speedup=1e9)
    return case, measurement.measure_case(case, round_count=1, round_seconds=0)


def test_cases_have_distinct_names():
    assert len(cases.CASES_BY_NAME) == sum(map(len, cases.CASES_BY_TABLE.values()))


@pytest.mark.parametrize(("rows", "is_same"), [([0], True), ([1], False), ([0, 1], False)])
def test_measure_case_compares_rows_and_reports_missed_target(rows, is_same):
    case, record = measure_with_library(lambda call, X, seconds: Timing(1.0, np.array(rows)))
    assert record["same_rows"] is is_same
    assert "MISSED" in measurement.format_record(case, record)


def test_measure_case_reports_missing_library_as_not_measured():
    _, record = measure_with_library(lambda *_: workloads.find_package("no_such_library"))
    assert record["not_measured"] == {"library": "no_such_library is not installed"}
    assert measurement.compute_speedup(record) is None


def test_measure_case_propagates_other_errors():
    with pytest.raises(ZeroDivisionError):
        measure_with_library(lambda *_: 1 / 0)


def test_report_case_replaces_only_its_case(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["script", "--output-directory", str(tmp_path)])
    run = results.BenchmarkRun("script", "")
    for name, seconds, processor in [("a", 1, "old"), ("b", 2, "other"), ("a", 3, "new")]:
        monkeypatch.setattr(results, "describe_environment", lambda text=processor: text)
        run.report_case(name, {"seconds": seconds}, "")
    saved = results.load_results("script", tmp_path)
    actual = {
        name: (record["seconds"], saved["environments"][record["environment"]])
        for name, record in saved["cases"].items()
    }
    assert actual == {"a": (3, "new"), "b": (2, "other")}
    assert len(saved["environments"]) == 2


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [
        (0.000234, "0.23 ms"),
        (0.00996, "10 ms"),
        (0.123, "120 ms"),
        (0.999, "1.0 s"),
        (35.4, "35 s"),
    ],
)
def test_format_seconds_keeps_two_significant_digits(seconds, expected):
    assert write_tables.format_seconds(seconds) == expected


def test_render_page_replaces_only_its_own_sections():
    other_section = "<!-- begin other -->\nkept\n<!-- end other -->\n"
    page = f"text\n<!-- begin headline -->\nstale\n<!-- end headline -->\n{other_section}"
    rendered = write_tables.render_page(page)
    assert "stale" not in rendered
    assert "| Speedup |" in rendered
    assert rendered.endswith(other_section)
    assert write_tables.render_page(rendered) == rendered
