"""Works out who gave each of a platform's scores: a judge or a person, and which one."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from judgeaudit.advice import Option
from judgeaudit.core.digest import digest
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.rubric import name_key
from judgeaudit.errors import InputError
from judgeaudit.inputs.importers.export import Export, Origin
from judgeaudit.inputs.importers.platforms.log import LoggedScore, PlatformLog

_WHY_ASK = "which may be a judge or a person"
_LONGEST_VERSION, _SHORTENED_VERSION = 24, 8


def with_source_kinds(scores: list[LoggedScore], origin: Origin) -> Iterator[LoggedScore]:
    """Mark each score as a judge's or a person's as the user says, and leave out the sources that the user skips.

    An answer that fits scores in doubt is about those alone, since one source may hold both them and people's labels.
    """
    answers = {word.casefold(): str(answer).casefold() for word, answer in origin.options.labels.items()}
    in_doubt = {word.casefold() for each in scores if each.given_by == "unknown" for word in _words_for(each)}
    for score in scores:
        settled = in_doubt if score.given_by != "unknown" else ()
        word = next((it for it in _words_for(score) if it.casefold() in answers and it.casefold() not in settled), "")
        answer = answers[word.casefold()] if word else None
        if answer in ("judge", "person"):
            yield replace(score, given_by="judge" if answer == "judge" else "person")
        elif answer == "skip":
            continue
        elif answer is not None:
            raise InputError(f"{Option('labels', {word: answer})} cannot be used. Give judge, person or skip.")
        elif score.given_by != "unknown" or (score.has_a_value and not score.failed):
            yield score
        elif score.failed:  # only a program fails
            yield replace(score, given_by="judge")


def _words_for(score: LoggedScore) -> tuple[str, ...]:
    source = f"source:{score.source}"
    return f"{source}:{score.name}", f"{source}:{score.criterion}", source


def question_about_sources(scores: list[LoggedScore], log: PlatformLog, origin: Origin) -> str:
    """Return the question to ask about the first source that may be a judge or a person, or "" if none is."""
    first = next((each for each in scores if each.given_by == "unknown"), None)
    if first is None:
        return ""
    alike = [each for each in scores if each.given_by == "unknown" and each.source == first.source]
    criteria = list(dict.fromkeys(each.criterion for each in alike))
    names = list(dict.fromkeys(each.name for each in alike if each.name))

    def option(answer: str) -> Option:
        return Option("labels", {f"source:{first.source}": answer})

    lines = [
        f"{origin.name}, {log.record} {first.record}: the source of {count(len(alike), 'score')} on "
        f'{quoted(criteria, 8)} is "{first.source}", {log.why_ask.get(first.source, _WHY_ASK)}. Say which.',
        f"If a judge gave them all: {option('judge')}",
        f"If people did: {option('person')}",
        f"To leave them out: {option('skip')}",
    ]
    if parts := (criteria if len(criteria) > 1 else []) + (names if len(names) > 1 else []):
        lines.append(f'If they differ, answer for each of {quoted(parts, 8)}, as "source:{first.source}:{parts[0]}".')
    return "\n".join(lines)


def with_judges_named(judged: list[LoggedScore], export: Export) -> list[LoggedScore]:
    """Return the judges' scores in order of time, with each version of a scorer as a judge of its own."""
    judged = _with_named_failures(judged)
    named = _told_apart(judged, lambda each: (name_key(each.criterion), each.name.casefold()), export.tool)
    renamed = [new for old, new in zip(judged, named, strict=True) if new.name != old.name]
    for criterion in dict.fromkeys(each.criterion for each in renamed):
        names = list(dict.fromkeys(each.name for each in renamed if each.criterion == criterion))
        export.note(f'the scorer of "{criterion}" changed, so each version is a judge ({quoted(names, 8)}).')
    for each in named:
        if each.version:
            export.versions.setdefault(each.name, set()).add(each.version)
    return named


def with_raters_named(labels: list[LoggedScore]) -> list[LoggedScore]:
    return _told_apart(labels, lambda each: each.name.casefold(), "human")


def _with_named_failures(judged: list[LoggedScore]) -> list[LoggedScore]:
    """Give each failed call its judge's name and version. It may have neither, and would then not count against it."""
    in_order = sorted(judged, key=lambda each: each.order)
    in_order = [each if each.has_a_value else replace(each, failed=True) for each in in_order]
    at_work = {key: each for each in reversed(in_order) if not each.failed for key in _what_is_known(each)}
    named = []
    for score in in_order:
        if not score.failed:
            at_work |= dict.fromkeys(_what_is_known(score), score)
        judge = at_work.get(_what_is_known(score)[0], score)
        named.append(replace(score, name=judge.name, version=judge.version, hint=score.hint or judge.hint))
    return named


def _what_is_known(score: LoggedScore) -> list[tuple[str, str, str]]:
    """Return a score's criterion, name and version, followed by each part of those that a failed call may have."""
    criterion = name_key(score.criterion)
    return [(criterion, name, version) for name in (score.name, "") for version in (score.version, "")]


def _told_apart(scores: list[LoggedScore], who: Callable[[LoggedScore], object], unnamed: str) -> list[LoggedScore]:
    """Add the version to the name wherever one name stands for several judges or raters."""
    hints: dict[object, str] = {}
    hinted = {
        who(each) for each in scores if hints.setdefault((who(each), each.answer, each.version), each.hint) != each.hint
    }
    own = [f"{each.version} {each.hint if who(each) in hinted else ''}".strip() for each in scores]
    versions: defaultdict[object, set[str]] = defaultdict(set)
    for score, version in zip(scores, own, strict=True):
        versions[who(score)].add(version)
    shown = {key: _shortened(each) for key, each in versions.items() if len(each) > 1}
    return [
        replace(score, name=f"{score.name or unnamed}@{shown[who(score)][version]}")
        if version and who(score) in shown
        else score
        for score, version in zip(scores, own, strict=True)
    ]


def _shortened(versions: Collection[str]) -> dict[str, str]:
    short = {each: each if len(each) <= _LONGEST_VERSION else each[:_SHORTENED_VERSION] for each in versions}
    are_distinct = len({each.casefold() for each in short.values()}) == len(short)
    return short if are_distinct else {each: digest(each)[:_SHORTENED_VERSION] for each in versions}
