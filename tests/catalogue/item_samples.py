"""Small catalogues for the tests in this folder."""

import numpy as np
import polars as pl

from likewise.data.catalogue import Catalogue
from likewise.data.content import count_terms
from likewise.data.ids import Ids


def catalogue_of(**columns):
    """Items 0, 1, 2... with these columns."""
    roles, decimal = columns.pop("roles", None), columns.pop("decimal", None)
    table = pl.DataFrame(columns, strict=False)
    table = table.with_columns(item=np.arange(table.height))
    return Catalogue.build([table], Ids.range(table.height), roles, decimal)


def joined(*tables, **options):
    frames = [pl.DataFrame(table) for table in tables]
    return Catalogue.build(frames, Ids.of(*(frame["item"] for frame in frames)), **options)


def terms_in(content):
    """For each item, its terms and their counts."""
    dense = content.counts.to_scipy().toarray()
    return [{content.vocabulary[term]: row[term] for term in np.flatnonzero(row)} for row in dense]


def terms_of(catalogue, reviews=None):
    return terms_in(count_terms(catalogue, reviews))
