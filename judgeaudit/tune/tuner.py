"""Tunes each criterion in turn, measures the winner on the test half, and gathers the wordings that helped.

Replies that `score` stored are not used, as the model may have changed since.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from judgeaudit.core.answer_record import answer_hash, input_hash
from judgeaudit.core.formatting import count, decimal, listed, signed, span
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.core.split import MOST_USES, Half, SplitKey
from judgeaudit.errors import InputError
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.judging.cost import estimate
from judgeaudit.judging.job import Job
from judgeaudit.judging.plan import Plan
from judgeaudit.judging.result import DryRun
from judgeaudit.judging.series import Series
from judgeaudit.stats.estimate import Confidence, Estimate
from judgeaudit.stats.gaps import kappa_lead
from judgeaudit.store.read import settled_keys
from judgeaudit.store.records import wording_hash
from judgeaudit.store.write import open_run
from judgeaudit.tune.bench import Bench
from judgeaudit.tune.lessons import Lesson, as_example
from judgeaudit.tune.result import CriterionTuning, Tuning
from judgeaudit.tune.search import EXAMPLES_A_ROUND, Additions, Found, Search
from judgeaudit.tune.writer import CASES, LONGEST_GUIDANCE, GuidanceWriter

_KEPT = "The original wording is kept."


async def on_test_half(series: Series, bench: Bench, rubric: Rubric, split: SplitKey, found: Found) -> CriterionTuning:
    criterion, winner = bench.criterion, found.winner or Additions()
    original, tuned = (each.as_rubric(criterion, rubric, split) for each in (Additions(), winner))
    title = f"{criterion.name}, test half"
    old = new = bench.marks(await series.scores(original, bench.items, f"{title}, the original", afresh=True))
    if found.winner:
        new = bench.marks(await series.scores(tuned, bench.items, f"{title}, the winner", afresh=True, may_fail=True))

    fair = old.scored & bench.without(bench.excluded_under(tuned))
    if not fair.any():
        return untried(criterion.name, "the original wording scored no answer of the test half")
    old_use, new_use = (_use(series, bench, each) for each in (original, tuned))
    before, after = old.labelled[fair].at_use(old_use), new.labelled[fair].at_use(new_use)
    gain = Estimate.of(0, 0, 0, len(after), "the same wording")
    if found.winner:
        # The first wording on the test half is the baseline, so the second is the first try at a gain.
        paired = new.labelled[fair].at_use(max(old_use, new_use) - 1)
        gain = kappa_lead(paired.judge, before.judge, paired.human, paired.levels, paired.sample)
    old_kappa, new_kappa = before.agreement.gated_kappa(), after.agreement.gated_kappa()
    helped = gain.above(0) and new_kappa.above(0) and new_use <= MOST_USES
    return CriterionTuning(
        criterion=criterion.name,
        helped=helped,
        before=old_kappa,
        after=new_kappa,
        gain=gain,
        finding=_finding(found, helped, old_kappa, new_kappa, gain),
        candidates=found.candidates,
        examples=[lesson.item.id for lesson in winner.lessons],
        guidance=winner.guidance or None,
        use=new_use,
    )


def untried(criterion: str, why: str) -> CriterionTuning:
    none = Estimate.undefined(why)
    finding = f"It was not tuned: {why}. {_KEPT}"
    return CriterionTuning(criterion=criterion, helped=False, before=none, after=none, gain=none, finding=finding)


def _use(series: Series, bench: Bench, wording: Rubric) -> int:
    uses = series.writer.split_usage().uses(bench.criterion.name, bench.items.keys())
    asked = series.job.backend.setup.hash()[:12], wording_hash(wording, wording.criteria[0])
    return uses.index(asked) + 1 if asked in uses else len(uses) + 1


def _finding(found: Found, helped: bool, before: Estimate, after: Estimate, gain: Estimate) -> str:
    if not found.candidates:
        usable = "too few errors that the raters agree on, and that are short enough for a prompt"
        return f"Nothing was tried: the tune half has {usable}. {_KEPT}"
    if found.winner is None:
        return f"Nothing helps: it tried {count(found.candidates, 'candidate')}, and none won on the tune half. {_KEPT}"
    if not gain.defined:
        return f"No gain can be measured: {gain.reason}. {_KEPT}"
    added = [count(len(found.winner.lessons), "worked example")] if found.winner.lessons else []
    if found.winner.guidance:
        added.append("new guidance")
    figures = (
        f"with {listed(added)}, kappa goes from "
        f"{decimal(before.point)} to {decimal(after.point)} on {count(gain.n, 'answer')} of the test half "
        f"({signed(gain.point)}, likely {span(gain, signed)})"
    )
    return f"Tuning helped: {figures}." if helped else f"No gain is shown: {figures}. {_KEPT}"


def forecast(job: Job, benches: list[Mapping[Half, Bench]], writer: GuidanceWriter | None, rounds: int) -> DryRun:
    """As if every round were used. The prompt is the original's, since no error is known yet."""
    steps = [step for halves in benches for step in _steps(job, halves, writer, rounds)]
    costs = [step.cost for step in steps if step.cost is not None]
    return DryRun(
        calls=sum(step.calls for step in steps),
        input_tokens=sum(step.input_tokens for step in steps),
        output_tokens=sum(step.output_tokens for step in steps),
        cost=round(sum(costs), 6) if len(costs) == len(steps) else None,
        prompt=steps[0].prompt,
    )


