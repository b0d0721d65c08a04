"""Builds the reports of what calibrating gained, what a saved recipe decided, and who decided what in a merge."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from judgeaudit.advice import Command, Option
from judgeaudit.audit.verdict import VERDICT_WORDS
from judgeaudit.calibrate.findings import routing_finding
from judgeaudit.calibrate.gain import Member
from judgeaudit.calibrate.merging import MergeResult
from judgeaudit.calibrate.result import Calibrated, CriterionCalibration
from judgeaudit.calibrate.routing import Routing
from judgeaudit.core.formatting import count, decimal, listed, listed_in_quotes, percent, signed, span
from judgeaudit.core.result import Reason
from judgeaudit.report.charts import Cells, ErrorCurve, Figure, Figures, cell
from judgeaudit.report.document import Block, Bullets, Card, Document, Headline, Note, Paragraph, Part, Verbatim
from judgeaudit.report.documents.shared import (
    VERDICT_TONES,
    command_part,
    dollars,
    gain_figures,
    gain_terms,
    judge_name,
    notes_part,
)

_NEGLIGIBLE = 0.01
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_LEGEND = (
    "Each bar is the range in which the true value probably lies. Every answer was scored without the help of its own "
    "label. A gain counts only if the whole bar of the change is above zero."
)


def calibrate_document(result: Calibrated, command: str | None = None) -> Document:
    title = f"The calibrated judge: {judge_name(result.judge, result.mock)}"
    files = Part(list(_files(result)))
    if result.from_recipe:
        return Document(title, [Part(list(_applied(result))), notes_part(result.notes), files, command_part(command)])
    parts = [
        *(_on_one_criterion(result) if len(result.criteria) == 1 else _on_several_criteria(result)),
        Part(list(dict.fromkeys(note for each in result.criteria for note in _routing_notes(each))), role="caveat"),
        notes_part(result.notes),
        files,
        Part(list(_figures(result)), "The figures", "evidence", unfolded=len(result.criteria) == 1),
        Part(list(_members(result)), "What each judge adds", "evidence"),
        command_part(command),
    ]
    return Document(title, parts)


def _applied(result: Calibrated) -> Iterator[Block]:
    yield Headline("The saved recipe was applied to these scores.")
    yield Bullets([f'On "{each.criterion}": {each.finding} {_counts(each)}' for each in result.criteria])
    if result.out and any(each.abstained and each.decided for each in result.criteria):
        yield from _sheet_for_people(result, "")


def _counts(each: CriterionCalibration) -> str:
    decided = count(each.decided, each.unit)
    return f"It decided {decided}, left {each.abstained:,} to people, and failed on {each.failed:,}."


def _on_one_criterion(result: Calibrated) -> list[Part]:
    (each,) = result.criteria
    decision = _card(each, _verdict(each, "the calibrated judge"), each.warnings)
    steps, _ = _steps(result)
    return [Part([decision, _terms(result), *steps]), Part(list(_findings(each)), "What was done")]


def _on_several_criteria(result: Calibrated) -> list[Part]:
    criteria = result.criteria
    shared = [text for text in criteria[0].warnings if all(text in each.warnings for each in criteria)]
    steps, later = _steps(result)
    opening: list[Block] = [
        _decision(result),
        _terms(result),
        Cells(
            ("Criterion", "Verdict", "Kappa before", "After", "Change (likely range)"),
            list(map(_overview_row, criteria)),
        ),
        *(Note("Mind", text) for text in shared),
        *steps,
    ]
    details = [
        Part(
            [
                _card(each, _verdict(each, "it"), [text for text in each.warnings if text not in shared]),
                *_findings(each),
            ],
            each.criterion,
        )
        for each in criteria
    ]
    return [Part(opening), *details, Part([Bullets(later)] if later else [], "What to do about the other criteria")]


def _terms(result: Calibrated) -> Paragraph:
    return Paragraph(gain_terms([(each.before, each.after, each.gain) for each in result.criteria], result.level))


def _decision(result: Calibrated) -> Card:
    trusted = [each.criterion for each in result.criteria if each.verdict == "trust"]
    helped, total = sum(each.helped for each in result.criteria), len(result.criteria)
    gains = "Calibrating is not shown to help on any criterion."
    if helped:
        falls_short = any(each.helped and each.verdict != "trust" for each in result.criteria)
        but = ", but a gain alone does not earn trust" if falls_short else ""
        gains = f"Calibrating helps on {'all' if helped == total else f'{helped} of the'} {total} criteria{but}."
    if len(trusted) == total:
        return Card("good", f"Trust the calibrated judge on all {total} criteria.", [], reason=gains)
    if trusted:
        summary = f"Trust the calibrated judge on {len(trusted)} of its {total} criteria: {listed_in_quotes(trusted)}."
        return Card("open", summary, [], reason=gains)
    summary = f"The calibrated judge is trusted on none of its {total} criteria."
    return Card(VERDICT_TONES[result.verdict], summary, [], reason=gains)


def _is_partly_decided(each: CriterionCalibration) -> bool:
    return each.routing is not None and 0 < each.routing.share < 1


def _verdict(each: CriterionCalibration, judge: str) -> str:
    """Say the verdict as a whole sentence, with the share of the answers that it is about."""
    surest = ""
    if each.routing and _is_partly_decided(each):
        surest = f" on the {percent(each.routing.share)} of the {each.unit}s that it is surest of"
    return {
        "trust": f"Trust {judge}{surest}.",
        "distrust": f"Do not trust {judge}{surest and ', even'}{surest}.",
        "inconclusive": f"There is not enough evidence to trust {judge}{surest}.",
    }[each.verdict]


def _card(each: CriterionCalibration, summary: str, warnings: list[str]) -> Card:
    reason = each.reasons[0].text
    if _is_partly_decided(each):
        # The summary has the share already, so the audit's own warning of it would say it twice.
        warnings = [text for text in warnings if Reason(code="abstains", text=text) not in each.reasons]
        reason += f" This verdict counts only the {each.unit}s that it decides."
    return Card(VERDICT_TONES[each.verdict], summary, [Note("Mind", text) for text in warnings], reason=reason)


def _overview_row(each: CriterionCalibration) -> tuple[str, ...]:
    before, after = (decimal(kappa.point) if kappa.defined else "-" for kappa in (each.before, each.after))
    verdict = VERDICT_WORDS[each.verdict]
    if each.routing and each.on_decided and each.on_decided.defined:
        verdict += f" (it decides {percent(each.routing.share)}, with kappa {decimal(each.on_decided.point)} on those)"
    elif each.routing and not each.routing.share:
        verdict += " (it decides nothing)"
    change = f"{signed(each.gain.point)} ({span(each.gain, signed)})" if each.gain.defined else "-"
    return each.criterion, verdict, before, after, "none" if _is_unchanged(each) else change


def _is_unchanged(each: CriterionCalibration) -> bool:
    return each.method == "judge" and each.gain.value == 0


def _findings(each: CriterionCalibration) -> Iterator[Block]:
    yield Paragraph(each.finding)
    if each.routing:
        # The routed share is of those that a member scored, which may be few of all.
        of_all = each.decided / max(each.decided + each.abstained + each.failed, 1)
        all_scored = each.routing.share - of_all < _NEGLIGIBLE
        yield Paragraph(routing_finding(each.routing, all_scored, each.unit, is_trusted=each.verdict == "trust"))


def _routing_notes(each: CriterionCalibration) -> Iterator[Note]:
    if not (routing := each.routing):
        return
    if sources := routing.shared_words:
        yield Note(
            "Note",
            f"To choose what to leave to people, it reads the words that an answer shares with its {listed(sources)}. "
            "They never change a score. But a system that copies those words gets more passes that no person sees, so "
            "check the error on fresh labels when a system changes.",
        )
    if routing.share and routing.without_text:
        answers, texts = count(routing.without_text, each.unit), " or no ".join(["text", *sources])
        yield Note(
            "Note",
            f"It reads an answer's text to tell how sure it is, so it leaves to people the {answers} with no {texts} "
            f"in {Option('items')}.",
        )


def _steps(result: Calibrated) -> tuple[list[Block], list[str]]:
    """Return the one next step, and the later steps for the criteria that it is not about. None is said twice."""
    trusted = [each for each in result.criteria if each.verdict == "trust"]
    has_sheet = result.out and any(each.routing and each.abstained for each in trusted)
    by_step: dict[str, list[str]] = {}
    for each in sorted(result.criteria, key=lambda each: each.verdict != "trust"):
        if not (has_sheet and each.verdict == "trust"):
            by_step.setdefault(each.next_step, []).append(each.criterion)
    steps, said = [], set[str]()
    for step, names in by_step.items():
        sentences = _SENTENCE_END.split(step)
        while len(sentences) > 1 and sentences[-1] in said:
            sentences.pop()
        said.update(sentences)
        scope = f"On {listed_in_quotes(names)}: " if len(names) < len(result.criteria) else ""
        steps.append(scope + " ".join(sentences))
    if not has_sheet:
        return [Note("Next", steps[0])], steps[1:]
    only = f"Use its scores only on {listed_in_quotes(each.criterion for each in trusted)}. " if steps else ""
    return list(_sheet_for_people(result, only)), steps


def _sheet_for_people(result: Calibrated, opening: str) -> Iterator[Block]:
    assert result.out
    anywhere = " on one criterion or more" if len(result.criteria) > 1 else ""
    yield Note(
        "Next",
        f"{opening}Have people label the {count(result.undecided, 'answer')} that it left undecided{anywhere}. "
        f"Then run {Command('merge')} to join their labels with its scores. The line below writes their sheet. Add "
        f"{Option('items')} to show the answers' text, and {Option('human')} to skip those that have a label.",
    )
    table = f"./{result.out}" if result.out.startswith("-") else result.out
    yield Verbatim(Command("sample", table, abstained=True, n=result.undecided, out="rest.xlsx").line)


def _figures(result: Calibrated) -> Iterator[Block]:
    """Draw each criterion's charts. Only the first of each kind says how to read it."""
    has_bars = has_curve = False
    for each in result.criteria:
        if each.before.defined and each.after.defined:
            bars = _before_and_after(each, result.level)
            is_first = not has_bars and not _is_unchanged(each)
            yield replace(bars, legend=_LEGEND) if is_first else bars
            has_bars |= is_first
        if each.routing and any(tried.error.defined for tried in each.routing.tried):
            yield _error_curve(each, each.routing, is_explained=has_curve)
            has_curve = True


