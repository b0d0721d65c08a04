"""Makes a better judge from the scores in hand, and joins its decisions with people's."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import PrivateAttr

from judgeaudit.api.audit import audit_judge
from judgeaudit.api.shared_help import other_args_as_in
from judgeaudit.calibrate.applying import apply_recipe
from judgeaudit.calibrate.calibrating import calibrate_scores
from judgeaudit.calibrate.merging import MergeResult, as_scores, final_decisions
from judgeaudit.calibrate.recipe import RECIPE, Recipe, load_recipe, save_recipe
from judgeaudit.calibrate.result import Calibrated
from judgeaudit.core.item import mend_surrogates
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, build_evidence
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.label_files import LabelSources, label_tables
from judgeaudit.evidence.selecting import Names, Where, parse_where
from judgeaudit.evidence.settings import Pooling, Settings
from judgeaudit.evidence.side_by_side import one_judge
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource, source_name
from judgeaudit.outputs.scores_table import EXPORT, scores_as_dicts, write_scores
from judgeaudit.outputs.table_file import table_destination
from judgeaudit.outputs.writer import Destination
from judgeaudit.report.document import Document
from judgeaudit.report.documents.calibrate import calibrate_document
from judgeaudit.report.reportable import Reportable, Row, flat
from judgeaudit.stats.estimate import Confidence


@dataclass(frozen=True)
class _Derived:
    """Keeps the scores' arrays out of a comparison of two results."""

    scores: Scores = field(compare=False)


class CalibrateResult(Calibrated, Reportable):
    """What `calibrate_judge` returns. The derived judge's scores are in the table `out`.

    `to_rows` has the tables "criteria", "members" and "scores". The last can be given as `scores` to any function.

    Attributes:
        criteria: For each: the `method` ("judge", "vote" or "fitted"); kappa `before` and `after`, and the `gain`,
            each an `Estimate`; whether it `helped`; the audit's `verdict`, `summary` and `next_step`; what the
            `members` add and cost; and with `max_error`, the `routing`, with its `share` and `error`.
        verdict: "trust", "distrust" or "inconclusive": the worst of the criteria's.
        judge: The derived judge's name.
        notes: What was left out or assumed in reading the inputs.
    """

    _derived: _Derived = PrivateAttr()

    def _tables(self) -> dict[str, Iterable[Row]]:
        return {
            "criteria": map(flat, self.criteria),
            "members": ({"criterion": each.criterion} | flat(own) for each in self.criteria for own in each.members),
            "scores": scores_as_dicts(self._derived.scores),
        }

    def _document(self, command: str | None) -> Document:
        return calibrate_document(self, command)


@other_args_as_in(audit_judge)
def calibrate_judge(
    scores: TableSource,
    human: LabelSources | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    recipe: str | os.PathLike[str] | Recipe | None = None,
    judge: Names = None,
    max_error: float | None = None,
    save: str | os.PathLike[str] | None = None,
    name: str = "calibrated",
    items: TableSource | None = None,
    rubric: RubricSource | None = None,
    scale: str | None = None,
    where: Where = None,
    raters: Pooling = "each",
    judgments: Pooling = "each",
    label_design: str | None = None,
    force: bool = False,
    level: float = 0.95,
    seed: int = 0,
    reading: ReadOptions | None = None,
) -> CalibrateResult:
    """Make one better judge from the scores of one or several, with no new call, or apply one that was saved.

    The candidates are the best judge as it is, the plain vote, and a model fitted to the labels. Every figure is from
    answers that the fit, and the choice among the candidates, did not see.

    Args:
        human: The human labels to fit to, as in `audit_judge`. Give these or a `recipe`.
        out: The table of the derived judge's scores to write: .csv, .tsv, .jsonl or .xlsx. Labelled answers have their
            out-of-fold scores, so it may be audited with the same labels. Default: none is written.
        recipe: A saved recipe's path, or a `Recipe`, to apply to these scores.
        judge: Use only this judge, or these. Default: all.
        max_error: The share of wrong decisions to allow, such as 0.05. The derived judge then abstains on the answers
            that it is not sure enough of. Default: it decides all.
        save: Also write the recipe to this JSON file.
        name: The derived judge's. Default "calibrated".
        judgments: How the best judge is taken `before`: "each" repeat and order as it is, or their "consensus".
        force: Also replace a file whose kind can't be told. Labels, rubrics and run files are never replaced.

    Returns:
        A `CalibrateResult`. Each of its `criteria` has `helped`, `before`, `after`, `gain`, `verdict` and `routing`.

    Raises:
        InputError: A file cannot be read or written, no label is evidence about these scores, or the scores are not by
            the recipe's judges under its wording.

    Example:
        >>> scores = [{"id": n, "score": n % 4 + 1} for n in range(200)]
        >>> labels = [{"id": n, "score": n % 4 + 2} for n in range(200)]
        >>> calibrate_judge(scores, labels, scale="1-5").criteria[0].helped
        True
    """
    _check_choices(recipe is not None, human=human, max_error=max_error, save=save)
    conditions = parse_where(where)
    settings = Settings(raters=raters, judgments=judgments, confidence=Confidence(level, seed))
    inputs = [scores, items, rubric, recipe, *label_tables(human)]
    table = None if out is None else table_destination(out, EXPORT, inputs, force)
    saved = None if save is None else Destination(Path(save), RECIPE, inputs, force)
    if table and saved and table.path.resolve() == saved.path.resolve():
        raise InputError("--out and --save name the same file. Give each its own.")
    given = load_recipe(recipe) if isinstance(recipe, str | os.PathLike) else recipe
    sources = Sources(
        scores,
        human=human,
        items=items,
        rubric=rubric,
        scale=scale,
        judges=judge,
        where=conditions,
        label_design=label_design,
        reading=reading,
        recorded=None if given is None else {step.criterion: step.history for step in given.criteria},
    )
    evidence = build_evidence(sources, settings)
    if not len(evidence.scores.ratings):
        raise InputError("There are no scores to calibrate. Run `judgeaudit score` first.")
    if given is None:
        derived = calibrate_scores(evidence, mend_surrogates(name).strip() or "calibrated", max_error)
    else:
        derived = apply_recipe(given, evidence, source_name(scores, "scores"))
    if table:
        write_scores(table, derived.scores)
    if saved:
        save_recipe(derived.recipe, saved)
    written = {"out": table and str(table.path), "saved": saved and str(saved.path)}
    result = CalibrateResult(**dict(derived.result) | written)
    result._derived = _Derived(derived.scores)
    return result


def _check_choices(has_recipe: bool, *, human: object, max_error: float | None, save: object) -> None:
    if has_recipe and any(each is not None for each in (human, max_error, save)):
        raise InputError("--recipe is applied as it was saved. Leave --human, --max-error and --save out.")
    if max_error is not None and not 0 < max_error < 1:
        raise InputError(f"--max-error {max_error:g} is not between 0 and 1. For 5% wrong, give 0.05.")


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
    evidence = one_judge(build_evidence(sources))
    decisions = final_decisions(evidence)
    decided_by = [each.decided_by for each in decisions]
    write_scores(destination, as_scores(evidence.recorded(), decisions), decided_by)
    counts = Counter(decided_by)
    return MergeResult(
        by_judge=counts["judge"],
        by_people=counts["people"],
        overruled=sum(each.overruled for each in decisions),
        undecided=counts[""],
        out=str(out),
        notes=evidence.notes(Purpose.DECIDE),
    )
