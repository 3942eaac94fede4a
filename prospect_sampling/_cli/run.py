"""The steps of each subcommand: read, compute, print a summary, and write."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from .._base import tuning
from .._diagnostics.coverage import Coverage
from .._diagnostics.outliers import GLOBAL_H_LIMIT, compute_outlier_scores
from .._io.spectra import Spectra
from .._samplers.registry import SAMPLERS, SamplerSpec
from . import tables
from .cluster import open_matrix
from .console import Console, format_count
from .inputs import Inputs, prepare_inputs, read_inputs
from .outlier_flags import flag_outliers
from .output import FileWriter, check_not_overwritten, check_outputs, write_outputs
from .sample_table import ExclusionReason, SampleTable
from .selection import (
    SelectionOutcome,
    build_data_arguments,
    check_several_samples,
    exclude_outliers,
    select_samples,
)
from .settings import Settings
from .table_formats import Table, write_table
lazy from .._diagnostics.size_curve import size_curve
lazy from .._report.page import write_report
lazy from .._report.summary import RunSummary
lazy from ..datasets import make_spectra
lazy from . import plots, summaries

_DEMO_ARGUMENTS = {"k": 10, "pc": 5}


def run_sampler(spec: SamplerSpec, settings: Settings, console: Console) -> None:
    """Run a sampler's subcommand."""
    inputs = _load_inputs(settings, console, requires_several=True)
    _select_and_write(spec, inputs, settings, console)


def run_demo(settings: Settings, console: Console) -> None:
    """Run `ken-stone` on the built-in spectra."""
    check_outputs(settings)
    dataset = make_spectra()
    spectra = Spectra(
        X=dataset.X,
        ids=[f"soil-{number:03}" for number in range(1, len(dataset.X) + 1)],
        wavelengths=dataset.wavelengths,
        columns=[f"{wavelength:.0f}" for wavelength in dataset.wavelengths],
        other={},
        incomplete=np.empty(0, np.int64),
        decimal=".",
        notes=[],
    )
    settings = replace(settings, function_arguments=_DEMO_ARGUMENTS)
    samples = SampleTable.from_spectra("the built-in synthetic soil spectra", spectra)
    inputs = prepare_inputs(Inputs(samples), settings, console)
    _select_and_write(
        SAMPLERS["ken_stone"], inputs, settings, console, selected_only=settings.output is None
    )


def run_outliers(settings: Settings, console: Console) -> None:
    """Run the `outliers` subcommand."""
    inputs = _load_inputs(settings, console, requires_several=not settings.reference)
    samples = inputs.samples
    with open_matrix(samples, settings) as X:
        scores = compute_outlier_scores(
            X,
            reference=None if inputs.library is None else inputs.library.X,
            exclude=~samples.is_included,
            **settings.function_arguments,
            **settings.execution_arguments,
        )
    console.print_line(f"Kept {format_count(scores.component_count, 'principal component')}.")
    console.print_line(
        f"Scored {format_count(samples.included_count, 'sample')}. "
        f"Above a limit: {flag_outliers(scores).describe_counts()}."
    )
    _write_results(
        settings,
        tables.build_outlier_table(scores, samples, inputs.library, settings),
        draw_figure=lambda: plots.draw_outlier_scores(scores, samples),
        build_summary=lambda: summaries.summarize_outliers(scores, inputs, settings, console),
    )


def run_size_curve(settings: Settings, console: Console) -> None:
    """Run the `size` subcommand."""
    arguments = settings.function_arguments | settings.execution_arguments
    spec = SAMPLERS[arguments.pop("method", "ken-stone").replace("-", "_")]
    _check_size_options(spec, settings)
    if settings.seed is not None:
        arguments["seed"] = settings.seed

    inputs = _load_inputs(settings, console, requires_several=True)
    with open_matrix(inputs.samples, settings) as X:
        inputs = exclude_outliers(inputs, X, settings)
        _print_outlier_count(inputs.samples, settings, console)
        arguments.setdefault("sizes", _choose_default_sizes(inputs.samples.included_count))
        arguments |= build_data_arguments(spec, inputs, settings)
        curve = size_curve(X, method=spec.name, exclude=~inputs.samples.is_included, **arguments)
    console.print_line(f"Suggested size: {curve.suggested}.")
    _write_results(
        settings, tables.build_curve_table(curve), draw_figure=lambda: plots.draw_size_curve(curve)
    )


