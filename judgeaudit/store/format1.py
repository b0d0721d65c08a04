"""Says in today's terms what the rows mean that the first release wrote, in run files of format 1.

`schema` upgrades such a file's tables. Rows are never rewritten, so these stay in a file of any later format, and the
store's readers apply this module to them. Nothing else may import it. The first release differed in these ways:

- It showed a judge a trace or passages as raw JSON. Those judgments still count.
- It dropped an input's tool calls, and pasted images in as text. Those judgments are outdated.
- It did not record whether a command scored or probed, and let a probe store its own texts over the scored ones.
- It stored some errors that may pass as a final `too_long`.
- It did not record the version of its parser.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from judgeaudit.advice import Command, Option
from judgeaudit.core.answer_record import have_same_columns
from judgeaudit.core.content import ASSISTANT, TOOL_ROLES, has_image_in_json, is_json_text
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.item import SHOWN_COLUMNS, Item
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.store.records import (
    ATTEMPT_COLUMNS,
    KIND_KEY,
    Attempt,
    PlannedJudgment,
    Reopened,
    RunCommand,
    Setup,
    Slot,
    StoredRun,
    TextMatch,
    TextMatcher,
    edited_items,
    judgment_and_attempt,
    text_hash,
    wording_hash,
    wordings_of,
)
from judgeaudit.store.schema import JOIN_OUTCOME

PARSER = 1
"""The version of the parser behind a run that records none."""
WHY_INCOMPLETE = "made without sight of a tool call or an image"
"""This completes "judgments ...", for those whose text was "incomplete"."""

_ASK_AGAIN = Option("ask_again", "raw_json")
_shown_columns = attrgetter(*SHOWN_COLUMNS)

# These patterns sort a closed set of stored errors, so they do not follow the backends' own.
_TOO_LONG = re.compile(r"The prompt does not fit the model's context\. The server answered (\d{3}): (.*)", re.S)
_RATE_LIMIT = re.compile(r"tokens per min|\bTPM\b|rate.limit", re.I)
_FULL_CACHE = re.compile(r"context size has been exceeded|KV.cache", re.I)
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context (length|limit)|maximum (model|prompt) length"
    r"|(prompt|input) is too long|exceeds the maximum number of tokens|reduce the length of the messages"
    r"|\b(request|prompt|inputs?|messages?)\b[^\"]{0,80}(exceeds?|longer than|greater than)[^\"]{0,40}"
    r"(context[ _](length|size|window|limit)|configured limit|max_model_len)"
    r"|max_(completion_)?tokens\W* must be at least 1, got (-\d|0\b)"
    r"|`inputs` (tokens \+ `max_new_tokens` must be|must have less than)"
    r"|string too long[^\"]*\"[^}]*\"messages|messages[^\"]{0,40}string too long",
    re.I,
)


def with_probes_recognised(db: sqlite3.Connection, runs: list[StoredRun]) -> list[StoredRun]:
    """Give the kind "probe" to the runs that record no kind, and that probed.

    A run was a probe if it made a probe's call, or if no score was ever asked for with its setup and rubric.
    """
    unmarked = _runs_without_a_kind(db)
    if not (unmarked and db.execute("SELECT 1 FROM variants").fetchone()):
        return runs
    probe_keys = "SELECT key FROM judgments WHERE variant > ''"
    probing = {run_id for (run_id,) in db.execute(f"SELECT DISTINCT run FROM attempts WHERE key IN ({probe_keys})")}
    scored = set(db.execute("SELECT DISTINCT judge, setup_hash, wording_hash FROM judgments WHERE variant = ''"))

    def was_probe(run: StoredRun) -> bool:
        asked = {(run.judge, run.setup_hash, wording_hash(run.rubric, each)) for each in run.rubric.criteria}
        return run.id in probing or not asked <= scored

    return [run._replace(kind="probe") if run.id in unmarked and was_probe(run) else run for run in runs]


def _runs_without_a_kind(db: sqlite3.Connection) -> set[int]:
    rows = db.execute(f"SELECT id FROM runs WHERE json_extract(setup, '$.{KIND_KEY}') IS NULL")
    return {run_id for (run_id,) in rows}


def items_displaced_by_probes(db: sqlite3.Connection, scoring_runs: Sequence[StoredRun]) -> list[Item]:
    """Return the scored versions of the items over which a probe stored texts of its own.

    A version does not say which run stored it. Where such a probe came after all scoring, it is taken to have stored
    the edits that nobody asked to score, and that follow the last edit that somebody did.
    """
    last_scoring = scoring_runs[-1].id if scoring_runs else 0
    if max(_runs_without_a_kind(db), default=0) <= last_scoring or not (edited := edited_items(db)):
        return []
    asked = set(db.execute("SELECT DISTINCT item, text_hash FROM judgments WHERE variant = ''"))
    setups = {run.setup_hash: run.setup for run in scoring_runs}.values()

    displaced, last_scored_edit = [], 0
    for item_id, versions in edited.items():
        texts = [{(item_id, text_hash(version.item, setup)) for setup in setups} for version in versions]
        scored = [position for position, hashes in enumerate(texts) if hashes & asked]
        if not scored:
            continue
        if texts[scored[-1]] != texts[0]:
            last_scored_edit = max(last_scored_edit, versions[scored[-1]].number)
        if scored[-1] < len(versions) - 1:
            displaced.append((versions[scored[-1]].item, versions[-1].number))
    return [item for item, edit in displaced if edit > last_scored_edit]


def was_wrongly_final(outcome: Attempt) -> bool:
    """Tell whether a final `too_long` was really an error that may pass, so that its call is to be made again.

    Today's `too_long` is worded differently, so such a call is asked again only until it is settled.
    """
    error = _TOO_LONG.fullmatch(outcome.explanation) if outcome.status == "too_long" else None
    if error is None:
        return False
    status, detail = int(error[1]), error[2]
    if status == 413:
        return bool(_RATE_LIMIT.search(detail))
    return bool(status >= 500 or _FULL_CACHE.search(detail)) and not _OVERFLOW.search(detail)


def text_matcher(items: Mapping[str, Item], setup: Setup, rubric: Rubric) -> TextMatcher:
    """Return a matcher that also knows the form in which the first release showed each of these items."""

    def outdated_form(item: Item) -> TextMatch | None:
        if item.contents:
            return "incomplete" if _has_more_than_its_columns(item, setup.reads_whole_item) else "other_layout"
        return "incomplete" if _was_stored_incomplete(item, setup.reads_whole_item) else None

    return TextMatcher(items, setup, rubric, outdated_form)


def _has_more_than_its_columns(item: Item, reads_json: bool = False) -> bool:
    """Tell whether the item has a tool call or an image that its columns' own values do not show.

    `reads_json` is for a judge that is a function, which could take an image out of a column's JSON itself.
    """
    return any(
        content.beyond_column and not (reads_json and is_json_text(getattr(item, column)))
        for column, content in item.contents.items()
    )


def _was_stored_incomplete(item: Item, reads_json: bool) -> bool:
    """Tell whether an item that was stored with no contents shows by itself that its judge missed something."""
    if not reads_json and any(map(has_image_in_json, filter(None, _shown_columns(item)))):
        return True
    turns = item.input if isinstance(item.input, tuple) else ()
    return any(
        one.role == ASSISTANT and not one.content.strip() and two.role in TOOL_ROLES for one, two in pairwise(turns)
    )


def comparable_with(stored: Item, given: Item) -> Item:
    """Return the given item without its contents where scores made on the stored item's raw JSON count for it."""
    return given if stored.contents or _has_more_than_its_columns(given) else given.model_copy(update={"contents": {}})


