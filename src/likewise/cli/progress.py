"""Signs of life during long work: progress bars on a terminal, and a note while kernels compile."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from likewise.cli.output import note

if TYPE_CHECKING:
    from rich.console import RenderableType

_PATIENCE = 0.7  # seconds before a bar is worth showing


@contextmanager
def working(task: str, bars: bool = True) -> Iterator[None]:
    """Shows `task` until the work reports a task of its own. Print results after it, not inside."""
    _announce_compiling()
    if not (bars and sys.stderr.isatty()):
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    from likewise.data.terminal import printable
    from likewise.workers.threads import watching

    shown_from = time.monotonic() + _PATIENCE

    class Patient(Progress):
        def get_renderable(self) -> "RenderableType":
            return super().get_renderable() if time.monotonic() > shown_from else ""

    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
    )
    console = Console(file=sys.stderr, markup=False, emoji=False, highlight=False)
    with Patient(*columns, console=console, transient=True, redirect_stdout=False) as progress:
        whole = progress.add_task(task, total=None)
        bars_by_step = {}

        def watcher(step: str, done: int, total: int) -> None:
            if step not in bars_by_step:
                bars_by_step[step] = progress.add_task("  " + printable(step))
            progress.update(bars_by_step[step], completed=done, total=total)
            if done >= total:
                progress.remove_task(bars_by_step.pop(step))

        with watching(watcher):
            yield
        progress.remove_task(whole)


@cache
def _announce_compiling() -> None:
    """Numba sends this event only when its cache on disk has missed."""
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, _: object) -> None:
            if not self.said:
                self.said = True
                note("Compiling for this machine. That takes some seconds, and is kept for next time.")

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Announcer())
