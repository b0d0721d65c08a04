"""The judges set against each other."""

from judgeaudit.audit.checks.blind_spots import BlindSpots
from judgeaudit.audit.checks.ranking import Ranking
from judgeaudit.core.wording import decimal, signed
from judgeaudit.report.charts import Cells, cell
from judgeaudit.report.document import Bullets, Paragraph, Part

_IDS_SHOWN = 5


def ranking_part(ranking: Ranking) -> Part:
    places = {rank.judge: place for place, rank in enumerate(ranking.judges, 1)}
    rows: list[tuple[str, ...]] = [
        (
            f"{places[rank.judge]}. {rank.judge}",
            cell(rank.kappa, decimal),
            cell(rank.gap_to_best, signed),
            _ranges([places[name] for name in rank.tied_with]),
        )
        for rank in ranking.judges
    ]
    table = Cells(("Judge", "Kappa", "Gap to the best", "Tied with"), rows)
    return Part([Paragraph(ranking.finding), table], f"Ranking on {ranking.criterion}", "evidence")


def _ranges(places: list[int]) -> str:
    """1, 2, 3, 5 as "1-3, 5"."""
    starts = [place for place in places if place - 1 not in places]
    ends = [place for place in places if place + 1 not in places]
    return ", ".join(str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True))


def blind_spots_part(found: list[BlindSpots]) -> Part:
    lines = [_blind_spots_line(spots) for spots in found]
    return Part([Bullets(lines)] if lines else [], "Mistakes that the judges share", "context")


def _blind_spots_line(spots: BlindSpots) -> str:
    examples = f" Read {', '.join(spots.ids[:_IDS_SHOWN])}: the labels may be at fault too." if spots.ids else ""
    return f'On "{spots.criterion}": {spots.finding}{examples}'
