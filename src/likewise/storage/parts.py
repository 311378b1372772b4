"""Which classes may stand in a model file. Loading builds nothing else, so it runs no foreign code."""

from typing import Any, TypeVar

Part = TypeVar("Part", bound=type)

PARTS: dict[str, Any] = {}


def stored(part: Part) -> Part:
    """Allow a dataclass in model files. Its name and its fields' names become part of the format.

    Fields may hold arrays, Polars frames and series, JSON values, tuples, lists, text-keyed dicts and other
    stored classes. A `check()` method, if there is one, runs on load and raises `ValueError` on nonsense.
    A `for_file()` method gives what is written instead, with whatever would be slow to make after each load.
    """
    PARTS[part.__name__] = part
    return part
