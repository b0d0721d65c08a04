"""Is a candidate better than the baseline, and what does picking the best of n attempts gain?"""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from judgeaudit.compare.best_of import BestOf, compare_best_of
from judgeaudit.compare.result import Comparisons
from judgeaudit.compare.systems import CompareRequest, compare
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, build_evidence
from judgeaudit.evidence.eligibility import Purpose
from judgeaudit.evidence.label_files import is_same_source
from judgeaudit.evidence.selecting import Names, Where, parse_where, slice_fields
from judgeaudit.evidence.settings import Pooling, Settings
from judgeaudit.evidence.side_by_side import PerFile, one_judge, per_file, side_by_side, system_names
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.saved_audit import saved_findings
from judgeaudit.inputs.table import TableSource
from judgeaudit.report.document import Document
from judgeaudit.report.documents.best_of import best_of_document
from judgeaudit.report.documents.compare import compare_document
from judgeaudit.report.reportable import Reportable, Row, flat
from judgeaudit.stats.estimate import Confidence


class CompareResult(Comparisons, Reportable):
    """What `compare_systems` returns: each candidate against the baseline, on each criterion.

    Attributes:
        comparisons: Each with a `verdict`, `summary` and `next_step`, the counts of `pairs`, `wins` and `losses`, and
            two `Estimate`s of candidate minus baseline: `difference`, by the judge, and `corrected`, by human labels.
            `judge_differs` says that the two disagree, and `by_people` has the wins and losses on the labelled pairs.
        systems: What is known of each system, the baseline first.
        notes: What was left out or assumed in reading the inputs.
    """

    def _tables(self) -> dict[str, Iterable[Row]]:
        return {"comparisons": map(flat, self.comparisons)}

    def _document(self, command: str | None) -> Document:
        return compare_document(self, command)


def compare_systems(
    scores: TableSource,
    *candidates: TableSource,
    baseline: str | None = None,
    items: PerFile = None,
    human: PerFile = None,
    rubric: RubricSource | None = None,
    scale: str | None = None,
    judge: str | None = None,
    by: Names = None,
    where: Where = None,
    margin: float | None = None,
    audit: str | os.PathLike[str] | None = None,
    strict: bool = False,
    raters: Pooling = "each",
    judgments: Pooling = "each",
    examples: int = 5,
    level: float = 0.95,
    seed: int = 0,
    reading: ReadOptions | None = None,
) -> CompareResult:
    """Say whether each candidate system is better than the baseline, on the cases that both answered.

    Give either one source of scores whose items have a `system` and a `case`, with `baseline`; or one source for each
    system, baseline first, whose ids are the cases.

    Args:
        scores: A run file, a table of scores, or an export of a tool such as promptfoo, Inspect or MLflow. A table is
            a path (CSV, TSV, JSON, JSON Lines or xlsx), a list of dicts or a data frame, with the columns `id` and
            `score`.
        *candidates: The other systems' scores, where each has a source of its own.
        baseline: The system to compare the others with, where one source holds them all.
        items: A table of the answers, with `id` and `output`, and optionally `input`, `group`, `system` and `case`. A
            run file has its own. With several sources, one table for all or a tuple of one for each.
        human: Human labels, which correct the judge's difference: a table or a filled sheet, random or stratified. With
            one source, a tuple gives several; with several sources, a tuple of one for each.
        rubric: A YAML file, the name of a shipped rubric, or a `Rubric`. Without one, the scores imply it.
        scale: The range of numeric scores where there is no rubric, such as "1-5".
        judge: Whose scores to use, where there are several judges.
        by: An item field, or several, to break the figures down by.
        where: Use only the items with these values, as `{"topic": ["a", "b"]}` or "topic=a,b".
        margin: The loss that is still "not worse", in the scale's own units: 0.02 is 2 points of pass rate.
        audit: The path of a saved `judgeaudit audit --json` of this judge, whose verdict is carried over
            if it covers answers like these.
        strict: Make `gate_exit_code` 4 where neither labels nor the saved audit vouch for the judge.
        raters: "each" compares with every rater's own label; "consensus" with their majority or mean.
        judgments: "each" uses every repeat and order as it is; "consensus" their majority or mean.
        examples: How many answers to quote for each kind of example. 0 keeps their texts out of the result.
        level: The confidence level of the intervals, from 0.5 to 0.999.
        seed: The same seed gives the same result.
        reading: Other column names, label words and encodings, as `ReadOptions`.

    Returns:
        A `CompareResult`, whose `comparisons` has an entry for each candidate and criterion: its `verdict` ("better",
        "worse", "not_worse" or "inconclusive"), `difference`, `corrected`, `summary` and `next_step`.

    Raises:
        InputError: A file cannot be read, or the files do not fit together. The message names the place and the mend.
    """
    files, conditions = (scores, *candidates), parse_where(where)
    if bool(candidates) == (baseline is not None):
        raise InputError("Give either one file of scores with --baseline SYSTEM, or a file for each system.")
    if candidates and human is not None and not (isinstance(human, tuple) and len(human) == len(files)):
        raise InputError("--human: these files share their ids, so give each file its own labels, in the same order.")
    if candidates and isinstance(human, tuple) and any(is_same_source(*pair) for pair in combinations(human, 2)):
        raise InputError("--human: the same labels are given for two systems. Each system's answers need their own.")
    common = Sources(scores, rubric=rubric, scale=scale, judges=judge, where=conditions, reading=reading)
    # One file takes every table of labels, so that a top-up can go beside the first sheet.
    humans = per_file(human, len(files), "--human") if candidates else [human]
    tables = zip(files, humans, per_file(items, len(files), "--items"), strict=True)
    loaded = [
        one_judge(build_evidence(replace(common, scores=own, human=labels, items=texts)))
        for own, labels, texts in tables
    ]
    audits = [saved_findings(Path(audit), each.recorded()) for each in loaded] if audit else []
    names = system_names(files)
    joined = side_by_side(dict(zip(names, loaded, strict=True)), Purpose.CORRECT) if candidates else loaded[0]
    settings = Settings(
        raters=raters,
        judgments=judgments,
        by=slice_fields(by, joined.scores.items),
        confidence=Confidence(level, seed),
        examples=examples,
    )
    request = CompareRequest(
        baseline=baseline or names[0], margin=margin, audits=audits, strict=strict, separate_files=bool(candidates)
    )
    return CompareResult(**dict(compare(joined.with_settings(settings), request)))


