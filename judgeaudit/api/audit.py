"""Can this judge be trusted?"""

from judgeaudit.audit.judges import audit_scores
from judgeaudit.audit.result import Audit
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource
from judgeaudit.inputs.table import TableSource
from judgeaudit.loading.labels import LabelSources
from judgeaudit.loading.selecting import Names, Where, parse_where, slice_fields
from judgeaudit.loading.sources import Sources, load_with_design
from judgeaudit.outputs.text import printable
from judgeaudit.report.document import Document
from judgeaudit.report.documents.audit import audit_document
from judgeaudit.report.reportable import Reportable
from judgeaudit.stats.estimate import Confidence
from judgeaudit.study.settings import LabelDesign, Pooling, Settings


class AuditResult(Audit, Reportable):
    """The verdict and the evidence for each judge and criterion."""

    def assert_trusted(self, *criteria: str) -> None:
        """For a test: fail, with the reasons and next steps, unless these criteria (by default, all) are trusted."""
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
    raters: Pooling = "each",
    judgments: Pooling = "each",
    label_design: LabelDesign | None = None,
    alt_epsilon: float = 0.2,
    examples: int = 5,
    level: float = 0.95,
    seed: int = 0,
    reading: ReadOptions | None = None,
) -> AuditResult:
    """Audit the judges in a run file or a table of scores against human labels."""
    confidence, conditions = Confidence(level, seed), parse_where(where)
    sources = Sources(scores, human, items, rubric, scale, judge, conditions, reading)
    loaded, labels, drawn = load_with_design(sources, label_design)
    fields = slice_fields(by, loaded.items)
    settings = Settings(
        raters, judgments, drawn.design, alt_epsilon, fields, conditions, confidence, examples, drawn.strata
    )
    return AuditResult(**dict(audit_scores(loaded, labels, settings)))
