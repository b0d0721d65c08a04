"""LangSmith's table of an experiment's results, in which `feedback.KEY` is the mean of all feedback with that key."""

from collections.abc import Iterable
from typing import Any

from judgeaudit.core.item import as_text
from judgeaudit.inputs.importers.export import Origin
from judgeaudit.inputs.importers.platforms.log import LoggedScore, LoggedSpan, PlatformLog
from judgeaudit.inputs.rows import Row

_WHY_ASK = (
    "a column of means, in which people's labels may be averaged with the judge's scores. Export the feedback rows "
    "instead, unless each key had one kind of giver"
)


def recognises(record: dict[str, Any]) -> bool:
    return "id" in record and bool(_under(record, "feedback.")) and bool(_under(record, "outputs."))


def read(records: Iterable[Row], origin: Origin) -> PlatformLog:
    log = PlatformLog("LangSmith", why_ask=_WHY_ASK)
    for number, row in records:
        run = as_text(row.get("id") or "")
        log.spans.append(
            LoggedSpan(
                record=number,
                id=run,
                input=_under(row, "inputs.") or _under(row, "input."),
                output=_under(row, "outputs."),
                reference=_under(row, "reference."),
            )
        )
        log.scores += [
            LoggedScore(record=number, target=run, criterion=key, source="feedback", giver="unknown", value=mean)
            for key, mean in _under(row, "feedback.").items()
        ]
    return log


def _under(row: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {key.removeprefix(prefix): cell for key, cell in row.items() if key.startswith(prefix)}
