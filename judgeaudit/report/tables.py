"""An audit's tables as plain cells, for every report to lay out in its own way."""

from typing import NamedTuple

from judgeaudit.audit.checks.agreement import Confusion
from judgeaudit.audit.checks.length_bands import LengthBand
from judgeaudit.audit.checks.ranking import Ranking
from judgeaudit.audit.checks.slices import Slice
from judgeaudit.audit.result import CriterionAudit
from judgeaudit.core.probe import Dose, Probe
from judgeaudit.core.scale import Scale
from judgeaudit.core.wording import Format, decimal, percent, points, signed
from judgeaudit.report.figures import Figure
from judgeaudit.stats.estimate import Estimate


class Cells(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


def cell(estimate: Estimate | None, write: Format) -> str:
    return "{} [{}, {}]".format(*map(write, estimate.numbers)) if estimate and estimate.defined else "-"


def figure_table(figures: list[Figure], level: float) -> Cells:
    return Cells(("", "Value", f"{level * 100:g}% interval", "n"), [figure.cells for figure in figures])


def confusion_table(confusion: Confusion) -> Cells:
    rows = [
        (label, *(f"{weight:.1f}".removesuffix(".0") for weight in weights))
        for label, weights in zip(confusion.labels, confusion.counts, strict=True)
    ]
    return Cells(("People \\ judge", *confusion.labels), rows)


def slice_kappa(audit: CriterionAudit, part: Slice) -> Estimate | None:
    if part.agreement is None:
        return None
    return part.agreement.weighted_kappa if audit.scale.numeric else part.agreement.kappa


def slice_notes(part: Slice) -> str:
    marks = {"judge worse": part.status == "flagged", "too small": part.too_small, "scores low": part.scores_lower}
    return ", ".join(mark for mark, applies in marks.items() if applies)


def length_table(bands: list[LengthBand], write: Format) -> Cells:
    rows: list[tuple[str, ...]] = [
        (
            f"{band.shortest:,} to {band.longest:,}",
            f"{band.judge.n:,}",
            cell(band.judge, write),
            cell(band.human, write),
        )
        for band in bands
    ]
    return Cells(("Characters", "n", "Judge", "People"), rows)


def slice_tables(audit: CriterionAudit) -> list[Cells]:
    return [_slice_table(audit, field) for field in dict.fromkeys(part.field for part in audit.slices)]


def _slice_table(audit: CriterionAudit, field: str) -> Cells:
    write = decimal if audit.scale.numeric else percent
    rows: list[tuple[str, ...]] = [
        (
            part.value,
            f"{part.counts.labelled:,}",
            cell(slice_kappa(audit, part), decimal),
            cell(part.score.judge if part.score else None, write),
            slice_notes(part),
        )
        for part in audit.slices
        if part.field == field
    ]
    return Cells((f"By {field}", "Labels", "Kappa", "Judge's score", "Note"), rows)


def ranking_table(ranking: Ranking) -> Cells:
    places = {rank.judge: place for place, rank in enumerate(ranking.judges, 1)}
    rows: list[tuple[str, ...]] = [
        (
            f"{places[rank.judge]}. {rank.judge}",
            cell(rank.kappa, decimal),
            cell(rank.gap_to_best, signed),
            _runs([places[name] for name in rank.tied_with]),
        )
        for rank in ranking.judges
    ]
    return Cells(("Judge", "Kappa", "Gap to the best", "Tied with"), rows)


def _runs(places: list[int]) -> str:
    """1, 2, 3, 5 as "1-3, 5"."""
    starts, ends = ([place for place in places if place + step not in places] for step in (-1, 1))
    return ", ".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(starts, ends, strict=True))


def probe_table(probes: list[Probe], scale: Scale) -> Cells:
    def effect(dose: Dose) -> str:
        if dose.expect == "fail":
            return f"{cell(dose.effect, percent)} still pass"
        return cell(dose.effect, signed) if scale.numeric else f"{cell(dose.effect, points)} points"

    rows: list[tuple[str, ...]] = [
        (f"{probe.probe} {dose.dose}", effect(dose), f"{dose.effect.n:,}", "exempt" if probe.exempt else dose.status)
        for probe in probes
        for dose in probe.doses
    ]
    return Cells(("Probe", "Effect", "n", "Result"), rows)
