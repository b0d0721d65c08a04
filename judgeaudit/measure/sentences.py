"""Puts scores into sentences that can be pasted into a message."""

from collections.abc import Sequence

from judgeaudit.core.formatting import Format, count, decimal, exact_percent, listed, percent, span
from judgeaudit.measure.limits import Limit
from judgeaudit.measure.result import Outcome, SystemScore

_MOST_LISTED = 3
_AGAINST: dict[Outcome, str] = {
    "met": "which meets {limit}",
    "missed": "which misses {limit}",
    "inconclusive": "which is not enough evidence that it meets {limit}",
}


def writer(row: SystemScore) -> Format:
    """Return how to write the row's figures: with one more digit if one of them would look equal to the limit."""
    is_mean = row.quantity == "mean"
    write = decimal if is_mean else percent
    limits = map(write, Limit(row.at_least, row.at_most).values)
    if not row.best.defined or set(limits).isdisjoint(map(write, row.best.numbers)):
        return write
    return ("{:.3f}" if is_mean else "{:.1%}").format


def subject(row: SystemScore) -> str:
    """Name what the row measures, as in 'pass rate on "correct"'."""
    if row.quantity == "mean":
        least, most = row.bounds
        direction = "" if row.higher_is_better else ", where lower is better"
        return f'mean score on "{row.criterion}" ({least:g} to {most:g}{direction})'
    if row.quantity == "share":
        return f'share of "{row.label}" on "{row.criterion}"'
    if row.quantity == "win_chance":
        return f'chance of beating an average rival on "{row.criterion}"'
    if not row.higher_is_better:
        return f'share of answers free of the fault "{row.criterion}"'
    return f'pass rate on "{row.criterion}"'


def limit_in_words(row: SystemScore) -> str:
    write: Format = "{:g}".format if row.quantity == "mean" else exact_percent
    sides = {"floor": row.at_least, "ceiling": row.at_most}
    return listed([f"the {side} of {write(value)}" for side, value in sides.items() if value is not None])


def _value(row: SystemScore) -> str:
    write = writer(row)
    return f"{write(row.best.point)} (likely {span(row.best, write)})" if row.best.defined else "unknown"


def _statement(row: SystemScore) -> str:
    return f"the {subject(row)}{'' if row.system is None else f' for {row.system}'} is {_value(row)}"


def _basis(rows: Sequence[SystemScore]) -> str:
    """Say what the figures rest on. An answer counts once, however many criteria it has."""

    def total(name: str) -> int:
        systems = {row.system for row in rows}
        return sum(max(getattr(row, name) for row in rows if row.system == system) for system in systems)

    if not (rows := [row for row in rows if row.best.defined]):
        return "as there are no scores"
    answers = count(total("answers"), "answer")
    if never_asked := total("never_asked"):
        answers += f" ({never_asked:,} more were never judged)"
    bare = [row for row in rows if row.best is row.judge]
    if len(bare) == len(rows):
        return f"going only by a judge's scores of {answers}, which no human labels correct"
    basis = f"going by a judge's scores of {answers}, corrected by human labels on {total('labelled'):,}"
    if not bare:
        return basis
    which = f"{len(bare):,} of the figures are"
    if len(bare) == 1:
        which = f'the figure{"" if bare[0].system is None else f" for {bare[0].system}"} on "{bare[0].name}" is'
    return f"{basis}, although {which} only the judge's"


def summary_of(row: SystemScore) -> str:
    against = f", {_AGAINST[row.verdict].format(limit=limit_in_words(row))}" if row.verdict else ""
    return _sentence(f"{_statement(row)}{against}, {_basis([row])}")


def summary_of_all(rows: Sequence[SystemScore]) -> str:
    """Return one sentence for the whole result. Where there are limits, it is about the scores that have one."""
    if len(rows := [row for row in rows if row.verdict] or rows) == 1:
        return rows[0].summary
    by_name: dict[str, list[SystemScore]] = {}
    for row in sorted(rows, key=lambda row: (row.verdict != "missed", row.verdict != "inconclusive")):
        by_name.setdefault(row.name, []).append(row)
    clauses = [_clause(own) for own in by_name.values()]
    if (others := len(clauses) - _MOST_LISTED) > 0:
        clauses[_MOST_LISTED:] = [f"{count(others, 'more figure')} {'follows' if others == 1 else 'follow'}"]
    figures = "; ".join(clauses) if len(rows) > len(by_name) else listed(clauses)
    return _sentence(f"{_tally(rows)}{figures}, {_basis(rows)}")


def _clause(rows: Sequence[SystemScore]) -> str:
    """State one score for every system, or for the lowest and the highest of many."""
    if len(rows) == 1:
        return _statement(rows[0])

    def of(row: SystemScore) -> str:
        return f"{_value(row)} for {row.system or 'the answers with no system'}"

    known = sorted((row for row in rows if row.best.defined), key=lambda row: row.best.point)
    if len(rows) <= _MOST_LISTED or len(known) < 2:
        return f"the {subject(rows[0])} is {listed([of(row) for row in rows[:_MOST_LISTED]])}"
    return f"among {len(rows):,} systems, the {subject(rows[0])} runs from {of(known[0])} to {of(known[-1])}"


def _tally(rows: Sequence[SystemScore]) -> str:
    verdicts = [row.verdict for row in rows]
    if None in verdicts:
        return ""
    limit = limit_in_words(rows[0]) if len({row.name for row in rows}) == 1 else "a limit"
    for verdict, words in (("missed", f"{limit} is missed by"), ("inconclusive", f"{limit} is still in doubt for")):
        if own := [row for row in rows if row.verdict == verdict]:
            which = f"{len(own):,} of {len(rows):,} scores"
            if limit != "a limit" and len(own) <= _MOST_LISTED:
                which = listed([row.system or "the answers with no system" for row in own])
            return f"{words} {which}: "
    return "every limit is met: " if limit == "a limit" else f"every system meets {limit}: "


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def narrowing_in_words(row: SystemScore) -> str:
    """Say what would narrow the corrected score's interval, and by how much."""
    if (more := row.narrowing) is None:
        return ""

    def reach(width: float) -> str:
        return f"±{width / 2:.2f}" if row.quantity == "mean" else f"±{width * 50:.1f}"

    unit = "" if row.quantity == "mean" else " points"
    change = f"from {reach(row.corrected.upper - row.corrected.lower)} to about {reach(more.width)}{unit}"
    if more.buy == "labels":
        return f"{count(more.count, 'more label')} would narrow the interval {change}."
    return (
        f"It takes more answers to narrow the interval: {more.count:,} new ones, with the same share labelled, would "
        f"take it {change}."
    )
