"""One attempt against the best of n, in the terminal."""

from judgeaudit.core.wording import count, decimal, percent, points, signed
from judgeaudit.decide.best_of.result import BestOf, CaseCounts, Selection
from judgeaudit.report.provenance import dollars, judge_name
from judgeaudit.report.tables import cell
from judgeaudit.report.terminal import Terminal


def print_best_of(terminal: Terminal, result: BestOf) -> None:
    for each in result.selections:
        subject = f"{each.criterion}, {each.system}" if each.system else each.criterion
        terminal.say(
            f"{each.summary} ({subject})" if len(result.selections) == 1 else f"{subject}: {each.summary}", "bold"
        )
        terminal.say(each.next_step, bullet="Next: ")
        terminal.say()
        _print_strategies(terminal, each, result.n)
        _print_claim(terminal, each)
        terminal.say(_counts_line(each.counts, result.n), indent=2)
        terminal.say()
    terminal.say(
        f"Judged by {judge_name(result.judge, result.mock)}. Intervals are "
        f"{result.level * 100:g}%, and gains in a pass rate are in points. The oracle always knows the best attempt; "
        "by the judge's own scores, that is the judge's pick."
    )
    for note in result.notes:
        terminal.say(note)


def _print_strategies(terminal: Terminal, each: Selection, n: int) -> None:
    write, write_gain = (decimal, signed) if each.scale.numeric else (percent, points)
    columns = {"By the judge": each.by_judge, "By people": each.by_human}
    known = {title: figures for title, figures in columns.items() if figures}
    if not known:
        return
    names = {"one_attempt": "One attempt", "oracle": f"Oracle of {n}", "judge_pick": f"Judge's pick of {n}"}
    rows = []
    for key, name in names.items():
        cost = getattr(each.cost, key)
        cells = [cell(getattr(figures, key), write) for figures in known.values()]
        rows.append((name, *cells, "not recorded" if cost is None else dollars(cost)))
    rows.append(("Pick's gain", *(cell(figures.gain, write_gain) for figures in known.values()), ""))
    terminal.table(("", *known, "Cost a case"), rows)
    terminal.say()


def _print_claim(terminal: Terminal, each: Selection) -> None:
    if (claim := each.claim) is None:
        return
    write = signed if each.scale.numeric else points
    rows = [
        ("Gain that the judge claims", cell(claim.claimed_gain, write)),
        ("Real gain", cell(claim.real_gain, write)),
        ("Overstated by", cell(claim.overstated_by, write)),
        ("Share of the claim that is real", cell(claim.real_share, percent)),
    ]
    terminal.table((f"On {count(claim.real_gain.n, 'labelled case')}", ""), rows)
    terminal.say()


def _counts_line(counts: CaseCounts, n: int) -> str:
    kinds = {
        f"left out with fewer than {n} attempts": counts.too_few_attempts,
        "with no score": counts.unscored,
        "fully labelled": counts.labelled,
        "partly labelled, whose labels are not used": counts.partly_labelled,
    }
    parts = [count(counts.cases, "case"), *(f"{number:,} {kind}" for kind, number in kinds.items() if number)]
    last = "; an attempt with no score is picked last" * bool(counts.failed)
    return f"{'; '.join(parts)}. {counts.failed:,} of {count(counts.judgments, 'judgment')} failed{last}."
