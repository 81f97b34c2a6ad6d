"""Limiting NumPy's linear algebra to one thread.

Training makes many small matrix products. A multithreaded product waits for its slowest thread:
with one other core busy, a fit of 20 ms was measured at 5 s. On idle cores threads gain little.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

import numpy  # noqa: F401  its BLAS library must be loaded before it can be found
from threadpoolctl import ThreadpoolController


@cache
def _find_blas_libraries() -> ThreadpoolController:
    """Return a controller for the thread pools of the loaded BLAS libraries."""
    return ThreadpoolController().select(user_api="blas")  # the search takes milliseconds


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread, in the whole process, until the caller that set the limit exits.

    A process that trains in several threads at once should set OPENBLAS_NUM_THREADS instead.
    """
    # A caller that enters under another's limit must not restore that limit on exit.
    blas = _find_blas_libraries()
    is_limited = all(library.num_threads == 1 for library in blas.lib_controllers)
    with nullcontext() if is_limited else blas.limit(limits=1):
        yield
