"""Decides which judgments a command asks for, the call behind each, and which stored replies can serve in its place."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from judgeaudit.core.item import Item
from judgeaudit.core.ratings import ORDERS
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.errors import InputError
from judgeaudit.judging.backends.http_errors import was_never_an_overflow
from judgeaudit.judging.backends.thoughts import EMPTY
from judgeaudit.judging.prompt import Call, CriterionPrompt, question_for
from judgeaudit.judging.unread_replies import at_a_glance
from judgeaudit.store.current import Slot
from judgeaudit.store.records import (
    Attempt,
    CommandKind,
    PlannedJudgment,
    Setup,
    VariantRecord,
    digest,
    text_hash,
    wording_hash,
)
from judgeaudit.store.write import RunWriter

RAW_JSON = "raw_json"
"""No failure: the judgments that the first release made on a trace's or passages' JSON."""
KINDS = ("too_long", "truncated", "refused", "empty", RAW_JSON)
"""The failures are those that a change to the server can mend. A whole reply is read again, not bought again."""


class AskAgain:
    def __init__(self, kinds: str | Iterable[str] | None) -> None:
        self._kinds = {kinds} if isinstance(kinds, str) else set(kinds or ())
        if unknown := self._kinds.difference(KINDS):
            raise InputError(f'--ask-again cannot be "{min(map(str, unknown))[:40]}". Give one of {", ".join(KINDS)}.')

    @property
    def raw_json(self) -> bool:
        return RAW_JSON in self._kinds

    def __call__(self, outcome: Attempt) -> bool:
        is_empty = outcome.status == "unparsed" and outcome.explanation.startswith(EMPTY)
        return ("empty" if is_empty else outcome.status) in self._kinds or was_never_an_overflow(outcome)


@dataclass(frozen=True)
class Plan:
    """Lazy: judgments are made as they are iterated over, and prompts are not kept."""

    kind: ClassVar[CommandKind] = "score"
    items: Mapping[str, Item]
    rubric: Rubric
    setup: Setup
    repeats: int
    kept: Mapping[Slot, PlannedJudgment] = field(default_factory=dict, kw_only=True)
    """Judgments made on raw JSON, which stand in for new ones."""

    @cached_property
    def _questions(self) -> dict[str, CriterionPrompt]:
        return {criterion.name: question_for(self.rubric, criterion) for criterion in self.rubric.criteria}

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
                    sent = self._sent(call, setup_hashes[name])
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
        return True

    def _sent(self, call: Call, setup_hash: str) -> str:
        """A key covers all that can change the reply and nothing else, so that it says what can be reused."""
        images = (image.hash for image in (call.item.images if self.setup.reads_whole_item else call.images))
        prompt_hash = self._prompt_hashes[call.question.criterion.name]
        return digest(setup_hash, prompt_hash, call.user, self.setup.columns_read(call.item), *images)

    @cached_property
    def _prompt_hashes(self) -> dict[str, str]:
        if self.setup.reads_whole_item:  # a function sees the criterion, whatever a template leaves out
            return {each.name: wording_hash(self.rubric, each) for each in self.rubric.criteria}
        return {name: self._prompt_hash(question) for name, question in self._questions.items()}

    def _setup_for(self, criterion: Criterion) -> Setup:
        """On a continuous scale the request is the same with probabilities as without, and so is its key."""
        return self.setup if self.setup.asks_probabilities(criterion) else self.setup.without_probabilities()

    def key_without_probabilities(self, judgment: PlannedJudgment) -> str:
        """That of the same judgment in a command that does not ask for them."""
        call = self.call(judgment)
        return _key(self._sent(call, self.setup.without_probabilities().hash()), call, call.repeat, judgment.variant)

    def _prompt_hash(self, question: CriterionPrompt) -> str:
        # The mock takes the direction from the criterion, where a model would take it from a template's words.
        if self.setup.provider == "mock" and question.criterion.direction < 0:
            return digest(question.hash(), question.criterion.direction)
        return question.hash()

    def _questions_in_each_order(self) -> Iterator[tuple[str, CriterionPrompt, str]]:
        """Each criterion's name and prompt: once for a single answer, and in both orders for a pair."""
        for name, question in self._questions.items():
            for order in ORDERS if question.criterion.scale.paired else ("",):
                yield name, question, order

    def versions(self, item: Item) -> Mapping[str, Item]:
        """The forms of the item to judge, by variant. Scores have the empty one."""
        return {"": item}

    def variants(self) -> Iterator[VariantRecord]:
        return iter(())

    def call(self, judgment: PlannedJudgment) -> Call:
        item = self.versions(self.items[judgment.item])[judgment.variant]
        return Call(self._questions[judgment.criterion], item, judgment.repeat, judgment.shown_order)


def _key(sent: str, call: Call, repeat: int, variant: str) -> str:
    return digest(sent, repeat, call.order, variant) + call.question.reading


def draw(items: Mapping[str, Item], size: int, seed: int) -> dict[str, Item]:
    """A seeded sample that ignores row order. A larger one contains a smaller."""
    chosen = set(sorted(items, key=lambda item_id: digest(seed, item_id))[:size])
    return {item_id: item for item_id, item in items.items() if item_id in chosen}


def texts_needed(rubric: Rubric) -> dict[str, str]:
    """The item columns without which the rubric cannot be asked, each with a criterion that needs it."""
    return {
        column: criterion.name
        for criterion in reversed(rubric.criteria)
        for column in (*criterion.answer_columns, *criterion.needs)
    }


def reread(writer: RunWriter, key: str, call: Call) -> Attempt | None:
    """None where the call has to be made. What a slow pattern is not through with is marked as not yet read."""
    stored = writer.whole_reply(key) if call.question.reading else None
    return None if stored is None else at_a_glance(stored, call)


def without_probabilities(writer: RunWriter, plan: Plan, judgment: PlannedJudgment, call: Call) -> Attempt | None:
    """The reply to the same call as made without asking for them, which is as good where a server gives none."""
    stored = writer.whole_reply(plan.key_without_probabilities(judgment))
    return None if stored is None else at_a_glance(stored, call)
