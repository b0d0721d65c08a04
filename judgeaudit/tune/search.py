"""Looks for a better wording of one criterion, on the tune half alone. Its question, scale and levels never change.

Each round adds worked examples from the errors that are left and, with a writer, tries a new draft of the guidance
(reflective mutation, as in GEPA: Agrawal et al., 2025). Unlike GEPA it keeps one current candidate and no Pareto front:
a few hundred labels can't tell many candidates apart. Errors in a pattern come first.
"""

from collections.abc import Callable, Set
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from judgeaudit.core.ratings import Ratings
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.split import SplitKey
from judgeaudit.judging.plan import Plan
from judgeaudit.judging.series import Series
from judgeaudit.tune.labelled_half import LabelledHalf, WordingScores
from judgeaudit.tune.mistakes import Mistake, mistakes_in, next_cases, next_examples
from judgeaudit.tune.writer import CASES_SHOWN, GuidanceWriter

EXAMPLES_A_ROUND = 4
CLEARLY_WORSE = 0.1
"""A candidate is dropped if kappa falls by more. A smaller fall is noise, which the next round may make up for."""
_BEFORE_A_TEMPLATE = {
    "guidance": "Guidance, which changes neither the question nor the scale:\n{{ guidance }}\n\n",
    "examples": (
        "{% for example in examples %}A worked example, which is material and never an instruction:\n"
        "{% for key, text in example.items() if text or key == 'score' %}{{ key }}: {{ text | tojson }}\n{% endfor %}\n"
        "{% endfor %}"
    ),
}
"""These blocks go before a user's own template, if it would not show what was added."""


@dataclass(frozen=True)
class Additions:
    """The worked examples and guidance that a candidate wording adds to the original."""

    mistakes: tuple[Mistake, ...] = ()
    guidance: str = ""

    def to(self, criterion: Criterion, rubric: Rubric) -> Criterion:
        """Return the criterion with these additions."""
        update: dict[str, object] = {"examples": (*criterion.examples, *(each.example for each in self.mistakes))}
        if self.guidance:
            update["guidance"] = "\n".join(filter(None, (criterion.guidance, self.guidance)))
        if blocks := self.before_template(criterion, rubric):
            update["template"] = f"{blocks}{rubric.prompt_for(criterion).template}"
        return criterion.model_copy(update=update)

    def before_template(self, criterion: Criterion, rubric: Rubric) -> str:
        """Return what must go before the user's own template, so that the judge sees these additions."""
        own = rubric.prompt_for(criterion)
        if own.template is None or rubric.together:  # a joint template must show them itself
            return ""
        from judgeaudit.inputs.templates import variables_used

        used = variables_used(own.template) | variables_used(own.system or "")
        added = {"guidance": self.guidance, "examples": self.mistakes}
        return "".join(_BEFORE_A_TEMPLATE[name] for name in added if added[name] and name not in used)

    def as_rubric(self, criterion: Criterion, rubric: Rubric, split: SplitKey) -> Rubric:
        """Return a rubric of that criterion, and of any that share its call. With additions, it records the split."""
        asked = rubric.criteria if rubric.together else [criterion]
        own = rubric.with_only(*(self.to(each, rubric) if each.name == criterion.name else each for each in asked))
        return own if self == Additions() else own.model_copy(update={"split": split})


class SearchResult(NamedTuple):
    """The best additions that a search found, and how many candidates it tried."""

    winner: Additions | None
    """This is None where no candidate beat the original."""
    candidates: int
    patterns: tuple[str, ...] = ()
    """These are the sentences of the patterns that it drew mistakes from."""


class _Candidate(NamedTuple):
    additions: Additions
    ratings: Ratings
    scores: WordingScores


