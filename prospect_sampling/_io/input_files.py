"""From the caller's paths to regular files: directories are listed, and pipes are copied."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
lazy import tempfile

from .._base.exceptions import FileFormatError, InputError, InputTypeError
from .formats import is_data_file
from .limits import CHUNK_BYTES, check_loaded_size
from .tabular.column_names import format_column_names

type PathLike = str | os.PathLike[str]

#: Hidden files, the lock files of office programs, and documentation.
_NON_DATA_NAME = re.compile(
    r"(\.|~\$).*|(read[ _-]?me|licen[cs]e|copying|changelog|notes?)(\..*)?|readme[ _-].*",
    re.IGNORECASE | re.DOTALL,
)


class InputFiles(NamedTuple):
    """The files that the caller's paths stand for."""

    paths: list[Path]
    ignored_paths: list[Path]
    has_directory: bool


def list_input_files(path: PathLike | Iterable[PathLike]) -> InputFiles:
    """Expand each directory to its data files, in the order of their names."""
    paths: list[Path] = []
    ignored_paths: list[Path] = []
    has_directory = False
    for argument in _check_paths(path):
        if not argument.is_dir():
            paths.append(argument)
            continue
        has_directory = True
        data_paths, other_paths = _list_directory(argument)
        paths += data_paths
        ignored_paths += other_paths
    return InputFiles(paths, ignored_paths, has_directory)


def _check_paths(path: PathLike | Iterable[PathLike]) -> list[Path]:
    try:
        if isinstance(path, str | os.PathLike):
            return [Path(path)]
        if hasattr(path, "read"):  # An open file would iterate over its lines.
            raise TypeError
        paths = [Path(item) for item in path]
    except TypeError:
        raise InputTypeError(f"path must be a path or a list of paths; got {path!r:.60}.") from None
    if not paths:
        raise InputError("path is an empty list; it must name at least one file.")
    return paths


def _list_directory(directory: Path) -> tuple[list[Path], list[Path]]:
    """Return the data files of `directory`, and its other entries."""
    data_paths = []
    other_paths = []
    with os.scandir(directory) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            path = directory / entry.name
            # A broken link is a data file that cannot be read, and must not be skipped silently.
            is_file = entry.is_file() or (entry.is_symlink() and not path.exists())
            if is_file and not _NON_DATA_NAME.fullmatch(entry.name) and is_data_file(path):
                data_paths.append(path)
            else:
                other_paths.append(path)
    if not data_paths:
        contents = format_column_names([path.name for path in other_paths]) or "nothing"
        raise FileFormatError(
            f"{directory}: No file has the suffix of a supported format, and subdirectories are "
            f"not searched. Name the files instead. The directory contains {contents}."
        )
    return data_paths, other_paths


@contextmanager
def open_regular_file(path: Path) -> Iterator[Path]:
    """Yield `path`, or for a pipe or terminal, which can be read only once, a temporary copy."""
    if stat.S_ISREG(path.stat().st_mode):
        yield path
        return
    # On Windows, a copy that is still memory-mapped cannot be deleted.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        copy_path = Path(directory) / path.name
        _copy_stream(path, copy_path)
        yield copy_path


def _copy_stream(path: Path, copy_path: Path) -> None:
    with path.open("rb") as stream, copy_path.open("wb") as copy:
        mode = os.fstat(stream.fileno()).st_mode
        if not stat.S_ISFIFO(mode) and not stream.isatty():
            raise FileFormatError("This is a device, not a file or a pipe.")
        copied_bytes = 0
        while chunk := stream.read(CHUNK_BYTES):
            copied_bytes += len(chunk)
            check_loaded_size(copied_bytes, copied_bytes)
            copy.write(chunk)
