"""The ways in which answers come to be labelled. A design decides the labels' weights, and how far a verdict may go."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from judgeaudit.advice import Option
from judgeaudit.core.judge import StratifiedBy
from judgeaudit.core.result import Section
from judgeaudit.core.scale import Scale
from judgeaudit.errors import InputError
from judgeaudit.stats.corrected import lang_reiczigel, post_stratified
from judgeaudit.stats.estimate import Bools, Estimate, Floats, Ints
from judgeaudit.stats.rates import Bounds
from judgeaudit.stats.sample import Population, Sample

_NEVER_DRAWN = -2
"""The stratum of the answers that had no chance of a label."""
_LABEL_AT_RANDOM = "Label about 100 answers drawn at random."


@dataclass(frozen=True, kw_only=True)
class Draw:
    """Which answers were labelled, and out of which. The arrays have an entry for each item in the catalog."""

    everything: Sample
    among: Bools
    """Marks the answers that the labels are to stand for."""
    labelled: Bools
    """Marks those of `among` that have a label."""
    not_applicable: Bools
    """Marks the answers that were drawn too, but to which people say that the criterion does not apply."""
    strata: Ints

    def unweighted(self) -> Sample:
        return self.everything[self.labelled]

    def post_stratified(self) -> Sample:
        """Return the labelled answers, each weighted to stand for its share of its stratum."""
        others = self.among & ~self.labelled
        population = Population(
            strata=self.strata[self.labelled],
            other_strata=self.strata[others],
            other_groups=self.everything[others].groups,
            other_drawn=self.not_applicable[others],
        )
        return replace(self.unweighted(), population=population)


@dataclass(frozen=True, kw_only=True)
class CorrectionInputs:
    """What a corrected score is worked out from."""

    draw: Draw
    human: Floats
    """The human score of each labelled answer."""
    judge: Floats
    """The judge's score of each item in the catalog."""
    scored: Bools
    """Marks the items in the catalog that the judge scored."""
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
    """A way of choosing the answers to label. By default the labels have no weights, and support no score."""

    name: ClassVar[str]
    description: ClassVar[str]
    """Words that complete the sentence "The labelled answers were ..."."""
    is_simple_random: ClassVar[bool] = False
    """Every answer had the same chance, so the labels' own mean stands for all."""
    speaks_for_all: ClassVar[bool] = False
    """Once weighted, the labelled answers stand for all the scored ones."""
    speaks_for_differences: ClassVar[bool] = False
    """Whole cases or pairs were drawn at random, from at least those in which two systems' answers differ."""
    why_no_score: ClassVar[str] = "these labels say nothing about the other answers"
    caveat: ClassVar[Caveat | None] = None

    def caveat_on(self, scale: Scale) -> Caveat | None:
        """Return what the design means for a verdict on this scale."""
        return self.caveat

    def strata(self, ids: Sequence[str], score_bands: Ints) -> Ints:
        """Return the stratum of each of these items. `score_bands` are those of the judge that is being graded."""
        return score_bands

    def sample(self, draw: Draw) -> Sample:
        """Return the labelled answers, with their weights."""
        return draw.unweighted()

    def corrected_score(self, evidence: CorrectionInputs) -> Estimate:
        """Estimate the score that people would give all the answers."""
        if not self.speaks_for_all:
            return Estimate.undefined(self.why_no_score)
        return post_stratified(evidence.human, evidence.bounds, evidence.draw.post_stratified())


class Random(Design):
    name = "random"
    description = "taken to be a random draw from those scored"
    is_simple_random = True
    speaks_for_all = True


@dataclass(frozen=True)
class Stratified(Design):
    name = "stratified"
    description = "drawn at random within bands of the judge's score, and weighted back"
    speaks_for_all = True
    why_no_score = "the labels were drawn by the judge's score, so they need weighting"

    bands: Mapping[str, int] | None = None
    """Each id's band when the sheet was drawn. Without them, each judge's own scores make its strata."""
    by: StratifiedBy | None = None

    def strata(self, ids: Sequence[str], score_bands: Ints) -> Ints:
        if self.bands is None:
            return score_bands
        return np.array([self.bands.get(item, _NEVER_DRAWN) for item in ids])

    def sample(self, draw: Draw) -> Sample:
        return draw.post_stratified()


