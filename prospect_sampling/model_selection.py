"""Splitters for scikit-learn that never divide a group. Needs the `sklearn` extra.

Every splitter takes the options of its sampler, such as `pc`, `scale` or `workers`. The default
`metric` is "mahal" with `pc`, and otherwise "euclid", which suits whole spectra.
"""

import numbers
from collections.abc import Collection, Iterator
from typing import Any, ClassVar

import numpy as np
lazy from sklearn.model_selection import BaseCrossValidator
lazy from sklearn.utils import _safe_indexing, check_consistent_length, check_random_state

from ._base.array_types import Int64Array, is_from_package
from ._base.exceptions import InputError, InputTypeError, Option
from ._base.optional_imports import import_optional_dependency
from ._base.validation import check_bool, check_choice, check_integer
from ._inputs.distance_options import DistanceOptions, get_default_metric
from ._samplers.duplex_folds import duplex_folds
from ._samplers.registry import COMMON_PARAMETERS, PCA_PARAMETERS, SAMPLERS, SamplerSpec
from ._samplers.splits import check_split_size, split_rows
lazy from ._samplers.stratified_splits import split_rows_by_class

# This precedes the first use of the lazy imports above, so that the error names the extra.
import_optional_dependency("sklearn", "sklearn")

__all__ = ["DuplexKFold", "SelectionSplit", "train_test_split"]

_DISTANCE_PARAMETERS = ("metric", *PCA_PARAMETERS)
#: Parameters of a sampler that are not options: the data, and whatever sets the size of a side.
_RESERVED_PARAMETERS = ("X", "y", "k", "test_size", "min_distance", "relative")


class _Splitter(BaseCrossValidator):
    """The base of splitters that pass keyword options to a sampler."""

    # With metadata routing enabled, scikit-learn passes `groups` only on request.
    __metadata_request__split: ClassVar = {"groups": True}

    options: dict[str, Any]

    def __repr__(self) -> str:
        parameters = {
            name: value
            for name, value in vars(self).items()
            if name != "options" and not name.startswith("_") and value is not None
        }
        arguments = [f"{name}={value!r}" for name, value in (parameters | self.options).items()]
        return f"{type(self).__name__}({', '.join(arguments)})"


class SelectionSplit(_Splitter):
    """A cross-validator with one split, which a sampler makes.

    Parameters
    ----------
    method : str, default "duplex"
        A sampler that takes a count and groups: "duplex", "ken_stone", "spxy", "voronoi_fps" or
        "facility_location". "duplex" gives both sides the same spread. The next three train on
        the extremes, so the test error underestimates the true error.
    test_size : float or int, optional
        The number of test rows, or their fraction, rounded up. The default is the complement of
        `train_size`, or 0.25 if that is None too. Whole groups may shift either size.
    train_size : float or int, optional
        The number of training rows, or their fraction, rounded down. The default is the complement
        of `test_size`. If the two leave rows over, those are on neither side.
    **options
        Arguments of the sampler, such as `metric`, `pc`, `scale`, `exclude` and `workers`.

    Raises
    ------
    InputError
        If `method`, a size, or an option that defines the distance is invalid.
    InputTypeError
        If the sampler does not take one of `options`.

    See Also
    --------
    train_test_split : The same split, applied to arrays, and with stratification.
    DuplexKFold : Several folds.

    Examples
    --------
    >>> next(SelectionSplit("ken_stone", test_size=2).split([[0], [1], [3], [7], [15]]))
    (array([4, 0, 3]), array([1, 2]))
    """

    train_size: float | None = None  # The value for pickles that lack it.

    def __init__(
        self,
        method: str = "duplex",
        test_size: float | None = None,
        *,
        train_size: float | None = None,
        **options: Any,
    ) -> None:
        _check_split_arguments(type(self).__name__, method, train_size, test_size, options)
        self.method = method
        self.test_size = test_size
        self.train_size = train_size
        self.options = options

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of splits, 1. The arguments are ignored."""
        return 1

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Int64Array, Int64Array]]:
        """Yield the indices of the training rows, in order of selection, and of the test rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The data.
        y : array-like of shape (n_samples,), optional
            The response. Only "spxy" uses it, and requires it.
        groups : array-like of shape (n_samples,), optional
            One label per row. Rows with the same label are on the same side.

        Raises
        ------
        InputError
            If the sizes or the groups leave too few rows on a side.
        """
        spec = SAMPLERS[self.method]
        arguments = _get_sampler_arguments(spec, y, groups, self.options)
        train, test = split_rows(spec, X, self.train_size, self.test_size, arguments)
        yield train, test


class DuplexKFold(_Splitter):
    """A cross-validator whose folds each cover the data, as the two sets of DUPLEX do.

    Each fold starts with the farthest pair of the unassigned rows. Then, in round-robin order,
    each adds the unassigned row that is farthest from its own members, until it is full.

    Parameters
    ----------
    n_splits : int, default 5
        The number of folds, at least 2.
    **options
        These arguments of `duplex`: `metric`, `pc`, `center`, `scale`, `exclude`, `workers` and
        `progress`.

    Raises
    ------
    InputError
        If `n_splits` or an option that defines the distance is invalid.
    InputTypeError
        If an option is unknown.

    See Also
    --------
    SelectionSplit : One split, by any of several samplers.

    Examples
    --------
    >>> [test for _, test in DuplexKFold(2).split([[0], [1], [3], [7], [15], [31]])]
    [array([0, 3, 5]), array([1, 2, 4])]
    """

    def __init__(self, n_splits: int = 5, **options: Any) -> None:
        self.n_splits = check_integer("n_splits", n_splits, 2)
        _check_options(type(self).__name__, options, _DISTANCE_PARAMETERS + COMMON_PARAMETERS)
        self.options = options

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Return the number of folds. The arguments are ignored."""
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Int64Array, Int64Array]]:
        """Yield the ascending indices of each fold's training and test rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The data.
        y : array-like, optional
            Ignored.
        groups : array-like of shape (n_samples,), optional
            One label per row. Rows with the same label are in the same fold.

        Raises
        ------
        InputError
            If there are fewer rows or groups than folds.
        """
        arguments = _add_default_metric(SAMPLERS["duplex"], self.options)
        folds = duplex_folds(X, self.n_splits, groups, **arguments)
        included_indices = np.sort(np.concatenate(folds))
        for fold in folds:
            yield np.setdiff1d(included_indices, fold, assume_unique=True), np.sort(fold)


