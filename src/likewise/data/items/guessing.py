"""What each item column is for, told from its name and its values."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

import polars as pl

from likewise.data.items import cells
from likewise.data.items.roles import misfit
from likewise.data.items.words import NOT_WORDS, UNSPACED, name_words

_SAMPLE = 2000
_SHORTEST_RUN = 8
_FEW = 20  # rows; with no more than these, how often values repeat says nothing


def _named(words: str) -> Callable[[str], bool]:
    """A test of a column's name, written as lower-case words with spaces between."""
    pattern = re.compile(rf"\b(?:{words})\b")
    return lambda name: pattern.search(name) is not None


_THINGS = "item|product|movie|film|book|business|place|restaurant|song|track|article|game|show|course|recipe"
_TITLE = _named(rf"^(?:(?:{_THINGS}) ?)?(?:title|name)$|^(?:titel|titre|t[ií]tulo|nombre|nome?|headline)$")
_LIKE_A_TITLE = _named(rf"(?:title|name)$|^(?:{_THINGS}|label)$")
_DESCRIPTION = _named("description|desc")
_TEXT = _named("description|desc|text|summary|abstract|overview|synopsis|plot|body|blurb|reviews?|notes?")
_TAGS = _named(r"tags?|genres?|categories|keywords?|\w*cuisines?|topics?|labels|ingredients")
_CATEGORY = _named("category|city|state|country|region|district|brand|chain|author|artist|director|type")
_PERSON = _named(r"(?:user|customer|reviewer|member|visitor)(?:id|name| id| name|$)|(?:created|updated) by")
_TIME = _named("timestamp|date|datetime|(?:created|updated|modified)(?: at)?|^time")
_LABEL = _named(
    r"(?:u?u?ids?|guid|key|code)$|(?:movie|item|product|imdb|tmdb|place|book)id|sku|isbn\d*|asin|ean|upc|gtin"
    r"|barcode|doi|slug|hash|ur[li]s?|link|href|website|homepage|image|thumbnail|e ?mails?|(?:tele)?phone$"
    r"|fax|address|zip(?:code)?|postal|postcode|^street$|^hours"
)
_STYLE_CODE = _named("(?:dress|country|language|colou?r) code")
_SUMMARY = _named(
    r"stars?|ratings?|reviews|(?:review|vote|like|view|play)s? ?count|votes?|score|popular(?:ity)?|likes"
    r"|views|plays|clicks|sales|sold|purchases|rank|avg|average|mean|count|num|best ?seller|top rated"
)
_VERDICT = _named("ratings?|votes?|score|rank|popularity")
_CERTIFICATE = r"^(?:G|PG|PG-13|R|NC-17|TV-\w+)$"  # the other kind of rating
_VECTOR = _named(r"(?:vec(?:tor)?|emb(?:ed|edding)?|factor)s?(?: ?\d+)?$|^dim ?\d+$")
_STATUS = _named("^(?:is )?(?:open|closed|active|available|enabled|visible|deleted|published)$|stock")
_STATE = _named("status|availability")
_LEVEL = _named("price|cost|year|level|tier|grade")
_LATITUDE = _named("lat(?:itude)?$")
_LONGITUDE = _named("(?:lon|lng|longitude)$|^long$")


def plain_name(column: str) -> str:
    return " ".join(name_words(column))


def is_about_events(column: str) -> bool:
    """In a table of many rows an item, such a column says who wrote a row and when."""
    return _PERSON(plain_name(column)) or _TIME(plain_name(column))


def is_label_by_name(column: str) -> bool:
    return _names_a_label(plain_name(column))


def is_tags_by_name(column: str) -> bool:
    return _TAGS(plain_name(column))


