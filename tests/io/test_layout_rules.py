"""Each layout predicate, on one input for which it holds and one for which it does not."""

import numpy as np
import pytest

from prospect_sampling._io.tabular import column_selection, orientation, row_rules, sequences
from prospect_sampling._io.tabular.id_detection import holds_ids
from prospect_sampling._io.tabular.number_parsing import parse_number_any_locale
from prospect_sampling._io.tabular.row_rules import RowKind
from prospect_sampling._io.tabular.sources import make_row

ABSORBANCES = ["s1,.4,.2,.5,.3", "s2,.3,.6,.1,.2", "s3,.5,.2,.4,.1"]
COUNTS = ["s1,4,0,9,3", "s2,3,6,1,2", "s3,5,2,4,1"]
ASCENDING = ["s1,.1,.2,.5,.6", "s2,.3,.4,.5,.9"]


def build_candidate(line, sample_lines=ABSORBANCES):
    rows = [make_row(1, text.split(",")) for text in [line, *sample_lines]]
    values = np.array(
        [[parse_number_any_locale(row.get_cell(c)) for c in range(5)] for row in rows]
    )
    return row_rules.build_candidate_row(rows[0], values[0], rows[1:], values[1:])


@pytest.mark.parametrize(
    ("rule", "matching_line", "other_line"),
    [
        (row_rules.has_sample_id, "s17,1,2,3,4", "t17,1,2,3,4"),
        (row_rules.has_blank_label, ",1,2,3,4", "a,1,2,3,4"),
        (row_rules.has_header_label, "Sample ID,1,2,3,4", "Ann,1,2,3,4"),
        (row_rules.is_text_row, "a,b,c,d,4", "a,NA,NA,<LOD,4"),
        (row_rules.has_distinct_names, "a,b,c,d,e", "a,ERR,ERR,ERR,ERR"),
        (row_rules.has_wavelength_names, "a,X400,X410,X420,X430", "a,V1,V2,V3,V4"),
        (row_rules.is_failed_measurement, "s0,ERR,ERR,ERR,ERR", "s0,a,b,c,d"),
        (row_rules.is_annotation_row, "FWHM,9,9,9,9", "a,9,9,9,9"),
        (row_rules.is_annotation_row, "a,%,[nm],a.u.,g/kg", "a,ERR,ERR,ERR,ERR"),
        (row_rules.is_annotation_row, "channel,7,8,9,10", "channel,.3,.1,.4,.2"),
        (row_rules.is_orange_type_row, "d,c,c,c,c", "d,e,f,g,c"),
        (row_rules.is_constant_row, "a,9,9,9,9", "a,9,9,9,8"),
        (row_rules.is_band_number_row, "a,1,2,3,4", "a,2,3,4,5"),
        (row_rules.is_outside_data_range, "a,7,9,8,7", "a,.7,.9,.8,.7"),
        (row_rules.is_sorted_axis, "a,400,410,425,430", "a,.1,.2,.4,.5"),
        (row_rules.is_labeled_axis, "id,.1,.2,.4,.5", "a,.1,.2,.4,.5"),
        (row_rules.is_unsorted_axis, "a,400,900,425,630", "a,999,999,999,999"),
        (row_rules.is_possible_axis, "a,.1,.2,.3,.4", "a,.1,.2,.4,.5"),
        (row_rules.is_incomplete_sample, "a,.1,.2", "Temperature,23"),
    ],
)
def test_row_rule_separates_its_examples(rule, matching_line, other_line):
    assert rule(build_candidate(matching_line))
    assert not rule(build_candidate(other_line))


@pytest.mark.parametrize(
    ("rule", "matching_samples", "other_samples"),
    [
        (row_rules.is_within_integer_data, COUNTS, ABSORBANCES),
        (row_rules.has_unordered_samples, ABSORBANCES, ASCENDING),
    ],
)
def test_row_rule_depends_on_the_samples(rule, matching_samples, other_samples):
    assert rule(build_candidate("a,1,2,3,4", matching_samples))
    assert not rule(build_candidate("a,1,2,3,4", other_samples))


def test_is_orange_role_row_rejects_a_sample():
    assert row_rules.is_orange_role_row(make_row(3, ["class", "", "meta"]))
    assert not row_rules.is_orange_role_row(make_row(3, ["class", "0.3"]))


@pytest.mark.parametrize(
    ("line", "first_kind", "later_kind"),
    [
        ("id,a,b,c,d", RowKind.NAMES, RowKind.ANNOTATION),
        ("x,X400,X410,X420,X430", RowKind.NAMES, RowKind.NAMES),
        ("x,400,410,420,430", RowKind.WAVELENGTHS, RowKind.WAVELENGTHS),
        ("s0,400,410,420,430", RowKind.AMBIGUOUS, RowKind.SAMPLE),
        ("s0,ERR,ERR,ERR,ERR", RowKind.SAMPLE, RowKind.SAMPLE),
        (",9,9,9,9", RowKind.SAMPLE, RowKind.AMBIGUOUS),
        ("x,.3,.1,.4,.2", RowKind.SAMPLE, RowKind.SAMPLE),
    ],
)
def test_classify_row_depends_on_its_position(line, first_kind, later_kind):
    assert row_rules.classify_first_row(build_candidate(line)) is first_kind
    assert row_rules.classify_later_row(build_candidate(line)) is later_kind


@pytest.mark.parametrize(
    ("predicate", "matching_values", "other_values"),
    [
        (sequences.is_nearly_monotonic, [*range(50), *range(45, 99)], [1, 3, 2, 4]),
        (sequences.is_consecutive, [7, 8, 9], [7, 9, 11]),
        (sequences.is_counter, [1, 2, 3], [7, 8, 9]),
        (sequences.is_evenly_spaced, [9, 7, 5, 3], [1, 1, 1, 1]),
        (sequences.is_smoothly_spaced, [10, 20, 31, 43], [10, 20, 22, 43]),
        (sequences.has_similar_steps, [10, 12, 15, 17], [10, 11, 16, 17]),
        (sequences.is_wavelength_grid, [400, 402, 404], [400, 401, 402]),
        (sequences.are_integers, [1, np.nan, -3], [1, -2.5]),
        (column_selection.is_detached_start, [2023, 400, 402, 404], [390, 400, 402, 404]),
        (column_selection.is_single_axis, [400, 402, 404, 409], [400, 402, 404, 2023]),
    ],
)
def test_sequence_predicate_separates_its_examples(predicate, matching_values, other_values):
    assert predicate(np.array(matching_values, float))
    assert not predicate(np.array(other_values, float))


def test_continues_values_compares_the_first_step_with_the_next_ones():
    assert column_selection.continues_values(np.array([[0.1, 0.2, 0.4, 0.5]]))
    assert not column_selection.continues_values(np.array([[12.5, 0.2, 0.4, 0.5]]))


def test_orientation_rules_separate_their_examples():
    assert orientation.has_axis_name("Raman shift")
    assert not orientation.has_axis_name("Sample ID/Wavelength")
    assert orientation.has_unit("400 nm")
    assert not orientation.has_unit("depth 10 cm")


def test_holds_ids_accepts_replicates_and_rejects_labels():
    assert holds_ids("plot", list("aaabbbccc"))
    assert holds_ids("sample id", list("aaaaabbbbb"))
    assert not holds_ids("plot", list("aaaaabbbbb"))
    assert not holds_ids("train", ["TRUE", "FALSE"])
