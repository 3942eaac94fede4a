"""Every invalid argument gives an error of a fixed type that names the cause."""

import numpy as np
import pandas as pd
import pytest

import prospect_sampling as ps
from prospect_sampling._base.exceptions import Option

from .helpers import FIVE_POINTS, make_column, replace_elements
from .helpers import SMALL_SPECTRA as X

INVALID_VALUES = [
    (lambda: ps.ken_stone(X, 1), "k must be a count >= 2"),
    (lambda: ps.ken_stone(X, -3), "k must be.*-3"),
    (lambda: ps.ken_stone(X, 0.01), "k=0.01 is 0 of 40"),
    (lambda: ps.ken_stone(X, np.nan), "k must be a finite"),
    (lambda: ps.ken_stone(X, 10**400), "k exceeds the range"),
    (lambda: ps.ken_stone(X[:1], 2), "too few rows"),
    (lambda: ps.ken_stone(X, 3, "nearest"), "metric must be one of.*'nearest'"),
    (lambda: ps.ken_stone(X, 3, pc=0), "pc must be.*0"),
    (lambda: ps.ken_stone(X, 3, pc=2.7), "pc must be.*2.7"),
    (lambda: ps.ken_stone(np.ones((5, 2)), 3, pc=0.9), "rank.* 0"),
    (lambda: ps.ken_stone(X > 0, 3, "tanimoto", pc=2), "does not accept pc"),
    (lambda: ps.ken_stone(X > 0, 3, "dice", scale=True), "does not accept pc= or scale"),
    (lambda: ps.ken_stone(X, 3, init=40), r"init contains 40.*\[0, 39\]"),
    (lambda: ps.ken_stone(X, 3, init=[-1]), "init contains -1"),
    (lambda: ps.ken_stone(X, 3, init=[1.5]), "init contains 1.5"),
    (lambda: ps.ken_stone(X, 3, init=[1, 2, 3, 4]), "init has 4 rows.*Increase k"),
    (lambda: ps.ken_stone(X, 3, init=4, exclude=[4]), "init= and exclude= contain row 4"),
    (lambda: ps.ken_stone(X, 3, group=[1, 2]), "one label per row"),
    (lambda: ps.ken_stone(FIVE_POINTS, 3, group=[1, None, 2, 3, 4]), "no label for row 1"),
    (lambda: ps.ken_stone(FIVE_POINTS, 3, group=np.r_[1, 2, np.nan, 3, 4]), "no label for row 2"),
    (lambda: ps.ken_stone(FIVE_POINTS, 3, group=[*"abc", pd.NA, "d"]), "no label for row 3"),
    (lambda: ps.ken_stone(FIVE_POINTS, 3, group=np.ma.masked_equal(range(5), 4)), "for row 4"),
    (lambda: ps.ken_stone(X, 3, workers=0), "workers must be"),
    (lambda: ps.ken_stone(X, 3, exclude=[True, False]), "exclude is a mask of length 2"),
    (lambda: ps.ken_stone(X, 3, exclude=range(40)), "exclude contains all"),
    (lambda: ps.ken_stone(X, 3, existing=X[:, :2]), "existing has 2 columns"),
    (lambda: ps.ken_stone(X, 3, existing=replace_elements(np.nan)), "row 7 of existing"),
    (lambda: ps.duplex(FIVE_POINTS[:3], 2), "too few rows"),
    (lambda: ps.duplex(FIVE_POINTS, 2, group=list("abbbb")), "leaving test empty"),
    (lambda: ps.duplex(FIVE_POINTS, 2, test_size=0), "test_size must be"),
    (
        lambda: ps.duplex(
            make_column(36, 4, 49, 16, 25, 1, 0, 9), 2, group=list("aabcdeee"), r_compat=True
        ),
        "does not exist",
    ),
    (lambda: ps.naes(X, 1), "k must be a count >= 2"),
    (lambda: ps.naes(X, 3, method=3), "method must be one of 0, 1, 2"),
    (lambda: ps.naes(X, 3, iter_max=0), "iter_max must be"),
    (lambda: ps.naes(X, 3, seed=2**32), r"seed must be below 2\*\*32"),
    (lambda: ps.naes(make_column(1, 1, 1, 2, 2), 3), "2 distinct rows"),
    (lambda: ps.naes(X, X[[1, 1, 2]]), "distinct, finite initial centers"),
    (lambda: ps.naes(X, X[:3], pc=2), "2 columns of the clustering space"),
    (lambda: ps.naes(FIVE_POINTS, [[1], [99]]), "nearest to .* center in row 1 of k"),
    (lambda: ps.naes(FIVE_POINTS, [[1], [1e30]]), "far outside the data"),
    (lambda: ps.puchwein(X, k=0), "k must be > 0"),
    (lambda: ps.puchwein(X, k=1e-9), "100,000 loops"),
    (lambda: ps.puchwein(X, min_sel=0), "min_sel must be"),
    (lambda: ps.puchwein(X, min_sel=40), "min_sel=40 must be below"),
    (lambda: ps.shenk_west(X, 0), "d_min must be > 0"),
    (lambda: ps.honigs(X, 2, "B"), "type must be one of"),
    (lambda: ps.honigs([[1, 2], [3, 0]], 2, "R"), "> 0.*row 1 of X, column 1"),
    (lambda: ps.voronoi_fps(X, init="first"), "init must be one of 'random', 'medoid'"),
    (lambda: ps.voronoi_fps(X, init=[]), "no row to start from"),
    (lambda: ps.voronoi_fps(X, min_distance=-1), "min_distance must be"),
    (lambda: ps.voronoi_fps(X, relative=True), "requires a threshold.*min_distance"),
    (lambda: ps.spxy(X, np.ones(40), 3), "y is constant.*ken_stone"),
    (lambda: ps.spxy(X, replace_elements(np.nan), 3), "row 7.*exclude="),
    (lambda: ps.spxy(X, [1, 2], 3), "y has shape"),
    (lambda: ps.spxy(X, X[:, 0], 3, metric="angle"), "must be one of 'euclid', 'mahal'"),
    (lambda: ps.stratified_sample(X, 3), "one response per sample"),
    (lambda: ps.stratified_sample(["a", None, "b"], 2), "no label for row 1"),
]