def _before_and_after(each: CriterionCalibration, level: float) -> Figures:
    figures = gain_figures("a single judge", "the calibrated judge", each.before, each.after, each.gain)
    if _is_unchanged(each):
        figures = figures[1:2]
    if each.routing and each.on_decided and each.on_decided.defined:
        figures = [replace(figure, meaning=f"with no {each.unit} left to people") for figure in figures]
        name = f"Kappa on the {percent(each.routing.share)} that it decides"
        figures.append(Figure(name, each.on_decided, decimal, "the verdict goes by this one", axis=(0, 1)))
    return Figures(f'Kappa on "{each.criterion}"', figures, level=level)


def _error_curve(each: CriterionCalibration, routing: Routing, is_explained: bool) -> ErrorCurve:
    errors = {tried.share: tried.error for tried in routing.tried if tried.error.defined}
    legend = [
        f"It decides the {each.unit}s that it is surest of first. Each upright line is the range in which its true "
        "error probably lies, and must stay under the dashed line."
    ] * (not is_explained)
    if not routing.share and (first := routing.likeliest):
        legend.append(f"Its best chance was at {percent(first.share)}. That line is too high, so it decides nothing.")
    if any(share > routing.share and error.below(routing.max_error) for share, error in errors.items()):
        legend.append("The search ends at the first share that fails, since a later one may pass by luck.")
    title = f'How often it is wrong on "{each.criterion}", by the share that it decides'
    return ErrorCurve(title, " ".join(legend), errors, routing.max_error, routing.share)


