"""Rendering a `RunSummary` as HTML."""

import base64
import hashlib
import math
from collections.abc import Mapping
from importlib import resources
from pathlib import Path, PurePath

from .._base.optional_imports import import_optional_dependency
from .summary import RunSummary

_TEMPLATE_NAME = "report.html.jinja"


def write_report(summary: RunSummary, path: Path) -> None:
    """Write the page."""
    jinja2 = import_optional_dependency("jinja2", "report")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "count": "{:,}".format,
        "statistic": _format_statistic,
        "data_uri": _encode_png,
        "combined_hash": combine_hashes,
    }
    environment.tests["finite"] = math.isfinite
    source = resources.files(__package__).joinpath(_TEMPLATE_NAME).read_text("utf-8")
    page = environment.from_string(source).render(summary=summary)
    path.write_text(page, "utf-8", errors="backslashreplace")


def combine_hashes(file_hashes: Mapping[str, str]) -> str:
    """Return the SHA-256 of the lines "HASH  NAME" that ``sha256sum`` prints, sorted by name."""
    entries = sorted((PurePath(path).name, digest) for path, digest in file_hashes.items())
    listing = "".join(f"{digest}  {name}\n" for name, digest in entries)
    return hashlib.sha256(listing.encode("utf-8", "surrogateescape")).hexdigest()


def _format_statistic(value: float) -> str:
    """Format with three significant digits, or as an integer from 100 to a million."""
    if 100 <= abs(value) < 1e6:
        return f"{value:,.0f}"
    return f"{value:#.3g}"


def _encode_png(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode("ascii")
