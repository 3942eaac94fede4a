"""The asv suites over the tables of cases.

With the environment variable ``BENCHMARK_SIZE=tiny``, every workload is shrunk, so that a run only
checks that the suites work.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import ClassVar

from prospect_sampling import SamplingWarning

from . import workloads
from .case_types import TINY_ROW_COUNT, load_workload
from .cases import CASES_BY_TABLE
from .process_cases import COMMANDS, format_startup_script, get_startup_calls, write_startup_matrix

IS_TINY = os.environ.get("BENCHMARK_SIZE") == "tiny"

_EMPTY_CACHE_SETUP = """
import os, tempfile
cache_directory = tempfile.TemporaryDirectory()
os.environ["NUMBA_CACHE_DIR"] = cache_directory.name
"""


def _index_by_name(items, get_name):
    """Map names to items. asv starts a process for each, so a tiny run takes only the first few."""
    return {get_name(item): item for item in (items[:2] if IS_TINY else items)}


class _CaseSuite:
    """The time and peak memory of each case in one table."""

    param_names: ClassVar = ["case"]

    def __init_subclass__(cls, table):
        cls.cases = _index_by_name(CASES_BY_TABLE[table], lambda case: case.name)
        cls.params = list(cls.cases)

    def setup(self, name):
        case = self.cases[name].make_tiny() if IS_TINY else self.cases[name]
        try:
            X = load_workload(case.workload)
        except workloads.NotAvailableError as error:
            raise NotImplementedError(error) from error  # This tells asv to skip the case.
        warnings.simplefilter("ignore", SamplingWarning)
        self.run_call = case.call.bind_data(X)
        self.run_call()  # Loads the kernels.

    def time_call(self, name):
        self.run_call()

    def peakmem_call(self, name):
        self.run_call()


class Libraries(_CaseSuite, table="libraries"):
    pass


class Units(_CaseSuite, table="units"):
    pass


class Variants(_CaseSuite, table="variants"):
    pass


class Preprocessing(_CaseSuite, table="preprocessing"):
    pass


class Inputs(_CaseSuite, table="inputs"):
    pass


class Growth(_CaseSuite, table="growth"):
    pass


def timeraw_import():
    return "from prospect_sampling import ken_stone"


class Startup:
    """A script with one call, with a filled and with an empty kernel cache."""

    calls: ClassVar = _index_by_name(get_startup_calls(IS_TINY), str)
    params: ClassVar = list(calls)
    param_names: ClassVar = ["call"]
    repeat = 3
    rounds = 1

    def setup(self, name):
        self.directory = tempfile.TemporaryDirectory()
        matrix_path = write_startup_matrix(self.directory.name)
        self.script = format_startup_script(self.calls[name], str(matrix_path))
        subprocess.run([sys.executable, "-W", "ignore", "-c", self.script], check=True)

    def teardown(self, name):
        self.directory.cleanup()

    def timeraw_filled_cache(self, name):
        return self.script

    def timeraw_empty_cache(self, name):
        return self.script, _EMPTY_CACHE_SETUP


class CommandLine:
    """Whole runs of the command line."""

    commands: ClassVar = _index_by_name(COMMANDS, lambda command: command.arguments)
    params: ClassVar = list(commands)
    param_names: ClassVar = ["arguments"]
    number = 1
    repeat = 3
    rounds = 1

    def setup(self, arguments):
        self.directory = tempfile.TemporaryDirectory()
        if input_file := self.commands[arguments].input_file:
            row_count = TINY_ROW_COUNT if IS_TINY else input_file.row_count
            input_file.write(Path(self.directory.name, input_file.name), row_count)
        self.time_command(arguments)  # Fills the kernel cache.

    def teardown(self, arguments):
        self.directory.cleanup()

    def time_command(self, arguments):
        argv = self.commands[arguments].argv
        subprocess.run(argv, cwd=self.directory.name, stdout=subprocess.DEVNULL, check=True)
