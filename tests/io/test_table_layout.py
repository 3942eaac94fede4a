"""Headers, ids, orientation and summary rows, and the options that errors suggest."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import prospect_sampling as ps

from .tables import (
    BODY,
    HEADER,
    IDS,
    ROWS,
    WAVELENGTHS,
    X,
    expand_lines,
    get_suggestions,
    join_rows,
    replace_cell,
    replace_wavelength_names,
)

SMALL_X = [[0.1, 0.3, 0.2], [0.2, 0.4, 0.1], [0.3, 0.5, 0.2]]
SMALL_BODY = "/A,.1,.3,.2/B,.2,.4,.1/C,.3,.5,.2"
COUNT_ROWS = (
    "/A,400,900,500,2100,1900/B,500,800,600,2500,2400"
    "/C,350,700,400,1900,3000/D,450,950,550,2300,2700"
)
COLUMNS = list(zip(*([row[0], *row[3:]] for row in ROWS), strict=True))


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        ("id,1100,1102,1104/A,.1,.3,.2,12.5/B,.2,.4,.1,13.1/C,.3,.5,.2,11", {}),
        ("Plot,1100,1102,1104/A,.1,.3,.2,rescan/B,.2,.4,.1/C,.3,.5,.2", {}),
        ("1100,1102,1104" + SMALL_BODY, {}),
        ("id,by,1100,1102,1104/A,Ann,.1,.3,.2/B,Ann,.2,.4,.1/C,Max,.3,.5,.2", {}),
        ("id,1100,1102,1104" + SMALL_BODY + "/Mean,.2,.4,.1667/SD,.1,.1,.0577", {}),
        ("id,1100,1102,1104/fwhm,10,10,10" + SMALL_BODY, {}),
        ("id,1100,1102,1104/band,1,2,3/unit,Abs,Abs,Abs" + SMALL_BODY, {}),
        ("nm,1100,1102,1104/id,,," + SMALL_BODY, {}),
        ("id,N,1100,1102,1104/,%,,,/A,1,.1,.3,.2/B,2,.2,.4,.1/C,3,.3,.5,.2", {}),
        ("on,Sample_Label,-10 cm-1,0 cm-1,10 cm-1/Mo,A,.1,.3,.2/Tu,B,.2,.4,.1/We,C,.3,.5,.2", {}),
        ("ok,code2,1100,1102,1104/yes,A,.1,.3,.2/no,B,.2,.4,.1/no,C,.3,.5,.2", {}),
        ("site,y,NO,NO2,CO/A,1,.1,.3,.2/B,2,.2,.4,.1/C,3,.3,.5,.2", {"drop": "y"}),
        ("name,y,TPSA,logD5.5,logD7.4/A,1,.1,.3,.2/B,2,.2,.4,.1/C,3,.3,.5,.2", {"drop": "y"}),
    ],
)
def test_read_spectra_reads_small_misleading_tables(rows, options, read_content):
    spectra = read_content(expand_lines(rows), **options)
    assert spectra.X.tolist() == SMALL_X
    assert spectra.ids == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("rows", "options", "shape"),
    [
        (",450,550,650,730,850" + COUNT_ROWS, {}, (4, 5)),
        ("id,1,2,3,4,5/W,9e4,8e4,9e4,7e4,9e4" + COUNT_ROWS, {"columns": "1:5"}, (5, 5)),
        ("1,510,620,580/2,530,600,570/3,490,640,560/4,500,610,590", {}, (4, 3)),
    ],
)
def test_read_spectra_distinguishes_counts_from_wavelengths(rows, options, shape, read_content):
    assert read_content(expand_lines(rows), **options).X.shape == shape


@pytest.mark.parametrize("header", [[], [["No.", *HEADER[3:]]]])
def test_read_spectra_takes_serial_numbers_as_ids(header, read_content):
    rows = [[str(number), *row[3:]] for number, row in enumerate(BODY, 1)]
    spectra = read_content(join_rows(header + rows))
    assert_array_equal(spectra.X, X)
    assert spectra.ids[-1] == "14"


def test_read_spectra_keeps_a_headerless_first_sample_that_ascends(read_content):
    values = np.random.default_rng(0).random((12, 4)).round(4)
    values[0].sort()
    assert_array_equal(read_content(join_rows(values.astype(str))).X, values)


def test_read_spectra_keeps_a_headerless_first_sample_that_is_empty(read_content):
    rows = [[f"s{number}", *row[3:]] for number, row in enumerate(BODY)]
    content = "Soil scans\n" + join_rows([["s99", *[""] * 24], *rows])
    assert read_content(content, drop_incomplete=True).incomplete.tolist() == [0]


def test_read_spectra_rejects_a_total_that_does_not_match(read_content):
    # The formula SUM(D:D) includes the header.
    total = ["Total", "", "", *map(str, X.sum(axis=0) + WAVELENGTHS)]
    maximum = ["Max", "", "", *map(str, X.max(axis=0))]
    for rows in ([*ROWS, total], [*ROWS, total, maximum]):
        with pytest.raises(ps.FileFormatError, match="id in row 16 is 'Total'"):
            read_content(join_rows(rows))


def test_read_spectra_rejects_a_subtotal(read_content):
    with pytest.raises(ps.FileFormatError, match="id in row 6 is 'Subtotal'"):
        read_content(replace_cell(5, 0, "Subtotal"))


def test_read_spectra_keeps_a_sample_named_like_a_standard(read_content):
    assert read_content(join_rows([*ROWS, ["Std", *BODY[0][1:]]])).ids == [*IDS, "Std"]


def test_read_spectra_keeps_repeated_and_unnamed_columns(read_content):
    spectra = read_content(
        expand_lines(
            "id,fat,,fat,400,410,420,430,440/A,1,x,2,.1,.3,.2,.4,.1/B,3,y,4,.2,.4,.1,.3,.2"
        )
    )
    assert spectra.other == {
        "fat (column 2)": ["1", "3"],
        "column 3": ["x", "y"],
        "fat (column 4)": ["2", "4"],
    }


@pytest.mark.parametrize("names", [IDS, list(map(str, range(1001, 1015))), None])
def test_read_spectra_suggests_transposing_samples_in_columns(names, read_content):
    header = [["Wavelength", *names]] if names else []
    content = join_rows([*header, *COLUMNS[1:]])
    with pytest.raises(ps.FileFormatError) as raised:
        read_content(content)
    assert get_suggestions(raised.value) == [{"transpose": True}]
    spectra = read_content(content, transpose=True)
    assert_array_equal(spectra.X, X)
    assert spectra.ids == names


def test_read_spectra_rejects_a_needless_transpose(read_content):
    with pytest.raises(ps.FileFormatError, match="Omit transpose="):
        read_content(join_rows([[row[0], *row[3:]] for row in ROWS]), transpose=True)


@pytest.mark.parametrize(("pattern", "count"), [("V{}", 24), ("VSA1{}", 9), ("{}", 24)])
def test_read_spectra_requires_descriptors_to_be_named(pattern, count, read_content):
    names = [pattern.format(index) for index in range(count)]
    content = join_rows(
        [["name", "logS", *names], *([*row[:2], *row[3 : 3 + count]] for row in BODY)]
    )
    with pytest.raises(ps.FileFormatError) as raised:
        read_content(content)
    assert [option.name for option in raised.value.options] == ["columns", "drop"]
    for options in ({"drop": "logS"}, {"columns": f"{names[0]}:{names[-1]}"}, {"columns": names}):
        spectra = read_content(content, **options)
        assert_array_equal(spectra.X, X[:, :count])
        assert spectra.ids == IDS
        assert spectra.wavelengths is None
        assert list(spectra.other) == ["logS"]


SECOND_AXIS = ["id", "", "", *(f"{1e7 / wavelength:.1f}" for wavelength in WAVELENGTHS)]
TWO_SETS = [*(f"vis{w}" for w in range(400, 412)), *(f"nir{w}" for w in range(900, 912))]
#: For each ambiguous table, the shape that each suggested option gives, in order.
AMBIGUOUS_TABLES = {
    "header or sample": (expand_lines("E,450,550,650,730,850" + COUNT_ROWS), [(4, 5), (5, 5)]),
    "one row": ("A,.1,.3,.2,.4\n", [(1, 4)]),
    "year": (
        expand_lines("id,2023,1100,1102,1104/A,12,.1,.3,.2/B,13,.2,.4,.1"),
        [(2, 3), (2, 4)],
    ),
    "target without a header": (
        expand_lines("A,12.5,.1,.3,.2,.2/B,13.1,.2,.4,.1,.3/C,11.2,.3,.5,.2,.1"),
        [(3, 4), (3, 5)],
    ),
    "two targets without a header": (join_rows(BODY), [(14, 24), (14, 26)]),
    "units down a column": (
        expand_lines("band,S101,S102,S103/400 nm,5,9,2/410 nm,1,3,8/420 nm,7,2,2/430 nm,3,9,4"),
        [(3, 4)],
    ),
    "wavelengths down a column": (
        expand_lines("Wavelength,101,102,103/400,5,9,2/410,1,3,8/420,7,2,2/430,3,9,4"),
        [(3, 4)],
    ),
    "wavenumbers beside two spectra": (
        expand_lines("4000,.5,.1/3998.07,.2,.4/3996.14,.9,.3/3994.21,.1,.8"),
        [(2, 4)],
    ),
    "second axis": ("Title\n" + join_rows([HEADER, SECOND_AXIS, *BODY]), [(14, 24), (15, 24)]),
    "band widths or sample": (expand_lines("id,1100,1102,1104/,10,10,10" + SMALL_BODY), [(4, 3)]),
    "two sets": (replace_wavelength_names(TWO_SETS), [(14, 12), (14, 12), (14, 24)]),
    "inner column": (replace_cell(0, 9, "pH"), [(14, 23), (14, 24)]),
    "other notation": (replace_cell(0, 26, "1146 nm"), [(14, 24), (14, 23)]),
    "missing wavelength": (replace_cell(0, 3, "#N/A"), [(14, 24), (14, 23)]),
    "blank wavelength": (replace_cell(0, 26, ""), [(14, 24), (14, 23)]),
    "unparsed notation": (replace_cell(0, 3, "1.1D+03"), [(14, 24), (14, 23)]),
    "thousands": (expand_lines('id,400,410/A,"1,234","2,345"/B,"3,456","1,567"'), [(2, 2)] * 2),
    "missing value": (replace_cell(3, 5, ""), [(14, 24)]),
}


@pytest.mark.parametrize("case", AMBIGUOUS_TABLES)
def test_read_spectra_suggests_options_that_work(case, read_content):
    content, expected_shapes = AMBIGUOUS_TABLES[case]
    with pytest.raises(ps.FileFormatError) as raised:
        read_content(content)
    results = [read_content(content, **options) for options in get_suggestions(raised.value)]
    assert [spectra.X.shape for spectra in results] == expected_shapes
    for spectra in results:
        if spectra.X.shape == X.shape and not len(spectra.incomplete):
            assert_array_equal(spectra.X, X)


def test_read_spectra_suggests_a_drop_that_includes_the_given_one(read_content):
    content = replace_cell(0, 9, "pH")
    with pytest.raises(ps.FileFormatError) as raised:
        read_content(content, drop="1146")
    assert get_suggestions(raised.value)[0] == {"drop": "1146,pH"}


@pytest.mark.parametrize("option", ["id", "columns", "drop", "keep_aside"])
def test_read_spectra_rejects_an_unknown_column(option, read_content):
    with pytest.raises(ps.FileFormatError, match=f"no column 'fat' for {option}=.*id, protein"):
        read_content(join_rows(), **{option: "fat"})
