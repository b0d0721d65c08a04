"""Builds the part of an audit's report that says which jobs each judge is good for.

It has no colour and is no part of the brief report, so that a yes to a small job never reads as trust.
"""

from judgeaudit.advice import Option
from judgeaudit.audit.result import CriterionAudit, JudgeAudit
from judgeaudit.audit.uses.answers import LINES, Job, Use
from judgeaudit.core.formatting import Format, decimal, figure, listed, percent, sentence, signed
from judgeaudit.report.charts import Cells
from judgeaudit.report.document import Block, Bullets, Paragraph, Part

_JOBS: dict[Job, str] = {
    "decide": "Decide single answers",
    "find_bad": "Find bad answers",
    "save_labels": "Save labels",
    "rank_systems": "Rank these systems",
    "replace_rater": "Stand in for one rater",
}
_FIGURES: dict[Job, tuple[str, Format]] = {
    "decide": ("its agreement with people (kappa) is {}", decimal),
    "find_bad": ("{} of the bad ones are in the fifth that it scores lowest", percent),
    "save_labels": ("with its help, one label is worth {} labels", decimal),
    "rank_systems": ("the match of its order with people's (tau) is {}", decimal),
    "replace_rater": ("its kappa with a rater, minus another rater's, is {}", signed),
}
_KAPPA = "Kappa is 0 for a judge that guesses, and 1 for one that always agrees."
_TAU = "Tau is 1 if two orders are the same, 0 if they are unrelated, and -1 if one is the other reversed."
_BRACKETS = "The true figure is likely in the range in brackets, and a yes takes all of that range."
_MOST_ROWS = 6
_MORE_LABELS = "More random labels may settle an unknown that has a figure."
_NOT_TRUST = "A yes to a smaller job leaves the verdict as it is, and is no reason to act on a single score."


def overview_part(judges: list[JudgeAudit]) -> Part:
    """Give the whole table of a lone judge on one criterion, and else a line for each, with the best judge first."""
    audits = [(judge.judge, each) for judge in judges for each in judge.criteria if each.uses]
    if not any(each.labels.compared for _, each in audits):
        return Part([])
    is_trusted = all(each.verdict == "trust" for _, each in audits)
    title = f"What {'it is' if len(judges) == 1 else 'they are'} {'' if is_trusted else 'still '}good for"
    if not any(_smaller_jobs(each) for _, each in audits) and not is_trusted:
        title = f"{'Is it' if len(judges) == 1 else 'Is any'} good for a smaller job?"
    if len(audits) == 1:
        return Part(_in_full(audits[0][1]), title, "context")
    if not (useful := [(judge, each) for judge, each in audits if _smaller_jobs(each)]):
        none = Paragraph(f"The labels do not show that {'it' if len(judges) == 1 else 'any'} is. {_where(judges)}")
        return Part([] if is_trusted else [none], title, "context")
    has_criteria = len({each.criterion for _, each in audits}) > 1
    shown = [len(judges) > 1, has_criteria, True, any(use.biases for _, each in useful for use in _smaller_jobs(each))]
    rows = [("Judge", "Criterion", "Yes to", "Could be spoilt by")]
    rows += [_overview_row(judge, each) for judge, each in useful[:_MOST_ROWS]]
    header, *cells = (tuple(cell for cell, is_shown in zip(row, shown, strict=True) if is_shown) for row in rows)
    more = f"{len(useful) - _MOST_ROWS:,} more have a yes too. " if len(useful) > _MOST_ROWS else ""
    closing = f"{more}{'' if is_trusted else f'{_NOT_TRUST} '}{_where(judges)}"
    return Part([Cells(header, cells), Paragraph(closing)], title, "context")


def _where(judges: list[JudgeAudit]) -> str:
    alone = f", which {Option('judge', 'NAME')} shows for one judge" if len(judges) > 1 else ""
    return f"Each job's figure and command are with the evidence{alone}."


def _smaller_jobs(audit: CriterionAudit) -> list[Use]:
    return [each for each in audit.uses if each.use in LINES and each.verdict == "yes"]


def _overview_row(judge: str, audit: CriterionAudit) -> tuple[str, str, str, str]:
    uses = [each for each in audit.uses if each.verdict == "yes"]
    biases = list(dict.fromkeys(bias for each in uses for bias in each.biases))
    return judge, audit.criterion, ", ".join(_JOBS[each.use].lower() for each in uses), "; ".join(biases) or "-"


def evidence_blocks(audit: CriterionAudit) -> list[Block]:
    """Return the whole table for a criterion's evidence, where the overview has only a line for it."""
    return _in_full(audit) if audit.uses and audit.labels.compared else []


def _in_full(audit: CriterionAudit) -> list[Block]:
    reasons = {each.figure.reason for each in audit.uses if each.use in LINES}
    # One fault in the labels is said once, and not in every row.
    shared = reasons.pop() if len(reasons) == 1 else None
    rows = [
        (_JOBS[each.use], each.verdict, "-" if shared and each.needs else _figure(each), _needs(each))
        for each in audit.uses
    ]
    lines = [f"{_JOBS[each.use]}: {text}" for each in audit.uses if (text := _advice(each))]
    closing = [f"No smaller job can be measured, since {shared}."] if shared else []
    measured = {each.use for each in audit.uses if each.figure.defined}
    closing += [_KAPPA] if measured & {"decide", "replace_rater"} else []
    closing += [_TAU] if "rank_systems" in measured else []
    closing += [_BRACKETS] if measured & LINES.keys() else []
    closing += [_MORE_LABELS] if audit.labels.unlabelled and any(map(_is_unsettled, audit.uses)) else []
    closing += [_NOT_TRUST] if audit.verdict != "trust" and _smaller_jobs(audit) else []
    blocks: list[Block] = [Cells(("Job", "Can it?", "Figure", "Needs"), [*rows])]
    return [*blocks, *([Bullets(lines)] if lines else []), *([Paragraph(" ".join(closing))] if closing else [])]


def _figure(use: Use) -> str:
    words, write = _FIGURES[use.use]
    if not use.figure.defined:
        return use.figure.reason or "-"
    return words.format(figure(use.figure, write))


def _needs(use: Use) -> str:
    return "a verdict of trust" if use.needs is None else f"{_FIGURES[use.use][1](use.needs)} or more"


def _is_unsettled(use: Use) -> bool:
    return use.use in LINES and use.verdict == "unknown" and use.figure.defined


def _advice(use: Use) -> str:
    is_open = use.verdict == "yes" or _is_unsettled(use)
    spoilt = sentence(f"{listed(use.biases)} could spoil this") if use.biases and is_open else ""
    return " ".join(filter(None, (use.next_step, use.note, spoilt)))
