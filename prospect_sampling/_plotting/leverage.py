"""Puchwein's leverage plot: how the loop that gives the selection was chosen."""

from typing import Any

from .._base.results import PuchweinSelection
from . import style


def plot_leverage(axes: Any, result: PuchweinSelection, title: str) -> Any:
    """Draw the excess leverage and the number of kept rows in each loop, on two axes."""
    leverage = result.leverage
    kept_counts = result.n_samples - len(result.excluded) - leverage.removed
    optimal_index = result.loop_optimal - 1
    panels = [
        (leverage.removed, leverage.diff, "samples removed", "observed - theoretical leverage"),
        (leverage.loop, kept_counts, "loop", "samples kept"),
    ]
    for ax, (x, y, x_label, y_label) in zip(axes, panels, strict=True):
        ax.plot(x, y, ".-", color=style.BLUE)
        optimum_label = f"optimal loop: {result.loop_optimal}"
        ax.plot(x[optimal_index], y[optimal_index], "D", color=style.VERMILION, label=optimum_label)
        style.label_axes(ax, x_label, y_label)
    style.add_title(axes[0], title)
    axes[1].legend()
    return axes
