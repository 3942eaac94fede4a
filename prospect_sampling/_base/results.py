"""The result classes of the samplers.

Pickles refer to these classes by module and name, so neither may change. A field that is added
needs a plain default: a class attribute then supplies it to instances that were pickled without it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .array_types import Array, Float64Array, Int64Array
from .optional_imports import import_optional_dependency
lazy from .._plotting.selection import plot_selection

#: The value of ``parameters["metric"]`` when `metric` was a function, which may not be picklable.
CALLABLE_METRIC = "callable"

_REPR_INDEX_COUNT = 5


@dataclass(frozen=True, eq=False, repr=False)
class Leverage:
    """Puchwein's leverage table, with one entry per loop in each column.

    Iterating yields one dictionary per loop, so ``pandas.DataFrame(result.leverage)`` gives the
    table.

    Attributes
    ----------
    loop
        The loop number, from 1.
    removed
        The number of rows that the loop removed.
    obs
        The summed leverage of the rows that the loop kept.
    theor
        The same sum for as many rows of average leverage.
    diff
        ``obs - theor``.
    """

    loop: Int64Array
    removed: Int64Array
    obs: Float64Array
    theor: Float64Array
    diff: Float64Array

    def __iter__(self) -> Iterator[dict[str, float]]:
        for index in range(len(self.loop)):
            yield {name: column[index].item() for name, column in vars(self).items()}

    def __repr__(self) -> str:
        return f"Leverage({len(self.loop)} loops: {', '.join(vars(self))})"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Selection:
    """The rows that a sampler selected. Indices are 0-based positions in `X`.

    Attributes
    ----------
    model
        The selected rows, in order of selection.
    test
        The other rows, ascending. For `duplex`, the validation rows in order of selection.
    excluded
        The excluded rows, which are in neither `model` nor `test`.
    n_samples
        The number of rows of `X`.
    pc
        The scores in which distances were computed, with NaN for the rows in ``exclude=``. None
        without a PCA.
    existing_pc
        The scores of the `existing` samples. None without a PCA or without such samples.
    explained_variance_ratio
        The fraction of the total variance that each column of `pc` explains. None without a PCA.
    leverage
        Puchwein's table. None for the other samplers.
    labels
        The row index of a pandas, Dask or xarray `X` that has one, else None.
    parameters
        A dictionary with the name of the ``"function"``, the package ``"version"``, and every
        scalar argument that affects the result, as resolved: `k` and `pc` as counts, and the `seed`
        that was drawn. Passing these arguments again, with the same arrays, reproduces the result.
        A function passed as `metric` is recorded as ``"callable"``.
    """

    model: Int64Array
    test: Int64Array
    excluded: Int64Array
    n_samples: int
    pc: Float64Array | None = None
    existing_pc: Float64Array | None = None
    explained_variance_ratio: Float64Array | None = None
    leverage: Leverage | None = None
    labels: Any = None
    parameters: Mapping[str, Any] = frozendict()

    @property
    def model_labels(self) -> Any:
        """The labels of `model` in the index of a data frame `X`, else None."""
        return None if self.labels is None else self.labels[self.model]

    @property
    def test_labels(self) -> Any:
        """The labels of `test` in the index of a data frame `X`, else None."""
        return None if self.labels is None else self.labels[self.test]

    def to_frame(self) -> Any:
        """Build a pandas data frame with one row per row of `X`, in the order of `X`.

        Returns
        -------
        pandas.DataFrame
            The columns are `label` (the pandas label, or else the position), `set` ("model",
            "test", "excluded" or ""), `order` (the 0-based order of selection within the set) and
            `distance` (see `MaxMinSelection.distances`).

        Raises
        ------
        ImportError
            If pandas is not installed.
        """
        pandas = import_optional_dependency("pandas", "pandas")
        set_names, order, distances = self._get_row_assignments()
        return pandas.DataFrame(
            {
                "label": np.arange(self.n_samples) if self.labels is None else list(self.labels),
                "set": set_names,
                "order": pandas.arrays.IntegerArray(order, order < 0),
                "distance": distances,
            }
        )

    def plot(
        self,
        X: Any,
        ax: Any = None,
        *,
        kind: Literal["auto", "scores", "spectra", "leverage"] = "auto",
        components: tuple[int, int] | None = None,
        classes: Any = None,
        ids: Any = None,
        existing: Any = None,
        validation: Any = None,
        wavelengths: Any = None,
        title: str | None = None,
    ) -> Any:
        """Plot this selection.

        Parameters
        ----------
        X : array_like of shape (n_samples, n_variables)
            The data from which it was made.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on; two for a leverage plot. By default a figure is created.
        kind : {"auto", "scores", "spectra", "leverage"}, default "auto"
            "auto" draws the leverage for `puchwein`, the spectra for `honigs`, and else the scores.
        components : tuple of int, optional
            The two components of a score plot, numbered from 1. The default is the first two.
        classes : array_like of shape (n_samples,), optional
            One label per row, which determines its color.
        ids : array_like of shape (n_samples,) or bool, optional
            One text per row, with which the first 100 selected rows are labeled. True uses the
            pandas labels, or else the row indices.
        existing : array_like of shape (n_existing, n_variables), optional
            Samples that are already analyzed. Those in `existing_pc` are drawn without it.
        validation : array_like, optional
            Rows that were held out, to draw as validation samples instead of as excluded.
        wavelengths : array_like of shape (n_variables,), optional
            The x axis of a plot of spectra. The default is the column labels of `X`.
        title : str, optional
            The default names the sampler and the count. An empty string gives no title.

        Returns
        -------
        matplotlib.axes.Axes
            The axes; an array of two for a leverage plot.

        Raises
        ------
        InputError
            If `X` has another number of rows than the selection's, or an argument is out of range.
        ImportError
            If matplotlib is not installed.
        """
        return plot_selection(
            self,
            X,
            ax,
            kind=kind,
            components=components,
            classes=classes,
            ids=ids,
            existing=existing,
            validation=validation,
            wavelengths=wavelengths,
            title=title,
        )

    def _get_row_assignments(self) -> tuple[Array, Int64Array, Float64Array]:
        """Return each row's set name, order of selection (or -1) and distance (or NaN)."""
        set_names = np.full(self.n_samples, "", object)
        set_names[self.model] = "model"
        set_names[self.test] = "test"
        set_names[self.excluded] = "excluded"
        order = np.full(self.n_samples, -1)
        order[self.model] = np.arange(len(self.model))
        if isinstance(self, DuplexSelection):
            order[self.test] = np.arange(len(self.test))
        distances = np.full(self.n_samples, np.nan)
        if isinstance(self, MaxMinSelection | PerClassSelection):
            distances[self.model] = self.distances
        return set_names, order, distances

    def __repr__(self) -> str:
        first_indices = ", ".join(map(str, self.model[:_REPR_INDEX_COUNT]))
        if len(self.model) > _REPR_INDEX_COUNT:
            first_indices += ", ..."
        parts = [f"model={len(self.model)} rows [{first_indices}]", f"test={len(self.test)} rows"]
        if len(self.excluded):
            parts.append(f"excluded={len(self.excluded)} rows")
        if self.pc is not None:
            parts.append(f"pc={self.pc.shape[1]}")
        return f"{type(self).__name__}({', '.join(parts)})"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class MaxMinSelection(Selection):
    """The result of `ken_stone` and `spxy`.

    Attributes
    ----------
    distances
        For each row of `model`, the distance to the nearest earlier row of `model` or existing
        sample; inf where there is none.
    init
        The rows that were selected as the start.
    """

    distances: Float64Array
    init: Int64Array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class VoronoiSelection(MaxMinSelection):
    """The result of `voronoi_fps`.

    Attributes
    ----------
    cell
        For each row, the position in `model` of its nearest selected row, the earliest on ties; -1
        for an excluded row, or one that is nearest to an existing sample. None with
        ``cells=False``.
    nearest
        For each row, the distance to that selected row or existing sample; NaN for an excluded
        row. None with ``cells=False``.
    """

    cell: Int64Array | None
    nearest: Float64Array | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FacilityLocationSelection(Selection):
    """The result of `facility_location`.

    Attributes
    ----------
    mean_distances
        For each row of `model`, the mean distance from the rows of `X` to their nearest selected
        row or existing sample, once that row is selected.
    cell
        For each row, the position in `model` of its nearest selected row, the earliest on ties; -1
        for an excluded row, or one that is nearest to an existing sample.
    nearest
        For each row, the distance to that selected row or existing sample; NaN for an excluded row.
    init
        The rows that were selected as the start.
    """

    mean_distances: Float64Array
    cell: Int64Array
    nearest: Float64Array
    init: Int64Array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DuplexSelection(Selection):
    """The result of `duplex`: `test` is a selection too, and rows may be in neither set."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NaesSelection(Selection):
    """The result of `naes`.

    Attributes
    ----------
    cluster
        Each row's cluster, from 0; -1 for an excluded row. ``model[j]`` is from cluster j.
    centers
        The cluster means, in the clustering space.
    """

    cluster: Int64Array
    centers: Float64Array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PuchweinSelection(Selection):
    """The result of `puchwein`.

    Attributes
    ----------
    loop_optimal
        The number, from 1, of the loop that selected `model`.
    details
        With ``details=True``, the rows that each loop kept; else None.
    """

    leverage: Leverage
    loop_optimal: int
    details: list[Int64Array] | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HonigsSelection(Selection):
    """The result of `honigs`.

    Attributes
    ----------
    bands
        For each row of `model`, the column for which it was selected.
    band_labels
        The labels of `bands` among the columns of a pandas `X`, else None.
    """

    bands: Int64Array
    band_labels: Any


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PerClassSelection(Selection):
    """The result of `select_per_class`.

    Attributes
    ----------
    counts
        The number of rows of `model` in each class, with the classes in order of first appearance.
        `model` lists the classes in the same order.
    distances
        For each row of `model`, the distance to the nearest earlier row of its class; inf for the
        first of a class, and NaN where no distance was computed, as with `naes`.
    """

    counts: dict[Any, int]
    distances: Float64Array
