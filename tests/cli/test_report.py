"""The page of `--report`."""

import hashlib
import sys
from collections import defaultdict
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import prospect_sampling as ps
from prospect_sampling._base import tuning

from .sample_files import IDS, LIBRARY, SOILS, X, get_indices, write_scan_directory, write_spectra
from .test_selection import X_WITH_OUTLIER


class ReportPage(HTMLParser):
    """The tags and URLs of a page, and the pieces of text that follow each element id."""

    def __init__(self, path="r.html"):
        super().__init__()
        self.tags = set()
        self.urls = []
        self.texts = defaultdict(list)
        self._current_id = None
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.urls += [attributes[name] for name in ("src", "href") if name in attributes]
        self._current_id = "header" if tag == "header" else attributes.get("id", self._current_id)

    def handle_data(self, text):
        if text.strip():
            self.texts[self._current_id].append(text.strip())

    def get_text(self, element_id):
        return " ".join(self.texts[element_id])


def hash_file(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@pytest.mark.parametrize(
    "arguments",
    [
        "facility-location 'my scans.csv' -k 6 --validation 5 --preprocess snv --exclude-outliers",
        "naes -k 6 --pc 3 --per-class soil --exclude @ids.txt -- 'my scans.csv'",
    ],
)
def test_report_command_reproduces_the_selection(arguments, run_command):
    Path("s.csv").rename("my scans.csv")
    Path("ids.txt").write_text("s8\n")
    name, _, options = arguments.partition(" ")
    first = run_command(f"{name} --report r.html {options}")
    program, _, command_line = ReportPage().get_text("command").partition(" ")
    assert program == "prospect-sampling"
    assert "--seed" in command_line
    assert run_command(command_line).stdout == first.stdout
    assert ReportPage().get_text("command") == f"{program} {command_line}"


def test_report_records_the_run_and_loads_nothing(run_command):
    ids = [f"s{index}" for index in range(len(X))]
    write_spectra("s.csv", X_WITH_OUTLIER, id=ids, soil=SOILS)
    write_spectra("old.csv", LIBRARY)
    records = run_command(
        "ken-stone s.csv -k 6 --pc 3 --validation 4 --seed 1 --exclude s2 --exclude-outliers "
        "--existing old.csv --report r.html"
    ).records
    page = ReportPage()

    listed_ids = [text for text in page.texts["samples"] if text in ids]
    indices = [*get_indices(records, name) for name in ("model", "validation", "excluded")]
    assert listed_ids == [ids[index] for index in indices]
    assert "s2 on request" in page.get_text("samples")
    assert "s30 outlier" in page.get_text("samples")

    selection = ps.ken_stone(X_WITH_OUTLIER, 6, pc=3, exclude=indices[6:], existing=LIBRARY)
    coverage = ps.coverage(X_WITH_OUTLIER, selection, existing=LIBRARY, repeats=5)
    assert f"{coverage.radius:#.3g} {coverage.random_radius:#.3g}" in page.get_text("coverage")
    scores = ps.compute_outlier_scores(X_WITH_OUTLIER, 3, exclude=[2])
    assert f"s30 excluded {scores.global_h[30]:#.3g}" in page.get_text("outliers")

    assert ps.__version__ in page.get_text("header")
    assert {hash_file("s.csv"), hash_file("old.csv")} <= set(page.texts["inputs"])
    assert "Ignored columns soil" in page.get_text("processing")
    assert all(url.startswith("data:") for url in page.urls)
    assert sum(url.startswith("data:image/png") for url in page.urls) == 3


def test_report_escapes_text_from_the_input(run_command):
    ids = ["<script>alert(1)</script>", r"$\undefined$", "{{ 7 * 7 }}", *IDS[3:]]
    classes = [rf"<i>$\{soil}$" for soil in SOILS]
    values = X_WITH_OUTLIER[[0, 30, *range(1, 30), *range(31, len(X))]]
    write_spectra("<u>.csv", values, id=ids, soil=classes)
    run_command("ken-stone '<u>.csv' -k 48 --pc 3 --per-class soil --report r.html")
    page = ReportPage()
    assert page.tags.isdisjoint({"script", "i", "u"})
    assert {*ids, *classes} <= set(page.texts["samples"])
    assert ids[1] in page.texts["outliers"]


def test_outlier_report_lists_flagged_samples_and_a_directorys_files(run_command):
    write_scan_directory("new", X_WITH_OUTLIER)
    listing = "".join(f"{hash_file(path)}  {path.name}\n" for path in sorted(Path("new").iterdir()))
    Path("new/README.md").write_text("Scanned in May.")
    records = run_command("outliers new --reference s.csv --pc 3 --report r.html").records
    page = ReportPage()
    flagged_ids = {record["id"] for record in records if "True" in record.values()}
    assert "scan031" in flagged_ids
    assert {text for text in page.texts["outliers"] if text.startswith("scan")} == flagged_ids
    assert hashlib.sha256(listing.encode()).hexdigest() in page.texts["inputs"]
    assert "README.md" in page.get_text("inputs")


@pytest.mark.filterwarnings("default::prospect_sampling.SamplingWarning")
def test_report_shows_warnings_and_truncates_long_lists(run_command, monkeypatch):
    monkeypatch.setattr(tuning, "MAX_REPORT_LIST_LENGTH", 5)
    run_command("ken-stone s.csv -k 99 --report r.html")
    page = ReportPage()
    assert "Warning: -k 99" in page.get_text("header")
    assert "The first 5 of 48 are shown" in page.get_text("samples")


@pytest.mark.parametrize(
    ("values", "arguments"),
    [
        (np.abs(X[:, :1] - X[:, 0]), "ken-stone -k 3 --metric precomputed"),
        (np.median(X, axis=0) < X, "voronoi-fps -k 3 --metric tanimoto"),
        (np.ones((6, 3)), "ken-stone -k 3 --metric euclid"),
        (X, "puchwein --pc 3"),
    ],
)
def test_report_accepts_inputs_that_are_not_spectra(values, arguments, run_command):
    np.save("m.npy", values)
    result = run_command(f"{arguments} m.npy --report r.html")
    assert f"Selected ({len(result.model)})" in ReportPage().texts["samples"]


def test_report_without_its_extra_fails_before_reading(run_command, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    result = run_command("ken-stone s.csv -k 3 --report r.html", 1)
    assert "prospect_sampling[report]" in result.error
    assert "Read" not in result.stderr
