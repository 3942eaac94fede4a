"""The resumable max-min selector, independent of how it finds the farthest row."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._base import tuning
from ..._base.array_types import BoolArray, Float64Array, Int64Array
from ..._base.groups import Groups
from ..._base.progress import report_progress
from ..._base.slicing import make_batches
from ..._distances.base import MetricSpace
from .selector_kernels import (
    NEXT_DUPLICATE,
    NO_ROW,
    SIZE,
    SIZE_LIMIT,
    SelectedRows,
    SelectorState,
    TurnSchedule,
)
lazy from .dispatch import find_farthest_pair

#: The smallest rdist above zero.
SMALLEST_SUBNORMAL = 5e-324

_NO_ROWS = np.empty(0, np.int64)
_NO_GROUPS = Groups(_NO_ROWS, _NO_ROWS, _NO_ROWS)


class MaxMinSelector(ABC):
    """One growing selection from `space`. Rows marked in `is_selected` are not available to it."""

    def __init__(self, space: MetricSpace, is_selected: BoolArray, groups: Groups | None) -> None:
        self.space = space
        self.is_selected = is_selected
        self.groups = groups
        #: The number of selectors that take turns with this one, including itself.
        self._selector_count = 1
        self._selection = SelectedRows(
            row_indices=np.empty(space.row_count, np.int64),
            rdist=np.empty(space.row_count),
            counters=np.array([0, NO_ROW, 0]),
        )

    @abstractmethod
    def _get_state(self) -> SelectorState:
        """Return the state that `_run_turns` works on."""

    @abstractmethod
    def _run_turns(self, *arguments: Any) -> tuple[int, int]:
        """Call `selector_kernels.run_turns`, as compiled for this selector's state."""

    def _refresh_state(self, min_rdist: float, remaining_count: int) -> bool:
        """Let the state find a row again. Returns False if no row reaches `min_rdist`."""
        return False

    @abstractmethod
    def get_assignments(self, start: int = 0) -> tuple[Int64Array, Float64Array]:
        """Return each row's nearest center, the earliest on ties, and its rdist to it.

        A center is an index into `selected_indices`. The first `start` centers may be assigned to
        themselves even where they equal an earlier one, which saves comparing them.
        """

    def __len__(self) -> int:
        return int(self._selection.counters[SIZE])

    @property
    def selected_indices(self) -> Int64Array:
        """The selected rows, in order of selection."""
        return self._selection.row_indices[: len(self)]

    def get_nearest_rdist(self) -> Float64Array:
        """Return each row's rdist to its nearest center."""
        return self.get_assignments(len(self))[1]

    def get_selection_distances(self, start: int = 0) -> Float64Array:
        """Return each center's distance to the nearest earlier one, from center `start` on."""
        return self.space.rdist_to_dist(self._selection.rdist[start : len(self)])

    def add_rows(self, row_indices: Int64Array, *, expand_groups: bool = True) -> None:
        """Select the unselected `row_indices`, in order, or with their groups, ascending."""
        if self.groups is not None and expand_groups and len(row_indices):
            row_indices = self.groups.expand_to_groups(row_indices)
        for batch in make_batches(len(row_indices), tuning.MAX_TURNS_PER_CALL):
            self._add_centers(row_indices[batch].astype(np.int64))

    def add_farthest_pair(self, capacity: float = np.inf) -> None:
        """Select the farthest unselected pair, or only one end if its group fills `capacity`."""
        if len(self.is_selected) - np.count_nonzero(self.is_selected) < 2:
            self.add_rows(np.flatnonzero(~self.is_selected))
            return
        pair = find_farthest_pair(self.space, self.is_selected)
        first_size = 1 if self.groups is None else self.groups.get_group_sizes(pair)[0]
        self.add_rows(pair[:1] if first_size >= capacity else pair)

    def select_until(self, size: int, min_rdist: float = 0) -> None:
        """Select until there are `size` rows, or no unselected row reaches `min_rdist`."""
        self.run_round_robin([self], [size], min_rdist=min_rdist)

    @staticmethod
    def run_round_robin(
        selectors: Sequence[MaxMinSelector],
        sizes: Sequence[int],
        first_selector: int = 0,
        min_rdist: float = 0,
    ) -> int | None:
        """Let selectors of one space add a row each, in cyclic order from `first_selector`.

        Returns the index of the first selector that has its size when its turn comes, or None if
        no unselected row reaches `min_rdist`.
        """
        for selector, size in zip(selectors, sizes, strict=True):
            selector._selection.counters[SIZE_LIMIT] = size
            selector._selector_count = len(selectors)
        threshold = max(min_rdist, SMALLEST_SUBNORMAL)
        total_size = min(sum(sizes), selectors[0].space.row_count)
        turn = first_selector
        while len(selectors[turn]) < sizes[turn]:
            if len(selectors) <= tuning.MAX_ROUND_ROBIN_SELECTORS:
                participants = selectors
                schedule = _make_schedule(
                    len(selectors), turn, tuning.MAX_TURNS_PER_CALL, threshold
                )
            else:
                participants = [selectors[turn]]
                schedule = _make_schedule(1, 0, 1, threshold)
            turn_count, large_group_row = selectors[0]._run_schedule(participants, schedule)
            turn = (turn + turn_count) % len(selectors)
            report_progress("selecting", min(sum(map(len, selectors)), total_size), total_size)

            selector = selectors[turn]
            remaining_count = sizes[turn] - len(selector)
            if turn_count == schedule.turn_count or remaining_count <= 0:
                continue
            if large_group_row != NO_ROW:
                selector.add_rows(np.array([large_group_row]))
                turn = (turn + 1) % len(selectors)
            elif selector._only_duplicates_remain:
                return None
            elif not selector._refresh_state(threshold, remaining_count):
                if min_rdist:
                    return None
                selector._selection.counters[NEXT_DUPLICATE] = 0
        return turn

    @property
    def _only_duplicates_remain(self) -> bool:
        return bool(self._selection.counters[NEXT_DUPLICATE] != NO_ROW)

    def _add_centers(self, row_indices: Int64Array) -> None:
        """Select exactly `row_indices`, of which there are at most `MAX_TURNS_PER_CALL`."""
        self._run_schedule([self], TurnSchedule(1, 0, 1, 0.0, 0, row_indices))

    def _run_schedule(
        self, selectors: Sequence[MaxMinSelector], schedule: TurnSchedule
    ) -> tuple[int, int]:
        # A kernel is compiled for each length of these tuples, so pad them to one of two lengths.
        length = 2 if len(selectors) <= 2 else tuning.MAX_ROUND_ROBIN_SELECTORS
        padding = length - len(selectors)
        states = [selector._get_state() for selector in selectors]
        selections = [selector._selection for selector in selectors]
        return self._run_turns(
            tuple(states + states[:1] * padding),
            tuple(selections + selections[:1] * padding),
            self.groups or _NO_GROUPS,
            self.is_selected,
            schedule,
        )


def _make_schedule(
    selector_count: int, first_selector: int, turn_count: int, min_rdist: float
) -> TurnSchedule:
    max_group_size = tuning.MAX_KERNEL_GROUP_SIZE
    return TurnSchedule(
        selector_count, first_selector, turn_count, min_rdist, max_group_size, _NO_ROWS
    )
