"""`read_spectra`, the entry point of the file readers."""

import dataclasses
from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .._base.array_types import Float64Array
from .._base.exceptions import InputError, Option
from .._base.execution import execution_context
from .._base.validation import check_bool, check_choice, check_integer
from .collection import read_collection, read_single_file, resample_spectra
from .input_files import PathLike, list_input_files
from .options import ColumnNames, ReadOptions, check_column_names
from .result import Spectra
from .tabular.column_names import format_column_names

__all__ = ["Spectra", "read_spectra"]


def read_spectra(
    path: PathLike | Iterable[PathLike],
    *,
    id: str | None = None,
    columns: ColumnNames | None = None,
    drop: ColumnNames | None = None,
    keep_aside: ColumnNames = (),
    skip_rows: int = 0,
    header: bool | None = None,
    transpose: bool = False,
    sheet: str | int | None = None,
    variable: str | None = None,
    decimal: Literal[".", ","] | None = None,
    drop_incomplete: bool = False,
    resample: ArrayLike | None = None,
    workers: int | None = None,
    progress: bool | None = None,
) -> Spectra:
    """Read spectra from a file, a directory or a list of files.

    The formats are delimited text, workbooks, Parquet, NumPy, MATLAB and R files, Bruker OPUS,
    ASD, JCAMP-DX, FOSS, ENVI, Spectral Evolution and Spectra Vista. In a table, the variables are
    the columns whose names are wavelengths, such as ``1100``, ``X1100`` or ``1100 nm``. A file
    that has two plausible readings raises an error that names the option for each.

    Parameters
    ----------
    path : path-like or list of path-like
        Files, pipes or directories. A directory stands for its data files, in the order of their
        names. Several files must have the same wavelengths, unless `resample` is given.
    id : str, optional
        The column of sample ids. The default is a column named like "id" or "sample", or else
        the first text column that holds more than a few labels. A file of one spectrum takes its
        id from its name.
    columns : str or list of str, optional
        The variables: names, or ranges ``"FIRST:LAST"``. Without a header, the columns are named
        by their numbers from 1. A table whose names are not wavelengths needs this or `drop`.
    drop : str or list of str, optional
        Columns that are not variables. Without wavelengths, all other numeric columns then are.
    keep_aside : str or list of str, default ()
        Columns that are not variables, and that must be in `Spectra.other`. Unlike `drop`, this
        says nothing about the remaining columns.
    skip_rows : int, default 0
        The number of rows to ignore at the top of each file.
    header : bool, optional
        Whether the first row below any title is the header. By default this is detected.
    transpose : bool, default False
        Whether each sample is a column.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1. The default is the first visible
        worksheet.
    variable : str, optional
        The matrix in a MATLAB, ``.npz`` or R file that holds several, or the data block of an
        OPUS file.
    decimal : {".", ","}, optional
        The decimal separator. By default it is detected.
    drop_incomplete : bool, default False
        Whether to list samples with missing values in `Spectra.incomplete`, instead of raising
        an error. They stay in `Spectra.X`.
    resample : array-like of shape (n_wavelengths,), optional
        Wavelengths at which to interpolate every file, with the spline of
        `preprocessing.resample`.
    workers : int, optional
        The number of threads. The default is all usable cores.
    progress : bool, optional
        Whether to show a progress bar. By default, long calls in a terminal show one.

    Returns
    -------
    Spectra
        The matrix, with its ids, wavelengths and other columns.

    Raises
    ------
    FileFormatError
        If a file is damaged, unsupported, ambiguous or beyond the size limits; if it lacks a
        column that an option names; or if files differ in their wavelengths or their quantity.
        The error's `options` are the arguments that its message suggests.
    InputError, InputTypeError
        If an argument is invalid.
    OSError
        If a file cannot be opened.
    ImportError
        If the format needs the extra ``files`` or ``instruments``, which is not installed.

    See Also
    --------
    datasets.make_spectra : Synthetic spectra, for trying the samplers without a file.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "scans.csv")
    ...     _ = path.write_text("id;400;410;420\\nA;0,41;0,43;0,42\\nB;0,52;0,55;0,51\\n")
    ...     spectra = read_spectra(path)
    >>> spectra.X
    array([[0.41, 0.43, 0.42],
           [0.52, 0.55, 0.51]])
    >>> spectra.ids, spectra.wavelengths
    (['A', 'B'], array([400., 410., 420.]))
    """
    if decimal is not None:
        check_choice("decimal", decimal, [".", ","])
    inputs = list_input_files(path)
    options = ReadOptions(
        id=check_column_names("id", id),
        columns=check_column_names("columns", columns),
        drop=check_column_names("drop", drop),
        keep_aside=check_column_names("keep_aside", keep_aside),
        skip_rows=check_integer("skip_rows", skip_rows, 0),
        header=None if header is None else check_bool("header", header),
        transpose=check_bool("transpose", transpose),
        sheet=sheet,
        variable=None if variable is None else str(variable),
        decimal=decimal,
        drop_incomplete=check_bool("drop_incomplete", drop_incomplete),
        is_collection=inputs.has_directory or len(inputs.paths) > 1,
    )
    new_wavelengths = None if resample is None else _check_new_wavelengths(resample)

    # Files hold arbitrary numbers. An overflow gives infinity, which counts as a missing value.
    with execution_context(workers, progress), np.errstate(all="ignore"):
        if options.is_collection:
            spectra = read_collection(inputs, options, new_wavelengths)
        else:
            spectra = read_single_file(inputs.paths[0], options)
            if new_wavelengths is not None:
                spectra = resample_spectra(spectra, inputs.paths[0], new_wavelengths)
    if not inputs.ignored_paths:
        return spectra
    names = format_column_names([path.name for path in inputs.ignored_paths])
    notes = [*spectra.notes, f"Ignored {len(inputs.ignored_paths):,} other file(s): {names}."]
    return dataclasses.replace(spectra, notes=notes, ignored_files=inputs.ignored_paths)


def _check_new_wavelengths(resample: ArrayLike) -> Float64Array:
    wavelengths = np.asarray(resample)
    is_vector = wavelengths.ndim == 1 and wavelengths.size and wavelengths.dtype.kind in "iuf"
    if not is_vector or not np.isfinite(wavelengths).all():
        raise InputError(
            t"{Option('resample')} must be a 1-D array of finite wavelengths; got {resample!r:.60}."
        )
    return wavelengths.astype(np.float64)
