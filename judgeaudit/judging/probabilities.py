"""Turns the log-probabilities of a reply's tokens into the judge's probability for each level.

The same word may stand in the explanation or among the thoughts. So each occurrence is struck out in turn, and the
parser is asked again: the score's place is the one without which the reply no longer reads the same.

A server says what else the model weighed at each token that it wrote, but not how those others would have gone on.
A token therefore counts for a level only if it begins the words of no other. Where the written token begins several,
as 1 begins 1 and 10, the next token's probabilities divide it.

They may add up to less than 1: the rest went to other words, and a local server weighs tokens before the schema narrows
the choice. An export's `confidence` is the given level's share of their sum, and is empty where that sum is under a
half.
"""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from judgeaudit.core.formatting import count
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.status import NOT_APPLICABLE
from judgeaudit.inputs.table import quoted
from judgeaudit.judging.prompt import Call
from judgeaudit.store.records import LEAST_COVERED, Attempt, covered_by, probabilities_json

_KEPT_AT_EACH_END = 24


class Token(NamedTuple):
    start: int
    """Its place in the reply, in characters."""
    text: str
    options: dict[str, float]
    """The log-probability of each token that the model weighed here, this one included."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def tokens_json(tokens: Iterable[Token]) -> str:
    return json.dumps(list(tokens), separators=(",", ":"))


def tokens_from(stored: str) -> list[Token]:
    return list(map(Token._make, json.loads(stored)))


def unbroken_from(tokens: list[Token], place: int) -> list[Token]:
    """The token that holds this character of the reply, and those that follow it with no gap."""
    run: list[Token] = []
    for token in tokens:
        if token.start == run[-1].end if run else token.start <= place < token.end:
            run.append(token)
    return run


def at_the_ends(tokens: list[Token]) -> list[Token]:
    """Where a later reading is likeliest to find a score. To keep all would take a hundred times the reply's room."""
    return tokens[:_KEPT_AT_EACH_END] + tokens[_KEPT_AT_EACH_END:][-_KEPT_AT_EACH_END:]


Meaning = float | str
"""A level, or the status of a judgment that is left undecided."""

_WRAPPERS = " \t\r\n\"'`*[(:"
_SYNONYMS = ("pass", "fail", "yes", "no", "true", "false")
_DIGITS = ("0", "1")


def plain(text: str) -> str:
    """So that ` "Pass` and `pass` are one word."""
    return text.lstrip(_WRAPPERS).casefold()


class Spellings:
    def __init__(self, meanings: dict[str, Meaning]) -> None:
        self._meanings = meanings

    @classmethod
    def of(
        cls, criterion: Criterion, own_words: Iterable[str], meaning: Callable[[str], Meaning | None]
    ) -> "Spellings":
        """`own_words` are those of `score_labels`. The parser's `meaning` decides what each word stands for."""
        levels = map(criterion.scale.word, criterion.scale.values or ())
        words = (*_SYNONYMS, *_DIGITS, NOT_APPLICABLE, *levels, *own_words)
        meanings = {plain(word.strip()): meaning(word) for word in words}
        return cls({word: meant for word, meant in meanings.items() if word and meant is not None})

    def words_for(self, level: float) -> list[str]:
        return [word for word, meant in self._meanings.items() if meant == level]

    def like(self, written: str) -> "Spellings":
        """Where a judge writes "pass", a 1 that it weighed may be the bottom of some other scale, and is no pass."""
        if written in _DIGITS or "pass" not in self._meanings:
            return self
        return Spellings({word: meant for word, meant in self._meanings.items() if word not in _DIGITS})

    def meanings_of(self, text: str, whole_tokens: Collection[str] = ()) -> set[Meaning]:
        """All that a reply which starts so may go on to say. `whole_tokens` are the others weighed in its place."""
        begun = [word for word in self._meanings if word.startswith(text)]
        if text in begun:
            # A model that has a token for 10 does not spell it as 1 and 0.
            begun = [word for word in begun if word == text or word not in whole_tokens]
        ended = [word for word in self._meanings if _ends_within(word, text)]
        longest_ended = [max(ended, key=len)] if ended else []
        return {self._meanings[word] for word in begun + longest_ended}


