from collections import Counter

import numpy as np
import polars as pl
import pytest
from catalogue.item_samples import catalogue_of, terms_in, terms_of

from likewise.data.catalogue import Catalogue
from likewise.data.content import Content, count_terms, query_terms
from likewise.data.items import words
from likewise.workers.threads import Workers


def test_tags_are_terms_as_they_stand():
    content = count_terms(catalogue_of(tags=["t1|t3", "t1", "t2", "t2|t3"]))
    assert content.vocabulary.labels.to_list() == ["t1", "t2", "t3"]
    assert content.counts.to_scipy().toarray().tolist() == [[1, 0, 1], [1, 0, 0], [0, 1, 0], [0, 1, 1]]
    assert content.is_tag.all()


def test_yes_no_columns_are_terms_named_as_the_columns():
    table = {"salmon": "yyyyy", "tuna": "yyyyy", "eel": "yyynn", "crab": "ynyyy", "ramen": "nnnny"}
    content = count_terms(
        catalogue_of(**{k: [{"y": "yes", "n": "no"}[c] for c in v] for k, v in table.items()})
    )
    assert sorted(table) == content.vocabulary.labels.to_list()
    dense = content.counts.to_scipy().toarray()
    assert (dense == dense[0]).sum(axis=1).tolist() == [5, 4, 5, 4, 3]


def test_words_in_any_script():
    texts = [
        "हिंदी किताब",
        "हिंदी फिल्म",
        "vitamin C",
        "vitamin D",
        "寿司店",
        "回転寿司",
        "",
        "味噌ラーメン",
        "ﾗｰﾒﾝです",
    ]
    terms = [set(each) for each in terms_of(catalogue_of(text=texts))]
    assert terms[0] & terms[1] == {"हिंदी"}
    assert terms[2] ^ terms[3] == {"c", "d"}
    assert terms[4] & terms[5] == {"寿司"}
    assert terms[6] == set()
    assert terms[7] & terms[8] == {"ラーメン"}


@pytest.mark.parametrize(
    "noise",
    [
        "https://shop.example/mugs?id=7",
        "www.shop.example",
        "shop.com/mugs",
        "ann.lee+x@mail.example",
        "@ann_lee",
        "user_123",
        "rLtl8ZkDX5vH5nAx9C3q5Q",
        "123e4567-e89b-12d3-a456-426614174000",
        "2024-03-01T12:30:00Z 2024-03-01 12:30 1700000001",
        "<br/> &amp; <a href='/x'></a>",
        "the very, and it's DON’T",
    ],
)
def test_only_content_is_content(noise):
    assert terms_of(catalogue_of(text=[f"Salmon,\n({noise}) salmon's eel"])) == [{"salmon": 2, "eel": 1}]


def test_addresses_are_no_tags_either():
    assert terms_of(catalogue_of(tags=["eel|ann@mail.example|https://a.example|(no genres listed)"])) == [
        {"eel": 1}
    ]


def test_reviews_add_to_their_items_without_their_chatter():
    reviews = pl.DataFrame(
        {"item": [1, 1, 0], "text": ["Great eel, 10/10, u17 said so", "I ordered eel", None]}
    )
    assert terms_of(catalogue_of(title=["Great 10", "Eel Bar"]), reviews) == [
        {"great": 1, "10": 1},
        {"eel": 3, "bar": 1},
    ]


def test_categories_and_levels_say_which_column_they_are_from():
    catalogue = catalogue_of(
        city=["Tempe", "TEMPE", "Tempe"], price=[2, 12.5, None], year=[1995, 2000, 1999], stars=[4, 5, 3]
    )
    assert [set(terms) for terms in terms_of(catalogue)] == [
        {"city=Tempe", "price=2", "year=1990s"},
        {"city=Tempe", "price=10-20", "year=2000s"},
        {"city=Tempe", "year=1990s"},
    ]


