"""The commands that ask a recommender: `recommend`, `similar`, `explain` and `predict`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

from likewise.cli.opening import inputs_of, open_recommender
from likewise.cli.options import (
    Cluster,
    Count,
    Filters,
    Fitting,
    ModelOrData,
    Person,
    Reading,
    Text,
    Texts,
    option,
)
from likewise.cli.output import Output, check_output, note, say
from likewise.cli.progress import working
from likewise.cli.titles import item_named, items_named, near_titles, with_ids
from likewise.errors import QueryError

if TYPE_CHECKING:
    import polars as pl

    from likewise.recommender.recommender import Recommender


def recommend(
    sources: ModelOrData = None,
    *,
    person: Person,
    basket: Annotated[Texts, option("--basket ITEM", "What is bought with these. Repeatable.")] = None,
    everyone: Annotated[bool, option("--all", "A list for every user, streamed.")] = False,
    n: Count = 10,
    output: Output,
    filters: Filters,
    fitting: Fitting,
    cluster: Cluster = None,
    reading: Reading,
) -> None:
    """Recommend items to a user, a visitor, a basket or everyone.

    With nobody named, lists the popular items.
    """
    if (person != Person()) + bool(basket) + everyone > 1:
        raise QueryError("Ask about one of: a person (--user, --liked, --about), a --basket, or --all.")
    folder = output.output if cluster and everyone else None
    if folder:
        check_output(folder, inputs_of(sources, reading))
        if output.format or folder.suffix.lower() in (".csv", ".json", ".jsonl", ".xlsx"):
            raise QueryError("A cluster writes a folder of Parquet parts. Name one, such as -o lists.")
    else:
        output.check(inputs_of(sources, reading))
    keywords = filters.keywords()
    rec = open_recommender(sources, reading, fitting, cluster)
    keywords = with_ids(rec, keywords)
    if cluster and everyone:
        with working("Recommending"):
            table = rec.recommend_many(n=n, cluster=cluster, output=folder, **keywords)
        if folder:
            note(f"Wrote {folder}.")
        else:
            _show_all(rec, [table], output)
        return
    if everyone:
        with working("Recommending", bars=output.output is not None):
            _show_all(rec, rec.recommend_batches(n=n, **keywords), output)
        return
    with working("Recommending"):
        if basket:
            table = rec.bought_together(items_named(rec, basket), n=n, **keywords).to_polars()
        else:
            table = reasoned_list(rec, n=n, person=with_ids(rec, vars(person)), filters=keywords)
    _show_list(table, output, n, keywords)


def similar(
    sources: ModelOrData = None,
    *,
    item: Annotated[Text, option("--item ITEM", "Items like this one: an id or a title.")] = None,
    user: Annotated[Text, option("--user ID", "Users like this one.")] = None,
    everything: Annotated[bool, option("--all", "Similar items for every item.")] = False,
    n: Count = 10,
    output: Output,
    filters: Filters,
    fitting: Fitting,
    reading: Reading,
) -> None:
    """List the items like an item, or the users like a user."""
    if (item is not None) + (user is not None) + everything != 1:
        raise QueryError("Give one of --item, --user and --all.")
    keywords = filters.keywords()
    if user is not None and keywords:
        raise QueryError("Filters choose items, so they do not go with --user.")
    output.check(inputs_of(sources, reading))
    rec = open_recommender(sources, reading, fitting)
    with working("Comparing"):
        if user is not None:
            _mention_strangers(rec, [user], "so nobody is like them")
            table = rec.similar_users(user, n=n).to_polars()
        elif item is None:
            table = rec.similar_items_many(n=n, **with_ids(rec, keywords))
        else:
            chosen = item_named(rec, item)
            table = rec.similar_items(chosen, n=n, **with_ids(rec, keywords)).to_polars()
            table = _with_reasons(table, rec.explain_similar(chosen, table["item"].to_list()))
    if everything:
        _show_all(rec, [table], output)
    else:
        _show_list(table, output, n, keywords)


def explain(
    sources: ModelOrData = None,
    *,
    item: Annotated[str, option("--item ITEM", "The item to explain: an id or a title.")],
    person: Person,
    output: Output,
    fitting: Fitting,
    reading: Reading,
) -> None:
    """Say why an item scores as it does for a user or a visitor."""
    output.check(inputs_of(sources, reading))
    rec = open_recommender(sources, reading, fitting)
    _mention_strangers(rec, [person.user], "so this is about popularity alone")
    with working("Explaining"):
        explanation = rec.explain(item=item_named(rec, item), **with_ids(rec, vars(person)))
    if output.is_table:
        say(explanation)
    else:
        output.show(explanation.to_polars())


def predict(
    sources: ModelOrData = None,
    *,
    user: Annotated[Texts, option("--user ID", "Whose rating. Repeatable.")] = None,
    item: Annotated[Texts, option("--item ITEM", "An id or a title. Repeatable.")] = None,
    pairs: Annotated[Text, option("--pairs FILE", "A file with a user and an item on each row.")] = None,
    output: Output,
    fitting: Fitting,
    reading: Reading,
) -> None:
    """Predict users' ratings of items."""
    import polars as pl

    from likewise.data.ids import labels_of
    from likewise.data.live_events import parse_events

    if bool(user) == bool(pairs) or bool(item) == bool(pairs):
        raise QueryError("Give --user and --item, or else --pairs.")
    output.check([*inputs_of(sources, reading), pairs])
    rec = open_recommender(sources, reading, fitting)
    if pairs:
        asked = parse_events(pairs, rec.schema, rec.scale)
        users, items = labels_of([one.user for one in asked]), labels_of([one.item for one in asked])
        table = pl.DataFrame({"user": users, "item": items})
    else:
        items = pl.Series([str(item_named(rec, name)) for name in item or ()])
        table = pl.DataFrame({"user": user}).join(items.to_frame("item"), how="cross")
        _mention_strangers(rec, user or [], "so theirs is the rating of an average user")
        for unknown in (name for name in items if not rec.has_item(name)):
            note(
                f"There is no item {unknown!r}, so it is rated as an average one.{near_titles(rec, unknown)}"
            )
    with working("Predicting"):
        ratings = rec.predict(table["user"], table["item"])
    output.show(table.with_columns(title=rec.titles(table["item"]), rating=pl.Series(ratings)))


