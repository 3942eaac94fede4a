"""Growing several selections in round-robin order, as DUPLEX does."""

from collections.abc import Sequence

from .selector import MaxMinSelector


def select_round_robin(
    selectors: Sequence[MaxMinSelector], sizes: Sequence[int], *, stop_with_first: bool = False
) -> None:
    """Select in round-robin order, until each selector has its size or no row is left.

    A selector that has its size drops out, and the others continue, unless `stop_with_first`.
    """
    active_selectors = list(selectors)
    active_sizes = list(sizes)
    turn = 0
    while active_selectors:
        turn %= len(active_selectors)
        full_selector = MaxMinSelector.run_round_robin(active_selectors, active_sizes, turn)
        if full_selector is None or stop_with_first:
            return
        del active_selectors[full_selector]
        del active_sizes[full_selector]
        turn = full_selector
