"""Decides which judgments a command asks for, the call behind each, and which stored replies can serve in its place."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

from judgeaudit.advice import Option
from judgeaudit.core.checklist import CHECKLIST_COLUMN, Check, Checklist, checklist_of
from judgeaudit.core.item import Item
from judgeaudit.core.ratings import ORDERS
from judgeaudit.core.rubric import Rubric
from judgeaudit.errors import InputError
from judgeaudit.judging.backends.thoughts import EMPTY
from judgeaudit.judging.joint import JointCall, joint_calls
from judgeaudit.judging.prompt import BaseCall, Call, CriterionPrompt, criterion_prompt, is_long, prefers_item_first
from judgeaudit.judging.unread_replies import read_quickly
from judgeaudit.store.lookups import Asked
from judgeaudit.store.records import (
    READING,
    Attempt,
    CommandKind,
    PlannedJudgment,
    Setup,
    Slot,
    VariantRecord,
    digest,
    key_of_part,
    own_wordings_of,
    texts_judged,
    without_checklist,
    wordings_of,
)

_FAILURE_KINDS = ("too_long", "truncated", "refused", "empty")
"""A change to the server can cure these failures. A whole reply is read again instead, and never bought again."""
_RENEW = "raw_json"
"""This kind is no failure. It asks again for the judgments that saw an item in another layout."""


_ANSWERS_KEPT = 256
_OF_THE_RUBRIC = ("_questions", "_wordings", "_setup_hashes", "_prompt_hashes")
"""What a plan works out from its rubric and setup alone."""
_ReplyLookup = Callable[[str], Attempt | None]


class _Answer(NamedTuple):
    """One form of an item, with what all the calls about it share."""

    item: Item
    checks: Checklist
    unlisted: Item
    """The item as it is passed to a criterion that does not show the checklist."""


@dataclass(frozen=True)
class Plan:
    """The judgments that a command asks for. They are worked out as it is iterated over, and no prompt is kept."""

    kind: ClassVar[CommandKind] = "score"
    items: Mapping[str, Item]
    rubric: Rubric
    setup: Setup
    repeats: int
    kept: Mapping[Slot, PlannedJudgment] = field(default_factory=dict, kw_only=True)
    """These stored judgments take the place of the ones that would be planned for their slots."""
    item_first: frozenset[str] = field(default=frozenset(), kw_only=True)
    """The criteria whose prompts put a long item first."""

    @cached_property
    def _questions(self) -> dict[str, CriterionPrompt]:
        return {criterion.name: criterion_prompt(self.rubric, criterion) for criterion in self.rubric.criteria}

    @cached_property
    def _wordings(self) -> dict[str, str]:
        return wordings_of(self.rubric)

    def for_items(self, items: Mapping[str, Item], item_first: frozenset[str]) -> "Plan":
        """Return the plan for other items, without building the rubric's prompts again."""
        plan = Plan(items, self.rubric, self.setup, self.repeats, item_first=item_first)
        vars(plan).update({name: getattr(self, name) for name in _OF_THE_RUBRIC})
        return plan

    def layout_for(self, items: Iterable[Item], stored: Mapping[str, bool]) -> frozenset[str]:
        """Return the criteria that put a long item first. `stored` says it of those that the run file has asked.

        Those keep their layout, so that no call is paid for twice. If none has the item first, no new one has either.
        """
        if self.rubric.together or not is_a_model(self.setup):
            return frozenset()
        names = {criterion.name for criterion in self.rubric.criteria}
        chosen = {name for name in names if stored.get(name)}
        if len(names) > 1 and (any(stored.values()) or not stored):
            for item in items:
                if names <= chosen | stored.keys():
                    break
                chosen |= prefers_item_first(self._questions.values(), item, self.setup) - stored.keys()
        return frozenset(chosen)

    def __iter__(self) -> Iterator[PlannedJudgment]:
        wordings = self._wordings
        for item in self.items.values():
            text_hashes = {
                (name, check and check.id): hashed
                for name, texts in texts_judged(item, self.setup, self.rubric).items()
                for hashed, check in texts.items()
            }
            for variant in self.versions(item):
                for call in self._calls(item, variant):
                    sent, reading = self._request_hash(call, self._asks_probabilities(call)), _reading_of(call)
                    for repeat in range(1, self.repeats + 1):
                        key = _key(sent, call.order, repeat, variant) + reading
                        for place, part in enumerate(call.parts):
                            name, check_id = part.question.criterion.name, part.check and part.check.id
                            judgment = PlannedJudgment(
                                criterion=name,
                                wording_hash=wordings[name],
                                item=item.id,
                                text_hash=text_hashes[name, check_id],
                                repeat=repeat,
                                shown_order=call.order,
                                variant=variant,
                                key=key_of_part(key, place),
                                check_id=check_id or "",
                                part=place,
                            )
                            yield self.kept.get(Slot.of(judgment), judgment) if self.kept else judgment

    def _calls(self, item: Item, variant: str, repeat: int = 1) -> list[BaseCall]:
        """Return the calls about one form of an item. A joint call is made whole or not at all, as its scores were."""
        answer = self._answer(item.id, variant)
        calls = [
            self._separate_call(question, answer, repeat, order, check)
            for question, order, check in _subjects(self._questions.values(), answer.checks)
        ]
        return [
            call
            for call in (joint_calls(calls) if self.rubric.together else calls)
            if any(self.asks(item, variant, part.question.criterion.name, part.check) for part in call.parts)
        ]

    @cached_property
    def _recent(self) -> dict[tuple[str, str], _Answer]:
        return {}

    def _answer(self, item_id: str, variant: str) -> _Answer:
        """Look up an answer by id and variant. Recent ones are kept, or each check would read the whole list."""
        if (answer := self._recent.pop((item_id, variant), None)) is None:
            item = self.items[item_id]
            shown, checks = self.versions(item)[variant], checklist_of(item) if self.rubric.has_checklist else {}
            # A function may see only what its key covers.
            answer = _Answer(shown, checks, without_checklist(shown) if self.setup.reads_whole_item else shown)
            if len(self._recent) >= _ANSWERS_KEPT:
                del self._recent[next(iter(self._recent))]
        self._recent[item_id, variant] = answer
        return answer

    def _separate_call(
        self, question: CriterionPrompt, answer: _Answer, repeat: int, order: str, check: Check | None
    ) -> Call:
        item = answer.item if CHECKLIST_COLUMN in question.criterion.shows else answer.unlisted
        # The layout must not depend on the other criteria, or removing one would have this one paid for again.
        item_first = question.criterion.name in self.item_first and is_long(
            Call(replace(question, shares_schema=True), item, order=order)
        )
        return Call(question, item, repeat, order, check, item_first)

    def asks(self, item: Item, variant: str, criterion: str, check: Check | None) -> bool:
        """Tell whether this form of the item is to be judged on this criterion, or on this check of it."""
        return True

    def _request_hash(self, call: BaseCall, with_probabilities: bool) -> str:
        """Hash all that can change the reply and nothing else, so that a key says which replies can be reused."""
        images = (image.hash for image in (call.item.images if self.setup.reads_whole_item else call.images))
        prompts = [self._prompt_hashes[part.question.criterion.name] for part in call.parts]
        prompt_hash = digest(call.system, call.keys, prompts) if isinstance(call, JointCall) else prompts[0]
        setup_hash = self._setup_hashes[with_probabilities]
        return digest(setup_hash, prompt_hash, call.user, self.setup.columns_read(call.item), *images)

    @cached_property
    def _setup_hashes(self) -> dict[bool, str]:
        return {True: self.setup.hash(), False: self.setup.without_probabilities().hash()}

    @cached_property
    def _prompt_hashes(self) -> dict[str, str]:
        if self.setup.reads_whole_item:  # a function sees the criterion, whatever a template leaves out
            return own_wordings_of(self.rubric)
        return {name: self._prompt_hash(question) for name, question in self._questions.items()}

    def _asks_probabilities(self, call: BaseCall) -> bool:
        """Tell whether the request does. On a continuous scale, probabilities change neither request nor key."""
        setup = self.setup
        return setup.probabilities and any(setup.asks_probabilities(part.question.criterion) for part in call.parts)

    def key_without_probabilities(self, judgment: PlannedJudgment) -> str:
        """Return the key that this judgment's call has in a command that does not ask for probabilities."""
        call = self.call(judgment)
        sent = self._request_hash(call, with_probabilities=False)
        return _key(sent, call.order, call.repeat, judgment.variant) + _reading_of(call)

    def _prompt_hash(self, question: CriterionPrompt) -> str:
        # The mock takes the direction from the criterion, where a model would take it from a template's words.
        if self.setup.provider == "mock" and question.criterion.direction < 0:
            return digest(question.hash(), question.criterion.direction)
        return question.hash()

    def versions(self, item: Item) -> Mapping[str, Item]:
        """Return the forms of the item to judge, by variant. A plain score has the empty variant."""
        return {"": item}

    def variants(self) -> Iterator[VariantRecord]:
        """Yield the changes made to items, for the run file. Only a probe makes any."""
        return iter(())

    def call(self, judgment: PlannedJudgment) -> BaseCall:
        if self.rubric.together:
            calls = self._calls(self.items[judgment.item], judgment.variant, judgment.repeat)
            return _call_with(calls, judgment.criterion, judgment.shown_order, judgment.check_id)
        answer = self._answer(judgment.item, judgment.variant)
        check = answer.checks[judgment.check_id] if judgment.check_id else None
        return self._separate_call(
            self._questions[judgment.criterion], answer, judgment.repeat, judgment.shown_order, check
        )

    @property
    def may_be_cached(self) -> bool:
        """Whether a provider may be able to cache an item from one of these calls to the next."""
        shares_items = bool(self.item_first or self.rubric.has_checklist)
        return shares_items and is_a_model(self.setup) and not self.rubric.together


