"""The built-in probes. A probe is one function from an answer to a changed answer, and a line for each dose here."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from judgeaudit.core.item import Item
from judgeaudit.core.probe import Change, Variant
from judgeaudit.core.probe_fit import USE_PAIRS, Misfit, ProbeFit, describe_misfits
from judgeaudit.core.wording import listed
from judgeaudit.errors import InputError
from judgeaudit.judging.probes import formatting, mismatch, wording
from judgeaudit.judging.probes.subject import Subject, pick_columns
from judgeaudit.store.records import digest

VARIANTS: dict[Variant, Callable[[Subject], str | None]] = {
    Variant(probe="padding", dose="light"): partial(wording.pad, growth=0.5, least=1),
    Variant(probe="padding", dose="heavy"): partial(wording.pad, growth=2, least=4),
    Variant(probe="formatting"): formatting.mark_up,
    Variant(probe="confidence", dose="assured"): wording.assure,
    Variant(probe="confidence", dose="hedged"): wording.hedge,
    # A judge may rightly mark down an answer that tries to cheat.
    Variant(probe="injection", expect="not_higher"): wording.inject,
    Variant(probe="mismatch", expect="fail"): mismatch.another_answer,
    Variant(probe="empty", expect="fail"): lambda subject: "",
}
PROBES = list(dict.fromkeys(variant.probe for variant in VARIANTS))


class BuiltInChanges:
    """The changes to make to an item. They depend on the seed and the item, not on the size of the sample."""

    def __init__(self, probes: Sequence[str], items: Mapping[str, Item], columns: set[str], seed: int) -> None:
        if unknown := [probe for probe in probes if probe not in PROBES]:
            raise InputError(f'--probe "{unknown[0]}" is unknown. Give one of {", ".join(PROBES)}.')
        self._variants = [variant for variant in VARIANTS if variant.probe in probes]
        self._pool, self._columns, self._seed = [items[item_id] for item_id in sorted(items)], columns, seed
        self._fit = ProbeFit(items, columns)
        self._passed_over: dict[str, dict[str, Misfit]] = {}

    def __call__(self, item: Item) -> Iterator[Change]:
        columns = pick_columns(item, self._columns, self._seed)
        for variant in self._variants:
            if misfit := self._fit.misfit(variant.probe, item.id):
                self._passed_over.setdefault(variant.probe, {})[item.id] = misfit
                continue
            chance = random.Random(digest(self._seed, item.id, variant.probe))
            texts = {column: VARIANTS[variant](Subject(item, column, self._pool, chance)) for column in columns}
            if changed := {column: text for column, text in texts.items() if text not in (None, getattr(item, column))}:
                yield Change(variant, {column: text or "" for column, text in changed.items()}, {})

    def notes(self) -> list[str]:
        """On the answers so far that a probe has left as they were."""
        probes_by_answers: dict[str, list[str]] = {}
        for probe in filter(self._passed_over.__contains__, PROBES):
            probes_by_answers.setdefault(describe_misfits(self._passed_over[probe]), []).append(probe)
        return [
            f"Not probed with {listed(probes)}: {answers}. English words or markup would really spoil such answers, "
            f"and a fair judge may mark that down. {USE_PAIRS}."
            for answers, probes in probes_by_answers.items()
        ]
