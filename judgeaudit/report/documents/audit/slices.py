"""A criterion's results in each part of the data."""

from collections.abc import Iterator

from judgeaudit.audit.checks.slices import Slice
from judgeaudit.audit.result import CriterionAudit
from judgeaudit.core.scale import Scale
from judgeaudit.core.wording import Format, decimal, listed, percent
from judgeaudit.report.charts import Figure, Figures, cell
from judgeaudit.report.document import Block, Paragraph
from judgeaudit.stats.estimate import Estimate

_SCORE = "Judge's score"


def slice_blocks(audit: CriterionAudit) -> Iterator[Block]:
    for field in dict.fromkeys(part.field for part in audit.slices):
        title, parts = f"By {field}", [part for part in audit.slices if part.field == field]
        if any(part.agreement for part in parts):
            kappas = [_kappa_figure(part, audit) for part in parts]
            yield Figures(title, kappas, "Kappa in each part of the data, against the gate.", quantity="Kappa")
        else:
            scores = [_score_figure(part, audit.scale) for part in parts]
            yield Figures(title, scores, "There are no labels to set these scores against.", quantity=_SCORE)
        partly_scored = [part for part in parts if part.counts.labelled > _kappa(part, audit.scale).n]
        if totals := [f"{part.value} {part.counts.labelled:,}" for part in partly_scored]:
            yield Paragraph(f"Answers with no score are not in n. With them, the labels come to: {listed(totals)}.")


def _score_figure(part: Slice, scale: Scale) -> Figure:
    return Figure(part.value, _score(part), _score_format(scale), axis=scale.bounds, result=_remarks(part))


def _kappa_figure(part: Slice, audit: CriterionAudit) -> Figure:
    return Figure(
        part.value,
        _kappa(part, audit.scale),
        decimal,
        axis=(0, 1),
        marks=tuple(gate.threshold for gate in audit.gates if gate.name == "kappa"),
        details={_SCORE: cell(_score(part), _score_format(audit.scale))},
        result=_remarks(part),
    )


def _kappa(part: Slice, scale: Scale) -> Estimate:
    if part.agreement is None:
        return Estimate.undefined("no labels")
    return part.agreement.weighted_kappa if scale.numeric else part.agreement.kappa


def _score(part: Slice) -> Estimate:
    return part.score.judge if part.score else Estimate.undefined("no score")


def _score_format(scale: Scale) -> Format:
    """Whole percents, so that a slice fits on a line."""
    return decimal if scale.numeric else percent


def _remarks(part: Slice) -> str:
    remarks = {"judge worse": part.status == "flagged", "too small": part.too_small, "scores low": part.scores_lower}
    return ", ".join(remark for remark, applies in remarks.items() if applies)
