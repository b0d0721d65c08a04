"""Runs every check on one judge and criterion, and then the rules of the verdict."""

from judgeaudit.audit.checks.fault import examples_of_fault
from judgeaudit.audit.measurements import Measurements
from judgeaudit.audit.result import CriterionAudit
from judgeaudit.audit.rules import all_findings
from judgeaudit.audit.verdict import decide
from judgeaudit.core.scale import Scale
from judgeaudit.study.panel import Panel


def audit_criterion(panel: Panel) -> CriterionAudit:
    criterion, as_scored, found = panel.criterion, panel.as_scored.criterion, Measurements.of(panel)
    decision = decide(criterion.name, all_findings(found, criterion))
    return CriterionAudit(
        criterion=criterion.name,
        scale=criterion.scale,
        pass_at=as_scored.pass_at,
        higher_is_better=criterion.higher_is_better,
        scored_on=None if as_scored is criterion else as_scored.scale,
        **dict(decision),
        **dict(found),
        not_checked=_not_checked(found, criterion.scale, panel.history.both_orders),
        fault=examples_of_fault(panel, decision.reasons[0].code, found.length, found.probes),
    )


def _not_checked(found: Measurements, scale: Scale, both_orders: bool) -> list[str]:
    skipped = {
        "length bias (no scored answer texts)": found.length is None and (scale.ordered or scale.paired),
        "position bias (one order only)": found.position is None and scale.paired and not both_orders,
        "probes (none were run)": not found.probes,
        "noise (no repeats)": found.noise is None,
        "agreement among people (one label an answer)": found.humans is None and found.counts.labelled > 0,
    }
    return [check for check, was_skipped in skipped.items() if was_skipped]
