"""What a run file stores, and the hashes that say whether a judgment is still current."""

import hashlib
import json
import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from judgeaudit.core.checklist import CHECKLIST_COLUMN, Check, checklist_of
from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.scale import Scale

READING = "."
"""This mark ends the hash of what was sent. A key may go on to say how the reply is read, and which part of it."""

KIND_KEY, ITEM_FIRST_KEY = "command", "item_first"
PARSER_KEY, PARSER = "parser", 3
"""Raise this when a reply may read differently than before: those that are stored are then read again."""
NOT_YET_READ = "The reply is stored but not read, since score_pattern is slow."
"""This explanation is stored with a reply until a slow pattern has read it. Never reword it."""
_SAMPLING_SETTINGS = ("temperature", "max_tokens")
_MEANING_KEYS = ("higher_is_better", "allow_not_applicable")
WHOLE_REPLY = ("ok", "unparsed", "off_scale", "abstained", "not_applicable")
"""A reply with one of these statuses came whole, and can be read again."""
WHOLE_REPLY_STATUSES = str(WHOLE_REPLY)
"""These are the same statuses, as an SQL list."""
IS_REQUEST = "output_mode NOT IN ('reread', 'part')"
"""An attempt that meets this SQL condition is a request. Any other only records a reading of a reply."""

LEAST_COVERED = 0.5
"""If the levels together have less probability than this, the score's share of it is no measure of confidence."""
_DIGITS = 9

_encode = json.JSONEncoder(sort_keys=True).encode


class Setup(BaseModel):
    """Everything about a judge that can change its replies. It holds no credential."""

    model_config = ConfigDict(frozen=True)

    provider: str
    model: str = ""
    address: str = ""
    settings: dict[str, Any] = {}
    params: dict[str, Any] = {}
    """The request fields that the user added."""
    prompt_version: int
    fields_read: tuple[str, ...] = ()
    """The item's other columns that the judge sees, beyond its texts."""
    reads_whole_item: bool = False
    source_hash: str = ""
    """The hash of the source code, if the judge is a Python function."""
    probabilities: bool = False
    """Whether log-probabilities are asked for, on the criteria that have levels."""

    def columns_read(self, item: Item) -> list[Any]:
        """Return what the judge sees of an item besides its texts. It is given its checks apart from the columns."""
        if self.reads_whole_item:
            return [without_checklist(item).model_dump(mode="json", exclude={"contents"}, exclude_defaults=True)]
        return [item.field(name) for name in self.fields_read]

    def without_sampling(self) -> "Setup":
        """Return a copy that is equal for setups that differ only in temperature, token limit or probabilities."""
        settings = {name: value for name, value in self.settings.items() if name not in _SAMPLING_SETTINGS}
        return self.without_probabilities().model_copy(update={"settings": settings})

    def without_probabilities(self) -> "Setup":
        return self.model_copy(update={"probabilities": False})

    def asks_probabilities(self, criterion: Criterion) -> bool:
        return self.probabilities and criterion.scale.values is not None

    def hash(self) -> str:
        # Defaults are left out so that a field added later keeps old judgments current.
        return digest(self.model_dump(exclude_defaults=True))


def without_checklist(item: Item) -> Item:
    if not checklist_of(item):
        return item
    fields = {name: value for name, value in item.fields.items() if name != CHECKLIST_COLUMN}
    return item.model_copy(update={"fields": fields})


CommandKind = Literal["score", "probe", "tune"]


class RunCommand(NamedTuple):
    """The judge, rubric and items that one command brings to a run file. Writing a batch counts as scoring."""

    kind: CommandKind
    judge: str
    setup: Setup
    rubric: Rubric
    items: Mapping[str, Item]
    item_first: frozenset[str] = frozenset()
    """The criteria whose prompts put a long item first."""

    def setup_json(self) -> str:
        """Return the setup as it is stored, with the command's kind, parser and layout, which are not hashed."""
        unhashed = {KIND_KEY: self.kind, PARSER_KEY: PARSER, ITEM_FIRST_KEY: sorted(self.item_first)}
        return json.dumps(self.setup.model_dump(mode="json") | unhashed, separators=(",", ":"))