def is_a_model(setup: Setup) -> bool:
    return setup.provider != "mock" and not setup.reads_whole_item


def _subjects(
    questions: Iterable[CriterionPrompt], checks: Checklist
) -> Iterator[tuple[CriterionPrompt, str, Check | None]]:
    """Yield what an answer is scored on: each criterion, in both orders for a pair, and each check of a checklist."""
    for question in questions:
        scale = question.criterion.scale
        for order in ORDERS if scale.paired else ("",):
            for check in checks.values() if scale.per_check else (None,):
                yield question, order, check


def _call_with(calls: Iterable[BaseCall], criterion: str, order: str, check_id: str) -> BaseCall:
    return next(
        call
        for call in calls
        for part in call.parts
        if (part.question.criterion.name, part.order) == (criterion, order)
        if part.check is None or part.check.id == check_id
    )


def call_to_read(asked: Asked) -> BaseCall:
    """Return a stored call with only what reading its reply needs. A template in a run file is never compiled."""
    rubric, check = asked.rubric, asked.check
    criteria = rubric.criteria if rubric.together else [asked.criterion]
    questions = [CriterionPrompt(each, "", None, rubric.prompt_for(each)) for each in criteria]
    if not rubric.together:
        return Call(questions[0], asked.item, order=asked.order, check=check)
    subjects = _subjects(questions, checklist_of(asked.item))
    calls = joint_calls(Call(question, asked.item, order=order, check=own) for question, order, own in subjects)
    return _call_with(calls, asked.criterion.name, asked.order, check.id if check else "")


