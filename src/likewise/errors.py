"""Errors that a user can cause. Each says what is wrong, where, and what to do."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral


class LikewiseError(Exception):
    """Something the caller can put right."""


class DataError(LikewiseError):
    """Events or items that cannot be read as they are."""


class SettingsError(LikewiseError):
    """An unknown or out-of-range setting."""


class QueryError(LikewiseError):
    """A question that cannot be answered as asked."""


class UnknownIdError(QueryError):
    """A question about a user or an item that is not there."""


class ModelFileError(LikewiseError):
    """A model file that cannot be read or written."""


def whole_number(name: str, value: object, least: int = 0, error: type[LikewiseError] = QueryError) -> int:
    if isinstance(value, Integral) and int(value) >= least:
        return int(value)
    raise error(f"{name} must be a whole number from {least} up, not {value!r}.")


def did_you_mean(wrong: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing where no name is close."""
    spellings = {name.casefold(): name for name in known}
    close = get_close_matches(wrong.casefold(), spellings)
    return f" Did you mean {' or '.join(repr(spellings[name]) for name in close)}?" if close else ""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around the imports of an optional feature: turns their absence into the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise LikewiseError(
            f"This needs the '{extra}' extra ({error.name} is not installed). "
            f'In your clone of Likewise, run: pip install ".[{extra}]"'
        ) from error
