"""The table of samplers: one `SamplerSpec` for each public sampling function.

The package's exports, the command line, `size_curve`, `select_per_class`, the splitters, the plots,
the tests and the benchmarks all read `SAMPLERS`. To add a sampler, write its module in this
package and add its entry here.

This module imports neither NumPy nor numba, so that ``--help`` starts quickly. A test compares each
entry with the signature and the behavior of its function.
"""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

#: What `Selection.plot` draws: a score plot, Puchwein's leverage curves, or the selected spectra.
type PlotKind = Literal["scores", "leverage", "spectra"]

#: The parameters that every sampler accepts.
COMMON_PARAMETERS = ("exclude", "workers", "progress")

#: The parameters that define the principal component space.
PCA_PARAMETERS = ("pc", "center", "scale")


@dataclass(frozen=True, kw_only=True)
class SamplerSpec:
    """What the rest of the package knows about a sampler without importing it."""

    #: The name of the public function. The subcommand has hyphens in place of underscores.
    name: str
    #: The module that defines the function: absolute, or relative to this package.
    module: str
    #: One sentence for the command line's help.
    summary: str
    #: The names of the function's parameters, other than `COMMON_PARAMETERS`.
    specific_parameters: tuple[str, ...]
    #: The smallest valid `k`, or None if `k` is absent or is not a number of rows.
    min_count: int | None = 1
    #: Whether, without `group`, a selection is a prefix of every larger selection.
    has_prefix_property: bool = False
    #: Whether `k` may be the number of rows of `X`.
    can_select_all_rows: bool = True
    #: Whether `k` has no default.
    requires_k: bool = True
    #: The valid names for `metric`, or None if every metric is valid.
    metric_names: tuple[str, ...] | None = None
    #: The default of `metric`, or None if there is no such parameter.
    default_metric: str | None = None
    #: The default of `pc`.
    default_pc: float | Literal["auto"] | None = None
    plot_kind: PlotKind = "scores"

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of all of the function's parameters. Each can be passed by keyword."""
        return self.specific_parameters + COMMON_PARAMETERS

    @property
    def accepts_count(self) -> bool:
        """Whether `k` is the number of rows to select."""
        return self.min_count is not None

    @property
    def requires_y(self) -> bool:
        """Whether the function needs a response `y`."""
        return "y" in self.specific_parameters

    def load_function(self) -> Callable[..., Any]:
        """Import the sampler's module and return its function."""
        return getattr(importlib.import_module(self.module, __package__), self.name)

    def filter_arguments(self, **arguments: Any) -> dict[str, Any]:
        """Return those of `arguments` that the function accepts."""
        return {name: value for name, value in arguments.items() if name in self.parameters}


_SPECS = (
    SamplerSpec(
        name="ken_stone",
        module=".ken_stone",
        summary="Cover the spectra evenly, from the extremes inward.",
        specific_parameters=("X", "k", "metric", *PCA_PARAMETERS, "group", "init", "existing"),
        min_count=2,
        has_prefix_property=True,
        default_metric="mahal",
    ),
    SamplerSpec(
        name="duplex",
        module=".duplex",
        summary="Select a calibration set and a validation set with similar coverage.",
        specific_parameters=("X", "k", "metric", *PCA_PARAMETERS, "group", "test_size", "r_compat"),
        min_count=2,
        can_select_all_rows=False,
        has_prefix_property=True,
        default_metric="mahal",
    ),
    SamplerSpec(
        name="naes",
        module=".naes",
        summary="Select one typical sample from each k-means cluster.",
        specific_parameters=("X", "k", *PCA_PARAMETERS, "iter_max", "method", "seed"),
        min_count=2,
        can_select_all_rows=False,
    ),
    SamplerSpec(
        name="puchwein",
        module=".puchwein",
        summary="Select by leverage; the method determines the number of samples.",
        specific_parameters=("X", "k", *PCA_PARAMETERS, "min_sel", "details"),
        min_count=None,
        requires_k=False,
        default_pc=0.95,
        plot_kind="leverage",
    ),
    SamplerSpec(
        name="shenk_west",
        module=".shenk_west",
        summary="Select until every sample has a selected neighbor.",
        specific_parameters=("X", "d_min", *PCA_PARAMETERS, "rm_outlier", "r_compat", "existing"),
        min_count=None,
        requires_k=False,
        default_pc=0.95,
    ),
    SamplerSpec(
        name="honigs",
        module=".honigs",
        summary="Select the spectra with unique absorption bands.",
        specific_parameters=("X", "k", "type"),
        has_prefix_property=True,
        plot_kind="spectra",
    ),
    SamplerSpec(
        name="voronoi_fps",
        module=".voronoi_fps",
        summary="Select by farthest-point sampling from a given start.",
        specific_parameters=(
            "X",
            "k",
            "metric",
            *PCA_PARAMETERS,
            "init",
            "min_distance",
            "relative",
            "seed",
            "group",
            "cells",
            "existing",
        ),
        has_prefix_property=True,
        requires_k=False,
        default_metric="euclid",
    ),
    SamplerSpec(
        name="spxy",
        module=".spxy",
        summary="Cover both the spectra and a known response.",
        specific_parameters=("X", "y", "k", "metric", *PCA_PARAMETERS, "group", "init"),
        min_count=2,
        has_prefix_property=True,
        metric_names=("euclid", "mahal"),
        default_metric="euclid",
    ),
    SamplerSpec(
        name="random_sample",
        module=".random_sampling",
        summary="Select at random.",
        specific_parameters=("X", "k", "seed"),
        has_prefix_property=True,
    ),
    SamplerSpec(
        name="stratified_sample",
        module=".random_sampling",
        summary="Select at random across the range or the classes of a response.",
        specific_parameters=("y", "k", "seed"),
    ),
    SamplerSpec(
        name="facility_location",
        module=".facility_location",
        summary="Select the samples that best represent all others, for a good model.",
        specific_parameters=("X", "k", "metric", *PCA_PARAMETERS, "group", "init", "existing"),
        has_prefix_property=True,
        default_metric="mahal",
        default_pc="auto",
    ),
)

#: Every sampler by name, in the order of the command line's help.
SAMPLERS: dict[str, SamplerSpec] = {spec.name: spec for spec in _SPECS}


def get_count_sampler_names() -> list[str]:
    """Return the names of the samplers whose `k` is the number of rows to select."""
    return [name for name, spec in SAMPLERS.items() if spec.accepts_count]
