"""Feature selection with the interface of skmatter. Needs the `sklearn` extra."""

lazy from sklearn.base import BaseEstimator
lazy from sklearn.feature_selection import SelectorMixin

from ._base.array_types import BoolArray
from ._estimators import FarthestPointMixin

__all__ = ["FPS"]


class FPS(FarthestPointMixin, SelectorMixin, BaseEstimator):
    """Select columns by Euclidean farthest-point sampling, as a scikit-learn transformer.

    `transform` keeps the selected columns in their original order.

    Parameters
    ----------
    initialize : int, array-like of int or "random", default 0
        The index of the first selection, or the indices of the first selections.
    n_to_select : int or float, optional
        The number of features to select, or as a float in (0, 1] their fraction, rounded down.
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

    Attributes
    ----------
    X_selected_ : ndarray or sparse matrix of shape (n_samples, n_selected_)
        The selected columns of `X`, in order of selection.
    selected_idx_ : ndarray of shape (n_selected_,)
        The selected features, in order of selection.
    n_selected_ : int
        The number of selected features.
    support_ : ndarray of shape (n_features,)
        The mask of the selected features.
    hausdorff_ : ndarray of shape (n_features,)
        Each feature's squared distance to the nearest selected feature.
    first_score_ : float or None
        With a `score_threshold`, the squared distance of the first selection after `initialize`.
    n_samples_in_, n_features_in_ : int
        The shape of `X`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The column names, if `X` is a data frame with string names.

    See Also
    --------
    prospect_sampling.voronoi_fps : The function, which selects the columns of X given ``X.T``.
    prospect_sampling.sample_selection.VoronoiFPS : The same selection among rows.

    Examples
    --------
    >>> FPS(n_to_select=2).fit_transform([[0, 1, 9], [0, 2, 8]])
    array([[0, 9],
           [0, 8]])
    """

    _axis = 1

    def _get_support_mask(self) -> BoolArray:
        return self.get_support()
