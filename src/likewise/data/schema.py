"""What fitting learnt about the events, so that later ones are read the same way."""

from dataclasses import dataclass, field

from likewise.storage.parts import stored


@stored
@dataclass(frozen=True)
class EventSchema:
    """`columns` gives the role of each header that was used. Empty `event_weights` stand for the usual ones."""

    columns: dict[str, str] = field(default_factory=dict)
    event_weights: dict[str, float] = field(default_factory=dict)
    unrated: float | None = None
    date_format: str | None = None
    decimal: str | None = None
    item_id: str | None = None
