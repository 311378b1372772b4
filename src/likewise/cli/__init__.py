"""The command line: parse, call the recommender, print. Nothing heavy is imported until a command runs."""

import sys
from collections.abc import Sequence
from itertools import dropwhile


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status: 2 for a user's mistake, 130 for Ctrl-C."""
    try:
        from likewise.cli.app import run

        given = sys.argv[1:] if arguments is None else arguments
        return run(list(dropwhile("--".__eq__, given)) or ["--help"])
    except KeyboardInterrupt:
        return 130
