"""What fitting learnt about the events, so that later ones are read the same way."""

from dataclasses import dataclass, field

from likewise.storage.parts import stored


@stored
@dataclass(frozen=True)
class EventSchema:
    """`columns` has the role of each header; `ignored`, the roles that the caller ruled out."""

    columns: dict[str, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    event_weights: dict[str, float] = field(default_factory=dict)
    unrated: float | None = None
    date_format: str | None = None
    decimal: str | None = None
    item_id: str | None = None
