"""Slices: where the judge does worse, and where the answers do."""

from judgeaudit.audit.checks.agreement import check_agreement
from judgeaudit.audit.checks.gates import check_gates
from judgeaudit.audit.checks.score import check_score
from judgeaudit.audit.result import Slice, Status
from judgeaudit.core.wording import Format, decimal, percent
from judgeaudit.stats import moments, rates
from judgeaudit.stats.estimate import Bools, Floats
from judgeaudit.study.panel import Panel

FEWEST_LABELS = 30


def check_slices(panel: Panel) -> list[Slice]:
    parts = [
        (field, value, items)
        for field in panel.settings.by
        for value, items in panel.catalog.split(field, panel.judgments.present).items()
    ]
    return [_slice(panel, field, value, items, len(parts)) for field, value, items in parts]


def _slice(panel: Panel, field: str, value: str, items: Bools, looks: int) -> Slice:
    part, worse = panel.only(items), _worse_than_the_rest(panel, items, looks)
    too_small = part.labelled.sum() < FEWEST_LABELS
    status: Status
    if worse:
        status, finding = "flagged", f'The judge is worse where {field} is "{value}": {worse}.'
    elif too_small:
        status, finding = "inconclusive", "Too few labels to tell."
    elif all(gate.status == "met" for gate in check_gates(part)):
        status, finding = "clear", "Meets every gate."
    else:
        status, finding = "inconclusive", "Not shown to be worse than the rest."
    scored, scale = panel.judge.present, panel.criterion.scale
    lead = rates.against_rest(
        panel.judge.means[scored], items[scored], scale.bounds, panel.sample(scored).bonferroni(looks)
    )
    return Slice(
        field=field,
        value=value,
        counts=part.counts,
        agreement=check_agreement(part),
        score=check_score(part),
        status=status,
        too_small=bool(too_small and not worse),
        scores_lower=scale.ordered and lead.below(0),
        finding=finding,
    )


def _worse_than_the_rest(panel: Panel, items: Bools, looks: int) -> str | None:
    """Compares errors, within each human class where there are classes.

    Kappa would accuse a fair judge: it falls wherever nearly all answers are good.
    """
    if not (inside := items[panel.labelled]).any():
        return None
    errors, most = _errors(panel)
    sample = panel.agreement.sample.bonferroni(looks * len(errors))
    write: Format = decimal if panel.criterion.scale.numeric else percent
    for phrase, (size, weights) in errors.items():
        if rates.against_rest(size, inside, (0, most), sample, weights).above(0):
            here, elsewhere = ((size * weights)[side].sum() / weights[side].sum() for side in (inside, ~inside))
            return f"{phrase.format(write(here))}, against {write(elsewhere)} elsewhere"
    return None


def _errors(panel: Panel) -> tuple[dict[str, tuple[Floats, Floats]], float]:
    """Each kind of error, with its size on each labelled item and that item's weight; and the largest size."""
    pairs, scale = panel.agreement, panel.criterion.scale
    judge, human, everywhere = pairs.judge.means, pairs.human.means, pairs.human.present.astype(float)
    if scale.numeric:
        return {"it is off by {} on average": (abs(judge - human), everywhere)}, scale.bounds[1] - scale.bounds[0]
    if scale.ordered:
        passed, failed = "it passes {} of what people fail", "it fails {} of what people pass"
        return {passed: (judge, 1 - human), failed: (1 - judge, human)}, 1
    matches = moments.between(pairs.judge, pairs.human, panel.levels.space("nominal", pairs.judge, pairs.human))[:, 3]
    return {"it differs from people {} of the time": (1 - matches, everywhere)}, 1
