"""All that is measured of one judge on one criterion. A new check is a file in `checks/`, and its line here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Self

from judgeaudit.audit.checks.agreement import (
    AgreementResult,
    Gate,
    Reversal,
    check_agreement,
    check_gates,
    check_reversal,
)
from judgeaudit.audit.checks.calibration import Calibration, check_calibration
from judgeaudit.audit.checks.examples import Example, ExampleTotals, count_examples, disagreements, least_stable, lowest
from judgeaudit.audit.checks.favours import Favour, check_favours
from judgeaudit.audit.checks.history import Inherited, SeenAnswers, Split, check_inherited, check_seen, check_split
from judgeaudit.audit.checks.labels import (
    LabelFacts,
    Representation,
    check_coverage,
    check_labels,
    check_representation,
)
from judgeaudit.audit.checks.length import Length, check_length
from judgeaudit.audit.checks.noise import ErrorBudget, Noise, check_budget, check_noise
from judgeaudit.audit.checks.raters import Conflicts, Humans, check_conflicts, check_humans
from judgeaudit.audit.checks.score import Score, check_pass_rate, check_score, check_shares
from judgeaudit.audit.checks.sequence import Sequential, check_sequence
from judgeaudit.audit.checks.slices import Slice, check_slices
from judgeaudit.audit.checks.unscored import Abstentions, Failures, check_abstentions, check_failures
from judgeaudit.core.probe import Probe
from judgeaudit.core.result import Section
from judgeaudit.core.saved_audit import Coverage
from judgeaudit.evidence.panel import Counts, Panel
from judgeaudit.evidence.position_bias import Position, check_position
from judgeaudit.evidence.probe_results import check_probes


@dataclass(frozen=True)
class By:
    """Names the check that fills a field."""

    check: Callable[[Panel], object]


class Measurements(Section):
    """Each field is a key in the JSON. One with a `finding` is shown in every report."""

    counts: Annotated[Counts, By(lambda panel: panel.counts)]
    gates: Annotated[list[Gate], By(check_gates)]
    agreement: Annotated[AgreementResult | None, By(check_agreement)]
    humans: Annotated[Humans | None, By(check_humans)]
    score: Annotated[Score | None, By(check_score)]
    pass_rate: Annotated[Score | None, By(check_pass_rate)]
    shares: Annotated[dict[str, Score] | None, By(check_shares)]
    length: Annotated[Length | None, By(check_length)]
    position: Annotated[Position | None, By(check_position)]
    noise: Annotated[Noise | None, By(check_noise)]
    probes: Annotated[list[Probe], By(lambda panel: check_probes(panel.as_scored))]
    favours: Annotated[list[Favour], By(check_favours)]
    calibration: Annotated[Calibration | None, By(check_calibration)]
    failures: Annotated[Failures | None, By(check_failures)]
    budget: Annotated[ErrorBudget | None, By(check_budget)]
    slices: Annotated[list[Slice], By(check_slices)]
    disagreements: Annotated[list[Example], By(disagreements)]
    lowest: Annotated[list[Example], By(lowest)]
    least_stable: Annotated[list[Example], By(least_stable)]
    # The defaults below are what an audit saved by an earlier release opens with.
    labels: Annotated[LabelFacts, By(check_labels)] = LabelFacts()
    inherited: Annotated[Inherited | None, By(check_inherited)] = None
    abstentions: Annotated[Abstentions | None, By(check_abstentions)] = None
    seen: Annotated[SeenAnswers | None, By(check_seen)] = None
    reversal: Annotated[Reversal | None, By(check_reversal)] = None
    representation: Annotated[Representation | None, By(check_representation)] = None
    coverage: Annotated[Coverage | None, By(check_coverage)] = None
    split: Annotated[Split | None, By(check_split)] = None
    sequential: Annotated[Sequential | None, By(check_sequence)] = None
    conflicts: Annotated[Conflicts | None, By(check_conflicts)] = None
    example_totals: Annotated[ExampleTotals, By(count_examples)] = ExampleTotals()

    @classmethod
    def of(cls, panel: Panel) -> Self:
        checks = {name: mark.check for name, own in cls.model_fields.items() for mark in own.metadata}
        return cls.model_validate({name: check(panel) for name, check in checks.items()})