def reasoned_list(
    rec: "Recommender", n: int, person: dict[str, Any], filters: dict[str, Any]
) -> "pl.DataFrame":
    """A person's recommendations, each with its reason."""
    found = rec.recommend(n=n, **person, **filters)
    _mention_strangers(rec, [person.get("user")], "so there is no history to go on")
    return _with_reasons(
        found.to_polars(), rec.explain_many(items=[one.item for one in found], **{"user": None} | person)
    )


def _with_reasons(table: "pl.DataFrame", explanations: list[Any]) -> "pl.DataFrame":
    import polars as pl

    return table.with_columns(reason=pl.Series([one.summary for one in explanations], dtype=pl.String))


def _mention_strangers(rec: "Recommender", users: list[Any], consequence: str) -> None:
    for user in users:
        if user is not None and not rec.has_user(user):
            note(f"There is no user {user!r}, {consequence}.")


def _show_all(rec: "Recommender", frames: Iterable["pl.DataFrame"], output: Output) -> None:
    """Programs get ids alone, which is smaller and quicker; people get titles too."""
    if output.format == "table" or (output.output and output.output.suffix.lower() == ".xlsx"):
        frames = (frame.with_columns(title=rec.titles(frame["item"])) for frame in frames)
    output.stream(frames)


def _show_list(table: "pl.DataFrame", output: Output, n: int, filters: dict[str, Any]) -> None:
    if table.height < n:
        note(f"Only {table.height} to list." if table.height else "Nothing to list.")
    if not table.height and "near" in filters:
        note("--near takes latitude, longitude and kilometres. South and west are negative.")
    if not output.is_table:
        output.show(table)
    elif table.height:
        output.show(for_reading(table))


def for_reading(table: "pl.DataFrame") -> "pl.DataFrame":
    """Titles first, and the source only where some items are fallbacks."""
    order = ["user", "item", "title", "score", "source", "reason"]
    if "source" in table.columns and (table["source"] == "personal").all():
        order.remove("source")
    return table.select(name for name in order if name in table.columns)
