"""A comparison as a document: the verdicts, then the evidence for each, then the limits."""

from collections.abc import Iterator

from judgeaudit.decide.compare.result import Comparison, Comparisons, Disagreement, Outcome
from judgeaudit.report import compare_tables
from judgeaudit.report.audit_document import MOST_QUOTES
from judgeaudit.report.document import (
    Bar,
    Bars,
    Block,
    Caption,
    Card,
    Document,
    Heading,
    Part,
    Quote,
    Quotes,
    Text,
    Tone,
    closing,
    interval_note,
)
from judgeaudit.report.figures import Figure
from judgeaudit.report.provenance import model_changes

_TONES: dict[Outcome, Tone] = {"better": "good", "not_worse": "good", "worse": "bad", "inconclusive": "open"}


def compare_document(result: Comparisons, command: str | None) -> Document:
    quotes = max(1, MOST_QUOTES // (2 * len(result.comparisons)))
    cards: list[Block] = [
        Card(_TONES[each.verdict], each.summary, each.warnings, each.next_step) for each in result.comparisons
    ]
    parts = [Part("Verdict", cards), Part("How the answers were made", [compare_tables.system_table(result)])]
    parts += (
        Part(
            f"Evidence on {each.criterion}: {each.candidate} against {each.baseline}",
            list(_evidence(each, result.margin, quotes)),
            True,
        )
        for each in result.comparisons
    )
    limits = [
        "This speaks for cases like those compared.",
        interval_note(result.level),
        "The p-value is the chance of a gap this large between two systems that are really equal.",
        *model_changes(result.provenance),
        *result.notes,
    ]
    hashes = {"rubric": result.rubric_hash, **result.input_hashes}
    parts += closing(limits, [compare_tables.judged_by(result)], hashes, command)
    return Document(f"Is anything better than {result.comparisons[0].baseline}?", result.claim, parts)


def _evidence(each: Comparison, margin: float | None, quotes: int) -> Iterator[Block]:
    half = (each.scale.bounds[1] - each.scale.bounds[0]) / 2
    marks, shown = (0, -margin) if margin else (0,), compare_tables.comparison_figures(each)
    yield Text(compare_tables.counts_line(each))
    yield Caption("A difference is settled when its whole bar lies to one side of the dashed line at zero.")
    yield Bars(
        [
            *(Bar(figure, (-half, half), marks) for figure in shown[2:]),
            *(Bar(figure, each.scale.bounds) for figure in shown[:2]),
        ]
    )
    if each.slices:
        yield Heading("By slice")
        write = compare_tables.difference_format(each)
        yield Bars(
            [
                Bar(
                    Figure(
                        f"{part.field} = {part.value}", part.difference, write, f"{part.wins} won, {part.losses} lost"
                    ),
                    (-2 * half, 2 * half),
                    marks,
                    f"adjusted p {compare_tables.p_text(part.p_adjusted)}",
                )
                for part in each.slices
            ]
        )
    for verb, cases in compare_tables.lost_and_won(each).items():
        if cases:
            yield Quotes(f"{verb} by {each.candidate}", [_quote(each, case) for case in cases[:quotes]])


def _quote(each: Comparison, case: Disagreement) -> Quote:
    texts = {"Input": case.input}
    for name, answer in ((each.baseline, case.baseline), (each.candidate, case.candidate)):
        texts |= {f"{name}, scored {answer.score:.3g}": answer.output, f"The judge on {name}": answer.explanation}
    return Quote(case.case, texts)
