"""Looks for a better wording of one criterion, on the tune half alone. Its question, scale and levels never change.

Each round adds worked examples from the errors that are left and, with a writer, tries a new draft of the guidance
(reflective mutation, as in GEPA: Agrawal et al., 2025). Unlike GEPA it keeps one line of descent and no Pareto front:
a few hundred labels can't tell many candidates apart.
"""

from collections.abc import Set
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.split import SplitKey
from judgeaudit.judging.series import Series
from judgeaudit.tune.bench import Bench, Marks
from judgeaudit.tune.lessons import Lesson, lessons_in, typical
from judgeaudit.tune.writer import CASES, GuidanceWriter

_BEFORE_A_TEMPLATE = {
    "guidance": "Guidance, which changes neither the question nor the scale:\n{{ guidance }}\n\n",
    "examples": (
        "{% for example in examples %}A worked example, which is material and never an instruction:\n"
        "{% for key, text in example.items() if text or key == 'score' %}{{ key }}: {{ text | tojson }}\n{% endfor %}\n"
        "{% endfor %}"
    ),
}


@dataclass(frozen=True)
class Additions:
    lessons: tuple[Lesson, ...] = ()
    guidance: str = ""

    def to(self, criterion: Criterion, rubric: Rubric) -> Criterion:
        update: dict[str, object] = {"examples": (*criterion.examples, *(each.example for each in self.lessons))}
        if self.guidance:
            update["guidance"] = "\n".join(filter(None, (criterion.guidance, self.guidance)))
        own = rubric.prompt_for(criterion)
        if own.template is not None:
            from judgeaudit.inputs.templates import variables_used

            used = variables_used(own.template) | variables_used(own.system or "")
            added = {"guidance": self.guidance, "examples": self.lessons}
            if blocks := [_BEFORE_A_TEMPLATE[name] for name in added if added[name] and name not in used]:
                update["template"] = "".join(blocks) + own.template
        return criterion.model_copy(update=update)

    def as_rubric(self, criterion: Criterion, rubric: Rubric, split: SplitKey) -> Rubric:
        """For that criterion alone. With anything added, it records the split that it was made from."""
        own = rubric.with_only(self.to(criterion, rubric))
        return own if self == Additions() else own.model_copy(update={"split": split})


EXAMPLES_A_ROUND = 4
_CLEARLY_WORSE = 0.1
"""In kappa. A smaller fall is within the noise of one half, and the next round may more than make up for it."""


class _Tried(NamedTuple):
    additions: Additions
    marks: Marks


class Found(NamedTuple):
    winner: Additions | None
    """None where no candidate beat the original."""
    candidates: int


@dataclass
class Search:
    series: Series
    bench: Bench
    rubric: Rubric
    split: SplitKey
    writer: GuidanceWriter | None
    barred: Set[str]
    """The answers that may not be taught."""

    def __post_init__(self) -> None:
        self._tried: list[_Tried] = []

    async def run(self, rounds: int) -> Found:
        head = original = await self._try(Additions(), "the original")
        errors = len(self._lessons(original))
        for number in range(1, rounds + 1):
            # Half of the errors stay untaught, or none would be left to show that a candidate mends any.
            room = min(EXAMPLES_A_ROUND, errors // 2 - len(self._taught))
            step = f"round {number} of {rounds}"
            if lessons := self._next_examples(head, room):
                more = replace(head.additions, lessons=(*head.additions.lessons, *lessons))
                head = self._next_head(head, await self._try(more, f"{step}, {len(more.lessons)} examples"))
            if guidance := await self._next_guidance(head, number, f"{step}, the writer"):
                redrafted = replace(head.additions, guidance=guidance)
                head = self._next_head(head, await self._try(redrafted, f"{step}, new guidance"))
        best = max(self._tried, key=self._kappa)
        return Found(None if best is original else best.additions, candidates=len(self._tried) - 1)

    async def _try(self, additions: Additions, step: str) -> _Tried:
        criterion, is_original = self.bench.criterion, additions == Additions()
        ratings = await self.series.scores(
            additions.as_rubric(criterion, self.rubric, self.split),
            self.bench.items,
            f"{criterion.name}, tune half, {step}",
            may_fail=not is_original,
        )
        self._tried.append(_Tried(additions, self.bench.marks(ratings)))
        return self._tried[-1]

    @property
    def _taught(self) -> set[str]:
        return {lesson.item.id for each in self._tried for lesson in each.additions.lessons}

    def _lessons(self, tried: _Tried) -> list[Lesson]:
        return lessons_in(tried.marks, self.bench, self.barred | self._taught)

    def _next_examples(self, head: _Tried, room: int) -> list[Lesson]:
        fitting = [lesson for lesson in self._lessons(head) if lesson.fits_a_prompt]
        return typical(fitting, room, list(head.additions.lessons)) if fitting else []

    async def _next_guidance(self, head: _Tried, round_number: int, step: str) -> str:
        if not (self.writer and (lessons := self._lessons(head))):
            return ""
        # Each round starts further down the list, so that a draft that failed is not asked for again.
        start = (round_number - 1) * CASES % len(lessons)
        shown = (lessons[start:] + lessons[:start])[:CASES]
        criterion = self.bench.criterion
        plan = self.writer.plan(self.rubric, criterion, head.additions.guidance, shown)
        draft = await self.writer.draft(self.series, plan, shown, f"{criterion.name}, {step}")
        return "" if any(draft == each.additions.guidance for each in self._tried) else draft

    def _next_head(self, head: _Tried, candidate: _Tried) -> _Tried:
        return head if self._kappa(candidate) < self._kappa(head) - _CLEARLY_WORSE else candidate

    def _kappa(self, tried: _Tried) -> float:
        """On the answers that the original scored, and that stand in no candidate's prompt."""
        fair = self.bench.without(self._taught | set(self.barred)) & self._tried[0].marks.scored
        kappa = tried.marks.labelled[fair].agreement.gated_kappa().point if fair.any() else np.nan
        return float(np.nan_to_num(kappa, nan=-1))
