"""Turns a platform's log into an export: its items, its judges' scores and its people's labels."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from judgeaudit.core.item import as_text
from judgeaudit.core.rubric import name_key
from judgeaudit.errors import InputError
from judgeaudit.inputs.content.item_texts import note_on_model_names
from judgeaudit.inputs.content.logged import texts_of
from judgeaudit.inputs.importers.export import ZERO_TO_ONE, Declared, Export, Origin, ToolScore, by_criterion, item_row
from judgeaudit.inputs.importers.export_file import ExportFile
from judgeaudit.inputs.importers.platforms.directions import add_directions, with_configured_directions
from judgeaudit.inputs.importers.platforms.log import LoggedScore, LoggedSpan, PlatformLog, with_one_value
from judgeaudit.inputs.importers.platforms.reviews import add_labels
from judgeaudit.inputs.importers.platforms.sources import (
    question_about_sources,
    with_judges_named,
    with_raters_named,
    with_source_kinds,
)


def export_of(log: PlatformLog, file: ExportFile) -> Export:
    origin = file.origin
    log = _with_own_ids(log, origin)
    logged = with_configured_directions(_each_once(log.scores), log)
    logged = [replace(each, criterion=unicodedata.normalize("NFC", each.criterion)) for each in logged]
    scores = list(with_source_kinds(logged, origin))
    skipped_corrections = sum(each.corrects for each in logged) - sum(each.corrects for each in scores)
    scores, origin = _with_judges_names_for_criteria(scores, origin)
    export = Export(origin, log.tool, log.record, question=question_about_sources(scores, log, origin))
    if blank := next((each for each in scores if not each.criterion.strip() or not each.target.strip()), None):
        raise InputError(
            f"{origin.name}, {log.record} {blank.record}: this score has no name, or does not say what it is about. "
            "Export the file again."
        )
    for note in log.notes:
        export.note(note)
    _add_items(export, log.spans, scores)

    as_logged, scores = scores, with_one_value(scores, origin.options)
    add_directions(export, scores, as_logged)
    judged = with_judges_named([each for each in scores if each.given_by == "judge"], export)
    labels = with_raters_named([it for it in scores if it.given_by == "person" and it.has_a_value and not it.failed])
    export.judgments = _judgments(judged)
    export.scales = {
        name: Declared(ZERO_TO_ONE) for name, own in by_criterion(export.judgments).items() if _are_fractions(own)
    }
    add_labels(export, labels, judged, log.half_corrections + skipped_corrections)
    if origin.role == "scores":
        _note_missing_texts(export)
    if file.has_more_pages:
        export.note("its last page points to another, so it may not be all. Export every page to one file.")
    return export


def _with_own_ids(log: PlatformLog, origin: Origin) -> PlatformLog:
    """Give whole traces the ids from the key that the user named, if any. Steps keep the platform's ids."""
    if (key := origin.options.columns_of(origin.role).get("id")) is None:
        return log
    wholes = {span.id: span.fields for span in log.spans if not span.parent}
    if not wholes:
        raise InputError(f'{origin.name}: it holds no traces to take "{key}" from. Export them too, to the same file.')
    ids = dict(zip(wholes, origin.own_ids(list(wholes.values()), "trace") or wholes, strict=True))
    ((commonest, uses),) = Counter(ids.values()).most_common(1)
    if uses > 1:
        raise InputError(f'{origin.name}: {uses} traces have "{commonest[:60]}" as "{key}". Name a key that differs.')
    spans = [
        replace(each, id=ids.get(each.id, each.id), parent=ids.get(each.parent, each.parent)) for each in log.spans
    ]
    scores = [replace(each, target=ids.get(each.target, each.target)) for each in log.scores]
    return replace(log, spans=spans, scores=scores)


def _each_once(scores: list[LoggedScore]) -> list[LoggedScore]:
    return list({score.key or number: score for number, score in enumerate(scores)}.values())


def _with_judges_names_for_criteria(scores: list[LoggedScore], origin: Origin) -> tuple[list[LoggedScore], Origin]:
    """Rename the criteria that people label under another name, as the user has mapped them.

    The origin is returned without those mappings.
    """
    options, labelled = origin.options, {name_key(each.criterion) for each in scores if each.given_by == "person"}
    ours = {theirs: name for name, theirs in options.columns_of("human").items() if theirs in labelled}
    renamed = [
        replace(each, criterion=ours.get(name_key(each.criterion), each.criterion))
        if each.given_by == "person"
        else each
        for each in scores
    ]
    columns = {name: theirs for name, theirs in options.columns.items() if not _names_one_of(name, ours)}
    return renamed, replace(origin, options=replace(options, columns=columns))


