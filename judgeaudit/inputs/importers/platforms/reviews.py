"""Adds people's labels from a platform to an export.

A platform's pages show the judge's score, and it does not record why a trace was opened. So its labels count as neither
blind nor random until the user says that they are, and a correction never does.
"""

from collections import Counter
from dataclasses import replace

from judgeaudit.advice import Option
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.rubric import name_key
from judgeaudit.errors import InputError
from judgeaudit.inputs.importers.export import Export
from judgeaudit.inputs.importers.platforms.directions import as_verdicts
from judgeaudit.inputs.importers.platforms.log import LoggedScore, comparable_value
from judgeaudit.inputs.ratings import BLIND_COLUMN, NOTE_COLUMN
from judgeaudit.inputs.rows import Row
from judgeaudit.inputs.table import UnrecordedDraw

_EVERY_RATER, _ONE_RATER = "raters", "rater:"
_UNNAMED = "human"
_RANDOM_DRAW = {"draw": "random"}


def add_labels(export: Export, labels: list[LoggedScore], judged: list[LoggedScore], half_corrections: int) -> None:
    claims = {word.casefold(): str(claim).casefold() for word, claim in export.origin.options.labels.items()}
    blind_keys = {word for word, claim in claims.items() if claim == "blind"}
    named = {word.removeprefix(_ONE_RATER) for word in blind_keys if word.startswith(_ONE_RATER)}
    declared_blind = bool(named) or _EVERY_RATER in blind_keys
    if named and labels:
        labels, half_corrections = _of_raters(named, labels, judged, half_corrections, export)
    labels = _one_for_each_rater(_without_superseded(labels, judged, export) if declared_blind else labels, export)
    corrections = half_corrections + sum(each.corrects for each in labels)
    if corrections and labels:
        export.note(
            f"it holds {count(corrections, 'correction')} of the judge. People correct where they disagree, so the "
            "labels count as hand-picked, with the corrections or without."
        )
        export.draw = UnrecordedDraw(_advice_after_corrections(labels, bool(named)), "handpicked")
    else:
        export.draw = UnrecordedDraw(
            _advice_without_corrections(declared_blind), "random" if claims.get("draw") == "random" else "unknown"
        )
    labels = _beside_a_score(labels, judged, export) if export.origin.role == "scores" else as_verdicts(labels, export)
    labels = _with_unnamed_raters_numbered(labels, export)
    export.labels = [_row(each, blind=declared_blind and not each.corrects) for each in labels]


def _rater(label: LoggedScore) -> str:
    return label.name or _UNNAMED


def _of_raters(
    named: set[str], labels: list[LoggedScore], judged: list[LoggedScore], half_corrections: int, export: Export
) -> tuple[list[LoggedScore], int]:
    """Keep the named raters' labels, and return them with the number of half corrections that still count.

    Other people's corrections are set aside, unless the named raters are just the agreeing half of the same review.
    """
    raters = sorted(set(map(_rater, labels)))
    if absent := sorted(named - {rater.casefold() for rater in raters}):
        raise InputError(
            f'{export.origin.name}: {Option("labels")} names the rater "{absent[0]}", '
            f"but its raters are {quoted(raters, 12)}."
        )
    theirs = [each for each in labels if _rater(each).casefold() in named]
    others = [each for each in labels if _rater(each).casefold() not in named]
    corrections = [each for each in others if each.corrects]
    if (corrections or half_corrections) and not _ever_disagree(theirs, judged, export):
        export.note("the raters named as blind never differ from the judge, though others corrected it.")
        return theirs + corrections, half_corrections
    if others:
        export.note(f"left out {count(len(others), 'label')} by raters who were not named as blind.")
    return theirs, 0


def _ever_disagree(labels: list[LoggedScore], judged: list[LoggedScore], export: Export) -> bool:
    options, by_answer = export.origin.options, {each.answer: each for each in judged if not each.failed}
    pairs = ((label, by_answer[label.answer]) for label in labels if label.answer in by_answer)
    return any(comparable_value(label, options) != comparable_value(score, options) for label, score in pairs)


