"""Copies of test items: among themselves, and in files that a model may have seen."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from judgeaudit.core.item import Item
from judgeaudit.core.result import Section
from judgeaudit.errors import InputError
from judgeaudit.texts.copies import CopyFinder, Passage, excerpt

_EXCERPT = 200

CAVEAT = (
    "Finding no copy proves nothing about a corpus that was not searched, such as a model's training data. "
    "Paraphrases and translations are not found."
)


class Duplicate(Section):
    ids: list[str]
    kind: Literal["exact", "near"]
    similarity: float
    text: str
    other_text: str | None


class Match(Section):
    id: str
    row: int
    """Of the closest copy in the file."""
    kind: Literal["exact", "near"]
    similarity: float
    text: str
    other_text: str


class Searched(Section):
    file: str
    rows: int
    without_text: int
    matches: list[Match]


class LeakageResult(Section):
    schema_version: Literal[1] = 1
    field: str
    threshold: float
    items: int
    without_text: int
    duplicated: int
    """Items with a copy in the set."""
    leaked: int
    """Items with a copy in another file."""
    duplicates: list[Duplicate]
    against: list[Searched]
    caveat: str = CAVEAT


Corpus = Iterable[tuple[int, Sequence[str]]]
"""Each row's number and its texts."""


def search(items: Sequence[Item], field: str, corpora: Mapping[str, Corpus], threshold: float) -> LeakageResult:
    if not 0.5 <= threshold <= 1:
        raise InputError(f"--threshold {threshold} is not between 0.5 and 1. For 75% of the words, give 0.75.")
    texts: list[Passage] = []
    by_text: dict[str, list[Item]] = {}
    for item in sorted(items, key=lambda item: item.id):
        text = Passage.of(len(texts), text_of(item, field))
        if text.plain:
            if text.plain not in by_text:
                texts.append(text)
            by_text.setdefault(text.plain, []).append(item)
    holders, finder = list(by_text.values()), CopyFinder(texts, threshold)
    duplicates = _within(finder, texts, holders)
    against = [_against(finder, texts, holders, name, corpus) for name, corpus in corpora.items()]
    return LeakageResult(
        field=field,
        threshold=threshold,
        items=len(items),
        without_text=len(items) - sum(map(len, holders)),
        duplicated=len({each for duplicate in duplicates for each in duplicate.ids}),
        leaked=len({match.id for searched in against for match in searched.matches}),
        duplicates=duplicates,
        against=against,
    )


def text_of(item: Item, field: str) -> str:
    if field == "input" and isinstance(item.input, tuple):
        return "\n".join(message.content for message in item.input if message.role != "system")
    return item.field(field) or ""


def _within(finder: CopyFinder, texts: list[Passage], holders: list[list[Item]]) -> list[Duplicate]:
    found: dict[frozenset[int], tuple[float, int, int]] = {
        frozenset([own]): (1.0, own, own) for own in range(len(texts))
    }
    for own, copy in sorted(finder.closest(texts, itself=True).items(), key=lambda each: (each[1].similarity, each[0])):
        found[frozenset([own, copy.source.place])] = (copy.similarity, own, copy.source.place)
    duplicates = []
    for places, (similarity, own, other) in found.items():
        alike = [item for place in places for item in holders[place]]
        # Several answers to one question are meant to share it, and intervals already allow for that.
        if len({item.group or item.case or (item.id,) for item in alike}) > 1:
            duplicates.append(
                Duplicate(
                    ids=sorted(item.id for item in alike),
                    kind="exact" if own == other else "near",
                    similarity=round(similarity, 4),
                    text=texts[own].raw[:_EXCERPT],
                    other_text=None if own == other else texts[other].raw[:_EXCERPT],
                )
            )
    return sorted(duplicates, key=lambda each: (-each.similarity, each.kind, each.ids))


def _against(
    finder: CopyFinder, texts: list[Passage], holders: list[list[Item]], name: str, corpus: Corpus
) -> Searched:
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
            text=texts[own].raw[:_EXCERPT],
            other_text=excerpt(copy, _EXCERPT),
        )
        for own, copy in finder.closest(stream()).items()
        for item in holders[own]
    ]
    matches.sort(key=lambda match: (-match.similarity, match.kind, match.id))
    return Searched(file=name, rows=rows, without_text=without_text, matches=matches)
