"""Builds the part of an audit's report that gives the evidence on one judge, criterion by criterion."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Self

from judgeaudit.advice import Option
from judgeaudit.audit.checks.agreement import Confusion
from judgeaudit.audit.checks.examples import Example
from judgeaudit.audit.checks.length import LengthBand
from judgeaudit.audit.checks.raters import AltTest
from judgeaudit.audit.checks.slices import Slice
from judgeaudit.audit.result import Audit, Choice, CriterionAudit, JudgeAudit, gravest
from judgeaudit.audit.rules.gates import gate_format
from judgeaudit.audit.verdict import VERDICT_WORDS
from judgeaudit.core.formatting import Format, count, counted, decimal, listed, listed_in_quotes, percent
from judgeaudit.core.result import Section
from judgeaudit.core.scale import Scale
from judgeaudit.evidence.settings import Settings
from judgeaudit.report.charts import Band, Figure, Figures, Heatmap, LineChart, cell
from judgeaudit.report.document import Block, Bullets, Card, Note, Paragraph, Part, Quote, Quotes
from judgeaudit.report.documents.audit import figures, uses
from judgeaudit.report.documents.shared import (
    VERDICT_TONES,
    card,
    characters_for_each,
    probe_figures,
    quotes_for_each,
    score_format,
)
from judgeaudit.stats.estimate import Estimate

_LAID_OUT = ("length", "position", "humans", "budget", "severity")
"""The sections whose finding `_findings` puts in a place of its own."""
_FAILURES = {
    "missing": "had no row",
    "unparsed": "could not be read",
    "off_scale": "fell outside the scale",
    "truncated": "got a reply that was cut off",
    "refused": "met a refusal",
    "too_long": "did not fit the model's context",
}

_SCORE = "Judge's score"

_LISTS_PER_CRITERION = 3
_QUOTES_IN_PLACE = 3
_QUOTES_OF_A_RUNNER_UP = 2
_LABELS = {
    "input": "Input",
    "reference": "Reference",
    "output": "Answer",
    "output_a": "Answer A",
    "output_b": "Answer B",
    "context": "Context",
}

_GATE_OUTCOMES = {"met": "met", "missed": "missed", "open": "not settled"}


@dataclass(frozen=True)
class QuoteBudget:
    """How much of one list of examples a report quotes."""

    quotes: int
    characters: float
    in_place: int
    """How many quotes a medium that cannot fold shows."""
    was_asked_for: bool = False
    every_kind: bool = True
    """Whether to quote every kind of example, or only those that bear on the verdict."""

    @classmethod
    def of(cls, audit: Audit, in_place: int | None) -> Self:
        """Share the report's room among its lists, unless a number of examples was asked for: those are all given."""
        if in_place is not None or audit.method.examples != Settings.examples:
            return cls(audit.method.examples, float("inf"), in_place or _QUOTES_IN_PLACE, was_asked_for=True)
        lists = _LISTS_PER_CRITERION * max(1, sum(len(judge.criteria) for judge in audit.judges))
        return cls(quotes_for_each(lists), characters_for_each(lists), _QUOTES_IN_PLACE)

    @property
    def folded(self) -> Self:
        return replace(self, in_place=0)

    @property
    def for_a_runner_up(self) -> Self:
        return (
            self
            if self.was_asked_for
            else replace(self, quotes=min(self.quotes, _QUOTES_OF_A_RUNNER_UP), every_kind=False)
        )

    def for_a_rejection(self, judges: int) -> Self:
        """Make room for the mistakes that cost a judge its trust, however many other lists the report has."""
        if self.was_asked_for:
            return self
        characters = max(self.characters, characters_for_each(judges))
        return replace(self, quotes=max(self.quotes, Settings.examples), characters=characters)


def judge_evidence(audit: Audit, judge: JudgeAudit, choice: Choice, budget: QuoteBudget) -> Iterator[Part]:
    """Yield a part for each criterion. With several judges it opens with its verdict, which a lone judge has above."""
    is_alone = len(audit.judges) == 1
    is_first, deciding = judge.judge == choice.judges[0].judge, gravest(judge.criteria)
    for each in judge.criteria:
        own = budget if is_first else budget.for_a_runner_up
        if each is deciding and each.verdict != "trust":
            own = own.for_a_rejection(len(audit.judges))
        title, step = evidence_title(each, None if is_alone else judge.judge), _own_step(judge.judge, each, choice)
        opening: list[Block] = [step] if step else []
        if not is_alone:
            opening = [replace(card_of(each), next_step=step)]
        if not is_alone or len(judge.criteria) > 1:
            opening += uses.evidence_blocks(each)
        yield Part([*opening, *_criterion_evidence(each, audit.method.level, own)], title, "evidence")
    if found := _findings_across_criteria(judge):
        yield Part([Bullets(found)], "Across the criteria" + ("" if is_alone else f", for {judge.judge}"), "evidence")


