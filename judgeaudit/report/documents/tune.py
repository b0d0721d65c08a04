"""Builds the report of a tuning: whether to adopt the new rubric, what it gains, and the change itself."""

from collections.abc import Iterator

from judgeaudit.advice import Command, Option
from judgeaudit.core.formatting import count, listed_in_quotes
from judgeaudit.core.rubric import WorkedExample
from judgeaudit.judging.result import DryRun
from judgeaudit.report.charts import Figures
from judgeaudit.report.document import Block, Bullets, Card, Document, Headline, Note, Paragraph, Part, Verbatim
from judgeaudit.report.documents.shared import (
    command_part,
    dollars,
    gain_figures,
    gain_terms,
    judge_name,
    notes_part,
    price_estimate,
)
from judgeaudit.tune.result import CriterionTuning, Tuning

_HALVES = (
    "The labelled answers were split in two. New wordings are made from the tune half, and measured on the test half, "
    "which played no part in making them."
)
_LEGEND = (
    "Each bar is the range in which the true value probably lies. It is wider if other wordings were tried on the test "
    "half before. A gain counts only if the whole bar of the change is above zero."
)


def tune_document(result: Tuning, command: str | None = None) -> Document:
    title = f"Tuning the judge {judge_name(result.judge, result.mock)}"
    if result.dry_run:
        return Document(title, [Part(_dry_run(result.dry_run)), notes_part(result.notes)])
    decision = _decision(result)
    terms = gain_terms([(each.before, each.after, each.gain) for each in result.criteria])
    changes = [_change_part(each, result) for each in result.criteria]
    parts = [
        Part([decision, Paragraph(f"{terms} {_HALVES}"), Note("Next", _next_step(result))]),
        notes_part(result.notes),
        Part(list(_outcomes(result))),
        *sorted(changes, key=lambda part: part.role == "evidence"),
        Part([_spent(result)], role="caveat"),
        command_part(command),
    ]
    is_long = any(part.blocks for part in changes)
    return Document(title, parts, recap=[Headline(decision.summary, decision.tone)] if is_long else [])


def _dry_run(dry_run: DryRun) -> list[Block]:
    return [
        Headline(f"This was a dry run, so no call was made. Tuning would make at most {count(dry_run.calls, 'call')}."),
        price_estimate(dry_run.input_tokens, dry_run.output_tokens, dry_run.cost, "price"),
    ]


def _is_changed(result: Tuning) -> bool:
    return any(each.helped for each in result.criteria)


def _adds_something(each: CriterionTuning) -> bool:
    return bool(each.examples or each.guidance)


def _leading(result: Tuning) -> list[CriterionTuning]:
    """Return the criteria that the decision rests on: those that gained, or else the one that came nearest."""
    if helped := [each for each in result.criteria if each.helped]:
        return helped
    measured = [each for each in result.criteria if each.gain.defined]
    return sorted(measured or result.criteria, key=lambda each: (_adds_something(each), each.gain.value or 0))[-1:]


def _finding(each: CriterionTuning, result: Tuning) -> str:
    return f'On "{each.criterion}": {each.finding}' if len(result.criteria) > 1 else each.finding


def _decision(result: Tuning) -> Card:
    reason = " ".join(_finding(each, result) for each in _leading(result))
    if _is_changed(result):
        return Card("good", f"Adopt the new rubric{f', {result.out}' if result.out else ''}.", [], reason=reason)
    if not any(map(_adds_something, result.criteria)):
        return Card("open", "Keep your rubric as it is. There is no new one to adopt.", [], reason=reason)
    is_worse = any(each.gain.below(0) for each in _leading(result))
    return Card("bad" if is_worse else "open", "Do not adopt the new wording. Keep your rubric.", [], reason=reason)


