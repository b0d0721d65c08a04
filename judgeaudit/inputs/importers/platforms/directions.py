"""Works out which way each of a platform's criteria runs, where its scores or its settings say."""

from dataclasses import replace

from judgeaudit.advice import Option
from judgeaudit.core.item import as_text
from judgeaudit.core.rubric import name_key
from judgeaudit.core.scale import Binary, FaultBinary, has_ambiguous_direction, parse_number
from judgeaudit.inputs.importers.export import Export
from judgeaudit.inputs.importers.platforms.log import LoggedScore, PlatformLog


def with_configured_directions(scores: list[LoggedScore], log: PlatformLog) -> list[LoggedScore]:
    """Give each score that has no direction of its own the one in its criterion's settings."""
    settings = {name_key(name): lower for name, lower in log.lower_is_better.items() if lower is not None}
    return [
        replace(each, lower_is_better=settings[key])
        if each.lower_is_better is None and (key := name_key(each.criterion)) in settings
        else each
        for each in scores
    ]


def add_directions(export: Export, scores: list[LoggedScore], as_logged: list[LoggedScore]) -> None:
    """Record whether lower is better on each criterion. `as_logged` are the scores with both words and numbers."""
    # A platform's direction is that of the numbers, and a setting may give "yes" the number 0.
    reversed_words = {(name_key(each.criterion), each.word) for each in as_logged if _word_opposes_number(each)}
    stated: dict[str, dict[bool, LoggedScore]] = {}
    for score in scores:
        key, lower = name_key(score.criterion), score.lower_is_better
        own = stated.setdefault(key, {})
        if lower is not None and _depends_on_direction(score, export):
            own.setdefault(lower != (score.value == score.word and (key, score.word) in reversed_words), score)
    for key, own in stated.items():
        export.lower_is_better[key] = next(iter(own), None)
        if len(own) > 1 and not export.question:
            export.question = (
                f"{export.origin.name}, {export.record} {own[True].record}: lower is better on "
                f'"{own[True].criterion}" here, but higher is in {export.record} {own[False].record}. Scores that run '
                "opposite ways cannot share a name. Rename one kind, or remove it from the file."
            )


def as_verdicts(labels: list[LoggedScore], export: Export) -> list[LoggedScore]:
    """Write labels that mark a fault as pass and fail, for use beside scores from another file."""
    words = [export.origin.options.label(as_text(each.value).strip()) for each in labels]
    graded = {name_key(each.criterion) for each, word in zip(labels, words, strict=True) if not Binary().has(word)}
    graded |= set(map(name_key, export.scales))
    scale, faults = FaultBinary(), {key for key, lower in export.lower_is_better.items() if lower}
    for name in sorted({each.criterion for each in labels if name_key(each.criterion) in faults}):
        meaning = "" if name_key(name) in graded else ", so a label of true, yes or 1 is a fail"
        export.note(
            f'lower is better on "{name}"{meaning}. If the scores run that way too, and their file does not say so, '
            f"give {Option('lower_is_better', [name])}"
        )
    return [
        replace(each, value=scale.label(scale.read(word))) if name_key(each.criterion) in faults - graded else each
        for each, word in zip(labels, words, strict=True)
    ]


def _depends_on_direction(score: LoggedScore, export: Export) -> bool:
    word = export.origin.options.label(as_text(score.value).strip())
    return not score.failed and (parse_number(word) is not None or has_ambiguous_direction(word))


def _word_opposes_number(score: LoggedScore) -> bool:
    return {Binary().find(score.word), Binary().find(as_text(score.value))} == {0, 1}
