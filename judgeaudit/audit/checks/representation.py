"""Whether the labelled answers can speak for the scored ones, as the labels' design says that they do."""

from dataclasses import replace

import numpy as np

from judgeaudit.audit.checks.gates import Gate, gates_on
from judgeaudit.audit.checks.labels import IN_SCORES, unlike_the_rest
from judgeaudit.core.answer_record import steps_hash
from judgeaudit.core.result import Section
from judgeaudit.study.catalog import MOST_KINDS, encode
from judgeaudit.study.panel import Panel

_MOST_UNLABELLED = 0.2
"""The share of the scored answers, beyond what chance explains, that may be of kinds with no label at all."""
_TOO_UNLIKELY = 1e-4


class UnlabelledKinds(Section):
    field: str
    share: float
    """Of the scored answers, those whose value of the field no labelled answer has."""
    values: list[str]
    labelled_values: list[str]


class Representation(Section):
    unlabelled_kinds: UnlabelledKinds | None
    passed_over: int
    """Scored answers that were left blank on a sheet, among labelled rows."""
    reweighted_gates: list[Gate]
    """Where the labelled answers have other scores than the rest: the gates, weighted back by the judge's score."""
    copies: int
    """Labelled answers with the same input and text as another, and no group to say so."""
    removed: int
    """Labelled answers with no judgment, in an export from which rows were removed."""


def check_representation(panel: Panel) -> Representation | None:
    if not (panel.labelled and panel.design.speaks_for_all):
        return None
    history, looked_at = panel.label_history, panel.has_label | panel.does_not_apply
    fields = dict.fromkeys([*sorted(history.filters), *panel.settings.by, *panel.catalog.kinds, "system"])
    gaps = (_unlabelled_kinds(panel, name) for name in fields if (panel.scored & ~looked_at).any())
    return Representation(
        unlabelled_kinds=next(filter(None, gaps), None),
        passed_over=int((panel.catalog.among(history.passed_over) & panel.scored & ~looked_at).sum()),
        reweighted_gates=_reweighted_gates(panel),
        copies=_copies(panel),
        removed=int((panel.has_label & ~panel.judgments.present).sum()) if panel.history.rows_removed else 0,
    )


def _unlabelled_kinds(panel: Panel, name: str) -> UnlabelledKinds | None:
    values, kind = encode(value or "" for value in panel.catalog.field(name))
    is_named = np.array([bool(value) for value in values])
    shares = np.bincount(kind[panel.scored], minlength=len(values)) / panel.scored.sum() * is_named
    has_labels = np.bincount(kind[panel.has_label | panel.does_not_apply], minlength=len(values)) > 0
    # Rare kinds go without labels in any sample. Answers in one group count as one draw.
    draws = panel.labelled.sample.group_count(len(panel.labelled))
    missed_by_chance = (1 - shares) ** draws
    missed = np.flatnonzero(~has_labels & (shares > 0))
    excess = shares[missed].sum() - shares @ missed_by_chance
    if excess <= _MOST_UNLABELLED or (1 - shares[missed].sum()) ** draws > _TOO_UNLIKELY:
        return None
    return UnlabelledKinds(
        field=name,
        share=round(float(shares[missed].sum()), 10),
        values=[values[each] for each in missed[:MOST_KINDS]],
        labelled_values=[values[each] for each in np.flatnonzero(has_labels & is_named)[:MOST_KINDS]],
    )


def _reweighted_gates(panel: Panel) -> list[Gate]:
    """A sample that is rich in what the judge fails flatters its TNR, as a stratified sheet without its key does."""
    if not panel.design.is_simple_random or unlike_the_rest(panel) != IN_SCORES:
        return []
    reweighted = replace(panel.labelled, sample=panel.draw(panel.scored).post_stratified())
    return gates_on(panel.for_gates(reweighted), panel.criterion)


def _copies(panel: Panel) -> int:
    items = filter(None, map(panel.catalog.item, np.flatnonzero(panel.labelled.items).tolist()))
    texts = [
        (item.input, item.context, item.output, item.output_a, item.output_b, steps_hash(item))
        for item in items
        if item.input and not item.group and (item.output or item.output_a)
    ]
    return len(texts) - len(set(texts))