def evidence_title(audit: CriterionAudit, judge: str | None) -> str:
    whose = "" if judge is None else f", for {judge}: {VERDICT_WORDS[audit.verdict].lower()}"
    return f"Evidence on {audit.criterion}{whose}"


def _own_step(judge: str, audit: CriterionAudit, choice: Choice) -> Note | None:
    """Return the criterion's next step, unless the decision has given it or has said which judge to use."""
    is_given = audit.criterion in choice.next_step_from.get(judge, ())
    is_plain_trust = audit.verdict == "trust" and not audit.abstentions
    return None if is_given or is_plain_trust or not audit.next_step else Note("For this verdict", audit.next_step)


def _criterion_evidence(audit: CriterionAudit, level: float, budget: QuoteBudget) -> Iterator[Block]:
    yield Paragraph(_counts_line(audit))
    if audit.gates:
        allowing = audit.sequential or audit.split
        yield from _note_if_gates_do_not_decide(audit)
        yield _gates(audit, allowing.level if allowing else level)
    yield Bullets(_findings(audit))
    yield from _deciding_quotes(audit, budget)
    if audit.agreement:
        yield from _confusion(audit.agreement.confusion, audit.labels.noun)
    if audit.length and audit.length.bands:
        yield _length_chart(audit.length.bands, audit.scale)
    if any(probe.doses for probe in audit.probes):
        yield probe_figures(audit.probes, audit.scored_on or audit.scale)
    yield from _slice_blocks(audit)
    for title, group in figures.ungated_figures(audit).items():
        yield Figures(title, group, level=level)
    yield from _other_quotes(audit, budget)


def _counts_line(audit: CriterionAudit) -> str:
    counts = audit.counts
    unscored = counts.failed + counts.abstained + counts.not_applicable
    parts = [f"Judgments: {counts.judgments - unscored:,} of {counts.judgments:,} scored"]
    parts += [f"{counts.abstained:,} left to a person"] if counts.abstained else []
    parts += [f"{counts.not_applicable:,} not applicable"] if counts.not_applicable else []
    if audit.failures:
        parts += [f"{n:,} {_FAILURES.get(cause, 'failed')} ({cause})" for cause, n in audit.failures.by_cause.items()]
    items = f"{count(counts.items, 'item')}, {counts.labelled:,} labelled"
    if facts := audit.checklist:
        items = f"{counted(counts.items, facts.answers)}; {counts.labelled:,} labelled, on {facts.labelled_answers:,}"
    line = f"Scale: {_scale(audit)}. {items}. {'; '.join(parts)}."
    if audit.score and audit.score.bounds:
        low, high = map(score_format(figures.score_scale(audit)), audit.score.bounds)
        whatever = "Whatever those would have been"
        if counts.abstained:
            whatever = "With people's labels where it abstained, and any score where there is none"
        if low != high:
            line += f" {whatever}, the judge's {figures.score_scale(audit).score_name} is from {low} to {high}."
    return line


def _scale(audit: CriterionAudit) -> str:
    if audit.checklist:
        has_faults = audit.checklist.faults_found is not None
        return f"a checklist, where a check passes if it is met{', and a fault if it is unmet' * has_faults}"
    if audit.total:
        return f"0 to 1, worked out from {listed_in_quotes(audit.total.parts)}"
    if audit.scored_on:
        passing = f"{audit.pass_at:g} or {'more' if audit.higher_is_better else 'less'}"
        return f"{audit.scored_on.describe()}, taken as a pass at {passing}"
    return audit.scale.describe() + ("; lower is better" if audit.scale.numeric and not audit.higher_is_better else "")


def _note_if_gates_do_not_decide(audit: CriterionAudit) -> Iterator[Paragraph]:
    """Point out where the gates alone would give another verdict than the one above them."""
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


def _findings(audit: CriterionAudit) -> list[str]:
    """Return all that was found on a criterion, beyond the leading reason and the warnings."""
    found = [reason.text for reason in audit.reasons[1:] if reason.text not in audit.warnings]
    found += [reason.text for reason in audit.calibration.findings] if audit.calibration else []
    found += [bias.finding for bias in (audit.length, audit.position) if bias and bias.status != "flagged"]
    if audit.length and audit.length.second_look:
        found.append(
            "The finding on length rests on answers with one label, which are worth a second look. "
            f"{Option('json')} lists them, as length.second_look."
        )
    if audit.humans:
        found += [audit.humans.finding, *_alt_test(audit.humans.alt_test, [audit])]
    # A rule may have given the same sentence as a reason.
    found += [finding for finding in _findings_of_other_checks(audit) if finding not in found]
    if audit.budget:
        found.append(audit.budget.finding)
    if audit.not_checked:
        found.append(f"Not checked: {listed(audit.not_checked)}.")
    return found


