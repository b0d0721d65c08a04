"""Decides which judgments a command asks for, the call behind each, and which stored replies can serve in its place."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from judgeaudit.advice import Option
from judgeaudit.core.item import Item
from judgeaudit.core.ratings import ORDERS
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.errors import InputError
from judgeaudit.judging.backends.thoughts import EMPTY
from judgeaudit.judging.prompt import Call, CriterionPrompt, criterion_prompt
from judgeaudit.judging.unread_replies import read_quickly
from judgeaudit.store.records import (
    Attempt,
    CommandKind,
    PlannedJudgment,
    Setup,
    Slot,
    VariantRecord,
    digest,
    text_hash,
    wording_hash,
)
from judgeaudit.store.write import RunWriter

_FAILURE_KINDS = ("too_long", "truncated", "refused", "empty")
"""A change to the server can cure these failures. A whole reply is read again instead, and never bought again."""
_RENEW = "raw_json"
"""This kind is no failure. It asks again for the judgments that saw an item in another layout."""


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

    @cached_property
    def _questions(self) -> dict[str, CriterionPrompt]:
        return {criterion.name: criterion_prompt(self.rubric, criterion) for criterion in self.rubric.criteria}

    def __iter__(self) -> Iterator[PlannedJudgment]:
        setup_hashes = {each.name: self._setup_for(each).hash() for each in self.rubric.criteria}
        wordings = {each.name: wording_hash(self.rubric, each) for each in self.rubric.criteria}
        own_columns = {each.shows for each in self.rubric.criteria}
        for item in self.items.values():
            item_hashes = {shows: text_hash(item, self.setup, shows) for shows in own_columns}
            for variant, shown in self.versions(item).items():
                for name, question, order in self._questions_in_each_order():
                    if not self.asks(item, variant, name):
                        continue
                    call = Call(question, shown, order=order)
                    sent = self._request_hash(call, setup_hashes[name])
                    for repeat in range(1, self.repeats + 1):
                        judgment = PlannedJudgment(
                            criterion=name,
                            wording_hash=wordings[name],
                            item=item.id,
                            text_hash=item_hashes[question.criterion.shows],
                            repeat=repeat,
                            shown_order=order,
                            variant=variant,
                            key=_key(sent, call, repeat, variant),
                        )
                        yield self.kept.get(Slot.of(judgment), judgment) if self.kept else judgment

    def asks(self, item: Item, variant: str, criterion: str) -> bool:
        """Tell whether this form of the item is to be judged on this criterion."""
        return True

    def _request_hash(self, call: Call, setup_hash: str) -> str:
        """Hash all that can change the reply and nothing else, so that a key says which replies can be reused."""
        images = (image.hash for image in (call.item.images if self.setup.reads_whole_item else call.images))
        prompt_hash = self._prompt_hashes[call.question.criterion.name]
        return digest(setup_hash, prompt_hash, call.user, self.setup.columns_read(call.item), *images)

    @cached_property
    def _prompt_hashes(self) -> dict[str, str]:
        if self.setup.reads_whole_item:  # a function sees the criterion, whatever a template leaves out
            return {each.name: wording_hash(self.rubric, each) for each in self.rubric.criteria}
        return {name: self._prompt_hash(question) for name, question in self._questions.items()}

    def _setup_for(self, criterion: Criterion) -> Setup:
        """Return the setup for a criterion. On a continuous scale, probabilities change neither request nor key."""
        return self.setup if self.setup.asks_probabilities(criterion) else self.setup.without_probabilities()

    def key_without_probabilities(self, judgment: PlannedJudgment) -> str:
        """Return the key that this judgment has in a command that does not ask for probabilities."""
        call = self.call(judgment)
        return _key(
            self._request_hash(call, self.setup.without_probabilities().hash()), call, call.repeat, judgment.variant
        )

    def _prompt_hash(self, question: CriterionPrompt) -> str:
        # The mock takes the direction from the criterion, where a model would take it from a template's words.
        if self.setup.provider == "mock" and question.criterion.direction < 0:
            return digest(question.hash(), question.criterion.direction)
        return question.hash()

    def _questions_in_each_order(self) -> Iterator[tuple[str, CriterionPrompt, str]]:
        """Yield each criterion's name and prompt: once for a single answer, and in both orders for a pair."""
        for name, question in self._questions.items():
            for order in ORDERS if question.criterion.scale.paired else ("",):
                yield name, question, order

    def versions(self, item: Item) -> Mapping[str, Item]:
        """Return the forms of the item to judge, by variant. A plain score has the empty variant."""
        return {"": item}

    def variants(self) -> Iterator[VariantRecord]:
        """Yield the changes made to items, for the run file. Only a probe makes any."""
        return iter(())

    def call(self, judgment: PlannedJudgment) -> Call:
        item = self.versions(self.items[judgment.item])[judgment.variant]
        return Call(self._questions[judgment.criterion], item, judgment.repeat, judgment.shown_order)


def _key(sent: str, call: Call, repeat: int, variant: str) -> str:
    return digest(sent, repeat, call.order, variant) + call.question.reading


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


def reread(writer: RunWriter, key: str, call: Call) -> Attempt | None:
    """Return a stored reply to this call, read with today's pattern, or None if the call has to be made.

    A reply that a slow pattern has not finished with is marked as not yet read.
    """
    stored = writer.whole_reply(key) if call.question.reading else None
    return None if stored is None else read_quickly(stored, call)


def reply_without_probabilities(writer: RunWriter, plan: Plan, judgment: PlannedJudgment, call: Call) -> Attempt | None:
    """Return the stored reply to this call as made without probabilities, which is as good if a server gives none."""
    stored = writer.whole_reply(plan.key_without_probabilities(judgment))
    return None if stored is None else read_quickly(stored, call)
