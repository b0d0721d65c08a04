"""Builds the report of whether the judge changed between two runs, or the answers did."""

from collections.abc import Iterator

from judgeaudit.core.formatting import count, exact_percent, figure, listed, percent, points, signed
from judgeaudit.monitor.drift.changes import level_format
from judgeaudit.monitor.drift.result import CriterionDrift, Drift, DriftStatus, Measure, NewAnswers, Run
from judgeaudit.report.charts import Cells, cell
from judgeaudit.report.document import Block, Document, Headline, Note, Paragraph, Part, Tone
from judgeaudit.report.documents.shared import judge_name

_TONES: dict[DriftStatus, Tone] = {"unchanged": "good", "changed": "bad", "inconclusive": "open"}


def drift_document(result: Drift) -> Document:
    parts = [Part([Headline(result.summary, _TONES[result.status]), Note("Next", result.next_step)])]
    parts += map(_criterion, result.criteria)
    if result.new_answers:
        parts.append(_new_answers(result.new_answers))
    parts.append(Part(list(_method(result)), role="context"))
    return Document("Has the judge drifted?", parts)


def _criterion(each: CriterionDrift) -> Part:
    blocks: list[Block] = [
        Paragraph(_flips(each)),
        _measures(each.measures),
        *(Note("Mind", warning) for warning in each.warnings),
    ]
    return Part(blocks, f"{each.criterion}: {each.status}", "evidence", _TONES[each.status])


def _flips(each: CriterionDrift) -> str:
    if not each.flips.defined:
        return f"The runs' scores can't be compared, since {each.flips.reason}."
    unit = "check" if each.scale.per_check else "answer"
    text = f"The two runs score the same {unit} differently {figure(each.flips, percent)} of the time."
    if noise := next((own.before for own in each.measures if own.name == "excess_flips" and own.before.defined), None):
        text += (
            f" Each such difference is a flip. Asked twice in one run, the judge flips {percent(noise.point)} of the "
            "time on average. That is its noise, and only the flips beyond it are a change."
        )
    return text


def _measures(measures: list[Measure]) -> Cells:
    return Cells(("", "Before", "After", "Change", ""), [_measure_row(each) for each in measures])


def _measure_row(each: Measure) -> tuple[str, ...]:
    write = level_format(each)
    before = write(each.before.point) if each.before.defined else "-"
    after = write(each.after.point) if each.after.defined else "-"
    change = cell(each.difference, points if each.is_share else signed)
    # Noise and flips are not a before and an after, so they go in the label.
    if each.name == "excess_flips":
        return f"{each.label} of {before}", "", "", change, each.status
    return each.label, before, after, change, each.status


def _new_answers(answers: NewAnswers) -> Part:
    blocks: list[Block] = [_measures(answers.measures)]
    if answers.not_checked:
        blocks.append(Paragraph(f"Not checked, for lack of data in one run or both: {listed(answers.not_checked)}."))
    blocks.append(
        Paragraph(
            "These are different answers, so a change in their score may come from the answers or from the judge."
        )
    )
    return Part(blocks, f"New answers against the earlier ones: {answers.status}", "evidence", _TONES[answers.status])


def _method(result: Drift) -> Iterator[Block]:
    if result.setup_changes:
        yield Cells(
            ("Run differently", "Before", "After"),
            [(each.setting, each.before, each.after) for each in result.setup_changes],
        )
    yield from map(Paragraph, _footer(result))


def _footer(result: Drift) -> list[str]:
    shared = f"The runs share {count(result.same_answers, 'answer')}"
    if result.text_unknown:
        shared += f", {result.text_unknown:,} matched by id alone as the text is not known"
    if result.text_changed:
        shared += f"; the text changed under {count(result.text_changed, 'other id')}"
    tolerance = f"{result.tolerance * 100:g} percentage points, or {exact_percent(result.tolerance)} of a scale"
    if result.new_answers:
        tolerance += ", and on new answers if it is twice that"
    lines = [_run_line("Before", result.before), _run_line("After", result.after), f"{shared}."]
    if not result.setup_changes:
        known = result.setup_changes is not None
        lines.append(f"Model, prompt and temperature: {'the same in both runs' if known else 'not recorded'}.")
    method = (
        f"A change matters if it is over {tolerance}. A change in a share is given in percentage points. The brackets "
        f"hold the range in which each change likely lies. The chance that all these ranges are right is "
        f"{exact_percent(result.level)}."
    )
    return [*lines, method, *result.notes]


def _run_line(side: str, run: Run) -> str:
    return (
        f"{side}: {judge_name(run.judge, run.mock)}, {count(run.answers, 'answer')}; "
        f"{run.failed:,} of {count(run.judgments, 'judgment')} failed."
    )
