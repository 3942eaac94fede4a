"""Infrastructure that every other package uses. It holds no sampling algorithm.

===================  ==========================================================================
`validation`         Checks of scalar and index arguments
`exceptions`         Exceptions and warnings with structured messages
`results`            The dataclasses that samplers return
`execution`          The context of one public call: `parallel`, `blas` and `progress`
`slicing`            Partitioning index ranges into batches and per-thread slices
`array_types`        Array aliases, and the layouts and dtypes that kernels accept
`groups`             Rows that must be selected together
`optional_imports`   Importing the libraries that extras provide
`host`               The instruction set and the SIMD width that kernels are compiled for
`tuning`             Every threshold that chooses a code path or sizes a batch
`jit`, `jit_cache`   numba's options and its on-disk cache
`simd`               Explicit vector operations for kernels, which `simd_lowering` compiles
`distance_kernels`   The exact float64 distance that decides every selection
===================  ==========================================================================
"""
