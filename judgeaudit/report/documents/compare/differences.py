"""A comparison's differences as bars, under captions that say how the verdict follows from them."""

from judgeaudit.decide.compare.result import Comparison
from judgeaudit.report.charts import Figure
from judgeaudit.report.documents.shared.scores import difference_format
from judgeaudit.stats.estimate import Estimate

_REACH = 0.2
"""Of an axis to each side of zero, as a share of the scale. A longer bar widens it."""


def difference_figure(name: str, difference: Estimate, each: Comparison, margin: float | None) -> Figure:
    write, reach = difference_format(each.scale), _REACH * each.scale.width
    names = {0.0: "0"}
    if margin:
        names[-each.direction * margin] = f"margin {write(-each.direction * margin)}"
    return Figure(name, difference, write, axis=(-reach, reach), marks=tuple(names), mark_names=names)


def deciding_figure(each: Comparison, margin: float | None) -> Figure:
    name = "Corrected" if each.corrected.defined else "Difference"
    return difference_figure(name if each.scale.numeric else f"{name}, points", each.basis, each, margin)


def is_clear_of_zero(each: Comparison) -> bool:
    return each.basis.above(0) or each.basis.below(0)


def caption(each: Comparison) -> str:
    if each.verdict == "not_worse":
        return "Not worse: the whole bar is on the good side of the margin, wherever it lies against zero."
    if each.verdict != "inconclusive":
        if not is_clear_of_zero(each):
            return f"It is {each.verdict} by the test, though the bar, which is a little more cautious, touches zero."
        return f"It is {each.verdict}: the whole bar lies to that side of zero."
    if is_clear_of_zero(each):
        return "The bar is clear of zero, but that is not enough evidence here: the verdict above says why."
    return "Not enough evidence: the bar crosses zero."