def _ends_within(word: str, text: str) -> bool:
    """As "pass" does in `pass"}`, and does not in `passage`."""
    following = text[len(word) : len(word) + 1]
    return text.startswith(word) and following not in ("", "_") and not following.isalnum()


_STRUCK_OUT = "\u00a4"
_TRIED_AT_EACH_END = 20
_SWAPS_TRIED = 3


class Span(NamedTuple):
    start: int
    end: int

    def replaced(self, text: str, word: str) -> str:
        return text[: self.start] + word + text[self.end :]


def place_of_score(
    reply: str, score: float, levels: tuple[float, ...], spellings: Spellings, read: Callable[[str], float | None]
) -> Span | None:
    """None if no single place decides it, as when the score is stated twice."""

    def can_change_the_score(span: Span) -> bool:
        others = [(level, word) for level in levels if level != score for word in spellings.words_for(level)]
        return any(read(span.replaced(reply, word)) == level for level, word in others[:_SWAPS_TRIED])

    occurrences = _occurrences(reply, spellings.words_for(score))
    needed = [span for span in occurrences if read(span.replaced(reply, _STRUCK_OUT)) != score]
    if len(needed) > 1:  # in "5/5", a pattern needs both, and only one is the score
        needed = list(filter(can_change_the_score, needed))
    return needed[0] if len(needed) == 1 else None


def _occurrences(reply: str, words: list[str]) -> list[Span]:
    if not words:
        return []
    any_word = "|".join(map(re.escape, sorted(words, key=len, reverse=True)))
    # Only ASCII bounds a word: in Korean or Chinese, a score runs straight into the next one.
    found = re.finditer(rf"(?<![a-z0-9])(?<![0-9]\.)(?:{any_word})(?![a-z0-9])", reply, re.I)
    spans = [Span(*match.span()) for match in found]
    return spans[:_TRIED_AT_EACH_END] + spans[_TRIED_AT_EACH_END:][-_TRIED_AT_EACH_END:]


_MOST_UNDIVIDED = 0.02
"""Of the levels' probability. With more on tokens that begin several levels, the rest would mislead."""
_ALL_BUT_CERTAIN = 0.99
_END_OF_REPLY = "\n"


def shares_at(tokens: list[Token], lead: str, score: float, spellings: Spellings) -> dict[Meaning, float] | None:
    """`tokens` run on from the score's place, and `lead` is what they hold before it. None if they can't tell."""
    shares: defaultdict[Meaning, float] = defaultdict(float)
    written, reached, undivided = "", 1.0, 0.0
    for token in tokens:
        if len(token.options) == 1 and math.exp(token.options[token.text]) < _ALL_BUT_CERTAIN:
            return None  # the server does not say where the rest went
        texts = {option: plain((written + (option or _END_OF_REPLY)).removeprefix(lead)) for option in token.options}
        whole_tokens = set(texts.values())
        for option, text in texts.items():
            if option == token.text or not text:
                continue
            meanings, share = spellings.meanings_of(text, whole_tokens), reached * math.exp(token.options[option])
            if len(meanings) == 1:
                shares[meanings.pop()] += share
            elif meanings:
                undivided += share
        written += token.text
        reached *= math.exp(token.options[token.text])
        still_open = spellings.meanings_of(texts[token.text], whole_tokens)
        if score not in still_open:
            return None
        if still_open == {score}:
            shares[score] += reached
            return shares if undivided < _MOST_UNDIVIDED * sum(shares.values()) else None
    return None


