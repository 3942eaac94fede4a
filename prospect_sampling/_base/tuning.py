"""Every threshold that chooses a code path or sizes a batch, grouped by purpose.

Read them as ``tuning.NAME`` outside kernels, so that tests can change them and numba freezes none.
Those that affect rounding are marked.
"""

# Threads. None of these affects rounding, except through `MIN_ELEMENTS_PER_THREAD`.

#: Elements that a loop must visit before a second thread amortizes its dispatch. It affects
#: rounding, because the fixed partition of a matrix depends on it.
MIN_ELEMENTS_PER_THREAD = 2**17
#: Elements in one task, at most, so that Ctrl-C is handled promptly.
MAX_ELEMENTS_PER_TASK = 2**23
#: The fixed cost of processing a long row, in elements.
ROW_OVERHEAD_ELEMENTS = 96
#: Sketch words that a task compares: at least, to amortize its dispatch, and at most, for Ctrl-C.
MIN_WORDS_PER_TASK = 2**21
MAX_WORDS_PER_TASK = 2**30
#: Tasks per thread where their cost is uneven.
TASKS_PER_THREAD = 2
#: Below this size, BLAS threads gain nothing, and then spin on the thread pool's cores.
MIN_SIZE_FOR_BLAS_THREADS = 512

# Sketches. None of the thresholds from here to the farthest pair affects a result.

#: Columns and elements below which looking for a shorter sketch costs more than it saves.
MIN_PROJECTION_COLUMNS = 48
MIN_PROJECTION_ELEMENTS = 2**18
#: Rows in the sample that chooses a sketch: for small matrices, and at most.
SMALL_SKETCH_SAMPLE_SIZE = 128
MAX_SKETCH_SAMPLE_SIZE = 1024
MAX_SKETCH_SAMPLE_ELEMENTS = 2**19
#: The numbers of coordinates that a Euclidean sketch may have.
NEIGHBOR_SKETCH_WIDTHS = (16, 32, 48, 64)
#: The cost of an exact distance over that of a bound, per coordinate.
EXACT_TO_BOUND_COST_RATIO = 24
#: The numbers of segments that a Manhattan sketch may have, and how tight its bounds must be.
MANHATTAN_SEGMENT_COUNTS = (16, 32, 64, 128)
MIN_MANHATTAN_BOUND_RATIO = 0.9
#: The cost of comparing one word of two fingerprints, in words of a Euclidean sketch.
FINGERPRINT_WORD_COST = 2
#: Elements of unpacked fingerprints that are checked and packed while they are in the cache.
BIT_PACKING_BATCH_ELEMENTS = 2**19
#: Elements that are passed to a user's metric in one call.
CALLABLE_METRIC_BATCH_ELEMENTS = 2**20

# k-d trees.

#: Up to this many columns, boxes prune better than sketches. It must be below 16.
MAX_KDTREE_COLUMNS = 6
#: The smallest mean number of rows in a leaf.
MIN_LEAF_SIZE = 64
LEAF_SIZE_PER_COLUMN = 16
#: Trees that exceed the processor's cache have larger leaves, which selectors update lazily.
MIN_ROWS_FOR_LARGE_LEAVES = 2**18
LARGE_LEAF_SIZE = 400
#: Centers that are queued at a leaf before it is updated.
MAX_PENDING_CENTERS = 32

# Max-min selection.

#: Turns between two checks for Ctrl-C and updates of the progress bar.
MAX_TURNS_PER_CALL = 1024
#: Selectors that one kernel runs in round-robin order. More take one call per turn.
MAX_ROUND_ROBIN_SELECTORS = 12
#: Larger groups are added in batches from Python.
MAX_KERNEL_GROUP_SIZE = 64

#: All pairs are computed for up to this many rows, or up to this cost in elements, in which each
#: pair has a fixed overhead; but never for a matrix of more than `MAX_BRUTE_FORCE_ELEMENTS`.
MAX_BRUTE_FORCE_ROWS = 256
MAX_BRUTE_FORCE_COST = 2**24
PAIR_OVERHEAD_ELEMENTS = 64
MAX_BRUTE_FORCE_ELEMENTS = 2**23
#: The same for rows that are too long for a k-d tree, and shorter than a vector. Sketches would be
#: about as fast, and take three times as long to compile.
MAX_BRUTE_FORCE_SHORT_ROWS = 900
#: The cost above which longer rows are compared on threads, in batches that stay in the cache.
MIN_PAIRWISE_COST_FOR_THREADS = 2**22
PAIRWISE_BATCH_ELEMENTS = 2**15
#: Filling one row of the distance matrix alone costs as much as this many rows of the whole, and
#: a selection is expected to need this many rows beyond those that it has asked for.
SINGLE_ROW_FILL_COST = 16
SINGLE_ROW_FILL_ALLOWANCE = 4

