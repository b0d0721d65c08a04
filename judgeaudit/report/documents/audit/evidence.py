"""The evidence on one judge, criterion by criterion."""

from collections.abc import Iterator
from dataclasses import replace

from judgeaudit.audit.checks.agreement import Confusion
from judgeaudit.audit.checks.length_bands import LengthBand
from judgeaudit.audit.result import Audit, Choice, CriterionAudit, JudgeAudit
from judgeaudit.audit.rules.gates import gate_format
from judgeaudit.audit.verdict import VERDICT_WORDS
from judgeaudit.core.scale import Scale
from judgeaudit.core.wording import decimal, percent
from judgeaudit.report.charts import Band, Figures, Heatmap, LineChart
from judgeaudit.report.document import Block, Bullets, Note, Paragraph, Part
from judgeaudit.report.documents.audit import figures, findings
from judgeaudit.report.documents.audit.quotes import Allowance, other_quotes, telling_quotes
from judgeaudit.report.documents.audit.slices import slice_blocks
from judgeaudit.report.documents.audit.verdicts import card_of
from judgeaudit.report.documents.shared.probes import probe_figures

_GATE_OUTCOMES = {"met": "met", "missed": "missed", "open": "not settled"}


def judge_evidence(audit: Audit, judge: JudgeAudit, choice: Choice, allowance: Allowance) -> Iterator[Part]:
    """A lone judge's cards are on the first screen. Those of several open their evidence."""
    is_alone = len(audit.judges) == 1
    if judge.judge != choice.judges[0].judge:
        allowance = allowance.for_a_runner_up
    for each in judge.criteria:
        title, step = f"Evidence on {each.criterion}", _own_step(each, choice)
        opening: list[Block] = [step] if step else []
        if not is_alone:
            title += f", for {judge.judge}: {VERDICT_WORDS[each.verdict].lower()}"
            opening = [replace(card_of(each), next_step=step)]
        yield Part([*opening, *_criterion_evidence(each, audit.method.level, allowance)], title, "evidence")
    if found := findings.across_criteria(judge):
        yield Part([Bullets(found)], "Across the criteria" + ("" if is_alone else f", for {judge.judge}"), "evidence")


def _own_step(audit: CriterionAudit, choice: Choice) -> Note | None:
    """Unless the first screen has given it, there perhaps with a small first letter, or said which judge to use."""
    is_given = audit.next_step[1:] in choice.next_step or (audit.verdict == "trust" and not audit.abstentions)
    return None if is_given else Note("Next", audit.next_step)


def _criterion_evidence(audit: CriterionAudit, level: float, allowance: Allowance) -> Iterator[Block]:
    yield Paragraph(findings.counts_line(audit))
    if audit.gates:
        allowing = audit.sequential or audit.split
        yield from _beyond_the_gates(audit)
        yield _gates(audit, allowing.level if allowing else level)
    yield Bullets(findings.of_criterion(audit))
    yield from telling_quotes(audit, allowance)
    if audit.agreement:
        yield _confusion(audit.agreement.confusion)
    if audit.length and audit.length.bands:
        yield _length_chart(audit.length.bands, audit.scale)
    if any(probe.doses for probe in audit.probes):
        yield probe_figures(audit.probes, audit.scored_on or audit.scale)
    yield from slice_blocks(audit)
    for title, group in figures.ungated_figures(audit).items():
        yield Figures(title, group, level=level)
    yield from other_quotes(audit, allowance)


def _beyond_the_gates(audit: CriterionAudit) -> Iterator[Paragraph]:
    """Says so where the gates alone would give another verdict than the one above them."""
    statuses = {gate.status for gate in audit.gates}
    by_the_gates = "distrust" if "missed" in statuses else "inconclusive" if "open" in statuses else "trust"
    if by_the_gates != audit.verdict:
        yield Paragraph(f"The gates below do not decide this verdict. {audit.reasons[0].text}")


def _gates(audit: CriterionAudit, level: float) -> Figures:
    shown = [
        replace(
            figures.gate_figure(audit, gate),
            write=gate_format(gate),
            marks=(gate.threshold,),
            result=f"Gate {gate_format(gate)(gate.threshold)}: {_GATE_OUTCOMES[gate.status]}",
        )
        for gate in audit.gates
    ]
    legend = (
        "A gate, the dashed line, is met when the whole bar lies to its right. Trust needs that, and no other fault."
    )
    return Figures("Against the gates", shown, legend, level=level)


def _confusion(confusion: Confusion) -> Heatmap:
    return Heatmap(
        "Where it differs from people",
        legend="Numbers of answers. Those in the boxed diagonal got the same label from both. "
        "An answer with several labels or judgments is split among the cells.",
        down="People said",
        across="Judge said",
        labels=confusion.labels,
        counts=confusion.counts,
    )


def _length_chart(bands: list[LengthBand], scale: Scale) -> LineChart:
    lines = {"Judge": [band.judge for band in bands]}
    if by_people := [band.human for band in bands if band.human]:
        lines["People"] = by_people
    return LineChart(
        "Score against length",
        legend="Longer answers may deserve more. The sign of bias is a judge's line that pulls away from the people's.",
        across="Length of the answer, in characters",
        bands=[Band(band.shortest, band.longest, band.judge.n) for band in bands],
        lines=lines,
        axis=scale.bounds,
        write=decimal if scale.numeric else percent,
    )
