"""The subcommands, and the exit status and one-line form of each kind of error."""

import sys
import warnings
from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import Any

import click

from .._base.exceptions import StructuredMessage
from .._base.version import __version__
from .._samplers.registry import SAMPLERS, SamplerSpec
from . import options
from .console import Console
from .options import PROGRAM_NAME
from .settings import Settings
lazy from . import compilation, run

_FILES_HELP = (
    "FILE is a table of spectra (CSV or other text, xlsx, Parquet, .npy), an instrument file, or "
    "a directory of them. Several may be given."
)

#: Options for the example in each sampler's help, where ``-k 50 -o picks.csv`` would show little.
_SAMPLER_EXAMPLES = {
    "ken_stone": "-k 50 --pc 10 -o picks.csv --plot picks.png",
    "duplex": "-k 60 --test-size 20 --pc 10 --group field -o sets.xlsx",
    "naes": "-k 30 --pc 10 --iter-max 100 --seed 1",
    "puchwein": "--pc 10 --plot leverage.png",
    "shenk_west": "--d-min 0.6 --pc 10 --rm-outlier",
    "voronoi_fps": "-k 1000 --drop target --scale",
    "spxy": "-k 50 --y protein",
    "stratified_sample": "-k 50 --y protein --seed 1",
    "facility_location": "-k 60 --preprocess snv --validation 20 -o picks.xlsx --report run.html",
}


class ExitStatus(IntEnum):
    """The exit statuses that the manual documents."""

    SUCCESS = 0
    FAILURE = 1
    USAGE_ERROR = 2
    INTERRUPTED = 130


class _Subcommand(click.Command):
    """A subcommand that calls `action` with its `Settings` and the `Console`."""

    def __init__(
        self,
        name: str,
        action: Callable[[Settings, Console], None],
        parameters: Sequence[click.Parameter],
        *,
        summary: str,
        example: str,
        details: str = _FILES_HELP,
    ) -> None:
        super().__init__(
            name,
            params=list(parameters),
            help=f"{summary}\n\n{details}",
            short_help=summary,
            epilog=_format_example(f"{name} {example}"),
        )
        self._action = action

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Record the arguments as typed, for the report."""
        ctx.meta["command_arguments"] = (ctx.info_name, *args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Run the action."""
        self._action(Settings.from_parameters(ctx.meta["command_arguments"], ctx.params), ctx.obj)


def _format_example(arguments: str) -> str:
    return f"\b\nExample:\n  {PROGRAM_NAME} {arguments}"  # "\b" stops click from rewrapping it.


def _make_sampler_command(spec: SamplerSpec) -> click.Command:
    example_options = _SAMPLER_EXAMPLES.get(spec.name, "-k 50 -o picks.csv")
    return _Subcommand(
        options.to_command_name(spec.name),
        lambda settings, console: run.run_sampler(spec, settings, console),
        [options.FILES, *options.make_sampler_options(spec)],
        summary=spec.summary,
        example=f"spectra.csv {example_options}",
    )


def build_command_group() -> click.Group:
    """Build the program, with one subcommand for each registered sampler."""
    # Each action is a lambda, because naming a function of `run` would import numba.
    commands = [
        *map(_make_sampler_command, SAMPLERS.values()),
        _Subcommand(
            "outliers",
            lambda settings, console: run.run_outliers(settings, console),
            [options.FILES, *options.OUTLIER_OPTIONS],
            summary="Score and flag the samples that differ from a library or from the rest.",
            example="new_scans/ --reference library.csv --preprocess snv -o scores.xlsx",
        ),
        _Subcommand(
            "size",
            lambda settings, console: run.run_size_curve(settings, console),
            [options.FILES, *options.SIZE_OPTIONS],
            summary="Show coverage against the number of samples, and suggest a number.",
            example="spectra.csv --pc 10 --sizes 10:200:10 --plot size.png",
        ),
        _Subcommand(
            "demo",
            lambda settings, console: run.run_demo(settings, console),
            options.DEMO_OPTIONS,
            summary="Select 10 of 500 built-in synthetic soil spectra.",
            example="--plot demo.png",
            details="Without -o, only the selected samples are listed.",
        ),
        _Subcommand(
            "compile",
            lambda _, console: compilation.fill_kernel_cache(console),
            [],
            summary="Compile the numerical kernels now, so that later runs start quickly.",
            example="",
            details="Run it once in a container image or on a cluster. NUMBA_CACHE_DIR sets "
            "the directory of the cache.",
        ),
    ]
    group = click.Group(
        PROGRAM_NAME,
        commands=commands,
        help="Choose which samples are worth measuring: spectra in, a list of samples out.",
        epilog=_format_example("facility-location spectra.csv -k 50 -o picks.csv"),
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    return click.version_option(__version__, prog_name=PROGRAM_NAME)(group)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and exit.

    Invalid input and failures of the environment get one line on standard error. Any other
    exception is a bug, and keeps its traceback.
    """
    group = build_command_group()
    parameters = [*command.params for command in group.commands.values()]
    console = Console({parameter.name: parameter for parameter in parameters})
    with warnings.catch_warnings():
        warnings.showwarning = console.print_warning
        sys.exit(int(_run_command_group(group, arguments, console)))


def _run_command_group(
    group: click.Group, arguments: Sequence[str] | None, console: Console
) -> ExitStatus:
    try:
        group.main(arguments, PROGRAM_NAME, standalone_mode=False, obj=console)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return ExitStatus.USAGE_ERROR
    except click.ClickException as error:
        console.print_line(f"Error: {error.format_message()} See --help.")
        return ExitStatus.USAGE_ERROR
    except click.Abort as error:
        if isinstance(error.__cause__, EOFError):  # click assumes that it came from a prompt.
            raise error.__cause__ from None
        console.print_line("Error: Interrupted.")
        return ExitStatus.INTERRUPTED
    except MemoryError as error:
        console.print_line(f"Error: There is not enough memory. {error}")
        return ExitStatus.FAILURE
    except (StructuredMessage, OSError, ImportError) as error:
        console.print_line(f"Error: {console.format_message(error)}")
        return ExitStatus.FAILURE
    return ExitStatus.SUCCESS
