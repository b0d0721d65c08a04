"""Tells the user how a command differs from what its run file already holds."""

from collections.abc import Iterator

from judgeaudit.core.unseen import UNSEEN
from judgeaudit.core.wording import count
from judgeaudit.inputs.table import quoted
from judgeaudit.store.differences import Differences
from judgeaudit.store.records import Setup

_SCORES_STAY = "The scores stay as they are"


def notes_on(differences: Differences, judge: str) -> list[str]:
    notes = []
    if ids := sorted(differences.replaced):
        notes.append(
            f"This replaces {count(len(ids), 'answer')} that the run file has under the same id with another input or "
            f"answer text ({quoted(ids)}). Earlier scores of those ids are set aside, and earlier labels may not fit. "
            "Give new answers new ids, or another run file."
        )
    if differences.other_setup:
        notes.append(
            f'The settings of this probe differ from those of the scores by "{judge}" '
            f"({'; '.join(_setup_changes(*differences.other_setup))}). {_SCORES_STAY}, and this probe can neither "
            "clear nor convict them. For that, probe with their settings."
        )
    if names := list(differences.other_wordings):
        notes.append(
            f"The rubric of the run's scores lacks {quoted(names)}, or has another wording or scale for it. "
            f"{_SCORES_STAY}, and an audit leaves out what this probe finds there. Probe with their rubric, or score "
            "with this one."
        )
    if ids := sorted(differences.other_texts):
        notes.append(
            f"The texts of {count(len(ids), 'item')} differ from those that were scored ({quoted(ids)}). "
            f"{_SCORES_STAY}, with their texts, and a probe of other texts can neither clear nor convict them. "
            "Probe the scored items, or score these."
        )
    return notes


def raw_json_is_kept(judgments: int) -> str:
    return (
        f"{count(judgments, 'stored judgment')} saw a trace or passages as raw JSON. Those still count, and are not "
        "asked for again unless you give --ask-again raw_json."
    )


def paid_for_again(raw: int, unseen: int) -> list[str]:
    notes = {
        f"Asking again for {count(raw, 'stored judgment')} made on raw JSON.": raw,
        f"Set aside {count(unseen, 'stored judgment')} {UNSEEN}, and asking again.": unseen,
    }
    return [note for note, judgments in notes.items() if judgments]


def probed_again(answers: int) -> str:
    return (
        f"The stored probes of {count(answers, 'answer')} saw a trace or passages as raw JSON, or only in part. These "
        "calls are new, and are paid for again."
    )


def _setup_changes(scored: Setup, probed: Setup) -> Iterator[str]:
    if (scored.provider, scored.model, scored.address) != (probed.provider, probed.model, probed.address):
        yield "another model or address"
    elif scored.probabilities != probed.probabilities:
        yield f"--probabilities: given only {'for the scores' if scored.probabilities else 'here'}"
    elif (scored.settings, scored.params) == (probed.settings, probed.params):
        yield "another version of the judge"
    of_scores, of_probe = scored.settings | scored.params, probed.settings | probed.params
    for name in sorted(of_scores.keys() | of_probe.keys()):
        before, now = (given.get(name, "not given") for given in (of_scores, of_probe))
        if before != now:
            yield f"{name}: {before} for the scores, {now} here"
