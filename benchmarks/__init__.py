"""Speed and memory, as ratios to a peer in the same run. Times are processor time on one thread."""

import os

# This must come before NumPy loads its BLAS. The commands that are timed inherit it.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
