"""Makes a loaded judge's calls in one process. Everything here but `Session.__init__` runs on the judge's own loop."""

import asyncio
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from judgeaudit.advice import Option
from judgeaudit.core.formatting import listed
from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Rubric
from judgeaudit.errors import InputError, RunStopped
from judgeaudit.grading.grade import Outcome
from judgeaudit.grading.replies import KeptReplies, StoredReplies
from judgeaudit.grading.vouching import Trusted
from judgeaudit.judging.asking import Asking
from judgeaudit.judging.backends.base import Unreachable
from judgeaudit.judging.cost import CostLimit
from judgeaudit.judging.plan import Plan
from judgeaudit.judging.prompt import BaseCall
from judgeaudit.judging.rereading import reread_stored
from judgeaudit.judging.runner import Caller, Limits, Work
from judgeaudit.judging.unread_replies import ReplyGuard
from judgeaudit.options.groups import JudgingOptions
from judgeaudit.store.read import read_layouts
from judgeaudit.store.records import Attempt, PlannedJudgment, RunCommand, Setup, key_of_part
from judgeaudit.store.shared_run import SharedRun
from judgeaudit.store.write import check_name_of_new_run


@dataclass(frozen=True, repr=False)
class Blueprint:
    """All that was settled when a judge was loaded, from which another process can set up the same judge."""

    judge: str
    options: JudgingOptions
    rubric: Rubric
    setup: Setup
    name: str
    run: Path | None
    trusted: Trusted | None
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    """This tells the copies of one loaded judge from those of another."""

    def asking(self) -> Asking:
        asking = Asking(self.judge, self.options)
        asking.ask_for_probabilities(self.rubric)
        if asking.backend.setup != self.setup:
            raise InputError(
                f'"{self.name}" is another judge in this process than where it was loaded: its code or its server\'s '
                "address differs. Load it again here."
            )
        return asking


@dataclass
class Request(Work):
    """The calls behind one `grade` or `grade_all`."""

    replies: KeptReplies
    unreachable: str = ""
    """Why the server could not be reached, once a call has used up its retries. No other is then tried."""


@dataclass
class Answered:
    """Each item's judgments with their outcomes, and the error that stopped the calls, if any."""

    outcomes: dict[str, list[Outcome]]
    cause: RunStopped | None