#: Up to this many rows, the candidate pool holds them all.
MAX_ROWS_WITHOUT_PASS = 1024
#: Up to this many rows, passes partition the active rows among threads, and not the matrix.
MAX_ROWS_FOR_SINGLE_BLOCK = 2**18
#: Up to this many selection distances are computed one at a time.
MAX_UNKNOWN_DISTANCES_WITHOUT_PASS = 2
#: Otherwise the pool starts with one row in this many, within these limits.
ROWS_PER_POOL_ROW = 64
MIN_POOL_SIZE = 512
MAX_POOL_SIZE = 8192
MAX_POOL_WORDS = 2**21
#: The pool is searched on one thread, so it starts at half the size where pairs are costly.
MIN_PAIR_COST_FOR_SMALL_POOL = 128
#: Where each pass reads all data, pools are larger, but transfer only a fraction of the rows.
MIN_STREAMING_POOL_SIZE = 2048
MIN_ROWS_PER_TRANSFERRED_ROW = 128
#: Each block of a Dask array returns this multiple of its fraction of the pool, with a minimum.
TOP_K_OVERSAMPLING = 1.5
MIN_TOP_K_PER_BLOCK = 32
#: The sample that sets a pass's threshold is expected to have this many rows in the pool.
SAMPLE_ROWS_PER_POOL = 12
#: A pool that yields fewer selections is doubled, except at the start.
MIN_SELECTIONS_PER_POOL = 16
#: Centers that are kept for lazy updates: those that fit these elements. For long rows, at least
#: one per this many rows, up to `MIN_WINDOW_SIZE`.
MAX_WINDOW_ELEMENTS = 2**22
ROWS_PER_WINDOW_ROW = 8
MIN_WINDOW_SIZE = 2048
#: Free capacity for centers when a pool is created.
MIN_WINDOW_RESERVE = 128
#: Centers that a row is compared with at a time, so that their panels stay in the cache.
MAX_CHUNK_CENTERS = 2048
MAX_CHUNK_WORDS = 2**16
#: Lazy updates check whether a row can stop after this many words, at first and at most, and in
#: the pool after this many centers.
MIN_LAZY_CHUNK_WORDS = 2**11
MAX_LAZY_CHUNK_WORDS = 2**13
POOL_CHUNK_CENTERS = 256

#: Up to this many columns, passes can prune by bounding boxes. It must be below 16.
MAX_LEAF_PASS_COLUMNS = 15
#: They are tried from this many centers and unselected rows, and at most so many rows per center.
MIN_LEAF_PASS_CENTERS = 1024
MIN_LEAF_PASS_ROWS = 8192
MAX_ROWS_PER_LEAF_PASS_CENTER = 256
#: They are used if a center reaches at most this fraction of the leaves.
MAX_REACHED_LEAF_FRACTION = 0.5
LEAF_PASS_LEAF_SIZE = 64
#: Their tree is rebuilt when only this fraction of its rows is unselected.
LEAF_PASS_REBUILD_FRACTION = 0.6

# The farthest pair.

#: Endpoints in the first pass, which finds a long pair, and in any pass.
INITIAL_ENDPOINT_COUNT = 16
MAX_ENDPOINT_COUNT = 4096
#: With this many endpoints left in few columns, the search continues on a k-d tree.
MIN_ENDPOINTS_FOR_KDTREE = 2048
KDTREE_PAIR_BATCH_SIZE = 4096
#: With this many sketch words left to compare, sketches are fitted again for the search.
MIN_WORK_FOR_REFIT = 2**35
DIAMETER_SAMPLE_SIZE = 4096
DIAMETER_SKETCH_WIDTHS = (32, 48, 64, 80, 96, 112, 128, 160, 192, 256)
#: Centers whose cells bound the distances of a user's metric.
MAX_PAIR_BOUND_CENTERS = 64

# Neighbor counts, k-means, pivoting and facility location. None of these affects a result.

