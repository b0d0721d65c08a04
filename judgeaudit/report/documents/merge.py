"""Who decided what in a merged table, and what is still open."""

from judgeaudit.mend.merging import MergeResult
from judgeaudit.report.document import Block, Document, Headline, Note, Paragraph, Part
from judgeaudit.report.documents.shared.verdicts import notes_part


def merge_document(result: MergeResult) -> Document:
    blocks: list[Block] = [
        Headline(f"Wrote {result.out}: {result.by_judge:,} decided by the judge, and {result.by_people:,} by people.")
    ]
    if result.overruled:
        step = "To grade the judge, audit its own scores: this table no longer shows those errors."
        blocks.append(Paragraph(f"People overruled the judge on {result.overruled:,}. {step}"))
    if result.undecided:
        step = "Label them (`judgeaudit sample --abstained`), or have one more rater settle a split, and merge again."
        blocks.append(Note("Next", f"{result.undecided:,} have no decision yet. {step}"))
    return Document("Final decisions", [Part(blocks), notes_part(result.notes)])
