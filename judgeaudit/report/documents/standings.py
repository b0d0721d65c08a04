"""Lays out the table of a pairwise judge: each league apart, with what can and can't be said of its order."""

from collections.abc import Callable, Iterator
from itertools import groupby, pairwise

from judgeaudit.core.formatting import count, listed
from judgeaudit.measure.result import SystemScore
from judgeaudit.report.document import Block, Bullets, Note, Paragraph


def standings_blocks(rows: list[SystemScore], table: Callable[[list[SystemScore]], Block]) -> Iterator[Block]:
    """Yield the blocks for one criterion's rows. `table` draws the scores of one league."""
    leagues = [list(own) for _, own in groupby(rows, key=lambda row: row.standing and row.standing.league)]
    if (ranked := sum(bool(own[0].standing) for own in leagues)) > 1:
        yield Note(
            "Mind",
            f"The systems fall into {ranked} leagues that never meet through any chain of pairs, so scores in "
            "different leagues can't be compared. To join two, judge some pairs with a system from each.",
        )
    for own in leagues:
        if (standing := own[0].standing) is None:
            yield from (Paragraph("These systems are in no table:"), table(own))
            continue
        if ranked > 1:
            yield Paragraph(f"League {standing.league}:")
        yield table(own)
        yield from _order(own)
        if unscored := sum(row.unscored for row in own) // 2:
            yield Paragraph(f"The judge gave no score to {count(unscored, 'pair')}. The intervals allow for that.")


def _order(rows: list[SystemScore]) -> Iterator[Block]:
    whose = "" if rows[0].corrected.defined else " in the judge's eyes"
    leads: dict[str, list[str]] = {}
    for row in rows:
        if row.standing and row.standing.beats:
            leads.setdefault(row.standing.beats, []).append(str(row.system))
    if not leads:
        yield Paragraph(f"No system surely beats another{whose}, so the order is only a best guess.")
        return
    runs = [[str(rows[0].system)]]
    for above, below in pairwise(rows):
        if above.standing and above.standing.beats_next:
            runs.append([])
        runs[-1].append(str(below.system))
    if not (close := [run for run in runs if len(run) > 1]):
        yield Paragraph(f"Each system surely beats the next{whose}.")
        return
    if len(runs) == 1:
        yield Paragraph(f"No system can be told apart from the next{whose}.")
    else:
        yield Paragraph(f"These neighbours can't be told apart{whose}: {'; '.join(map(_neighbours, close))}.")
    yield Paragraph(f"The closest leads that are sure{whose}:")
    yield Bullets([f"{listed(winners)} over {beaten}" for beaten, winners in leads.items()])


def _neighbours(run: list[str]) -> str:
    return listed(run) if len(run) == 2 else f"each system and the next, from {run[0]} down to {run[-1]}"
