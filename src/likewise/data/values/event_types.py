"""What an event's type stands for: a weight, or an opinion."""

from collections.abc import Mapping

from likewise.data.headers import simplified
from likewise.errors import did_you_mean

OPINIONS = {"like": 1, "dislike": -1, "clear": 0}

_USUAL = {
    1.0: "view viewed pageview pv viewitem productview click clicked visit open read play listen watch",
    2.0: "cart addtocart addcart basket save bookmark wishlist addtowishlist favorite favourite fav share",
    4.0: "purchase purchased buy bought order transaction checkout",
    -2.0: "removefromcart",
}
USUAL_WEIGHTS = {name: weight for weight, names in _USUAL.items() for name in names.split()}
# These say no more than the rest of their row does.
_PLAIN = {"", "rate", "rated", "rating", "review"}


def meaning(kind: str, weights: Mapping[str, float]) -> tuple[float | None, int | None] | None:
    """The weight and the opinion of a type of event, or None if it is unknown."""
    name, weights = simplified(kind), weights or USUAL_WEIGHTS
    if name in OPINIONS or name in weights or name in _PLAIN:
        return weights.get(name), OPINIONS.get(name)
    return None


def unknown_type(kind: str, weights: Mapping[str, float]) -> str:
    known = [*OPINIONS, *(weights or USUAL_WEIGHTS)]
    return (
        f"is a type of event with no weight.{did_you_mean(kind[:100], known)} Give each type one when "
        'fitting, such as event_weights={"view": 1, "purchase": 4}; 0 makes it seen but not liked.'
    )


def simplified_weights(weights: Mapping[str, float] | None) -> dict[str, float]:
    """As `meaning` takes them, so that `Add to cart` finds the weight of `add_to_cart`."""
    return {simplified(str(kind)): float(weight) for kind, weight in (weights or {}).items()}
