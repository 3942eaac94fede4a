import shlex
from dataclasses import dataclass

import pytest

from prospect_sampling._cli.commands import main

from .sample_files import LABEL_COLUMNS, get_indices, parse_records, write_spectra


@dataclass(frozen=True)
class CommandResult:
    stdout: str
    stderr: str

    @property
    def records(self):
        return parse_records(self.stdout)

    @property
    def model(self):
        return get_indices(self.records)

    @property
    def error(self):
        """The error message, which must be the last line and the only one of its kind."""
        lines = self.stderr.splitlines()
        assert [line for line in lines if line.startswith("Error: ")] == lines[-1:]
        return lines[-1]


@pytest.fixture
def spectra_directory(tmp_path, monkeypatch):
    """Change to an empty directory, and write the samples to s.csv."""
    monkeypatch.chdir(tmp_path)
    write_spectra("s.csv", **LABEL_COLUMNS)
    return tmp_path


@pytest.fixture
def run_command(spectra_directory, capsys):
    """Return a function that runs a command line in this process and checks its exit status."""

    def run_command(command_line, expected_status=0):
        with pytest.raises(SystemExit) as exit_info:
            main(shlex.split(command_line))
        result = CommandResult(*capsys.readouterr())
        assert exit_info.value.code == expected_status, result.stderr
        return result

    return run_command
