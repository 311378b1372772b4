"""The commands as one program, and what becomes of errors."""

import atexit
import gc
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
_HELP = {"help_option_names": ["-h", "--help"], "max_content_width": 110}


def run(arguments: list[str]) -> int:
    atexit.register(gc.freeze)  # collecting the libraries' objects on the way out takes a fifth of a second
    # A title that this terminal cannot show is no reason to stop.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(message)
            _dispatch(arguments)
    except SystemExit as finished:
        return int(finished.code or 0)
    except LikewiseError as error:
        note(f"Error: {error}")
    except OSError as error:
        note(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
    except MemoryError:
        note("Error: out of memory. Read less with --keep or --keep-events, or try --model item-knn.")
    return 2


def _dispatch(arguments: list[str]) -> None:
    """A named command runs as a program of its own, since the others' options would slow its help."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None, context_settings=_HELP)
    if wanted := next((command for command in COMMANDS if command.__name__ == arguments[0]), None):
        app.command(cls=SectionedHelp, context_settings=_HELP)(with_groups(wanted))
        typer.main.get_command(app).main(arguments[1:], prog_name=f"likewise {arguments[0]}")
    else:
        app.callback()(_likewise)
        for command in COMMANDS:
            app.command(command.__name__, help=command.__doc__)(lambda: None)
        typer.main.get_command(app).main(arguments, prog_name="likewise")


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
