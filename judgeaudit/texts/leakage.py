"""Looks for copies of test items, among themselves and in files that a model may have seen."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from judgeaudit.core.item import Item
from judgeaudit.core.result import Section
from judgeaudit.texts.copies import CopyFinder, Passage, start_of_copy

_EXCERPT = 200

_CAVEAT = (
    "Finding no copy proves nothing about a corpus that was not searched, such as a model's training data. "
    "Paraphrases and translations are not found."
)

Corpus = Iterable[tuple[int, Sequence[str]]]
"""A file to search, as each row's number and its texts."""


class Duplicate(Section):
    """Items of the test set whose texts are the same, or nearly so."""

    ids: list[str]
    kind: Literal["exact", "near"]
    similarity: float
    text: str
    other_text: str | None


class Match(Section):
    """A test item of which a searched file holds a copy."""

    id: str
    row: int
    """The row of the closest copy in the file."""
    kind: Literal["exact", "near"]
    similarity: float
    text: str
    other_text: str


class Searched(Section):
    """One file that was searched, and the copies found in it."""

    file: str
    rows: int
    without_text: int
    matches: list[Match]


class LeakageResult(Section):
    """The copies found within a test set and in other files."""

    schema_version: Literal[1] = 1
    field: str
    threshold: float
    items: int
    without_text: int
    duplicated: int
    """The number of items with a copy in the test set itself."""
    leaked: int
    """The number of items with a copy in another file."""
    duplicates: list[Duplicate]
    against: list[Searched]
    caveat: str = _CAVEAT


def search(items: Sequence[Item], field: str, corpora: Mapping[str, Corpus], threshold: float) -> LeakageResult:
    """Look for each item's `field` among the other items, and in each corpus, which is read once."""
    test_set = _distinct_texts(items, field)
    finder = CopyFinder(test_set.texts, threshold)
    duplicates = _duplicates_within(finder, test_set)
    against = [_search_corpus(finder, test_set, name, corpus) for name, corpus in corpora.items()]
    return LeakageResult(
        field=field,
        threshold=threshold,
        items=len(items),
        without_text=len(items) - sum(map(len, test_set.items_with)),
        duplicated=len({each for duplicate in duplicates for each in duplicate.ids}),
        leaked=len({match.id for searched in against for match in searched.matches}),
        duplicates=duplicates,
        against=against,
    )


class _TestSet(NamedTuple):
    """The items' distinct texts. A text's `place` indexes both lists."""

    texts: list[Passage]
    items_with: list[list[Item]]


def _distinct_texts(items: Sequence[Item], field: str) -> _TestSet:
    """Collect the distinct texts in order of id, so that the result doesn't depend on the order of the rows."""
    texts: list[Passage] = []
    items_with: dict[str, list[Item]] = {}
    for item in sorted(items, key=lambda item: item.id):
        text = Passage.of(len(texts), text_of(item, field))
        if not text.plain:
            continue
        if text.plain not in items_with:
            texts.append(text)
        items_with.setdefault(text.plain, []).append(item)
    return _TestSet(texts, list(items_with.values()))


def _duplicates_within(finder: CopyFinder, test_set: _TestSet) -> list[Duplicate]:
    texts = test_set.texts
    exact = [_Pair(text.place, text.place, similarity=1.0) for text in texts]
    near = [
        _Pair(place, copy.source.place, copy.similarity) for place, copy in finder.closest(texts, itself=True).items()
    ]
    # Similarity has a direction. Of two texts that each copy the other, the higher figure comes last, and stays.
    near.sort(key=lambda pair: (pair.similarity, pair.place))
    pairs = {frozenset([pair.place, pair.other_place]): pair for pair in (*exact, *near)}

    duplicates = []
    for places, pair in pairs.items():
        alike = [item for place in places for item in test_set.items_with[place]]
        # Several answers to one question are meant to share it, and intervals already allow for that.
        questions = {item.group or item.case or (item.id,) for item in alike}
        if len(questions) > 1:
            is_exact = pair.place == pair.other_place
            duplicates.append(
                Duplicate(
                    ids=sorted(item.id for item in alike),
                    kind="exact" if is_exact else "near",
                    similarity=round(pair.similarity, 4),
                    text=texts[pair.place].raw[:_EXCERPT],
                    other_text=None if is_exact else texts[pair.other_place].raw[:_EXCERPT],
                )
            )
    return sorted(duplicates, key=lambda each: (-each.similarity, each.kind, each.ids))


class _Pair(NamedTuple):
    """Two of the test set's texts, by place. They are the same text where items share it exactly."""

    place: int
    other_place: int
    similarity: float


def _search_corpus(finder: CopyFinder, test_set: _TestSet, name: str, corpus: Corpus) -> Searched:
    rows = without_text = 0

    def stream() -> Iterator[Passage]:
        nonlocal rows, without_text
        for number, row_texts in corpus:
            rows += 1
            without_text += not row_texts
            yield from (Passage.of(number, text) for text in row_texts)

    matches = [
        Match(
            id=item.id,
            row=copy.source.place,
            kind="exact" if copy.exact else "near",
            similarity=round(copy.similarity, 4),
            text=test_set.texts[place].raw[:_EXCERPT],
            other_text=start_of_copy(copy, _EXCERPT),
        )
        for place, copy in finder.closest(stream()).items()
        for item in test_set.items_with[place]
    ]
    matches.sort(key=lambda match: (-match.similarity, match.kind, match.id))
    return Searched(file=name, rows=rows, without_text=without_text, matches=matches)


def text_of(item: Item, field: str) -> str:
    """Return the item's text in this field. A conversation goes without its system message, which many items share."""
    if field == "input" and isinstance(item.input, tuple):
        return "\n".join(message.content for message in item.input if message.role != "system")
    return item.field(field) or ""
