"""The options of all subcommands.

An option that corresponds to a keyword of the library has that keyword's name. No option has a
default: an absent option is not passed on, so the library's default applies.
"""

from pathlib import Path
from typing import Any

import click

from .._distances.registry import METRIC_NAMES
from .._samplers.registry import SamplerSpec, get_count_sampler_names
from .option_types import (
    STEP_FORMS,
    parse_component_count,
    parse_number,
    parse_range,
    parse_sizes,
    parse_step,
)

PROGRAM_NAME = "prospect-sampling"

_INPUT_PATH = click.Path(exists=True, path_type=Path)
_OUTPUT_PATH = click.Path(dir_okay=False, path_type=Path)


def to_command_name(function_name: str) -> str:
    """Return the subcommand that runs a library function."""
    return function_name.replace("_", "-")


def _make_option(*names: str, help: str, **settings: Any) -> click.Option:
    if not settings.get("multiple") and not settings.get("required"):
        settings["default"] = None  # A flag would otherwise default to False.
    return click.Option(names, help=help, **settings)


def _make_flag(*names: str, help: str) -> click.Option:
    return _make_option(*names, help=help, is_flag=True)


def _make_number_option(*names: str, help: str, **settings: Any) -> click.Option:
    return _make_option(*names, help=help, type=parse_number, metavar="NUMBER", **settings)


def _make_output_option(*names: str, help: str) -> click.Option:
    return _make_option(*names, help=help, type=_OUTPUT_PATH)


def _make_metric_option(names: tuple[str, ...], default: str | None) -> click.Option:
    return _make_option(
        "--metric", type=click.Choice(names), help=f"The distance. Default: {default}."
    )


def _make_pc_option(default: object) -> click.Option:
    return _make_option(
        "--pc",
        type=parse_component_count,
        metavar="NUMBER",
        help="The number of principal components, the fraction of the variance that they "
        f"explain, or auto (up to 10). Default: {default}.",
    )


def _make_response_option(*, required: bool) -> click.Option:
    return _make_option(
        "--y",
        metavar="COLUMN",
        multiple=True,
        required=required,
        help="The response; may be repeated.",
    )


FILES = click.Argument(["files"], type=_INPUT_PATH, nargs=-1, required=True, metavar="FILE...")

#: The options that are passed to `read_spectra` as they are.
READER_OPTIONS = [
    _make_option("--id", metavar="COLUMN", help="The column of sample ids. Default: detected."),
    _make_option(
        "--columns",
        metavar="NAMES",
        multiple=True,
        help="The variables: A,B,C or FIRST:LAST. Default: the wavelengths.",
    ),
    _make_option("--drop", metavar="NAMES", multiple=True, help="Columns that are not variables."),
    _make_option("--skip-rows", type=click.IntRange(0), help="Rows to ignore at the top of FILE."),
    _make_option("--header/--no-header", help="Whether FILE has a header. Default: detected."),
    _make_flag("--transpose", help="FILE has one sample per column."),
    _make_option("--sheet", help="A workbook's sheet, by name or number. Default: the first."),
    _make_option("--variable", metavar="NAME", help="The matrix in a MATLAB, .npz or RData file."),
    _make_option("--decimal", type=click.Choice([".", ","]), help="The decimal separator."),
]

_PREPARATION_OPTIONS = [
    _make_option(
        "--range",
        "ranges",
        type=parse_range,
        metavar="FIRST:LAST",
        multiple=True,
        help="Keep these wavelengths; may be repeated.",
    ),
    _make_option(
        "--preprocess",
        "steps",
        type=parse_step,
        metavar="STEP",
        multiple=True,
        help=f"Apply a step; may be repeated, in order: {', '.join(STEP_FORMS)}. M is the "
        "derivative order, P the polynomial degree, W the window or gap, and S the segment size.",
    ),
    _make_option("--replicates", metavar="COLUMN", help="Average the scans with the same label."),
    _make_option(
        "--replicate-separator",
        metavar="TEXT",
        help="Cut each label of --replicates at the last TEXT. For files named S1_1.csv and "
        "S1_2.csv, pass --replicates id --replicate-separator _.",
    ),
    _make_option(
        "--exclude",
        metavar="IDS",
        multiple=True,
        help="Samples to exclude: A,B,C, or @FILE with one id per line.",
    ),
    _make_flag("--drop-incomplete", help="Exclude the samples that have missing values."),
]

_EXCLUDE_OUTLIERS = _make_flag(
    "--exclude-outliers", help="Exclude the samples whose global H is above 3."
)
_SEED = _make_option("--seed", type=int, help="The seed of all random draws.")
_VALIDATION = _make_number_option(
    "--validation", help="Before selecting, draw this many validation samples at random."
)
_CLASS_OPTIONS = [
    _make_option("--per-class", metavar="COLUMN", help="Select within each class of this column."),
    _make_option(
        "--allocation",
        type=click.Choice(["proportional", "equal"]),
        help="How --per-class divides -k among the classes. Default: proportional.",
    ),
    _make_option(
        "--min-per-class",
        type=click.IntRange(0),
        help="The number of samples that every class gets first. Default: 1.",
    ),
]

_OUTPUT = _make_output_option(
    "-o", "--output", help="The result: .csv, .tsv, .xlsx or .json. Default: standard output."
)
_PLOT = _make_output_option("--plot", help="A plot: .png, .jpg, .pdf or .svg.")
_REPORT = _make_output_option("--report", help="A self-contained .html record of the run.")
_KEEP_COLUMNS = _make_flag("--keep-columns", help="Add the input's other columns to the result.")
_SUBSET_OUTPUTS = [
    _make_output_option(
        "--model-output",
        help="The selected samples with every input column, unprocessed: .csv, .tsv or .xlsx.",
    ),
    _make_output_option(
        "--test-output", help="The same for the validation samples, or else the test samples."
    ),
]

