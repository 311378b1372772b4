"""From a command's arguments to a data set or a recommender."""

from pathlib import Path
from typing import TYPE_CHECKING

from likewise.cli.options import Fitting, Reading, flags_given
from likewise.cli.output import note
from likewise.cli.progress import working
from likewise.errors import LikewiseError

if TYPE_CHECKING:
    from likewise.data.dataset import Dataset
    from likewise.recommender.recommender import Recommender


def inputs_of(sources: list[str] | None, reading: Reading) -> list[str]:
    return [*(sources or ()), *(reading.items or ())]


def model_file_in(sources: list[str] | None) -> Path | None:
    """The model file, if the arguments name one. A damaged one counts, so that it is called damaged."""
    from likewise.storage.model_file import is_model_file

    for source in sources or ():
        path = Path(source).expanduser()
        if path.suffix == ".likewise" or (path.is_file() and is_model_file(path)):
            if len(sources or ()) > 1:
                raise LikewiseError(
                    f"{source} is a model file, so it must be the only argument. "
                    "A user goes after --user, and an item after --item or --liked."
                )
            return path
    return None


def read_dataset(sources: list[str] | None, reading: Reading, notes: bool = True) -> "Dataset":
    """Reads, and says on standard error what was merged or skipped."""
    from likewise.data.read import read

    if not sources and not reading.items:
        raise LikewiseError(
            "Name a data file, such as ratings.csv. `likewise demo -o DIR` writes an example."
        )
    if path := model_file_in(sources):
        raise LikewiseError(f"{path} is a model file, and this command needs the data itself.")
    with working("Reading"):
        dataset = read(sources or None, **reading.keywords())
    for remark in dataset.notes if notes else ():
        note(remark)
    return dataset


def open_recommender(
    sources: list[str] | None,
    reading: Reading,
    fitting: Fitting,
    cluster: str | None = None,
    output: Path | None = None,
) -> "Recommender":
    """Loads a model file, or fits on data. A cluster reads for itself, and writes the model to `output`."""
    from likewise.recommender.fitting import fit
    from likewise.recommender.recommender import load

    if path := model_file_in(sources):
        if unused := [flag for flag in flags_given(reading) + flags_given(fitting) if flag != "--threads"]:
            raise LikewiseError(f"{path} is already fitted, and {unused[0]} applies only to data files.")
        return load(path, threads=fitting.threads)
    keywords = fitting.keywords()  # a mistyped setting should not wait for the reading
    if cluster:
        with working(f"Fitting {keywords['model'].name}"):
            events = sources[0] if sources and len(sources) == 1 else sources
            return fit(events, **reading.keywords(), **keywords, cluster=cluster, output=output)
    dataset = read_dataset(sources, reading)
    with working(f"Fitting {keywords['model'].name}"):
        return fit(dataset, **keywords)
