"""The commands around the event store: `serve` and `export`."""

import hashlib
import re
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument

from likewise.cli.opening import inputs_of, model_file_in, open_recommender
from likewise.cli.options import Fitting, ModelOrData, Reading, Text, flags_given, option
from likewise.cli.output import Output, note
from likewise.errors import LikewiseError, SettingsError, needs_extra

Store = Annotated[
    Text,
    option(
        "--store URL",
        "Where changes are kept: a postgresql:// URL or a SQLite file. By default, FILE.sqlite.",
        envvar="LIKEWISE_STORE",
    ),
]

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def serve(
    sources: ModelOrData = None,
    *,
    host: Annotated[str, option("--host ADDRESS", "Any but loopback needs LIKEWISE_API_KEY.")] = "127.0.0.1",
    port: Annotated[int, option("--port N", "0 picks a free one.", min=0, max=65535)] = 8000,
    workers: Annotated[int, option("--workers N", "Processes that answer.", min=1, max=256)] = 1,
    store: Store = None,
    refit_every: Annotated[Text, option("--refit-every TIME", "Such as 90s, 30m, 6h or 1d.")] = None,
    included: Annotated[
        Text, option("--included WHICH", "The store's events that a new model has: none, export or all.")
    ] = None,
    fitting: Fitting,
    reading: Reading,
) -> None:
    """Answer over HTTP, take in live changes, and show a page to explore them."""
    with needs_extra("server"):
        from likewise.server import guard, run

    guard.check_address(host)  # before a fit that may take minutes
    start = partial(
        run.serve,
        host=host,
        port=port,
        workers=workers,
        store=store,
        refit_every=None if refit_every is None else _seconds(refit_every),
        included=included,
        threads=fitting.threads,
    )
    fitting_options = [*flags_given(reading), *flags_given(replace(fitting, threads=None))]
    if (model := model_file_in(sources)) and not fitting_options:
        start(model)
        return
    files = [Path(name).expanduser() for name in inputs_of(sources, reading)]
    rec = open_recommender(sources, reading, fitting)
    with TemporaryDirectory(prefix="likewise-") as folder:
        rec.save(model := Path(folder, "fitted.likewise"))
        del rec
        start(
            model,
            home=files[0] if files[0].exists() else Path("likewise"),
            fingerprint=_fingerprint(files, reading, fitting),
        )


def export(
    served: Annotated[Text, Argument(metavar="[FILE]", help="The file being served, or its store.")] = None,
    *,
    store: Store = None,
    output: Output,
) -> None:
    """Write out the events that a server has recorded."""
    with needs_extra("sql"):
        from likewise.server.export import events_of
        from likewise.storage.event_store import EventStore, store_beside

    if store is None:
        if served is None:
            raise LikewiseError("Name the file that is being served, or its event store with --store.")
        beside = store_beside(Path(served))
        store = beside if Path(beside).exists() or model_file_in([served]) else served
    output.check([served, store])
    with closing(EventStore(store, create=False)) as opened:
        events, position = events_of(opened)
        output.stream([events])
        opened.note_export(position)
    note(f"Events: {len(events):,}, to position {position}. A model fitted on them needs --included export.")


def _seconds(text: str) -> float:
    match = re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?([smhd]?)", text.strip())
    if not match or not 0 < (seconds := float(match[1]) * _SECONDS[match[2]]) <= 366 * _SECONDS["d"]:
        raise SettingsError(
            f"--refit-every takes a time of up to a year, such as 90s, 30m or 6h, not {text!r}."
        )
    return seconds


def _fingerprint(files: list[Path], reading: Reading, fitting: Fitting) -> str | None:
    """The same at each start on the same data and options, so that the store knows the model again."""
    from likewise.server.source import fingerprint_of

    if not all(path.is_file() for path in files):
        return None
    options = vars(replace(reading, items=None)) | vars(replace(fitting, threads=None))
    given = {name: value for name, value in options.items() if value is not None}
    return hashlib.sha256(repr([given, *map(fingerprint_of, files)]).encode()).hexdigest()
