"""Where does the judge go wrong?"""

import os
from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import Literal

from pydantic import PrivateAttr

from judgeaudit.api.audit import audit_judge
from judgeaudit.api.shared_help import other_args_as_in
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, build_evidence
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.label_files import LabelSources, label_tables
from judgeaudit.evidence.selecting import Names, Where, parse_where
from judgeaudit.evidence.settings import Settings
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource
from judgeaudit.labelling.review import (
    REVIEW,
    Review,
    ReviewedCriterion,
    ReviewRow,
    as_table,
    conflicts_of,
    disagreements_of,
    write_review,
)
from judgeaudit.outputs.table_file import table_destination
from judgeaudit.report.document import Document
from judgeaudit.report.documents.labelling import review_document
from judgeaudit.report.reportable import Reportable, Row


class ReviewResult(Review, Reportable):
    """What `review_labels` returns. `to_rows` gives the disagreements, as the sheet has them.

    Attributes:
        split: The half that they are from, or "all".
        criteria: For each judge and criterion, how many answers were `labelled` there, and how many `disagreements`.
        out: The sheet, if one was written.
        notes: What was left out or assumed in reading the inputs.
    """

    _rows: list[ReviewRow] = PrivateAttr([])

    def _tables(self) -> dict[str, Iterable[Row]]:
        return {"disagreements": self._rows}

    def _document(self, command: str | None) -> Document:
        return review_document(self, self._rows)


@other_args_as_in(audit_judge)
def review_labels(
    scores: TableSource,
    human: LabelSources,
    out: str | os.PathLike[str] | None = None,
    *,
    raters: bool = False,
    split: Literal["tune", "test", "all"] | None = None,
    items: TableSource | None = None,
    rubric: RubricSource | None = None,
    scale: str | None = None,
    judge: Names = None,
    where: Where = None,
    force: bool = False,
    reading: ReadOptions | None = None,
) -> ReviewResult:
    """List the answers on which a judge and the people disagree, the most telling first.

    Each has its question and texts, the judge's score and explanation, and the raters' labels and notes. A label that
    is edited there is not blind: an audit goes by the first one.

    Args:
        human: The human labels, as in `audit_judge`.
        out: The sheet to write: .xlsx, .csv, .tsv or .jsonl. One that has been edited is never overwritten. Default:
            none is written, and the result's `to_rows()` gives it.
        raters: List the answers on which the raters differ instead, with nothing of the judge. A label that is given
            there is final. Default False.
        split: "tune" leaves the test half unread, so that it can check the next wording. "test" and "all" do not.
            Default: "tune" or, with `raters`, "all".
        judge: Only this judge, or these.
        force: Also replace a file whose kind can't be told. Labels, rubrics and run files are never replaced.

    Returns:
        A `ReviewResult`, with the number of `disagreements` in each of its `criteria`.

    Raises:
        InputError: A file cannot be read or written, or no answer of that half has both a score and a label.

    Example:
        >>> review_labels([{"id": "q1", "score": "pass"}], [{"id": "q1", "score": "fail"}], split="all").criteria
        [ReviewedCriterion(judge='judge', criterion='score', labelled=1, disagreements=1)]
    """
    inputs = [scores, items, rubric, *label_tables(human)]
    sheet = None if out is None else table_destination(out, REVIEW, inputs, force)
    split = split or ("all" if raters else "tune")
    half = None if split == "all" else split
    sources = Sources(
        scores,
        human=human,
        items=items,
        rubric=rubric,
        scale=scale,
        judges=judge,
        where=parse_where(where),
        reading=reading,
    )
    evidence = build_evidence(sources, Settings(split=half))
    by_criterion = (evidence.panels(criterion, Purpose.REVIEW) for criterion in evidence.scores.rubric.criteria)
    panels = [panel for own in by_criterion for panel in own.values() if panel.labelled]
    if not panels:
        among = f" of the {half} half" if half else ""
        raise InputError(f"No answer{among} has both a score and a label. Label more, or give --split all.")
    if raters:
        panels = list({panel.criterion.name: panel for panel in panels}.values())
    found = [list(conflicts_of(panel) if raters else disagreements_of(panel)) for panel in panels]
    # In turns, so that the top of the sheet has the most telling of each.
    rows = as_table([row for row in chain(*zip_longest(*found)) if row])
    if sheet and rows:
        write_review(sheet, rows)
    result = ReviewResult(
        split=split,
        raters=raters,
        criteria=[
            ReviewedCriterion(
                judge=None if raters else panel.judge.name,
                criterion=panel.criterion.name,
                labelled=len(panel.all_labels if raters else panel.labelled),
                disagreements=len(own),
            )
            for panel, own in zip(panels, found, strict=True)
        ],
        out=str(sheet.path) if sheet and rows else None,
        notes=list(evidence.scores.notes),
    )
    result._rows = rows
    return result
