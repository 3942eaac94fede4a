"""Importing the libraries that extras provide."""

import importlib
from typing import Any


def import_optional_dependency(module_name: str, extra: str) -> Any:
    """Import a module, or raise an `ImportError` that names the extra that installs it."""
    try:
        return importlib.import_module(module_name)
    except ImportError as error:
        library = module_name.partition(".")[0]
        raise ImportError(
            f"This feature requires {library}, from the extra prospect_sampling[{extra}]. "
            f'Run pip install ".[{extra}]" in your clone of prospect_sampling.'
        ) from error
