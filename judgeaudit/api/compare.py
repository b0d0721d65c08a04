"""Is the candidate really better than the baseline?"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from judgeaudit.core.item import Item
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.scores import Scores
from judgeaudit.decide.compare.result import Comparisons
from judgeaudit.decide.compare.systems import CompareRequest, compare
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.saved_audit import saved_verdicts
from judgeaudit.inputs.table import TableSource
from judgeaudit.loading.selecting import Names, Where, parse_where, slice_fields
from judgeaudit.loading.several import Loaded, PerFile, one_judge, per_file
from judgeaudit.loading.sources import Sources, load
from judgeaudit.report.document import Document
from judgeaudit.report.documents.compare import compare_document
from judgeaudit.report.reportable import Reportable
from judgeaudit.stats.estimate import Confidence
from judgeaudit.study.settings import Pooling, Settings


class CompareResult(Comparisons, Reportable):
    """Each candidate against the baseline, on each criterion."""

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
    raters: Pooling = "each",
    judgments: Pooling = "each",
    examples: int = 5,
    level: float = 0.95,
    seed: int = 0,
    reading: ReadOptions | None = None,
) -> CompareResult:
    """Compare the systems in one source of scores with `baseline`, or several sources with the first, by id."""
    files, conditions = (scores, *candidates), parse_where(where)
    if bool(candidates) == (baseline is not None):
        raise InputError("Give either one file of scores with --baseline SYSTEM, or a file for each system.")
    if candidates and human is not None and not (isinstance(human, tuple) and len(human) == len(files)):
        raise InputError("--human: these files share their ids, so give it once for each file, in the same order.")
    sources = zip(files, per_file(human, len(files), "--human"), per_file(items, len(files), "--items"), strict=True)
    loaded = [one_judge(load(Sources(*each, rubric, scale, judge, conditions, reading))) for each in sources]
    audited = [saved_verdicts(Path(audit), each, each.ratings.sources[0]) for each, _ in loaded] if audit else [{}]
    names = _names(files)
    merged, labels = _side_by_side(names, loaded) if candidates else loaded[0]
    settings = Settings(
        raters, judgments, by=slice_fields(by, merged.items), confidence=Confidence(level, seed), examples=examples
    )
    return CompareResult(
        **dict(compare(merged, labels, CompareRequest(baseline or names[0], margin, audited[0]), settings))
    )


def _names(files: Sequence[TableSource]) -> list[str]:
    paths = [Path(each) for each in files if isinstance(each, str | os.PathLike)]
    for names in ([path.stem for path in paths], [str(path) for path in paths]):
        if len(set(names)) == len(files):
            return names
    return ["baseline", *(f"candidate{number if len(files) > 2 else ''}" for number in range(1, len(files)))]


def _side_by_side(names: list[str], loaded: list[Loaded]) -> Loaded:
    """Several files as one, in which each file is a system and each id a case."""
    first = loaded[0][0]
    judge, scales = first.ratings.sources[0], {each.name: each.scale for each in first.rubric.criteria}
    ratings, labels, items, notes = [], [], {}, list[str]()
    for name, (scores, own_labels) in zip(names, loaded, strict=True):
        if any(scales.get(each.name, each.scale) != each.scale for each in scores.rubric.criteria):
            raise InputError(f'"{name}" was scored on another scale than "{names[0]}". Give both the same --rubric.')
        notes += scores.notes
        if _judged_by(scores) != _judged_by(first):
            notes.append(f'"{name}" and "{names[0]}" were not judged alike, so any difference may be the judge\'s.')
        ratings += [row._replace(id=f"{name}/{row.id}", source=judge) for row in scores.ratings.rows()]
        labels += [row._replace(id=f"{name}/{row.id}") for row in own_labels.rows()]
        for case in {*scores.ratings.id, *own_labels.id}:
            item = scores.items.get(case) or Item(id=case)
            items[f"{name}/{case}"] = item.model_copy(update={"id": f"{name}/{case}", "system": name, "case": case})
    merged = replace(
        first, ratings=Ratings.from_rows(ratings), items=items, notes=tuple(dict.fromkeys(notes)), trials=()
    )
    return merged, Ratings.from_rows(labels)


def _judged_by(scores: Scores) -> object:
    (judge,) = scores.ratings.sources
    made = scores.provenance.get(judge)
    return (made.judge_hash, made.prompt_hash) if made else judge
