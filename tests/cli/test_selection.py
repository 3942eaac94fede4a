"""`--exclude-outliers`, `--validation`, `--per-class`, and the `outliers` subcommand."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import prospect_sampling as ps
from prospect_sampling import preprocessing as pp

from .sample_files import (
    FIELDS,
    LABEL_COLUMNS,
    LIBRARY,
    SOILS,
    WAVELENGTHS,
    X,
    get_indices,
    write_scan_directory,
    write_spectra,
)

X_WITH_OUTLIER = X.copy()
X_WITH_OUTLIER[30] += 0.5 * np.sin(WAVELENGTHS / 40) ** 2


@pytest.mark.parametrize(("option", "arguments"), [("", {}), ("--pc 4", {"pc": 4})])
def test_exclude_outliers_matches_library(option, arguments, run_command):
    write_spectra("s.csv", X_WITH_OUTLIER, **LABEL_COLUMNS)
    result = run_command(f"facility-location s.csv -k 6 --exclude-outliers --exclude s5 {option}")
    outliers = ps.find_outliers(X_WITH_OUTLIER, exclude=[5], **arguments).tolist()
    expected = ps.facility_location(X_WITH_OUTLIER, 6, exclude=[5, *outliers], **arguments)
    assert 30 in outliers
    assert result.model == expected.model.tolist()
    assert get_indices(result.records, "excluded") == expected.excluded.tolist()


@pytest.mark.parametrize(("size", "count"), [(7, 7), (0.25, 11)])
def test_validation_matches_random_sample(size, count, run_command):
    result = run_command(f"ken-stone s.csv -k 6 --pc 3 --validation {size} --seed 5 --exclude s9")
    validation = sorted(ps.random_sample(X, count, seed=5, exclude=[9]).model.tolist())
    assert result.model == ps.ken_stone(X, 6, pc=3, exclude=[9, *validation]).model.tolist()
    assert get_indices(result.records, "validation") == validation
    assert get_indices(result.records, "excluded") == [9]
    assert result.records[6]["set"] == "validation"
    assert len(result.records) == len(X)


@pytest.mark.parametrize("seed", range(5))
def test_validation_draws_whole_groups_and_no_initial_sample(seed, run_command):
    options = f"--group field --validation 31 --init s4 --seed {seed}"
    result = run_command(f"ken-stone s.csv -k 6 --pc 2 {options}")
    validation = get_indices(result.records, "validation")
    fields = {FIELDS[index] for index in validation}
    assert validation == [index for index, field in enumerate(FIELDS) if field in fields]
    assert len(validation) == 33
    assert "f1" not in fields
    expected = ps.ken_stone(X, 6, pc=2, group=FIELDS, init=4, exclude=validation)
    assert result.model == expected.model.tolist()


@pytest.mark.parametrize(
    "command_line", ["naes -k 4", "ken-stone -k 4 --validation 5", "voronoi-fps --init random"]
)
def test_drawn_seed_is_printed_and_repeats_the_run(command_line, run_command):
    first = run_command(f"{command_line} s.csv")
    seed = re.search(r"random seed is (\d+)", first.stderr)[1]
    assert run_command(f"{command_line} s.csv --seed {seed}").stdout == first.stdout


@pytest.mark.parametrize(
    ("command_line", "method", "arguments"),
    [
        ("ken-stone", "ken_stone", {"pc": "auto"}),
        ("ken-stone --pc 3 --allocation equal", "ken_stone", {"pc": 3, "allocation": "equal"}),
        ("facility-location --min-per-class 3", "facility_location", {"min_per_class": 3}),
        ("naes --pc 3 --seed 2", "naes", {"pc": 3, "seed": 2}),
        ("random-sample --seed 2", "random_sample", {"seed": 2}),
    ],
)
def test_per_class_matches_library(command_line, method, arguments, run_command):
    result = run_command(f"{command_line} s.csv -k 11 --per-class soil")
    assert result.model == ps.select_per_class(X, 11, SOILS, method, **arguments).model.tolist()


def test_replicates_classes_validation_and_existing_combine(run_command):
    write_spectra("old.csv", LIBRARY)
    result = run_command(
        "facility-location s.csv -k 5 --pc 2 --replicates field --per-class soil --preprocess snv "
        "--validation 3 --seed 1 --existing old.csv"
    )
    values = pp.standard_normal_variate(pp.average_replicates(X, FIELDS).X)
    expected = ps.select_per_class(
        values,
        5,
        SOILS[::3],
        "facility_location",
        pc=2,
        exclude=ps.random_sample(values, 3, seed=1).model,
        existing=pp.standard_normal_variate(LIBRARY),
    )
    assert result.model == expected.model.tolist()


def assert_scores_equal(records, expected):
    for name in ("global_h", "neighborhood_h", "residual"):
        actual = [float(record[name] or "nan") for record in records]
        assert_allclose(actual, getattr(expected, name), rtol=1e-8)
    assert [int(record["nearest_index"] or -1) for record in records] == [*expected.nearest_index]
    for name, is_flagged in [
        ("global_outlier", expected.global_h > 3),
        ("neighborhood_outlier", expected.neighborhood_h > 0.6),
        ("residual_outlier", expected.residual > expected.residual_limit),
    ]:
        assert [record[name] == "True" for record in records] == is_flagged.tolist()


def test_outliers_without_reference_matches_library(run_command):
    write_spectra("s.csv", X_WITH_OUTLIER, **LABEL_COLUMNS)
    result = run_command("outliers s.csv --pc 3 --exclude s5 --keep-columns --plot p.png")
    assert_scores_equal(result.records, ps.compute_outlier_scores(X_WITH_OUTLIER, 3, exclude=[5]))
    assert result.records[30]["global_outlier"] == "True"
    assert [record["soil"] for record in result.records] == SOILS
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_outliers_takes_the_msc_reference_from_the_library(run_command):
    write_scan_directory("new", X_WITH_OUTLIER)
    write_spectra("library.csv", LIBRARY)
    options = "--reference library.csv --range 1150:1490 --preprocess msc"
    records = run_command(f"outliers new {options}").records
    library = LIBRARY[:, 5:]
    expected = ps.compute_outlier_scores(
        pp.msc(X_WITH_OUTLIER[:, 5:], library.mean(axis=0)), reference=pp.msc(library)
    )
    assert_scores_equal(records, expected)
    assert [record["nearest_id"] for record in records] == [
        f"L{index}" for index in expected.nearest_index
    ]
    [single] = run_command(f"outliers new/scan031.dpt {options}").records
    assert float(single["global_h"]) == pytest.approx(expected.global_h[30])


def test_outliers_flags_a_pattern_that_the_library_lacks(run_command):
    values = X[:5].copy()
    values[3] += 0.1 * (-1) ** np.arange(len(WAVELENGTHS))
    write_spectra("new.csv", values)
    records = run_command("outliers new.csv --reference s.csv --pc 3").records
    assert records[3]["global_outlier"] == "False"
    assert [record["id"] for record in records if record["residual_outlier"] == "True"] == ["L3"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "values"),
    [("--drop 7", np.delete(X, 6, axis=1)), ("--preprocess movav:3", pp.movav(X, 3))],
)
def test_scheduler_gives_the_local_selection(options, values, run_command):
    distributed = pytest.importorskip("distributed")
    np.save("m.npy", X)
    with distributed.LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        scheduler = f"--scheduler {cluster.scheduler_address}"
        result = run_command(f"voronoi-fps m.npy -k 6 {options} {scheduler} --report r.html")
    assert result.model == ps.voronoi_fps(values, 6).model.tolist()
