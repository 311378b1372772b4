"""What a rating means."""

from dataclasses import dataclass

from likewise.storage.parts import stored


@stored
@dataclass(frozen=True)
class Scale:
    """The range of ratings, and where likes and dislikes begin."""

    low: float
    high: float
    like_at: float
    dislike_at: float
    rated: bool = True

    @property
    def default_weight(self) -> float:
        """With no ratings each event is a like; among ratings, an unrated one is only seen."""
        return 0.0 if self.rated else 1.0


# Data with no ratings still takes `like` and `dislike` events, which are kept as +1 and -1.
UNRATED = Scale(low=-1.0, high=1.0, like_at=1.0, dislike_at=-1.0, rated=False)
