"""The shapes and limits of requests and replies. The OpenAPI document is made from these."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    Strict,
    StrictBool,
    StringConstraints,
    TypeAdapter,
    model_validator,
)
from pydantic_core import to_json

MOST_BODY_BYTES = 2 * 1024 * 1024
MOST_CHANGES = 1_000
MOST_RESULTS = 1_000
MOST_EXPLAINED = 100
MOST_OFFSET = 10_000
MOST_OPINIONS = 1_000
MOST_IDS = 10_000
MOST_COLUMNS = 200
LONGEST_NAME = 1_000
LONGEST_TEXT = 100_000


def _storable(value: Any) -> Any:
    to_json(value)  # refuses half a surrogate pair and bottomless nesting, which Python's parser lets in
    return value


Name = Annotated[str, StringConstraints(min_length=1, max_length=LONGEST_NAME)]
Text = Annotated[str, StringConstraints(max_length=LONGEST_TEXT)]
Id = Name | Annotated[int, Strict()]
Number = Annotated[float, Strict(), Field(allow_inf_nan=False)]
Columns = Annotated[dict[Name, Any], Field(max_length=MOST_COLUMNS), AfterValidator(_storable)]
Opinions = Annotated[list[Id], Field(max_length=MOST_OPINIONS)]
Ids = Annotated[list[Id], Field(max_length=MOST_IDS)]
Count = Annotated[int, Field(ge=0, le=MOST_RESULTS, description="How many.")]
Offset = Annotated[int, Field(ge=0, le=MOST_OFFSET, description="How many to pass over, for later pages.")]
Diversity = Annotated[float, Field(ge=0, le=1, description="0 is best first; 1 is as varied as can be.")]

_COLUMNS = TypeAdapter(Columns)


class ItemRow(BaseModel):
    """An item's id, and its columns."""

    model_config = ConfigDict(extra="allow")

    item: Id

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        _COLUMNS.validate_python(self.model_extra)
        return self


class Closed(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ListOptions(BaseModel):
    """A list's options in a URL. Any other parameter names a column to filter on, as in `?city=Tempe`."""

    model_config = ConfigDict(extra="allow")

    n: Count = 10
    offset: Offset = 0
    where: list[Name] = Field([], description="Conditions such as `genres=Comedy` or `price<=20`.")
    near: Name | None = Field(None, description="`LATITUDE,LONGITUDE,KM`")
    among: list[Name] = Field([], description="Only these items.")
    exclude: list[Name] = Field([], description="None of these items.")
    repeat: bool = Field(False, description="Allow items that the user has seen.")
    diversity: Diversity = 0
    one_per: Name | None = Field(None, description="A column: at most one item for each of its values.")
    reasons: bool = Field(False, description=f"Say why. For lists of up to {MOST_EXPLAINED}.")
    details: bool = Field(False, description="Add each item's columns.")


class Person(Closed):
    """A known user, a visitor described by what they like, or a user with further opinions."""

    user: Id | None = None
    liked: Opinions | None = None
    disliked: Opinions | None = None


class Question(Person):
    """The keywords of `recommend`."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"liked": ["p01"], "n": 5, "reasons": True}]})

    about: Annotated[str, StringConstraints(max_length=LONGEST_NAME)] | None = None
    n: Annotated[Count, Strict()] = 10
    offset: Annotated[Offset, Strict()] = 0
    where: Columns | None = None
    near: tuple[Number, Number, Number] | None = None
    among: Ids | None = None
    exclude: Ids | None = None
    repeat: StrictBool = False
    diversity: Annotated[Diversity, Strict()] = 0
    one_per: Name | None = None
    reasons: StrictBool = False
    details: StrictBool = False


class Event(Closed):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"user": "d001", "item": "p01", "event": "like"}]}
    )

    user: Id
    item: Id
    rating: Number | None = None
    weight: Number | None = None
    event: Name | None = Field(None, description="`like`, `dislike`, `clear` or a type known to the model.")
    time: Number | Name | None = Field(None, description="Seconds since 1970, or ISO 8601. By default, now.")
    text: Text | None = Field(None, description="A review.")
    basket: Id | None = None
    id: Id | None = Field(None, description="Your own name for this event. A repeat counts once.")


class Reason(BaseModel):
    text: str
    contribution: float
    kind: str
    item: str | int | None


class Record(BaseModel):
    item: str | int
    score: float
    title: str | None
    source: str
    summary: str = Field("", description="With `reasons`: the gist, in one line.")
    reasons: list[Reason] = Field([], description="With `reasons`: the largest first.")
    details: dict[str, Any] = Field({}, description="With `details`: the item's columns.")


class Receipt(BaseModel):
    recorded: int
    repeated: int = Field(description="Events whose `id` had been recorded before.")


class Item(BaseModel):
    item: str | int
    title: str | None
    details: dict[str, Any]
    keywords: dict[str, float]
    removed: bool


class User(BaseModel):
    user: str | int
    seen: int = Field(description="The length of the whole history.")
    history: list[dict[str, Any]] = Field(description="The latest `n` entries, newest first.")
    taste: dict[str, float]


class Overview(BaseModel):
    name: str
    model: str
    users: int
    items: int
    facets: Any = Field(description="The columns to filter on, with their commonest values or their range.")
    some_users: list[str | int]


class Health(BaseModel):
    status: Literal["ok"]
    store: Literal["up", "down"]


class Problem(BaseModel):
    detail: str = Field(description="What is wrong, and in which field.")
