"""The judges set against each other, criterion by criterion."""

from judgeaudit.audit.checks.blind_spots import BlindSpots
from judgeaudit.audit.checks.ranking import Ranking
from judgeaudit.core.wording import count, decimal, uncapitalised
from judgeaudit.report.charts import Cells, cell
from judgeaudit.report.document import Block, Paragraph, Part
from judgeaudit.report.documents.audit.quotes import Allowance, quotes_of


def rankings_part(rankings: list[Ranking], order: list[str]) -> Part:
    """Every table has the judges in the decision's order, so that the report has one leader."""
    blocks = [block for ranking in rankings for block in _ranking(ranking, order)]
    return Part(blocks, "Which judges can be told apart", "evidence")


def _ranking(ranking: Ranking, order: list[str]) -> list[Block]:
    places = {judge: place for place, judge in enumerate(order, 1)}
    rows: list[tuple[str, ...]] = [
        (
            f"{places[rank.judge]}. {rank.judge}",
            cell(rank.kappa, decimal),
            _ranges(sorted(places[name] for name in rank.tied_with)) or "none",
        )
        for rank in sorted(ranking.judges, key=lambda rank: places[rank.judge])
    ]
    answers = count(ranking.judges[0].kappa.n, "shared answer")
    opening = Paragraph(f'Agreement with people on "{ranking.criterion}", from {answers}, in the same order as above:')
    return [opening, Cells(("Judge", "Kappa", "Cannot be told from"), rows)]


def _ranges(places: list[int]) -> str:
    """1, 2, 3, 5 as "1-3, 5"."""
    starts = [place for place in places if place - 1 not in places]
    ends = [place for place in places if place + 1 not in places]
    return ", ".join(str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True))


def blind_spots_part(found: list[BlindSpots], allowance: Allowance) -> Part:
    blocks: list[Block] = []
    for spots in found:
        blocks.append(Paragraph(f'On "{spots.criterion}": {uncapitalised(spots.finding)}'))
        title = "Answers that all get wrong, where the labels may be at fault too"
        blocks += quotes_of(title, spots.examples, spots.total, allowance)
    return Part(blocks, "Mistakes that the judges share", "evidence")
