"""Versions of a judge side by side: what each changed, and what that gained on the answers that both scored."""

from dataclasses import replace

import numpy as np

from judgeaudit.audit.checks.edits import WordingEdit, edits_between
from judgeaudit.audit.checks.errors import are_errors
from judgeaudit.audit.checks.examples import Example, examples
from judgeaudit.core.halves import Half
from judgeaudit.core.result import Section
from judgeaudit.stats.estimate import Bools, Estimate
from judgeaudit.stats.gaps import kappa_lead
from judgeaudit.study.panel import Panel


class Answers(Section):
    count: int
    ids: list[str]
    examples: list[Example]
    """This and `ids` are empty on the test half."""


class Revision(Section):
    """The step from one version to a later one."""

    criterion: str
    judge: str
    earlier: str
    edits: list[WordingEdit]
    half: Half | None
    """Only on the test half is the gain from labels that did not teach the wording."""
    before: Estimate
    after: Estimate
    gain: Estimate
    """These three are in the gated kappa, on the labelled answers that both scored and that neither was shown."""
    mended: Answers
    broken: Answers


def check_revisions(panels: list[Panel]) -> list[Revision]:
    """`panels` are of the versions on one criterion, the earliest first. Two current ones are rivals."""
    revisions = []
    for position, panel in enumerate(panels):
        outdated = [each for each in panels[:position] if not (each.judge.is_current and panel.judge.is_current)]
        earlier = max(reversed(outdated), key=lambda each: _kinship(each, panel), default=None)
        if earlier and (edits := edits_between(earlier.judge, panel.judge, panel.criterion.name)):
            revisions.append(_revision(earlier, panel, edits))
    return revisions


def _kinship(first: Panel, second: Panel) -> tuple[bool, bool]:
    """The same name counts for most, and then the same model and settings."""
    names = {panel.judge.version_of or panel.judge.name for panel in (first, second)}
    return len(names) == 1, first.judge.identity.setup == second.judge.identity.setup


def _revision(earlier: Panel, later: Panel, edits: list[WordingEdit]) -> Revision:
    unseen = ~later.catalog.among(earlier.history.seen | later.history.seen)
    shared = earlier.scored & later.scored & earlier.has_label & unseen
    if earlier.label_history.all_in_doubt or later.label_history.all_in_doubt:
        shared, lack = np.zeros_like(shared), "the labels are not evidence about both"
    else:
        lack = "they have no labelled answer in common"
    # The first wording on the test half is the baseline, so the second is the first try at a gain.
    after = later.labels_among(shared).at_use(max(earlier.use, later.use) - 1)
    before = replace(after, judge=earlier.scores[after.items])
    figures = dict.fromkeys(("before", "after", "gain"), Estimate.undefined(lack))
    was_wrong = is_wrong = np.zeros(0, dtype=bool)
    if after:
        figures = {
            "before": before.agreement.gated_kappa(),
            "after": after.agreement.gated_kappa(),
            "gain": kappa_lead(after.judge, before.judge, after.human, after.levels, after.sample),
        }
        was_wrong, is_wrong = are_errors(before, later.criterion), are_errors(after, later.criterion)
    shown = replace(later, half=later.half or earlier.half)
    return Revision(
        criterion=later.criterion.name,
        judge=later.judge.name,
        earlier=earlier.judge.name,
        edits=edits,
        half=shown.half,
        **figures,
        mended=_answers(shown, after[was_wrong & ~is_wrong].items),
        broken=_answers(shown, after[is_wrong & ~was_wrong].items),
    )


def _answers(panel: Panel, items: Bools) -> Answers:
    ids = panel.catalog.ids_of(items) if panel.shows_answers else []
    return Answers(count=int(items.sum()), ids=ids, examples=examples(panel, np.zeros(len(items)), items))
