"""The options that the scripts share, and their JSON files.

A file maps each case's name to its record, and each record names the environment in which it was
measured, so that a run of some cases replaces only those.
"""

import argparse
import functools
import hashlib
import importlib.metadata
import json
import os
import platform
import warnings
from pathlib import Path

import psutil
from asv.machine import Machine

import prospect_sampling
from prospect_sampling._base.host import REGISTER_BITS

from ..benchmarks import workloads
from ..benchmarks.reference_libraries import get_prospectr_version

RESULTS_DIRECTORY = Path(__file__).resolve().parents[1] / "results"
_REPORTED_PACKAGES = [
    "numba",
    "numpy",
    "scipy",
    "dask",
    "scikit-learn",
    "skmatter",
    "fpsample",
    "rdkit",
    "apricot-select",
    "astartes",
    "kennard-stone",
]


def load_results(name, directory=RESULTS_DIRECTORY):
    """Return the contents of a script's file, which are empty before its first run."""
    path = directory / f"{name}.json"
    if not path.exists():
        return {"environments": {}, "cases": {}}
    return json.loads(path.read_text())


@functools.cache
def describe_environment():
    """Return the hardware, the versions, and the source of the soil spectra."""
    versions = {
        "Python": platform.python_version(),
        "prospect_sampling": prospect_sampling.__version__,
    }
    for package in _REPORTED_PACKAGES:
        for distribution in importlib.metadata.distributions(name=package):
            versions[package] = distribution.version
    if prospectr_version := get_prospectr_version():
        versions["prospectr"] = prospectr_version
    return {
        "processor": Machine.get_defaults()["cpu"],
        "cores": os.process_cpu_count(),
        "simd_bits": REGISTER_BITS,
        "memory_gigabytes": round(psutil.virtual_memory().total / 1e9),
        "soil": "NIRsoil" if workloads.NIRSOIL_PATH.exists() else "synthetic",
        "versions": versions,
    }


class BenchmarkRun:
    """One run of a script: its command-line options, and the file that it updates."""

    def __init__(self, name, description):
        parser = argparse.ArgumentParser(f"python -m asv_bench.scripts.{name}", None, description)
        parser.add_argument(
            "words", nargs="*", help="run the cases whose table or name contains all of these"
        )
        parser.add_argument(
            "--skip",
            action="append",
            default=[],
            metavar="WORD",
            help="leave out the cases and reference libraries whose name contains this",
        )
        parser.add_argument(
            "--tiny", action="store_true", help="only check that the script works; save nothing"
        )
        parser.add_argument(
            "--output-directory", type=Path, default=RESULTS_DIRECTORY, help="of the JSON file"
        )
        self._options = parser.parse_args()
        self._name = name
        self.is_tiny = self._options.tiny
        warnings.simplefilter("ignore", prospect_sampling.SamplingWarning)
        if not workloads.NIRSOIL_PATH.exists():
            print("NIRSOIL does not name a copy of NIRsoil.RData, so soil is synthetic.")

    def is_skipped(self, name):
        """Tell whether ``--skip`` applies to a name."""
        return any(word in name for word in self._options.skip)

    def is_requested(self, table, name):
        """Tell whether the options choose a case."""
        text = f"{table} {name}"
        return all(word in text for word in self._options.words) and not self.is_skipped(text)

    def report_case(self, name, record, summary):
        """Print and save one case. At the tiny size, its measurements and targets mean nothing."""
        print(f"{name}: {'runs' if self.is_tiny else summary}", flush=True)
        self.save_record(name, record)

    def save_record(self, name, record):
        """Write one case at once, so that an interrupted run keeps what it has measured."""
        if self.is_tiny:
            return
        directory = self._options.output_directory
        results = load_results(self._name, directory)
        environment = describe_environment()
        environment_id = hashlib.sha256(json.dumps(environment).encode()).hexdigest()[:8]
        results["cases"][name] = record | {"environment": environment_id}
        environments = results["environments"] | {environment_id: environment}
        used_ids = sorted({case["environment"] for case in results["cases"].values()})
        results["environments"] = {used_id: environments[used_id] for used_id in used_ids}
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"{self._name}.json").write_text(json.dumps(results, indent=1) + "\n")


def format_target(value, *, minimum=None, maximum=None, unit=""):
    """Format a measured value beside its target, for the console."""
    text = f"{value:.3g}{unit}"
    if minimum is not None:
        return f"{text} (target >= {minimum:.3g}{unit}{', MISSED' if value < minimum else ''})"
    if maximum is not None:
        return f"{text} (target <= {maximum:.3g}{unit}{', MISSED' if value > maximum else ''})"
    return text
