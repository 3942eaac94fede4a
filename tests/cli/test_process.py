"""Behavior that needs a process of its own: imports, pipes and failing streams."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import prospect_sampling as ps

from .sample_files import X, get_indices, parse_records, read_records, snapshot_directory

pytestmark = [pytest.mark.large, pytest.mark.usefixtures("spectra_directory")]
requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and limits")

PROGRAM = [sys.executable, "-m", "prospect_sampling"]


def run_program(command_line, **arguments):
    arguments = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | arguments
    return subprocess.run(
        [*PROGRAM, *command_line.split()], encoding="utf-8", timeout=300, check=False, **arguments
    )


def assert_fails_with(process, message):
    assert process.returncode == 1
    assert process.stderr.splitlines()[-1] == f"Error: {message}"
    assert "Traceback" not in process.stderr


def test_help_imports_neither_numba_nor_numpy():
    process = run_program("duplex --help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert process.returncode == 0
    assert "Example:" in process.stdout
    assert "click" in process.stderr
    assert "numba" not in process.stderr
    assert "numpy" not in process.stderr


@requires_posix
def test_files_are_written_when_the_reader_of_the_output_has_exited():
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as pipe:
        process = run_program("honigs s.csv -k 3 --plot p.png", stdout=pipe, stderr=pipe)
    assert process.returncode == 0
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


@requires_posix
def test_closed_standard_output_gets_one_line():
    process = run_program("honigs s.csv -k 3", preexec_fn=lambda: os.close(1))
    assert_fails_with(process, "Standard output is closed. Name a file with -o.")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_full_standard_output_gets_one_line_and_no_file():
    with open("/dev/full", "wb") as full_device:
        process = run_program("honigs s.csv -k 3 --model-output m.csv", stdout=full_device)
    assert_fails_with(process, "Cannot write standard output: No space left on device.")
    assert not Path("m.csv").exists()


@requires_posix
@pytest.mark.parametrize(("row_count", "max_bytes"), [(5, 2000), (5000, 2000), (150, 21_000)])
def test_full_disk_with_a_workbook_gets_one_line(row_count, max_bytes):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes))

    np.save("m.npy", np.random.default_rng(0).random((row_count, 2)))
    before = snapshot_directory()
    process = run_program("random-sample m.npy -k 3 -o p.xlsx", preexec_fn=limit_file_size)
    assert_fails_with(process, "Cannot write p.xlsx: File too large.")
    assert snapshot_directory() == before


@requires_posix
def test_standard_input_is_read():
    process = run_program("honigs /dev/stdin -k 3", input=Path("s.csv").read_text("utf-8"))
    assert process.returncode == 0
    assert get_indices(parse_records(process.stdout)) == ps.honigs(X, 3).model.tolist()


@requires_posix
def test_named_pipe_is_read_once(run_command):
    os.mkfifo("pipe")
    content = Path("s.csv").read_bytes()
    threading.Thread(target=Path("pipe").write_bytes, args=[content], daemon=True).start()
    run_command("honigs pipe -k 3 -o p.csv --model-output m.csv --report r.html")
    assert get_indices(read_records("p.csv")) == ps.honigs(X, 3).model.tolist()