class Balanced(Design):
    name = "balanced"
    description = "drawn at random within each human class"
    why_no_score = "the labels were balanced by class, which gives only a corrected pass rate"
    caveat = Caveat(
        code="labels_balanced",
        text="The labels are balanced by class. The gates hold for all answers, since kappa is weighted back to the "
        "corrected pass rate. The other figures of agreement hold only for this mix.",
        step=_LABEL_AT_RANDOM,
    )

    def caveat_on(self, scale: Scale) -> Caveat | None:
        if scale.pass_mark is not None:
            return self.caveat
        text = (
            "The labels are balanced by class, and only labels of pass and fail can be weighted back to all the "
            "answers. So these can neither clear nor convict it."
        )
        return Caveat(code="labels_balanced", text=text, step=_LABEL_AT_RANDOM, blocks_verdict=True)

    def corrected_score(self, evidence: CorrectionInputs) -> Estimate:
        draw, scored = evidence.draw, evidence.scored
        both = draw.labelled & scored
        if not (evidence.is_pass_rate and both.any()):
            return Estimate.undefined(self.why_no_score)
        return lang_reiczigel(
            all_passes=evidence.judge[scored],
            judged=draw.everything[scored],
            passes=evidence.judge[both],
            human=evidence.human[scored[draw.labelled]],
            labelled=draw.everything[both],
        )


class Handpicked(Design):
    name = "handpicked"
    description = "picked by hand"
    why_no_score = "hand-picked labels say nothing about the other answers"
    caveat = Caveat(
        code="labels_handpicked",
        text="The labelled answers were hand-picked, so they can neither clear nor convict it on the rest.",
        step=_LABEL_AT_RANDOM,
        blocks_verdict=True,
    )


class WholeCases(Random):
    """A draw for a comparison that left no answer out, and so is a random draw too."""

    speaks_for_differences = True


@dataclass(frozen=True)
class WhereSystemsDiffer(Design):
    """A draw for a comparison that left out the answers that can't bear on it. Those are mostly the easy ones."""

    name = "comparison"
    description = "drawn to compare systems, from only the answers that could tell them apart"
    speaks_for_differences = True
    why_no_score = (
        "the labels were drawn only where the systems can differ, and a system's own score takes labels drawn from "
        "all its answers"
    )
    caveat = Caveat(
        code="labels_for_comparison",
        text="The labels were drawn to compare systems, from only the answers that could tell them apart. So they "
        "can't stand for all the answers.",
        step=_LABEL_AT_RANDOM,
        blocks_verdict=True,
    )

    lacks_texts: bool = False
    """Too little is known of the answers to tell which were left out for being identical."""


@dataclass(frozen=True)
class EachSystemInTurn(Stratified):
    """A draw that takes as many answers from a small system as from a large one. `bands` numbers the systems."""

    name = "by_system"
    description = "drawn at random from each system in turn, and weighted back"
    why_no_score = "the labels were drawn system by system, so they need weighting"

    def strata(self, ids: Sequence[str], score_bands: Ints) -> Ints:
        bands = score_bands - score_bands.min()
        return np.asarray(super().strata(ids, score_bands) * (bands.max() + 1) + bands)


_DECLARABLE = {design.name: design for design in (Random(), Stratified(), Balanced(), Handpicked())}
DESIGNS: dict[str, Design] = _DECLARABLE | {each.name: each for each in (WhereSystemsDiffer(), EachSystemInTurn())}
"""Only a file's own keys can say that it has one of the last two."""


def design_named(name: str) -> Design:
    if name not in _DECLARABLE:
        raise InputError(f'{Option("label_design")} cannot be "{name}". Give one of {", ".join(_DECLARABLE)}.')
    return DESIGNS[name]