def _without_superseded(labels: list[LoggedScore], judged: list[LoggedScore], export: Export) -> list[LoggedScore]:
    """Drop each correction whose answer has a blind label too, unless the blind labels only ever agree."""
    blind = [each for each in labels if not each.corrects]
    labelled_blind = {each.answer for each in blind} if _ever_disagree(blind, judged, export) else set()
    return [each for each in labels if not (each.corrects and each.answer in labelled_blind)]


def _one_for_each_rater(labels: list[LoggedScore], export: Export) -> list[LoggedScore]:
    """Keep one label for each named rater and answer: a correction if there is one, and otherwise the latest."""
    in_order = enumerate(sorted(labels, key=lambda each: (each.corrects, each.order)))
    kept = list({(each.answer, each.name.casefold() or number): each for number, each in in_order}.values())
    if earlier := len(labels) - len(kept):
        export.note(f"left out {count(earlier, 'label')} that a rater of the same name replaced with another.")
    return kept


def _with_unnamed_raters_numbered(labels: list[LoggedScore], export: Export) -> list[LoggedScore]:
    """Take unnamed labels on one answer for different raters', since nothing shows that one replaces another."""
    seen, numbered = Counter(each.answer for each in labels if each.name.casefold() == _UNNAMED), []
    for label in labels:
        seen[label.answer] += not label.name
        is_another = not label.name and seen[label.answer] > 1
        numbered.append(replace(label, name=f"{_UNNAMED} {seen[label.answer]}") if is_another else label)
    if several := sum(number > 1 for number in seen.values()):
        export.note(
            f"on {count(several, 'answer')}, several labels name no rater. Each counts as another rater's. "
            "If one replaces another, remove the earlier one from the file."
        )
    return numbered


def _advice_without_corrections(declared_blind: bool) -> str:
    # The advice uses `labels` because every command takes it, and only some take `label_design`.
    if declared_blind:
        return f"If these answers were drawn at random, add {Option('labels', _RANDOM_DRAW)}"
    both = Option("labels", {_EVERY_RATER: "blind"} | _RANDOM_DRAW)
    return f"If these answers were drawn at random, and no rater saw the scores, add {both}"


def _advice_after_corrections(labels: list[LoggedScore], raters_were_named: bool) -> str:
    correctors = {_rater(each) for each in labels if each.corrects}
    others = sorted(set(map(_rater, labels)) - correctors)
    if raters_were_named or not others:
        return f"If a random sample was labelled blind, give those labels alone as a table, with {Option('human')}."
    return (
        f"If any of the raters who corrected nothing ({quoted(others, 8)}) labelled a random sample without seeing "
        f'the scores, add {Option("labels", _RANDOM_DRAW)} and name each ({Option("labels")} takes "{_ONE_RATER}" '
        'followed by the name, and "blind", as a key=value pair).'
    )


def _beside_a_score(labels: list[LoggedScore], judged: list[LoggedScore], export: Export) -> list[LoggedScore]:
    scored, criteria = {each.answer for each in judged}, {name_key(each.criterion) for each in judged}
    if unjudged := sorted({each.criterion for each in labels if name_key(each.criterion) not in criteria}):
        export.note(
            f"no judge scored {quoted(unjudged, 8)}, which people labelled. If that is a judge's criterion by another "
            f'name, say so ({Option("columns")} takes "human." followed by the judge\'s name for it, and their name '
            "for it, as a key=value pair)."
        )
    if alone := sum(each.answer not in scored for each in labels if name_key(each.criterion) in criteria):
        export.note(f"left out {count(alone, 'label')} with no judge's score on the same trace or span.")
    return [each for each in labels if each.answer in scored]


def _row(label: LoggedScore, blind: bool) -> Row:
    cells = {"id": label.target, "criterion": label.criterion, "score": label.value, "rater": _rater(label)}
    return label.record, cells | {NOTE_COLUMN: label.comment, BLIND_COLUMN: "yes" if blind else "no"}
