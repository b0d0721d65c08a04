"""Puts scores into sentences that can be pasted into a message."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

from judgeaudit.core.formatting import Format, count, decimal, exact_percent, listed, percent, span
from judgeaudit.measure.limits import Limit
from judgeaudit.measure.result import Outcome, SystemScore

_MOST_LISTED = 3
_AGAINST: dict[Outcome, str] = {
    "met": "{score} meets {limit}",
    "missed": "{score} misses {limit}",
    "inconclusive": "there is not enough evidence that {score} meets {limit}",
}


def writer(*rows: SystemScore) -> Format:
    """Return how to write figures of one kind: with one more digit if any of them would look equal to its limit."""
    is_mean = rows[0].quantity == "mean"
    write = decimal if is_mean else percent
    for row in (row for row in rows if row.best.defined):
        if set(map(write, Limit(row.at_least, row.at_most).values)) & set(map(write, row.best.numbers)):
            return ("{:.3f}" if is_mean else "{:.1%}").format
    return write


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


def _value(row: SystemScore, is_mixed: bool) -> str:
    """`is_mixed` says that other figures in the sentence are corrected, so that one which is not must say so."""
    write, bare = writer(row), ", by the judge alone" * (is_mixed and row.best is row.judge)
    return f"{write(row.best.point)} (likely {span(row.best, write)}{bare})" if row.best.defined else "unknown"


def _named(row: SystemScore) -> str:
    return f"the {subject(row)}{'' if row.system is None else f' for {row.system}'}"


def _statement(row: SystemScore, is_mixed: bool = False) -> str:
    return f"{_named(row)} is {_value(row, is_mixed)}"


def _basis(rows: Sequence[SystemScore]) -> str:
    """Say what the figures rest on. An answer counts once, however many criteria it has."""
    if not (rows := [row for row in rows if row.best.defined]):
        return "as there are no scores"
    of_pairs = all(row.standing for row in rows)
    # A pair counts for both its systems.
    times = 2 if of_pairs and len(rows) > 1 else 1

    def total(number: Callable[[SystemScore], int]) -> int:
        systems = {row.system for row in rows}
        return sum(max(number(row) for row in rows if row.system == system) for system in systems) // times

    unit, scored = "pair" if of_pairs else "answer", total(lambda row: row.answers - row.unscored + row.scored_in_part)
    others = {
        "got no score": total(lambda row: row.answers) - scored,
        "were never judged": total(lambda row: row.never_asked),
    }
    aside = listed([f"{number:,} more {why}" for why, number in others.items() if number])
    scores = f"a judge's scores of {count(scored, unit)}{f' ({aside})' if aside else ''}"
    if all(row.best is row.judge for row in rows):
        return f"based only on {scores}, not corrected by human labels"
    labelled = total(lambda row: row.labelled * (row.best is row.corrected))
    return f"based on {scores} and human labels on {count(labelled, unit) if aside else f'{labelled:,} of them'}"


def summary_of(row: SystemScore) -> str:
    if not row.verdict:
        return _sentence(f"{_statement(row)}, {_basis([row])}")
    verdict = _AGAINST[row.verdict].format(score=_named(row), limit=limit_in_words(row))
    return _sentence(f"{verdict}: it is {_value(row, False)}, {_basis([row])}")


def summary_of_all(rows: Sequence[SystemScore], where: Mapping[str, list[str]]) -> str:
    """Return one sentence for the whole result. Where there are limits, it is about the scores that have one."""
    whole = _of_all(rows)
    only = listed([f"{field} is {' or '.join(values)}" for field, values in where.items() if field != "system"])
    return f"Where {only}, {whole[0].lower()}{whole[1:]}" if only else whole


def _of_all(rows: Sequence[SystemScore]) -> str:
    if len(rows := [row for row in rows if row.verdict] or rows) == 1:
        return rows[0].summary
    by_name: dict[str, list[SystemScore]] = {}
    for row in sorted(rows, key=lambda row: (row.verdict != "missed", row.verdict != "inconclusive")):
        by_name.setdefault(row.name, []).append(row)
    is_mixed = any(row.best is row.corrected for row in rows)
    stated = list(by_name.values())[: _MOST_LISTED if len(rows) == len(by_name) else 1 if len(rows) > 4 else 2]
    if len({row.system for row in rows}) == 1:
        figures = _of_one_system([row for (row,) in stated], is_mixed)
    else:
        figures = _of_several_systems(stated, is_mixed)
    others = len(rows) - sum(map(len, stated))
    more = f" ({count(others, 'more score')} {'is' if others == 1 else 'are'} in the report)" * bool(others)
    return _sentence(f"{_tally(rows)}{figures}, {_basis(rows)}{more}")


def _kind_and_name(row: SystemScore) -> tuple[str, str]:
    """Split the subject into the words that several scores can share, and those that tell them apart."""
    name = f'on "{row.criterion}"'
    if row.quantity == "share":
        return f"share {name}", f'for "{row.label}"'
    if row.quantity == "pass_rate" and not row.higher_is_better:
        return "share of answers free of the fault", name
    return subject(row).replace(f" {name}", ""), name


def _of_one_system(rows: Sequence[SystemScore], is_mixed: bool) -> str:
    """Name the system once, and each kind of score once."""
    by_kind: dict[str, list[SystemScore]] = {}
    for row in rows:
        by_kind.setdefault(_kind_and_name(row)[0], []).append(row)
    clauses = [
        f"the {subject(own[0])} is {_value(own[0], is_mixed)}"
        if len(own) == 1
        else f"the {kind} is {listed([f'{_value(row, is_mixed)} {_kind_and_name(row)[1]}' for row in own])}"
        for kind, own in by_kind.items()
    ]
    return ("" if rows[0].system is None else f"for {rows[0].system}, ") + ", and ".join(clauses)


def _of_several_systems(stated: Sequence[Sequence[SystemScore]], is_mixed: bool) -> str:
    clauses = [_clause(own, is_mixed) for own in stated]
    for place, (before, own) in enumerate(pairwise(stated), 1):
        kind, name = _kind_and_name(own[0])
        if kind == _kind_and_name(before[0])[0]:
            clauses[place] = clauses[place].replace(f"the {subject(own[0])} is ", f"{name} it is ", 1)
    return ", and ".join(clauses)


def _clause(rows: Sequence[SystemScore], is_mixed: bool) -> str:
    """State one score for every system, or for the lowest and the highest of many."""
    if len(rows) == 1:
        return _statement(rows[0], is_mixed)
    if any(row.standing and row.best.defined for row in rows):
        return _leader(rows, is_mixed)

    def of(row: SystemScore) -> str:
        return f"{_value(row, is_mixed)} for {row.system or 'the answers with no system'}"

    known = sorted((row for row in rows if row.best.defined), key=lambda row: row.best.point)
    if len(rows) <= _MOST_LISTED or len(known) < 2:
        return f"the {subject(rows[0])} is {listed([of(row) for row in rows[:_MOST_LISTED]])}"
    return f"among {len(rows):,} systems, the {subject(rows[0])} runs from {of(known[0])} to {of(known[-1])}"


def _leader(rows: Sequence[SystemScore], is_mixed: bool) -> str:
    """State who tops the table of a pairwise judge, and whether that lead is sure."""
    firsts = [(row, row.standing) for row in rows if row.standing and row.standing.place == 1]
    systems = f"{sum(bool(row.standing) for row in rows):,} systems"
    if len(firsts) > 1:
        return f'on "{rows[0].criterion}" the {systems} have no one order, since some never meet through any chain'
    first, standing = firsts[0]
    second = next(row.system for row in rows if row.standing and row.standing.place == 2)
    lead = "is surely ahead of" if standing.beats_next else "can't be told apart from"
    value = _value(first, is_mixed)
    return f"among {systems}, the {subject(first)} is highest at {value} for {first.system}, which {lead} {second}"


def _for_want_of_labels(rows: Sequence[SystemScore]) -> str:
    """Say why a limit is in doubt, where the figures that follow may seem to settle it."""
    is_unchecked = all(row.verdict == "inconclusive" and row.best is row.judge and row.best.defined for row in rows)
    return ", and the judge's figures may be off" if is_unchecked else ""


def _tally(rows: Sequence[SystemScore]) -> str:
    verdicts = [row.verdict for row in rows]
    if None in verdicts:
        return ""
    is_one_limit, is_one_system = len({row.name for row in rows}) == 1, len({row.system for row in rows}) == 1
    limit = limit_in_words(rows[0])
    for verdict, state, link in (("missed", "missed", "by"), ("inconclusive", "still in doubt", "for")):
        if not (own := [row for row in rows if row.verdict == verdict]):
            continue
        if is_one_limit:
            systems = listed([row.system or "the answers with no system" for row in own])
            which = systems if len(own) <= _MOST_LISTED else f"{len(own):,} of {len(rows):,} systems"
            return f"{limit} is {state} {link} {which}{_for_want_of_labels(own)}: "
        if len(own) == 1:
            whose = "" if is_one_system else f" {link} {own[0].system or 'the answers with no system'}"
            return f'{limit_in_words(own[0])} on "{own[0].name}" is {state}{whose}{_for_want_of_labels(own)}: '
        return f"{len(own):,} of {len(rows):,} limits are {state}{_for_want_of_labels(own)}: "
    return f"every system meets {limit}: " if is_one_limit else "every limit is met: "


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
        f"It takes more {'pairs' if row.standing else 'answers'} to narrow the interval: {more.count:,} new ones, "
        f"with the same share labelled, would take it {change}."
    )
