"""A comparison as one web page, written for someone who has never heard of NDCG."""

from collections.abc import Iterable
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from likewise.evaluation import plots
from likewise.evaluation.comparison import BASELINE
from likewise.evaluation.metrics import ERRORS, RANKING

if TYPE_CHECKING:
    from likewise.evaluation.comparison import Comparison

# Each figure's heading, number format and meaning.
_FIGURES = {
    "ndcg": (
        "NDCG",
        ".4f",
        "Credit for each liked item in the list, more near the top. 1 is a perfect list.",
    ),
    "recall": ("Recall", ".1%", "The share of a person's hidden likes that their list found."),
    "precision": ("Precision", ".1%", "The share of a list's places that held a hidden like."),
    "map": ("MAP", ".4f", "Precision at each find, averaged over all of a person's hidden likes."),
    "mrr": ("MRR", ".4f", "1 if the first find is at the top, 1/2 if it is second, and so on."),
    "hit_rate": ("Hit rate", ".1%", "The share of people whose list held at least one hidden like."),
    "rmse": ("RMSE", ".3f", "The typical error of a predicted rating, with big misses counting more."),
    "mae": ("MAE", ".3f", "The average error of a predicted rating."),
    "coverage": ("Coverage", ".1%", "The share of the items that were recommended to anyone."),
    "novelty": (
        "Novelty",
        ".2f",
        "How little known the listed items are. Each point more is half the audience.",
    ),
    "diversity": (
        "Diversity",
        ".2f",
        "How much the items of one list differ in their {traits}, from 0 to 1.",
    ),
    "fit_seconds": ("Fit (s)", ",.2f", "Seconds to learn from the data, on the machine that made this page."),
    "query_ms": ("List (ms)", ",.2f", "Milliseconds to make one person's list: the median."),
    "users_per_second": ("Lists/s", ",.0f", "Lists a second, when made for all the people scored."),
}

_MODELS = {
    "popular": "Shows everyone the most liked items. The yardstick that a model must beat.",
    "item-knn": "Finds items that the same people like as yours.",
    "user-knn": "Finds people with your taste, and shows what they like.",
    "content": "Finds items with the tags and words of those you like.",
    "ease": "Learns how much each item speaks for or against each other item.",
    "als": "Learns a few hidden dimensions of taste, and places people and items on them.",
    "hybrid": "Combines behaviour, content, popularity and recency.",
}


def page(comparison: "Comparison") -> str:
    k, best = comparison.k, comparison.best
    reach = {label: comparison[label].metrics["hit_rate"].value for label in (best, BASELINE)}
    summary = f"With {best}, {reach[best]:.0%} of people had something they went on to like in their top {k}"
    summary += "." if best == BASELINE else f", against {reach[BASELINE]:.0%} with the popular items."
    sections = [
        _plot(
            comparison,
            "ndcg",
            "How good are the lists?",
            f"We hid some of what people liked, and checked whether each model's top {k} found it. Longer is "
            "better. A whisker shows how far the figure could move by chance (95% confidence).",
        ),
        _plot(comparison, "hit_rate", "How many people find something?"),
        _histories(comparison),
        _plot(comparison, "coverage", "How much of the catalogue gets shown?"),
        _section("All the figures", "Small print is the 95% confidence interval.", _tables(comparison)),
        _section("The models", "", _terms(_described(comparison))),
        _section("How this was measured", "", _method(comparison)),
    ]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        "<title>Which model recommends best? · Likewise</title>"
        f"<style>{files('likewise.evaluation').joinpath('report.css').read_text('utf-8')}</style></head>\n"
        "<body><h1>Which model recommends best?</h1>"
        f'<div class="verdict"><p><strong>{escape(comparison.verdict)}</strong></p>'
        f"<p>{escape(summary)}</p></div>\n" + "\n".join(sections) + "</body></html>\n"
    )


def _section(heading: str, lead: str, body: str) -> str:
    return f"<section><h2>{escape(heading)}</h2>{f'<p>{escape(lead)}</p>' if lead else ''}{body}</section>"


def _plot(comparison: "Comparison", name: str, heading: str, lead: str = "") -> str:
    styles = {comparison.best: "best", BASELINE: "baseline"}
    rows = {
        label: [(result.metrics[name], styles.get(label, "other"))] for label, result in comparison.items()
    }
    figure, spec, meaning = _FIGURES[name]
    drawing = plots.bars(rows, spec, f"{figure} by model")
    return _section(heading, f"{lead} {figure}: {meaning}".strip(), f'<div class="scroll">{drawing}</div>')


def _histories(comparison: "Comparison") -> str:
    if not comparison.groups:
        return ""
    rows = {
        label: [(comparison.ndcg(label, group), group) for group in comparison.groups] for label in comparison
    }
    short, long = (int(members.sum()) for members in comparison.groups.values())
    key = (
        f'<p><span class="key short"></span>up to {comparison.short_up_to:,} items ({short:,} people) '
        f'<span class="key long"></span>more ({long:,} people)</p>'
    )
    drawing = plots.bars(rows, ".4f", "NDCG by model and length of history")
    return _section(
        "Does it work for people we know little about?",
        "NDCG again, by how many items a person had met. Compare bars of one colour: people with long "
        "histories also have more hidden likes to find.",
        f'{key}<div class="scroll">{drawing}</div>',
    )


def _tables(comparison: "Comparison") -> str:
    rows = comparison.to_dicts()
    present = [name for name in _FIGURES if any(name in row for row in rows)]
    others = [name for name in present if name not in RANKING]
    meanings = (
        (heading, meaning.format(traits=comparison.diversity_by) + " Lower is better." * (name in ERRORS))
        for name, (heading, _, meaning) in _FIGURES.items()
        if name in present
    )
    return _table(rows, RANKING) + _table(rows, others) + _terms(meanings)


def _table(rows: list[dict[str, Any]], names: Iterable[str]) -> str:
    head = "".join(f'<th scope="col">{_FIGURES[name][0]}</th>' for name in names)
    body = "".join(
        f'<tr><th scope="row">{escape(row["model"])}</th>{"".join(_cell(row, name) for name in names)}</tr>'
        for row in rows
    )
    return f'<div class="scroll"><table><tr><th scope="col">Model</th>{head}</tr>{body}</table></div>'


def _cell(row: dict[str, Any], name: str) -> str:
    if name not in row:
        return "<td>–</td>"
    spec, low, high = _FIGURES[name][1], row.get(f"{name}_low"), row.get(f"{name}_high")
    interval = "" if low is None else f"<small>{low:{spec}} to {high:{spec}}</small>"
    return f"<td>{row[name]:{spec}}{interval}</td>"


def _described(comparison: "Comparison") -> Iterable[tuple[str, str]]:
    for label, result in comparison.items():
        settings = "" if label in (result.model.name, repr(result.model)) else f" {result.model!r}"
        yield label, _MODELS.get(result.model.name, "") + settings


def _terms(terms: Iterable[tuple[str, str]]) -> str:
    return (
        "<dl>" + "".join(f"<dt>{escape(term)}</dt><dd>{escape(text)}</dd>" for term, text in terms) + "</dl>"
    )


def _method(comparison: "Comparison") -> str:
    caution = (
        "These figures replay the past: an item that a person never met counts as a miss, though they might "
        "have loved it. Use them to choose between models, and a live test to measure the effect."
    )
    return "<ul>" + "".join(f"<li>{escape(note)}</li>" for note in [*comparison.notes, caution]) + "</ul>"
