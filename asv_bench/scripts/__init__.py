"""Benchmark scripts, run as ``python -m asv_bench.scripts.NAME``. Each has ``--help``."""