class StoredRun(NamedTuple):
    """A row of `runs`: one command, with the judge and rubric that it used."""

    id: int
    judge: str
    setup_hash: str
    setup: Setup
    rubric: Rubric
    kind: CommandKind
    item_first: frozenset[str]


class ItemVersion(NamedTuple):
    number: int
    item: Item


def edited_items(db: sqlite3.Connection) -> dict[str, list[ItemVersion]]:
    """Return the stored versions of each id that has more than one, the earliest first."""
    versions = defaultdict(list)
    for item_id, number, item_json in db.execute(
        "SELECT id, version, item FROM items WHERE id IN (SELECT id FROM items GROUP BY id HAVING count(*) > 1) "
        "ORDER BY version"
    ):
        versions[item_id].append(ItemVersion(number, Item.model_validate_json(item_json)))
    return versions


class PlannedJudgment(NamedTuple):
    """One score that was asked for. Judgments with the same key share a reply, and what is read from it."""

    criterion: str
    wording_hash: str
    item: str
    text_hash: str
    repeat: int
    shown_order: str
    variant: str
    key: str
    check_id: str = ""
    part: int = 0
    """Its place among the judgments of a joint call. The one at 0 stands for the call."""


class Slot(NamedTuple):
    """One question to a judge, whatever the wording and text that it was asked with."""

    criterion: str
    item: str
    repeat: int
    shown_order: str
    variant: str
    check_id: str = ""

    @classmethod
    def of(cls, judgment: PlannedJudgment) -> "Slot":
        return cls(
            judgment.criterion,
            judgment.item,
            judgment.repeat,
            judgment.shown_order,
            judgment.variant,
            judgment.check_id,
        )


class VariantRecord(NamedTuple):
    """One item under one dose of a probe."""

    item: str
    probe: str
    dose: str
    expect: str
    original: str
    changed: str
    """The `variant` of the changed answer's judgments, which are compared with those of `original`."""
    texts: dict[str, str]
    """The changed answer, by the item's column."""


class Attempt(NamedTuple):
    """What one request brought back."""

    status: str
    explanation: str = ""
    """The judge's reason or, for a failure, its cause."""
    score: str | None = None
    """The score, as a label of its scale. A pairwise one names the answer as it is in the item, not as shown."""
    retryable: bool = False
    reply: str | None = None
    finish_reason: str | None = None
    served_model: str | None = None
    output_mode: str = "json_schema"
    input_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    """These tokens are counted in `input_tokens` too, as `cached_tokens` are."""
    output_tokens: int | None = None
    latency: float | None = None
    cost: float | None = None
    logprobs: str | None = None
    """The reply's tokens as JSON, with the alternatives to each. It is None if the server sent none."""
    probabilities: str | None = None
    """The probability of each label, as JSON. Only an attempt with a score has them."""
    cut_short: bool = False
    """A joint reply was truncated, though the parts that came whole before the cut have their scores."""


ATTEMPT_COLUMNS = ", ".join(Attempt._fields)


Reopened = Callable[[Attempt], bool]
"""A test of whether a final failure is to be asked again."""


def judgment_and_attempt(row: tuple[Any, ...]) -> tuple[PlannedJudgment, Attempt]:
    """Split a row that has a judgment's columns and then an attempt's."""
    size = len(PlannedJudgment._fields)
    return PlannedJudgment._make(row[:size]), Attempt._make(row[size:])


def as_rereading(attempt: Attempt) -> Attempt:
    """Return the row that records a new reading of a stored reply. The earlier row keeps the text and the cost."""
    row = Attempt(attempt.status, attempt.explanation, attempt.score, output_mode="reread", cost=0.0)
    return (
        row if attempt.score is None else row._replace(logprobs=attempt.logprobs, probabilities=attempt.probabilities)
    )


def key_of_part(key: str, part: int) -> str:
    """Return the key of one of a call's judgments. The first has the call's own."""
    return f"{key}{READING}{part}" if part else key


