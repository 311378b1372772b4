"""From data to a recommender."""

import json
import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from likewise.data.dataset import Dataset
from likewise.data.partitioned import is_partitioned, read_partitioned
from likewise.data.read import read
from likewise.errors import ModelFileError
from likewise.models.base import Model
from likewise.models.registry import as_model
from likewise.recommender.recommender import Recommender, load
from likewise.recommender.training import Corpus, train
from likewise.storage import model_file
from likewise.workers.cluster import Cluster
from likewise.workers.threads import Workers


def fit(
    events: Any,
    items: Any = None,
    *,
    model: Model | str | None = None,
    threads: int | None = None,
    available: Mapping[str, Any] | None = None,
    seed: int = 0,
    cluster: Any = None,
    output: model_file.FilePath | None = None,
    **options: Any,
) -> Recommender:
    """Fit a model, `Hybrid()` unless told otherwise, on a `Dataset` or anything that `read` takes.

    `available` is a standing `where`: other items still teach the model, and are never recommended.
    `cluster` is a Dask client or address. With `output`, the model is saved there and mapped from there.
    Further keywords go to `read`.
    """
    settings, workers = as_model(model), Workers.of(threads)
    standing = None if available is None else json.loads(json.dumps(available, default=_as_json))
    path = None if output is None else _model_path(output)
    if cluster is None:
        snapshot = train(
            _corpus(read(events, items, **options), events, workers), settings, standing, seed, workers
        )
        if path is None:
            return Recommender(snapshot, workers)
        model_file.save(snapshot, path)
        return load(path, threads=threads)
    with Cluster.using(cluster, workers.threads, path) as remote:
        dataset = (
            read_partitioned(events, items, remote, **options)
            if is_partitioned(events)
            else read(events, items, **options)
        )
        path = path or remote.scratch / "model.likewise"  # a mapped file outlives its name
        model_file.save(train(_corpus(dataset, events, workers), settings, standing, seed, remote), path)
        del dataset
        return load(path, threads=threads)


def _corpus(dataset: Dataset, source: Any, workers: Workers) -> Corpus:
    """Whoever has not seen the data set still hears of the rows that it left out."""
    dataset.merged(workers)
    for note in dataset.notes if dataset is not source else ():
        if note.startswith("Skipped"):
            logging.getLogger("likewise").warning(note)
    return Corpus.of(dataset)


def _model_path(output: model_file.FilePath) -> Path:
    path = Path(output).expanduser().resolve()
    if path.exists() and not (path.is_file() and (not path.stat().st_size or model_file.is_model_file(path))):
        raise ModelFileError(
            f"{output} exists and is not a model file. Choose another name, or delete it first."
        )
    return path


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterable) else str(value)
