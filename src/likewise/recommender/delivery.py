"""Where a batch of lists goes: into a frame, a file, or a folder of parts that a cluster's workers write."""

import secrets
from pathlib import Path
from typing import Any

import polars as pl

from likewise.data.writing import format_of, write_table
from likewise.errors import LikewiseError
from likewise.recommender.tables import Batch
from likewise.storage.model_file import FilePath
from likewise.workers.cluster import Cluster
from likewise.workers.threads import Workers, spans

_TASK = "Making lists"
_ROWS_A_PART = 1_000_000
_PARTS_A_WORKER = 4


def delivered(batch: Batch, workers: Workers, cluster: Any, output: FilePath | None) -> pl.DataFrame:
    """The lists, or none of their rows where they went to `output`."""
    path = None if output is None else Path(output).expanduser().resolve()
    if cluster is None:
        if path is None:
            return pl.concat(batch.frames(workers))
        write_table(batch.frames(workers), path, format_of(path))
    else:
        with Cluster.using(cluster, workers.threads, path) as remote:
            if path is None:
                return pl.concat(remote.spread(batch.part, _parts(batch, remote), _TASK))
            _write_parts(batch, remote, path)
    return batch.part(slice(0, 0))


def _write_parts(batch: Batch, cluster: Cluster, folder: Path) -> None:
    """The folder appears only once it is whole. It replaces one of earlier parts, and nothing else."""
    if folder.exists() and not (
        folder.is_dir() and all(old.match("lists-*.parquet") for old in folder.iterdir())
    ):
        raise LikewiseError(f"{folder} exists and is not a folder of earlier lists. Choose another name.")
    scratch, parts = cluster.scratch, _parts(batch, cluster)
    draft = scratch / "parts"
    draft.mkdir()

    def write(number: int) -> str:
        # A task may run twice or be killed, so each attempt has a file of its own.
        name = secrets.token_hex(8)
        write_table([batch.part(parts[number])], scratch / name, "parquet")
        return name

    for number, name in enumerate(cluster.spread(write, range(len(parts)), _TASK)):
        (scratch / name).rename(draft / f"lists-{number:05}.parquet")
    if folder.exists():
        folder.rename(scratch / "replaced")
    draft.rename(folder)


def _parts(batch: Batch, cluster: Cluster) -> list[slice]:
    count, slots = len(batch.askers), max(sum(cluster.client.nthreads().values()), 1)
    size = min(count // (_PARTS_A_WORKER * slots), _ROWS_A_PART // max(batch.selection.n, 1))
    return spans(count, max(size, 256)) or [slice(0, 0)]
