"""Conversion of other libraries' exceptions, and error context."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
lazy import logging

from .._base.exceptions import FileFormatError, Message, Option

_MAX_DETAIL_LENGTH = 120
_MAX_ALTERNATIVE_COUNT = 8


@contextmanager
def convert_library_errors(format_name: str) -> Iterator[None]:
    """Report any failure of a third-party parser as a `FileFormatError`, and mute its warnings.

    Parsers raise arbitrary exception types for damaged input, and Rust extensions raise a
    `BaseException` when they panic. Wrap only the library call, never this package's logic.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except KeyboardInterrupt, SystemExit, ImportError, FileFormatError:
        raise
    except BaseException as error:
        printable = "".join(char if char.isprintable() else " " for char in str(error))
        detail = " ".join(printable.split())[:_MAX_DETAIL_LENGTH] or type(error).__name__
        raise FileFormatError(
            f"The file is not a readable {format_name}, or is damaged ({detail})."
        ) from error


@contextmanager
def prefix_errors(prefix: Message) -> Iterator[None]:
    """Put `prefix` before the message of a `FileFormatError`."""
    try:
        yield
    except FileFormatError as error:
        raise FileFormatError(t"{prefix}: {error}") from error.__cause__


def join_alternatives(options: Sequence[Option]) -> Message:
    """Join the first few of `options` with "or"."""
    message = t"{options[0]}"
    for option in options[1:_MAX_ALTERNATIVE_COUNT]:
        message += t" or {option}"
    return message


@contextmanager
def capture_library_output() -> Iterator[io.StringIO]:
    """Capture what a library prints, and mute its log, which would mix with the caller's output."""
    disabled_level = logging.root.manager.disable
    logging.disable(max(disabled_level, logging.WARNING))
    try:
        with redirect_stdout(io.StringIO()) as output:
            yield output
    finally:
        logging.disable(disabled_level)