_EXECUTION_OPTIONS = [
    _make_option(
        "--workers", type=click.IntRange(1), help="Threads to use. Default: one per core."
    ),
    _make_option("--progress/--no-progress", help="Show a progress bar. Default: on long runs."),
    _make_option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
]

#: The options of those sampler parameters that are the same for every sampler, by keyword.
_PARAMETER_OPTIONS = {
    option.name: option
    for option in [
        _make_option(
            "--center/--no-center", help="Center the variables for the PCA. Default: yes."
        ),
        _make_flag("--scale", help="Scale the variables to unit variance."),
        _make_option(
            "--group", metavar="COLUMN", help="Keep samples with the same label together."
        ),
        _make_response_option(required=True),
        _make_option(
            "--init",
            metavar="IDS",
            multiple=True,
            help="Samples to start from: A,B,C, or @FILE with one id per line.",
        ),
        _make_option(
            "--existing",
            type=_INPUT_PATH,
            multiple=True,
            help="Spectra of samples that are already analyzed; may be repeated.",
        ),
        _make_flag("--r-compat", help="Reproduce prospectr's result, including its known bug."),
        _make_number_option("--test-size", help="The size of the test set. Default: -k."),
        _make_option("--iter-max", type=int, help="The limit on k-means iterations. Default: 10."),
        _make_option(
            "--method",
            type=click.IntRange(0, 2),
            help="Select each cluster's central (0, default), outermost (1) or random (2) member.",
        ),
        _make_option("--min-sel", type=int, help="Stop at a loop that keeps this few. Default: 5."),
        _make_number_option("--d-min", help="The size of a neighborhood. Default: 0.6."),
        _make_flag("--rm-outlier", help="Like --exclude-outliers, without refitting the PCA."),
        _make_option(
            "--type",
            type=click.Choice(["A", "R", "CR"]),
            help="Absorbance (default), reflectance, or continuum-removed reflectance.",
        ),
        _make_number_option("--min-distance", help="Stop before a sample nearer than this."),
        _make_flag("--relative", help="--min-distance is a fraction of the first distance."),
    ]
}
_SCALING_OPTIONS = [_PARAMETER_OPTIONS["center"], _PARAMETER_OPTIONS["scale"]]


def uses_auto_pc_for_spectra(spec: SamplerSpec) -> bool:
    """Return whether the sampler's defaults whiten all variables, which fails on spectra."""
    return spec.default_metric == "mahal" and spec.default_pc is None


def _make_k_option(spec: SamplerSpec) -> click.Option:
    if not spec.accepts_count:
        description = "The step of the distance threshold. Default: 0.2."
    elif spec.requires_k:
        description = "The number of samples to select, or a fraction."
    else:
        description = "The number of samples to select, or a fraction. Default: half."
    return _make_number_option("-k", "--k", help=description, required=spec.requires_k)


def make_sampler_options(spec: SamplerSpec) -> list[click.Option]:
    """Return the options of a sampler's subcommand.

    A parameter without an entry in `_PARAMETER_OPTIONS` keeps its default.
    """
    default_pc = str(spec.default_pc or "no PCA")
    if uses_auto_pc_for_spectra(spec):
        default_pc = "auto for spectra without --metric, else no PCA"
    available_options = _PARAMETER_OPTIONS | {
        "k": _make_k_option(spec),
        "metric": _make_metric_option(spec.metric_names or METRIC_NAMES, spec.default_metric),
        "pc": _make_pc_option(default_pc),
    }
    return [
        *(available_options[name] for name in spec.parameters if name in available_options),
        *(_CLASS_OPTIONS if spec.accepts_count else []),
        _VALIDATION,
        _SEED,
        *_PREPARATION_OPTIONS,
        _EXCLUDE_OUTLIERS,
        _OUTPUT,
        _KEEP_COLUMNS,
        *_SUBSET_OUTPUTS,
        _PLOT,
        _REPORT,
        *READER_OPTIONS,
        *_EXECUTION_OPTIONS,
    ]


OUTLIER_OPTIONS = [
    _make_option(
        "--reference",
        type=_INPUT_PATH,
        multiple=True,
        help="The analyzed library; may be repeated. Default: compare the samples with each other.",
    ),
    _make_pc_option(0.95),
    *_SCALING_OPTIONS,
    *_PREPARATION_OPTIONS,
    _OUTPUT,
    _KEEP_COLUMNS,
    _PLOT,
    _REPORT,
    *READER_OPTIONS,
    *_EXECUTION_OPTIONS,
]

SIZE_OPTIONS = [
    _make_option(
        "--sizes",
        type=parse_sizes,
        metavar="LIST",
        help="The sizes to try: 10,20,50 or FIRST:LAST:STEP. Default: up to 400.",
    ),
    _make_option(
        "--method",
        type=click.Choice([to_command_name(name) for name in get_count_sampler_names()]),
        help="The sampler. Default: ken-stone.",
    ),
    _make_metric_option(METRIC_NAMES, "mahal with --pc, else euclid"),
    _make_pc_option("no PCA"),
    *_SCALING_OPTIONS,
    _make_response_option(required=False),
    _PARAMETER_OPTIONS["group"],
    _PARAMETER_OPTIONS["existing"],
    _SEED,
    *_PREPARATION_OPTIONS,
    _EXCLUDE_OUTLIERS,
    _OUTPUT,
    _PLOT,
    *READER_OPTIONS,
    *_EXECUTION_OPTIONS,
]

DEMO_OPTIONS = [_OUTPUT, _PLOT, _REPORT]
