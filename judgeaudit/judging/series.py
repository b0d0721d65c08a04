"""Several plans in a row, each of which may depend on those before it, in one run file and under one budget.

Nothing records how far a series has got. Run again, it makes the same plans, and finds their replies stored.
"""

import math
import sys
from collections.abc import Mapping
from dataclasses import replace

from judgeaudit.advice import Option
from judgeaudit.core.formatting import quoted
from judgeaudit.core.item import Item
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Rubric
from judgeaudit.errors import InputError
from judgeaudit.judging.backends.base import Backend
from judgeaudit.judging.batch.waiting import by_file, cannot_go_on
from judgeaudit.judging.cost import Price, cost_of
from judgeaudit.judging.job import Job
from judgeaudit.judging.plan import Plan
from judgeaudit.judging.progress import progress_bar
from judgeaudit.judging.runner import Runner
from judgeaudit.outputs.text import printable
from judgeaudit.store.differences import Differences
from judgeaudit.store.records import READING, Attempt, PlannedJudgment, RunCommand, Slot, digest
from judgeaudit.store.write import RunWriter

_MOST_UNSETTLED = 0.2
"""At most this share of a step's calls may end in an error that could pass, or its result would say little."""


class Series:
    """Carries out one plan after another for a job, and adds up their requests, cost and notes."""

    def __init__(self, job: Job, writer: RunWriter) -> None:
        self.job, self.writer = job, writer
        self.requests, self.notes = 0, list(job.notes)
        self.cost: float | None = 0.0
        """The cost of the replies that the series used, stored ones too. It is None if any is unknown."""
        self._charged = 0.0
        self._unstored = job.items
        self._check_texts()

    def _check_texts(self) -> None:
        job = self.job
        differences = self.writer.differences(RunCommand("tune", job.name, job.backend.setup, job.rubric, job.items))
        if ids := sorted(differences.other_texts):
            raise InputError(
                f"{job.run}: it has scores of other texts under these ids ({quoted(ids)}). Score these items first, or "
                f"give another {Option('run')}."
            )
        self.notes += Differences(replaced=differences.replaced).notes(job.name)

    async def scores(
        self, rubric: Rubric, items: Mapping[str, Item], title: str, *, afresh: bool = False, may_fail: bool = False
    ) -> Ratings:
        """Score these items under this rubric, and return the ratings.

        With `afresh`, no reply is taken from another kind of command, whose model may since have changed. With
        `may_fail`, replies that cannot be read do not stop the series.
        """
        job = self.job
        plan = job.plain_plan(items, rubric)
        if afresh:
            old = self.writer.keys_scored_outside_tuning()
            plan = replace(plan, kept={Slot.of(each): _under_a_new_key(each) for each in plan if each.key in old})
        outcomes = await self.carry_out(plan, job.backend, job.price, title, may_fail)
        scales = {criterion.name: criterion.scale for criterion in rubric.criteria}
        return Ratings.from_rows(
            Rating(
                id=judgment.item,
                criterion=judgment.criterion,
                source=job.name,
                value=scales[judgment.criterion].read(attempt.score) if attempt.status == "ok" else math.nan,
                repeat=judgment.repeat,
                order=judgment.shown_order,
                status=attempt.status,
                explanation=attempt.explanation,
                check=judgment.check_id,
            )
            for judgment, attempt in outcomes
        )

    async def carry_out(
        self, plan: Plan, backend: Backend, price: Price | None, title: str, may_fail: bool
    ) -> list[tuple[PlannedJudgment, Attempt]]:
        """Make the plan's calls, and return each judgment with its outcome."""
        job, writer = self.job, self.writer
        # Under a name of its own, so that a judge's scores are never mixed with these.
        command = RunCommand("tune", f"{job.name} (tune)", plan.setup, plan.rubric, self._unstored, plan.item_first)
        calls = writer.begin(command, plan) + writer.queue_again(job.ask_again)
        if writer.waiting:
            raise cannot_go_on(by_file(writer.waiting.values()), job.run)
        self._unstored = {}
        limits = job.limits(writer, plan, calls, price)
        if limits.budget:
            limits.budget.spent += self._charged
        if job.options.progress:
            print(printable(f"{title}: {calls:,} to ask." if calls else f"{title}: in the run file."), file=sys.stderr)
        runner = Runner(plan, backend, writer, replace(limits, allow_unparsed=may_fail or limits.allow_unparsed))
        with progress_bar(calls, job.options.progress, printable(title)) as advance:
            await job.run_to_the_end(runner, advance)
        self.requests += runner.requests
        self._charged = limits.budget.spent if limits.budget else 0.0
        outcomes = writer.outcomes()
        self._add_costs(outcomes, price)
        unsettled = [attempt for _, attempt in outcomes if attempt.retryable]
        if len(unsettled) > _MOST_UNSETTLED * len(outcomes):
            raise job.stopped(f"{len(unsettled):,} of {len(outcomes):,} calls failed. {unsettled[0].explanation}")
        return outcomes

    def _add_costs(self, outcomes: list[tuple[PlannedJudgment, Attempt]], price: Price | None) -> None:
        for attempt in {judgment.key: attempt for judgment, attempt in outcomes if not attempt.retryable}.values():
            cost = cost_of(attempt, price)
            self.cost = None if cost is None or self.cost is None else self.cost + cost

    def keep_as_scores(self, rubric: Rubric, items: Mapping[str, Item]) -> None:
        """Record these as the run file's scores if it has none, so that it can be audited. No call is made."""
        if not self.writer.has_scores():
            job = self.job
            plan = job.plain_plan(items, rubric)
            self.writer.begin(RunCommand("score", job.name, plan.setup, rubric, {}, plan.item_first), plan)


def _under_a_new_key(judgment: PlannedJudgment) -> PlannedJudgment:
    sent, mark, reading = judgment.key.partition(READING)
    return judgment._replace(key=digest(sent, "afresh") + mark + reading)
