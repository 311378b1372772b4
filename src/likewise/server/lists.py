"""From a request's options to a list's records."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple, get_origin
from urllib.parse import parse_qsl

from likewise.data.filter_text import parse_near, parse_where
from likewise.data.ids import Id
from likewise.errors import QueryError
from likewise.recommender.recommender import Recommender
from likewise.recommender.results import Explanation, Recommendations
from likewise.server.schemas import MOST_EXPLAINED, ListOptions, Question

Records = list[dict[str, Any]]

_REPEATABLE = {
    name for name, field in ListOptions.model_fields.items() if get_origin(field.annotation) is list
}


class Asked(NamedTuple):
    options: ListOptions
    keywords: dict[str, Any]

    @classmethod
    def of(cls, options: ListOptions, parameters: Iterable[tuple[str, str]]) -> "Asked":
        by_column = [f"{name}={value}" for name, value in parameters if name in (options.model_extra or ())]
        keywords = {
            "offset": options.offset,
            "where": parse_where(options.where + by_column),
            "near": parse_near(options.near),
            "among": options.among,
            "exclude": options.exclude,
            "repeat": options.repeat,
            "diversity": options.diversity,
            "one_per": options.one_per,
        }
        return cls(options, {"n": options.n} | {name: value for name, value in keywords.items() if value})


@lru_cache(maxsize=128)
def asked_in(query: bytes) -> Asked:
    parameters = parse_qsl(query.decode("latin-1"), keep_blank_values=True)
    fields: dict[str, Any] = dict(parameters)
    for name in _REPEATABLE & fields.keys():
        fields[name] = [value for each, value in parameters if each == name]
    return Asked.of(ListOptions.model_validate(fields), parameters)


def for_user(rec: Recommender, user: str, asked: Asked) -> Records:
    found = rec.recommend(user, **asked.keywords)
    return records(rec, found, asked.options, lambda items: rec.explain_many(user, items))


def like_item(rec: Recommender, item: str, asked: Asked) -> Records:
    found = rec.similar_items(item, **asked.keywords)
    return records(rec, found, asked.options, lambda items: rec.explain_similar(item, items))


def records(
    rec: Recommender,
    found: Recommendations,
    options: ListOptions | Question,
    explain: Callable[[list[Id]], list[Explanation]],
) -> Records:
    rows = found.to_dicts()
    if options.reasons:
        if options.n > MOST_EXPLAINED:
            raise QueryError(f"With reasons, n can be at most {MOST_EXPLAINED}. Page on with offset.")
        for row, why in zip(rows, explain([row["item"] for row in rows]), strict=True):
            row |= {"summary": why.summary, "reasons": why.to_dicts()}
    if options.details:
        for row in rows:
            row["details"] = described(rec, row["item"])["details"]
    return rows


def described(rec: Recommender, item: Id) -> dict[str, Any]:
    columns = rec.item(item)
    return {"item": columns.pop("item"), "title": columns.pop("title"), "details": columns}