def test_vectors_lie_side_by_side():
    content = count_terms(catalogue_of(vector=[[0.5, 1.0], None], emb_0=[0.25, 2.5]))
    assert content.vectors.tolist() == [[0.5, 1, 0.25], [0, 0, 2.5]]
    assert len(content.vocabulary) == 0


def test_counts_match_a_plain_count_over_many_blocks(monkeypatch):
    monkeypatch.setattr(words, "_BLOCK_BYTES", 500)
    random = np.random.default_rng(0)
    texts = [[f"w{n}" for n in random.integers(0, 300, random.integers(0, 20))] for _ in range(200)]
    content = count_terms(catalogue_of(text=[" ".join(text) for text in texts]), workers=Workers(2))
    assert terms_in(content) == [Counter(text) for text in texts]
    assert content.counts.to_scipy().has_canonical_format


def test_an_empty_catalogue_has_no_terms():
    content = count_terms(Catalogue.empty(3), pl.DataFrame(schema={"item": pl.Int32, "text": pl.String}))
    assert content.counts.to_scipy().shape == (3, 0)
    assert len(query_terms("sushi", content).indices) == 0


def asked(text, content):
    row = query_terms(text, content)
    return {content.vocabulary[term]: weight for term, weight in zip(row.indices, row.data, strict=True)}


def test_a_query_finds_words_and_tags():
    catalogue = catalogue_of(
        tags=["Sushi Bars|C++", "Tacos"], city=["Tempe", "Mesa"], text=["sushi roll", "rolls"]
    )
    content = count_terms(catalogue)
    assert asked("the SUSHI", content) == {"Sushi Bars": 0.5, "sushi": 1}
    assert asked("taco in tempe city", content) == {"Tacos": 1, "city=Tempe": 1}
    assert asked("rolls", content) == {"rolls": 1, "roll": 0.5}
    assert asked("c++", content) == {"C++": 1}
    assert asked("", content) == asked("\ud800 pizza", content) == {}


def test_known_terms_keep_their_places_and_new_ones_follow():
    content = count_terms(catalogue_of(tags=["Sushi Bars"], text=["eel"]))
    for tags, text in [("sushi bars|Poke Bowls", "eel tuna"), ("POKE BOWLS", "tuna crab")]:
        content = count_terms(catalogue_of(tags=[tags], text=[text]), known=content)
    assert content.vocabulary.labels.to_list() == ["Sushi Bars", "eel", "Poke Bowls", "tuna", "crab"]
    assert content.is_tag.tolist() == [True, False, True, False, False]
    assert terms_in(content) == [{"Poke Bowls": 1, "tuna": 1, "crab": 1}]
    assert asked("poke crab", content) == {"Poke Bowls": 0.5, "crab": 1}


def test_a_retired_term_is_not_found_and_comes_back_as_new():
    old = count_terms(catalogue_of(text=["eel tuna"]))
    old = Content(old.vocabulary.retired(np.array([0])), old.counts, old.is_tag, None)
    assert asked("eel", old) == {}
    assert count_terms(catalogue_of(text=["eel"]), known=old).vocabulary.labels.to_list() == [
        None,
        "tuna",
        "eel",
    ]


def test_a_hyphen_binds_words_and_a_query_need_not_know():
    content = count_terms(catalogue_of(tags=["Sci-Fi", None], text=["gluten-free", "spicy tuna"]))
    assert asked("free", content) == {}
    assert asked("gluten free sci fi", content) == {"gluten-free": 1, "Sci-Fi": 1}
    assert asked("spicy-tuna", content) == {"spicy": 1, "tuna": 1}


def test_a_few_changed_items_get_the_terms_that_a_fit_gives_them():
    catalogue = catalogue_of(
        tags=["Sushi|sushi|Bar|unknown", None, "Bar|https://a.example"],
        text=["Eel, eel and <b>tuna</b> at a@b.example", "回転寿司 gluten-free", None],
        price=[12, None, 3],
    )
    fitted = count_terms(catalogue)
    assert terms_in(count_terms(catalogue, known=fitted)) == terms_in(fitted)
    assert terms_in(fitted)[0]["eel"] == 2
