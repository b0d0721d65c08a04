"""What the commands that pay for calls all say."""

import shlex

from judgeaudit.core.wording import listed
from judgeaudit.report.document import Block, Paragraph, Verbatim
from judgeaudit.report.documents.shared.provenance import dollars


def price_estimate(input_tokens: int, output_tokens: int, cost: float | None, kind: str) -> Paragraph:
    return Paragraph(
        f"Estimated tokens: {input_tokens:,} in and {output_tokens:,} out. Estimated {kind}: "
        f"{dollars(cost)}{'; --price IN,OUT gives one' if cost is None else ''}. "
        "A model that reasons before it answers writes many times more."
    )


def undecided(abstained: int, not_applicable: int) -> list[Block]:
    counts = {"left to a person (abstained)": abstained, "not applicable": not_applicable}
    kinds = [f"{number:,} {words}" for words, number in counts.items() if number]
    return [Paragraph(f"With no score, but no failure: {listed(kinds)}.")] if kinds else []


def audit_next(run: str, split: str | None = None) -> list[Block]:
    return [
        Paragraph("Next, check the judge against your own labels:"),
        Verbatim(f"judgeaudit audit {shlex.quote(run)} --human LABELS.csv" + (f" --split {split}" if split else "")),
    ]
