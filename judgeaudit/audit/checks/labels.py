"""The labels as evidence: how they were drawn and given, and what they cover."""

import numpy as np

from judgeaudit.core.result import Section
from judgeaudit.core.wording import count
from judgeaudit.stats import rates
from judgeaudit.study.designs.base import Caveat
from judgeaudit.study.labels import Doubt
from judgeaudit.study.panel import Panel

# A warning on every twentieth honest sample would teach people to ignore it.
_STRICTNESS = 5
IN_SCORES = "the judge's scores"


class LabelFacts(Section):
    design: str = "random"
    caveat: Caveat | None = None
    compared: int = 0
    """Answers with both a score and a label."""
    unlabelled: int = 0
    """Answers with a score alone."""
    groups: int = 0
    """Among the compared answers."""
    groups_known: bool = False
    """False without items, when every answer is taken to be its own group."""
    only_label: str | None = None
    """Where people gave the same one throughout."""
    unlike_the_rest: str | None = None
    """What sets the labelled answers apart, where they should be a simple random sample."""
    questions: list[str] = []
    """The start of what the raters are known to have been asked."""
    judge_questions: list[str] = []
    in_doubt: dict[Doubt, list[str]] = {}
    """The ids of scored answers whose labels are no evidence, by the reason. They are left out of the figures."""
    all_in_doubt: bool = False
    """The figures are then of those labels after all, and decide nothing."""
    refitted: bool = False
    """The judge was made from others' scores, by fitting to labels."""
    left_out: dict[str, int] = {}
    """Scored answers whose labels can't grade this judge: it was `fitted_on` them, or they were `routed` to people."""
    way_out: str = ""
    """For labels from a tracing platform: what to do if they are in fact blind and random."""


def shortfall(asked: int, unlabelled: int) -> str:
    """A sentence to follow advice that asks for more labels than there are answers to give them to. Otherwise empty."""
    if asked <= unlabelled:
        return ""
    if not unlabelled:
        return " Every scored answer has a label already, so score new ones first."
    return f" That is more than the {count(unlabelled, 'scored answer')} without a label, so score new ones too."


def check_labels(panel: Panel) -> LabelFacts:
    labelled, history = panel.labelled, panel.label_history
    given = np.unique(labelled.human.value)
    return LabelFacts(
        design=panel.design.name,
        caveat=panel.design.caveat,
        compared=len(labelled),
        unlabelled=int((panel.scored & ~panel.does_not_apply).sum()) - len(labelled),
        groups=labelled.sample.group_count(len(labelled)),
        groups_known=bool(panel.catalog.items or panel.catalog.records),
        only_label=panel.criterion.scale.label(float(given[0])) if len(given) == 1 else None,
        unlike_the_rest=unlike_the_rest(panel) if panel.design.is_simple_random else None,
        questions=history.questions,
        judge_questions=sorted(question.start for question in panel.history.questions),
        in_doubt=history.in_doubt,
        all_in_doubt=history.all_in_doubt,
        refitted=bool(panel.judge.derived_from),
        left_out=panel.labels_left_out,
        way_out=history.way_out,
    )


def unlike_the_rest(panel: Panel) -> str | None:
    """In what the labelled answers differ from the others by more than chance allows, if in anything."""
    # Raters may well pass over what does not apply, and be given all that the judge left to them.
    judged = panel.scored | (panel.judgments.failed_share > 0)
    has_label = (panel.has_label | panel.does_not_apply)[judged]
    if has_label.all() or not has_label.any():
        return None
    bands, lengths = panel.score_bands[judged], panel.lengths[judged]
    traits = [(IN_SCORES, bands == band) for band in np.unique(bands)]
    if np.isfinite(lengths).all():
        traits.append(("length", lengths > np.median(lengths)))
    sample = panel.sample(judged).bonferroni(_STRICTNESS * len(traits))
    for name, has_trait in traits:
        gap = rates.against_rest(has_trait.astype(float), has_label, (0, 1), sample)
        if gap.above(0) or gap.below(0):
            return name
    return None
