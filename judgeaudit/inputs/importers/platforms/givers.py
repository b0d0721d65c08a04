"""Who gave each score, a judge or a person. Where the platform does not say, the user must."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from judgeaudit.core.wording import count
from judgeaudit.errors import InputError
from judgeaudit.inputs.importers.export import Origin
from judgeaudit.inputs.importers.platforms.log import LoggedScore, PlatformLog
from judgeaudit.inputs.table import quoted


def with_givers(scores: list[LoggedScore], origin: Origin) -> Iterator[LoggedScore]:
    """As --label says, by source or by source and name. Those that it skips are left out."""
    answers = {word.casefold(): str(answer).casefold() for word, answer in origin.options.labels.items()}

    @cache
    def answer_for(source: str, criterion: str, name: str) -> str | None:
        words = (f"source:{source}:{name}", f"source:{source}:{criterion}", f"source:{source}")
        word = next((word for word in words if word.casefold() in answers), None)
        if word is not None and answers[word.casefold()] not in ("judge", "person", "skip"):
            raise InputError(f'--label "{word}={answers[word.casefold()]}" cannot be used. Give judge, person or skip.')
        return word and answers[word.casefold()]

    for score in scores:
        answer = answer_for(score.source, score.criterion, score.name)
        if answer == "skip":
            continue
        if answer is not None:
            yield replace(score, giver="judge" if answer == "judge" else "person")
        elif score.giver != "unknown" or (score.has_a_value and not score.failed):
            yield score
        elif score.failed:  # only a program fails
            yield replace(score, giver="judge")


def question_about(scores: list[LoggedScore], log: PlatformLog, origin: Origin) -> str:
    """Empty where every giver is known."""
    first = next((each for each in scores if each.giver == "unknown"), None)
    if first is None:
        return ""
    alike = [each for each in scores if each.giver == "unknown" and each.source == first.source]
    criteria = list(dict.fromkeys(each.criterion for each in alike))
    names = list(dict.fromkeys(each.name for each in alike if each.name))

    def flag(answer: str) -> str:
        return f"--label {shlex.quote(f'source:{first.source}={answer}')}"

    lines = [
        f"{origin.name}, {log.record} {first.record}: the source of {count(len(alike), 'score')} on "
        f'{quoted(criteria, 8)} is "{first.source}", {log.why_ask}. Say which.',
        f"If a judge gave them all: {flag('judge')}",
        f"If people did: {flag('person')}",
        f"To leave them out: {flag('skip')}",
    ]
    if parts := (criteria if len(criteria) > 1 else []) + (names if len(names) > 1 else []):
        lines.append(f'If they differ, answer for each of {quoted(parts, 8)}, as "source:{first.source}:{parts[0]}".')
    return "\n".join(lines)