INVALID_TYPES = [
    (lambda: ps.ken_stone(X, "3"), "k must be a number"),
    (lambda: ps.ken_stone(X, True), "k must be a number"),
    (lambda: ps.ken_stone(X, 3, pc="all"), 'pc must be a number or "auto"'),
    (lambda: ps.ken_stone(X, 3, init="a"), "init must be a row index"),
    (lambda: ps.ken_stone(X, 3, group="site"), "group must be a sequence"),
    (lambda: ps.ken_stone(FIVE_POINTS, 3, group=dict(enumerate("aabbc"))), "must be a sequence"),
    (lambda: ps.ken_stone(FIVE_POINTS, 3, group=[[1]] * 5), "hashable labels"),
    (lambda: ps.ken_stone(X, 3, exclude=[[1, 2], [3]]), "exclude must be.*a flat list"),
    (lambda: ps.ken_stone(X, 3, scale="no"), "scale must be True or False"),
    (lambda: ps.naes(X, "3"), "k must be a number"),
    (lambda: ps.naes(X, 3, seed="a"), "seed must be"),
    (lambda: ps.puchwein(X, pc=None), "pc must be a number"),
    (lambda: ps.voronoi_fps(X, cells="no"), "cells must be True or False"),
    (lambda: ps.stratified_sample([1.5, "n/a", 2.5], 2), "real numbers.*'n/a'"),
]


def get_case_id(value):
    return value if isinstance(value, str) else ""


@pytest.mark.parametrize(("call", "message"), INVALID_VALUES, ids=get_case_id)
def test_sampler_rejects_invalid_value(call, message):
    with pytest.raises(ps.InputError, match=message):
        call()


@pytest.mark.parametrize(("call", "message"), INVALID_TYPES, ids=get_case_id)
def test_sampler_rejects_invalid_type(call, message):
    with pytest.raises(ps.InputTypeError, match=message):
        call()


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("euc", "euclid"),
        ("Euclid", "euclid"),
        ("euclidean", "euclid"),
        ("L2", "euclid"),
        ("mahalanobis", "mahal"),
        ("cityblock", "manhattan"),
        ("manhatan", "manhattan"),
        ("jaccard", "tanimoto"),
        ("cos", "cosine"),
        ("correlation", "cosine"),
    ],
)
def test_unknown_metric_error_suggests_valid_metric(metric, expected):
    with pytest.raises(ps.InputError) as caught:
        ps.ken_stone(X, 3, metric)
    assert caught.value.options[-1] == Option("metric", expected)


def test_unknown_scipy_metric_error_suggests_function():
    with pytest.raises(ps.InputError, match=r'cdist\(rows, \[row\], "chebyshev"\)\[:, 0\]'):
        ps.ken_stone(X, 3, "chebyshev")
