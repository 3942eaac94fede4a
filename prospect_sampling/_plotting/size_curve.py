"""The plot of a `SizeCurve`."""

from typing import Any

from .._diagnostics.size_curve import SizeCurve
from . import style

_STATISTIC_NAMES = ("radius", "mean_distance", "msd")


def plot_size_curve(curve: SizeCurve, ax: Any, title: str | None) -> Any:
    """Draw each statistic of the selection and of the random baseline against the size."""
    axes = style.resolve_axes(ax, len(_STATISTIC_NAMES))
    for panel, name in zip(axes, _STATISTIC_NAMES, strict=True):
        statistic = getattr(curve, name)
        baseline = getattr(curve, f"random_{name}")
        panel.plot(curve.sizes, statistic, "o-", color=style.BLUE, ms=4, label="selection")
        panel.plot(curve.sizes, baseline, "s--", color=style.ORANGE, ms=4, label="random")
        panel.axvline(curve.suggested, color="black", linestyle=":", label="suggested size")
        panel.set_ylim(bottom=0)
        style.label_axes(panel, "samples selected", name.replace("_", " "))
    if title is None:
        title = f"Coverage by size; suggested size: {curve.suggested:,}"
    style.add_title(axes[1], title)
    axes[0].legend()
    return axes
