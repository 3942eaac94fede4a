"""Every ``prospect-sampling`` command in the manual runs, and prints what the manual shows.

``python -m tests.cli.test_documentation DIRECTORY`` writes the files that the commands read.
"""

import contextlib
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import prospect_sampling as ps
from prospect_sampling._cli import selection
from prospect_sampling._cli.commands import main

from ..conftest import ROOT
from .sample_files import write_rows, write_scan_directory, write_spectra

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CODE_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
#: Stands in for the seed that a run without ``--seed`` draws.
DRAWN_SEED = 1804289383


def write_example_files():
    """Write the inputs of the manual's commands to the current directory."""
    dataset = ps.datasets.make_spectra(340, 234)
    X = dataset.X.round(6)
    wavelengths = dataset.wavelengths.round()
    rng = np.random.default_rng(0)

    scans = X.copy()
    scans[[41, 316]] += 0.2 * np.exp(-(((wavelengths - 1720) / 30) ** 2))  # Scanned through a bag.
    write_scan_directory("scans", scans[:300], wavelengths, "soil")
    write_scan_directory("new_scans", scans[300:], wavelengths, "new")
    write_spectra("library.csv", X[:60], wavelengths)

    ids = [f"S{index}" for index in range(200)]
    write_spectra("spectra.csv", X[:200], wavelengths, id=ids, field=np.arange(200) // 4)
    write_spectra("analyzed.csv", X[200:240], wavelengths)
    sample_indices = np.repeat(np.arange(80), 3)
    write_spectra(
        "replicates.csv",
        (X[sample_indices] + rng.normal(0, 1e-3, (240, len(wavelengths)))).round(6),
        wavelengths,
        sample=[ids[index] for index in sample_indices],
        soil=np.array(["clay", "sand", "clay", "loam"])[sample_indices % 4],
    )
    header = [*(f"V{index}" for index in range(60)), "target"]
    write_rows("descriptors.csv", [header, *np.column_stack([X[:, :60], dataset.y]).tolist()])
    np.save("survey.npy", ps.datasets.make_spectra(1200, 60).X)


def find_examples(page):
    """Return a page's commands, each with the text block that directly follows it, or None."""
    blocks = CODE_BLOCK.findall(page.read_text("utf-8"))
    examples = []
    for (language, code), (next_language, next_code) in zip(
        blocks, [*blocks[1:], ("", "")], strict=False
    ):
        lines = code.replace("\\\n", " ").splitlines() if language == "sh" else []
        commands = [shlex.split(line, comments=True) for line in lines]
        commands = [words[1:] for words in commands if words[:1] == ["prospect-sampling"]]
        examples += [(arguments, None) for arguments in commands]
        if commands and next_language == "text":
            examples[-1] = (commands[-1], next_code)
    # Compiling takes minutes, and has a test of its own.
    return [(arguments, text) for arguments, text in examples if arguments != ["compile"]]


@pytest.fixture(scope="module")
def example_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("examples")
    with contextlib.chdir(directory):
        write_example_files()
    return directory


@pytest.mark.large
@pytest.mark.filterwarnings("default::prospect_sampling.SamplingWarning")
@pytest.mark.parametrize("page", [*filter(find_examples, PAGES)], ids=lambda page: page.name)
def test_documented_commands_succeed(page, example_directory, tmp_path, monkeypatch, capsys):
    shutil.copytree(example_directory, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        selection, "resolve_seed", lambda seed: DRAWN_SEED if seed is None else seed
    )
    for arguments, expected_stderr in find_examples(page):
        with pytest.raises(SystemExit) as exit_info:
            main(arguments)
        stderr = capsys.readouterr().err
        assert exit_info.value.code == 0, stderr
        if expected_stderr is not None:
            assert stderr == expected_stderr


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    with contextlib.chdir(sys.argv[1]):
        write_example_files()
