"""What `sample` wrote, and what to do with it."""

import shlex

from judgeaudit.core.wording import count
from judgeaudit.labelling.result import Sampling
from judgeaudit.report.document import Block, Bullets, Document, Headline, Paragraph, Part, Verbatim
from judgeaudit.report.documents.shared.verdicts import notes_part


def sample_document(result: Sampling) -> Document:
    return Document("Answers to label", [Part(_drawn(result)), notes_part(result.notes), Part(_next(result))])


def _drawn(result: Sampling) -> list[Block]:
    how = f'evenly across the scores of "{result.judge}" on "{result.criterion}"' if result.judge else "at random"
    if result.abstained:
        how = "that the judge left to people"
    if result.cases:
        how = f"as {count(result.cases, 'whole case')}, the same for each system"
    skipped = f", skipping {result.already_labelled:,} with a label" if result.already_labelled else ""
    files = []
    for file in result.files:
        who = f"{file.rater}, " if file.rater else ""
        page = f", or label on {file.page}" if file.page else ""
        files.append(f"{who}{count(file.rows, 'answer')}: fill in {file.sheet}{page}")
    return [Headline(f"Drew {result.drawn:,} of {count(result.scored, 'answer')} {how}{skipped}."), Bullets(files)]


def _next(result: Sampling) -> list[Block]:
    if not result.files:
        return [Paragraph("`to_rows()` gives the sheet. Fill in its labels, and pass the rows as `human`.")]
    earlier = ", beside the earlier labels" if result.already_labelled else ""
    download = " (or give the page's download)" if result.files[0].page else ""
    command = "merge" if result.abstained else "compare" if result.cases else "audit"
    return [
        Paragraph(
            "Label from the top; a partly filled sheet works too. "
            f"Then add this to `judgeaudit {command}`{earlier}{download}:"
        ),
        Verbatim(" ".join(f"--human {shlex.quote(file.sheet)}" for file in result.files)),
    ]
