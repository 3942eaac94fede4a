"""The progress bar of the current call. Algorithms report to it between kernel calls."""

import math
import sys
import time
from contextvars import ContextVar
from typing import Any

lazy from tqdm.auto import tqdm

#: How long a call runs before a bar appears with ``progress=None``.
PROGRESS_DELAY_SECONDS = 1.5


class ProgressBar:
    """A tqdm bar that is imported and drawn only when it is due.

    `enabled` is the user's `progress`: with None, the bar appears after a delay, if the session is
    interactive, and is erased at the end.
    """

    def __init__(self, enabled: bool | None) -> None:
        delay = {True: 0.0, None: PROGRESS_DELAY_SECONDS, False: math.inf}[enabled]
        self._display_time = time.monotonic() + delay
        self._is_requested = bool(enabled)
        self._tqdm: Any = None
        self._stage = ""

    def update_display(self, stage: str, completed: int, total: int | None) -> None:
        """Draw the bar, if it is due."""
        if time.monotonic() < self._display_time:
            return
        if self._tqdm is None:
            if not (self._is_requested or _is_interactive()):
                self._display_time = math.inf
                return
            leave = self._is_requested
            self._tqdm = tqdm(desc=stage, total=total, leave=leave, unit="", miniters=0)
        elif stage != self._stage or completed < self._tqdm.n:
            self._tqdm.set_description_str(stage, refresh=False)
            self._tqdm.total = total
            self._tqdm.reset()
        self._stage = stage
        self._tqdm.update(completed - self._tqdm.n)

    def close(self) -> None:
        """Finish the bar, if it was drawn."""
        if self._tqdm is not None:
            self._tqdm.close()


def _is_interactive() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


PROGRESS_BAR: ContextVar[ProgressBar | None] = ContextVar("progress_bar", default=None)


def report_progress(stage: str, completed: int, total: int | None = None) -> None:
    """Report how many of the `total` units of the current `stage` are complete."""
    if progress_bar := PROGRESS_BAR.get():
        progress_bar.update_display(stage, completed, total)
