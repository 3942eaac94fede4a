"""The documented limits on the size of a file's contents."""

import functools
import io
from collections.abc import Iterator
from pathlib import Path

from .._base.exceptions import FileFormatError
from .._base.optional_imports import import_optional_dependency
from .errors import convert_library_errors

MAX_COLUMN_COUNT = 200_000
#: The default limit of the csv module.
MAX_CELL_LENGTH = 131_072
MAX_LINE_LENGTH = 2**24
#: Contents up to this size are accepted without a check.
MAX_UNCHECKED_BYTES = 10**8
#: Larger contents may be this many times the size of their files.
MAX_EXPANSION_RATIO = 500

FLOAT64_BYTES = 8
CHUNK_BYTES = 2**20


def check_column_count(column_count: int) -> None:
    """Reject a table or spectrum that is wider than `MAX_COLUMN_COUNT`."""
    if column_count > MAX_COLUMN_COUNT:
        raise FileFormatError(
            f"The data have {column_count:,} columns, above the limit of "
            f"{MAX_COLUMN_COUNT:,} columns."
        )


def is_within_size_limit(loaded_bytes: int, file_bytes: int) -> bool:
    """Return whether `loaded_bytes` of contents fit the memory and the expansion ratio."""
    if loaded_bytes <= MAX_UNCHECKED_BYTES:
        return True
    return loaded_bytes <= MAX_EXPANSION_RATIO * file_bytes and loaded_bytes <= get_total_memory()


def check_loaded_size(loaded_bytes: int, file_bytes: int) -> None:
    """Reject contents that are not within the size limit."""
    if not is_within_size_limit(loaded_bytes, file_bytes):
        raise FileFormatError(
            f"The data expand to at least {loaded_bytes / 1e9:.1f} GB, above the limit of this "
            f"computer's memory or {MAX_EXPANSION_RATIO} times the size on disk. Save the matrix "
            "as .npy, which is streamed."
        )


@functools.cache
def get_total_memory() -> int:
    """Return the computer's physical memory in bytes."""
    return int(import_optional_dependency("psutil", "files").virtual_memory().total)


def iter_checked_chunks(stream: io.BufferedIOBase, path: Path) -> Iterator[bytes]:
    """Yield the contents of `stream`, which may decompress `path`, up to the size limit."""
    file_bytes = path.stat().st_size
    loaded_bytes = 0
    while True:
        with convert_library_errors("data file"):
            chunk = stream.read(CHUNK_BYTES)
        if not chunk:
            return
        loaded_bytes += len(chunk)
        check_loaded_size(loaded_bytes, file_bytes)
        yield chunk
