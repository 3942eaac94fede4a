"""The contents of a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from .._diagnostics.coverage import Coverage


@dataclass(frozen=True)
class InputSummary:
    """One input of the run: a file, a directory or a list of files."""

    #: What the input was used as, such as "Samples".
    role: str
    name: str
    #: The SHA-256 of each file that was read, by path.
    file_hashes: Mapping[str, str]
    #: What the reader decided, in sentences.
    notes: Sequence[str] = ()
    ignored_files: Sequence[str] = ()


@dataclass(frozen=True)
class SampleEntry:
    """One sample in a list."""

    id: str
    #: Its class or group or why it is excluded, and its row if the id is not unique.
    label: str


@dataclass(frozen=True)
class SampleList:
    """One set of samples."""

    title: str
    description: str
    sample_count: int
    #: The first samples; the page says so if there are more.
    entries: Sequence[SampleEntry]
    #: Whether the entries are numbered in their order of selection.
    is_ordered: bool = False


@dataclass(frozen=True)
class ClassCount:
    """The number of included samples in a class, and how many of them were selected."""

    label: str
    sample_count: int
    selected_count: int


@dataclass(frozen=True)
class FlaggedSample:
    """A sample with a score above its limit."""

    id: str
    global_h: float
    neighborhood_h: float
    residual: float
    #: The most similar library sample, or the set that the sample is in.
    remark: str


@dataclass(frozen=True, kw_only=True)
class OutlierSummary:
    """The outlier scores of a run."""

    #: What the samples were compared with, such as "the library".
    baseline: str
    component_count: int
    global_h_limit: float
    #: None if only the global H flags a sample.
    neighborhood_h_limit: float | None
    residual_limit: float
    flagged_count: int
    #: The flagged samples that exceed a limit by the largest factor, in descending order.
    flagged_samples: Sequence[FlaggedSample]
    #: What was done, or is to be done, with the flagged samples.
    conclusion: str
    plot: Plot


@dataclass(frozen=True)
class Plot:
    """A plot and its explanation."""

    png: bytes
    caption: str


@dataclass(frozen=True, kw_only=True)
class RunSummary:
    """Everything on the page. An empty field leaves its section out."""

    title: str
    #: The result in one sentence.
    headline: str
    #: The main counts, by label.
    counts: Mapping[str, int]
    warnings: Sequence[str]

    sample_lists: Sequence[SampleList] = ()
    class_counts: Sequence[ClassCount] = ()
    coverage: Coverage | None = None
    plots: Sequence[Plot] = ()
    outliers: OutlierSummary | None = None
    deviating_scans: Sequence[str] = ()

    inputs: Sequence[InputSummary]
    #: How the data were prepared and which method ran, by label.
    processing: Mapping[str, str]
    #: The shell command that repeats the run.
    command: str
    seed: int | None
    version: str
    created: datetime
