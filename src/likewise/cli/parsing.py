"""Options' text to the values that the library takes."""

import json
from collections.abc import Iterable
from typing import Any

from likewise.errors import SettingsError


def pairs(texts: Iterable[str] | None, flag: str) -> dict[str, str]:
    """`NAME=VALUE` options as a mapping."""
    found = {}
    for text in texts or ():
        name, sign, value = text.partition("=")
        if not (name and sign):
            raise SettingsError(f"{flag} takes NAME=VALUE, not {text!r}.")
        found[name.strip()] = value.strip()
    return found


def settings(texts: Iterable[str] | None, flag: str) -> dict[str, Any]:
    """A model's settings. The model converts plain text itself; a mapping is written as JSON."""
    found: dict[str, Any] = pairs(texts, flag)
    for name, value in found.items():
        if value.lower() == "none":
            found[name] = None
        elif value.startswith(("{", "[")):
            try:
                found[name] = json.loads(value)
            except (ValueError, RecursionError):
                raise SettingsError(
                    f'{flag} {name} takes JSON, such as {{"als": 1}}, not {value!r}.'
                ) from None
    return found
