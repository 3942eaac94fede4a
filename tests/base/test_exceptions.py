import pickle

import pytest

from prospect_sampling import FileFormatError, InputError, InputTypeError, SamplingWarning
from prospect_sampling._base.exceptions import Column, FileRow, Option, Row

from .processes import run_python


@pytest.mark.parametrize(
    ("error_type", "base"),
    [
        (InputError, ValueError),
        (FileFormatError, ValueError),
        (InputTypeError, TypeError),
        (SamplingWarning, UserWarning),
    ],
)
def test_structured_message_keeps_its_references_through_pickling(error_type, base):
    suggestion = t"pass {Option('decimal', ',')} or {Option('drop')}"
    error = error_type(
        t"{Option('k')} fails at {Row(3)}, {Column('pH')} ({0.12345:.2f}): {suggestion}."
    )
    error = pickle.loads(pickle.dumps(error))
    assert isinstance(error, base)
    assert str(error) == """k fails at row 3 of X, column 'pH' (0.12): pass decimal="," or drop=."""
    assert error.options == [Option("k"), Option("decimal", ","), Option("drop")]
    assert (error.row, error.column) == (Row(3), Column("pH"))


def test_format_message_leaves_text_that_resembles_a_reference_unchanged():
    sample_id = "row 1 of X, k=3"
    cause = FileFormatError(t"{FileRow(7)} has the id {sample_id!r}")
    error = FileFormatError(t"a.csv: {cause}.")
    assert error.format_message(lambda reference: "<>") == "a.csv: <> has the id 'row 1 of X, k=3'."


def test_warning_is_attributed_to_the_caller_however_the_path_is_spelled(package_copy):
    code = """
import os, sys, warnings
sys.path.insert(0, os.path.join(os.getcwd(), "."))
from prospect_sampling._base import exceptions
package_code = compile("emit_warning('x')", exceptions.__file__, "exec")
with warnings.catch_warnings(record=True) as caught:
    exec(package_code, vars(exceptions))
print(caught[0].filename)
"""
    assert run_python(code, package_copy.parent) == "<string>"
