"""Makes a better judge from the scores in hand, and joins its decisions with people's."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from pydantic import PrivateAttr

from judgeaudit.advice import Command, Option
from judgeaudit.api.arguments import input_files, settings_of, sources_of
from judgeaudit.calibrate.applying import apply_recipe
from judgeaudit.calibrate.calibrating import calibrate_scores
from judgeaudit.calibrate.merging import MergeResult, final_decisions, merged_scores, with_missing_rows
from judgeaudit.calibrate.recipe import RECIPE, load_recipe, save_recipe
from judgeaudit.calibrate.result import Calibrated
from judgeaudit.core.item import replace_lone_surrogates
from judgeaudit.core.scores import Scores
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import build_evidence, with_total_rows
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.side_by_side import one_judge
from judgeaudit.inputs.table import source_name
from judgeaudit.labelling.draw import undecided_answers
from judgeaudit.options.commands import CalibrateOptions, MergeOptions
from judgeaudit.options.spec import takes
from judgeaudit.outputs.scores_table import EXPORT, scores_as_dicts, write_scores
from judgeaudit.outputs.table_file import table_destination
from judgeaudit.outputs.writer import check_distinct, text_destination, together
from judgeaudit.report.document import Document
from judgeaudit.report.documents.calibrate import calibrate_document
from judgeaudit.report.reportable import Reportable, Row, flat


@dataclass(frozen=True)
class _Derived:
    """Holds the derived scores, and keeps their arrays out of a comparison of two results."""

    scores: Scores = field(compare=False)


class CalibrateResult(Calibrated, Reportable):
    """What `calibrate_judge` returns. The calibrated judge's scores are in the table `out`.

    `to_rows` has the tables "criteria", "members" and "scores". The last can be given as `scores` to any function.

    Attributes:
        criteria: For each: the `method` ("judge", "vote" or "fitted"); kappa `before` and `after`, and the `gain`,
            each an `Estimate`; whether it `helped`; the audit's `verdict`, `summary` and `next_step`; what the
            `members` add and cost; and with `max_error`, the `routing`, with its `share` and `error`. A rubric's
            total comes last, with the `method` "total".
        verdict: "trust", "distrust" or "inconclusive": the worst of the criteria's.
        judge: The calibrated judge's name.
        undecided: With `max_error`, how many answers lack a score on some criterion, and are left to people.
        notes: What was left out or assumed in reading the inputs.
    """

    _derived: _Derived = PrivateAttr()

    def _tables(self) -> dict[str, Iterable[Row]]:
        return {
            "criteria": map(flat, self.criteria),
            "members": ({"criterion": each.criterion} | flat(own) for each in self.criteria for own in each.members),
            "scores": scores_as_dicts(with_total_rows(self._derived.scores)),
        }

    def _document(self, command: str | None) -> Document:
        return calibrate_document(self, command)


@takes(CalibrateOptions)
def calibrate_judge(options: CalibrateOptions) -> CalibrateResult:
    """Make one better judge from the scores of one or several, with no new call, or apply one that was saved.

    The candidates are the best judge as it is, the plain vote, and a model fitted to the labels. Every figure is from
    answers that the fit, and the choice among the candidates, did not see.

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
    recipe, out, save = options.recipe, options.out, options.save
    if recipe is not None and any(each is not None for each in (options.human, options.max_error, save)):
        raise InputError(
            f"{Option('recipe')} is applied as it was saved. "
            f"Leave {Option('human')}, {Option('max_error')} and {Option('save')} out."
        )
    settings, inputs = settings_of(options), [*input_files(options), recipe]
    check_distinct({"out": out, "save": save})
    table = None if out is None else table_destination(out, EXPORT, inputs, options.force)
    saved = None if save is None else text_destination(save, RECIPE, inputs, options.force)
    given = load_recipe(recipe) if isinstance(recipe, str | os.PathLike) else recipe
    recorded = None if given is None else {step.criterion: step.history for step in given.criteria}
    evidence = build_evidence(sources_of(options, recorded=recorded), settings)
    if not len(evidence.scores.ratings):
        raise InputError(f"There are no scores to calibrate. Run {Command('score')} first.")
    if given is None:
        name = replace_lone_surrogates(options.name).strip() or CalibrateOptions.name
        derived = calibrate_scores(evidence, name, options.max_error)
    else:
        derived = apply_recipe(given, evidence, source_name(options.scores, "scores"))
    with together():
        if table:
            write_scores(table, with_total_rows(derived.scores))
        if saved:
            save_recipe(derived.recipe, saved)
    written = {"out": table and str(table.path), "saved": saved and str(saved.path)}
    abstains = any(each.abstained for each in derived.result.criteria if each.method != "total")
    undecided = len(undecided_answers(derived.scores)) if abstains else 0
    result = CalibrateResult(**dict(derived.result) | written | {"undecided": undecided})
    result._derived = _Derived(derived.scores)
    return result


@takes(MergeOptions)
def merge_decisions(options: MergeOptions) -> MergeResult:
    """Write one final decision for each answer: the people's where they gave one, and otherwise the judge's.

    Returns:
        A `MergeResult`, with the numbers decided `by_judge` and `by_people`, and those still `undecided`.

    Raises:
        InputError: A file cannot be read or written, or an answer has several judgments.
    """
    destination = table_destination(options.out, EXPORT, input_files(options), options.force)
    evidence = with_missing_rows(one_judge(build_evidence(sources_of(options), settings_of(options))))
    decisions = final_decisions(evidence)
    decided_by = [each.decided_by for each in decisions]
    write_scores(destination, with_total_rows(merged_scores(evidence.recorded(), decisions)), decided_by)
    counts = Counter(decided_by)
    return MergeResult(
        by_judge=counts["judge"],
        by_people=counts["people"],
        overruled=sum(each.overruled for each in decisions),
        undecided=counts[""],
        out=str(options.out),
        notes=evidence.notes(Purpose.DECIDE),
    )
