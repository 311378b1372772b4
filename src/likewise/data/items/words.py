"""Text to counted words, in any script, without filler, addresses on the web or ids.

Text is first cut at spaces, which is cheap. The costly patterns then run once for each distinct piece.
"""

import re
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from likewise.data.items.filler import ADVERB, CHATTER, FILLER
from likewise.kernels.jit import Array
from likewise.kernels.rows import Rows
from likewise.workers.threads import Workers

# Scripts written without spaces. Their words are overlapping pairs of letters, which needs no dictionary.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_KATAKANA = r"[\p{Katakana}ー]"  # loan words: a run is a word
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}&&[^{UNSPACED}{_KATAKANA}]]"
# A hyphen binds: "gluten-free" is not about "free".
_WORD = rf"{_LETTER}+(?:['-]{_LETTER}+)*|{_KATAKANA}+|\p{{Han}}+|\p{{Hiragana}}+|{UNSPACED}+"

NOT_WORDS = "|".join(
    [
        r"(?:[a-zA-Z]+://|www\.)[!-~]+",
        r"[\w.+-]*@[\w.-]+",  # emails and handles
        r"[a-zA-Z0-9.-]+\.(?:com|org|net|edu|gov|io|co|ly|info|de|fr|uk|jpe?g|png|gif|html?)(?-u:\b)(?:[./?][!-~]*)?",
        r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
        r"[0-9]{1,4}[-/.][0-9]{1,4}[-/.][0-9]{2,4}(?:T[0-9:.+Z-]+)?",  # dates and phone numbers
        r"[0-9]{1,2}:[0-9]{2}[0-9:]*",
        r"(?i-u:(?:user|customer)[_-]?(?:id)?[_:=#-]?[0-9]+)",
        r"[a-zA-Z0-9]*[0-9]{6}[a-zA-Z0-9]*",
    ]
)
_MARKUP = r"""</?[a-zA-Z][a-zA-Z0-9]*/?(?:>|$)|&#?[a-zA-Z0-9]+;|[a-z-]+=["'][^>]*>?"""
_LONG_RUN = r"[a-zA-Z0-9_-]{16,}"
_SCRAMBLED = r"(?:[0-9][a-zA-Z]|[a-zA-Z][0-9]|[a-z][A-Z]|[A-Z]{2}[a-z]).*" * 3
_LONGEST = 40
_BLOCK_BYTES = 8 << 20


def name_words(name: str) -> list[str]:
    """The words of a column's name: `placeID` and `place_id` both give place, id."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def count_words(
    texts: pl.Series, owners: Array, height: int, workers: Workers, *, reviews: bool = False
) -> tuple[Rows, pl.Series]:
    """How often each owner's texts use each word, and those words."""
    categories = pl.Categories.random()
    holder = pl.Series(dtype=pl.Categorical(categories))  # codes are forgotten once no column uses them
    blocks = workers.map(lambda block: _count_pieces(texts[block], holder.dtype), _blocks(texts))
    pieces = categories.to_series()
    found = split_words(pieces, reviews=reviews)
    words = found["word"].unique().sort()
    columns = found["word"].cast(pl.Enum(words)).to_physical().to_numpy()
    piece_words = ones_at(found["row"].to_numpy(), columns, (len(pieces), len(words)))
    for block in blocks:
        block.resize(block.shape[0], piece_words.shape[0])
    text_words = sparse.vstack(workers.map(lambda block: block @ piece_words, blocks), format="csr")
    counts = ones_at(owners, np.arange(len(texts)), (height, len(texts))) @ text_words
    return Rows.from_scipy(counts), words


def listed_words(texts: pl.Series, owners: Array) -> tuple[Array, pl.Series]:
    """The same for a few short texts, uncounted: an owner and a word, each time that one is used."""
    pieces = [(text or "").split(" ") for text in texts]
    found = split_words(pl.Series(list(chain.from_iterable(pieces)), dtype=pl.String))
    return owners.repeat(list(map(len, pieces)))[found["row"].to_numpy()], found["word"]