#: The most matrix elements that one kernel call visits, so that Ctrl-C is handled promptly.
MAX_ELEMENTS_PER_KERNEL_CALL = 2**27

# Neighbor counts.

#: Above this many rows, bounding the counts is faster than computing each of them exactly.
MIN_ROWS_FOR_COUNT_BOUNDS = 1024
#: With more columns, a leaf is so wide that a bound for all of its rows excludes nothing.
MAX_COLUMNS_FOR_LEAF_BOUNDS = 5
#: The tree is rebuilt when the active rows are down to this fraction.
TREE_REBUILD_FRACTION = 0.6
#: The leaves are ranked in this many rounds, each with at least `RANKED_ROW_FACTOR` times
#: `MIN_ROWS_FOR_COUNT_BOUNDS` rows.
LEAF_RANKING_ROUNDS = 16
RANKED_ROW_FACTOR = 4
#: The size of one thread's task of bounding counts: in query rows, and in compared elements.
MAX_QUERIES_PER_COUNT_TASK = 512
MAX_ELEMENTS_PER_COUNT_TASK = 2**31
#: The cost of an exact float64 query, in integer queries.
EXACT_QUERY_COST = 8
#: The number of rows from which the center and the size of the integer grid are estimated.
QUANTIZATION_SAMPLE_SIZE = 256

# k-means.

#: The fixed cost of one distance, in columns.
KMEANS_DISTANCE_OVERHEAD = 24
#: Up to this value of rows x clusters x cost of a distance, sketches cost more than they save.
MIN_KMEANS_WORK_FOR_BOUNDS = 2**21
#: The number of bounds in a batch of rows that fit in the processor's cache.
MAX_KMEANS_BOUND_ELEMENTS = 2**18
#: The range of batch sizes. The centers are sketched for each batch, and move away during it.
MIN_KMEANS_BATCH_SIZE = 256
MAX_KMEANS_BATCH_SIZE = 1024

# Pivoting.

#: A smaller matrix stays in the processor's cache, so deferring updates saves nothing.
MIN_ELEMENTS_FOR_DEFERRED_UPDATES = 2**21
#: With fewer columns, mispredicted branches cost more than deferring updates saves.
MIN_COLUMNS_FOR_DEFERRED_UPDATES = 160

# Facility location.

#: Above this many rows, bounding gains with sketches is faster than computing each exactly.
MIN_ROWS_FOR_GAIN_BOUNDS = 16
#: The number of stale gains that are bounded again at first, the factor by which each further batch
#: is larger, and the largest batch.
MIN_GAIN_BATCH_SIZE = 64
GAIN_BATCH_GROWTH = 2
MAX_GAIN_BATCH_SIZE = 4096
#: The number of sketch words of candidates that stay in the processor's cache.
MAX_GAIN_PANEL_WORDS = 2**15
#: The most extreme rows whose terms of a gain are computed exactly, and not bounded.
MAX_EXACT_OUTLIER_COUNT = 32
#: The cost of one tangent plane, as the number of candidates that sketches bound in the same time.
TANGENT_PLANE_COST = 512
#: The number of consecutive tangent planes that may exclude no row before the search stops adding.
INITIAL_TANGENT_PLANE_BUDGET = 4.0
#: The number of elements in a batch of rows that stays in the processor's cache.
TANGENT_BATCH_ELEMENTS = 2**16

# Streaming.

#: Elements of a memory map or sparse matrix (128 MB as float64) that a method may copy to memory.
MAX_IN_MEMORY_ELEMENTS = 2**24
#: Memory for optional block states of an out-of-core matrix.
MAX_STREAMING_CACHE_BYTES = 450e6
#: The fraction of a Dask cluster's memory that optional block states may use.
CLUSTER_CACHE_FRACTION = 1 / 8
#: Elements of the block results that a reduction holds before it merges them.
MAX_PENDING_RESULT_ELEMENTS = 2**21

# The fixed partition. These affect the rounding of sums over rows.

#: Blocks of a matrix that is large enough: the number of threads that a reduction can use.
PREFERRED_BLOCK_COUNT = 64
#: A block is this many times larger than its result, so that merging the results costs little.
MIN_BLOCK_TO_RESULT_RATIO = 8
#: Elements of a block, at most. This bounds the memory of a block that must be copied.
MAX_BLOCK_ELEMENTS = 2**22
#: Multiplications in a block, at most. This bounds the delay after Ctrl-C.
MAX_BLOCK_OPERATIONS = 2**35
#: Rows that a block with a large result may have in spite of the two limits above.
MIN_WIDE_BLOCK_ROWS = 256

