"""Chooses the strata that a sample is drawn from."""

from collections.abc import Mapping

from judgeaudit.core.judge import StratifiedBy
from judgeaudit.core.scores import Scores
from judgeaudit.core.status import NOT_APPLICABLE
from judgeaudit.errors import InputError
from judgeaudit.inputs.table import quoted
from judgeaudit.labelling.draw import score_bands
from judgeaudit.study.designs.base import Design
from judgeaudit.study.designs.stratified import Stratified


def strata_to_draw_from(
    scores: Scores, earlier: Design, stratify: bool, judge: str | None, criterion: str | None
) -> tuple[StratifiedBy | None, Mapping[str, int]]:
    """Whose scores make the strata, and each answer's stratum. A random sample has just one."""
    found = None if criterion is None else scores.rubric.find(criterion)
    names = sorted(set(scores.ratings.criterion))
    if criterion is not None and found is None:
        raise InputError(f'--criterion "{criterion}" has no scores here. The criteria are {quoted(names, 12)}.')
    if isinstance(earlier, Stratified) and earlier.by and earlier.bands:
        # What a stratified sample leaves is no longer a fair pool, so a top-up keeps its strata.
        by_judge, by_criterion = earlier.by
        if judge not in (None, by_judge) or (found and found.name != by_criterion):
            raise InputError(
                f'--human: these labels were stratified by "{by_judge}" on "{by_criterion}", and a top-up '
                "must be too. Leave --judge and --criterion out."
            )
        scored = set(scores.ratings.id)
        return earlier.by, {item: band for item, band in earlier.bands.items() if item in scored}
    if not stratify:
        if criterion is not None:
            raise InputError("--criterion names the scores to stratify by. Add --stratify, or leave it out.")
        return None, dict.fromkeys(scores.ratings.id, 0)
    if len(judges := scores.ratings.sources) > 1:
        raise InputError(f"--stratify takes one judge's scores. Choose one of {quoted(judges, 30)} with --judge.")
    if found is None and len(names) > 1:
        raise InputError(
            f"--stratify takes one criterion's scores. Choose one of {quoted(names, 12)} with --criterion."
        )
    found = found or scores.rubric.find(names[0])
    if found is None or not (bands := score_bands(scores, judges[0], found)):
        raise InputError(f'--stratify: "{judges[0]}" has no scores on that criterion. It has {quoted(names, 12)}.')
    return StratifiedBy(judges[0], found.name), bands


def left_to_people(scores: Scores) -> dict[str, int]:
    """The answers with no score on some criterion, as one stratum. Where a criterion does not apply, none is needed."""
    if len(judges := scores.ratings.sources) > 1:
        raise InputError(f"--abstained takes one judge's scores. Choose one of {quoted(judges, 30)} with --judge.")
    asked = set(zip(scores.ratings.id, scores.ratings.criterion, strict=True))
    settled = scores.ratings.where("status", {"ok", NOT_APPLICABLE})
    if not (left := asked.difference(zip(settled.id, settled.criterion, strict=True))):
        raise InputError("--abstained: the judge has decided every answer, so none is left for people.")
    return {item_id: 0 for item_id, _ in left}
