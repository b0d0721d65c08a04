"""An audit as a document: the verdicts, then the evidence for each, then the limits."""

from collections.abc import Iterator

from judgeaudit.audit.checks.examples import Example
from judgeaudit.audit.checks.ranking import Ranking
from judgeaudit.audit.result import Audit, CriterionAudit, JudgeAudit
from judgeaudit.audit.rules.gates import gate_format
from judgeaudit.audit.verdict import VERDICT_WORDS, Verdict
from judgeaudit.core.wording import decimal, listed, percent, points, signed
from judgeaudit.report import figures, prose, tables
from judgeaudit.report.document import (
    Bar,
    Bars,
    Block,
    Bullets,
    Caption,
    Card,
    Document,
    Heading,
    Heatmap,
    LengthChart,
    Part,
    Quote,
    Quotes,
    Text,
    Tone,
    closing,
    interval_note,
)
from judgeaudit.report.figures import Figure
from judgeaudit.report.provenance import describe, model_changes
from judgeaudit.report.tables import Cells

MOST_QUOTES = 150
"""In one report, however many judges and criteria it has."""

_TONES: dict[Verdict, Tone] = {"trust": "good", "distrust": "bad", "inconclusive": "open"}
_OVERVIEW_FROM = 3
_LABEL_DESIGNS = {
    "random": "taken to be a random draw from those scored",
    "stratified": "drawn at random within bands of the judge's score, and weighted back",
    "balanced": "drawn at random within each human class",
    "handpicked": "picked by hand",
}


def audit_document(audit: Audit, command: str | None) -> Document:
    each = MOST_QUOTES // (3 * sum(len(judge.criteria) for judge in audit.judges))
    terms = Part("Reading the figures", [Text(prose.TERMS), Text(interval_note(audit.method.level))])
    parts = [*_overview(audit), *map(_verdicts, audit.judges), terms, *map(_ranking, audit.rankings)]
    if audit.blind_spots:
        parts.append(
            Part("Mistakes that the judges share", [Bullets(list(map(prose.blind_spots_line, audit.blind_spots)))])
        )
    for judge in audit.judges:
        parts += (
            Part(
                f"Evidence on {criterion.criterion}, for {judge.judge}", list(_evidence(criterion, max(each, 1))), True
            )
            for criterion in judge.criteria
        )
        if remarks := prose.judge_remarks(judge):
            parts.append(Part(f"Across the criteria, for {judge.judge}", [Bullets(remarks)]))
    limits = [audit.scope, *audit.notes]
    parts += closing(limits, _method(audit), {"rubric": audit.rubric_hash, **audit.input_hashes}, command)
    return Document(f"Can the judge be trusted on {audit.rubric}?", audit.claim, parts)


def _overview(audit: Audit) -> list[Part]:
    if len(audit.judges) < _OVERVIEW_FROM:
        return []
    rows: list[tuple[str, ...]] = [
        (words, listed(names))
        for verdict, words in VERDICT_WORDS.items()
        if (names := [judge.judge for judge in audit.judges if judge.verdict == verdict])
    ]
    return [Part("At a glance", [Cells(("Verdict", "Judges"), rows)])]


def _verdicts(judge: JudgeAudit) -> Part:
    cards = [Card(_TONES[each.verdict], each.summary, each.warnings, each.next_step) for each in judge.criteria]
    remarks = model_changes(judge.provenance)
    return Part(f"{prose.judge_title(judge)}: {VERDICT_WORDS[judge.verdict].lower()}", [*cards, Bullets(remarks)])


def _ranking(ranking: Ranking) -> Part:
    note = "The ranking is by agreement alone, whatever the verdicts. Brackets hold the interval."
    return Part(
        f"Ranking on {ranking.criterion}", [Text(f"{ranking.finding} {note}"), tables.ranking_table(ranking)], True
    )


