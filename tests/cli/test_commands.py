"""Each subcommand against its library function, and the form of errors and warnings."""

import inspect
from pathlib import Path

import numpy as np
import pytest

import prospect_sampling as ps
from prospect_sampling._base.exceptions import Column, InputError, Option, Row
from prospect_sampling._cli import commands, options, reading, run
from prospect_sampling._cli.console import Console
from prospect_sampling._samplers.registry import SAMPLERS, SamplerSpec

from .sample_files import (
    FIELDS,
    IDS,
    LABEL_COLUMNS,
    PROTEIN,
    SAMPLE_COUNT,
    SOILS,
    X,
    get_indices,
    snapshot_directory,
    write_rows,
    write_spectra,
)

LIBRARY_CALLS = {
    "ken-stone -k 5 --pc 3 --scale": lambda: ps.ken_stone(X, 5, pc=3, scale=True),
    "ken-stone -k 0.5 --pc 2 --no-center": lambda: ps.ken_stone(X, 24, pc=2, center=False),
    "ken-stone -k 5 --metric angle --init 1E5,007 --exclude Zoë --exclude s4": lambda: ps.ken_stone(
        X, 5, "angle", init=[1, 0], exclude=[2, 4]
    ),
    "ken-stone -k 4 --pc 2 --group id": lambda: ps.ken_stone(X, 4, pc=2, group=IDS),
    "ken-stone -k 7 --pc 2 --group field": lambda: ps.ken_stone(X, 7, pc=2, group=FIELDS),
    "duplex -k 5 --test-size 3 --pc 2": lambda: ps.duplex(X, 5, pc=2, test_size=3),
    "naes -k 3 --seed 0 --method 2": lambda: ps.naes(X, 3, seed=0, method=2),
    "puchwein --pc 3 -k 0.5 --min-sel 2": lambda: ps.puchwein(X, 3, 0.5, 2),
    "shenk-west --d-min 0.3 --pc 2": lambda: ps.shenk_west(X, 0.3, 2),
    "honigs -k 3 --type CR": lambda: ps.honigs(X, 3, "CR"),
    "voronoi-fps --init random --seed 3": lambda: ps.voronoi_fps(X, init="random", seed=3),
    "voronoi-fps -k 3 --columns 1100:1150": lambda: ps.voronoi_fps(X[:, :6], 3),
    "spxy -k 5 --y protein": lambda: ps.spxy(X, PROTEIN, 5),
    "random-sample -k 5 --seed 1": lambda: ps.random_sample(X, 5, seed=1),
    "stratified-sample -k 5 --y protein --seed 1": lambda: ps.stratified_sample(PROTEIN, 5, seed=1),
    "stratified-sample -k 8 --y soil --seed 1": lambda: ps.stratified_sample(SOILS, 8, seed=1),
    "facility-location -k 6": lambda: ps.facility_location(X, 6),
    "facility-location -k 6 --pc auto --init s9": lambda: ps.facility_location(X, 6, init=9),
}


@pytest.mark.parametrize("command_line", LIBRARY_CALLS)
def test_sampler_subcommand_matches_library(command_line, run_command):
    result = run_command(f"{command_line} s.csv --plot p.png")
    expected = LIBRARY_CALLS[command_line]()
    records = result.records
    assert len(records) == SAMPLE_COUNT
    assert list(records[0]) == ["row", "id", "set", "order", "distance"]
    for set_name in ("model", "test", "excluded"):
        assert get_indices(records, set_name) == getattr(expected, set_name).tolist()
    orders = [int(record["order"]) for record in records[: len(expected.model)]]
    assert orders == list(range(1, len(expected.model) + 1))
    assert "Read 48 samples" in result.stderr
    assert "Coverage" in result.stderr
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", SAMPLERS)
def test_sampler_subcommand_has_an_option_per_parameter(name):
    command = commands.build_command_group().commands[options.to_command_name(name)]
    parameters = set(inspect.signature(getattr(ps, name)).parameters) - {"X", "details", "cells"}
    assert parameters <= {parameter.name for parameter in command.params}


def select_last_rows(X, k, *, exclude=None, workers=None, progress=None):
    rows = np.arange(len(X))
    return ps.Selection(model=rows[-k:], test=rows[:-k], excluded=rows[:0], n_samples=len(X))


def test_registry_entry_becomes_subcommand(run_command, monkeypatch):
    spec = SamplerSpec(
        name="select_last_rows", module=__name__, summary="Last.", specific_parameters=("X", "k")
    )
    monkeypatch.setitem(SAMPLERS, spec.name, spec)
    assert run_command("select-last-rows s.csv -k 2").model == [46, 47]


@pytest.mark.parametrize("name", ["ken_stone", "duplex"])
def test_pc_defaults_to_auto_for_wavelengths(name, run_command):
    write_spectra("wide.csv", X[:20])
    expected = getattr(ps, name)(X[:20], 6, pc="auto")
    assert run_command(f"{options.to_command_name(name)} wide.csv -k 6").model == [*expected.model]