def rows_of_call(key: str, readings: Sequence[Attempt]) -> list[tuple[str, Attempt]]:
    """Return the rows that record one request, given its reading for each part. Only the first keeps the usage."""
    if len(readings) == 1:
        return [(key, readings[0])]
    # The request keeps the tokens of every part's score, so that reading it again loses no probabilities.
    tokens = {token[0]: token for each in readings for token in json.loads(each.logprobs or "[]")}
    logprobs = json.dumps([tokens[place] for place in sorted(tokens)]) if tokens else readings[0].logprobs
    rows = [(key, readings[0]._replace(logprobs=logprobs))]
    for part, reading in enumerate(readings[1:], 1):
        rows.append(
            (key_of_part(key, part), as_rereading(reading)._replace(output_mode="part", retryable=reading.retryable))
        )
    return rows


def sent_part(key: str) -> str:
    """Return the part of a key that hashes what was sent."""
    return key.partition(READING)[0]


def digest(*parts: object) -> str:
    return hashlib.sha256(_encode(parts).encode()).hexdigest()[:32]


def meaning_of(criterion: Criterion) -> list[dict[str, bool]]:
    """Return the settings that say what a score means, for a hash. Defaults add nothing, so stored hashes stand."""
    meaning = criterion.model_dump(include=set(_MEANING_KEYS), exclude_defaults=True)
    return [meaning] if meaning else []


def asked_as(rubric: Rubric, *, together: bool) -> Rubric:
    """Return the rubric with its criteria asked in one call, or in a call each."""
    return rubric if rubric.together == together else rubric.model_copy(update={"together": together})


def wording_hash(rubric: Rubric, criterion: Criterion) -> str:
    """Hash what a judge reads of the rubric when asked about a criterion. In a joint call, it reads the others too."""
    own = own_wording_hash(rubric, criterion)
    return digest(own, [own_wording_hash(rubric, each) for each in rubric.criteria]) if rubric.together else own


def own_wording_hash(rubric: Rubric, criterion: Criterion) -> str:
    """Hash one criterion's wording, however it is asked. Gates, `pass_at` and the claim are no part of it."""
    scale = criterion.scale.model_dump()
    own = rubric.prompt_for(criterion).model_dump(exclude_none=True)
    examples = [example.model_dump(exclude={"id"}, exclude_none=True) for example in criterion.examples]
    # Left out when unset, so that rubrics without them keep their hash.
    optional = filter(None, (own, examples, *meaning_of(criterion), criterion.shows, criterion.guidance))
    return digest(rubric.instructions, criterion.name, criterion.question, scale, criterion.levels, *optional)


def wordings_of(rubric: Rubric) -> dict[str, str]:
    """Return each criterion's `wording_hash`, by its name."""
    return {criterion.name: wording_hash(rubric, criterion) for criterion in rubric.criteria}


def own_wordings_of(rubric: Rubric) -> dict[str, str]:
    """Return each criterion's `own_wording_hash`, by its name."""
    return wordings_of(asked_as(rubric, together=False))


def text_hash(item: Item, setup: Setup, own_columns: Iterable[str] = ()) -> str:
    """Hash what this judge reads of the item, on a criterion that shows `own_columns`."""
    beyond = {column: content.outline for column, content in item.contents.items()}
    beside = {name: item.field(name) for name in own_columns}
    of_columns = columns_hash(item, setup)
    return digest(of_columns, beyond, beside) if beyond or beside else of_columns


def texts_judged(item: Item, setup: Setup, rubric: Rubric) -> dict[str, dict[str, Check | None]]:
    """Return for each criterion the `text_hash` of each of the item's judgments, with the check that it is about.

    The hash of a check that is asked alone leaves out its id and the rest of the list, as its prompt does.
    """
    checks = checklist_of(item).values() if rubric.has_checklist else ()
    if rubric.together:
        whole = digest(text_hash(item, setup, rubric.columns_shown), [(each.id, each.text) for each in checks])
        of_item = dict.fromkeys((each.shows for each in rubric.criteria), whole)
        known_by: list[object] = [each.id for each in checks]
    else:
        of_item = {shows: text_hash(item, setup, shows) for shows in {each.shows for each in rubric.criteria}}
        known_by = list(numbered_texts(checks))
    return {
        each.name: {digest(of_item[each.shows], own): check for own, check in zip(known_by, checks, strict=True)}
        if each.scale.per_check
        else {of_item[each.shows]: None}
        for each in rubric.criteria
    }