def _next_step(result: Tuning) -> str:
    if _is_changed(result):
        return (
            f"A better judge is not yet a trusted one. Run {Command('score')} with the new rubric and the same judge "
            f"and run file, and then {Command('audit')} for a verdict. You do not pay again for the labelled answers."
        )
    if result.mock:
        return "Tune with a real judge. A mock does not read the rubric, so no wording can change its scores."
    if not any(each.candidates for each in result.criteria):
        return f"Run {Command('audit')} to see whether the judge can be trusted as it is."
    (nearest,) = _leading(result)
    if nearest.gain.above(0) and result.rubric.together and any(each.gain.point < 0 for each in result.criteria):
        return "Remove `together` from the rubric and tune again, so that each criterion has a call of its own."
    if nearest.gain.point > 0 and not nearest.gain.above(0):
        return (
            f"Label more answers ({Command('sample')}) and tune again. More labels can show whether the gain is real."
        )
    if not result.writer:
        return f"Tune again with {Option('writer')}, which has a model write guidance from the judge's mistakes."
    return f"Read the judge's mistakes with {Command('review')}. Then edit the rubric by hand, or try a stronger judge."


def _outcomes(result: Tuning) -> Iterator[Block]:
    leading, legend = _leading(result), _LEGEND
    if others := [_finding(each, result) for each in result.criteria if each not in leading]:
        yield Bullets(others)
    for each in result.criteria:
        if not each.before.defined:
            continue
        figures = gain_figures("the original wording", "the new wording", each.before, each.after, each.gain)
        title = f'"{each.criterion}" on the test half'
        if _adds_something(each) or each.gain.upper > each.gain.lower:
            yield Figures(title, figures, legend)
            legend = ""
        else:
            yield Figures(title, figures[:1])
    if any(each.examples for each in result.criteria):
        yield Paragraph(
            "A worked example is an answer that the judge got wrong, with the score that people gave it. The judge is "
            "shown a rubric's examples in every call."
        )


def _change_part(each: CriterionTuning, result: Tuning) -> Part:
    """Show what the best new wording adds. Users' texts are verbatim, since the judge is given them so."""
    name, blocks = listed_in_quotes([each.criterion]), list(_additions(each))
    if each.patterns:
        which = "this pattern" if len(each.patterns) == 1 else "these patterns"
        blocks += [Paragraph(f"Tuning went first after {which} in the judge's mistakes:"), Bullets(each.patterns)]
    if each.helped or (result.rubric.together and _is_changed(result)):
        return Part(blocks, f"What the new rubric adds to {name}")
    return Part(blocks, f"What was tried on {name}, and not kept", "evidence")


def _additions(each: CriterionTuning) -> Iterator[Block]:
    if each.guidance:
        yield Paragraph("A model wrote this guidance from the judge's mistakes. Read it before you rely on it:")
        yield Verbatim(each.guidance)
    examples = each.worked_examples
    for number, example in enumerate(examples, 1):
        yield Headline(f"Worked example {number} of {len(examples)}")
        yield from _example(example)
    if each.before_template:
        yield Paragraph("Your own template would not show these additions to the judge, so this is put before it:")
        yield Verbatim(each.before_template.rstrip())


def _example(example: WorkedExample) -> Iterator[Block]:
    """Give the fields a line each. A text of several lines stands apart, so that none of it passes for a field."""
    fields: dict[str, str] = example.model_dump(exclude_none=True)
    lines: list[str] = []
    for name, text in fields.items():
        if "\n" not in text:
            lines.append(f"{name}: {text}")
            continue
        yield from [Verbatim("\n".join(lines))] if lines else []
        yield from (Paragraph(f"{name}:"), Verbatim(text))
        lines = []
    yield from [Verbatim("\n".join(lines))] if lines else []


def _spent(result: Tuning) -> Paragraph:
    sentences = [f"Tuning made {count(result.requests, 'request')}."]
    if result.cost is not None:
        sentences.append(f"All the replies that it used, stored ones included, cost {dollars(result.cost)}.")
    if result.out:
        sentences.append(f"Wrote {result.out}{'' if _is_changed(result) else ', which has your original wording'}.")
    return Paragraph(" ".join(sentences))
