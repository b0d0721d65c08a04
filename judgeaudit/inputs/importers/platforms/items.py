"""The items of a platform's log: each whole answer, and each step that has a score of its own."""

from collections import Counter, defaultdict
from typing import Any

from judgeaudit.core.rubric import name_key
from judgeaudit.inputs.importers.export import Export, item_row
from judgeaudit.inputs.importers.platforms.log import LoggedScore, LoggedSpan
from judgeaudit.inputs.importers.platforms.texts import texts_of


def add_items(export: Export, spans: list[LoggedSpan], scores: list[LoggedScore]) -> None:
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

    for span in answers:
        whole, first = wholes.get(span.trace, span), first_scores.get(span.id)
        time = whole.time or span.time or (first.time if first else None)
        # Steps of one trace are no more independent than turns of one session.
        group = span.session or sessions.get(span.trace) or (span.trace if answers_in_trace[span.trace] > 1 else "")
        texts = texts_of(span, _steps_under(span, children))
        known = {"id": span.id, "time": time.isoformat() if time else None, "group": group or None} | texts.columns
        row = _own_fields({**whole.fields, **span.fields}) | {
            key: cell for key, cell in known.items() if cell is not None
        }
        export.items.append((span.record, row))
        export.logged |= {(span.id, column): steps for column, steps in texts.logged.items()}


def _steps_under(top: LoggedSpan, children: dict[str, list[LoggedSpan]]) -> list[LoggedSpan]:
    steps, waiting = {top.id: top}, [top]
    while waiting:
        unseen = [each for each in children.get(waiting.pop().id, ()) if each.id not in steps]
        steps |= {each.id: each for each in unseen}
        waiting += unseen
    del steps[top.id]
    return sorted(steps.values(), key=lambda each: each.time.timestamp() if each.time else 0)


def _own_fields(fields: dict[str, Any]) -> dict[str, Any]:
    plain = {name: cell for name, cell in fields.items() if isinstance(cell, str | int | float)}
    return item_row({}, {"own_time" if name_key(name) == "time" else name: cell for name, cell in plain.items()})
