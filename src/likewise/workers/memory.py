"""Memory: refusing work that cannot fit before it starts, and keeping what queries reuse."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from likewise.errors import LikewiseError

_ALWAYS_FITS = 2**27
_CONTROL_GROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_memory() -> int:
    """The bytes that this process can still take, within its container's and its own limits."""
    import psutil

    process = psutil.Process()
    room = [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):  # no container, or no limit on it
        room.append(int(_CONTROL_GROUP_LIMIT.read_text()) - process.memory_info().rss)
    if hasattr(process, "rlimit") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(limit - process.memory_info().vms)
    return int(max(min(room), 0))


def require_memory(needed: int, work: str, way_out: str) -> None:
    if needed > _ALWAYS_FITS and needed > (free := free_memory()):
        raise LikewiseError(
            f"{work} needs about {needed / 1e9:,.1f} GB of memory; {free / 1e9:,.1f} GB is free. {way_out}"
        )


def keep_scratch_memory() -> None:
    """Stop the allocator from handing each query's scratch arrays back to the system, to fault them in again.

    glibc keeps blocks up to the size of the largest that it has seen freed. This one is never touched.
    """
    np.empty(30 * 2**20, np.uint8)