@pytest.mark.parametrize(("column_count", "expected_pc"), [(23, None), (24, "auto")])
def test_pc_defaults_to_auto_from_half_as_many_columns_as_rows(
    column_count, expected_pc, run_command
):
    values = np.random.default_rng(0).normal(size=(SAMPLE_COUNT, column_count))
    np.save("m.npy", values)
    expected = ps.ken_stone(values, 8, pc=expected_pc)
    assert run_command("ken-stone m.npy -k 8").model == expected.model.tolist()


def test_summary_reports_columns_components_and_coverage(run_command):
    result = run_command("ken-stone s.csv -k 5 --pc 3")
    expected = ps.coverage(X, ps.ken_stone(X, 5, pc=3), "mahal", pc=3)
    assert "40 wavelengths, 1100 to 1490" in result.stderr
    assert "Ignored columns: field, soil, protein" in result.stderr
    assert "Kept 3 principal components" in result.stderr
    assert f"radius {expected.radius:.3g}" in result.stderr
    assert f"msd {expected.msd:.3g}" in result.stderr
    assert "seed" not in result.stderr


def test_summary_baseline_draws_groups(run_command):
    result = run_command("ken-stone s.csv -k 9 --pc 3 --group field")
    selection = ps.ken_stone(X, 9, pc=3, group=FIELDS)
    grouped = ps.coverage(X, selection, group=FIELDS, repeats=5)
    ungrouped = ps.coverage(X, selection, repeats=5)
    assert f"(at random {grouped.random_radius:.3g})" in result.stderr
    assert f"(at random {ungrouped.random_radius:.3g})" not in result.stderr


def test_size_matches_library(run_command):
    result = run_command("size s.csv --sizes 4:40:6 --pc 2 --plot p.svg")
    expected = ps.size_curve(X, range(4, 41, 6), pc=2)
    assert [float(record["msd"]) for record in result.records] == expected.msd.tolist()
    assert f"Suggested size: {expected.suggested}" in result.stderr
    assert "<svg" in Path("p.svg").read_text("utf-8")


@pytest.mark.filterwarnings("default::prospect_sampling.SamplingWarning")
def test_size_passes_response_and_groups(run_command):
    records = run_command("size s.csv --method spxy --y protein --group field --seed 4").records
    with pytest.warns(ps.SamplingWarning):
        expected = ps.size_curve(X, range(2, 25), "spxy", y=PROTEIN, group=FIELDS, seed=4)
    assert [float(record["random_radius"]) for record in records] == [*expected.random_radius]


def test_demo_lists_only_selected_samples(run_command):
    result = run_command("demo")
    assert result.model == ps.ken_stone(ps.datasets.make_spectra().X, 10, pc=5).model.tolist()
    assert len(result.records) == 10


def test_execution_options_apply_while_reading(run_command, monkeypatch):
    calls = []

    def record_call(paths, **arguments):
        calls.append((arguments["workers"], arguments["progress"]))
        return ps.read_spectra(paths, **arguments)

    monkeypatch.setattr(reading, "read_spectra", record_call)
    run_command("ken-stone s.csv -k 3 --existing s.csv --workers 1 --no-progress")
    assert calls == [(1, False), (1, False)]


@pytest.mark.filterwarnings("default::prospect_sampling.SamplingWarning")
def test_warning_is_one_line_in_option_syntax(run_command):
    lines = run_command("ken-stone s.csv -k 99 --pc 2").stderr.splitlines()
    [warning] = [line for line in lines if line.startswith("Warning: ")]
    assert "-k 99" in warning
    assert "-k 48" in warning


