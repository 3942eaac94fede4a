"""Choose which samples are worth measuring: prospectr's samplers, exact and fast.

Indices are 0-based. Each name is imported at its first use, so that a script loads only what it
calls and the command line's help does not import numba.
"""

from ._base.version import __version__ as __version__
lazy from . import datasets as datasets
lazy from . import feature_selection as feature_selection
lazy from . import model_selection as model_selection
lazy from . import preprocessing as preprocessing
lazy from . import sample_selection as sample_selection
lazy from ._base.exceptions import FileFormatError, InputError, InputTypeError, SamplingWarning
lazy from ._base.results import (
    DuplexSelection,
    FacilityLocationSelection,
    HonigsSelection,
    Leverage,
    MaxMinSelection,
    NaesSelection,
    PerClassSelection,
    PuchweinSelection,
    Selection,
    VoronoiSelection,
)
lazy from ._diagnostics.coverage import Coverage, coverage
lazy from ._diagnostics.outliers import OutlierScores, compute_outlier_scores, find_outliers
lazy from ._diagnostics.size_curve import SizeCurve, size_curve
lazy from ._io.spectra import Spectra, read_spectra
lazy from ._samplers.per_class import select_per_class
lazy from ._samplers.registry import SAMPLERS as _SAMPLERS

TYPE_CHECKING = False  # Type checkers treat this name as true; importing `typing` would cost time.
if TYPE_CHECKING:
    from ._samplers.duplex import duplex
    from ._samplers.facility_location import facility_location
    from ._samplers.honigs import honigs
    from ._samplers.ken_stone import ken_stone
    from ._samplers.naes import naes
    from ._samplers.puchwein import puchwein
    from ._samplers.random_sampling import random_sample, stratified_sample
    from ._samplers.shenk_west import shenk_west
    from ._samplers.spxy import spxy
    from ._samplers.voronoi_fps import voronoi_fps
else:

    def __getattr__(name):
        """Import a sampler from the module that its registry entry names."""
        if name not in _SAMPLERS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = _SAMPLERS[name].load_function()
        return globals()[name]


__all__ = [
    "Coverage",
    "DuplexSelection",
    "FacilityLocationSelection",
    "FileFormatError",
    "HonigsSelection",
    "InputError",
    "InputTypeError",
    "Leverage",
    "MaxMinSelection",
    "NaesSelection",
    "OutlierScores",
    "PerClassSelection",
    "PuchweinSelection",
    "SamplingWarning",
    "Selection",
    "SizeCurve",
    "Spectra",
    "VoronoiSelection",
    "compute_outlier_scores",
    "coverage",
    "duplex",
    "facility_location",
    "find_outliers",
    "honigs",
    "ken_stone",
    "naes",
    "puchwein",
    "random_sample",
    "read_spectra",
    "select_per_class",
    "shenk_west",
    "size_curve",
    "spxy",
    "stratified_sample",
    "voronoi_fps",
]


def __dir__() -> list[str]:
    """List the public names, except the modules that need scikit-learn: `help()` imports all."""
    return sorted({*__all__, *_SAMPLERS, "datasets", "preprocessing", "__version__"})
