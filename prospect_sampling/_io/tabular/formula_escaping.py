"""The apostrophe that keeps a spreadsheet from evaluating a cell of delimited text."""

import re

#: Text that a spreadsheet would evaluate. A signed number and a lone "-" are not formulas.
#: Leading apostrophes match too, so that escaping is reversible.
_FORMULA = re.compile(r"'*+(?!-\Z|[-+][\d.,]+([eE][-+]?\d+)?\Z)(\s*[=+\-@]|[\t\r])")


def escape_formula(cell: str) -> str:
    """Prefix `cell` with an apostrophe if it starts like a formula."""
    return "'" + cell if _FORMULA.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Invert `escape_formula`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
