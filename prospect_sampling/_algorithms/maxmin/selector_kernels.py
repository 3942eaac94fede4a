"""The selection loop that all max-min selectors share."""

from typing import NamedTuple, Protocol

from ..._base.array_types import BoolArray, Float64Array, Int64Array
from ..._base.groups import Groups

#: Indices into `SelectedRows.counters`.
SIZE = 0
NEXT_DUPLICATE = 1
SIZE_LIMIT = 2

#: The row index that stands for "none".
NO_ROW = -1


class SelectorState(Protocol):
    """How a selector tracks the distance from each row to its nearest center."""

    def find_farthest_row(self, is_selected: BoolArray, min_rdist: float) -> int:
        """Find the lowest of the farthest unselected rows.

        Returns `NO_ROW` if it is nearer than `min_rdist`, or if the state must be refreshed first.
        """

    def add_center(self, row_index: int, center_index: int) -> float:
        """Make a row a center. Returns its rdist to the nearest earlier one, or NaN if unknown."""


class SelectedRows(NamedTuple):
    """One selection: its rows in order, and the rdist of each to the nearest earlier one.

    `counters` holds its size, the size at which it stops, and `NEXT_DUPLICATE`. That is `NO_ROW`
    until every unselected row equals a center, and then a bound on the lowest unselected row.
    """

    row_indices: Int64Array  # (n,)
    rdist: Float64Array  # (n,)
    counters: Int64Array  # (3,)


class TurnSchedule(NamedTuple):
    """Up to `turn_count` turns of the first `selector_count` selectors, from `first_selector`.

    In its turn, a selector adds its farthest row, with that row's group. If `forced_rows` is not
    empty, it adds exactly those.
    """

    selector_count: int
    first_selector: int
    turn_count: int
    min_rdist: float
    max_group_size: int
    forced_rows: Int64Array


def run_turns(
    states: tuple[SelectorState, ...],  # INOUT
    selections: tuple[SelectedRows, ...],  # INOUT
    groups: Groups,  # IN, with empty arrays if there are none
    is_selected: BoolArray,  # INOUT (n,)
    schedule: TurnSchedule,  # IN
) -> tuple[int, int]:
    """Run turns until a selector is full, finds no row, or finds one in too large a group.

    Returns the number of completed turns, and the row in the large group or `NO_ROW`. Each selector
    compiles this function for its own state, or calls it as plain Python.
    """
    # Switching states is slow, so a selector that is alone takes all its turns in the inner loop.
    run_length = schedule.turn_count if schedule.selector_count == 1 else 1
    for first_turn in range(0, schedule.turn_count, run_length):
        selector = (schedule.first_selector + first_turn) % schedule.selector_count
        state = states[selector]
        row_indices, rdist, counters = selections[selector]
        for turn in range(first_turn, first_turn + run_length):
            size = counters[SIZE]
            only_duplicates_remain = counters[NEXT_DUPLICATE] != NO_ROW

            new_rows = schedule.forced_rows
            if len(new_rows) == 0:
                if size >= counters[SIZE_LIMIT]:
                    return turn, NO_ROW
                if only_duplicates_remain:  # All rows tie at distance 0, so the lowest is next.
                    row_index = counters[NEXT_DUPLICATE]
                    while row_index < len(is_selected) and is_selected[row_index]:
                        row_index += 1
                    counters[NEXT_DUPLICATE] = row_index
                else:
                    row_index = state.find_farthest_row(is_selected, schedule.min_rdist)
                if row_index == NO_ROW or row_index == len(is_selected):
                    return turn, NO_ROW

                row_indices[size] = row_index
                new_rows = row_indices[size : size + 1]
                if len(groups.codes):
                    code = groups.codes[row_index]
                    new_rows = groups.members[groups.offsets[code] : groups.offsets[code + 1]]
                    if len(new_rows) > schedule.max_group_size:
                        return turn, row_index

            for index in range(len(new_rows)):
                row_index = new_rows[index]
                is_selected[row_index] = True
                row_indices[size] = row_index
                rdist[size] = 0.0
                if not only_duplicates_remain:
                    rdist[size] = state.add_center(row_index, size)
                size += 1
            counters[SIZE] = size
    return schedule.turn_count, NO_ROW
