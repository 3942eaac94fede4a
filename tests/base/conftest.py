import shutil
from pathlib import Path

import pytest

import prospect_sampling as ps


@pytest.fixture
def package_copy(tmp_path):
    """A copy of the package, which a process that starts in its parent directory imports."""
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(ps.__file__).parent, tmp_path / "prospect_sampling", ignore=ignore)
