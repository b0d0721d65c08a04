"""Sets up a judge with the items that suit it, and makes a plan's calls. Scoring, probing and tuning share this."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from judgeaudit.advice import Option
from judgeaudit.core.collector import fewer_collections
from judgeaudit.core.formatting import quoted
from judgeaudit.core.groups import Ties, group_answers
from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.split import SplitKey, half_of
from judgeaudit.core.status import ABSTAINED, NOT_APPLICABLE, UNDECIDED
from judgeaudit.errors import InputError, RunStopped
from judgeaudit.inputs.importers import read_any_table
from judgeaudit.inputs.joining import joined_to, remedy_for_other_ids
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.ratings import read_ratings
from judgeaudit.inputs.rubrics import RubricSource, load_rubric
from judgeaudit.inputs.table import TableSource
from judgeaudit.judging.asking import Asking
from judgeaudit.judging.batch.waiting import by_file, waiting_for
from judgeaudit.judging.cost import CostLimit, Price, estimate
from judgeaudit.judging.material import checked_items, own_columns
from judgeaudit.judging.plan import Plan, draw, is_a_model
from judgeaudit.judging.probabilities import MissingProbabilities
from judgeaudit.judging.progress import progress_bar
from judgeaudit.judging.rereading import misreading_notes, reread_stored
from judgeaudit.judging.result import CallsEstimate, CheckCounts, DryRun, Failure, Scoring
from judgeaudit.judging.runner import Limits, Runner
from judgeaudit.options.groups import JudgingOptions
from judgeaudit.store.read import (
    differences_from,
    is_run_file,
    read_carryover,
    read_layouts,
    read_probe_warnings,
    read_split_usage,
    settled_keys,
)
from judgeaudit.store.records import RunCommand, asked_as
from judgeaudit.store.scratch import scratch_run
from judgeaudit.store.write import RunWriter, check_name_of_new_run, open_run


class Job(Asking):
    """A judge, a rubric and items, ready to be run into one run file.

    Making one raises InputError on anything that is wrong, before any call is made.
    """

    def __init__(
        self,
        items: TableSource,
        rubric: RubricSource,
        judge: str,
        run: str | os.PathLike[str] | None,
        options: JudgingOptions,
    ) -> None:
        self.run = scratch_run() if run is None else Path(run)
        check_name_of_new_run(self.run)
        load_rubric(rubric)  # so that a fault in it is found before a large table is read
        super().__init__(judge, options)
        with fewer_collections():
            table = read_any_table(items, "items", self.reading)
            self.rubric = self.as_asked(rubric, own_columns(table))
            self.items, self.notes = checked_items(table, self.rubric, self.backend, self.reading.plain_columns)
        self.name = self.name_for(self.rubric)
        self.notes += self.ask_for_probabilities(self.rubric)

    @cached_property
    def item_first(self) -> frozenset[str]:
        """The criteria whose prompts put a long item first, so that a provider can cache it."""
        return self._layout_for(self.rubric)

    def _layout_for(self, rubric: Rubric) -> frozenset[str]:
        setup = self.backend.setup
        stored = read_layouts(self.run, setup) if is_a_model(setup) and not rubric.together else {}
        return Plan({}, rubric, setup, 1).layout_for(self.items.values(), stored)

    def record_split(self) -> None:
        """Mark the rubric as tuned if one half is scored apart, as is done to edit a wording on the tune half."""
        if self.options.split and not self.rubric.split:
            self.rubric = self.rubric.model_copy(update={"split": self._split_key()})

    def _split_key(self) -> SplitKey:
        """A recorded split keeps its key, and a new one keeps the answers to one case or question together."""
        if self.rubric.split:
            return self.rubric.split
        recorded = read_split_usage(self.run).split_keys if is_run_file(self.run) else ()
        return min(recorded) if recorded else group_answers(list(map(Ties.of, self.items.values()))).key

    def chosen(self, default_sample: int | None = None) -> dict[str, Item]:
        """Return the items to judge: those that `only` has labels for, in the half `split`, and a draw of `sample`."""
        only, size = self.options.only, self.options.sample or default_sample
        items = self.items if only is None else _labelled_items(self.items, only, self.rubric, self.reading)
        if half := self.options.split:
            key = self._split_key()
            items = {each: item for each, item in items.items() if half_of(each, Ties.of(item).by(key)) == half}
            if not items:
                raise InputError(f"{Option('split')}: none of these items is in the {half} half.")
        return items if size is None else draw(items, size, self.options.seed)

    def plan(self, items: dict[str, Item]) -> Plan:
        """Plan the scoring of these items. A stored judgment of an item in another layout may stand in."""
        plan = self.plain_plan(items, self.rubric)
        carryover = read_carryover(self.run, self.command(plan), plan, self.ask_again, renew=self.ask_again.renews)
        self.notes += carryover.notes
        self._warn(carryover.warnings)
        return replace(plan, kept=carryover.kept)

    def plain_plan(self, items: Mapping[str, Item], rubric: Rubric) -> Plan:
        """Plan the scoring of these items under the job's rubric or another wording of it, with nothing standing in."""
        return Plan(items, rubric, self.backend.setup, self.options.repeats, item_first=self.item_first)

    def warn_of_earlier_probes(self, ids: Set[str]) -> None:
        """Warn if these items were probed in an outdated form, so that their calls are paid for again."""
        command = RunCommand("probe", self.name, self.backend.setup, self.rubric, self.items)
        self._warn(read_probe_warnings(self.run, command, ids))

    def _warn(self, notes: Sequence[str]) -> None:
        """Add these notes, and print them before any call, so that there is time to stop the command."""
        self.notes += notes
        if self.options.progress and not self.options.dry_run:
            for note in notes:
                print(note, file=sys.stderr)

    def command(self, plan: Plan) -> RunCommand:
        """Return what carrying out this plan brings to the run file."""
        return RunCommand(plan.kind, self.name, plan.setup, self.rubric, self.items, plan.item_first)

    def begin(self, writer: RunWriter, plan: Plan) -> tuple[int, list[str]]:
        """Record the plan. Return the number of calls still to make, and notes on how it differs from the file."""
        command = self.command(plan)
        differences = writer.differences(command)
        notes = [*self.notes, *differences.notes(self.name)]
        if (reread := reread_stored(writer, self.run)).changed:
            notes.append(reread.finding)
        calls = writer.begin(command, plan, kept=differences.other_texts)
        return calls + writer.queue_again(self.ask_again), notes

    async def carry_out(self, plan: Plan) -> Scoring:
        """Make the plan's calls or, in a dry run, only estimate them."""
        options, setup = self.options, self.backend.setup
        result = Scoring(judge=self.name, mock=setup.provider == "mock", run=str(self.run), split=options.split)
        if options.dry_run:
            settled = settled_keys(self.run, self.ask_again)
            result.waiting = waiting_for(self.run, plan, settled)
            judgments, dry_run = estimate(plan, settled, self.price, options.max_tokens)
            dry_run = dry_run.model_copy(update=self._both_ways(plan, dry_run, settled))
            notes = [*self.notes, *differences_from(self.run, self.command(plan)).notes(self.name)]
            notes += misreading_notes(self.run) if self.run.exists() else ()
            return result.model_copy(update={"judgments": judgments, "dry_run": dry_run, "notes": notes})
        try:
            return await self._make_calls(plan, result)
        finally:
            await self.backend.close()

    def _both_ways(self, plan: Plan, dry_run: DryRun, settled: set[str]) -> dict[str, CallsEstimate]:
        """Return the estimates for separate and for joint calls, or none if the rubric can be asked in just one way."""
        if len(self.rubric.criteria) == 1 and not self.rubric.has_checklist:
            return {}
        rubric = asked_as(self.rubric, together=not self.rubric.together)
        try:
            self.backend.check_rubric(rubric)
            other = replace(plan, rubric=rubric, kept={}, item_first=self._layout_for(rubric))
            waiting_for(self.run, other, settled)
            _, of_other = estimate(other, settled, self.price, self.options.max_tokens)
        except InputError:  # its templates or its function are written for the one way
            return {}
        separate, together = (of_other, dry_run) if self.rubric.together else (dry_run, of_other)
        return {"separate": CallsEstimate(**dict(separate)), "together": CallsEstimate(**dict(together))}

    async def _make_calls(self, plan: Plan, result: Scoring) -> Scoring:
        options, setup = self.options, self.backend.setup
        if any(item.images for item in plan.items.values()):
            await self.backend.check_takes_images()
        with open_run(self.run) as writer:
            calls, notes = self.begin(writer, plan)
            writer.add_variants(plan.variants())
            runner = Runner(plan, self.backend, writer, self.limits(writer, plan, calls, self.price))
            with progress_bar(calls, shown=options.progress) as advance:
                await self.run_to_the_end(runner, advance)
            tallies, provenance = writer.tally(), writer.provenance(setup, self.rubric)
            checks = CheckCounts(**writer.check_counts()) if self.rubric.has_checklist else None
            notes += self._notes_on_probabilities(writer) if setup.probabilities else ()
        failures = [
            Failure(status=status, count=count, retryable=retryable, example=example)
            for status, count, retryable, example in tallies
            if status and status not in ("ok", *UNDECIDED)
        ]
        counts = Counter({tally.status: tally.judgments for tally in tallies})
        outcome = {
            "judgments": counts.total(),
            "scored": counts["ok"],
            "abstained": counts[ABSTAINED],
            "not_applicable": counts[NOT_APPLICABLE],
            "failed": sum(failure.count for failure in failures),
            "checklists": checks if checks and checks.answers else None,
            "requests": runner.requests,
            "failures": failures,
            "waiting": by_file(writer.waiting.values()),
            "provenance": provenance,
            "notes": notes + runner.notes(),
        }
        return result.model_copy(update=outcome)

    async def run_to_the_end(self, runner: Runner, advance: Callable[[], None]) -> None:
        try:
            await runner.run(advance)
        except RunStopped as error:
            raise self.stopped(str(error)) from None

    def stopped(self, cause: str) -> RunStopped:
        """Return the error that ends a run early, with word of how to resume it."""
        return RunStopped(f"{cause}\nWhat was scored is kept in {self.run}; the same command resumes.")

    def _notes_on_probabilities(self, writer: RunWriter) -> list[str]:
        asked = {each.name for each in self.rubric.criteria if self.backend.setup.asks_probabilities(each)}
        shortfalls = MissingProbabilities()
        for criterion, has_logprobs, probabilities in writer.plan_probabilities():
            if criterion in asked:
                shortfalls.add(criterion, has_logprobs, probabilities)
        return shortfalls.notes(self.backend.refusal_of_probabilities)

    def limits(self, writer: RunWriter, plan: Plan, calls: int, price: Price | None) -> Limits:
        """Return the limits for a run of this plan. What earlier runs spent on it counts against the budget."""
        options, budget = self.options, None
        if options.max_cost is not None and price is not None:
            max_tokens = options.max_tokens if plan.setup == self.backend.setup else None
            budget = CostLimit(options.max_cost, price, max_tokens, plan.setup.params)
            for judgment, attempt in writer.attempts_so_far():
                budget.charge(attempt, partial(plan.call, judgment))
        return Limits(
            concurrency=min(options.concurrency, calls),
            rpm=options.rpm,
            price=price,
            budget=budget,
            allow_unparsed=options.allow_unparsed,
        )


def _labelled_items(
    items: dict[str, Item], labels: TableSource, rubric: Rubric, reading: ReadOptions
) -> dict[str, Item]:
    table = joined_to(read_any_table(labels, "human", reading), items.keys(), items, reading)
    ids = set(read_ratings(table, rubric, reading).ratings.id)
    if ids.isdisjoint(items):
        raise InputError(
            f"{table.name}: none of its ids ({quoted(sorted(ids))}) is among the items' "
            f"({quoted(sorted(items))}). {remedy_for_other_ids(ids, items)}"
        )
    return {item_id: item for item_id, item in items.items() if item_id in ids}
