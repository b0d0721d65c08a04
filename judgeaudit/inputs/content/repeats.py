"""Makes one call of a call that was logged twice. Two calls that were really made stay two, however alike."""

import json
from collections import Counter
from typing import Any

from judgeaudit.core.content import Step

_NO_ARGUMENTS = ("{}", "")


def merged_with(steps: list[Step], later: list[Step]) -> list[Step]:
    """Add the steps from another field of the same message, which may repeat its calls in another form.

    The later form wins, since a streamed block may lack its arguments, and a person may have edited the call.
    """
    merged = list(steps)
    unpaired = [place for place, each in enumerate(steps) if each.kind == "call"]
    for step in later:
        twin = next((place for place in unpaired if step.kind == "call" and _are_twins(merged[place], step)), None)
        if twin is None:
            merged.append(step)
            continue
        unpaired.remove(twin)
        merged[twin] = _fuller(merged[twin], step)
    return merged


def _are_twins(first: Step, second: Step) -> bool:
    if first.call_id and second.call_id:
        return first.call_id == second.call_id
    return first.name == second.name and _arguments(first) == _arguments(second)


def _fuller(first: Step, second: Step) -> Step:
    text = first.text if second.text in _NO_ARGUMENTS else second.text
    return second.model_copy(update={"text": text, "call_id": second.call_id or first.call_id})


def without_repeats(steps: list[Step]) -> list[Step]:
    """Leave out each call and result that an earlier step has under the same id."""
    kept: list[Step] = []
    calls: dict[tuple[str, str], int] = {}
    results: set[tuple[str, str, bool]] = set()
    unanswered = Counter[str]()
    last_turn = -1
    for step in steps:
        if step.kind == "call" and step.call_id:
            place = calls.get((step.call_id, step.name), -1)
            # Once a call has had its turn, an id that is only a count may be given to another.
            if place > (-1 if step.has_unique_id else last_turn) and _may_be_one(kept[place], step):
                kept[place] = kept[place] if kept[place].text not in _NO_ARGUMENTS else _fuller(kept[place], step)
                continue
            calls[step.call_id, step.name] = len(kept)
            unanswered[step.call_id] += 1
        elif step.kind == "result" and step.call_id in unanswered:
            if (outcome := (step.call_id, step.text, step.failed)) in results and not unanswered[step.call_id]:
                continue
            results.add(outcome)
            unanswered[step.call_id] = max(unanswered[step.call_id] - 1, 0)
        if step.kind == "result" or step.role == "user":
            last_turn = len(kept)
        kept.append(step)
    return kept


def _may_be_one(first: Step, second: Step) -> bool:
    return first.text in _NO_ARGUMENTS or _arguments(first) == _arguments(second)


def _arguments(call: Step) -> Any:
    try:
        return json.loads(call.text)
    except (ValueError, RecursionError):
        return call.text