def note_on_other_layout(judgments: int, judge: str) -> str:
    return (
        f'{count(judgments, "judgment")} by "{judge}" saw a trace or passages as raw JSON, and still count. To have '
        f"them made on the text that people are now shown, score with {_ASK_AGAIN}."
    )


def without_incomplete(run: Scores, given: Mapping[str, Item], name: str) -> Scores:
    """Leave out the judgments of items that were stored without their tool calls, which only `given` can show."""
    functions = all(judge.provenance and judge.provenance.provider == "python" for judge in run.judges.values())
    incomplete = sorted(
        item_id
        for item_id, stored in run.items.items()
        if item_id in given and item_id in run.ids and not stored.contents
        if have_same_columns(stored, given[item_id]) and _has_more_than_its_columns(given[item_id], functions)
    )
    if incomplete:
        note = (
            f"Left out the judgments of {count(len(incomplete), 'answer')} ({quoted(incomplete)}), {WHY_INCOMPLETE}; "
            f"{Command('score')} asks for them again."
        )
        if not (kept := run.ids.difference(incomplete)):
            raise InputError(f"{name}: this run file holds no current judgments. {note}")
        run = replace(run.where("id", kept), notes=(*run.notes, note))
    return _with_note_on_unchecked(run, given)


def _with_note_on_unchecked(run: Scores, given: Mapping[str, Item]) -> Scores:
    ids = sorted(
        each for each, item in run.items.items() if _may_be_incomplete(item) and each not in given and each in run.ids
    )
    if not ids:
        return run
    note = (
        f"{count(len(ids), 'conversation')} ({quoted(ids)}) were stored with a tool's result and no call, so the judge "
        f"may not have seen the calls. Give {Option('items')}, and any such judgments are left out."
    )
    return replace(run, notes=(*run.notes, note))


