"""Building the `RunSummary` of ``--report`` from a run's inputs and results."""

import os
import shlex
import subprocess
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import numpy as np

from .._base import tuning
from .._base.array_types import Int64Array
from .._base.exceptions import InputError
from .._base.version import __version__
from .._diagnostics.outliers import (
    GLOBAL_H_LIMIT,
    NEIGHBORHOOD_H_LIMIT,
    OutlierScores,
    compute_outlier_scores,
)
from .._io.tabular.column_names import format_column_names
from .._report.summary import (
    ClassCount,
    FlaggedSample,
    InputSummary,
    OutlierSummary,
    Plot,
    RunSummary,
    SampleEntry,
    SampleList,
)
from .._samplers.registry import PlotKind
from . import plots
from .console import Console, format_count
from .inputs import Inputs, describe_deviating_scan, describe_variables, get_ignored_columns
from .options import PROGRAM_NAME, to_command_name
from .outlier_flags import flag_outliers
from .sample_table import ExclusionReason, SampleTable
from .selection import SelectionOutcome, get_pca_arguments
from .settings import Settings
from .tables import VALIDATION_SET

_PLOT_TITLES: dict[PlotKind, str] = {
    "scores": "Map of the samples",
    "spectra": "Spectra",
    "leverage": "Leverage",
}
_PLOT_CAPTIONS: dict[PlotKind, str] = {
    "scores": "Each point is a sample, on the two directions in which the samples differ most. "
    'Similar samples lie close together. Where the legend says "one per cell" or "one per '
    'cluster", neighbors of one color are represented by the same selected sample.',
    "spectra": "The selected spectra among the others, after any preprocessing.",
    "leverage": "The loop with the largest leverage difference determines the number of samples.",
}
_OUTLIER_CAPTION = "Each point is a sample. The dotted lines are the usual limits."


def summarize_selection(
    outcome: SelectionOutcome, X: Any, settings: Settings, console: Console
) -> RunSummary:
    """Summarize the run of a sampler."""
    samples = outcome.inputs.samples
    result = outcome.result
    counts = {"Samples": len(samples), "Selected": len(result.model)}
    headline = f"This run selected {len(result.model):,} of {format_count(len(samples), 'sample')}"
    if outcome.has_selected_test_set:
        counts["Test"] = len(result.test)
    if len(outcome.validation_indices):
        counts["Validation"] = len(outcome.validation_indices)
        headline += f" for calibration, and drew {counts['Validation']:,} more for validation"
    counts["Excluded"] = len(outcome.excluded_indices)
    if outcome.inputs.library is not None:
        counts["Already analyzed"] = len(outcome.inputs.library)

    plot_kinds: list[PlotKind] = ["scores"]
    if samples.wavelengths is not None:
        plot_kinds.append("spectra")
    plot_kinds.append(outcome.spec.plot_kind)
    return _build_summary(
        outcome.inputs,
        settings,
        console,
        method=_describe_sampler(outcome),
        seed=outcome.seed,
        title="Sample selection",
        headline=f"{headline}.",
        counts=counts,
        sample_lists=_list_selection(outcome, settings),
        class_counts=_count_classes(outcome),
        coverage=outcome.coverage,
        plots=[_plot_selection(outcome, X, kind) for kind in dict.fromkeys(plot_kinds)],
        outliers=_screen_selection(outcome, X, settings, console),
    )


def summarize_outliers(
    scores: OutlierScores, inputs: Inputs, settings: Settings, console: Console
) -> RunSummary:
    """Summarize the run of the `outliers` subcommand."""
    samples = inputs.samples
    neighbors = samples if inputs.library is None else inputs.library
    baseline = "the samples" if inputs.library is None else "the library"
    flags = flag_outliers(scores)
    flagged_indices = np.flatnonzero(np.logical_or.reduce(flags))

    counts = {"Samples": len(samples), "Flagged": len(flagged_indices)}
    counts["Excluded"] = len(samples.excluded_indices)
    if inputs.library is not None:
        counts["In the library"] = len(inputs.library)
    conclusion = "No sample exceeds a limit."
    if len(flagged_indices):
        conclusion = (
            f"Samples above a limit: {flags.describe_counts()}. Check their scans. If the scans "
            "are sound, analyze these samples, because a calibration may predict them poorly."
        )
    outliers = _summarize_scores(
        scores,
        samples,
        flagged_indices,
        lambda index: f"nearest: {neighbors.get_id(int(scores.nearest_index[index]))}",
        baseline=baseline,
        neighborhood_h_limit=NEIGHBORHOOD_H_LIMIT,
        conclusion=conclusion,
    )
    return _build_summary(
        inputs,
        settings,
        console,
        method=f"outliers, with {format_count(scores.component_count, 'principal component')}",
        seed=None,
        title="Outlier check",
        headline=f"The check flagged {len(flagged_indices):,} of "
        f"{format_count(samples.included_count, 'sample')} as unlike "
        f"{'the others' if inputs.library is None else baseline}.",
        counts=counts,
        sample_lists=_list_exclusions(samples, samples.excluded_indices),
        outliers=outliers,
    )


