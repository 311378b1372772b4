"""`likewise demo`: a tour on the made-up sushi guide that ships in the package."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from likewise.cli.ask import for_reading, reasoned_list
from likewise.cli.options import Threads, option
from likewise.cli.output import note, print_table, say
from likewise.cli.progress import working
from likewise.errors import LikewiseError, needs_extra

if TYPE_CHECKING:
    from likewise.recommender.recommender import Recommender

FOLDER = Path(__file__).parent.parent / "demo"

_DINER = "d003"
_NEWCOMER_LIKES, _NEWCOMER_DISLIKES = "p07", "p01"
_NEW_PLACE: dict[str, Any] = {
    "item": "p61",
    "name": "Pine Needle",
    "tags": "Sushi|Omakase",
    "district": "Hillside",
    "price": 70,
    "latitude": 35.061,
    "longitude": -129.984,
    "open": "yes",
    "description": "A hushed chef's counter, known for uni, toro and scallop.",
}


def demo(
    output: Annotated[
        Path | None, option("-o,--output DIR", "Write the demo's files, as a template.")
    ] = None,
    serve: Annotated[bool, option("--serve", "Try it in a browser instead.")] = False,
    port: Annotated[int, option("--port N", "The port for --serve.", min=0, max=65535)] = 8000,
    threads: Threads = None,
) -> None:
    """Take a tour on a small made-up sushi guide."""
    if output:
        _write_files(output)
        if not serve:
            return
    from likewise.recommender.fitting import fit

    with working("Fitting"):
        rec = fit(FOLDER / "ratings.csv", FOLDER / "places.csv", available={"open": True}, threads=threads)
    say(f"A made-up sushi guide: {len(rec.users)} diners and {len(rec.items)} places, none of them real.")
    if serve:
        _serve(rec, port)
    else:
        _tour(rec)


def _tour(rec: "Recommender") -> None:
    favourites = rec.history(_DINER).sort("rating", descending=True, maintain_order=True)["title"][:3]
    say(f"\nDiner {_DINER} loves {', '.join(favourites[:-1])} and {favourites[-1]}. Where next?\n")
    _print_list(rec, user=_DINER)

    liked, disliked = rec.titles([_NEWCOMER_LIKES, _NEWCOMER_DISLIKES])
    say(f"\nA newcomer likes {liked} and dislikes {disliked}. That is enough to start:\n")
    _print_list(rec, liked=[_NEWCOMER_LIKES], disliked=[_NEWCOMER_DISLIKES])

    rec.add_items([_NEW_PLACE])
    say(f'\n{_NEW_PLACE["name"]} opened today: "{_NEW_PLACE["description"]}"')
    ranked = [found.item for found in rec.recommend(_DINER, n=len(rec.items))]
    rank = ranked.index(_NEW_PLACE["item"]) + 1
    say(f"With no ratings and no refit, it is number {rank} of {len(ranked)} for {_DINER}:\n")
    _print_list(rec, n=1, offset=rank - 1, user=_DINER)

    say(
        "\nNext:\n"
        "  likewise demo --serve       try it in a browser\n"
        "  likewise demo -o sushi      write these files, as a template for yours\n"
        f"  likewise recommend sushi/ratings.csv --items sushi/places.csv --user {_DINER}"
    )


def _print_list(rec: "Recommender", n: int = 5, offset: int = 0, **person: Any) -> None:
    with working("Recommending"):
        table = reasoned_list(rec, n, person, {"offset": offset})
    print_table(for_reading(table))


def _serve(rec: "Recommender", port: int) -> None:
    with needs_extra("server"):
        from likewise.server.run import serve

    with TemporaryDirectory() as folder:
        rec.save(path := Path(folder, "demo.likewise"))
        serve(path, port=port, open_browser=True)


def _write_files(folder: Path) -> None:
    from likewise.storage.atomic import replacing

    names = {"ratings.csv": "ratings.csv", "places.csv": "places.csv", "README.md": "about-the-demo.md"}
    contents = {folder / copy: (FOLDER / name).read_bytes() for name, copy in names.items()}
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise LikewiseError(f"{path} exists and is not the demo's. Choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        with replacing(path) as draft:
            draft.write_bytes(content)
    note(f"Wrote the made-up sushi guide: {', '.join(map(str, contents))}.")