def _may_be_incomplete(item: Item) -> bool:
    """Tell whether a stored conversation has a tool's result, whose call may have been dropped."""
    return not item.contents and isinstance(item.input, tuple) and any(turn.role in TOOL_ROLES for turn in item.input)


class Carryover(NamedTuple):
    """What becomes of the stored judgments that saw a command's items in an outdated form."""

    kept: Mapping[Slot, PlannedJudgment] = {}
    """These stored judgments still count, and take the place of the planned ones."""
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    """These say which calls are paid for again, and are to be shown before any call is made."""


def has_outdated_forms(command: RunCommand) -> bool:
    """Tell, without opening the run file, whether the first release showed any of these items differently."""
    return any(item.contents for item in command.items.values())


def carryover(
    db: sqlite3.Connection, command: RunCommand, plan: Iterable[PlannedJudgment], reopened: Reopened, renew: bool
) -> Carryover:
    """Decide which scores made on raw JSON a plan keeps. With `renew` it keeps none."""
    on_raw_json, incomplete, asked_since = {}, set(), set()
    for judgment, outcome, match in _stored_judgments(db, command):
        if judgment.variant:
            continue
        if match == "same":
            asked_since.add(Slot.of(judgment))
        elif match == "incomplete":
            incomplete.add(Slot.of(judgment))
        elif match == "other_layout" and not (outcome.retryable or reopened(outcome) or was_wrongly_final(outcome)):
            on_raw_json[Slot.of(judgment)] = judgment
    if (on_raw_json.keys() | incomplete) <= asked_since:
        return Carryover()
    keys = {slot: each.key for each in plan if (slot := Slot.of(each)) not in asked_since}
    kept = {slot: each for slot, each in on_raw_json.items() if keys.get(slot, each.key) != each.key}
    notes, warnings = [], []
    if kept and renew:
        warnings.append(f"Asking again for {count(len(kept), 'stored judgment')} made on raw JSON.")
    elif kept:
        notes.append(
            f"{count(len(kept), 'stored judgment')} saw a trace or passages as raw JSON. Those still count, and are "
            f"not asked for again unless you give {_ASK_AGAIN}."
        )
    if again := len(incomplete & keys.keys()):
        warnings.append(f"Set aside {count(again, 'stored judgment')} {WHY_INCOMPLETE}, and asking again.")
    return Carryover({} if renew else kept, notes, warnings)


def probe_warnings(db: sqlite3.Connection, command: RunCommand, ids: Set[str]) -> list[str]:
    """Warn of those of these items that only the first release has probed, since its calls are not reused."""
    probed: defaultdict[TextMatch, set[str]] = defaultdict(set)
    for judgment, _, match in _stored_judgments(db, command):
        if judgment.variant and judgment.item in ids:
            probed[match].add(judgment.item)
    if not (again := (probed["other_layout"] | probed["incomplete"]) - probed["same"]):
        return []
    return [
        f"The stored probes of {count(len(again), 'answer')} saw a trace or passages as raw JSON, or only in part. "
        "These calls are new, and are paid for again."
    ]


def _stored_judgments(
    db: sqlite3.Connection, command: RunCommand
) -> Iterator[tuple[PlannedJudgment, Attempt, TextMatch]]:
    """Yield the judgments made with the command's setup and wording, of its items that are more than plain text."""
    structured = {item_id: item for item_id, item in command.items.items() if item.contents}
    texts, wordings = text_matcher(structured, command.setup, command.rubric), wordings_of(command.rubric)
    rows = db.execute(
        f"SELECT asked.{', asked.'.join(PlannedJudgment._fields)}, {ATTEMPT_COLUMNS} "
        f"FROM judgments AS asked {JOIN_OUTCOME} WHERE setup_hash = ? AND status IS NOT NULL",
        (command.setup.hash(),),
    )
    for judgment, outcome in map(judgment_and_attempt, rows):
        if judgment.item in structured and judgment.wording_hash == wordings.get(judgment.criterion):
            yield judgment, outcome, texts.match(judgment.criterion, judgment.item, judgment.text_hash)
