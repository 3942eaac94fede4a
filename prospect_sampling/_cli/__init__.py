"""The command line: files of spectra in; tables, plots and a report out.

Parsing imports neither NumPy nor numba, so that ``--help`` starts quickly:

- `commands` builds one subcommand per entry of the sampler registry, and sets the exit status.
- `options` defines the options, `option_types` parses their values, and `settings` holds them.
- `console` writes to standard error, with the library's messages in command-line syntax.

`run` then takes each subcommand through these stages:

1. `inputs` reads the files (`reading`) into a `SampleTable` (`sample_table`), averages repeated
   scans (`replicates`), and applies ``--range`` and ``--preprocess`` (`preprocessing`).
2. `selection` excludes outliers, draws the validation set and calls the sampler, on a Dask array
   with ``--scheduler`` (`cluster`).
3. `tables` and `summaries` lay out the results, `table_formats` encodes a table, and `output`
   replaces all output files together.

`compilation` implements ``prospect-sampling compile``.
"""
