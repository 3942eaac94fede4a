"""Every Python example in the manual runs, and prints what the manual shows.

The command-line examples are run by ``cli/test_documentation.py``.
"""

import contextlib
import io
import re

import matplotlib.pyplot as plt
import pytest

import prospect_sampling as ps

from .conftest import EXTERNAL_DATA, ROOT

pytestmark = pytest.mark.large

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NIRSOIL_PATH = EXTERNAL_DATA / "data/NIRsoil.RData"


def find_code_blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def run_page(page):
    """Run a page's Python blocks. Returns each documented output, and the actual one."""
    namespace = {"__name__": "__main__"}
    actual_output = ""
    outputs = []
    for language, code in find_code_blocks(page):
        if language == "python":
            with contextlib.redirect_stdout(io.StringIO()) as stdout:
                exec(code, namespace)
            actual_output = stdout.getvalue()
        elif language == "output":
            outputs.append((code, actual_output))
    plt.close("all")
    return outputs


def mask_numbers(text):
    return re.sub(r"\s*-?\d[\d.]*(e[-+]\d+)?\s*", "#", text)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "python" in dict(find_code_blocks(page))],
    ids=lambda page: page.name,
)
def test_python_examples_print_the_documented_output(page, tmp_path, monkeypatch):
    """Without NIRsoil, pages that load it get synthetic spectra, so their numbers may differ."""
    has_nirsoil = NIRSOIL_PATH.exists()
    soil = ps.datasets.load_nirsoil(NIRSOIL_PATH) if has_nirsoil else ps.datasets.make_spectra(825)
    monkeypatch.setattr(ps.datasets, "load_nirsoil", lambda: soil)
    monkeypatch.chdir(tmp_path)
    has_documented_data = has_nirsoil or "load_nirsoil" not in page.read_text("utf-8")
    for expected, actual in run_page(page):
        if has_documented_data:
            assert actual == expected
        else:
            assert mask_numbers(actual) == mask_numbers(expected)


def test_api_page_lists_every_public_name():
    text = (ROOT / "docs/api.md").read_text()
    documented_names = re.findall(r"::: prospect_sampling\.(\w+)$", text, re.MULTILINE)
    assert set(documented_names) == set(ps.__all__)
