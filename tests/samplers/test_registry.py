"""Each registry entry describes its function, and an entry is all that a new sampler needs."""

import inspect
import subprocess
import sys

import pytest

import prospect_sampling as ps
from prospect_sampling._distances.registry import METRIC_NAMES
from prospect_sampling._samplers.registry import SAMPLERS, get_count_sampler_names

from ..conftest import ROOT
from .helpers import SMALL_SPECTRA, SPECTRA, get_sampler_names, run_sampler


def run_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.mark.parametrize("name", SAMPLERS)
def test_spec_matches_signature(name):
    spec = SAMPLERS[name]
    parameters = inspect.signature(spec.load_function()).parameters
    defaults = {key: parameter.default for key, parameter in parameters.items()}
    assert sorted(spec.parameters) == sorted(parameters)
    assert spec.default_metric == defaults.get("metric")
    assert spec.default_pc == defaults.get("pc")
    assert spec.requires_k == (defaults.get("k") is inspect.Parameter.empty)


@pytest.mark.parametrize("name", SAMPLERS)
def test_sampler_is_exported_and_documented(name):
    function = getattr(ps, name)
    assert function is SAMPLERS[name].load_function()
    assert name in ps.__all__
    parameter_section = inspect.getdoc(function).partition("Returns\n")[0]
    for parameter in SAMPLERS[name].parameters:
        assert f"\n{parameter} : " in parameter_section


@pytest.mark.parametrize("name", get_count_sampler_names())
def test_spec_matches_range_of_k(name):
    spec = SAMPLERS[name]
    assert len(run_sampler(name, SMALL_SPECTRA, k=spec.min_count).model) == spec.min_count
    with pytest.raises(ps.InputError, match=f"count >= {spec.min_count}"):
        run_sampler(name, SMALL_SPECTRA, k=spec.min_count - 1)
    arguments = spec.filter_arguments(k=6, metric="euclid")
    if spec.can_select_all_rows:
        assert len(run_sampler(name, SMALL_SPECTRA[:6], **arguments).model) == 6
    else:
        with pytest.warns(ps.SamplingWarning, match="exceeds the maximum"):
            run_sampler(name, SMALL_SPECTRA[:6], **arguments)


@pytest.mark.parametrize("name", get_count_sampler_names())
def test_spec_matches_prefix_property(name):
    smaller = run_sampler(name, SPECTRA, k=4).model
    larger = run_sampler(name, SPECTRA, k=6).model
    assert SAMPLERS[name].has_prefix_property == (smaller.tolist() == larger[:4].tolist())


@pytest.mark.parametrize("name", get_sampler_names("metric"))
def test_spec_matches_accepted_metrics(name):
    metric_names = SAMPLERS[name].metric_names or METRIC_NAMES
    assert len(run_sampler(name, SPECTRA, metric="euclid").model) == 4
    if "manhattan" in metric_names:
        assert len(run_sampler(name, SPECTRA, metric="manhattan").model) == 4
    else:
        with pytest.raises(ps.InputError, match="must be one of"):
            run_sampler(name, SPECTRA, metric="manhattan")


def test_package_rejects_unknown_attribute():
    with pytest.raises(AttributeError, match="kenstone"):
        _ = ps.kenstone


def test_registry_imports_neither_numpy_nor_numba():
    code = """
import sys
from prospect_sampling._samplers.registry import SAMPLERS
print(sorted({"numpy", "numba"} & set(sys.modules)))
"""
    assert run_python(code) == "[]\n"


def test_new_entry_provides_export_diagnostics_and_subcommand(tmp_path):
    path = tmp_path / "spectra.csv"
    rows = [f"s{index},{value},{value},{value}" for index, value in enumerate([0, 1, 3, 7, 15, 40])]
    path.write_text("\n".join(["id,1100,1102,1104", *rows]))
    code = """
import sys
from prospect_sampling._samplers.registry import PCA_PARAMETERS, SAMPLERS, SamplerSpec

SAMPLERS["most_extreme"] = SamplerSpec(
    name="most_extreme",
    module="tests.samplers.example_sampler",
    summary="Select the samples with the largest global H.",
    specific_parameters=("X", "k", *PCA_PARAMETERS),
    has_prefix_property=True,
    default_pc=0.95,
)

import prospect_sampling as ps
from prospect_sampling._cli.commands import main

X = [[0], [1], [3], [7], [15], [40]]
print(ps.most_extreme(X, 2).model.tolist())
print(ps.size_curve(X, [1, 2, 6], "most_extreme", metric="euclid", pc=1).radius.round(6).tolist())
main(["most-extreme", sys.argv[1], "-k", "2"])
"""
    lines = run_python(code, path).splitlines()
    assert lines[:2] == ["[5, 0]", "[40.0, 15.0, 0.0]"]
    assert [line.split(",")[1] for line in lines if ",model," in line] == ["s5", "s0"]