def _check_size_options(spec: SamplerSpec, settings: Settings) -> None:
    method = f"--method {spec.name.replace('_', '-')}"
    if spec.requires_y and not settings.y:
        raise click.UsageError(f"{method} requires --y.")
    for name in ("y", "group"):
        if getattr(settings, name) and name not in spec.parameters:
            raise click.UsageError(f"{method} does not take --{name}.")


def _choose_default_sizes(sample_count: int) -> range:
    smallest = max(spec.min_count or 1 for spec in SAMPLERS.values())
    largest = max(smallest, min(tuning.MAX_DEFAULT_CURVE_SIZE, sample_count // 2))
    step = max(1, largest // tuning.DEFAULT_CURVE_SIZE_COUNT)
    return range(max(smallest, step), largest + 1, step)


def _load_inputs(settings: Settings, console: Console, *, requires_several: bool) -> Inputs:
    check_outputs(settings)
    inputs = read_inputs(settings)
    check_not_overwritten(settings, inputs.paths)
    if requires_several:
        check_several_samples(inputs.samples)
    return prepare_inputs(inputs, settings, console)


def _select_and_write(
    spec: SamplerSpec,
    inputs: Inputs,
    settings: Settings,
    console: Console,
    *,
    selected_only: bool = False,
) -> None:
    with open_matrix(inputs.samples, settings) as X:
        outcome = select_samples(spec, inputs, X, settings)
        _print_selection(outcome, settings, console)
        _write_results(
            settings,
            tables.build_selection_table(outcome, settings, selected_only=selected_only),
            draw_figure=lambda: plots.draw_selection(outcome, X, spec.plot_kind),
            build_summary=lambda: summaries.summarize_selection(outcome, X, settings, console),
            other_tables=_build_subset_tables(outcome, settings),
        )


def _build_subset_tables(outcome: SelectionOutcome, settings: Settings) -> dict[Path, Table]:
    test_indices = outcome.result.test
    if len(outcome.validation_indices):
        test_indices = outcome.validation_indices
    subsets = [(settings.model_output, outcome.result.model), (settings.test_output, test_indices)]
    return {
        path: tables.build_subset_table(outcome.inputs.samples, indices, settings)
        for path, indices in subsets
        if path is not None
    }


def _write_results(
    settings: Settings,
    result_table: Table,
    *,
    draw_figure: Callable[[], Any],
    build_summary: Callable[[], RunSummary] | None = None,
    other_tables: dict[Path, Table] | None = None,
) -> None:
    """Write the outputs that `settings` names. A figure or a summary is built only if needed."""
    tables_by_path = dict(other_tables or {})
    if settings.output is not None:
        tables_by_path[settings.output] = result_table
    writers: dict[Path, FileWriter] = {
        path: functools.partial(write_table, table) for path, table in tables_by_path.items()
    }
    if settings.plot is not None:
        writers[settings.plot] = functools.partial(plots.save_figure, draw_figure())
    if settings.report is not None and build_summary is not None:
        writers[settings.report] = functools.partial(write_report, build_summary())
    write_outputs(writers, result_table if settings.output is None else None)


def _print_outlier_count(samples: SampleTable, settings: Settings, console: Console) -> None:
    if settings.exclude_outliers:
        count = format_count(len(samples.exclusions.get(ExclusionReason.OUTLIER, ())), "outlier")
        console.print_line(f"Excluded {count} with a global H above {GLOBAL_H_LIMIT:g}.")


def _print_selection(outcome: SelectionOutcome, settings: Settings, console: Console) -> None:
    result = outcome.result
    _print_outlier_count(outcome.inputs.samples, settings, console)
    if outcome.seed is not None:
        console.print_line(f"The random seed is {outcome.seed}.")
    if result.pc is not None:
        console.print_line(f"Kept {format_count(result.pc.shape[1], 'principal component')}.")
    other_counts = f"{len(result.test):,} are test"
    if len(outcome.validation_indices):
        other_counts += f", {len(outcome.validation_indices):,} validation"
    console.print_line(
        f"Selected {len(result.model):,} (model); {other_counts} and "
        f"{len(outcome.excluded_indices):,} excluded."
    )
    if outcome.coverage is not None:
        console.print_line(_describe_coverage(outcome.coverage))


def _describe_coverage(coverage: Coverage) -> str:
    statistics = [
        f"radius {coverage.radius:.3g} (at random {coverage.random_radius:.3g})",
        f"mean distance {coverage.mean_distance:.3g} ({coverage.random_mean_distance:.3g})",
    ]
    if not math.isnan(coverage.msd):
        statistics.append(f"msd {coverage.msd:.3g} ({coverage.random_msd:.3g})")
    return f"Coverage, smaller is better: {', '.join(statistics)}."