@pytest.mark.parametrize(
    ("command_line", "status", "message"),
    [
        ("ken-stone s.csv", 2, "Missing option '-k'"),
        ("ken-stone -k 3", 2, "Missing argument 'FILE...'"),
        ("ken-stone none.csv -k 3", 2, "'none.csv' does not exist"),
        ("ken-stone s.csv -k nan", 2, "'nan' is not a number"),
        ("ken-stone s.csv -k 3 --range 1100", 2, "expected FIRST:LAST"),
        ("ken-stone s.csv -k 3 --preprocess smooth", 2, "the steps are absorbance, snv"),
        ("ken-stone s.csv -k 3 --preprocess savgol:1", 2, "expected savgol:M:P:W"),
        ("ken-stone s.csv -k 3 --preprocess resample:1100:1200:0", 2, "must not be 0"),
        ("ken-stone s.csv -k 3 --preprocess resample:1:2:1e-9", 2, "limited to 200,000"),
        ("ken-stone s.csv -k 3 --allocation equal", 2, "require --per-class"),
        ("ken-stone s.csv -k 3 --metric precomputed --preprocess snv", 2, "require spectra"),
        ("voronoi-fps s.csv --per-class soil", 2, "--per-class requires -k"),
        ("size s.csv --sizes x", 2, "expected a list such as 10,20,50"),
        ("size s.csv --method spxy", 2, "--method spxy requires --y"),
        ("size s.csv --y protein", 2, "--method ken-stone does not take --y"),
        ("ken-stone s.csv -k 3 --pc 0", 1, "--pc"),
        ("ken-stone s.csv -k 3 --init zz", 1, "--init names 'zz', which is not the id"),
        ("ken-stone s.csv -k 3 --init @ids.txt", 1, "there is also no file 'ids.txt'"),
        ("ken-stone s.csv -k 3 --init s4 --exclude s4", 1, "(id 's4') of s.csv, which is excluded"),
        ("ken-stone s.csv -k 3 --group farm", 1, "'farm'"),
        ("ken-stone s.csv -k 3 --group field,soil", 1, "not the name of exactly one column"),
        ("ken-stone s.csv -k 3 --range 900:1000", 1, "--range 900:1000 contains no wavelength"),
        ("ken-stone s.csv -k 3 --preprocess gap:1:2:1", 1, "gap:1:2:1 cannot be applied"),
        ("ken-stone s.csv -k 3 --validation 48", 1, "--validation 48 leaves none"),
        ("spxy s.csv -k 3 --y id", 1, "'Zoë' in column 'id' for sample 3 (id 'Zoë')"),
        ("honigs s.csv -k 3 -o ./s.csv", 1, "would overwrite an input"),
        ("honigs s.csv -k 3 -o no/p.csv", 1, "Create the directory no"),
        ("honigs s.csv -k 3 -o p.xls", 1, "must end in one of .csv"),
        ("honigs s.csv -k 3 --model-output p.json", 1, "must end in one of .csv"),
        ("honigs s.csv -k 3 -o p.csv --model-output ./p.csv", 1, "both name p.csv"),
    ],
)
def test_invalid_command_gets_one_line_and_writes_nothing(
    command_line, status, message, run_command
):
    before = snapshot_directory()
    result = run_command(command_line, status)
    assert message in result.error
    assert not result.stdout
    assert snapshot_directory() == before


def test_library_error_suggests_options_that_work(run_command):
    write_spectra("wide.csv", X[:20])
    error = run_command("ken-stone wide.csv -k 3 --metric mahal", 1).error
    assert "--pc auto" in error
    assert "--metric euclid" in error
    run_command("ken-stone wide.csv -k 3 --metric mahal --pc auto")


def test_library_error_names_the_sample(run_command):
    values = X.copy()
    values[2] = 0
    write_spectra("s.csv", values, **LABEL_COLUMNS)
    assert "sample 3 (id 'Zoë')" in run_command("ken-stone s.csv -k 3 --metric angle", 1).error


def test_single_spectrum_is_rejected(run_command):
    write_rows("one.dpt", zip(range(1100, 1140), X[0].tolist(), strict=True))
    assert "one.dpt holds one spectrum" in run_command("ken-stone one.dpt -k 3", 1).error


def test_console_formats_references_and_leaves_text_alone():
    command = commands.build_command_group().commands["ken-stone"]
    console = Console({parameter.name: parameter for parameter in command.params})
    console.row_describers["X"] = lambda index: f"sample {index + 1}"
    console.column_names = ["1100", "1102"]
    error = InputError(
        t"id 'pc=3 row 0 of X': {Row(0)}, {Column(1)}, {Option('skip_rows', 2)}, {Option('k')}, "
        t"{Option('header', False)}, {Option('transpose', True)}, {Option('sheet', 'My data')}"
    )
    assert console.format_message(error) == (
        "id 'pc=3 row 0 of X': sample 1, column '1102', --skip-rows 2, -k, --no-header, "
        "--transpose, --sheet 'My data'"
    )


@pytest.mark.parametrize("error_type", [ValueError, TypeError, EOFError])
def test_bug_is_not_reported_as_invalid_input(error_type, spectra_directory, monkeypatch):
    def raise_error(*_, **__):
        raise error_type("a bug")

    monkeypatch.setattr(reading, "read_spectra", raise_error)
    with pytest.raises(error_type, match="a bug"):
        commands.main(["honigs", "s.csv", "-k", "3"])


@pytest.mark.parametrize(
    ("error_type", "status", "message"),
    [(KeyboardInterrupt, 130, "Interrupted"), (MemoryError, 1, "not enough memory")],
)
def test_aborted_run_has_its_exit_status(error_type, status, message, run_command, monkeypatch):
    def raise_error(*_):
        raise error_type

    monkeypatch.setattr(run, "select_samples", raise_error)
    assert message in run_command("honigs s.csv -k 3", status).error


def test_program_without_arguments_prints_help(run_command):
    assert "facility-location" in run_command("", 2).stderr
    assert ps.__version__ in run_command("--version").stdout