def _members(result: Calibrated) -> Iterator[Block]:
    juries = [each for each in result.criteria if len(each.members) > 1]
    if not juries:
        return
    yield Paragraph(
        '"Kappa alone" is a judge\'s own agreement with people. "Adds" is how much kappa the jury would lose without '
        "it. The likely range of each is in brackets."
    )
    if idle := _idlest(juries):
        others = dict.fromkeys(member.judge for each in juries for member in each.members if member.judge != idle)
        yield Paragraph(
            f'"{idle}" seems to add nothing{" on any criterion" if len(juries) > 1 else ""}. To stop paying for it, '
            f"calibrate again with {Option('judge', list(others))}. Drop only one judge at a time, since two can each "
            "look idle because they stand in for each other."
        )
    for each in juries:
        columns = {
            f'Judge, on "{each.criterion}"': [member.judge for member in each.members],
            "Kappa alone": [cell(member.alone, decimal) for member in each.members],
            "Adds": [_adds(member) for member in each.members],
        }
        if any(member.cost is not None for member in each.members):
            costs = (member.cost for member in each.members)
            columns["Cost of 1,000 answers"] = ["-" if cost is None else dollars(cost) for cost in costs]
        yield Cells(tuple(columns), list(zip(*columns.values(), strict=True)))


