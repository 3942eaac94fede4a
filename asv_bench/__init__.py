"""The benchmarks. `benchmarks` holds the cases and the asv suites, and `scripts` the comparisons.

The scripts write JSON to `results`, from which `scripts.write_tables` generates the tables of the
documentation. docs/performance.md gives the commands.
"""