class Session(Caller):
    """Holds the connections, the pace, the budget and the run file that all of a judge's requests share."""

    def __init__(self, blueprint: Blueprint, asking: Asking, needs_probabilities: bool) -> None:
        options, setup, rubric = blueprint.options, blueprint.setup, blueprint.rubric
        # Pricing a reply takes time, and only a run file or a budget has a use for it.
        price, budget = asking.price if blueprint.run or options.max_cost is not None else None, None
        if options.max_cost is not None and price:
            budget = CostLimit(options.max_cost, price, options.max_tokens, setup.params)
        limits = Limits(options.concurrency, options.rpm, price, budget)
        super().__init__(asking.backend, limits, ReplyGuard(rubric, (), allow_unparsed=True), answered_before=False)
        self.backend, self._blueprint, self._ask_again = asking.backend, blueprint, asking.ask_again
        self._needs_probabilities = needs_probabilities
        self._plan = Plan({}, rubric, setup, options.repeats)
        self._places = asyncio.Semaphore(options.concurrency)
        self._takes_images = False
        self._layouts: dict[str, bool] = {}
        self._stored = self._open(blueprint.run) if blueprint.run else None
        if trusted := blueprint.trusted:
            self._keep_audited_layout(trusted)

    def _open(self, path: Path) -> StoredReplies:
        check_name_of_new_run(path)
        run = SharedRun(path)
        try:
            with run.writer() as writer:
                reread_stored(writer, path)
        finally:
            run.rest()
        self._layouts = read_layouts(path, self._blueprint.setup)
        return StoredReplies(run)

    def _keep_audited_layout(self, trusted: Trusted) -> None:
        audited = {each.name: each.name in trusted.item_first for each in self._blueprint.rubric.criteria}
        is_alike = all(self._layouts.get(name, is_first) == is_first for name, is_first in audited.items())
        if not (is_alike or self._blueprint.rubric.together):
            raise InputError(
                f"{self._blueprint.run}: its prompts have a long item and the question in another order than the "
                f"audited ones, which can change a judge's scores. Give a new {Option('run')}, or the audited one."
            )
        self._layouts = audited

    def request_for(self, items: Mapping[str, Item]) -> Request:
        item_first = self._plan.layout_for(items.values(), self._layouts)
        if self._stored:  # a run file keeps the layout of its first calls
            self._layouts = {each.name: each.name in item_first for each in self._plan.rubric.criteria}
        return Request(self._plan.for_items(items, item_first), self._stored or KeptReplies())

    async def answer(self, request: Request) -> Answered:
        plan, replies, blueprint = request.plan, request.replies, self._blueprint
        if not self._takes_images and any(item.images for item in plan.items.values()):
            await self.backend.check_takes_images()
            self._takes_images = True
        judgments = list(plan)
        command = RunCommand("score", blueprint.name, plan.setup, plan.rubric, plan.items, plan.item_first)
        replies.expect(command, judgments)
        calls = {each.key: each for each in reversed(judgments) if each.part == 0}
        pending = [
            each for each in judgments if calls.get(each.key) is each and not self._is_settled(replies, each.key)
        ]
        cause = None
        try:
            await self.make_calls(request, iter(pending), min(self._limits.concurrency, len(pending)))
        except RunStopped as error:
            cause = error
        not_made = Attempt("error", request.unreachable or f"This call was not made. {cause or ''}", retryable=True)
        outcomes: dict[str, list[Outcome]] = {item_id: [] for item_id in plan.items}
        for judgment in judgments:
            attempt = replies.outcome(judgment.key) or not_made
            if (why := self._why_not_trusted(replies, judgment, attempt)) is not None:
                attempt, cause = Attempt("error", why), cause or RunStopped(why)
            outcomes[judgment.item].append((judgment, attempt))
        return Answered(outcomes, cause)

    def _is_settled(self, replies: KeptReplies, key: str) -> bool:
        """Tell whether a call has a final outcome, of which no part is to be asked again."""
        if (outcome := replies.outcome(key)) is None or outcome.retryable:
            return False
        part = 0
        while outcome:
            if self._ask_again(outcome):
                return False
            part += 1
            outcome = replies.outcome(key_of_part(key, part)) if self._plan.rubric.together else None
        return True

    async def _settle(self, work: Work, judgment: PlannedJudgment, call: BaseCall) -> Attempt | None:
        assert isinstance(work, Request)
        # The places are handed out in turn, so that thousands of waiting requests cost nothing.
        async with work.replies.turn_at(judgment.key), self._places:
            if work.unreachable or self._is_settled(work.replies, judgment.key):
                return None
            try:
                attempt = await super()._settle(work, judgment, call)
            except Unreachable as error:
                work.unreachable = str(error)
                return None
        if attempt and (why := self._why_not_trusted(work.replies, judgment, attempt)):
            raise RunStopped(why)
        return attempt

    def _why_not_trusted(self, replies: KeptReplies, judgment: PlannedJudgment, attempt: Attempt) -> str | None:
        """Say why a reply is not from the judge that was audited or calibrated. Only a reply can show this."""
        if self._needs_probabilities and self.backend.withholds_probabilities and not attempt.probabilities:
            return "The recipe reads the judge's probabilities, and the server now gives none."
        trusted = self._blueprint.trusted
        if not (trusted and trusted.served_models):
            return None
        model = attempt.served_model
        if attempt.output_mode in ("part", "reread"):  # such a row holds only a reading of the reply
            model = replies.served_model(judgment.key)
        if model and model not in trusted.served_models:
            return (
                f"The server answered with the model {model}, and the audit is of "
                f"{listed(sorted(trusted.served_models))}. Ask for that version by name, or score and audit this one."
            )
        return None

    async def close(self) -> None:
        try:
            await self.backend.close()
        finally:
            if self._stored:
                self._stored.rest()
