"""How much does the judge's pick of n attempts really gain?"""

from collections.abc import Iterable

from judgeaudit.decide.best_of.result import BestOf
from judgeaudit.decide.best_of.selection import compare_best_of
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource
from judgeaudit.loading.several import one_judge
from judgeaudit.loading.sources import Sources, load_to_correct
from judgeaudit.report.document import Document
from judgeaudit.report.documents.best_of import best_of_document
from judgeaudit.report.reportable import Reportable
from judgeaudit.report.rows import Row, flat
from judgeaudit.stats.estimate import Confidence
from judgeaudit.study.settings import Settings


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
    loaded = one_judge(load_to_correct(sources))
    return BestOfResult(**dict(compare_best_of(loaded.scores, loaded.labels, n, settings)))
