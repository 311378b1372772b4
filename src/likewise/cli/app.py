"""The commands as one program, and what becomes of errors."""

import io
import sys
import warnings
from collections.abc import Callable
from typing import Annotated

import typer

from likewise.cli import ask, demo, evaluate, fit, serve
from likewise.cli.command import SectionedHelp, with_groups
from likewise.cli.output import note
from likewise.errors import LikewiseError

COMMANDS: list[Callable[..., None]] = [
    demo.demo,
    fit.inspect,
    fit.fit,
    ask.recommend,
    ask.similar,
    ask.explain,
    ask.predict,
    evaluate.evaluate,
    evaluate.tune,
    serve.serve,
    serve.export,
]


def run(arguments: list[str]) -> int:
    # A title that this terminal cannot show is no reason to stop.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(message)
            typer.main.get_command(_app(arguments[0])).main(arguments, prog_name="likewise")
    except SystemExit as finished:
        return int(finished.code or 0)
    except LikewiseError as error:
        note(f"Error: {error}")
    except OSError as error:
        note(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
    except MemoryError:
        note("Error: out of memory. Read less with --keep or --keep-events, or try --model item-knn.")
    return 2


def _app(wanted: str) -> typer.Typer:
    """Building all the commands' options takes a tenth of a second, so only the wanted one gets its own."""
    app = typer.Typer(
        callback=_likewise,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for command in COMMANDS:
        function = with_groups(command) if command.__name__ == wanted else lambda: None
        app.command(command.__name__, cls=SectionedHelp, help=command.__doc__)(function)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"likewise {version('likewise')}")
        raise typer.Exit


def _likewise(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Ranked, explained, live recommendations from the file you already have. Start with `likewise demo`."""
