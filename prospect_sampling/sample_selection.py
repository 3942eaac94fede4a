"""Sample selection with the interface of skmatter. Needs the `sklearn` extra."""

import numbers
from typing import Any

import numpy as np
lazy from sklearn.base import BaseEstimator

from ._base.exceptions import InputError, InputTypeError, Option
from ._base.validation import check_integer
from ._estimators import FarthestPointMixin, Initialization, RandomState, ThresholdType

__all__ = ["FPS", "VoronoiFPS"]


class VoronoiFPS(FarthestPointMixin, BaseEstimator):
    """Select rows by Euclidean farthest-point sampling. `FPS` is another name of this class.

    Parameters
    ----------
    initialize : int, array-like of int or "random", default 0
        The index of the first selection, or the indices of the first selections.
    n_to_select : int or float, optional
        The number of samples to select, or as a float in (0, 1] their fraction, rounded down.
        The default is half of them.
    score_threshold : float, optional
        Stop with a warning once the largest squared distance to the selection is below this.
    score_threshold_type : {"absolute", "relative"}, default "absolute"
        With "relative", `score_threshold` is a fraction of `first_score_`.
    progress_bar : bool, default False
        Whether to show a progress bar.
    full : bool, default False
        Has no effect, as in skmatter, and excludes `score_threshold`.
    random_state : int, RandomState or None, default 0
        The seed for ``initialize="random"``.
    n_trial_calculation : int, default 4
        skmatter's number of timing runs. It is validated and has no effect.
    full_fraction : float, optional
        skmatter's switching point, in (0, 1]. It is validated and has no effect.

    Attributes
    ----------
    X_selected_ : ndarray or sparse matrix of shape (n_selected_, n_features)
        The selected rows of `X`, in order of selection.
    y_selected_ : ndarray of shape (n_selected_, n_targets)
        The selected rows of `y`, if `fit` received it.
    selected_idx_ : ndarray of shape (n_selected_,)
        The selected samples, in order of selection.
    n_selected_ : int
        The number of selected samples.
    support_ : ndarray of shape (n_samples,)
        The mask of the selected samples.
    hausdorff_ : ndarray of shape (n_samples,)
        Each sample's squared distance to the nearest selected sample.
    first_score_ : float or None
        With a `score_threshold`, the squared distance of the first selection after `initialize`.
    n_samples_in_, n_features_in_ : int
        The shape of `X`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The column names, if `X` is a data frame with string names.

    See Also
    --------
    prospect_sampling.voronoi_fps : The function, which also has other metrics, PCA and groups.
    prospect_sampling.feature_selection.FPS : The same selection among columns.

    Examples
    --------
    >>> selector = VoronoiFPS(n_to_select=3).fit([[0], [1], [3], [7], [15]])
    >>> selector.selected_idx_
    array([0, 4, 3])
    >>> selector.get_select_distance()
    array([ inf, 225.,  49.])
    """

    _axis = 0

    # Keyword-only, because skmatter's VoronoiFPS and FPS order their parameters differently.
    def __init__(
        self,
        *,
        initialize: Initialization = 0,
        n_to_select: float | None = None,
        score_threshold: float | None = None,
        score_threshold_type: ThresholdType = "absolute",
        progress_bar: bool = False,
        full: bool = False,
        random_state: RandomState = 0,
        n_trial_calculation: int = 4,
        full_fraction: float | None = None,
    ) -> None:
        super().__init__(
            initialize=initialize,
            n_to_select=n_to_select,
            score_threshold=score_threshold,
            score_threshold_type=score_threshold_type,
            progress_bar=progress_bar,
            full=full,
            random_state=random_state,
        )
        self.n_trial_calculation = n_trial_calculation
        self.full_fraction = full_fraction

    def _store_targets(self, y: Any) -> None:
        if y is not None:
            self.y_selected_ = np.asarray(y)[self.selected_idx_].reshape(self.n_selected_, -1)
        elif hasattr(self, "y_selected_"):
            del self.y_selected_

    def _check_parameters(self) -> None:
        super()._check_parameters()
        trial_count = self.n_trial_calculation
        if not isinstance(trial_count, numbers.Integral):
            raise InputTypeError(t"{Option('n_trial_calculation', trial_count)} is not an integer.")
        check_integer("n_trial_calculation", trial_count, 1)
        fraction = self.full_fraction
        if fraction is not None and not (isinstance(fraction, numbers.Real) and 0 < fraction <= 1):
            raise InputError(t"{Option('full_fraction', fraction)} is not a number in (0, 1].")


FPS = VoronoiFPS