def _evidence(audit: CriterionAudit, quotes: int) -> Iterator[Block]:
    yield Text(f"Scale: {audit.scale.describe()}. {prose.counts_line(audit)}")
    if audit.gates:
        yield Heading("Against the gates")
        yield Caption("To be trusted, the whole bar must lie to the right of the dashed gate.")
        yield _gates(audit)
    yield Bullets(prose.remarks(audit))
    if audit.agreement:
        yield Heading("Where it differs from people")
        yield Caption(
            "Numbers of answers. Those in the boxed diagonal got the same label from both. "
            "An answer with several labels or judgments is split among the cells."
        )
        yield Heatmap(audit.agreement.confusion)
    if audit.length and audit.length.bands:
        yield Heading("Score against length")
        yield Caption(
            "Longer answers may deserve more. The sign of bias is a judge's line that pulls away from the people's."
        )
        yield LengthChart(audit.length.bands, audit.scale.bounds, decimal if audit.scale.numeric else percent)
    if audit.probes:
        yield Heading("Probes")
        yield Caption("Each changes one thing in an answer and asks again. The dashed lines mark what is tolerated.")
        yield _probes(audit)
    yield Heading("By slice")
    if audit.slices:
        yield Caption("Kappa in each part of the data, against the gate.")
        yield _slices(audit)
    else:
        yield Caption("None were asked for. --by FIELD splits the results by any column of the items.")
    gated = {figures.gate_figure(audit, gate).name for gate in audit.gates}
    for heading, group in figures.all_figures(audit).items():
        yield Heading(heading)
        yield Bars([Bar(figure, figure.axis) for figure in group if figure.name not in gated])
    examples = {
        "Worst disagreements": audit.disagreements,
        "Lowest scores": audit.lowest,
        "Least stable": audit.least_stable,
    }
    if any(examples.values()):
        yield Heading("Examples")
        yield from (Quotes(title, list(map(_quote, found[:quotes]))) for title, found in examples.items() if found)


def _gates(audit: CriterionAudit) -> Bars:
    bars = []
    for gate in audit.gates:
        figure = figures.gate_figure(audit, gate)
        outcome = {"met": "met", "missed": "missed", "open": "not settled"}[gate.status]
        bars.append(Bar(figure, figure.axis, (gate.threshold,), f"Gate {gate_format(gate)(gate.threshold)}: {outcome}"))
    return Bars(bars)


def _probes(audit: CriterionAudit) -> Bars:
    half = (audit.scale.bounds[1] - audit.scale.bounds[0]) / 2 if audit.scale.numeric else 0.5
    bars = []
    for probe in audit.probes:
        for dose in probe.doses:
            name, result = f"{probe.probe} {dose.dose}".strip(), "exempt" if probe.exempt else dose.status
            if dose.expect == "fail":
                figure, axis = (
                    Figure(name, dose.effect, percent, "of the answers that passed, the share that still do"),
                    (0.0, 1.0),
                )
            else:
                meaning = f"how far the score moves{'' if audit.scale.numeric else ', in points'}"
                figure, axis = (
                    Figure(name, dose.effect, signed if audit.scale.numeric else points, meaning),
                    (-half, half),
                )
            bars.append(Bar(figure, axis, dose.limits, result))
    return Bars(bars)


def _slices(audit: CriterionAudit) -> Bars:
    bars = []
    for part in audit.slices:
        score = tables.cell(part.score.judge if part.score else None, figures.score_format(audit))
        name, notes = f"{part.field} = {part.value}", tables.slice_notes(part)
        if kappa := tables.slice_kappa(audit, part):
            gates = tuple(gate.threshold for gate in audit.gates[:1])
            bars.append(Bar(Figure(name, kappa, decimal, f"the judge's score: {score}"), (0, 1), gates, notes))
        elif part.score:
            figure = Figure(
                name, part.score.judge, figures.score_format(audit), "the judge's score; there are no labels"
            )
            bars.append(Bar(figure, audit.scale.bounds, (), notes))
    return Bars(bars)


def _quote(example: Example) -> Quote:
    title = f"{example.id}: judge {example.judge}{f'; people {example.human}' if example.human else ''}"
    return Quote(title, {"Input": example.input, "Answer": example.output, "The judge's reason": example.explanation})


def _method(audit: Audit) -> list[str]:
    method = audit.method
    lines = [f"{judge.judge}: {describe(judge.provenance)}" for judge in audit.judges if judge.provenance]
    settings = "; ".join(f"{key}: {' or '.join(values)}" for key, values in audit.output_settings.items())
    compared = {"each": "each of {} separately", "consensus": "the consensus of {}"}
    return [
        *lines,
        *filter(None, [prose.unrecorded(audit).strip()]),
        f"How the answers were sampled: {settings or 'not recorded'}.",
        f"The labelled answers were {_LABEL_DESIGNS[method.label_design]}.",
        f"For an answer, it compares {compared[method.judgments].format('its judgments')} with "
        f"{compared[method.raters].format('its labels')}. Seed {method.seed}.",
    ]
