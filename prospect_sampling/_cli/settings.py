"""The parsed options of one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import click

from .option_types import PreprocessingStep, WavelengthRange
from .options import READER_OPTIONS

_READER_KEYWORDS = frozenset(option.name for option in READER_OPTIONS)
_ALLOCATION_KEYWORDS = ("allocation", "min_per_class")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """One field per option that the command line interprets itself; the rest are passed on."""

    #: The subcommand and its arguments, as typed.
    command_arguments: Sequence[str]
    #: The keyword arguments for `read_spectra`.
    reader_arguments: dict[str, Any] = field(default_factory=dict)
    #: The keyword arguments for the subcommand's library function.
    function_arguments: dict[str, Any] = field(default_factory=dict)

    files: Sequence[Path] = ()
    existing: Sequence[Path] = ()
    reference: Sequence[Path] = ()

    ranges: Sequence[WavelengthRange] = ()
    steps: Sequence[PreprocessingStep] = ()
    replicates: str | None = None
    replicate_separator: str | None = None
    exclude: Sequence[str] = ()
    drop_incomplete: bool = False
    exclude_outliers: bool = False

    init: Sequence[str] = ()
    group: str | None = None
    y: Sequence[str] = ()
    per_class: str | None = None
    validation: float | None = None
    seed: int | None = None

    output: Path | None = None
    keep_columns: bool = False
    model_output: Path | None = None
    test_output: Path | None = None
    plot: Path | None = None
    report: Path | None = None

    workers: int | None = None
    progress: bool | None = None
    scheduler: str | None = None

    @classmethod
    def from_parameters(
        cls, command_arguments: Sequence[str], parameters: Mapping[str, Any]
    ) -> Self:
        """Sort click's parameters into fields and keyword arguments, and drop the absent ones."""
        field_names = {settings_field.name for settings_field in fields(cls)}
        field_values: dict[str, Any] = {"reader_arguments": {}, "function_arguments": {}}
        for name, value in parameters.items():
            if value is None or value == ():
                continue
            if name in field_names:
                field_values[name] = value
            elif name in _READER_KEYWORDS:
                field_values["reader_arguments"][name] = value
            else:
                field_values["function_arguments"][name] = value
        return cls(command_arguments=command_arguments, **field_values)

    def __post_init__(self) -> None:
        """Reject combinations of options that cannot be valid for any input."""
        arguments = self.function_arguments
        if self.per_class is None and any(name in arguments for name in _ALLOCATION_KEYWORDS):
            raise click.UsageError("--allocation and --min-per-class require --per-class.")
        if self.per_class is not None and "k" not in arguments:
            raise click.UsageError("--per-class requires -k.")
        if self.per_class is not None and ("method" in arguments or "test_size" in arguments):
            raise click.UsageError(
                "--per-class cannot be combined with --method or --test-size. Omit that option; "
                "--validation N draws a test set of any size."
            )
        if self.replicate_separator is not None and self.replicates is None:
            raise click.UsageError(
                "--replicate-separator requires --replicates. For file names, pass --replicates id."
            )
        if self.replicate_separator == "":
            raise click.UsageError("--replicate-separator must not be empty.")
        if self.is_distance_matrix and (
            self.ranges or self.steps or self.replicates or self.exclude_outliers
        ):
            raise click.UsageError(
                "--range, --preprocess, --replicates and --exclude-outliers require spectra, but "
                "with --metric precomputed FILE holds distances."
            )

    @property
    def is_distance_matrix(self) -> bool:
        """Whether the input holds distances and not spectra."""
        return self.function_arguments.get("metric") == "precomputed"

    @property
    def library_paths(self) -> Sequence[Path]:
        """The files of analyzed samples. A subcommand has `existing` or `reference`, not both."""
        return self.existing or self.reference

    @property
    def label_columns(self) -> list[str]:
        """The columns in which every included sample must have a value."""
        return [name for name in (*self.y, self.group, self.per_class) if name is not None]

    @property
    def execution_arguments(self) -> dict[str, Any]:
        """The keyword arguments for every library function that scans the data."""
        return {"workers": self.workers, "progress": self.progress}