def train_test_split(
    *arrays: Any,
    test_size: float | None = None,
    train_size: float | None = None,
    random_state: int | np.random.RandomState | None = None,
    shuffle: bool = True,
    stratify: Any = None,
    method: str = "duplex",
    groups: Any = None,
    **options: Any,
) -> list[Any]:
    """Split arrays or data frames as scikit-learn's function does, but by a sampler.

    Parameters
    ----------
    *arrays : arrays, data frames, sparse matrices or lists with equal numbers of rows
        The sampler receives the first as `X`. "spxy" receives the second as `y`.
    test_size : float or int, optional
        The number of test rows, or their fraction, rounded up. The default is the complement of
        `train_size`, or 0.25 if that is None too. Whole groups may shift either size.
    train_size : float or int, optional
        The number of training rows, or their fraction, rounded down. The default is the complement
        of `test_size`. If the two leave rows over, those are on neither side.
    random_state : int or RandomState, optional
        It has no effect on a deterministic method. It is the `seed` of a method that draws at
        random, which only ``method="voronoi_fps", init="random"`` does.
    shuffle : bool, default True
        It must be True, and has no effect: the rows are in the order that the sampler gives.
    stratify : array-like of shape (n_samples,) or (n_samples, n_labels), optional
        One class label per row; with several columns, each distinct row is a class. The sampler
        then runs within each class, in a space that is fitted on all rows, and every class of two
        or more rows is on both sides. A class of one row, or within one group, is in the training
        set unless that group also holds another class.
    method : str, default "duplex"
        A sampler that takes a count and groups: "duplex", "ken_stone", "spxy", "voronoi_fps" or
        "facility_location". "duplex" gives both sides the same spread. The next three train on
        the extremes, so the test error underestimates the true error.
    groups : array-like of shape (n_samples,), optional
        One label per row. Rows with the same label are on the same side.
    **options
        Arguments of the sampler, such as `metric`, `pc`, `scale`, `exclude` and `workers`.

    Returns
    -------
    list
        For each of `arrays`, its training rows and then its test rows, in its own type.

    Raises
    ------
    InputError
        If an argument is invalid, or the sizes or the groups leave too few rows on a side.
    InputTypeError
        If the sampler does not take one of `options`.

    Warns
    -----
    SamplingWarning
        If `stratify` changes a size by at least the size of the largest group (one row without
        `groups`), or if `groups` keep a class on one side.

    See Also
    --------
    SelectionSplit : The same split as a cross-validator.
    prospect_sampling.select_per_class : A given number of rows from each class.

    Examples
    --------
    >>> train_test_split([[0], [1], [3], [7], [15], [31]], test_size=2)
    [[[31], [0], [7], [3]], [[15], [1]]]
    """
    if not arrays:
        raise InputError("train_test_split requires at least one array, X.")
    _check_split_arguments("train_test_split", method, train_size, test_size, options)
    if not check_bool("shuffle", shuffle):
        raise InputError(
            t"{Option('shuffle', False)} requests a split by row order, which a sampler does not "
            t"make. Omit it, or use scikit-learn's train_test_split."
        )
    check_consistent_length(*arrays)
    X = arrays[0]
    _check_first_array(X)
    y = arrays[1] if len(arrays) > 1 else None
    spec = SAMPLERS[method]
    arguments = _get_sampler_arguments(spec, y, groups, options)
    if random_state is not None and "seed" in spec.parameters:
        arguments.setdefault("seed", _to_seed(random_state))

    if stratify is None:
        split = split_rows(spec, X, train_size, test_size, arguments)
    else:
        split = split_rows_by_class(spec, X, stratify, train_size, test_size, arguments)
    return [_take_rows(array, indices) for array in arrays for indices in split]


