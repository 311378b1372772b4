"""How every kernel is compiled, and the array types that they share."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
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
_EDITION = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    # Numba's cache would miss a change to a helper in another file, but it goes by name.
    function.__qualname__ += f"_{_EDITION:08x}"
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, fastmath=_FAST_MATH, error_model="numpy")(
        function
    )
    with suppress(RuntimeError):  # no writable folder anywhere: compile in each process
        compiled.enable_caching()
        compiled._cache.save_overload = _unless_disk_is_full(compiled._cache.save_overload)
    return cast(Function, compiled)


def _unless_disk_is_full(save: Callable[..., None]) -> Callable[..., None]:
    def try_to_save(*arguments: Any) -> None:
        with suppress(OSError):
            save(*arguments)

    return try_to_save


def inline(function: Function) -> Function:
    """A kernel's helper, pasted into its callers."""
    return cast(Function, numba.njit(inline="always", fastmath=_FAST_MATH, error_model="numpy")(function))


def helper(function: Function) -> Function:
    """A kernel's helper that allocates nothing, so it skips reference counting and the Python wrapper."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(fastmath=_FAST_MATH, error_model="numpy", **options)(function))
