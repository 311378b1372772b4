"""The commands that take data in: `inspect` and `fit`."""

import json
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from likewise.cli.opening import inputs_of, model_file_in, open_recommender, read_dataset
from likewise.cli.options import Cluster, Fitting, ModelOrData, Reading, Text, Texts, Threads, option
from likewise.cli.output import check_output, note, print_data, say
from likewise.cli.progress import working
from likewise.cli.wording import with_flags
from likewise.errors import LikewiseError, needs_extra

if TYPE_CHECKING:
    from likewise.recommender.recommender import Recommender


def inspect(
    sources: ModelOrData = None,
    *,
    format: Annotated[Literal["table", "json"], option("--format FORMAT", "table or json.")] = "table",
    reading: Reading,
    threads: Threads = None,
) -> None:
    """Show what Likewise makes of your files.

    Each column's role, the rating scale, counts, the long tail, and what was merged or skipped.
    """
    if model_file_in(sources) and format == "table":
        say(open_recommender(sources, reading, Fitting(threads=threads)))
        return
    dataset = read_dataset(sources, reading, notes=False)
    if format == "json":
        print_data(json.dumps(dataset.describe(), indent=2) + "\n")
    else:
        say(with_flags(str(dataset)))


def fit(
    sources: ModelOrData = None,
    *,
    output: Annotated[Path, option("-o,--output FILE", "The model file to write, such as shop.likewise.")],
    store: Annotated[
        Text, option("--store URL", "Also take in the changes that a server has stored.")
    ] = None,
    fitting: Fitting,
    cluster: Cluster = None,
    reading: Reading,
) -> None:
    """Fit a model and save it as one file.

    Given a model file instead of data, fits again on everything that it holds.
    """
    check_output(output, [*inputs_of(sources, reading), store])
    if output.is_file() and output.stat().st_size and not model_file_in([str(output)]):
        raise LikewiseError(
            f"{output} exists and is not a model file. Choose another name, or delete it first."
        )
    if cluster and (store or model_file_in(sources)):
        raise LikewiseError("--cluster fits from data files alone. Export the store's events beside them.")
    started = time.perf_counter()
    rec = (
        _fit_with_store(sources, reading, fitting, store)
        if store
        else open_recommender(sources, reading, fitting, cluster, output)
    )
    if model_file_in(sources) and not store:
        with working("Fitting again"):
            rec = rec.refit()
    if not cluster:
        with working("Saving"):
            rec.save(output)
    note(f"{rec}\nWrote {output} in {time.perf_counter() - started:.1f} s.")


def _fit_with_store(sources: Texts, reading: Reading, fitting: Fitting, store: str) -> "Recommender":
    with needs_extra("sql"):
        from likewise.server.absorb import absorb_store

    model_file, model = model_file_in(sources), None
    if model_file is None:  # the real fit comes after the store's changes, so a cheap one can carry the data
        model, fitting = fitting.chosen_model(), replace(fitting, model="popular", settings=None)
    rec = open_recommender(sources, reading, fitting)
    with working("Fitting with the store's changes"):
        return absorb_store(rec, store, model_file, model)