def with_probabilities(
    attempt: Attempt, call: Call, score: float | None, spellings: Spellings, read: Callable[[str], float | None]
) -> Attempt:
    """Of its `logprobs`, only those that another reading may need are kept.

    `score` is as the judge gave it, whatever the order of a pair, and `read` gives the same of any other reply.
    """
    scale, reply = call.question.criterion.scale, attempt.reply or ""
    tokens, levels = tokens_from(attempt.logprobs or "[]"), scale.values or ()
    place = None if score is None else place_of_score(reply, score, levels, spellings, read)
    if score is None or place is None:
        return attempt._replace(logprobs=tokens_json(at_the_ends(tokens)))
    deciding = _deciding(tokens, place, may_be_negative=scale.bounds[0] < 0)
    # A user's own pattern may be changed, to read a score from another place.
    spare = [token for token in at_the_ends(tokens) if token not in deciding] if call.question.reading else []
    attempt = attempt._replace(
        logprobs=tokens_json(sorted(deciding + spare, key=lambda token: (token.start, token.end)))
    )
    lead = deciding[0].text[: place.start - deciding[0].start] if deciding else ""
    shares = shares_at(deciding, lead, score, spellings.like(reply[place.start : place.end]))
    if shares is None:
        return attempt
    by_level = {level: shares.get(1 - level if call.order == "BA" else level, 0.0) for level in levels}
    return attempt._replace(probabilities=probabilities_json(by_level, scale))


def _deciding(tokens: list[Token], place: Span, may_be_negative: bool) -> list[Token]:
    """The score's tokens and the next, which shows that a 1 did not go on to be 10."""
    run = unbroken_from(tokens, place.start)
    if may_be_negative and run and run[0].start == place.start and run[0].text[0] != "-":
        # A minus sign goes with the space before it, so it was weighed a token earlier.
        run = unbroken_from(tokens, place.start - 1) or run
    return [token for token in run if token.start <= place.end]


def notes_on_scales(rubric: Rubric) -> list[str]:
    continuous = [criterion.name for criterion in rubric.criteria if not criterion.scale.values]
    if not continuous:
        return []
    return [f"No probabilities are recorded on {quoted(continuous)}: a continuous scale has no levels."]


class Shortfalls:
    """Counts the scores for which probabilities were asked."""

    def __init__(self) -> None:
        self._scores = self._not_sent = 0
        self._not_found: Counter[str] = Counter()
        self._thin: Counter[str] = Counter()

    def add(self, criterion: str, has_logprobs: bool, probabilities: str | None) -> None:
        self._scores += 1
        if not has_logprobs:
            self._not_sent += 1
        elif probabilities is None:
            self._not_found[criterion] += 1
        elif covered_by(probabilities) < LEAST_COVERED:
            self._thin[criterion] += 1

    def notes(self, refusal: str = "") -> list[str]:
        """`refusal` is what the server said, if it turned the request for them away."""
        notes = []
        if self._not_sent:
            cause = f"the server refuses to give them. {refusal}" if refusal else "the server sent none."
            notes.append(
                f"No probabilities are recorded for {self._of_all(self._not_sent)}: {cause} The scores stand. "
                "Keep --probabilities when you resume, or they are asked for again."
            )
        if self._not_found:
            notes.append(
                f"No probabilities are recorded for {self._of_all(self._not_found.total())}, on "
                f"{quoted(sorted(self._not_found))}: the tokens that the server sent don't tell them. That happens "
                "when a reply states its score twice, or when levels start alike, as 1 and 10 do."
            )
        if self._thin:
            notes.append(
                f"The levels cover under {LEAST_COVERED:.0%} of the probability in {self._of_all(self._thin.total())}, "
                f"on {quoted(sorted(self._thin))}: the judge would rather have written something else. Those have "
                "probabilities, but no confidence."
            )
        return notes

    def _of_all(self, number: int) -> str:
        return f"{number:,} of {count(self._scores, 'score')}"
