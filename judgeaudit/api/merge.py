"""One table of final decisions, from a judge and the people to whom it left the rest."""

import os
from collections import Counter

from judgeaudit.api.audit import audit_judge
from judgeaudit.api.shared_help import other_args_as_in
from judgeaudit.audit.history import with_seen_and_findings
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource
from judgeaudit.loading.labels import LabelSources, label_tables
from judgeaudit.loading.several import one_judge
from judgeaudit.loading.sources import Sources, load_sound
from judgeaudit.mend.merging import MergeResult, as_scores, final_decisions
from judgeaudit.outputs.scores_table import EXPORT, write_scores
from judgeaudit.outputs.table_file import table_destination


@other_args_as_in(audit_judge)
def merge_decisions(
    scores: TableSource,
    human: LabelSources,
    out: str | os.PathLike[str],
    *,
    items: TableSource | None = None,
    rubric: RubricSource | None = None,
    scale: str | None = None,
    judge: str | None = None,
    force: bool = False,
    reading: ReadOptions | None = None,
) -> MergeResult:
    """Write one final decision for each answer: the people's where they gave one, and otherwise the judge's.

    Args:
        human: The labels, as in `audit_judge`: the filled sheet from `sample_for_labelling(abstained=True)`, and any
            others.
        out: The table to write: .csv, .tsv, .jsonl or .xlsx. It is a table of scores, with a column `decided_by`.
        judge: Whose scores to use, where there are several judges.
        force: Also replace a file whose kind can't be told. Labels, rubrics and run files are never replaced.

    Returns:
        A `MergeResult`, with the numbers decided `by_judge` and `by_people`, and those still `undecided`.

    Raises:
        InputError: A file cannot be read or written, or an answer has several judgments.
    """
    destination = table_destination(out, EXPORT, [scores, items, rubric, *label_tables(human)], force)
    sources = Sources(scores, human=human, items=items, rubric=rubric, scale=scale, judges=judge, reading=reading)
    loaded, labels = one_judge(load_sound(sources))
    decisions = final_decisions(loaded, labels)
    decided_by = [each.decided_by for each in decisions]
    write_scores(destination, as_scores(with_seen_and_findings(loaded), decisions), decided_by)
    counts = Counter(decided_by)
    return MergeResult(
        by_judge=counts["judge"],
        by_people=counts["people"],
        overruled=sum(each.overruled for each in decisions),
        undecided=counts[""],
        out=str(out),
        notes=list(loaded.notes),
    )