def _steps(job: Job, halves: Mapping[Half, Bench], writer: GuidanceWriter | None, rounds: int) -> list[DryRun]:
    criterion, most_tokens = halves["tune"].criterion, job.options.max_tokens
    stand_ins = [
        Lesson(item, as_example(item, criterion, criterion.scale.bounds[0]), judge_said="", explanation="")
        for item in halves["tune"].items.values()
    ]
    fitting = tuple(lesson for lesson in stand_ins if lesson.fits_a_prompt)

    def scoring(additions: Additions, half: Half, settled: set[str]) -> DryRun:
        rubric = job.rubric.with_only(additions.to(criterion, job.rubric))
        plan = Plan(halves[half].items, rubric, job.backend.setup, job.options.repeats)
        _, dry_run = estimate(plan, settled, job.price, most_tokens)
        return dry_run

    steps, candidate = [scoring(Additions(), "tune", settled_keys(job.run, job.ask_again))], Additions()
    for number in range(1, rounds + 1):
        candidate = Additions(fitting[: number * EXAMPLES_A_ROUND], "x" * (LONGEST_GUIDANCE // 2) if writer else "")
        steps += [scoring(candidate, "tune", set())] * (2 if writer else 1)
        if writer:
            drafting = writer.plan(job.rubric, criterion, candidate.guidance, stand_ins[:CASES])
            _, of_draft = estimate(drafting, set(), writer.price, max_tokens=None)
            steps.append(of_draft)
    return [*steps, scoring(Additions(), "test", set()), scoring(candidate, "test", set())]


FEWEST_A_HALF = 15


@dataclass(frozen=True, kw_only=True)
class Tuner:
    job: Job
    evidence: Evidence
    """The labels, with a placeholder for each item and criterion in place of the scores."""
    criteria: list[Criterion]
    writer: GuidanceWriter | None
    rounds: int
    confidence: Confidence

    def __post_init__(self) -> None:
        if not self._tunable:
            raise InputError(
                f"There is nothing to tune on: {_lack(self._benches[self.criteria[0].name])}. Label more answers "
                "(`judgeaudit sample`); showing a gain takes about 300."
            )

    @cached_property
    def _benches(self) -> dict[str, Mapping[Half, Bench]]:
        return {
            each.name: {half: Bench.of(half, self.evidence, each, self.confidence) for half in get_args(Half)}
            for each in self.criteria
        }

    @property
    def _tunable(self) -> dict[str, Mapping[Half, Bench]]:
        return {name: halves for name, halves in self._benches.items() if not _lack(halves)}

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
            dry_run = forecast(job, list(self._tunable.values()), self.writer, self.rounds)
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
        rubric, outcomes, kept = self.job.rubric, [], {}
        for name, halves in self._benches.items():
            if lack := _lack(halves):
                outcomes.append(untried(name, lack))
                continue
            outcome, wording = await self._tune(series, halves)
            outcomes.append(outcome)
            if outcome.helped:
                kept[name] = wording
        scored = {
            key: item
            for halves in self._tunable.values()
            for half in halves.values()
            for key, item in half.items.items()
        }
        series.keep_as_scores(
            rubric.with_only(*(halves["tune"].criterion for halves in self._tunable.values())), scored
        )
        if kept:
            criteria = tuple(kept.get(each.name, each) for each in rubric.criteria)
            rubric = rubric.model_copy(update={"criteria": criteria, "split": self.evidence.scores.split_key})
        spent = {"requests": series.requests, "cost": series.cost and round(series.cost, 9)}
        notes = list(dict.fromkeys([*series.notes, *self.evidence.scores.notes]))
        return result.model_copy(update={"criteria": outcomes, "rubric": rubric, "notes": notes, **spent})

    async def _tune(self, series: Series, halves: Mapping[Half, Bench]) -> tuple[CriterionTuning, Criterion]:
        rubric, split, bench = self.job.rubric, self.evidence.scores.split_key, halves["tune"]
        barred = bench.excluded_under(rubric) | _copies_of_test_answers(halves)
        search = Search(series=series, bench=bench, rubric=rubric, split=split, writer=self.writer, barred=barred)
        found = await search.run(self.rounds)
        outcome = await on_test_half(series, halves["test"], rubric, split, found)
        return outcome, found.winner.to(bench.criterion, rubric) if found.winner else bench.criterion


def _lack(halves: Mapping[Half, Bench]) -> str | None:
    """Why a criterion can't be tuned, if it can't."""
    for half, bench in halves.items():
        if len(bench.items) < FEWEST_A_HALF:
            return (
                f'the {half} half has {len(bench.items)} labels on "{bench.criterion.name}", and needs {FEWEST_A_HALF}'
            )
        if len(set(bench.labels.ratings.value[~bench.labels.ratings.failed].tolist())) < 2:
            return f'every label on "{bench.criterion.name}" in the {half} half is the same'
    return None


def _copies_of_test_answers(halves: Mapping[Half, Bench]) -> set[str]:
    """One answer may stand in both halves, under two ids."""
    tested = {(input_hash(item), answer_hash(item)) for item in halves["test"].frame.items.values()}
    return {item.id for item in halves["tune"].items.values() if (input_hash(item), answer_hash(item)) in tested}
