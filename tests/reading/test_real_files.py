import pytest

import likewise as lw

# The counts are those that each data set's publisher gives.
AS_THEY_LIE = [
    ("ml-latest-small", ["ratings.csv"], ["movies.csv", "tags.csv"], (100_836, 610, 5)),
    ("ml-100k", ["u.data"], ["u.item"], (100_000, 943, 5)),
    ("uci-restaurant", ["rating_final.csv"], ["geoplaces2.csv", "chefmozcuisine.csv"], (1_161, 138, 2)),
    ("online-retail", ["online_retail.csv.gz"], None, (541_909 - 135_080, 4_372, 1)),
]


@pytest.mark.parametrize(("folder", "events", "items", "expected"), AS_THEY_LIE)
def test_public_data_sets_are_read_as_they_lie(shared, folder, events, items, expected):
    folder = shared / "files" / folder
    dataset = lw.read([folder / name for name in events], items and [folder / name for name in items])
    assert (dataset.event_count, len(dataset.users), dataset.scale.high) == expected
    assert dataset.catalogue.titles is not None


def test_latin_titles_between_double_colons(shared):
    dataset = lw.read(None, shared / "files/ml-1m/movies.dat")
    assert dataset.catalogue.title(dataset.items.find(73)) == "Misérables, Les (1995)"


def test_book_crossing_needs_to_be_told_what_0_means(shared):
    path = shared / "files/book-crossing/BX-Book-Ratings.csv"
    with pytest.raises(lw.DataError, match="unrated=0"):
        lw.read(path)
    dataset = lw.read(path, unrated=0)
    isbns = {line.split(";")[1].strip('"') for line in path.read_text("latin-1").splitlines()}
    assert (dataset.event_count, dataset.scale.like_at) == (39_268, 8)
    assert dataset.items.find("0739432540") >= 0
    assert {isbn for isbn in isbns if "\\" not in isbn} <= set(dataset.items.labels)


def test_yelp_ratings_and_reviews_share_rows(shared):
    folder = shared / "files/yelp-phoenix-2013"
    dataset = lw.read([folder / "ratings.csv", folder / "review.json"], folder / "business.json")
    assert (dataset.event_count, dataset.reviews.height) == (219_906 + 10_000 - 9_630, 10_000)
    recent = lw.read(shared / "files/yelp-2022/review.json", shared / "files/yelp-2022/business.json")
    assert recent.catalogue.roles["categories"] == "tags"
