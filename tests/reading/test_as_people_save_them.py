import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

import likewise as lw
from likewise.data.sources import text

CLEAN = 'user,item,rating,review\nu1,A,4.5,Great\nu2,A,3,"Cold, ""fresh"""\nu2,B,1,\n'
EXPECTED = [("u1", "A", 4.5, "Great"), ("u2", "A", 3, 'Cold, "fresh"'), ("u2", "B", 1, None)]
HEADER, BODY = CLEAN.split("\n", 1)

SAVED = {
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN[:-1],
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "odd headers": " User-ID , ITEM_id,Rating ,Review Text\n" + BODY,
    "empty rows": f"\n{HEADER}\n\n" + BODY.replace("\n", "\n,,,\n  \n"),
    "UTF-32": CLEAN.encode("utf-32"),
    "names that look like patterns": f"{HEADER},*,^.*$\n{BODY}",
    "a title": f"Our ratings\n\n{CLEAN}",
    "a padded title": f"Our ratings,,,\nExported,2024-01-31,,\n,,,\n{CLEAN}",
    "group names": f"Who,What,Opinion,\n{CLEAN}",
    "a hint for Excel": f"sep=,\n{CLEAN}",
    "a totals row": CLEAN + "Total,,8.5,\n",
    "two exports joined": CLEAN.replace("u2,B", f"{HEADER}\nu2,B"),
    "spaces after separators": CLEAN.replace(",", ", ").replace(",  ", ", ").replace("u2,", "u2 ,"),
    "a separator after each row": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "decimal commas": 'user;item;rating;review\nu1;A;4,5;Great\nu2;A;3;"Cold, ""fresh"""\nu2;B;1,0;\n',
    "backslash escapes": CLEAN.replace('""fresh""', '\\"fresh\\"'),
}


@pytest.mark.parametrize("how", SAVED)
def test_the_result_is_that_of_the_clean_file(how, write, rows):
    assert rows(lw.read(write(SAVED[how]))) == EXPECTED


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Crème brûlée à Noël", "cp1252"),
        ("São Paulo", "latin-1"),
        ("393ß704064", "latin-1"),
        ("Jalapeño – 5 €", "cp1252"),
        ("Война и мир", "cp1251"),
        ("回転寿司のお店", "cp932"),
        ("👨‍💻 ✅", "utf-8"),
        ("汲爸稿环", "utf-8"),
        ("寿司", "utf-16"),
        ("São Paulo", "utf-16-le"),
    ],
)
def test_encodings_are_told_by_a_single_title_among_many(title, encoding, write):
    plain = "".join(f"{number},Plain\n" for number in range(3000))
    dataset = lw.read(None, write(f"id,title\n{plain}x,{title}\n{plain.replace(',', 'b,')}".encode(encoding)))
    assert dataset.catalogue.title(dataset.items.find("x")) == title
    assert any("encoding=" in note for note in dataset.notes) == (not encoding.startswith("utf"))


def test_a_named_encoding_is_used_and_a_wrong_one_is_an_error(write, rows):
    path = write("user,item\nu,Łódź\n".encode("cp1250"))
    assert rows(lw.read(path, encoding="cp1250")) == [("u", "Łódź")]
    with pytest.raises(lw.DataError, match="encoding="):
        lw.read(path, encoding="utf-8")


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("1,10,5\n2,10,3\n", ("1", "10", 5)),
        ("ann,apple\nbo,pear\n", ("ann", "apple")),
        ("ann,book\nbo,book\nbo,film\n", ("ann", "book")),
        ("u1,book,5\nu2,film,3\n", ("u1", "book", 5)),
        ("guest,10,5\nann,11,3\n", ("guest", "10", 5)),
        ("u1,A,\nu2,B,3\n", ("u1", "A", None)),
        ("u1,A,1700000000\nu2,B,1700000001\n", ("u1", "A", 1700000000)),
        ("u1;A;4,5\nu2;B;3,5\n", ("u1", "A", 4.5)),
        ("1 10 5\n2 10 3\n", ("1", "10", 5)),
        ("u,A\n", ("u", "A")),
        ("ann,apple\nreader,book\nbo,pear\n", ("ann", "apple")),
    ],
)
def test_without_a_header_the_first_row_is_data(content, first, write, rows):
    assert rows(lw.read(write(content)))[0] == first


