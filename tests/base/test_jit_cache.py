"""The kernel cache is never stale, and none of its failures is fatal."""

import ast
import importlib
import shutil
from pathlib import Path

import pytest

import prospect_sampling as ps
from prospect_sampling._base.jit_cache import find_dependencies

from .processes import read_stdout, run_python, start_python

pytestmark = pytest.mark.large

#: Compiles one small kernel, which calls a function in another module.
CALL = """
import numpy as np
from prospect_sampling._blocks.row_view import compute_squared_distances, view_array
print(compute_squared_distances(view_array(np.ones((1, 9))), np.zeros(9)))
"""
EXPECTED = "[9.]"


def iter_kernel_modules():
    root = Path(ps.__file__).parent
    for path in sorted(root.rglob("*.py")):
        tree = ast.parse(path.read_text("utf-8"))
        imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
        if any((node.module or "").rpartition(".")[2] == "jit" for node in imports):
            parts = path.relative_to(root.parent).with_suffix("").parts
            yield ".".join(parts), imports


def test_cache_key_covers_everything_that_a_kernel_module_imports():
    kernel_modules = dict(iter_kernel_modules())
    assert len(kernel_modules) > 15
    for name, imports in kernel_modules.items():
        module = importlib.import_module(name)
        dependencies = find_dependencies(name)
        assert {name, "prospect_sampling._base.jit", "prospect_sampling._base.host"} <= dependencies
        for node in imports:
            source = importlib.util.resolve_name("." * node.level + node.module, module.__package__)
            if source.startswith("prospect_sampling"):
                assert source in dependencies, name
                # A name that is imported from a package could be a module with its own source.
                assert not hasattr(importlib.import_module(source), "__path__"), name


def test_cache_is_invalidated_by_a_change_in_another_module(package_copy):
    assert run_python(CALL, package_copy.parent) == EXPECTED
    source = package_copy / "_base" / "distance_kernels.py"
    text = source.read_text()
    source.write_text(
        text.replace("+ differences * differences", "+ differences * differences * 4.0")
    )
    assert run_python(CALL, package_copy.parent) == "[36.]"


def test_cache_is_separate_for_each_vector_width(tmp_path):
    for width, expected in [("256", "saved"), ("512", "saved"), ("256", "loaded")]:
        log = run_python(
            CALL,
            NUMBA_CACHE_DIR=str(tmp_path),
            NUMBA_DEBUG_CACHE="1",
            PROSPECT_SAMPLING_VECTOR_BITS=width,
        )
        assert f"data {expected}" in log


def test_cache_is_shared_by_two_cold_processes(tmp_path):
    processes = [start_python(CALL, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    assert [read_stdout(process) for process in processes] == [EXPECTED] * 2
    log = run_python(CALL, NUMBA_CACHE_DIR=str(tmp_path), NUMBA_DEBUG_CACHE="1")
    assert "data loaded" in log
    assert "data saved" not in log


def test_truncated_cache_files_are_replaced(tmp_path):
    variables = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
    run_python(CALL, **variables)
    for pattern, size in [("*.nbi", 0), ("*.nbi", 500), ("*.nbc", 0), ("*.nbc", 500)]:
        (path,) = tmp_path.rglob(pattern)
        assert path.stat().st_size > size
        path.write_bytes(path.read_bytes()[:size])
        log = run_python(CALL, **variables)
        assert log.endswith(EXPECTED)
        assert "data saved" in log
    assert "data loaded" in run_python(CALL, **variables)


def test_failed_cache_write_is_recorded_and_not_fatal(tmp_path):
    code = """
import os
def fail(*arguments):
    raise OSError(28, "No space left on device")
os.replace = fail
"""
    report = (
        "from prospect_sampling._base.jit_cache import UNCACHED_KERNELS as names; print(len(names))"
    )
    assert run_python(code + CALL + report, NUMBA_CACHE_DIR=str(tmp_path)).split() == [
        EXPECTED,
        "1",
    ]


def test_kernels_run_without_a_writable_cache_directory(package_copy):
    blocked_path = package_copy / "_blocks" / "__pycache__"
    blocked_path.touch()  # A file with the directory's name also stops root.
    names = ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME")
    variables = dict.fromkeys(names, str(blocked_path / "x"))
    assert run_python(CALL, package_copy.parent, **variables) == EXPECTED
    assert not list(package_copy.parent.rglob("*.nbi"))


def test_kernels_run_from_a_zip_file(package_copy, tmp_path):
    archive = shutil.make_archive(tmp_path / "archive", "zip", tmp_path, package_copy.name)
    shutil.rmtree(package_copy)
    code = CALL + "import prospect_sampling; print('archive.zip' in prospect_sampling.__file__)"
    output = run_python(code, tmp_path, PYTHONPATH=archive, XDG_CACHE_HOME=str(tmp_path / "cache"))
    assert output.split() == [EXPECTED, "True"]


def test_plain_cache_is_used_if_numba_renames_its_private_method(tmp_path):
    code = """
from numba.core.caching import Cache
private_method = Cache._load_overload
del Cache._load_overload
def load_overload(self, signature, context):
    context.refresh()
    return private_method(self, signature, context)
Cache.load_overload = load_overload
"""
    variables = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
    assert "data saved" in run_python(code + CALL, **variables)
    log = run_python(code + CALL, **variables)
    assert "data loaded" in log
    assert log.endswith(EXPECTED)


def test_import_compiles_nothing(tmp_path):
    code = "from prospect_sampling import *; import gc; print(gc.isenabled())"
    assert run_python(code, NUMBA_CACHE_DIR=str(tmp_path)) == "True"
    assert not list(tmp_path.rglob("*.nbi"))


def test_cached_kernels_run_without_initializing_the_compiler():
    code = """
import sys
import prospect_sampling as ps
data = ps.datasets.make_spectra(1500, 60)
X = data.X
results = [
    ps.ken_stone(X[:50], 9, "euclid"), ps.duplex(X, 9, pc=8), ps.voronoi_fps(X[:, :2], 9),
    ps.naes(X, 9, seed=1, iter_max=99), ps.puchwein(X, pc=3), ps.shenk_west(X, pc=3),
    ps.honigs(X, 9), ps.spxy(X, data.y, 9), ps.ken_stone(X, 9, "manhattan"),
]
print([result.model.tolist() for result in results], ps.coverage(X, range(9), pc=3).msd)
print("numba.np.linalg" in sys.modules)
"""
    first_run, second_run = (run_python(code).splitlines() for _ in range(2))
    assert second_run == [first_run[0], "False"]
