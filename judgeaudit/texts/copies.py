"""Finds copies of a set of texts in a stream of other texts.

Similarity is containment (Broder, 1997): the share of a text that another holds, so a copy inside a long document
counts in full. Broder counts shared shingles. Here the words are aligned in order, as by Ratcliff and Metzener (1988),
the words of a template that many texts share are left out, and inserted words count against a copy.

Aligning is slow, so each text is indexed by its rarest bigrams. One sparse product picks the candidates in a batch of
the stream, and only those are aligned. That filter is a heuristic, and can miss a copy that is near the threshold.
"""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

# Thai, Lao, Burmese, Khmer, kana and Han put no spaces between words, so each character counts as one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[^\\W{_UNSPACED}]+|[{_UNSPACED}+*/=<>^]")
_INDEXED_BIGRAMS = 24  # for each text
# A trigram is part of a template if this many texts, and this share of them, have it.
_TEMPLATE_TEXTS, _TEMPLATE_SHARE = 4, 0.005
_LEAST_WORDS = 6  # a shorter text has only exact copies
_LEAST_OWN_WORDS = 5
_LONG_TEXT = 1000  # in words; past it, alignment skips the commonest words for speed
_BATCH_CELLS, _BATCH_WORDS = 2_000_000, 200_000  # these bound the memory that a batch takes

_Bigram = tuple[str, str]


class Passage(NamedTuple):
    """A text, with the normalised forms in which it is compared."""

    place: int
    """The text's position among the indexed texts, or its row in a file."""
    raw: str
    plain: str
    """The text with its case folded and its spacing removed."""
    words: list[str]

    @classmethod
    def of(cls, place: int, raw: str) -> Self:
        folded = unicodedata.normalize("NFKC", raw).casefold()
        return cls(place, raw, plain="".join(folded.split()), words=_WORD.findall(folded))


class Copy(NamedTuple):
    """A passage that holds a copy of an indexed text."""

    source: Passage
    exact: bool
    similarity: float
    start: int
    """The word of the source at which the copy begins."""


class CopyFinder:
    """An index that finds copies of its texts. They must be distinct, and each one's `place` is its position."""

    def __init__(self, texts: Sequence[Passage], threshold: float) -> None:
        self._threshold = threshold
        self._place_of = {text.plain: text.place for text in texts}
        self._texts = list(_with_templates_marked(texts))
        texts_with = Counter(bigram for text in self._texts for bigram in text.bigrams())

        def rarest_first(bigram: _Bigram) -> tuple[int, int, _Bigram]:
            # The checksum spreads equally rare bigrams over the whole text.
            return texts_with[bigram], zlib.crc32(" ".join(bigram).encode()), bigram

        # A changed word breaks two bigrams, so a copy keeps 2 * threshold - 1 of them. Less is asked of a candidate,
        # since the indexed ones are only a sample.
        share_needed = 0.6 * (2 * threshold - 1)
        self._column_of: dict[_Bigram, int] = {}
        rows, needed = [], []
        for text in self._texts:
            indexed = sorted(text.bigrams(), key=rarest_first)[:_INDEXED_BIGRAMS]
            rows.append([self._column_of.setdefault(bigram, len(self._column_of)) for bigram in indexed])
            needed.append(max(1, (1 if text.whole_only else share_needed) * len(indexed)))
        self._bigrams_by_texts = self._matrix(rows).T.tocsr()
        self._bigrams_needed = np.array(needed)

    def closest(self, stream: Iterable[Passage], itself: bool = False) -> dict[int, Copy]:
        """Return each text's closest copy, if it has one, by place. With `itself`, it searches the indexed texts."""
        best: dict[int, Copy] = {}
        for batch in self._batches(stream):
            if not itself:
                self._note_exact_copies(batch, best)
            for source, place in self._candidates(batch):
                so_far = best[place].similarity if place in best else 0
                if so_far >= 1 or (itself and place == source.place):
                    continue
                overlap = self._texts[place].find_in(source.words)
                if overlap.similarity >= self._threshold and overlap.similarity > so_far:
                    best[place] = Copy(source, exact=False, similarity=overlap.similarity, start=overlap.start)
        return best

    def _note_exact_copies(self, batch: list[Passage], best: dict[int, Copy]) -> None:
        """Record the batch's exact copies in `best`. The first exact copy beats any near one."""
        for source in batch:
            place = self._place_of.get(source.plain)
            if place is not None and not (place in best and best[place].exact):
                best[place] = Copy(source, exact=True, similarity=1.0, start=0)

    def _batches(self, stream: Iterable[Passage]) -> Iterator[list[Passage]]:
        batch, words = [], 0
        for text in stream:
            batch.append(text)
            words += len(text.words)
            if words > _BATCH_WORDS or len(batch) * max(100, len(self._texts)) > _BATCH_CELLS:
                yield batch
                batch, words = [], 0
        if batch:
            yield batch

    def _candidates(self, batch: list[Passage]) -> Iterator[tuple[Passage, int]]:
        """Yield each passage of the batch with the place of each text whose indexed bigrams it has enough of."""
        column_of = self._column_of
        rows = [[column_of[bigram] for bigram in column_of.keys() & pairwise(source.words)] for source in batch]
        shared = (self._matrix(rows) @ self._bigrams_by_texts).tocoo()  # passages x texts
        enough = shared.data >= self._bigrams_needed[shared.col]
        for row, place in zip(shared.row[enough], shared.col[enough], strict=True):
            yield batch[row], int(place)

    def _matrix(self, rows: list[list[int]]) -> sparse.csr_array:
        """Build a matrix with a 1 in each column that a row lists. A spare column keeps an empty index valid."""
        columns = np.array([column for row in rows for column in row], dtype=int)
        starts = np.cumsum([0, *map(len, rows)])
        return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(rows), len(self._column_of) + 1))