def _alt_test(test: AltTest | None, criteria: list[CriterionAudit]) -> list[str]:
    """Give a published test's result, which must not read as a second answer on standing in for a rater."""
    if test is None:
        return []
    answers = {use.verdict for each in criteria for use in each.uses if use.use == "replace_rater"}
    matched = f"{round(test.winning_rate * test.raters):,} of the {count(test.raters, 'rater')}"
    text = (
        f"In the alternative annotator test, which papers often quote, it keeps up with {matched}, where half are "
        f"needed. It is at least as close as a rater to the other raters {percent(test.advantage_probability)} of the "
        f"time (the advantage probability), and is given a head start of {100 * test.epsilon:g} points."
    )
    if test.winning_rate >= 0.5 and answers - {"yes"}:
        finding = "it cannot" if answers == {"no"} else "it is not shown that it can"
        where = " on every criterion" * (len(answers) > 1)
        text += f" That makes the test lenient. By this audit's stricter line, {finding} stand in for a rater{where}."
    elif test.winning_rate < 0.5 and answers == {"yes"}:
        text += " That test takes each rater alone. Over all their labels together, it can stand in for a rater."
    return [text]


def _findings_of_other_checks(audit: CriterionAudit) -> list[str]:
    """Return the `finding` of each section with no layout of its own, so that a new check needs no edit here."""
    sections = [getattr(audit, name) for name in type(audit).model_fields if name not in _LAID_OUT]
    findings = [getattr(section, "finding", "") for section in sections if isinstance(section, Section)]
    return [finding for finding in findings if finding]


def _deciding_quotes(audit: CriterionAudit, budget: QuoteBudget) -> list[Quotes]:
    """Quote the answers that bear on the verdict: those that show its fault, or else the worst disagreements."""
    if fault := audit.fault:
        return quotes_of(fault.title, fault.examples, fault.total, budget)
    return _disagreements(audit, budget)


def _disagreements(audit: CriterionAudit, budget: QuoteBudget) -> list[Quotes]:
    total = audit.example_totals.disagreements
    # The count of mistakes leaves out near misses, and answers on which only a minority of the raters differ.
    has_slight = audit.mistakes and audit.mistakes.count and total and total > audit.mistakes.count
    title = "Worst disagreements" + (", with slight ones in the count" if has_slight else "")
    return quotes_of(title, audit.disagreements, total, budget)


def _confusion(confusion: Confusion, noun: str) -> Iterator[Block]:
    yield Heatmap(
        "Where it differs from people",
        legend=f"Each cell counts {noun}s. Those in the boxed cells got the same label from the judge and from people.",
        down="People said",
        across="Judge said",
        labels=confusion.labels,
        counts=confusion.counts,
    )
    written = (Heatmap.write(each) for row in confusion.counts for each in row)
    if fraction := next((each for each in written if "." in each), None):
        yield Paragraph(
            f"A count such as {fraction} is not whole because each {noun} counts once, shared among its labels and "
            "judgments. If two raters gave it different labels, half of it goes in each one's row."
        )


def _length_chart(bands: list[LengthBand], scale: Scale) -> LineChart:
    lines = {"Judge": [band.judge for band in bands]}
    if by_people := [band.human for band in bands if band.human]:
        lines["People"] = by_people
    return LineChart(
        "Checks passed, against length" if scale.per_check else "Score against length",
        legend="Longer answers may deserve more. The sign of bias is a judge's line that pulls away from the people's.",
        across="Length of the answer, in characters",
        bands=[Band(band.shortest, band.longest, band.judge.n) for band in bands],
        lines=lines,
        axis=scale.bounds,
        write=decimal if scale.numeric else percent,
    )


def _slice_blocks(audit: CriterionAudit) -> Iterator[Block]:
    items = f"{audit.labels.noun.capitalize()}s"
    for field, of_checks in dict.fromkeys((part.field, part.of_checks) for part in audit.slices):
        title = f"Checks by {field}" if of_checks else f"By {field}"
        parts = [part for part in audit.slices if (part.field, part.of_checks) == (field, of_checks)]
        if any(part.agreement for part in parts):
            kappas = [_kappa_figure(part, audit) for part in parts]
            yield Figures(title, kappas, "Kappa in each part of the data, against the gate.", quantity="Kappa")
        else:
            scores = [_score_figure(part, _slice_scale(part, audit)) for part in parts]
            yield Figures(
                title, scores, "There are no labels to set these scores against.", quantity=_score_name(parts[0])
            )
        if audit.scale.paired:
            yield Paragraph(f"The judge's score is the {audit.scale.score_name}.")
        partly_scored = [part for part in parts if part.counts.labelled > _kappa(part, audit.scale).n]
        if totals := [f"{part.value} {part.counts.labelled:,}" for part in partly_scored]:
            yield Paragraph(f"{items} with no score are not in n. With them, the labels come to: {listed(totals)}.")


