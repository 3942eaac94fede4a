"""The import contract for kernel modules. ``lint-imports`` checks the other two.

import-linter cannot express it, because its wildcards do not match part of a module's name.
"""

import ast
import importlib.util
from pathlib import Path

import prospect_sampling as ps

KERNEL_LAYERS = {"_algorithms", "_distances", "_spatial", "_linalg", "_blocks", "_random", "_base"}


def iter_imports():
    """Yield the name parts of each importing and imported module, below the package."""
    root = Path(ps.__file__).parent
    for path in root.rglob("*.py"):
        parts = path.relative_to(root).with_suffix("").parts
        package = ".".join([root.name, *parts[:-1]])
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                name = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                yield parts, tuple(name.split(".")[1:])


def is_kernel_module(parts):
    return bool(parts) and parts[-1].endswith("kernels")


def test_kernel_modules_import_only_kernel_modules_and_base():
    imports = [(source, target) for source, target in iter_imports() if is_kernel_module(source)]
    assert len(imports) > 50
    assert [
        pair for pair in imports if not is_kernel_module(pair[1]) and pair[1][0] != "_base"
    ] == []


def test_no_layer_above_the_algorithms_imports_a_kernel_module():
    importers = {source for source, target in iter_imports() if is_kernel_module(target)}
    assert importers
    assert {source for source in importers if source[0] not in KERNEL_LAYERS} == set()