# Matrix products. The batch sizes affect rounding.

#: Elements of the batch of rows that a product keeps in the L2 cache.
PRODUCT_BATCH_ELEMENTS = 24_576
#: Rows of a batch, at least and at most. The sums of a tile are stored once per batch.
MIN_PRODUCT_BATCH_ROWS = 16
MAX_PRODUCT_BATCH_ROWS = 256
#: Rows of a batch of the Gram matrix, so that one panel stays in the L1 cache.
GRAM_BATCH_ROWS = 120
#: Columns of a Gram matrix for each thread that shares a block. Each thread reads all its rows.
MIN_GRAM_COLUMNS_PER_THREAD = 96
#: Multiplications in a tile that take as long as reading one element.
MULTIPLICATIONS_PER_ELEMENT = 16
#: Elements of the directions that each thread packs at once, to project its rows onto them.
PROJECTION_BATCH_ELEMENTS = 2**19
#: Elements of the rows that a NumPy step copies at once.
COPY_BATCH_ELEMENTS = 2**16
#: The side up to which BLAS uses one thread anyway, and setting a limit takes longer than LAPACK.
MAX_ALWAYS_SERIAL_BLAS_SIZE = 24
#: Rows per column above which a block is reduced to a triangle before its SVD. Affects rounding.
MIN_QR_ASPECT_RATIO = 1.5

# PCA. All of these affect rounding. Costs are in vectors of one product with the Gram matrix.

#: A rounded Gram matrix has errors of about EPSILON times its largest eigenvalue. Components below
#: this fraction of that eigenvalue would lose too many digits, and are computed from the data.
MIN_GRAM_EIGENVALUE_RATIO = 1e-7
#: Below this fraction, a Gram matrix cannot even locate a component, and only QR is used.
MIN_REFINABLE_RATIO = 1e-13
#: Vectors are multiplied in multiples of this number, which fills the panels of AVX2.
DAVIDSON_BLOCK_SIZE = 12
#: Start vectors beyond the requested components, at most, before rounding up to a block.
MAX_SPARE_VECTORS = 18
#: Vectors beyond the requested components that a refinement multiplies, at least.
MIN_REFINEMENT_SPARE_VECTORS = 4
#: Components above this fraction of the largest eigenvalue need no refinement.
MAX_REFINED_RATIO = 1e-6
#: The basis is truncated to the number of start vectors when it would exceed this multiple of it.
MAX_BASIS_TO_START_RATIO = 4
#: Iteration requires both sides of the matrix to exceed this multiple of the start vectors.
MIN_SIZE_TO_START_RATIO = 3
#: Products that iteration takes on a quickly decaying spectrum.
TYPICAL_PRODUCT_COUNT = 3
#: Iteration is abandoned at this multiple of the cost of its alternative.
MAX_BUDGET_OVERRUN = 1.5
#: The start vectors come from one in this many rows, and from at most that many.
PCA_SAMPLING_INTERVAL = 8
MAX_PCA_SAMPLE_ROWS = 3072
#: The cost of a pass over the data, beyond that of its vectors.
PASS_OVERHEAD_VECTORS = 4
#: The small dense steps of one iteration cost as much as multiplying this many rows by a vector.
DAVIDSON_STEP_ROWS = 16_000
#: Data with more elements may come from a disk, so each pass is given this higher cost.
MAX_REREAD_ELEMENTS = 2**27
LARGE_PASS_OVERHEAD_VECTORS = 24
#: The cost of solving the Gram matrix of square data, relative to the cost of computing it.
GRAM_SOLVE_COST = 1.5
#: Power steps with an explicit Gram matrix, before Davidson iteration takes over.
GRAM_POWER_STEPS = 3
#: The cost of a dense eigendecomposition, per column.
DENSE_SOLVE_COST = 2.0

# Whitening.

#: The factor by which the last round of Cholesky QR may magnify rounding error. Affects rounding.
MAX_CHOLESKY_AMPLIFICATION = 1e6

# Input conversion and the samplers. None of these affects rounding.