def _idlest(juries: list[CriterionCalibration]) -> str | None:
    """Name one judge that no criterion would miss, since leaving it out drops it from them all.

    It is the costliest such judge or, at equal cost, the one that is missed least where it is missed most.
    """
    members = [member for each in juries for member in each.members]
    if not any(member.adds.defined for member in members):
        return None
    most_missed: dict[str, float] = {}
    for member in members:
        loss = member.adds.point if member.adds.defined else math.inf if member.used else 0.0
        most_missed[member.judge] = max(loss, most_missed.get(member.judge, loss))
    costs = {member.judge: member.cost or 0 for member in members}
    idle = [name for name, loss in most_missed.items() if loss < _NEGLIGIBLE]
    return max(idle, key=lambda name: (costs[name], -most_missed[name]), default=None)


def _adds(member: Member) -> str:
    if member.adds.defined:
        return cell(member.adds, decimal)
    return "used" if member.used else "not used"


def _files(result: Calibrated) -> Iterator[Block]:
    if result.out:
        written = [each for each in result.criteria if each.method != "total"]
        is_fitted = not result.from_recipe and any(each.method != "judge" and each.after.defined for each in written)
        name = judge_name(f'"{result.judge}"', result.mock)
        held_out = " No answer's own label shaped its score, so the same labels can audit them." if is_fitted else ""
        yield Paragraph(f"Wrote the scores of {name} to {result.out}.{held_out}")
    if result.saved:
        yield Paragraph(
            f"Saved the calibration as a recipe, {result.saved}. {Option('recipe')} applies it to new scores, with no "
            "labels."
        )


def merge_document(result: MergeResult) -> Document:
    blocks: list[Block] = [
        Headline(
            f"Wrote {result.out}. The judge made {count(result.by_judge, 'decision')}, and people made "
            f"{result.by_people:,}."
        )
    ]
    if result.overruled:
        step = "To grade the judge, audit its own scores: this table no longer shows those errors."
        blocks.append(Paragraph(f"People overruled {result.overruled:,} of the judge's scores. {step}"))
    if result.undecided:
        step = (
            f"Label those answers ({Command('sample', abstained=True)}), or ask one more rater where the raters are "
            "evenly split. Then merge again."
        )
        blocks.append(Note("Next", f"It still lacks {count(result.undecided, 'decision')}. {step}"))
    return Document("Final decisions", [Part(blocks), notes_part(result.notes)])
