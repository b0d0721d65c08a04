"""What a label design decides: the labels' weights, the score that they support, and how far a verdict may go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from judgeaudit.core.result import Section
from judgeaudit.stats.corrected import post_stratified
from judgeaudit.stats.estimate import Bools, Estimate, Floats, Ints
from judgeaudit.stats.rates import Bounds
from judgeaudit.stats.sample import Population, Sample


@dataclass(frozen=True, kw_only=True)
class Draw:
    """Which answers were labelled, out of which. The arrays have an entry for each item in the study."""

    everything: Sample
    among: Bools
    labelled: Bools
    """A part of `among`."""
    not_applicable: Bools
    """The answers that were drawn too, and to which people say that the criterion does not apply."""
    strata: Ints

    def unweighted(self) -> Sample:
        return self.everything[self.labelled]

    def post_stratified(self) -> Sample:
        """Each labelled answer stands for its share of its stratum."""
        others = self.among & ~self.labelled
        population = Population(
            strata=self.strata[self.labelled],
            other_strata=self.strata[others],
            other_groups=self.everything[others].groups,
            other_drawn=self.not_applicable[others],
        )
        return replace(self.unweighted(), population=population)


@dataclass(frozen=True, kw_only=True)
class ScoreEvidence:
    """What a corrected score is worked out from."""

    draw: Draw
    human: Floats
    """For each labelled answer."""
    judge: Floats
    scored: Bools
    """This and `judge` have an entry for each item in the study."""
    bounds: Bounds
    is_pass_rate: bool


class Caveat(Section):
    """What a design means for the verdict."""

    code: str
    text: str
    step: str = ""
    blocks_verdict: bool = False
    """The labels can neither clear nor convict the judge."""


class Design:
    """The defaults claim nothing: the labels have no weights, and support no score."""

    name: ClassVar[str]
    description: ClassVar[str]
    """Ends the sentence "The labelled answers were ..."."""
    is_simple_random: ClassVar[bool] = False
    """Every answer had the same chance, so the labels' own mean stands for all."""
    speaks_for_all: ClassVar[bool] = False
    """Once weighted, the labelled answers stand for all the scored ones."""
    why_no_score: ClassVar[str] = "these labels say nothing about the other answers"
    caveat: ClassVar[Caveat | None] = None

    def strata(self, ids: Sequence[str], score_bands: Ints) -> Ints:
        """For each of these items. `score_bands` are those of the judge that is being looked at."""
        return score_bands

    def sample(self, draw: Draw) -> Sample:
        """The labelled answers, with their weights."""
        return draw.unweighted()

    def corrected_score(self, evidence: ScoreEvidence) -> Estimate:
        """The score that people would give all the answers."""
        if not self.speaks_for_all:
            return Estimate.undefined(self.why_no_score)
        return post_stratified(evidence.human, evidence.bounds, evidence.draw.post_stratified())
