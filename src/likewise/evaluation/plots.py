"""Plots as inline SVG, coloured by the report's style sheet."""

from collections.abc import Mapping, Sequence
from html import escape
from math import floor, log10

from likewise.evaluation.metrics import Estimate

_WIDTH, _LABELS, _VALUES, _BAR, _GAP, _AXIS = 760, 170, 70, 20, 12, 26
_LONGEST_LABEL = 22


def bars(rows: Mapping[str, Sequence[tuple[Estimate, str]]], spec: str, title: str) -> str:
    """For each label, a bar for each (figure, CSS class), with a whisker for its interval."""
    ticks = _ticks(max(figure.high or figure.value for row in rows.values() for figure, _ in row))

    def x(value: float) -> float:
        return round(_LABELS + value / ticks[-1] * (_WIDTH - _LABELS - _VALUES), 1)

    marks, top = [], _GAP // 2
    for label, row in rows.items():
        short = label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
        marks.append(_text(_LABELS - 10, top + _BAR * len(row) / 2, short, "end", tip=label))
        for figure, style in row:
            middle, width = top + _BAR / 2, x(figure.value) - _LABELS
            marks.append(
                f'<rect class="{style}" x="{_LABELS}" y="{top + 1}" width="{width:.1f}" height="{_BAR - 2}"/>'
            )
            if figure.low is not None and figure.high is not None:
                low, high = x(figure.low), x(figure.high)
                marks.append(f'<path class="whisker" d="M{low} {middle - 4}v8m0 -4H{high}m0 -4v8"/>')
            marks.append(
                _text(x(figure.high or figure.value) + 7, middle, format(figure.value, spec), "start")
            )
            top += _BAR
        top += _GAP
    grid = [
        f'<path class="grid" d="M{x(tick)} 0V{top}"/>'
        + _text(
            x(tick),
            top + _AXIS / 2,
            f"{100 * tick:g}%" if spec.endswith("%") else f"{tick:g}",
            "middle",
            "tick",
        )
        for tick in ticks
    ]
    drawing = "".join(grid + marks)
    return (
        f'<svg viewBox="0 0 {_WIDTH} {top + _AXIS}" role="img" aria-label="{escape(title)}">{drawing}</svg>'
    )


def _ticks(highest: float) -> list[float]:
    """Round numbers from 0 to just past `highest`."""
    highest = highest or 1.0
    unit = 10.0 ** floor(log10(highest / 5))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times * 5 >= highest * (1 - 1e-9))
    return [step * count for count in range(7) if step * (count - 1) < highest * (1 - 1e-9)]


def _text(x: float, y: float, text: str, anchor: str, style: str = "label", tip: str = "") -> str:
    tooltip = f"<title>{escape(tip)}</title>" if tip else ""
    return (
        f'<text class="{style}" x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}{tooltip}</text>'
    )
