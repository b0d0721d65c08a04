"""Builds the report on where a project stands."""

from collections.abc import Iterator

from judgeaudit.core.formatting import count, listed, listed_in_quotes
from judgeaudit.project.status import Status
from judgeaudit.report.document import Block, Bullets, Document, Headline, Note, Paragraph, Part, Verbatim
from judgeaudit.report.documents.shared import VERDICT_TONES, dollars


def status_document(status: Status) -> Document:
    step: list[Block] = [Note("Next", status.why), Verbatim(status.next)]
    if status.items is None:
        return Document("Status", [Part(step)])
    standing: list[Block] = [Headline("This is where the project stands, by its judgeaudit.toml:")]
    standing.append(Bullets([_subject(status), _scored(status), _labelled(status), *_spent(status)]))
    parts = [Part(standing), Part(list(_verdicts(status)))]
    if status.stale:
        parts.append(Part([Headline("This has gone stale:"), Bullets([each.text for each in status.stale])]))
    return Document("Status", [*parts, Part([*(Note("Mind", note) for note in status.notes), *step])])


def _subject(status: Status) -> str:
    criteria = listed_in_quotes(status.criteria)
    return f"{status.items} has {count(status.answers, 'answer')}, and {status.rubric} judges them on {criteria}."


def _scored(status: Status) -> str:
    made, left = status.judgments, status.to_score
    judge = f'The judge "{status.judge}"' if status.judge else "The judge"
    if made.scored or made.failed or made.undecided:
        counts = [f"given {count(made.scored, 'score')}"]
        counts += [f"failed on {count(made.failed, 'judgment')}"] if made.failed else []
        counts += [f"left {count(made.undecided, 'judgment')} undecided"] if made.undecided else []
        sentence = f"{judge} has {listed(counts)}."
    elif any(each.kind in ("rubric", "judge") for each in status.stale):
        sentence = f"{judge} has no scores that still count."
    else:
        sentence = f"{judge} has scored nothing yet."
    if not (left and left.calls):
        return sentence
    price = "" if status.mock else ", at an unknown price" if left.cost is None else f", for about {dollars(left.cost)}"
    return f"{sentence} Scoring now would make {count(left.calls, 'call')}{price}."


def _labelled(status: Status) -> str:
    if not (answers := status.labelled.answers):
        return "None of the labels counts." if status.labelled.unusable else "No answer has a label yet."
    return (
        f"{count(answers, 'answer')} {'has' if answers == 1 else 'have'} a label, in {listed(status.labelled.files)}."
    )


def _spent(status: Status) -> Iterator[str]:
    requests, cost, unpriced = status.spent.requests, status.spent.cost, status.spent.unpriced
    made = f"{count(requests, 'request')} {'was' if requests == 1 else 'were'} made so far"
    if not requests:
        yield "Nothing has been spent."
    elif not unpriced:
        yield f"{made}, for {dollars(cost)}."
    elif cost:
        yield f"{made}, for {dollars(cost)} and the unknown price of {unpriced:,} of them."
    else:
        yield f"{made}, at an unknown price."


def _verdicts(status: Status) -> Iterator[Block]:
    if not status.verdicts:
        yield Paragraph("There is no verdict on this judge and rubric yet.")
    for each in status.verdicts:
        yield Headline(each.summary, VERDICT_TONES[each.verdict])
    if status.verdicts and any(each.kind in ("new_answers", "changed_answers") for each in status.stale):
        yield Paragraph("That speaks only for the answers as they were scored, and not for the new or edited ones.")
