"""Tunes each criterion in turn, measures the winner on the test half, and gathers the wordings that helped."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, get_args

from judgeaudit.advice import Command
from judgeaudit.core.answer_record import answer_hash, input_hash
from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.errors import InputError
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.evidence.taught import tuned_on
from judgeaudit.judging.cost import estimate
from judgeaudit.judging.job import Job
from judgeaudit.judging.result import DryRun
from judgeaudit.judging.series import Series
from judgeaudit.options.groups import Half
from judgeaudit.stats.estimate import Confidence
from judgeaudit.store.read import settled_keys
from judgeaudit.store.write import open_run
from judgeaudit.tune.labelled_half import LabelledHalf, items_in
from judgeaudit.tune.measuring import measure_on_test_half, not_tuned
from judgeaudit.tune.mistakes import Mistake, as_example
from judgeaudit.tune.result import CriterionTuning, Tuning
from judgeaudit.tune.search import EXAMPLES_A_ROUND, Additions, Search, SearchResult
from judgeaudit.tune.writer import CASES_SHOWN, LONGEST_GUIDANCE, GuidanceWriter

_FEWEST_LABELS_A_HALF = 15


class _Call(NamedTuple):
    """The criteria that the judge is asked about in one call."""

    tuned: list[Mapping[Half, LabelledHalf]]
    tested: list[LabelledHalf]
    """The test half of each one that has enough labels there, tuned or not, since a new wording may sway them all."""


@dataclass(frozen=True, kw_only=True)
class Tuner:
    """Tunes the wording of these criteria for one judge."""

    job: Job
    evidence: Evidence
    """This holds the labels, with a placeholder for each item and criterion in place of the scores."""
    may_have_taught: set[str]
    """The ids that the tuned rubric records, so that labels which come later can all grade it."""
    criteria: list[Criterion]
    writer: GuidanceWriter | None
    rounds: int
    confidence: Confidence

    def __post_init__(self) -> None:
        if not self._tunable:
            why = _why_untunable(self._halves[self.criteria[0].name])
            raise InputError(
                f"There is nothing to tune on: {why}. The labelled answers are split into a tune half to learn from "
                f"and a test half to measure on. Label more of them ({Command('sample')}). It usually takes about 300 "
                "to show a gain."
            )
        half = self._calls[0].tuned[0]["tune"]
        if self.job.rubric.together and self.job.rubric.prompt_for(half.criterion).template is not None:
            self._require_additions_shown(half)

    @cached_property
    def _halves(self) -> dict[str, Mapping[Half, LabelledHalf]]:
        return {
            each.name: {half: LabelledHalf.of(half, self.evidence, each, self.confidence) for half in get_args(Half)}
            for each in (self.job.rubric.criteria if self.job.rubric.together else self.criteria)
        }

    @cached_property
    def _tunable(self) -> dict[str, Mapping[Half, LabelledHalf]]:
        chosen = ((each.name, self._halves[each.name]) for each in self.criteria)
        return {name: halves for name, halves in chosen if not _why_untunable(halves)}

    @property
    def _calls(self) -> list[_Call]:
        if not self.job.rubric.together:
            return [_Call([halves], [halves["test"]]) for halves in self._tunable.values()]
        tests = (halves["test"] for halves in self._halves.values())
        return [_Call(list(self._tunable.values()), [half for half in tests if not _why_untunable({"test": half})])]

    async def run(self) -> Tuning:
        job = self.job
        drafts_by = self.writer and self.writer.backend.setup
        result = Tuning(
            judge=job.name,
            mock=job.backend.setup.provider == "mock",
            writer=":".join(filter(None, (drafts_by.provider, drafts_by.model))) if drafts_by else None,
            split=self.evidence.scores.split_key,
            run=str(job.run),
            notes=[*job.notes, *self.evidence.scores.notes],
            rubric=job.rubric,
        )
        if job.options.dry_run:
            dry_run = _dry_run(job, self._calls, self.writer, self.rounds)
            return result.model_copy(update={"dry_run": dry_run})
        try:
            if any(item.images for item in job.items.values()):
                await job.backend.check_takes_images()
            with open_run(job.run) as run_file:
                return await self._tune_all(Series(job, run_file), result)
        finally:
            await job.backend.close()
            if self.writer:
                await self.writer.backend.close()

    async def _tune_all(self, series: Series, result: Tuning) -> Tuning:
        rubric, outcomes, kept = self.job.rubric, dict[str, CriterionTuning](), dict[str, Criterion]()
        for call in self._calls:
            measured, wording = await self._tune(series, call)
            outcomes |= {each.criterion: each for each in measured}
            if any(each.helped for each in measured):
                kept |= {each.name: each for each in wording.criteria}
        for name, halves in self._halves.items():
            if name not in outcomes:
                outcomes[name] = not_tuned(name, _why_untunable(halves) or "", rubric.together and bool(kept))
        asked = rubric.criteria if rubric.together else [halves["tune"].criterion for halves in self._tunable.values()]
        scored = items_in(halves[half] for halves in self._tunable.values() for half in halves)
        series.keep_as_scores(rubric.with_only(*asked), scored)
        if kept:
            criteria = tuple(kept.get(each.name, each) for each in rubric.criteria)
            rubric = rubric.model_copy(update={"criteria": criteria, "split": self.evidence.scores.split_key})
            record = tuned_on(self.job.rubric, rubric, self.evidence.scores, self.may_have_taught)
            rubric = rubric.model_copy(update={"tuned_on": record})
        spent = {"requests": series.requests, "cost": series.cost and round(series.cost, 9)}
        notes = list(dict.fromkeys([*series.notes, *self.evidence.scores.notes]))
        in_order = [outcomes[name] for name in self._halves]
        return result.model_copy(update={"criteria": in_order, "rubric": rubric, "notes": notes, **spent})

    async def _tune(self, series: Series, call: _Call) -> tuple[list[CriterionTuning], Rubric]:
        """Search each criterion of one call in turn, on top of the winners so far, and measure the whole."""
        split, found = self.evidence.scores.split_key, dict[str, SearchResult]()
        original = tuned = Additions().as_rubric(call.tuned[0]["tune"].criterion, self.job.rubric, split)
        for halves in call.tuned:
            half, rubric = halves["tune"], tuned if original.together else self.job.rubric
            barred = half.excluded_under(self.job.rubric) | _copies_of_test_answers(halves)
            search = Search(series=series, half=half, rubric=rubric, split=split, writer=self.writer, barred=barred)
            found[half.criterion.name] = result = await search.run(self.rounds)
            if result.winner:
                tuned = result.winner.as_rubric(half.criterion, rubric, split)
        return await measure_on_test_half(series, call.tested, original, tuned, found), tuned

    def _require_additions_shown(self, half: LabelledHalf) -> None:
        """Refuse a joint template that would not show what is added, since every candidate would be the original."""
        job, (stand_in, *_) = self.job, _stand_ins(half)

        def keys(additions: Additions) -> set[str]:
            rubric = additions.as_rubric(half.criterion, job.rubric, "id")
            return {each.key for each in job.plain_plan({stand_in.item.id: stand_in.item}, rubric)}

        added = {"examples": Additions((stand_in,))} | ({"guidance": Additions(guidance="x")} if self.writer else {})
        for name, additions in added.items():
            if keys(additions) == keys(Additions()):
                raise InputError(
                    f"The template never shows the criteria's {name}, so tuning could change nothing. Add "
                    f'{{{{ each.{name} }}}} to it, inside {{% for each in criteria %}}, or remove "together".'
                )


def _why_untunable(halves: Mapping[Half, LabelledHalf]) -> str | None:
    """Return the reason why a criterion can't be tuned, or None if it can."""
    for name, half in halves.items():
        if len(half.items) < _FEWEST_LABELS_A_HALF:
            what = "labelled answers" if half.criterion.scale.per_check else "labels"
            labels = f'{len(half.items)} {what} on "{half.criterion.name}"'
            return f"the {name} half has {labels}, and needs {_FEWEST_LABELS_A_HALF}"
        if len(set(half.labels.ratings.value[~half.labels.ratings.failed].tolist())) < 2:
            return f'every label on "{half.criterion.name}" in the {name} half is the same'
    return None


