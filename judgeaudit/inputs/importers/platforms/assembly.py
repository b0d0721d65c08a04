"""Makes an export of a platform's log."""

from collections import Counter
from dataclasses import replace

from judgeaudit.core.item import as_text
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scale import parse_number
from judgeaudit.errors import InputError
from judgeaudit.inputs.importers.export import ZERO_TO_ONE, Declared, Export, Origin, ToolScore, by_criterion
from judgeaudit.inputs.importers.platforms.givers import question_about, with_givers
from judgeaudit.inputs.importers.platforms.items import add_items
from judgeaudit.inputs.importers.platforms.log import LoggedScore, PlatformLog
from judgeaudit.inputs.importers.platforms.own_ids import with_own_ids
from judgeaudit.inputs.importers.platforms.reviews import add_labels
from judgeaudit.inputs.importers.platforms.values import with_one_value


def export_of(log: PlatformLog, origin: Origin) -> Export:
    log = with_own_ids(log, origin)
    logged = _each_once(log.scores)
    scores = list(with_givers(logged, origin))
    skipped_corrections = sum(each.corrects for each in logged) - sum(each.corrects for each in scores)
    scores, origin = _with_judges_names_for_criteria(scores, origin)
    export = Export(origin, log.tool, log.record, question=question_about(scores, log, origin))
    if blank := next((each for each in scores if not each.criterion.strip() or not each.target.strip()), None):
        raise InputError(
            f"{origin.name}, {log.record} {blank.record}: this score has no name, or does not say what it is about. "
            "Export the file again."
        )
    for note in log.notes:
        export.note(note)
    add_items(export, log.spans, scores)

    scores = with_one_value(scores, origin.options)
    judged = _with_named_failures([each for each in scores if each.giver == "judge"])
    labels = [each for each in scores if each.giver == "person" and each.has_a_value and not each.failed]
    export.judgments = _judgments(judged)
    export.scales = {
        name: Declared(ZERO_TO_ONE) for name, own in by_criterion(export.judgments).items() if _are_shares(own)
    }
    add_labels(export, labels, judged, log.half_corrections + skipped_corrections)
    if origin.role == "scores":
        _note_what_is_lacking(export)
    return export


def _each_once(scores: list[LoggedScore]) -> list[LoggedScore]:
    return list({score.key or number: score for number, score in enumerate(scores)}.values())


def _with_judges_names_for_criteria(scores: list[LoggedScore], origin: Origin) -> tuple[list[LoggedScore], Origin]:
    """--column human.OURS=THEIRS, where people label under another name. The origin comes back without those."""
    options, labelled = origin.options, {name_key(each.criterion) for each in scores if each.giver == "person"}
    ours = {theirs: name for name, theirs in options.columns_of("human").items() if theirs in labelled}
    renamed = [
        replace(each, criterion=ours.get(name_key(each.criterion), each.criterion)) if each.giver == "person" else each
        for each in scores
    ]
    columns = {name: theirs for name, theirs in options.columns.items() if not _names_one_of(name, ours)}
    return renamed, replace(origin, options=replace(options, columns=columns))


def _names_one_of(mapping: str, ours: dict[str, str]) -> bool:
    return name_key(mapping.partition(".")[2]) in ours.values()


def _with_named_failures(judged: list[LoggedScore]) -> list[LoggedScore]:
    """A call that failed may not name its model. Under a name of its own it would not count against the judge."""
    in_order = sorted(judged, key=lambda each: each.order)
    in_order = [each if each.has_a_value else replace(each, failed=True) for each in in_order]
    at_work = {name_key(each.criterion): each.name for each in reversed(in_order) if not each.failed}
    named = []
    for score in in_order:
        criterion = name_key(score.criterion)
        if not score.failed:
            at_work[criterion] = score.name
        named.append(score if score.name else replace(score, name=at_work.get(criterion, "")))
    return named


def _judgments(judged: list[LoggedScore]) -> list[ToolScore]:
    repeats, judgments = Counter[tuple[str, str, str]](), []
    for each in judged:
        repeats[call := (each.target, name_key(each.criterion), each.name.casefold())] += 1
        blank = ToolScore(each.record, each.target, each.criterion, judge=each.name, repeat=repeats[call])
        outcome = blank._replace(status="error") if each.failed else blank._replace(score=each.value)
        judgments.append(outcome._replace(explanation=each.comment))
    return judgments


def _are_shares(judgments: list[ToolScore]) -> bool:
    """From 0 to 1, and not just those two, which are fail and pass."""
    numbers = {parse_number(as_text(each.score).replace(",", ".")) for each in judgments if each.status == "ok"}
    return all(each is not None and 0 <= each <= 1 for each in numbers) and bool(numbers - {0, 1})


def _note_what_is_lacking(export: Export) -> None:
    scored = {each.id for each in export.judgments}
    if textless := sum(row["id"] in scored and "output" not in row for _, row in export.items):
        export.note(
            f"it has no text for {textless:,} of its {len(scored):,} scored answers. Those cannot be shown or "
            "checked for length bias, and their sessions may be unknown. Export the traces too, to the same file."
        )
