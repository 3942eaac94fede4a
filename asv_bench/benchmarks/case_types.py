"""The types in which the table of cases is written."""

import functools
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import prospect_sampling

#: The size of a workload, and the largest number of rows to select, in a run that only checks that
#: the benchmarks work. Whitening 700 columns needs more than 701 rows.
TINY_ROW_COUNT = 750
TINY_SAMPLE_COUNT = 40
_COUNT_PARAMETERS = ("k", "test_size", "n_to_select")
#: Consecutive cases alternate between a few workloads, which are then generated only once.
_CACHED_WORKLOAD_COUNT = 6


@dataclass(frozen=True)
class Workload:
    """A matrix: ``generate(row_count)``, or ``generate(source matrix)`` if there is a `source`."""

    name: str
    generate: Callable[[Any], Any]
    row_count: int
    source: Workload | None = None

    def derive_workload(self, name: str, convert: Callable[[Any], Any]) -> Workload:
        """Return the workload whose matrix is this one's, after `convert`."""
        return Workload(name, convert, self.row_count, self)

    def make_tiny(self) -> Workload:
        """Return this workload with at most `TINY_ROW_COUNT` rows."""
        source = self.source and self.source.make_tiny()
        return replace(self, row_count=min(self.row_count, TINY_ROW_COUNT), source=source)


@functools.lru_cache(_CACHED_WORKLOAD_COUNT)
def load_workload(workload: Workload) -> Any:
    """Generate a workload's matrix, or return it from the cache."""
    if workload.source is None:
        return workload.generate(workload.row_count)
    return workload.generate(load_workload(workload.source))


class Derived(NamedTuple):
    """An argument that is computed from X before the timing starts, and is printed as `label`."""

    label: str
    compute: Callable[[Any], Any]

    def __repr__(self) -> str:
        return self.label


class Call:
    """``function(X, **arguments)``, where a string names an attribute of the package."""

    def __init__(self, function: str | Callable[..., Any], **arguments: Any) -> None:
        self.function = function
        self.arguments = arguments

    @property
    def function_name(self) -> str:
        if isinstance(self.function, str):
            return self.function.rpartition(".")[2]
        return self.function.__name__

    def __str__(self) -> str:
        keywords = [f"{name}={value!r}".replace("'", '"') for name, value in self.arguments.items()]
        return f"{self.function_name}({', '.join(['X', *keywords])})"

    def with_arguments(self, **arguments: Any) -> Call:
        """Return this call with further or other arguments."""
        return Call(self.function, **self.arguments | arguments)

    def make_tiny(self) -> Call:
        """Return this call with counts that suit a shrunken workload."""
        counts = {
            name: min(value, TINY_SAMPLE_COUNT)
            for name, value in self.arguments.items()
            if name in _COUNT_PARAMETERS
        }
        return self.with_arguments(**counts)

    def resolve_arguments(self, X: Any) -> dict[str, Any]:
        """Return the arguments, with each `Derived` one computed."""
        return {
            name: value.compute(X) if isinstance(value, Derived) else value
            for name, value in self.arguments.items()
        }

    def bind_data(self, X: Any) -> Callable[[], Any]:
        """Return a function that makes this call, and computes the result if it is a Dask array."""
        function = self.function
        if isinstance(function, str):
            function = operator.attrgetter(function)(prospect_sampling)
        arguments = self.resolve_arguments(X)

        def run_call() -> Any:
            result = function(X, **arguments)
            output = getattr(result, "X", result)  # `average_replicates` wraps its array.
            return output.compute() if hasattr(output, "dask") else result

        return run_call


class Timing(NamedTuple):
    """The shortest time of some runs, and their result."""

    seconds: float
    result: Any


class ReferenceLibrary(NamedTuple):
    """Another implementation of a call.

    ``measure(call, X, seconds)`` repeats the equivalent of `call` for about `seconds`. Its result
    is the selected rows if they must equal ours, and otherwise None. It raises `NotAvailableError`
    if the library is not installed.
    """

    name: str
    measure: Callable[[Call, Any, float], Timing]


@dataclass(frozen=True, eq=False)
class Case:
    """A call on a workload, what it is compared with, and the targets of that comparison."""

    call: Call
    workload: Workload
    libraries: tuple[ReferenceLibrary, ...] = ()
    #: The target for the time of the fastest of `libraries` over ours.
    min_speedup: float | None = None
    #: Whether `libraries` are accurate enough on this input to select the same rows.
    expects_same_rows: bool = True
    #: Arguments with which our call selects the same rows as `libraries`.
    compatibility_arguments: Mapping[str, Any] = frozendict()
    #: A case of our own, or a BLAS product, that is timed in the same run.
    baseline: Case | None = None
    #: The target for our time over that of `baseline`.
    max_ratio: float | None = None
    #: The target for the fraction of a two-thread call that is outside the thread pool.
    max_serial_fraction: float | None = None
    #: The copies of X in float64 that the call may hold, beyond `get_memory_limit`'s constants.
    max_copies: float = 0.6

    @property
    def name(self) -> str:
        return f"{self.call} on {self.workload.name}"

    def get_memory_limit(self, X: Any) -> float:
        """Return the target for the peak memory beyond the input, in bytes."""
        row_count, column_count = X.shape
        return self.max_copies * 8 * row_count * column_count + 100 * row_count + 100e6

    def make_tiny(self) -> Case:
        """Return this case at a size that runs in milliseconds."""
        return replace(
            self,
            call=self.call.make_tiny(),
            workload=self.workload.make_tiny(),
            baseline=self.baseline and self.baseline.make_tiny(),
        )
