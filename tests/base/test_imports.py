"""Lazy imports, and the behavior without extras."""

from .processes import run_python


def test_names_resolve_when_several_threads_use_them_first():
    code = """
from concurrent.futures import ThreadPoolExecutor
import prospect_sampling as ps
names = ["ken_stone", "ken_stone", *ps.__all__]
with ThreadPoolExecutor(len(names)) as pool:
    pool.submit(__import__, "numba")
    print(list(pool.map(lambda name: getattr(ps, name).__name__, names)) == names)
"""
    assert run_python(code) == "True"


def test_help_works_without_extras_and_errors_name_the_extra():
    code = """
import pydoc, sys
sys.modules.update(dict.fromkeys(["sklearn", "matplotlib", "pandas", "dask"]))
import prospect_sampling as ps
print("ken_stone(" in pydoc.plain(pydoc.render_doc(ps)))
X = [[0], [1], [3]]
result = ps.ken_stone(X, 2)
for use_extra in [lambda: ps.model_selection, lambda: result.plot(X), result.to_frame]:
    try:
        use_extra()
    except ImportError as error:
        print(str(error).split('"')[1])
"""
    assert run_python(code).split() == ["True", ".[sklearn]", ".[plot]", ".[pandas]"]
