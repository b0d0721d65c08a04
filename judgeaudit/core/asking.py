"""What a judge and a rater are both told of a criterion, beyond the rubric's own words."""

from judgeaudit.core.rubric import Criterion
from judgeaudit.core.status import NOT_APPLICABLE

WHEN_NOT_APPLICABLE = "the criterion does not apply to this answer"


def fault_meaning(criterion: Criterion) -> str:
    """Which way the scores run, where the criterion measures a fault. Empty on any other."""
    scale = criterion.scale
    if criterion.higher_is_better:
        return ""
    if not scale.numeric:
        return 'This asks about a fault: "yes" means that the answer has it, and "no" that it does not.'
    least, most = map(scale.label, scale.bounds)
    return f"This asks about a fault: a higher number means more of it, so {least} is best and {most} is worst."


def offers_not_applicable(criterion: Criterion) -> bool:
    """As a choice beside the scale's own. A nominal scale may already have a label of that name."""
    return criterion.allow_not_applicable and not criterion.scale.has(NOT_APPLICABLE)
