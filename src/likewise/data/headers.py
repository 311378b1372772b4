"""The names that people give their columns."""

import re
import unicodedata
from functools import lru_cache

_ID_ENDINGS = ("id", "uuid", "key", "code", "no", "number", "idx", "index", "ids")


def _ids(things: str) -> list[set[str]]:
    """`user_id` is a surer sign than `user`, which may hold a display name."""
    words = things.split()
    return [
        {word + ending for word in words for ending in _ID_ENDINGS} | {"id" + word for word in words},
        {*words},
    ]


def _names(*tiers: str) -> list[set[str]]:
    return [set(tier.split()) for tier in tiers]


_PEOPLE = (
    "customer cust client member reviewer rater diner buyer shopper reader listener viewer player person"
)
_THINGS = (
    "product prod movie film book business place restaurant song track article game stock video anime recipe "
    "course hotel venue listing content news paper job app beer wine joke dish poi"
)
_COLLECTIONS = "artist album show series page post story document doc offer store shop variant"
_THING_NAMES = {
    thing + ending for thing in f"item {_THINGS}".split() for ending in ("name", "title", "description")
}

# For each role, sets of names from the surest down. The first set with a match decides.
NAMES: dict[str, list[set[str]]] = {
    "user": [
        *_ids("user"),
        *_ids(_PEOPLE),
        *_ids("visitor account profile subscriber student patron consumer"),
        *_names("uid", "username screenname customername reviewername profilename"),
        *_ids("session"),
        *_names("email useremail customeremail emailaddress"),
    ],
    "item": [
        *_ids("item"),
        _ids(_THINGS)[0],
        *_names("sku skuid asin isbn", "iid parentasin isbn13 ean upc gtin imdbid gmapid"),
        _ids(_THINGS)[1] - {"content", "news", "stock"},
        *_ids(_COLLECTIONS),
        {name for name in _THING_NAMES if not name.endswith("description")} | {"artistname"},
        {"title"},
    ],
    "rating": _names(
        "rating ratings",
        "stars star starrating overall overallrating userrating myrating bookrating reviewrating reviewscore",
        "score rate grade",
        "liked like vote thumbs recommended isrecommended",
    ),
    "weight": _names(
        "weight",
        "quantity qty units",
        "plays playcount listens listencount hours hoursplayed playtime watchtime visits visitcount",
        "count clicks views purchases strength confidence frequency",
    ),
    "time": _names(
        "timestamp datetime unixtime unixreviewtime eventtime eventtimestamp ts epoch",
        "date",
        "time",
        "ratedat ratingdate reviewdate reviewtime invoicedate orderdate purchasedate eventdate",
        "createdat created when",
    ),
    "event": _names("event eventtype eventname action actiontype behavior behaviour behaviortype"),
    "basket": [*_ids("basket"), *_ids("invoice order"), *_ids("cart receipt transaction")],
    "text": _names("text review reviews reviewtext reviewbody reviewtitle summary comment comments tag tags"),
}
NAMES["basket"][3].discard("order")  # as often a position in a sequence

# Text that describes the item, though it may sit on event rows.
ITEM_TEXT = {"description", "title", *_THING_NAMES}
# Columns that hold types of event only if their values say so.
MAYBE_EVENT = {"type", "kind", "interaction", "activity", "feedback", "feedbacktype", "interactiontype"}
ROW_OF_USERS = [*NAMES["user"], {"name", "column1", "index", "unnamed0"}]
ITEM_ID = [*NAMES["item"][:3], {"id"}, *NAMES["item"][3:], {"name"}]

_KNOWN = ITEM_TEXT.union(*(tier for tiers in NAMES.values() for tier in tiers))
_ITEM_ATTRIBUTES = {"id", "name", "genre", "genres", "category", "categories", "price", "brand", "city"}


@lru_cache(maxsize=4096)
def simplified(name: str) -> str:
    """`User-ID `, `userId` and `user.id` are one name."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def suggests_role(name: str) -> bool:
    """Whether an event column of this name could be of use."""
    return simplified(name) in _KNOWN or simplified(name) in MAYBE_EVENT or bool(role_by_ending(name))


def is_usual(name: str) -> bool:
    """Whether a cell reads like the name of a column, of events or of items."""
    return simplified(name) in _KNOWN or simplified(name) in _ITEM_ATTRIBUTES


def role_by_ending(name: str) -> str | None:
    """`food_rating` is a rating and `Visit Date` a time, where no column has a plainer name."""
    *before, last = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)[-20:] or [""]
    about = {word.lower() for word in before}
    if last.lower() in ("rating", "stars") and not about & {
        "avg",
        "average",
        "mean",
        "content",
        "age",
        "mpaa",
    }:
        return "rating"
    if last.lower() in ("date", "timestamp", "datetime", "at") and before:
        return None if about & {"birth", "release", "signup", "join", "publication", "expiry"} else "time"
    return None


def best_matches(tiers: list[set[str]], columns: list[str]) -> list[str]:
    """The columns whose names are the surest: one, unless the headers cannot tell."""
    for tier in tiers:
        if found := [column for column in columns if simplified(column) in tier]:
            return found
    return []