def numbered_texts(checks: Iterable[Check]) -> dict[tuple[str | None, int], Check]:
    """Return the checks by their text and, since a list may have one text twice, its count so far."""
    seen: Counter[str | None] = Counter()
    numbered = {}
    for check in checks:
        seen[check.text] += 1
        numbered[check.text, seen[check.text]] = check
    return numbered


def columns_hash(item: Item, setup: Setup) -> str:
    """Hash the plain values of the item's columns. For an item of plain texts, this is its `text_hash`."""
    asked = [(turn.role, turn.content) for turn in item.input] if isinstance(item.input, tuple) else item.input
    fields = setup.columns_read(item)
    return digest(asked, item.context, item.reference, item.output, item.output_a, item.output_b, fields)


TextMatch = Literal["same", "other_layout", "incomplete", "different"]
"""How the text that a judge saw compares with the item as it is shown today.

A judgment counts if it saw the "same" text, or all of it in an "other_layout". It is outdated if the text was
"incomplete" or "different".
"""


class TextMatcher:
    """Compares the text behind a stored judgment with today's items, as one judge reads them.

    `outdated_form` says how the plain values of an item's columns, which a judge was once shown, compare with the item.
    It gives None if they are all there is.
    """

    def __init__(
        self, items: Mapping[str, Item], setup: Setup, rubric: Rubric, outdated_form: Callable[[Item], TextMatch | None]
    ) -> None:
        self._today: dict[str, dict[str, str]] = {criterion.name: {} for criterion in rubric.criteria}
        self._check_ids: dict[tuple[str, str, str], str] = {}
        self._outdated: dict[tuple[str, str], TextMatch] = {}
        for item_id, item in items.items():
            if form := outdated_form(item):
                self._outdated[item_id, columns_hash(item, setup)] = form
            for criterion, texts in texts_judged(item, setup, rubric).items():
                for hashed, check in texts.items():
                    if check is None:
                        self._today[criterion][item_id] = hashed
                    else:
                        self._check_ids[criterion, item_id, hashed] = check.id
        self._items = items
        self.has_outdated_forms = bool(self._outdated)

    def match(self, criterion: str, item_id: str, hashed: str) -> TextMatch:
        if self._outdated and (match := self._outdated.get((item_id, hashed))):
            return match
        if hashed == self._today[criterion].get(item_id) or (criterion, item_id, hashed) in self._check_ids:
            return "same"
        if item_id not in self._items:
            raise KeyError(item_id)  # only a damaged file has a judgment without its item
        return "different"

    def check_id(self, criterion: str, item_id: str, hashed: str, stored: str) -> str:
        """Return the id that a judgment's check has today, or the `stored` one if it is not on the list."""
        return self._check_ids.get((criterion, item_id, hashed), stored)


def probabilities_json(by_level: Mapping[float, float], scale: Scale) -> str:
    """Return the levels' probabilities as they are stored. Rounding never takes their sum past 1."""
    total = max(1.0, sum(by_level.values()))
    shares = {scale.label(level): round(share / total, _DIGITS) for level, share in by_level.items()}
    largest = max(shares, key=shares.__getitem__)
    while sum(shares.values()) > 1:
        shares[largest] = round(shares[largest] - 10**-_DIGITS, _DIGITS)
    return json.dumps(shares, separators=(",", ":"))


def covered_by(stored: str) -> float:
    """Return the total probability of all levels in a stored `probabilities` value."""
    return float(sum(json.loads(stored).values()))


def confidence_and_probabilities(stored: str, score: float, scale: Scale) -> tuple[float, tuple[float, ...]]:
    """Return the score's share of the levels' probability (NaN if they cover too little), and each level's own."""
    by_label = json.loads(stored)
    probabilities = tuple(float(by_label[scale.label(level)]) for level in scale.values or ())
    covered = sum(probabilities)
    return by_label[scale.label(score)] / covered if covered >= LEAST_COVERED else math.nan, probabilities
