"""The package's exceptions and warning category.

A message is a string or a template string. In a template, an `Option`, `Row` or `Column` stays an
object, so that a caller can inspect it, and each interface can format it in its own syntax::

    raise InputError(t"{Row(3)} has a missing value; pass {Option('drop_incomplete', True)}.")

``str(error)`` gives "row 3 of X" and "drop_incomplete=True". The command line gives the sample's
id and "--drop-incomplete". No code parses a message.
"""

import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from string.templatelib import Template, convert
from typing import Any

# Spelled as in the frames of a traceback: `Path` would normalize a "/./" away.
_PACKAGE_PREFIX = os.path.dirname(os.path.dirname(__file__)) + os.sep


@dataclass(frozen=True)
class Option:
    """A keyword argument that a message names. A `value` of ``...`` leaves the value out."""

    name: str
    value: Any = ...

    def __str__(self) -> str:
        if self.value is ...:
            return f"{self.name}="
        if isinstance(self.value, str):
            return f'{self.name}="{self.value}"'
        return f"{self.name}={self.value}"


@dataclass(frozen=True)
class Row:
    """A row that a message names: a 0-based index into the argument `source`."""

    index: int
    source: str = "X"

    def __str__(self) -> str:
        return f"row {self.index} of {self.source}"


@dataclass(frozen=True)
class FileRow:
    """A row of a file that a message names, numbered from 1 as in a spreadsheet."""

    number: int

    def __str__(self) -> str:
        return f"row {self.number}"


@dataclass(frozen=True)
class Column:
    """A column that a message names: a 0-based index into a matrix, or a file's column name."""

    key: int | str

    def __str__(self) -> str:
        return f"column {self.key!r}" if isinstance(self.key, str) else f"column {self.key}"


type Reference = Option | Row | FileRow | Column
type Message = str | Template


def _iter_parts(message: object) -> Iterator[str | Reference]:
    """Flatten a message, and any templates or exceptions in it, into text and references."""
    if isinstance(message, StructuredMessage):
        yield from message.parts
    elif isinstance(message, Option | Row | FileRow | Column):
        yield message
    elif isinstance(message, Template):
        for item in message:
            if isinstance(item, str):
                yield item
            elif item.conversion or item.format_spec:
                yield format(convert(item.value, item.conversion), item.format_spec)
            else:
                yield from _iter_parts(item.value)
    else:
        yield str(message)


class StructuredMessage(Exception):
    """The base of exceptions and warnings whose message keeps its references as objects."""

    def __init__(self, message: Message) -> None:
        self.parts = tuple(_iter_parts(message))
        text = self.format_message(str)
        subject = next(filter(None, self.parts), None)
        if isinstance(subject, Option) and subject.value is ...:
            text = text.replace("=", "", 1)  # "k must be ...", where others read "pass k=".
        super().__init__(text)

    def format_message(self, format_reference: Callable[[Reference], str]) -> str:
        """Join the message, with each reference as `format_reference` writes it."""
        return "".join(
            part if isinstance(part, str) else format_reference(part) for part in self.parts
        )

    @property
    def options(self) -> list[Option]:
        """The keyword arguments that the message names or suggests, in order."""
        return [part for part in self.parts if isinstance(part, Option)]

    @property
    def row(self) -> Row | FileRow | None:
        """The first row that the message names."""
        return next((part for part in self.parts if isinstance(part, Row | FileRow)), None)

    @property
    def column(self) -> Column | None:
        """The first column that the message names."""
        return next((part for part in self.parts if isinstance(part, Column)), None)


class InputError(StructuredMessage, ValueError):
    """An argument has an invalid value. `row`, `column` and `options` locate the cause."""


class InputTypeError(StructuredMessage, TypeError):
    """An argument has an invalid type. `row`, `column` and `options` locate the cause."""


class FileFormatError(InputError):
    """A file is damaged, unsupported or ambiguous. `options` holds any suggested arguments."""


class SamplingWarning(StructuredMessage, UserWarning):
    """A selection was made, but it differs from the request or may be unreliable."""


def emit_warning(message: Message) -> None:
    """Issue a `SamplingWarning` that is attributed to the first frame outside the package."""
    warnings.warn(SamplingWarning(message), skip_file_prefixes=(_PACKAGE_PREFIX,))
