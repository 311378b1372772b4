"""Users' text on a terminal: never acted on, and lined up in plain tables."""

from collections.abc import Mapping, Sequence

from rich.cells import cell_len

# Control characters (escape, bell, line ends), and the marks that reverse the direction of a line.
_ACTED_ON = [*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
# Those that JSON leaves as they are get its spelling, so that JSON on a terminal is still JSON.
_SPELT_OUT = {code: repr(chr(code))[1:-1] if code < 0x20 else f"\\u{code:04x}" for code in _ACTED_ON}


def printable(value: object) -> str:
    """One line of text, with whatever a terminal would act on spelt out as `\\x1b` or `\\n`."""
    return str(value).translate(_SPELT_OUT)


def printable_lines(text: str) -> str:
    """The same for a message that has lines of its own."""
    return "\n".join(map(printable, text.split("\n")))


def cell(value: object) -> str:
    """A value as a table shows it."""
    if isinstance(value, float):
        return f"{value:.1e}" if 0 < abs(value) < 0.001 else f"{value:,.3f}"
    return "" if value is None else printable(value)


def as_table(columns: Mapping[str, Sequence[object]]) -> str:
    """Columns under their names, numbers to the right and text to the left."""
    padded = [_padded(name, values) for name, values in columns.items()]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def _padded(name: str, values: Sequence[object]) -> list[str]:
    texts = [printable(name), *map(cell, values)]
    widths = [cell_len(text) for text in texts]
    widest = max(widths)
    if any(isinstance(value, int | float) for value in values):
        return [" " * (widest - width) + text for text, width in zip(texts, widths, strict=True)]
    return [text + " " * (widest - width) for text, width in zip(texts, widths, strict=True)]
