"""Joins a run's items with those that the user gives, and sets aside what was judged on only a part of one."""

from collections.abc import Mapping
from dataclasses import replace

from judgeaudit.core.item import Item
from judgeaudit.core.scores import Scores
from judgeaudit.core.unseen import UNSEEN, has_more_than_its_columns, have_same_columns, may_be_incomplete
from judgeaudit.core.wording import count
from judgeaudit.errors import InputError
from judgeaudit.inputs.table import quoted


def as_judged(stored: Mapping[str, Item], given: Mapping[str, Item]) -> dict[str, Item]:
    """The given items, but with the steps and images that were stored: an image's file may have changed since."""
    return {
        item_id: item.model_copy(update={"contents": known.contents})
        if (known := stored.get(item_id)) and known.contents and have_same_columns(known, item)
        else item
        for item_id, item in given.items()
    }


def without_unseen(run: Scores, given: Mapping[str, Item], name: str) -> Scores:
    """The first release stored an item without its tool calls, so only the user's own items can show the loss."""
    functions = all(judge.provenance and judge.provenance.provider == "python" for judge in run.judges.values())
    unseen = sorted(
        item_id
        for item_id, stored in run.items.items()
        if item_id in given and item_id in run.ids and not stored.contents
        if have_same_columns(stored, given[item_id]) and has_more_than_its_columns(given[item_id], functions)
    )
    if not unseen:
        return _with_doubts(run, given)
    note = (
        f"Left out the judgments of {count(len(unseen), 'answer')} ({quoted(unseen)}), {UNSEEN}; "
        "`judgeaudit score` asks for them again."
    )
    if not (kept := run.ids.difference(unseen)):
        raise InputError(f"{name}: this run file holds no current judgments. {note}")
    return _with_doubts(replace(run.where("id", kept), notes=(*run.notes, note)), given)


def _with_doubts(run: Scores, given: Mapping[str, Item]) -> Scores:
    ids = sorted(
        each for each, item in run.items.items() if may_be_incomplete(item) and each not in given and each in run.ids
    )
    if not ids:
        return run
    note = (
        f"{count(len(ids), 'conversation')} ({quoted(ids)}) were stored with a tool's result and no call, so the judge "
        "may not have seen the calls. Give --items, and any such judgments are left out."
    )
    return replace(run, notes=(*run.notes, note))
