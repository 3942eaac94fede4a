"""Feature spaces: centering and scaling, PCA, and whitening.

::

    feature_space   fit_space, fit_mahalanobis_space: the entry points
      scaling       centering and scaling as a RowTransform
      pca           fit_pca, FittedPCA; the numerical rank
        pca_solvers   choose_pca_solver, and the three solvers
          eigensolver   block Davidson iteration, and refinement of small components
      whitening     Cholesky QR, for Mahalanobis distances without PCA
      conditioning  errors for extreme values that erase the other rows' differences
    passes          X @ V, X' (X V), X' X and triangular solves, block by block
      pca_kernels, panel_product_kernels
    matmul, kernels packed products that the sketches and k-means also use

Below, X is the standardized n x p matrix, G = X' X, l_1 >= l_2 >= ... are the eigenvalues of G,
s_i = sqrt(l_i), k components are requested, and eps = 2**-52.

PCA solvers
-----------
"davidson" never forms G. A pass computes X' (X V) for a few vectors V at 4 n p operations each,
where G takes n p**2. The start vectors come from a sample of rows, and are more than k. After each
pass, Rayleigh-Ritz over all vectors so far gives approximations (t_i, v_i), and their residuals
r_i = G v_i - t_i v_i are the next V. This is a block Krylov method: with b start vectors, each pass
divides the error by about 4 l_k / l_(b+1), so spectra take about three passes. The sample predicts
that rate, and a flat spectrum goes to the next solver at once.

"gram" computes G in one pass, for the shorter side of X, and solves it by the same iteration or
densely.

"qr" computes a tall-skinny QR of X and the SVD of R. It is several times slower, and serves for
components near rounding error and for deciding the rank.

Accuracy
--------
A residual r puts an eigenvector within an angle |r| / gap of the true one, where gap is the
distance from its eigenvalue to the others (Davis and Kahan's sin theta theorem).

- If l_k > 1e-7 l_1, the tolerance is |r| <= 8 eps l_1, the backward error of a dense eigensolver.
- Below that, a rounded G loses too many digits, and the tolerance is 32 eps s_1 s_k, which
  corresponds to an SVD of X. A pass can reach it: X v has an error of eps s_1, so X' (X v) has an
  error of about eps s_1 s_j along the j-th eigenvector, not eps l_1. `solve_graded` preserves
  that. "gram" adds one such pass, and corrects its small eigenvectors to first order.
- If l_k < 1e-13 l_1, or if the second-order term of that correction is too large, "qr" is used.

Davidson iteration ends with the step v + r / t, which needs no pass. Its residual is G r / t, and r
is orthogonal to the basis, so the step scales |r| by the norm of G outside the basis, divided by t.
That norm is estimated from the latest directions, which are residuals themselves. The step is
taken only if |r| / t <= 3e-8.

The sample may lack a component, for example that of one outlier. Noise of norm 1e-3 in the start
vectors gives them a part of every eigenvector, and the residual cannot fall to the tolerance until
the iteration has found each larger one. That holds with high probability, as for any Krylov method
with a random start.

A component counts toward the rank if s_i exceeds both eps max(n, p) s_1, the error of the
solver, and 2 eps sqrt(n) |v_i * m|, the error of the input itself, where m holds each column's
largest absolute value before centering.

Whitening
---------
With the covariance C = L L', the rows of X inv(L)' are white, up to an error of eps |inv(L)|**2.
If that exceeds 1e6 eps, the step is repeated on the result, whose condition number is now small
(Cholesky QR2). A C that rounding has made indefinite gets a diagonal shift, and further rounds. The
column space is then as accurate as that of an SVD. Random probe vectors pass through the same
triangular solves, and estimate |inv(L)| and the whitened noise level. Columns whose residual is at
the noise level are dropped, and verified to be in the span of the others. The SVD decides every
case in which the smallest singular value may be within a factor of 10 of the noise level.

Reproducibility
---------------
Kernels sum in index order, blocks depend on the shape alone, LAPACK runs on one thread, and random
vectors have a fixed seed. So results do not depend on `workers`, chunks, memory layout or SIMD
width, and equal rows get exactly equal scores. LAPACK's rounding does depend on the processor
model. It runs only in the calling process, except in "qr".
"""