def test_headers_that_do_not_tell_are_asked_about(write, rows):
    path = write("wer,was,note\nann,apfel,5\nann,birne,3\n")
    with pytest.raises(lw.DataError, match=r"'wer', 'was', 'note'.*user="):
        lw.read(path)
    assert rows(lw.read(path, user="Wer", item=2, rating="note"))[0] == ("ann", "apfel", 5)
    assert rows(lw.read(write("wer,was\nann,apfel\n"), user="wer", item="was")) == [("ann", "apfel")]
    with pytest.raises(lw.DataError, match=r"any of 'movie_id', 'book_id'.*item="):
        lw.read(write("user,movie_id,book_id\nu,1,2\n"))
    with pytest.raises(lw.DataError, match="Did you mean 'rating'"):
        lw.read(write(CLEAN), rating="ratng")


def test_quotes_that_are_only_part_of_a_text(write, rows):
    assert rows(lw.read(write('user,item\nu,12" pizza\nv,B\nw,6" sub\n'))) == [
        ("u", '12" pizza'),
        ("v", "B"),
        ("w", '6" sub'),
    ]
    titles = lw.read(
        None, write('1::"Great Performances" Cats::Musical\n2::Heat, The::Crime\n')
    ).catalogue.titles
    assert titles.to_list() == ['"Great Performances" Cats', "Heat, The"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('u,A,5,"never closed\nv,B,4,x\n', "line 2: a quote is not closed"),
        ("u,A,5,x\nv,B,4,5,Good\n", "line 3: 5 fields"),
        ("u,A,4,5,x\nv,B,4,5,y\n", "line 2: 5 fields"),
        ('u,A,5,"two\nlines"\n\nv,B,five,x\n', "line 5: 'five'"),
    ],
)
def test_no_row_is_lost_or_shifted_in_silence(body, message, write):
    with pytest.raises(lw.DataError, match=message):
        lw.read(write(f"{HEADER}\n{body}"))


def test_blocks_never_end_inside_a_quoted_field(write, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 5000)
    body = "".join(f'u{number},A,5,"one\ntwo, ""{number}""\nthree"\n' for number in range(4000))
    reviews = lw.read(write(f"{HEADER}\n{body}")).reviews["text"].to_list()
    assert reviews == [f'one\ntwo, "{number}"\nthree' for number in range(4000)]
    with pytest.raises(lw.DataError, match="line 12002: 'five'"):
        lw.read(write(f"{HEADER}\n{body}u,A,five,\n"))


def test_line_ends_and_numbers_are_read_alike_across_blocks(write, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 4999)
    lines = ["user\titem\tplays", *["u\tA\t2"] * 12_000, "u\tA\t1.000", *["u\tA\t3"] * 2000, "u\tA\t0,5"]
    for encoding in ("utf-8", "utf-16"):
        weights = lw.read(write("\r\n".join(lines).encode(encoding))).events["weight"]
        assert weights.sum() == 24_000 + 1000 + 6000 + 0.5
        with pytest.raises(lw.DataError, match="line 14004"):
            lw.read(write("\r\n".join([*lines, "u\tA\tmany"]).encode(encoding)))


labels = st.text('ab07.,;|:\t" \né寿', min_size=1, max_size=6).filter(lambda label: label == label.strip())


@given(st.lists(st.tuples(labels, labels), min_size=1, max_size=8), st.sampled_from(",;\t|"), st.booleans())
def test_whatever_the_csv_module_writes_is_read_back(pairs, separator, quote_all):
    content = io.StringIO()
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    csv.writer(content, delimiter=separator, quoting=quoting).writerows([("user", "item"), *pairs])
    dataset = lw.read(io.BytesIO(content.getvalue().encode()))
    assert [(dataset.users[user], dataset.items[item]) for user, item in dataset.events.rows()] == pairs
