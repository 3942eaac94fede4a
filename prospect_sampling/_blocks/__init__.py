"""Matrices as sequences of row blocks, and passes over them.

Every pass over the data is a function of one `Block`, and optionally of that block's state from
an earlier pass. So one algorithm serves arrays, memory maps, sparse matrices and Dask arrays::

    BlockMatrix          runs block functions on the thread pool
      DaskBlockMatrix    runs the same functions as Dask tasks
    MatrixSource         one input (X or existing), and the indices of its included rows
      values             an array, a memory map, a Dask array, or a RowReader
    Block                a RowView, and the index of its first row in the BlockMatrix
    RowView              what a kernel reads: an array, row indices, and a RowTransform

`kernels.read_row` converts any dtype and memory layout to float64, and applies the transform, as
it reads. Centering and scaling therefore never copy the matrix.

Two rules make results independent of the threads, the chunks and the hosts:

- A pass that sums over rows uses `BlockMatrix.with_fixed_partition`, whose blocks depend only on
  the shape, and `reduce_blocks`, which combines their results in row order.
- A block function may run in another process with another SIMD width. Its arguments and its result
  are plain, unpadded arrays; it packs panels itself. It must not modify its arguments, because
  Dask repeats a task whose result was lost.
"""