def _build_summary(
    inputs: Inputs,
    settings: Settings,
    console: Console,
    *,
    method: str,
    seed: int | None,
    **sections: Any,
) -> RunSummary:
    """Add the fields that every subcommand's report has."""
    samples = inputs.samples
    input_summaries = [_summarize_input("Samples", samples)]
    if inputs.library is not None:
        input_summaries.append(_summarize_input("Analyzed samples", inputs.library))
    for id_file in inputs.id_files.values():
        name = str(id_file.path)
        input_summaries.append(InputSummary("List of ids", name, {name: id_file.sha256}))
    return RunSummary(
        warnings=list(console.warnings),
        deviating_scans=[describe_deviating_scan(samples, scan) for scan in inputs.deviating_scans],
        inputs=input_summaries,
        processing=_describe_preparation(samples, settings) | {"Method": method},
        command=format_command(settings, seed),
        seed=seed,
        version=__version__,
        created=datetime.now().astimezone(),
        **sections,
    )


def format_command(settings: Settings, seed: int | None) -> str:
    """Return the command as it was typed, with the seed if one was drawn."""
    arguments = [PROGRAM_NAME, *settings.command_arguments]
    if seed is not None and settings.seed is None:
        end_of_options = arguments.index("--") if "--" in arguments else len(arguments)
        arguments[end_of_options:end_of_options] = ["--seed", str(seed)]
    return subprocess.list2cmdline(arguments) if os.name == "nt" else shlex.join(arguments)


def _summarize_input(role: str, table: SampleTable) -> InputSummary:
    spectra = table.spectra
    variables = describe_variables(SampleTable.from_spectra(table.name, spectra))
    # The last note abbreviates `ignored_files`, which the report lists in full.
    notes = spectra.notes[:-1] if spectra.ignored_files else spectra.notes
    return InputSummary(
        role,
        table.name,
        {str(path): digest for path, digest in spectra.hash_files().items()},
        [f"{format_count(len(spectra.X), 'row')} with {variables}.", *notes],
        [path.name for path in spectra.ignored_files],
    )


def _describe_preparation(samples: SampleTable, settings: Settings) -> dict[str, str]:
    facts = {"Ignored columns": format_column_names(get_ignored_columns(samples, settings))}
    facts["Wavelength ranges"] = ", ".join(f"{each.low} to {each.high}" for each in settings.ranges)
    if settings.replicates is not None:
        label = repr(settings.replicates)
        if settings.replicate_separator is not None:
            label += f", up to its last {settings.replicate_separator!r},"
        facts["Replicates"] = f"Scans with the same {label} were averaged."
    facts["Preprocessing"] = ", then ".join(map(str, settings.steps)) or "None"
    facts["Variables used"] = describe_variables(samples)
    if settings.group is not None:
        facts["Groups"] = f"Samples with the same {settings.group!r} were kept together."
    if settings.per_class is not None:
        facts["Classes"] = f"Samples were selected within each {settings.per_class!r}."
    return {label: text for label, text in facts.items() if text}


def _plot_selection(outcome: SelectionOutcome, X: Any, kind: PlotKind) -> Plot:
    figure = plots.draw_selection(outcome, X, kind, _PLOT_TITLES[kind])
    return Plot(plots.encode_png(figure), _PLOT_CAPTIONS[kind])


def _describe_sampler(outcome: SelectionOutcome) -> str:
    arguments = [
        f"{name}={value}"
        for name, value in outcome.result.parameters.items()
        if name not in ("function", "version") and value is not None
    ]
    name = to_command_name(outcome.spec.name)
    return f"{name}: {outcome.spec.summary} Parameters: {', '.join(arguments)}."


def _list_samples(
    title: str,
    description: str,
    samples: SampleTable,
    indices: Int64Array,
    get_label: Callable[[int], str],
    *,
    is_ordered: bool = False,
) -> list[SampleList]:
    """Return a list that holds the `SampleList` of `indices`, or nothing if there are none."""
    id_counts = Counter(samples.ids or ())
    entries = []
    for index in indices[: tuning.MAX_REPORT_LIST_LENGTH].tolist():
        sample_id = samples.get_id(index)
        labels = [get_label(index)]
        if id_counts[sample_id] > 1 or not sample_id.strip():
            labels.append(f"row {index + 1}")
        entries.append(SampleEntry(sample_id, ", ".join(filter(None, labels))))
    return [SampleList(title, description, len(indices), entries, is_ordered)] if entries else []


