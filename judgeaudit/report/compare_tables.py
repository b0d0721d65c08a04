"""A comparison's sentences and tables as plain text, for every report to lay out in its own way."""

from judgeaudit.audit.verdict import VERDICT_WORDS
from judgeaudit.core.wording import Format, count, decimal, points, signed
from judgeaudit.decide.compare.conditions import setting_text
from judgeaudit.decide.compare.result import Comparison, Comparisons, Disagreement
from judgeaudit.report.figures import Figure, precise_percent
from judgeaudit.report.provenance import describe, dollars, judge_name
from judgeaudit.report.tables import Cells, cell
from judgeaudit.stats.paired import EXACT

_UNRECORDED = "not recorded"


def difference_format(comparison: Comparison) -> Format:
    return signed if comparison.scale.numeric else points


def p_text(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"= {p:.3f}"


def counts_line(each: Comparison) -> str:
    basis = each.corrected if each.corrected.defined else each.difference
    test = f"{'With the labels, the' if each.corrected.defined else 'The'} {'exact McNemar ' * (basis.method == EXACT)}"
    holm = (
        "" if each.p_adjusted == each.p_value else f"; allowing for the other candidates, p {p_text(each.p_adjusted)}"
    )
    line = (
        f"On {count(each.pairs, 'pair')} the judge gives {each.candidate} {count(each.wins, 'win')} and "
        f"{each.losses:,} loss{'' if each.losses == 1 else 'es'}. {test}p {p_text(each.p_value)}{holm}."
    )
    left = each.unpaired
    causes = {f"only for {each.baseline}": left.baseline_only, f"only for {each.candidate}": left.candidate_only}
    if left_out := [f"{n:,} {cause}" for cause, n in (causes | {"with a failed judgment": left.failed}).items() if n]:
        line += f" Cases left unpaired: {', '.join(left_out)}."
    if each.judge_verdict:
        line += f" The saved audit of this judge says: {VERDICT_WORDS[each.judge_verdict].lower()}."
    return line


def comparison_figures(each: Comparison) -> list[Figure]:
    write, unit = (decimal, "") if each.scale.numeric else (precise_percent, ", points")
    figures = [
        Figure(each.baseline, each.baseline_score, write, "the baseline's score on the paired cases, by the judge"),
        Figure(each.candidate, each.candidate_score, write, "the candidate's score on the same cases"),
        Figure(f"Difference{unit}", each.difference, difference_format(each), "candidate minus baseline, by the judge"),
        Figure(f"Corrected{unit}", each.corrected, difference_format(each), "the same, corrected by the human labels"),
    ]
    return [figure for figure in figures if figure.estimate.defined]


def slice_table(each: Comparison) -> Cells:
    rows: list[tuple[str, ...]] = [
        (
            f"{part.field}={part.value}",
            f"{part.difference.n:,}",
            f"{part.wins}-{part.losses}",
            cell(part.difference, difference_format(each)),
            p_text(part.p_adjusted).removeprefix("= "),
        )
        for part in each.slices
    ]
    return Cells(("Slice", "Pairs", "Won-lost", "Judge's difference", "Holm p"), rows)


def system_table(result: Comparisons) -> Cells:
    rows: list[tuple[str, ...]] = [
        (
            each.system,
            _UNRECORDED if each.latency_median is None else f"{each.latency_median:.3g} s",
            _UNRECORDED if each.cost_mean is None else dollars(each.cost_mean),
            _UNRECORDED if each.attempts_mean is None else f"{each.attempts_mean:.3g}",
            "; ".join(f"{key}: {setting_text(values)}" for key, values in (each.settings or {}).items()) or _UNRECORDED,
        )
        for each in result.systems
    ]
    return Cells(("System", "Latency", "Cost each", "Attempts", "Settings"), rows)


def lost_and_won(each: Comparison) -> dict[str, list[Disagreement]]:
    lost = [case for case in each.disagreements if case.candidate.score < case.baseline.score]
    return {"Lost": lost, "Won": [case for case in each.disagreements if case not in lost]}


def judged_by(result: Comparisons) -> str:
    made = describe(result.provenance) if result.provenance else "Its model and settings are not recorded."
    return f"Judged by {judge_name(result.judge, result.mock)} on rubric {result.rubric} ({result.rubric_hash}). {made}"
