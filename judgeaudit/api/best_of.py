"""How much does the judge's pick of n attempts really gain?"""

from judgeaudit.decide.best_of.result import BestOf
from judgeaudit.decide.best_of.selection import compare_best_of
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource
from judgeaudit.loading.several import one_judge
from judgeaudit.loading.sources import Sources, load
from judgeaudit.stats.estimate import Confidence
from judgeaudit.study.settings import Settings


class BestOfResult(BestOf):
    """What `best_of_n` returns: one attempt, the oracle's best of n and the judge's pick of n.

    Attributes:
        n: The number of attempts at each case.
        selections: One for each criterion and system, with a `summary`, a `next_step`, and the strategies' scores
            `by_judge` and, with labels, `by_human`.
        notes: What was left out or assumed in reading the inputs.
    """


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
    """Compare one attempt at each case with the best of n. `n` defaults to the commonest number of attempts."""
    settings = Settings(confidence=Confidence(level, seed))
    loaded, labels = one_judge(load(Sources(scores, human, items, rubric, scale, judge, reading=reading)))
    return BestOfResult(**dict(compare_best_of(loaded, labels, n, settings)))