def _list_selection(outcome: SelectionOutcome, settings: Settings) -> list[SampleList]:
    samples = outcome.inputs.samples
    result = outcome.result
    label_column = settings.per_class or settings.group
    labels = samples.get_labels(label_column) if label_column else None

    def get_label(index: int) -> str:
        return labels[index] if labels else ""

    description = "Analyze these samples to build the calibration. They are in order of selection."
    sample_lists = _list_samples(
        "Selected", description, samples, result.model, get_label, is_ordered=True
    )
    if outcome.has_selected_test_set:
        description = "Analyze these samples to test the calibration."
        sample_lists += _list_samples(
            "Test", description, samples, result.test, get_label, is_ordered=True
        )
    description = "Drawn at random. Analyze them too, and use them only to measure the error."
    sample_lists += _list_samples(
        "Validation", description, samples, outcome.validation_indices, get_label
    )
    return sample_lists + _list_exclusions(samples, outcome.excluded_indices)


def _list_exclusions(samples: SampleTable, indices: Int64Array) -> list[SampleList]:
    def get_reason(index: int) -> str:
        reasons = (reason for reason, rows in samples.exclusions.items() if index in rows)
        return next(reasons, ExclusionReason.OUTLIER)  # The sampler's own `rm_outlier`.

    description = "These samples were not considered."
    return _list_samples("Excluded", description, samples, indices, get_reason)


def _count_classes(outcome: SelectionOutcome) -> list[ClassCount]:
    if outcome.classes is None:
        return []
    classes = np.array(outcome.classes, object)
    selected_counts = Counter(classes[outcome.result.model])
    sample_counts = Counter(np.delete(classes, outcome.result.excluded))
    return [
        ClassCount(label, count, selected_counts[label]) for label, count in sample_counts.items()
    ]


def _screen_selection(
    outcome: SelectionOutcome, X: Any, settings: Settings, console: Console
) -> OutlierSummary | None:
    """Score the samples as ``--exclude-outliers`` does, whether or not it was given."""
    if settings.is_distance_matrix:
        return None
    samples = outcome.inputs.samples
    is_unscored = ~samples.is_included
    is_unscored[samples.exclusions.get(ExclusionReason.OUTLIER, [])] = False
    try:
        scores = compute_outlier_scores(
            X, exclude=is_unscored, **get_pca_arguments(settings), **settings.execution_arguments
        )
    except InputError as error:  # The selection is valid even if its data admit no PCA.
        console.print_warning(InputError(t"The report has no outlier scores: {error}"))
        return None

    set_names, _, _ = outcome.result._get_row_assignments()
    set_names[outcome.result.model] = "selected"
    set_names[outcome.validation_indices] = VALIDATION_SET
    if not outcome.has_selected_test_set:
        set_names[outcome.result.test] = ""
    flags = flag_outliers(scores)
    flagged_indices = np.flatnonzero(flags.global_outlier | flags.residual_outlier)
    return _summarize_scores(
        scores,
        samples,
        flagged_indices,
        lambda index: set_names[index] or "not selected",
        baseline="the samples",
        neighborhood_h_limit=None,
        conclusion=_describe_screening(set_names[flagged_indices].tolist()),
    )


def _describe_screening(flagged_set_names: Sequence[str]) -> str:
    if not flagged_set_names:
        return "No sample has an unusual global H or residual."
    return (
        f"The global H or the residual is unusual for "
        f"{format_count(len(flagged_set_names), 'sample')}, of which the selection excluded "
        f"{flagged_set_names.count('excluded'):,}. Check these scans for faults."
    )


def _summarize_scores(
    scores: OutlierScores,
    samples: SampleTable,
    flagged_indices: Int64Array,
    get_remark: Callable[[int], str],
    **fields: Any,
) -> OutlierSummary:
    severity = np.maximum(scores.global_h / GLOBAL_H_LIMIT, scores.residual / scores.residual_limit)
    descending_indices = flagged_indices[np.argsort(-severity[flagged_indices], stable=True)]
    flagged_samples = [
        FlaggedSample(
            samples.get_id(index),
            float(scores.global_h[index]),
            float(scores.neighborhood_h[index]),
            float(scores.residual[index]),
            get_remark(index),
        )
        for index in descending_indices[: tuning.MAX_REPORT_LIST_LENGTH].tolist()
    ]
    return OutlierSummary(
        component_count=scores.component_count,
        global_h_limit=GLOBAL_H_LIMIT,
        residual_limit=scores.residual_limit,
        flagged_count=len(flagged_indices),
        flagged_samples=flagged_samples,
        plot=Plot(plots.encode_png(plots.draw_outlier_scores(scores, samples)), _OUTLIER_CAPTION),
        **fields,
    )
