"""The output formats, reading outputs back, and the protection of existing files."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import prospect_sampling as ps
from prospect_sampling import preprocessing as pp
from prospect_sampling._base.exceptions import InputError
from prospect_sampling._cli import output, table_formats

from .sample_files import (
    FIELDS,
    IDS,
    LABEL_COLUMNS,
    PROTEIN,
    SOILS,
    WAVELENGTHS,
    X,
    get_indices,
    make_rows,
    read_records,
    read_workbook,
    snapshot_directory,
    write_rows,
    write_scan_directory,
    write_spectra,
)

RANK_ALL = "ken-stone s.csv -k 48 --pc 2"


def test_ids_stay_text_in_every_format(run_command):
    expected = ps.ken_stone(X, 48, pc=2)
    ids = [IDS[index] for index in expected.model]
    for suffix in ("csv", "tsv", "json", "xlsx"):
        run_command(f"{RANK_ALL} -o out.{suffix}")
    records = read_records("out.csv")
    assert [record["id"] for record in records] == [name.replace("=", "'=") for name in ids]
    assert [float(record["distance"] or "inf") for record in records] == [*expected.distances]
    assert read_records("out.tsv", "\t") == records
    assert [record["id"] for record in json.loads(Path("out.json").read_text("utf-8"))] == ids
    assert [row[1] for row in read_workbook("out.xlsx")] == ["id", *ids]


def test_csv_has_a_byte_order_mark_only_for_non_ascii_text(run_command):
    write_spectra("s.csv", id=FIELDS, site=["Liège"] * len(X))
    run_command(f"{RANK_ALL} -o plain.csv")
    run_command(f"{RANK_ALL} -o kept.csv --keep-columns")
    assert Path("plain.csv").read_bytes().startswith(b"row,")
    assert Path("kept.csv").read_bytes().startswith(b"\xef\xbb\xbfrow,")


def test_kept_columns_and_their_names_stay_text(run_command):
    notes = ["=A1", "@SUM(A1)", "-2+3", "a;=1", "-1.5e-3", "-", "007", "two\nlines"] * 6
    escaped = ["'=A1", "'@SUM(A1)", "'-2+3", *notes[3:8]] * 6
    write_spectra("s.csv", id=IDS, **{"=note": notes, "set": SOILS})
    for suffix in ("csv", "xlsx"):
        run_command(f"{RANK_ALL} --keep-columns -o out.{suffix} --model-output model.{suffix}")
    records = read_records("out.csv")
    order = get_indices(records)
    assert list(records[0]) == ["row", "id", "set", "order", "distance", "'=note", "input_set"]
    assert [record["input_set"] for record in records] == [SOILS[index] for index in order]
    for name, column in [("out", 5), ("model", 1)]:
        cells = [record["'=note"] for record in read_records(f"{name}.csv")]
        assert cells == [escaped[index] for index in order]
        assert '"a;=1"' in Path(f"{name}.csv").read_text("utf-8")
        cells = [row[column] for row in read_workbook(f"{name}.xlsx")]
        assert cells == ["=note", *(notes[index] for index in order)]


def test_kept_columns_list_the_scans_of_a_sample(run_command):
    records = run_command("ken-stone s.csv -k 3 --replicates field --keep-columns").records
    [record] = [record for record in records if record["id"] == "f2"]
    assert (record["input_id"], record["soil"]) == ("s6, s7, s8", "clay")
    assert "field" not in record


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_subset_outputs_hold_the_unprocessed_input(suffix, run_command):
    result = run_command(
        "ken-stone s.csv -k 6 --exclude =1+1 --range 1200:1400 --preprocess snv --validation 5 "
        f"--seed 1 --model-output model.{suffix} --test-output test.{suffix}"
    )
    for name, set_name in [("model", "model"), ("test", "validation")]:
        indices = get_indices(result.records, set_name)
        spectra = ps.read_spectra(f"{name}.{suffix}")
        assert_array_equal(spectra.X, X[indices])
        assert spectra.ids == [IDS[index] for index in indices]
        assert list(spectra.other) == ["field", "soil", "protein"]
        assert list(spectra.other["soil"]) == [SOILS[index] for index in indices]


def test_test_output_holds_the_test_set_without_validation(run_command):
    result = run_command("duplex s.csv -k 6 --test-size 4 --test-output test.csv")
    assert_array_equal(ps.read_spectra("test.csv").X, X[get_indices(result.records, "test")])


def write_decimal_commas():
    rows = [[str(cell).replace(".", ",") for cell in row] for row in make_rows(**LABEL_COLUMNS)]
    write_rows("s.csv", rows, ";")


def write_descriptors():
    header, *rows = make_rows(**LABEL_COLUMNS)
    write_rows("s.csv", [[*header[:4], *(f"d{name}x{name[1:3]}" for name in header[4:])], *rows])


#: For each layout: a function that writes the input, and the arguments that read it.
LAYOUTS = {
    "directory": (lambda: write_scan_directory("scans"), "scans"),
    "npy": (lambda: np.save("m.npy", X), "m.npy"),
    "npy with an id": (lambda: np.save("m.npy", np.c_[np.arange(48), X]), "m.npy --id 1"),
    "npy with a dropped column": (
        lambda: np.save("m.npy", np.insert(X, 5, 9, axis=1)),
        "m.npy --drop 6",
    ),
    "no header": (lambda: write_rows("s.csv", make_rows()[1:]), "s.csv"),
    "no header, skipped rows": (
        lambda: write_rows("s.csv", make_rows(np.vstack([X[:2] * 9, X]))[1:]),
        "s.csv --skip-rows 2",
    ),
    "skipped rows": (
        lambda: write_rows("s.csv", [[1, 2], [3, 4], *make_rows()]),
        "s.csv --skip-rows 2",
    ),
    "transposed": (
        lambda: write_rows("s.csv", zip(*make_rows(), strict=True)),
        "s.csv --transpose",
    ),
    "transposed, numbered samples": (
        lambda: write_rows("s.csv", zip(*make_rows(Wavelength=range(201, 249)), strict=True)),
        "s.csv --transpose",
    ),
    "decimal commas": (write_decimal_commas, "s.csv --decimal ,"),
    "descriptors": (write_descriptors, "s.csv --drop protein"),
}


@pytest.mark.parametrize("count", [1, 2, 9])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_model_output_reads_back_as_existing(layout, count, run_command):
    write_input, arguments = LAYOUTS[layout]
    write_input()
    first = run_command(f"voronoi-fps {arguments} -k {count} --model-output model.csv")
    second = run_command(f"voronoi-fps {arguments} -k 5 --existing model.csv")
    assert first.model + second.model == ps.voronoi_fps(X, count + 5).model.tolist()


NUMBERS = [str(9000 + 7 * index) for index in range(len(X))]
ROW_NUMBERS = [str(index + 1) for index in range(len(X))]
FORMULA_IDS = [f"{prefix}{index}" for index in range(12) for prefix in ("=A", "-B", "'=C", "'D")]
#: For each case: the columns before the spectrum, the reader's options, and the expected ids.
ID_LAYOUTS = {
    "numeric ids": ({"barcode": NUMBERS, "note": IDS}, "--id barcode", NUMBERS),
    "another column named id": ({"id": IDS, "barcode": NUMBERS}, "--id barcode", NUMBERS),
    "unnamed index": ({"": NUMBERS}, "", NUMBERS),
    "classes before ids": ({"soil": SOILS, "Probe": IDS}, "", IDS),
    "no ids": ({"soil": SOILS}, "", ROW_NUMBERS),
    "formulas": ({"id": [name.replace("'=", "''=") for name in FORMULA_IDS]}, "", FORMULA_IDS),
}


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("layout", ID_LAYOUTS)
def test_model_output_preserves_ids(layout, suffix, run_command):
    columns, options, expected_ids = ID_LAYOUTS[layout]
    write_spectra("s.csv", **columns)
    result = run_command(f"voronoi-fps s.csv -k 8 {options} --model-output model.{suffix}")
    spectra = ps.read_spectra(f"model.{suffix}")
    assert spectra.ids == [expected_ids[index] for index in result.model]
    assert_array_equal(spectra.X, X[result.model])


def test_reference_uses_the_id_option(run_command):
    header, *rows = make_rows(barcode=NUMBERS, protein=PROTEIN)
    write_rows("s.csv", [[*header[:2], *(f"d{name}x{name[1:3]}" for name in header[2:])], *rows])
    options = "--id barcode --drop protein"
    model = run_command(f"voronoi-fps s.csv -k 8 {options} --model-output model.csv").model
    records = run_command(f"outliers s.csv --pc 2 {options} --reference model.csv").records
    assert [records[index]["nearest_id"] for index in model] == [NUMBERS[index] for index in model]


def test_model_output_of_a_cube_has_the_ids_of_the_result(run_command):
    X.astype("<f8").tofile("cube.img")
    Path("cube.hdr").write_text(
        "ENVI\nsamples = 8\nlines = 6\nbands = 40\nheader offset = 0\ndata type = 5\n"
        f"interleave = bip\nbyte order = 0\nwavelength = {{{str(WAVELENGTHS.tolist())[1:-1]}}}\n"
    )
    result = run_command("voronoi-fps cube.hdr -k 5 --model-output model.csv")
    spectra = ps.read_spectra("model.csv")
    assert spectra.ids == [record["id"] for record in result.records[:5]]
    assert spectra.other["sample"] == [record["sample"] for record in result.records[:5]]
    assert "Ignored columns: none." in result.stderr


def test_replicate_separator_groups_files_and_the_library(run_command):
    for index in range(len(X) // 3):
        write_scan_directory("scans", X[3 * index : 3 * index + 3], prefix=f"plot_{index:02}_")
    options = "--replicates id --replicate-separator _ --exclude plot_15"
    first = run_command(f"voronoi-fps scans -k 4 {options} --model-output model.csv")
    second = run_command(f"voronoi-fps scans -k 3 {options} --existing model.csv")
    expected = ps.voronoi_fps(pp.average_replicates(X, FIELDS).X, 7, exclude=15).model.tolist()
    assert first.model + second.model == expected
    assert first.records[0]["id"] == f"plot_{expected[0]:02}"
    assert first.stderr.startswith("Read 48 samples from scans (48 files).\n")
    assert "Ignored columns: none." in first.stderr
    assert "Averaged 12 scans into 4 samples." in second.stderr
    assert "Warning" not in first.stderr
    assert list(read_records("model.csv")[0])[:3] == ["id", "file", "1100"]
    for incomplete_options in ("", "--replicates id"):
        result = run_command(f"voronoi-fps scans -k 4 {incomplete_options}")
        assert "pass --replicates id --replicate-separator _." in result.stderr
    error = run_command("voronoi-fps scans -k 4 --replicate-separator _", 2).error
    assert "requires --replicates" in error


def test_repeated_ids_get_a_warning_unless_grouped(run_command):
    write_spectra("s.csv", sample=FIELDS)
    assert "pass --replicates sample." in run_command("ken-stone s.csv -k 6").stderr
    assert "Warning" not in run_command("ken-stone s.csv -k 6 --group sample").stderr


def test_row_number_ids_are_reported(run_command):
    write_spectra("s.csv", barcode=NUMBERS)
    assert "The ids are row numbers" in run_command("ken-stone s.csv -k 6").stderr
    assert "row numbers" not in run_command("ken-stone s.csv -k 6 --id barcode").stderr


def test_stray_file_error_says_how_to_skip_it(run_command):
    write_scan_directory("scans")
    Path("scans/log.txt").write_text("Lamp changed on Monday\nAll fine\n")
    error = run_command("ken-stone scans -k 6", 1).error
    assert "log.txt" in error
    assert error.endswith("move it out of the directory.")


def test_options_spell_a_line_break_in_a_column_name_as_a_space(run_command):
    header, *rows = make_rows(id=IDS, **{"field\nname": FIELDS, "dry\nmatter": PROTEIN})
    write_rows("s.csv", [[*row[:2], *row[3:9], row[2], *row[9:]] for row in [header, *rows]])
    assert "--drop 'dry matter'" in run_command("voronoi-fps s.csv -k 3", 1).error
    result = run_command("voronoi-fps s.csv -k 3 --drop 'dry matter' --replicates 'field name'")
    assert result.model == ps.voronoi_fps(pp.average_replicates(X, FIELDS).X, 3).model.tolist()
    assert "Ignored columns: dry matter." in result.stderr


def test_model_output_reads_back_with_ranges_steps_and_replicates(run_command):
    options = "--replicates field --range 1100:1250 --range 1300:1490 --preprocess snv --exclude s7"
    first = run_command(f"voronoi-fps s.csv -k 8 {options} --model-output model.csv")
    second = run_command(f"voronoi-fps s.csv -k 4 {options} --existing model.csv")
    averaged = pp.average_replicates(np.delete(X, 7, axis=0), np.delete(FIELDS, 7)).X
    values = pp.standard_normal_variate(np.delete(averaged, range(16, 20), axis=1))
    assert first.model + second.model == ps.voronoi_fps(values, 12).model.tolist()

    records = run_command(f"outliers s.csv --pc 2 {options} --reference model.csv").records
    expected = ps.compute_outlier_scores(values, 2, reference=values[first.model])
    assert_allclose([float(record["global_h"]) for record in records], expected.global_h)
    for index in first.model:
        assert records[index]["nearest_id"] == records[index]["id"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("s.csv --model-output link.csv", "would overwrite an input"),
        ("s.csv --existing old.csv --test-output old.csv", "would overwrite an input"),
        ("s.csv --exclude @ids.txt -o ids.txt", "would overwrite an input"),
        ("scans -o hard_link.csv", "would overwrite an input"),
        ("scans -o scans/picks.csv", "inside the input directory scans"),
        ("scans --report scans/report.html", "inside the input directory scans"),
        ("s.csv --existing scans --model-output scans/../scans/m.xlsx", "inside the input dir"),
    ],
)
def test_output_never_replaces_or_joins_an_input(arguments, message, run_command):
    write_scan_directory("scans")
    write_spectra("old.csv")
    Path("ids.txt").write_text("s5\n")
    Path("link.csv").symlink_to("s.csv")
    Path("hard_link.csv").hardlink_to("scans/scan003.dpt")
    before = snapshot_directory()
    assert message in run_command(f"ken-stone -k 3 {arguments}", 1).error
    assert snapshot_directory() == before


def test_replaced_output_keeps_its_mode_and_link(run_command):
    Path("real.csv").touch(0o640)
    Path("link.csv").symlink_to("real.csv")
    mode = Path("real.csv").stat().st_mode
    run_command(f"{RANK_ALL} -o link.csv --model-output model.csv")
    assert Path("link.csv").is_symlink()
    assert Path("real.csv").stat().st_mode == mode
    assert len(read_records("real.csv")) == len(X)


ALL_OUTPUTS = "-o p.csv --model-output model.csv --test-output test.csv --plot p.png"


def test_failed_write_changes_no_output(run_command, monkeypatch):
    def raise_error(table, file, delimiter):
        file.write("row,id")
        if file.name.endswith("p.csv"):
            raise OSError(28, "No space left on device")

    Path("p.csv").write_text("earlier")
    Path("model.csv").write_text("earlier")
    before = snapshot_directory()
    monkeypatch.setattr(table_formats, "write_delimited", raise_error)
    error = run_command(f"honigs s.csv -k 3 {ALL_OUTPUTS}", 1).error
    assert error == "Error: Cannot write p.csv: No space left on device."
    assert snapshot_directory() == before


@pytest.mark.parametrize("locked_name", ["model.csv", "p.csv", "p.png"])
def test_failed_rename_restores_the_other_outputs(locked_name, run_command, monkeypatch):
    """On Windows, a file that is open in Excel cannot be renamed or replaced."""
    replace = os.replace

    def replace_unless_locked(source, target):
        if Path(locked_name).resolve() in (source, target):
            raise PermissionError(13, "Permission denied")
        replace(source, target)

    Path("p.csv").write_text("earlier")
    Path("model.csv").write_text("earlier")
    before = snapshot_directory()
    monkeypatch.setattr(output.os, "replace", replace_unless_locked)
    assert f"Cannot write {locked_name}" in run_command(f"honigs s.csv -k 3 {ALL_OUTPUTS}", 1).error
    assert snapshot_directory() == before


@pytest.mark.parametrize("record", [["x" * 32_768], [0.5] * 16_385])
def test_workbook_beyond_its_limits_is_rejected(record, tmp_path):
    table = table_formats.Table(header=None, records=[record])
    with pytest.raises(InputError, match="exceeds the limits of xlsx"):
        table_formats.write_table(table, tmp_path / "out.xlsx")
