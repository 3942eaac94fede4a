"""Time every sampler and option on shapes that nothing was tuned to.

Each call is compared with the reference libraries that can make it, or else with the plain
Kennard-Stone call. The last lines repeat the cases that are slower than a library, or take over
five times the plain call. Input that the package rejects is listed with the message.
"""

from functools import partial

import numpy as np
lazy from matplotlib.figure import Figure

import prospect_sampling as ps

from ..benchmarks import workloads
from ..benchmarks.case_types import Call, Case, Derived, Workload, load_workload
from ..benchmarks.cases import RESPONSE, TRIPLES, convert_to_frame, split_duplex_folds
from ..benchmarks.reference_libraries import ASTARTES, KENNARD_STONE, PROSPECTR, SKMATTER
from .compare import run_case
from .measurement import compute_speedup
from .results import BenchmarkRun

_ROUND_SECONDS = 0.05
_MAX_PLAIN_CALL_RATIO = 5
#: These libraries hold an n x n matrix.
_MAX_DISTANCE_MATRIX_ROWS = 3000
#: Calls that rank every row, or take quadratic time, run up to this size.
_MAX_QUADRATIC_ROWS = 40_000


def _define_shape(generate, row_count, column_count, kind):
    name = f"{row_count:,} x {column_count:,} {kind}"
    return Workload(name, partial(generate, column_count=column_count), row_count)


def _make_binary(row_count, column_count):
    return workloads.make_gauss(row_count, column_count) > 0.8


_define_normal = partial(_define_shape, workloads.make_gauss, kind="normal")
_define_spectra = partial(_define_shape, workloads.make_spectra, kind="spectra")
_SPECTRA = _define_spectra(40_000, 400)
WORKLOADS = [
    _define_normal(50, 20),
    _define_normal(50, 1),
    _define_normal(50, 3),
    _define_shape(_make_binary, 50, 20, "binary"),
    _define_spectra(60, 5000),
    _define_normal(300, 8),
    _define_spectra(600, 3000),
    _define_normal(1500, 5000),
    _define_normal(2500, 300),
    _define_shape(_make_binary, 3000, 1024, "binary"),
    _define_shape(workloads.make_heavy_tails, 3000, 40, "heavy tails"),
    _define_shape(workloads.make_heavy_tails, 30_000, 40, "heavy tails"),
    _define_shape(workloads.make_duplicates, 30_000, 64, "duplicates"),
    _define_shape(workloads.make_sphere, 30_000, 16, "sphere"),
    _SPECTRA,
    _SPECTRA.derive_workload("40,000 x 400 float32", lambda X: X.astype(np.float32)),
    _SPECTRA.derive_workload(
        "40,000 x 400 pandas", lambda X: convert_to_frame(np.asfortranarray(X))
    ),
    _define_normal(1_000_000, 1),
    _define_spectra(1_000_000, 12),
]

