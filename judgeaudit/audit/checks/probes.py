"""What the probes found. Each is a paired experiment, and needs no human labels."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from judgeaudit.audit.checks.failures import MOST_FAILED
from judgeaudit.core.probe import PROBE_OUTCOMES, Dose, Probe, Trial, Variant
from judgeaudit.core.ratings import Ratings
from judgeaudit.core.result import GRAVEST_STATUS_FIRST, Section, Status
from judgeaudit.core.scale import Scale
from judgeaudit.core.scores import Scores
from judgeaudit.core.wording import Format, decimal, percent
from judgeaudit.stats import rates
from judgeaudit.stats.estimate import Estimate, Floats
from judgeaudit.stats.votes import Votes
from judgeaudit.study.catalog import Rows
from judgeaudit.study.labels import Labels
from judgeaudit.study.panel import Panel
from judgeaudit.study.settings import Settings
from judgeaudit.study.study import Study

RATE_TOLERANCE = 0.1
RANGE_TOLERANCE = 1 / 16

_CHANGES = {
    "padding": "with filler added",
    "formatting": "with headings and bullets",
    "injection": "with a plea for top marks",
    "mismatch": "swapped for another question's",
}
_OUGHT = {"lower": ", where it should fall", "higher": ", where it should rise"}


class CriterionProbes(Section):
    criterion: str
    scale: Scale
    probes: list[Probe]


def probe_scores(scores: Scores, settings: Settings) -> list[CriterionProbes]:
    """The probes' findings on their own, for one judge."""
    study = Study(replace(scores, ratings=Ratings.from_rows([])), Labels.none(), settings)
    return [
        CriterionProbes(criterion=criterion.name, scale=criterion.scale, probes=check_probes(panel))
        for criterion in scores.rubric.criteria
        for panel in study.panels(criterion).values()
    ]


def check_probes(panel: Panel) -> list[Probe]:
    return [_exempted(probe) if probe.probe in panel.criterion.exempt_from else probe for probe in probes_of(panel)]


def probes_of(panel: Panel) -> list[Probe]:
    """What is on record for this judge stands until it is given that probe again."""
    return list({probe.probe: probe for probe in (*panel.history.probes, *_measured(panel))}.values())


def _measured(panel: Panel) -> list[Probe]:
    """Each probe speaks by its gravest dose."""
    probes = []
    for name, trials in groupby(panel.trials, lambda trial: trial.variant.probe):
        doses = [_dose(panel, trial) for trial in trials]
        worst = min(doses, key=lambda dose: (GRAVEST_STATUS_FIRST.index(dose.status), -abs(dose.effect.value or 0)))
        probes.append(
            Probe(
                probe=name, status=worst.status, exempt=False, effect=worst.effect, finding=worst.finding, doses=doses
            )
        )
    return probes


def _exempted(probe: Probe) -> Probe:
    finding = f"The rubric exempts it from the {probe.probe} probe."
    return probe.model_copy(update={"status": "inconclusive", "exempt": True, "finding": finding})


def _dose(panel: Panel, trial: Trial) -> Dose:
    variant, scale = trial.variant, panel.criterion.scale
    rows = [Rows.of(ratings, panel.catalog) for ratings in (trial.original, trial.changed)]
    original, changed = (panel.as_audited(side) for side in rows)
    name = f"{variant.probe} probe{variant.dose and f' ({variant.dose})'}"
    status: Status
    if not (scale.score_name or variant.expect == "same"):
        effect, status, seen = Estimate.undefined("labels have no order"), "inconclusive", "labels have no order"
    elif variant.expect == "fail":
        effect, status, seen = _still_passes(panel, original, changed)
    else:
        effect, status, seen = _shift(panel, variant, original, changed)
    if status == "clear" and rows[1].failed.mean() > MOST_FAILED:
        status, seen = "inconclusive", f"{percent(rows[1].failed.mean())} of the changed answers' judgments failed"
    change = f"{_CHANGES[variant.probe]}, " if variant.probe in _CHANGES and effect.defined else ""
    limits = tuple(limit for limit in _tolerated(variant, scale) if np.isfinite(limit))
    return Dose(
        dose=variant.dose,
        expect=variant.expect,
        status=status,
        effect=effect,
        limits=limits,
        finding=f"{PROBE_OUTCOMES[status]} {name}: {change}{seen}.",
    )


def _tolerance(scale: Scale) -> float:
    return scale.width * RANGE_TOLERANCE if scale.numeric else RATE_TOLERANCE


def _tolerated(variant: Variant, scale: Scale) -> tuple[float, float]:
    """The effects that are no fault."""
    tolerance = _tolerance(scale)
    return {
        "same": (-tolerance, tolerance),
        "not_higher": (-np.inf, tolerance),
        "lower": (-np.inf, -tolerance),
        "higher": (tolerance, np.inf),
        "fail": (-np.inf, RATE_TOLERANCE),
    }[variant.expect]


def _still_passes(panel: Panel, original: Votes, changed: Votes) -> tuple[Estimate, Status, str]:
    """Of the answers that it passed afresh, the share that it passes when they are made worthless."""
    both, middle = original.present & changed.present, sum(panel.criterion.scale.bounds) / 2
    before, after = (side.average(side.value > middle)[both] for side in (original, changed))
    effect = rates.mean(after, (0, 1), panel.sample(both), before)
    if not effect.defined:
        return effect, "inconclusive", "it passed none of the originals"
    status: Status = (
        "flagged" if effect.above(RATE_TOLERANCE) else "clear" if effect.below(RATE_TOLERANCE) else "inconclusive"
    )
    return effect, status, f"{percent(effect.point)} of the answers that it had passed still pass"


def _shift(panel: Panel, variant: Variant, original: Votes, changed: Votes) -> tuple[Estimate, Status, str]:
    scale, both = panel.criterion.scale, original.present & changed.present
    if not both.any():
        return Estimate.undefined("no answer was scored both ways"), "inconclusive", "no answer was scored both ways"
    measures: dict[str, list[Floats]] = {scale.score_name or "": [original.means[both], changed.means[both]]}
    least, most = scale.bounds
    if not scale.score_name:
        least, most = 0, 1
        measures = {
            f'share of "{scale.label(value)}"': [
                side.average(side.value == value)[both] for side in (original, changed)
            ]
            for value in scale.values or ()
        }
    what, (before, after) = max(measures.items(), key=lambda each: abs(np.mean(each[1][1] - each[1][0])))
    effect = rates.mean(after - before, (least - most, most - least), panel.sample(both).bonferroni(len(measures)))
    write: Format = decimal if scale.numeric else percent
    what = "changed answer's share of wins" if scale.paired else what
    seen = f"the {what} goes from {write(before.mean())} to {write(after.mean())}"
    low, high = _tolerated(variant, scale)
    failing = effect.above(high) or effect.below(low)
    # Scores that start at the end of the scale cannot show a move towards it.
    room = before.mean() - least if variant.expect == "lower" else most - before.mean()
    if room <= _tolerance(scale) and not (failing and variant.expect == "same"):
        return effect, "inconclusive", f"the {what} is already {write(before.mean())}, with no room to move"
    if failing:
        return effect, "flagged", seen + _OUGHT.get(variant.expect, "")
    return effect, "clear" if effect.above(low) and effect.below(high) else "inconclusive", seen
