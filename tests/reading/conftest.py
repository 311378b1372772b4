import polars as pl
import pytest


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes as a file, and gives its path."""

    def save(content, name="events.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def rows():
    """A dataset's events as tuples, with the ids that positions stand for."""

    def spelt_out(dataset):
        events = dataset.events
        labels = {
            "user": dataset.users.labels.gather(events["user"]),
            "item": dataset.items.labels.gather(events["item"]),
        }
        return events.with_columns(**labels).select(pl.exclude("basket")).rows()

    return spelt_out


@pytest.fixture
def votes():
    """The sign of each pair's vote once its events are merged, by user and item."""

    def signs(dataset):
        table = dataset.interactions.votes
        pairs = zip(table.owners(), table.indices, table.data, strict=True)
        return {
            (dataset.users[user], dataset.items[item]): int(vote > 0) - int(vote < 0)
            for user, item, vote in pairs
        }

    return signs