#: Up to this many elements (64 MB), any dtype and layout is copied to C-ordered float64, so that
#: small calls share one compiled signature. Larger input is read in place.
MAX_COPY_ELEMENTS = 2**23

#: Elements that are converted at a time in the search for the invalid value that an error names.
INVALID_VALUE_SEARCH_BATCH_ELEMENTS = 2**18

#: Loops of `puchwein` that each thread runs between two tests for the end of the search.
PUCHWEIN_LOOPS_PER_THREAD = 4

#: Once a loop of `puchwein` keeps at most this many rows, their pairwise distances are computed in
#: order to skip the following loops that keep the same rows.
MAX_ROWS_FOR_PUCHWEIN_LOOP_SKIPPING = 64

# Preprocessing. None of these affects rounding.

#: Elements in one batch of spectra: 512 KB, so that a batch's temporaries stay in the L2 cache.
PREPROCESSING_BATCH_ELEMENTS = 2**16
#: Elements of a data frame that are converted to an array at a time, which may copy 32 MB.
PREPROCESSING_CHUNK_ELEMENTS = 2**22
#: Threads at most. Each holds about 2 MB of temporaries, which this bounds on many cores.
MAX_PREPROCESSING_THREADS = 12

# Kernel densities. None of these affects rounding.

#: Columns are copied out of the matrix in batches of at least this many columns and elements.
MIN_DENSITY_BATCH_COLUMNS = 8
MIN_DENSITY_BATCH_ELEMENTS = 2**20
#: Each batch of columns costs one pass over the matrix, so there are about this many at most.
MAX_DENSITY_PASSES = 4
#: Elements that are converted to float64 at once while a batch of columns is copied.
DENSITY_READ_ELEMENTS = 2**16
#: The cost of one value in `partition_work`'s unit, which is one element of a distance.
DENSITY_VALUE_COST = 16
#: The cost of one column's grid, as a number of values.
DENSITY_GRID_COST = 128
#: The cost of one task at most, which keeps its columns and their densities in the CPU cache.
MAX_DENSITY_TASK_COST = 2**19

# Nearest neighbors.

#: Elements that one task compares if no leaf is pruned. This bounds the latency of Ctrl-C.
MAX_NEAREST_NEIGHBOR_TASK_ELEMENTS = 2**28

# File readers. None of these affects a value that is read.

#: Size of a text file from which pyarrow converts its numbers. This amortizes the import.
MIN_ARROW_TEXT_BYTES = 2**23

#: Elements per batch when a table is converted, or a matrix is copied or checked.
READ_BATCH_ELEMENTS = 2**18

#: Size above which a copy of a memory-mapped matrix goes to a temporary file, not to memory.
MAX_MATRIX_COPY_BYTES = 2**26

#: Elements above which the numeric metadata columns of a matrix are formatted on access.
MAX_FORMATTED_METADATA_ELEMENTS = 2**16

# The command line and the report. None of these affects rounding.

#: Matrix elements up to which coverage includes the msd without `pc`, and averages
#: `COVERAGE_REPEAT_COUNT` random selections. Above it, either takes longer than reading the data.
MAX_FULL_COVERAGE_ELEMENTS = 5_000_000
#: Random selections in the baseline of the coverage.
COVERAGE_REPEAT_COUNT = 5
#: Elements in a Dask chunk for ``--scheduler``, at most.
MAX_SCHEDULER_CHUNK_ELEMENTS = 2**24
#: Dask chunks for ``--scheduler``, at least, so that a small input uses several workers.
MIN_SCHEDULER_CHUNK_COUNT = 4
#: Elements of a memory map that are preprocessed or checked at once. The output for a larger map
#: is written to a temporary file.
MAPPED_BATCH_ELEMENTS = 2**22
#: Wavelengths that ``--preprocess resample`` may produce: the reader's limit on columns.
MAX_RESAMPLED_WAVELENGTHS = 200_000
#: A scan is reported if its deviation from its sample's mean exceeds the median deviation by this
#: factor. If deviations are half-normal, 0.07% of normal scans do.
SCAN_DEVIATION_FACTOR = 5
#: The largest size, and the number of sizes, that the `size` subcommand tries by default.
MAX_DEFAULT_CURVE_SIZE = 400
DEFAULT_CURVE_SIZE_COUNT = 20
#: Entries in one list of the report, at most.
MAX_REPORT_LIST_LENGTH = 2000
