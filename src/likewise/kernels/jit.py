"""How every kernel is compiled, and the array types that they share."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Bools = NDArray[np.bool_]
Array = NDArray[Any]
Scalar = Any  # a machine number inside a kernel, where NumPy's scalar types and Python's are one

Function = TypeVar("Function", bound=Callable[..., Any])

# No "nnan" or "ninf": NaN marks an unrated pair, and infinity an item that is ruled out.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    compiled = numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy")(function)
    with suppress(RuntimeError):  # no writable folder anywhere: compile in each process
        compiled.enable_caching()
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """A kernel's helper, pasted into its callers."""
    return cast(Function, numba.njit(inline="always", fastmath=_FAST_MATH, error_model="numpy")(function))


def helper(function: Function) -> Function:
    """A kernel's helper that allocates nothing, so it skips reference counting and the Python wrapper."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(fastmath=_FAST_MATH, error_model="numpy", **options)(function))
