"""Can this judge be trusted?"""

from collections.abc import Iterable

from judgeaudit.audit.auditing import audit_evidence
from judgeaudit.audit.result import Audit
from judgeaudit.core.split import Half
from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources, build_evidence
from judgeaudit.evidence.label_files import LabelSources
from judgeaudit.evidence.selecting import Names, Where, as_names, parse_where
from judgeaudit.evidence.settings import Pooling, Settings
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource
from judgeaudit.outputs.text import printable
from judgeaudit.report.document import Document
from judgeaudit.report.documents.audit import audit_document
from judgeaudit.report.reportable import Reportable, Row, flat
from judgeaudit.stats.estimate import Confidence


class AuditResult(Audit, Reportable):
    """What `audit_judge` returns: the verdict and the evidence for each judge and criterion.

    `to_rows` has the tables "criteria", "disagreements", "slices" and "wordings".

    Attributes:
        verdict: "trust", "distrust" or "inconclusive": the worst of the judges'.
        choice: The decision: the judge to `use` (None unless one is trusted on every criterion), the one to `use_for`
            each criterion, whether it `beats_next`, the `warnings` on it, one `next_step`, and the `judges` in order.
        judges: Each judge's `verdict` and `criteria`. A criterion has its own `verdict`, `summary`, `reasons` and
            `next_step`, and figures such as `agreement.kappa` and `score.corrected`, each an `Estimate`.
        rankings: With several judges, their order on each criterion, by agreement alone.
        wordings: Each version of a judge in the run file against the one before it: its `edits`, the paired `gain`, and
            the answers `mended` and `broken`.
        method: The level, seed, pooling and label design that were used.
        notes: What was left out or assumed in reading the inputs.
    """

    def assert_trusted(self, *criteria: str) -> None:
        """For a test: fail unless every judge is trusted on these criteria.

        Args:
            *criteria: The names of the criteria. Default: all that were audited.

        Raises:
            AssertionError: A verdict is "distrust" or "inconclusive". The message gives the reasons and next steps.
            InputError: A criterion was not audited.
        """
        __tracebackhide__ = True
        audited = [(judge.judge, each) for judge in self.judges for each in judge.criteria]
        if unknown := set(criteria) - {each.criterion for _, each in audited}:
            raise InputError(f'"{min(unknown)}" was not audited.')
        faults = [
            f"{judge}: {each.summary}\n  Next: {each.next_step}"
            for judge, each in audited
            if each.verdict != "trust" and each.criterion in (criteria or [each.criterion])
        ]
        if faults:
            raise AssertionError(printable("\n".join(faults)))

    def _tables(self) -> dict[str, Iterable[Row]]:
        audited = [(judge.judge, each) for judge in self.judges for each in judge.criteria]
        return {
            "criteria": ({"judge": judge} | flat(each) for judge, each in audited),
            "disagreements": (
                flat(example) | {"judge": judge, "criterion": each.criterion, "score": example.judge}
                for judge, each in audited
                for example in each.disagreements
            ),
            "slices": (
                {"judge": judge, "criterion": each.criterion} | flat(own)
                for judge, each in audited
                for own in each.slices
            ),
            "wordings": map(flat, self.wordings),
        }

    def _document(self, command: str | None) -> Document:
        return audit_document(self, command)


def audit_judge(
    scores: TableSource,
    human: LabelSources | None = None,
    *,
    items: TableSource | None = None,
    rubric: RubricSource | None = None,
    scale: str | None = None,
    judge: Names = None,
    by: Names = None,
    where: Where = None,
    split: Half | None = None,
    sequential: bool = False,
    raters: Pooling = "each",
    judgments: Pooling = "each",
    label_design: str | None = None,
    alt_epsilon: float = 0.2,
    examples: int = 5,
    level: float = 0.95,
    seed: int = 0,
    reading: ReadOptions | None = None,
) -> AuditResult:
    """Say whether each judge can be trusted on each criterion, why, and what to do next.

    It measures agreement with human labels, length and position bias, and noise, each with an interval. It makes no
    call to a model and writes no file.

    Args:
        scores: A run file, a table of scores, or an export of a tool such as promptfoo, Inspect or MLflow. A table is
            a path (CSV, TSV, JSON, JSON Lines or xlsx), a list of dicts or a data frame, with the columns `id` and
            `score`.
        human: The human labels: a table with `id` and `score` (or a column for each criterion) and optionally `rater`
            and `note`; a filled sheet from `sample_for_labelling`; or a list of such files. Without labels, no judge is
            trusted.
        items: A table of the answers, with `id` and `output`, and optionally `input`, `group`, `system` and `case`. A
            run file has its own.
        rubric: A YAML file, the name of a shipped rubric, or a `Rubric`. Without one, the scores imply it.
        scale: The range of numeric scores where there is no rubric, such as "1-5".
        judge: Audit only this judge, or these. In a run file they may be earlier wordings, as `wordings` names them.
        by: An item field, or several, to break the figures down by.
        where: Use only the items with these values, as `{"topic": ["a", "b"]}` or "topic=a,b".
        split: "tune" for the half of the answers to read and learn from, which earns no trust. "test" for the other:
            it shows no answer, and allows for each wording that has been scored on it. Default: all the answers, or
            the test half where the rubric was tuned.
        sequential: Give a verdict that holds however often it is looked at as labels come in, and say when more are
            futile. Labels from `label_answers` are always audited so. Default False.
        raters: "each" compares with every rater's own label; "consensus" with their majority or mean.
        judgments: "each" uses every repeat and order as it is; "consensus" their majority or mean.
        label_design: How the labelled answers were chosen: "random", "stratified", "balanced" or "handpicked". By
            default as their sheet says, or else random.
        alt_epsilon: The judge's head start in the alternative annotator test, from 0 to 1.
        examples: How many answers to quote for each kind of example. 0 keeps their texts out of the result.
        level: The confidence level of the intervals, from 0.5 to 0.999.
        seed: The same seed gives the same result.
        reading: Other column names, label words and encodings, as `ReadOptions`.

    Returns:
        An `AuditResult`. Its `verdict` is "trust", "distrust" or "inconclusive": the worst over all judges and
        criteria. Each of `judges[i].criteria[j]` has its own `verdict`, `summary`, `reasons`, `next_step` and figures.

    Raises:
        InputError: A file cannot be read, or the files do not fit together. The message names the place and the mend.

    Example:
        >>> audit = audit_judge([{"id": "q1", "score": "pass"}], [{"id": "q1", "score": "pass"}])
        >>> audit.verdict
        'inconclusive'
    """
    sources = Sources(
        scores,
        human=human,
        items=items,
        rubric=rubric,
        scale=scale,
        judges=judge,
        where=parse_where(where),
        label_design=label_design,
        reading=reading,
    )
    settings = Settings(
        raters=raters,
        judgments=judgments,
        alt_epsilon=alt_epsilon,
        by=tuple(as_names(by)),
        confidence=Confidence(level, seed),
        examples=examples,
        sequential=sequential,
        split=split,
    )
    return AuditResult(**dict(audit_evidence(build_evidence(sources, settings))))