def _key(sent: str, order: str, repeat: int, variant: str) -> str:
    return digest(sent, repeat, order, variant)


def _reading_of(call: BaseCall) -> str:
    """Return the end of a call's key, which says how its reply is read where the prompt does not settle that."""
    readings = [part.question.reading for part in call.parts]
    return READING + digest(readings)[:8] if len(readings) > 1 and any(readings) else readings[0]


class AskAgain:
    """The kinds of stored judgments to ask for again. Call it to learn whether a final failure is one of them."""

    def __init__(self, kinds: str | Iterable[str] | None) -> None:
        self._kinds = {kinds} if isinstance(kinds, str) else set(kinds or ())
        self.renews = _RENEW in self._kinds
        known = (*_FAILURE_KINDS, _RENEW)
        if unknown := self._kinds.difference(known):
            raise InputError(
                f'{Option("ask_again")} cannot be "{min(map(str, unknown))[:40]}". Give one of {", ".join(known)}.'
            )

    def __call__(self, outcome: Attempt) -> bool:
        is_empty = outcome.status == "unparsed" and outcome.explanation.startswith(EMPTY)
        return ("empty" if is_empty else outcome.status) in self._kinds


def draw(items: Mapping[str, Item], size: int, seed: int) -> dict[str, Item]:
    """Draw a seeded sample that ignores row order. A larger one contains a smaller."""
    chosen = set(sorted(items, key=lambda item_id: digest(seed, item_id))[:size])
    return {item_id: item for item_id, item in items.items() if item_id in chosen}


def reread(whole_reply: _ReplyLookup, key: str, call: BaseCall) -> list[Attempt] | None:
    """Return a stored reply to this call, read with today's pattern, or None if the call has to be made.

    A reply that a slow pattern has not finished with is marked as not yet read.
    """
    stored = whole_reply(key) if _reading_of(call) else None
    return None if stored is None else read_quickly(stored, call)


def reply_without_probabilities(
    whole_reply: _ReplyLookup, plan: Plan, judgment: PlannedJudgment, call: BaseCall
) -> list[Attempt] | None:
    """Return the stored reply to this call as made without probabilities, which is as good if a server gives none."""
    stored = whole_reply(plan.key_without_probabilities(judgment))
    return None if stored is None else read_quickly(stored, call)