def _check_split_arguments(
    caller_name: str, method: str, train_size: Any, test_size: Any, options: dict[str, Any]
) -> None:
    method_names = [
        name for name, spec in SAMPLERS.items() if spec.accepts_count and "group" in spec.parameters
    ]
    check_choice("method", method, method_names)
    check_split_size("train_size", train_size)
    if train_size == 1 and not isinstance(train_size, numbers.Integral):
        raise InputError(
            t"{Option('train_size', train_size)} leaves no rows for testing. Pass a fraction below "
            t"1, or an integer number of rows."
        )
    check_split_size("test_size", test_size)
    option_names = [
        name for name in SAMPLERS[method].parameters if name not in _RESERVED_PARAMETERS
    ]
    _check_options(caller_name, options, option_names)


def _check_first_array(X: Any) -> None:
    """Reject a vector: scikit-learn's users often pass the row indices or ids first."""
    if isinstance(X, range) or getattr(X, "ndim", None) == 1:
        raise InputError(
            "train_test_split computes distances between the rows of its first array, which must "
            "be 2-D; got a 1-D array. Pass the feature matrix first, as in train_test_split(X, "
            "indices), or np.reshape(x, (-1, 1)) if x is the only feature."
        )


def _check_options(caller_name: str, options: dict[str, Any], valid_names: Collection[str]) -> None:
    """Reject unknown options, and invalid values of those that define the distance."""
    for name in options:
        if name not in valid_names:
            raise InputTypeError(
                t"{caller_name}() got an unexpected keyword argument {Option(name)}. The options "
                t"of its sampler are {', '.join(valid_names)}."
            )
    DistanceOptions(**{name: options[name] for name in _DISTANCE_PARAMETERS if name in options})


def _add_default_metric(spec: SamplerSpec, options: dict[str, Any]) -> dict[str, Any]:
    metric = get_default_metric(options.get("pc", spec.default_pc))
    return spec.filter_arguments(metric=metric) | options


def _get_sampler_arguments(
    spec: SamplerSpec, y: Any, groups: Any, options: dict[str, Any]
) -> dict[str, Any]:
    """Return all arguments of the sampler except `X` and the sizes."""
    arguments = _add_default_metric(spec, options)
    if groups is not None and arguments.setdefault("group", groups) is not groups:
        raise InputTypeError(
            t"{Option('group')} and {Option('groups')} are mutually exclusive; pass only "
            t"{Option('groups')}."
        )
    if spec.requires_y:
        if y is None:
            raise InputError(t"{Option('method', spec.name)} needs y; pass it after X.")
        arguments["y"] = y
    return arguments


def _take_rows(array: Any, indices: Int64Array) -> Any:
    if type(array) is np.ndarray:  # On 50 rows, `_safe_indexing` would add half to the time.
        return array[indices]
    if is_from_package(array, "scipy"):
        array = array.tocsr()  # Some sparse formats cannot be indexed.
    return _safe_indexing(array, indices)


def _to_seed(random_state: int | np.random.RandomState) -> int:
    if isinstance(random_state, numbers.Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(np.iinfo(np.int32).max))
