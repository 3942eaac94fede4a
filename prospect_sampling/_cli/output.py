"""Writing the outputs of a run: all of them whole or none, and never over an input."""

import io
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .._base.exceptions import InputError, Option
from .._base.optional_imports import import_optional_dependency
from .console import discard_stream
from .settings import Settings
from .table_formats import READABLE_TABLE_SUFFIXES, TABLE_SUFFIXES, Table, write_delimited

#: Writes one output to the temporary path that it is given, which has the output's name.
type FileWriter = Callable[[Path], object]

#: The valid suffixes of each output option.
_OUTPUT_SUFFIXES = {
    "output": TABLE_SUFFIXES,
    "model_output": READABLE_TABLE_SUFFIXES,
    "test_output": READABLE_TABLE_SUFFIXES,
    "plot": (".png", ".pdf", ".svg", ".jpg"),
    "report": (".html", ".htm"),
}


def _get_output_paths(settings: Settings) -> dict[str, Path]:
    paths = {name: getattr(settings, name) for name in _OUTPUT_SUFFIXES}
    return {name: path for name, path in paths.items() if path is not None}


def check_outputs(settings: Settings) -> None:
    """Reject, before any work, the outputs that cannot or must not be written."""
    input_paths = [*settings.files, *settings.library_paths]
    check_not_overwritten(settings, input_paths)
    names_by_path: dict[Path, str] = {}
    for name, path in _get_output_paths(settings).items():
        _check_writable(name, path)
        _check_outside_input_directories(name, path, input_paths)
        if (other_name := names_by_path.setdefault(path.resolve(), name)) != name:
            raise InputError(t"{Option(other_name)} and {Option(name)} both name {path}.")
        if path.suffix.lower() == ".xlsx":
            import_optional_dependency("xlsxwriter", "files")
    if settings.report is not None:
        import_optional_dependency("jinja2", "report")
        import_optional_dependency("matplotlib", "report")
    if settings.plot is not None:
        import_optional_dependency("matplotlib", "plot")
    if settings.output is None and sys.stdout is None:
        raise InputError(t"Standard output is closed. Name a file with {Option('output')}.")


def check_not_overwritten(settings: Settings, input_paths: Iterable[Path]) -> None:
    """Raise `InputError` if an output is one of `input_paths`, under any name."""
    existing_outputs = {
        name: path for name, path in _get_output_paths(settings).items() if path.exists()
    }
    for input_path in input_paths:
        for name, path in existing_outputs.items():
            if input_path.exists() and path.samefile(input_path):
                raise InputError(
                    t"{Option(name, path)} would overwrite an input. Choose another name."
                )


def _check_writable(name: str, path: Path) -> None:
    option = Option(name, path)
    suffixes = _OUTPUT_SUFFIXES[name]
    if path.suffix.lower() not in suffixes:
        raise InputError(t"{option} must end in one of {', '.join(filter(None, suffixes))}.")
    if path.exists() and not path.is_file():
        raise InputError(t"{option} is not a regular file.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(t"{option} is read-only.")
    if not path.resolve().parent.is_dir():
        raise InputError(t"{option} cannot be written. Create the directory {path.parent} first.")


def _check_outside_input_directories(name: str, path: Path, input_paths: Iterable[Path]) -> None:
    """Reject a file in an input directory, which would become part of the next run's input."""
    for input_path in input_paths:
        if input_path.is_dir() and path.resolve().parent.samefile(input_path):
            raise InputError(
                t"{Option(name, path)} is inside the input directory {input_path}, and would "
                t"change the input of the next run. Write it to another directory."
            )


def write_outputs(writers: Mapping[Path, FileWriter], printed_table: Table | None) -> None:
    """Write each file to a temporary path, print `printed_table`, and then rename the files.

    If any step fails, every output file keeps its previous contents.
    """
    with ExitStack() as cleanup:
        temporary_paths = {}
        for path, write_file in writers.items():
            with _name_failed_output(path):
                directory = tempfile.TemporaryDirectory(
                    dir=path.resolve().parent, prefix=".prospect-", ignore_cleanup_errors=True
                )
                temporary_paths[path] = Path(cleanup.enter_context(directory)) / path.name
                write_file(temporary_paths[path])
        if printed_table is not None:
            _print_table(printed_table)
        _replace_files(temporary_paths)


def _replace_files(temporary_paths: Mapping[Path, Path]) -> None:
    """Rename all temporary files, and undo the earlier renames if one fails."""
    with ExitStack() as rollback:
        for number, (path, temporary_path) in enumerate(temporary_paths.items(), 1):
            target = path.resolve()  # A symbolic link stays one.
            has_previous_version = target.exists()
            with _name_failed_output(path):
                if has_previous_version:
                    shutil.copymode(target, temporary_path)
                if has_previous_version and number < len(temporary_paths):
                    backup_path = temporary_path.with_name("previous.backup")
                    os.replace(target, backup_path)
                    rollback.callback(os.replace, backup_path, target)
                os.replace(temporary_path, target)
            if not has_previous_version:
                rollback.callback(target.unlink)
        rollback.pop_all()


def _print_table(table: Table) -> None:
    """Write CSV to standard output. A reader that stops early, such as ``head``, is no error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    with _name_failed_output("standard output"):
        try:
            write_delimited(table, sys.stdout, ",")
            sys.stdout.flush()
        except OSError as error:
            discard_stream(sys.stdout)
            if not isinstance(error, BrokenPipeError):
                raise


@contextmanager
def _name_failed_output(name: object) -> Iterator[None]:
    """Name the output in an `OSError`, in place of its temporary path."""
    try:
        yield
    except OSError as error:
        raise OSError(f"Cannot write {name}: {error.strerror or error}.") from None
