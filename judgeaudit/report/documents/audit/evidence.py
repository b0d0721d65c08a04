"""The evidence on one criterion, for one judge."""

from collections.abc import Iterator
from dataclasses import replace

from judgeaudit.audit.checks.agreement import Confusion
from judgeaudit.audit.checks.examples import Example
from judgeaudit.audit.checks.length_bands import LengthBand
from judgeaudit.audit.result import CriterionAudit
from judgeaudit.audit.rules.gates import gate_format
from judgeaudit.core.scale import Scale
from judgeaudit.core.wording import decimal, percent
from judgeaudit.report.charts import Band, Figures, Heatmap, LineChart
from judgeaudit.report.document import Block, Bullets, Paragraph, Quote, Quotes
from judgeaudit.report.documents.audit import figures, findings
from judgeaudit.report.documents.audit.slices import slice_blocks
from judgeaudit.report.documents.shared.probes import probe_figures

KINDS_OF_EXAMPLE = 3

_GATE_OUTCOMES = {"met": "met", "missed": "missed", "open": "not settled"}


def criterion_evidence(audit: CriterionAudit, level: float, quotes: int, in_place: int) -> Iterator[Block]:
    yield Paragraph(findings.counts_line(audit))
    if audit.gates:
        allowing = audit.sequential or audit.split
        yield _gates(audit, allowing.level if allowing else level)
    yield Bullets(findings.of_criterion(audit))
    if audit.agreement:
        yield _confusion(audit.agreement.confusion)
    if audit.length and audit.length.bands:
        yield _length_chart(audit.length.bands, audit.scale)
    if any(probe.doses for probe in audit.probes):
        yield probe_figures(audit.probes, audit.scored_on or audit.scale)
    yield from slice_blocks(audit)
    for title, group in figures.ungated_figures(audit).items():
        yield Figures(title, group, level=level)
    yield from _examples(audit, quotes, in_place)


def _gates(audit: CriterionAudit, level: float) -> Figures:
    shown = [
        replace(
            figures.gate_figure(audit, gate),
            marks=(gate.threshold,),
            result=f"Gate {gate_format(gate)(gate.threshold)}: {_GATE_OUTCOMES[gate.status]}",
        )
        for gate in audit.gates
    ]
    legend = "To be trusted, the whole bar must lie to the right of the dashed gate."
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


def _examples(audit: CriterionAudit, most: int, in_place: int) -> list[Quotes]:
    lists = [
        Quotes("Worst disagreements", list(map(quote_of, audit.disagreements[:most])), essential=in_place),
        Quotes(
            "Lowest scores" if audit.higher_is_better else "Worst scores",
            list(map(quote_of, audit.lowest[:most])),
            essential=0,
        ),
        Quotes("Least stable", list(map(quote_of, audit.least_stable[:most])), essential=0),
    ]
    return [each for each in lists if each.quotes]


def quote_of(example: Example) -> Quote:
    people = f"; people {example.human}" if example.human else ""
    texts = {"Input": example.input, "Answer": example.output, "Judge": example.explanation, "People": example.note}
    labels = {"input": "Input", "output": "Answer", "context": "Context"}
    return Quote(
        f"{example.id}: judge {example.judge}{people}",
        texts,
        {"Context": example.context},
        in_steps=[labels[column] for column in example.in_steps],
        images=example.images,
    )
