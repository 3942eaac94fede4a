"""Standard error: status lines, and the library's messages in command-line syntax."""

import os
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any

import click

from .._base.exceptions import Column, Option, Reference, Row, StructuredMessage

#: Library keywords that another option sets.
_INDIRECT_OPTIONS = {
    "classes": "--per-class",
    "keep_aside": "--group, --y, --per-class or --replicates",
    "resample": "--preprocess resample:FIRST:LAST:STEP",
}


class Console:
    """Writes one line per message, and keeps the warnings for the report.

    Attributes
    ----------
    row_describers
        For each `Row.source`, a function that names the sample at an index.
    column_names
        The names of the columns of the matrix that the library receives.
    warnings
        The text of each distinct warning so far.
    """

    def __init__(self, options: Mapping[str, click.Parameter]) -> None:
        self._options = options
        self.row_describers: dict[str, Callable[[int], str]] = {}
        self.column_names: Sequence[str] = ()
        self.warnings: list[str] = []

    def print_line(self, line: str) -> None:
        """Write a line. If standard error is not writable, the run continues without it."""
        try:
            click.echo(" ".join(line.split()), err=True)
        except OSError:
            discard_stream(sys.stderr)

    def print_warning(self, message: object, *_: Any, **__: Any) -> None:
        """Write a warning once. This replaces `warnings.showwarning`."""
        text = self.format_message(message)
        if text not in self.warnings:
            self.warnings.append(text)
            self.print_line(f"Warning: {text}")

    def format_message(self, message: object) -> str:
        """Format an exception or a warning, with options, rows and columns as users know them."""
        if isinstance(message, StructuredMessage):
            return message.format_message(self._format_reference)
        return str(message)

    def _format_reference(self, reference: Reference) -> str:
        match reference:
            case Option():
                return self._format_option(reference)
            case Row(index, source) if source in self.row_describers:
                return self.row_describers[source](index)
            case Column(int(index)) if index < len(self.column_names):
                return str(Column(self.column_names[index]))
        return str(reference)

    def _format_option(self, option: Option) -> str:
        if option.name in _INDIRECT_OPTIONS:
            return _INDIRECT_OPTIONS[option.name]
        if option.name not in self._options:  # Such as a parameter of a preprocessing step.
            return option.name if option.value is ... else str(option)
        parameter = self._options[option.name]
        flag = parameter.opts[0]
        if option.value is ... or option.value is True:
            return flag
        if option.value is False and parameter.secondary_opts:
            return parameter.secondary_opts[0]
        if option.value is False or option.value is None:
            return f"no {flag}"
        return f"{flag} {shlex.quote(str(option.value))}"


def discard_stream(stream: IO[str]) -> None:
    """Redirect a failed standard stream to the null device, so that the flush at exit succeeds."""
    with open(os.devnull, "wb") as null_device:
        os.dup2(null_device.fileno(), stream.fileno())


def format_count(count: int, noun: str) -> str:
    """Format a count with its noun, such as "1 sample" or "1,200 samples"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