def _copies_of_test_answers(halves: Mapping[Half, LabelledHalf]) -> set[str]:
    """Return the ids of the tune half's answers that are also in the test half, under another id."""
    tested = {(input_hash(item), answer_hash(item)) for item in halves["test"].placeholders.items.values()}
    return {item.id for item in halves["tune"].items.values() if (input_hash(item), answer_hash(item)) in tested}


def _dry_run(job: Job, calls: list[_Call], writer: GuidanceWriter | None, rounds: int) -> DryRun:
    """Estimate the calls and cost as if every round were used. The prompt is the original's: no error is known yet."""
    steps = [step for call in calls for step in _dry_run_steps(job, call, writer, rounds)]
    costs = [step.cost for step in steps if step.cost is not None]
    return DryRun(
        calls=sum(step.calls for step in steps),
        input_tokens=sum(step.input_tokens for step in steps),
        output_tokens=sum(step.output_tokens for step in steps),
        cost=round(sum(costs), 6) if len(costs) == len(steps) else None,
        prompt=steps[0].prompt,
    )


def _stand_ins(half: LabelledHalf) -> list[Mistake]:
    """Make a mistake of each labelled answer, to stand in for those that are not yet known."""
    lowest, one_each = half.criterion.scale.bounds[0], {item.id: (item, check) for item, check in half.subjects}
    return [
        Mistake(item, as_example(item, half.criterion, lowest, check=check), judge_said="", explanation="")
        for item, check in one_each.values()
    ]


def _dry_run_steps(job: Job, call: _Call, writer: GuidanceWriter | None, rounds: int) -> Iterator[DryRun]:
    """Estimate each step in the tuning of one call."""

    def scoring(rubric: Rubric, items: Mapping[str, Item], settled: set[str]) -> DryRun:
        _, dry_run = estimate(job.plain_plan(items, rubric), settled, job.price, job.options.max_tokens)
        return dry_run

    original = tuned = Additions().as_rubric(call.tuned[0]["tune"].criterion, job.rubric, "id")
    for half in (halves["tune"] for halves in call.tuned):
        stand_ins, so_far = _stand_ins(half), tuned if original.together else job.rubric
        fitting = tuple(mistake for mistake in stand_ins if mistake.fits_a_prompt)
        yield scoring(tuned, half.items, settled_keys(job.run, job.ask_again))
        for number in range(1, rounds + 1):
            candidate = Additions(fitting[: number * EXAMPLES_A_ROUND], "x" * (LONGEST_GUIDANCE // 2) if writer else "")
            tuned = candidate.as_rubric(half.criterion, so_far, "id")
            yield from [scoring(tuned, half.items, set())] * (2 if writer else 1)
            if writer:
                drafting = writer.plan(job.rubric, half.criterion, candidate.guidance, stand_ins[:CASES_SHOWN])
                _, of_draft = estimate(drafting, set(), writer.price, max_tokens=None)
                yield of_draft
    yield from (scoring(rubric, items_in(call.tested), set()) for rubric in (original, tuned))
