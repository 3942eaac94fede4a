"""The cases that need a process of their own: start-up, and the command line."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy import pyarrow.csv

from prospect_sampling._samplers.registry import SAMPLERS

from . import workloads
from .case_types import Call

#: Targets for a script with one call, as multiples of `BASELINE_SCRIPT` with a filled cache.
MAX_FILLED_CACHE_RATIO = 0.7
MAX_EMPTY_CACHE_RATIO = 4

BASELINE_SCRIPT = """
import numba, numpy

@numba.njit(cache=True)
def get_first_element(X):
    return X[0, 0]

get_first_element(numpy.load("X.npy"))
"""

STARTUP_CALLS = [
    Call("ken_stone", k=100),
    Call("ken_stone", k=100, metric="euclid"),
    Call("ken_stone", k=100, pc=10),
    Call("duplex", k=100, pc=10),
    Call("naes", k=30, pc=10, iter_max=100, seed=1),
    Call("puchwein", pc=10),
    Call("shenk_west", pc=10),
    Call("honigs", k=50),
    Call("voronoi_fps", k=100),
    Call("facility_location", k=100),
]


def get_startup_calls(is_tiny):
    """Return the calls to run. Compilation has no small size, but `honigs` has few kernels."""
    return [call for call in STARTUP_CALLS if not is_tiny or call.function == "honigs"]


def format_startup_script(call, matrix_path="X.npy"):
    """Return a script that makes `call` on the matrix in a file."""
    return f"import numpy, prospect_sampling as ps; X = numpy.load({matrix_path!r}); ps.{call}"


class InputFile(NamedTuple):
    """A file or directory that ``write(path, row_count)`` creates."""

    name: str
    write: Callable[[Path, int], None]
    row_count: int


def _write_csv(path, row_count):
    """Write spectra with an id column, and the response `y` in the second column."""
    is_soil = row_count <= workloads.NIRSOIL_ROW_COUNT
    X = workloads.load_soil_rows(row_count) if is_soil else workloads.make_library(row_count)
    columns = {"id": [f"s{row}" for row in range(row_count)], "y": workloads.make_response(X)}
    for wavelength, values in zip(workloads.make_wavelengths(X), X.T, strict=True):
        columns[f"{wavelength:g}"] = values.round(7)
    pyarrow.csv.write_csv(pyarrow.table(columns), path)


def _write_scans(directory, row_count):
    """Write one two-column text file for each spectrum."""
    directory.mkdir()
    X = workloads.make_library(row_count)
    line_template = "".join(
        f"{wavelength:g},%.6f\n" for wavelength in workloads.make_wavelengths(X)
    )
    for row, spectrum in enumerate(X.tolist()):
        (directory / f"s{row:05}.dpt").write_text(line_template % tuple(spectrum))


SOIL_CSV = InputFile("soil.csv", _write_csv, workloads.NIRSOIL_ROW_COUNT)
LIBRARY_CSV = InputFile("library.csv", _write_csv, 100_000)
SCANS = InputFile("scans", _write_scans, 10_000)


class BaselineCommand(NamedTuple):
    """Another program that does all or part of a command's work."""

    description: str
    argv: tuple[str, ...]


class Command(NamedTuple):
    """A run of the command line in the directory that holds `input_file`."""

    arguments: str
    input_file: InputFile | None = None
    baseline: BaselineCommand | None = None
    #: The target for our time over that of `baseline`.
    max_ratio: float | None = None

    @property
    def argv(self):
        return (sys.executable, "-m", "prospect_sampling", *shlex.split(self.arguments))


def _define_sampler_command(spec):
    options = []
    if spec.accepts_count:
        options.append("-k 50")
    if "pc" in spec.parameters:
        options.append("--pc 10")
    if spec.requires_y:
        options.append("--y y")
    if spec.name != "ken_stone":
        return Command(f"{spec.name.replace('_', '-')} soil.csv {' '.join(options)}", SOIL_CSV)
    script = "library(prospectr); kenStone(as.matrix(read.csv('soil.csv')[, -(1:2)]), 50, pc = 10)"
    baseline = BaselineCommand("R: `read.csv` and `kenStone`", ("Rscript", "-e", f"{script}$model"))
    return Command(f"ken-stone soil.csv {' '.join(options)}", SOIL_CSV, baseline, max_ratio=1)


_PREPROCESSING_OPTIONS = "--preprocess snv --preprocess savgol:1:2:11"
_READ_CSV_SCRIPT = "import pyarrow.csv; pyarrow.csv.read_csv('library.csv')"
_READ_SCANS_SCRIPT = (
    "import glob, numpy; [numpy.loadtxt(path, delimiter=',') for path in glob.glob('scans/*')]"
)

COMMANDS = [
    Command("--help"),
    *map(_define_sampler_command, SAMPLERS.values()),
    Command("size soil.csv --pc 10", SOIL_CSV),
    Command("outliers soil.csv --pc 10", SOIL_CSV),
    Command(
        f"facility-location soil.csv -k 60 {_PREPROCESSING_OPTIONS} --exclude-outliers "
        "--validation 20 -o picks.xlsx --report report.html",
        SOIL_CSV,
    ),
    Command(
        "ken-stone library.csv -k 50 --pc 10",
        LIBRARY_CSV,
        BaselineCommand("`pyarrow.csv.read_csv` alone", (sys.executable, "-c", _READ_CSV_SCRIPT)),
    ),
    Command(
        "ken-stone scans -k 50 --pc 10",
        SCANS,
        BaselineCommand("a loop of `numpy.loadtxt`", (sys.executable, "-c", _READ_SCANS_SCRIPT)),
        max_ratio=2,
    ),
]
#: Fills an empty kernel cache.
COMPILE_COMMAND = Command("compile")


def write_startup_matrix(directory):
    """Write the X.npy of the start-up scripts, and return its path."""
    path = Path(directory, "X.npy")
    np.save(path, workloads.load_soil())
    return path