def _kappa_figure(part: Slice, audit: CriterionAudit) -> Figure:
    return Figure(
        part.value,
        _kappa(part, audit.scale),
        decimal,
        axis=(0, 1),
        marks=tuple(gate.threshold for gate in audit.gates if gate.name == "kappa"),
        details={_score_name(part): cell(_score(part), _score_format(_slice_scale(part, audit)))},
        result=_remarks(part),
    )


def _kappa(part: Slice, scale: Scale) -> Estimate:
    if part.agreement is None:
        return Estimate.undefined("no labels")
    return part.agreement.weighted_kappa if scale.numeric else part.agreement.kappa


def _score(part: Slice) -> Estimate:
    return part.score.judge if part.score else part.checks_passed or Estimate.undefined("no score")


def _score_name(part: Slice) -> str:
    return "Judge passes" if part.of_checks else _SCORE


def _slice_scale(part: Slice, audit: CriterionAudit) -> Scale:
    return audit.scale if part.of_checks else figures.score_scale(audit)


def _score_format(scale: Scale) -> Format:
    """Return a format with whole percents, so that a slice fits on a line."""
    return decimal if scale.numeric else percent


def _remarks(part: Slice) -> str:
    remarks = {"judge worse": part.status == "flagged", "too small": part.too_small, "scores low": part.scores_lower}
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def _score_figure(part: Slice, scale: Scale) -> Figure:
    return Figure(part.value, _score(part), _score_format(scale), axis=scale.bounds, result=_remarks(part))


def _other_quotes(audit: CriterionAudit, budget: QuoteBudget) -> list[Quotes]:
    if not budget.every_kind:
        return []
    totals = audit.example_totals
    lowest = "Lowest scores" if audit.higher_is_better else "Worst scores"
    return [
        *(_disagreements(audit, budget.folded) if audit.fault else []),
        *quotes_of(lowest, audit.lowest, totals.lowest, budget.folded),
        *quotes_of("Least stable", audit.least_stable, totals.least_stable, budget.folded),
    ]


def _findings_across_criteria(judge: JudgeAudit) -> list[str]:
    if sum(each.total is None for each in judge.criteria) < 2:
        return []
    halo = [each.finding for each in judge.halo if each.status == "flagged"]
    if judge.halo and not halo:
        halo = ["Its view of one criterion is not shown to colour another."]
    return [*halo, *_alt_test(judge.alt_test, judge.criteria)]


def card_of(audit: CriterionAudit) -> Card:
    return card(VERDICT_TONES[audit.verdict], audit.summary, audit.warnings, audit.next_step)


def quotes_of(title: str, examples: list[Example], total: int | None, budget: QuoteBudget) -> list[Quotes]:
    """Return one block of quotes, or none if there are no examples. Long ones are kept whole, and fewer are quoted."""
    if total == Settings.examples:
        # Asking for so many would change nothing, and so is no way to the rest.
        budget = replace(budget, quotes=total, characters=float("inf"))
    quotes = list(map(_quote, examples[: budget.quotes]))
    sizes = accumulate(sum(map(len, quote.all_texts.values())) for quote in quotes)
    fitting = max(1, sum(size <= budget.characters for size in sizes))
    return [Quotes(title, quotes[:fitting], budget.in_place, total)] if quotes else []


def _quote(example: Example) -> Quote:
    is_pair = example.output_a is not None and example.output_b is not None
    answers = ("output_a", "output_b") if is_pair else ("output",)
    texts = {_LABELS[column]: getattr(example, column) for column in ("input", "reference", *answers)}
    in_steps = [*example.in_steps, *(answers if "output" in example.in_steps else ())]
    people = f"; people {example.human}" if example.human else ""
    subject = example.id
    if check := example.check:
        points = f"{check.points:g} point{'' if abs(check.points) == 1 else 's'}"
        subject += f", check {check.id} ({'a fault, ' * (check.points < 0)}{points})"
        texts = {"Check": check.text} | texts
    return Quote(
        f"{subject}: judge {example.judge}{people}",
        texts | {"Probe": example.when_changed, "Judge": example.explanation, "People": example.note},
        {"Context": example.context},
        in_steps=[_LABELS[column] for column in dict.fromkeys(in_steps) if _LABELS[column] in (*texts, "Context")],
        images=example.images,
    )