class BestOfResult(BestOf, Reportable):
    """What `best_of_n` returns: one attempt, the oracle's best of n and the judge's pick of n.

    Attributes:
        n: The number of attempts at each case.
        selections: One for each criterion and system, with a `summary`, a `next_step`, and the strategies' scores
            `by_judge` and, with labels, `by_human`.
        notes: What was left out or assumed in reading the inputs.
    """

    def _tables(self) -> dict[str, Iterable[Row]]:
        return {"selections": map(flat, self.selections)}

    def _document(self, command: str | None) -> Document:
        return best_of_document(self)


def best_of_n(
    scores: TableSource,
    human: TableSource | None = None,
    *,
    n: int | None = None,
    items: TableSource | None = None,
    rubric: RubricSource | None = None,
    scale: str | None = None,
    judge: str | None = None,
    level: float = 0.95,
    seed: int = 0,
    reading: ReadOptions | None = None,
) -> BestOfResult:
    """Say how much the judge's pick of n attempts at a case gains over one attempt.

    The judge grades its own pick, so only human labels show how much of that gain is real.

    Args:
        scores: A run file, a table of scores, or an export of a tool such as promptfoo, Inspect or MLflow. A table is
            a path (CSV, TSV, JSON, JSON Lines or xlsx), a list of dicts or a data frame, with the columns `id` and
            `score`.
        human: Human labels: of every attempt at a random sample of cases, or a filled stratified sheet.
        n: How many attempts to pick from. By default the commonest number that the cases have.
        items: A table of the attempts, in which those at one case share a `case` or a `group`. A run file has its own.
        rubric: A YAML file, the name of a shipped rubric, or a `Rubric`. Without one, the scores imply it.
        scale: The range of numeric scores where there is no rubric, such as "1-5".
        judge: Whose scores to use, where there are several judges.
        level: The confidence level of the intervals, from 0.5 to 0.999.
        seed: The same seed gives the same result.
        reading: Other column names, label words and encodings, as `ReadOptions`.

    Returns:
        A `BestOfResult`, whose `selections` has an entry for each criterion and system: its `summary`, `next_step`, and
        the figures `by_judge`, `by_human` and `claim`.

    Raises:
        InputError: A file cannot be read, or the files do not fit together. The message names the place and the mend.
    """
    settings = Settings(confidence=Confidence(level, seed))
    sources = Sources(scores, human=human, items=items, rubric=rubric, scale=scale, judges=judge, reading=reading)
    return BestOfResult(**dict(compare_best_of(one_judge(build_evidence(sources, settings)), n)))
