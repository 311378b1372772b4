import io
import json
import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

import likewise as lw
from likewise.cli import main
from likewise.cli.app import COMMANDS
from likewise.cli.demo import FOLDER

GUIDE = "ratings.csv --items places.csv"
LIKEWISE = [sys.executable, "-m", "likewise"]


@pytest.fixture(scope="module")
def rec():
    return lw.fit(FOLDER / "ratings.csv", FOLDER / "places.csv", model=lw.ItemKNN())


@pytest.fixture
def run(rec, tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder with the demo's files and `m.likewise`."""

    def run(line, status=0):
        capsys.readouterr()
        ended = main(shlex.split(line))
        out, err = capsys.readouterr()
        assert ended == status, err
        return SimpleNamespace(out=out, err=err, json=lambda: json.loads(out))

    monkeypatch.chdir(tmp_path)
    run("demo -o .")
    rec.save("m.likewise")
    return run


def items(found):
    return [one["item"] if isinstance(one, dict) else one.item for one in found]


def test_the_demo_shows_a_diner_a_newcomer_and_a_new_place(run):
    intro, _, diner, _, newcomer, opening, today, _ = run("demo").out.split("\n\n")
    assert "made-up" in intro
    assert [len(table.splitlines()) for table in (diner, newcomer, today)] == [6, 6, 2]
    assert "Pine Needle" in today and "Pine Needle" not in diner
    assert int(re.search(r"number (\d+)", opening)[1]) <= 10


def test_the_demo_overwrites_nobodys_files(run):
    Path("ratings.csv").write_text("mine")
    assert "ratings.csv exists" in run("demo -o .", status=2).err
    assert Path("ratings.csv").read_text() == "mine"


def test_a_data_file_and_its_model_file_answer_as_python_does(run, rec):
    question = "--user d003 -n 4 --where tags=Sushi --where 'price<=40' --near 35.02,-130.02,9 --format json"
    expected = rec.recommend(
        "d003", n=4, where={"tags": "Sushi", "price": {"lte": 40}}, near=(35.02, -130.02, 9)
    )
    found = run(f"recommend m.likewise {question}").json()
    assert items(found) == items(expected) and len(found) == 4
    assert list(found[0]) == ["item", "score", "title", "source", "reason"] and found[0]["reason"]
    assert run(f"recommend {GUIDE} --model item-knn {question}").json() == found


def test_fit_keeps_settings_and_what_is_available(run):
    assert run(f"fit {GUIDE} --model item-knn --set k=7 --available open=yes -o new.likewise").out == ""
    fitted = lw.load("new.likewise")
    assert fitted.model == lw.ItemKNN(k=7) and len(fitted.recommend(n=100)) == 56
    run("fit new.likewise -o again.likewise")
    assert lw.load("again.likewise").recommend_many().equals(fitted.recommend_many())


def test_everyones_lists_stream_to_a_file_or_a_pipe(run, rec):
    run("recommend m.likewise --all -n 3 -o top.parquet")
    assert pl.read_parquet("top.parquet").equals(expected := rec.recommend_many(n=3))
    piped = pl.read_csv(io.StringIO(run("recommend m.likewise --all -n 3").out))
    assert piped.select("user", "rank", "item").equals(expected.select("user", "rank", "item"))


def test_the_other_questions(run, rec):
    assert items(run("similar m.likewise --item 'maki riot' --format json").json()) == items(
        rec.similar_items("p01")
    )
    assert (
        run("similar m.likewise --user d003 --format json").json()[0]["user"]
        == rec.similar_users("d003")[0].user
    )
    assert run("explain m.likewise --user d003 --item p13").out.strip() == str(rec.explain("d003", "p13"))
    assert run("explain m.likewise --liked p09 --item p13 --format json").json()[0]["item"] == "p09"
    predicted = run("predict m.likewise --user d003 --item p13 --item p01 --format json").json()
    assert [row["rating"] for row in predicted] == pytest.approx(rec.predict(["d003"] * 2, ["p13", "p01"]))
    Path("pairs.csv").write_text("user,item\nd003,p13\nd003,p01\n")
    assert run("predict m.likewise --pairs pairs.csv --format json").json() == predicted
    assert run(f"inspect {GUIDE} --format json").json() == lw.read("ratings.csv", "places.csv").describe()


def test_pairs_may_have_the_headers_that_the_model_was_fitted_with(run):
    Path("odd.csv").write_text("what,who,stars\nA,u,5\nB,u,1\nA,v,4\n")
    run("fit odd.csv --user-column who --item-column what --model popular -o odd.likewise")
    Path("pairs.csv").write_text("what,who\nB,v\nA,\n")
    ended = run("predict odd.likewise --pairs pairs.csv --format json")
    assert [(row["user"], row["item"]) for row in ended.json()] == [("v", "B")]
    assert ended.err.splitlines()[-1].startswith("Skipped 1 row")


def test_a_basket(run):
    Path("shop.csv").write_text("invoice,customer,product\n1,u,tea\n1,u,pot\n2,v,tea\n2,v,pot\n3,u,hat\n")
    found = run("recommend shop.csv --basket-column invoice --model popular --basket tea -n 1 --format json")
    assert items(found.json()) == ["pot"]


def test_evaluate_and_tune(run):
    found = run(
        f"evaluate {GUIDE} --model 'item-knn k=5' --where tags=Sushi --report r.html --format json"
    ).json()
    expected = lw.evaluate("ratings.csv", "places.csv", models=lw.ItemKNN(k=5), where={"tags": "Sushi"})
    assert [row["ndcg"] for row in found] == expected.to_polars()["ndcg"].to_list()
    assert "<svg" in Path("r.html").read_text(encoding="utf-8")
    flags = run("tune ratings.csv --model item-knn --trials 4").out.partition("Fit with: ")[2]
    run(f"fit ratings.csv -o tuned.likewise {flags}")
    assert lw.load("tuned.likewise").model == lw.tune("ratings.csv", trials=4).model


@pytest.fixture
def films(run):
    titles = [
        "Toy Story (1995)",
        "Toy Story 2 (1999)",
        "Matrix, The (1999)",
        "Emma (1996)",
        "Emma (2009)",
        "1",
    ]
    titles += ["[red]=x[/red] :smile: \x1b[2J\x9b"]
    catalogue = [{"item": item, "title": title} for item, title in zip("123456-", titles, strict=True)]
    lw.fit([{"user": "-u", "item": "1"}], catalogue, model=lw.Popular()).save("films.likewise")
    return lambda options, status=0: run(f"recommend films.likewise {options}", status)


@pytest.mark.parametrize(
    ("name", "item"), [("toy story", "1"), ("The Matrix", "3"), ("story 2", "2"), ("1", "1")]
)
def test_an_item_may_be_named_by_its_title(films, name, item):
    assert items(films(f"--among '{name}' --format json").json()) == [item]


def test_an_ambiguous_title_lists_the_candidates_and_an_unknown_one_is_reported(films):
    message = films("--liked Emma", status=2).err
    assert "Emma (1996)" in message and "Emma (2009)" in message
    assert "Skipped 'Jaws'" in films("--liked Jaws").err
    assert "Skipped 'Jaws'" in films("--exclude Jaws").err
    assert "no user" in films("--user nobody").err and "no user" not in films("--user -u").err


@pytest.mark.parametrize("terminal", [False, True])
def test_titles_are_never_acted_on(films, monkeypatch, terminal):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    assert r"[red]=x[/red] :smile: \x1b[2J\u009b" in films("").out
    assert ("\x1b" in films("--format csv").out) != terminal
    assert "\x1b[2J\x9b" in films("--among - --format json").json()[0]["title"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("recommend missing.csv", "missing.csv"),
        ("recommend missing.likewise", "missing.likewise"),
        ("recommend", "Name a data file"),
        ("recommend m.likewise d003", "only argument"),
        ("recommend m.likewise --model als", "--model applies only to data"),
        ("recommend m.likewise --user d003 --all", "one of"),
        ("recommend m.likewise --where prize=1", "price"),
        ("recommend m.likewise --near 1,2", "LAT,LON,KM"),
        ("recommend m.likewise --all -o out.txt", ".parquet"),
        ("recommend m.likewise --all -o nowhere/out.csv", "no folder"),
        ("recommend m.likewise -n many", "-n"),
        ("recommend ratings.csv --model knn", "item-knn"),
        ("recommend ratings.csv --model item-knn --set kk=5", "'k'"),
        ("similar m.likewise --item p999", "p999"),
        ("evaluate m.likewise", "needs the data"),
        ("evaluate ratings.csv --split date --holdout 3", "--holdout"),
        ("fit ratings.csv -o places.csv", "not a model file"),
        ("fit ratings.csv -o ratings.csv", "the input"),
        (f"recommend {GUIDE} --all -o ./places.csv", "the input"),
        ("recommend sqlite:///places.csv --all -o places.csv", "the input"),
        ("evaluate ratings.csv --test places.csv -o places.csv", "the input"),
    ],
)
def test_a_mistake_is_a_short_message_and_changes_nothing(run, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    ended = run(line, status=2)
    assert message in ended.err and ended.out == "" and len(ended.err.splitlines()) < 6
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def in_new_process(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_help_imports_nothing_heavy():
    code = f"""
import sys
from likewise.cli import main
assert not any(main([name, "--help"]) for name in {[command.__name__ for command in COMMANDS]})
print(sorted({{"numpy", "polars", "numba", "rich", "pydantic"}} & set(sys.modules)))"""
    assert in_new_process(code).endswith("[]\n")


def test_threads_binds_polars(run):
    code = "import likewise.cli as c; c.main('inspect ratings.csv --threads 1'.split()); import polars as pl"
    assert in_new_process(code + "; print(pl.thread_pool_size())").endswith("\n1\n")


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.parametrize(("stop", "status"), [("close", 1), ("interrupt", 130)])
def test_a_closed_pipe_and_ctrl_c_end_quietly(run, stop, status):
    command = [*LIKEWISE, "recommend", "m.likewise", "--all", "-n", "60"]  # more than a pipe holds
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"user,")
        if stop == "close":
            process.stdout.close()
        else:
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        complaints = [line for line in process.stderr if not line.startswith(b"Compiling")]
    assert (process.returncode, complaints) == (status, [])


def test_a_misspelt_title_gets_a_suggestion_and_is_not_taken(run):
    assert "Green Nori" in run("similar m.likewise --item 'Grene Nori'", status=2).err
    asked = run("recommend m.likewise --liked 'Grene Nori' --format json")
    assert "Did you mean 'Green Nori'?" in asked.err
    assert {row["source"] for row in asked.json()} == {"popular"}


def test_a_command_after_two_dashes_is_run(run):
    assert "ItemKNN" in run("-- inspect m.likewise").out


def test_namesakes_are_told_apart(run):
    Path("chain.csv").write_text("id,name,state,address\na,Subway,AZ,1 Elm St\nb,Subway,AZ,9 Oak Rd\n")
    refused = run("similar --items chain.csv --model content --item Subway", status=2)
    assert "a  'Subway'  '1 Elm St'" in refused.err
