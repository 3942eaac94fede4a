"""Running code in a new Python process."""

import os
import subprocess
import sys

import pytest

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def start_python(code, cwd=None, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_DISABLE_JIT"}
    return subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=cwd,
        env=environment | variables,
        stdout=subprocess.PIPE,
        text=True,
    )


def read_stdout(process):
    try:
        text = process.communicate(timeout=300)[0]
    finally:
        process.kill()
    assert process.returncode == 0
    return text.strip()


def run_python(code, cwd=None, **variables):
    return read_stdout(start_python(code, cwd, **variables))