def _names_one_of(mapping: str, ours: dict[str, str]) -> bool:
    return name_key(mapping.partition(".")[2]) in ours.values()


def _add_items(export: Export, spans: list[LoggedSpan], scores: list[LoggedScore]) -> None:
    by_id = {span.id: span for span in spans}
    first_scores = {each.target: each for each in sorted(scores, key=lambda each: each.order, reverse=True)}
    for target, score in reversed(first_scores.items()):
        by_id.setdefault(target, LoggedSpan(record=score.record, id=target, trace=score.trace, session=score.session))
    children: defaultdict[str, list[LoggedSpan]] = defaultdict(list)
    for span in by_id.values():
        children[span.parent].append(span)
    wholes = {span.trace: span for span in children[""] if span.trace}
    sessions = {span.trace: span.session for span in (*spans, *by_id.values()) if span.trace and span.session}
    answers = [span for span in by_id.values() if not span.parent or span.id in first_scores]
    answers_in_trace = Counter(span.trace for span in answers)
    plain, without_models = export.origin.options.plain_columns, set[str]()

    for span in answers:
        whole, first = wholes.get(span.trace, span), first_scores.get(span.id)
        time = whole.time or span.time or (first.time if first else None)
        # Steps of one trace are no more independent than turns of one session.
        group = span.session or sessions.get(span.trace) or (span.trace if answers_in_trace[span.trace] > 1 else "")
        texts = texts_of(span, _steps_under(span, children), plain)
        without_models |= texts.without_models
        known = {"id": span.id, "time": time.isoformat() if time else None, "group": group or None} | texts.columns
        row = _own_fields({**whole.fields, **span.fields}) | {
            key: cell for key, cell in known.items() if cell is not None
        }
        export.items.append((span.record, row))
        export.logged |= {(span.id, column): steps for column, steps in texts.logged.items()}
    export.notes_on_items = [note_on_model_names(column) for column in sorted(without_models)]
    for column in sorted(without_models):
        export.note(f"in {column}, what seems to name the model is left out, so that raters cannot tell who answered.")


def _steps_under(top: LoggedSpan, children: dict[str, list[LoggedSpan]]) -> list[LoggedSpan]:
    steps, waiting = {top.id: top}, [top]
    while waiting:
        # What an evaluator called or retrieved is no part of the answer.
        unseen = [it for it in children.get(waiting.pop().id, ()) if it.id not in steps and it.kind != "evaluator"]
        steps |= {each.id: each for each in unseen}
        waiting += unseen
    del steps[top.id]
    return sorted(steps.values(), key=lambda each: each.time.timestamp() if each.time else 0)


def _own_fields(fields: dict[str, Any]) -> dict[str, Any]:
    plain = {name: cell for name, cell in fields.items() if isinstance(cell, str | int | float)}
    return item_row({}, {"own_time" if name_key(name) == "time" else name: cell for name, cell in plain.items()})


def _judgments(judged: list[LoggedScore]) -> list[ToolScore]:
    repeats, judgments = Counter[tuple[str, str, str]](), []
    for each in judged:
        repeats[call := (each.target, name_key(each.criterion), each.name.casefold())] += 1
        blank = ToolScore(each.record, each.target, each.criterion, judge=each.name, repeat=repeats[call])
        outcome = blank._replace(status="error") if each.failed else blank._replace(score=each.value)
        judgments.append(outcome._replace(explanation=each.comment))
    return judgments


def _are_fractions(judgments: list[ToolScore]) -> bool:
    """Return whether the scores run from 0 to 1 and are not just those two, which are fail and pass."""
    scores = {as_text(each.score).replace(",", ".") for each in judgments if each.status == "ok"}
    return all(map(ZERO_TO_ONE.has, scores)) and bool(set(map(ZERO_TO_ONE.find, scores)) - {0, 1})


def _note_missing_texts(export: Export) -> None:
    scored = {each.id for each in export.judgments}
    if textless := sum(row["id"] in scored and "output" not in row for _, row in export.items):
        export.note(
            f"it has no text for {textless:,} of its {len(scored):,} scored answers. Those cannot be shown or "
            "checked for length bias, and their sessions may be unknown. Export the traces too, to the same file."
        )
