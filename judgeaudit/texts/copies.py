"""Finds copies of a set of texts in a stream of other texts.

Each text is indexed by its rarest pairs of words. One sparse product picks the candidates in a batch of the stream,
and only those are aligned word by word.
"""

import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

# Thai, Lao, Burmese, Khmer, kana and Han put no spaces between words, so each character counts as one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[^\\W{_UNSPACED}]+|[{_UNSPACED}+*/=<>^]")
_KEYS = 24
_TEMPLATE_TEXTS, _TEMPLATE_SHARE = 4, 0.005
_LEAST_WORDS, _LEAST_OWN_WORDS = 6, 5
_LONG_TEXT = 1000
_BATCH_CELLS, _BATCH_WORDS = 2_000_000, 200_000


class Passage(NamedTuple):
    place: int
    raw: str
    plain: str
    """Without case or spacing."""
    words: list[str]

    @classmethod
    def of(cls, place: int, raw: str) -> "Passage":
        folded = unicodedata.normalize("NFKC", raw).casefold()
        return cls(place, raw, "".join(folded.split()), _WORD.findall(folded))


class Copy(NamedTuple):
    source: Passage
    exact: bool
    similarity: float
    start: int
    """The word of the source at which the copy begins."""


@dataclass(frozen=True)
class _Entry:
    words: list[str]
    own: list[bool]
    """For each word: it is no part of a template."""

    @property
    def whole_only(self) -> bool:
        """With so few words of its own, one changed word makes it another question."""
        return sum(self.own) < _LEAST_OWN_WORDS

    def pairs(self) -> set[tuple[str, str]]:
        if len(self.words) < _LEAST_WORDS:
            return set()
        pairs = list(zip(pairwise(self.words), pairwise(self.own), strict=True))
        if self.whole_only:
            return {pair for pair, _ in pairs}
        return {pair for pair, own in pairs if all(own)} or {pair for pair, own in pairs if any(own)}

    def find_in(self, other: list[str]) -> tuple[float, int]:
        """The share of its own words that stand in order in one stretch of the other text, and where."""
        if self.whole_only:
            before, found, _ = f" {' '.join(other)} ".partition(f" {' '.join(self.words)} ")
            return float(bool(found)), before.count(" ")
        size = len(self.words)
        places = {pair: at for at, pair in enumerate(pairwise(self.words)) if self.own[at] or self.own[at + 1]}
        shifts = Counter(at - places[pair] for at, pair in enumerate(pairwise(other)) if pair in places)
        shift, slack = shifts.most_common(1)[0][0], 2 + size // 4
        start = max(0, shift - slack)
        aligned = SequenceMatcher(None, self.words, other[start : shift + size + slack], autojunk=size > _LONG_TEXT)
        blocks = aligned.get_matching_blocks()
        found_words = sum(sum(self.own[block.a : block.a + block.size]) for block in blocks)
        runs = [block.b - block.a for block in blocks if block.size > 1] or [0]
        added_words = max(0, runs[-1] - runs[0])
        return found_words / (sum(self.own) + added_words), max(0, shift)


def _entries(texts: Sequence[Passage]) -> Iterator[_Entry]:
    def triples(words: list[str]) -> Iterator[tuple[str, str, str]]:
        return zip(["", *words], words, [*words[1:], ""], strict=False)

    holders = Counter(triple for text in texts for triple in set(triples(text.words)))
    many = max(_TEMPLATE_TEXTS, _TEMPLATE_SHARE * len(texts))
    for text in texts:
        shared = [False, *(holders[triple] >= many for triple in triples(text.words)), False]
        yield _Entry(text.words, [not any(shared[at : at + 3]) for at in range(len(text.words))])


class CopyFinder:
    """The texts are distinct, and each one's `place` is its position among them."""

    def __init__(self, texts: Sequence[Passage], threshold: float) -> None:
        self._threshold = threshold
        self._exact = {text.plain: text.place for text in texts}
        self._entries = list(_entries(texts))
        holders = Counter(pair for entry in self._entries for pair in entry.pairs())
        self._keys: dict[tuple[str, str], int] = {}
        rows, needed = [], []
        for entry in self._entries:
            # The checksum spreads equally rare pairs over the whole text.
            rarest = sorted(entry.pairs(), key=lambda pair: (holders[pair], zlib.crc32(" ".join(pair).encode()), pair))
            rows.append([self._keys.setdefault(pair, len(self._keys)) for pair in rarest[:_KEYS]])
            # A changed word breaks two pairs, and these are only a sample of the pairs.
            share = 1 if entry.whole_only else 0.6 * (2 * threshold - 1)
            needed.append(max(1, share * len(rows[-1])))
        self._index, self._needed = self._matrix(rows).T.tocsr(), np.array(needed)

    def closest(self, stream: Iterable[Passage], itself: bool = False) -> dict[int, Copy]:
        """The closest copy of each text that has one. With `itself`, the stream is the indexed texts."""
        best: dict[int, Copy] = {}
        for batch in self._batches(stream):
            for text in () if itself else batch:
                if (own := self._exact.get(text.plain)) is not None and not (own in best and best[own].exact):
                    best[own] = Copy(text, True, 1.0, 0)
            for text, own in self._candidates(batch):
                so_far = best[own].similarity if own in best else 0
                if so_far < 1 and not (itself and own == text.place):
                    similarity, start = self._entries[own].find_in(text.words)
                    if similarity >= self._threshold and similarity > so_far:
                        best[own] = Copy(text, False, similarity, start)
        return best

    def _batches(self, stream: Iterable[Passage]) -> Iterator[list[Passage]]:
        batch, words = [], 0
        for text in stream:
            batch.append(text)
            words += len(text.words)
            if words > _BATCH_WORDS or len(batch) * max(100, len(self._entries)) > _BATCH_CELLS:
                yield batch
                batch, words = [], 0
        if batch:
            yield batch

    def _candidates(self, batch: list[Passage]) -> Iterator[tuple[Passage, int]]:
        keys = self._keys
        shared = self._matrix([[keys[pair] for pair in keys.keys() & pairwise(text.words)] for text in batch])
        counts = (shared @ self._index).tocoo()
        enough = counts.data >= self._needed[counts.col]
        return ((batch[row], int(own)) for row, own in zip(counts.row[enough], counts.col[enough], strict=True))

    def _matrix(self, rows: list[list[int]]) -> sparse.csr_array:
        columns = np.array([key for row in rows for key in row], dtype=int)
        starts = np.cumsum([0, *map(len, rows)])
        return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(rows), len(self._keys) + 1))


def excerpt(copy: Copy, length: int) -> str:
    """The source from where the copy begins; folded, if that is far into it."""
    if len(copy.source.raw) <= length or not copy.start:
        return copy.source.raw[:length]
    return f"...{' '.join(copy.source.words[copy.start : copy.start + length])}"[:length]