class _Overlap(NamedTuple):
    similarity: float
    start: int


@dataclass(frozen=True)
class _IndexedText:
    words: list[str]
    is_own: list[bool]
    """Whether each word is the text's own, and no part of a template that many texts share."""

    @property
    def whole_only(self) -> bool:
        """Whether only a whole copy counts: with so few words of its own, one changed word makes another question."""
        return sum(self.is_own) < _LEAST_OWN_WORDS

    def bigrams(self) -> set[_Bigram]:
        """Return the bigrams that may index the text: those of two own words if it has any, and else of one."""
        if len(self.words) < _LEAST_WORDS:
            return set()
        if self.whole_only:
            return set(pairwise(self.words))
        marked = list(zip(pairwise(self.words), pairwise(self.is_own), strict=True))
        return {bigram for bigram, own in marked if all(own)} or {bigram for bigram, own in marked if any(own)}

    def find_in(self, other: list[str]) -> _Overlap:
        """Return the share of this text's own words that stand in order in one stretch of the other, and where."""
        if self.whole_only:
            before, found, _ = f" {' '.join(other)} ".partition(f" {' '.join(self.words)} ")
            return _Overlap(similarity=float(bool(found)), start=before.count(" "))

        size, offset = len(self.words), self._likeliest_offset(other)
        slack = 2 + size // 4
        stretch = other[max(0, offset - slack) : offset + size + slack]
        blocks = SequenceMatcher(None, self.words, stretch, autojunk=size > _LONG_TEXT).get_matching_blocks()
        own_words_found = sum(sum(self.is_own[here : here + length]) for here, _, length in blocks)
        # Each inserted word moves the later blocks on by one. A lone word may match by chance, so it is not used.
        shifts = [there - here for here, there, length in blocks if length > 1]
        words_inserted = max(0, shifts[-1] - shifts[0]) if shifts else 0
        return _Overlap(similarity=own_words_found / (sum(self.is_own) + words_inserted), start=max(0, offset))

    def _likeliest_offset(self, other: list[str]) -> int:
        """Return the word of the other text at which this one would start. Each bigram that they share has a vote."""
        positions = {
            bigram: at for at, bigram in enumerate(pairwise(self.words)) if self.is_own[at] or self.is_own[at + 1]
        }
        votes = Counter(at - positions[bigram] for at, bigram in enumerate(pairwise(other)) if bigram in positions)
        return max(votes, key=votes.__getitem__)


def _with_templates_marked(texts: Sequence[Passage]) -> Iterator[_IndexedText]:
    texts_with = Counter(trigram for text in texts for trigram in set(_trigrams(text.words)))
    many = max(_TEMPLATE_TEXTS, _TEMPLATE_SHARE * len(texts))
    for text in texts:
        # A word stands in three trigrams: its own and its neighbours'. The ends have one neighbour, so are padded.
        is_template = [False, *(texts_with[trigram] >= many for trigram in _trigrams(text.words)), False]
        yield _IndexedText(text.words, is_own=[not any(is_template[at : at + 3]) for at in range(len(text.words))])


def _trigrams(words: list[str]) -> Iterator[tuple[str, str, str]]:
    """Return each word between its two neighbours."""
    return zip(["", *words], words, [*words[1:], ""], strict=False)


def start_of_copy(copy: Copy, length: int) -> str:
    """Return an excerpt of the source. In a long source, it is the normalised words from where the copy starts."""
    if len(copy.source.raw) <= length or not copy.start:
        return copy.source.raw[:length]
    return f"...{' '.join(copy.source.words[copy.start : copy.start + length])}"[:length]