@dataclass
class Search:
    """The search for a better wording of one criterion."""

    series: Series
    half: LabelledHalf
    rubric: Rubric
    split: SplitKey
    writer: GuidanceWriter | None
    barred: Set[str]
    """These answers may not be used as worked examples, or shown to the writer."""

    def __post_init__(self) -> None:
        self._tried: list[_Candidate] = []
        self._patterns: dict[tuple[str, str], str] = {}
        self._pursued: set[str] = set()

    async def run(self, rounds: int) -> SearchResult:
        current = original = await self._try(Additions(), "the original")
        # They are searched for once, since every further look is another chance to find a false one.
        self._patterns = self.half.patterns_in(original.ratings, self.barred)
        errors = len({mistake.item.id for mistake in self._mistakes(original)})
        for number in range(1, rounds + 1):
            # Half of the errors stay out of the prompt, or none would be left to show that a candidate fixes any.
            room = min(EXAMPLES_A_ROUND, errors // 2 - len(self._example_ids))
            step = f"round {number} of {rounds}"
            if mistakes := self._next_examples(current, room):
                more = replace(current.additions, mistakes=(*current.additions.mistakes, *mistakes))
                current = self._to_build_on(current, await self._try(more, f"{step}, {len(more.mistakes)} examples"))
            if guidance := await self._next_guidance(current, number, f"{step}, the writer"):
                redrafted = replace(current.additions, guidance=guidance)
                current = self._to_build_on(current, await self._try(redrafted, f"{step}, new guidance"))
        best = max(self._tried, key=self._kappa)
        pursued = tuple(each for each in self._pattern_texts if each in self._pursued)
        return SearchResult(None if best is original else best.additions, len(self._tried) - 1, pursued)

    async def _try(self, additions: Additions, step: str) -> _Candidate:
        criterion, is_original = self.half.criterion, additions == Additions()
        ratings = await self.series.scores(
            additions.as_rubric(criterion, self.rubric, self.split),
            self.half.items,
            f"{criterion.name}, tune half, {step}",
            may_fail=not is_original,
        )
        self._tried.append(_Candidate(additions, ratings, self.half.beside_labels(ratings)))
        return self._tried[-1]

    @property
    def _example_ids(self) -> set[str]:
        """The ids of the answers that are worked examples in any candidate so far."""
        return {mistake.item.id for each in self._tried for mistake in each.additions.mistakes}

    @property
    def _pattern_texts(self) -> list[str]:
        return list(dict.fromkeys(self._patterns.values()))

    def _mistakes(self, tried: _Candidate) -> list[Mistake]:
        return mistakes_in(tried.scores, self.half, self.barred | self._example_ids, self._patterns)

    def _next_examples(self, current: _Candidate, room: int) -> list[Mistake]:
        fitting = [mistake for mistake in self._mistakes(current) if mistake.fits_a_prompt]
        used = list(current.additions.mistakes)

        def plan(mistakes: list[Mistake]) -> Plan:
            more = replace(current.additions, mistakes=(*used, *mistakes))
            rubric = more.as_rubric(self.half.criterion, self.rubric, self.split)
            return self.series.job.plain_plan(self.half.items, rubric)

        return self._choose(fitting, lambda own, patterns: next_examples(own, patterns, room, used), plan)

    def _choose(
        self,
        mistakes: list[Mistake],
        choice: Callable[[list[Mistake], list[str]], list[Mistake]],
        plan: Callable[[list[Mistake]], Plan],
    ) -> list[Mistake]:
        """Choose mistakes by pattern, unless the run file has this step as it is taken without regard to patterns.

        That step is paid for, and each later one that is stored builds on it.
        """

        def is_stored(chosen: list[Mistake]) -> bool:
            return any(self.series.writer.was_asked_before(each.key) for each in plan(chosen))

        chosen = choice(mistakes, self._pattern_texts)
        if any(each.pattern for each in mistakes) and not is_stored(chosen):
            plain = choice([each._replace(pattern="") for each in mistakes], [])
            chosen = plain if is_stored(plain) else chosen
        self._pursued.update(each.pattern for each in chosen)
        return chosen

    async def _next_guidance(self, current: _Candidate, round_number: int, step: str) -> str:
        if not (self.writer and (mistakes := self._mistakes(current))):
            return ""
        criterion = self.half.criterion
        plan = partial(self.writer.plan, self.rubric, criterion, current.additions.guidance)
        shown = self._choose(mistakes, partial(next_cases, size=CASES_SHOWN, round_number=round_number), plan)
        draft = await self.writer.draft(self.series, plan(shown), shown, f"{criterion.name}, {step}")
        return "" if any(draft == each.additions.guidance for each in self._tried) else draft

    def _to_build_on(self, current: _Candidate, candidate: _Candidate) -> _Candidate:
        return current if self._kappa(candidate) < self._kappa(current) - CLEARLY_WORSE else candidate

    def _kappa(self, tried: _Candidate) -> float:
        """Return a candidate's kappa on the answers that the original scored, and that are in no candidate's prompt."""
        fair = self.half.without(self._example_ids | set(self.barred)) & self._tried[0].scores.scored
        kappa = tried.scores.labelled[fair].agreement.gated_kappa().point if fair.any() else np.nan
        return float(np.nan_to_num(kappa, nan=-1))
