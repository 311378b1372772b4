"""From data to a recommender."""

import json
import logging
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from likewise.data.dataset import Dataset
from likewise.data.filters import matching, unmatched
from likewise.data.partitioned import is_partitioned, read_partitioned
from likewise.data.read import read
from likewise.errors import ModelFileError, SettingsError, whole_number
from likewise.models.base import Model
from likewise.models.registry import as_model
from likewise.recommender.corpus import Corpus
from likewise.recommender.fitted import Snapshot
from likewise.recommender.recommender import Recommender, load
from likewise.recommender.training import train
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
    seed = whole_number("seed", seed, error=SettingsError)

    def trained(dataset: Dataset, on: Workers) -> Snapshot:
        dataset.merged(workers)
        _check_standing(dataset, standing)
        for note in dataset.notes if dataset is not events else ():
            if note.startswith("Skipped"):  # whoever has not seen the data set still hears what it left out
                logging.getLogger("likewise").warning(note)
        corpus = Corpus.of(dataset)
        del dataset  # its events can go before the fit
        return train(corpus, settings, standing, seed, on)

    if cluster is None:
        snapshot = trained(read(events, items, **options), workers)
        if path is None:
            return Recommender(snapshot, workers)
        model_file.save(snapshot, path)
        return load(path, threads=threads)
    with Cluster.using(cluster, workers.threads, path) as remote:
        reader = partial(read_partitioned, cluster=remote) if is_partitioned(events) else read
        path = path or remote.scratch / "model.likewise"  # a mapped file outlives its name
        model_file.save(trained(reader(events, items, **options), remote), path)
        return load(path, threads=threads)


def _check_standing(dataset: Dataset, standing: dict[str, Any] | None) -> None:
    if standing and not matching(dataset.catalogue, standing).any():
        hints = "".join(f" {hint}" for hint in unmatched(dataset.catalogue, standing))
        raise SettingsError(f"No item passes available={standing}, so every list would be empty.{hints}")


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