def guess_role(column: pl.Series, decimal: str | None = None) -> str:
    """The role of a column taken alone. The title is chosen among columns, by `choose_title`."""
    name, present = plain_name(column.name), column.drop_nulls()
    sample = present.gather_every(len(present) // _SAMPLE + 1)
    if _PERSON(name) or (_names_a_label(name) and not says_yes_or_no(sample)):
        return "label"
    if column.dtype.is_temporal():
        return "date" if column.dtype in (pl.Date, pl.Datetime) else "label"
    if cells.is_list(column):
        return _role_of_lists(sample, name)
    if _TITLE(name):
        return "text"
    distinct = sample.unique(maintain_order=True)
    for role in _typed_roles(distinct, len(sample), name, decimal):
        # The sample only proposes: one late "ask us" keeps a column as text.
        if misfit(distinct, role, decimal) is None and (
            len(sample) == len(present) or _fits(present, distinct, role, decimal)
        ):
            return role
    return _role_of_text(cells.as_values(sample).drop_nulls(), name)


def _fits(column: pl.Series, sampled: pl.Series, role: str, decimal: str | None) -> bool:
    return misfit(column.unique() if len(sampled) < _SAMPLE / 4 else column, role, decimal) is None


def _typed_roles(distinct: pl.Series, n_rows: int, name: str, decimal: str | None) -> Iterator[str]:
    """The roles other than text that are worth a try, likeliest first."""
    values = cells.as_tokens(distinct).drop_nulls()
    if values.is_empty():
        return
    yield from (role for role, named in (("latitude", _LATITUDE), ("longitude", _LONGITUDE)) if named(name))
    has_digits = values.str.contains(r"\d")
    counted = (_LEVEL(name) or _SUMMARY(name) or "stock" in name) and has_digits.any()
    if not counted and _is_yes_no(set(values)):
        yield "status" if _STATUS(name) or _SUMMARY(name) or _STATE(name) else "yes/no"
    if not has_digits.all() or _TAGS(name) or _names_a_label(name):
        return
    several = (
        values.str.contains(r"^[\[(]|[\s,;|].*[\s,;|]").all() and values.str.contains(r"\.\d.*\.\d").any()
    )
    if several or _VECTOR(name):
        yield "vector"
    if not values.str.contains(r"^0\d|^\d{16}").any():  # those are codes, and would not survive as numbers
        yield "level" if _is_level(cells.as_numbers(distinct, decimal), n_rows, name) else "number"
    yield "date"


def _names_a_label(name: str) -> bool:
    return _LABEL(name) and not (_STYLE_CODE(name) or _VECTOR(name))


def says_yes_or_no(sample: pl.Series) -> bool:
    """In so many words, whatever the column's name (`has_website`, `hash_browns`) suggests."""
    return not sample.is_empty() and cells.as_tokens(sample).is_in(["yes", "no", "true", "false"]).all()


def _is_yes_no(values: set[str]) -> bool:
    # A lone letter may as well be a size or a sex.
    return values <= {*cells.YES, *cells.NO} and values not in ({"f"}, {"n"}, {"x", "f"}, {"x", "y"})


def _is_level(numbers: pl.Series, n_rows: int, name: str) -> bool:
    """Numbers of unknown meaning may sum up the ratings, so only a few kinds count as content."""
    if _SUMMARY(name) or _STATUS(name) or _TIME(name):
        return False
    return _LEVEL(name) or (n_rows > _FEW and set(numbers.drop_nulls()) <= set(range(11)))


def _role_of_lists(sample: pl.Series, name: str) -> str:
    values = cells.elements(sample)
    if _SUMMARY(name) and cells.as_numbers(values).is_not_null().any():
        return "label"
    if re.search(r"\b(?:coordinates|location|geo|position)\b", name) and values.dtype.is_float():
        return "label"  # latitude first or longitude first: both are common
    numbers = values.cast(pl.Float64, strict=False) if values.dtype == pl.String else values
    if len(values) and numbers.dtype.is_numeric() and not numbers.has_nulls() and not _TAGS(name):
        measured = (numbers != numbers.round()).any() or _VECTOR(name)
        return "vector" if measured and misfit(sample, "vector") is None else "label"
    text = cells.as_values(values).drop_nulls()
    return "label" if _are_codes(text, name) else "text" if _mean_words(text) > 6 else "tags"


def _role_of_text(values: pl.Series, name: str) -> str:
    if _share(values.str.contains(r"^[-+$€£]?\d[\d.,]*$")) > 0.8 and not _TAGS(name):
        return "label"  # numbers, but for a few
    if _VERDICT(name) and not values.str.contains(_CERTIFICATE).any():
        return "label"
    if _TAGS(name):
        return "text" if _mean_words(cells.elements(cells.as_tags(values))) > 6 else "tags"
    if _TEXT(name) and not _share(values.str.contains(r"^[\d.,]+$")) > 0.5:
        return "text"
    summary = _SUMMARY(name) and _share(values.str.contains(r"^[\d★*]")) > 0.5
    if summary or _STATE(name) or _STATUS(name) or _TIME(name) or _are_codes(values, name):
        return "label"
    if values.is_empty() or (len(values) > _FEW and values.n_unique() == 1):
        return "label"
    if _are_joined_tags(values, name):
        return "tags"
    wordy = _share(values.str.contains(rf"\s|{UNSPACED}")) >= 0.5
    one_off = values.n_unique() > 0.9 * len(values)
    return "text" if _mean_words(values) > 4 or (wordy and one_off and not _CATEGORY(name)) else "category"


def _are_joined_tags(values: pl.Series, name: str) -> bool:
    parts = cells.elements(cells.as_tags(values))
    if _mean_words(parts) > 3:
        return False
    if _share(values.str.contains(r"\||^\[.*\]$")) > 0.02:
        return True
    shared = parts.n_unique() < len(parts) * (1 if len(values) <= _FEW else 0.5)
    place = re.search("city|location|place", name)  # "Tempe, AZ" is one value
    return shared and not place and _share(values.str.contains("[,;、]")) > 0.2


def _are_codes(values: pl.Series, name: str) -> bool:
    """Addresses on the web, times of day, and strings that look like ids."""
    if _share(values.str.contains(rf"^(?:{NOT_WORDS})$|^[-+$€£]?\d[\d\s.,:/+-]{{3,}}$")) > 0.5:
        return True
    one_off = len(values) > _FEW and values.n_unique() > 0.9 * len(values)
    return one_off and _share(values.str.contains(r"^\S*\d\S*$")) > 0.8


def vector_parts(numbers: list[pl.Series]) -> list[str]:
    """A long run of numbered columns (`f0`, `f1`...) that hold signed or small fractions is one vector."""
    runs = defaultdict(list)
    for column in numbers:
        if column.name[-1:].isdigit() and not _SUMMARY(plain_name(column.name)):
            values = cells.as_numbers(column.head(_SAMPLE))
            if ((values < 1) & (values != values.round())).any():
                runs[column.name.rstrip("0123456789")].append(column.name)
    return [name for run in runs.values() if len(run) >= _SHORTEST_RUN for name in run]


def choose_title(columns: list[pl.Series], roles: dict[str, str]) -> str | None:
    """The column named like a title; failing that, the first whose short text tells items apart."""
    worded = [column for column in columns if roles[column.name] in ("text", "category")]
    for named in (_TITLE, _LIKE_A_TITLE, _DESCRIPTION, lambda name: not (_TEXT(name) or _CATEGORY(name))):
        for column in worded:
            if named(plain_name(column.name)) and (named is _TITLE or _names_items(column, roles, named)):
                return column.name
    return None


def _names_items(column: pl.Series, roles: dict[str, str], named: Callable[[str], bool]) -> bool:
    values = cells.as_values(column.drop_nulls().head(_SAMPLE)).drop_nulls()
    likely = roles[column.name] == "text" or named is _LIKE_A_TITLE
    return likely and _mean_words(values) <= 8 and values.n_unique() > 0.7 * len(values) and len(values) > 0


def _share(mask: pl.Series) -> float:
    return float(mask.sum()) / max(len(mask), 1)


def _mean_words(values: pl.Series) -> float:
    return _share(values.str.count_matches(r"\S+"))