@lru_cache(maxsize=1024)
def words_of(query: str) -> tuple[str, ...]:
    """The words of a query, with and without the hyphens that the items' texts may have between them."""
    text = query.encode(errors="replace").decode()
    words = split_words(pl.Series([text, text.replace("-", " ")]))["word"].to_list()
    typed = re.findall(r"\w+", text.lower())
    return tuple(
        dict.fromkeys([*words, *("-".join(run) for run in [*pairwise(typed), typed] if len(run) > 1)])
    )


def ones_at(rows: Array, columns: Array, shape: tuple[int, int]) -> Any:
    """A sparse matrix that counts the given places."""
    places = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), np.float32), places), shape=shape)


def _blocks(texts: pl.Series) -> list[slice]:
    """Runs of texts small enough that their pieces need little memory."""
    ends = texts.str.len_bytes().fill_null(0).to_numpy().cumsum(dtype=np.int64)
    cuts = [0, *(np.flatnonzero(np.diff(ends // _BLOCK_BYTES)) + 1).tolist(), len(texts)]
    return list(map(slice, cuts, cuts[1:]))


def _count_pieces(texts: pl.Series, coded: pl.DataType) -> Any:
    lists = texts.fill_null("").str.split(" ")
    codes = lists.explode(empty_as_null=False).cast(coded).to_physical().to_numpy()
    starts = np.append(0, lists.list.len().to_numpy().cumsum()).astype(np.int32)
    shape = len(texts), int(codes.max(initial=0)) + 1
    return sparse.csr_array((np.ones(len(codes), np.float32), codes.view(np.int32), starts), shape=shape)


_CLEAN = pl.first().str.normalize("NFKC").str.replace_all(f"{NOT_WORDS}|{_MARKUP}", " ")
_RUNS = pl.first().str.to_lowercase().str.replace_all("’", "'", literal=True).str.extract_all(_WORD)
_PLAIN = pl.col("word").str.strip_suffix("'s")
_TELLING = ~_PLAIN.is_in(FILLER) & (_PLAIN.str.len_chars() <= _LONGEST)
# In a title, "12" and "C" tell products apart; in a review they are chatter, or someone's id.
_TELLING_IN_REVIEWS = _TELLING & ~_PLAIN.is_in(CHATTER) & ~_PLAIN.str.contains(rf"[0-9]|^[a-z]$|{ADVERB}")


def split_words(texts: pl.Series, *, reviews: bool = False) -> pl.DataFrame:
    """Columns `row` and `word`: each text's words, in lower case."""
    clean = _without_ids(texts.to_frame().select(_CLEAN).to_series())
    found = clean.to_frame().select(word=_RUNS).with_row_index("row").explode("word", keep_nulls=False)
    return _in_pairs(found).filter(_TELLING_IN_REVIEWS if reviews else _TELLING).with_columns(_PLAIN)


def _without_ids(texts: pl.Series) -> pl.Series:
    """Take out long runs in which capitals, small letters and digits keep changing places."""
    suspects = texts.str.contains(_LONG_RUN)
    if not suspects.any():
        return texts
    piece = pl.element()
    kept = piece.filter(~(piece.str.contains(_LONG_RUN) & piece.str.contains(_SCRAMBLED)))
    pieces = texts.filter(suspects).str.extract_all(r"[a-zA-Z0-9_-]{16,}|[^a-zA-Z0-9_-]+|[a-zA-Z0-9_-]+")
    return texts.clone().scatter(suspects.arg_true(), pieces.list.eval(kept).list.join(""))


def _in_pairs(found: pl.DataFrame) -> pl.DataFrame:
    unspaced = found["word"].str.contains(f"^{UNSPACED}")
    if not unspaced.any():
        return found
    word, letter = pl.col("word"), r"\P{M}\p{M}*"
    pairs = pl.concat_list(
        word.str.extract_all(letter * 2),
        word.str.replace(letter, "").str.extract_all(letter * 2),
        word.str.extract_all(r"^\p{Han}$"),  # a word alone, where a lone kana is a particle
    )
    paired = found.filter(unspaced).with_columns(word=pairs).explode("word", keep_nulls=False)
    return pl.concat([found.filter(~unspaced), paired])