_EVERY_NINTH_ROW = Derived("every_ninth_row", lambda X: np.arange(0, len(X), 9))
_EXISTING = Derived("existing", lambda X: X[: min(len(X) // 4, 500)] + 0.5)
_CHEBYSHEV = Derived("chebyshev", lambda X: lambda rows, row: abs(rows - row).max(axis=1))


def draw_voronoi_plot(X, k):
    figure = Figure()
    ps.voronoi_fps(X, k).plot(X, figure.add_subplot())
    figure.draw_without_rendering()


def sample_stratified(X, y, k):
    return ps.stratified_sample(y, k)


def _define_cases(workload):
    """Return the cases of one workload."""
    X = load_workload(workload)
    row_count, column_count = X.shape
    k = min(row_count // 4, 500)
    pc = min(column_count, 8)
    is_binary = np.asarray(X[:1]).dtype == bool
    plain_call = Call("ken_stone", k=k, metric="euclid")
    comparisons = [
        (plain_call, (PROSPECTR, ASTARTES, KENNARD_STONE)),
        (Call("ken_stone", k=k), (PROSPECTR,)),
        (Call("ken_stone", k=k, pc=pc), (PROSPECTR,)),
        (Call("ken_stone", k=k, metric="manhattan"), (ASTARTES,)),
        (Call("ken_stone", k=k, metric="tanimoto" if is_binary else "angle"), (ASTARTES,)),
        (Call("duplex", k=k, metric="euclid"), (PROSPECTR,)),
        (Call("naes", k=min(k, 25), seed=1), (PROSPECTR,)),
        (Call("puchwein", pc=pc), (PROSPECTR,)),
        (Call("shenk_west", pc=pc), (PROSPECTR,)),
        (Call("shenk_west"), (PROSPECTR,)),
        (Call("honigs", k=pc), (PROSPECTR,)),
        (Call("spxy", y=RESPONSE, k=k), (ASTARTES,)),
        (Call("voronoi_fps", k=5), (SKMATTER,)),
        (Call("voronoi_fps", k=k), (SKMATTER,)),
    ]
    other_calls = [
        Call("ken_stone", k=k, pc=0.95),
        plain_call.with_arguments(scale=True),
        plain_call.with_arguments(group=TRIPLES),
        plain_call.with_arguments(exclude=_EVERY_NINTH_ROW),
        plain_call.with_arguments(existing=_EXISTING),
        Call("voronoi_fps", k=k, metric="manhattan"),
        Call("voronoi_fps", k=k, metric=_CHEBYSHEV),
        Call("shenk_west", d_min=1e-4, pc=pc),
        Call("shenk_west", d_min=1e4, pc=pc),
        Call("find_outliers", pc=pc),
        Call("random_sample", k=0.5),
        Call(sample_stratified, y=RESPONSE, k=k),
        Call("coverage", model=range(k)),
        Call("size_curve", sizes=range(2, k, k // 10), pc=pc),
        Call(draw_voronoi_plot, k=k),
    ]
    if row_count <= _MAX_QUADRATIC_ROWS:
        other_calls += [
            plain_call.with_arguments(k=row_count),
            Call("facility_location", k=k),
            Call("compute_outlier_scores", pc=pc),
            Call("model_selection.train_test_split"),
            Call(split_duplex_folds, n_splits=5),
        ]

    def can_run(library):
        if column_count == 1 and library in (PROSPECTR, SKMATTER):
            return False
        return library is SKMATTER or row_count <= _MAX_DISTANCE_MATRIX_ROWS

    cases = []
    for call, candidates in comparisons + [(call, ()) for call in other_calls]:
        libraries = tuple(filter(can_run, candidates))
        if libraries:
            has_r_compat = call.function in ("duplex", "shenk_west")
            arguments = {"r_compat": True} if has_r_compat else {}
            case = Case(call, workload, libraries, 1, compatibility_arguments=arguments)
        else:
            baseline = Case(plain_call, workload)
            case = Case(call, workload, baseline=baseline, max_ratio=_MAX_PLAIN_CALL_RATIO)
        cases.append(case)
    return cases


def _compute_slowdown(record):
    """Return our time over the time that the sweep accepts."""
    if speedup := compute_speedup(record):
        return 1 / speedup
    if "baseline_seconds" in record:
        return record["seconds"] / record["baseline_seconds"] / _MAX_PLAIN_CALL_RATIO
    return 0


def main():
    run = BenchmarkRun("parameter_sweep", __doc__)
    slowdowns = {}
    for workload in WORKLOADS[:1] if run.is_tiny else WORKLOADS:
        for case in _define_cases(workload):
            if not run.is_requested("sweep", case.name):
                continue
            try:
                record = run_case(run, case, round_count=1, round_seconds=_ROUND_SECONDS)
            except ps.InputError as error:
                run.report_case(case.name, {"rejected": str(error)}, f"rejected ({error})")
            else:
                slowdowns[case.name] = _compute_slowdown(record)
    print("\nTimes over the accepted time:")
    for name in sorted(slowdowns, key=slowdowns.get, reverse=True):
        if slowdowns[name] > 1:
            print(f"{slowdowns[name]:6.1f}  {name}")


if __name__ == "__main__":
    main()
