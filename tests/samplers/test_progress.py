"""When a sampler shows its progress bar."""

import io
import sys

import pytest

import prospect_sampling as ps
from prospect_sampling._base import progress
from prospect_sampling._samplers.registry import SAMPLERS

from .helpers import SPECTRA, run_sampler


@pytest.mark.parametrize("name", SAMPLERS)
def test_progress_is_shown_on_request(name, capsys):
    run_sampler(name, SPECTRA)
    assert not capsys.readouterr().err
    run_sampler(name, SPECTRA, progress=True)
    assert "%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("is_terminal", "delay_seconds", "argument", "is_shown"),
    [
        (True, 0, None, True),
        (True, 60, None, False),
        (False, 0, None, False),
        (True, 0, False, False),
    ],
)
def test_progress_is_shown_by_default_for_long_calls_on_terminal(
    monkeypatch, is_terminal, delay_seconds, argument, is_shown
):
    class Stream(io.StringIO):
        def isatty(self):
            return is_terminal

    monkeypatch.setattr(sys, "stderr", Stream())
    monkeypatch.setattr(progress, "PROGRESS_DELAY_SECONDS", delay_seconds)
    ps.ken_stone(SPECTRA, 20, progress=argument)
    assert bool(sys.stderr.getvalue()) == is_shown
